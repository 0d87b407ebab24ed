"""The search toolset: Vertex AI Search's apps, quality evaluations, sample queries and generated answers."""

from functools import partial
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import MAX_WAIT
from ces_mcp.jobs.search.answers import WEAK_BELOW, AnswerExplanation, answer_explanation
from ces_mcp.jobs.search.apps import SearchAppList, search_apps
from ces_mcp.jobs.search.comparison import SearchComparison
from ces_mcp.jobs.search.evaluations import (
    SUPPORTED_FIELDS,
    create_evaluation,
    until_ended,
)
from ces_mcp.jobs.search.quality import search_comparison, search_summary
from ces_mcp.jobs.search.queries.importing import ImportedQueries, import_queries
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.repair import Body
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.sources.resolver import LATEST
from ces_mcp.tools.answer_list import AnswerList, find_answers
from ces_mcp.tools.csv_arguments import CsvArguments
from ces_mcp.tools.proxy import Masked, Paged, create_tool, get_tool, list_tool, page_query


class ListSearchApps(Arguments):
    parent: str = Field(
        "", description="A project's id, or projects/*/locations/*. Default: the server's project"
    )


@tool(
    "Start here for Vertex AI Search: a project's search apps in global, us and eu, each with its data stores and "
    "serving configurations, and whether it can be evaluated."
)
async def list_search_apps(call: Call, arguments: ListSearchApps) -> SearchAppList:
    return await search_apps(call, arguments.parent)


class GetSearchEvaluation(Masked):
    name: Annotated[str, Ref(names.SEARCH_EVALUATION)]
    wait_seconds: float = Field(0, ge=0, description=f"Wait for it to end, {MAX_WAIT} at most")


@tool(
    "Read a Vertex AI Search evaluation: state, settings and average metrics. While PENDING or RUNNING, call "
    "again with waitSeconds. Then call summarize_search_evaluation.",
    output=search.Evaluation,
)
async def get_search_evaluation(call: Call, arguments: GetSearchEvaluation) -> Json:
    seconds, fields = min(arguments.wait_seconds, MAX_WAIT), arguments.fields
    mask = f"{fields},state" if seconds and fields.strip() not in ("", "*") else fields
    request = Request.get(names.SEARCH_EVALUATION, arguments.name, fields=mask)
    return await until_ended(call.journal, partial(call.api.send, request), seconds)


class ListSearchResults(Paged):
    evaluation: Annotated[str, Ref(names.SEARCH_EVALUATION)]


@tool(
    "List each query of a finished search evaluation with its raw metrics; an absent cut-off is 0. For the "
    "worst ones, call summarize_search_evaluation.",
    output=search.ListEvaluationResultsResponse,
    items="evaluationResults",
)
async def list_search_evaluation_results(call: Call, arguments: ListSearchResults) -> Json:
    query = page_query(arguments, "evaluationResults", "evaluation")
    return await call.api.send(Request.listing(names.SEARCH_RESULT, arguments.evaluation, **query))


class CreateSearchEvaluation(Arguments):
    parent: Annotated[str, Ref(names.SEARCH_LOCATION)]
    evaluation: Annotated[Json, Body(search.Evaluation)]


@tool(
    "Start a Vertex AI Search evaluation. Google allows five a day, one at a time, so the request is checked "
    "first. evaluation is {evaluationSpec: {querySetSpec: {sampleQuerySet}, searchRequest: {servingConfig}}}; "
    "servingConfig is APP/CONFIG or a name from list_search_apps. "
    f"searchRequest may also hold {', '.join(SUPPORTED_FIELDS[1:])}. Returns the evaluation, still PENDING: "
    "call get_search_evaluation with its name and waitSeconds, never this again.",
    effect=Effect.WRITE,
    output=search.Evaluation,
)
async def create_search_evaluation(call: Call, arguments: CreateSearchEvaluation) -> Json:
    return await create_evaluation(call, arguments.parent, arguments.evaluation)


Newest = Annotated[
    str, Ref(names.SEARCH_EVALUATION), Field(description="Id, APP/CONFIG or full name. Default: latest")
]


class RankedQueries(Arguments):
    rank_by: str = Field("", description="Default docNdcg.top10")
    limit: int = Field(10, ge=0, description="Queries to show. Default 10")


class SummarizeSearch(RankedQueries):
    name: Newest = ""
    probe: bool = Field(
        False, description="Search again for the five worst, to see what is found instead. Billed"
    )


@tool(
    "Start here for a Vertex AI Search evaluation: recall, precision and NDCG at top 1, 3, 5 and 10, the worst "
    "queries with their targets, how many found no target, and errors."
)
async def summarize_search_evaluation(call: Call, arguments: SummarizeSearch) -> SearchSummary:
    return await search_summary(
        call,
        arguments.name or LATEST,
        rank_by=arguments.rank_by,
        limit=arguments.limit,
        probe=arguments.probe,
    )


class CompareSearches(RankedQueries):
    baseline: Annotated[str, Ref(names.SEARCH_EVALUATION)]
    candidate: Newest = ""


@tool(
    "Did search get better? Pairs the queries of two search evaluations: each metric's change with a 95% "
    "interval, and the queries that gained and lost most. UNCLEAR means it could be chance."
)
async def compare_search_evaluations(call: Call, arguments: CompareSearches) -> SearchComparison:
    return await search_comparison(
        call.sources,
        arguments.baseline,
        arguments.candidate or LATEST,
        rank_by=arguments.rank_by,
        limit=arguments.limit,
    )


class ListAnswers(Arguments):
    parent: Annotated[str, Ref(names.SESSION, names.ENGINE)] = Field(
        description="A search app or data store, by id or full name (see list_search_apps); or a session"
    )
    filter: str = Field("", description="Of sessions, such as user_pseudo_id = x")
    page_size: int | None = Field(None, ge=0, description="In sessions")
    page_token: str = ""


@tool(
    "Find Vertex AI Search answers. For a session: each turn's query, answer and grounding score. For a search "
    "app: the queries and answer names of its sessions, newest first. Then call explain_answer.",
    items="answers",
)
async def list_answers(call: Call, arguments: ListAnswers) -> AnswerList:
    return await find_answers(call, arguments.parent, arguments.given("parent"))


class ExplainAnswer(Arguments):
    name: Annotated[str, Ref(names.ANSWER)]
    weak_below: float = Field(WEAK_BELOW, ge=0, le=1, description=f"Grounding score. Default {WEAK_BELOW}")


@tool(
    "Can a Vertex AI Search answer be trusted? Gives each claim with its sources and grounding score, weak and "
    "uncited passages, why it was skipped or blocked, and the searches made. Names come from list_answers."
)
async def explain_answer(call: Call, arguments: ExplainAnswer) -> AnswerExplanation:
    return await answer_explanation(call, arguments.name, arguments.weak_below)


class ImportQueries(CsvArguments):
    parent: Annotated[str, Ref(names.QUERY_SET)]
    sample_queries: list[Annotated[Json, Body(search.SampleQuery)]] = Field(
        [], description="Each is {queryEntry: {query, targets: [{uri, pageNumbers, score}]}}"
    )
    gcs_source: Annotated[Json, Body(search.GcsSource)] = Field(
        {}, description="Files with one such query a line"
    )
    bigquery_source: Annotated[Json, Body(search.BigQuerySource)] = Field({})
    error_config: Annotated[Json, Body(search.ImportErrorConfig)] = Field({})


@tool(
    "Add queries to a sample query set and wait for the outcome. Give one of csv, path, sampleQueries (any number), "
    "gcsSource and bigquerySource. A CSV has a row for each query and target, under the headers query, uri (a URL, "
    "path or document id) and optionally pages and score. Part of an import can fail, so read failureCount and "
    "errors. Google may delete queries that the set already has, so prefer a new set. Then call "
    "create_search_evaluation.",
    effect=Effect.WRITE,
)
async def import_sample_queries(call: Call, arguments: ImportQueries) -> ImportedQueries:
    return await import_queries(
        call, arguments.parent, arguments.given("parent", "error_config"), arguments.error_config
    )


TOOLS = (
    list_search_apps,
    get_search_evaluation,
    list_tool(
        "list_search_evaluations",
        "List the Vertex AI Search quality evaluations in a location (global, us or eu). Then call "
        "summarize_search_evaluation or compare_search_evaluations.",
        names.SEARCH_EVALUATION,
        search.ListEvaluationsResponse,
    ),
    list_search_evaluation_results,
    create_search_evaluation,
    summarize_search_evaluation,
    compare_search_evaluations,
    get_tool(
        "get_answer",
        "Read a Vertex AI Search answer as Google stores it; its offsets are UTF-8 bytes. To see which words rest "
        "on which source, call explain_answer.",
        names.ANSWER,
        search.Answer,
    ),
    list_answers,
    explain_answer,
    list_tool(
        "list_sample_query_sets",
        "List the query sets that a search evaluation can run. Call list_sample_queries to see inside one.",
        names.QUERY_SET,
        search.ListSampleQuerySetsResponse,
    ),
    list_tool(
        "list_sample_queries",
        "List a set's queries, each with its targets: the documents and pages that search should find.",
        names.SAMPLE_QUERY,
        search.ListSampleQueriesResponse,
    ),
    create_tool(
        "create_sample_query_set",
        "Create an empty query set for Vertex AI Search evaluations; it needs a displayName, and an id of up to 63 "
        "lower-case letters, digits and hyphens. Then call import_sample_queries.",
        names.QUERY_SET,
        search.SampleQuerySet,
        id_required=True,
    ),
    import_sample_queries,
)
