"""A conversation as it is shown, and how a long one is shortened for a model."""

from bisect import bisect_right
from math import ceil
from typing import Any, ClassVar, Self

from pydantic import Field

from ces_mcp.domain.answer import Answer
from ces_mcp.domain.results.events import EventKind
from ces_mcp.domain.results.tool_errors import error_in
from ces_mcp.jobs.conversations.signals import WEIGHTS
from ces_mcp.jobs.conversations.turn_ranges import turns_in_words
from ces_mcp.models.base import Json, Report
from ces_mcp.wording import as_text, clip, sentences

_ROOMS = (2000, 600, 240)
"""The characters allowed to each text or value, at each try."""
_MOST_EVENTS, _MOST_SIGNALS = 12, 5
_LEAST_ROOM, _ITEM_ROOM, _MOST_ITEMS = 40, 200, 5


class ShownEvent(Report):
    kind: EventKind
    agent: str = ""
    text: str = ""
    tool: str = ""
    to: str = ""
    args: Json = Field(default_factory=dict)
    response: Json = Field(default_factory=dict)
    values: Json = Field(default_factory=dict)
    """The variables that were set, or a payload."""
    error: str = ""
    """From the call's span."""
    seconds: float | None = None
    faked: bool = False
    only_in_span: bool = False
    """No message shows it, as when a callback made the call."""
    unanswered: bool = False
    answered_on_turn: int = 0
    called_on_turn: int = 0

    @property
    def failed(self) -> bool:
        return bool(self.error or error_in(self.response))

    def clipped(self, room: int) -> Self:
        parts = ("text", "args", "response", "values", "error")
        return self.model_copy(update={part: shortened(getattr(self, part), room) for part in parts})


class TurnSignal(Report):
    kind: str
    subject: str = ""
    excerpt: str = ""


class ShownTurn(Report):
    turn: int
    failed: bool = False
    """The result has a finding on this turn."""
    signals: list[TurnSignal] = Field(default_factory=list)
    more_signals: int = 0
    events: list[ShownEvent] = Field(default_factory=list)
    more_events: int = 0
    wait_seconds: float | None = None
    slowest: str = ""
    slowest_seconds: float | None = None
    conversation: str = ""
    """Its id, where each turn has its own."""

    def clipped(self, room: int) -> Self:
        return self.model_copy(update={"events": [event.clipped(room) for event in self.events]})

    def thinned(self, room: int) -> Self:
        """Of a crowded turn it keeps the first failures, then what was said, then the earliest of the rest."""
        places = range(len(self.events))
        failures = [n for n in places if self.events[n].failed][:_MOST_SIGNALS]
        ranked = sorted(places, key=lambda n: (n not in failures, not self.events[n].text))
        events = [self.events[n].clipped(room) for n in sorted(ranked[:_MOST_EVENTS])]
        signals = sorted(self.signals, key=lambda signal: -WEIGHTS[signal.kind])[:_MOST_SIGNALS]
        more = {"more_events": len(places) - len(events), "more_signals": len(self.signals) - len(signals)}
        return self.model_copy(update={"events": events, "signals": signals} | more)


class Transcript(Answer):
    max_chars: ClassVar[int] = 12_000

    headline: str
    turns: list[ShownTurn] = Field(default_factory=list)
    conversation: str = ""
    start_time: str = ""
    result: str = ""
    complete: bool = True
    """False if a turn of a replay could not be read."""
    shortened: str = ""
    """What was taken out to fit, and how to get it."""

    def brief(self, budget: int = 0) -> Self:
        """Long values are clipped first, then crowded turns thinned, and then the least telling turns go."""
        limit = self.limit_within(budget)
        if self.size() <= limit or not self.turns:
            return self
        for room in _ROOMS:
            if (clipped := self._with([turn.clipped(room) for turn in self.turns])).size() <= limit:
                return clipped
        ranked = [turn.thinned(_ROOMS[-1]) for turn in self._most_telling_first()]
        fitting = bisect_right(range(1, len(ranked) + 1), limit, key=lambda n: self._with(ranked[:n]).size())
        return self._with(ranked[: max(fitting, 1)])

    def _most_telling_first(self) -> list[ShownTurn]:
        """Failed turns, those with the worst signals, both ends, and then whichever are nearest to these."""
        ends = (self.turns[0].turn, self.turns[-1].turn)
        anchors = [*ends, *(turn.turn for turn in self.turns if turn.failed or turn.signals)]

        def rank(turn: ShownTurn) -> tuple[bool, int, int]:
            worst = max((WEIGHTS[signal.kind] for signal in turn.signals), default=0)
            return not turn.failed, -worst, min(abs(turn.turn - anchor) for anchor in anchors)

        return sorted(self.turns, key=rank)

    def _with(self, kept: list[ShownTurn]) -> Self:
        whole = {turn.turn: turn for turn in self.turns}
        gone = whole.keys() - {turn.turn for turn in kept}
        cut = [turn.turn for turn in kept if turn != whole[turn.turn]]
        note = sentences(
            f"Left out: {turns_in_words(gone, len(gone))}." if gone else "",
            f"Cut short: {turns_in_words(cut)}." if cut else "",
            "Ask for fewer with `turns`, or set `full`.",
        )
        turns, left_out = sorted(kept, key=lambda turn: turn.turn), {"turns": len(gone)} if gone else {}
        return self.model_copy(update={"turns": turns, "shortened": note, "left_out": left_out})


def shortened(value: Any, room: int) -> Any:
    """The value in about that many characters. It keeps its type, and says how many of its items went."""
    if isinstance(value, str):
        return clip(value, max(room, _LEAST_ROOM))
    if not (value and isinstance(value, dict | list)) or len(as_text(value)) <= room:
        return value
    # A list's items are alike, so a few whole ones tell more than many stubs.
    most = max(
        room // _LEAST_ROOM if isinstance(value, dict) else min(ceil(room / _ITEM_ROOM), _MOST_ITEMS), 0
    )
    share, more = room // max(min(most, len(value)), 1) - 2, len(value) - most
    if isinstance(value, list):
        return [shortened(item, share) for item in value[:most]] + ([f"… {more} more"] if more > 0 else [])
    first = list(value.items())[:most]
    kept = {clip(key, _LEAST_ROOM): shortened(item, share - len(key)) for key, item in first}
    return kept | ({"…": f"{more} more"} if more > 0 else {})
