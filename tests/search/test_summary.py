import pytest

from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.search.metrics import parse_measure
from ces_mcp.jobs.search.summary import summarize
from tests.support.search import flat, result, scored

ZEROS = {"top1": 0, "top3": 0, "top5": 0, "top10": 0}
PAGED = [{"uri": "gs://b/a.pdf", "pageNumbers": [0, 2], "score": 2}]


def summary_of(evaluation, **options):
    warnings = []
    return summarize(evaluation, warnings.append, **options).to_json() | {"warnings": " ".join(warnings)}


def test_a_missing_cut_off_is_zero_and_a_missing_metric_was_not_measured():
    summary = summary_of(scored(qualityMetrics={"docRecall": {"top10": 0.5}, "docNdcg": {}}))
    assert summary["metrics"] == {"docRecall": ZEROS | {"top10": 0.5}, "docNdcg": ZEROS}
    assert summary["notMeasured"] == ["docPrecision", "pageRecall", "pageNdcg"]


def test_googles_averages_stand_and_others_come_from_the_results():
    results = result("a", 1, docRecall=flat(1)), result("b", 0)
    summary = summary_of(scored(*results, qualityMetrics={"docNdcg": flat(0.4)}))
    assert summary["metrics"] == {"docRecall": flat(0.5), "docNdcg": flat(0.4)}


def test_a_query_with_no_metrics_found_nothing():
    summary = summary_of(scored(result("hit", 0.5), result("miss")))
    assert summary["foundNothingCount"] == 1
    assert summary["worstQueries"][0] == {
        "query": "miss",
        "metrics": {"docNdcg": ZEROS},
        "targets": [{"uri": "https://example.com/a"}],
    }


def test_only_a_query_that_expects_pages_can_miss_them():
    results = (
        result("no pages", 0.1),
        result("missed", 0.2, targets=PAGED),
        result("hit", 0.3, targets=PAGED, pageRecall=flat(1)),
    )
    summary = summary_of(scored(*results))
    assert [q["metrics"].get("pageRecall") for q in summary["worstQueries"]] == [None, ZEROS, flat(1)]
    assert summary["worstQueries"][1]["targets"] == PAGED


def test_the_worst_come_first_and_perfect_queries_are_left_out():
    evaluation = scored(*(result(f"q{value}", value) for value in (0.7, 1, 0, 0.2)))
    assert [q["query"] for q in summary_of(evaluation)["worstQueries"]] == ["q0", "q0.2", "q0.7"]
    short = summary_of(evaluation, limit=1)
    assert (len(short["worstQueries"]), short["queryCount"]) == (1, 4)


def test_another_measure_can_rank():
    evaluation = scored(
        result("a late", 0.1, docRecall={"top10": 1}),
        result("z never"),
        result("first", 0.1, docRecall=flat(1)),
    )
    summary = summary_of(evaluation, rank_by=parse_measure("docRecall.top1"))
    assert [q["query"] for q in summary["worstQueries"]] == ["z never", "a late"]
    with pytest.raises(ArgumentError, match=r"pageNdcg was not measured\. Choose from docRecall, docNdcg"):
        summary_of(evaluation, rank_by=parse_measure("pageNdcg.top1"))


def test_without_ndcg_it_ranks_by_what_was_measured():
    summary = summary_of(scored(result("a", docRecall=flat(0.5))))
    assert (summary["rankedBy"], len(summary["worstQueries"])) == ("docRecall.top10", 1)


def test_a_misspelt_measure_gets_a_suggestion():
    with pytest.raises(ArgumentError, match=r"Did you mean 'docNdcg\.top10'"):
        parse_measure("docNDCG@10")


@pytest.mark.parametrize("odd", ["NaN", "Infinity", -1, 1e308])
def test_a_score_that_is_no_fraction_is_left_out_not_taken_for_zero(odd):
    summary = summary_of(scored(result("odd", odd), result("b", 0.5), qualityMetrics={"docNdcg": flat(odd)}))
    assert (summary["metrics"], summary["foundNothingCount"]) == ({"docNdcg": flat(0.5)}, 0)


def test_errors():
    samples = [{"code": 3, "message": "rare"}, *[{"code": 8, "message": "quota"}] * 2]
    summary = summary_of(scored(error={}, errorSamples=samples))
    assert "error" not in summary
    assert summary["errorSamples"] == [samples[1] | {"count": 2}, samples[0] | {"count": 1}]
    assert summary_of(scored(state="FAILED", error={"code": 13}))["error"] == "Error code 13."


@pytest.mark.parametrize(
    ("results", "warning"),
    [
        ([result("a", 0), result("b", 0)], "No query found any target"),
        ([result("a", 1), result("b", 0, targets=[])], "1 of 2 queries have no targets"),
        ([result("a", 1, targets=PAGED)], "extractive answers"),
    ],
)
def test_a_likely_mistake_in_the_set_up_is_named(results, warning):
    assert warning in summary_of(scored(*results))["warnings"]


@pytest.mark.parametrize("probing", [False, True])
def test_a_probe_is_advised_only_where_none_was_asked_for(probing):
    warnings = []
    summarize(scored(result("a", 0)), warnings.append, probing=probing)
    assert ["--probe" in warning for warning in warnings] == [not probing]
