"""What changed between two states of the app, and which entry of the changelog made each change."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.edits.diff import PartDiff, diff
from ces_mcp.analysis.edits.hunks import Hunk
from ces_mcp.analysis.edits.setting_hunks import setting_hunks
from ces_mcp.analysis.edits.statements import sentences_of
from ces_mcp.analysis.edits.text_hunks import text_hunks
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.domain.states.state import State, Version, label_of


class Save(NamedTuple):
    """An entry of the changelog that changed something, and what it changed."""

    entry: Entry
    hunks: list[Hunk]


@dataclass(frozen=True, eq=False)
class Edits:
    """From the state of the app that passed to the one that failed."""

    before: State = field(default_factory=State)
    after: State = field(default_factory=State)
    entries: Sequence[Entry] = ()
    """Those between the two, oldest first, as far as they were read."""
    are_rolled_back: bool = False
    """Whether `after` is the older state, and so lacks the entries."""
    are_whole: bool = True
    """Whether no edit can have been missed."""
    since_version: Version | None = None
    """The version that `before` is, if it stands in for a run that passed."""

    @property
    def doubt(self) -> str:
        return self.before.doubt or self.after.doubt

    @cached_property
    def root_agent(self) -> str:
        """Its display name."""
        path = names.in_app(str(self.after.resources.get("", {}).get("rootAgent", "")))
        return label_of(path, self.after.resources.get(path, {})) if path else ""

    @cached_property
    def parts(self) -> list[PartDiff]:
        return diff(self.before, self.after)

    @cached_property
    def hunks(self) -> list[Hunk]:
        found = [hunk for part in self.parts for hunk in _hunks_of(part)]
        seen = {(hunk.part.label, hunk.field) for hunk in found}
        rotations = (hunk for save in self.saves for hunk in save.hunks if hunk.is_a_rotation)
        return found + [hunk for hunk in rotations if (hunk.part.label, hunk.field) not in seen]

    @cached_property
    def saves(self) -> list[Save]:
        """Oldest first."""
        labels = {**self.before.labels, **self.after.labels}
        labels |= {entry.path: entry.label for entry in self.entries}
        labels |= {
            p: label_of(p, each) for side in (self.before, self.after) for p, each in side.resources.items()
        }
        # A reference to a resource that an overwriting push renamed is no edit.
        labels |= {part.before.path: part.after.label for part in self.parts if part.before and part.after}
        empty, found = State(labels=labels), []
        for entry in _without_recreations(self.entries, self.parts):
            if not entry.is_told:
                found.append(Save(entry, []))
            elif parts := diff(empty.before([entry]), empty.ending([entry])):
                found.append(Save(entry, [hunk for part in parts for hunk in _hunks_of(part)]))
        return found

    @cached_property
    def credits(self) -> Mapping[Hunk, Entry]:
        """A hunk that no entry shows has no author: whoever saved a version need not have made its edits."""
        makers: dict[tuple[object, ...], Entry] = {}
        for entry, hunks in self.saves:
            makers |= {trace: entry for hunk in hunks for trace in _traces(hunk)}
        found = {}
        for hunk in self.hunks:
            made = (makers.get(trace) for trace in _traces(self.as_made(hunk)))
            if maker := next(filter(None, made), None):
                found[hunk] = maker
        return found

    @cached_property
    def hunk_counts(self) -> Mapping[PartDiff, int]:
        return Counter(hunk.within for hunk in self.hunks)

    def lasted(self, hunks: Sequence[Hunk]) -> bool:
        """Whether any of what an entry did is part of the net change."""
        return any(trace in self._net_traces for hunk in hunks for trace in _traces(hunk))

    @cached_property
    def _net_traces(self) -> set[tuple[object, ...]]:
        return {trace for hunk in self.hunks for trace in _traces(self.as_made(hunk))}

    def as_made(self, hunk: Hunk) -> Hunk:
        """From the older state to the newer, whichever of them failed."""
        return hunk.undone if self.are_rolled_back else hunk

    def id_of(self, hunk: Hunk) -> str:
        """That of its entry, or else a name for its resource."""
        entry, part = self.credits.get(hunk), hunk.part
        return entry.id if entry else f"{part.collection}/{part.label}" if part.collection else "app"


def _hunks_of(part: PartDiff) -> list[Hunk]:
    return [
        *setting_hunks(part),
        *(hunk for file in part.texts if file.blocks for hunk in text_hunks(part, file)),
    ]


def _traces(hunk: Hunk) -> Iterator[tuple[object, ...]]:
    """What a hunk of the net change shares with the one that made it, best first."""
    old, new = map(sentences_of, (hunk.removed, hunk.added))
    sides = [
        ("+", [each for each in new if each not in old]),
        ("-", [each for each in old if each not in new]),
    ]
    labels = dict.fromkeys(part.label for part in (hunk.within.after, hunk.within.before) if part)
    # Two callbacks may have had the same edit, and one may have moved in its list since.
    for field_ in dict.fromkeys((hunk.field, hunk.field[:1])):
        for sign, own in sides:
            for sentence in sorted(own, key=len, reverse=True):
                yield from ((hunk.part.collection, label, field_, sign, sentence) for label in labels)


def _without_recreations(entries: Sequence[Entry], parts: Sequence[PartDiff]) -> list[Entry]:
    """An overwriting push deletes each resource and creates it again. The two entries are one update."""
    renames = {(p.part.collection, p.before.label): p.after.label for p in parts if p.before and p.after}
    deleted: dict[tuple[str, str], Entry] = {}
    kept: dict[str, Entry] = {}
    for entry in entries:
        key = entry.collection, entry.label
        if entry.action.casefold() == "delete":
            deleted[key] = deleted[entry.collection, renames.get(key, entry.label)] = entry
        elif (
            entry.old is None
            and (before := deleted.pop(key, None))
            and before.old
            and kept.pop(before.id, None)
        ):
            entry = replace(entry, old=before.old, action="Update")
        kept[entry.id] = entry
    return list(kept.values())
