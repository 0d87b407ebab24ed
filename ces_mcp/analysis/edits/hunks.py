"""What the changelog's entries altered, sentence by sentence and member by member."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Any

from ces_mcp import names
from ces_mcp.analysis.edits.deltas import Positions, deltas
from ces_mcp.analysis.terms import rule_words, terms
from ces_mcp.domain.index import ROOT_AGENT, AppIndex
from ces_mcp.domain.redaction import MASK
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.values import ABSENT, canonical, texts_in
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import path_text
from ces_mcp.wording import as_text

_SET_BY_GOOGLE = (
    "etag",
    "updateTime",
    "createTime",
    "generatedSummary",
    "deploymentCount",
    "validationErrors",
)
# The number of a list's item ends no sentence, and a docstring's quotes are no part of one.
_SENTENCE_END = re.compile(r'\n|"""|(?<=[^\d\s][.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[。！？])')
_IDENTITIES = ("name", "toolset", "childAgent", "description")
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_NAME = re.compile(r"projects/[^/\s]+/locations/[^/\s]+/apps/[^/\s]+/\S+")


@dataclass(frozen=True)
class Hunk:
    path: FieldPath
    """The path is empty if the whole resource came or went."""
    removed: str = ""
    added: str = ""
    around: str = ""
    """The sentences on each side, or what names the list's member that changed."""

    @property
    def undone(self) -> "Hunk":
        return replace(self, removed=self.added, added=self.removed)

    @property
    def field(self) -> str:
        return path_text(self.path)

    @property
    def top_field(self) -> str:
        return str(self.path[0]) if self.path else ""

    @property
    def cannot_be_traced(self) -> bool:
        """Whether later entries cannot show that the hunk was undone, as when two passwords share a mark."""
        return not self.path or any(mark["new"] for mark in MARK.finditer(self.added))

    @cached_property
    def changes_a_rule(self) -> bool:
        return rule_words(self.removed) != rule_words(self.added)

    @cached_property
    def only_rewords(self) -> bool:
        """Whether the new text says much the same, with the same figures and no rule turned round."""
        old, new = terms(self.removed).keys(), terms(self.added).keys()
        if (
            self.changes_a_rule
            or not (old and new)
            or any(term[0].isdigit() or MASK.match(term) or MARK.match(term) for term in old ^ new)
        ):
            return False
        return 2 * len(old & new) >= max(len(old), len(new))


@dataclass(frozen=True)
class AppEdit:
    """One entry of the changelog, as hunks. Other resources are named in them by display name."""

    entry: Entry
    hunks: tuple[Hunk, ...]
    lasting: tuple[Hunk, ...]
    """The hunks that no later entry undid."""
    references: frozenset[str]
    """The names by which a finding may refer to the resource."""
    texts: tuple[str, ...]
    """The sentences of the resource after the edit."""


def edits_of(entries: Sequence[Entry], index: AppIndex, root_agent: str = "") -> list[AppEdit]:
    """`entries` are oldest first."""
    former = {entry.path: entry.label for entry in entries}

    def label(name: str) -> str:
        return index.label(name) or former.get(names.in_app(name)) or names.id_of(name)

    named = _without_recreations(
        [replace(e, old=_named(e.old, label), new=_named(e.new, label)) for e in entries]
    )
    histories: dict[str, list[Entry]] = {}
    for entry in named:
        histories.setdefault(entry.path or entry.type, []).append(entry)
    edits = []
    for history in histories.values():
        net = _units(_hunks_of(replace(history[-1], old=history[0].old))) if len(history) > 1 else None
        for entry in history:
            hunks = _hunks_of(entry)
            lasting = [hunk for hunk in hunks if net is None or hunk.cannot_be_traced or net & _units([hunk])]
            if len(history) > 1 and history[0].old is None and history[-1].action.casefold() == "delete":
                lasting = []
            is_root = bool(root_agent) and entry.path == names.in_app(root_agent)
            references = frozenset(filter(None, (entry.path, entry.label, ROOT_AGENT if is_root else "")))
            edits.append(
                AppEdit(entry, tuple(hunks), tuple(lasting), references, tuple(_sentences_in(entry.new)))
            )
    order = {entry.id: position for position, entry in enumerate(entries)}
    return sorted(edits, key=lambda edit: order[edit.entry.id])


def _named(value: Any, label: Callable[[str], str]) -> Any:
    """Returns the resource with display names for references, and without what Google keeps up by itself."""
    if isinstance(value, dict):
        return {key: _named(item, label) for key, item in value.items() if key not in _SET_BY_GOOGLE}
    if isinstance(value, list):
        return [_named(item, label) for item in value]
    return label(value) if isinstance(value, str) and _NAME.fullmatch(value) else value


def _without_recreations(entries: list[Entry]) -> list[Entry]:
    """An overwriting push deletes each resource and creates it again. The two entries are one update."""
    deleted: dict[tuple[str, str], Entry] = {}
    kept: dict[str, Entry] = {}
    for entry in entries:
        key = entry.collection, entry.label
        if entry.action.casefold() == "delete":
            deleted[key] = entry
        elif entry.old is None and (before := deleted.pop(key, None)) and before.old:
            del kept[before.id]
            entry = replace(entry, old=before.old, action="Update")
            if not _hunks_of(entry):
                continue
        kept[entry.id] = entry
    return list(kept.values())


def _hunks_of(entry: Entry) -> list[Hunk]:
    old, new = ({k: v for k, v in (side or {}).items() if k != "name"} for side in (entry.old, entry.new))
    if entry.old and entry.new:
        return list(_hunks_between(old, new))
    if entry.action.casefold() == "update" or not (old or new):
        return []
    return [Hunk((), " ".join(_sentences_in(old)), " ".join(_sentences_in(new)))]


def _hunks_between(old: Any, new: Any, within: FieldPath = (), around: str = "") -> Iterator[Hunk]:
    for steps, before, after, is_item in deltas(old, new, _pairs_in_any_order):
        path, context = (*within, *steps), _member_at(new, steps) or around
        is_one_sided = before is ABSENT or after is ABSENT
        before, after = (None if side is ABSENT else side for side in (before, after))
        kinds = {type(side) for side in (before, after) if side is not None}
        # A member of a list, or an object within a field, comes or goes as one thing.
        is_whole = is_item or (is_one_sided and len(path) > 1 and kinds == {dict} and before != {})
        if not is_whole and kinds == {str}:
            yield from _passages(sentences_of(before or ""), sentences_of(after or ""), path, context)
        elif not is_whole and kinds in ({dict}, {list}):
            empty = kinds.pop()()
            yield from _hunks_between(before or empty, after or empty, path, context)
        elif is_whole or not (before == after or (before in _EMPTY and after in _EMPTY)):
            yield Hunk(path, _shown(before), _shown(after), context)


def _pairs_in_any_order(old: list[Any], new: list[Any]) -> Iterator[Positions]:
    """Leaves out the members that are unchanged, even if they moved."""
    gone = [i for i, item in enumerate(old) if item not in new]
    for j, item in enumerate(new):
        if item not in old:
            twins = [i for i in gone if _identity(item) and _identity(old[i]) == _identity(item)]
            # In a list of one length, an object in the same place is taken for the same member, edited.
            if isinstance(item, dict) and len(old) == len(new) and j in gone and old[j] is not None:
                twins.append(j)
            yield gone.pop(gone.index(twins[0])) if twins else None, j
    yield from ((i, None) for i in gone)


def _member_at(value: Any, path: FieldPath) -> str:
    """Returns what names the innermost member of a list on that path, if one has a name."""
    name = ""
    for step in path:
        value = value[step] if isinstance(step, int) else value.get(step)
        name = (isinstance(step, int) and _identity(value)) or name
    return name


def _identity(member: Any) -> str:
    return next((str(member[key]) for key in _IDENTITIES if isinstance(member, dict) and member.get(key)), "")


def _passages(old: list[str], new: list[str], path: FieldPath, around: str) -> Iterator[Hunk]:
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            context = " ".join([around, *new[max(c - 2, 0) : c], *new[d : d + 1]]).strip()
            # A few sentences are one thought, but a long rewrite is several.
            blocks = [(" ".join(old[a:b]), " ".join(new[c:d]))]
            if max(b - a, d - c) > 3 or b - a == d - c:
                blocks = list(zip_longest(old[a:b], new[c:d], fillvalue=""))
            yield from (Hunk(path, removed, added, context) for removed, added in blocks)


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence]


def _sentences_in(value: Any) -> Iterator[str]:
    return (sentence for text in texts_in(value) for sentence in sentences_of(text))


def _shown(value: Any) -> str:
    return "" if value is None else as_text(canonical(value))


def _units(hunks: Sequence[Hunk]) -> set[tuple[str, str, str]]:
    """The sentences and members that came or went, to compare one entry's with the net change of many."""
    return {
        (hunk.top_field, sign, sentence)
        for hunk in hunks
        for sign, own, other in (("-", hunk.removed, hunk.added), ("+", hunk.added, hunk.removed))
        for sentence in set(sentences_of(own)) - set(sentences_of(other))
    }
