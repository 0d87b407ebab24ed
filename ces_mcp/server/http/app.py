"""The endpoint, as a plain ASGI app: route, guard, authenticate, limit, then MCP."""

from contextlib import aclosing, suppress

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.server import logs
from ces_mcp.server.http import auth
from ces_mcp.server.http.guards import HostGuard, read_headers
from ces_mcp.server.http.limits import InFlight, RateLimit, read_body
from ces_mcp.server.http.oidc import OidcAuth
from ces_mcp.server.http.refusal import Refusal
from ces_mcp.server.http.settings import METADATA_PATH, HttpSettings
from ces_mcp.server.http.transport import Transport
from ces_mcp.server.protocol import RequestContext, build_server
from ces_mcp.session import Caller
from ces_mcp.version import __version__

_CALLER = "ces_mcp.caller"


def build_app(dispatcher: Dispatcher, settings: HttpSettings) -> ASGIApp:
    """The app closes the dispatcher when it stops."""
    endpoint = _Endpoint(dispatcher, settings)
    if not settings.allow_origin:
        return endpoint
    return CORSMiddleware(
        endpoint,
        allow_origins=settings.allow_origin,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["retry-after", "www-authenticate"],
    )


def _auth_for(settings: HttpSettings) -> auth.Auth:
    match settings.auth:
        case "none":
            return auth.NoAuth()
        case "key":
            return auth.KeyAuth(settings)
        case "platform":
            return auth.PlatformAuth(settings)
        case "google":
            return auth.GoogleAuth()
        case "oidc":
            return OidcAuth(settings)


def _identify(context: RequestContext) -> Caller:
    # There is no default: a request that was not admitted must fail, not run with the server's credentials.
    assert context.request is not None
    caller: Caller = context.request.scope[_CALLER]
    return caller


class _Endpoint:
    def __init__(self, dispatcher: Dispatcher, settings: HttpSettings) -> None:
        self._dispatcher = dispatcher
        self._max_request_bytes = settings.max_request_bytes
        self._host_guard = HostGuard(settings)
        self._auth = _auth_for(settings)
        self._rate_limit = RateLimit(settings.rate_limit)
        self._in_flight = InFlight(settings.max_in_flight)
        self._transport = Transport(build_server(dispatcher, _identify), settings.max_request_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
            return
        try:
            with suppress(ClientDisconnect):
                await self._route(scope, receive, send)
        except Refusal as refusal:
            caller = scope[_CALLER].id if _CALLER in scope else refusal.caller
            logs.log_refusal(refusal.status, refusal.reason, scope["method"], _address(scope), caller)
            await refusal.response()(scope, receive, send)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        async with aclosing(self._dispatcher), self._transport.running():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removesuffix("/")
        # This precedes the guards, because a probe has no token, and its Host is the replica's address.
        if path == "/health":
            await JSONResponse({"status": "ok", "version": __version__})(scope, receive, send)
            return
        headers = read_headers(scope)
        logs.follow_trace(headers.get("traceparent", ""))
        self._host_guard.check(headers)
        if f"{path}/".startswith(f"{METADATA_PATH}/") and (metadata := self._auth.metadata(headers)):
            await JSONResponse(metadata)(scope, receive, send)
            return
        if path != "/mcp":
            raise Refusal(404, "path", "Nothing is here. The MCP endpoint is /mcp.")
        caller = scope[_CALLER] = await self._auth.admit(headers, _address(scope))
        if scope["method"] != "POST":
            raise Refusal(405, "method", "This endpoint is stateless: POST each message.", {"allow": "POST"})
        with self._in_flight.slot():
            self._rate_limit.take(caller.id)
            body = await read_body(headers, receive, self._max_request_bytes)
            await self._transport.serve(scope, headers, body, receive, send)


def _address(scope: Scope) -> str:
    return str(scope["client"][0]) if scope.get("client") else ""
