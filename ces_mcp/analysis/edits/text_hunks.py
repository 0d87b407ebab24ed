"""The hunks of an instruction, a schema or some code."""

from collections.abc import Iterator

from ces_mcp.analysis.edits import code, statements
from ces_mcp.analysis.edits.diff import Block, FileDiff, PartDiff
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.passages import Passage, changed_passages, enclosing, governed
from ces_mcp.analysis.edits.statements import Statement, indent_of, joined
from ces_mcp.domain.states.lines import text_of
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import clip

_THE_EDIT = "[the edit]"
_WHOLE_FILE = {True: "The whole file was added.", False: "The whole file was removed."}
_MOST_CONTEXT = 110


def text_hunks(part: PartDiff, file: FileDiff) -> Iterator[Hunk]:
    old, new = (_statements(text_of(side), file.field) for side in (file.old, file.new))
    was, now = ({each.gist: each.text for each in side} for side in (old, new))
    changed = {n + 1 for block in file.blocks for n in block.new}
    is_renumbered = any(each.text != was.get(each.gist, each.text) for each in new if not each.is_code)
    for passage in changed_passages(old, new):
        sides = (
            statements.without_references(" ".join(s.gist for s in side))
            for side in (passage.old, passage.new)
        )
        if is_renumbered and len(set(sides)) == 1:
            continue
        # What was only removed is seen in the text that it stood in.
        text, start, own = (
            (new, passage.place, passage.new) if passage.new else (old, passage.old_place, passage.old)
        )
        within = enclosing(text, start, own[0].depth)
        above, below = text[max(start - 2, 0) : start], text[start + len(own) : start + len(own) + 1]
        lines = _lines_of(passage, file)
        first = next((n + 1 for n in lines.new if n + 1 in changed), lines.new.start + 1)
        yield Hunk(
            part,
            file,
            Form.CODE if any(each.is_code for each in (*passage.old, *passage.new)) else Form.PROSE,
            file.field,
            lines,
            min(first, len(file.new)) if file.new else own[0].lines.start,
            *_sides(passage, file),
            context=_context(within, above[-1:], below)
            if file.old and file.new
            else _WHOLE_FILE[bool(file.new)],
            around=joined([*within, *above, *below]),
            governed=joined(governed(text, start, start + len(own))),
            is_fragment=passage.is_fragment,
            is_move=all(each.gist in now for each in passage.old)
            and all(each.gist in was for each in passage.new)
            and not (passage.old and passage.new),
        )


def _statements(text: str, field: FieldPath) -> list[Statement]:
    if field[-1] == "pythonCode":
        return code.python(text, with_docstrings=field[0] == "pythonFunction")
    return statements.schema(text) if field[-1] == "openApiSchema" else statements.prose(text)


def _lines_of(passage: Passage, file: FileDiff) -> Block:
    """A side that it lacks is the empty place that faces the other."""
    old, new = (
        range(s[0].lines.start - 1, s[-1].lines.stop - 1) if s else None for s in (passage.old, passage.new)
    )
    if old and new:
        return Block(old, new)
    own, side = (old, 0) if old else (new or range(0), 1)
    near = min(
        file.blocks, key=lambda block: max(block[side].start - own.start, own.start - block[side].stop + 1)
    )
    facing = range(near[1 - side].start, near[1 - side].start)
    return Block(own, facing) if old else Block(facing, own)


def _sides(passage: Passage, file: FileDiff) -> tuple[str, str]:
    """Code keeps its indent where that says something: within the passage, or where only that changed."""
    sides = [(passage.old, file.old), (passage.new, file.new)]
    margins = [[indent_of(lines[each.lines.start - 1].text) for each in own] for own, lines in sides]
    is_reindented = joined(passage.old) == joined(passage.new)
    removed, added = (
        "\n".join(
            " " * (width - min(margins[0] + margins[1] if is_reindented else widths)) + each.text
            for each, width in zip(own, widths, strict=True)
        )
        if any(each.is_code for each in own)
        else joined(own)
        for (own, _), widths in zip(sides, margins, strict=True)
    )
    return removed, added


def _context(within: list[Statement], above: list[Statement], below: list[Statement]) -> str:
    before = dict.fromkeys([*within[:1], *within[-1:], *above])
    shown = [clip(each.text, _MOST_CONTEXT) for each in (*before, *below)]
    return "\n".join([*shown[: len(before)], _THE_EDIT, *shown[len(before) :]]) if shown else ""
