"""Search apps, with their data stores, configurations, sessions and answers, all read-only; and searching."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ces_mcp import names
from ces_mcp.emulator import paging
from ces_mcp.emulator.proto import message
from ces_mcp.emulator.resources import Collection
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.search import ranking
from ces_mcp.emulator.search.corpus import ENGINE
from ces_mcp.emulator.state import State, stable_id
from ces_mcp.emulator.status import invalid, not_found
from ces_mcp.models import search
from ces_mcp.models.base import Json

_RESULTS_A_PAGE = paging.PageSizes(default=25, maximum=50)


def _solution(call: Call, operator: str) -> str:
    """Each list takes one spelling of its only filter."""
    text = call.text("filter")
    match = re.fullmatch(rf"solution_type ?{operator} ?(SOLUTION_TYPE_\w+)", text)
    if text and not match:
        raise invalid(f"Invalid filter {text!r}: use solution_type{operator}SOLUTION_TYPE_SEARCH.")
    return match[1] if match else ""


def _list_engines(call: Call) -> Json:
    """Google takes pageSize and pageToken here, but does not support them."""
    solution = _solution(call, "=")
    engines = call.state.store.members(call.name)
    return message(engines=[engine for engine in engines if solution in ("", engine.get("solutionType"))])


def _list_data_stores(call: Call) -> Json:
    solution = _solution(call, ":")

    def selected() -> Iterable[Json]:
        stores = call.state.store.members(call.name)
        return (store for store in stores if not solution or solution in store.get("solutionTypes", ()))

    return paging.page(call, "dataStores", selected, paging.PageSizes(default=10, maximum=50), paging.by_name)


class ServingConfigs(Collection):
    page_sizes = paging.PageSizes(default=100, maximum=100)
    list_parameters = ()
    orders = ("name",)


def config_of(state: State, request: Json) -> ranking.Config:
    """Every stored configuration searches the sample articles. The sample app answers in any project and location."""
    name = request["servingConfig"]
    is_sample = names.SERVING_CONFIG.matches(name) and names.id_of(names.parent_of(name)) == names.id_of(
        ENGINE
    )
    if not (state.store.find(name) or (is_sample and names.id_of(name) in ranking.CONFIGS)):
        raise not_found(name)
    config = ranking.CONFIGS.get(names.id_of(name), ranking.CONFIGS["default_search"])
    expansion = request.get("queryExpansionSpec", {}).get("condition")
    return replace(config, synonyms=expansion == "AUTO") if expansion else config


def _search(call: Call) -> Json:
    """Only the first page is served."""
    query, size = call.body.get("query", ""), call.body.get("pageSize", 0)
    if size < 0:
        raise invalid("pageSize cannot be negative.")
    found = ranking.documents(query, config_of(call.state, call.body))
    results = [
        {
            "id": document.id,
            "document": {
                "name": document.identity["document"],
                "id": document.id,
                "derivedStructData": {"link": document.uri, "title": document.title},
            },
        }
        for document in found[: min(size or _RESULTS_A_PAGE.default, _RESULTS_A_PAGE.maximum)]
    ]
    return message(results=results, totalSize=len(found), attributionToken=stable_id(query))


class Sessions(Collection):
    page_sizes = paging.PageSizes(default=50, maximum=1000)
    get_parameters = ("includeAnswerDetails",)

    def order(self, call: Call) -> paging.Order:
        """A session's times go by other names than those that orderBy takes."""
        text = call.text("orderBy")
        paging.order_by(text, ("update_time", "create_time"))
        field = "startTime" if text.startswith("create_time") else "endTime"
        return paging.by_time(field, newest_first=text.endswith(" desc"))

    def view(self, call: Call, resource: Json) -> Json:
        if not call.flag("includeAnswerDetails") or "turns" not in resource:
            return resource
        answers = [call.state.store.find(turn.get("answer", "")) for turn in resource["turns"]]
        turns = zip(resource["turns"], answers, strict=True)
        return resource | {
            "turns": [turn | {"detailedAnswer": found} if found else turn for turn, found in turns]
        }


def _get_answer(call: Call) -> Json:
    return call.state.store.get(call.name)


_LIST_PARAMETERS = (*paging.PARAMETERS, "filter")
ROUTES = [
    Route(
        "GET",
        names.SEARCH_APP,
        _list_engines,
        search.ListEnginesResponse,
        collection=True,
        parameters=_LIST_PARAMETERS,
    ),
    Route(
        "GET",
        names.DATA_STORE,
        _list_data_stores,
        search.ListDataStoresResponse,
        collection=True,
        parameters=_LIST_PARAMETERS,
    ),
    *ServingConfigs(names.SERVING_CONFIG, search.ServingConfig, search.ListServingConfigsResponse).routes(
        "list"
    ),
    Route(
        "POST",
        names.SERVING_CONFIG,
        _search,
        search.SearchResponse,
        verb="search",
        body=search.SearchRequest,
        implied="servingConfig",
    ),
    *Sessions(names.SESSION, search.Session, search.ListSessionsResponse).routes("get", "list"),
    Route("GET", names.ANSWER, _get_answer, search.Answer),
]
