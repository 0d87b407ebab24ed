"""From Google's EvaluationResult to a Result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ces_mcp import names
from ces_mcp.domain.definitions.evaluation import Evaluation, GoldenTurn, Thresholds
from ces_mcp.domain.index import ROOT_AGENT, AppIndex
from ces_mcp.domain.judges import Judgement, diagnostic_summary, failure_in, filled, specified
from ces_mcp.domain.results import acts
from ces_mcp.domain.results.pairing import pair_across, pair_within
from ces_mcp.domain.results.result import (
    Action,
    Check,
    CustomExpectation,
    Milestone,
    Result,
    Scenario,
    StepAddress,
    Turn,
    Verdict,
)
from ces_mcp.domain.results.timings import stage_times
from ces_mcp.domain.runs.run import version_label
from ces_mcp.models import ces
from ces_mcp.models.times import instant, seconds
from ces_mcp.wording import clip

Replay = ces.EvaluationResultGoldenResultTurnReplayResult

_DEFAULTS = Thresholds(similarity=3, tools=1)
_VERDICTS: dict[str, Verdict] = {"PASS": "pass", "FAIL": "fail"}
_UNJUDGED: dict[str, Verdict] = {"ERROR": "error", "CANCELLED": "cancelled"}


def read_result(
    wire: ces.EvaluationResult,
    evaluation: Evaluation | None = None,
    index: AppIndex | None = None,
    recorded: Mapping[int, Turn] | None = None,
) -> Result:
    """`evaluation` is as it is now, if it exists. `recorded` holds the conversation's turns by number, if read."""
    index, recorded = index or AppIndex(), recorded or {}
    updated, made = instant(evaluation.update_time if evaluation else ""), instant(wire.create_time)
    outdated = bool(updated and made and updated > made)
    thresholds = Thresholds.of(wire.evaluation_metrics_thresholds).over(_DEFAULTS)
    # An override that was made after the run did not apply to it.
    if evaluation and not outdated:
        thresholds = evaluation.thresholds.over(thresholds)
    verdict = verdict_of(wire)
    summary = None if verdict == "error" else diagnostic_summary(wire.error_info)
    judged = wire.golden_result or wire.scenario_result
    result = Result(
        name=wire.name,
        verdict=verdict,
        turns=[],
        scenario=None,
        custom=[_custom(each, index) for each in (judged.evaluation_expectation_results if judged else ())],
        error=failure_in(wire.error_info, wire.error) if summary is None else None,
        diagnostic_summary=summary or "",
        run=wire.evaluation_run,
        version=version_label(wire),
        persona=wire.persona.display_name if wire.persona else "",
        naive=wire.golden_run_method == "NAIVE",
        handed_off=wire.outcome_metadata == "GRACEFUL_HANDOFF",
        thresholds=_as_json(wire.evaluation_metrics_thresholds),
        evaluation_updated=outdated,
    )
    if wire.scenario_result:
        by_voice = bool(wire.config and wire.config.evaluation_channel == "AUDIO")
        result.scenario = _scenario(wire.scenario_result, evaluation, index, by_voice=by_voice)
        result.turns = _scenario_turns(wire.scenario_result, recorded, thresholds)
    elif wire.golden_result:
        _replay(result, wire.golden_result, evaluation.turns if evaluation else (), thresholds, index)
        for turn in result.turns:
            if heard := recorded.get(turn.number):
                turn.user, turn.recorded = heard.user or turn.user, bool(heard.user)
                turn.said, turn.variables = turn.said or heard.said, heard.variables
    return result


def verdict_of(wire: ces.EvaluationResult) -> Verdict:
    """The status means something only once the execution has completed."""
    if wire.execution_state == "COMPLETED":
        return _VERDICTS.get(wire.evaluation_status, "skipped")
    if not specified(wire.execution_state) and failure_in(wire.error_info, wire.error):
        return "error"
    return _UNJUDGED.get(wire.execution_state, "pending")


def _as_json(thresholds: ces.EvaluationMetricsThresholds | None) -> str:
    return thresholds.model_dump_json(by_alias=True, exclude_defaults=True) if thresholds else ""


def _custom(judged: ces.EvaluationResultEvaluationExpectationResult, index: AppIndex) -> CustomExpectation:
    path = names.in_app(judged.evaluation_expectation)
    label = index.label(path) or clip(judged.prompt, 60) or path
    return CustomExpectation(
        label, path, judged.prompt, Judgement.of(None, judged.outcome, judged.explanation)
    )


def _scored(
    judged: ces.EvaluationResultHallucinationResult
    | ces.EvaluationResultUserGoalSatisfactionResult
    | ces.EvaluationResultTaskCompletionResult
    | None,
) -> Judgement:
    return Judgement.of(judged.score, "", judged.explanation or judged.label) if judged else Judgement()


def _replay(
    result: Result,
    golden: ces.EvaluationResultGoldenResult,
    script: tuple[GoldenTurn, ...],
    thresholds: Thresholds,
    index: AppIndex,
) -> None:
    replays = golden.turn_replay_results
    ended = result.verdict in _VERDICTS.values() and not any(failure_in(r.error_info) for r in replays)
    in_step = len(script) == len(replays) if ended else len(script) >= len(replays)
    if result.evaluation_updated and not in_step:
        script = ()
    agent: tuple[str, ...] = (ROOT_AGENT,)
    result.golden_holds = bool(script)
    for number, replay in enumerate(replays, 1):
        written = script[number - 1] if number <= len(script) else GoldenTurn()
        turn = _turn(number, replay, written.thresholds.over(thresholds), index)
        turn.agent, turn.user = agent, written.user
        if not _address(turn, written, exactly=result.evaluation_updated) and result.evaluation_updated:
            result.golden_holds = False
        for _, moved in turn.expecting(Action.TRANSFER):
            agent = moved.subject.references
        pair_within(turn)
        result.turns.append(turn)
    pair_across(result.turns)
    if not result.golden_holds:
        for turn in result.turns:
            turn.user = ""


def _turn(number: int, replay: Replay, thresholds: Thresholds, index: AppIndex) -> Turn:
    outcomes = replay.expectation_outcome
    switches = (
        o.expectation.agent_response_hallucination_metrics_config_override for o in outcomes if o.expectation
    )
    switched_on = all(switch.enable_hallucination_metrics for switch in switches if switch)
    overall = replay.overall_tool_invocation_result
    tool_score = overall.tool_invocation_score if overall else None
    turn = Turn(
        number,
        [check for outcome in outcomes for check in _checks(outcome, index)],
        error=failure_in(replay.error_info) if diagnostic_summary(replay.error_info) is None else None,
        similarity=_similarity(replay),
        similarity_needed=thresholds.similarity or 0,
        hallucination=_scored(replay.hallucination_result),
        counts_hallucination=switched_on
        and (thresholds.golden_hallucination or thresholds.hallucination) != "DISABLED",
        tools=Judgement.of(
            replay.tool_invocation_score if tool_score is None else tool_score,
            overall.outcome if overall else "",
            "",
        ),
        tools_needed=thresholds.tools or 0,
        # Google sends 0 whatever the order was.
        order_score=replay.tool_ordered_invocation_score or None,
        allows_extra_calls=thresholds.extra_calls == "ALLOW",
        seconds=seconds(replay.turn_latency),
        timings=stage_times(replay, index),
        conversation=replay.conversation,
    )
    replies = turn.observed(Action.REPLY)
    # One reply can be listed against several expectations, and the answer after a filler against none.
    turn.said = " ".join(dict.fromkeys(reply.text for reply in replies if reply.text))
    turn.speaker = next((reply.speaker for reply in reversed(replies) if reply.speaker), "")
    return turn


def _similarity(replay: Replay) -> Judgement:
    """The copy on each expectation is deprecated, but may be the only one."""
    copies = filter(None, (filled(each.semantic_similarity_result) for each in replay.expectation_outcome))
    judged = filled(replay.semantic_similarity_result) or min(
        copies, key=lambda copy: copy.outcome != "FAIL", default=None
    )
    return (
        Judgement.of(judged.score, judged.outcome, judged.explanation or judged.label)
        if judged
        else Judgement()
    )


def _checks(outcome: ces.EvaluationResultGoldenExpectationOutcome, index: AppIndex) -> Iterator[Check]:
    wanted, scored = filled(outcome.expectation), outcome.tool_invocation_result
    arguments = (
        Judgement.of(scored.parameter_correctness_score, scored.outcome, scored.explanation)
        if scored
        else Judgement()
    )
    verdict = specified(outcome.outcome)
    if arguments.outcome == "FAIL" and verdict != "SKIPPED":
        verdict = "FAIL"
    observed = acts.observed_acts(outcome, index)
    expected = acts.expected_acts(wanted, index) if wanted else {}
    for action, act in expected.items():
        yield Check(
            action,
            act,
            observed.pop(action, None),
            verdict,
            arguments.reason,
            wanted.note if wanted else "",
            wanted.comparison_type if wanted else "",
            arguments.score,
        )
    # What else came with an expectation was not judged, unless it is a call where none is allowed.
    judged = not wanted or Action.NO_TOOL_CALLS in expected
    for action, act in observed.items():
        yield Check(action, observed=act, outcome=verdict if judged else "SKIPPED", reason=arguments.reason)


def _address(turn: Turn, written: GoldenTurn, *, exactly: bool) -> bool:
    """Gives each check its golden step, and says whether the golden still expects the same of all of them.

    Outcomes come in the order in which things happened, and their ids differ, so they are matched by content.
    """
    free, unmatched, holds = list(written.expected), [], True
    for check in turn.checks:
        if check.expected:
            essence = acts.essence(check.action, check.expected)
            holds &= any(step.essence == essence for step in written.expected)
            if step := next((step for step in free if step.essence == essence), None):
                free.remove(step)
                check.address = StepAddress(turn.number - 1, step.position)
            else:
                unmatched.append(check)
    for check in () if exactly else unmatched:
        if step := next((step for step in free if step.action is check.action), None):
            free.remove(step)
            check.address = StepAddress(turn.number - 1, step.position)
    return holds


def _scenario(
    wire: ces.EvaluationResultScenarioResult,
    evaluation: Evaluation | None,
    index: AppIndex,
    *,
    by_voice: bool,
) -> Scenario:
    goal = _scored(filled(wire.user_goal_satisfaction_result) or wire.task_completion_result)
    doubts = []
    if wire.all_expectations_satisfied is False:
        doubts.append("It says that not all expectations were met.")
    # In an audio run this is always false.
    if wire.task_completed is False and not by_voice:
        doubts.append("It says that the task was not completed.")
    checks = [check for outcome in wire.expectation_outcomes for check in _scenario_checks(outcome, index)]
    return Scenario(
        task=wire.task,
        whole=Turn(0, checks, timings=stage_times(wire, index), conversation=wire.conversation),
        goal=goal,
        wants_goal=evaluation.wants_goal if evaluation else "met",
        milestones=list(map(_milestone, wire.milestone_results)),
        rubrics=[(r.rubric, Judgement.of(r.score, "", r.score_explanation)) for r in wire.rubric_outcomes],
        doubts=doubts,
    )


def _scenario_checks(
    outcome: ces.EvaluationResultScenarioExpectationOutcome, index: AppIndex
) -> Iterator[Check]:
    wanted, verdict = outcome.expectation, specified(outcome.outcome)
    if wanted and wanted.tool_expectation and (call := wanted.tool_expectation.expected_tool_call):
        made = filled(outcome.observed_tool_call.tool_call) if outcome.observed_tool_call else None
        yield Check(
            Action.TOOL_CALL,
            acts.tool_use(call, index),
            acts.tool_use(made, index) if made else None,
            verdict,
        )
    if wanted and wanted.agent_response:
        said = filled(outcome.observed_agent_response)
        expected = acts.reply(wanted.agent_response)
        yield Check(
            Action.REPLY, expected, acts.reply(said) if said else None, verdict, comparison="CONTAINS"
        )


def _milestone(reached: ces.EvaluationResultScenarioResultMilestoneResult) -> Milestone:
    wanted = reached.milestone or ces.EvaluationScenarioMilestone()
    reason = Judgement.of(None, "", reached.justification).reason
    return Milestone(
        wanted.goal, wanted.static_utterance, wanted.success_criteria, reached.status == "COMPLETED", reason
    )


def _scenario_turns(
    wire: ces.EvaluationResultScenarioResult, recorded: Mapping[int, Turn], thresholds: Thresholds
) -> list[Turn]:
    """A scenario's result holds nothing of its turns but the judgements on hallucination."""
    judged = dict(enumerate(wire.hallucination_result, 1))
    counts = (thresholds.scenario_hallucination or thresholds.hallucination) != "DISABLED"
    return [
        replace(
            recorded.get(number) or Turn(number),
            hallucination=_scored(judged.get(number)),
            counts_hallucination=counts,
        )
        for number in sorted({*judged, *recorded})
    ]
