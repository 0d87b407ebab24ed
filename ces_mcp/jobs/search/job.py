"""The `search` jobs: apps, evaluate, summary and compare, and explaining an answer."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.replies import parse
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.jobs.arguments import Encoding
from ces_mcp.jobs.search.answers import AnswerExplanation, explain, query_behind
from ces_mcp.jobs.search.apps import SearchApp, SearchAppList, apps_in
from ces_mcp.jobs.search.checks import check_capacity
from ces_mcp.jobs.search.comparison import SearchComparison, compare
from ces_mcp.jobs.search.evaluations import evaluate, search_requests
from ces_mcp.jobs.search.metrics import parse_measure
from ces_mcp.jobs.search.probe import probe_queries, warn_of_near_misses, worth_probing
from ces_mcp.jobs.search.queries.importing import queries_in_csv
from ces_mcp.jobs.search.queries.sets import set_holding
from ces_mcp.jobs.search.reading import previous_evaluation, read_baseline, read_scored, read_succeeded
from ces_mcp.jobs.search.summary import SHOWN_QUERIES, SearchSummary, summarize
from ces_mcp.models import search
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import counted, sentences

_EVALUATION = "An id; or a search app's name, or APP/CONFIG, for its newest"
Newest = Annotated[str, Ref(names.SEARCH_EVALUATION), Arg(_EVALUATION)]
RankBy = Annotated[str, Arg("Default: docNdcg.top10", metavar="METRIC")]
Limit = Annotated[int, Field(ge=0), Arg("Queries to show")]
Probe = Annotated[bool, Arg("Search again for the five worst, to see what is found instead. Billed")]

_COMMAND = AsCommand(Heading.SEARCH, group="search")


@job(
    tool=AsTool(
        "list_search_apps",
        "List a project's Vertex AI Search apps, with their data stores and serving configurations, and whether "
        "each can be evaluated.",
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
    locations = names.search_locations(parent) if parent else session.resolver.search_locations
    if not locations:
        raise ArgumentError(
            "No project is named. Give its id, or start ces-mcp with --project (CES_MCP_PROJECT)."
        )
    found: dict[str, list[SearchApp]] = {}

    async def read(location: str) -> None:
        found[location] = await apps_in(session, names.default_collection(location))

    failures = await for_each(locations, read)
    for location in filter(failures.__contains__, locations):
        # An organisation may forbid one location and use another.
        if not found or not isinstance(failures[location], UpstreamError):
            raise failures[location]
        session.journal.warn_unread(f"the apps in {names.location_of(location)}", failures[location])
    readable = [location for location in locations if location in found]
    return SearchAppList(apps=[app for location in readable for app in found[location]], locations=readable)


@job(effect=Effect.WRITE, command=replace(_COMMAND, settings=("search_quota",)))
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
    path = os.fspath(file)
    if len(configs) > 2:
        raise ArgumentError("Give one serving configuration, or two to compare.")
    # Everything is checked before the first write.
    queries = await queries_in_csv(session, None, path, encoding)
    requests = await search_requests(session, search_app, configs, queries)
    location = names.ancestor(requests[0]["servingConfig"], names.SEARCH_LOCATION) or ""
    quota = await check_capacity(session, location, len(requests))
    session.journal.tell(
        sentences(
            f"This will use {counted(len(requests), 'search evaluation')}.",
            f"The project has {quota.left} of today's {quota.limit} left." if quota else "",
        )
    )
    label = "queries" if path == "-" else Path(path).stem.encode(errors="replace").decode()
    query_set = await set_holding(session, location, queries, label)
    finished = [await evaluate(session, location, query_set, request, timeout) for request in requests]
    if len(finished) == 2:
        return await search_compare(session, finished[0], finished[1], probe=probe)
    return await search_summary(session, finished[0], probe=probe)


@job(
    tool=AsTool(
        "summarize_search_evaluation",
        "How good is Vertex AI Search? Start here: recall, precision and NDCG at top 1 to 10, the worst queries "
        "with their targets, and errors.",
        "search",
    ),
    command=_COMMAND,
)
async def search_summary(
    session: Session,
    evaluation: Annotated[Newest, Arg(_EVALUATION, key="name")] = LATEST,
    *,
    probe: Probe = False,
    rank_by: RankBy = "",
    limit: Limit = SHOWN_QUERIES,
) -> SearchSummary:
    """Show an evaluation's metrics and its worst queries.

    EVALUATION is a full name. With --project, it may be an id, `latest` (the default), or APP or APP/CONFIG for
    the newest evaluation of that.
    """
    measure = parse_measure(rank_by) if rank_by else None
    name = await session.resolver.resolve(evaluation, names.SEARCH_EVALUATION)
    scored = await read_scored(session.sources, name)
    summary = summarize(scored, session.journal.warn, rank_by=measure, limit=limit, probing=probe)
    if probe:
        await probe_queries(session, name, summary.worst_queries)
        warn_of_near_misses(session, summary.worst_queries)
    return summary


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
    probe: Annotated[
        bool, Arg("Search both sides again for five queries that lost or are worst. Billed", on_tool=False)
    ] = False,
    rank_by: RankBy = "",
    limit: Limit = SHOWN_QUERIES,
) -> SearchComparison:
    """Say whether search got better, and for which queries.

    One evaluation alone is the CANDIDATE, which defaults to `latest`. BASELINE defaults to the evaluation of the
    same query set before it.
    """
    measure = parse_measure(rank_by) if rank_by else None
    candidate = await session.resolver.resolve(candidate, names.SEARCH_EVALUATION)
    baseline = baseline or await previous_evaluation(session.sources, candidate)
    baseline = await session.resolver.resolve(baseline, names.SEARCH_EVALUATION)
    after = await read_succeeded(session.sources, "candidate", candidate)
    before = await read_baseline(session.sources, baseline, after)
    found = compare(before, after, session.journal.warn, rank_by=measure, limit=limit)
    if probe:
        found.baseline.probed, found.candidate.probed = worth_probing(
            before, after, parse_measure(found.ranked_by)
        )
        await probe_queries(session, baseline, found.baseline.probed)
        await probe_queries(session, candidate, found.candidate.probed)
        warn_of_near_misses(session, [*found.baseline.probed, *found.candidate.probed])
    return found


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
    weak_below: Annotated[float, Field(ge=0, le=1), Arg("Grounding score", metavar="SCORE")] = 0.6,
) -> AnswerExplanation:
    """Say what a search answer claims, and on what evidence."""
    name = await session.resolver.resolve(name, names.ANSWER)
    answer = parse(search.Answer, await session.sources.store.get(names.ANSWER, name))
    return explain(
        answer, session.journal.warn, query=await query_behind(session, name), weak_below=weak_below
    )
