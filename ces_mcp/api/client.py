"""The REST client, as one call sees it: its credentials, its time, and the requests that it has made."""

import asyncio
import math
import random
import re
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import replace
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import anyio
from pydantic_core import to_json

from ces_mcp.api.advice import api_error, unknown_fate
from ces_mcp.api.confinement import confine
from ces_mcp.api.credentials import Credentials
from ces_mcp.api.replies import decode
from ces_mcp.api.request import HttpOutcome, Request
from ces_mcp.api.upstream import Upstream
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.secrets import hide_secrets
from ces_mcp.errors import ArgumentError, DeadlineError, ReplyError, UpstreamError
from ces_mcp.journal import Journal
from ces_mcp.models.base import Json

ATTEMPTS = 4
STALLED_ATTEMPTS = 2
# The waits between this many add up to more than the minute in which a quota is counted.
QUOTA_ATTEMPTS = 15
# To lose a page is to lose all the pages after it, so it gets this many times the attempts.
PAGE_ROUNDS = 3
FIRST_BACKOFF = 0.25
LONGEST_WAIT = 60
REQUEST_TIMEOUT = 60
MAX_EMPTY_PAGES = 100
_ABOUT_THE_MASK = re.compile(r"field selection|'fields'|field mask", re.IGNORECASE)


class Api:
    def __init__(self, upstream: Upstream, journal: Journal, credentials: Credentials | None = None) -> None:
        self.journal = journal
        self._upstream = upstream
        self._credentials = credentials or upstream.credentials
        self._cache_epoch = upstream.cache_epoch
        self.request_count = 0
        self.unconfirmed_write: Request | None = None
        self.confirmed_writes = 0

    async def pages(self, request: Request) -> AsyncGenerator[Json, None]:
        seen, empty = set(), 0
        while True:
            page = await self.send(replace(request, is_page=True))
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

    async def send(self, request: Request) -> Json:
        """The reply, not yet validated. A read is retried. A write is sent again only if it has done nothing."""
        confine(self._upstream.settings.allow_project, request.resource, request.body)
        if request.is_read:
            # httpx frees a connection only if its request is cancelled by anyio.
            with anyio.move_on_after(self.journal.clock.remaining):
                if self.journal.clock.remaining:
                    return await self._until_answered(request)
            raise self._out_of_time()
        if mark := MARK.search(to_json(request.body).decode()):
            raise ArgumentError(
                f"The request holds {mark[0]}, which stands for a hidden key, so it was not sent. "
                "Put a test value in its place."
            )
        try:
            return await self._until_answered(request)
        finally:
            if request.method == "DELETE":
                self.forget_cached()

    async def send_within_quota(self, request: Request) -> Json:
        return await self.send(replace(request, waits_for_quota=True))

    def cached(self, key: str) -> Any:
        """What `remember` stored for these credentials, or None."""
        own = self._credentials.identity, key
        entry = self._upstream.unfinished.get(own) or self._upstream.cache.get(own)
        return entry[0] if entry else None

    def remember(self, key: str, value: Any, size: int, *, unfinished: bool = False) -> None:
        """Keeps something of about `size` bytes. Work that is `unfinished` is kept whatever its size."""
        cache, own = self._upstream.cache, (self._credentials.identity, key)
        # What this call read before a delete or a re-score may be stale.
        if cache.ttl and self._cache_epoch == self._upstream.cache_epoch:
            self._upstream.unfinished.pop(own, None)
            # A question may need two runs, and must not lose the first while it reads the second.
            (self._upstream.unfinished if unfinished or size > cache.maxsize / 2 else cache)[own] = (
                value,
                size,
            )

    def forget_cached(self) -> None:
        self._upstream.clear_cache()

    async def _until_answered(self, request: Request) -> Json:
        """The one retry loop."""
        timeout = self._timeout(request)
        failures: Counter[int] = Counter()
        has_renewed = False
        while True:
            await self._upstream.pace(request)
            token = await self._credentials.token()
            outcome = await self._exchange(request, token, timeout)
            try:
                return self._reply(request, outcome, token)
            except UpstreamError as failure:
                if outcome.status == 401 and not has_renewed:
                    has_renewed = await self._credentials.token(refused=token) != token
                    if not has_renewed:
                        raise
                elif outcome.status == 400 and _is_about_a_spare_mask(request, failure):
                    request = replace(request, query={**request.query, "fields": ""})
                else:
                    allowed = _attempts_allowed(request, outcome, failure, timeout)
                    if allowed == 1:
                        raise
                    failures[allowed] += 1
                    await self._back_off(request, outcome, failure, failures[allowed], allowed)

    async def _back_off(
        self, request: Request, outcome: HttpOutcome, failure: UpstreamError, attempts: int, allowed: int
    ) -> None:
        """Waits for the next attempt, or raises if there is to be none."""
        if outcome.status == 429:
            self._upstream.slow_down(request)
        asked = _seconds_asked(outcome.retry_after)
        wait = asked + _backoff(attempts, outcome.status)
        is_too_late = wait > self.journal.clock.remaining
        if outcome.timed_out and is_too_late:
            raise self._out_of_time()
        if attempts == allowed or is_too_late or asked > LONGEST_WAIT:
            if asked:
                failure.retry_after = asked
                failure.args = (f"{failure} Google asks for a wait of {math.ceil(asked)} s.",)
            raise failure
        await asyncio.sleep(wait)

    def _timeout(self, request: Request) -> float:
        """A read that stalls leaves time for another attempt."""
        whole_call = self._upstream.settings.call_timeout or math.inf
        return min(REQUEST_TIMEOUT, self.journal.clock.seconds * 0.45 if request.is_read else whole_call)

    def _out_of_time(self) -> DeadlineError:
        return DeadlineError(f"No answer within {self._upstream.settings.call_timeout:g} seconds.")

    async def _exchange(self, request: Request, token: str, timeout: float) -> HttpOutcome:
        body = None if request.body is None else to_json(request.body)
        headers = {"authorization": f"Bearer {token}", "x-goog-request-params": request.routing_header}
        if body is not None:
            headers["content-type"] = "application/json"
        if self._credentials.quota_project:
            headers["x-goog-user-project"] = self._credentials.quota_project
        url = request.url(self._upstream.settings)
        self.request_count += 1
        if not request.is_read:
            self.unconfirmed_write = request
        outcome = await self._upstream.connection.exchange(request.method, url, headers, body, timeout)
        if not request.is_read:
            self.unconfirmed_write = None
        return outcome

    def _reply(self, request: Request, outcome: HttpOutcome, token: str) -> Json:
        is_accepted = outcome.status // 100 == 2
        if request.is_read:
            if outcome.oversize:
                raise ReplyError(
                    f"Google's reply was {outcome.oversize}. Ask for less, with pageSize or `fields`."
                )
            if outcome.fault:
                raise _unreachable(outcome)
            if is_accepted:
                return _as_handed_on(_decoded(outcome), request)
        elif is_accepted:
            return self._confirmed(request, outcome)
        elif not outcome.status and outcome.sent:
            raise UpstreamError(f"The connection failed ({outcome.fault}). {unknown_fate(request)}")
        elif not outcome.status:
            raise UpstreamError(f"{_unreachable(outcome)} Nothing was sent.")
        raise api_error(request, outcome.status, outcome.body, self._credentials, token)

    def _confirmed(self, write: Request, outcome: HttpOutcome) -> Json:
        """A write that succeeded is never reported as failed, whatever its reply is like."""
        self.confirmed_writes += 1
        try:
            return _as_handed_on(decode(outcome.body), write)
        except ValueError as what:
            if outcome.status != 204:
                self.journal.warn(
                    f"Google accepted the request ({outcome.status}), but its reply was "
                    f"{outcome.oversize or ('cut short' if outcome.fault else what)}. "
                    "Do not repeat it; read the result instead."
                )
            return {}


def _as_handed_on(reply: Json, request: Request) -> Json:
    return reply if request.shows_keys else hide_secrets(reply, request.collection)


def _is_about_a_spare_mask(request: Request, failure: UpstreamError) -> bool:
    """Google's error has no code for a mask that it refuses, so only its message tells."""
    return bool(
        request.mask_is_optional and request.query.get("fields") and _ABOUT_THE_MASK.search(str(failure))
    )


def _attempts_allowed(request: Request, outcome: HttpOutcome, failure: UpstreamError, timeout: float) -> int:
    if outcome.status == 429 and (request.is_read or request.waits_for_quota):
        return QUOTA_ATTEMPTS
    if not (request.is_read and failure.transient):
        return 1
    if outcome.timed_out:
        return STALLED_ATTEMPTS if timeout == REQUEST_TIMEOUT else ATTEMPTS
    return (1 if isinstance(failure, ReplyError) else ATTEMPTS) * (PAGE_ROUNDS if request.is_page else 1)


def _backoff(failures: int, status: int) -> float:
    """Seconds to wait before the next attempt. A refusal for the quota waits longer."""
    share = random.uniform(0.75, 1.25) if status == 429 else random.uniform(0.25, 0.75)
    return FIRST_BACKOFF * 2.0 ** min(failures, 5 if status == 429 else 3) * share


def _decoded(outcome: HttpOutcome) -> Json:
    try:
        return decode(outcome.body)
    except ValueError as what:
        garbled = ReplyError(
            f"Google's reply ({outcome.status}) was {what}. The fault is in the reply, not in the "
            "arguments. Try again; if it lasts, check --endpoint and any proxy."
        )
        garbled.transient = True
        raise garbled from None


def _unreachable(outcome: HttpOutcome) -> UpstreamError:
    error = UpstreamError(f"The API could not be reached ({outcome.fault}). Check the network and any proxy.")
    error.transient, error.timed_out = True, outcome.timed_out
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
