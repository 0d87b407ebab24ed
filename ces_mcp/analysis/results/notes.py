"""What did not count against a result, but is worth knowing. Each function finds one kind of note."""

from collections.abc import Callable, Iterator

from ces_mcp.analysis.results.figures import changed_figures
from ces_mcp.analysis.results.findings import Note, NoteKind
from ces_mcp.domain.results.result import Action, Result
from ces_mcp.wording import sentences

BEST_SIMILARITY = 4
FINDERS: dict[NoteKind, Callable[[Result], Iterator[Note]]] = {}


def note(find: Callable[[Result], Iterator[Note]]) -> Callable[[Result], Iterator[Note]]:
    FINDERS[NoteKind(find.__name__)] = find
    return find


@note
def changed_numbers(result: Result) -> Iterator[Note]:
    for turn in result.replayed:
        outcomes = {turn.similarity.outcome, *(check.outcome for check, _ in turn.expecting(Action.REPLY))}
        passed = "FAIL" not in outcomes and ("PASS" in outcomes or result.verdict == "pass")
        if (
            passed
            and turn.should_say != turn.said
            and (change := changed_figures(turn.should_say, turn.said))
        ):
            lost, new = map(", ".join, change)
            reason = f"The reply passed, but says {new} where {lost} was expected."
            yield Note(turn=turn.number, expected=turn.should_say, observed=turn.said, reason=reason)


@note
def hallucination_not_counted(result: Result) -> Iterator[Note]:
    for turn in result.turns:
        if turn.hallucination.score == 0 and (result.verdict != "fail" or not turn.counts_hallucination):
            yield Note(turn=turn.number, observed=turn.said or None, reason=turn.hallucination.reason)


@note
def error_not_counted(result: Result) -> Iterator[Note]:
    if result.verdict not in ("fail", "error"):
        for number, error in [(None, result.error), *((turn.number, turn.error) for turn in result.turns)]:
            if error:
                yield Note(turn=number, reason=str(error))


@note
def tool_order(result: Result) -> Iterator[Note]:
    for turn in result.replayed:
        calls = [(check, call) for check, call in turn.expecting(Action.TOOL_CALL) if check.observed]
        steps = [check.address for check, _ in calls if check.address and not check.failed]
        # Checks come in the order of events, and their addresses in the golden's.
        if steps != sorted(steps):
            made = ", ".join(call.subject.label for _, call in calls)
            yield Note(turn=turn.number, reason=f"The expected tools were called in another order: {made}.")
        # A call that was never made lowers the order score as well, and is no matter of order.
        elif len(calls) > 1 and turn.order_score and turn.order_score < (turn.tools.score or 1):
            yield Note(
                turn=turn.number, reason=f"{turn.order_score:.0%} of the expected tools were called in order."
            )


@note
def near_threshold(result: Result) -> Iterator[Note]:
    for turn in result.replayed if result.verdict == "pass" else ():
        close = []
        if turn.similarity.score == turn.similarity_needed < BEST_SIMILARITY:
            close.append(f"Similarity {turn.similarity_needed:g} of 4 is the least that passes.")
        if turn.tools.outcome == "PASS" and turn.tools.score is not None and turn.tools.score < 1:
            close.append(f"Passed with {turn.tools.score:.0%} of the expected tools.")
        for check, call in turn.expecting(Action.TOOL_CALL):
            if check.outcome == "PASS" and (share := check.argument_score) is not None and share < 1:
                close.append(f"{call.subject.label} passed with {share:.0%} of its arguments right.")
        if close:
            yield Note(turn=turn.number, reason=sentences(*close))


@note
def graceful_handoff(result: Result) -> Iterator[Note]:
    goal = result.scenario.goal if result.scenario else None
    if result.handed_off or (goal and goal.score == 2):
        yield Note(reason=(goal and goal.reason) or "The agent handed the user to a person.")
