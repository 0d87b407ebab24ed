"""Where two JSON values differ, and which items of two lists are the same one, edited or not."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ces_mcp.domain.definitions.bodies import fingerprint
from ces_mcp.domain.values import ABSENT
from ces_mcp.models.repair import FieldPath

Positions = tuple[int | None, int | None]
"""An item's old and new position. It has only one if it was removed or added."""


class Delta(NamedTuple):
    """A value that was changed, added or removed. The side that lacks it is ABSENT."""

    path: FieldPath
    """Positions are those of the new value. An item that was added or removed has the path of its list."""
    before: Any
    after: Any
    is_item: bool = False
    """Whether it is an item that was added to a list, or removed from one."""


def deltas(
    old: Any, new: Any, pairs_of: Callable[[list[Any], list[Any]], Iterable[Positions]], path: FieldPath = ()
) -> Iterator[Delta]:
    """Looks inside two objects or two lists, and yields any other difference whole.

    `pairs_of` tells which items of two lists are the same one.
    """
    if old is not ABSENT and new is not ABSENT and fingerprint(old) == fingerprint(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from deltas(old.get(key, ABSENT), new.get(key, ABSENT), pairs_of, (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        for i, j in pairs_of(old, new):
            before, after = ABSENT if i is None else old[i], ABSENT if j is None else new[j]
            if i is None or j is None:
                yield Delta(path, before, after, is_item=True)
            else:
                yield from deltas(before, after, pairs_of, (*path, j))
    else:
        yield Delta(path, old, new)


def aligned(old: Sequence[Any], new: Sequence[Any], *keys: Callable[[Any], Hashable]) -> Iterator[Positions]:
    """Pairs items by the first key, then those between the pairs by the next, and so on."""

    def between(olds: range, news: range, keys: Sequence[Callable[[Any], Hashable]]) -> Iterator[Positions]:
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
