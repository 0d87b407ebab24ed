"""The passages that changed in one of the app's texts, each small enough to be read as one edit."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ces_mcp.analysis.edits.code import unwrapped
from ces_mcp.analysis.edits.diff import Block, changed_blocks
from ces_mcp.analysis.edits.statements import Statement, is_mere_tag
from ces_mcp.analysis.terms import terms

# A few sentences or lines are one thought, but a long rewrite is several.
_MOST_SENTENCES, _MOST_LINES = 3, 6
_LEAST_ALIKE = 0.25
# Past this many pairs of passages in one rewrite, none are matched.
_MOST_PAIRS = 100_000
_MOST_GOVERNED, _MOST_USES = 14, 6
_ASSIGNED = re.compile(r"(?:def )?(\w{4,})\s*(?:\(|(?::[^=]+)?=(?!=))")

# Each with whether it is in code, since a line of code is no rewrite of a docstring.
_Words = set[tuple[str, bool]]


class Passage(NamedTuple):
    old: Sequence[Statement]
    new: Sequence[Statement]
    place: int
    """Of the first new statement among all of the new text's, or of the one after a removal."""
    old_place: int
    is_fragment: bool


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
            if not inner or not _is_rewrapped([old[n] for n in olds], [new[n] for n in news]):
                yield from _split(old, new, olds, news)


def _is_rewrapped(old: list[Statement], new: list[Statement]) -> bool:
    if any(each.is_code for each in (*old, *new)):
        return len(old) != len(new) and unwrapped(old) == unwrapped(new)
    was, now = (
        "".join(each.gist for each in side if not is_mere_tag(each)).replace(" ", "") for side in (old, new)
    )
    return was == now


def _split(old: list[Statement], new: list[Statement], olds: range, news: range) -> Iterator[Passage]:
    gone, come = _groups(old, olds), _groups(new, news)
    pairs = _alike([_words(old, each) for each in gone], [_words(new, each) for each in come])
    # What was rewritten in other words stands in the same place.
    lone_old = sorted(set(range(len(gone))) - set(pairs.values()))
    lone_new = sorted(set(range(len(come))) - pairs.keys())
    if len(lone_old) == len(lone_new) <= _MOST_SENTENCES:
        pairs, lone_old = pairs | dict(zip(lone_new, lone_old, strict=True)), []
    is_long = (
        max(sum(side[n].is_code for n in own) for side, own in ((old, olds), (new, news))) > 2 * _MOST_LINES
    )
    for j, own in enumerate(come):
        twin = gone[pairs[j]] if j in pairs else range(olds.start, olds.start)
        yield Passage(old[twin.start : twin.stop], new[own.start : own.stop], own.start, twin.start, is_long)
    for i in lone_old:
        yield Passage(old[gone[i].start : gone[i].stop], (), news.start, gone[i].start, is_long)


def _groups(side: list[Statement], places: range) -> list[range]:
    groups: list[range] = []
    for place in places:
        if groups and _goes_on(
            side[groups[-1].start : place], side[place], is_long=len(places) > _MOST_LINES
        ):
            groups[-1] = range(groups[-1].start, place + 1)
        else:
            groups.append(range(place, place + 1))
    return [group for group in groups if not all(is_mere_tag(side[n]) for n in group)]


def _goes_on(group: list[Statement], this: Statement, *, is_long: bool) -> bool:
    """Sentences belong together on one line. A long run of code is parted at a gap, or where a block begins."""
    first, last = group[0], group[-1]
    if not (this.is_code and last.is_code):
        return len(group) < _MOST_SENTENCES and this.lines.start < last.lines.stop
    is_apart = this.lines.start > last.lines.stop or (this.opens and this.depth <= first.depth)
    return len(group) < _MOST_LINES and not (is_long and is_apart)


def _words(side: list[Statement], places: range) -> _Words:
    return {(term, side[n].is_code) for n in places for term in terms(side[n].text)}


def _alike(old: list[_Words], new: list[_Words]) -> dict[int, int]:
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
