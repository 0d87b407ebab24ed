"""What an app is made of, and what it has done. These can only be read."""

from collections.abc import Iterable

from ces_mcp import names
from ces_mcp.emulator import filters, paging, tool_names
from ces_mcp.emulator.messages import enum_name
from ces_mcp.emulator.proto import message
from ces_mcp.emulator.resources import Collection
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.scoring.recording import text_of
from ces_mcp.emulator.status import invalid
from ces_mcp.models import ces, ces_app
from ces_mcp.models.base import Json
from ces_mcp.models.shape import fields_of


class Parts(Collection):
    orders = ("name", "create_time")


class Deployments(Parts):
    list_parameters = ("orderBy",)


class Events(Collection):
    orders = ("create_time", "name")


class Changelogs(Events):
    def order(self, call: Call) -> paging.Order:
        usual, quirk = super().order(call), call.state.quirks.changelog_order
        field, _, direction = call.text("orderBy").strip().partition(" ")
        if quirk == "newest_first" and direction:
            raise invalid(f"Invalid orderBy: use one of {', '.join(self.orders)}.")
        if field == "name":
            return usual
        is_asked = quirk == "as_asked" and (direction == "desc" or not field)
        return paging.by_time("createTime", newest_first=is_asked or quirk == "newest_first")

    def selected(self, call: Call) -> Iterable[Json]:
        allowed = ("action", "resource_type", "resource_name", "author", "create_time")
        derived: filters.Derived = {"resource_name": lambda entry: entry.get("resource", "")}
        wanted = filters.parse(call.text("filter"), self.model, allowed, derived)
        return filter(wanted, call.state.store.members(call.name))


class Conversations(Collection):
    orders = ("start_time",)
    get_parameters = ("source",)
    list_parameters = ("filter", "source", "sources")

    def selected(self, call: Call) -> Iterable[Json]:
        given = call.query.get_list("sources") or call.query.get_list("source")
        sources = {enum_name(fields_of(self.model)["source"], source, "sources") for source in given}
        sources.discard("SOURCE_UNSPECIFIED")
        derived: filters.Derived = {
            "ces_transcript.search": _transcript,
            "customer_conversation_id": lambda conversation: names.id_of(conversation["name"]),
        }
        wanted = filters.parse(call.text("filter"), self.model, derived=derived)
        # Google documents two defaults, live and all. The narrower one shows a client that relies on either.
        return (
            item
            for item in call.state.store.members(call.name)
            if item.get("source", "LIVE") in (sources or {"LIVE"}) and wanted(item)
        )


def _transcript(conversation: Json) -> str:
    turns = conversation.get("turns", ())
    return "\n".join(text_of(sent) for turn in turns for sent in turn.get("messages", ()))


def _retrieve_tools(call: Call) -> Json:
    tools, wanted = tool_names.tools_of(call.state.store.get(call.name)), call.body.get("toolIds")
    return message(tools=[tool for tool_id, tool in tools.items() if not wanted or tool_id in wanted])


ROUTES = [
    route
    for collection in (
        Parts(names.APP, ces.App, ces.ListAppsResponse),
        Parts(names.AGENT, ces_app.Agent, ces_app.ListAgentsResponse),
        Parts(names.TOOL, ces_app.Tool, ces_app.ListToolsResponse),
        Parts(names.TOOLSET, ces_app.Toolset, ces_app.ListToolsetsResponse),
        Parts(names.GUARDRAIL, ces_app.Guardrail, ces_app.ListGuardrailsResponse),
        Parts(names.EXAMPLE, ces_app.Example, ces_app.ListExamplesResponse),
        Deployments(names.DEPLOYMENT, ces_app.Deployment, ces_app.ListDeploymentsResponse),
        Events(names.VERSION, ces_app.AppVersion, ces_app.ListAppVersionsResponse),
        Changelogs(names.CHANGELOG, ces.Changelog, ces.ListChangelogsResponse),
        Conversations(names.CONVERSATION, ces.Conversation, ces.ListConversationsResponse),
    )
    for route in collection.routes("get", "list")
] + [
    Route(
        "POST",
        names.TOOLSET,
        _retrieve_tools,
        ces_app.RetrieveToolsResponse,
        verb="retrieveTools",
        body=ces_app.RetrieveToolsRequest,
    )
]
