"""What a turn costs on each of two sides, in time and in tokens."""

import zlib
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from ces_mcp.analysis.runs.latency import percentile
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.results.spans import Tokens
from ces_mcp.models.base import Report
from ces_mcp.wording import counted

SAMPLED_TESTS, SAMPLED_TURNS = 10, 3
"""A golden has a conversation for each turn, and so a read."""
_LABELS = {
    "p50_seconds": "Seconds, p50",
    "p90_seconds": "Seconds, p90",
    "input_tokens": "Input tokens, mean",
    "output_tokens": "Output tokens, mean",
}


class SpentTurn(NamedTuple):
    seconds: float | None
    tokens: Tokens | None


SpentOnTest = tuple[Sequence[SpentTurn], Sequence[SpentTurn]]
"""The first turns of one result of a test, in the baseline and in the candidate."""


class TurnCost(Report):
    p50_seconds: float | None = None
    p90_seconds: float | None = None
    input_tokens: int | None = None
    """The mean, over all the model calls of a turn."""
    output_tokens: int | None = None


class Cost(Report):
    sample: str
    baseline: TurnCost | None = None
    candidate: TurnCost | None = None

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """Each measure that a side has, in words, with both its values."""
        if not (self.baseline and self.candidate):
            return []
        values = {
            label: (getattr(self.baseline, key), getattr(self.candidate, key))
            for key, label in _LABELS.items()
        }
        return [
            (label, *("-" if value is None else f"{value:,}" for value in both))
            for label, both in values.items()
            if both != (None, None)
        ]


def sampled(ids: Collection[str], context: Context) -> list[str]:
    """Chosen by their names alone, so that every run and snapshot of a suite has the same, pass or fail."""
    return sorted(ids, key=lambda id_: (zlib.crc32(ascii(context.label(id_)).encode()), id_))[:SAMPLED_TESTS]


def cost_of(tests: Sequence[SpentOnTest], out_of: int) -> Cost:
    # Later turns cost more, so both sides get as many of each test.
    paired = [own for before, after in tests if (own := list(zip(before, after, strict=False)))]
    if not paired:
        return Cost(sample="No conversation of the sample could be read on both sides.")
    before, after = zip(*(pair for own in paired for pair in own), strict=True)
    return Cost(
        sample=f"{counted(len(before), 'turn')} on each side: up to the first {SAMPLED_TURNS} of one result, in "
        f"{len(paired)} of {counted(out_of, 'evaluation')}.",
        baseline=_turn_cost(before),
        candidate=_turn_cost(after),
    )


def _turn_cost(turns: Sequence[SpentTurn]) -> TurnCost:
    cost = TurnCost()
    if times := sorted(turn.seconds for turn in turns if turn.seconds is not None):
        cost.p50_seconds, cost.p90_seconds = (round(percentile(times, share), 3) for share in (50, 90))
    counts = [turn.tokens for turn in turns if turn.tokens is not None]
    # Spans that name no model call at all are more likely of another shape than free.
    if any(map(any, counts)):
        cost.input_tokens, cost.output_tokens = (round(fmean(own)) for own in zip(*counts, strict=True))
    return cost
