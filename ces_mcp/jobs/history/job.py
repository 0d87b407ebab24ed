"""Following an app's evaluations over its recent runs."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.jobs.arguments import Moment, start_of
from ces_mcp.jobs.history.answer import History, history_of
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.runs.trend import DEFAULT_RUNS, read_trend


@job(
    tool=AsTool(
        "get_evaluation_history",
        "Show the trend: each recent run's pass rate, and which evaluations are stable, flaky or broken, "
        "and since when.",
        app=AppArgument(),
    ),
    command=AsCommand(Heading.FAILURES),
)
async def history(
    session: Session,
    evaluation: Annotated[str, Ref(names.EVALUATION), Arg("Default: all")] = "",
    *,
    runs: Annotated[int | None, Field(ge=1), Arg(f"Default: {DEFAULT_RUNS}, or all with since")] = None,
    since: Annotated[Moment, Arg("A date, or a span such as 90d", metavar="WHEN")] = "",
) -> History:
    """Show the trend of the pass rate, and what is flaky or broken.

    It covers the app of --app, or only EVALUATION.
    """
    start = start_of(since, "90d").timestamp() if since else None
    evaluation = evaluation and await session.resolver.resolve(evaluation, names.EVALUATION)
    app = names.ancestor(evaluation, names.APP) or ""
    most = runs or (None if since else DEFAULT_RUNS)
    return history_of(*await read_trend(session.sources.live(app), most, evaluation=evaluation, since=start))
