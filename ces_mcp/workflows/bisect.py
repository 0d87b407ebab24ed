"""Finding the first saved version on which an evaluation fails, by running it."""

from contextlib import aclosing, suppress
from itertools import dropwhile
from math import ceil, log2
from typing import Literal, NamedTuple

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.analysis.changes import Change, changes
from ces_mcp.analysis.findings import detail
from ces_mcp.analysis.run_results import RunResults
from ces_mcp.analysis.suspects import Ranking
from ces_mcp.analysis.symptoms import Symptoms
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.run import TRIAL, Run, Tally
from ces_mcp.domain.setup import Setup
from ces_mcp.domain.timeline import Cell
from ces_mcp.errors import ApiError, ArgumentError, CesMcpError
from ces_mcp.models.base import Json, Report
from ces_mcp.models.times import chronological, moment_of
from ces_mcp.sources.results import OpenRun
from ces_mcp.sources.session import Session
from ces_mcp.sources.source import Source
from ces_mcp.wording import sentences
from ces_mcp.workflows.baselines import MAX_RUNS_SEARCHED, RUNS_OUT_OF_ORDER
from ces_mcp.workflows.history import own_tally
from ces_mcp.workflows.reruns import AFRESH, TOOL_CALLS, like, with_tools_told
from ces_mcp.workflows.running import follow_run, start_run, started_name

DRAFT = "draft"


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


class _Seen(NamedTuple):
    """The run of the newest state on which the evaluation failed, and of the last before it on which it passed."""

    failed: Run | None
    passed: Run | None

    def doubt(self, config: Json) -> str:
        """Why the good end may never have passed as it is now run, if it may not."""
        if not (self.failed and self.passed and self.passed.version_id):
            return "which only stands in for the draft on which it last passed"
        if self.passed.setup != self.failed.setup.given(config):
            return f"where it passed only with another set-up ({self.passed.setup})"
        return ""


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
    session.place(names.EVALUATION, evaluation)
    name = await session.resolver.resolve(evaluation, names.EVALUATION)
    source = session.source(names.parent_of(name))
    label = str(
        (await source.get(names.EVALUATION, name, "displayName")).get("displayName") or names.id_of(name)
    )
    seen, settings_from = await _history(source, names.id_of(name), config or {})
    versions = await _versions(source, seen, good, bad, label)
    request: Json = {"evaluations": [name], "runCount": run_count, "config": config or {}} | AFRESH
    how = "the app's settings" + ("" if TOOL_CALLS in request["config"] else ", so perhaps real tools")
    if settings_from:
        earlier = OpenRun(source, await source.run(settings_from.name))
        earlier = await with_tools_told(earlier, source, [names.id_of(name)])
        request = await like(earlier, source, request, "Give --tool-calls real or fake.")
        how = f"the settings of {settings_from.title} ({earlier.run.setup.given(request.get('config', {}))})"
    most = 2 + ceil(log2(len(versions) - 1))
    session.tell(
        f"There are {len(versions)} versions from {versions[0]} to {versions[-1]}. This starts at most {most} runs "
        f"of {label}, with {how}."
    )
    found = await _Search(source, request, label, timeout).between(versions, most)
    if found.outcome == "outside_the_app" and not good and (doubt := seen.doubt(config or {})):
        found.outcome = "inconclusive"
        found.reason = (
            f"It fails on {versions[0]} too, {doubt}. Name a version on which it passed with --good."
        )
    return found


async def _history(source: Source, id_: str, config: Json) -> tuple[_Seen, Run | None]:
    """Also returns the run whose settings to use: the one that failed or, with none, the last that tried."""
    cells = await _recent_cells(source, id_, config)
    # Runs with the set-up that was asked for tell most, but any tell where to look.
    failures = [cell.run for cell in cells if cell.tally.failed]
    newest = max(failures, key=lambda run: run.setup.given(config) == run.setup, default=None)
    if not newest:
        return _Seen(None, None), cells[0].run if cells else None
    by_state = sorted(cells, key=lambda cell: cell.run.place, reverse=True)
    failed, *before = dropwhile(
        lambda cell: not (cell.tally.failed and cell.run.setup == newest.setup), by_state
    )
    passes = [cell.run for cell in before if cell.tally.passed and not cell.tally.failed]
    return _Seen(failed.run, max(passes, key=lambda run: run.setup == newest.setup, default=None)), failed.run


async def _recent_cells(source: Source, id_: str, config: Json) -> list[Cell]:
    """Newest first, to some way beyond a pass that came before a failure."""
    found: list[tuple[Run, Tally]] = []
    broke_in: Setup | None = None
    end, searched = MAX_RUNS_SEARCHED, 0
    async with aclosing(source.runs()) as runs:
        async for run in runs:
            searched += 1
            # A run that was cancelled or broke down may have no counts.
            tallies = dict.fromkeys(run.requested, Tally()) | run.tallies
            for tally in (await own_tally(source, id_, tallies)).values():
                found.append((run, tally))
                if tally.failed and run.setup.given(config) == run.setup:
                    broke_in = broke_in or run.setup
                elif tally.passed and run.setup == broke_in:
                    end = min(end, searched + RUNS_OUT_OF_ORDER)
            if searched == end:
                break
    placed = await source.timeline.placed([run for run, _ in found])
    return [Cell(n, run, found[n][1]) for n, run in enumerate(placed)]


async def _versions(source: Source, seen: _Seen, good: str, bad: str, label: str) -> list[Version]:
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
            return Version(display_name=DRAFT, create_time=f"{moment_of('0m'):%Y-%m-%dT%H:%M:%S.%fZ}")
        if names.is_id(text):
            with suppress(ApiError):
                return version(await source.get(names.VERSION, f"{source.app}/versions/{text}", fields))
        name = await source.session.resolver.resolve(text, names.VERSION)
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
    def __init__(self, source: Source, request: Json, label: str, timeout: float) -> None:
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
        session = self._source.session
        request = self._request | {
            "appVersion": version.name,
            "displayName": f"{TRIAL} {self._label} on {version}"[:120],
        }
        try:
            operation = started_name(
                session, await start_run(session, self._source.app, request), names.RUN, self._source.app
            )
            state = await follow_run(session, operation, self._timeout, off_the_clock=True, just_started=True)
            if not (state.complete and state.name):
                raise CesMcpError(state.error or "The run did not finish in time.")
            trial = self._judged(version, await (await session.open_run(state.name)).read())
        except CesMcpError as error:
            # What the earlier runs showed was paid for, so it is still reported.
            if not self._trials:
                raise
            trial = Trial(version=version, outcome="no_verdict", passed=str(Tally()), detail=str(error))
        self._trials.append(trial)
        session.tell(f"Run {len(self._trials)} of at most {most}: {version} passed {trial.passed}.")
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
