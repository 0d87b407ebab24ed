"""A run beside those that led to it: since when each of its failures has been there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from ces_mcp.analysis.runs.matching import Match
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.standing import cells_by_evaluation, differ_beyond_chance, status_of
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.timeline import Cell

Onset = Literal["new", "ongoing", "flaky"]


# The changelog is read for at most this many intervals between runs.
MAX_WINDOWS = 3


class Window(NamedTuple):
    """The names of the last run in which an evaluation passed, and of the first in which it failed."""

    passed: str
    """It is empty if no run shows the evaluation passing."""
    failed: str


class Past(NamedTuple):
    status: Onset
    since: Cell | None = None
    """The first run of an ongoing or flaky failure."""
    last_good: Run | None = None
    first_bad: Run | None = None

    @property
    def window(self) -> Window | None:
        return (
            Window(self.last_good.name if self.last_good else "", self.first_bad.name)
            if self.first_bad
            else None
        )


@dataclass(frozen=True)
class Lineage:
    results: RunResults
    baseline: RunResults | None = None
    earlier: Sequence[Run] = ()
    """Recent runs with the same set-up, in the order of the app's states. The baseline is among them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The display names of their evaluations, by id."""

    @cached_property
    def match(self) -> Match | None:
        return Match(self.baseline, self.results) if self.baseline else None

    @cached_property
    def cells(self) -> dict[str, list[Cell]]:
        """Each evaluation in the earlier runs and, last, in this one."""
        context = self.results.context
        labels = {**self.labels, **(self.baseline.context.labels if self.baseline else {}), **context.labels}
        pairs = self.match.pairs if self.match else ()
        labels |= {old: context.labels.get(new) or new or old for old, new in pairs if old}
        runs = [*self.earlier, replace(self.results.run, tallies=self.results.tallies)]
        return cells_by_evaluation(runs, replace(context, labels=labels))

    @cached_property
    def pasts(self) -> dict[str, Past]:
        """The past of each evaluation that has a failed result."""
        return {id_: _past(cells) for id_, cells in self.cells.items() if cells[-1].tally.failed}

    def windows(self) -> list[tuple[Run, Run]]:
        """The intervals in which the most evaluations began to fail."""
        pasts = [past for past in self.pasts.values() if past.window and past.last_good]
        runs = {run.name: run for past in pasts for run in (past.last_good, past.first_bad) if run}
        counts = Counter(past.window for past in sorted(pasts, key=lambda past: past.status))
        return [
            (runs[window.passed], runs[window.failed])
            for window, _ in counts.most_common(MAX_WINDOWS)
            if window
        ]


def _past(every: list[Cell]) -> Past:
    cells = [cell for cell in every if cell.tally.judged]
    *before, now = cells
    status, first = status_of(cells)
    if status == "broken":
        good = next((cell.run for cell in reversed(before) if cell.position < first.position), None)
        return Past("new" if first is now else "ongoing", None if first is now else first, good, first.run)
    if before and not before[-1].tally.failed:
        # A fall beyond chance is a new problem, even if some repeats still pass.
        passing = list(takewhile(lambda cell: cell.tally.passed, reversed(before)))
        if now.tally.passed and differ_beyond_chance(passing, [now]):
            return Past("new", None, before[-1].run, now.run)
        if first is now:
            return Past("flaky", None, before[-1].run, now.run)
    return Past("flaky", first)
