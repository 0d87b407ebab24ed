"""Each of our requests equals that of Google's own client, and that client can read the emulator's reply."""

import json
import re
from collections import namedtuple

import pytest
from google.cloud import discoveryengine_v1beta as google

from ces_mcp.emulator import Emulator
from ces_mcp.emulator.search.corpus import DATA_STORE, ENGINE, LOCATION
from ces_mcp.emulator.search.queries import SAMPLE_FILE
from ces_mcp.emulator.search.sample import ANSWER, BASELINE, QUERY_SET, SESSION
from ces_mcp.tools import search
from ces_mcp.tools.admin.resources import OF_SEARCH
from tests.support.clients import connect
from tests.support.generated import methods
from tests.support.google_clients import google_client, serving
from tests.support.samples import writes
from tests.support.search import evaluation_of, sample_query
from tests.support.wire import assert_same_request

EVALUATIONS, SETS = google.EvaluationServiceClient, google.SampleQuerySetServiceClient
QUERIES, CONVERSATIONS = google.SampleQueryServiceClient, google.ConversationalSearchServiceClient
QUERY = f"{QUERY_SET}/sampleQueries/q01"
NEW_QUERY = sample_query("返品", "returns")
IMPORTED_QUERY = sample_query("送料", "delivery")
EVERY_SUPPORTED_FIELD = evaluation_of(
    branch=f"{DATA_STORE}/branches/0",
    canonicalFilter="lang: ANY(en)",
    queryExpansionSpec={"condition": "AUTO"},
    spellCorrectionSpec={"mode": "AUTO"},
    contentSearchSpec={"extractiveContentSpec": {"maxExtractiveAnswerCount": 1}},
    userPseudoId="ci",
)
ANSWERS = [
    ANSWER,
    f"{DATA_STORE}/sessions/japanese/answers/1",
    f"{LOCATION}/dataStores/help-articles/sessions/japanese/answers/1",
]

# `theirs` is Google's request, where it is not just our arguments.
Case = namedtuple("Case", "tool arguments client method theirs", defaults=("", None))
CASES = [
    Case("get_search_evaluation", {"name": BASELINE}, EVALUATIONS, "get_evaluation"),
    Case("list_search_evaluations", {"parent": LOCATION, "pageSize": 1}, EVALUATIONS, "list_evaluations"),
    Case(
        "list_search_evaluation_results",
        {"evaluation": BASELINE, "pageSize": 5},
        EVALUATIONS,
        "list_evaluation_results",
    ),
    Case(
        "create_search_evaluation",
        {"parent": LOCATION, "evaluation": EVERY_SUPPORTED_FIELD},
        EVALUATIONS,
        "create_evaluation",
    ),
    *(Case("get_answer", {"name": name}, CONVERSATIONS) for name in ANSWERS),
    Case(
        "list_answers",
        {"parent": SESSION},
        CONVERSATIONS,
        "get_session",
        {"name": SESSION, "includeAnswerDetails": True},
    ),
    Case(
        "list_answers",
        {"parent": ENGINE, "pageSize": 1},
        CONVERSATIONS,
        "list_sessions",
        {"parent": ENGINE, "pageSize": 1, "orderBy": "update_time desc"},
    ),
    Case("get_sample_query_set", {"name": QUERY_SET}, SETS),
    Case("list_sample_query_sets", {"parent": LOCATION}, SETS),
    Case(
        "create_sample_query_set",
        {"parent": LOCATION, "sampleQuerySetId": "mine", "sampleQuerySet": {"displayName": "Mine"}},
        SETS,
    ),
    Case(
        "update_sample_query_set",
        {"sampleQuerySet": {"name": QUERY_SET, "displayName": "New"}, "updateMask": "displayName"},
        SETS,
    ),
    Case("delete_sample_query_set", {"name": QUERY_SET}, SETS),
    Case("get_sample_query", {"name": QUERY}, QUERIES),
    Case("list_sample_queries", {"parent": QUERY_SET, "pageSize": 3}, QUERIES),
    Case(
        "create_sample_query",
        {"parent": QUERY_SET, "sampleQueryId": "new", "sampleQuery": NEW_QUERY},
        QUERIES,
    ),
    Case(
        "update_sample_query",
        {"sampleQuery": {"name": QUERY} | NEW_QUERY, "updateMask": "queryEntry"},
        QUERIES,
    ),
    Case("delete_sample_query", {"name": QUERY}, QUERIES),
    Case(
        "import_sample_queries",
        {"parent": QUERY_SET, "sampleQueries": [IMPORTED_QUERY]},
        QUERIES,
        theirs={"parent": QUERY_SET, "inlineSource": {"sampleQueries": [IMPORTED_QUERY]}},
    ),
    Case(
        "import_sample_queries",
        {
            "parent": QUERY_SET,
            "gcsSource": {"inputUris": [SAMPLE_FILE]},
            "errorConfig": {"gcsPrefix": "gs://b/e"},
        },
        QUERIES,
    ),
    Case(
        "import_sample_queries",
        {"parent": QUERY_SET, "bigquerySource": {"datasetId": "search_quality", "tableId": "queries"}},
        QUERIES,
    ),
]


@pytest.fixture(scope="module")
def server():
    """One port for the module. It serves whichever emulator the list holds."""
    emulators = [Emulator(sample=False)]

    async def app(scope, receive, send):
        await emulators[0](scope, receive, send)

    with serving(app) as url:
        yield url, emulators


@pytest.fixture
def theirs(server):
    """A second emulator, and a way to make Google's clients for it."""
    url, emulators = server
    emulators[0] = Emulator(run_seconds=0)
    return emulators[0], lambda client_class: google_client(client_class, url)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.tool)
async def test_our_request_is_googles(emulator, theirs, case):
    their_emulator, client_for = theirs
    method = case.method or case.tool
    request_class = getattr(google, method.title().replace("_", "") + "Request")
    getattr(client_for(case.client), method)(
        request_class.from_json(json.dumps(case.theirs or case.arguments))
    )
    async with connect(emulator) as tools:
        await tools.call(case.tool, **case.arguments)
    (ours,) = writes(emulator) or emulator.requests
    assert_same_request(ours, their_emulator.requests[0], enums={"AUTO": 2})


@pytest.mark.parametrize("parent", [LOCATION, BASELINE, QUERY_SET])
async def test_our_request_for_an_operation_is_googles(emulator, theirs, parent):
    their_emulator, client_for = theirs
    operation = {"name": f"{parent}/operations/1", "done": True}
    emulator.put(their_emulator.put(operation))
    assert client_for(EVALUATIONS).get_operation({"name": operation["name"]}).done
    async with connect(emulator) as tools:
        assert await tools.call("get_operation", name=operation["name"]) == operation
    assert_same_request(emulator.requests[0], their_emulator.requests[0])


async def test_our_lists_of_apps_and_their_parts_are_googles(emulator, theirs):
    their_emulator, client_for = theirs
    parent = f"{LOCATION}/collections/default_collection"
    engines = list(
        client_for(google.EngineServiceClient).list_engines(
            {"parent": parent, "filter": "solution_type=SOLUTION_TYPE_SEARCH"}
        )
    )
    stores = client_for(google.DataStoreServiceClient).list_data_stores(
        {"parent": parent, "filter": "solution_type:SOLUTION_TYPE_SEARCH", "page_size": 50}
    )
    configs = [
        config
        for engine in engines
        for config in client_for(google.ServingConfigServiceClient).list_serving_configs(
            {"parent": engine.name, "page_size": 100}
        )
    ]
    async with connect(emulator) as tools:
        await tools.call("list_search_apps", parent=LOCATION)
    sent = (sorted(each.requests, key=lambda request: request.path) for each in (emulator, their_emulator))
    for ours, googles in zip(*sent, strict=True):
        assert_same_request(ours, googles)
    messages = [*engines, *stores, *configs]
    assert len(messages) == 7
    for message in messages:
        assert type(message).from_json(json.dumps(emulator.get(message.name))) == message


async def test_our_probe_is_googles_search(emulator, theirs):
    their_emulator, client_for = theirs
    emulator.put(emulator.get(BASELINE) | EVERY_SUPPORTED_FIELD)
    async with connect(emulator) as tools:
        summary = await tools.call("summarize_search_evaluation", name=BASELINE, probe=True, limit=1)
    [worst] = summary["worstQueries"]
    request = EVERY_SUPPORTED_FIELD["evaluationSpec"]["searchRequest"] | {
        "query": worst["query"],
        "pageSize": 25,
    }
    found = client_for(google.SearchServiceClient).search(google.SearchRequest.from_json(json.dumps(request)))
    assert_same_request(emulator.requests[-1], their_emulator.requests[0], enums={"AUTO": 2})
    links = [result.document.derived_struct_data["link"] for result in found]
    assert links[:3] == [other["uri"] for other in worst["foundInstead"]] != []


def test_googles_client_imports_evaluates_and_reads_results(theirs):
    _, client_for = theirs
    evaluations = client_for(EVALUATIONS)
    query_set = client_for(SETS).create_sample_query_set(
        parent=LOCATION, sample_query_set={"display_name": "Mine"}, sample_query_set_id="mine"
    )
    rows = [sample_query("customs duty", "international"), sample_query("nothing", "returns"), {}]
    request = {"parent": query_set.name, "inlineSource": {"sampleQueries": rows}}
    imported = client_for(QUERIES).import_sample_queries(
        google.ImportSampleQueriesRequest.from_json(json.dumps(request))
    )
    assert [error.code for error in imported.result().error_samples] == [3]
    assert (imported.metadata.success_count, imported.metadata.failure_count) == (2, 1)

    body = google.Evaluation.from_json(json.dumps(evaluation_of(query_set=query_set.name)))
    pending = evaluations.create_evaluation(parent=LOCATION, evaluation=body).result()
    assert pending.state == google.Evaluation.State.PENDING
    assert evaluations.get_evaluation(name=pending.name).quality_metrics.doc_recall.top_1 == 0.5
    results = evaluations.list_evaluation_results({"evaluation": pending.name, "page_size": 1})
    assert [(r.sample_query.query_entry.query, r.quality_metrics.doc_ndcg.top_10) for r in results] == [
        ("customs duty", 1),
        ("nothing", 0),
    ]


def test_googles_client_drops_no_field_of_the_sample(theirs):
    emulator, client_for = theirs
    conversations = client_for(CONVERSATIONS)
    sessions = [s for parent in (ENGINE, DATA_STORE) for s in conversations.list_sessions(parent=parent)]
    answers = [conversations.get_answer(name=turn.answer) for session in sessions for turn in session.turns]
    others = [
        *client_for(EVALUATIONS).list_evaluations(parent=LOCATION),
        client_for(QUERIES).get_sample_query(name=QUERY),
    ]
    assert (len(sessions), len(answers), len(others)) == (3, 5, 3)
    for message in (*sessions, *answers, *others):
        # from_json, unlike the client, refuses a field that it does not know.
        assert type(message).from_json(json.dumps(emulator.get(message.name))) == message


async def test_every_method_has_a_tool_and_every_tool_is_compared(emulator):
    """No method is left out, so none needs a reason."""
    wanted = {
        key: method
        for key, method in methods("discoveryengine").items()
        if re.match(r"(evaluations|sampleQuerySets)\.|.*\.sessions\.answers\.", key)
    }
    assert len(wanted) >= 20
    async with connect(emulator) as tools:
        for case in sorted(CASES, key=lambda case: case.tool if case.tool.startswith("delete") else ""):
            await tools.call(case.tool, **case.arguments)
        for parent in (BASELINE, QUERY_SET):
            await tools.call("get_operation", name=emulator.put({"name": f"{parent}/operations/1"})["name"])
    for key, method in wanted.items():
        path = re.sub(r"\{\w+\}", "[^/:]+", f"/{method['flatPath']}")
        assert any(
            r.method == method["httpMethod"] and re.fullmatch(path, r.path) for r in emulator.requests
        ), key
    analyses = {
        "list_search_apps",
        "summarize_search_evaluation",
        "compare_search_evaluations",
        "explain_answer",
    }
    assert {case.tool for case in CASES} == {t.name for t in (*search.TOOLS, *OF_SEARCH)} - analyses
