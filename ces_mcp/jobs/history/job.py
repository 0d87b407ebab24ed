"""Following an app's evaluations over its recent runs."""

from ces_mcp import names
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.history.history import History, history
from ces_mcp.models.times import moment_of
from ces_mcp.session import Session
from ces_mcp.sources.runs.trend import DEFAULT_RUNS, read_trend


async def evaluation_history(
    session: Session, app: str = "", *, evaluation: str = "", runs: int | None = None, since: str = ""
) -> History:
    """Over the newest finished `runs`, or all of those `since` a date or a span such as 90d."""
    start = moment_of(since) if since else None
    if since and start is None:
        raise ArgumentError(
            f"since: {quoted(since)} is neither a date, such as 2026-01-31, nor a span, such as 90d or 12h."
        )
    if runs is not None and runs < 1:
        raise ArgumentError("runs: give 1 or more.")
    evaluation = evaluation and await session.resolver.resolve(evaluation, names.EVALUATION)
    app = names.ancestor(evaluation, names.APP) or (app and await session.resolver.resolve(app, names.APP))
    most = runs or (None if since else DEFAULT_RUNS)
    trend = await read_trend(
        session.sources.live(app), most, evaluation=evaluation, since=start.timestamp() if start else None
    )

    return history(*trend)
