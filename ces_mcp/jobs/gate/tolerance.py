"""What `--tolerate-flaky` puts down to chance. `scripts/bench/judgement.py` measures how well."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from ces_mcp.analysis.runs.chance import SIGNIFICANCE, Shift, fisher_exact, lowest_rate
from ces_mcp.analysis.runs.standing import SETTLED
from ces_mcp.domain.runs.run import Tally
from ces_mcp.domain.runs.timeline import Cell, wavers

FLOOR = 0.4
"""A test that passes no more often than this is broken, and not flaky."""
FIRST_RETRY, LONGEST_RETRY = 10, 80
"""In repeats. With fewer, a flaky test too often looks broken, and a broken one flaky."""
# The suite's own fall may use only a little of the gate's chance of a false alarm.
_SUITE_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Tolerance:
    """Both are by evaluation id. With neither, only a retry in which every repeat passes excuses a failure."""

    dips: Mapping[str, Tally] = field(default_factory=dict)
    """The failures that need no retry, each with the best of its recent runs."""
    bars: Mapping[str, float] = field(default_factory=dict)
    """The share of a retry's repeats that each must exceed."""

    @classmethod
    def of(cls, cells: Mapping[str, Sequence[Cell]], never: Collection[str] = ()) -> Self:
        """`cells` has each evaluation in the recent runs and, last, in this one."""
        records = {
            id_: [cell for cell in before if cell.tally.judged and cell.run.setup.matches(now.run.setup)]
            for id_, (*before, now) in cells.items()
        }
        # The more tests are flaky, the more of them have had a lucky record.
        level = SIGNIFICANCE / (1 + sum(any(cell.tally.failed for cell in own) for own in records.values()))
        failing = {
            id_: own[-1] for id_, own in cells.items() if not own[-1].tally.is_clean and id_ not in never
        }
        return cls(
            dips={id_: best for id_, now in failing.items() if (best := _dipped_from(records[id_], now))},
            bars={id_: _bar(records[id_], level) for id_ in failing},
        )

    def repeats(self, retry: int) -> int | None:
        """For the retry with that number, from 1. None stands for as many as the run had."""
        return min(FIRST_RETRY << retry - 1, LONGEST_RETRY) if self.bars else None

    def excuses(self, id_: str, retry: Tally) -> bool:
        """An error counts against it."""
        return retry.passed > 0 and (retry.is_clean or retry.passed / sum(retry) > self.bars.get(id_, 1))

    def is_settled(self, id_: str, retry: Tally) -> bool:
        """Whether another retry would be of no use. One that never passed in so many repeats is broken."""
        return self.excuses(id_, retry) or bool(
            self.bars and not retry.passed and retry.failed >= FIRST_RETRY
        )


def has_fallen(pairs: Collection[tuple[Tally, Tally]]) -> bool:
    """Whether the suite passes less often by more than chance, as when many tests each got a little worse.

    A test that failed every one of several repeats is judged by itself.
    """
    wavering = [(old, new) for old, new in pairs if new.passed or new.judged == 1]
    return bool(wavering) and Shift.of(wavering).verdict(_SUITE_SIGNIFICANCE) == "WORSE"


def _dipped_from(record: Sequence[Cell], now: Cell) -> Tally | None:
    """The fall is from the best of the recent runs, so that a regression does not become the next run's standard."""
    if now.status != "flaky" or not wavers(record[-SETTLED:]):
        return None
    best = max((cell.tally for cell in record), key=lambda own: (own.rate, own.judged))
    return best if now.tally.rate >= best.rate or fisher_exact(best, now.tally) >= SIGNIFICANCE else None


def _bar(record: Sequence[Cell], level: float) -> float:
    whole = Tally.sum(cell.tally for cell in record)
    return max(FLOOR, lowest_rate(whole, level)) if whole.judged else FLOOR
