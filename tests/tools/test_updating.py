"""What an update sends, and what it says that it removed."""

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.rest import turn
from tests.support.samples import APP, EVALUATION, as_written, writes

ORDER_STATUS = f"{APP}/evaluations/order-status"
NIGHTLY = f"{APP}/scheduledEvaluationRuns/nightly"


def sent(emulator):
    request = writes(emulator)[-1]
    return request.query["updateMask"], request.json()


@pytest.mark.parametrize("mask", ["", "golden.turns", "golden.turns,golden.turns"])
async def test_new_turns_go_within_the_whole_golden(emulator, mask):
    before = emulator.get(ORDER_STATUS)
    change = {"name": "Order status", "golden": {"turns": [turn("Hello")]}}
    async with connect(emulator) as tools:
        after = await tools.call("update_evaluation", evaluation=change, updateMask=mask)
    assert before["golden"]["evaluationExpectations"]
    assert sent(emulator) == (
        "golden",
        {"golden": before["golden"] | change["golden"], "etag": before["etag"]},
    )
    assert (after["golden"], "_warnings" in after) == (before["golden"] | change["golden"], False)


async def test_a_nested_mask_takes_only_what_it_names_and_clears_what_is_not_given(emulator):
    before = emulator.get(ORDER_STATUS)
    change = {"name": ORDER_STATUS, "description": "New", "golden": {"turns": [turn("Not in the mask")]}}
    async with connect(emulator) as tools:
        after = await tools.call(
            "update_evaluation", evaluation=change, updateMask="golden.evaluation_expectations, description"
        )
    assert sent(emulator)[0] == "golden,description"
    assert as_written(after["golden"]) == as_written({"turns": before["golden"]["turns"]})
    assert (after["description"], "_warnings" in after) == ("New", False)


@pytest.mark.parametrize(
    ("mask", "top"), [("golden", "golden"), ("golden.turns,golden", "golden"), ("*", "*")]
)
async def test_a_top_level_mask_replaces_the_message_and_reads_nothing(emulator, mask, top):
    change = {"displayName": "Short", "golden": {"turns": [turn("Hello")]}}
    async with connect(emulator) as tools:
        await tools.call("update_evaluation", evaluation=change | {"name": ORDER_STATUS}, updateMask=mask)
    assert (sent(emulator), len(emulator.requests)) == ((top, change), 1)


async def test_a_schedule_keeps_the_rest_of_each_message(emulator):
    before = emulator.get(NIGHTLY)
    change = {
        "name": "nightly",
        "schedulingConfig": {"startTime": "2099-01-01T03:00:00Z"},
        "request": {"runCount": 2},
    }
    async with connect(emulator) as tools:
        after = await tools.call("update_scheduled_evaluation_run", scheduledEvaluationRun=change)
    assert sent(emulator)[0] == "schedulingConfig,request"
    for message in ("schedulingConfig", "request"):
        assert after[message] == before[message] | change[message] != change[message]


async def test_the_callers_etag_wins_over_the_one_just_read(emulator):
    stale = emulator.get(ORDER_STATUS)["etag"]
    change = {"name": ORDER_STATUS, "golden": {"turns": [turn("Hello")]}}
    async with connect(emulator) as tools:
        fresh = (await tools.call("update_evaluation", evaluation=change | {"description": "First"}))["etag"]
        assert "Read it again" in await tools.error("update_evaluation", evaluation=change | {"etag": stale})
        await tools.call("update_evaluation", evaluation=change | {"etag": ""})
    assert [request.json()["etag"] for request in writes(emulator)] == [stale, stale, fresh]


async def test_nothing_is_written_if_the_stored_message_cannot_be_read(emulator):
    emulator.faults.append(Fault(method="GET", status=403))
    async with connect(emulator) as tools:
        await tools.error(
            "update_evaluation", evaluation={"name": EVALUATION, "golden": {"turns": [turn("Hi")]}}
        )
    assert writes(emulator) == []


async def test_a_blank_scenario_never_takes_a_goldens_place(emulator):
    before = emulator.get(EVALUATION)
    blank = {"name": EVALUATION, "scenario": {"task": "", "rubrics": []}}
    async with connect(emulator) as tools:
        after = await tools.call("update_evaluation", evaluation=blank | {"description": "New"})
        for nothing in (blank, blank | {"scenario": {}}):
            assert "nothing to update" in await tools.error("update_evaluation", evaluation=nothing)
        assert "nothing to update" in await tools.error(
            "update_evaluation", evaluation={"name": EVALUATION}, updateMask="scenario.task"
        )
    assert (after["golden"], sent(emulator)) == (
        before["golden"],
        ("description", {"description": "New"} | {"etag": before["etag"]}),
    )


@pytest.mark.parametrize(
    ("resource", "name", "shape"),
    [
        ("evaluation_dataset", f"{APP}/evaluationDatasets/smoke", lambda value: {"evaluations": value}),
        ("evaluation", EVALUATION, lambda value: {"tags": value}),
        ("evaluation", ORDER_STATUS, lambda value: {"golden": {"evaluationExpectations": value}}),
        ("evaluation", f"{APP}/evaluations/find-a-gift", lambda value: {"scenario": {"rubrics": value}}),
    ],
)
async def test_a_list_is_emptied_only_if_the_mask_names_it(emulator, resource, name, shape):
    before, change = emulator.get(name), {resource: {"name": name, **shape([])}}
    async with connect(emulator) as tools:
        refusal = await tools.error(f"update_{resource}", **change)
        assert emulator.get(name) == before
        emptied = await tools.call(f"update_{resource}", **change, updateMask=refusal.rpartition(" ")[2])
    [field] = shape([])
    assert emptied.get(field) != before[field]


@pytest.mark.parametrize(
    ("name", "change", "mask", "lost"),
    [
        (EVALUATION, {"description": ""}, "", "description"),
        (EVALUATION, {"scenario": {"task": "Buy"}}, "", "golden"),
        (f"{APP}/evaluations/find-a-gift", {"scenario": {"maxTurns": 0}}, "", "scenario.maxTurns"),
        (
            f"{APP}/evaluations/find-a-gift",
            {"golden": {"turns": [{"steps": [{"userInput": {"text": "Hi"}}]}]}},
            "golden.turns",
            "scenario",
        ),
    ],
)
async def test_nor_does_a_text_or_a_whole_test_go_unasked(emulator, name, change, mask, lost):
    before = emulator.put(emulator.get(name) | {"description": "Sizes are letters."})
    async with connect(emulator) as tools:
        refusal = await tools.error("update_evaluation", evaluation={"name": name, **change}, updateMask=mask)
        assert (f"would remove {lost}," in refusal, emulator.get(name)) == (True, before)
        mask = refusal.rpartition(" ")[2]
        assert lost not in await tools.call(
            "update_evaluation", evaluation={"name": name, **change}, updateMask=mask
        )


async def test_a_toolsets_tool_may_be_given_by_its_display_name_as_its_id(emulator):
    tool = {"toolset": "customer_records", "toolId": "customer_records_update_address"}
    steps = [{"userInput": {"text": "Hi"}}, {"expectation": {"toolCall": {"toolsetTool": tool}}}]
    async with connect(emulator) as tools:
        reply = await tools.call(
            "update_evaluation", evaluation={"name": EVALUATION, "golden": {"turns": [{"steps": steps}]}}
        )
    assert reply["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["toolsetTool"] == {
        "toolset": f"{APP}/toolsets/customer-records",
        "toolId": "update_address",
    }


@pytest.mark.parametrize("known", [["orders_list", "list"], ["other"], []])
async def test_an_id_that_really_starts_with_its_toolsets_name_stays(emulator, known):
    toolset = emulator.put({"name": f"{APP}/toolsets/o", "displayName": "orders", "mcpToolset": {}})["name"]
    emulator.put({"name": f"{APP}/agents/z", "toolsets": [{"toolset": toolset, "toolIds": known}]})
    call = {"toolsetTool": {"toolset": "orders", "toolId": "orders_list"}}
    steps = [{"userInput": {"text": "Hi"}}, {"expectation": {"toolCall": call}}]
    async with connect(emulator) as tools:
        reply = await tools.call(
            "update_evaluation", evaluation={"name": EVALUATION, "golden": {"turns": [{"steps": steps}]}}
        )
    stored = reply["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["toolsetTool"]
    assert stored == {"toolset": toolset, "toolId": "orders_list"}


async def test_no_warning_where_the_mask_asked_for_it_or_nothing_was_there(emulator):
    change = {"name": "smoke", "evaluations": []}
    async with connect(emulator) as tools:
        for mask in ("evaluations", ""):
            reply = await tools.call("update_evaluation_dataset", evaluationDataset=change, updateMask=mask)
            assert not reply.keys() & {"evaluations", "_warnings"}
