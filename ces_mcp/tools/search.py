"""The search toolset: Vertex AI Search's apps, quality evaluations, sample queries and generated answers."""

from functools import partial
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import MAX_WAIT
from ces_mcp.jobs.search.evaluations import SUPPORTED_FIELDS, create_evaluation, until_ended
from ces_mcp.jobs.search.metrics import finite
from ces_mcp.jobs.search.queries.importing import ImportedQueries, import_queries
from ces_mcp.models import search
from ces_mcp.models.base import Json, Report
from ces_mcp.models.repair import Body
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.tools.proxy import Masked, Paged, create_tool, get_tool, list_tool, page_query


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


class ListedAnswer(Report):
    name: str
    query: str = ""
    state: str = ""
    answer_text: str = ""
    grounding_score: float | None = None
    answer_skipped_reasons: list[str] = Field(default=[])
    create_time: str = ""


class AnswerList(Report):
    answers: list[ListedAnswer]
    next_page_token: str = ""


def _listed_answer(turn: search.SessionTurn) -> ListedAnswer:
    answer = turn.detailed_answer or search.Answer()
    return ListedAnswer(
        name=turn.answer or answer.name,
        query=turn.query.text if turn.query else "",
        state=answer.state,
        answer_text=answer.answer_text,
        grounding_score=finite(answer.grounding_score),
        answer_skipped_reasons=list(answer.answer_skipped_reasons),
        create_time=answer.create_time,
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
    """Google can only get an answer by name, so answers are found through the turns of search sessions."""
    if names.SESSION.matches(arguments.parent):
        one = parse(
            search.Session,
            await call.api.send(Request.get(names.SESSION, arguments.parent, includeAnswerDetails=True)),
        )
        page = search.ListSessionsResponse.model_construct(sessions=(one,))
    else:
        reply = await call.api.send(
            Request.listing(
                names.SESSION, arguments.parent, **arguments.given("parent"), orderBy="update_time desc"
            )
        )
        page = parse(search.ListSessionsResponse, reply)
    listed = [_listed_answer(turn) for each in page.sessions for turn in each.turns]
    answers = [answer for answer in listed if names.ANSWER.matches(answer.name)]
    if others := len(listed) - len(answers):
        call.journal.warn(f"Turns left out, because they only searched or went to the assistant: {others}.")
    return AnswerList(answers=answers, next_page_token=page.next_page_token)


class ImportQueries(Arguments):
    csv: str | None = Field(None, description="The file's text")
    path: str = Field("", description="Or a file in the working directory; not over HTTP")
    encoding: str = Field("", description="Of the file, if asked for: shift_jis, cp1251...")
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
    get_tool(
        "get_answer",
        "Read a Vertex AI Search answer as Google stores it; its offsets are UTF-8 bytes. To see which words rest "
        "on which source, call explain_answer.",
        names.ANSWER,
        search.Answer,
    ),
    list_answers,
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
