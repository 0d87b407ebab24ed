"""What lies above an app: the apps themselves, and operations."""

from typing import Annotated

from ces_mcp import names
from ces_mcp.api.operations import read_operation
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.registry.tool import Call, Ref, tool
from ces_mcp.tools.proxy import FILTER, ORDER_BY_CREATION, Masked, list_tool


class GetOperation(Masked):
    name: Annotated[str, Ref(names.OPERATION, names.SEARCH_OPERATION)]


@tool(
    "Check long-running work, in either product. When done is true it holds response "
    "or error, and a response can still list partial failures. For a run, call wait_for_evaluation_run.",
    output=ces.Operation,
)
async def get_operation(call: Call, arguments: GetOperation) -> Json:
    return await read_operation(call.api, arguments.name, fields=arguments.fields)


TOOLS = (
    list_tool(
        "list_apps",
        "List the CX Agent Studio apps in a project's location, us or eu. Start here when you lack an app's name, "
        "with fields set to name,displayName; then call list_evaluation_runs.",
        names.APP,
        ces.ListAppsResponse,
        filter=FILTER,
        order_by=ORDER_BY_CREATION,
    ),
    get_operation,
)
