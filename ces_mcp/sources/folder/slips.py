"""What is valid JSON or YAML, and yet would make another test than the one that its author wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import pairwise

from ces_mcp.errors import quoted
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import path_text
from ces_mcp.sources.folder.documents import NUMBER, Document, Unquoted, is_json, shown, typed
from ces_mcp.sources.folder.layout import Layout, Node, NodeEntry
from ces_mcp.sources.folder.problems import FileProblem, FileSeverity
from ces_mcp.sources.folder.roles import DATA_KEYS, keys_of, role_of

Slip = tuple[FileSeverity, int, str]
"""A slip's severity, line and message."""

# Most files have none of these, and need not be parsed again.
_LONG_NUMBER = re.compile(r"[0-9.]{16}|[0-9][eE][-+]?[0-9]{3}")
_COMMENT_OR_BRACKET = re.compile(r"[ \t]#|\{[^}]|\[[^]]")

_COMMENT = re.compile(r"(\s+)(#[^\r\n]*)")
_LIKE_A_REMARK = re.compile(r"#+[ \t]+\S|#(TODO|FIXME)")
_REFERENCE = re.compile(r"#[A-Z-]*[0-9]")
_LONE_HASHTAG_OR_NUMBER = re.compile(r"#(?!TODO|FIXME)\S*|# [0-9][\w-]*[.?!]?")
_SPACED_NUMBER = re.compile(r"# [0-9]+[A-Z]?(?![\w%])")
_NAMES_THE_KEY = re.compile(r"\b(the|press)\Z", re.IGNORECASE)
_ENDS_A_SENTENCE = re.compile(r"[.?!…。？！؟।][\"'”’)]?\Z")

_LISTS_OF_CRITERIA = ("expectations", "commonExpectations", "rubrics")
_THOUSANDS = re.compile(r"[^\d,]*[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?[^\d,]*")


def slips_in(document: Document) -> Iterator[FileProblem]:
    text = document.text
    if not (_LONG_NUMBER.search(text) or (not is_json(document.file) and _COMMENT_OR_BRACKET.search(text))):
        return
    layout = Layout(document)
    for path, holder, entry in layout.walk():
        slips = [*_rounded_numbers(layout, path, entry.value)]
        if not layout.is_json:
            slips += (*_cut_at_hash(layout, path, entry), *_cut_at_comma(layout, path, holder, entry))
            slips += _numbers_cut_at_commas(layout, entry.value)
        if not slips or role_of(path) == "comment":
            continue
        for severity, line, message in slips:
            yield FileProblem(
                severity=severity, file=document.file, line=line, path=shown(path_text(path)), message=message
            )


def _cut_at_hash(layout: Layout, path: FieldPath, entry: NodeEntry) -> Iterator[Slip]:
    node = entry.value
    if node.style != "plain":
        return
    # A comment may follow the text, or stand in its place while the text goes on below.
    places = {node.end: (node.text, node.line), entry.lead or node.start: ("", entry.line)}
    for position, (text, line) in places.items():
        if not ((match := _COMMENT.match(layout.text, position)) and _is_free_text(path, node)):
            continue
        gap, comment = match[1], match[2].rstrip()
        is_below = bool(gap.strip(" \t"))
        # Text can go on only on a line that is indented further than its key or dash.
        if is_below and layout.column(match.start(2)) <= layout.column(entry.start):
            continue
        is_prose = role_of(path) == "prose"
        # Without a text, the gap is only alignment, unless a space follows the # too.
        is_set_apart = is_below or (gap != " " and bool(text or _LIKE_A_REMARK.match(comment)))
        advice = f"YAML drops {quoted(comment, 40)} as a comment. If it is part of the text, put quotes round the text."
        if _REFERENCE.match(comment) or (not is_set_apart and _goes_on(text, comment, is_prose=is_prose)):
            yield "error", line, f"{advice} If it is a comment, put two spaces before the # and one after."
        elif is_prose and not is_set_apart and " " in text and not _ENDS_A_SENTENCE.search(text):
            yield "warning", line, f"{advice} If it is a comment, put two spaces before the #."


def _is_free_text(path: FieldPath, node: Node) -> bool:
    if role_of(path) != "data":
        return role_of(path) == "prose" or (bool(node.text) and keys_of(path)[-1:] == ["tags"])
    is_text = isinstance(typed(Unquoted(node.text)), str) or not node.text
    return is_text and not _holds_data(path) and path[-1] != "$matchType"


def _goes_on(text: str, comment: str, *, is_prose: bool) -> bool:
    """Whether what YAML takes for a comment is the rest of the text.

    It is in `Thanks! #happy`, `Apt. # 4B`, `I saw #summersale today`, `the # key` and `order # 12 is late`.
    """
    if _LONE_HASHTAG_OR_NUMBER.fullmatch(comment):
        return True
    if _ENDS_A_SENTENCE.search(text):
        return False
    if not _LIKE_A_REMARK.match(comment) or _NAMES_THE_KEY.search(text):
        return True
    # An argument or a tag of one word is complete, as in `size: M # 2 left`.
    return (is_prose or " " in text) and bool(_SPACED_NUMBER.match(comment))


def _cut_at_comma(layout: Layout, path: FieldPath, holder: Node, entry: NodeEntry) -> Iterator[Slip]:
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
    elif entry.key and role_of(path) == "prose":
        before, after = holder.entries[entry.key - 1].value, entry.value
        is_bare_comma = before.style == after.style == "plain" and before.line == entry.line
        if is_bare_comma and _are_one_sentence(keys_of(path)[-1], before.text, after.text):
            yield _read_as_items(layout, [before, after], "Put quotes round the whole, or round each.")


def _are_one_sentence(key: str, before: str, after: str) -> bool:
    if _ENDS_A_SENTENCE.search(before):
        return False
    # Criteria often lack a full stop, so a capital begins the next. In a reply it may be "I" or a name.
    begins_a_criterion = after[:1].isupper() and " " in after
    return key == "agent" or (key in _LISTS_OF_CRITERIA and not begins_a_criterion)


def _numbers_cut_at_commas(layout: Layout, node: Node) -> Iterator[Slip]:
    if node.style != "flow" or not node.entries or isinstance(node.entries[0].key, str):
        return
    items = [entry.value for entry in node.entries]
    runs, has_spaced_commas = [items[:1]], False
    for before, after in pairwise(items):
        separator = layout.text[before.end : after.start]
        has_spaced_commas |= separator == ", "
        if separator == "," and before.style == after.style == "plain":
            runs[-1].append(after)
        else:
            runs.append([after])
    for run in runs:
        if len(run) > 1 and _is_one_number([item.text for item in run], has_spaced_commas=has_spaced_commas):
            advice = "If it is one, put quotes round it. If not, put a space after each comma."
            yield _read_as_items(layout, run, advice)


def _is_one_number(parts: list[str], *, has_spaced_commas: bool) -> bool:
    """`1,000` and `1,500` are one number each. `100,200` is one only if the list's other commas have a space."""
    whole = ",".join(parts)
    if re.search(r"[0-9],[0-9]" if has_spaced_commas else r"[0-9],0[0-9]{2}\b", whole):
        return True
    return bool(_THOUSANDS.fullmatch(whole)) and any(len(part) != 3 for part in parts)


def _read_as_items(layout: Layout, items: list[Node], advice: str) -> Slip:
    whole = quoted(layout.text[items[0].start : items[-1].end], 60)
    count = "two" if len(items) == 2 else len(items)
    return "error", items[0].line, f"YAML reads {whole} as {count} items. {advice}"


def _rounded_numbers(layout: Layout, path: FieldPath, node: Node) -> Iterator[Slip]:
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
            held = f"{float(number):.0f}" if _is_whole(number) else repr(float(number))
            message = f"Google would round {quoted(number, 40)} to {held}."
            yield (
                "error",
                node.line,
                f"{message} Put quotes round it to make it text, or use at most 15 digits.",
            )


def _survives_as_a_double(number: str) -> bool:
    """A whole number may be an id, and must be exact. Any other must be the nearest double, to as many digits."""
    with suppress(InvalidOperation):
        written, double = Decimal(number), float(number)
        if _is_whole(number):
            return written == Decimal(double)
        digits = "".join(map(str, written.as_tuple().digits)).rstrip("0")
        return written in (Decimal(repr(double)), Decimal(f"{double:.{max(len(digits) - 1, 0)}e}"))
    return False


def _is_whole(number: str) -> bool:
    return number.removeprefix("-").isdigit()


def _holds_data(path: FieldPath) -> bool:
    """Whether it is the whole of some arguments or variables, and not a value within them."""
    return role_of(path[:-1]) != "data" and keys_of(path)[-1] in DATA_KEYS
