"""The evaluations that failed in a run, each with its past, its suspect edits and whose problem it is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from ces_mcp.analysis.edits.hunks import AppEdit
from ces_mcp.analysis.edits.suspects import Lead, Ranking
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.runs.matching import (
    Pair,
    definitions_of,
    is_seen_to_differ,
    pairs_of,
    was_updated_between,
)
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.standing import cells_by_evaluation, differ_beyond_chance, status_of
from ces_mcp.domain.results.cause import Cause
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.timeline import Cell
from ces_mcp.models.times import chronological

Status = Literal["new", "ongoing", "flaky"]
Owner = Literal["agent", "test", "platform", "unclear"]
TestChange = Literal["differs", "updated", "saved again", ""]
"""From surest to least: it expects something else; it was updated just before it began to fail, if only in a tag;
it was made again or updated later, which hides whether it was edited."""

# The changelog is read for at most this many intervals between runs.
MAX_WINDOWS = 3
_NEVER_PASSED = "No recent run with this set-up shows it passing."


class Window(NamedTuple):
    """The names of the last run in which an evaluation passed, and of the first in which it failed."""

    passed: str
    failed: str


class Past(NamedTuple):
    status: Status
    since: Cell | None = None
    """The first run of an ongoing or flaky failure."""
    last_good: Run | None = None
    first_bad: Run | None = None

    @property
    def window(self) -> Window | None:
        return Window(self.last_good.name, self.first_bad.name) if self.last_good and self.first_bad else None


@dataclass
class Failing:
    evaluation_id: str
    example: Digest | None
    """None if none of its failed results could be read."""
    past: Past
    leads: list[Lead] = field(default_factory=list)
    owner: Owner = "unclear"
    reason: str = ""


@dataclass
class Evidence:
    """All that a diagnosis rests on."""

    results: RunResults
    baseline: RunResults | None = None
    earlier: Sequence[Run] = ()
    """Recent runs with the same set-up, in the order of the app's states. The baseline is among them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The display names of their evaluations, by id."""
    edits: dict[Window, Sequence[AppEdit]] = field(default_factory=dict)
    """A window is absent if the changelog could not be read for it."""
    rolled_back: set[Window] = field(default_factory=set)
    """The windows in which the failing run has the older state of the app, and so lacks the edits."""
    past_is_known: bool = True
    """False if the earlier runs could not be read."""

    def cells(self) -> dict[str, list[Cell]]:
        """Each evaluation in the earlier runs and, last, in this one."""
        context = self.results.context
        labels = {**self.labels, **(self.baseline.context.labels if self.baseline else {}), **context.labels}
        if self.baseline:
            labels |= {
                old: context.labels.get(new) or new or old
                for old, new in pairs_of(self.baseline, self.results)
                if old
            }
        runs = [*self.earlier, replace(self.results.run, tallies=self.results.tallies)]
        return cells_by_evaluation(runs, replace(context, labels=labels))

    def pasts(self) -> dict[str, Past]:
        """Of each evaluation that has a failed result."""
        return {id_: _past(cells) for id_, cells in self.cells().items() if cells[-1].tally.failed}

    def windows(self) -> list[tuple[Run, Run]]:
        """The intervals in which the most evaluations began to fail."""
        pasts = [past for past in self.pasts().values() if past.window]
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


def failing_evaluations(evidence: Evidence) -> list[Failing]:
    results, pasts = evidence.results, evidence.pasts()
    held = sum(tally.passed > 0 and not tally.failed for tally in results.tallies.values())
    broke = Counter(past.window for past in pasts.values())
    rankings = {
        window: Ranking.within(
            results,
            list(map(_undone, edits)) if window in evidence.rolled_back else edits,
            broke[window],
            held,
        )
        for window, edits in evidence.edits.items()
    }
    earlier_ids = (
        {after: before for before, after in pairs_of(evidence.baseline, results)} if evidence.baseline else {}
    )
    found = []
    for id_, past in sorted(pasts.items()):
        failing = Failing(id_, results.typical_failure(id_), past)
        if failing.example:
            if past.window in rankings and failing.example.findings[0].cause is not Cause.EXECUTION_ERROR:
                leads = rankings[past.window].leads(
                    Symptoms.of(failing.example, results.context.evaluation(id_))
                )
                if past.window in evidence.rolled_back:
                    why = "The run is of an older version of the app, which lacks this edit."
                    leads = [lead._replace(hunk=lead.hunk.undone, why=why) for lead in leads]
                failing.leads = [
                    lead._replace(likely=lead.likely and past.status != "flaky") for lead in leads
                ]
            pair = Pair(earlier_ids.get(id_, ""), id_)
            failing.owner, failing.reason = _whose(failing, failing.example, pair, evidence)
        found.append(failing)
    return found


def _undone(edit: AppEdit) -> AppEdit:
    entry = replace(edit.entry, old=edit.entry.new, new=edit.entry.old)
    return replace(edit, entry=entry, lasting=tuple(hunk.undone for hunk in edit.lasting))


def _whose(failing: Failing, example: Digest, pair: Pair, evidence: Evidence) -> tuple[Owner, str]:
    first, past = example.findings[0], failing.past
    explained = bool(failing.leads) and failing.leads[0].likely
    if first.cause is Cause.EXECUTION_ERROR:
        return "platform", "The execution broke."
    if first.unjudged:
        return "test", "Its expectation cannot be judged."
    # A tool that the agent called was there at the time, whatever became of it later.
    was_called = first.cause in (Cause.WRONG_TOOL_ARGUMENTS, Cause.TOOL_CALLED_ON_OTHER_TURN)
    if first.wanted and not was_called and evidence.results.context.index.is_gone(first.wanted[0]):
        return "test", "It expects a tool or agent that the app no longer has."
    if _same_reply_passed(example, pair, evidence):
        return "test", "The same reply both passed and failed."
    change = _change_to_the_test(past, pair, evidence)
    if explained:
        if change == "differs":
            return "unclear", "Both the test and the app were edited."
        return "agent", "An edit explains it."
    if change == "differs" or (change == "updated" and not failing.leads):
        return "test", "The test was edited since it last passed, and no edit to the app explains it."
    if failing.leads:
        also = " The test was updated too." if change == "updated" else ""
        return "unclear", f"An edit may explain it.{also}"
    if past.status == "flaky":
        return "unclear", "It passes on some tries."
    if not past.window:
        known = evidence.past_is_known
        return "unclear", _NEVER_PASSED if known else "The earlier runs are not known."
    if past.window not in evidence.edits:
        return "unclear", "The edits to the app are not known."
    if change == "saved again":
        return "unclear", "No edit to the app explains it, and the test has been saved again since it passed."
    return "unclear", "No edit explains it: the model, a backend or the judge may have drifted."


def _same_reply_passed(example: Digest, pair: Pair, evidence: Evidence) -> bool:
    first = example.findings[0]
    if first.cause is not Cause.RESPONSE_MISMATCH or not first.turn or not first.observed:
        return False
    sides = zip((evidence.baseline, evidence.results), pair, strict=True)
    turn = slice(first.turn - 1, first.turn)
    return any(
        (other.script, other.thresholds, other.replies[turn])
        == (example.script, example.thresholds, example.replies[turn])
        for side, id_ in sides
        for other in (side.by_evaluation.get(id_, ()) if side else ())
        if other.verdict == "pass"
    )


def _change_to_the_test(past: Past, pair: Pair, evidence: Evidence) -> TestChange:
    good, bad, baseline, results = past.last_good, past.first_bad, evidence.baseline, evidence.results
    if not (good and bad):
        return ""
    evaluation = results.context.evaluation(pair.after)
    updated = chronological(evaluation.update_time if evaluation else "")
    if baseline and good.name == baseline.run.name:
        if pair.before and is_seen_to_differ(pair, baseline, results):
            return "differs"
        if definitions_of(pair, baseline, results):
            return ""
        if was_updated_between(pair, baseline, results):
            return "updated"
    elif pair.after in good.tallies and good.started < updated <= bad.started:
        return "updated"
    return "saved again" if updated > good.started else ""
