"""Putting each expectation beside the act that answers it, where Google lists them apart or by position."""

from collections.abc import Sequence

from ces_mcp.domain.results.result import Act, Action, Check, Turn
from ces_mcp.domain.values import differences

# Pairing costs the product of the two counts, so a turn with more failed calls keeps Google's pairs.
_MOST_CALLS = 40


def pair_within(turn: Turn) -> None:
    _drop_forbidden_twins(turn)
    _add_traced_calls(turn)
    _pair_calls(turn)
    # Google may list a wrong transfer or reply as one that is missing and one that is unexpected.
    for action in (Action.TRANSFER, Action.REPLY):
        missing = [check for check, _ in turn.failed(action) if not check.observed]
        extra = [check for check, _ in turn.unexpected(action) if check.outcome != "SKIPPED"]
        for check, other in zip(missing, extra, strict=False):
            check.observed = other.observed
            turn.checks.remove(other)


def pair_across(turns: Sequence[Turn]) -> None:
    """Finds, for each missing call, the nearest unexpected call of that tool on another turn."""
    extras = [(turn, check, made) for turn in turns for check, made in turn.unexpected(Action.TOOL_CALL)]
    candidates = [
        (abs(here.number - there.number), missing, there.number, extra)
        for here in turns
        if not here.error
        for missing, wanted in here.failed(Action.TOOL_CALL)
        if not missing.observed
        for there, extra, made in extras
        if there is not here and wanted.subject.is_same(made.subject)
    ]
    for _, missing, number, extra in sorted(candidates, key=lambda candidate: candidate[0]):
        if not missing.stray and not extra.is_stray:
            missing.stray, extra.is_stray = (number, extra), True
    for turn in turns:
        _pair_wrong_tool(turn)


def _pair_wrong_tool(turn: Turn) -> None:
    """One call missing and one other call made in its place are one mistake."""
    missing = [check for check, _ in turn.failed(Action.TOOL_CALL) if not (check.observed or check.stray)]
    extra = [check for check, _ in turn.unexpected(Action.TOOL_CALL) if not (check.is_stray or check.traced)]
    if (
        len(missing) == len(extra) == 1
        and extra[0].outcome not in ("PASS", "SKIPPED")
        and not turn.allows_extra_calls
    ):
        missing[0].observed, missing[0].reason = extra[0].observed, ""
        turn.checks.remove(extra[0])


def _drop_forbidden_twins(turn: Turn) -> None:
    """Where no call is allowed, Google may list one both against that expectation and as unexpected."""
    extra = turn.unexpected(Action.TOOL_CALL) if turn.failed(Action.NO_TOOL_CALLS) else []
    for position, (check, made) in enumerate(extra):
        if any(made == earlier for _, earlier in extra[:position]):
            turn.checks.remove(check)


def _add_traced_calls(turn: Turn) -> None:
    """An unexpected call may have no outcome of its own, and show only by its response or in the timings."""
    if turn.unexpected(Action.TOOL_CALL):
        return
    known = [act.subject for act in turn.observed(Action.TOOL_CALL)]
    known += [act.subject for a in (Action.TOOL_CALL, Action.TOOL_RESPONSE) for _, act in turn.expecting(a)]
    traces = [act.subject for _, act in turn.unexpected(Action.TOOL_RESPONSE)]
    traces += [time.stage.component for time in turn.timings if time.stage.kind == "tool"]
    for tool in traces:
        if tool.label and not any(map(tool.is_same, known)):
            known.append(tool)
            turn.checks.append(Check(Action.TOOL_CALL, observed=Act(tool), traced=True))


def _pair_calls(turn: Turn) -> None:
    """Pairs the failed calls of each tool by their arguments, nearest first."""
    failed = turn.failed(Action.TOOL_CALL)
    holders = [check for check, _ in (*failed, *turn.unexpected(Action.TOOL_CALL))]
    if not failed or len(holders) > _MOST_CALLS:
        return
    made = {check: check.observed for check in holders if check.observed}
    candidates = [
        (len(list(differences(wanted.values or {}, call.values or {}))), holder is not check, check, holder)
        for check, wanted in failed
        for holder, call in made.items()
        if wanted.subject.is_same(call.subject)
    ]
    pairs: dict[Check, Check] = {}
    for distance, moved, check, holder in sorted(candidates, key=lambda candidate: candidate[:2]):
        if check not in pairs and holder not in pairs.values():
            pairs[check] = holder
            check.mispaired = moved and not distance
    for holder in set(pairs.values()) - {check for check, other in pairs.items() if check is other}:
        holder.observed, holder.reason = None, ""
        if not holder.expected:
            turn.checks.remove(holder)
    for check, holder in pairs.items():
        if check is not holder:
            if check in made and check not in pairs.values():
                turn.checks.append(Check(Action.TOOL_CALL, observed=made[check], outcome="FAIL"))
            check.observed, check.reason = made[holder], ""
