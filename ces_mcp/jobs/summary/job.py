"""Summarising a run, and listing its results as rows."""

from ces_mcp.analysis.results.findings import detail
from ces_mcp.analysis.runs.summary import Summary, summarize
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.workspace import RunName


async def summarize_run(session: Session, run: RunName = "") -> Summary:
    opened, since_then = await session.sources.choose_run(run)
    opened.source.lookup.recall_names()
    found = summarize(await opened.read())
    found.since_then = since_then
    return found


async def result_rows(session: Session, run: RunName) -> list[Json]:
    """One flat row for each result, all with the same keys. One that could not be read has the verdict `unread`."""
    results = await (await session.sources.open_run(run)).read()
    for line in results.lacking:
        session.journal.warn(line)
    digests = {digest.name: digest for digest in results.digests}
    rows = []
    for name in (*digests, *results.unread):
        digest, id_ = digests.get(name), evaluation_id_of(name)
        first = digest.findings[0] if digest and digest.findings else None
        evaluation = results.context.evaluation(id_)
        rows.append(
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
    return rows
