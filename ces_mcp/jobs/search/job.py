"""The `search` jobs: apps, evaluate, summary and compare, and explaining an answer."""

import os
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.jobs.arguments import Encoding
from ces_mcp.jobs.search.answers import WEAK_BELOW, AnswerExplanation, answer_explanation
from ces_mcp.jobs.search.apps import SearchAppList, find_apps
from ces_mcp.jobs.search.comparison import SearchComparison
from ces_mcp.jobs.search.from_file import evaluate_file
from ces_mcp.jobs.search.quality import read_summary, search_comparison
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.workspace import FilePath

Newest = Annotated[str, Ref(names.SEARCH_EVALUATION), Arg("Id, APP/CONFIG or full name")]
RankBy = Annotated[str, Arg("Default: docNdcg.top10", metavar="METRIC")]
Limit = Annotated[int, Field(ge=0), Arg("Queries to show")]
Probe = Annotated[bool, Arg("Search again for the five worst, to see what is found instead. Billed")]

_COMMAND = AsCommand(Heading.SEARCH, group="search")


@job(
    tool=AsTool(
        "list_search_apps",
        "Start here for Vertex AI Search: a project's search apps in global, us and eu, each with its data stores "
        "and serving configurations, and whether it can be evaluated.",
        "search",
    ),
    command=_COMMAND,
)
async def search_apps(
    session: Session,
    *,
    parent: Annotated[
        str, Arg("A project's id, or projects/*/locations/*. Default: the server's project", on_command=False)
    ] = "",
) -> SearchAppList:
    """List the search apps of --project, and say which can be evaluated."""
    return await find_apps(session, parent)


@job(effect=Effect.WRITE, command=_COMMAND)
async def search_evaluate(
    session: Session,
    file: FilePath,
    *,
    search_app: Annotated[str, Arg("The app's id, display name or full name", metavar="APP")],
    serving_config: Annotated[
        str | Sequence[str],
        Arg(
            "One to summarise, or two to compare, the baseline first. Default: default_search", metavar="A,B"
        ),
    ] = (),
    encoding: Encoding = "",
    probe: Probe = False,
    timeout: Annotated[float, Field(ge=0), Arg("How long to wait for each evaluation")] = 3600,
) -> SearchSummary | SearchComparison:
    """Evaluate an app on the queries in a CSV file. Needs --allow-write.

    FILE (- for standard input) has the columns query and url, and a row for each document that a query should
    find. Each serving configuration uses one of the day's five evaluations.
    """
    given = serving_config if isinstance(serving_config, str) else ",".join(serving_config)
    configs = [config.strip() for config in given.split(",") if config.strip()]
    return await evaluate_file(
        session, os.fspath(file), search_app, configs, encoding=encoding, probe=probe, timeout=timeout
    )


@job(
    tool=AsTool(
        "summarize_search_evaluation",
        "Start here for a Vertex AI Search evaluation: recall, precision and NDCG at top 1, 3, 5 and 10, the worst "
        "queries with their targets, how many found no target, and errors.",
        "search",
    ),
    command=_COMMAND,
)
async def search_summary(
    session: Session,
    evaluation: Annotated[Newest, Arg("Id, APP/CONFIG or full name", key="name")] = LATEST,
    *,
    probe: Probe = False,
    rank_by: RankBy = "",
    limit: Limit = 10,
) -> SearchSummary:
    """Show an evaluation's metrics and its worst queries.

    EVALUATION is a full name. With --project, it may be an id, `latest` (the default), or APP or APP/CONFIG for
    the newest evaluation of that.
    """
    return await read_summary(session, evaluation, rank_by=rank_by, limit=limit, probe=probe)


@job(
    tool=AsTool(
        "compare_search_evaluations",
        "Did search get better? Pairs the queries of two search evaluations: each metric's change with a 95% "
        "interval, and the queries that gained and lost most. UNCLEAR means it could be chance.",
        "search",
    ),
    command=_COMMAND,
    fills_from_the_right=True,
)
async def search_compare(
    session: Session,
    baseline: Annotated[Newest, Arg("Default: the one before, of the same query set")] = "",
    candidate: Newest = LATEST,
    *,
    rank_by: RankBy = "",
    limit: Limit = 10,
) -> SearchComparison:
    """Say whether search got better, and for which queries.

    One evaluation alone is the CANDIDATE, which defaults to `latest`. BASELINE defaults to the evaluation of the
    same query set before it.
    """
    return await search_comparison(session.sources, baseline, candidate, rank_by=rank_by, limit=limit)


@job(
    tool=AsTool(
        "explain_answer",
        "Can a Vertex AI Search answer be trusted? Gives each claim with its sources and grounding score, weak and "
        "uncited passages, why it was skipped or blocked, and the searches made. Names come from list_answers.",
        "search",
    )
)
async def explain_answer(
    session: Session,
    name: Annotated[str, Ref(names.ANSWER)],
    *,
    weak_below: Annotated[float, Field(ge=0, le=1), Arg("Grounding score", metavar="SCORE")] = WEAK_BELOW,
) -> AnswerExplanation:
    """Say what a search answer claims, and on what evidence."""
    return await answer_explanation(session, name, weak_below)
