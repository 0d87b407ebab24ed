"""Google's long-running operations."""

from pydantic_core import to_json

from ces_mcp import names
from ces_mcp.api.client import Api
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import wait_until
from ces_mcp.errors import ApiError, CesMcpError, UpstreamError
from ces_mcp.models import ces
from ces_mcp.models.base import Json


async def read_operation(api: Api, name: str, **query: str) -> Json:
    """From whichever API owns it. Both use the same names, but CX Agent Studio has no `global` location."""
    search = Request.get(names.SEARCH_OPERATION, name, **query)
    if not names.OPERATION.matches(name) or names.location_of(name) == "global":
        return await api.send(search)
    try:
        return await api.send(Request.get(names.OPERATION, name, **query))
    except ApiError as from_ces:
        if from_ces.http_status not in (400, 403, 404):
            raise
        try:
            return await api.send(search)
        except UpstreamError:
            raise from_ces from None


async def follow(api: Api, started_by: Request, reply: Json, resume: str = "get_operation") -> ces.Operation:
    """The last known state of the operation that a write returned, be it success, failure or neither.

    Out of time, or unable to look, it adds a warning and raises nothing: the write stands.
    """
    state = ces.Operation()

    async def look() -> ces.Operation:
        request = Request(started_by.service, "GET", names.beside(started_by.resource, state.name))
        return parse(ces.Operation, await api.send(request))

    try:
        state = parse(ces.Operation, reply)
        if state.name and not state.done:
            state = await wait_until(
                api.journal, look, lambda seen: bool(seen.done or not seen.name), known=state
            )
    except CesMcpError as error:
        api.journal.warn(f"The operation started, but its state could not be read: {error}")
    if state.name and not state.done:
        api.journal.warn(f"Not finished yet. Do not start it again: call {resume} with {state.name}.")
    return state


async def finish(api: Api, request: Request, resume: str = "get_operation") -> ces.Operation:
    """Send a request that returns an operation, and follow it. Raises if it ends in an error."""
    state = await follow(api, request, await api.send(request), resume)
    raise_if_failed(state)
    return state


def failure_of(operation: ces.Operation) -> str:
    """Empty unless it failed. Google sends an empty `error` on some that succeeded."""
    error = operation.error
    if not error or not (error.code or error.message):
        return ""
    status = (operation.metadata or {}).get("statusMessage")
    return (
        f"Operation {operation.name} failed with code {error.code or 0}: {error.message}"
        + (f" Details: {to_json(error.details).decode()}" if error.details else "")
        + (f" Its last status: {status}" if status else "")
    )


def raise_if_failed(operation: ces.Operation) -> None:
    if failure := failure_of(operation):
        raise UpstreamError(
            f"{failure}\nPart of its work may be done; get_operation shows all that is known."
        )
