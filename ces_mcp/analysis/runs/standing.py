"""How each evaluation has fared from run to run: stable, flaky or broken."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from ces_mcp.analysis.runs.chance import SIGNIFICANCE, fisher_exact
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.domain.runs.timeline import Cell, Status, wavers

# This many runs in a row with one outcome settle it, whatever came before.
SETTLED = 3


def cells_by_evaluation(runs: Sequence[Run], context: Context) -> dict[str, list[Cell]]:
    """By its id in the last run that has it. One that was deleted and made again is known by its display name."""
    found: dict[str, dict[int, Cell]] = defaultdict(dict)
    last: dict[str, str] = {}
    for position, run in enumerate(runs):
        for id_, tally in run.tallies.items():
            key = context.labels.get(id_) or id_
            namesake = found[key].get(position)
            total = namesake.tally.plus(tally) if namesake else tally
            retried = run.retried.get(id_, Tally())
            found[key][position], last[key] = (
                Cell(position, run, total, _revision(id_, run, context), retried),
                id_,
            )
    return {
        last[key]: [own.get(position) or Cell(position, run, Tally()) for position, run in enumerate(runs)]
        for key, own in found.items()
    }


def _revision(id_: str, run: Run, context: Context) -> str:
    """Google keeps only the time of a test's last update, so each run before that may have had another test."""
    return run.name if context.was_updated_since(id_, run) else id_


def status_of(cells: list[Cell]) -> tuple[Status, Cell]:
    """The status that cells with verdicts show, and the cell in which it began."""
    last = cells[-1]
    streak = list(takewhile(lambda cell: cell.status == last.status, reversed(cells)))
    alike = [
        cell
        for cell in cells
        if cell.conditions == last.conditions and cell.run.setup.matches(last.run.setup)
    ]
    # A stray failure in the past must not hide a real break. A whole run that failed and recovered by itself may.
    broke = (
        last.status == "broken"
        and not any(cell.status == "broken" for cell in alike if cell.position < streak[-1].position)
        and differ_beyond_chance(cells[: -len(streak)], streak)
    )
    if last.status == "flaky" or (wavers(alike) and len(streak) < SETTLED and not broke):
        return "flaky", next(c for c in cells if c.status == "flaky" or (c.tally.failed and c in alike))
    return last.status, streak[-1]


def differ_beyond_chance(before: Sequence[Cell], after: Sequence[Cell]) -> bool:
    """Whether the pass rates of two sets of runs differ by more than chance would explain."""
    old, new = (Tally.sum(cell.tally for cell in side) for side in (before, after))
    return fisher_exact(old, new) < SIGNIFICANCE
