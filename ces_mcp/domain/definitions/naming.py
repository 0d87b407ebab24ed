"""References both ways: display names in files, and full names for Google."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from pydantic import BaseModel

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import meaning, written
from ces_mcp.domain.definitions.references import references_in
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath, FieldProblem
from ces_mcp.names import Kind


def full_name(index: AppIndex, kind: Kind, text: str) -> str:
    """In a file a display name wins over an id, which differs from app to app. Raises ArgumentError."""
    _refuse_another_project(index, text)
    exact = index.named(kind, text)
    return index.name(kind, exact[0]) if len(exact) == 1 else index.find(kind, text)


def label(index: AppIndex, kind: Kind, name: str) -> str:
    """The display name, or else the path under the app of something that is gone or has a namesake."""
    if not name.startswith("projects/"):
        return name
    shown = index.label(name)
    return shown if shown and index.named(kind, shown) in ([], [names.id_of(name)]) else names.in_app(name)


def display_name(index: AppIndex, kind: Kind, text: str) -> str:
    """The exact display name of what the text names, or else the text."""
    try:
        return index.label(full_name(index, kind, text))
    except ArgumentError:
        return text


def tool_label(use: Json) -> str:
    """Of a portable call or response. A toolset's tool is shown as TOOLSET_TOOL."""
    if use.get("tool") or not (inner := use.get("toolsetTool")):
        return str(use.get("tool") or "")
    return names.operation_label(str(inner.get("toolset", "")), str(inner.get("toolId", "")))


def resolved(model: type[BaseModel], body: Json, index: AppIndex) -> tuple[Json, list[FieldProblem]]:
    """Returns a copy with full names, and a problem for each reference that dangles and is left as it was.

    A kind that the index does not know is left alone.
    """
    copy = deepcopy(body)
    problems: list[FieldProblem] = []
    for holder, key, kind, path in _each_reference(model, copy):
        try:
            _refuse_another_project(index, holder[key])
            if kind is names.TOOL and index.knows(kind) and len(index.named(kind, holder[key])) != 1:
                found = index.find_tool(holder[key])
                del holder[key]
                holder |= found
            elif index.knows(kind):
                holder[key] = full_name(index, kind, holder[key])
                if kind is names.TOOLSET:
                    problems += _operation_problems(holder, index, path[:-1])
        except ArgumentError as error:
            problems.append(FieldProblem(path, str(error)))
    return copy, problems


def portable(model: type[BaseModel], resource: Json, index: AppIndex) -> Json:
    """Returns what a file holds of a resource: what was written, with display names for full names."""
    body = written(model, resource)
    for holder, key, kind, _ in _each_reference(model, body):
        match names.in_app(holder[key]).split("/"):
            # cxas-scrapi names a toolset's tool like this, which the API does not take.
            case ["toolsets", _, "tools", tool_id] if kind is names.TOOL:
                toolset = label(index, names.TOOLSET, names.parent_of(holder.pop(key)))
                holder["toolsetTool"] = {"toolset": toolset, "toolId": tool_id}
            case _:
                holder[key] = label(index, kind, holder[key])
    # A dataset's members have no order of their own, so they are sorted.
    return meaning(model, body) if model is ces.EvaluationDataset else body


def _refuse_another_project(index: AppIndex, text: str) -> None:
    if index.is_of_another_project(text):
        raise ArgumentError(
            f"{text} is not in {index.app}, as far as Google has shown. Write its display name."
        )


def _each_reference(model: type[BaseModel], body: Json) -> Iterator[tuple[Any, Any, Kind, FieldPath]]:
    """Yields (holder, key, kind, path), where `holder[key]` is one name."""
    for message, key, kind, path in references_in(model, body):
        if isinstance(listed := message[key], list):
            yield from ((listed, place, kind, (*path, place)) for place, text in enumerate(listed) if text)
        else:
            yield message, key, kind, path


def _operation_problems(use: Json, index: AppIndex, path: FieldPath) -> Iterator[FieldProblem]:
    toolset, tool_id = names.id_of(use["toolset"]), use.get("toolId", "")
    if toolset in index.closed_toolsets and tool_id and tool_id not in index.operations[toolset]:
        nearest = did_you_mean(tool_id, index.operations[toolset])
        message = f"The toolset {quoted(index.label(use['toolset']))} has no tool {quoted(tool_id)}.{nearest}"
        yield FieldProblem((*path, "toolId"), message)
