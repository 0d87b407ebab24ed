"""A saved run as a store, and the store that saves one."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ces_mcp import names
from ces_mcp.errors import CesMcpError, MissingError
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.sources.snapshot_file import SnapshotReader, SnapshotWriter, member_of
from ces_mcp.sources.stores import Listing, ListPage, Store

WORDS_OF_TURNS = "messages,userIntendedText"
TIMES_OF_TURNS = "rootSpan(startTime,endTime,duration,attributes)"
# A snapshot keeps one copy of each resource, which must serve every later question.
_FIELDS_KEPT = {
    names.RESULT: "",
    names.CHANGELOG: "",
    names.CONVERSATION: f"turns({WORDS_OF_TURNS},rootSpan)",
}


class SnapshotStore:
    """It needs no app, credentials or network."""

    def __init__(self, file: SnapshotReader) -> None:
        self._file = file

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        if member_of(name) not in self._file.members:
            raise MissingError(f"The snapshot does not hold this {kind.label}.")
        return self._file.read(member_of(name))

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        return Listing(self._pages(kind, parent, hints.get("orderBy", "")))

    async def _pages(self, kind: Kind, parent: str, order: str) -> AsyncGenerator[ListPage, None]:
        if (collection := _collection_of(kind, parent)) not in self._file.manifest.collections:
            raise MissingError(f"The snapshot was saved without the list of {collection}.")
        folder = kind.collection if names.APP.matches(parent) else f"{names.in_app(parent)}/{kind.collection}"
        items = [self._file.read(name) for name in self._file.members if name.rpartition("/")[0] == folder]
        if order.startswith("create_time"):
            items.sort(key=lambda item: -chronological(str(item.get("createTime"))))
        yield ListPage(items)


class RecordingStore:
    """Saves what is read from another store. A result or a conversation is not asked of it twice."""

    def __init__(self, store: Store, file: SnapshotWriter) -> None:
        self._store, self._file = store, file
        self._wanted: set[str] = set()
        """The paths in the app of the runs that were read by name, and of their results."""

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        if (stored := self._file.stored(name)) is not None:
            return stored
        resource = await self._store.get(kind, name, _FIELDS_KEPT.get(kind, fields))
        self._file.add(name, resource)
        if kind is names.RUN:
            self._wanted.update(
                names.in_app(str(n)) for n in (name, *(resource.get("evaluationResults") or ()))
            )
        return resource

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        listed = self._store.items(kind, parent, _FIELDS_KEPT.get(kind, fields), **hints)
        if kind is names.RESULT:
            return Listing(self._results(listed))
        return Listing(self._collection(listed, _collection_of(kind, parent), is_filtered="filter" in hints))

    async def _collection(
        self, listed: Listing, collection: str, *, is_filtered: bool
    ) -> AsyncGenerator[ListPage, None]:
        # A filter that Google refuses takes nothing from what an earlier reading of the list gave.
        stays_known = is_filtered and collection in self._file.collections
        self._file.collections.add(collection)
        try:
            async with aclosing(listed):
                async for page in listed.pages:
                    for item in page.items:
                        self._file.add(str(item.get("name")), item)
                    yield page
        except (CesMcpError, asyncio.CancelledError):
            if not stays_known:
                self._file.collections.discard(collection)
            raise

    async def _results(self, listed: Listing) -> AsyncGenerator[ListPage, None]:
        """A list of results also has those of other runs, which are no part of the snapshot."""
        async with aclosing(listed):
            async for page in listed.pages:
                for item in page.items:
                    name, run = str(item.get("name")), str(item.get("evaluationRun"))
                    if not self._wanted.isdisjoint(map(names.in_app, (name, run))):
                        self._file.add(name, item)
                yield page


def _collection_of(kind: Kind, parent: str) -> str:
    """How a snapshot names a list that it holds. Each toolset's tools are a list of their own."""
    return f"{names.in_app(parent)}/tools" if kind is names.TOOLSET_TOOL else kind.collection
