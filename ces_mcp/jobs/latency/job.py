"""The `latency` job."""

import asyncio
from typing import Annotated

from ces_mcp import names
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.named_states import place_beside
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.baselines import PREVIOUS, previous_run
from ces_mcp.sources.runs.turns import time_turns
from ces_mcp.sources.workspace import RunName


@job(
    tool=AsTool(
        "analyze_evaluation_latency",
        "Say where a run's time went: p50 and p90 for turns and each tool, model, callback and guardrail, the "
        "slowest turns, and what slowed.",
    ),
    command=AsCommand(Heading.FAILURES),
)
async def latency(
    session: Session,
    run: Annotated[
        RunName, Ref(names.RUN), Arg("A run's id, display name or full name", key="name")
    ] = LATEST,
    *,
    baseline: Annotated[RunName, Arg("A run or `previous`, to show what became slower", metavar="RUN")] = "",
) -> Latency:
    """Show where a run's time went.

    RUN is as for `diagnose`, and `latest` by default.
    """
    place_beside(session.sources, run, baseline)
    opened = [await session.sources.open_run(run)]
    if baseline:
        opened.append(
            await (previous_run(opened[0]) if baseline == PREVIOUS else session.sources.open_run(baseline))
        )
    contexts = [await each.context() for each in opened]
    sides = await asyncio.gather(
        *(each.read(context) for each, context in zip(opened, contexts, strict=True))
    )
    timed = [await time_turns(each.source, results) for each, results in zip(opened, sides, strict=True)]
    return analyze(*(each.results for each in timed))
