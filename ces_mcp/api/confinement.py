"""--allow-project: the projects that a request may name, in its path or its body."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from ces_mcp.errors import RefusedError, quoted

_NAME = re.compile(r"projects/([^/\s]+)/locations/\S+")
# These hold a conversation's own words and data, where a name is only text.
_CONTENT = {"text", "transcript", "args", "response", "payload", "variables", "updatedVariables", "context"}


def confine(allowed: Collection[str], *values: Any) -> None:
    if not allowed:
        return
    for project in _projects(list(values)):
        if project not in allowed:
            raise RefusedError(
                f"This server is confined to {', '.join(allowed)}, and the call names project {quoted(project)}. "
                "Google writes a project as its id or as its number: if this is the same project, "
                "give --allow-project both."
            )


def _projects(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if match := _NAME.match(value):
            yield match[1]
    elif isinstance(value, list):
        for item in value:
            yield from _projects(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "projectId" and isinstance(item, str) and item:
                yield item
            elif key not in _CONTENT:
                yield from _projects(item)
