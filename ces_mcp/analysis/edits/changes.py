"""Edits to the app as a comparison lists them."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from ces_mcp.analysis.edits.hunks import AppEdit, Hunk
from ces_mcp.analysis.edits.suspects import Lead
from ces_mcp.domain.answer import clip_pair
from ces_mcp.models.base import Report
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import MAX_LABEL, clip

MAX_EDITS = 3
MAX_TEXT = 160
_NEARLY_AS_GOOD = 0.9


class ShownHunk(Report):
    field: str
    removed: str = ""
    added: str = ""

    @classmethod
    def of(cls, hunk: Hunk, limit: int = MAX_TEXT) -> "ShownHunk":
        removed, added = clip_pair(hunk.removed, hunk.added, limit)
        return cls(field=clip(hunk.field, MAX_LABEL), removed=removed, added=added)


class AppChange(Report):
    subject: str
    type: str = ""
    action: str = ""
    description: str = ""
    edits: list[ShownHunk] = Field(default_factory=list)
    more_edits: int = 0
    undone: bool = False
    """Whether later entries took back the whole change."""
    touches: list[str] = Field(default_factory=list)
    """The regressed evaluations for which it is the best suspect, or nearly: a lead, not a proof."""
    author: str = ""
    create_time: str = ""
    id: str


def changes(edits: Sequence[AppEdit], leads: Mapping[str, Sequence[Lead]]) -> list[AppChange]:
    """Lists the suspects, strongest first, and then the other edits, newest first.

    `leads` has the leads for each regression, by its label.
    """
    touched: dict[str, dict[str, Lead]] = {edit.entry.id: {} for edit in edits}
    for label, found in leads.items():
        for lead in found:
            if lead.score >= found[0].score * _NEARLY_AS_GOOD:
                touched[lead.edit.entry.id][label] = lead

    def strength(edit: AppEdit) -> tuple[int, float]:
        own = touched[edit.entry.id].values()
        return sum(lead.likely for lead in own), max((lead.score for lead in own), default=0)

    weakest_first = sorted(edits, key=strength)
    return [_change(edit, touched[edit.entry.id]) for edit in reversed(weakest_first)]


def _distinct(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Google copies a Python tool's docstring into its description, so one edit shows in both fields."""
    first: dict[tuple[FieldPath, str, str], Hunk] = {}
    for hunk in hunks:
        is_copy = hunk.path[-2:] == ("pythonFunction", "description")
        path = (*hunk.path[:-1], "pythonCode") if is_copy else hunk.path
        first.setdefault((path, hunk.removed, hunk.added), hunk)
    return [hunk for hunk in first.values() if hunk.path]


def _change(edit: AppEdit, leads: Mapping[str, Lead]) -> AppChange:
    entry = edit.entry
    hunks = _distinct([*(lead.hunk for lead in leads.values()), *edit.hunks])
    return AppChange(
        subject=clip(entry.label, MAX_LABEL),
        type=entry.type,
        action=entry.action,
        description=clip(entry.description, MAX_TEXT),
        edits=list(map(ShownHunk.of, hunks[:MAX_EDITS])),
        more_edits=len(hunks[MAX_EDITS:]),
        undone=bool(edit.hunks) and not edit.lasting,
        touches=list(leads),
        author=entry.author,
        create_time=entry.create_time,
        id=entry.id,
    )
