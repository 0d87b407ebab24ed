"""Matching directives: an expected argument that says how to match, in place of a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import re2

from ces_mcp.domain.redaction import holds_mask
from ces_mcp.errors import did_you_mean, quoted
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import as_text

_WORDS = {
    "ignore": "anything",
    "semantic": "meaning {}",
    "contains": "containing {}",
    "regexp": "matching {}",
}
TYPES = tuple(_WORDS)


@dataclass(frozen=True)
class Directive:
    type: str
    value: Any

    @classmethod
    def of(cls, expected: Any) -> "Directive | None":
        if not isinstance(expected, dict) or "$matchType" not in expected:
            return None
        # Writers disagree on which of the two keys holds the value.
        values = (expected.get("$matchValue"), expected.get("$originalValue"))
        return cls(as_text(expected["$matchType"]), next((v for v in values if v not in (None, "")), ""))

    def __str__(self) -> str:
        return _WORDS.get(self.type, "exactly {}").format(as_text(self.value))

    def accepts(self, observed: Any) -> bool | None:
        """Whether the value matches. None means that only Google's judge can tell."""
        wanted, seen = as_text(self.value), as_text(observed)
        match self.type:
            case "contains" | "regexp" if holds_mask(wanted + seen):
                return wanted == seen or None
            case "ignore":
                return True
            case "semantic":
                return wanted == seen or None
            case "contains":
                return wanted in seen or (None if wanted.casefold() in seen.casefold() else False)
            case "regexp":
                if (pattern := _compiled(wanted)) is None:
                    return None
                # Google does not say whether a pattern must match the whole value.
                return bool(pattern.fullmatch(seen)) or (None if pattern.search(seen) else False)
        return bool(self.value == observed)

    @property
    def problem(self) -> str:
        """What is wrong with the directive, or nothing."""
        if self.type not in TYPES:
            return (
                f"$matchType {quoted(self.type, 40)} is not one of {', '.join(TYPES)}, so Google matches the "
                f"value exactly.{did_you_mean(self.type, TYPES)}"
            )
        if self.type != "ignore" and self.value == "":
            return f"$matchType {self.type} needs a $matchValue."
        if self.type == "regexp" and _compiled(as_text(self.value)) is None:
            return f"{quoted(as_text(self.value), 60)} is not a regular expression in RE2 syntax."
        return ""


def _compiled(pattern: str) -> Any:
    """RE2 takes linear time, so no one's pattern can stall the server."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return None


def directives_in(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Directive]]:
    if directive := Directive.of(value):
        yield path, directive
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from directives_in(item, (*path, key))


def in_words(value: Any) -> Any:
    """Returns expected arguments with each directive as words, such as "matching ^A"."""
    if directive := Directive.of(value):
        return str(directive)
    if isinstance(value, dict):
        return {key: in_words(item) for key, item in value.items()}
    return [in_words(item) for item in value] if isinstance(value, list) else value
