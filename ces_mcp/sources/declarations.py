"""Reading the parameters of an app's tools, and its variables."""

import asyncio
from collections.abc import Mapping

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.signatures import Declared, Signature, signature_of
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.sources.folder.exported_app import operations_of
from ces_mcp.sources.source import Source

_APP_FIELDS = (
    "name,displayName,variableDeclarations(name),predefinedVariableDeclarations(name),evaluationSettings,"
    "evaluationMetricsThresholds"
)
SIGNATURE_FIELDS = {
    names.TOOL: "name,displayName,agentTool(agent),pythonFunction(name,pythonCode),clientFunction(parameters),"
    "widgetTool(parameters),mcpTool(inputSchema),openApiTool(openApiSchema)",
    names.TOOLSET: "name,displayName,openApiToolset(openApiSchema)",
}
"""They include all that an index needs, so one listing serves both."""


async def read_declared(source: Source, parts: Mapping[str, Json] | None = None) -> Declared:
    """`parts` are the app's tools and toolsets, if they have been listed."""
    app = await source.get(names.APP, source.app, _APP_FIELDS)
    signatures = await read_signatures(source) if parts is None else await run_sync(signatures_in, parts)
    # A folder may lack the app's own file. Google gives every app a display name.
    return Declared(parse(ces.App, app) if app.keys() - {"name"} else None, signatures)


async def read_signatures(source: Source) -> dict[str, Signature]:
    index, parts = await source.lookup.index(), dict[str, Json]()

    async def read(kind: Kind) -> None:
        listed = [item async for item in source.items(kind, SIGNATURE_FIELDS[kind])]
        parts.update({names.in_app(str(each.get("name"))): each for each in listed})
        if not index.knows(kind):
            index.add(kind, listed)

    await asyncio.gather(*map(read, SIGNATURE_FIELDS))
    return await run_sync(signatures_in, parts)


def signatures_in(parts: Mapping[str, Json]) -> dict[str, Signature]:
    """Both the parts and the signatures are by their paths under the app."""
    found: dict[str, Signature] = {}
    for path, part in parts.items():
        found |= {f"{path}/tools/{id_}": signature for id_, signature in operations_of(part)}
        own = [signature for _, signature in operations_of(part, "openApiTool")]
        if signature := own[0] if len(own) == 1 else signature_of(part):
            found[path] = signature
    return found
