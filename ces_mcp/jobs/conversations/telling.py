"""From a recording to its transcript: the headline, and each turn with its events and signals."""

from collections import defaultdict
from collections.abc import Sequence

from ces_mcp import names
from ces_mcp.domain.results.conversation import TracedTurn
from ces_mcp.domain.results.events import Event
from ces_mcp.domain.secrets import hide_in_text, hide_in_value
from ces_mcp.jobs.conversations.choosing import Recording
from ces_mcp.jobs.conversations.signals import WEIGHTS, Turns, signs_in
from ces_mcp.jobs.conversations.transcript import ShownEvent, ShownTurn, Transcript, TurnSignal
from ces_mcp.jobs.conversations.triage import MAX_EXCERPT
from ces_mcp.jobs.conversations.turn_ranges import TurnRanges, turns_in_words
from ces_mcp.wording import MAX_LABEL, clip, counted, sentences, titled

_VERDICTS = {"pass": "passed", "fail": "failed", "error": "ended in an error", "pending": "is not finished"}


def transcript_of(recording: Recording, wanted: TurnRanges) -> Transcript:
    asked = [recording.turns[number - 1] for number in wanted.among(len(recording.turns))]
    signals, late = _signals(recording.turns), _late_pairs(recording.turns)
    turns = [
        ShownTurn(
            turn=turn.number,
            failed=turn.number in recording.failed,
            signals=signals[turn.number],
            events=[_shown(event, late.get(event, 0)) for event in turn.events],
            wait_seconds=_rounded(turn.seconds),
            slowest=clip(turn.slowest.label, MAX_LABEL) if turn.slowest else "",
            slowest_seconds=_rounded(turn.slowest.seconds) if turn.slowest else None,
            conversation="" if recording.conversation else names.id_of(turn.conversation),
        )
        for turn in asked
        if turn.recorded
    ]
    unread = [turn.number for turn in asked if not turn.recorded]
    return Transcript(
        headline=sentences(
            _verdict(recording),
            _extent(asked, len(recording.turns)),
            _findings(turns),
            f"No recording could be read of {turns_in_words(unread)}." if unread else "",
        ),
        turns=turns,
        conversation=recording.conversation,
        start_time=recording.start_time,
        result=recording.result.name if recording.result else "",
        complete=not unread,
    )


def _verdict(recording: Recording) -> str:
    if not recording.result:
        return ""
    verdict = _VERDICTS.get(recording.result.verdict, f"was {recording.result.verdict}")
    failed = [turn.number for turn in recording.turns if turn.number in recording.failed]
    where = f" on {turns_in_words(failed)}" if failed else ""
    return f"{clip(recording.evaluation, MAX_LABEL)} {verdict}{where}."


def _extent(asked: Turns, total: int) -> str:
    if len(asked) == total:
        return f"{counted(total, 'turn')}."
    return f"{turns_in_words(turn.number for turn in asked).capitalize()} of {total}."


def _findings(turns: Sequence[ShownTurn]) -> str:
    where = {kind: [t.turn for t in turns if any(s.kind == kind for s in t.signals)] for kind in WEIGHTS}
    signals = [f"{titled(kind)} on {turns_in_words(numbers)}." for kind, numbers in where.items() if numbers]
    return sentences(*signals) or ("No signal." if turns else "")


def _signals(turns: Turns) -> defaultdict[int, list[TurnSignal]]:
    found: defaultdict[int, list[TurnSignal]] = defaultdict(list)
    for kind, sign in signs_in(turns):
        excerpt = clip(hide_in_text(" ".join(sign.excerpt.split())), MAX_EXCERPT)
        signal = TurnSignal(kind=kind, subject=clip(sign.subject, MAX_LABEL), excerpt=excerpt)
        if signal not in found[sign.turn]:
            found[sign.turn].append(signal)
    return found


def _late_pairs(turns: Sequence[TracedTurn]) -> dict[Event, int]:
    """For a response that came after its call's turn, and for that call, the turn of the other."""
    pairs: dict[Event, int] = {}
    calls: dict[Event, int] = {}
    for turn in turns:
        for event in turn.events:
            if event.kind == "call":
                calls[event] = turn.number
            elif event.kind == "response" and (fitting := list(filter(event.may_answer, calls))):
                # A tool that runs on answers twice, and the first time only to say that it has begun.
                call = min(fitting, key=lambda call: call.outcome is not None)
                pairs[call], pairs[event] = turn.number, calls.pop(call)
    return pairs


def _shown(event: Event, other_turn: int) -> ShownEvent:
    is_call, is_transfer = event.kind == "call", event.kind == "transfer"
    # Keys in a response were hidden as it was read. These were spared, since a test may be made of them.
    text, values = hide_in_text(event.text), hide_in_value(event.values or {})
    subject = clip(event.subject.label, MAX_LABEL)
    return ShownEvent(
        kind=event.kind,
        agent=clip(event.agent, MAX_LABEL),
        text=text,
        tool="" if is_transfer else subject,
        to=subject if is_transfer else "",
        args=values if is_call else {},
        values={} if is_call else values,
        response=event.response or {},
        error=event.error,
        seconds=_rounded(event.span.seconds) if event.span else None,
        faked=bool(event.span and event.span.is_faked),
        only_in_span=event.is_only_in_span,
        unanswered=is_call and event.outcome is None and not other_turn,
        answered_on_turn=other_turn if is_call else 0,
        called_on_turn=0 if is_call else other_turn,
    )


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 2)
