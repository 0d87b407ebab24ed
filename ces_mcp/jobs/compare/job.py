"""The `compare` job."""

from typing import Annotated

from ces_mcp import names
from ces_mcp.jobs.arguments import Baseline
from ces_mcp.jobs.compare.comparison import Comparison, comparison_in
from ces_mcp.jobs.search.job import search_compare
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, Twin, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.baselines import previous_run
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.workspace import RunName


@job(
    tool=AsTool(
        "compare_evaluation_runs",
        "Say which evaluations regressed or were fixed between two runs, and whether beyond chance, and list every "
        "edit to the app between them, suspects first.",
    ),
    command=AsCommand(Heading.FAILURES, twin=Twin(search_compare, names.SEARCH_EVALUATION.matches)),
    fills_from_the_right=True,
)
async def compare(
    session: Session,
    baseline: Baseline = "",
    candidate: Annotated[RunName, Ref(names.RUN), Arg("A run's id, display name or full name")] = LATEST,
) -> Comparison:
    """Show what regressed between two runs, and what changed in the app.

    One run alone is the CANDIDATE, which defaults to `latest`. BASELINE defaults to the comparable run before it.
    Either may be a snapshot file. The command also takes the full names of search evaluations.
    """
    new = await session.sources.open_run(candidate)
    old = await session.sources.open_run(baseline) if baseline else await previous_run(new)
    found = comparison_in(await read_evidence(new, old, Wanted.CAUSES), session.journal.warn)
    assert found
    return found
