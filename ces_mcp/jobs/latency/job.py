"""The `latency` job."""

import asyncio

from ces_mcp import names
from ces_mcp.analysis.runs.latency import Latency, analyze
from ces_mcp.sources.runs.conversations import time_turns
from ces_mcp.sources.session import RunName, Session


async def analyze_latency(session: Session, run: RunName, baseline: RunName = "") -> Latency:
    session.place(names.RUN, run, baseline)
    opened = [await session.open_run(name) for name in (run, baseline) if name]
    contexts = [await each.context() for each in opened]
    sides = await asyncio.gather(
        *(each.read(context) for each, context in zip(opened, contexts, strict=True))
    )
    for each, results in zip(opened, sides, strict=True):
        await time_turns(each.source, results)
    return analyze(*sides)
