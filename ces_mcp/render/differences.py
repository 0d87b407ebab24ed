"""Where two texts differ, for the terminal and the report to mark."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any, NamedTuple

from ces_mcp.analysis.terms import UNSPACED
from ces_mcp.wording import as_text, told_apart

# 12.50 is one token, so that a changed figure is marked whole. A script without spaces goes by character.
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+|.", re.DOTALL)
# Matching takes quadratic time, so a longer stretch is marked as one difference.
_MOST_TOKENS = 2000
# Two sentences that share less than this are not versions of one another, and marks would only be noise.
_LEAST_SHARED, _SENTENCE = 0.3, 30


class Piece(NamedTuple):
    text: str
    differs: bool = False


def literal(value: Any) -> str:
    """Text is put in quotes, so that "4" is told from 4."""
    return f'"{value}"' if isinstance(value, str) else as_text(value)


def pieces(one: str, other: str) -> tuple[list[Piece], list[Piece]]:
    """Cuts each text where it starts or stops differing. A difference that cannot be seen is spelt out."""
    stretches = list(_stretches(_tokens(one), _tokens(other)))
    shared = sum(len(old) for old, new in stretches if old == new)
    if (shorter := min(len(one), len(other))) > _SENTENCE and shared < shorter * _LEAST_SHARED:
        return [Piece(one)], [Piece(other)]
    sides: tuple[list[Piece], list[Piece]] = [], []
    for old, new in stretches:
        for side, text in zip(sides, told_apart(old, new), strict=True):
            side += [Piece(text)] if old == new else _marked(text)
    return sides


def _marked(text: str) -> list[Piece]:
    """The spaces round changed words are no part of the change."""
    before, words, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    return [piece for piece in (Piece(before), Piece(words, differs=True), Piece(after)) if piece.text]


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        # An accent or a vowel sign stays with its letter.
        if tokens and unicodedata.category(token[0]).startswith("M"):
            tokens[-1] += token
        else:
            tokens.append(token)
    return tokens


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Yields the two sides of each stretch. They are equal where the texts agree."""
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    yield "".join(old[:start]), "".join(new[:start])
    yield from _matched(old[start : len(old) - end], new[start : len(new) - end])
    yield "".join(old[len(old) - end :]), "".join(new[len(new) - end :])


def _common(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))


def _matched(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    matcher = SequenceMatcher(str.isspace, old, new, autojunk=False)
    old_done = new_done = 0
    for a, b, size in matcher.get_matching_blocks() if len(old) + len(new) <= _MOST_TOKENS else ():
        # A space alone does not part two changed words.
        if (same := "".join(old[a : a + size])).strip():
            yield "".join(old[old_done:a]), "".join(new[new_done:b])
            yield same, same
            old_done, new_done = a + size, b + size
    yield "".join(old[old_done:]), "".join(new[new_done:])
