"""What happened on a recorded turn, in order, from its messages and its spans."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Literal

from ces_mcp.domain.index import AppIndex, Component
from ces_mcp.domain.results import acts
from ces_mcp.domain.results.spans import ToolSpan
from ces_mcp.domain.results.user_text import LateResult, passages
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import instant
from ces_mcp.wording import sentences

EventKind = Literal[
    "user", "keys", "platform", "agent", "call", "response", "transfer", "variables", "payload", "image"
]


@dataclass(eq=False, slots=True)
class Event:
    """A call holds its response. A `response` stands alone only if its call is not on the same turn."""

    kind: EventKind
    text: str = ""
    subject: Component = field(default_factory=Component)
    """The tool, or the agent transferred to."""
    values: Json | None = None
    """The arguments, variables or payload."""
    response: Json | None = None
    call_id: str = ""
    agent: str = ""
    """The display name of the agent that did it, if Google gives one."""
    is_input: bool = False
    """Whether it came in the user's message."""
    time: datetime | None = None
    span: ToolSpan | None = None
    is_only_in_span: bool = False

    @property
    def error(self) -> str:
        """Its span's, which the response need not repeat."""
        return self.span.error if self.span else ""

    @property
    def outcome(self) -> Json | None:
        """How the call ended, as one response. None while it has not."""
        return (self.response or {}) | {"error": self.error} if self.error else self.response

    def may_answer(self, call: "Event") -> bool:
        if call.kind != "call":
            return False
        return (
            self.call_id == call.call_id
            if self.call_id and call.call_id
            else self.subject.is_same(call.subject)
        )


def events_in(turn: ces.ConversationTurn, index: AppIndex) -> list[Event]:
    """Returns what the turn's messages show."""
    events: list[Event] = []
    for event in _in_messages(turn.messages, index):
        waiting = (call for call in events if call.response is None and event.may_answer(call))
        if event.kind == "response" and (call := next(waiting, None)):
            call.response = event.response
        else:
            events.append(event)
    if user_input(events):
        return events
    # Without a transcript of the audio, there is still what a simulated user meant to say.
    known = {event.text for event in events if event.is_input}
    return [each for each in heard([turn.user_intended_text]) if each.text not in known] + events


def heard(chunks: Iterable[str]) -> list[Event]:
    """Returns what the texts of a user's message hold."""
    return [
        Event("response", subject=_named(part.tool), response=part.response, is_input=True)
        if isinstance(part, LateResult)
        else Event(part.kind, part.text, is_input=True)
        for part in passages(chunks)
    ]


def text_of(events: Iterable[Event], kind: EventKind) -> str:
    return sentences(*(event.text for event in events if event.kind == kind))


def user_input(events: Sequence[Event]) -> str:
    """What the user said, and then any keys, spelt as those of a golden are."""
    keys = text_of(events, "keys")
    return sentences(text_of(events, "user"), keys and f"keys {keys}")


def with_spans(shown: Sequence[Event], spans: Sequence[ToolSpan]) -> list[Event]:
    """Gives each call its span, and adds those that have only a span, such as a callback's."""
    events = list(shown)
    owners = _owners(spans, [event for event in shown if event.kind in ("call", "response")])
    has_transfer = any(event.kind == "transfer" for event in shown)
    for place, span in enumerate(spans):
        if owner := owners.get(span):
            owner.span = span
            owner.response = span.response if owner.response is None else owner.response
        elif not span.is_transfer or (span.target and not has_transfer):
            following = next((owners[later] for later in spans[place:] if later in owners), None)
            events.insert(_place_of(span, events, following), _from_span(span))
    return events


def _in_messages(messages: Sequence[ces.Message], index: AppIndex) -> Iterator[Event]:
    sent = [(message, chunk) for message in messages for chunk in message.chunks if not chunk.blob]
    for (role, is_text), group in groupby(sent, lambda s: (s[0].role, bool(s[1].text or s[1].transcript))):
        run, is_input = list(group), role.casefold() == "user"
        if is_text:
            texts = [chunk.text or chunk.transcript for _, chunk in run]
            made = heard(texts) if is_input else [Event("agent", " ".join(texts))]
            found = [(run[0][0], event) for event in made]
        else:
            found = [(message, event) for message, chunk in run for event in _in_chunk(chunk, index)]
        for message, event in found:
            event.is_input, event.time = is_input, instant(message.event_time)
            event.agent = "" if is_input or role.casefold() in acts.UNNAMED_ROLES else role
            yield event


def _in_chunk(chunk: ces.Chunk, index: AppIndex) -> Iterator[Event]:
    if call := chunk.tool_call:
        yield Event("call", subject=acts.tool_use(call, index).subject, values=call.args, call_id=call.id)
    if answer := chunk.tool_response:
        tool = acts.tool_use(answer, index).subject
        yield Event("response", subject=tool, response=answer.response or {}, call_id=answer.id)
    if chunk.agent_transfer:
        yield Event("transfer", subject=acts.transfer(chunk.agent_transfer, index).subject)
    if chunk.updated_variables:
        yield Event("variables", values=chunk.updated_variables)
    if chunk.payload:
        yield Event("payload", values=chunk.payload)
    if chunk.image:
        yield Event("image", chunk.image.mime_type)


def _owners(spans: Sequence[ToolSpan], uses: Sequence[Event]) -> dict[ToolSpan, Event]:
    """The event that each span timed, by the best evidence first."""
    rules: tuple[Callable[[ToolSpan, Event], bool], ...] = (
        lambda span, use: bool(span.call_id) and span.call_id == use.call_id,
        lambda span, use: span.tool in use.subject.spellings and span.args == use.values,
        lambda span, use: span.tool in use.subject.spellings,
    )
    owners: dict[ToolSpan, Event] = {}
    free = sorted(uses, key=lambda use: use.kind != "call")
    for fits in rules:
        for span in spans:
            if span not in owners and (use := next((use for use in free if fits(span, use)), None)):
                owners[span] = use
                free.remove(use)
    return owners


def _place_of(span: ToolSpan, events: Sequence[Event], following: Event | None) -> int:
    """By the clock. Without times it goes before the call whose span follows, or else before the last reply."""
    times = {place: event.time for place, event in enumerate(events) if event.time and not event.is_input}
    if span.start and times:
        by_clock = next((place for place, time in times.items() if time > span.start), len(events))
        return min(by_clock, events.index(following)) if following else by_clock
    last_reply = next((event for event in reversed(events) if event.kind == "agent"), None)
    return events.index(anchor) if (anchor := following or last_reply) else len(events)


def _from_span(span: ToolSpan) -> Event:
    if span.is_transfer:
        return Event("transfer", subject=_named(span.target), agent=span.agent, is_only_in_span=True)
    return Event(
        "call",
        subject=_named(span.tool),
        values=span.args,
        response=span.response or {},
        call_id=span.call_id,
        agent=span.agent,
        span=span,
        is_only_in_span=True,
    )


def _named(name: str) -> Component:
    return Component("", name, frozenset([name]))
