import os
import subprocess
import sys
import time

import pytest

from ces_mcp.emulator import Emulator
from ces_mcp.emulator.search.corpus import ENGINE, LOCATION, uri_of
from ces_mcp.emulator.search.sample import BASELINE, BLENDED_ENGINE, CANDIDATE, QUERY_SET
from tests.support.rest import Rest
from tests.support.search import evaluation_of, plant_app, sample_query

COLLECTION = f"{LOCATION}/collections/default_collection"
EVALUATIONS, SETS = f"{LOCATION}/evaluations", f"{LOCATION}/sampleQuerySets"


async def evaluated(rest, body):
    return await rest.get((await rest.ok("POST", EVALUATIONS, body))["response"]["name"])


async def new_set(rest, *queries):
    name = (await rest.ok("POST", SETS, {"displayName": "Mine"}, sampleQuerySetId="mine"))["name"]
    if queries:
        await rest.finished(f"{name}/sampleQueries:import", {"inlineSource": {"sampleQueries": queries}})
    return name


async def test_metrics_follow_from_the_ranking(shop):
    # The search finds the size guide, then the exchanges article, and nothing else.
    query_set = await new_set(shop, sample_query("boots size", "exchanges", "warranty"))
    metrics = (await evaluated(shop, evaluation_of(query_set=query_set)))["qualityMetrics"]
    assert metrics["docRecall"] == metrics["docPrecision"] == {"top3": 0.5, "top5": 0.5, "top10": 0.5}
    assert metrics["docNdcg"]["top3"] == pytest.approx(0.631 / 1.631, abs=1e-3)


@pytest.mark.parametrize(("page", "recall"), [(1, 1), (0, 0)])
async def test_page_metrics_need_extractive_answers(shop, page, recall):
    entry = {"query": "boots size", "targets": [{"uri": uri_of("sizing"), "pageNumbers": [page]}]}
    query_set = await new_set(shop, {"queryEntry": entry})
    assert "pageRecall" not in (await evaluated(shop, evaluation_of(query_set=query_set)))["qualityMetrics"]
    extractive = {"extractiveContentSpec": {"maxExtractiveAnswerCount": 1}}
    evaluation = await evaluated(shop, evaluation_of(query_set=query_set, contentSearchSpec=extractive))
    assert evaluation["qualityMetrics"]["pageRecall"].get("top10", 0) == recall


@pytest.mark.parametrize(("target", "recall"), [("sizing", 1), ("/sizing", None), ("4f1c9a2e", None)])
async def test_a_target_may_be_a_bare_id(shop, target, recall):
    entry = {"query": "boots size", "targets": [{"uri": target}]}
    evaluation = await evaluated(shop, evaluation_of(query_set=await new_set(shop, {"queryEntry": entry})))
    (result,) = await shop.all(f"{evaluation['name']}:listResults")
    assert result["sampleQuery"]["queryEntry"] == entry
    assert result["qualityMetrics"]["docRecall"].get("top1") == recall


async def test_query_expansion_finds_synonyms(shop):
    query_set = await new_set(shop, sample_query("login", "passwords"))
    plain = await evaluated(shop, evaluation_of(query_set=query_set))
    expanded = await evaluated(
        shop, evaluation_of(query_set=query_set, queryExpansionSpec={"condition": "AUTO"})
    )
    assert [e["qualityMetrics"]["docRecall"].get("top1") for e in (plain, expanded)] == [None, 1]


@pytest.mark.parametrize("name", [BASELINE, CANDIDATE])
async def test_a_sample_evaluation_can_be_repeated(shop, name):
    sample = await shop.get(name)
    again = await evaluated(shop, {"evaluationSpec": sample["evaluationSpec"]})
    assert (again["qualityMetrics"], again["error"]) == (sample["qualityMetrics"], {})
    assert len(await shop.all(f"{name}:listResults", pageSize=7)) == 24


async def test_the_operation_is_done_before_the_evaluation_starts_and_only_one_runs():
    rest, now = Rest(Emulator(run_seconds=100)), time.time()
    operation = await rest.ok("POST", EVALUATIONS, evaluation_of())
    name = operation["response"]["name"]
    assert (operation["done"], (await rest.get(name))["state"]) == (True, "PENDING")
    assert "only one active" in await rest.refused("POST", EVALUATIONS, evaluation_of())
    assert "FAILED_PRECONDITION" in await rest.refused("GET", f"{name}:listResults")
    for seconds, state in ((50, "RUNNING"), (150, "SUCCEEDED")):
        rest.emulator.state.clock = lambda seconds=seconds: now + seconds
        assert (await rest.get(name))["state"] == state


async def test_five_a_day(shop):
    for _ in range(5):
        await evaluated(shop, evaluation_of())
    assert "RESOURCE_EXHAUSTED" in await shop.refused("POST", EVALUATIONS, evaluation_of())
    shop.emulator.state.clock = lambda: time.time() + 25 * 3600
    assert (await evaluated(shop, evaluation_of()))["state"] == "SUCCEEDED"


async def test_apps_cannot_be_paged_and_take_an_equals_sign(shop):
    plant_app(shop.emulator, "chat", solutionType="SOLUTION_TYPE_CHAT")
    engines = f"{COLLECTION}/engines"
    assert [len(listed) for listed in (await shop.get(engines, pageSize=1)).values()] == [3]
    assert len(await shop.all(engines, filter="solution_type=SOLUTION_TYPE_SEARCH")) == 2
    assert "Invalid filter" in await shop.refused("GET", engines, filter="solution_type:SOLUTION_TYPE_SEARCH")


async def test_data_stores_come_ten_at_a_time_and_take_a_colon(shop):
    stores = f"{COLLECTION}/dataStores"
    for number in range(60):
        shop.emulator.put({"name": f"{stores}/{number}"})
    assert [len((await shop.get(stores, pageSize=size))["dataStores"]) for size in (0, 99)] == [10, 50]
    assert len(await shop.all(stores, filter="solution_type:SOLUTION_TYPE_SEARCH")) == 2
    assert "Invalid filter" in await shop.refused("GET", stores, filter="solution_type=SOLUTION_TYPE_SEARCH")


async def test_serving_configurations_have_no_filter_and_only_those_that_exist_search(shop):
    assert "Cannot bind" in await shop.refused("GET", f"{ENGINE}/servingConfigs", filter="a=b")
    assert "NOT_FOUND" in await shop.refused(
        "POST", f"{ENGINE}/servingConfigs/none:search", {"query": "boots"}
    )


async def test_evaluations_that_fail(shop):
    blended = evaluation_of(servingConfig=f"{BLENDED_ENGINE}/servingConfigs/default_search")
    assert "several data stores" in (await evaluated(shop, blended))["error"]["message"]
    assert (await evaluated(shop, evaluation_of("missing")))["error"]["code"] == 5
    empty = await evaluated(shop, evaluation_of(query_set=await new_set(shop)))
    assert (empty["state"], empty["error"]["code"]) == ("FAILED", 9)


@pytest.mark.parametrize(
    ("path", "body", "error"),
    [
        (EVALUATIONS, evaluation_of(pageSize=5), "UNSUPPORTED"),
        (EVALUATIONS, evaluation_of(query_set=f"{SETS}/none"), "NOT_FOUND"),
        (EVALUATIONS, evaluation_of(query_set=ENGINE), "must name a sample query set"),
        (SETS, {"displayName": "No id"}, "sampleQuerySetId is required"),
        (f"{QUERY_SET}/sampleQueries:import", {}, "Give one of"),
        (
            f"{QUERY_SET}/sampleQueries:import",
            {"inlineSource": {"sampleQueries": [{}] * 1001}},
            "at most 1000",
        ),
    ],
)
async def test_refusals(shop, path, body, error):
    assert error in await shop.refused("POST", path, body)


async def test_deleting_a_set_deletes_its_queries_but_not_results(shop):
    await shop.ok("DELETE", QUERY_SET)
    assert "NOT_FOUND" in await shop.refused("GET", f"{QUERY_SET}/sampleQueries/q01")
    assert len(await shop.all(f"{BASELINE}:listResults")) == 24


async def test_without_the_sample_there_is_only_the_search_app(bare):
    assert [await bare.get(path) for path in (EVALUATIONS, SETS, f"{ENGINE}/sessions")] == [{}, {}, {}]


@pytest.mark.slow
def test_the_sample_is_the_same_in_every_process():
    program = (
        "from ces_mcp.emulator import state; from ces_mcp.emulator.search.sample import populate;"
        "s = state.State(0); populate(s, sample=True); print(ascii(vars(s.store)))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert CANDIDATE.encode() in first
    assert first == second
