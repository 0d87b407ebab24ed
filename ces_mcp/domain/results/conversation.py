"""A recorded conversation as turns, with the user's words apart from the platform's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results.events import Event, events_in, text_of, user_input, with_spans
from ces_mcp.domain.results.result import Act, Action, Check, Turn
from ces_mcp.domain.results.spans import Intervention, SpanTree, Work
from ces_mcp.domain.results.timings import turn_seconds
from ces_mcp.domain.results.trail import Touch, Trail, observed_trail
from ces_mcp.models import ces

T = TypeVar("T", bound=Turn)


@dataclass(slots=True)
class TracedTurn(Turn):
    """A recorded turn with what its span tree adds. Its `seconds` never include the user's own speech."""

    events: list[Event] = field(default_factory=list)
    interventions: list[Intervention] = field(default_factory=list)
    fallback: str = ""
    slowest: Work | None = None
    by_voice: bool = False


@dataclass(frozen=True, slots=True)
class Conversation:
    turns: list[TracedTurn]
    entry_agent: str
    start_time: str = ""

    @classmethod
    def of(cls, wire: ces.Conversation, index: AppIndex) -> "Conversation":
        by_voice = "INPUT_TYPE_AUDIO" in wire.input_types or wire.channel_type == "AUDIO"
        turns = [_traced(number, turn, index, by_voice=by_voice) for number, turn in enumerate(wire.turns, 1)]
        return cls(turns, wire.entry_agent, wire.start_time)

    @property
    def trail(self) -> Trail:
        """Of the guardrails it has only those that fired, since all of them run on every turn."""
        fired = (Touch("guardrail", (each.guardrail,)) for turn in self.turns for each in turn.interventions)
        return (*observed_trail(self.turns, self.entry_agent), *fired)


def recorded_turns(conversation: ces.Conversation, index: AppIndex, *, by_voice: bool = False) -> list[Turn]:
    return [
        _turn(Turn, number, events_in(turn, index), turn_seconds(turn.root_span, by_voice=by_voice))
        for number, turn in enumerate(conversation.turns, 1)
    ]


def _turn(kind: type[T], number: int, events: Sequence[Event], seconds: float | None) -> T:
    changes = (event.values or {} for event in events if event.kind == "variables")
    return kind(
        number,
        # Nothing in a recording was judged.
        [Check(action, observed=act, outcome="SKIPPED") for action, act in _acts(events)],
        user=user_input(events),
        platform=text_of(events, "platform"),
        said=text_of(events, "agent"),
        variables={key: value for change in changes for key, value in change.items()},
        recorded=True,
        seconds=seconds,
    )


def _traced(number: int, wire: ces.ConversationTurn, index: AppIndex, *, by_voice: bool) -> TracedTurn:
    spans = SpanTree.of(wire.root_span)
    events = with_spans(events_in(wire, index), spans.tools)
    by_voice, seconds = by_voice or spans.is_spoken, turn_seconds(wire.root_span, by_voice=False)
    if by_voice and not spans.times_the_wait:
        seconds = spans.slowest.seconds if spans.slowest else None
    turn = _turn(TracedTurn, number, events, seconds)
    turn.speaker = next((event.agent for event in reversed(events) if event.agent), "")
    turn.events, turn.by_voice = events, by_voice
    turn.interventions, turn.fallback, turn.slowest = spans.interventions, spans.fallback, spans.slowest
    return turn


def _acts(events: Sequence[Event]) -> Iterator[tuple[Action, Act]]:
    for event in events:
        if event.kind == "call":
            yield Action.TOOL_CALL, Act(event.subject, event.values)
        if event.outcome is not None:
            yield Action.TOOL_RESPONSE, Act(event.subject, event.outcome)
        if event.kind == "transfer":
            yield Action.TRANSFER, Act(event.subject)
