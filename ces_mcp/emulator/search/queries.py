"""Sample query sets, their queries, and imports. Evaluations are a collection of the same kind."""

from ces_mcp import names
from ces_mcp.emulator import operations, paging
from ces_mcp.emulator.proto import message, packed, timestamp
from ces_mcp.emulator.resources import Collection
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.search import corpus
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import search
from ces_mcp.models.base import Json

MAX_INLINE = 1000
MAX_URI_CHARS = 2048
# The only file and the only table there are. Each holds the sample queries.
SAMPLE_FILE = "gs://sample-bucket/queries.jsonl"
SAMPLE_TABLE = "search_quality.queries"
PACKAGE = "google.cloud.discoveryengine.v1beta"
MAX_ERROR_SAMPLES = 10


class SearchCollection(Collection):
    """No filter, no choice of order, no etag, and the caller chooses each id."""

    page_sizes = paging.PageSizes(default=100, maximum=1000)
    list_parameters: tuple[str, ...] = ()
    delete_parameters = ()

    def order(self, call: Call) -> paging.Order:
        return paging.by_time("createTime", newest_first=False)

    def create(self, call: Call) -> Json:
        if not call.text(self.id_parameter):
            raise invalid(f"{self.id_parameter} is required.")
        return super().create(call)


class QuerySets(SearchCollection):
    limit = 100

    def prepare(self, state: State, resource: Json) -> Json:
        if len(resource["displayName"]) > 128:
            raise invalid("displayName has at most 128 characters.")
        return resource

    def release(self, call: Call, resource: Json) -> None:
        for query in list(call.state.store.members(f"{call.name}/sampleQueries")):
            call.state.store.discard(query["name"])


class Queries(SearchCollection):
    def prepare(self, state: State, resource: Json) -> Json:
        if "queryEntry" not in resource:
            raise invalid("The field 'queryEntry' is required.")
        for target in resource["queryEntry"].get("targets", ()):
            uri = target.get("uri", "")
            is_bare = len(uri.split()) == 1
            if not (is_bare or "://" in uri) or len(uri) > MAX_URI_CHARS:
                raise invalid(
                    f"The target {uri[:100]!r} is not a URI or an id of at most {MAX_URI_CHARS} characters."
                )
            if any(page < 0 for page in target.get("pageNumbers", ())):
                raise invalid("A page number cannot be negative.")
        return resource


QUERIES = Queries(names.SAMPLE_QUERY, search.SampleQuery, search.ListSampleQueriesResponse)


def _import(call: Call) -> Json:
    state = call.state
    state.store.get(call.parent)
    if not call.body.keys() - {"errorConfig"}:
        raise invalid("Give one of 'inlineSource', 'gcsSource' and 'bigquerySource'.")
    if len(call.body.get("inlineSource", {}).get("sampleQueries", ())) > MAX_INLINE:
        raise invalid(f"An inline import takes at most {MAX_INLINE} sample queries.")
    metadata = packed(f"{PACKAGE}.ImportSampleQueriesMetadata", {"createTime": timestamp(state.now())})
    operation = operations.start(state, call.parent, metadata)
    state.later(0, lambda: _load(call, operation["name"]))
    return operation


def _load(call: Call, operation: str) -> None:
    state, errors = call.state, []
    try:
        queries = _read_source(call.body)
    except RpcError as error:
        operations.finish(state, operation, error)
        return
    for query in queries:
        name = query.get("name", "")
        try:
            if name and names.parent_of(name) != call.parent:
                raise invalid(f"'{name}' is not in this sample query set.")
            if state.store.find(name):
                QUERIES.save(state, query)
            else:
                QUERIES.add(state, call.parent, query, names.id_of(name))
        except RpcError as error:
            errors.append(error.embedded())
    counts = message(
        successCount=len(queries) - len(errors), failureCount=len(errors), totalCount=len(queries)
    )
    response = message(errorSamples=errors[:MAX_ERROR_SAMPLES], errorConfig=call.body.get("errorConfig"))
    operations.finish(
        state,
        operation,
        packed(f"{PACKAGE}.ImportSampleQueriesResponse", response),
        updateTime=timestamp(state.now()),
        **{key: str(count) for key, count in counts.items()},
    )


def _read_source(body: Json) -> list[Json]:
    if "inlineSource" in body:
        return list(body["inlineSource"]["sampleQueries"])
    if table := body.get("bigquerySource"):
        places, known = [f"{table['datasetId']}.{table['tableId']}"], SAMPLE_TABLE
    else:
        places, known = body["gcsSource"]["inputUris"], SAMPLE_FILE
    for place in places:
        if place != known:
            raise RpcError("NOT_FOUND", f"'{place}' was not found. The emulator has only {known}.")
    return corpus.QUERIES


ROUTES = [
    *QuerySets(names.QUERY_SET, search.SampleQuerySet, search.ListSampleQuerySetsResponse).routes(),
    *QUERIES.routes(),
    Route(
        "POST",
        names.SAMPLE_QUERY,
        _import,
        search.Operation,
        collection=True,
        verb="import",
        body=search.ImportSampleQueriesRequest,
    ),
]
