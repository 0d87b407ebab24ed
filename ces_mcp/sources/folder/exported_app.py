"""The app, agents, tools, toolsets and guardrails of an exported app folder, in the API's shape."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from ces_mcp import names
from ces_mcp.domain.definitions.naming import full_name
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.signatures import Signature, operations_in
from ces_mcp.domain.states.parts import LONG_TEXTS, folder_name
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.models import ces, ces_app
from ces_mcp.models.base import Json, Wire
from ces_mcp.models.repair import Repair
from ces_mcp.models.shape import Shape
from ces_mcp.names import Kind
from ces_mcp.sources.folder.documents import SUFFIXES, Document, UnreadableDocumentError, decode, shown, typed
from ces_mcp.sources.folder.problems import FileProblem
from ces_mcp.sources.folder.tree import Tree

PARTS: dict[Kind, type[Wire]] = {
    names.TOOL: ces_app.Tool,
    names.TOOLSET: ces_app.Toolset,
    names.AGENT: ces_app.Agent,
    names.GUARDRAIL: ces_app.Guardrail,
}
FOLDERS = (*(kind.collection for kind in PARTS), "examples")
"""Under an app's root, these hold no evaluations."""

_ONLY_AS_NAMED = "only the operations that agents name are known"
_REFERENCES = {
    "rootAgent": names.AGENT,
    "childAgents": names.AGENT,
    "transferRules.childAgent": names.AGENT,
    "action.transferAgent.agent": names.AGENT,
    "agentTool.agent": names.AGENT,
    "agentTool.rootAgent": names.AGENT,
    "guardrails": names.GUARDRAIL,
    "tools": names.TOOL,
    "toolsets.toolset": names.TOOLSET,
}


class ExportedApp:
    """The app's parts are what the suite is checked against, and are not checked themselves."""

    def __init__(self, tree: Tree, root: PurePosixPath, file: PurePosixPath | None) -> None:
        self.file = file
        self.problems: list[FileProblem] = []
        self._tree, self._root, self._files = tree, root, set(tree.files)
        self.written: dict[PurePosixPath, tuple[Document, Json]] = {}
        """Each file that could be read, and its value before the long texts were put in."""
        self.resource = self._read(file, ces.App) if file else {}
        self.files = {kind: dict(self.parts_of(kind, model)) for kind, model in PARTS.items()}
        self.parts = {kind: list(own.values()) for kind, own in self.files.items()}
        for kind in (names.TOOL, names.TOOLSET):
            self.parts[kind] += self._stand_ins(kind)
        for own, toolset in self.files[names.TOOLSET].items():
            if "openApiSchema" in toolset.get("openApiToolset", {}) and not operations_of(toolset):
                self._warn(own, f"Its schema cannot be read, so {_ONLY_AS_NAMED}.")

    def parts_of(self, kind: Kind, model: type[Wire]) -> Iterator[tuple[PurePosixPath, Json]]:
        folder = self._root / kind.collection
        for file in self._tree.files:
            if file.suffix.lower() in SUFFIXES and folder in (file.parent, file.parent.parent):
                part = self._read(file, model)
                # A file that cannot be read, such as a template, still tells that its part exists.
                if "displayName" in part or file.stem == file.parent.name:
                    name = part.get("displayName")
                    yield file, part | {"displayName": name if isinstance(name, str) else file.stem}

    def _stand_ins(self, kind: Kind) -> Iterator[Json]:
        """For the parts that agents name, and whose files are templates. A toolset may have no file at all."""
        held = {str(name) for part in self.parts[kind] for name in (part.get("name"), part["displayName"])}
        for name, agent_file in self._named_by_agents(kind).items():
            if not held.isdisjoint((name, names.id_of(name))):
                continue
            folder = self._root / kind.collection / folder_name(name)
            own = (each for each in self._tree.files if each.parent == folder)
            file = next((each for each in own if each.name.startswith(f"{folder.name}.")), None)
            if file and (part := self.files[kind].get(file)):
                if file not in self.written or "${" in part["displayName"]:
                    part["displayName"] = name
            elif file or kind is names.TOOLSET:
                known = _ONLY_AS_NAMED if kind is names.TOOLSET else "only its name is known"
                self._warn(
                    file or agent_file,
                    f"The {kind.label} {quoted(name, 60)} has no JSON or YAML file, so {known}.",
                )
                yield {"displayName": name}

    def _named_by_agents(self, kind: Kind) -> dict[str, PurePosixPath]:
        """The tools or the toolsets, each with the file of an agent that takes it."""
        return {
            name: file
            for file, agent in self.files[names.AGENT].items()
            for use in agent.get(kind.collection, ())
            if (name := use if isinstance(use, str) else use.get("toolset"))
        }

    def _warn(self, file: PurePosixPath, message: str, line: int = 0) -> None:
        self.problems.append(FileProblem(severity="warning", file=shown(file), line=line, message=message))

    def _read(self, file: PurePosixPath, model: type[Wire]) -> Json:
        try:
            document = self._tree.document(file)
            value = typed(document.value, Shape("object", model=model))
        except UnreadableDocumentError as error:
            self._warn(file, str(error), error.line)
            return {}
        if not isinstance(value, dict):
            return {}
        self.written[file] = document, Repair().message(model, value)
        filled: Json = self._filled(self.written[file][1])
        return filled

    def _filled(self, value: Any, key: str = "") -> Any:
        """Returns the value with its long texts in place, and without what had the wrong type."""
        if isinstance(value, dict):
            return {k: self._filled(item, k) for k, item in value.items() if item is not None}
        if isinstance(value, list):
            return [self._filled(item) for item in value if item is not None]
        if key in LONG_TEXTS and isinstance(value, str) and self._root / value in self._files:
            with suppress(UnreadableDocumentError):
                return decode(self._tree.content(self._root / value))
        return value


def with_full_names(part: Json, index: AppIndex) -> Json:
    """Returns a copy in which each reference that resolves is a full name."""

    def resolve(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: resolve(item, f"{path}.{key}".lstrip(".")) for key, item in value.items()}
        if isinstance(value, list):
            return [resolve(item, path) for item in value]
        if (kind := _REFERENCES.get(path)) and isinstance(value, str):
            with suppress(ArgumentError):
                if kind is names.TOOL and not index.named(kind, value):
                    return index.find_tool(value).get("tool", value)
                return full_name(index, kind, value)
        return value

    return {key: resolve(item, key) for key, item in part.items()}


def add_operations(index: AppIndex, toolsets: Iterable[Json]) -> None:
    """Makes the index know the tools that the OpenAPI schema of each toolset names."""
    for toolset in toolsets:
        if ids := [id_ for id_, _ in operations_of(toolset)]:
            index.add_operations(names.id_of(toolset["name"]), filter(None, ids), are_all=all(ids))


def operations_of(resource: Json, field: str = "openApiToolset") -> list[tuple[str, Signature]]:
    """There are none in a schema that cannot be read."""
    schema = str(resource.get(field, {}).get("openApiSchema", ""))
    with suppress(UnreadableDocumentError):
        name = ".json" if schema.lstrip().startswith("{") else ".yaml"
        return list(operations_in(Document.parse(name, schema.encode(errors="replace")).value))
    return []
