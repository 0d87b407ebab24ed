"""The `diagnose` job."""

from ces_mcp.jobs.arguments import Baseline, FullRun
from ces_mcp.jobs.diagnose.answer import Diagnosis, NextStep
from ces_mcp.jobs.diagnose.diagnosis import diagnosis_of
from ces_mcp.registry.job import AsCommand, AsTool, Heading, job
from ces_mcp.session import Session
from ces_mcp.sources.runs.evidence import Wanted, read_evidence

MOST_DIFF = 16_000


@job(
    tool=AsTool(
        "diagnose_evaluation_run",
        "Why did a run fail? Start here. One short answer: a headline, then each problem (new, ongoing or flaky), "
        "whether to fix the agent, the test or the platform, an example, and the suspect edits with file and line.",
    ),
    command=AsCommand(Heading.FAILURES, brief_json=True),
)
async def diagnose(session: Session, run: FullRun = "", *, baseline: Baseline = "") -> Diagnosis:
    """Say why a run failed, down to the edit. Start here.

    RUN is a full name, a snapshot file or, with --app, an id, a display name, `latest` or
    `latest:DATASET`. The default is the newest full run, and not a rerun of a few tests.
    """
    opened, since_then = await session.sources.choose_run(run)
    named = await session.sources.open_run(baseline) if baseline else None
    found = diagnosis_of(await read_evidence(opened, named, Wanted.PAST | Wanted.CAUSES))
    found.since_then, found.snapshot = since_then, str(opened.source.provenance.snapshot or "")
    if named and (file := named.source.provenance.snapshot) and not found.snapshot:
        # No tool opens a file, and the baseline's run may be gone.
        from_file = NextStep.diff_from_file(str(file), opened.run.name)
        by_name = NextStep.diff(named.run.name, opened.run.name)
        found.next = [from_file if step == by_name else step for step in found.next]
    found.is_sample = session.settings.demo
    return found.with_diff(MOST_DIFF)
