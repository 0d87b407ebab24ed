"""Why a query scored badly: what the search returns for it now, and where its targets are."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.jobs.search.claims import URI_KEYS, first_text
from ces_mcp.jobs.search.comparison import counterparts
from ces_mcp.jobs.search.metrics import Measure, ScoredEvaluation, ScoredQuery, are_all_zero
from ces_mcp.jobs.search.summary import (
    FoundInstead,
    NearMiss,
    RankedTarget,
    WorstQuery,
    described,
    worst_first,
)
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.names import Service
from ces_mcp.session import Session
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.search_apps import search_request_of
from ces_mcp.wording import clip, counted, listing, sentences

DEPTH = 25
"""Every kind of data store gives this many results a page."""
SCORED_DEPTH = 10
SHOWN = 3
PROBED_QUERIES = 5

_ADDRESS = re.compile(
    r"(?:([a-z][a-z0-9+.-]*):(?=//))?(?://([^/?#]*))?([^?#]*)([^#]*)(.*)", re.IGNORECASE | re.DOTALL
)
_TRACKING = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|srsltid|_ga|_gl)=")
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?/|www\.", re.IGNORECASE)


@dataclass(frozen=True)
class _Hit:
    rank: int
    id: str
    document: str
    title: str
    uris: tuple[str, ...]

    def is_called(self, target: str) -> bool:
        return target in (*self.uris, self.id) or names.same(target, self.document)


class _Address(NamedTuple):
    scheme: str
    host: str
    rest: str
    query: str
    fragment: str

    @classmethod
    def of(cls, text: str) -> "_Address":
        """A target may lack its scheme, or be only a path or an id."""
        return cls(*_ADDRESS.findall(f"//{text}" if _BARE_HOST.match(text) else text)[0])

    @property
    def path(self) -> str:
        return self.rest.strip("/")

    @property
    def selectors(self) -> tuple[list[str], str]:
        """What may choose among the pages of one path, as ?id=7 and #/returns do. Tracking and anchors do not."""
        parameters = filter(None, self.query[1:].casefold().split("&"))
        route = self.fragment if self.fragment.startswith(("#/", "#!")) else ""
        return sorted(each for each in parameters if not _TRACKING.match(each)), route


def probed(query: WorstQuery, response: search.SearchResponse) -> WorstQuery:
    hits = [_hit(rank, result) for rank, result in enumerate(response.results, 1)]
    targets = [_ranked(target, hits) for target in query.targets]
    others = [hit for hit in hits if not any(hit.is_called(target.uri) for target in targets)]
    found = [
        FoundInstead(rank=hit.rank, uri=next(iter(hit.uris), ""), id=hit.id, title=clip(hit.title, 200))
        for hit in others[:SHOWN]
    ]
    remarks = [remark for target in targets if (remark := _about_the_target(target, query, hits))]
    hint = "\n".join(filter(None, [_about_the_search(response), *remarks[:SHOWN]]))
    return query.model_copy(update={"targets": targets, "found_instead": found, "hint": hint})


def _hit(rank: int, result: search.SearchResponseSearchResult) -> _Hit:
    document, chunk = result.document or search.Document(), result.chunk or search.Chunk()
    origin = chunk.document_metadata or search.ChunkDocumentMetadata()
    records = [
        document.derived_struct_data,
        document.struct_data,
        origin.struct_data,
        _record(document.json_data),
    ]
    # A schema may mark any field as the URI, so every address in the record counts, after the usual fields.
    uris = [
        origin.uri,
        *(first_text(record, key) for record in records for key in URI_KEYS),
        document.content.uri if document.content else "",
        *(
            v
            for record in records
            for v in (record or {}).values()
            if isinstance(v, str) and re.match(r"\w+://", v)
        ),
    ]
    titles = [origin.title, *(first_text(record, "title", "name") for record in records)]
    name = document.name or chunk.name.partition("/chunks/")[0]
    id_ = document.id or names.id_of(name) or result.id
    return _Hit(rank, id_, name, next(filter(None, titles), ""), tuple(filter(None, uris)))


def _record(json_data: str) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(json_data), dict):
            return record
    return None


def _ranked(target: RankedTarget, hits: Sequence[_Hit]) -> RankedTarget:
    if not target.uri:
        return target
    if hit := next((hit for hit in hits if hit.is_called(target.uri)), None):
        return target.model_copy(update={"rank": hit.rank})
    misses = (
        NearMiss(rank=hit.rank, uri=uri, differs_by=differences)
        for hit in hits
        for uri in (*hit.uris, hit.id)
        if (differences := slight_differences(target.uri, uri))
    )
    # Google documents targets as URIs, so a URI is offered before an id.
    nearest = min(misses, key=lambda miss: ("/" not in miss.uri, len(miss.differs_by)), default=None)
    return target.model_copy(update={"near_miss": nearest})


def slight_differences(target: str, result: str) -> list[str]:
    """Returns how two addresses of what seems to be one page differ. Otherwise the list is empty."""
    is_one_page = _Address.of(target).selectors == _Address.of(result).selectors
    return _differences(target, result) if is_one_page else []


def _differences(target: str, result: str) -> list[str]:
    """It is empty if the paths differ by more than case and the slashes at their ends."""
    one, other = _Address.of(target), _Address.of(result)
    hosts = [address.host.casefold() for address in (one, other)]
    if not result or one.path.casefold() != other.path.casefold():
        return []
    # The home pages of two sites have nothing in common.
    if not one.path and all(hosts) and hosts[0].removeprefix("www.") != hosts[1].removeprefix("www."):
        return []
    rests = [address.rest.lstrip("/").casefold() for address in (one, other)]
    differences = {
        "scheme": one.scheme.casefold() != other.scheme.casefold(),
        "host": hosts[0] != hosts[1],
        "leading slash": not any(hosts) and one.rest.startswith("/") != other.rest.startswith("/"),
        "trailing slash": rests[0] != rests[1] or (not one.path and one.rest != other.rest),
        "query string": one.query != other.query,
        "fragment": one.fragment != other.fragment,
        "case": any(
            a != b and a.casefold() == b.casefold()
            for a, b in ((one.scheme, other.scheme), (one.host, other.host), (one.path, other.path))
        ),
    }
    return [name for name, differs in differences.items() if differs]


def _about_the_search(response: search.SearchResponse) -> str:
    if response.redirect_uri:
        return f"The query redirects to {response.redirect_uri}, so nothing is searched."
    corrected = (
        response.corrected_query and f"Google's spelling for the query is {response.corrected_query!r}."
    )
    return sentences(corrected, "" if response.results else "The search returns nothing.")


def _about_the_target(target: RankedTarget, query: WorstQuery, hits: Sequence[_Hit]) -> str:
    if miss := target.near_miss:
        return (
            f"The test is at fault: {target.uri} differs from result {miss.rank} only by "
            f"{listing(miss.differs_by)}. Write it as {miss.uri}"
        )
    alike = ((hit, uri, own) for hit in hits for uri in hit.uris if (own := _differences(target.uri, uri)))
    if target.uri and not target.rank and (nearest := next(alike, None)):
        hit, uri, differences = nearest
        return (
            f"{target.uri} differs from result {hit.rank} only by {listing(differences)}. If that is the same "
            f"page, write it as {uri}"
        )
    if target.rank and target.rank > SCORED_DEPTH:
        return f"{target.uri} is result {target.rank}, and only the first {SCORED_DEPTH} count."
    if not (target.rank and are_all_zero(query.metrics) and target.score != 0):
        return ""
    changed = f"{target.uri} is found now, but was not in the evaluation: the search may have changed since."
    uris = hits[target.rank - 1].uris
    if uris and target.uri not in uris:
        return f"{changed} If it has not, give the document's URI in place of its id: {uris[0]}"
    return changed


def worth_probing(
    before: ScoredEvaluation, after: ScoredEvaluation, measure: Measure
) -> tuple[list[WorstQuery], list[WorstQuery]]:
    """The same queries as each side has them: those that lost most, and then the candidate's worst."""
    worst = worst_first(after.queries, measure)

    def loss(pair: tuple[ScoredQuery | None, ScoredQuery]) -> float:
        was, now = (measure.of(query.scores) or 0 if query else 0 for query in pair)
        return max(was - now, 0)

    chosen = nlargest(PROBED_QUERIES, zip(counterparts(before.queries, worst), worst, strict=True), key=loss)
    return [described(old) for old, _ in chosen if old], [described(new) for _, new in chosen]


async def probe_queries(session: Session, evaluation: str, queries: list[WorstQuery]) -> None:
    """Adds to the first few what is found now, with that evaluation's settings."""
    if not queries:
        return
    # The request is taken as it is stored, since it may have fields that are newer than our models.
    stored = await session.sources.store.get(names.SEARCH_EVALUATION, evaluation)
    settings = (stored.get("evaluationSpec") or {}).get("searchRequest") or {}
    config = search_request_of(parse(search.Evaluation, stored)).serving_config
    if not names.SERVING_CONFIG.matches(config):
        session.journal.warn("The evaluation names no serving configuration, so there is nothing to probe.")
        return
    config = names.beside(evaluation, config) if names.same_project(evaluation, config) else config

    async def search_again(place: int) -> None:
        reply = await session.api.send(_search_request(config, settings, queries[place].query))
        queries[place] = probed(queries[place], parse(search.SearchResponse, reply))

    for error in (await for_each(range(len(queries[:PROBED_QUERIES])), search_again)).values():
        session.journal.warn_unread("what the search returns now", error)


def warn_of_near_misses(session: Session, queries: Sequence[WorstQuery]) -> None:
    near = {(query.query, target.uri) for query in queries for target in query.targets if target.near_miss}
    if near:
        session.journal.warn(
            f"The search finds {counted(len(near), 'target')} under a slightly different address, so the test is at "
            "fault. Correct the targets before you trust the scores."
        )


def _search_request(config: str, settings: Json, query: str) -> Request:
    body = {key: value for key, value in settings.items() if key != "servingConfig"}
    # A generated summary costs extra, and does not change the ranking.
    if content := body.get("contentSearchSpec"):
        body["contentSearchSpec"] = {key: value for key, value in content.items() if key != "summarySpec"}
    body |= {"query": query, "pageSize": DEPTH}
    return Request(
        Service.SEARCH,
        "POST",
        config,
        ":search",
        body=body,
        routing_field="serving_config",
        changes_nothing=True,
    )
