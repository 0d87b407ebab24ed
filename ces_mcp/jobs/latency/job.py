"""The `latency` job."""

import asyncio

from ces_mcp import names
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.session import Session
from ces_mcp.sources.runs.turns import time_turns
from ces_mcp.sources.workspace import RunName


async def analyze_latency(session: Session, run: RunName, baseline: RunName = "") -> Latency:
    session.resolver.place(names.RUN, run, baseline)
    opened = [await session.sources.open_run(name) for name in (run, baseline) if name]
    contexts = [await each.context() for each in opened]
    sides = await asyncio.gather(
        *(each.read(context) for each, context in zip(opened, contexts, strict=True))
    )
    timed = [await time_turns(each.source, results) for each, results in zip(opened, sides, strict=True)]
    return analyze(*(each.results for each in timed))
