"""What cxas-scrapi's files have in common: lists, variables, tags, sentences, and keys that it would ignore."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ces_mcp import names
from ces_mcp.errors import did_you_mean
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.definitions import problem_in
from ces_mcp.sources.folder.documents import (
    QUOTE_COLONS,
    Document,
    UnreadableDocumentError,
    is_comment,
    is_null,
    shown,
)
from ces_mcp.sources.folder.problems import FileProblem, FileSeverity

REMARKS = ("description", "note", "notes", "comment", "comments", "title", "name", "id", "turn")
_PART_OF_A_TEST = re.compile(
    r"expect|assert|check|criteri|rubric|param|variable|^(user|dtmf|event|agent|tool_?calls|turns|steps)$",
    re.I,
)


class Item(NamedTuple):
    """A value, and where it stands in the file."""

    path: FieldPath
    value: Any


@dataclass(frozen=True)
class Keys:
    """Those of one kind of object."""

    known: tuple[str, ...]
    is_closed: bool = False
    """Teams add their own keys to a file or a test. Below those, all but a remark is part of the test."""
    advice: Mapping[str, str] = field(default_factory=dict)
    """What to write in place of a key that people try."""
    ignored: tuple[str, ...] = ()
    """Keys that teams often add, and that change no test."""


_VARIABLE = Keys(("name", "value"), is_closed=True)


class ShortForm:
    def __init__(self, document: Document) -> None:
        self.problems: list[FileProblem] = []
        self._document = document

    def _items(self, holder: Json, path: FieldPath, key: str) -> list[Item]:
        if isinstance(items := holder.get(key), list):
            return [Item((*path, key, position), item) for position, item in enumerate(items)]
        if not is_null(items):
            self._note((*path, key), "expected a list.")
        return []

    def _tags(self, holder: Json, path: FieldPath) -> list[Any]:
        if isinstance(text := holder.get("tags"), str) and not is_null(text):
            return [tag.strip() for tag in text.split(",") if tag.strip()]
        return [tag for _, tag in self._items(holder, path, "tags")]

    def _variables(self, holder: Json, path: FieldPath, key: str) -> dict[str, Item]:
        """Variables come as a mapping, a list of {name, value} or of names, or either as JSON text."""
        given, path = holder.get(key), (*path, key)
        if isinstance(given, str) and not is_null(given):
            with suppress(UnreadableDocumentError):
                given = Document.parse(".json", given.encode(errors="replace")).value
        if isinstance(given, dict):
            return {name: Item((*path, name), value) for name, value in given.items()}
        found: dict[str, Item] = {}
        for position, item in enumerate(given if isinstance(given, list) else ()):
            place = (*path, position)
            if isinstance(item, dict) and "name" in item:
                self._has_keys(item, place, _VARIABLE)
                found[str(item["name"])] = Item(place, item.get("value"))
            elif isinstance(item, dict):
                found |= {name: Item(place, value) for name, value in item.items()}
            else:
                found[str(item)] = Item(place, None)
        if not (isinstance(given, list) or is_null(given)):
            self._note(path, "expected variables: an object, or a list of names and values.")
        return found

    def _custom_expectations(self, sentences: list[Item]) -> list[Item]:
        """As an evaluation in the export's form has them."""
        found = []
        for path, item in sentences:
            if isinstance(item, dict) and any(" " in key for key in item):
                self._note(path, f"expected a sentence. {QUOTE_COLONS}")
                continue
            is_sentence = isinstance(item, str) and not names.EXPECTATION.matches(item)
            found.append(Item(path, {"prompt": item} if is_sentence else item))
        return found

    def _has_keys(self, value: Any, path: FieldPath, keys: Keys) -> bool:
        """cxas-scrapi ignores a key that it does not know, so one is an error only if the test would change."""
        valid = ", ".join(keys.known)
        if not isinstance(value, dict):
            self._note(path, f"expected an object with {valid}.")
            return False
        for key in value:
            if key in (*keys.known, *keys.ignored) or is_comment(key):
                continue
            if key in keys.advice:
                self._note((*path, key), f"unknown field. {keys.advice[key]}")
            elif nearest := did_you_mean(key, [each for each in keys.known if each not in value]):
                self._note((*path, key), f"unknown field.{nearest}")
            elif key not in REMARKS and self._may_matter(key, value, keys):
                advice = f"Valid: {valid}. If it is only a remark, write _{shown(key[:60])}."
                self._note((*path, key), f"unknown field, which would be left out of the test. {advice}")
            else:
                self._note((*path, key), f"unknown field, ignored. Valid: {valid}.", "warning")
        return True

    def _may_matter(self, key: str, holder: Json, keys: Keys) -> bool:
        return holder[key] not in ([], {}) and (keys.is_closed or bool(_PART_OF_A_TEST.search(key)))

    def _note(self, path: FieldPath, message: str, severity: FileSeverity = "error") -> None:
        self.problems.append(problem_in(self._document, path, message, severity))


def values_of(items: Mapping[str, Item]) -> Json:
    return {name: item.value for name, item in items.items()}
