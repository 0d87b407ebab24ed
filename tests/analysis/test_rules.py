"""The rules for reading a result. Those that need fetching are in tests/tools/analysis."""

import gc
import json
import tracemalloc
from random import Random

import pytest

from ces_mcp.analysis.results.digest import digest
from ces_mcp.analysis.results.explanation import Explanation, explain
from ces_mcp.analysis.runs.latency import analyze
from ces_mcp.analysis.runs.matching import Match
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.summary import Summary, summarize
from ces_mcp.domain.runs.run import Run
from ces_mcp.jobs.compare import view as compare_view
from ces_mcp.jobs.compare.comparison import Comparison, comparison_of
from ces_mcp.jobs.explain import view as explain_view
from ces_mcp.jobs.summary import view as summary_view
from ces_mcp.render import terminal
from tests.support.clients import size
from tests.support.generated import generate
from tests.support.results import explained, golden, outcome, read, reply, says, scenario, turn, use
from tests.support.samples import APP

INVENTED = {"score": 0}


def causes(result, evaluation=None):
    return [finding["cause"] for finding in explained(result, evaluation).get("findings", [])]


def kinds(result, evaluation=None):
    return [note["kind"] for note in explained(result, evaluation).get("notes", [])]


def with_thresholds(result, **thresholds):
    return result | {"evaluationMetricsThresholds": thresholds}


def run_of(*results):
    named = (result | {"name": f"{APP}/evaluations/e{i % 7}/results/{i}"} for i, result in enumerate(results))
    return RunResults(Run(f"{APP}/evaluationRuns/r", "COMPLETED"), [digest(read(result)) for result in named])


@pytest.mark.parametrize(
    ("state", "verdict"),
    [("ERROR", "error"), ("CANCELLED", "cancelled"), ("QUEUED", "pending"), ("RUNNING", "pending")],
)
def test_a_status_counts_only_once_completed(state, verdict):
    result = golden(turn(says("a", "b")), executionState=state)
    assert explained(result)["verdict"] == verdict
    assert causes(result) == ["execution_error"] * (state == "ERROR")


def test_the_deprecated_error_is_read_and_an_empty_one_is_none():
    (finding,) = explained({"executionState": "ERROR", "error": {"code": 4, "message": "Late."}})["findings"]
    assert (finding["subject"], finding["reason"]) == ("code 4", "Late.")
    assert causes(golden(turn(says("a", "b"), errorInfo={}), error={})) == ["response_mismatch"]


def test_both_rates_and_no_data():
    summary = summarize(run_of(golden(status="PASS"), golden(), *[{"executionState": "ERROR"}] * 2))
    assert (summary.pass_rate, summary.pass_rate_of_total) == (0.5, 0.25)
    summary = summarize(run_of({"executionState": "ERROR"}))
    assert (summary.pass_rate, summary.pass_rate_of_total) == ("no data", 0)
    assert summarize(run_of()).pass_rate_of_total == "no data"


def test_zero_is_a_score_and_absent_is_not():
    def reason(**similarity):
        return explained(golden(turn(says("a", "b"), semanticSimilarityResult=similarity)))["findings"][0][
            "reason"
        ]

    assert reason(score=0) == "Similarity 0 of 4; 3 needed."
    assert reason() == "Similarity was not scored."
    assert causes(golden(turn(hallucinationResult={"label": "?"}))) == ["unexplained"]
    assert causes(scenario(userGoalSatisfactionResult={})) == ["unexplained"]


@pytest.mark.parametrize(
    ("switches", "in_golden", "in_scenario"),
    [
        ({}, True, True),
        ({"goldenHallucinationMetricBehavior": "DISABLED"}, False, True),
        ({"scenarioHallucinationMetricBehavior": "DISABLED"}, True, False),
        ({"hallucinationMetricBehavior": "DISABLED"}, False, False),
        (
            {"hallucinationMetricBehavior": "DISABLED", "goldenHallucinationMetricBehavior": "ENABLED"},
            True,
            False,
        ),
    ],
)
def test_hallucination_counts_unless_switched_off(switches, in_golden, in_scenario):
    results = golden(turn(hallucinationResult=INVENTED)), scenario(hallucinationResult=[INVENTED])
    for result, counts in zip(results, (in_golden, in_scenario), strict=True):
        assert causes(with_thresholds(result, **switches)) == ["hallucination" if counts else "unexplained"]
        assert kinds(with_thresholds(result, **switches)) == ([] if counts else ["hallucination_not_counted"])


def test_a_turn_overrides_the_hallucination_switch_and_other_scores_are_none():
    result = golden(*(turn(hallucinationResult={"score": score}) for score in (0, 0, 1, -1)))
    evaluation = {"golden": {"turns": [{"hallucinationMetricBehaviorOverride": "DISABLED"}, {}, {}, {}]}}
    assert [finding["turn"] for finding in explained(result, evaluation)["findings"]] == [2]


def test_an_extra_call_fails_a_golden_unless_allowed_and_never_a_scenario():
    perfect = {"outcome": "PASS", "toolInvocationScore": 1}
    result = golden(turn({"observedToolCall": use("pay")}, overallToolInvocationResult=perfect))
    allow = {"toolMatchingSettings": {"extraToolCallBehavior": "ALLOW"}}
    assert causes(result) == ["unexpected_tool_call"]
    assert causes(with_thresholds(result, goldenEvaluationMetricsThresholds=allow)) == ["unexplained"]
    assert causes(scenario(toolCallLatencies=[{"displayName": "pay"}])) == ["unexplained"]


def test_order_skips_and_payloads_are_no_failure():
    skipped = [
        outcome("SKIPPED", {"toolCall": use("book")}),
        outcome("SKIPPED", observedPayload={"a": 1}),
        outcome("SKIPPED", observedAgentResponse=reply("Hi")),
    ]
    result = golden(turn(*skipped, toolOrderedInvocationScore=0.5))
    assert (causes(result), kinds(result)) == (["unexplained"], [])
    assert kinds(golden(turn(toolOrderedInvocationScore=0.5, toolInvocationScore=0.5))) == []


def test_failures_of_a_stable_replay_are_independent():
    assert kinds(golden(turn(says("a", "b")), turn(says("c", "d")), goldenRunMethod="STABLE")) == []


def test_a_stray_call_answers_only_the_nearest_missing_one():
    missing, stray = outcome(expects={"toolCall": use("book")}), outcome(observedToolCall=use("book"))
    findings = explained(golden(turn(missing), turn(), turn(stray), turn(missing)))["findings"]
    assert [(f["cause"], f["turn"], f.get("observedTurn")) for f in findings] == [
        ("missing_tool_call", 1, None),
        ("tool_called_on_other_turn", 4, 3),
    ]


@pytest.mark.parametrize(
    ("expected", "observed", "noted"),
    [("12.5%", "8.5%", True), ("$1,000.50", "1000.5 dollars", False), ("2 days", "two days", False)],
)
def test_figures_are_compared_by_value(expected, observed, noted):
    assert kinds(golden(turn(says(expected, observed, "PASS")), status="PASS")) == ["changed_numbers"] * noted


def test_similarity_falls_back_on_the_deprecated_copy_and_takes_overridden_thresholds():
    copy = says("a", "b") | {"semanticSimilarityResult": {"score": 1, "outcome": "FAIL"}}
    level = {"turnLevelMetricsThresholds": {"semanticSimilaritySuccessThreshold": 2}}
    result = with_thresholds(golden(turn(copy)), goldenEvaluationMetricsThresholds=level)
    override = {"turnLevelMetricsThresholdsOverride": {"semanticSimilaritySuccessThreshold": 4}}
    assert explained(result)["findings"][0]["reason"] == "Similarity 1 of 4; 2 needed."
    assert "4 needed" in explained(result, {"golden": {"turns": [override]}})["findings"][0]["reason"]


def test_only_expected_arguments_are_compared_and_4_equals_4_point_0():
    wrong = outcome(
        expects={"toolCall": use("b", n=4, day="Mon")}, observedToolCall=use("b", n=4.0, day="Tue", x=1)
    )
    (finding,) = explained(golden(turn(wrong)))["findings"]
    assert (finding["expected"], finding["observed"]) == ({"day": "Mon"}, {"day": "Tue"})


def test_a_missing_call_that_the_threshold_excuses_does_not_count():
    excused = turn(
        outcome(expects={"toolCall": use("book")}), overallToolInvocationResult={"outcome": "PASS"}
    )
    assert causes(golden(excused, turn(says("a", "b")))) == ["response_mismatch"]


def test_a_scenario_fails_on_its_first_incomplete_milestone_and_never_on_a_rubric():
    statuses = ("COMPLETED", "IN_PROGRESS", "NOT_STARTED")
    result = scenario(
        milestoneResults=[{"milestone": {"goal": status}, "status": status} for status in statuses],
        rubricOutcomes=[{"rubric": "Warm", "score": 0}],
        userGoalSatisfactionResult={"score": 2},
    )
    explanation = explained(result)
    assert [finding["subject"] for finding in explanation["findings"]] == ["IN_PROGRESS"]
    assert explanation["rubrics"] == [{"rubric": "Warm", "score": 0}]
    assert kinds(result) == ["graceful_handoff"]


@pytest.mark.parametrize(
    ("behaviour", "score", "counts"),
    [("SATISFIED", -1, False), ("IGNORED", 0, False), ("REJECTED", 0, False), ("REJECTED", 1, True)],
)
def test_the_goal_is_read_as_the_scenario_wants_it(behaviour, score, counts):
    result = scenario(userGoalSatisfactionResult={"score": score})
    evaluation = {"scenario": {"userGoalBehavior": f"USER_GOAL_{behaviour}"}}
    assert causes(result, evaluation) == ["goal_not_met" if counts else "unexplained"]


def test_a_custom_expectation_fails_a_result_whose_turns_all_pass():
    assert causes(golden(turn(says("a", "a", "PASS")), custom=[{"outcome": "FAIL"}])) == [
        "custom_expectation"
    ]


@pytest.mark.parametrize(
    ("wanted", "made", "same"),
    [
        ({"tool": f"{APP}/tools/7f"}, {"tool": "projects/123/locations/us/apps/a/tools/7f"}, True),
        ({"tool": "book"}, {"tool": f"{APP}/tools/7f"}, True),
        ({"displayName": "pay"}, {"toolsetTool": {"toolset": f"{APP}/toolsets/s", "toolId": "pay"}}, True),
        (
            {"tool": f"{APP}/toolsets/s/tools/pay"},
            {"toolsetTool": {"toolset": f"{APP}/toolsets/s", "toolId": "pay"}},
            True,
        ),
        (
            {"tool": f"{APP}/toolsets/t/tools/pay"},
            {"toolsetTool": {"toolset": f"{APP}/toolsets/s", "toolId": "pay"}},
            False,
        ),
    ],
)
def test_a_tool_is_known_by_any_spelling(wanted, made, same):
    result = golden(turn(outcome(expects={"toolCall": wanted}, observedToolCall=made)))
    (finding,) = explained(result, labels={"tools/7f": "book"})["findings"]
    assert finding["cause"] == ("wrong_tool_arguments" if same else "wrong_tool")
    assert finding["subject"] in ("book", "pay")


def test_the_judge_is_quoted_and_an_unexplained_failure_stays_counted():
    judged = {"score": 1, "outcome": "FAIL", "explanation": "It is rude."}
    assert "It is rude." in explained(golden(turn(semanticSimilarityResult=judged)))["findings"][0]["reason"]
    summary = summarize(run_of(golden(turn())))
    assert (summary.counts.failed, summary.causes[0].cause) == (1, "unexplained")


def test_a_brief_explanation_keeps_the_difference_in_view_and_counts_what_it_drops():
    start = "word " * 2000
    result = golden(*[turn(says(start + "yes", start + "no"))] * 100)
    brief = explain(read(result)).brief().to_json()
    assert size(brief) <= 6000
    assert len(brief["findings"]) + brief["leftOut"]["findings"] == 100
    assert brief["findings"][0]["expected"].endswith("yes")


def test_generated_results_keep_googles_verdict_and_add_up(capsys):
    results = []
    for seed in range(300):
        random = Random(seed)
        result = generate("ces", "EvaluationResult", random, size=random.choice([30, 300, 1500]))
        if seed % 3:
            result |= {"executionState": "COMPLETED", "evaluationStatus": random.choice(["PASS", "FAIL"])}
        results.append(result)
        evaluation = generate("ces", "Evaluation", random, size=100)
        brief = explain(read(result, evaluation)).brief().to_json()
        status = result.get("evaluationStatus") if result.get("executionState") == "COMPLETED" else None
        assert (brief["verdict"] == "pass", brief["verdict"] == "fail") == (
            status == "PASS",
            status == "FAIL",
        ), seed
        assert ("findings" in brief) == (brief["verdict"] in ("fail", "error")), seed
        json.dumps(brief, allow_nan=False)
        if seed % 10 == 1:
            terminal.show(explain_view.explain(Explanation.model_validate(brief)))
    run, half = run_of(*results), run_of(*results[150:])
    summary = summarize(run).brief().to_json()
    counts = dict(summary["counts"])
    assert counts.pop("total") == sum(counts.values()) == 300
    assert min(counts.values()) > 0
    assert size(summary) <= 8000
    comparison = comparison_of(Match(half, run)).to_json()
    assert sum(comparison["counts"].values()) == 7
    assert size(analyze(run, half).brief().to_json()) <= 8000
    terminal.show(summary_view.summary(Summary.model_validate(summary)))
    terminal.show(compare_view.compare(Comparison.model_validate(comparison)))
    assert "\x1b" not in capsys.readouterr().out


def test_a_digest_declares_about_the_memory_that_it_holds(emulator):
    stored = [json.dumps(result) for result in emulator.state.store.members(f"{APP}/evaluations/-/results")]

    def reduce():
        return [digest(read(json.loads(result))) for result in stored]

    reduce()
    tracemalloc.start()
    try:
        digests = reduce()
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held <= sum(digest.size for digest in digests) <= 3 * held
