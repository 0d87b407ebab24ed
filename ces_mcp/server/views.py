"""MCP Apps: the pages that an assistant may show in place of a tool's JSON.

They are offered to every client. One without MCP Apps ignores `_meta`, and gets the same reply.
"""

from collections.abc import Collection
from string import Template
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from mcp.server.context import ServerRequestContext

from ces_mcp.errors import quoted
from ces_mcp.models.base import Json
from ces_mcp.render import asset
from ces_mcp.version import __version__

# The metadata names no domain, so the host lets the page reach none.
_RESOURCE_META = {"ui": {"prefersBorder": True}}


class View(NamedTuple):
    tool: str
    name: str
    title: str
    script: str

    @property
    def uri(self) -> str:
        return f"ui://ces-mcp/{self.name}.html"


VIEWS = (
    View("diagnose_evaluation_run", "run-diagnosis", "Run diagnosis", "view-diagnosis.js"),
    View("summarize_evaluation_run", "run-summary", "Run summary", "view-summary.js"),
)


def with_view(declared: Json) -> Json:
    """Adds to a tool's declaration a pointer to its view, if it has one."""
    view = next((view for view in VIEWS if view.tool == declared["name"]), None)
    return declared | ({"_meta": {"ui": {"resourceUri": view.uri}}} if view else {})


class Views:
    def __init__(self, tools: Collection[str], *, demo: bool) -> None:
        self._offered = {view.uri: view for view in VIEWS if view.tool in tools}
        self._demo = demo

    @property
    def extensions(self) -> dict[str, Json]:
        return {EXTENSION_ID: {}} if self._offered else {}

    async def list_resources(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        resources = [
            types.Resource(
                uri=view.uri,
                name=view.name,
                title=view.title,
                description=f"The page that shows a reply of {view.tool}. It holds no data.",
                mime_type=APP_MIME_TYPE,
                _meta=_RESOURCE_META,
            )
            for view in self._offered.values()
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_templates(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        """There are no templates, but clients ask every server that has resources."""
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if not (view := self._offered.get(params.uri)):
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown resource {quoted(params.uri)}.")
        text = _page(view, demo=self._demo)
        page = types.TextResourceContents(
            uri=view.uri, mime_type=APP_MIME_TYPE, text=text, _meta=_RESOURCE_META
        )
        return types.ReadResourceResult(contents=[page])


def _page(view: View, *, demo: bool) -> str:
    """The page is empty, and draws the reply that its host hands it."""
    return Template(asset("view.html")).substitute(
        style=asset("shared.css") + asset("view.css"),
        script=asset("view.js") + asset(view.script),
        title=view.title,
        version=__version__,
        hidden="" if demo else "hidden",
    )
