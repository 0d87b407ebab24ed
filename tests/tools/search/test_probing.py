import json
from random import Random

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.corpus import uri_of
from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE
from ces_mcp.jobs.search import view as views
from ces_mcp.render.terminal import show
from tests.support.clients import connect
from tests.support.generated import generate
from tests.support.search import view_of


def searches(emulator):
    return [request for request in emulator.requests if request.path.endswith(":search")]


async def test_only_a_probe_searches_and_only_for_the_five_worst(emulator):
    emulator.quirks.project_number = True
    async with connect(emulator, allow_write=False, allow_project=("sample-project",)) as tools:
        plain = await tools.call("summarize_search_evaluation", name=CANDIDATE)
        assert not searches(emulator)
        probed = await tools.call("summarize_search_evaluation", name=CANDIDATE, probe=True)
    worst = probed["worstQueries"]
    assert {request.json()["query"] for request in searches(emulator)} == {q["query"] for q in worst[:5]}
    assert all(request.path.endswith("/tuned_search:search") for request in searches(emulator))
    assert worst[5:] == plain["worstQueries"][5:] != []
    assert (worst[1]["query"], worst[1]["targets"][0]["rank"]) == ("cancel an order", 4)
    assert worst[1]["foundInstead"][0] == {
        "rank": 1,
        "uri": uri_of("international"),
        "id": "international",
        "title": "International orders",
    }


async def test_a_probe_keeps_the_evaluations_settings_but_asks_for_no_summary(emulator):
    evaluation = emulator.get(BASELINE)
    request = evaluation["evaluationSpec"]["searchRequest"]
    request |= {"queryExpansionSpec": {"condition": "AUTO"}, "contentSearchSpec": {"summarySpec": {}}}
    emulator.put(evaluation)
    async with connect(emulator) as tools:
        await tools.call("summarize_search_evaluation", name=BASELINE, probe=True, limit=1)
    [sent] = searches(emulator)
    assert (sent.json()["queryExpansionSpec"], sent.json()["contentSearchSpec"]) == (
        {"condition": "AUTO"},
        {},
    )


async def test_the_summary_stands_when_searching_is_denied(emulator):
    emulator.inject(Fault(path=":search", status=403))
    async with connect(emulator) as tools:
        probed = await tools.call("summarize_search_evaluation", name=BASELINE, probe=True)
        [warning] = probed.pop("_warnings")
        assert probed == await tools.call("summarize_search_evaluation", name=BASELINE)
    assert "roles/discoveryengine.viewer" in warning


async def test_any_reply_that_googles_schema_allows_is_read_and_drawn(emulator, capsys):
    async with connect(emulator, max_result_chars=0) as tools:
        for seed in range(15):
            response = generate("discoveryengine", "SearchResponse", Random(seed), size=400)
            emulator.inject(Fault(path=":search", body=json.dumps(response), times=1))
            probed = await tools.call("summarize_search_evaluation", name=BASELINE, probe=True, limit=1)
            assert len(probed["worstQueries"][0]["foundInstead"]) == min(len(response.get("results", ())), 3)
            show(view_of(views.search_summary, probed))
    assert capsys.readouterr().out.count("Searched again") == 15
