"""Telling which items of two lists are the same one, edited or not."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

Pair = tuple[int | None, int | None]
"""An item's old and new position. It has only one if it was removed or added."""


def aligned(old: Sequence[Any], new: Sequence[Any], *keys: Callable[[Any], Hashable]) -> Iterator[Pair]:
    """Pairs items by the first key, then those between the pairs by the next, and so on."""

    def between(olds: range, news: range, keys: Sequence[Callable[[Any], Hashable]]) -> Iterator[Pair]:
        if not (olds and news and keys):
            yield from ((i, None) for i in olds)
            yield from ((None, j) for j in news)
            return
        key = keys[0]
        matcher = SequenceMatcher(
            None, [key(old[i]) for i in olds], [key(new[j]) for j in news], autojunk=False
        )
        for tag, i1, i2, j1, j2 in matcher.get_opcodes():
            if tag == "equal":
                yield from zip(olds[i1:i2], news[j1:j2], strict=True)
            else:
                yield from between(olds[i1:i2], news[j1:j2], keys[1:])

    return between(range(len(old)), range(len(new)), keys)
