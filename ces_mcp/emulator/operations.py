"""Long-running operations. Both APIs keep theirs under the same names, so one set of routes serves both."""

from collections.abc import Callable

from ces_mcp import names
from ces_mcp.emulator.proto import message, packed
from ces_mcp.emulator.resources import Collection
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import RpcError
from ces_mcp.models.base import Json
from ces_mcp.models.ces import Empty, ListOperationsResponse, Operation

EMPTY = packed("google.protobuf.Empty", {})


def start(
    state: State, parent: str, metadata: Json | None = None, on_cancel: Callable[[], None] | None = None
) -> Json:
    """A pending operation in `{parent}/operations`. `metadata` and responses are `packed`."""
    name = f"{parent}/operations/operation-{state.new_id()}"
    if on_cancel:
        state.on_cancel[name] = on_cancel
    return state.store.put(message(name=name, metadata=metadata))


def finish(state: State, name: str, outcome: Json | RpcError, **metadata: object) -> None:
    """Set the response or the error, and add to the metadata, unless it was cancelled or deleted."""
    state.on_cancel.pop(name, None)
    operation = state.store.find(name)
    if operation and not operation.get("done"):
        result = {"error": outcome.embedded()} if isinstance(outcome, RpcError) else {"response": outcome}
        merged = operation.get("metadata", {}) | metadata
        state.store.update(name, done=True, **result, **message(metadata=merged))


def deferred(state: State, parent: str, outcome: Json | RpcError, metadata: Json | None = None) -> Json:
    """An operation that is pending in this reply and done by the next read, so that clients must poll."""
    operation = start(state, parent, metadata)
    state.later(0, lambda: finish(state, operation["name"], outcome))
    return operation


def _cancel(call: Call) -> Json:
    call.state.store.get(call.name)
    if stop := call.state.on_cancel.get(call.name):
        stop()
    finish(call.state, call.name, RpcError("CANCELLED", "The operation was cancelled."))
    return {}


class Operations(Collection):
    orders = ("name",)
    list_parameters = ("filter", "returnPartialSuccess")
    delete_parameters = ()


def location_of(name: str) -> str:
    """Returns the parent for an operation on that resource: its location, not its app."""
    return "/".join(name.split("/")[:4])


ROUTES = [
    # The search API's kind has every path that an operation's name can take.
    *Operations(names.SEARCH_OPERATION, Operation, ListOperationsResponse).routes("get", "list", "delete"),
    Route("POST", names.OPERATION, _cancel, Empty, verb="cancel", body=Empty),
]
