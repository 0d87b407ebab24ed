"""Getting a query set that holds given queries, without making a second one."""

import re
from collections import Counter
from collections.abc import Hashable
from contextlib import aclosing
from itertools import count

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.errors import UpstreamError
from ces_mcp.jobs.search.checks import MAX_PAGE_SIZE
from ces_mcp.jobs.search.queries.importing import import_queries, stored_queries
from ces_mcp.jobs.search.queries.sample_queries import content_of
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.names import Service
from ces_mcp.session import Session
from ces_mcp.sources.pool import for_each
from ces_mcp.wording import clip, sentences


async def set_holding(session: Session, location: str, queries: list[Json], label: str) -> str:
    """Returns the name of a set with exactly these queries. A new one is named after `label`."""
    ids = list(
        (await session.sources.live(location).lookup.index(names.QUERY_SET)).resources(names.QUERY_SET)
    )
    wanted = Counter(content_of(parse(search.SampleQuery, query)) for query in queries)
    alike: set[str] = set()

    async def compare(id_: str) -> None:
        if not alike and await _holds(session, f"{location}/sampleQuerySets/{id_}", wanted):
            alike.add(id_)

    for error in (await for_each(ids, compare)).values():
        session.journal.warn_unread("every query set, to see if one can be reused", error)
    if alike:
        session.journal.tell(f"The query set {min(alike)} already holds these queries.")
        return f"{location}/sampleQuerySets/{min(alike)}"
    return await _new_set(session, location, _free_id(label, ids), label, queries)


async def _holds(session: Session, query_set: str, wanted: Counter[Hashable]) -> bool:
    """Stops reading at the first query that is not wanted."""
    missing = wanted.copy()
    size = min(wanted.total() + 1, MAX_PAGE_SIZE)
    async with aclosing(session.sources.store.items(names.SAMPLE_QUERY, query_set, pageSize=size)) as stored:
        async for query in stored:
            content = content_of(parse(search.SampleQuery, query))
            if not missing[content]:
                return False
            missing[content] -= 1
    return not missing.total()


def _free_id(label: str, taken: list[str]) -> str:
    """An id has lower-case letters, digits and hyphens, and starts with a letter."""
    stem = (
        "-".join(re.findall("[a-z0-9]+", label.lower())).lstrip("0123456789-")[:50].rstrip("-") or "queries"
    )
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(id_ for id_ in candidates if id_ not in taken)


async def _new_set(session: Session, location: str, id_: str, label: str, queries: list[Json]) -> str:
    name, body = f"{location}/sampleQuerySets/{id_}", {"displayName": f"{clip(label, 60)} ({id_})"}
    await session.api.send(
        Request(Service.SEARCH, "POST", location, "/sampleQuerySets", {"sampleQuerySetId": id_}, body)
    )
    imported = await import_queries(session, name, {"sampleQueries": queries})
    # Google may drop one batch when it imports the next, so only the set itself is proof.
    if (held := len(await stored_queries(session, name))) != len(queries):
        raise UpstreamError(
            sentences(
                f"{name} holds {held} of the {len(queries)} queries after the import, so no evaluation was started.",
                *imported.errors[:3],
            )
        )
    session.journal.tell(f"Imported the queries into the new set {id_}.")
    return name
