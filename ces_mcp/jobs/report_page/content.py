"""What a run's page is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.summary import Summary, summarize
from ces_mcp.jobs.compare.comparison import Comparison
from ces_mcp.jobs.coverage.ledger import Coverage
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.history.answer import History, history_of


@dataclass(frozen=True)
class RunContent:
    evidence: Evidence
    diagnosis: Diagnosis | None = None
    """None for a run that Google has not begun."""
    comparison: Comparison | None = None
    coverage: Coverage | None = None
    excuses: Mapping[str, str] = field(default_factory=dict)
    """Why a gate did not count an evaluation's failures, by its id."""

    @property
    def results(self) -> RunResults:
        return self.evidence.results

    @property
    def origin(self) -> str:
        return self.evidence.origin

    @property
    def title(self) -> str:
        return self.summary.title

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.results)

    @cached_property
    def latency(self) -> Latency:
        match = self.evidence.named_match
        return analyze(self.results, match.baseline if match else None)

    @cached_property
    def history(self) -> History | None:
        return history_of(*self.evidence.trend) if self.evidence.trend else None
