"""One resource as an export writes it: a file of settings, and a file for each long text."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from pydantic.alias_generators import to_snake

from ces_mcp import names
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath

LONG_TEXTS = {
    "instruction": "instruction.txt",
    "globalInstruction": "global_instruction.txt",
    "pythonCode": "python_code.py",
    "openApiSchema": "open_api_schema.yaml",
}
"""An export puts the path of a file in place of these fields' texts."""
TEAMS_OWN = frozenset({"args", "default", "metadata", "properties", "response"})
"""The team chooses the keys within these fields."""
UNKNOWN = "$env_var"
"""An export writes this for a value that differs between environments. It stands for any value."""


class Reference(str):
    """The display name of another resource."""

    collection = ""

    @classmethod
    def to(cls, collection: str, label: str) -> Self:
        reference = cls(label)
        reference.collection = collection
        return reference


class OwnFiles(NamedTuple):
    """Where a team's folder has a resource, which need not be where an export would put it."""

    settings: str
    texts: Mapping[FieldPath, str]
    """A text that is written among the settings has their file."""
    line_of: Callable[[FieldPath], int]


@dataclass(frozen=True, eq=False)
class Part:
    path: str
    """Under the app, such as agents/ID. It is empty for the app itself."""
    label: str
    fields: Json
    """With its long texts in place."""
    own_files: OwnFiles | None = None

    @cached_property
    def collection(self) -> str:
        return names.collection_of(self.path)

    @property
    def folder(self) -> str:
        return f"{self.collection}/{folder_name(self.label)}" if self.path else ""

    @property
    def settings_file(self) -> str:
        if self.own_files:
            return self.own_files.settings
        return f"{self.folder}/{folder_name(self.label)}.json" if self.path else "app.json"

    def text_file(self, field: FieldPath) -> str:
        if self.own_files and field in self.own_files.texts:
            return self.own_files.texts[field]
        steps = [self.folder] if self.folder else []
        for step in field[:-1]:
            steps.append(f"{steps[-1]}_{step + 1:02}" if isinstance(step, int) else to_snake(step))
        return "/".join([*steps, LONG_TEXTS[str(field[-1])]])

    def texts(self) -> dict[FieldPath, str]:
        return dict(long_texts(self.fields))


def is_long_text(field: FieldPath) -> bool:
    return bool(field) and field[-1] in LONG_TEXTS and TEAMS_OWN.isdisjoint(field)


def long_texts(value: Any, field: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str) and value and is_long_text(field):
        yield field, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from long_texts(item, (*field, step))


def with_values(value: Any, at: Mapping[FieldPath, Any], field: FieldPath = ()) -> Any:
    """Returns a copy with other values at those fields."""
    if field in at:
        return at[field]
    if isinstance(value, dict):
        return {key: with_values(item, at, (*field, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_values(item, at, (*field, place)) for place, item in enumerate(value)]
    return value


def folder_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", label)
