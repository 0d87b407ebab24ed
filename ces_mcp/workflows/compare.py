"""Comparing two runs, by outcome and by latency."""

import asyncio

from ces_mcp import names
from ces_mcp.analysis.comparison import Comparison, compare
from ces_mcp.analysis.latency import Latency, analyze
from ces_mcp.sources.conversations import time_turns
from ces_mcp.sources.session import RunName, Session
from ces_mcp.workflows.baselines import edits_between, previous_run, read_both, warn_if_older


async def compare_runs(session: Session, candidate: RunName, baseline: RunName = "") -> Comparison:
    """Without a baseline, it takes the previous comparable run."""
    session.place(names.RUN, baseline, candidate)
    new = await session.open_run(candidate)
    old = await session.open_run(baseline) if baseline else await previous_run(new)
    await new.prepare_sample()
    edits = await edits_between(old, new)
    await warn_if_older(old, new, edits)
    return compare(*await read_both(old, new), edits or ())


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
