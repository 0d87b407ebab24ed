"""The app under test: what it is made of, and how it has changed."""

from pydantic import Field

from ces_mcp import names
from ces_mcp.models import ces, ces_app
from ces_mcp.tools.proxy import FILTER, ORDER_BY_CREATION, get_tool, list_tool

TOOLS = (
    get_tool(
        "get_app",
        "Read an app's settings: its root agent, global instruction, variables, personas and the thresholds that "
        "evaluations are held to. Call list_agents for its agents.",
        names.APP,
        ces.App,
    ),
    list_tool(
        "list_agents",
        "List an app's agents. Instructions are long: set fields to name,displayName, then call get_agent.",
        names.AGENT,
        ces_app.ListAgentsResponse,
        filter=FILTER,
        order_by=ORDER_BY_CREATION,
    ),
    get_tool(
        "get_agent",
        "Read an agent as it is now: instruction, tools, sub-agents and callbacks. Use it after a wrong transfer "
        "or reply; call diff_app to see what changed.",
        names.AGENT,
        ces_app.Agent,
    ),
    list_tool(
        "list_tools",
        "List the tools that an app's agents can call (not this server's tools). Set fields to name,displayName, "
        "then call get_tool.",
        names.TOOL,
        ces_app.ListToolsResponse,
        filter=FILTER,
        order_by=ORDER_BY_CREATION,
    ),
    get_tool(
        "get_tool",
        "Read one of an app's tools as it is now: its description, parameters and code. Use it after a wrong tool "
        "call or argument; call diff_app to see what changed.",
        names.TOOL,
        ces_app.Tool,
    ),
    list_tool(
        "list_app_versions",
        "List an app's saved versions, to choose one to run or read. Set fields to name,displayName,createTime: "
        "each can hold a snapshot of the whole app.",
        names.VERSION,
        ces_app.ListAppVersionsResponse,
        filter=FILTER,
        order_by=ORDER_BY_CREATION,
    ),
    get_tool(
        "get_app_version",
        "Read a saved version, with its snapshot of the agents and tools as a run saw them. It is large: narrow "
        "it with fields, such as snapshot.agents.",
        names.VERSION,
        ces_app.AppVersion,
    ),
    list_tool(
        "list_changelogs",
        "List who changed what in an app, and when, with whole resources. "
        "diff_app shows the net change, far shorter. Call get_changelog for one entry.",
        names.CHANGELOG,
        ces.ListChangelogsResponse,
        filter=(str, Field("", description="On action, resource_type, resource_name, author, create_time")),
        order_by=(str, Field("", description="For the newest first, create_time desc")),
    ),
    get_tool(
        "get_changelog",
        "Read one change to an app, with the resource before and after it, to see exactly what was edited.",
        names.CHANGELOG,
        ces.Changelog,
    ),
)
