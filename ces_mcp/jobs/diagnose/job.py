"""Diagnosing a run: its failures, their past, and the edits behind them."""

from ces_mcp import names
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.diagnosis import diagnosis_of
from ces_mcp.session import Session
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.workspace import RunName


async def diagnose_run(session: Session, run: RunName = "", baseline: RunName = "") -> Diagnosis:
    session.resolver.place(names.RUN, run, baseline)
    opened, since_then = await session.sources.choose_run(run)
    found = diagnosis_of(
        await read_evidence(
            opened, await session.sources.open_run(baseline) if baseline else None, Wanted.PAST
        )
    )
    found.since_then = since_then
    return found
