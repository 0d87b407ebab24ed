"""The tools of an OpenAPI toolset."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.documents import Document, UnreadableDocumentError

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


def add_operations(index: AppIndex, toolsets: Iterable[Json]) -> None:
    for toolset in toolsets:
        if ids := _operation_ids(str(toolset.get("openApiToolset", {}).get("openApiSchema", ""))):
            index.add_operations(names.id_of(toolset["name"]), filter(None, ids), are_all=all(ids))


def _operation_ids(schema: str) -> list[str]:
    """An operation without an id gives an empty one: Google makes up its name."""
    with suppress(UnreadableDocumentError):
        document = Document.parse(
            ".json" if schema.lstrip().startswith("{") else ".yaml", schema.encode(errors="replace")
        )
        return [
            str(_mapping(operation).get("operationId", ""))
            for path in _mapping(_mapping(document.value).get("paths")).values()
            for method, operation in _mapping(path).items()
            if method in (*_METHODS, "$ref")
        ]
    return []


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
