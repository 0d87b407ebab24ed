"""Reading what an app is made of. A snapshot keeps all that is read here, so no field may hold code or a key."""

import asyncio

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.index import TOOL_KINDS
from ces_mcp.domain.inventory import Inventory
from ces_mcp.models import ces, ces_app
from ces_mcp.sources.source import Source


async def read_inventory(source: Source) -> Inventory:
    """Raises if the tools, toolsets or agents cannot be listed. It does without the rest, with a warning."""
    index = await source.index(*TOOL_KINDS)
    app, *_ = await asyncio.gather(
        source.session.optional("the app's root agent and thresholds", source.app_settings()),
        source.list_toolset_tools(index.resources(names.TOOLSET)),
        source.try_index(names.GUARDRAIL, "the guardrails"),
        source.try_index(names.EXPECTATION, "the custom expectations"),
    )
    return Inventory(
        index,
        app or ces.App(),
        [parse(ces_app.Agent, each) for each in index.resources(names.AGENT).values()],
        [parse(ces_app.Tool, each) for each in index.resources(names.TOOL).values()],
        [parse(ces_app.Guardrail, each) for each in index.resources(names.GUARDRAIL).values()],
    )
