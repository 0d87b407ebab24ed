"""What a value in a definition's file is for, by the keys that lead to it. It holds for both forms."""

from typing import Literal

from ces_mcp.models.base import camel
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.documents import is_comment

Role = Literal["data", "prose", "comment", "setting"]
"""Data is whatever stands within arguments, variables and responses. A setting is a name, a number or a choice."""

DATA_KEYS = (
    *(
        "args",
        "response",
        "payload",
        "variables",
        "defaultVariables",
        "updatedVariables",
        "variableOverrides",
    ),
    *("output", "sessionParameters", "commonSessionParameters"),
)
_PROSE_KEYS = (
    *("displayName", "description", "note", "prompt", "text", "transcript", "altText", "dtmf"),
    *("task", "rubrics", "name", "value", "goal", "protocol", "staticUtterance", "successCriteria"),
    *("conversation", "user", "agent", "expectations", "commonExpectations"),
)


def role_of(path: FieldPath) -> Role:
    keys = keys_of(path)
    for key in keys:
        if key in DATA_KEYS:
            return "data"
        if is_comment(key):
            return "comment"
    # A turn's `agent` is a reply, and a call's is a name.
    is_prose = keys and keys[-1] in _PROSE_KEYS and keys[-2:] != ["toolCalls", "agent"]
    return "prose" if is_prose else "setting"


def keys_of(path: FieldPath) -> list[str]:
    return [key if is_comment(key) else camel(key) for key in path if isinstance(key, str) and key != "<<"]
