"""What is valid JSON or YAML, and yet would make another test than the one that its author wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from ces_mcp.errors import quoted
from ces_mcp.models.repair import Path
from ces_mcp.models.shape import path_text
from ces_mcp.suite.documents import NUMBER, Document, Unquoted, is_json, shown, typed
from ces_mcp.suite.layout import Entry, Layout, Node
from ces_mcp.suite.problems import FileProblem, Severity
from ces_mcp.suite.roles import DATA_KEYS, keys_of, role_of

Slip = tuple[Severity, int, str]
"""With its line and its message."""

# Most files have none of these, and need not be parsed again.
_LONG_NUMBER = re.compile(r"[0-9.]{16}|[0-9][eE][-+]?[0-9]{3}")
_COMMENT_OR_BRACKET = re.compile(r"\S[ \t]+#|\{[^}]|\[[^]]")

_COMMENT = re.compile(r"([ \t]+)(#[^\r\n]*)")
_SPACED = re.compile(r"#+[ \t]+\S")
_NAMES_THE_KEY = re.compile(r"\b(the|press)\Z", re.IGNORECASE)
_ENDS_A_SENTENCE = re.compile(r"\W\Z")
_LISTS_OF_SENTENCES = ("agent", "expectations", "commonExpectations", "rubrics")


def slips_in(document: Document) -> Iterator[FileProblem]:
    text = document.text
    if not (_LONG_NUMBER.search(text) or (not is_json(document.file) and _COMMENT_OR_BRACKET.search(text))):
        return
    layout = Layout(document)
    for path, holder, entry in layout.walk():
        slips = [*_rounded_numbers(layout, path, entry.value)]
        if not layout.is_json:
            slips += (*_cut_at_hash(layout, path, entry), *_cut_at_comma(layout, path, holder, entry))
        if not slips or role_of(path) == "comment":
            continue
        for severity, line, message in slips:
            yield FileProblem(
                severity=severity, file=document.file, line=line, path=shown(path_text(path)), message=message
            )


def _cut_at_hash(layout: Layout, path: Path, entry: Entry) -> Iterator[Slip]:
    node = entry.value
    if node.style != "plain":
        return
    # The second is in place of the text, which may go on below.
    places = {node.end: (node.text, node.line), entry.lead or node.start: ("", entry.line)}
    for position, (text, line) in places.items():
        if not ((match := _COMMENT.match(layout.text, position)) and _is_free_text(path, node)):
            continue
        gap, comment = match[1], match[2].rstrip()
        advice = f"YAML drops {quoted(comment, 40)} as a comment. If it is part of the text, put quotes round the text."
        if _is_part_of(text, gap, comment):
            yield "error", line, f"{advice} If it is a comment, put two spaces before the # and one after."
        elif role_of(path) == "prose" and gap == " " and " " in text and not _ENDS_A_SENTENCE.search(text):
            yield "warning", line, f"{advice} If it is a comment, put two spaces before the #."


def _is_free_text(path: Path, node: Node) -> bool:
    if role_of(path) != "data":
        return role_of(path) == "prose"
    is_text = isinstance(typed(Unquoted(node.text)), str) or not node.text
    return is_text and not _holds_data(path) and path[-1] != "$matchType"


def _is_part_of(text: str, gap: str, comment: str) -> bool:
    """As in `booking #1234`, `#summersale`, `order # 1234` and `the # key`."""
    is_set_apart = bool(text) and gap != " "
    if not _SPACED.match(comment):
        return not is_set_apart or comment[1:2].isdigit()
    return bool(text and gap == " " and (_NAMES_THE_KEY.search(text) or re.match(r"# [0-9]{3}", comment)))


def _cut_at_comma(layout: Layout, path: Path, holder: Node, entry: Entry) -> Iterator[Slip]:
    if holder.style != "flow":
        return
    if isinstance(entry.key, str):
        if entry.lead is None:
            yield (
                "error",
                entry.line,
                f"YAML reads {quoted(entry.key, 40)} as a key with no value. Put quotes round a text or a number "
                "that holds a comma or braces. After a key, put a colon and a space.",
            )
    elif entry.key and (before := holder.entries[entry.key - 1].value).style == entry.value.style == "plain":
        both = layout.text[before.start : entry.value.end]
        are_sentences = role_of(path) == "prose" and keys_of(path)[-1] in _LISTS_OF_SENTENCES
        is_unfinished = (
            are_sentences and before.line == entry.line and not _ENDS_A_SENTENCE.search(before.text)
        )
        if is_unfinished or re.fullmatch(r"\D?[0-9]{1,3},0[0-9]{2}(\.[0-9]+)?", both):
            message = (
                f"YAML reads {quoted(both, 60)} as two items. Put quotes round the whole, or round each."
            )
            yield "error", entry.line, message


def _rounded_numbers(layout: Layout, path: Path, node: Node) -> Iterator[Slip]:
    if not _LONG_NUMBER.search(node.text) or role_of(path) != "data":
        return
    numbers: list[str] = []
    if _holds_data(path):
        # Arguments and variables may also be given as JSON text.
        with suppress(ValueError, RecursionError):
            json.loads(node.text, parse_int=numbers.append, parse_float=numbers.append)
    elif node.style == "plain" and (layout.is_json or NUMBER.fullmatch(node.text)):
        numbers.append(node.text)
    for number in filter(_LONG_NUMBER.search, numbers):
        if not _survives_as_a_double(number):
            message = f"Google would round {quoted(number, 40)} to {float(number)!r}."
            yield (
                "error",
                node.line,
                f"{message} Put quotes round it to make it text, or use at most 15 digits.",
            )


def _survives_as_a_double(number: str) -> bool:
    """Whether the nearest double has all its digits, as it does however Google spells one that it holds."""
    with suppress(InvalidOperation):
        written, double = Decimal(number), float(number)
        digits = "".join(map(str, written.as_tuple().digits)).rstrip("0")
        return written in (Decimal(repr(double)), Decimal(f"{double:.{max(len(digits) - 1, 0)}e}"))
    return False


def _holds_data(path: Path) -> bool:
    """Whether it is the whole of some arguments or variables, and not a value within them."""
    return role_of(path[:-1]) != "data" and keys_of(path)[-1] in DATA_KEYS
