"""Comparing two runs, by outcome and by latency."""

from ces_mcp import names
from ces_mcp.jobs.compare.comparison import Comparison, compare
from ces_mcp.sources.runs.baselines import edits_between, previous_run, read_both, warn_if_older
from ces_mcp.sources.session import RunName, Session


async def compare_runs(session: Session, candidate: RunName, baseline: RunName = "") -> Comparison:
    """Without a baseline, it takes the previous comparable run."""
    session.place(names.RUN, baseline, candidate)
    new = await session.open_run(candidate)
    old = await session.open_run(baseline) if baseline else await previous_run(new)
    await new.prepare_sample()
    edits = await edits_between(old, new)
    await warn_if_older(old, new, edits)
    return compare(*await read_both(old, new), edits or ())
