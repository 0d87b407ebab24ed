"""The names of an app's resources: one set of rules for ids, display names, paths and full names."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ces_mcp import names
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.names import Kind

MAX_CANDIDATES = 10
SYSTEM_TOOLS = ("end_session", "customize_response")
"""Every app has these, whether or not it lists them."""
TOOL_KINDS = (names.TOOL, names.TOOLSET, names.AGENT)
"""What an index must hold to know every tool: only the agents list the tools that they take from toolsets."""
ROOT_AGENT = "agents/-"
"""Stands for the agent that a conversation begins with, which a result does not name."""


class AppIndex:
    """It knows the kinds that were added to it. A source adds them as they are needed."""

    def __init__(self, app: str = "", resources: Mapping[Kind, Iterable[Json]] | None = None) -> None:
        self.app = app
        self._projects = {names.project_of(app)} if names.is_full(app) else set()
        """The spellings of the app's project: the one that was given, and any in which Google named its parts."""
        self._resources: dict[Kind, dict[str, Json]] = {}
        self._labels: dict[str, str] = {}
        """Display names, by the path under the app."""
        self._alike: defaultdict[tuple[Kind, str], list[str]] = defaultdict(list)
        self.operations: dict[str, dict[str, None]] = {}
        """The ids of the tools known in each toolset, by the toolset's id."""
        self.open_toolsets: set[str] = set()
        """The ids of the toolsets that an agent takes whole, which may hold other tools too."""
        self.closed_toolsets: set[str] = set()
        """The ids of the toolsets of which every tool is known."""
        self.built_in_tools = list(SYSTEM_TOOLS)
        """The ids of the tools that the app has and does not list."""
        self.root_agent = ""
        """Its full name, once someone has read it."""
        for kind, listed in (resources or {}).items():
            self.add(kind, listed)

    def add(self, kind: Kind, resources: Iterable[Json]) -> None:
        self._resources[kind] = {names.id_of(str(each.get("name"))): each for each in resources}
        listed = (str(each.get("name")) for each in self._resources[kind].values())
        self._projects.update(names.project_of(name) for name in listed if names.is_full(name))
        for key in [key for key in self._alike if key[0] is kind]:
            del self._alike[key]
        for id_, resource in self._resources[kind].items():
            label = self._labels[f"{kind.collection}/{id_}"] = str(resource.get("displayName") or "")
            self._alike[kind, _folded(label)].append(id_)
            for use in resource.get("toolsets", ()) if kind is names.AGENT else ():
                toolset = names.id_of(str(use.get("toolset")))
                if toolset not in self.closed_toolsets:
                    self.add_operations(toolset, use.get("toolIds", ()))
                    if not use.get("toolIds"):
                        self.open_toolsets.add(toolset)

    def add_operations(self, toolset: str, ids: Iterable[str], *, are_all: bool = False) -> None:
        """`toolset` is an id."""
        if are_all:
            self.operations[toolset] = {}
            self.open_toolsets.discard(toolset)
            self.closed_toolsets.add(toolset)
        self.operations.setdefault(toolset, {}).update(dict.fromkeys(ids))

    def knows(self, kind: Kind) -> bool:
        return kind in self._resources

    def resources(self, kind: Kind) -> dict[str, Json]:
        """By id."""
        return self._resources.get(kind, {})

    def labels(self, kind: Kind) -> list[str]:
        return [self._labels[f"{kind.collection}/{id_}"] or id_ for id_ in self.resources(kind)]

    @property
    def fingerprint(self) -> int:
        return hash(frozenset(self._labels.items()))

    def label(self, name: str) -> str:
        """The display name of a full name or a path. It is empty if the app has no such resource."""
        if not self._is_here(name):
            return ""
        path = names.in_app(name)
        collection, toolset, *rest = [*path.split("/"), ""]
        if collection == names.TOOLSET.collection and len(rest) == 3:
            shown = self._labels.get(f"{collection}/{toolset}")
            return names.operation_label(shown, rest[1]) if shown else ""
        is_system_tool = collection == names.TOOL.collection and toolset in self.built_in_tools
        return self._labels.get(path) or (toolset if is_system_tool else "")

    def is_of_another_project(self, text: str) -> bool:
        """For a name in a file. Projects often share an app's id, so a number is ours only once Google has shown it."""
        text = text.strip()
        return bool(self.app and names.is_full(text) and names.ancestor(text, names.APP)) and (
            names.project_of(text) not in self._projects
        )

    def is_gone(self, path: str) -> bool:
        """Whether the app is known not to have the tool, toolset or agent at that path."""
        collection, _, id_ = path.partition("/")
        known = next((held for kind, held in self._resources.items() if kind.collection == collection), None)
        return known is not None and id_.partition("/")[0] not in (*known, *SYSTEM_TOOLS)

    def named(self, kind: Kind, display_name: str) -> list[str]:
        """The ids of the resources with exactly that display name."""
        alike = self._alike.get((kind, _folded(display_name)), [])
        return [id_ for id_ in alike if self._resources[kind][id_].get("displayName") == display_name]

    def matches(self, kind: Kind, text: str) -> list[str]:
        """The ids that the text can mean. An id wins over a display name, and an exact one over a look-alike."""
        text, held = text.strip(), self.resources(kind)
        with suppress(ArgumentError):
            text = names.as_meant(text, kind)
        is_name = kind.matches(text) and self._is_here(text)
        if (id_ := names.id_of(text) if is_name else text.removeprefix(f"{kind.collection}/")) in held:
            return [id_]
        alike = self._alike.get((kind, _folded(text)), []) if text else []
        return self.named(kind, text) or alike

    def rejoined(self, kind: Kind, texts: Sequence[str]) -> list[str]:
        """Puts together the display names that were split at their commas, unless each piece is a name too."""
        with_commas = {_pieces(label): label for label in self.labels(kind) if "," in label}
        lengths = sorted({len(pieces) for pieces in with_commas if pieces}, reverse=True)
        rest, joined = list(texts), []
        while rest:
            for taken in (rest[:length] for length in lengths):
                label = with_commas.get(tuple(map(_folded, taken)))
                if label and not all(self.matches(kind, text) for text in taken):
                    break
            else:
                label, taken = rest[0], rest[:1]
            joined.append(label)
            del rest[: len(taken)]
        return joined

    def find(self, kind: Kind, text: str) -> str:
        """Returns the full name, with the app's own spelling of the project. Raises ArgumentError."""
        found = [self.name(kind, id_) for id_ in self.matches(kind, text)]
        if len(found) == 1:
            return found[0]
        if found:
            raise ArgumentError(
                f"{quoted(text)} is the display name of {len(found)} {kind.label}s. Give one of these instead:\n"
                + "\n".join(found[:MAX_CANDIDATES])
            )
        if kind.matches(text) and not self._is_here(text):
            raise ArgumentError(f"{text} is not in {self.app}.")
        known = self.tool_labels() if kind is names.TOOL else self.labels(kind)
        nearest = did_you_mean(text, [*known, *self.resources(kind)])
        place = f" in {self.app}" if self.app else ""
        raise ArgumentError(f"No {kind.label}{place} has the id or display name {quoted(text)}.{nearest}")

    def name(self, kind: Kind, id_: str) -> str:
        return f"{self.app}/{kind.collection}/{id_}".removeprefix("/")

    def tools_matching(self, text: str) -> list[Json]:
        """The tools that the text can mean, each as the `tool` or `toolsetTool` of a call or a response."""
        text = text.strip()
        id_ = names.in_app(text).removeprefix("tools/")
        built_in = [id_] if id_ in self.built_in_tools and self._is_here(text) else []
        return [
            {"tool": self.name(names.TOOL, each)} for each in self.matches(names.TOOL, text) or built_in
        ] or [
            {"toolsetTool": {"toolset": self.name(names.TOOLSET, toolset), "toolId": tool}}
            for toolset, tool in self._toolset_tools(text)
        ]

    def find_tool(self, text: str) -> Json:
        """Returns the one tool that matches. Raises ArgumentError."""
        if len(found := self.tools_matching(text)) == 1:
            return found[0]
        if found and "toolsetTool" in found[0]:
            choices = " or ".join(map(self.tool_label, found))
            raise ArgumentError(f"Several toolsets have the tool {quoted(text)}. Write {choices}.")
        return {"tool": self.find(names.TOOL, text)}

    def tool_label(self, use: Json) -> str:
        """The display name of the tool in a call or a response. It is empty if the app has no such tool."""
        if inner := use.get("toolsetTool"):
            return (
                self.label(f"{inner.get('toolset')}/tools/{inner['toolId']}") if inner.get("toolId") else ""
            )
        name = use.get("tool", "")
        return self.label(name) or next(iter(self.matches(names.TOOL, name)), "")

    def tool_labels(self) -> list[str]:
        """Of every tool that a golden can name."""
        inner = (self._operation_label(each, id_) for each, ids in self.operations.items() for id_ in ids)
        return list(dict.fromkeys([*self.labels(names.TOOL), *inner, *self.built_in_tools]))

    def _operation_label(self, toolset: str, id_: str) -> str:
        return self.label(f"toolsets/{toolset}/tools/{id_}") or id_

    def _toolset_tools(self, text: str) -> list[tuple[str, str]]:
        """(toolset, tool) for a resource name, a display name such as orders_getOrder, or the tool's id alone."""
        match names.in_app(text).split("/"):
            case ["toolsets", toolset, "tools", id_] if self._is_here(text):
                return [(toolset, id_)] if toolset in self.resources(names.TOOLSET) else []
        known = [(toolset, id_) for toolset, ids in self.operations.items() for id_ in ids]
        prefixes = {
            each: names.operation_label(self.label(f"toolsets/{each}"), "") for each in self.open_toolsets
        }
        # People write the toolset's name as the console shows it, with its spaces.
        spelt = text.replace(" ", "_")
        return (
            [
                each
                for each in known
                if _folded(self._operation_label(*each).replace(" ", "_")) == _folded(spelt)
            ]
            or [each for each in known if each[1] == text]
            or [(each, text[len(start) :]) for each, start in prefixes.items() if spelt.startswith(start)]
        )

    def _is_here(self, name: str) -> bool:
        return not (self.app and name.startswith("projects/")) or names.is_under(name, self.app)


@dataclass(frozen=True, slots=True)
class Component:
    """A tool or an agent, told from others however Google spelt it."""

    path: str = ""
    """Under the app; empty when only a bare name is known."""
    label: str = ""
    spellings: frozenset[str] = frozenset()

    @classmethod
    def named(cls, name: str, display_name: str, index: AppIndex) -> "Component":
        path = names.in_app(name) if "/" in name else ""
        spellings = [each for each in (display_name, index.label(path), names.id_of(name)) if each]
        return cls(path, spellings[0] if spellings else "", frozenset(spellings))

    @classmethod
    def tool(
        cls, name: str, inner: ces.ToolsetTool | None, display_name: str, index: AppIndex
    ) -> "Component":
        if inner and (inner.toolset or inner.tool_id):
            name = f"{inner.toolset}/tools/{inner.tool_id}" if "/" in inner.toolset else inner.tool_id
        return cls.named(name, display_name, index)

    def is_same(self, other: "Component") -> bool:
        if self.path and other.path:
            return self.path == other.path
        return self == other or not self.spellings.isdisjoint(other.spellings)

    @property
    def references(self) -> tuple[str, ...]:
        """What the app's files may call it. A toolset's tool changes with its toolset, and goes by its own id."""
        steps = self.path.split("/")
        return tuple(filter(None, ("/".join(steps[:2]), *steps[3:], self.label)))


def _pieces(label: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_folded, label.split(","))))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()).casefold()
