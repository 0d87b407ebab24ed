"""A diff as the edits that can change what the app does: sentences, lines of code, settings and members of lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from ces_mcp.analysis.edits import statements
from ces_mcp.analysis.edits.counterparts import member_name, paired_members
from ces_mcp.analysis.edits.deltas import deltas
from ces_mcp.analysis.edits.diff import Block, FileDiff, PartDiff
from ces_mcp.analysis.edits.passages import Passage, changed_passages, enclosing, governed
from ces_mcp.analysis.edits.statements import Statement, is_tidying, without_numbering
from ces_mcp.analysis.terms import rule_words, terms
from ces_mcp.domain.redaction import MASK
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.states.lines import Line
from ces_mcp.domain.states.parts import LONG_TEXTS, Part
from ces_mcp.domain.values import ABSENT, canonical, texts_in
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import as_text, clip

THE_EDIT = "[the edit]"
_WHOLE_FILE = {True: "The whole file was added.", False: "The whole file was removed."}
_MOST_CONTEXT = 110
_NO_PROSE = ("displayName", "expression", "filter")


class Form(Enum):
    PROSE = auto()
    CODE = auto()
    SETTING = auto()
    ORDER = auto()
    WHOLE = auto()
    """The resource came or went."""


@dataclass(frozen=True, eq=False)
class Hunk:
    within: PartDiff
    file: FileDiff
    form: Form
    field: FieldPath
    lines: Block
    """The positions of its lines in the file."""
    line: int
    """The number of its first line in the new file, or in the old one if the file went."""
    removed: str = ""
    added: str = ""
    context: str = ""
    """For a reader: what it lies within, and the lines on each side."""
    around: str = ""
    """For a ranking: the text beside it, or what names the member of a list that it is in."""
    governed: str = ""
    """The code whose effect it decides."""
    is_move: bool = False
    """Whether all that it removed or added is elsewhere in the file's other side."""
    is_fragment: bool = False
    """Whether it is a few lines of a longer run of code that came or went, and that acts as a whole."""

    @property
    def part(self) -> Part:
        return self.within.part

    @cached_property
    def references(self) -> frozenset[str]:
        """The names by which a finding may refer to its resource."""
        sides = filter(None, (self.within.before, self.within.after))
        return frozenset(filter(None, (name for part in sides for name in (part.path, part.label))))

    @property
    def top_field(self) -> str:
        return str(self.field[0]) if self.field else ""

    @property
    def undone(self) -> "Hunk":
        return replace(self, removed=self.added, added=self.removed)

    @property
    def is_a_rotation(self) -> bool:
        """Two passwords may share a mark, and then only the entry that changed one tells them apart."""
        return any(mark["new"] for mark in MARK.finditer(self.added))

    @cached_property
    def changes_a_rule(self) -> bool:
        return self.form is not Form.CODE and rule_words(self.removed) != rule_words(self.added)

    @cached_property
    def changes_a_figure(self) -> bool:
        old, new = (terms(without_numbering(side)).keys() for side in (self.removed, self.added))
        return bool(old and new) and any(t[0].isdigit() or MASK.match(t) or MARK.match(t) for t in old ^ new)

    @cached_property
    def only_rewords(self) -> bool:
        """Whether it says much the same, with no figure changed, no rule turned round and no item struck out."""
        if self.form is Form.CODE:
            return is_tidying(
                self.removed, self.added, *(_joined_lines(s) for s in (self.file.old, self.file.new))
            )
        old, new = terms(self.removed).keys(), terms(self.added).keys()
        if (
            self.form is not Form.PROSE
            or self.changes_a_rule
            or self.changes_a_figure
            or not new
            or new < old
        ):
            return False
        return bool(old) and 2 * len(old & new) >= max(len(old), len(new))


def hunks_of(part: PartDiff) -> list[Hunk]:
    found = list(_in_settings(part))
    for file in part.texts:
        found += _in_text(part, file) if file.blocks else ()
    return found


def _in_text(part: PartDiff, file: FileDiff) -> Iterator[Hunk]:
    old, new = (_statements(_joined_lines(side), file.field) for side in (file.old, file.new))
    was, now = ({each.gist for each in side} for side in (old, new))
    changed = {n + 1 for block in file.blocks for n in block.new}
    for passage in changed_passages(old, new):
        # What was only removed is seen in the text that it stood in.
        text, start, own = (
            (new, passage.place, passage.new) if passage.new else (old, passage.old_place, passage.old)
        )
        within = enclosing(text, start, own[0].depth)
        above, below = text[max(start - 2, 0) : start], text[start + len(own) :][:1]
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
            around=_joined([*within, *above, *below]),
            governed=_joined(governed(text, start, start + len(own))),
            is_fragment=passage.is_fragment,
            is_move=all(each.gist in now for each in passage.old)
            and all(each.gist in was for each in passage.new)
            and not (passage.old and passage.new),
        )


def _statements(text: str, field: FieldPath) -> list[Statement]:
    if field[-1] == "pythonCode":
        return statements.python(text, with_docstrings=field[0] == "pythonFunction")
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

    def margin(each: Statement, lines: list[Line]) -> int:
        text = lines[each.lines.start - 1].text
        return len(text) - len(text.lstrip())

    margins = [[margin(each, lines) for each in own] for own, lines in sides]
    is_reindented = _joined(passage.old) == _joined(passage.new)
    removed, added = (
        "\n".join(
            " " * (width - min(margins[0] + margins[1] if is_reindented else widths)) + each.text
            for each, width in zip(own, widths, strict=True)
        )
        if any(each.is_code for each in own)
        else _joined(own)
        for (own, _), widths in zip(sides, margins, strict=True)
    )
    return removed, added


def _joined_lines(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _joined(some: Sequence[Statement]) -> str:
    return " ".join(each.text for each in some)


def _context(within: list[Statement], above: list[Statement], below: list[Statement]) -> str:
    before = dict.fromkeys([*within[:1], *within[-1:], *above])
    shown = [clip(each.text, _MOST_CONTEXT) for each in (*before, *below)]
    return "\n".join([*shown[: len(before)], THE_EDIT, *shown[len(before) :]]) if shown else ""


def _in_settings(part: PartDiff) -> Iterator[Hunk]:
    old, new = part.old_settings, part.new_settings
    if not (part.before and part.after):
        about = f"{part.part.label} {part.part.fields.get('description', '')}".strip()
        yield _setting(part, Form.WHOLE, (), *((about, "") if part.before else ("", about)))
        old, new = (
            {k: v for k, v in side.items() if k not in ("name", "displayName")} for side in (old, new)
        )
    yield from _between(part, old, new, ())
    for key, members in new.items():
        if isinstance(members, list) and isinstance(old.get(key), list):
            yield from _reordered(part, key, old[key], members)


def _between(part: PartDiff, old: Any, new: Any, within: FieldPath) -> Iterator[Hunk]:
    for steps, before, after, is_item in deltas(old, new, paired_members, within):
        before, after = (None if side is ABSENT else side for side in (before, after))
        kinds = {type(side) for side in (before, after) if side is not None}
        if is_item:
            hunk = _setting(part, Form.SETTING, steps, _shown(before), _shown(after))
            yield replace(hunk, governed=_code_of(part, before or after))
        elif steps[-1] in LONG_TEXTS and "default" not in steps:
            continue
        elif kinds == {str} and " " in f"{before or ''}{after or ''}" and steps[-1] not in _NO_PROSE:
            for passage in changed_passages(statements.prose(before or ""), statements.prose(after or "")):
                hunk = _setting(part, Form.PROSE, steps, _joined(passage.old), _joined(passage.new))
                beside = statements.prose(after or "")[max(passage.place - 2, 0) :][: len(passage.new) + 3]
                yield replace(hunk, around=f"{hunk.around} {_joined(beside)}")
        # An object within a field comes or goes as one thing.
        elif (kinds == {list} or (kinds == {dict} and len(steps) == 1)) and (before or after):
            empty = kinds.pop()()
            yield from _between(part, before or empty, after or empty, steps)
        else:
            # Where a key came or went, the key is the news.
            key = f"{steps[-1]}: " if None in (before, after) else ""
            yield _setting(
                part, Form.SETTING, steps, *(side and key + side for side in map(_shown, (before, after)))
            )


def _code_of(part: PartDiff, member: Any) -> str:
    """That of a callback which came or went."""
    path = member.get("pythonCode") if isinstance(member, dict) else None
    own = (file for file in part.texts if file.path == path and not (file.old and file.new))
    return " ".join(
        line.text for file in own for line in file.new or file.old if not line.text.startswith("#")
    )


def _reordered(part: PartDiff, key: str, old: list[Any], new: list[Any]) -> Iterator[Hunk]:
    """Callbacks and transfer rules run in order, and the first that answers wins."""
    kept = [(i, j) for i, j in paired_members(old, new) if i is not None and j is not None]
    if kept == sorted(kept):
        return
    moved = [now[1] for was, now in zip(sorted(kept), kept, strict=True) if was != now]

    def listed(pairs: list[tuple[int, int]]) -> str:
        return "; then ".join(member_name(new[j]) or " ".join(texts_in(new[j])) for _, j in pairs)

    hunk = _setting(part, Form.ORDER, (key, moved[0]), listed(sorted(kept)), listed(kept))
    code = (text for field, text in part.part.texts().items() if field[0] == key and field[1] in moved)
    read = (_joined(statements.python(text, with_docstrings=False)) for text in code)
    yield replace(hunk, field=(key,), context=f"The order of {key}", around="", governed=" ".join(read))


def _setting(part: PartDiff, form: Form, field: FieldPath, removed: str, added: str) -> Hunk:
    file = part.settings
    member = _member_at(part.new_settings or part.old_settings, field)
    lines = file.new or file.old

    def distance(block: Block) -> tuple[int, int]:
        shown = [file.old[n] for n in block.old] + [file.new[n] for n in block.new]
        words = terms(f"{removed} {added}").keys() & terms(" ".join(line.text for line in shown)).keys()
        return -max(_shared_steps(line.field or (), field) for line in shown), -len(words)

    block = min(file.blocks, key=distance)
    places = block.new if file.new else block.old
    place = max(
        places,
        key=lambda n: (_shared_steps(lines[n].field or (), field), bool(added) and added in lines[n].text),
        default=min(places.start, len(lines) - 1),
    )
    return Hunk(part, file, form, field, block, lines[place].number, removed, added, member, member)


def _shared_steps(one: FieldPath, other: FieldPath) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _member_at(value: Any, field: FieldPath) -> str:
    """Returns what names the innermost member of a list on that path, if one has a name."""
    name = ""
    for step in field:
        value = value[step] if isinstance(step, int) else (value or {}).get(step)
        name = (isinstance(step, int) and member_name(value)) or name
    return name


def _shown(value: Any) -> str:
    """A callback is told by its description, if it has one."""
    if isinstance(value, dict) and "pythonCode" in value:
        return str(value.get("description") or value["pythonCode"])
    return "" if value is None else as_text(canonical(value))
