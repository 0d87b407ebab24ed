"""All that was read about a run. The diagnosis, the gate, the report and the snapshot start from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.results.scene import Scene
from ces_mcp.analysis.runs.cost import Cost
from ces_mcp.analysis.runs.lineage import Lineage, Window
from ces_mcp.analysis.runs.matching import Match
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.analysis.runs.standing import cells_by_evaluation, status_of
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.gaps import Extra, Gap
from ces_mcp.domain.inventory import Inventory
from ces_mcp.domain.results.result import Result
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.timeline import widest_first


class AppContents(NamedTuple):
    inventory: Inventory
    evaluations: Mapping[str, Evaluation]
    """By id."""


class Trend(NamedTuple):
    by_setup: list[list[Run]]
    """The recent runs of each set-up, in the order of the app's states."""
    context: Context
    lacking: list[str]


@dataclass(frozen=True)
class Evidence:
    """A part is empty if it was not asked for, or if `gaps` says that it could not be read."""

    lineage: Lineage
    has_named_baseline: bool = False
    """If not, the lineage's baseline is the previous comparable run, which serves only to date failures."""
    edits: Mapping[Window, Edits] = field(default_factory=dict)
    scenes: Mapping[str, Scene] = field(default_factory=dict)
    """What the tools answered in each failing evaluation, by its id."""
    cost: Cost | None = None
    app: AppContents | None = None
    trend: Trend | None = None
    shown: Mapping[str, Result] = field(default_factory=dict)
    """The results that a page shows turn by turn, by name. Of repeats that ended alike, only one is there."""
    origin: str = ""
    """Where the data came from, unless from Google."""
    gaps: Mapping[Extra, Gap] = field(default_factory=dict)

    @property
    def results(self) -> RunResults:
        return self.lineage.results

    @property
    def named_match(self) -> Match | None:
        return self.lineage.match if self.has_named_baseline else None

    @cached_property
    def flaky(self) -> set[str]:
        """The ids of the flaky evaluations. The trend decides if it was read: the lineage ends at a named baseline."""
        cells = self.lineage.cells
        if self.trend and self.trend.by_setup:
            runs = widest_first(self.trend.by_setup)[0]
            cells = cells | cells_by_evaluation(runs, self.trend.context)
        judged = {id_: [cell for cell in own if cell.tally.judged] for id_, own in cells.items()}
        return {id_ for id_, own in judged.items() if own and status_of(own)[0] == "flaky"}

    def with_results(self, results: RunResults) -> Self:
        """The same evidence, had the run given these results."""
        return replace(self, lineage=replace(self.lineage, results=results))
