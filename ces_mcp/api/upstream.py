"""What all calls share on their way to Google."""

from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from cachetools import LRUCache, TTLCache

from ces_mcp import names
from ces_mcp.api import credentials
from ces_mcp.api.pacing import Pacer
from ces_mcp.api.request import Request
from ces_mcp.settings import Settings

if TYPE_CHECKING:
    import httpx

    from ces_mcp.api.connection import Connection

CACHE_BYTES = 64 * 2**20
UNFINISHED_READS = 4
WRITES_A_MINUTE = 200


class Upstream:
    def __init__(self, settings: Settings, transport: "httpx.AsyncBaseTransport | None" = None) -> None:
        self.settings = settings
        self.credentials = credentials.from_settings(settings)
        self.cache: TTLCache[tuple[str, str], tuple[Any, int]] = TTLCache(
            CACHE_BYTES, settings.cache_ttl, getsizeof=lambda entry: entry[1]
        )
        """(value, bytes) by (credentials, key)."""
        self.unfinished: TTLCache[tuple[str, str], tuple[Any, int]] = TTLCache(
            UNFINISHED_READS, settings.cache_ttl
        )
        """The same, for the few long reads that the next call is to go on with."""
        self.cache_epoch = 0
        self.sample_id = uuid4().hex if settings.demo else ""
        """Under --demo, an id for this copy of the sample app. The next process has a fresh one."""
        self._transport = transport
        self._pacers: LRUCache[tuple[object, ...], Pacer] = LRUCache(1024)

    @cached_property
    def connection(self) -> "Connection":
        # On first use: importing httpx and loading certificates would delay tools/list.
        from ces_mcp.api.connection import Connection

        return Connection(self._transport)

    async def pace(self, request: Request) -> None:
        if pacer := self._pacer(request):
            await pacer.wait()

    def slow_down(self, request: Request) -> None:
        if pacer := self._pacer(request):
            pacer.slow_down()

    def _pacer(self, request: Request) -> Pacer | None:
        if not self.settings.read_quota or self.settings.demo:
            return None
        place = names.project_of(request.resource), names.location_of(request.resource)
        quota = (request.service, request.is_read, *place)
        if quota not in self._pacers:
            self._pacers[quota] = Pacer(self.settings.read_quota if request.is_read else WRITES_A_MINUTE)
        return self._pacers[quota]

    def clear_cache(self) -> None:
        self.cache.clear()
        self.unfinished.clear()
        self.cache_epoch += 1

    async def aclose(self) -> None:
        if "connection" in vars(self):
            await self.connection.aclose()
