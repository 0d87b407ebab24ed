"""One app in one store, as one question reads it."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra, Gap
from ces_mcp.errors import CesMcpError, in_short
from ces_mcp.journal import Journal
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.settings import Settings
from ces_mcp.sources.stores import Listing, Store

T = TypeVar("T")

MOST_READ_AHEAD = 100
_APP_FIELDS = "name,rootAgent,updateTime,evaluationSettings,evaluationMetricsThresholds"


@dataclass(frozen=True)
class Provenance:
    origin: str = ""
    """Where the data came from, unless from Google."""
    snapshot: Path | None = None
    """The file, if the app is held as it was when a run was saved, and not as it is now."""
    saved_redacted: bool = False
    edits_held: Sequence[tuple[str, str]] | None = None
    """The intervals of time for which every edit to the app is held. None stands for all time."""
    burst: int = 0
    """How many results may be read ahead of need, without holding up other reads."""

    @classmethod
    def live(cls, settings: Settings) -> Self:
        # The pacer lets a fifth of a minute's quota through at once.
        burst = min(MOST_READ_AHEAD, settings.read_quota // 6) if settings.read_quota else MOST_READ_AHEAD
        return cls(settings.origin, burst=burst)

    def holds_edits(self, after: str, until: str) -> bool:
        start, end = chronological(after), chronological(until)
        return self.edits_held is None or any(
            chronological(first) <= start and end <= chronological(last) for first, last in self.edits_held
        )


class Memory(Protocol):
    """What was worked out from a store, by key. The API's lasts from one question to the next."""

    def cached(self, key: str) -> Any: ...

    def remember(self, key: str, value: Any, size: int, *, unfinished: bool = False) -> None: ...


class Scratchpad:
    """A memory that ends with its question."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def cached(self, key: str) -> Any:
        return self._values.get(key)

    def remember(self, key: str, value: Any, size: int, *, unfinished: bool = False) -> None:
        self._values[key] = value


class AppReader:
    def __init__(
        self, store: Store, app: str, journal: Journal, provenance: Provenance, memory: Memory | None = None
    ) -> None:
        self.store, self.app, self.journal, self.provenance = store, app, journal, provenance
        self.memory = memory or Scratchpad()
        self.gaps: dict[Extra, Gap] = {}
        self._settings: ces.App | None = None

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        names.check(name, kind)
        return await self.store.get(kind, name, fields)

    def items(self, kind: Kind, fields: str = "", *, parent: str = "", **hints: Any) -> Listing:
        return self.store.items(kind, parent or self.app, fields, **hints)

    async def app_settings(self) -> ces.App:
        if self._settings is None:
            self._settings = parse(ces.App, await self.get(names.APP, self.app, _APP_FIELDS))
        return self._settings

    async def optional(self, extra: Extra, reading: Awaitable[T]) -> T | None:
        """Returns None, and notes a gap, if the reading fails or takes more than its share of the time."""
        try:
            return await self.journal.clock.within_a_share(reading)
        except CesMcpError as error:
            self.note_gap(extra, error)
            return None

    async def if_readable(self, reading: Awaitable[T]) -> T | None:
        """Like `optional`, for what no answer need say that it lacks."""
        with suppress(CesMcpError):
            return await self.journal.clock.within_a_share(reading)
        return None

    def note_gap(self, extra: Extra, error: CesMcpError) -> None:
        self.gaps.setdefault(extra, Gap(extra, in_short(str(error), 300)))
        self.journal.warn_unread(extra, error)
