"""Judging a CX Agent Studio run."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from ces_mcp.analysis.decision import Decision, GateCheck
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.runs.latency import NO_PERCEIVED_LATENCY, Timing, analyze
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.summary import Counts, Summary, count, summarize
from ces_mcp.domain.runs.run import Run, RunCounts, Tally
from ces_mcp.errors import did_you_mean, quoted
from ces_mcp.jobs.compare.comparison import Comparison, comparison_in
from ces_mcp.jobs.coverage.ledger import Coverage, coverage_in
from ces_mcp.jobs.gate.flakes import Flake
from ces_mcp.jobs.gate.noted import FailingNote, note_checks
from ces_mcp.jobs.gate.regressions import REGRESSIONS, SuiteChanges, against_baseline, same_tests
from ces_mcp.jobs.gate.rules import Rules, known_failures, note_on
from ces_mcp.wording import counted, percent, sentences, some

PASS_RATE = "Pass rate"
_NO_PREVIOUS_RUN = (
    "No earlier run shares an evaluation and its set-up with this one. If a push deletes the app's runs, keep the "
    "baseline in a file with --snapshot."
)


@dataclass(frozen=True)
class Case:
    """All that the checks look at."""

    results: RunResults
    baseline: RunResults | None = None
    comparison: Comparison | None = None
    coverage: Coverage | None = None
    flakes: Sequence[Flake] = ()
    retried: Mapping[str, Tally] = field(default_factory=dict)
    """All that the retries showed of each evaluation, by its id."""
    notes: Sequence[FailingNote] = ()
    changes: SuiteChanges = field(default_factory=SuiteChanges)
    wider: Run | None = None
    """If the run was taken for being the latest: a recent one that failed, of which it is only a small part."""
    overwritten: Collection[str] | None = ()
    """The ids of the evaluations that were pushed for this run and have since changed. None if that is not known."""

    @classmethod
    def of(
        cls, evidence: Evidence, warn: Callable[[str], None], suite: Collection[str] | None = None
    ) -> Self:
        """Coverage counts only the `suite`, if one was pushed: the app keeps a test that was deleted from it."""
        match, comparison = evidence.named_match, comparison_in(evidence, warn)
        for warning in comparison.warnings if comparison else ():
            warn(warning)
        baseline = match.baseline if match else None
        return cls(evidence.results, baseline, comparison, coverage_in(evidence, suite))

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.results)

    @property
    def title(self) -> str:
        return self.summary.title


def judge(case: Case, rules: Rules) -> Decision:
    """A run that is not whole is not judged at all: the rest of it could move any figure."""
    checks = list(_obstacles(case, rules)) or list(_checks(case, rules))
    known = known_failures(case.results, rules)
    return Decision.of([*checks, note_on(known)] if known else checks)


def is_whole(case: Case) -> bool:
    return not any(_obstacles(case, Rules()))


def _obstacles(case: Case, rules: Rules) -> Iterator[GateCheck]:
    results, counts = case.results, case.summary.counts
    absent = [results.label(id_) for id_ in results.tallies if id_ not in results.by_evaluation]
    if not results.run.finished:
        waiting = f"{counts.pending} of {counted(counts.total, 'result')} pending"
        yield GateCheck.unknown(
            "Run", f"The run has not finished: it is {results.run.state or 'QUEUED'}, {waiting}."
        )
    elif results.run.state != "COMPLETED":
        ended = "was cancelled" if results.run.state == "CANCELLED" else "ended in an error"
        yield GateCheck.unknown("Run", f"The run {ended}. {results.error}")
    elif not results.complete:
        yield GateCheck.unknown("Run", sentences("Not every result could be read.", *results.lacking))
    elif not counts.total:
        yield GateCheck.unknown("Run", "The run has no results.")
    elif counts.pending:
        yield GateCheck.unknown(
            "Run", f"The run is over, but has {counted(counts.pending, 'unfinished result')}."
        )
    elif absent:
        yield GateCheck.unknown("Run", f"The run has no result for {some(absent)}.")
    elif case.overwritten is None:
        yield GateCheck.unknown(
            "Run", "The tests could not be read again, so they may have changed since the push."
        )
    elif changed := [results.label(id_) for id_ in results.tallies if id_ in case.overwritten]:
        yield GateCheck.unknown(
            "Run", f"Changed in the app since the push, so perhaps not run as written: {some(changed)}."
        )
    elif not counts.passed + counts.failed:
        yield GateCheck.unknown("Run", f"No result has a verdict: {_unjudged(counts)}.")
    else:
        yield from (_unmatched(results, tag) for tag in rules.must_pass_tags if tag not in results.by_tag)


def _checks(case: Case, rules: Rules) -> Iterator[GateCheck]:
    results = case.results
    known = {id_ for id_ in results.tallies if rules.excuses(results.context.evaluation(id_))}
    counts = count(
        _of(results, [d for d in results.digests if d.evaluation_id not in known or d.verdict == "pass"])
    )
    flaky = {flake.evaluation_id for flake in case.flakes} - known
    if case.wider:
        yield _too_narrow(results.run, case.wider)
    if rules.min_pass_rate is not None:
        yield _pass_rate(case, counts.passed, counts.failed, rules.min_pass_rate)
    # Beside "every result must pass", a tag or a baseline would decide nothing.
    elif not (rules.must_pass_tags or rules.needs_baseline or case.comparison):
        yield _pass_rate(
            case, counts.passed, counts.failed - sum(results.tallies[id_].failed for id_ in flaky), 1
        )
    errors = counts.errored + counts.skipped + counts.cancelled
    yield GateCheck.tolerated(
        errors, rules.max_errors, (_unjudged(counts) or "No result errored") + _when(case)
    )
    for tag in rules.must_pass_tags:
        yield _tag(case.results, tag)
    yield from note_checks(case.notes, results, rules)
    if case.baseline and case.comparison:
        excused = known | flaky
        yield from against_baseline(
            results, case.baseline, case.comparison, case.changes, excused, case.retried, rules
        )
        yield from same_tests(case.comparison, required=rules.same_tests)
    elif rules.needs_baseline:
        yield GateCheck.unknown(REGRESSIONS, _NO_PREVIOUS_RUN)
    if case.flakes:
        yield _excused(case.flakes)
    if rules.max_p90 is not None:
        yield from _latency(
            _of(results, [d for d in results.digests if d.evaluation_id not in known]), rules.max_p90
        )
    if rules.min_coverage is not None:
        yield _coverage(case.coverage, rules.min_coverage)


def _excused(flakes: Sequence[Flake]) -> GateCheck:
    """An evaluation that only errored has not failed, so it is not called flaky."""
    kinds: dict[str, list[str]] = {"as flaky": [], "after an error": []}
    for flake in flakes:
        kinds["as flaky" if flake.has_failed else "after an error"].append(
            f"{flake.evaluation} ({flake.excuse})"
        )
    told = (
        f"{counted(len(own), 'evaluation')} excused {how}: {some(own)}." for how, own in kinds.items() if own
    )
    return GateCheck.passed("Flaky" if kinds["as flaky"] else "Retries", sentences(*told))


def _of(results: RunResults, digests: list[Digest]) -> RunResults:
    """A whole run, as if it had only these results."""
    return replace(results, run=replace(results.run, progress=RunCounts()), digests=digests)


def _too_narrow(run: Run, wider: Run) -> GateCheck:
    return GateCheck.unknown(
        "Whole suite",
        f"The latest run has only {counted(len(run.evaluation_ids), 'evaluation')}, and {wider.title} ({wider.setup}), "
        "with over twice as many, has not passed. Run the whole suite, or name the run to judge.",
    )


def _unjudged(counts: Counts) -> str:
    kinds = {"errored": counts.errored, "skipped": counts.skipped, "cancelled": counts.cancelled}
    return ", ".join(f"{counted(count, 'result')} {kind}" for kind, count in kinds.items() if count)


def _when(case: Case) -> str:
    """The run's own counts, which are shown beside the checks, are those of the first attempt."""
    return " after retries" if case.retried else ""


def _pass_rate(case: Case, passed: int, failed: int, least: float) -> GateCheck:
    if not (judged := passed + failed):
        return GateCheck.passed(PASS_RATE, "Every result that has a verdict is an excused failure.")
    needed = "all must pass" if least == 1 else f"at least {least * 100:.10g}% must pass"
    excused = case.summary.counts.failed - failed
    scope = _when(case) + (f", leaving out {counted(excused, 'excused failure')}" if excused else "")
    reason = f"{passed} of {counted(judged, 'judged result')} passed ({percent(passed / judged)}){scope}; {needed}."
    return GateCheck.passed_if(PASS_RATE, passed / judged >= least, reason)


def _coverage(coverage: Coverage | None, least: float) -> GateCheck:
    if not coverage:
        return GateCheck.unknown(
            "Coverage", "The app's tools, agents or evaluations could not be read for coverage."
        )
    if coverage.tool_rate is None:
        return GateCheck.unknown(
            "Coverage", "A toolset could not be listed, so the app's tools are not all known."
        )
    needed = f"At least {least * 100:.10g}% must be asserted."
    return GateCheck.passed_if("Coverage", coverage.tool_rate >= least, sentences(coverage.headline, needed))


def _unmatched(results: RunResults, tag: str) -> GateCheck:
    known = list(filter(None, map(results.context.evaluation, results.by_evaluation)))
    if not known:
        return GateCheck.unknown(
            f"Tag {tag}", "The run's evaluations could not be read, so their tags are not known."
        )
    nearest = did_you_mean(tag, (used for evaluation in known for used in evaluation.tags))
    return GateCheck.unknown(f"Tag {tag}", f"No evaluation in the run has the tag {quoted(tag)}.{nearest}")


def _tag(results: RunResults, tag: str) -> GateCheck:
    name, tagged = f"Tag {tag}", results.by_tag[tag]
    of_all = f"of {counted(len(tagged), 'evaluation')} tagged {quoted(tag)}"
    imperfect = {digest.evaluation_id for digest in results.digests if digest.verdict != "pass"}
    if failed := [results.label(id_) for id_ in tagged if results.tallies[id_].failed]:
        return GateCheck.failed(name, f"{len(failed)} {of_all} failed: {some(failed)}.")
    if unjudged := [results.label(id_) for id_ in tagged if id_ in imperfect]:
        return GateCheck.unknown(
            name, f"{len(unjudged)} {of_all} had a result with no verdict: {some(unjudged)}."
        )
    if gone := sorted(imperfect & results.deleted):
        return GateCheck.unknown(
            name, f"Deleted since the run, so with unknown tags, and did not pass: {some(gone)}."
        )
    return GateCheck.passed(name, f"{len(tagged)} {of_all} passed.")


def _latency(results: RunResults, most: float) -> Iterator[GateCheck]:
    """Goldens and scenarios apart: scenarios are sampled, so pooled they would weigh too little."""
    latency = analyze(results)

    def within(name: str, turns: Timing, noun: str, remark: str) -> GateCheck:
        reason = f"The p90 of {counted(turns.n, noun)} is {turns.p90:g} s; at most {most:g} s allowed."
        return GateCheck.passed_if(name, turns.p90 <= most, sentences(reason, remark))

    if results.counts_speech:
        yield GateCheck.unknown("Latency", NO_PERCEIVED_LATENCY)
    elif latency.turns:
        remarks = results.as_perceived, "" if latency.scenario_turns else results.untimed
        yield within("Latency", latency.turns, "turn", sentences(*remarks))
    if results.timing_failed:
        yield GateCheck.unknown(
            "Scenario latency", "The conversations could not be read to time their turns."
        )
    elif latency.scenario_turns:
        yield within("Scenario latency", latency.scenario_turns, "scenario turn", results.untimed)
    elif not latency.turns:
        yield GateCheck.unknown("Latency", "No turn was timed.")
