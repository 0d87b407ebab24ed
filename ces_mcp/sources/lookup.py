"""The names of an app's parts. Each list is read only once."""

import asyncio
from collections.abc import Iterable

from ces_mcp import names
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.index import TOOL_KINDS, AppIndex
from ces_mcp.names import Kind
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.reader import AppReader

_INDEX_FIELDS = {
    names.AGENT: "name,displayName,tools,toolsets,childAgents,transferRules(childAgent,direction)",
    names.TOOL: "name,displayName,agentTool(agent)",
    names.EXPECTATION: "name,displayName,llmCriteria,createTime,updateTime",
    names.GUARDRAIL: "name,displayName,enabled,action(respondImmediately)",
}


_NAMED_IN_RESULTS = {
    names.TOOL: Extra.TOOL_NAMES,
    names.TOOLSET: Extra.TOOLSET_NAMES,
    names.AGENT: Extra.AGENT_NAMES,
    names.EXPECTATION: Extra.EXPECTATION_NAMES,
}


class Lookup:
    def __init__(self, reader: AppReader, index: AppIndex) -> None:
        self._reader, self._index = reader, index
        self._named: AppIndex | None = None

    async def index(self, *kinds: Kind) -> AppIndex:
        """Returns the app's index, with at least these kinds in it."""
        for kind in kinds:
            if not self._index.knows(kind):
                only = _INDEX_FIELDS.get(kind, "name,displayName")
                self._index.add(kind, [item async for item in self._reader.items(kind, only)])
        return self._index

    async def try_index(self, kind: Kind, extra: Extra) -> None:
        """Adds the kind to the index, or notes the gap."""
        await self._reader.optional(extra, self.index(kind))

    async def tool_index(self) -> AppIndex:
        """Returns the index with every tool that a golden can name, even one in a toolset that is taken whole."""
        index = await self.index(*TOOL_KINDS)
        await self.list_toolset_tools(index.open_toolsets)
        agents = index.resources(names.AGENT).values()
        taken = {names.id_of(str(tool)) for agent in agents for tool in agent.get("tools", ())}
        index.built_in_tools += sorted(taken.difference(index.resources(names.TOOL), index.built_in_tools))
        return index

    async def list_toolset_tools(self, toolsets: Iterable[str]) -> None:
        """Adds the tools of these toolsets, given by id, to the index. One that cannot be listed draws a warning."""

        async def add(id_: str) -> None:
            tools = self._reader.items(
                names.TOOLSET_TOOL, "name", parent=f"{self._reader.app}/toolsets/{id_}"
            )
            ids = [names.id_of(str(tool.get("name"))) async for tool in tools]
            self._index.add_operations(id_, ids, are_all=True)

        # To list an MCP toolset, Google asks its server, which may be slow or down.
        unlisted = sorted(set(toolsets) - self._index.closed_toolsets)
        await for_each(unlisted, lambda id_: self._reader.optional(Extra.TOOLSET_TOOLS, add(id_)))

    async def names_in_results(self) -> AppIndex:
        """Results name tools and agents by ids, which are often UUIDs. An analysis can do without the names."""
        if self._named is None:
            await asyncio.gather(*(self.try_index(kind, extra) for kind, extra in _NAMED_IN_RESULTS.items()))
            self._named = self._index
            if all(map(self._index.knows, _NAMED_IN_RESULTS)):
                lists = {kind: list(self._index.resources(kind).values()) for kind in _NAMED_IN_RESULTS}
                self._reader.memory.remember(
                    self._names_key, AppIndex(self._reader.app, lists), 6 * len(str(lists))
                )
        return self._named

    def recall_names(self) -> None:
        """Takes the names that an earlier call read. That will do for showing them, but not for judging by them."""
        self._named = self._named or self._reader.memory.cached(self._names_key)

    @property
    def _names_key(self) -> str:
        return f"names in {self._reader.app}"
