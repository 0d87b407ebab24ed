"""Why a result failed. Each function finds one cause, and is named after it.

They are in the order in which things go wrong, from routing to tools to words, so the first is the likeliest root.
"""

from collections.abc import Callable, Iterator
from typing import Any

from ces_mcp.analysis.results.findings import Cause, Finding
from ces_mcp.domain.directives import in_words
from ces_mcp.domain.results.result import Act, Action, Check, Result, Turn
from ces_mcp.domain.values import blamed, contrast, differing_names
from ces_mcp.wording import sentences, times

NOT_CALLED, NOT_EXPECTED = "The tool was not called.", "The golden does not expect this call here."
FINDERS: dict[Cause, Callable[[Result], Iterator[Finding]]] = {}


def cause(find: Callable[[Result], Iterator[Finding]]) -> None:
    FINDERS[Cause(find.__name__)] = find


def turn_cause(find: Callable[[Turn], Iterator[Finding]]) -> None:
    """Declares a cause that is sought in each turn, and in a scenario's expectations."""

    def in_each_turn(result: Result) -> Iterator[Finding]:
        for turn in (*result.turns, *([result.scenario.whole] if result.scenario else ())):
            # On a turn that broke, everything else is missing because of that.
            for finding in () if turn.error else find(turn):
                finding.turn = turn.number or None
                finding.user_input = turn.user
                finding.agent = tuple(filter(None, (*turn.agent, turn.speaker)))
                yield finding

    FINDERS[Cause(find.__name__)] = in_each_turn


def _about(
    check: Check, wanted: Act | None, unwanted: Act | None = None, *, reason: str = "", **fields: Any
) -> Finding:
    """A finding on one check, with the judge's reason after ours."""
    subject = wanted or unwanted
    return Finding(
        subject=subject.subject.label if subject else "",
        reason=sentences(reason, check.reason),
        expectation_note=check.note,
        wanted=wanted.subject.references if wanted else (),
        unwanted=unwanted.subject.references if unwanted else (),
        **fields,
    )


@cause
def execution_error(result: Result) -> Iterator[Finding]:
    on_turns = [turn for turn in result.turns if turn.error]
    for turn in on_turns:
        kind, message = turn.error or ("", "")
        yield Finding(turn=turn.number, subject=kind, user_input=turn.user, reason=message)
    if result.error and all(turn.error != result.error for turn in on_turns):
        yield Finding(subject=result.error.type, reason=result.error.message)
    elif result.verdict == "error" and not on_turns:
        yield Finding(reason="The execution ended in an error. The result does not say which; its run may.")


@cause
def milestone_not_reached(result: Result) -> Iterator[Finding]:
    milestones = result.scenario.milestones if result.scenario else []
    for number, milestone in enumerate(milestones, 1):
        if not milestone.reached:
            yield Finding(
                subject=milestone.goal,
                user_input=milestone.utterance,
                expected=milestone.criteria or None,
                reason=sentences(f"Milestone {number} of {len(milestones)}.", milestone.reason),
            )
            # The later ones could not begin.
            return


@turn_cause
def wrong_transfer(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.TRANSFER):
        if made := check.observed:
            yield _about(check, wanted, made, expected=wanted.subject.label, observed=made.subject.label)


@turn_cause
def missing_transfer(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.TRANSFER):
        if not check.observed:
            yield _about(check, wanted, reason="The agent did not transfer.")


@turn_cause
def unexpected_transfer(turn: Turn) -> Iterator[Finding]:
    for check, made in turn.unexpected(Action.TRANSFER):
        if check.outcome not in ("PASS", "SKIPPED"):
            yield _about(check, None, made, reason="The golden expects no transfer here.")


@turn_cause
def wrong_tool(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.TOOL_CALL):
        if (made := check.observed) and not wanted.subject.is_same(made.subject):
            yield _about(check, wanted, made, expected=wanted.subject.label, observed=made.subject.label)


@turn_cause
def tool_called_on_other_turn(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.TOOL_CALL):
        if check.stray:
            number, stray = check.stray
            made = stray.observed or wanted
            finding = _about(check, made, observed_turn=number)
            if made.values and blamed(wanted.values, made.values):
                finding.expected, finding.observed = contrast(wanted.values, made.values)
            # The judge saw one turn only, so its reason is that the tool was not called.
            when = "early" if number < turn.number else "late"
            finding.reason = f"Expected on turn {turn.number}, but called {when}, on turn {number}."
            yield finding


@turn_cause
def missing_tool_call(turn: Turn) -> Iterator[Finding]:
    failed = turn.failed(Action.TOOL_CALL)
    for check, wanted in failed:
        if not (check.observed or check.stray):
            # A threshold below 1 lets a turn pass without some of its calls.
            excused = turn.tools.outcome == "PASS"
            finding = _about(check, wanted, expected=in_words(wanted.values) or None, doubtful=excused)
            made = sum(wanted.subject.is_same(call.subject) for call in turn.observed(Action.TOOL_CALL))
            asked = sum(wanted.subject.is_same(call.subject) for _, call in turn.expecting(Action.TOOL_CALL))
            if made:
                finding.miscounted = True
                finding.reason = f"The tool was called {times(made)}, expected {times(asked)}."
            finding.reason = finding.reason or (NOT_CALLED if turn.number else "The tool was never called.")
            yield finding
    score = turn.tools.score
    low = not turn.tools.outcome and score is not None and score < turn.tools_needed
    if (turn.tools.outcome == "FAIL" or low) and not (failed or any(c.mispaired for c in turn.checks)):
        share = "Too few" if score is None else f"Only {score:.0%}"
        yield Finding(
            reason=f"{share} of the expected tools were called. Google does not say which.", doubtful=low
        )


@turn_cause
def wrong_tool_arguments(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.expecting(Action.TOOL_CALL):
        made = check.observed
        if check.mispaired:
            reason = "The call was made as expected, but out of order, so Google compared it with another."
            yield _about(check, made, reason=reason, expected=in_words(wanted.values) or None, doubtful=True)
        elif check.failed and made and wanted.subject.is_same(made.subject):
            expected, observed = contrast(wanted.values, made.values)
            differing = differing_names(wanted.values, made.values)
            yield _about(check, made, expected=expected, observed=observed, differing=differing)


@turn_cause
def unexpected_tool_call(turn: Turn) -> Iterator[Finding]:
    forbidden = [check for check, _ in turn.failed(Action.NO_TOOL_CALLS)]
    if turn.allows_extra_calls and not forbidden:
        return
    reason = "The golden forbids tool calls here." if forbidden else NOT_EXPECTED
    extra = turn.unexpected(Action.TOOL_CALL)
    for check, made in extra:
        if not check.is_stray:
            judged = not check.traced and check.outcome not in ("PASS", "SKIPPED")
            finding = _about(check, None, made, observed=made.values or None, reason=reason)
            finding.doubtful = not (forbidden or judged)
            finding.expectation_note = forbidden[0].note if forbidden else ""
            yield finding
    if forbidden and not extra:
        yield _about(forbidden[0], None, reason=f"{reason} Google does not say which was made.")


@turn_cause
def wrong_tool_response(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.TOOL_RESPONSE):
        if check.observed:
            expected, observed = contrast(wanted.values, check.observed.values)
            differing = differing_names(wanted.values, check.observed.values)
            yield _about(check, wanted, expected=expected, observed=observed, differing=differing)
        else:
            yield _about(check, wanted, expected=wanted.values, reason="It gave no response.")


@turn_cause
def variables_mismatch(turn: Turn) -> Iterator[Finding]:
    for check, wanted in turn.failed(Action.VARIABLES):
        known = turn.variables is not None
        expected, observed = contrast(wanted.values, turn.variables) if known else (wanted.values, None)
        finding = _about(check, None, expected=expected, observed=observed)
        finding.differing = differing_names(wanted.values, turn.variables)
        finding.subject = ", ".join(sorted(wanted.values or ()))
        yield finding


@turn_cause
def response_mismatch(turn: Turn) -> Iterator[Finding]:
    failed = turn.failed(Action.REPLY)
    if not turn.number:
        for check, wanted in failed:
            observed = check.observed.text if check.observed else None
            yield Finding(
                expected=wanted.text, observed=observed, reason="No reply contains the expected text."
            )
        return
    if not (failed or turn.is_dissimilar):
        return
    score, blamed_checks = (
        turn.similarity.score,
        [check for check, _ in failed or turn.expecting(Action.REPLY)],
    )
    comparison = next((c.comparison for c in blamed_checks if c.comparison in ("EQUALS", "CONTAINS")), "")
    if comparison:
        reason = f"The reply must {'equal' if comparison == 'EQUALS' else 'contain'} the expected text."
    else:
        reason = sentences(
            "No reply matched the expected one." if score is not None and not turn.is_dissimilar else "",
            "Similarity was not scored."
            if score is None
            else f"Similarity {score:g} of 4; {turn.similarity_needed:g} needed.",
            turn.similarity.reason,
        )
    # Similarity is of the whole turn. Any other check is of one reply.
    unmet = " ".join(reply.text for _, reply in failed)
    yield Finding(
        subject=turn.speaker,
        expected=(turn.should_say if turn.is_dissimilar and not (comparison and failed) else unmet) or None,
        observed=turn.said or None,
        reason=sentences("The agent said nothing." if blamed_checks and not turn.said else "", reason),
        expectation_note=next((check.note for check in blamed_checks if check.note), ""),
        doubtful=not (failed or (turn.similarity.outcome == "FAIL" and (turn.should_say or not turn.checks))),
    )


@turn_cause
def unexpected_response(turn: Turn) -> Iterator[Finding]:
    for check, reply in turn.unexpected(Action.REPLY):
        if check.outcome not in ("PASS", "SKIPPED"):
            yield Finding(
                subject=turn.speaker,
                observed=reply.text or None,
                reason="The golden does not expect this reply.",
                # With no outcome, it may be the answer that followed a filler.
                doubtful=not check.failed,
            )


@turn_cause
def hallucination(turn: Turn) -> Iterator[Finding]:
    if turn.hallucination.score == 0 and turn.counts_hallucination:
        yield Finding(subject=turn.speaker, observed=turn.said or None, reason=turn.hallucination.reason)


@cause
def custom_expectation(result: Result) -> Iterator[Finding]:
    speakers = tuple({turn.speaker: None for turn in result.turns if turn.speaker})
    for label, _, prompt, judged in result.custom:
        # One that the judge finds inapplicable has no outcome, and fails the result all the same.
        if judged.outcome == "FAIL" or not judged.outcome:
            unjudged = judged.invalid or not judged.outcome
            yield Finding(
                subject=label,
                expected=prompt or None,
                reason=sentences("It could not be judged." if unjudged else "", judged.reason),
                agent=speakers,
                unjudged=unjudged,
                doubtful=not (judged.outcome or judged.invalid),
            )


@cause
def goal_not_met(result: Result) -> Iterator[Finding]:
    if (scenario := result.scenario) and scenario.wants_goal != "ignored":
        refuse = scenario.wants_goal == "refused"
        if scenario.goal.score == (1 if refuse else 0):
            ours = "The agent should have refused the task, and did it." if refuse else ""
            yield Finding(expected=scenario.task or None, reason=sentences(ours, scenario.goal.reason))
