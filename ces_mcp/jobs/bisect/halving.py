"""Running an evaluation on one version after another, each time halving those that are left."""

from ces_mcp import names
from ces_mcp.analysis.edits.changes import changes
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.suspects import Ranking
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.results.findings import detail
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.runs.run import TRIAL, Tally
from ces_mcp.errors import CesMcpError
from ces_mcp.jobs.bisect.answer import Bisection, Trial, Version
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.runs.edits import edits_between_versions
from ces_mcp.sources.source import Source
from ces_mcp.wording import sentences
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.running import start_run, started_name


class Halving:
    def __init__(self, session: Session, source: Source, request: Json, label: str, timeout: float) -> None:
        self._session = session
        self._source, self._request, self._label, self._timeout = source, request, label, timeout
        self._trials: list[Trial] = []
        self._symptoms: Symptoms | None = None
        """How the evaluation failed on the oldest bad version so far."""

    async def between(self, versions: list[Version], most: int) -> Bisection:
        good, bad = 0, len(versions) - 1
        for position, expected in ((good, "good"), (bad, "bad")):
            if (trial := await self._try(versions[position], most)).outcome != expected:
                return self._stopped(trial, "")
        while bad - good > 1:
            middle = (good + bad) // 2
            trial = await self._try(versions[middle], most)
            if trial.outcome not in ("good", "bad"):
                return self._stopped(
                    trial, f" It broke after {versions[good]} and no later than {versions[bad]}."
                )
            good, bad = (middle, bad) if trial.outcome == "good" else (good, middle)
        return await self._found(versions[good], versions[bad])

    async def _try(self, version: Version, most: int) -> Trial:
        session = self._session
        request = self._request | {
            "appVersion": version.name,
            "displayName": f"{TRIAL} {self._label} on {version}"[:120],
        }
        try:
            operation = started_name(
                session, await start_run(session, self._source.app, request), names.RUN, self._source.app
            )
            state = await follow_run(
                session.sources, operation, self._timeout, off_the_clock=True, just_started=True
            )
            if not (state.complete and state.name):
                raise CesMcpError(state.error or "The run did not finish in time.")
            trial = self._judged(version, await (await session.sources.open_run(state.name)).read())
        except CesMcpError as error:
            # What the earlier runs showed was paid for, so it is still reported.
            if not self._trials:
                raise
            trial = Trial(version=version, outcome="no_verdict", passed=str(Tally()), detail=str(error))
        self._trials.append(trial)
        session.journal.tell(f"Run {len(self._trials)} of at most {most}: {version} passed {trial.passed}.")
        return trial

    def _judged(self, version: Version, results: RunResults) -> Trial:
        tally = next(iter(results.tallies.values()), Tally())
        findings = (digest.findings[0] for digest in results.digests if digest.findings)
        first = next(findings, None)
        trial = Trial(version=version, outcome="no_verdict", passed=str(tally), run=results.run.name)
        unread = () if results.complete else results.lacking
        trial.detail = f"{first.cause}: {detail(first)}" if first else sentences(results.error, *unread)
        if tally.judged and results.run.state == "COMPLETED":
            trial.outcome = "good" if not tally.failed else "mixed" if tally.passed else "bad"
        if trial.outcome == "bad":
            failure = next(filter(None, map(results.typical_failure, results.tallies)), None)
            self._symptoms = (
                Symptoms.of(failure, results.context.evaluation(failure.evaluation_id)) if failure else None
            )
        return trial

    def _stopped(self, trial: Trial, so_far: str) -> Bisection:
        answer = Bisection(outcome="inconclusive", reason="", evaluation=self._label, trials=self._trials)
        match trial.outcome:
            case "bad":
                answer.outcome = "outside_the_app"
                answer.reason = (
                    f"It fails today on the good version, {trial.version}, too. So the cause is outside the app: "
                    "the test itself, the model, a backend or the judge."
                )
            case "good":
                answer.outcome = "not_reproduced"
                answer.reason = (
                    f"It passes today on the bad version, {trial.version}. Try a higher --run-count."
                )
            case "mixed":
                answer.outcome = "mixed"
                answer.reason = f"It passed {trial.passed} on {trial.version}: neither good nor bad.{so_far}"
            case _:
                answer.reason = f"The run on {trial.version} gave no verdict. {trial.detail}{so_far}"
        return answer

    async def _found(self, good: Version, bad: Version) -> Bisection:
        edits = await edits_between_versions(self._source, good.id, bad.id) or Edits()
        leads = {self._label: Ranking(edits).leads(self._symptoms)} if self._symptoms else {}
        return Bisection(
            outcome="found",
            reason=f"It passes on {good} and fails on {bad}, the next version.",
            evaluation=self._label,
            first_bad=bad,
            last_good=good,
            changes=changes(edits, leads),
            trials=self._trials,
        )
