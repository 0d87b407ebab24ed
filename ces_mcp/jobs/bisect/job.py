"""Finding the first saved version on which an evaluation fails, by running it."""

from contextlib import suppress
from datetime import UTC, datetime
from math import ceil, log2
from typing import Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.analysis.edits.changes import Change, changes
from ces_mcp.analysis.edits.suspects import Ranking
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.results.findings import detail
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import TRIAL, Tally
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.errors import ApiError, ArgumentError, CesMcpError
from ces_mcp.jobs.bisect.earlier_runs import Seen, seen_in_runs
from ces_mcp.models.base import Json, Report
from ces_mcp.models.times import chronological, stamp
from ces_mcp.session import Session
from ces_mcp.sources.resolver import Resolver
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.wording import sentences
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.reruns import AFRESH, NAME_THE_TOOLS, like, with_tools_told
from ces_mcp.writes.running import start_run, started_name

DRAFT = "draft"
LEAST_REPEATS = 3
"""With one, a chance failure would send the search the wrong way."""


class Version(Report):
    name: str = ""
    """Empty for the draft."""
    display_name: str
    create_time: str = ""

    @property
    def id(self) -> str:
        return names.id_of(self.name)

    def __str__(self) -> str:
        """Display names repeat, so the id goes with it."""
        return self.display_name if self.id in ("", self.display_name) else f"{self.display_name} ({self.id})"


class Trial(Report):
    version: Version
    outcome: Literal["good", "bad", "mixed", "no_verdict"]
    passed: str
    detail: str = ""
    run: str = ""


class Bisection(Answer):
    outcome: Literal["found", "outside_the_app", "not_reproduced", "mixed", "inconclusive"]
    reason: str
    evaluation: str
    first_bad: Version | None = None
    last_good: Version | None = None
    changes: list[Change] = Field(default_factory=list)
    """The edits between those two, the suspects first."""
    trials: list[Trial]


async def bisect(
    session: Session,
    evaluation: str,
    *,
    good: str = "",
    bad: str = "",
    run_count: int | None = None,
    config: Json | None = None,
    timeout: float = 3600,
) -> Bisection:
    session.require(Effect.WRITE, "Bisecting, which starts runs,")
    if run_count is not None and run_count < 1:
        raise ArgumentError("--run-count: give 1 or more.")
    session.resolver.place(names.EVALUATION, evaluation)
    name = await session.resolver.resolve(evaluation, names.EVALUATION)
    source = session.sources.live(names.parent_of(name))
    test = await source.get(names.EVALUATION, name, "displayName,scenario")
    label = str(test.get("displayName") or names.id_of(name))
    seen = await seen_in_runs(source, names.id_of(name), config or {})
    versions = await _versions(session.resolver, source, seen, good, bad, label)
    request: Json = {"evaluations": [name], "runCount": run_count, "config": config or {}} | AFRESH
    how = "the app's settings" + ("" if TOOL_CALLS in request["config"] else ", so perhaps real tools")
    setup = None
    if seen.model:
        earlier = await with_tools_told(
            OpenRun(source, await source.run(seen.model.name)), source, [names.id_of(name)]
        )
        request = await like(earlier, source, request, NAME_THE_TOOLS)
        setup = earlier.run.setup.given(request["config"])
        how = f"the settings of {seen.model.title} ({setup})"
    # Google plays a golden once, and a scenario five times.
    if not (run_count or request.get("personaRunConfigs")) and (
        request.get("runCount") or "scenario" not in test
    ):
        request["runCount"] = max(request.get("runCount") or 1, LEAST_REPEATS)
    most = 2 + ceil(log2(len(versions) - 1))
    session.journal.tell(
        f"There are {len(versions)} versions from {versions[0]} to {versions[-1]}. This starts at most {most} runs "
        f"of {label}, with {how}."
    )
    found = await _Search(session, source, request, label, timeout).between(versions, most)
    if found.outcome == "outside_the_app" and not good and (doubt := seen.doubt(setup)):
        found.outcome = "inconclusive"
        found.reason = (
            f"It fails on {versions[0]} too, {doubt}. Name a version on which it passed with --good."
        )
    return found


async def _versions(
    resolver: Resolver, source: Source, seen: Seen, good: str, bad: str, label: str
) -> list[Version]:
    """From the good end to the bad. A version that a run used may be missing from the list, so ends are read by id."""

    def version(item: Json) -> Version:
        name = f"{source.app}/versions/{names.id_of(str(item.get('name')))}"
        return Version(
            name=name,
            display_name=item.get("displayName") or names.id_of(name),
            create_time=item.get("createTime", ""),
        )

    async def end(text: str) -> Version:
        if text == DRAFT:
            return Version(display_name=DRAFT, create_time=stamp(datetime.now(UTC)))
        if names.is_id(text):
            with suppress(ApiError):
                return version(await source.get(names.VERSION, f"{source.app}/versions/{text}", fields))
        name = await resolver.resolve(text, names.VERSION)
        if not names.is_under(name, source.app):
            raise ArgumentError(f"{name} is not in {source.app}, which holds the evaluation.")
        return version(await source.get(names.VERSION, name, fields))

    fields = "name,displayName,createTime"
    saved = sorted([version(item) async for item in source.items(names.VERSION, fields)], key=_time)
    if not (bad or seen.failed or good):
        raise ArgumentError(f"No recent run shows {label} failing. Name the ends with --good and --bad.")
    last = await end(bad or (seen.failed and seen.failed.version_id) or DRAFT)
    if good or (seen.passed and seen.passed.version_id):
        first = await end(good or (seen.passed.version_id if seen.passed else ""))
    else:
        # It passed on the draft, and the newest version saved before then is the nearest to that.
        before = [each for each in saved if seen.passed and _time(each) <= seen.passed.started]
        if not before:
            raise ArgumentError(
                f"No recent run shows {label} passing every repeat since a version was saved. "
                "Name the good version with --good."
            )
        first = before[-1]
    if _time(first) >= _time(last) or first.name == last.name:
        raise ArgumentError(
            f"The good version, {first}, is not older than the bad one, {last}, so there is nothing between them to "
            "search. Name other ends with --good and --bad. If it passed and failed on one version, it is flaky "
            "or the cause is outside the app."
        )
    return [first, *(each for each in saved if _time(first) < _time(each) < _time(last)), last]


def _time(version: Version) -> float:
    return chronological(version.create_time)


class _Search:
    def __init__(self, session: Session, source: Source, request: Json, label: str, timeout: float) -> None:
        self._session = session
        self._source, self._request, self._label, self._timeout = source, request, label, timeout
        self._trials: list[Trial] = []
        self._failure: RunResults | None = None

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
            self._failure = results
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
        edits = await self._source.changelog.edits(good.create_time, bad.create_time, (good.id, bad.id)) or []
        leads = {}
        for id_ in self._failure.tallies if self._failure else ():
            if self._failure and (failure := self._failure.typical_failure(id_)):
                symptoms = Symptoms.of(failure, self._failure.context.evaluation(id_))
                leads[self._label] = Ranking(edits).leads(symptoms)
        return Bisection(
            outcome="found",
            reason=f"It passes on {good} and fails on {bad}, the next version.",
            evaluation=self._label,
            first_bad=bad,
            last_good=good,
            changes=changes(edits, leads),
            trials=self._trials,
        )
