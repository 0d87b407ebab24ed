"""Values, counts and lists as words."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

MAX_LABEL = 200
"""The most characters of a display name that an answer shows. Generated names can differ only at their end."""

_MOST_LINES = 10
# Control characters but the line feed, and those that reorder text.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_NAMES = {"\n": "newline", "\r": "carriage return", "\t": "tab"}
# A space between two words shows. One at an end, or after another, does not.
_SEEN_SPACE_OR_CHARACTER = re.compile(r"(?P<seen>(?<=\S) (?=\s*\S))|.", re.DOTALL)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def label_for(display_name: str, id_: str) -> str:
    """A name that has to be cut ends in its id, so that no two read alike."""
    if len(display_name) <= MAX_LABEL:
        return display_name or clip(id_, MAX_LABEL)
    own = f" ({clip(id_, MAX_LABEL // 2)})"
    return clip(display_name, MAX_LABEL - len(own)) + own


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def some(labels: Sequence[str], most: int = 5) -> str:
    more = len(labels) - most
    return ", ".join(labels[:most]) + (f" and {more} more" if more > 0 else "")


def first_clauses(clauses: Sequence[str], most: int) -> str:
    """Like `some`, for texts that hold commas themselves."""
    more = [f"and {len(clauses) - most} more"] if len(clauses) > most else []
    return "; ".join([*clauses[:most], *more])


def first_lines(heading: str, lines: Sequence[str]) -> str:
    more = [f"And {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
    return "\n".join([heading, *lines[:_MOST_LINES], *more])


def listing(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def percent(rate: float | str) -> str:
    """Rounded down, so that one failure in a large run never shows as 100%."""
    return rate if isinstance(rate, str) else f"{int(rate * 1000 + 1e-9) / 10:g}%"


def points(share: float, *, signed: bool = True) -> str:
    """A change in a rate, in percentage points, to two figures."""
    # Adding zero turns -0.0 into 0.0.
    rounded = float(f"{round(100 * share, 9):.2g}") + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}g}"


def titled(name: str) -> str:
    """A cause or a kind of note, as a heading."""
    return name.replace("_", " ").capitalize()


def told_apart(one: str, other: str) -> tuple[str, str]:
    """If two texts differ but look the same, spells out what cannot be seen, such as "[no-break space]"."""
    if one == other or _appearance(one) != _appearance(other):
        return one, other
    return _spelt_out(one), _spelt_out(other)


def _appearance(text: str) -> str:
    shown = "".join(char for char in text if char.isprintable() or char.isspace())
    return " ".join(unicodedata.normalize("NFC", shown).split())


def _spelt_out(text: str) -> str:
    def spelt(match: re.Match[str]) -> str:
        char = match[0]
        if match["seen"] or (char.isprintable() and char != " " and not unicodedata.combining(char)):
            return char
        name = _CONTROL_NAMES.get(char) or unicodedata.name(char, "").lower()
        return f"[{name or f'U+{ord(char):04X}'}]"

    return _SEEN_SPACE_OR_CHARACTER.sub(spelt, text)


def printable(text: str) -> str:
    """With each control character spelt out, as \\x1b."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
