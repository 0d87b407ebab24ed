"""Changing the text of a file only where its values differ from those that are wanted."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from statistics import mode
from textwrap import dedent, indent
from typing import Any, NamedTuple

from ces_mcp.analysis.edits.deltas import aligned
from ces_mcp.domain.definitions.bodies import fingerprint
from ces_mcp.domain.values import canonical
from ces_mcp.jobs.suite.writing.rendering import Indents, block_yaml, flow_yaml
from ces_mcp.sources.folder.documents import Unquoted, typed
from ces_mcp.sources.folder.layout import Layout, Node, NodeEntry

_NEWLINE = re.compile(r"\r\n?|\n")
_CUT = "\0"
"""Marks where something was removed. Neither format allows it in a file."""
_EMPTIED_LINE = re.compile(r"(?<![^\r\n])[ \t]*\0[ \t\0]*(\r\n?|\n|\Z)")


class Member(NamedTuple):
    """What a collection must hold at one place: its entry if it has one already, and the value."""

    entry: NodeEntry | None
    key: str | int
    value: Any


def outline(item: Any) -> str:
    """What stays the same when a step or a call is edited: its kind, and its tool."""
    if not isinstance(item, dict):
        return ""
    expectation = item.get("expectation")
    return fingerprint([item.get("action"), sorted(expectation if isinstance(expectation, dict) else item)])


class Splicer:
    """Edits a file's text. A comment on a line that is removed is kept, on a line of its own."""

    def __init__(self, layout: Layout, *, quotes_all: bool) -> None:
        self._layout, self._text, self._quotes_all = layout, layout.text, quotes_all
        self._comments, self._indents = layout.comments(), _indents_of(layout)
        self._splices: list[tuple[int, int, str]] = []

    def text_with(self, root: Node, held: Any, wanted: Any) -> str:
        """`held` is the document's value. The parts of it that `wanted` shares are not looked at."""
        self._edit_collection(root, _members(root, held, wanted), held)
        newline, position = mode(_NEWLINE.findall(self._text) or "\n"), 0
        parts: list[str] = []
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += (self._text[position:start], text.replace("\n", newline))
            position = max(position, end)
        return _EMPTIED_LINE.sub("", "".join(parts) + self._text[position:]).replace(_CUT, "")

    def _edit(self, holder: Node, entry: NodeEntry, held: Any, wanted: Any) -> None:
        node = entry.value
        if _is_same(held, wanted):
            return
        if node.style in ("block", "flow") and node.entries and wanted and type(held) is type(wanted):
            members = _members(node, held, wanted)
            # A pair in a list, as in [a: 1], has no braces to add another within.
            has_brackets = node.style == "flow" and node.start < node.inside
            if has_brackets or (node.style == "block" and any(member.entry for member in members)):
                self._edit_collection(node, members, held)
                return
        (self._replace_in_flow if holder.style == "flow" else self._replace_in_block)(holder, entry, wanted)

    def _edit_collection(self, node: Node, members: list[Member], held: Any) -> None:
        # Where two splices meet, the one within a member must come first.
        for entry, _, value in members:
            if entry and (isinstance(entry.key, int) or entry.key in held):
                self._edit(node, entry, held[entry.key], value)
        kept = {member.entry.key for member in members if member.entry}
        gone = [entry for entry in node.entries if entry.key not in kept]
        (self._arrange_flow if node.style == "flow" else self._arrange_block)(node, members, gone)

    def _replace_in_block(self, holder: Node, entry: NodeEntry, wanted: Any) -> None:
        node, lead, is_item = entry.value, entry.lead or entry.start, isinstance(entry.key, int)
        keeps_quotes = isinstance(wanted, str) and self._text.startswith(("'", '"'), node.start)
        text = self._block(Member(None, 0 if is_item else "k", wanted), entry, quotes=keeps_quotes)
        head, newline, body = text.partition("-" if is_item else ":")[2].partition("\n")
        is_scalar = node.style not in ("block", "flow")
        if is_scalar and not body and node.start < node.end and self._text[node.start] not in "|>":
            self._splices.append((node.start, node.end, head.lstrip(" ")))
            return
        end = self._layout.line_end(node.end)
        self._lift_comments(lead, node.end, above=entry.start)
        self._splices.append((lead, end, head + self._text[node.end : end] + newline + body))

    def _arrange_block(self, node: Node, members: list[Member], gone: list[NodeEntry]) -> None:
        first, line_end = node.entries[0], self._layout.line_end
        margin = " " * self._layout.column(first.start)
        place = line_end(node.inside)
        if place > first.start:
            # The first entry shares its line with a dash, or begins the file. Whatever is now first goes there.
            new = list(takewhile(lambda member: not member.entry, members))
            members = members[len(new) :]
            end = members[0].entry.start if members and members[0].entry else node.end
            self._lift_comments(first.start, end, above=first.start)
            text = "".join(f"{self._block(member, first)}\n{margin}" for member in new)
            self._splices.append((first.start, end, text))
            gone = [entry for entry in gone if entry.start > end]
        for member in members:
            if member.entry:
                place = line_end(member.entry.value.end)
            else:
                self._splices.append((place, place, f"\n{margin}{self._block(member, first)}"))
        for entry in gone:
            start, end = self._layout.line_start(entry.start), line_end(entry.value.end)
            # Indented any deeper, a comment could join a block of text above it.
            following = self._margin(self._layout.next_code(end))
            self._splices.append((start, end, self._comment_lines(start, end, following) + _CUT))

    def _replace_in_flow(self, holder: Node, entry: NodeEntry, wanted: Any) -> None:
        node = entry.value
        self._lift_comments(node.start, node.end, above=entry.start)
        text = self._flow(holder, wanted, entry, quotes=node.style == "quoted")
        self._splices.append((node.start, node.end, text if node.start < node.end else f" {text}"))

    def _arrange_flow(self, node: Node, members: list[Member], gone: list[NodeEntry]) -> None:
        layout, last = self._layout, node.entries[-1]
        ends_with_comma = layout.after(",", last.value.end) is not None
        place = node.inside
        for member in members:
            comma = "," if ends_with_comma or member is not members[-1] else ""
            if member.entry:
                end = member.entry.value.end
                after_comma = layout.after(",", end)
                if comma and not after_comma:
                    self._splices.append((end, end, comma))
                elif after_comma and not comma:
                    self._splices.append((after_comma - 1, after_comma, _CUT))
                place = after_comma or end
                continue
            text = self._flow(node, member.value, last) + comma
            if isinstance(member.key, str):
                text = f"{self._flow(node, member.key, last)}: {text}"
            if layout.next_code(place) > (end := layout.line_end(place)):
                self._splices.append((end, end, f"\n{self._flow_margin(node)}{text}"))
            else:
                spaced = f" {text}" if place > node.inside else text + (" " if comma else "")
                self._splices.append((place, place, spaced))
        first_kept = next((member.entry.start for member in members if member.entry), node.end)
        for entry in gone:
            start, end = entry.start, layout.after(",", entry.value.end) or entry.value.end
            self._lift_comments(start, end, above=start)
            before, after = (
                self._text[layout.line_start(start) : start],
                self._text[end : layout.line_end(end)],
            )
            if start > first_kept and before.strip():
                start -= len(before) - len(before.rstrip(" \t"))
            elif after.strip() and (entry is not last or not before.strip()):
                end += len(after) - len(after.lstrip(" \t"))
            self._splices.append((start, end, _CUT))

    def _block(self, member: Member, beside: NodeEntry, *, quotes: bool = False) -> str:
        """The text of an entry, to begin in the column of `beside`."""
        alone = [member.value] if isinstance(member.key, int) else {member.key: member.value}
        text = dedent(block_yaml(alone, self._indents, quotes=quotes or self._quotes_all))
        return indent(text, " " * self._layout.column(beside.start)).strip(" \n")

    def _flow(self, holder: Node, value: Any, beside: NodeEntry, *, quotes: bool = False) -> str:
        if not self._layout.is_json:
            is_like_json = isinstance(beside.key, str) and self._text[holder.entries[0].start] == '"'
            return flow_yaml(value, quotes=quotes or is_like_json or self._quotes_all)
        step = re.search(r"[\r\n]([ \t]+)", self._text) if self._begins_line(beside) else None
        is_escaped = self._text.isascii() and "\\u" in self._text
        text = json.dumps(value, indent=step and step[1], ensure_ascii=is_escaped)
        return text.replace("\n", f"\n{self._margin(beside.start)}")

    def _flow_margin(self, node: Node) -> str:
        margins = (self._margin(entry.start) for entry in node.entries if self._begins_line(entry))
        return next(margins, " " * self._layout.column(node.entries[0].start))

    def _lift_comments(self, start: int, end: int, *, above: int) -> None:
        line = self._layout.line_start(above)
        self._splices.append((line, line, self._comment_lines(start, end, self._margin(above))))

    def _comment_lines(self, start: int, end: int, margin: str) -> str:
        return "".join(f"{margin}{text}\n" for place, text in self._comments.items() if start <= place < end)

    def _begins_line(self, entry: NodeEntry) -> bool:
        return len(self._margin(entry.start)) == self._layout.column(entry.start)

    def _margin(self, position: int) -> str:
        before = self._text[self._layout.line_start(position) : position]
        return before[: len(before) - len(before.lstrip(" \t"))]


def _members(node: Node, held: Any, wanted: Any) -> list[Member]:
    if isinstance(wanted, list):
        pairs = aligned(held, wanted, id, lambda item: fingerprint(typed(item)), outline, type)
        return [
            Member(None if i is None else node.entries[i], j, wanted[j]) for i, j in pairs if j is not None
        ]
    return list(_keyed_members(node, held, wanted))


def _keyed_members(node: Node, held: Any, wanted: Any) -> Iterator[Member]:
    """Keys that stay keep the file's order, and each new one follows the key that it follows in `wanted`."""
    own = {entry.key for entry in node.entries}
    following: dict[str | int | None, list[Member]] = {}
    previous = None
    for key, value in wanted.items():
        if key in own:
            previous = key
        elif key not in held or not _is_same(held[key], value):
            following.setdefault(previous, []).append(Member(None, key, value))
    yield from following.get(None, ())
    for entry in node.entries:
        # A merge, `<<`, is no key of the value.
        if entry.key in wanted or entry.key not in held:
            yield Member(entry, entry.key, wanted.get(entry.key))
        yield from following.get(entry.key, ())


def _is_same(held: Any, wanted: Any) -> bool:
    """1.5 and 1.50 are the same number and different texts, so what was read without quotes is told by spelling."""
    if held is wanted or isinstance(wanted, dict | list | Unquoted):
        return held is wanted or (isinstance(held, Unquoted) and held == wanted)
    return fingerprint(canonical(typed(held))) == fingerprint(canonical(wanted))


def _indents_of(layout: Layout) -> Indents:
    """Takes the indents from the first mapping and the first list that stand below a key."""
    found: dict[str, int] = {}
    for _, _, entry in layout.walk():
        if isinstance(entry.key, str) and entry.value.style == "block" and entry.start < entry.value.start:
            inner = entry.value.entries[0]
            outer_column, column = (layout.column(each.start) for each in (entry, inner))
            found.setdefault("dash" if isinstance(inner.key, int) else "key", column - outer_column)
    return Indents(**found)
