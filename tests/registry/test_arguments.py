import json
import math

import pytest
from mcp import MCPError

from ces_mcp.errors import ArgumentError
from ces_mcp.session import Caller
from tests.support.clients import connect, dispatcher_for
from tests.support.samples import APP, EVALUATION, golden, writes


async def test_near_misses_are_repaired(emulator):
    async with connect(emulator) as tools:
        page = await tools.call(
            "list_evaluations", page_size="2", last_ten_results="true", orderBy=None, wait_for_previous=True
        )
        assert len(page["evaluations"]) == 2
        assert dict(emulator.requests[-1].query) == {"pageSize": "2", "lastTenResults": "true"}

        await tools.call("run_evaluation", evaluations='["greeting"]', runCount=2.0, goldenRunMethod="naive")
        assert writes(emulator)[-1].json() == {
            "evaluations": [f"{APP}/evaluations/greeting"],
            "runCount": 2,
            "goldenRunMethod": "NAIVE",
        }


async def test_a_body_is_repaired_but_the_users_own_data_is_not(emulator):
    data = {"order_id": "007", "gift_note": None, "nested_list": "[1]"}
    step = {"expectation": {"tool_call": {"tool": "check_stock", "args": data}}}
    evaluation = {"display_name": "Repaired", "description": None, "golden": {"turns": [{"steps": [step]}]}}
    async with connect(emulator) as tools:
        await tools.call("create_evaluation", evaluation=json.dumps(evaluation))
    expectation = {"toolCall": {"tool": f"{APP}/tools/check-stock", "args": data}}
    assert writes(emulator)[0].json() == {
        "displayName": "Repaired",
        "golden": {"turns": [{"steps": [{"expectation": expectation}]}]},
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("list_evaluations", {"pageSze": 1}, "pageSze: unknown field. Did you mean 'pageSize'?"),
        ("get_evaluation", {"zzz": 1}, "Valid: fields, name."),
        ("get_evaluation", {}, "name: required."),
        ("get_evaluation", {"name": ""}, "name: '' is not a full name"),
        ("get_evaluation", {"name": ["a"]}, "name: expected text"),
        ("list_evaluations", {"pageSize": "many"}, "pageSize: expected a whole number"),
        ("list_evaluations", {"pageSize": 1.5}, "pageSize: expected a whole number"),
        ("list_evaluations", {"pageSize": True}, "pageSize: expected a whole number"),
        ("list_evaluations", {"pageSize": -1}, "pageSize: should be greater than or equal to 0."),
        ("list_evaluations", {"pageSize": 1, "page_size": 2}, "given twice"),
        ("list_evaluations", {"pageToken": "part.!!"}, "pageToken: it is damaged"),
        ("list_conversations", {"sources": ["PHONE"]}, "sources[0]: 'PHONE' is not one of LIVE, SIMULATOR"),
        ("wait_for_evaluation_run", {"name": "latest", "timeoutSeconds": "NaN"}, "expected a finite number"),
        ("delete_evaluation", {"name": f"{APP}/evaluations/-"}, "wildcard"),
        ("delete_evaluation", {"name": EVALUATION, "part": "/"}, "part: unknown field"),
    ],
)
async def test_what_cannot_be_repaired_is_named_and_nothing_is_sent(emulator, tool, arguments, said):
    async with connect(emulator) as tools:
        assert said in await tools.error(tool, **arguments)
    assert not emulator.requests


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (math.nan, "finite"),
        ("\ud83d", "surrogate"),
        (json.loads("[" * 150 + "]" * 150), "more than 100 levels"),
    ],
    ids=["nan", "surrogate", "deep"],
)
async def test_values_that_json_cannot_carry_are_refused(emulator, value, said):
    # The SDK's client cannot send these, though other clients do.
    evaluation = golden()
    evaluation["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["args"] = {"size": value}
    with pytest.raises(ArgumentError, match=said):
        await dispatcher_for(emulator).call("create_evaluation", {"evaluation": evaluation}, Caller("stdio"))


async def test_an_unknown_tool_is_a_protocol_error(emulator):
    async with connect(emulator, toolsets=("evaluations",)) as tools:
        with pytest.raises(MCPError, match="Did you mean 'get_evaluation_result'"):
            await tools.call("get_evaluation_reslt")
        with pytest.raises(MCPError, match="app toolset"):
            await tools.call("get_app")


@pytest.mark.parametrize(("write", "delete"), [(False, False), (True, False), (False, True)])
async def test_access_holds_in_the_list_and_on_the_call(emulator, write, delete):
    everything = dispatcher_for(emulator).catalog.listed
    async with connect(emulator, allow_write=write, allow_delete=delete) as tools:
        listed = {tool.name for tool in (await tools.client.list_tools()).tools}
        for tool in everything:
            allowed = {"read": True, "write": write, "delete": delete}[tool.effect.value]
            assert (tool.name in listed) == allowed
            if not allowed:
                assert f"--allow-{tool.effect.value}" in await tools.error(tool.name)
    assert not emulator.requests


async def test_a_bug_is_reported_without_its_message_or_a_traceback(emulator, monkeypatch, caplog):
    def broken(*_):
        raise KeyError("a customer's words")

    monkeypatch.setattr("ces_mcp.registry.dispatch.fit", broken)
    async with connect(emulator) as tools:
        result = await tools.client.call_tool("get_app", {})
    assert result.is_error
    assert "KeyError in broken" in result.content[0].text
    assert "customer" not in result.content[0].text + caplog.text


async def test_without_an_app_the_error_shows_how_to_name_the_latest(emulator):
    async with connect(emulator, app="") as tools:
        assert "apps/*/evaluationRuns/latest" in await tools.error("summarize_evaluation_run", name="latest")
        assert "locations/*/evaluations/latest" in await tools.error("get_search_evaluation", name="latest")
