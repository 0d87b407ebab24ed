"""A saved run as a source. It needs no app, credentials or network."""

from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from ces_mcp import names
from ces_mcp.errors import MissingError
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.sources.snapshot_file import SnapshotReader, member_of
from ces_mcp.sources.source import Source, collection_of
from ces_mcp.wording import sentences

if TYPE_CHECKING:
    from ces_mcp.sources.session import Session


class SnapshotSource(Source):
    # Only its list tells an evaluation that was deleted from one that could not be read.
    few = 0
    is_saved = True

    def __init__(self, session: "Session", reader: SnapshotReader) -> None:
        super().__init__(session, names.parent_of(reader.manifest.run))
        self._reader = reader
        self.origin, self.saved_redacted = reader.manifest.origin, reader.manifest.redacted
        if not reader.manifest.complete:
            session.warn(sentences(f"The snapshot {reader.path} is incomplete.", *reader.manifest.lacking))

    def holds_edits(self, after: str, until: str) -> bool:
        start, end = chronological(after), chronological(until)
        held = self._reader.manifest.changelog
        return any(chronological(first) <= start and end <= chronological(last) for first, last in held)

    async def _get(self, kind: Kind, name: str, fields: str) -> Json:
        if member_of(name) not in self._reader.members:
            raise MissingError(f"The snapshot does not hold this {kind.label}.")
        return self._reader.read(member_of(name))

    async def _items(
        self, kind: Kind, parent: str, only: str, hints: dict[str, Any]
    ) -> AsyncGenerator[Json, None]:
        if (collection := collection_of(kind, parent)) not in self._reader.manifest.collections:
            raise MissingError(f"The snapshot was saved without the list of {collection}.")
        folder = kind.collection if parent == self.app else f"{names.in_app(parent)}/{kind.collection}"
        listed = (
            self._reader.read(name) for name in self._reader.members if name.rpartition("/")[0] == folder
        )
        if hints.get("orderBy", "").startswith("create_time"):
            for item in sorted(listed, key=lambda item: -chronological(str(item.get("createTime")))):
                yield item
        else:
            for item in listed:
                yield item
