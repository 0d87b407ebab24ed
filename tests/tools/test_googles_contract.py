"""Our tools against Google's: the hosted server's tool list, the REST methods, and Google's own client."""

import base64
import json
import re

import pytest
from google.cloud import ces_v1beta

from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.generated import discovery, methods
from tests.support.google_clients import google_client, serving
from tests.support.samples import APP, EVALUATION, LOCATION, RESULT, golden
from tests.support.wire import assert_same_request

PAGED = "parent pageSize pageToken filter"
HOSTED = {
    "list_apps": f"{PAGED} orderBy",
    "run_evaluation": "app evaluations evaluationDataset displayName appVersion",
    "create_evaluation": "parent evaluationId evaluation",
    "get_evaluation": "name",
    "list_evaluations": f"{PAGED} evaluationFilter evaluationRunFilter orderBy lastTenResults",
    "update_evaluation": "evaluation updateMask",
    "delete_evaluation": "name force etag",
    "create_evaluation_dataset": "parent evaluationDatasetId evaluationDataset",
    "get_evaluation_dataset": "name",
    "list_evaluation_datasets": f"{PAGED} orderBy",
    "update_evaluation_dataset": "evaluationDataset updateMask",
    "delete_evaluation_dataset": "name etag",
    "get_evaluation_result": "name",
    "list_evaluation_results": f"{PAGED} orderBy",
    "delete_evaluation_result": "name",
    "get_evaluation_run": "name",
    "list_evaluation_runs": f"{PAGED} orderBy",
    "delete_evaluation_run": "name",
    "generate_evaluation_from_conversation": "conversation source evaluationType",
    "get_conversation": "name source",
    "list_conversations": f"{PAGED} source sources",
    "get_operation": "name",
}
WITHOUT_A_TOOL = {
    "operations.delete": "It only forgets an operation's record, which expires anyway; cancel_operation stops work.",
}

RUN, DATASET = f"{APP}/evaluationRuns/r", f"{APP}/evaluationDatasets/d"
EXPECTATION, SCHEDULE = f"{APP}/evaluationExpectations/x", f"{APP}/scheduledEvaluationRuns/s"
CONVERSATION, OPERATION = f"{APP}/conversations/c", f"{LOCATION}/operations/o"
ETAG = "a+b/c=="
PAGE = {"pageSize": 3, "pageToken": "t+/=", "filter": 'create_time > "2026-01-01T00:00:00Z"'}
LIST = {"parent": APP, **PAGE, "orderBy": "create_time"}
RUN_OPTIONS = {
    "app": APP,
    "evaluations": [EVALUATION],
    "displayName": "Every option",
    "appVersion": f"{APP}/versions/v1",
    "runCount": 3,
    "goldenRunMethod": "NAIVE",
    "generateLatencyReport": True,
    "config": {"evaluationChannel": "AUDIO", "toolCallBehaviour": "FAKE"},
    "personaRunConfigs": [{"persona": f"{APP}/evaluationPersonas/p", "taskCount": 2}],
    "optimizationConfig": {"generateLossReport": True},
    "evaluationRunCachingSettings": {"runCachingMode": "FORCE_RUN"},
    "scheduledEvaluationRun": SCHEDULE,
}
NEW_SCHEDULE = {
    "displayName": "Weekly",
    "active": True,
    "request": {"app": APP, "evaluationDataset": DATASET},
    "schedulingConfig": {"frequency": "WEEKLY", "startTime": "2027-01-04T02:00:00Z", "daysOfWeek": [1]},
}
AS_YAML = {"exportOptions": {"exportFormat": "YAML"}}
ENUMS = {"NAIVE": 2, "AUDIO": 2, "FAKE": 2, "FORCE_RUN": 1, "SCENARIO": 2, "EVAL": 3, "LIVE": 1}
ENUMS |= {"WEEKLY": 3, "YAML": 2, "JSON": 1, "SKIP": 2}


def answer_everything(emulator):
    emulator.inject(Fault(method="GET", path="Datasets/d$", body=json.dumps({"evaluations": [EVALUATION]})))
    emulator.inject(Fault(body="{}"))


def update(field, name):
    return {field: {"name": name, "displayName": "New", "etag": ETAG}, "updateMask": "displayName"}


def case(tool, arguments, method=None, request=None):
    """Our tool and its arguments; Google's method and its request, where they differ."""
    return pytest.param(tool, arguments, method or tool, request or arguments, id=tool)


CASES = [
    case("get_app", {"name": APP}),
    case("list_apps", LIST | {"parent": LOCATION}),
    *(
        case(f"get_{resource}", {"name": name})
        for resource, name in {
            "agent": f"{APP}/agents/a",
            "tool": f"{APP}/tools/t",
            "app_version": f"{APP}/versions/v",
            "changelog": f"{APP}/changelogs/c",
            "evaluation": EVALUATION,
            "evaluation_result": RESULT,
            "evaluation_run": RUN,
            "evaluation_dataset": DATASET,
            "evaluation_expectation": EXPECTATION,
            "scheduled_evaluation_run": SCHEDULE,
            "operation": OPERATION,
        }.items()
    ),
    *(case(f"list_{plural}", LIST) for plural in ("agents", "tools", "app_versions", "changelogs")),
    *(case(f"list_evaluation_{plural}", LIST) for plural in ("runs", "datasets", "expectations")),
    case("list_scheduled_evaluation_runs", LIST),
    case("list_evaluation_results", LIST | {"parent": f"{APP}/evaluations/-"}),
    case(
        "list_evaluations",
        LIST | {"evaluationFilter": "a", "evaluationRunFilter": "b", "lastTenResults": True},
    ),
    case("get_conversation", {"name": CONVERSATION, "source": "EVAL"}),
    case("list_conversations", {"parent": APP, **PAGE, "sources": ["LIVE", "EVAL"]}),
    case("list_operations", {"parent": LOCATION}, request={"name": LOCATION}),
    case(
        "create_evaluation", {"parent": APP, "evaluationId": "e", "evaluation": golden(tool=f"{APP}/tools/t")}
    ),
    case(
        "create_evaluation_dataset",
        {
            "parent": APP,
            "evaluationDatasetId": "d",
            "evaluationDataset": {"displayName": "D", "evaluations": [EVALUATION]},
        },
    ),
    case(
        "create_evaluation_expectation",
        {"parent": APP, "evaluationExpectation": {"displayName": "X", "llmCriteria": {"prompt": "Polite."}}},
    ),
    case("create_scheduled_evaluation_run", {"parent": APP, "scheduledEvaluationRun": NEW_SCHEDULE}),
    case("update_evaluation", update("evaluation", EVALUATION)),
    case("update_evaluation_dataset", update("evaluationDataset", DATASET)),
    case("update_evaluation_expectation", update("evaluationExpectation", EXPECTATION)),
    case("update_scheduled_evaluation_run", update("scheduledEvaluationRun", SCHEDULE)),
    case("delete_evaluation", {"name": EVALUATION, "force": True, "etag": ETAG}),
    case("delete_evaluation_dataset", {"name": DATASET, "etag": ETAG}),
    case("delete_evaluation_expectation", {"name": EXPECTATION, "etag": ETAG}),
    case("delete_scheduled_evaluation_run", {"name": SCHEDULE, "etag": ETAG}),
    case("delete_evaluation_result", {"name": RESULT}),
    case("delete_evaluation_run", {"name": RUN}),
    case("run_evaluation", RUN_OPTIONS),
    case("run_evaluation", {"app": APP, "evaluationDataset": DATASET}),
    case(
        "generate_evaluation_from_conversation",
        {"conversation": CONVERSATION, "evaluationType": "SCENARIO", "source": "LIVE"},
        "generate_evaluation",
    ),
    case(
        "export_evaluations",
        {"names": [EVALUATION], "exportFormat": "YAML", "includeEvaluationResults": True},
        request={
            "parent": APP,
            "names": [EVALUATION],
            "includeEvaluations": True,
            "includeEvaluationResults": True,
        }
        | AS_YAML,
    ),
    case(
        "export_evaluation_runs",
        {"names": [RUN], "exportFormat": "YAML"},
        request={"parent": APP, "names": [RUN]} | AS_YAML,
    ),
    case(
        "export_evaluation_results",
        {"names": [RESULT], "exportFormat": "YAML"},
        request={"parent": EVALUATION, "names": [RESULT]} | AS_YAML,
    ),
    case(
        "export_to_cloud_storage",
        {"names": [RUN], "gcsUri": "gs://b/o"},
        "export_evaluation_runs",
        {"parent": APP, "names": [RUN], "exportOptions": {"exportFormat": "JSON", "gcsUri": "gs://b/o"}},
    ),
    case(
        "import_evaluations",
        {"parent": APP, "conversations": [CONVERSATION]},
        request={
            "parent": APP,
            "conversationList": {"conversations": [CONVERSATION]},
            "importOptions": {"conflictResolutionStrategy": "SKIP"},
        },
    ),
    case(
        "upload_evaluation_audio",
        {
            "name": EVALUATION,
            "audioContent": base64.b64encode(b"\xff\xfe").decode(),
            "previousAudioGcsUri": "gs://b/o",
        },
    ),
    case(
        "rescore_evaluation_result",
        {"name": RESULT},
        "run_evaluation_result_metrics",
        {"evaluationResultId": RESULT},
    ),
    case("cancel_operation", {"name": OPERATION}),
]


@pytest.mark.parametrize(("tool", "arguments", "method", "googles_request"), CASES)
async def test_our_request_is_the_one_that_googles_client_sends(
    emulator, tool, arguments, method, googles_request
):
    answer_everything(emulator)
    service = next(
        s for s in (ces_v1beta.EvaluationServiceClient, ces_v1beta.AgentServiceClient) if hasattr(s, method)
    )
    request_type = getattr(ces_v1beta, method.title().replace("_", "") + "Request", None)
    with serving(emulator) as url:
        async with connect(endpoint=url) as tools:
            await tools.call(tool, **arguments)
        with google_client(service, url) as client:
            getattr(client, method)(
                request_type.from_json(json.dumps(googles_request)) if request_type else googles_request
            )
    *look_ups, ours, theirs = emulator.requests
    # A golden's arguments are checked against the app, its tools and its toolsets.
    reads = {"run_evaluation": "evaluationDataset" in arguments, "create_evaluation": 3}
    assert [each.method for each in look_ups] == ["GET"] * reads.get(tool, 0)
    assert_same_request(ours, theirs, enums=ENUMS)


def test_the_run_with_every_option_has_every_option():
    assert {*RUN_OPTIONS, "evaluationDataset"} == set(
        discovery("ces")["schemas"]["RunEvaluationRequest"]["properties"]
    )


async def test_every_evaluation_method_has_a_tool_or_a_reason(emulator):
    answer_everything(emulator)
    async with connect(emulator) as tools:
        for parameters in CASES:
            tool, arguments, *_ = parameters.values
            await tools.call(tool, **arguments)
    wanted = {
        id_: method for id_, method in methods("ces").items() if re.search("valuation|^operations", id_)
    }
    reached = {
        id_
        for id_, method in wanted.items()
        for request in emulator.requests
        if request.method == method["httpMethod"]
        and re.fullmatch("/" + re.sub(r"\{\w+\}", "[^/:]+", method["flatPath"]), request.path)
    }
    assert set(wanted) - reached == set(WITHOUT_A_TOOL)


async def test_the_hosted_tools_keep_their_arguments_and_annotations():
    async with connect(toolsets=("evaluations",)) as tools:
        ours = {tool.name: tool for tool in (await tools.client.list_tools()).tools}
    for name, arguments in HOSTED.items():
        assert set(arguments.split()) <= set(ours[name].input_schema["properties"])
        assert set(ours[name].input_schema.get("required", [])) <= set(arguments.split())
        reads = name.startswith(("get_", "list_"))
        assert ours[name].annotations.model_dump(by_alias=True, exclude_none=True) == {
            "readOnlyHint": reads,
            "destructiveHint": name.startswith("delete_"),
            "idempotentHint": reads,
            "openWorldHint": False,
        }
