"""What a run's page is made from, and the links between its problems, evaluations and edits."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ces_mcp.analysis.edits.changes import AppChange, ShownHunk
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.sampling import to_time
from ces_mcp.analysis.runs.summary import Summary, summarize
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.jobs.compare.comparison import Comparison
from ces_mcp.jobs.coverage.ledger import Coverage
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.problem import Problem, Suspect
from ces_mcp.jobs.history.answer import NO_VERDICT, History, history_of
from ces_mcp.jobs.report_page.rows import Excuse, Row, address, rows_of

MOST_EDITS = 200


@dataclass(frozen=True)
class Lead:
    sentence: str = ""
    """The verdict in words. It is empty if the diagnosis's headline says as much."""
    excuses: Mapping[str, Excuse] = field(default_factory=dict)
    """By evaluation id."""
    is_retried: bool = False
    """If so, the verdict counts the retries, and the rest of the page is of the first attempt."""


@dataclass(frozen=True)
class RunContent:
    evidence: Evidence
    diagnosis: Diagnosis | None = None
    """None for a run that Google has not begun."""
    comparison: Comparison | None = None
    coverage: Coverage | None = None
    lead: Lead = field(default_factory=Lead)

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


@dataclass
class LinkedEdit:
    change: AppChange
    likely: dict[str, Problem] = field(default_factory=dict)
    """The problems that it likely caused, by address."""
    possible: dict[str, Problem] = field(default_factory=dict)
    touched: list[Row] = field(default_factory=list)
    """The other regressions that it may lie behind."""


class Outline:
    def __init__(self, content: RunContent) -> None:
        self.rows = rows_of(content.results, content.evidence.shown)
        self.problems = _by_address(content.diagnosis.problems if content.diagnosis else ())
        self.history = content.history and _history_of(self.rows, content.history)
        self.timed = {digest.name for digest in to_time(content.results.scenarios)}
        """The scenarios' results whose conversations were asked for."""
        self._by_label = {content.results.label(id_): row for id_, row in self.rows.items()}
        self._link_rows(content)
        edits = self._linked_edits(content.comparison.changes if content.comparison else ())
        self.edits = {edit.change.id: edit for edit in edits[:MOST_EDITS]}
        self.more_edits = len(edits[MOST_EDITS:])

    def row_named(self, label: str) -> Row | None:
        return self._by_label.get(label)

    def all_have(self, problem: Problem, mark: str) -> bool:
        return all(mark in self.rows[id_].marks for id_ in problem.evaluation_ids)

    def _link_rows(self, content: RunContent) -> None:
        for place, problem in self.problems.items():
            for id_ in problem.evaluation_ids:
                self.rows[id_].problems[place] = problem
        for past in self.history.evaluations if self.history else ():
            self.rows[past.evaluation_id].past = past
        for id_, row in self.rows.items():
            row.flaky = id_ in content.evidence.flaky
        for slow in content.latency.slowest_turns:
            self.rows[evaluation_id_of(slow.result)].slow_turns.append(slow)
        for item in content.comparison.regressed if content.comparison else ():
            self.rows[item.evaluation_id].regressed = True
        for id_, excuse in content.lead.excuses.items():
            self.rows[id_].excuse = excuse
        for label in content.diagnosis.fixed if content.diagnosis else ():
            if fixed := self.row_named(label):
                fixed.fixed = True

    def _linked_edits(self, changes: Sequence[AppChange]) -> list[LinkedEdit]:
        """The edits since the baseline, and the suspects of any date. The likeliest causes come first."""
        edits = {change.id: LinkedEdit(change.model_copy(deep=True)) for change in changes}
        listed = set(edits)
        for place, problem in self.problems.items():
            for suspect in problem.main_suspects:
                edit = edits.setdefault(suspect.id, LinkedEdit(_change_of(suspect)))
                (edit.likely if suspect.confidence == "likely" else edit.possible)[place] = problem
                hunk = ShownHunk(
                    field="",
                    path=suspect.path,
                    line=suspect.line,
                    removed=suspect.removed,
                    added=suspect.added,
                )
                if suspect.id not in listed and hunk not in edit.change.edits:
                    edit.change.edits.append(hunk)
        for edit in edits.values():
            rows = filter(None, map(self.row_named, edit.change.touches))
            edit.touched = [
                row for row in rows if row.problems.keys().isdisjoint(edit.likely | edit.possible)
            ]
        return sorted(edits.values(), key=lambda edit: (not edit.likely, not edit.possible))


def _history_of(ids: Collection[str], history: History) -> History | None:
    """Keeps these evaluations, and the runs that tried any of them. One run alone is no history."""
    own = [row for row in history.evaluations if row.evaluation_id in ids]
    kept = [
        place for place in range(len(history.runs)) if any(row.outcomes[place] != NO_VERDICT for row in own)
    ]
    rows = [
        row.model_copy(
            update={
                "outcomes": [row.outcomes[place] for place in kept],
                "since": row.since and row.since.model_copy(update={"run": kept.index(row.since.run)}),
            }
        )
        for row in own
    ]
    narrowed = {"runs": [history.runs[place] for place in kept], "evaluations": rows}
    return history.model_copy(update=narrowed) if len(kept) > 1 else None


def _by_address(problems: Sequence[Problem]) -> dict[str, Problem]:
    """An address says what the problem is and not where it stands, so it outlasts a change of order."""
    found: dict[str, Problem] = {}
    for problem in problems:
        place = address("problems", problem.cause, min(problem.evaluation_ids))
        # One evaluation may both fail and error for the same cause.
        found[f"{place}/again" if place in found else place] = problem
    return found


def _change_of(suspect: Suspect) -> AppChange:
    return AppChange(
        id=suspect.id, subject=suspect.edited, author=suspect.author, create_time=suspect.create_time
    )
