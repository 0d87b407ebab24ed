"""Sample queries as Google's JSON has them, and what must hold before they are imported."""

from collections.abc import Hashable, Iterable, Iterator

from ces_mcp import names
from ces_mcp.errors import quoted
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldProblem

MAX_URI_CHARS = 2048


def text_of(query: Json) -> str:
    entry = query.get("queryEntry")
    return str(entry.get("query", "")) if isinstance(entry, dict) else ""


def expectation_of(targets: Iterable[search.SampleQueryQueryEntryTarget]) -> Hashable:
    """Equal targets give an equal value, in whatever order they come."""
    return frozenset((target.uri, frozenset(target.page_numbers), str(target.score)) for target in targets)


def content_of(query: search.SampleQuery) -> Hashable:
    entry = query.query_entry or search.SampleQueryQueryEntry()
    return entry.query, expectation_of(entry.targets)


def for_import(parent: str, query: Json) -> Json:
    """Keeps the query's name if it is an id or lies in this set. Any other name is that of a query being copied."""
    name = query.get("name", "")
    body = {"queryEntry": query.get("queryEntry")}
    if name and ("/" not in name or names.same(names.parent_of(name), parent)):
        return body | {"name": f"{parent}/sampleQueries/{names.id_of(name)}"}
    return body


def problems_in(queries: list[Json]) -> Iterator[FieldProblem]:
    seen = set()
    for index, query in enumerate(queries):
        path = ("sampleQueries", index)
        if name := query.get("name"):
            if name in seen or not names.is_id(names.id_of(name)):
                yield FieldProblem(
                    (*path, "name"), f"{quoted(names.id_of(name))} is given twice, or cannot be an id."
                )
            seen.add(name)
        if not query["queryEntry"]:
            yield FieldProblem((*path, "queryEntry"), "required.")
            continue
        if text_of(query).isspace():
            yield FieldProblem((*path, "queryEntry", "query"), "cannot be blank.")
        for position, target in enumerate(query["queryEntry"].get("targets", ())):
            where = (*path, "queryEntry", "targets", position)
            if not 0 < len(target.get("uri", "")) <= MAX_URI_CHARS:
                yield FieldProblem((*where, "uri"), f"required, with at most {MAX_URI_CHARS} characters.")
            if any(page < 0 for page in target.get("pageNumbers", ())):
                yield FieldProblem((*where, "pageNumbers"), "cannot be negative.")
