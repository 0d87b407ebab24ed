"""The gate for a run of CX Agent Studio: start it, wait, retry, judge and save it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

from ces_mcp import names
from ces_mcp.analysis.decision import Decision, unknown
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.redaction import blanked
from ces_mcp.domain.runs.run import FINISHED, Run
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.comparison import compare
from ces_mcp.jobs.coverage.job import run_coverage
from ces_mcp.jobs.diagnose.diagnosis import diagnose
from ces_mcp.jobs.gate.answer import GateResult
from ces_mcp.jobs.gate.checks import RunEvidence, is_whole, judge, must_pass
from ces_mcp.jobs.gate.edited_tests import EditedTest, edited_tests
from ces_mcp.jobs.gate.exempted_tests import suite_changes
from ces_mcp.jobs.gate.flakes import after_retries, dips
from ces_mcp.jobs.gate.options import PREVIOUS, GateOptions
from ces_mcp.jobs.gate.regressions import not_run
from ces_mcp.jobs.gate.retries import retry_failed, with_retry_passes
from ces_mcp.jobs.gate.rules import Rules, known_failures
from ces_mcp.jobs.gate.start import start
from ces_mcp.jobs.report.job import ReportContent, read_for_gate, read_for_page
from ces_mcp.jobs.snapshot.job import Recording, recording
from ces_mcp.sources.resolver import is_latest
from ces_mcp.sources.runs.baselines import previous_run, ran_an_older_state
from ces_mcp.sources.runs.conversations import time_turns
from ces_mcp.sources.runs.full_runs import wider_failed_run
from ces_mcp.sources.runs.results import OpenRun
from ces_mcp.sources.session import RunName, Session
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.running import follow_run


class RunGate:
    def __init__(self, session: Session, reading: Session, options: GateOptions) -> None:
        """It writes through `session`, and reads what it shows through `reading`, which may redact."""
        self._session, self._reading, self._options = session, reading, options
        self._suite: set[str] | None = None
        """The ids of the evaluations of the folder that was pushed."""
        self._overwritten: set[str] | None = set()
        self._wider: Run | None = None
        self._keeps_baseline = ""
        """Why the run, even if it passes, must not take the baseline's place."""

    async def judge(self, run: RunName) -> GateResult:
        session, options = self._session, self._options
        # A named baseline comes first: `latest` is then the run before this one, and a wrong name costs no run.
        baseline = await self._named_baseline()
        is_unnamed, push = isinstance(run, str) and is_latest(run), None
        if options.start:
            run, baseline, push = await start(session, options, baseline)
            self._suite = set(map(names.id_of, push.evaluations())) if push else None
        deadline, failure = monotonic() + options.timeout, ""
        if not session.snapshot_path(run):
            name = str(run) if options.start else await session.resolver.resolve(str(run), names.RUN)
            state = await follow_run(
                self._reading, name, options.timeout, off_the_clock=True, just_started=options.start
            )
            run = state.name or name
            failure = state.error if state.complete and state.state not in FINISHED else ""
        if failure or names.OPERATION.matches(str(run)):
            return self._not_begun(str(run), failure)
        opened = await self._reading.open_run(run)
        self._wider = await wider_failed_run(opened) if is_unnamed else None
        rules = self._rules_for(opened)
        retries = (
            await retry_failed(
                session, opened, rules, options.retry_failed, deadline, just_started=options.start
            )
            if options.retry_failed
            else []
        )
        if push:
            self._overwritten = await session.optional("the suite again", push.overwritten())
        if options.baseline == PREVIOUS:
            with suppress(ArgumentError):
                baseline = await previous_run(opened)
        baseline = baseline and await with_retry_passes(baseline)
        if not options.snapshot:
            return await self._verdict(opened, baseline, retries)
        async with recording(opened, options.snapshot) as begun:
            result = await self._verdict(begun.opened, baseline, retries)
            await self._save(begun, result)
        return result

    async def _named_baseline(self) -> OpenRun | None:
        name = self._options.baseline
        if not name or name == PREVIOUS:
            return None
        if self._options.replaces_baseline and not Path(name).exists():  # noqa: ASYNC240
            self._session.warn(f"There is no baseline at {name} yet, so the run is judged without one.")
            return None
        return await self._reading.open_run(name)

    def _not_begun(self, name: str, failure: str) -> GateResult:
        evidence = RunEvidence.not_begun(name)
        decision = Decision.of([unknown("Run", failure)]) if failure else judge(evidence, self._options.rules)
        self._warn_unsaved("the run is not whole")
        return GateResult.decided(ReportContent(evidence, decision, self._session.origin))

    async def _verdict(
        self, opened: OpenRun, baseline: OpenRun | None, retries: list[RunResults]
    ) -> GateResult:
        options, rules = self._options, self._rules_for(opened)
        if options.html:
            content = await read_for_page(opened, baseline)
        else:
            content = await read_for_gate(
                opened, baseline, with_past=bool(options.markdown or options.tolerate_flaky)
            )
        assert isinstance(content.evidence, RunEvidence)
        evidence = _retried(content.evidence, retries)
        past = content.past and replace(content.past, results=evidence.results)
        evidence.overwritten = content.evidence.overwritten = self._overwritten
        evidence.wider, known = self._wider, known_failures(evidence.results, rules)
        if past and options.tolerate_flaky:
            excused = {each.evaluation_id for each in known if each.standing == "excused"}
            evidence.flakes += dips(past, never=must_pass(evidence.results, rules) | excused)
        # Timing turns costs reads of conversations. The page has already timed the run's own.
        if options.max_p90 and (retries or not options.html):
            await time_turns(opened.source, evidence.results)
        # The app keeps its copy of a test that was deleted from the suite.
        if self._suite is not None and (content.coverage or options.min_coverage is not None):
            content.coverage = evidence.coverage = await run_coverage(
                opened.source, evidence.results, self._suite
            )
        elif options.min_coverage is not None:
            evidence.coverage = content.coverage or await run_coverage(opened.source, evidence.results)
        edited = await self._since_the_baseline(evidence, opened, baseline) if baseline else []
        # The page shows the first attempt, and marks what was excused.
        content.decision, content.evidence.flakes = judge(evidence, rules), evidence.flakes
        result = GateResult.decided(content)
        result.flaky, result.known_failures, result.edited = evidence.flakes, known, edited
        result.not_run = not_run(evidence.comparison) if evidence.comparison else []
        result.retries = [retry.run.name for retry in retries]
        result.diagnosis = diagnose(past) if past and options.markdown else None
        return result

    async def _since_the_baseline(
        self, evidence: RunEvidence, opened: OpenRun, baseline: OpenRun
    ) -> list[EditedTest]:
        """Adds what became of the baseline's tests to the evidence, and returns those that were edited."""
        assert evidence.baseline and evidence.comparison
        sides = (baseline.source, evidence.baseline), (opened.source, evidence.results)
        evidence.changes = await suite_changes(*sides, self._suite)
        if lacked := len(not_run(evidence.comparison)) - len(evidence.changes.left):
            self._keeps_baseline = f"this run lacks {counted(lacked, 'evaluation')} that the suite still has"
        elif await ran_an_older_state(baseline, opened):
            self._keeps_baseline = "this run is of an older state of the app"
        return await edited_tests(*sides, evidence.changes.left)

    def _rules_for(self, opened: OpenRun) -> Rules:
        """Tags are masked as they are read. A redacted snapshot's masks have other numbers, and match none."""
        rules, redactor = self._options.rules, self._reading.api.redactor
        if not redactor:
            return rules
        mask = blanked if opened.source.saved_redacted else redactor.text
        return replace(rules, must_pass_tags=tuple(map(mask, rules.must_pass_tags)))

    async def _save(self, begun: Recording, result: GateResult) -> None:
        assert result.content and isinstance(result.content.evidence, RunEvidence)
        if not (result.passed or is_whole(result.content.evidence)):
            self._warn_unsaved("the run is not whole")
        elif self._options.replaces_baseline and not result.passed:
            self._warn_unsaved("it is the baseline, and the gate did not pass")
        elif self._options.replaces_baseline and self._keeps_baseline:
            self._warn_unsaved(f"it is the baseline, and {self._keeps_baseline}")
        else:
            saved = await begun.finish()
            result.snapshot = saved.path if begun.is_accepted else ""
            if not begun.is_accepted:
                self._warn_unsaved("it is a complete snapshot, and some of this run could not be read")
            elif not saved.complete:
                self._session.warn(sentences(f"The snapshot {saved.path} is incomplete.", *saved.lacking))

    def _warn_unsaved(self, why: str) -> None:
        if self._options.snapshot:
            self._session.warn(f"{self._options.snapshot} was not written: {why}.")


def _retried(first: RunEvidence, retries: list[RunResults]) -> RunEvidence:
    """A retry cannot make up for results that were not read."""
    if not (retries and first.results.complete):
        return first
    results, flakes = after_retries(first.results, retries)
    comparison = compare(first.baseline, results) if first.baseline else None
    return RunEvidence(results, first.baseline, comparison, flakes)
