"""Comparing two runs, by outcome and by latency."""

from ces_mcp import names
from ces_mcp.jobs.compare.comparison import Comparison, comparison_in
from ces_mcp.session import Session
from ces_mcp.sources.runs.baselines import previous_run
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.workspace import RunName


async def compare_runs(session: Session, candidate: RunName, baseline: RunName = "") -> Comparison:
    """Without a baseline, it takes the previous comparable run."""
    session.resolver.place(names.RUN, baseline, candidate)
    new = await session.sources.open_run(candidate)
    old = await session.sources.open_run(baseline) if baseline else await previous_run(new)
    found = comparison_in(await read_evidence(new, old, Wanted.NOTHING_MORE), session.journal.warn)
    assert found
    return found
