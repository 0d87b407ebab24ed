"""The REST client, as one call sees it: its credentials, its time, and the requests that it has made."""

import asyncio
import math
import random
import re
from collections import Counter
from collections.abc import AsyncGenerator
from copy import copy
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import TYPE_CHECKING, Any, Self

import anyio
from pydantic_core import to_json

from ces_mcp.api.advice import api_error, unknown_fate
from ces_mcp.api.confinement import confine
from ces_mcp.api.credentials import Credentials
from ces_mcp.api.replies import M, decode, parse
from ces_mcp.api.request import Request, items_key
from ces_mcp.api.upstream import Upstream
from ces_mcp.domain.redaction import Redactor
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.secrets import hide_secrets
from ces_mcp.errors import ApiError, ArgumentError, DeadlineError, ReplyError, UpstreamError
from ces_mcp.models.base import Json
from ces_mcp.names import Kind

if TYPE_CHECKING:
    from ces_mcp.api.connection import HttpOutcome

ATTEMPTS = 4
STALLED_ATTEMPTS = 2
# The waits between this many add up to more than the minute in which a quota is counted.
QUOTA_ATTEMPTS = 15
PAGE_ROUNDS = 3
FIRST_BACKOFF = 0.25
LONGEST_WAIT = 60
REQUEST_TIMEOUT = 60
PAGE_SIZE = 100
MAX_EMPTY_PAGES = 100
_ABOUT_THE_MASK = re.compile(r"field selection|'fields'|field mask", re.IGNORECASE)


@dataclass
class _Clock:
    deadline: float = math.inf


class Api:
    def __init__(
        self, upstream: Upstream, credentials: Credentials | None = None, seconds: float = math.inf
    ) -> None:
        self._upstream = upstream
        self._credentials = credentials or upstream.credentials
        self.seconds = seconds
        self._clock = _Clock()
        self.restart_clock()
        self._cache_epoch = upstream.cache_epoch
        self.request_count = 0
        self.warnings: list[str] = []
        self.unconfirmed_write: Request | None = None
        self.confirmed_writes = 0
        self.redactor: Redactor | None = None

    def redacting(self, redactor: Redactor) -> Self:
        """Returns a client with the same clock and warnings, which masks what it reads and uses no cache."""
        masking = copy(self)
        masking.redactor = redactor
        return masking

    def restart_clock(self) -> None:
        self._clock.deadline = monotonic() + self.seconds

    @property
    def remaining(self) -> float:
        """Seconds left to work in; infinite without a limit. A read past it raises DeadlineError."""
        return max(0.0, self._clock.deadline - monotonic())

    async def get(self, kind: Kind, name: str, model: type[M], **query: Any) -> M:
        return parse(model, await self.read(Request.get(kind, name, **query)))

    async def list_all(self, kind: Kind, parent: str, model: type[M], **query: Any) -> list[M]:
        return [parse(model, item) async for item in self.items(kind, parent, **query)]

    async def items(
        self, kind: Kind, parent: str, *, only: str = "", **query: Any
    ) -> AsyncGenerator[Json, None]:
        """Every resource of a collection, not yet validated. `only` is a field mask for each."""
        key = items_key(kind)
        fields = only and f"{key}({only}),nextPageToken"
        request = Request.listing(kind, parent, **{"pageSize": PAGE_SIZE, "fields": fields, **query})
        async for page in self.pages(request):
            items = page.get(key) or []
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise ReplyError(f"Google's reply is not valid: {key} should be a list of objects.")
            for item in items:
                yield item

    async def pages(self, request: Request) -> AsyncGenerator[Json, None]:
        seen, empty = set(), 0
        while True:
            page = await self._page(request)
            token = str(page.get("nextPageToken") or "")
            empty = 0 if any(isinstance(value, list) and value for value in page.values()) else empty + 1
            if token in seen or empty > MAX_EMPTY_PAGES:
                raise ReplyError(
                    f"The list of {request.resource}{request.suffix} never ends: Google repeats a page token "
                    "or sends only empty pages. Try again later."
                )
            yield page
            if not token:
                return
            seen.add(token)
            request = replace(request, query={**request.query, "pageToken": token})

    async def _page(self, request: Request) -> Json:
        """A page gets several rounds of attempts, since to lose it is to lose all the pages after it."""
        for _ in range(PAGE_ROUNDS - 1):
            try:
                return await self.read(request)
            except UpstreamError as error:
                out_of_quota = isinstance(error, ApiError) and error.http_status == 429
                if not error.transient or error.timed_out or out_of_quota:
                    raise
        return await self.read(request)

    async def read(self, request: Request) -> Json:
        """As `send`, where a field mask only saves bytes: if Google refuses the mask, it goes without."""
        try:
            return await self.send(request)
        except ApiError as error:
            if (
                error.http_status != 400
                or not request.query.get("fields")
                or not _ABOUT_THE_MASK.search(str(error))
            ):
                raise
            return await self.send(replace(request, query={**request.query, "fields": ""}))

    async def send(self, request: Request) -> Json:
        """The reply, not yet validated. A read is retried; a write is sent once."""
        confine(self._upstream.settings.allow_project, request.resource, request.body)
        if request.is_read:
            return await self._read_in_time(request)
        if mark := MARK.search(to_json(request.body).decode()):
            raise ArgumentError(
                f"The request holds {mark[0]}, which stands for a hidden key, so it was not sent. "
                "Put a test value in its place."
            )
        try:
            return await self._write(request)
        finally:
            if request.method == "DELETE":
                self.forget_cached()

    async def send_within_quota(self, request: Request) -> Json:
        """As `send`, but a write that is refused for the quota has done nothing, so it is sent again."""
        for attempt in range(1, QUOTA_ATTEMPTS):
            try:
                return await self.send(request)
            except ApiError as error:
                wait = _backoff(attempt, error.http_status)
                if error.http_status != 429 or wait > self.remaining:
                    raise
                self._upstream.slow_down(request)
                await asyncio.sleep(wait)
        return await self.send(request)

    def cached(self, key: str) -> Any:
        """What `remember` stored for these credentials, or None."""
        own = self._credentials.identity, key
        entry = self._upstream.unfinished.get(own) or self._upstream.cache.get(own)
        return entry[0] if entry and not self.redactor else None

    def remember(self, key: str, value: Any, size: int, *, unfinished: bool = False) -> None:
        """Keeps something of about `size` bytes. Work that is `unfinished` is kept whatever its size."""
        cache, own = self._upstream.cache, (self._credentials.identity, key)
        # What this call read before a delete or a re-score may be stale.
        if cache.ttl and self._cache_epoch == self._upstream.cache_epoch and not self.redactor:
            self._upstream.unfinished.pop(own, None)
            # A question may need two runs, and must not lose the first while it reads the second.
            (self._upstream.unfinished if unfinished or size > cache.maxsize / 2 else cache)[own] = (
                value,
                size,
            )

    def forget_cached(self) -> None:
        self._upstream.clear_cache()

    async def _read_in_time(self, request: Request) -> Json:
        # httpx frees a connection only if its request is cancelled by anyio.
        with anyio.move_on_after(self.remaining):
            if self.remaining:
                return await self._read(request)
        raise self._out_of_time()

    def _out_of_time(self) -> DeadlineError:
        return DeadlineError(f"No answer within {self._upstream.settings.call_timeout:g} seconds.")

    async def _read(self, request: Request) -> Json:
        # A stalled attempt leaves time for another.
        timeout = min(REQUEST_TIMEOUT, self.seconds * 0.45)
        failures: Counter[int] = Counter()
        while True:
            await self._upstream.pace(request)
            exchange, token = await self._exchange(request, timeout)
            if exchange.oversize:
                raise ReplyError(
                    f"Google's reply was {exchange.oversize}. Ask for less, with pageSize or `fields`."
                )
            failure: UpstreamError
            if exchange.fault:
                failure = _unreachable(exchange)
            elif exchange.status // 100 == 2:
                reply = hide_secrets(_decoded(exchange), request.collection)
                return self.redactor.resource(reply) if self.redactor else reply
            else:
                failure = api_error(request, exchange.status, exchange.body, self._credentials, token)
                if self.redactor:
                    failure.args = (self.redactor.text(str(failure)),)
                if not failure.transient:
                    raise failure
            allowed = STALLED_ATTEMPTS if exchange.timed_out and timeout == REQUEST_TIMEOUT else ATTEMPTS
            if exchange.status == 429:
                allowed = QUOTA_ATTEMPTS
                self._upstream.slow_down(request)
            failures[allowed] += 1
            asked = _seconds_asked(exchange.retry_after)
            wait = asked + _backoff(failures[allowed], exchange.status)
            if exchange.timed_out and wait > self.remaining:
                raise self._out_of_time()
            if failures[allowed] == allowed or wait > self.remaining or asked > LONGEST_WAIT:
                if asked:
                    failure.retry_after = asked
                    failure.args = (f"{failure} Google asks for a wait of {math.ceil(asked)} s.",)
                raise failure
            await asyncio.sleep(wait)

    async def _write(self, request: Request) -> Json:
        await self._upstream.pace(request)
        exchange, token = await self._exchange(
            request, min(REQUEST_TIMEOUT, self._upstream.settings.call_timeout or math.inf)
        )
        self.unconfirmed_write = None
        if exchange.status // 100 == 2:
            self.confirmed_writes += 1
            try:
                return hide_secrets(decode(exchange.body), request.collection)
            except ValueError as what:
                if exchange.status != 204:
                    self.warnings.append(
                        f"Google accepted the request ({exchange.status}), but its reply was "
                        f"{exchange.oversize or ('cut short' if exchange.fault else what)}. "
                        "Do not repeat it; read the result instead."
                    )
                return {}
        if exchange.status:
            raise api_error(request, exchange.status, exchange.body, self._credentials, token)
        if exchange.sent:
            raise UpstreamError(f"The connection failed ({exchange.fault}). {unknown_fate(request)}")
        raise UpstreamError(f"{_unreachable(exchange)} Nothing was sent.")

    async def _exchange(self, request: Request, timeout: float) -> tuple["HttpOutcome", str]:
        """One attempt, or two when Google refuses the token: a refused request has done nothing."""
        url = request.url(self._upstream.settings)
        body = None if request.body is None else to_json(request.body)

        async def attempt(token: str) -> "HttpOutcome":
            headers = {"authorization": f"Bearer {token}", "x-goog-request-params": request.routing_header}
            if body is not None:
                headers["content-type"] = "application/json"
            if self._credentials.quota_project:
                headers["x-goog-user-project"] = self._credentials.quota_project
            self.request_count += 1
            if not request.is_read:
                self.unconfirmed_write = request
            return await self._upstream.connection.exchange(request.method, url, headers, body, timeout)

        token = await self._credentials.token()
        exchange = await attempt(token)
        if exchange.status == 401 and (fresh := await self._credentials.token(refused=token)) != token:
            return await attempt(fresh), fresh
        return exchange, token


def _backoff(failures: int, status: int) -> float:
    """Seconds to wait before the next attempt. A refusal for the quota waits longer."""
    share = random.uniform(0.75, 1.25) if status == 429 else random.uniform(0.25, 0.75)
    return FIRST_BACKOFF * 2.0 ** min(failures, 5) * share


def _decoded(exchange: "HttpOutcome") -> Json:
    try:
        return decode(exchange.body)
    except ValueError as what:
        garbled = ReplyError(
            f"Google's reply ({exchange.status}) was {what}. The fault is in the reply, not in the "
            "arguments. Try again; if it lasts, check --endpoint and any proxy."
        )
        garbled.transient = True
        raise garbled from None


def _unreachable(exchange: "HttpOutcome") -> UpstreamError:
    error = UpstreamError(
        f"The API could not be reached ({exchange.fault}). Check the network and any proxy."
    )
    error.transient, error.timed_out = True, exchange.timed_out
    return error


def _seconds_asked(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time()
        except (ValueError, OverflowError):
            return 0
    return max(0, seconds) if math.isfinite(seconds) else 0
