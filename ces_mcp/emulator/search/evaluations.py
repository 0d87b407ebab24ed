"""Search evaluations: each query of a set is searched for, and the ranking scored against its targets."""

from ces_mcp import names
from ces_mcp.emulator import operations, paging
from ces_mcp.emulator.proto import message, packed, timestamp
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.search import metrics, ranking
from ces_mcp.emulator.search.apps import config_of
from ces_mcp.emulator.search.corpus import DOCUMENTS, uri_of
from ces_mcp.emulator.search.queries import MAX_ERROR_SAMPLES, PACKAGE, SearchCollection
from ces_mcp.emulator.shop.app import DAY
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

DAILY_LIMIT = 5
_SUPPORTED = {
    "branch",
    "canonicalFilter",
    "contentSearchSpec",
    "queryExpansionSpec",
    "servingConfig",
    "spellCorrectionSpec",
    "userPseudoId",
}


def _create(call: Call) -> Json:
    state, spec = call.state, call.body["evaluationSpec"]
    if unsupported := sorted(spec["searchRequest"].keys() - _SUPPORTED):
        raise invalid(f"UNSUPPORTED: an evaluation's searchRequest cannot set {', '.join(unsupported)}.")
    query_set = spec.get("querySetSpec", {}).get("sampleQuerySet", "")
    if not names.QUERY_SET.matches(query_set):
        raise invalid("querySetSpec.sampleQuerySet must name a sample query set.")
    state.store.get(query_set)
    _check_limits(call)

    name = f"{call.name}/{state.new_id()}"
    evaluation = state.store.put(
        {"name": name, "evaluationSpec": spec, "state": "PENDING", "createTime": timestamp(state.now())}
    )
    queries = list(state.store.members(f"{query_set}/sampleQueries"))
    state.later(state.run_seconds / 4, lambda: state.store.update(name, state="RUNNING"))
    state.later(state.run_seconds, lambda: conclude(state, evaluation, queries, state.now()))
    # As at Google, the operation is done while the evaluation has yet to begin.
    operation = operations.start(state, call.parent, packed(f"{PACKAGE}.CreateEvaluationMetadata", {}))
    operations.finish(state, operation["name"], packed(f"{PACKAGE}.Evaluation", evaluation))
    return state.store.get(operation["name"])


def _check_limits(call: Call) -> None:
    project = names.project_of(call.name)
    earlier = list(call.state.store.members(f"projects/{project}/locations/-/evaluations"))
    if any(evaluation.get("state") in ("PENDING", "RUNNING") for evaluation in earlier):
        raise RpcError("FAILED_PRECONDITION", "A project can have only one active evaluation.")
    now = call.state.now()
    if sum(0 <= now - chronological(e.get("createTime", "")) < DAY for e in earlier) >= DAILY_LIMIT:
        raise RpcError("RESOURCE_EXHAUSTED", f"The quota of {DAILY_LIMIT} evaluations a day is used up.")


def conclude(state: State, evaluation: Json, queries: list[Json], time: float) -> None:
    """Stores the evaluation as ended, and its results."""
    request = evaluation["evaluationSpec"]["searchRequest"]
    try:
        config = config_of(state, request)
        engine = state.store.find(names.parent_of(request["servingConfig"])) or {}
        if len(engine.get("dataStoreIds", ())) > 1:
            raise RpcError("FAILED_PRECONDITION", "An app with several data stores cannot be evaluated.")
        if not queries:
            raise RpcError("FAILED_PRECONDITION", "The sample query set has no queries.")
    except RpcError as error:
        state.store.put(
            evaluation | {"state": "FAILED", "error": error.embedded(), "endTime": timestamp(time)}
        )
        return
    extractive = request.get("contentSearchSpec", {}).get("extractiveContentSpec", {})
    by_page = extractive.get("maxExtractiveAnswerCount", 0) > 0
    scores = [_quality(query.get("queryEntry", {}), config, by_page) for query in queries]
    for index, (query, quality) in enumerate(zip(queries, scores, strict=True)):
        name = f"{evaluation['name']}/results/{index}"
        state.store.put({"name": name, "sampleQuery": query, "qualityMetrics": quality})
    errors = [
        invalid(f"Sample query '{query['name']}' has no targets.").embedded()
        for query in queries
        if not query.get("queryEntry", {}).get("targets")
    ]
    outcome = message(qualityMetrics=metrics.average(scores), errorSamples=errors[:MAX_ERROR_SAMPLES])
    # Google leaves an empty error on an evaluation that succeeded.
    state.store.put(evaluation | outcome | {"state": "SUCCEEDED", "error": {}, "endTime": timestamp(time)})


def _quality(entry: Json, config: ranking.Config, by_page: bool) -> Json:
    query = entry.get("query", "")
    found = ranking.documents(query, config)
    targets = [target for target in entry.get("targets", ()) if target.get("score", 1) > 0]
    uris = [document.uri for document in found]
    gains: metrics.Gains = {_uri(target): target.get("score", 1) for target in targets}
    quality = {
        "docRecall": metrics.at_cutoffs(metrics.recall, uris, gains),
        "docPrecision": metrics.at_cutoffs(metrics.precision, uris, gains),
        "docNdcg": metrics.at_cutoffs(metrics.ndcg, uris, gains),
    }
    page_gains: metrics.Gains = {
        (_uri(target), page): target.get("score", 1)
        for target in targets
        for page in target.get("pageNumbers", ())
    }
    if by_page and page_gains:
        pages = [(document.uri, ranking.best_page(query, config, document)) for document in found]
        quality["pageRecall"] = metrics.at_cutoffs(metrics.recall, pages, page_gains)
        quality["pageNdcg"] = metrics.at_cutoffs(metrics.ndcg, pages, page_gains)
    return quality


def _uri(target: Json) -> str:
    """A target may name its document by a bare id."""
    given = str(target.get("uri", ""))
    return uri_of(given) if given in DOCUMENTS else given


def _list_results(call: Call) -> Json:
    store = call.state.store
    if store.get(call.name).get("state") != "SUCCEEDED":
        raise RpcError("FAILED_PRECONDITION", f"'{call.name}' has not succeeded, so it has no results.")

    def results() -> list[Json]:
        # A result is not a resource: its name only files it in the store.
        stored = store.members(f"{call.name}/results")
        return [{key: value for key, value in result.items() if key != "name"} for result in stored]

    return paging.page(call, "evaluationResults", results, SearchCollection.page_sizes)


_KIND = names.SEARCH_EVALUATION
ROUTES = [
    *SearchCollection(_KIND, search.Evaluation, search.ListEvaluationsResponse).routes("get", "list"),
    Route("POST", _KIND, _create, search.Operation, collection=True, body=search.Evaluation),
    Route(
        "GET",
        _KIND,
        _list_results,
        search.ListEvaluationResultsResponse,
        verb="listResults",
        parameters=paging.PARAMETERS,
    ),
]
