"""Which of a result's failures and changed figures can be accepted as the new expectation, and when none can."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ces_mcp.analysis.results.figures import changed_figures
from ces_mcp.analysis.results.findings import Cause, Finding
from ces_mcp.analysis.results.notes import changed_numbers
from ces_mcp.domain.results.result import Act, Action, Check, Result, Turn
from ces_mcp.domain.results.tool_errors import error_in
from ces_mcp.domain.values import blamed
from ces_mcp.wording import clip, counted

EDITED = "The golden was edited after this run. Run it again, and accept the new result."
_UNJUDGED = {
    "pass": "The result passed, so there is nothing to accept.",
    "error": "The result ended in an error, so it does not show what the agent would do. Run it again.",
    "pending": "The result is not finished.",
}


class Stale(NamedTuple):
    """A check on which the golden and the agent disagree."""

    turn: Turn
    check: Check


def refusal(result: Result, findings: Sequence[Finding], turns: Collection[int] = ()) -> str:
    """Says why the result cannot be accepted, or those turns of it. It is empty if it can."""
    if result.scenario:
        return "A scenario has no script to update: its conversation is new in each run. Edit it instead."
    if result.verdict != "fail" and not _with_new_figures(result, ()):
        return _UNJUDGED.get(result.verdict, f"The result was {result.verdict}, and has no verdict.")
    if not result.replayed_whole or any(finding.cause is Cause.EXECUTION_ERROR for finding in findings):
        return _UNJUDGED["error"]
    if result.evaluation_updated or not result.golden_holds:
        return EDITED
    for number in sorted(turns):
        if not 1 <= number <= len(result.turns):
            return f"There is no turn {number}: the golden has {counted(len(result.turns), 'turn')}."
    stale, _ = stale_checks(result, findings, turns)
    failed = {finding.turn for finding in findings if not turns or finding.turn in turns}
    failed |= {turn.number for turn, _ in stale}
    if result.verdict == "pass" and not stale:
        return "No figure changed in those turns, and the result passed, so there is nothing to accept."
    for turn in result.turns:
        if turn.hallucination.score == 0 and turn.number in failed:
            return (
                f"Turn {turn.number} was judged a hallucination, which must not become the expectation. "
                "Fix the agent, or accept only other turns."
            )
    return EDITED if any(check.expected and not check.address for _, check in stale) else ""


def is_acceptable(result: Result, findings: Sequence[Finding]) -> bool:
    """Whether accepting the result is fit to suggest, and would change its golden."""
    if result.verdict != "fail" or refusal(result, findings):
        return False
    stale, _ = stale_checks(result, findings)
    return bool(stale) and not any(tool_failure(turn) for turn, _ in stale)


def tool_failure(turn: Turn, recorded: Turn | None = None) -> str:
    """Says which tool failed on the turn, if one did and the golden is not about that."""
    foreseen = [act.subject for _, act in turn.expecting(Action.TOOL_RESPONSE) if error_in(act.values)]
    for response in (act for each in (turn, recorded) if each for act in each.observed(Action.TOOL_RESPONSE)):
        if (error := error_in(response.values)) and not any(map(response.subject.is_same, foreseen)):
            return f"{response.subject.label} failed on turn {turn.number} ({clip(error, 120)})."
    return ""


def stale_checks(
    result: Result, findings: Sequence[Finding], turns: Collection[int] = ()
) -> tuple[list[Stale], list[Finding]]:
    """Returns the checks to accept, and the findings that would still fail after that."""
    stale: dict[Check, Stale] = {}
    remaining = []
    for finding in findings:
        is_chosen = not turns or finding.turn in turns or finding.observed_turn in turns
        turn = result.turns[finding.turn - 1] if finding.turn and is_chosen else None
        if turn and (checks := _checks_behind(finding, turn)):
            stale |= {check: Stale(turn, check) for check in checks}
        else:
            remaining.append(finding)
    return list(({each.check: each for each in _with_new_figures(result, turns)} | stale).values()), remaining


def _with_new_figures(result: Result, turns: Collection[int]) -> list[Stale]:
    """The replies that passed with other figures. Accepting a failure takes them only from turns that are named."""
    if not (result.verdict == "pass" or (result.verdict == "fail" and turns)):
        return []
    chosen = {note.turn for note in changed_numbers(result) if not turns or note.turn in turns}
    found = []
    for turn in (turn for turn in result.turns if turn.number in chosen):
        replies = [(check, act) for check, act in turn.expecting(Action.REPLY) if check.outcome != "SKIPPED"]
        changed = [check for check, act in replies if changed_figures(act.text, turn.said)]
        found += [Stale(turn, check) for check in changed or dict(replies)]
    return found


def _checks_behind(finding: Finding, turn: Turn) -> list[Check]:
    def failed(action: Action) -> list[Check]:
        return [check for check, _ in turn.failed(action)]

    def unexpected(action: Action) -> list[Check]:
        return [check for check, _ in turn.unexpected(action) if check.outcome not in ("PASS", "SKIPPED")]

    def about_its_tool(checks: list[Check]) -> list[Check]:
        return [c for c in checks if any(act and act.subject.label == finding.subject for act in _acts(c))]

    match finding.cause:
        case Cause.WRONG_TRANSFER | Cause.MISSING_TRANSFER:
            return failed(Action.TRANSFER)
        case Cause.UNEXPECTED_TRANSFER:
            return unexpected(Action.TRANSFER)
        case Cause.WRONG_TOOL | Cause.MISSING_TOOL_CALL | Cause.TOOL_CALLED_ON_OTHER_TURN:
            return about_its_tool(failed(Action.TOOL_CALL))
        case Cause.WRONG_TOOL_ARGUMENTS:
            return list(filter(_differs, about_its_tool(failed(Action.TOOL_CALL))))
        case Cause.UNEXPECTED_TOOL_CALL:
            return about_its_tool(
                [check for check, _ in turn.unexpected(Action.TOOL_CALL) if not check.is_stray]
            )
        case Cause.WRONG_TOOL_RESPONSE:
            return list(filter(_differs, failed(Action.TOOL_RESPONSE)))
        # Only the recorded conversation tells what the variables became.
        case Cause.VARIABLES_MISMATCH if turn.variables is not None:
            return [c for c, wanted in turn.failed(Action.VARIABLES) if blamed(wanted.values, turn.variables)]
        case Cause.RESPONSE_MISMATCH:
            return [check for check, _ in turn.expecting(Action.REPLY) if _is_unmet(check, turn)]
        case Cause.UNEXPECTED_RESPONSE:
            return unexpected(Action.REPLY)
    return []


def _acts(check: Check) -> tuple[Act | None, ...]:
    return check.expected, check.observed, check.stray and check.stray[1].observed


def _differs(check: Check) -> bool:
    """A judge may fail values in which we see no difference, and so nothing to change."""
    return not (check.expected and check.observed) or bool(
        blamed(check.expected.values, check.observed.values)
    )


def _is_unmet(reply: Check, turn: Turn) -> bool:
    """A reply that is compared by its meaning has no verdict but the turn's."""
    by_meaning = reply.comparison not in ("EQUALS", "CONTAINS") and reply.outcome != "SKIPPED"
    return reply.failed or (by_meaning and turn.is_dissimilar)
