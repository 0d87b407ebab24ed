"""Summarising a run, and listing its results as rows."""

from typing import Annotated

from ces_mcp import names
from ces_mcp.analysis.results.findings import detail
from ces_mcp.analysis.runs.summary import Summary, summarize
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.jobs.arguments import FullRun
from ces_mcp.jobs.search.job import search_summary
from ces_mcp.models.base import Json
from ces_mcp.registry.job import AsCommand, AsTool, Heading, Twin, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.workspace import RunName


@job(
    tool=AsTool(
        "summarize_evaluation_run",
        "Count a run's results: pass rates, also by tag, and every cause.",
    ),
    command=AsCommand(Heading.FAILURES, twin=Twin(search_summary, names.SEARCH_EVALUATION.matches)),
)
async def summary(session: Session, run: FullRun = "") -> Summary:
    """Show a run's counts, and its failures by cause.

    RUN is as for `diagnose`. The command also takes the full name of a search evaluation.
    """
    opened, since_then = await session.sources.choose_run(run)
    opened.source.lookup.recall_names()
    found = summarize(await opened.read())
    found.since_then, found.snapshot = since_then, str(opened.source.provenance.snapshot or "")
    return found


@job()
async def rows(session: Session, run: Annotated[RunName, Ref(names.RUN)] = LATEST) -> list[Json]:
    """One flat row for each result, all with the same keys. One that could not be read has the verdict `unread`."""
    results = await (await session.sources.open_run(run)).read()
    for line in results.lacking:
        session.journal.warn(line)
    digests = {digest.name: digest for digest in results.digests}
    found = []
    for name in (*digests, *results.unread):
        digest, id_ = digests.get(name), evaluation_id_of(name)
        first = digest.findings[0] if digest and digest.findings else None
        evaluation = results.context.evaluation(id_)
        found.append(
            {
                "evaluation": results.context.labels.get(id_) or id_,
                "verdict": digest.verdict if digest else "unread",
                "cause": str(first.cause) if first else None,
                "subject": (first.subject or None) if first else None,
                "turn": first.turn if first else None,
                "detail": detail(first, 300) if first else None,
                "seconds": round(sum(time.seconds for time in digest.turn_times), 3)
                if digest and digest.turn_times
                else None,
                "tags": ",".join(evaluation.tags) if evaluation else "",
                "evaluation_id": id_,
                "app_version": results.run.version,
                "run": results.run.name,
                "result": name,
            }
        )
    return found
