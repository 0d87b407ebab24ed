import json
import zipfile
from random import Random

import pytest

from ces_mcp.emulator import Emulator, Fault
from ces_mcp.emulator.shop.parts import GUARDRAIL_REPLY, TOOLSET
from tests.support import results
from tests.support.clients import connect, size
from tests.support.generated import generate
from tests.support.reporting import HOSTILE, command
from tests.support.rest import golden, says, turn
from tests.support.samples import APP

VOUCHER = {"tool": f"{APP}/tools/redeem-voucher"}
LABEL = {"tool": f"{APP}/tools/send-return-label"}
TO_RETURNS = "Shop assistant → Returns agent"
NO_TOOL_METRICS = {"toolCorrectnessMetricsConfig": {}, "stepToolCorrectnessMetricsConfig": {}}


@pytest.fixture
def bare():
    """The sample's agents and tools, with no evaluations."""
    return Emulator(sample=False)


def plant(emulator, evaluation, id_="mine"):
    emulator.put({"name": f"{APP}/evaluations/{id_}", "displayName": "Mine"} | evaluation)


def edit(emulator, path, **fields):
    emulator.state.store.update(f"{APP}/{path}".rstrip("/"), **fields)


def transfer(agent):
    return {"agentTransfer": {"targetAgent": f"{APP}/agents/{agent}"}}


def thresholds(**turn_level):
    return {"goldenEvaluationMetricsThresholds": {"turnLevelMetricsThresholds": turn_level}}


async def covered(emulator, **arguments):
    async with connect(emulator, allow_write=False, allow_delete=False) as tools:
        return await tools.call("get_evaluation_coverage", **arguments)


def statuses(found, kind):
    return {part["name"]: part["status"] for part in found.get(kind, ())}


async def test_the_sample_has_two_tools_that_nothing_checks(emulator):
    found = await covered(emulator)
    assert found["counts"]["tools"] == {"total": 11, "asserted": 9, "exercised": 0, "untouched": 2}
    assert found["tools"][:3] == [
        {"name": "redeem_voucher", "status": "untouched", "parameters": {"code": "str"}},
        {"name": "send_return_label", "status": "untouched", "parameters": {"order_id": "str"}},
        {"name": "cancel_order", "status": "asserted", "evaluations": ["Cancel an order"]},
    ]
    assert statuses(found, "tools")["customer_records_update_address"] == "asserted"
    assert set(statuses(found, "agents").values()) == {"asserted"}
    assert statuses(found, "transfers")[TO_RETURNS] == "asserted"
    assert not {"broken", "assertNothing", "inNoDataset", "_warnings"} & found.keys()


@pytest.mark.parametrize("project_number", [False, True])
async def test_a_run_shows_what_is_exercised(emulator, project_number):
    emulator.quirks.project_number = project_number
    found = await covered(emulator, run="Nightly 2026-09-17")
    label = {"name": "send_return_label", "status": "exercised", "evaluations": ["Return a damaged item"]}
    assert found["tools"][1] == label | {"parameters": {"order_id": "str"}}
    assert statuses(found, "guardrails") == {"No medical advice": "untouched", "No card numbers": "exercised"}
    assert found["guardrails"][0]["note"] == "It is switched off."
    assert "broken" not in found


async def test_a_faked_call_and_a_tool_from_before_a_push_are_exercised(bare):
    call = {"tool": f"{APP}/tools/an-older-id", "displayName": "send_return_label"}
    result = results.golden(results.turn(results.outcome(observedToolCall=call)))
    plant(bare, golden())
    results.plant_run(bare, "r", [("mine", result)])
    found = await covered(bare, run="r")
    assert statuses(found, "tools")["send_return_label"] == "exercised"
    assert statuses(found, "transfers")[TO_RETURNS] == "exercised"


async def test_a_callbacks_timing_shows_its_agent(bare):
    span = {"type": "USER_CALLBACK", "callback": "BeforeAgent", "displayName": "Billing agent(Loads (all))"}
    results.plant_run(bare, "r", [("mine", results.scenario(spanLatencies=[span]))])
    assert statuses(await covered(bare, run="r"), "agents")["Billing agent"] == "exercised"


@pytest.mark.parametrize(
    ("evaluation", "status"),
    [
        (golden(turn("Hi", {"toolCall": VOUCHER})), "asserted"),
        (golden(turn("Hi", {"toolCall": VOUCHER, "skipEvaluation": True})), "exercised"),
        (golden(turn("Hi", {"toolResponse": VOUCHER})), "exercised"),
        (golden(turn("Hi", {"mockToolResponse": VOUCHER})), "exercised"),
        (
            golden(
                turn("Hi", {"toolCall": VOUCHER | {"args": {"code": "A"}}}),
                evaluationMetricsConfigOverride={"goldenMetricsConfig": NO_TOOL_METRICS},
            ),
            "exercised",
        ),
        *(
            (
                golden(
                    turn("Hi", {"toolCall": VOUCHER | {"args": args}}),
                    evaluationMetricsThresholdOverride=thresholds(
                        overallToolInvocationCorrectnessThreshold=0
                    ),
                ),
                status,
            )
            for args, status in (({}, "exercised"), ({"code": "A"}, "asserted"))
        ),
        (
            {"scenario": {"scenarioExpectations": [{"toolExpectation": {"expectedToolCall": VOUCHER}}]}},
            "asserted",
        ),
        (
            {
                "scenario": {"scenarioExpectations": [{"toolExpectation": {"expectedToolCall": VOUCHER}}]},
                "evaluationMetricsConfigOverride": {
                    "scenarioMetricsConfig": {"expectationsMetMetricsConfig": {}}
                },
            },
            "exercised",
        ),
    ],
)
async def test_only_an_expectation_that_can_fail_asserts(bare, evaluation, status):
    plant(bare, evaluation)
    found = await covered(bare)
    assert statuses(found, "tools")["redeem_voucher"] == status
    assert found.get("assertNothing") == (["Mine"] if status == "exercised" else None)
    assert statuses(found, "agents")["Shop assistant"] == status


@pytest.mark.parametrize(
    ("evaluation", "can_fail"),
    [
        (golden(turn("Hi")), False),
        (golden(turn("Hi", {"updatedVariables": {"a": 1}})), False),
        (golden(turn("Hi", says("Hello"))), False),
        (golden(turn("Hi", says("Hello", comparisonType="EQUALS"))), True),
        (
            golden(
                turn(
                    "Hi",
                    says("Hello"),
                    turnLevelMetricsThresholdsOverride={"semanticSimilaritySuccessThreshold": 3},
                )
            ),
            True,
        ),
        (golden(turn("Hi", {"noToolCalls": True})), True),
        ({"golden": {"evaluationExpectations": [f"{APP}/evaluationExpectations/x"]}}, True),
        ({"scenario": {"task": "Shop."}}, True),
        ({"scenario": {"task": "Shop.", "userGoalBehavior": "USER_GOAL_IGNORED"}}, False),
        ({}, False),
    ],
)
async def test_what_can_fail_where_the_app_passes_any_reply(bare, evaluation, can_fail):
    edit(bare, "", evaluationMetricsThresholds=thresholds(semanticSimilaritySuccessThreshold=0))
    plant(bare, evaluation)
    found = await covered(bare)
    assert ("assertNothing" not in found) == can_fail
    assert found["inNoDataset"] == ["Mine"]


async def test_a_tool_implies_its_only_holder(bare):
    plant(bare, golden(turn("Hi", {"toolCall": LABEL})))
    found = await covered(bare)
    assert (
        statuses(found, "agents")["Returns agent"] == statuses(found, "transfers")[TO_RETURNS] == "exercised"
    )
    edit(bare, "agents/billing-agent", tools=[LABEL["tool"]])
    found = await covered(bare)
    assert (
        statuses(found, "agents")["Returns agent"] == statuses(found, "transfers")[TO_RETURNS] == "untouched"
    )


async def test_an_agent_used_as_a_tool_is_exercised_through_it(bare):
    edit(bare, "tools/redeem-voucher", agentTool={"agent": f"{APP}/agents/billing-agent"})
    plant(bare, golden(turn("Hi", {"toolCall": VOUCHER})))
    found = await covered(bare)
    assert statuses(found, "agents")["Billing agent"] == "exercised"
    assert set(statuses(found, "transfers").values()) == {"untouched"}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"toolCall": LABEL}, transfer("returns-agent")], {TO_RETURNS: "asserted"}),
        ([transfer("deep")], {TO_RETURNS: "exercised", "Returns agent → Deep": "asserted"}),
        (
            [transfer("returns-agent"), transfer("shop-assistant")],
            {TO_RETURNS: "asserted", "Returns agent → Shop assistant": "asserted"},
        ),
        (
            [transfer("returns-agent"), transfer("billing-agent")],
            {TO_RETURNS: "asserted", "Returns agent → Billing agent": "asserted"},
        ),
    ],
)
async def test_a_transfer_is_from_the_agent_that_has_the_conversation(bare, steps, expected):
    bare.put({"name": f"{APP}/agents/deep", "displayName": "Deep"})
    edit(bare, "agents/returns-agent", childAgents=[f"{APP}/agents/deep"])
    plant(bare, golden(turn("Hi", *steps)))
    found = statuses(await covered(bare), "transfers")
    assert {name: status for name, status in found.items() if status != "untouched"} == expected


async def test_a_golden_that_starts_at_a_child_tests_no_transfer(bare):
    rule = {"childAgent": f"{APP}/agents/returns-agent", "direction": "CHILD_TO_PARENT"}
    edit(bare, "agents/shop-assistant", transferRules=[rule])
    plant(bare, golden({"steps": [transfer("returns-agent"), *turn("Hi", {"toolCall": LABEL})["steps"]]}))
    found = await covered(bare)
    assert found["counts"]["transfers"] == {"total": 3, "asserted": 0, "exercised": 0, "untouched": 3}
    assert statuses(found, "agents") == {
        "Billing agent": "untouched",
        "Shop assistant": "untouched",
        "Returns agent": "asserted",
    }


async def test_a_guardrail_is_asserted_by_its_own_reply(bare):
    plant(bare, golden(turn("My card is 4111 1111 1111 1111", says(GUARDRAIL_REPLY))))
    assert statuses(await covered(bare), "guardrails")["No card numbers"] == "asserted"


async def test_references_to_what_is_gone_are_named(emulator):
    elsewhere = "projects/other/locations/us/apps/sample-shop/tools/redeem-voucher"
    calls = [
        {"tool": f"{APP}/tools/old", "displayName": "redeem_voucher"},
        {"toolsetTool": {"toolset": TOOLSET, "toolId": "old"}},
        {"tool": elsewhere},
        {"tool": f"{APP}/tools/end_session"},
        {"tool": f"{TOOLSET}/tools/update_address"},
    ]
    evaluation = golden(turn("Hi", *({"toolCall": call} for call in calls), transfer("old")))
    evaluation["golden"]["evaluationExpectations"] = [f"{APP}/evaluationExpectations/old"]
    plant(emulator, evaluation)
    plant(emulator, golden(displayName="Rejected", invalid=True), "rejected")
    found = await covered(emulator)
    missing = ["tools/old", "toolsets/customer-records/tools/old", elsewhere, "agents/old"]
    assert found["broken"] == [
        {"name": "Mine", "missing": [*missing, "evaluationExpectations/old"]},
        {"name": "Rejected", "invalid": True},
    ]
    assert statuses(found, "tools")["redeem_voucher"] == "untouched"


async def test_a_toolsets_tools_count_though_no_agent_names_them(bare):
    edit(bare, "agents/shop-assistant", toolsets=[{"toolset": TOOLSET, "toolIds": ["update_address"]}])
    notes = {tool["name"]: tool.get("note") for tool in (await covered(bare))["tools"]}
    assert notes["customer_records_update_address"] is None
    assert "No agent holds it" in notes["customer_records_get_loyalty_points"]


async def test_a_toolset_that_cannot_be_listed_is_a_warning(emulator):
    emulator.inject(Fault(path=":retrieveTools", status=403))
    found = await covered(emulator)
    assert found["counts"]["tools"]["total"] == 11
    assert "a toolset's tools" in found["_warnings"][0]
    assert "complete" not in found
    edit(emulator, "agents/shop-assistant", toolsets=[{"toolset": TOOLSET}])
    found = await covered(emulator)
    assert (found["counts"]["tools"]["total"], found["complete"]) == (9, False)
    assert "broken" not in found


@pytest.mark.parametrize("collection", ["evaluations", "tools", "agents"])
async def test_there_is_no_coverage_without_the_lists_that_it_counts(emulator, collection):
    emulator.inject(Fault(path=f"/{collection}$", status=403))
    async with connect(emulator) as tools:
        assert "PERMISSION_DENIED" in await tools.error("get_evaluation_coverage")


async def test_a_run_of_another_app_is_refused(emulator):
    async with connect(emulator) as tools:
        run = (await tools.call("get_evaluation_run", name="latest", fields="name"))["name"]
        assert "not in" in await tools.error("get_evaluation_coverage", parent=f"{APP}-2", run=run)


async def test_results_that_cannot_be_read_are_owned_up_to(emulator):
    emulator.inject(Fault(path="/results", status=403))
    found = await covered(emulator, run="latest")
    assert found["complete"] is False
    assert "not read" in found["_warnings"][0]


async def test_a_large_app_takes_few_reads_and_keeps_its_gaps_in_view(bare):
    for number in range(300):
        bare.put({"name": f"{APP}/tools/t{number}", "displayName": f"a_tool_{number}"})
    for number in range(1000):
        steps = turn("Hi", {"toolCall": {"tool": f"{APP}/tools/t{number % 290}"}})
        plant(bare, golden(steps, displayName=f"Evaluation {number}"), f"e{number}")
    found = await covered(bare)
    assert len(bare.requests) <= 22
    assert size(found) <= 8000
    assert [tool["status"] for tool in found["tools"]].count("untouched") == 21
    assert len(found["tools"]) + found["leftOut"]["tools"] == 311
    root = found["agents"][-1]
    assert len(root["evaluations"]) + root["moreEvaluations"] == 1000
    async with connect(bare, max_result_chars=0) as tools:
        assert len((await tools.call("get_evaluation_coverage", full=True))["tools"]) == 311


async def test_any_evaluation_can_be_counted(bare):
    for seed in range(60):
        evaluation = generate("ces", "Evaluation", Random(seed), size=200)
        bare.put(evaluation | {"name": f"{APP}/evaluations/e{seed}"})
    assert (await covered(bare))["counts"]["evaluations"] == 60


def test_a_snapshot_gives_the_same_coverage_and_holds_no_code(emulator, tmp_path):
    file = tmp_path / "run.zip"
    assert command(emulator, "snapshot", "Nightly 2026-09-17", "-o", file).exit_code == 0
    live = command(emulator, "coverage", "--run", "Nightly 2026-09-17", "--json").stdout
    emulator.requests.clear()
    assert command(emulator, "coverage", "--run", file, "--json").stdout == live
    assert not emulator.requests
    with zipfile.ZipFile(file) as archive:
        parts = [name for name in archive.namelist() if name.startswith(("app", "agents", "tool", "guard"))]
        keys = {key for name in parts for key in json.loads(archive.read(name))}
    assert keys >= {"rootAgent", "childAgents", "enabled"}
    assert not keys & {"pythonFunction", "instruction", "openApiToolset", "openApiTool", "contentFilter"}


def test_a_snapshot_that_lacks_a_list_says_so(emulator, tmp_path):
    emulator.inject(Fault(path="/guardrails$|:retrieveTools", status=403))
    command(emulator, "snapshot", "latest", "-o", tmp_path / "run.zip")
    done = command(emulator, "coverage", "--run", tmp_path / "run.zip")
    assert done.stdout.startswith("9 of 11 tools")
    assert "saved without the list of guardrails" in done.stderr


def test_names_are_only_text_in_a_terminal(bare):
    edit(bare, "tools/redeem-voucher", displayName=f"[red]{HOSTILE}")
    plant(bare, golden(displayName=HOSTILE, invalid=True))
    printed = command(bare, "coverage").stdout
    assert "[red]<script>" in printed
    assert "Google marks it invalid." in printed
    assert "\x1b" not in printed
