"""A diff as text, in the unified format."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ces_mcp.analysis.edits.diff import Block, FileDiff
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.domain.answer import clip_pair
from ces_mcp.domain.states.lines import Line
from ces_mcp.wording import clip

_MOST_LINES, _WIDEST = 4, 600
_MOST_MISSES = 30
_SENTENCE = re.compile(r".+?(?:[.!?] |。|\\n|$)", re.DOTALL)


class Excerpt(NamedTuple):
    """Changed lines that lie near one another, with those around them."""

    file: FileDiff
    blocks: tuple[Block, ...]
    context: int

    def text(self, widest: int = 0) -> str:
        """With `widest`, a longer line is clipped to where it changed."""
        old, new, first, last = self.file.old, self.file.new, self.blocks[0], self.blocks[-1]
        above = _unchanged(self.file, first, range(-1, -self.context - 1, -1))
        below = _unchanged(self.file, last, range(self.context))
        body: list[str] = []
        done = first.new.start - above
        for block in (*self.blocks, Block(range(0), range(last.new.stop + below, last.new.stop + below))):
            kept, removed, added = (
                [line.text for line in lines]
                for lines in (new[done : block.new.start], _at(old, block.old), _at(new, block.new))
            )
            if widest:
                kept, (removed, added) = (
                    [clip(text, widest // 3) for text in kept],
                    _clipped(removed, added, widest),
                )
            body += [
                sign + text
                for sign, texts in zip(" -+", (kept, removed, added), strict=True)
                for text in texts
            ]
            done = block.new.stop
        was = _span(old, first.old.start - above, last.old.stop + below)
        now = _span(new, first.new.start - above, last.new.stop + below)
        return "".join(
            f"{line}\n" for line in (" ".join(f"@@ -{was} +{now} @@ {self.file.label}".split()), *body)
        )


def excerpts(file: FileDiff, context: int, blocks: Iterable[Block] | None = None) -> list[Excerpt]:
    """Of all the file's changes, or of some."""
    chosen = (
        file.blocks if blocks is None else sorted(blocks, key=lambda each: (each.new.start, each.old.start))
    )
    context = context if file.is_numbered_in_order else 0
    groups: list[list[Block]] = []
    for block in chosen:
        last = groups[-1][-1] if groups else None
        gap = block.new.start - last.new.stop if last else 0
        if (
            last
            and gap <= 2 * context
            and gap == _unchanged(file, last, range(gap)) == block.old.start - last.old.stop
        ):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [Excerpt(file, tuple(group), context) for group in groups]


def heading(file: FileDiff) -> str:
    old, new = (
        f"{side}/{path}" if path else "/dev/null"
        for side, path in (("a", file.old_path), ("b", file.new_path))
    )
    return f"--- {old}\n+++ {new}\n"


def unified(shown: Iterable[Excerpt], widest: int = 0) -> str:
    return "".join(
        heading(file) + "".join(excerpt.text(widest) for excerpt in own)
        for file, own in groupby(shown, key=lambda excerpt: excerpt.file)
    )


def best_of(hunks: Sequence[Hunk], chars: int) -> tuple[str, int]:
    """The diff of as many as take that many characters of JSON, with the first of them first. It counts the rest."""
    taken: dict[FileDiff, dict[Block, int]] = {}
    pieces_of, more = cache(_pieces_by_line), 0
    for rank, hunk in enumerate(hunks):
        file, known = hunk.file, taken.get(hunk.file, {})
        own = (pieces_of(file).get((side, n)) for side, lines in enumerate(hunk.lines) for n in lines)
        wanted = [each for each in dict.fromkeys(own) if each and each not in known]
        # A resource that came or went is told by its name.
        wanted = wanted[:1] if hunk.form is Form.WHOLE else wanted
        if not wanted:
            continue
        # A smaller hunk may still fit, but after many that did not, the room is spent.
        if more < _MOST_MISSES:
            text = "".join(each.text(_WIDEST) for each in excerpts(file, 1, wanted))
            if (cost := json_size(text if known else heading(file) + text)) <= chars:
                chars, taken[file] = chars - cost, known | dict.fromkeys(wanted, rank)
                continue
        more += 1
    shown = (
        excerpt
        for file, ranks in taken.items()
        for excerpt in sorted(
            excerpts(file, 1, ranks), key=lambda each: min(map(ranks.__getitem__, each.blocks))
        )
    )
    return unified(shown, _WIDEST), more


def json_size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False)) - len('""')


def _pieces_by_line(file: FileDiff) -> dict[tuple[int, int], Block]:
    """By side, 0 for the old, and position."""
    cut = (piece for block in file.blocks for piece in pieces(block, _MOST_LINES))
    return {(side, n): piece for piece in cut for side, lines in enumerate(piece) for n in lines}


def pieces(block: Block, most: int) -> Iterator[Block]:
    """Cuts a long block into runs of removed lines, and then runs of added ones."""
    old, new = block
    if max(len(old), len(new)) <= most:
        yield block
        return
    yield from (Block(old[n : n + most], range(new.start, new.start)) for n in range(0, len(old), most))
    yield from (Block(range(old.stop, old.stop), new[n : n + most]) for n in range(0, len(new), most))


def _unchanged(file: FileDiff, block: Block, steps: range) -> int:
    """How many of the lines above a block, or below it, are the same on both sides."""
    for count, step in enumerate(steps):
        i, j = (side.start + step if step < 0 else side.stop + step for side in block)
        if not (0 <= i < len(file.old) and 0 <= j < len(file.new) and file.old[i].text == file.new[j].text):
            return count
    return len(steps)


def _at(lines: list[Line], places: range) -> list[Line]:
    return lines[places.start : places.stop]


def _span(lines: list[Line], start: int, stop: int) -> str:
    """An empty span is numbered by the line before it."""
    if start == stop:
        return f"{lines[start - 1].number if start else 0},0"
    return f"{lines[start].number},{stop - start}"


def _clipped(removed: list[str], added: list[str], widest: int) -> tuple[list[str], list[str]]:
    """A long line first loses the sentences that both sides have."""
    old, new = ({each for text in side for each in _SENTENCE.findall(text)} for side in (removed, added))

    def briefly(text: str) -> str:
        if len(text) <= widest:
            return text
        runs = groupby(_SENTENCE.findall(text), key=(old & new).__contains__)
        return "".join("… " if is_shared else "".join(own) for is_shared, own in runs)

    removed, added = list(map(briefly, removed)), list(map(briefly, added))
    if len(removed) == len(added):
        pairs = [clip_pair(*pair, widest) for pair in zip(removed, added, strict=True)]
        return [was for was, _ in pairs], [now for _, now in pairs]
    return [clip(text, widest) for text in removed], [clip(text, widest) for text in added]
