"""The emulator as its users hold it."""

from collections import deque
from copy import deepcopy
from dataclasses import replace

import httpx

from ces_mcp.emulator import ces, operations, search
from ces_mcp.emulator.ces import sample_history
from ces_mcp.emulator.faults import Fault
from ces_mcp.emulator.router import Router
from ces_mcp.emulator.search import sample as search_sample
from ces_mcp.emulator.state import PROJECT_ID, PROJECT_NUMBER, State
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.emulator.transports import (
    MAX_BODY_BYTES,
    Dropped,
    Event,
    InProcessTransport,
    Receive,
    Reply,
    Request,
    Send,
    Stall,
    serve_asgi,
)
from ces_mcp.models.base import Json

_BY_ID, _BY_NUMBER = f"projects/{PROJECT_ID}/", f"projects/{PROJECT_NUMBER}/"


class Emulator:
    """Both APIs, in memory. An instance is an ASGI app; `transport()` reaches it without a socket.

    Without `sample`, the app has its agents, tools and versions, but no evaluations or history.
    A new run takes `run_seconds` to finish; with 0 it has finished by the next read.
    """

    def __init__(self, *, sample: bool = True, run_seconds: float = 1.0) -> None:
        self.state = State(run_seconds)
        self.quirks = self.state.quirks
        self.tokens: set[str] | None = None
        """The bearer tokens to accept; None accepts any request."""
        self.requests: deque[Request] = deque(maxlen=20_000)
        self.faults: list[Fault] = []
        self._router = Router([*operations.ROUTES, *ces.ROUTES, *search.ROUTES])
        sample_history.populate(self.state, sample=sample)
        search_sample.populate(self.state, sample=sample)

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        await serve_asgi(self._respond, scope, receive, send)

    def transport(self) -> httpx.AsyncBaseTransport:
        return InProcessTransport(self._respond)

    def put(self, resource: Json) -> Json:
        """Store a resource under its `name`, unchecked."""
        return self.state.store.put(resource)

    def get(self, name: str) -> Json:
        """A copy of a resource as it is stored. Raises KeyError."""
        self.state.catch_up()
        if (resource := self.state.store.find(name)) is None:
            raise KeyError(name)
        return deepcopy(resource)

    def inject(self, fault: Fault) -> Fault:
        """Of several faults that match a request, the first that is not spent strikes."""
        self.faults.append(fault)
        return fault

    async def _respond(self, request: Request, stall: Stall) -> Reply:
        self.requests.append(request)
        fault = next((fault for fault in self.faults if fault.strikes(request)), None)
        if fault is None:
            return self._handle(request)
        handled = self._handle(request) if fault.after_write else None
        if fault.stall:
            await stall(fault.stall)
        if fault.reset:
            raise Dropped
        reply = fault.reply() or handled or self._handle(request)
        if fault.cut:
            raise Dropped(reply)
        return reply

    def _handle(self, request: Request) -> Reply:
        try:
            self._admit(request)
            self.state.catch_up()
            reply = self._router.dispatch(self.state, _by_project_id(request))
        except RpcError as error:
            reply = Reply.of(error.body(), error.http_status)
        if self.quirks.project_number:
            return replace(reply, body=reply.body.replace(_BY_ID.encode(), _BY_NUMBER.encode()))
        return reply

    def _admit(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if self.tokens is not None and (scheme.lower() != "bearer" or token not in self.tokens):
            raise RpcError("UNAUTHENTICATED", "The request has no valid access token.")
        if len(request.body) > MAX_BODY_BYTES:
            raise invalid(f"The request is larger than the limit of {MAX_BODY_BYTES} bytes.")


def _by_project_id(request: Request) -> Request:
    query = [(name, value.replace(_BY_NUMBER, _BY_ID)) for name, value in request.query.multi_items()]
    return replace(
        request,
        path=request.path.replace(_BY_NUMBER, _BY_ID),
        query=httpx.QueryParams(tuple(query)),
        body=request.body.replace(_BY_NUMBER.encode(), _BY_ID.encode()),
    )
