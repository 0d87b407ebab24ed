"""Finding the first saved version on which an evaluation fails, by running it."""

from contextlib import suppress
from datetime import UTC, datetime
from math import ceil, log2
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.errors import ApiError, ArgumentError
from ces_mcp.jobs.bisect.answer import Bisection, Version
from ces_mcp.jobs.bisect.earlier_runs import Seen, seen_in_runs
from ces_mcp.jobs.bisect.halving import Halving
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological, stamp
from ces_mcp.registry.job import Arg, AsCommand, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.resolver import Resolver
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.writes.reruns import (
    AFRESH,
    NAME_THE_TOOLS,
    Channel,
    ToolCalls,
    like,
    run_config,
    with_tools_told,
)

DRAFT = "draft"
LEAST_REPEATS = 3
"""With one, a chance failure would send the search the wrong way."""


@job(effect=Effect.WRITE, command=AsCommand(Heading.FAILURES))
async def bisect(
    session: Session,
    evaluation: Annotated[str, Ref(names.EVALUATION)],
    *,
    good: Annotated[str, Arg("Default: where recent runs last show it passing", metavar="VERSION")] = "",
    bad: Annotated[str, Arg("A version, or `draft`. Default: where it last failed", metavar="VERSION")] = "",
    run_count: Annotated[
        int | None, Field(ge=1), Arg(f"Repeats on each version. Default: at least {LEAST_REPEATS}")
    ] = None,
    channel: Annotated[Channel | None, Arg("Default: as in the run that failed")] = None,
    tool_calls: Annotated[ToolCalls | None, Arg("Default: as in the run that failed")] = None,
    timeout: Annotated[float, Field(ge=0), Arg("For each run")] = 3600,
) -> Bisection:
    """Find the first saved version on which EVALUATION fails, by running it. Needs --allow-write.

    It exits 0 when it has found the version, or that the cause is outside the app, and 3 when it cannot tell.
    """
    config = run_config(channel, tool_calls)
    name = await session.resolver.resolve(evaluation, names.EVALUATION)
    source = session.sources.live(names.parent_of(name))
    test = await source.get(names.EVALUATION, name, "displayName,scenario")
    label = str(test.get("displayName") or names.id_of(name))
    seen = await seen_in_runs(source, names.id_of(name), config)
    versions = await _versions(session.resolver, source, seen, good, bad, label)
    request: Json = {"evaluations": [name], "runCount": run_count, "config": config} | AFRESH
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
    found = await Halving(session, source, request, label, timeout).between(versions, most)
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
