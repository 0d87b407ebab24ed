"""From a request to its handler, with the checks that Google's front end makes on the way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from httpx import QueryParams

from ces_mcp.emulator import masks, messages
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import invalid
from ces_mcp.emulator.transports import Reply, Request
from ces_mcp.models.base import Json, Wire, camel
from ces_mcp.names import Kind

PREFIX = "/v1beta/"
_STANDARD_PARAMETERS = {"fields", "$fields", "alt", "$alt", "prettyPrint", "$prettyPrint", "quotaUser"}
_NO_SUCH_PAGE = Reply(
    404, b"<!DOCTYPE html><title>Error 404</title><p>The emulator serves no such URL.", "text/html"
)


@dataclass(frozen=True)
class Call:
    state: State
    name: str
    """The path without its version and verb: a resource's name, or `{parent}/{collection id}`."""
    query: QueryParams
    body: Json
    """Checked against the route's model, in canonical form."""

    @property
    def parent(self) -> str:
        """Of a call on a collection."""
        return self.name.rpartition("/")[0]

    def text(self, parameter: str) -> str:
        return str(self.query.get(parameter, ""))

    def flag(self, parameter: str) -> bool:
        value = self.text(parameter).lower()
        if value not in ("", "true", "false"):
            raise invalid(f"Invalid value at '{parameter}' (TYPE_BOOL), {value!r}")
        return value == "true"


@dataclass(frozen=True)
class Route:
    method: str
    kind: Kind
    handler: Callable[[Call], Json]
    reply: type[Wire]
    collection: bool = False
    """Whether the path ends in the kind's collection id, not in a resource's id."""
    verb: str = ""
    parameters: tuple[str, ...] = ()
    body: type[Wire] | None = None
    implied: str = ""
    """A field of the body that the path supplies."""


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._routes = {
            (route.method, ("projects", "locations", *path), route.collection, route.verb): route
            for route in routes
            for path in route.kind.paths
        }

    def dispatch(self, state: State, request: Request) -> Reply:
        found = self._find(request)
        if not found:
            return _NO_SUCH_PAGE
        route, name = found
        query = QueryParams(tuple((camel(key), value) for key, value in request.query.multi_items()))
        for key in query:
            if key not in route.parameters and key not in _STANDARD_PARAMETERS:
                raise invalid(f'Unknown name "{key}": Cannot bind query parameter.')
        mask = masks.parse(
            query.get("fields") or query.get("$fields") or request.headers.get("x-goog-fieldmask", "")
        )
        if route.method != "GET":
            masks.check(mask, route.reply)
        reply = route.handler(Call(state, name, query, _body(route, name, request)))
        masks.check(mask, route.reply, reply)
        return Reply.of(masks.select(reply, mask))

    def _find(self, request: Request) -> tuple[Route, str] | None:
        if not request.path.startswith(PREFIX):
            return None
        path = request.path.removeprefix(PREFIX)
        name, _, verb = path.rpartition(":")
        # A colon may also be part of a project's id or a resource's.
        for candidate, candidate_verb in ((name, verb), (path, "")):
            segments = candidate.split("/")
            key = (request.method, tuple(segments[::2]), len(segments) % 2 == 1, candidate_verb)
            if all(segments) and key in self._routes:
                return self._routes[key], candidate
        return None


def _body(route: Route, name: str, request: Request) -> Json:
    if route.body is None:
        return {}
    try:
        body = messages.parse(route.body, request.json() if request.body else {})
    except (ValueError, RecursionError) as error:
        raise invalid(f"Invalid JSON payload received. {error}") from None
    if route.implied:
        body[route.implied] = name
    # An update is checked once it has been applied.
    if route.method != "PATCH":
        messages.require(route.body, body)
    return body
