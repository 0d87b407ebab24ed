"""Masking personal details in resources as they are read, so that no output can hold one.

A mask is numbered, as in [number 2], so that values which differ still differ. The number says nothing of the
value, and means nothing outside the one question that gave it.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from ces_mcp import names
from ces_mcp.domain.known_failure import last_day
from ces_mcp.domain.personal_details import personal_details
from ces_mcp.domain.runs.run import retried_by
from ces_mcp.models.base import Json

MASK = re.compile(r"\[(?P<kind>author|email|number|media) (?P<value>\d+)(?:/\d+)?\]")

_AUTHORS = {"author", "createdBy", "creator", "initiatedBy", "lastUpdatedBy"}
_MEDIA = {"audio", "data"}
_IDS = {"conversation", "etag", "id", "nextPageToken", "sequenceNumber", "sessionId", "toolId", "toolIds"}
# These hold an app's own data, where a key such as `id` or `author` does not mean what Google means by it.
_APP_DATA = {
    "args",
    "attributes",
    "defaultVariables",
    "observedPayload",
    "payload",
    "response",
    "updatedVariables",
    "variableOverrides",
    "variables",
}
_ABOUT_TIME = re.compile(r"(?i:time|timestamp|duration|latency|_at|_ms|\(ms\))$|[a-z](?:At|Ms)$")


class Redactor:
    def __init__(self) -> None:
        self._values: dict[str, dict[str, tuple[int, list[object]]]] = {}
        """For each kind and value: its number, and the ways in which it has been written."""
        self._runs: set[str] = set()
        """The ids of the runs that were read."""

    def resource(self, value: Any, key: str = "") -> Any:
        """Returns a masked copy of one of Google's messages, or of the value of its field `key`."""
        if key in _APP_DATA:
            return self._app_data(value)
        if isinstance(value, dict):
            self._note_runs(value)
            return {name: self.resource(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.resource(item, key) for item in value]
        if not isinstance(value, str) or not value or key in _IDS or MASK.fullmatch(value):
            return value
        # A retry's name is all that ties it to its run, whose id may look like a phone number.
        if key == "displayName" and retried_by(value) in self._runs:
            return value
        if key == "tags" and last_day(value):
            return value
        if key in _AUTHORS or key in _MEDIA:
            return self._mask("author" if key in _AUTHORS else "media", value, value)
        return self.text(value)

    def text(self, text: str) -> str:
        parts, done = [], 0
        for kind, start, end in personal_details(text):
            written = text[start:end]
            plain = unicodedata.normalize("NFKC", written).casefold()
            value = plain if kind == "email" else re.sub(r"[\W_ー]", "", plain)
            parts += [text[done:start], self._mask(kind, value, written)]
            done = end
        return "".join([*parts, text[done:]])

    def _note_runs(self, message: Json) -> None:
        """Of a list too, where a retry comes before its run."""
        listed = message.get(names.RUN.collection)
        for each in (message, *(listed if isinstance(listed, list) else ())):
            if isinstance(each, dict) and names.RUN.matches(name := str(each.get("name"))):
                self._runs.add(names.id_of(name))

    def _app_data(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {self.text(name): self._app_data(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._app_data(item, key) for item in value]
        number = int(value) if isinstance(value, float) and value.is_integer() else value
        if _ABOUT_TIME.search(key) and str(number).isdecimal():
            return value
        if type(number) is int and any(personal_details(str(number))):
            return self._mask("number", str(number), number)
        return self.text(value) if isinstance(value, str) else value

    def _mask(self, kind: str, value: str, written: object) -> str:
        """A second way to write one value is marked /2, since a tool's argument can fail for that alone."""
        known = self._values.setdefault(kind, {})
        number, spellings = known.setdefault(value, (len(known) + 1, []))
        if written not in spellings:
            spellings.append(written)
        spelling = spellings.index(written) + 1
        return f"[{kind} {number}]" if spelling == 1 else f"[{kind} {number}/{spelling}]"


def blanked(resource: Any) -> Any:
    """Returns the resource with masks that have no numbers, to compare it with one masked on another day."""
    return with_masks(Redactor().resource(resource), lambda mask: f"[{mask['kind']}]")


def with_masks(value: Any, spell: Callable[[re.Match[str]], str]) -> Any:
    """Returns a copy with each mask spelt another way."""
    if isinstance(value, dict):
        return {with_masks(key, spell): with_masks(item, spell) for key, item in value.items()}
    if isinstance(value, list):
        return [with_masks(item, spell) for item in value]
    return MASK.sub(spell, value) if isinstance(value, str) else value


def holds_mask(text: str) -> bool:
    return MASK.search(text) is not None
