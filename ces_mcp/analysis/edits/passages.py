"""The passages that changed in one of the app's texts, each small enough to be read as one edit."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ces_mcp.analysis.edits.diff import Block, changed_blocks
from ces_mcp.analysis.edits.statements import Statement, begins_an_item, is_mere_tag
from ces_mcp.analysis.terms import terms

# A few sentences or lines are one thought, but a long rewrite is several.
_MOST_SENTENCES, _MOST_LINES = 3, 6
_LEAST_ALIKE = 0.25
# Past this many pairs of passages in one rewrite, none are matched.
_MOST_PAIRS = 100_000
_MOST_GOVERNED, _MOST_USES = 14, 6
_ASSIGNED = re.compile(r"(?:def )?(\w{4,})\s*(?:\(|(?::[^=]+)?=(?!=))")


class Passage(NamedTuple):
    old: Sequence[Statement]
    new: Sequence[Statement]
    place: int
    """Of the first new statement among all of the new text's, or of the one after a removal."""
    old_place: int


def changed_passages(old: list[Statement], new: list[Statement]) -> Iterator[Passage]:
    """White space and numbering are no change. The indent of code is one, where nothing else changed beside it."""

    def keys(side: list[Statement]) -> list[tuple[str, int]]:
        return [(each.gist, each.depth if each.is_code else 0) for each in side]

    for block in changed_blocks(keys(old), keys(new)):
        was, now = ([side[n].gist for n in own] for side, own in zip((old, new), block, strict=True))
        inner = [
            Block(
                block.old[i.start : i.stop] or range(block.old.start + i.start, 0),
                block.new[j.start :][: len(j)],
            )
            for i, j in changed_blocks(was, now)
        ]
        for olds, news in inner or [block]:
            if not inner or _letters(old, olds) != _letters(new, news):
                yield from _split(old, new, olds, news)


def _letters(side: list[Statement], places: range) -> str:
    """The same for a text that was only wrapped another way."""
    return re.sub(r"""[\s,()"]""", "", "".join(side[n].gist for n in places if not is_mere_tag(side[n])))


def _split(old: list[Statement], new: list[Statement], olds: range, news: range) -> Iterator[Passage]:
    one_by_one = len(olds) == len(news) and not any(new[n].is_code for n in news)
    gone, come = _groups(old, olds, one_by_one), _groups(new, news, one_by_one)
    pairs = _alike([_words(old, each) for each in gone], [_words(new, each) for each in come])
    if len(gone) == len(come):
        pairs |= {n: n for n in range(len(come)) if n not in pairs and n not in pairs.values()}
    for j, own in enumerate(come):
        twin = gone[pairs[j]] if j in pairs else range(olds.start, olds.start)
        yield Passage(old[twin.start : twin.stop], new[own.start : own.stop], own.start, twin.start)
    for i in sorted(set(range(len(gone))) - set(pairs.values())):
        yield Passage(old[gone[i].start : gone[i].stop], (), news.start, gone[i].start)


def _groups(side: list[Statement], places: range, one_by_one: bool) -> list[range]:
    """A group ends where it is full, at a gap, or where a long run of code leaves a block."""
    groups: list[range] = []
    for place in places:
        this, group = side[place], groups[-1] if groups else range(0)
        most = 1 if one_by_one else _MOST_LINES if this.is_code else _MOST_SENTENCES
        is_long = len(places) > most
        if group and len(group) < most:
            first, last = side[group.start], side[place - 1]
            is_apart = (
                this.lines.start > last.lines.stop
                or begins_an_item(this)
                or (this.opens and this.depth <= first.depth)
            )
            if not (
                is_long
                and (is_apart or this.is_code != last.is_code)
                and not (len(group) == 1 and first.opens)
            ):
                groups[-1] = range(group.start, place + 1)
                continue
        groups.append(range(place, place + 1))
    return [group for group in groups if not all(is_mere_tag(side[n]) for n in group)]


def _words(side: list[Statement], places: range) -> set[str]:
    return {term for n in places for term in terms(side[n].text)}


def _alike(old: list[set[str]], new: list[set[str]]) -> dict[int, int]:
    """For each new passage that rewrites an old one, that one."""
    if len(old) * len(new) > _MOST_PAIRS:
        return {}
    shares = ((len(a & b) / len(a | b), i, j) for i, a in enumerate(old) for j, b in enumerate(new) if a & b)
    pairs: dict[int, int] = {}
    for share, i, j in sorted(shares, key=lambda each: -each[0]):
        if share >= _LEAST_ALIKE and j not in pairs and i not in pairs.values():
            pairs[j] = i
    return pairs


def enclosing(text: list[Statement], place: int, depth: int) -> list[Statement]:
    """The headings or the blocks that a statement of that depth lies within, outermost first."""
    found: list[Statement] = []
    for each in reversed(text[:place]):
        # Under a heading, prose need not be indented.
        if each.opens and (each.depth < depth or (each.depth == depth and not (found or each.is_code))):
            found.insert(0, each)
            depth = each.depth
    return found


def governed(text: list[Statement], start: int, stop: int) -> list[Statement]:
    """The code whose effect those statements decide: the rest of their block, and the lines that use their names."""
    own = text[start:stop]
    if not any(each.is_code for each in own):
        return []
    least = min(each.depth + each.opens for each in own)
    following = text[stop : stop + _MOST_GOVERNED]
    end = next((n for n, each in enumerate(following) if each.depth < max(least, 1)), len(following))
    found = following[:end]
    named = (_ASSIGNED.match(each.text) for each in (*own, *enclosing(text, start, own[0].depth)[:1]))
    for name in {each[1] for each in named if each}:
        pattern = re.compile(rf"\b{name}\b")
        uses = [n for n, each in enumerate(text) if name in each.text and pattern.search(each.text)]
        if len(uses) <= _MOST_USES:
            found += [each for n in uses if not start <= n < stop for each in text[n : n + 3] if each.is_code]
    return found
