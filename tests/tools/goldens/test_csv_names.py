"""How a CSV names tools, agents and groups, and what counts as a change or a loss."""

import base64
import json

import pytest

from ces_mcp import Client
from ces_mcp.emulator import Fault
from ces_mcp.errors import RefusedError
from ces_mcp.jobs.goldens.importing import InvalidCsvError
from ces_mcp.jobs.goldens.reader import read
from tests.support.clients import connect, size
from tests.support.rest import golden, turn
from tests.support.samples import APP, as_written, writes

OVERWRITE = {"conflictResolutionStrategy": "OVERWRITE"}
TOOLSET = f"{APP}/toolsets/customer-records"
POINTS = {"toolsetTool": {"toolset": TOOLSET, "toolId": "get_loyalty_points"}}
STOCK = {"tool": f"{APP}/tools/check-stock"}


def calling(tool, arguments=None):
    cell = json.dumps(arguments).replace('"', '""') if arguments else ""
    return (
        "display_name,turn_index,action_type,text_content,tool_name,tool_call_args_json\n"
        f'Mine,1,INPUT_TEXT,hi,,\n,1,EXPECTATION_TOOL_CALL,,{tool},"{cell}"\n'
    )


def call_in(evaluation):
    return as_written(evaluation["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"])


def take_the_toolset_whole(emulator):
    for id_ in ("shop-assistant", "returns-agent"):
        agent = emulator.get(f"{APP}/agents/{id_}")
        emulator.put(agent | {"toolsets": [{"toolset": TOOLSET}]})


@pytest.mark.parametrize("whole", [False, True], ids=["picked", "whole toolset"])
@pytest.mark.parametrize(
    ("written", "real", "reference"),
    [
        ("customer_records_get_loyalty_points", "customer_records_get_loyalty_points", POINTS),
        ("get_loyalty_points", "customer_records_get_loyalty_points", POINTS),
        ("end_session", "end_session", {"tool": f"{APP}/tools/end_session"}),
        ("customize_response", "customize_response", {"tool": f"{APP}/tools/customize_response"}),
        ("Check_Stock", "check_stock", STOCK),
        ("check-stock", "check_stock", STOCK),
    ],
)
async def test_a_tool_reads_by_any_name_and_is_written_by_its_real_one(
    emulator, whole, written, real, reference
):
    if whole:
        take_the_toolset_whole(emulator)
    body = golden(turn("hi", {"toolCall": {"tool": written}}), displayName="From a body")
    async with connect(emulator) as tools:
        checked = await tools.call("validate_golden_csv", csv=calling(written), full=True)
        await tools.call("import_golden_csv", csv=calling(written))
        stored = await tools.call("get_evaluation", name="Mine")
        exported = await tools.call("export_golden_csv", evaluations=["Mine"])
        again = await tools.call("import_golden_csv", csv=calling(written), **OVERWRITE)
        created = await tools.call("create_evaluation", evaluation=body)
    assert checked["problems"] == []
    assert call_in(checked["evaluations"][0]) == call_in(stored) == call_in(created) == reference
    for text in (base64.b64decode(writes(emulator)[0].json()["csvContent"]), exported["csv"]):
        assert read(text).goldens[0].steps[1].cells["tool_name"] == real
    assert ("losses" in exported["evaluations"][0], again["planned"]) == (False, {"keep": 1})


async def test_a_tool_that_two_toolsets_have_needs_its_real_name(emulator):
    emulator.put({"name": f"{APP}/toolsets/crm", "displayName": "crm"})
    use = {"toolset": f"{APP}/toolsets/crm", "toolIds": ["get_loyalty_points"]}
    emulator.put({"name": f"{APP}/agents/other", "displayName": "Other", "toolsets": [use]})
    async with connect(emulator) as tools:
        said = await tools.error("import_golden_csv", csv=calling("get_loyalty_points"))
    assert "crm_get_loyalty_points" in said
    assert "customer_records_get_loyalty_points" in said
    assert writes(emulator) == []


async def test_an_unknown_tool_is_an_error_unless_a_toolset_cannot_be_listed(emulator):
    take_the_toolset_whole(emulator)
    async with connect(emulator) as tools:
        assert not (await tools.call("validate_golden_csv", csv=calling("customer_records_fly")))["valid"]
        emulator.faults.append(Fault(path="retrieveTools", status=403))
        real = await tools.call("validate_golden_csv", csv=calling("customer_records_fly"))
        short = await tools.call("validate_golden_csv", csv=calling("fly"))
    assert (real["problems"], "Could not read a toolset's tools" in real["_warnings"][0]) == ([], True)
    assert (short["valid"], "TOOLSET_fly" in short["problems"][0]["message"]) == (True, True)


async def test_a_tool_that_only_an_agent_lists_is_known(emulator):
    agent = emulator.get(f"{APP}/agents/shop-assistant")
    emulator.put(agent | {"tools": [*agent["tools"], f"{APP}/tools/newer_system_tool"]})
    async with connect(emulator) as tools:
        assert (await tools.call("validate_golden_csv", csv=calling("newer_system_tool")))["problems"] == []


async def test_agents_and_groups_are_uploaded_by_their_display_names(emulator):
    text = (
        "display_name,evaluation_groups,turn_index,action_type,text_content,response_agent\n"
        "Mine,smoke;SMOKE TESTS,1,INPUT_TEXT,hi,\n,,1,EXPECTATION_TEXT,Hello,shop ASSISTANT\n"
    )
    async with connect(emulator) as tools:
        assert (await tools.call("import_golden_csv", csv=text))["importedCount"] == 1
    [sent] = read(base64.b64decode(writes(emulator)[0].json()["csvContent"])).goldens
    assert sent.metadata["evaluation_groups"] == ["Smoke tests"]
    assert sent.steps[1].cells["response_agent"] == "Shop assistant"


async def test_a_tool_of_another_project_is_not_exported_as_ours(emulator):
    foreign = {"tool": STOCK["tool"].replace("sample-project", "other-project")}
    emulator.put(golden(turn("hi", {"toolCall": foreign}), name=f"{APP}/evaluations/mine"))
    async with connect(emulator) as tools:
        [entry] = (await tools.call("export_golden_csv", evaluations=["mine"]))["evaluations"]
    assert entry["losses"] == [{"what": "references to tools that the app does not list", "turns": [1]}]


@pytest.mark.parametrize(("kind", "said"), [("regex", "Did you mean 'regexp'?"), ("regexp", None)])
async def test_an_unknown_directive_draws_a_warning_wherever_it_is_written(emulator, kind, said):
    arguments = {"product": {"size": {"$matchType": kind, "$matchValue": "^M"}}}
    body = golden(turn("hi", {"toolCall": STOCK | {"args": arguments}}))
    async with connect(emulator) as tools:
        checked = await tools.call("validate_golden_csv", csv=calling("check_stock", arguments))
        created = await tools.call("create_evaluation", evaluation=body)
        updated = await tools.call("update_evaluation", evaluation=body | {"name": created["name"]})
    assert checked["valid"]
    assert call_in(updated)["args"] == arguments
    in_csv = [problem["message"] for problem in checked["problems"] if problem["row"] == 3]
    for warnings in (in_csv, created.get("_warnings", []), updated.get("_warnings", [])):
        assert [said in text and "product.size: " in text for text in warnings] == ([True] if said else [])


@pytest.mark.parametrize(
    ("answered", "lost"), [("", False), ("a", False), ("ab", False), ("ba", True), ("b", True)]
)
async def test_call_ids_are_a_loss_only_where_they_pair_responses_out_of_order(emulator, answered, lost):
    calls = [{"toolCall": STOCK | {"id": id_, "args": {"size": id_}}} for id_ in "ab"]
    responses = [{"toolResponse": STOCK | {"id": id_, "response": {}}} for id_ in answered]
    unanswered = turn("Hello", {"toolCall": STOCK | {"id": "earlier"}})
    emulator.put(golden(unanswered, turn("hi", *calls, *responses), name=f"{APP}/evaluations/mine"))
    async with connect(emulator) as tools:
        reply = await tools.call("import_golden_csv", csv=calling("check_stock"), dryRun=True, **OVERWRITE)
    assert reply.get("wouldBeRefused", False) == lost


async def test_a_file_without_ids_or_groups_is_unchanged_until_it_is_edited(emulator):
    async with connect(emulator) as tools:
        [created] = (await tools.call("import_golden_csv", csv=calling("check_stock", {"n": 4})))[
            "evaluations"
        ]
        await tools.call(
            "update_evaluation_dataset", evaluationDataset={"name": "smoke", "evaluations": [created["name"]]}
        )
        before = len(writes(emulator))
        same = await tools.call("import_golden_csv", csv=calling("check_stock", {"n": 4.0}), **OVERWRITE)
        assert (same["planned"], len(writes(emulator))) == ({"keep": 1}, before)
        edited = await tools.call("import_golden_csv", csv=calling("check_stock", {"n": 5}), **OVERWRITE)
    assert (edited["planned"], edited["evaluations"]) == ({"overwrite": 1}, [created])


async def test_a_long_plan_is_shortened_with_its_counts_whole(emulator):
    text = "display_name,turn_index,action_type,text_content\n" + "".join(
        f"Case {number},1,INPUT_TEXT,hi\n" for number in range(600)
    )
    async with connect(emulator, max_result_chars=20_000) as tools:
        short = await tools.call("import_golden_csv", csv=text, dryRun=True)
    async with connect(emulator, max_result_chars=0) as tools:
        whole = await tools.call("import_golden_csv", csv=text, dryRun=True)
        assert len((await tools.call("validate_golden_csv", csv=text))["evaluations"]) == 600
    assert size(short) <= 20_000
    assert (short["planned"], len(short["plan"]) + short["leftOut"]["plan"]) == ({"create": 600}, 600)
    assert len(whole["plan"]) == 600


async def test_the_client_exports_checks_and_imports(tmp_path):
    file = tmp_path / "new" / "goldens.csv"
    async with Client(demo=True) as ces:
        exported = await ces.goldens_export("Warranty", "stock-check", output=file)
        assert [entry.evaluation_id for entry in exported.evaluations] == ["stock-check", "warranty"]
        assert (await ces.goldens_check(file)).evaluation_count == 2
        assert (await ces.goldens_import(file, dry_run=True)).planned == {"skip": 2}
        with pytest.raises(RefusedError, match="--allow-write"):
            await ces.goldens_import(file)
    async with Client(demo=True, allow_write=True) as ces:
        with pytest.raises(RefusedError, match="--allow-delete"):
            await ces.goldens_import(file, on_conflict="overwrite")
        assert (await ces.goldens_import(file, on_conflict="duplicate")).imported_count == 2
        file.write_text(calling("nothing_like_it"))
        with pytest.raises(InvalidCsvError) as raised:
            await ces.goldens_import(file)
    assert raised.value.answer.problems[0].column == "tool_name"
