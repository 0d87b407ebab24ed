"""Ranking recorded conversations by their signals, with those that fail alike as one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from pydantic import Field

from ces_mcp.domain.answer import Answer
from ces_mcp.domain.results.conversation import Conversation
from ces_mcp.domain.results.trail import Trail
from ces_mcp.jobs.conversations.signals import WEIGHTS, signs_in
from ces_mcp.models.base import Report
from ces_mcp.models.times import chronological
from ces_mcp.wording import MAX_LABEL, clip, counted, sentences

MAX_EXCERPT = 160


class Signal(Report):
    kind: str
    turn: int
    """The first turn on which the signal shows."""
    subject: str = ""
    excerpt: str
    times: int = 1
    """The number of turns on which it shows."""


class FlaggedConversation(Report):
    name: str
    start_time: str = ""
    signals: list[Signal]
    more_signals: int = 0
    untested: list[str] = Field(default_factory=list)
    """What it, or one alike, passes through that no evaluation checks."""
    alike: list[str] = Field(default_factory=list)
    """Older conversations with the same signals."""
    more_alike: int = 0

    def clipped(self, most: int, excerpt: int) -> Self:
        worst = sorted(self.signals, key=lambda signal: -WEIGHTS[signal.kind])[: most + 2]
        signals = [
            s.model_copy(update={"excerpt": clip(s.excerpt, excerpt)}) for s in self.signals if s in worst
        ]
        return self.model_copy(
            update={
                "signals": signals,
                "more_signals": self.more_signals + len(self.signals) - len(signals),
                "untested": self.untested[: most + 2],
                "alike": self.alike[:most],
                "more_alike": self.more_alike + len(self.alike[most:]),
            }
        )


class Triage(Answer):
    max_chars: ClassVar[int] = 8000
    shares: ClassVar[Mapping[str, float]] = {"conversations": 1}

    headline: str
    read: int
    flagged: int
    counts: dict[str, int]
    """How many conversations show each kind of signal."""
    conversations: list[FlaggedConversation]
    complete: bool = True
    """False if some that match were not read, for the limit or for a failure."""

    def clippings(self) -> Iterator[Self]:
        for most, excerpt in ((10, MAX_EXCERPT), (2, 100)):
            yield self.model_copy(
                update={"conversations": [each.clipped(most, excerpt) for each in self.conversations]}
            )


class SignalsFound(NamedTuple):
    """All that is kept of a conversation with a signal."""

    flagged: FlaggedConversation
    signature: frozenset[tuple[str, str, str]]
    trail: Trail


def signals_found(name: str, start_time: str, conversation: Conversation) -> SignalsFound | None:
    signals: dict[tuple[str, str, str], Signal] = {}
    turns = defaultdict(set)
    for kind, sign in signs_in(conversation.turns):
        key = kind, sign.subject, sign.likeness
        excerpt, subject = clip(" ".join(sign.excerpt.split()), MAX_EXCERPT), clip(sign.subject, MAX_LABEL)
        turns[key].add(sign.turn)
        signals.setdefault(key, Signal(kind=kind, turn=sign.turn, subject=subject, excerpt=excerpt))
        signals[key].times = len(turns[key])
    if not signals:
        return None
    flagged = FlaggedConversation(name=name, start_time=start_time, signals=list(signals.values()))
    return SignalsFound(flagged, frozenset(signals), conversation.trail)


def triage(
    readings: Sequence[SignalsFound],
    read: int,
    scope: str,
    untested: Callable[[Trail], list[str]],
    *,
    unread: str,
) -> Triage:
    """`scope` says which conversations were sought, and `unread` why some were not read, if any."""
    groups = defaultdict(list)
    for reading in sorted(
        readings, key=lambda each: (-chronological(each.flagged.start_time), each.flagged.name)
    ):
        groups[reading.signature].append(reading)
    conversations = [_as_one(group, untested) for group in groups.values()]
    # The sort is stable, so the newest of equals comes first.
    conversations.sort(key=_gravity, reverse=True)
    counts = Counter(kind for each in readings for kind in {signal.kind for signal in each.flagged.signals})
    shown = f"{len(readings)} with a signal" if readings else "none with a signal"
    found = (
        f"Read {counted(read, 'conversation')} ({scope}): {shown}."
        if read
        else f"Read no conversations ({scope})."
    )
    return Triage(
        headline=sentences(found, unread),
        read=read,
        flagged=len(readings),
        counts={kind: counts[kind] for kind in WEIGHTS if counts[kind]},
        conversations=conversations,
        complete=not unread,
    )


def _as_one(group: list[SignalsFound], untested: Callable[[Trail], list[str]]) -> FlaggedConversation:
    newest, *older = (each.flagged for each in group)
    gaps = dict.fromkeys(gap for each in group for gap in untested(each.trail))
    return newest.model_copy(update={"untested": list(gaps), "alike": [each.name for each in older]})


def _gravity(conversation: FlaggedConversation) -> tuple[int, int, bool]:
    kinds = {signal.kind for signal in conversation.signals}
    return sum(WEIGHTS[kind] for kind in kinds), len(conversation.alike), bool(conversation.untested)
