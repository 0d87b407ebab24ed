"""A recorded conversation as turns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results import acts
from ces_mcp.domain.results.result import Act, Action, Check, Turn
from ces_mcp.domain.results.spans import Intervention, SpanTree, Work
from ces_mcp.domain.results.timings import turn_seconds
from ces_mcp.domain.results.trail import Touch, Trail, observed_trail
from ces_mcp.models import ces


@dataclass(slots=True)
class TracedTurn(Turn):
    """A recorded turn with what its span tree adds. Its `seconds` never include the user's own speech."""

    interventions: list[Intervention] = field(default_factory=list)
    fallback: str = ""
    slowest: Work | None = None
    by_voice: bool = False


@dataclass(frozen=True, slots=True)
class Conversation:
    turns: list[TracedTurn]
    entry_agent: str

    @classmethod
    def of(cls, wire: ces.Conversation, index: AppIndex) -> "Conversation":
        by_voice = "INPUT_TYPE_AUDIO" in wire.input_types or wire.channel_type == "AUDIO"
        turns = zip(recorded_turns(wire, index), wire.turns, strict=True)
        return cls([_traced(turn, own, by_voice=by_voice) for turn, own in turns], wire.entry_agent)

    @property
    def trail(self) -> Trail:
        """Of the guardrails it has only those that fired, since all of them run on every turn."""
        fired = (Touch("guardrail", (each.guardrail,)) for turn in self.turns for each in turn.interventions)
        return (*observed_trail(self.turns, self.entry_agent), *fired)


def recorded_turns(conversation: ces.Conversation, index: AppIndex, *, by_voice: bool = False) -> list[Turn]:
    return [_turn(number, turn, index, by_voice) for number, turn in enumerate(conversation.turns, 1)]


def _turn(number: int, turn: ces.ConversationTurn, index: AppIndex, by_voice: bool) -> Turn:
    heard = [message for message in turn.messages if message.role.casefold() == "user"]
    spoken = [message for message in turn.messages if message.role.casefold() != "user"]
    chunks = [chunk for message in turn.messages for chunk in message.chunks]
    return Turn(
        number,
        # Nothing in a recording was judged.
        [Check(action, observed=act, outcome="SKIPPED") for action, act in _acts(chunks, index)],
        user=acts.words(*heard) or turn.user_intended_text,
        said=acts.words(*spoken),
        variables={key: value for chunk in chunks for key, value in (chunk.updated_variables or {}).items()},
        recorded=True,
        seconds=turn_seconds(turn.root_span, by_voice=by_voice),
    )


def _traced(turn: Turn, wire: ces.ConversationTurn, *, by_voice: bool) -> TracedTurn:
    spans = SpanTree.of(wire.root_span)
    # A call that a callback makes has a span, and no message.
    hidden = [
        Check(action, observed=act, outcome="SKIPPED")
        for action, act in spans.tool_acts
        if not any(act.subject.is_same(known.subject) for known in turn.observed(action))
    ]
    by_voice, seconds = by_voice or spans.is_spoken, turn.seconds
    if by_voice and not spans.times_the_wait:
        seconds = spans.slowest.seconds if spans.slowest else None
    replies = (
        acts.reply(message) for message in reversed(wire.messages) if message.role.casefold() != "user"
    )
    return TracedTurn(
        turn.number,
        turn.checks + hidden,
        user=turn.user,
        said=turn.said,
        variables=turn.variables,
        recorded=True,
        speaker=next((reply.speaker for reply in replies if reply.speaker), ""),
        seconds=seconds,
        interventions=spans.interventions,
        fallback=spans.fallback,
        slowest=spans.slowest,
        by_voice=by_voice,
    )


def _acts(chunks: list[ces.Chunk], index: AppIndex) -> Iterator[tuple[Action, Act]]:
    for chunk in chunks:
        if chunk.tool_call:
            yield Action.TOOL_CALL, acts.tool_use(chunk.tool_call, index)
        if chunk.tool_response:
            yield Action.TOOL_RESPONSE, acts.tool_use(chunk.tool_response, index)
        if chunk.agent_transfer:
            yield Action.TRANSFER, acts.transfer(chunk.agent_transfer, index)
