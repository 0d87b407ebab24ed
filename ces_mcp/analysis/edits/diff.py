"""The files that differ between two states of the app."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ces_mcp.analysis.edits.counterparts import Renames, only_edits, paired_members, paired_parts
from ces_mcp.domain.states.lines import Line, settings_lines, text_lines
from ces_mcp.domain.states.parts import UNKNOWN, Part, with_values
from ces_mcp.domain.states.state import State
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath


class Block(NamedTuple):
    """The positions of items that gave way to others."""

    old: range
    new: range


def changed_blocks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Block]:
    # Most of a long file is untouched, and the matcher's time grows faster than its length.
    start = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    backwards = zip(reversed(old[start:]), reversed(new[start:]), strict=False)
    end = next((n for n, (a, b) in enumerate(backwards) if a != b), min(len(old), len(new)) - start)
    matcher = SequenceMatcher(None, old[start : len(old) - end], new[start : len(new) - end])
    return [
        Block(range(start + a, start + b), range(start + c, start + d))
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]


class ChangedLine(NamedTuple):
    block: Block
    line: Line
    is_new: bool


@dataclass(frozen=True, eq=False)
class FileDiff:
    old_path: str
    new_path: str
    """A path is empty on the side that lacks the file."""
    old: list[Line]
    new: list[Line]
    field: FieldPath = ()
    """The field whose text it holds. It is empty for a file of settings."""
    label: str = ""
    """Its resource's display name, if the path does not spell it."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path

    @cached_property
    def blocks(self) -> list[Block]:
        return changed_blocks([line.text for line in self.old], [line.text for line in self.new])

    @cached_property
    def is_numbered_in_order(self) -> bool:
        """A team's own file of settings may be laid out otherwise than its lines here."""
        return all(b.number == a.number + 1 for side in (self.old, self.new) for a, b in pairwise(side))

    @cached_property
    def changes_under(self) -> dict[FieldPath, list[ChangedLine]]:
        """The changed lines of settings, by each field that they lie within."""
        found: dict[FieldPath, list[ChangedLine]] = {}
        for block in self.blocks:
            for is_new, lines, places in ((True, self.new, block.new), (False, self.old, block.old)):
                for line in lines[places.start : places.stop]:
                    for end in range(len(line.field or ()) + 1):
                        found.setdefault((line.field or ())[:end], []).append(
                            ChangedLine(block, line, is_new)
                        )
        return found


@dataclass(frozen=True, eq=False)
class PartDiff:
    """A resource that was created, edited or deleted."""

    before: Part | None
    after: Part | None
    old_settings: Json
    new_settings: Json
    """As in their files, but for what is no edit: that is written on both sides as on the new one."""
    settings: FileDiff
    texts: list[FileDiff]

    @property
    def part(self) -> Part:
        part = self.after or self.before
        assert part
        return part

    @property
    def files(self) -> list[FileDiff]:
        return [
            each for each in (self.settings, *self.texts) if each.blocks or each.old_path != each.new_path
        ]


def diff(before: State, after: State) -> list[PartDiff]:
    """In the order of their paths."""
    old, new = before.parts, after.parts
    pairs = [
        (was, now)
        for was, now in paired_parts(old, new)
        if not (now and not was and _may_be_unread(now, before, new))
        and not (was and not now and _may_be_unread(was, after, old))
    ]
    renames = {(was.collection, was.label): now.label for was, now in pairs if was and now}
    found = (_part_diff(was, now, renames) for was, now in pairs)
    return sorted((each for each in found if each.files), key=lambda each: each.settings.path)


def _may_be_unread(part: Part, lacking: State, beside: list[Part]) -> bool:
    """A folder that could not be read, and that is named after no resource, may be that of any of its kind."""
    unknown = lacking.unread - {each.folder for each in beside} if lacking.unread else ()
    return part.folder in lacking.unread or any(each.startswith(f"{part.collection}/") for each in unknown)


def _part_diff(before: Part | None, after: Part | None, renames: Renames) -> PartDiff:
    if before and after:
        before = replace(before, fields=only_edits(before.fields, after.fields, renames))
    # Only a folder knows what the team calls its files, so the other side follows it.
    home = next((part for part in (after, before) if part and part.own_files), None)
    was, now = (
        part if not (part and home) or part.own_files else _beside(part, home) for part in (before, after)
    )
    old_texts, new_texts = was.texts() if was else {}, now.texts() if now else {}
    new_files = {field: now.text_file(field) for field in new_texts} if now else {}
    old_files = {field: was.text_file(field) for field in old_texts} if was else {}
    kept = dict(_kept_texts(was, now)) if was and now else {}
    sources = {new: old for old, new in kept.items()}
    label = next(
        (part.label for part in (after, before) if part and part.path and not part.label.isascii()), ""
    )
    texts = [
        FileDiff(
            old_files.get(sources.get(field, ()), ""),
            new_files[field],
            _lines(before, sources.get(field, ()), old_texts.get(sources.get(field, ()), "")),
            _lines(after, field, text),
            field,
            label,
        )
        for field, text in new_texts.items()
        if text != UNKNOWN
    ]
    texts += [
        FileDiff(old_files[field], "", _lines(before, field, text), [], field, label)
        for field, text in old_texts.items()
        if field not in kept
    ]
    # A callback that moved is named by its new file on both sides, so that the move shows in the settings.
    old_settings = (
        with_values(was.fields, old_files | {f: new_files[to] for f, to in kept.items()}) if was else {}
    )
    new_settings = with_values(now.fields, new_files) if now else {}
    old_path, new_path = (part.settings_file if part else "" for part in (was, now))
    old_lines, new_lines = (
        settings_lines(settings, new_path or old_path, part.own_files, home.own_files if home else None)
        if part
        else []
        for part, settings in ((before, old_settings), (after, new_settings))
    )
    settings_file = FileDiff(old_path, new_path, old_lines, new_lines, label=label)
    return PartDiff(before, after, old_settings, new_settings, settings_file, texts)


def _lines(part: Part | None, field: FieldPath, text: str) -> list[Line]:
    """A text that a team wrote among its settings has the lines of that file."""
    if not (part and (own := part.own_files) and own.texts.get(field) == own.settings):
        return text_lines(text)
    is_one_line = own.settings.endswith(".json") or "\n" not in text
    return [
        line._replace(number=own.line_of(field) + (0 if is_one_line else line.number))
        for line in text_lines(text)
    ]


def _beside(part: Part, home: Part) -> Part:
    """Gives a part the file names that the same resource has in a folder."""
    assert home.own_files
    texts = {field: file for field, file in home.own_files.texts.items() if field not in home.texts()}
    texts |= {to: home.text_file(field) for field, to in _kept_texts(home, part)}
    return replace(part, own_files=home.own_files._replace(texts=texts))


def _kept_texts(old: Part, new: Part) -> Iterator[tuple[FieldPath, FieldPath]]:
    """The field of each long text that both have, on each side. A callback may have moved in its list."""
    remaining = new.texts()
    for field in old.texts():
        now = field
        if field[1:] and isinstance(field[1], int):
            key = str(field[0])
            moves = dict(paired_members(old.fields[key], new.fields.get(key) or []))
            now = () if (to := moves.get(field[1])) is None else (key, to, *field[2:])
        if now in remaining:
            yield field, now
