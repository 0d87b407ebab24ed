import pytest

from ces_mcp.analysis.decision import Decision
from ces_mcp.jobs.gate.search_checks import Floor, judge
from ces_mcp.jobs.search.comparison import compare
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.jobs.search.summary import summarize
from ces_mcp.wording import percent
from tests.support.search import result, scored


def decide(candidate, *floors, baseline=None, max_errors=0):
    comparison = baseline and compare(baseline, candidate, [].append)
    evidence = SearchEvidence(summarize(candidate, [].append), comparison)
    return judge(evidence, [Floor.parse(floor) for floor in floors], max_errors)


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (scored(state="RUNNING"), "has not finished"),
        (scored(state="FAILED", error={"message": "No engine."}), "No engine."),
        (scored(), "no results"),
        (scored(result("q", 1), all_read=False), "Not every result"),
        (scored(result("q", docRecall={"top10": 1})), "was not measured"),
        (scored(result("q", 1), errorSamples=[{"code": 13}]), "1 error reported"),
    ],
)
def test_no_floor_is_met_without_evidence(candidate, reason):
    decision = decide(candidate, "docNdcg.top10=0")
    assert decision.outcome == "inconclusive"
    assert reason in decision.reason


@pytest.mark.parametrize(
    ("value", "outcome", "shown"), [(0.6999999999999999, "pass", "0.7;"), (0.69999, "fail", "0.6999;")]
)
def test_a_floor_at_its_edge(value, outcome, shown):
    decision = decide(scored(result("q", value)), "docNdcg.top10=0.7")
    assert decision.outcome == outcome
    assert f"is {shown}" in decision.reason


@pytest.mark.parametrize(
    ("after", "outcome"),
    [(result("q", 0.5), "pass"), (result("q", 0.4), "inconclusive"), (result("other", 1), "inconclusive")],
)
def test_a_baseline_that_cannot_settle_it(after, outcome):
    baseline = scored(result("q", 0.5), name="projects/p/locations/global/evaluations/old")
    assert decide(scored(after), baseline=baseline).outcome == outcome


def test_no_checks_are_no_pass():
    assert Decision.of([]).outcome == "inconclusive"


def test_a_rate_is_never_rounded_up():
    assert [percent(rate) for rate in (0.99999, 0.29, 1.0, "no data")] == ["99.9%", "29%", "100%", "no data"]
