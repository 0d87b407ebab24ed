"""A JSON or YAML file as values, and the line of each."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import yaml

from ces_mcp.errors import quoted
from ces_mcp.models.base import Json, camel
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import Shape, fields_of
from ces_mcp.wording import sentences

SUFFIXES = (".json", ".yaml", ".yml")
MAX_FILE_BYTES = 8 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 500_000
"""The most values that one file may hold, with its aliases expanded."""
ANY = Shape("any")
QUOTE_COLONS = "Text that holds a colon and a space needs quotes round it."
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,308})(\.[0-9]+)?([eE][-+][0-9]+)?")

_TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep."
_TOO_LARGE = (
    f"With any aliases expanded, it is over the limit of {MAX_VALUES:,} values or {MAX_FILE_BYTES >> 20} MiB."
)
_NULLS = ("", "~", "null")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_CORE_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")
# JSON allows these in a string, and YAML refuses them or counts them as lines.
_JSON_ONLY = re.compile(r"\\u[dD]|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Unquoted(str):
    """A YAML scalar without quotes. Its type depends on the field that it stands in."""


class UnreadableDocumentError(Exception):
    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@dataclass(eq=False)
class Document:
    file: str
    """The file's path within the folder."""
    text: str
    value: Any
    size: int
    """About how many bytes it takes with its aliases expanded."""
    bom: str
    """The byte order mark that the file began with, if it is UTF-8."""

    @classmethod
    def parse(cls, file: str, content: bytes) -> "Document":
        """Raises UnreadableDocumentError."""
        text = decode(content)
        value = _json(text) if is_json(file) else _Yaml(text).value
        return cls(file, text, value, _size(value), "\ufeff" if content.startswith(BOM_UTF8) else "")

    def at(self, path: FieldPath) -> Any:
        return reduce(getitem, path, self.value)

    def line_of(self, path: FieldPath) -> int:
        """Returns the line of the value at that path, or else of the nearest one that holds it."""
        steps = tuple(camel(step) if isinstance(step, str) else step for step in path)
        return next(filter(None, (self._lines.get(steps[:end]) for end in range(len(steps), -1, -1))), 1)

    @cached_property
    def _lines(self) -> dict[FieldPath, int]:
        """Most files have no problem, and are never asked for a line."""
        with suppress(UnreadableDocumentError):
            return _Yaml(as_yaml(self.file, self.text)).lines
        return {}


def is_json(file: str) -> bool:
    return file.lower().endswith(".json")


def as_yaml(file: str, text: str) -> str:
    """The text for the YAML parser to find places in. Nothing in it moves."""
    if not is_json(file):
        return text
    return _JSON_ONLY.sub(lambda match: "_" * len(match[0]), text).replace("\t", " ")


def shown(name: object) -> str:
    """The name of a file or a key need not be valid Unicode, and an answer must be."""
    return str(name).encode(errors="replace").decode()


def is_comment(key: str) -> bool:
    return key.startswith("_") or key == "$schema"


def decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableDocumentError("This is not Unicode text. Save the file as UTF-8.", line) from None


def typed(value: Any, shape: Shape = ANY) -> Any:
    """Returns plain JSON, without the comment keys of its messages.

    A scalar stays text where the field holds text. Where any value will do, only JSON's own spellings are
    numbers and booleans, so `no`, `007`, `12:30` and a date are still what was written.
    """
    if isinstance(value, list):
        return [typed(item, shape.item or ANY) for item in value]
    if isinstance(value, dict) and shape.model:
        fields = fields_of(shape.model)
        return {k: typed(item, fields.get(camel(k), ANY)) for k, item in value.items() if not is_comment(k)}
    if isinstance(value, dict):
        return {key: typed(item, shape.item or ANY) for key, item in value.items()}
    if not isinstance(value, Unquoted):
        return value
    if value in _NULLS:
        return None
    if shape.kind != "any":
        return str(value)
    return json.loads(value) if NUMBER.fullmatch(value) else _BOOLEANS.get(value, str(value))


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Unquoted) and value in _NULLS)


def _json(text: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> Json:
        if len(found := dict(pairs)) < len(pairs):
            # Only the YAML parser knows the line, and raises.
            _Yaml(as_yaml(".json", text))
        return found

    try:
        return json.loads(text, object_pairs_hook=mapping) if text.strip() else None
    except json.JSONDecodeError as error:
        raise UnreadableDocumentError(
            f"This is not JSON: {error.msg} (column {error.colno}).", error.lineno
        ) from None
    except RecursionError:
        raise UnreadableDocumentError(_TOO_DEEP) from None
    except ValueError:
        raise UnreadableDocumentError("It holds a number with too many digits.") from None


def _size(value: Any) -> int:
    count, characters, pending = 0, 0, [(value, 0)]
    while pending:
        value, depth = pending.pop()
        if isinstance(value, dict | list):
            count += len(value)
            characters += sum(map(len, value)) if isinstance(value, dict) else 0
            pending += [(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)]
        elif isinstance(value, str):
            characters += len(value)
        if depth > MAX_DEPTH:
            raise UnreadableDocumentError(_TOO_DEEP)
        if count > MAX_VALUES or characters > MAX_FILE_BYTES:
            raise UnreadableDocumentError(_TOO_LARGE)
    return characters + 8 * count


class _Yaml:
    """Builds values from the parser's events, since a loader would type scalars before their field is known."""

    def __init__(self, text: str) -> None:
        self.lines: dict[FieldPath, int] = {}
        self.value: Any = None
        self._anchors: dict[str, Any] = {}
        self._count = 0
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    self._document(next(self._events))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 0
            advice = QUOTE_COLONS if str(error.problem).startswith("mapping values") else ""
            raise UnreadableDocumentError(
                sentences(f"This is not YAML: {error.problem}.", advice), line
            ) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise UnreadableDocumentError(f"This is not YAML: {error.reason}.", line) from None

    def _document(self, event: Any) -> None:
        if not is_null(value := self._node(event, ())):
            if self.value is not None:
                raise UnreadableDocumentError(
                    "A second YAML document begins here. Give it a file.", _line(event)
                )
            self.value = value

    def _node(self, event: Any, path: FieldPath) -> Any:
        self.lines.setdefault(path, _line(event))
        self._spend(1, event)
        if len(path) > MAX_DEPTH:
            raise UnreadableDocumentError(_TOO_DEEP, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                advice = "Text that begins with * needs quotes round it."
                raise UnreadableDocumentError(
                    f"The alias *{event.anchor} has no anchor before it. {advice}", _line(event)
                )
            return self._anchors[event.anchor or ""]
        if event.tag and not _CORE_TAG.fullmatch(event.tag):
            raise UnreadableDocumentError(f"The tag {quoted(event.tag, 60)} is not supported.", _line(event))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or (event.tag or "").endswith("str")
            value = event.value if is_text else Unquoted(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, (*path, position)) for position, item in enumerate(self._children())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, path: FieldPath) -> Json:
        own: Json = {}
        merged: Json = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise UnreadableDocumentError(
                    "A key must be text. Put quotes round any {{braces}}.", _line(event)
                )
            key = event.value
            if key in own:
                raise UnreadableDocumentError(f"The key {quoted(key, 60)} is given twice.", _line(event))
            self.lines[*path, camel(key)] = _line(event)
            value = self._node(next(self._events), (*path, camel(key)))
            if key != "<<" or event.style:
                own[key] = value
                continue
            for base in reversed(value if isinstance(value, list) else [value]):
                if not isinstance(base, dict):
                    raise UnreadableDocumentError("Only a mapping can be merged with <<.", _line(event))
                self._spend(len(base), event)
                merged |= base
        return merged | own

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _spend(self, values: int, event: Any) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            raise UnreadableDocumentError(_TOO_LARGE, _line(event))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
