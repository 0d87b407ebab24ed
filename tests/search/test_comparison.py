import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.emulator.search.sample import QUERY_SET
from ces_mcp.jobs.search.comparison import compare
from tests.support.search import evaluation_of, flat, result, scored


def run(values, **fields):
    return scored(*(result(f"q{index}", value) for index, value in enumerate(values)), **fields)


def compared(baseline, candidate, **options):
    warnings = []
    reply = compare(baseline, candidate, warnings.append, **options).to_json()
    return reply | {"warnings": " ".join(warnings), "ndcg": reply["metrics"].get("docNdcg", {}).get("top10")}


def test_the_interval_is_the_paired_one():
    # Student's sleep data, as (hours + 2) / 10. Its paired interval is 0.70 to 2.46 hours; unpaired, it spans 0.
    before = [0.27, 0.04, 0.18, 0.08, 0.19, 0.54, 0.57, 0.28, 0.2, 0.4]
    after = [0.39, 0.28, 0.31, 0.21, 0.19, 0.64, 0.75, 0.36, 0.66, 0.54]
    reply = compared(run(before), run(after), limit=2)
    assert reply["ndcg"] == {
        "baseline": 0.275,
        "candidate": 0.433,
        "change": 0.158,
        "interval": [0.07, 0.246],
        "gained": 9,
        "lost": 0,
        "verdict": "BETTER",
    }
    assert [(q["query"], q["change"]) for q in reply["gainedMost"]] == [("q8", 0.46), ("q1", 0.24)]
    assert (reply["verdict"], reply["lostMost"], reply["warnings"]) == ("BETTER", [], "")


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([1] * 6, [0] * 6, "WORSE"),
        ([1] * 5, [0] * 5, "UNCLEAR"),
        ([1], [0], "UNCLEAR"),
        ([0, 1] * 5, [1, 0] * 5, "UNCLEAR"),
        ([0.3, 1], [0.1 + 0.2, 1], "UNCHANGED"),
    ],
)
def test_verdicts(before, after, verdict):
    assert compared(run(before), run(after))["verdict"] == verdict


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=12))
def test_swapping_the_sides_mirrors_the_change(pairs):
    one, other = (run(values) for values in zip(*pairs, strict=True))
    forward, back = compared(one, other)["ndcg"], compared(other, one)["ndcg"]
    low, high = forward["interval"]
    assert -1 <= low <= forward["change"] + 1e-4
    assert forward["change"] - 1e-4 <= high <= 1
    assert (back["change"], back["interval"], back["lost"]) == (
        -forward["change"],
        [-high, -low],
        forward["gained"],
    )


def test_other_sets_pair_by_text_in_any_order_with_a_warning():
    baseline = scored(result("shared", 0.2, name="a"), result("gone", 1, name="b"))
    candidate = scored(
        result("new", 0, name="a"),
        result("shared", 0.5, name="b"),
        **evaluation_of(query_set=f"{QUERY_SET}-2"),
    )
    reply = compared(baseline, candidate)
    assert (reply["pairedCount"], reply["ndcg"]["change"], reply["baseline"]["unpairedCount"]) == (1, 0.3, 1)
    assert "The query sets differ" in reply["warnings"]
    assert "1 only in the baseline, 1 only in the candidate" in reply["warnings"]


@pytest.mark.parametrize("mark", [lambda n: {"name": n}, lambda n: {"targets": [{"uri": n}]}])
def test_a_repeated_text_pairs_with_its_own_twin(mark):
    twins = [result("same", 0.1, **mark("a")), result("same", 0.9, **mark("b"))]
    reply = compared(scored(*twins), scored(*reversed(twins)))
    assert (reply["pairedCount"], reply["verdict"]) == (2, "UNCHANGED")


def test_with_no_query_in_common_only_the_averages_are_compared():
    reply = compared(scored(result("a", 0.2)), scored(result("b", 0.7)))
    assert (reply["ndcg"]["change"], reply["verdict"]) == (0.5, "UNCLEAR")
    assert "interval" not in reply["ndcg"]
    assert "No query is in both" in reply["warnings"]


def test_changed_targets_and_one_sided_metrics_are_warned_of():
    candidate = scored(result("a", 1, targets=[{"uri": "other"}], docRecall=flat(1)))
    reply = compared(scored(result("a", 0)), candidate)
    assert list(reply["metrics"]) == ["docNdcg"]
    assert "The targets of 1 of the paired queries differ" in reply["warnings"]
    assert "not compared: docRecall" in reply["warnings"]


def test_a_project_number_is_no_difference():
    spec = evaluation_of(query_set=QUERY_SET.replace("sample-project", "42"), userPseudoId="u")
    request = spec["evaluationSpec"]["searchRequest"]
    request["servingConfig"] = request["servingConfig"].replace("sample-project", "42")
    reply = compared(run([1]), run([1], **spec))
    assert (reply["changedSettings"], reply["warnings"]) == (["userPseudoId"], "")


def test_part_of_the_results_gives_no_verdict():
    reply = compared(run([0] * 9), run([1] * 8, all_read=False))
    assert (reply["verdict"], reply["complete"]) == ("UNCLEAR", False)
    assert reply["warnings"] == "Not every result was read, so there is no verdict."


@pytest.mark.parametrize(("after", "warned"), [(0, True), (1, False)])
def test_targets_that_neither_side_finds_are_suspect(after, warned):
    warnings, paths = [], [{"uri": "/returns"}]
    compare(scored(result("a", 0, targets=paths)), scored(result("a", after, targets=paths)), warnings.append)
    assert any("spelt as the data store" in warning for warning in warnings) == warned
