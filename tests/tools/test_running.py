import asyncio

import pytest

from ces_mcp.emulator import Emulator, Fault
from tests.support.clients import connect
from tests.support.endpoint import eventually
from tests.support.reporting import FAILED
from tests.support.results import plant_run
from tests.support.samples import APP, EVALUATION, LOCATION, answering, writes

OPERATION = f"{LOCATION}/operations/o"
RUN = f"{APP}/evaluationRuns/r"


def selected(emulator):
    return sorted(name.rpartition("/")[2] for name in writes(emulator)[-1].json()["evaluations"])


async def test_selections_add_up_without_repeats(emulator):
    async with connect(emulator) as tools:
        await tools.call("run_evaluation", evaluations=["warranty", "Greeting", EVALUATION], tags=["smoke"])
    assert selected(emulator) == ["greeting", "order-status", "stock-check", "warranty"]


async def test_the_failures_of_a_run_can_run_again(emulator):
    async with connect(emulator) as tools:
        await tools.call("run_evaluation", failedIn="Nightly 2026-09-16")
        assert selected(emulator) == ["find-a-gift", "greeting", "invoice-copy"]
        await tools.call("delete_evaluation", name="greeting", force=True)
        started = await tools.call("run_evaluation", failedIn="Nightly 2026-09-16")
    assert selected(emulator) == ["find-a-gift", "invoice-copy"]
    assert "greeting" in started["_warnings"][0]


@pytest.mark.parametrize(
    ("selection", "said"),
    [
        ({}, "Choose what to run"),
        ({"evaluations": [], "tags": [], "evaluationDataset": ""}, "Choose what to run"),
        ({"evaluationDataset": "smoke", "tags": ["smoke"]}, "Choose what to run"),
        ({"tags": ["smoke", "smok"]}, "Did you mean 'smoke'?"),
        ({"evaluations": ["nothing-like-it"]}, "No evaluation"),
        ({"evaluations": [""]}, "evaluations:"),
        ({"evaluationDataset": "nothing-like-it"}, "No evaluation dataset"),
        ({"evaluationDataset": "empty"}, "holds no evaluation"),
        ({"failedIn": "green"}, "no existing evaluation failed"),
        ({"failedIn": "busy"}, "has not finished"),
        ({"app": APP, "evaluations": [f"{APP}2/evaluations/e"]}, "within one app"),
    ],
)
async def test_a_selection_that_matches_nothing_starts_nothing(emulator, selection, said):
    emulator.put({"name": f"{APP}/evaluationRuns/green", "state": "COMPLETED"})
    emulator.put({"name": f"{APP}/evaluationRuns/busy", "state": "RUNNING"})
    emulator.put({"name": f"{APP}/evaluationDatasets/empty", "displayName": "Empty"})
    async with connect(emulator) as tools:
        assert said in await tools.error("run_evaluation", **selection)
    assert writes(emulator) == []


async def test_waiting_follows_an_operation_that_names_its_run_late_and_reports_progress():
    emulator, reports = Emulator(run_seconds=0.6), []
    emulator.quirks.run_name_late = True

    async def on_progress(done, total, message):
        reports.append((done, total))

    async with connect(emulator) as tools:
        operation = await tools.call("run_evaluation", evaluationDataset="regression")
        assert "evaluationRun" not in operation["metadata"]
        ended = await tools.client.call_tool(
            "wait_for_evaluation_run", {"name": operation["name"]}, progress_callback=on_progress
        )
    assert ended.structured_content["state"] == "COMPLETED"
    assert reports[-1] == (28, 28)
    assert reports == sorted(set(reports))
    assert len(writes(emulator)) == 1


@pytest.mark.parametrize(("options", "timeout"), [({}, 0), ({"call_timeout": 3}, 3600)])
async def test_at_its_limit_waiting_returns_the_state(options, timeout):
    async with connect(Emulator(run_seconds=3600), **options) as tools:
        run = (await tools.call("run_evaluation", evaluations=[EVALUATION]))["metadata"]["evaluationRun"]
        state = await tools.call("wait_for_evaluation_run", name=run, timeoutSeconds=timeout)
    assert (state["complete"], state["state"], state["name"]) == (False, "QUEUED", run)


async def test_a_cancelled_run_ends_the_wait():
    async with connect(Emulator(run_seconds=3600)) as tools:
        operation = await tools.call("run_evaluation", evaluations=[EVALUATION])
        await tools.call("cancel_operation", name=operation["name"])
        state = await tools.call("wait_for_evaluation_run", name=operation["name"])
    assert (state["complete"], state["state"], state["progress"]["cancelledCount"]) == (True, "CANCELLED", 1)


async def test_a_cancelled_wait_stops_polling():
    emulator = Emulator(run_seconds=3600)
    async with connect(emulator) as tools:
        operation = await tools.call("run_evaluation", evaluations=[EVALUATION])
        emulator.requests.clear()
        idle = asyncio.all_tasks()
        waiting = asyncio.create_task(tools.call("wait_for_evaluation_run", name=operation["name"]))
        await eventually(lambda: len(emulator.requests) > 1)
        waiting.cancel()
        await asyncio.wait([waiting])
        await tools.call("describe_schema", message="Image")
        polls = len(emulator.requests)
        # With no task of the call left, nothing can poll later.
        await eventually(lambda: asyncio.all_tasks() <= idle)
    assert len(emulator.requests) == polls > 1


async def test_errors_of_the_run_and_of_its_operation_reach_the_caller():
    failed = {"name": OPERATION, "done": True, "error": {"code": 8, "message": "Too many runs"}}
    async with connect(answering(failed)) as tools:
        assert "Too many runs" in await tools.error("wait_for_evaluation_run", name=OPERATION)
    async with connect(
        answering(failed | {"metadata": {"evaluationRun": RUN}}, {"state": "RUNNING"})
    ) as tools:
        state = await tools.call("wait_for_evaluation_run", name=OPERATION)
        assert state["complete"]
        assert "Too many runs" in state["error"]
    broken = {
        "state": "ERROR",
        "error": {},
        "errorInfo": {"errorType": "QUOTA_EXHAUSTED", "errorMessage": "Tokens"},
    }
    async with connect(answering(broken)) as tools:
        assert (await tools.call("wait_for_evaluation_run", name=RUN))["error"] == "QUOTA_EXHAUSTED: Tokens"


async def test_another_kind_of_operation_is_not_waited_for():
    async with connect(answering({"name": OPERATION, "done": True, "response": {}})) as tools:
        assert "get_operation" in await tools.error("wait_for_evaluation_run", name=OPERATION)


async def test_an_operation_unknown_to_ces_is_looked_for_in_search(emulator):
    emulator.inject(Fault(status=404, times=1))
    emulator.inject(Fault(body='{"done": true}', times=1))
    async with connect(emulator) as tools:
        assert await tools.call("get_operation", name=OPERATION) == {"done": True}
    assert [request.host for request in emulator.requests] == [
        "ces.googleapis.com",
        "us-discoveryengine.googleapis.com",
    ]


@pytest.mark.parametrize("failed", [False, True])
async def test_a_run_that_cannot_be_read_yet_leaves_its_operation_to_speak(emulator, failed):
    operation = {"name": OPERATION, "metadata": {"evaluationRun": RUN}}
    emulator.put(operation | ({"done": True, "error": {"code": 8, "message": "Quota"}} if failed else {}))
    async with connect(emulator) as tools:
        result = await tools.client.call_tool(
            "wait_for_evaluation_run", {"name": OPERATION, "timeoutSeconds": 0}
        )
    assert result.is_error == failed
    assert ("Quota" if failed else "QUEUED") in result.content[0].text


async def test_being_throttled_while_waiting_keeps_the_last_state(emulator):
    emulator.put({"name": RUN, "state": "RUNNING"})
    emulator.inject(Fault(status=429, retry_after=55, skip=1))
    async with connect(emulator) as tools:
        state = await tools.call("wait_for_evaluation_run", name=RUN)
    assert (state["complete"], state["state"]) == (False, "RUNNING")
    assert "wait of 55 s" in state["_warnings"][0]


@pytest.mark.parametrize("unspecified", ["EVALUATION_TOOL_CALL_BEHAVIOUR_UNSPECIFIED", 0])
async def test_fake_tools_stay_fake_when_the_rerun_fills_in_no_behaviour(emulator, unspecified):
    plant_run(emulator, "fake", [("warranty", FAILED)], config={"toolCallBehaviour": "FAKE"})
    async with connect(emulator) as tools:
        await tools.call("run_evaluation", failedIn="fake", config={"toolCallBehaviour": unspecified})
    assert writes(emulator)[0].json()["config"] == {"toolCallBehaviour": "FAKE"}
