"""What an app declares for tests to use: the parameters of its tools, and its variables."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ces_mcp import names
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.wording import clip

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_PREDEFINED = ("current_date", "_session")
"""Every app has these variables, and an export does not list them."""
_MAX_TYPE_CHARS = 60
_MOST_HOPS = 8


@dataclass(frozen=True)
class Signature:
    parameters: dict[str, str]
    """The type of each, in words, with "optional" if it may be left out."""
    is_open: bool = False
    """Whether it may take other names too."""
    also_takes: frozenset[str] = frozenset()
    """Names that are not the model's to give."""
    is_python: bool = False

    def takes(self, name: str) -> bool:
        return self.is_open or name in self.parameters or name in self.also_takes


@dataclass(frozen=True)
class Declared:
    app: ces.App | None = None
    signatures: Mapping[str, Signature] = field(default_factory=dict)
    """By the tool's path under the app. A tool whose parameters cannot be told has none."""

    @property
    def variables(self) -> list[str] | None:
        """None if they are not known."""
        if not (app := self.app):
            return None
        declared = (*app.variable_declarations, *app.predefined_variable_declarations)
        return [*(each.name for each in declared), *_PREDEFINED]

    def signature(self, use: Json) -> Signature | None:
        """Of the tool in a call, whose names are resolved."""
        inner = use.get("toolsetTool") or {}
        name = f"{inner.get('toolset')}/tools/{inner.get('toolId')}" if inner else use.get("tool", "")
        return self.signatures.get(names.in_app(name))


def signature_of(tool: Json) -> Signature | None:
    if function := _mapping(tool.get("pythonFunction")):
        return _of_python(str(function.get("pythonCode", "")), str(function.get("name", "")))
    holders = (("clientFunction", "parameters"), ("widgetTool", "parameters"), ("mcpTool", "inputSchema"))
    schema = next(filter(None, (_mapping(tool.get(kind)).get(key) for kind, key in holders)), None)
    return _of_schema(schema, schema) if isinstance(schema, dict) else None


def operations_in(document: Any) -> Iterator[tuple[str, Signature]]:
    """Those of an OpenAPI schema. One without an id gives an empty one: Google makes up its name."""
    for item in map(_mapping, _mapping(_mapping(document).get("paths")).values()):
        for method, operation in item.items():
            if method in (*_METHODS, "$ref"):
                yield (
                    str(_mapping(operation).get("operationId", "")),
                    _of_operation(operation, item, document),
                )


def _of_python(code: str, name: str) -> Signature | None:
    """The code is parsed, and never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(code).body
        functions = [each for each in body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
        named = [each for each in functions if each.name == (name or functions[0].name)]
        return _of_arguments(named[-1].args) if named else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _of_arguments(given: ast.arguments) -> Signature:
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults + given.kw_defaults
    kinds = {
        each.arg: _in_words(
            ast.unparse(each.annotation) if each.annotation else "", is_required=default is None
        )
        for each, default in zip([*positional, *given.kwonlyargs], defaults, strict=True)
    }
    # The platform passes the context itself.
    own = {name: kind for name, kind in kinds.items() if "ToolContext" not in kind and name != "tool_context"}
    return Signature(own, is_open=given.kwarg is not None, is_python=True)


def _of_operation(operation: Any, path_item: Json, document: Any) -> Signature:
    """Google does not say whether a body's fields are arguments or lie under `requestBody`, so both will do."""
    holders = (path_item, _mapping(operation))
    listed = [_followed(each, document) for holder in holders for each in _list(holder.get("parameters"))]
    from_the_session = {str(each.get("name")) for each in listed if "x-ces-session-context" in each}
    parameters = {
        str(each["name"]): _in_words(
            _type(each.get("schema"), document), is_required=_is_true(each.get("required"))
        )
        for each in listed
        if "name" in each and str(each["name"]) not in from_the_session
    }
    is_open = not all("name" in each for each in listed)
    if "requestBody" not in holders[1]:
        return Signature(parameters, is_open, frozenset(from_the_session))
    content = _mapping(_followed(holders[1]["requestBody"], document).get("content"))
    body = _of_schema(_mapping(next(iter(content.values()), None)).get("schema"), document)
    others = body.also_takes | from_the_session | {"requestBody"}
    return Signature(parameters | body.parameters, is_open or body.is_open, others)


def _of_schema(schema: Any, document: Any) -> Signature:
    whole = _followed(schema, document)
    parts = [whole, *(_followed(each, document) for each in _list(whole.get("allOf")))]
    required = [name for part in parts for name in _list(part.get("required"))]
    fields = {name: own for part in parts for name, own in _mapping(part.get("properties")).items()}
    from_the_session = frozenset(
        name for name, own in fields.items() if "x-ces-session-context" in _mapping(own)
    )
    is_open = not fields or any(
        not part
        or part.keys() & {"oneOf", "anyOf"}
        or (part is not whole and "allOf" in part)
        or str(part.get("additionalProperties", False)).lower() != "false"
        for part in parts
    )
    parameters = {
        name: _in_words(_type(own, document), is_required=name in required)
        for name, own in fields.items()
        if name not in from_the_session
    }
    return Signature(parameters, is_open, from_the_session)


def _followed(value: Any, document: Any) -> Json:
    """Follows references within the document. One that leads elsewhere gives nothing."""
    for _ in range(_MOST_HOPS):
        if not isinstance(target := _mapping(value).get("$ref"), str):
            return _mapping(value)
        value = document if target.startswith("#/") else None
        for key in target.split("/")[1:]:
            value = _mapping(value).get(key)
    return {}


def _type(schema: Any, document: Any) -> str:
    kind = _followed(schema, document).get("type")
    return kind.lower() if isinstance(kind, str) else ""


def _in_words(kind: str, *, is_required: bool) -> str:
    return clip(kind or "any", _MAX_TYPE_CHARS) + ("" if is_required else ", optional")


def _is_true(value: Any) -> bool:
    return str(value).lower() == "true"


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
