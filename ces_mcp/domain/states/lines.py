"""A file of the app as numbered lines."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ces_mcp.domain.states.parts import OwnFiles
from ces_mcp.domain.values import canonical
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import as_json

_PLAIN_IN_YAML = re.compile(r"(?!.*(?:: | #|[: ]$))[\w$][^\x00-\x1f]*")
_Written = Iterator[tuple[FieldPath | None, str]]
"""Each line, with the field that begins on it."""


class Line(NamedTuple):
    number: int
    text: str
    field: FieldPath | None = None


def text_lines(text: str) -> list[Line]:
    """As an editor counts them. `splitlines` would also break at a form feed."""
    lines = re.split(r"\r\n|\r|\n", text)
    return [Line(number, line) for number, line in enumerate(lines[:-1] if not lines[-1] else lines, 1)]


def text_of(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def settings_lines(settings: Json, file: str, own: OwnFiles | None, layout: OwnFiles | None) -> list[Line]:
    """Laid out as in Google's export, or near to a team's `layout`. Its `own` file gives the numbers."""

    def is_spread(field: FieldPath) -> bool:
        return bool(layout and layout.line_of((*field, 0)) > layout.line_of(field))

    is_json = file.lower().endswith(".json")
    lines: list[Line] = []
    for field, text in _json(settings, (), "", "", "", is_spread) if is_json else _yaml(settings, (), "", ""):
        following = lines[-1].number + 1 if lines else 1
        lines.append(Line(own.line_of(field) if own and field is not None else following, text, field))
    return lines


def _scalar(value: Any) -> str:
    return as_json(canonical(value))


def _json(
    value: Any, field: FieldPath, indent: str, lead: str, comma: str, is_spread: Callable[[FieldPath], bool]
) -> _Written:
    """Protobuf's printer keeps a list on one line, and opens a list's object where the last one closed."""
    if value and isinstance(value, list) and is_spread(field):
        yield field, f"{indent}{lead}["
        for place, item in enumerate(value):
            yield from _json(
                item, (*field, place), f"{indent}  ", "", "," * (place + 1 < len(value)), is_spread
            )
        yield None, f"{indent}]{comma}"
        return
    objects = value if isinstance(value, list) else [value]
    if not (objects and all(isinstance(each, dict) for each in objects)):
        yield field, f"{indent}{lead}{_scalar(value)}{comma}"
        return
    opening, closing = "[]" if isinstance(value, list) else ("", "")
    for place, each in enumerate(objects):
        own = (*field, place) if opening else field
        yield own, f"{indent}}}, {{" if place else f"{indent}{lead}{opening}{{"
        for left, (key, item) in zip(range(len(each), 0, -1), each.items(), strict=True):
            yield from _json(
                item, (*own, key), f"{indent}  ", f"{_scalar(key)}: ", "," * (left > 1), is_spread
            )
    yield None, f"{indent}}}{closing}{comma}"


def _yaml(value: Any, field: FieldPath, indent: str, lead: str) -> _Written:
    """`lead` stands before the first line, in place of the indent."""
    if not (value and isinstance(value, dict | list)):
        is_plain = isinstance(value, str) and _PLAIN_IN_YAML.fullmatch(value)
        yield field, f"{lead}{value if is_plain else _scalar(value)}"
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(step, int):
            yield from _yaml(item, (*field, step), f"{indent}  ", f"{lead}- ")
        elif item and isinstance(item, dict | list):
            yield (*field, step), f"{lead}{step}:"
            inner = indent if isinstance(item, list) else f"{indent}  "
            yield from _yaml(item, (*field, step), inner, inner)
        else:
            yield from _yaml(item, (*field, step), indent, f"{lead}{step}: ")
        lead = indent
