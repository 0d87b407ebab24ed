"""Arguments as models really send them, made exact; whatever is still wrong is named by its path."""

import json
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models.base import HALF_PAIR, Choices, Json, Wire, camel, decode_base64
from ces_mcp.models.cut_marks import is_marked
from ces_mcp.models.shape import Shape, fields_of, path_text
from ces_mcp.models.times import instant, seconds
from ces_mcp.wording import first_lines

MAX_NESTING = 100

FieldPath = tuple[str | int, ...]

_MASKS = ("fields", "updateMask")
_INTEGER = re.compile(r"\s*-?[0-9]{1,18}(\.0*)?\s*")
_STARTS_AS_JSON = re.compile(r"""\s*(\{|\[\s*["'{])""")
_EXPECTED = {
    "string": "text",
    "integer": "a whole number",
    "number": "a finite number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def _is_base64(text: str) -> bool:
    try:
        decode_base64(text)
    except ValueError:
        return False
    return True


_FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "bytes": (_is_base64, "base64"),
    "int64": (_INTEGER.fullmatch, "a whole number"),
    "timestamp": (instant, "a time such as 2026-01-31T09:00:00Z"),
    "duration": (lambda text: seconds(text) is not None, "a duration such as 1.5s"),
}


@dataclass(frozen=True)
class Body:
    """Marks a Json argument as one of Google's messages, to be checked strictly and passed on as JSON."""

    model: type[BaseModel]
    edited: bool = False
    """It may be part of a resource that was just read, so the handler finishes the check."""


@dataclass(frozen=True)
class FieldProblem:
    path: FieldPath
    message: str
    novelty: tuple[str, ...] = ()
    """Set for a field or enum value that we do not know, though a newer API might."""


def refuse(problems: Iterable[FieldProblem]) -> None:
    lines = [f"{path_text(problem.path) or 'arguments'}: {problem.message}" for problem in problems]
    if lines:
        raise ArgumentError(first_lines("Invalid arguments; nothing was changed.", lines))


class Repair:
    """Walks a value beside its type, returning the mended value and collecting what cannot be mended."""

    def __init__(self) -> None:
        self.problems: list[FieldProblem] = []

    def message(
        self, model: type[BaseModel], value: Json, path: FieldPath = (), *, partial: bool = False
    ) -> Json:
        fields = fields_of(model)
        rules = model if issubclass(model, Wire) else Wire
        mended: Json = {}
        fillers = _fillers(rules, value)
        for key, item in value.items():
            name = key if key in fields or camel(key) not in fields else camel(key)
            if key in fillers or _is_absent(fields.get(name), item):
                continue
            if name in _MASKS and name in fields:
                item = _joined(item)
            if name in mended:
                self._note((*path, name), "given twice, in two spellings.")
            elif name not in fields:
                valid = did_you_mean(key, fields) or f" Valid: {', '.join(fields) or 'none'}."
                self._note((*path, key), f"unknown field.{valid}", novel=key)
                mended[key] = self._free((*path, key), item)
            elif name in rules.output_only_fields:
                mended[name] = self._free((*path, name), item)
            else:
                mended[name] = self.value(fields[name], item, (*path, name), partial=partial)
        for name in () if partial else rules.required_fields:
            if mended.get(name) in (None, "", []):
                self._note((*path, name), "required.")
        for group in rules.exclusive_fields:
            if len(given := [name for name in group if name in mended]) > 1:
                self._note(path, f"give only one of {' and '.join(given)}.")
        return mended

    def value(self, shape: Shape, value: Any, path: FieldPath, *, partial: bool = False) -> Any:
        if len(path) > MAX_NESTING:
            raise _too_deep(path)
        if shape.kind == "any":
            return self._free(path, value)
        mended = _coerce(shape.kind, value)
        if mended is None:
            self._note(path, f"expected {_EXPECTED[shape.kind]}, not {quoted(json.dumps(value), 60)}.")
            return None
        if body := next((mark for mark in shape.marks if isinstance(mark, Body)), None):
            return self._body(body, mended, path)
        if shape.model:
            return self.message(shape.model, mended, path, partial=partial)
        if shape.item and shape.kind == "array":
            return [self.value(shape.item, item, (*path, i)) for i, item in enumerate(mended)]
        if shape.item:
            return {
                self._free(path, k): self.value(shape.item, item, (*path, k)) for k, item in mended.items()
            }
        if shape.choices:
            return self._choice(shape.choices, mended, path)
        if shape.format in _FORMATS and not _FORMATS[shape.format][0](mended):
            self._note(path, f"expected {_FORMATS[shape.format][1]}, not {quoted(mended, 60)}.")
        return self._free(path, mended)

    def _body(self, body: Body, value: Json, path: FieldPath) -> Json:
        set_by_google = body.model.output_only_fields if issubclass(body.model, Wire) else ()
        if is_marked({key: item for key, item in value.items() if camel(key) not in set_by_google}):
            raise ArgumentError(
                f"{path_text(path)} comes from a reply that was shortened to fit, so sending it would lose data. "
                "Read the fields that you want to change in full, with `fields` or `part`, and send only those."
            )
        if "_omitted" in value:
            raise ArgumentError(
                f"{path_text(path)} comes from a reply that was shortened to fit. "
                "Send its name, its etag and only the fields that you want to change."
            )
        inner = Repair()
        # What our replies and an operation's response add to a resource.
        value = {key: item for key, item in value.items() if key not in ("_warnings", "@type")}
        mended = inner.message(body.model, value, path, partial=body.edited)
        self.problems += [problem for problem in inner.problems if not (body.edited and problem.novelty)]
        return mended

    def _choice(self, choices: Choices, text: str, path: FieldPath) -> str:
        spellings = {value.casefold(): value for value in choices.values}
        spellings |= {str(number): value for number, value in choices.by_number.items()}
        if text.casefold() not in spellings:
            valid = ", ".join(choices.offered)
            self._note(path, f"{quoted(text, 60)} is not one of {valid}.", novel=text)
        return spellings.get(text.casefold(), text)

    def _free(self, path: FieldPath, value: Any) -> Any:
        """Any JSON will do here, so long as it can be sent."""
        if len(path) > MAX_NESTING:
            raise _too_deep(path)
        if isinstance(value, str) and HALF_PAIR.search(value):
            self._note(path, "holds half of a surrogate pair, which is not text.")
        elif isinstance(value, float) and not math.isfinite(value):
            self._note(path, "expected a finite number.")
        elif isinstance(value, dict):
            for key, item in value.items():
                self._free(path, key)
                self._free((*path, key), item)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._free((*path, index), item)
        return value

    def _note(self, path: FieldPath, message: str, novel: str | None = None) -> None:
        novelty = () if novel is None else (*(step for step in path if isinstance(step, str)), novel)
        self.problems.append(FieldProblem(path, message, novelty))


def is_blank(shape: Shape | None, value: Any, depth: int = 0) -> bool:
    """Whether the value says nothing: it is empty, false, 0 or unspecified, or a message of only such fields."""
    if shape and shape.model and isinstance(value, dict) and depth < MAX_NESTING:
        fields = fields_of(shape.model)
        return all(is_blank(fields.get(camel(key)), item, depth + 1) for key, item in value.items())
    return not value or bool(shape and shape.choices and str(value).endswith("_UNSPECIFIED"))


def _is_absent(shape: Shape | None, value: Any) -> bool:
    """Models write "" for what they do not give. It is a value only where any text is one."""
    if shape is None or shape.kind == "any" or not isinstance(value, str):
        return value is None
    return not value.strip() and (shape.kind != "string" or bool(shape.choices or shape.format))


def _fillers(model: type[Wire], message: Json) -> set[str]:
    """The blank fields that were filled in beside one that they exclude, as `scenario: {}` is beside a golden."""
    fillers: set[str] = set()
    for group in model.exclusive_fields:
        rivals = {key: item for key, item in message.items() if camel(key) in group and item is not None}
        if len(rivals) > 1:
            fillers.update(
                key for key, item in rivals.items() if is_blank(fields_of(model)[camel(key)], item)
            )
    return fillers


def _joined(mask: Any) -> Any:
    """Returns a field mask as text, if it came as a list of paths or as protobuf's {"paths": [...]}."""
    paths = mask.get("paths") if isinstance(mask, dict) and len(mask) == 1 else mask
    if isinstance(paths, str) and paths.lstrip().startswith("["):
        paths = _coerce("array", paths)
    if isinstance(paths, list) and all(isinstance(path, str) for path in paths):
        return ",".join(paths)
    return mask


def _too_deep(path: FieldPath) -> ArgumentError:
    return ArgumentError(f"{path_text(path[:4])} is nested more than {MAX_NESTING} levels deep.")


def _coerce(kind: str, value: Any) -> Any:
    """The value as that JSON type, or None if it cannot be meant as one."""
    if kind in ("object", "array") and isinstance(value, str):
        text = value
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
        # One item alone, such as "[Smoke] refund", unless it is JSON that went wrong.
        if kind == "array" and not isinstance(value, list) and not _STARTS_AS_JSON.match(text):
            return [text]
    if kind == "object":
        return value if isinstance(value, dict) else None
    if kind == "array":
        return value if isinstance(value, list) else None
    if kind == "boolean":
        return (
            {"true": True, "false": False}.get(str(value).lower()) if isinstance(value, bool | str) else None
        )
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if kind == "string":
        return None if isinstance(value, float) else str(value)
    if kind == "integer":
        return int(str(value).partition(".")[0]) if _INTEGER.fullmatch(str(value)) else None
    with suppress(ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number if isinstance(value, str) else value
    return None
