"""The `latency` job."""

import asyncio
from typing import Annotated

from ces_mcp import names
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.turns import time_turns
from ces_mcp.sources.workspace import RunName


@job(
    tool=AsTool(
        "analyze_evaluation_latency",
        "Say where a run's time went: p50 and p90 for turns and each tool, model, callback and guardrail, the "
        "slowest turns, and the change from a baseline.",
    ),
    command=AsCommand(Heading.FAILURES),
)
async def latency(
    session: Session,
    run: Annotated[
        RunName, Ref(names.RUN), Arg("A run's id, display name or full name", key="name")
    ] = LATEST,
    *,
    baseline: Annotated[
        RunName, Ref(names.RUN), Arg("Also show the change since this run", metavar="RUN")
    ] = "",
) -> Latency:
    """Show where a run's time went.

    RUN is as for `diagnose`, and `latest` by default.
    """
    opened = [await session.sources.open_run(name) for name in (run, baseline) if name]
    contexts = [await each.context() for each in opened]
    sides = await asyncio.gather(
        *(each.read(context) for each, context in zip(opened, contexts, strict=True))
    )
    timed = [await time_turns(each.source, results) for each, results in zip(opened, sides, strict=True)]
    return analyze(*(each.results for each in timed))
