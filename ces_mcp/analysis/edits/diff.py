"""The files that differ between two states of the app."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from ces_mcp.analysis.edits.counterparts import only_edits, paired_members, paired_parts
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


@dataclass(frozen=True, eq=False)
class FileDiff:
    old_path: str
    new_path: str
    """A path is empty on the side that lacks the file."""
    old: list[Line]
    new: list[Line]
    field: FieldPath = ()
    """The field whose text it holds. It is empty for a file of settings."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path

    @cached_property
    def blocks(self) -> list[Block]:
        return changed_blocks([line.text for line in self.old], [line.text for line in self.new])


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
    unread = before.unread | after.unread
    old, new = ([part for part in side.parts() if part.folder not in unread] for side in (before, after))
    pairs = list(paired_parts(old, new))
    renames = {was.label: now.label for was, now in pairs if was and now and was.label != now.label}
    found = (_part_diff(was, now, renames) for was, now in pairs)
    return sorted((each for each in found if each.files), key=lambda each: each.settings.path)


def _part_diff(before: Part | None, after: Part | None, renames: Mapping[str, str]) -> PartDiff:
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
    texts = [
        FileDiff(
            old_files.get(sources.get(field, ()), ""),
            new_files[field],
            text_lines(old_texts.get(sources.get(field, ()), "")),
            text_lines(text),
            field,
        )
        for field, text in new_texts.items()
        if text != UNKNOWN
    ]
    texts += [
        FileDiff(old_files[field], "", text_lines(text), [], field)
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
        settings_lines(settings, new_path or old_path, part.own_files.line_of if part.own_files else None)
        if part
        else []
        for part, settings in ((before, old_settings), (after, new_settings))
    )
    settings_file = FileDiff(old_path, new_path, old_lines, new_lines)
    return PartDiff(before, after, old_settings, new_settings, settings_file, texts)


def _beside(part: Part, home: Part) -> Part:
    """Gives a part the file names that the same resource has in a folder."""
    assert home.own_files
    old, new = (home, part)
    texts = {to: home.text_file(field) for field, to in _kept_texts(old, new)}
    return replace(part, own_files=home.own_files._replace(texts=texts))


def _kept_texts(old: Part, new: Part) -> Iterator[tuple[FieldPath, FieldPath]]:
    """The field of each long text that both have, on each side. A callback may have moved in its list."""
    remaining = new.texts()
    for field in old.texts():
        key, place, *rest = (*field, "")
        now: FieldPath = field
        if isinstance(place, int):
            moves = dict(paired_members(old.fields[str(key)], new.fields.get(str(key)) or []))
            now = () if (to := moves.get(place)) is None else (key, to, *rest[:-1])
        if now in remaining:
            yield field, now
