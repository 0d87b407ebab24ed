"""Where each value and each comment stands in the text of a JSON or YAML file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import yaml

from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.documents import Document, as_yaml, is_json

Style = Literal["plain", "quoted", "alias", "block", "flow"]
"""A block of text counts as quoted. A `block` collection is laid out by indentation, a `flow` one in brackets."""

_GAP = re.compile(r"(?:\s|#[^\r\n]*)*+")
_GAP_WITH_ANCHORS = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S*)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMENT = re.compile(r"#[^\r\n]*")


@dataclass(eq=False)
class Node:
    style: Style
    start: int
    end: int
    line: int
    """For a scalar, this is the line on which it ends."""
    inside: int = 0
    """Where the room for a collection's entries begins."""
    text: str = ""
    entries: list["NodeEntry"] = field(default_factory=list)
    anchored: "Node | None" = None
    """What an alias stands for."""


class NodeEntry(NamedTuple):
    """An item of a list, or a key with its value."""

    key: str | int
    start: int
    lead: int | None
    """The position just after the entry's colon or its dash, if it has one."""
    value: Node
    line: int


class Layout:
    def __init__(self, document: Document) -> None:
        """`root` is None for the rare JSON that is not also YAML, such as a key with its colon a line below."""
        self.text, self.is_json = document.text, is_json(document.file)
        self._anchors: dict[str, Node] = {}
        self._events: Iterator[Any] = yaml.parse(as_yaml(document.file, self.text), Loader=yaml.CBaseLoader)
        self.root: Node | None
        try:
            opening: Any = next(
                event for event in self._events if isinstance(event, yaml.CollectionStartEvent)
            )
            self.root = self._node(opening, opening.start_mark.index)
        except (yaml.YAMLError, StopIteration):
            self.root = None

    def walk(self) -> Iterator[tuple[FieldPath, Node, NodeEntry]]:
        """Every entry, with its path and the collection that holds it. An alias gives way to what it stands for."""

        def within(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, Node, NodeEntry]]:
            for own in node.entries:
                entry = own._replace(value=own.value.anchored) if own.value.anchored else own
                yield (*path, entry.key), node, entry
                yield from within(entry.value, (*path, entry.key))

        return within(self.root, ()) if self.root else iter(())

    def comments(self) -> dict[int, str]:
        """Each `#` comment, by where it starts."""
        found: dict[int, str] = {}
        if self.is_json or "#" not in self.text:
            return found
        position = 0
        for token in yaml.scan(self.text, Loader=yaml.CBaseLoader):
            start = token.start_mark.index
            if getattr(token, "style", None) in ("|", ">"):
                start = self.line_end(start)
            found |= {each.start(): each[0] for each in _COMMENT.finditer(self.text, position, start)}
            position = max(position, token.end_mark.index)
        return found

    def after(self, mark: str, position: int) -> int | None:
        """The position after that mark, if only spaces and comments come before it."""
        position = _end_of(_GAP, self.text, position)
        return position + 1 if self.text.startswith(mark, position) else None

    def line_start(self, position: int) -> int:
        start = self.text.rfind("\n", 0, position) + 1
        return max(start, self.text.rfind("\r", start, position) + 1)

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def line_end(self, position: int) -> int:
        return _end_of(_REST_OF_LINE, self.text, position)

    def next_code(self, position: int) -> int:
        return _end_of(_GAP, self.text, position)

    def _node(self, event: Any, lead: int) -> Node:
        start, end, line = event.start_mark.index, event.end_mark.index, event.end_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return Node("alias", start, end, line, anchored=self._anchors[event.anchor or ""])
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or (event.tag or "").endswith("str")
            # A block of text ends only where the next thing starts.
            end = start + len(self.text[start:end].rstrip(" \t\r\n"))
            node = Node("quoted" if is_text else "plain", start, end, line, text=event.value)
        else:
            node = self._collection(event, lead)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, opening: Any, lead: int) -> Node:
        is_flow, start = opening.flow_style, opening.start_mark.index
        inside = opening.end_mark.index if is_flow else lead
        node = Node("flow" if is_flow else "block", start, inside, opening.start_mark.line + 1, inside)
        event: Any = next(self._events)
        while not isinstance(event, yaml.CollectionEndEvent):
            line, start, end = event.start_mark.line + 1, event.start_mark.index, event.end_mark.index
            if isinstance(opening, yaml.MappingStartEvent):
                key = json.loads(self.text[start:end]) if self.is_json else event.value
                colon = self.after(":", end)
                value = self._node(next(self._events), end) if colon is None else self._value(colon)
                entry = NodeEntry(key, start, colon, value, line)
            elif is_flow:
                entry = NodeEntry(len(node.entries), start, None, self._node(event, start), line)
            else:
                dash = _end_of(_GAP_WITH_ANCHORS, self.text, node.end)
                entry = NodeEntry(len(node.entries), dash, dash + 1, self._node(event, dash + 1), line)
            node.entries.append(entry)
            node.end, event = entry.value.end, next(self._events)
        if is_flow and event.end_mark:
            node.end = event.end_mark.index
        return node

    def _value(self, colon: int) -> Node:
        value = self._node(next(self._events), colon)
        if value.start == value.end:
            # In braces, the parser puts an empty value at whatever follows it.
            value.start = value.end = colon
        return value


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
