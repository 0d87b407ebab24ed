"""Why a run failed, in one answer: its problems, most important first, each with its suspect edits."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.hunks import Hunk
from ces_mcp.analysis.edits.suspects import Lead
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.findings import Cause, detail
from ces_mcp.analysis.results.scene import ToolError
from ces_mcp.analysis.runs.caveats import setup_warnings
from ces_mcp.analysis.runs.latency import analyze
from ces_mcp.analysis.runs.lineage import Onset, Past
from ces_mcp.analysis.runs.run_results import RunLabel, RunResults
from ces_mcp.analysis.runs.standing import differ_beyond_chance, status_of
from ces_mcp.analysis.runs.summary import SUSPICIOUS_NOTES, count
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.runs.timeline import Cell
from ces_mcp.jobs.diagnose.answer import Diagnosis, Oddity
from ces_mcp.jobs.diagnose.failures import BROKE, Failing, failing_evaluations
from ces_mcp.jobs.diagnose.next_steps import next_steps
from ces_mcp.jobs.diagnose.problem import Example, Problem, Suspect
from ces_mcp.models.shape import path_text
from ces_mcp.wording import MAX_LABEL, clip, counted, some

STATUSES: tuple[Onset, ...] = ("new", "ongoing", "flaky")
# A tool is much slower if its median took this many times as long, and this many seconds more.
_SLOWER_BY, _SLOWER_SECONDS = 2, 0.25
_PARTLY_KNOWN = "Neither the versions nor the changelog could show every edit, so a suspect may be missing."
_ROLLED_BACK = "The run is of an older version of the app, which lacks this edit."


def diagnosis_of(evidence: Evidence) -> Diagnosis:
    results, baseline = evidence.results, evidence.lineage.baseline
    cells = evidence.lineage.cells
    failing = failing_evaluations(evidence)
    groups = sorted(_grouped([*failing, *_errored(results, cells)]), key=partial(_importance, results))
    problems = [_problem(group, results) for group in groups]
    main = next((edits for group in groups if (edits := group.shown.edits) and edits.parts), None)
    concerned = [group.shown for group in groups if main and group.shown.edits is main]
    oddities = list(_oddities(results, baseline))
    return Diagnosis(
        headline=_headline(evidence, failing, len(oddities)),
        counts=count(results),
        complete=results.complete,
        problems=problems,
        looks_wrong=oddities,
        fixed=[results.label(id_) for id_, own in sorted(cells.items()) if _is_fixed(own)],
        next=next_steps(problems, concerned[0] if concerned else None, evidence),
        hunks=tuple(_best_first(concerned)),
        run=RunLabel.of(results.run),
        baseline=RunLabel.of(baseline.run) if baseline else None,
        warnings=list(setup_warnings(evidence.lineage.match)) if evidence.lineage.match else [],
        lacking=_lacking(evidence),
    )


def _errored(results: RunResults, cells: dict[str, list[Cell]]) -> Iterator[Failing]:
    """Of a large run only a sample of the errors is read, and its commonest kind stands for the rest."""
    errors = {
        digest.evaluation_id: digest for digest in reversed(results.digests) if digest.verdict == "error"
    }
    kinds = Counter(digest.findings[0].subject for digest in errors.values())
    usual = max(errors.values(), key=lambda digest: kinds[digest.findings[0].subject], default=None)
    for id_, (*before, now) in sorted(cells.items(), key=lambda item: item[0] not in errors):
        if now.tally.errored:
            ran = (cell for cell in reversed(before) if any(cell.tally))
            # An error among verdicts is not yet the outage that leaves none.
            alike = attrgetter("tally.errored") if now.tally.judged else _has_no_verdict
            again = list(takewhile(alike, ran))
            past = Past("ongoing", again[-1]) if again else Past("new")
            yield Failing(id_, errors.get(id_, usual), past, owner="platform", reason=BROKE)


def _has_no_verdict(cell: Cell) -> bool:
    return not cell.tally.judged


class _Group(NamedTuple):
    """Failures that are one problem."""

    shown: Failing
    example: Digest
    others: list[Failing]

    @property
    def status(self) -> Onset:
        return min((each.past.status for each in (self.shown, *self.others)), key=STATUSES.index)


def _grouped(failing: Sequence[Failing]) -> Iterator[_Group]:
    groups: dict[object, list[tuple[Failing, Digest]]] = defaultdict(list)
    backends: dict[str, object] = {}
    for each in failing:
        if not each.example:
            continue
        first = each.example.findings[0]
        key: object = (
            first.cause,
            first.subject,
            each.leads[0].hunk if each.leads else None,
            each.past.status,
            each.owner,
        )
        if outage := each.outage:
            key = next((backends[sign] for sign in outage.signs if sign in backends), outage.tool)
            backends |= dict.fromkeys(outage.signs, key)
        groups[key].append((each, each.example))
    for alike in groups.values():
        shown, example = max(alike, key=lambda each: each[0].best_lead)
        yield _Group(shown, example, [each for each, _ in alike if each is not shown])


def _problem(group: _Group, results: RunResults) -> Problem:
    shown, first, ordered = group.shown, group.example.findings[0], [group.shown, *group.others]
    began = min(
        (each.past.since for each in ordered if each.past.since), key=lambda cell: cell.position, default=None
    )
    down = list(dict.fromkeys(each.outage.tool.label for each in ordered if each.outage))
    return Problem(
        cause=first.cause,
        subject=some(down, 3) or first.subject,
        evaluations=[results.label(each.evaluation_id) for each in ordered],
        evaluation_ids=tuple(each.evaluation_id for each in ordered),
        is_stray=_is_stray(group, results),
        status=group.status,
        since=_since(began) if began and group.status == "ongoing" else "",
        fix=shown.owner,
        reason=shown.reason,
        example=_example(group.example, shown.error),
        suspects=[_suspect(lead, shown.edits) for lead in shown.leads if shown.edits],
    )


def _since(first: Cell) -> str:
    when = f"{first.run.create_time[:10]} ({first.run.version})"
    return f"{when} or earlier" if first.position == 0 else when


def _example(digest: Digest, error: ToolError | None) -> Example:
    first = digest.findings[0]
    return Example(
        turn=first.turn,
        user_input=first.user_input,
        expected=first.expected,
        observed=first.observed,
        reason=first.reason,
        tool_error=str(error or ""),
        diagnostic_summary=digest.diagnostic_summary,
        result=digest.name,
    )


def _suspect(lead: Lead, edits: Edits) -> Suspect:
    hunk, entry = lead.hunk, edits.credits.get(lead.hunk)
    shown = edits.as_made(hunk)
    # A tool's fields all lie under one that only says what kind of tool it is.
    inner = next((place for place, step in enumerate(hunk.field) if place and isinstance(step, str)), 0)
    field = path_text(hunk.field[inner:] if hunk.part.collection in ("tools", "toolsets") else hunk.field)
    return Suspect(
        id=edits.id_of(hunk),
        edited=clip(f"{hunk.part.label}: {field or ('create' if shown.added else 'delete')}", MAX_LABEL),
        path=hunk.file.path,
        line=hunk.line,
        author=clip(entry.author, MAX_LABEL) if entry else "",
        create_time=entry.create_time if entry else "",
        removed=shown.removed,
        added=shown.added,
        context=hunk.context,
        other_hunks=max(edits.hunk_counts[hunk.within] - 1, 0),
        confidence="likely" if lead.likely else "possible",
        why=_ROLLED_BACK if edits.are_rolled_back else lead.why,
    ).clipped(1000)


def _is_stray(group: _Group, results: RunResults) -> bool:
    tallies = (results.tallies[each.evaluation_id] for each in (group.shown, *group.others))
    return group.example.verdict == "error" and all(tally.judged for tally in tallies)


def _importance(results: RunResults, group: _Group) -> tuple[object, ...]:
    explained, _ = group.shown.best_lead
    rank = list(Cause).index(group.example.findings[0].cause)
    return _is_stray(group, results), STATUSES.index(group.status), -len(group.others), not explained, rank


def _best_first(concerned: Sequence[Failing]) -> list[Hunk]:
    """Each problem's best hunk, then each one's second best, and so on."""
    rounds = zip(*(each.ranked for each in concerned if each.ranked), strict=True)
    return list(dict.fromkeys(lead.hunk for own in rounds for lead in own))


def _is_fixed(cells: list[Cell]) -> bool:
    """A flaky evaluation that happens to pass is not fixed."""
    *before, now = cells
    judged = [cell for cell in before if cell.tally.judged]
    if not (judged and now.tally.passed) or now.tally.failed or judged[-1].tally.passed:
        return False
    return status_of([*judged, now])[0] != "flaky" or differ_beyond_chance(judged[-1:], [now])


def _oddities(results: RunResults, baseline: RunResults | None) -> Iterator[Oddity]:
    noted = {
        (note.kind, digest.evaluation_id): note
        for digest in reversed(results.digests)
        for note in reversed(digest.notes)
        if note.kind in SUSPICIOUS_NOTES and digest.verdict == "pass"
    }
    for timing in analyze(results, baseline).tools if baseline else ():
        if (was := timing.baseline) and timing.p50 > max(was.p50 * _SLOWER_BY, was.p50 + _SLOWER_SECONDS):
            yield Oddity(
                kind="slower_tool",
                subject=timing.name,
                detail=f"Median {timing.p50:g} s, up from {was.p50:g} s.",
            )
    for (kind, id_), note in sorted(noted.items()):
        yield Oddity(kind=kind, subject=results.label(id_), turn=note.turn, detail=detail(note))


def _headline(evidence: Evidence, failing: list[Failing], oddities: int) -> str:
    results = evidence.results
    run, tallies = results.run, results.tallies.values()
    total, passed = len(tallies), sum(tally.passed > 0 and not tally.failed for tally in tallies)
    if failing:
        # With nothing to compare with, "new" would tell whoever is sent this line that they passed before.
        kinds = f" ({_by_status(failing, evidence.flaky)})" if evidence.lineage.earlier else ""
        clauses = [f"{len(failing)} of {counted(total, 'evaluation')} failed in {run.title}{kinds}"]
        if explained := sum(each.owner == "agent" for each in failing):
            clauses.append(f"edits to the app likely broke {explained}")
        if down := [each.outage.tool.label for each in failing if each.outage]:
            clauses.append(f"{len(down)} met an outage behind {some(list(dict.fromkeys(down)), 2)}")
        if stale := sum(each.owner == "test" for each in failing):
            clauses.append(f"{counted(stale, 'test')} may need fixing")
    elif not results.total:
        clauses = [f"{run.title} has no results"]
    elif passed == total > 0:
        clauses = [
            f"{'The one evaluation' if total == 1 else f'All {total} evaluations'} passed in {run.title}"
        ]
    else:
        clauses = [f"{passed} of {counted(total, 'evaluation')} passed in {run.title}, and none failed"]
    if errored := sum(tally.errored > 0 for tally in tallies):
        clauses.append(f"{errored} hit platform errors")
    if oddities and not failing:
        clauses.append(
            f"{counted(oddities, 'thing')} passed but {'looks' if oddities == 1 else 'look'} wrong"
        )
    if run.state != "COMPLETED":
        clauses.append(
            {"ERROR": "the run ended in an error", "CANCELLED": "the run was cancelled"}.get(
                run.state, "the run is still going"
            )
        )
    elif not results.complete:
        clauses.append("some results could not be read")
    return "; ".join(clauses) + "."


def _by_status(failing: list[Failing], flaky: Collection[str]) -> str:
    """A flaky evaluation's failure is new if it fell by more than chance, or passed in a named baseline."""
    counts = Counter(each.past.status for each in failing)
    also = Counter(
        each.past.status for each in failing if each.past.status != "flaky" and each.evaluation_id in flaky
    )
    words: dict[str, str] = {status: f"{status}, {count} of them flaky" for status, count in also.items()}
    words["flaky"] = "flaky as before" if also else "flaky"
    return ", ".join(f"{counts[status]} {words.get(status, status)}" for status in STATUSES if counts[status])


def _lacking(evidence: Evidence) -> list[str]:
    results, baseline = evidence.results, evidence.lineage.baseline
    gaps = [*results.lacking, *(f"Baseline: {line}" for line in (baseline.lacking if baseline else ()))]
    if results.error:
        gaps.insert(0, f"The run's error: {results.error}")
    if not (
        baseline or any(tally.judged for run in evidence.lineage.earlier for tally in run.tallies.values())
    ):
        why = (
            "There is no earlier run to compare with"
            if Extra.EARLIER_RUNS not in evidence.gaps
            else "The earlier runs could not be read"
        )
        gaps.append(
            f"{why}, so every failure counts as new{'' if evidence.edits else ' and has no suspects'}."
        )
    for edits in evidence.edits.values():
        if version := edits.since_version:
            gaps.append(
                f"No run shows the tests passing, so the suspects are the edits since the version {version}."
            )
    gaps += dict.fromkeys(
        edits.doubt or _PARTLY_KNOWN for edits in evidence.edits.values() if not edits.are_whole
    )
    windows = {past.window for past in evidence.lineage.pasts.values() if past.window and past.last_good}
    if windows - evidence.edits.keys():
        gaps.append(
            "The changelog and the versions were not read for every failure, so some have no suspects."
        )
    if results.skipped:
        gaps.append(
            f"{len(results.digests)} of {results.total} results were read: one failure of each failing "
            "evaluation, and a sample of the passing results and errors."
        )
    return gaps
