"""What all calls share on their way to Google: the connection, the credentials, the cache and the quota."""

import asyncio
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from cachetools import LRUCache, TTLCache

from ces_mcp import names
from ces_mcp.api import credentials
from ces_mcp.api.request import Request
from ces_mcp.settings import Settings

if TYPE_CHECKING:
    import httpx

    from ces_mcp.api.connection import Connection

CACHE_BYTES = 64 * 2**20
UNFINISHED_READS = 4
WRITES_A_MINUTE = 200
SLOW_SECONDS = 60


class Pacer:
    """A token bucket whose burst and refill together stay within `per_minute` in any one minute."""

    def __init__(self, per_minute: int) -> None:
        self._burst = max(1, per_minute // 5)
        self._per_second = max(1, per_minute - self._burst) / 60
        self._tokens = float(self._burst)
        self._counted_at = monotonic()
        self._queue = asyncio.Lock()
        self._slow_until = 0.0

    def slow_down(self) -> None:
        """Google refused a request, so someone shares the quota. This takes half of it for the next minute."""
        self._refill()
        self._tokens = min(self._tokens, 0)
        self._slow_until = monotonic() + SLOW_SECONDS

    @property
    def _rate(self) -> float:
        return self._per_second / 2 if monotonic() < self._slow_until else self._per_second

    async def wait(self) -> None:
        # A token is taken after the wait, so a cancelled call costs the others nothing.
        async with self._queue:
            self._refill()
            if self._tokens < 1:
                await asyncio.sleep((1 - self._tokens) / self._rate)
                self._refill()
            self._tokens -= 1

    def _refill(self) -> None:
        now = monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._rate)
        self._counted_at = now


class Upstream:
    def __init__(
        self,
        settings: Settings,
        transport: "httpx.AsyncBaseTransport | None" = None,
        sample_tool_tests: Path | None = None,
    ) -> None:
        self.settings = settings
        self.sample_tool_tests = sample_tool_tests
        """Under --demo, the folder of the sample app's."""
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
