"""JSON schemas for tools/list. The compact ones use only what every MCP client understands."""

from typing import Any

from pydantic import BaseModel

from ces_mcp.access import Effect
from ces_mcp.models.base import Json, Wire, camel
from ces_mcp.models.cut_marks import SHORTENED
from ces_mcp.models.repair import Body
from ces_mcp.models.shape import Shape, fields_of
from ces_mcp.registry.arguments import is_defaulted, references, required
from ces_mcp.registry.tool import Tool
from ces_mcp.settings import Settings
from ces_mcp.sources.resolver import forms_of, has_short_names

_BOUNDS = {"ge": "minimum", "le": "maximum"}


def declaration(tool: Tool, settings: Settings) -> Json:
    """The tool as MCP lists it."""
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool, settings),
        "outputSchema": full_schema(tool.output) if settings.schemas == "full" else _outline(tool.output),
        "annotations": tool.annotations,
    }


def input_schema(tool: Tool, settings: Settings) -> Json:
    schema = _input_object(tool.input)
    for name, ref in references(tool.input).items():
        schema["properties"][name].setdefault("description", forms_of(ref.kinds[0], settings))
    if tool.effect is Effect.READ:
        schema["properties"]["part"] = {"type": "string", "description": "From _omitted"}
    short = {name for name, ref in references(tool.input).items() if has_short_names(ref.kinds[0], settings)}
    needed = [name for name in required(tool.input) if not (name in short and is_defaulted(tool.input, name))]
    return schema | ({"required": needed} if needed else {})


def full_schema(model: type[BaseModel]) -> Json:
    """Open, and with nothing required, since a field mask or the budget can leave anything out."""
    schema = model.model_json_schema()
    for message in (schema, *schema.get("$defs", {}).values()):
        for keyword in ("required", "title", "description"):
            message.pop(keyword, None)
        for field in message.get("properties", {}).values():
            field.pop("title", None)
            field.pop("default", None)
            _allow_mark(field)
    return schema


def _allow_mark(schema: Json) -> None:
    """A map that was cut holds a mark, which is not of its values' type."""
    if isinstance(values := schema.get("additionalProperties"), dict):
        schema["properties"] = {SHORTENED: {"type": "boolean"}}
        _allow_mark(values)
    for option in schema.get("anyOf", ()):
        _allow_mark(option)


def _input_object(model: type[BaseModel]) -> Json:
    properties = {name: _input(shape) for name, shape in fields_of(model).items()}
    for attribute, field in model.model_fields.items():
        described = properties[field.alias or camel(attribute)]
        if field.description:
            described["description"] = field.description
        for constraint in field.metadata:
            described |= {
                word: getattr(constraint, key) for key, word in _BOUNDS.items() if hasattr(constraint, key)
            }
    return {"type": "object", "properties": properties}


def _input(shape: Shape) -> Json:
    for mark in shape.marks:
        if isinstance(mark, Body):
            return _writable_outline(mark.model)
    if shape.model:
        return _input_object(shape.model)
    if shape.kind == "array" and shape.item:
        return {"type": "array", "items": _input(shape.item)}
    return _shallow(shape, enums=True)


def _writable_outline(model: type[BaseModel]) -> Json:
    """One level of a message: describe_schema has the rest, and the server checks all of it."""
    hidden = set(model.output_only_fields) - {"etag"} if issubclass(model, Wire) else set()
    fields = {
        name: shape for name, shape in fields_of(model).items() if name not in hidden and shape.kind != "any"
    }
    return {
        "type": "object",
        "properties": {name: _shallow(shape, enums=True) for name, shape in fields.items()},
    }


def _outline(model: type[BaseModel]) -> Json:
    hidden = {field.alias for field in model.model_fields.values() if field.exclude}
    # Google's floats may be "NaN", which no single type describes; the schema is open, so they can go unsaid.
    return {
        "type": "object",
        "properties": {
            name: _shallow(shape)
            for name, shape in fields_of(model).items()
            if name not in hidden
            and "any" not in (shape.kind, shape.item and shape.kind == "array" and shape.item.kind)
            and "float" not in (shape.format, shape.item and shape.item.format)
        },
    }


def _shallow(shape: Shape, *, enums: bool = False) -> dict[str, Any]:
    if shape.kind == "array" and shape.item:
        return {"type": "array", "items": _shallow(shape.item, enums=enums)}
    if enums and shape.choices:
        return {"type": "string", "enum": shape.choices.offered}
    return {"type": shape.kind}
