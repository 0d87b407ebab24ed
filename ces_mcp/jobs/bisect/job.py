"""Finding the first saved version on which an evaluation fails, by running it."""

from math import ceil, log2
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.jobs.bisect.answer import Bisection
from ces_mcp.jobs.bisect.ends import seen_in_runs, versions_to_search
from ces_mcp.jobs.bisect.halving import Halving
from ces_mcp.models.base import Json
from ces_mcp.registry.job import Arg, AsCommand, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.writes.reruns import (
    AFRESH,
    NAME_THE_TOOLS,
    Channel,
    ToolCalls,
    like,
    run_config,
    with_tools_told,
)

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
    versions = await versions_to_search(session.resolver, source, seen, good, bad, label)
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
