"""A request, its reply, and their two ways to travel: httpx in-process, and ASGI. Each acts out faults itself."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from httpx import QueryParams

Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Stall = Callable[[float], Awaitable[None]]

MAX_BODY_BYTES = 32 * 2**20
LABEL = {"x-ces-mcp-emulator": "true"}


@dataclass(frozen=True)
class Request:
    method: str
    host: str
    path: str
    """Percent-decoded."""
    query: QueryParams
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json; charset=UTF-8"
    extra_headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, content: object, status: int = 200) -> "Reply":
        return cls(status, json.dumps(content, separators=(",", ":")).encode())

    @property
    def headers(self) -> dict[str, str]:
        own = {"content-type": self.content_type, "content-length": str(len(self.body))}
        return own | LABEL | self.extra_headers


Respond = Callable[[Request, Stall], Awaitable[Reply]]


class Dropped(Exception):
    """The connection ends: before any reply, or halfway through `reply`."""

    def __init__(self, reply: Reply | None = None) -> None:
        self.reply = reply


class InProcessTransport(httpx.AsyncBaseTransport):
    def __init__(self, respond: Respond) -> None:
        self._respond = respond

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        async def stall(seconds: float) -> None:
            patience = request.extensions.get("timeout", {}).get("read")
            if patience is not None and patience < seconds:
                await asyncio.sleep(patience)
                raise httpx.ReadTimeout("timed out", request=request)
            await asyncio.sleep(seconds)

        url, body = request.url, await request.aread()
        seen = Request(request.method, url.host, url.path, url.params, dict(request.headers), body)
        # A socket would let other tasks, cancellation and deadlines in at this point.
        await asyncio.sleep(0)
        try:
            reply = await self._respond(seen, stall)
        except Dropped as dropped:
            if not (cut := dropped.reply):
                raise httpx.ReadError("Connection reset by peer", request=request) from None
            return httpx.Response(cut.status, headers=cut.headers, stream=_CutStream(cut.body))
        return httpx.Response(reply.status, headers=reply.headers, stream=httpx.ByteStream(reply.body))


class _CutStream(httpx.AsyncByteStream):
    def __init__(self, body: bytes) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield _first_half(self._body)
        raise httpx.RemoteProtocolError("peer closed connection without sending complete message body")


async def serve_asgi(respond: Respond, scope: Event, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        for _ in ("startup", "shutdown"):
            await send({"type": (await receive())["type"] + ".complete"})
    if scope["type"] != "http":
        return

    async def stall(seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(receive(), seconds)
            raise Dropped

    try:
        reply = await respond(await _read(scope, receive), stall)
    except Dropped as dropped:
        if dropped.reply:
            await _write(send, dropped.reply, whole=False)
        # ASGI cannot hang up. uvicorn's `send` is a method of an object that holds the connection.
        connection = getattr(getattr(send, "__self__", None), "transport", None)
        if connection is None:
            raise
        connection.close()
        await receive()
    else:
        await _write(send, reply, whole=True)


async def _read(scope: Event, receive: Receive) -> Request:
    body, more = bytearray(), True
    while more:
        event = await receive()
        if event["type"] == "http.disconnect":
            raise Dropped
        if len(body) <= MAX_BODY_BYTES:
            body += event.get("body", b"")
        more = event.get("more_body", False)
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    host = headers.get("host", "")
    query = httpx.QueryParams(scope["query_string"].decode("latin-1"))
    return Request(
        scope["method"], host.rpartition(":")[0] or host, scope["path"], query, headers, bytes(body)
    )


async def _write(send: Send, reply: Reply, *, whole: bool) -> None:
    headers = [(name.encode(), value.encode()) for name, value in reply.headers.items()]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    body = reply.body if whole else _first_half(reply.body)
    await send({"type": "http.response.body", "body": body, "more_body": not whole})


def _first_half(body: bytes) -> bytes:
    return body[: len(body) // 2]
