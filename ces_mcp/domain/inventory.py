"""The parts of an app that a test can cover, and which of them a trail passes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from ces_mcp import names
from ces_mcp.domain.index import ROOT_AGENT, SYSTEM_TOOLS, AppIndex
from ces_mcp.domain.results.trail import Touch, Trail
from ces_mcp.errors import ArgumentError
from ces_mcp.models import ces, ces_app
from ces_mcp.names import Kind

PartKind = Literal["tool", "agent", "transfer", "guardrail"]


class Part(NamedTuple):
    kind: PartKind
    key: str
    label: str


class Inventory:
    def __init__(
        self,
        index: AppIndex,
        app: ces.App,
        agents: Iterable[ces_app.Agent],
        tools: Iterable[ces_app.Tool],
        guardrails: Iterable[ces_app.Guardrail],
    ) -> None:
        self.app, self._index = app, index
        self._tool_path = cache(self._find_tool_path)
        self._tools = {path: Part("tool", path, self._index.label(path) or path) for path in self._paths()}
        self._root = self._named(names.AGENT, app.root_agent)
        self._holders: defaultdict[str, set[Part]] = defaultdict(set)
        self._parents: defaultdict[Part, set[Part]] = defaultdict(set)
        self._canned: defaultdict[str, list[Part]] = defaultdict(list)
        """The guardrails that answer with each text."""
        self._agent_tools = {
            names.in_app(tool.name): self._named(names.AGENT, tool.agent_tool.agent)
            for tool in tools
            if tool.agent_tool
        }
        self.parts: dict[Part, str] = dict.fromkeys(self._tools.values(), "")
        """Each with what explains why a test may be unable to reach it, if anything does."""
        for agent in agents:
            self._add_agent(agent)
        for guardrail in guardrails:
            self._add_guardrail(guardrail)
        for path, tool in self._tools.items():
            if not self._holders[path]:
                self.parts[tool] = "No agent holds it, so only code can call it."

    @property
    def knows_every_tool(self) -> bool:
        """False if an agent takes the whole of a toolset that could not be listed."""
        return self._index.open_toolsets.isdisjoint(self._index.resources(names.TOOLSET))

    def passed(self, trail: Trail) -> Iterator[tuple[Part, bool]]:
        """Yields each part that the trail names or implies, and whether it checks that part."""
        walk = _Walk(self._parents)
        for touch in trail:
            match touch.kind:
                case "call" if tool := self._tool(touch):
                    yield tool, touch.checked
                    if len(holders := self._holders[tool.key]) == 1:
                        yield from walk.reach(*holders)
                    if agent := self._agent_tools.get(tool.key):
                        yield agent, False
                case "start" if agent := self._agent(touch):
                    walk.start(agent)
                    yield agent, touch.checked
                case "transfer" if agent := self._agent(touch):
                    yield from walk.transfer(agent, checked=touch.checked)
                case "agent" if agent := self._agent(touch):
                    yield from walk.reach(agent)
                case "guardrail" if guardrail := self._named(names.GUARDRAIL, *touch.spellings):
                    yield guardrail, False
                case "reply":
                    yield from ((each, touch.checked) for each in self._canned.get(touch.spellings[0], ()))

    def tool(self, text: str) -> Part | None:
        return self._tools.get(self._tool_path(text))

    def gone(self, trail: Trail, custom: Iterable[str]) -> list[str]:
        """Returns what an evaluation refers to and the app does not have, such as "tools/old"."""
        gone = []
        for touch in trail:
            name = touch.spellings[0]
            is_agent = touch.kind in ("start", "transfer") and name != ROOT_AGENT
            if (is_agent and not self._agent(touch)) or (touch.kind == "call" and not self._may_exist(name)):
                gone.append(name)
        if self._index.knows(names.EXPECTATION):
            gone += (name for name in custom if not self._index.matches(names.EXPECTATION, name))
        here = self._index.app
        return list(dict.fromkeys(names.in_app(n) if names.is_under(n, here) else n for n in gone))

    def _paths(self) -> Iterator[str]:
        """The platform's own tools, such as end_session, are not the app's to test."""
        for id_ in self._index.resources(names.TOOL):
            if id_ not in SYSTEM_TOOLS and self._index.label(f"tools/{id_}") not in SYSTEM_TOOLS:
                yield f"tools/{id_}"
        for toolset in self._index.resources(names.TOOLSET):
            yield from (f"toolsets/{toolset}/tools/{id_}" for id_ in self._index.operations.get(toolset, ()))

    def _add_agent(self, wire: ces_app.Agent) -> None:
        if not (agent := self._named(names.AGENT, wire.name)):
            return
        self.parts[agent] = ""
        for name in wire.tools:
            self._holders[self._tool_path(name)].add(agent)
        for use in wire.toolsets:
            toolset = names.id_of(use.toolset)
            for id_ in use.tool_ids or self._index.operations.get(toolset, ()):
                self._holders[f"toolsets/{toolset}/tools/{id_}"].add(agent)
        for child in filter(None, (self._named(names.AGENT, name) for name in wire.child_agents)):
            self._parents[child].add(agent)
            self.parts[_transfer(agent, child)] = ""
        for rule in wire.transfer_rules:
            if other := self._named(names.AGENT, rule.child_agent):
                ends = (other, agent) if rule.direction == "CHILD_TO_PARENT" else (agent, other)
                self.parts[_transfer(*ends)] = ""

    def _add_guardrail(self, wire: ces_app.Guardrail) -> None:
        if not (guardrail := self._named(names.GUARDRAIL, wire.name)):
            return
        self.parts[guardrail] = "" if wire.enabled else "It is switched off."
        if wire.enabled and wire.action and wire.action.respond_immediately:
            for response in wire.action.respond_immediately.responses:
                if response.text and not response.disabled:
                    self._canned[response.text].append(guardrail)

    def _named(self, kind: Kind, *spellings: str) -> Part | None:
        for id_ in (id_ for text in spellings for id_ in self._index.matches(kind, text)):
            path = f"{kind.collection}/{id_}"
            return Part("agent" if kind is names.AGENT else "guardrail", path, self._index.label(path) or id_)
        return None

    def _agent(self, touch: Touch) -> Part | None:
        return self._root if touch.spellings == (ROOT_AGENT,) else self._named(names.AGENT, *touch.spellings)

    def _tool(self, touch: Touch) -> Part | None:
        return next(filter(None, map(self.tool, touch.spellings)), None)

    def _may_exist(self, name: str) -> bool:
        match (path := self._tool_path(name)).split("/"):
            case ["toolsets", toolset, *_]:
                return path in self._tools or toolset not in self._index.closed_toolsets
        return bool(path)

    def _find_tool_path(self, text: str) -> str:
        # A file names an operation's toolset by its display name.
        toolset, _, operation = text.rpartition("/tools/")
        if ids := self._index.matches(names.TOOLSET, toolset):
            return f"toolsets/{ids[0]}/tools/{operation}"
        try:
            found = self._index.find_tool(text)
        except ArgumentError:
            return ""
        if inner := found.get("toolsetTool"):
            return f"{names.in_app(inner['toolset'])}/tools/{inner['toolId']}"
        return names.in_app(found["tool"])


class _Walk:
    """Follows which agent has the conversation, to tell which transfers were made."""

    def __init__(self, parents: Mapping[Part, set[Part]]) -> None:
        self._parents = parents
        self._visited: set[Part] = set()
        self._agent: Part | None = None
        self._arrival: Part | None = None
        """The transfer that gave the agent the conversation, if it is known."""

    def start(self, agent: Part) -> None:
        self._agent, self._arrival = agent, None
        self._visited.add(agent)

    def reach(self, agent: Part) -> Iterator[tuple[Part, bool]]:
        """The agent has the conversation. If only one way leads down to it, that way was taken."""
        if agent != self._agent:
            way = self._way_down(self._visited, agent)
            self.start(agent)
            self._visited.update(way)
            for parent, child in pairwise(way):
                self._arrival = _transfer(parent, child)
                yield from ((self._arrival, False), (child, False))
        yield agent, False

    def transfer(self, agent: Part, *, checked: bool) -> Iterator[tuple[Part, bool]]:
        # A golden may list what the new agent does before the transfer itself, or leave out a hop above it.
        if self._agent and agent != self._agent:
            way = self._way_down({self._agent}, agent) or [self._agent, agent]
            yield from self.reach(way[-2])
            self.start(agent)
            self._arrival = _transfer(way[-2], agent)
        elif not self._agent:
            self.start(agent)
        if self._arrival:
            yield self._arrival, checked
        yield agent, checked

    def _way_down(self, starts: set[Part], agent: Part) -> list[Part]:
        """The agents from one of `starts` to this one, each the only parent of the next; or none."""
        way = [agent]
        while way[0] not in starts:
            parents = self._parents.get(way[0], set())
            if len(parents) != 1 or not parents.isdisjoint(way):
                return []
            way = [*parents, *way]
        return way


def _transfer(origin: Part, target: Part) -> Part:
    return Part("transfer", f"{origin.key} {target.key}", f"{origin.label} → {target.label}")
