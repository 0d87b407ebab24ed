"""Reading what an app is made of. A snapshot keeps all that is read here, so no field may hold code or a key."""

import asyncio

from ces_mcp import names
from ces_mcp.analysis.evidence import AppContents
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.index import TOOL_KINDS
from ces_mcp.domain.inventory import Inventory
from ces_mcp.models import ces, ces_app
from ces_mcp.sources.source import Source


async def read_inventory(source: Source) -> Inventory:
    """Raises if the tools, toolsets or agents cannot be listed. It does without the rest, with a warning."""
    index = await source.lookup.index(*TOOL_KINDS)
    app, *_ = await asyncio.gather(
        source.optional(Extra.APP_RULES, source.reader.app_settings()),
        source.lookup.list_toolset_tools(index.resources(names.TOOLSET)),
        source.lookup.try_index(names.GUARDRAIL, Extra.GUARDRAILS),
        source.lookup.try_index(names.EXPECTATION, Extra.EXPECTATIONS),
    )
    return Inventory(
        index,
        app or ces.App(),
        [parse(ces_app.Agent, each) for each in index.resources(names.AGENT).values()],
        [parse(ces_app.Tool, each) for each in index.resources(names.TOOL).values()],
        [parse(ces_app.Guardrail, each) for each in index.resources(names.GUARDRAIL).values()],
    )


async def read_contents(source: Source) -> AppContents:
    evaluations = await source.all_evaluations()
    return AppContents(await read_inventory(source), evaluations)
