"""The gate for a run of CX Agent Studio: start it, wait, retry, judge and save it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from ces_mcp import names
from ces_mcp.analysis.decision import Decision, GateCheck
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.runs.lineage import Lineage
from ces_mcp.analysis.runs.pooling import usual_setup
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.redaction import blanked
from ces_mcp.domain.runs.run import FINISHED, Run, Tally
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.comparison import comparison_of
from ces_mcp.jobs.coverage.ledger import coverage_in
from ces_mcp.jobs.diagnose.diagnosis import diagnosis_of
from ces_mcp.jobs.gate.answer import GateResult, Ruling
from ces_mcp.jobs.gate.checks import Case, is_whole, judge
from ces_mcp.jobs.gate.edited_tests import EditedTest, edited_tests
from ces_mcp.jobs.gate.exempted_tests import BothRuns, suite_changes
from ces_mcp.jobs.gate.flakes import after_retries, dips
from ces_mcp.jobs.gate.lead import lead_of
from ces_mcp.jobs.gate.noted import failing_notes
from ces_mcp.jobs.gate.opt_ins import Folder, check_of
from ces_mcp.jobs.gate.options import GateOptions
from ces_mcp.jobs.gate.regressions import not_run
from ces_mcp.jobs.gate.retries import retry_failed
from ces_mcp.jobs.gate.rules import Rules, known_failures
from ces_mcp.jobs.gate.start import prepare
from ces_mcp.jobs.gate.tolerance import Tolerance
from ces_mcp.jobs.report_page.outline import Lead, RunContent
from ces_mcp.jobs.snapshot.recording import Recording, recording
from ces_mcp.jobs.tool_tests.answer import ToolTestRun
from ces_mcp.session import Session
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.resolver import is_latest
from ces_mcp.sources.runs.baselines import PREVIOUS, previous_run, ran_an_older_state, with_retry_passes
from ces_mcp.sources.runs.evidence import read_counts, read_evidence
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.full_runs import wider_failed_run
from ces_mcp.sources.runs.turns import time_turns
from ces_mcp.sources.source import Source
from ces_mcp.sources.state_runs import Side, StateRuns, as_baseline_of, open_side
from ces_mcp.sources.workspace import RunName
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.running import launch


class RunGate:
    def __init__(self, session: Session, sources: Sources, options: GateOptions) -> None:
        """It writes through `session`, and reads what it shows from `sources`, which may mask it."""
        self._session, self._sources, self._options = session, sources, options
        self._suite: set[str] | None = None
        """The ids of the evaluations of the folder that was pushed."""
        self._folder = Folder()
        self._tool_tests: ToolTestRun | None = None
        self._overwritten: set[str] | None = set()
        self._wider: Run | None = None
        self._tolerance: Tolerance | None = None
        self._baseline_moves_on = False
        """Whether it is a state that the gate's own runs join, so that to ask twice would excuse any failure."""
        self._keeps_baseline = ""
        """Why the run, even if it passes, must not take the baseline's place."""

    async def judge(self, run: RunName) -> Ruling:
        session, options = self._session, self._options
        session.resolver.place(names.DATASET, options.dataset)
        session.resolver.place(names.EVALUATION, *options.evaluation)
        self._folder = await Folder.open(session, options)
        # A named baseline comes first: `latest` is then the run before this one, and a wrong name costs no run.
        named = await self._named_baseline()
        is_unnamed, push, model = isinstance(run, str) and is_latest(run), None, None
        if options.start:
            request, model, push = await prepare(session, options, named, self._folder.suite)
            self._suite = set(map(names.id_of, (*push.evaluations(), *push.left_out()))) if push else None
        elif not session.workspace.snapshot_path(run):
            run = await session.resolver.resolve(str(run), names.RUN)
            if self._folder.tool_tests:
                await self._sources.store.get(names.RUN, run, "name")
        # Whatever could be refused has been by now, so no tool is called in vain.
        self._tool_tests = await self._folder.run_tool_tests(session)
        run = await launch(session, request) if options.start else run
        deadline, failure = monotonic() + options.timeout, ""
        if not session.workspace.snapshot_path(run):
            state = await follow_run(
                self._sources, str(run), options.timeout, off_the_clock=True, just_started=options.start
            )
            run = state.name or run
            failure = state.error if state.complete and state.state not in FINISHED else ""
        if failure or names.OPERATION.matches(str(run)):
            return self._not_begun(str(run), failure)
        opened = await self._sources.open_run(run)
        self._wider = await wider_failed_run(opened) if is_unnamed else None
        baseline = await self._baseline_of(opened, named, model)
        retries = await self._retries(opened, baseline, deadline) if options.retry_failed else []
        if push:
            self._overwritten = await session.journal.optional("the suite again", push.overwritten())
        if not options.snapshot:
            return await self._verdict(opened, baseline, retries)
        async with recording(self._sources, opened, options.snapshot) as begun:
            ruling = await self._verdict(begun.opened, baseline, retries)
            ruling.result.snapshot = await self._save(begun, ruling)
        return ruling

    async def _named_baseline(self) -> Side | None:
        name = self._options.baseline
        if not name or name == PREVIOUS:
            return None
        if self._options.replaces_baseline and not Path(name).exists():  # noqa: ASYNC240
            self._session.journal.warn(
                f"There is no baseline at {name} yet, so the run is judged without one."
            )
            return None
        return await open_side(self._sources, name)

    async def _baseline_of(
        self, opened: OpenRun, named: Side | None, model: OpenRun | None
    ) -> OpenRun | None:
        """`model` is the run whose set-up a started run took."""
        baseline = model
        if isinstance(named, StateRuns):
            self._baseline_moves_on = not named.state.version or await named.state.was_run_by(opened.run)
        if isinstance(named, StateRuns) and model:
            # Its traces may have shown fake tools, where the list of runs does not.
            listed = next(run for run in named.runs if run.name == model.run.name)
            source, pooled = await named.pooled(usual_setup([named.completed], listed.setup.matches))
            baseline = OpenRun(source, replace(pooled, setup=model.run.setup))
        elif named and not model:
            baseline = await as_baseline_of(named, opened.run)
        elif self._options.baseline == PREVIOUS:
            with suppress(ArgumentError):
                baseline = await previous_run(opened)
        return baseline and await with_retry_passes(baseline)

    async def _retries(self, opened: OpenRun, baseline: OpenRun | None, deadline: float) -> list[RunResults]:
        options, rules = self._options, self._rules_for(opened)
        if options.tolerate_flaky and (opened.run.progress.failed or opened.run.progress.errored):
            self._tolerance = self._tolerance_in(await read_counts(opened, baseline), rules)
        tolerance, most = self._tolerance or Tolerance(), options.retry_failed
        return await retry_failed(
            self._session, opened, rules, tolerance, most, deadline, just_started=options.start
        )

    def _tolerance_in(self, lineage: Lineage, rules: Rules) -> Tolerance:
        if not self._options.tolerate_flaky:
            return Tolerance()
        results = lineage.results
        cells = {
            id_: own
            for id_, own in lineage.cells.items()
            if not rules.excuses(results.context.evaluation(id_))
        }
        must_pass = {id_ for tag in rules.must_pass_tags for id_ in results.by_tag.get(tag, ())}
        tolerance = Tolerance.of(cells, must_pass, can_retry=self._options.retry_failed > 0)
        if tolerance.kind == "fallen":
            self._session.journal.warn(
                "The suite as a whole passes less often than it did, by more than chance. So no failure is put down "
                "to chance, and a failure gets at most one retry, in which every repeat must pass."
            )
        return tolerance

    def _not_begun(self, name: str, failure: str) -> Ruling:
        """For a run that Google has accepted, but not named."""
        evidence = Evidence(Lineage(RunResults(Run(name, "QUEUED"), [])), origin=self._sources.origin)
        case = Case(evidence.results)
        decision = (
            Decision.of([GateCheck.unknown("Run", failure)]) if failure else judge(case, self._options.rules)
        )
        self._warn_unsaved("the run is not whole")
        return Ruling(
            self._result(decision, case.results, summary=case.summary),
            case,
            evidence.origin,
            RunContent(evidence, lead=Lead(decision.headline)),
        )

    def _result(self, decision: Decision, results: RunResults, **more: Any) -> GateResult:
        """Adds the tool tests, and what was left out, to the decision on the run."""
        first = [check_of(self._tool_tests)] if self._tool_tests else []
        whole = Decision.of([*first, *decision.checks, *self._folder.left_out(results)])
        return GateResult(**dict(whole), tool_tests=self._tool_tests, **more)

    async def _verdict(self, opened: OpenRun, baseline: OpenRun | None, retries: list[RunResults]) -> Ruling:
        options, rules = self._options, self._rules_for(opened)
        evidence = await read_evidence(opened, baseline, options.wanted)
        first = Case.of(evidence, self._session.journal.warn, self._suite)
        first = replace(first, wider=self._wider, overwritten=self._overwritten)
        tolerance = self._tolerance or self._tolerance_in(evidence.lineage, rules)
        counting, case = await self._after_retries(evidence, first, retries, tolerance, opened.source)
        case = replace(
            case,
            flakes=[*case.flakes, *dips(first.results, tolerance, case.flakes)],
            retried={
                id_: Tally.sum(retry.tallies.get(id_, Tally()) for retry in retries)
                for id_ in (retries[0].tallies if retries else ())
            },
            notes=failing_notes([first.results, *retries], rules),
        )
        edited: list[EditedTest] = []
        if baseline and counting.named_match:
            both = BothRuns(counting.named_match, baseline.source, opened.source)
            case = replace(case, changes=await suite_changes(both, self._suite))
            self._keeps_baseline = await _why_no_baseline(case, baseline, opened)
            edited = await edited_tests(both, case.changes.left)

        if self._folder.tool_tests:
            case = replace(case, coverage=coverage_in(counting, self._suite, self._folder.tool_tests.tests))
        result = self._result(
            judge(case, rules),
            case.results,
            summary=first.summary,
            flaky=list(case.flakes),
            failing_notes=list(case.notes),
            known_failures=known_failures(case.results, rules),
            retries=[retry.run.name for retry in retries],
            not_run=not_run(case.comparison) if case.comparison else [],
            edited=edited,
            diagnosis=diagnosis_of(counting) if options.markdown else None,
        )
        lead = lead_of(result, first.results, case, rules)
        if not options.html:
            return Ruling(result, first, evidence.origin, lead=lead.sentence)
        # The page shows the first attempt, and marks what was excused.
        diagnosis = result.diagnosis if result.diagnosis and counting is evidence else diagnosis_of(evidence)
        page = RunContent(evidence, diagnosis, first.comparison, case.coverage, lead)
        return Ruling(result, first, evidence.origin, page, lead.sentence)

    async def _after_retries(
        self, evidence: Evidence, first: Case, retries: list[RunResults], tolerance: Tolerance, source: Source
    ) -> tuple[Evidence, Case]:
        """Returns what counts. A retry cannot make up for results that were not read."""
        if not (retries and first.results.complete):
            return evidence, first
        results, flakes = after_retries(first.results, retries, tolerance)
        if self._options.max_p90:
            results, _ = await time_turns(source, results)
        counting = evidence.with_results(results)
        comparison = comparison_of(counting.named_match) if counting.named_match else None
        coverage = coverage_in(counting, self._suite)
        return counting, replace(
            first, results=results, comparison=comparison, coverage=coverage, flakes=flakes
        )

    def _rules_for(self, opened: OpenRun) -> Rules:
        """Tags are masked as they are read. A redacted snapshot's masks have other numbers, and match none."""
        rules = self._options.rules
        if self._baseline_moves_on:
            rules = replace(rules, baseline_excuses=False)
        if not self._sources.is_masked:
            return rules
        mask = blanked if opened.source.provenance.saved_redacted else self._sources.journal.mask
        return replace(rules, must_pass_tags=tuple(map(mask, rules.must_pass_tags)))

    async def _save(self, begun: Recording, ruling: Ruling) -> str:
        """Returns the file's path, if it is written."""
        result, case = ruling.result, ruling.case
        if not (result.passed or (isinstance(case, Case) and is_whole(case))):
            self._warn_unsaved("the run is not whole")
        elif self._options.replaces_baseline and not result.passed:
            self._warn_unsaved("it is the baseline, and the gate did not pass")
        elif self._options.replaces_baseline and self._keeps_baseline:
            self._warn_unsaved(f"it is the baseline, and {self._keeps_baseline}")
        else:
            saved = await begun.finish()
            if not begun.is_accepted:
                self._warn_unsaved("it is a complete snapshot, and some of this run could not be read")
                return ""
            if not saved.complete:
                self._session.journal.warn(
                    sentences(f"The snapshot {saved.path} is incomplete.", *saved.lacking)
                )
            return saved.path
        return ""

    def _warn_unsaved(self, why: str) -> None:
        if self._options.snapshot:
            self._session.journal.warn(f"{self._options.snapshot} was not written: {why}.")


async def _why_no_baseline(case: Case, baseline: OpenRun, opened: OpenRun) -> str:
    """Why the run, even if it passes, must not take the baseline's place. It is empty if it may."""
    if case.comparison and (lacked := len(not_run(case.comparison)) - len(case.changes.left)):
        return f"this run lacks {counted(lacked, 'evaluation')} that the suite still has"
    return "this run is of an older state of the app" if await ran_an_older_state(baseline, opened) else ""
