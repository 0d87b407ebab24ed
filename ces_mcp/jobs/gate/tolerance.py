"""What the gate puts down to chance. `scripts/bench/judgement.py` measures how well."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from ces_mcp.analysis.runs.chance import SIGNIFICANCE, Shift, fisher_exact, lowest_rate
from ces_mcp.analysis.runs.standing import SETTLED
from ces_mcp.domain.runs.run import Tally
from ces_mcp.domain.runs.timeline import Cell, wavers

FLOOR = 0.4
"""A test that passes no more often than this is broken, and not flaky."""
FIRST_RETRY, LONGEST_RETRY = 10, 80
"""In repeats. With fewer, a flaky test too often looks broken, and a broken one flaky."""
# The suite's own fall may use only a part of the gate's chance of a false alarm.
_SUITE_SIGNIFICANCE = 0.02


@dataclass(frozen=True)
class Tolerance:
    kind: Literal["none", "flaky", "fallen"] = "none"
    """`fallen` is for a suite that passes less often as a whole, by more than chance. Only an outage excuses that."""
    dips: Mapping[str, Tally] = field(default_factory=dict)
    """The failures that need no retry, by evaluation id, each with the best of its recent runs."""
    bars: Mapping[str, float] = field(default_factory=dict)
    """The share of a retry's repeats that an evaluation must exceed. Without one, it must pass them all."""

    @classmethod
    def of(
        cls, cells: Mapping[str, Sequence[Cell]], must_pass: Collection[str] = (), *, can_retry: bool = True
    ) -> Self:
        """For --tolerate-flaky. `cells` has each evaluation in the recent runs and, last, in this one."""
        nows = {id_: own[-1] for id_, own in cells.items()}
        pasts = {
            id_: [cell for cell in before if cell.tally.judged and cell.run.setup.matches(now.run.setup)]
            for id_, (*before, now) in cells.items()
        }
        # Only what failed was retried, and the long retries of one bad run would outweigh all the good ones.
        records = {id_: Tally.sum(cell.first_attempt for cell in own) for id_, own in pasts.items()}
        lasts = {id_: own[-1].first_attempt for id_, own in pasts.items() if own}
        if any(_has_fallen((own, nows[id_].tally) for id_, own in past.items()) for past in (records, lasts)):
            return cls("fallen")
        # The more tests are flaky, the more of them have had a lucky record.
        level = SIGNIFICANCE / (1 + sum(own.failed > 0 for own in records.values()))
        bars = {
            id_: max(FLOOR, lowest_rate(records[id_], level)) if records[id_].judged else FLOOR
            for id_, now in nows.items()
            if not now.tally.is_clean and id_ not in must_pass
        }
        dips = {
            id_: best
            for id_, bar in bars.items()
            if (best := _dipped_from(pasts[id_], nows[id_])) and (nows[id_].tally.rate > bar or not can_retry)
        }
        return cls("flaky", dips, bars)

    def repeats(self, retry: int) -> int | None:
        """For the retry with that number, from 1. None stands for as many as the run had."""
        return min(FIRST_RETRY << retry - 1, LONGEST_RETRY) if self.kind == "flaky" else None

    def excuses(self, id_: str, retry: Tally) -> bool:
        return (
            retry.passed > 0
            and not retry.errored
            and (not retry.failed or retry.rate > self.bars.get(id_, 1))
        )

    def is_settled(self, id_: str, retry: Tally) -> bool:
        """Whether it gets no further retry."""
        if self.kind == "none" or not retry.failed:
            return self.excuses(id_, retry)
        is_broken = not retry.passed and retry.failed >= FIRST_RETRY
        return self.excuses(id_, retry) or is_broken or id_ not in self.bars


def _has_fallen(pairs: Iterable[tuple[Tally, Tally]]) -> bool:
    judged = [(old, new) for old, new in pairs if old.judged and new.judged]
    return bool(judged) and Shift.of(judged).verdict(_SUITE_SIGNIFICANCE) == "WORSE"


def _dipped_from(past: Sequence[Cell], now: Cell) -> Tally | None:
    """The fall is from the best of the recent runs, so that a regression does not become the next run's standard."""
    if now.status != "flaky" or not wavers(past[-SETTLED:]):
        return None
    best = max((cell.tally for cell in past), key=lambda own: (own.rate, own.judged))
    return best if now.tally.rate >= best.rate or fisher_exact(best, now.tally) >= SIGNIFICANCE else None
