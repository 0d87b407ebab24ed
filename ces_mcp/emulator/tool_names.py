"""The names by which Google shows an app's tools: its own, those of its toolsets, and the system's."""

import yaml

from ces_mcp.emulator.proto import message
from ces_mcp.emulator.state import Store
from ces_mcp.models.base import Json

SYSTEM_TOOLS = ("end_session", "customize_response")
"""Every app has these, as `{app}/tools/{name}`, and lists neither."""


def display_name(toolset: Json, tool_id: str) -> str:
    return f"{toolset.get('displayName', '').replace(' ', '_')}_{tool_id}"


def tools_of(toolset: Json) -> dict[str, Json]:
    """A Tool for each operation of an OpenAPI toolset, by the operation's id."""
    schema = yaml.safe_load(toolset.get("openApiToolset", {}).get("openApiSchema", "")) or {}
    return {
        tool_id: {
            "name": f"{toolset['name']}/tools/{tool_id}",
            "displayName": display_name(toolset, tool_id),
            "openApiTool": message(
                name=tool_id, description=operation.get("description") or operation.get("summary")
            ),
        }
        for path in schema.get("paths", {}).values()
        for operation in path.values()
        if isinstance(operation, dict) and (tool_id := operation.get("operationId"))
    }


def references(store: Store, app: str) -> dict[str, Json]:
    """How a call or a response refers to each tool, by the tool's display name."""
    system = {name: {"tool": f"{app}/tools/{name}"} for name in SYSTEM_TOOLS}
    own = {tool.get("displayName", ""): {"tool": tool["name"]} for tool in store.members(f"{app}/tools")}
    in_toolsets: dict[str, Json] = {
        tool["displayName"]: {"toolsetTool": {"toolset": toolset["name"], "toolId": tool_id}}
        for toolset in store.members(f"{app}/toolsets")
        for tool_id, tool in tools_of(toolset).items()
    }
    return in_toolsets | system | own
