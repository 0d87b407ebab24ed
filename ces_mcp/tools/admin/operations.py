"""Work in progress: listing it, cancelling it, and scoring a result again."""

from typing import Annotated

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.operations import finish
from ces_mcp.api.request import Request
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.names import Service
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.tools.proxy import Paged, page_query


class ListOperations(Paged):
    parent: Annotated[str, Ref(names.LOCATION)]
    filter: str = ""


@tool(
    "List CX Agent Studio's operations in a location, such as to find one whose name was lost with a dropped "
    "connection. Then call get_operation.",
    output=ces.ListOperationsResponse,
    items="operations",
)
async def list_operations(call: Call, arguments: ListOperations) -> Json:
    query = page_query(arguments, "operations", "parent")
    return await call.api.send(
        Request(Service.CES, "GET", arguments.parent, "/operations", query, None, "name")
    )


class Cancel(Arguments):
    name: Annotated[str, Ref(names.OPERATION)]


@tool(
    "Ask Google to stop a CX Agent Studio operation. To stop a run, pass the `operation` that get_evaluation_run "
    "shows. It may finish anyway: call wait_for_evaluation_run or get_operation to see.",
    effect=Effect.WRITE,
    output=ces.Empty,
)
async def cancel_operation(call: Call, arguments: Cancel) -> Json:
    return await call.api.send(Request(Service.CES, "POST", arguments.name, ":cancel", body={}))


class Rescore(Arguments):
    name: Annotated[str, Ref(names.RESULT)]


@tool(
    "Score a result's recorded conversation again, without running the agent; the new scores replace the old. "
    "Waits and returns the operation, whose response.status is the new verdict. Then call "
    "explain_evaluation_result.",
    effect=Effect.WRITE,
    output=ces.Operation,
)
async def rescore_evaluation_result(call: Call, arguments: Rescore) -> Json:
    request = Request(
        Service.CES, "POST", arguments.name, ":runEvaluationResultMetrics", {}, {}, "evaluation_result_id"
    )
    try:
        operation = await finish(call.api, request)
    finally:
        call.api.forget_cached()
    return operation.model_dump(mode="json", by_alias=True, exclude_unset=True)


TOOLS = (list_operations, cancel_operation, rescore_evaluation_result)
