"""Edits to the app as a comparison lists them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.hunks import Hunk
from ces_mcp.analysis.edits.suspects import Lead
from ces_mcp.domain.answer import clip_pair
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.models.base import Report
from ces_mcp.models.shape import path_text
from ces_mcp.wording import MAX_LABEL, clip

MAX_EDITS = 3
MAX_TEXT = 160
_NEARLY_AS_GOOD = 0.9


class ShownHunk(Report):
    field: str
    path: str = ""
    line: int = 0
    removed: str = ""
    added: str = ""

    @classmethod
    def of(cls, hunk: Hunk, limit: int = MAX_TEXT) -> "ShownHunk":
        removed, added = clip_pair(hunk.removed, hunk.added, limit)
        field = clip(path_text(hunk.field), MAX_LABEL)
        return cls(field=field, path=hunk.file.path, line=hunk.line, removed=removed, added=added)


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


def changes(edits: Edits, leads: Mapping[str, Sequence[Lead]]) -> list[AppChange]:
    """Lists the suspects, strongest first, and then the other edits, newest first.

    `leads` has the leads for each regression, by its label.
    """
    touched: dict[str, dict[str, Lead]] = defaultdict(dict)
    for label, found in leads.items():
        for lead in found:
            if lead.score >= found[0].score * _NEARLY_AS_GOOD:
                touched[edits.id_of(lead.hunk)].setdefault(label, lead)

    def strength(change: AppChange) -> tuple[int, float]:
        own = touched[change.id].values()
        return sum(lead.likely for lead in own), max((lead.score for lead in own), default=0)

    listed = []
    for entry, hunks, lasts in _made(edits):
        own = touched[entry.id]
        suspected = (edits.as_made(lead.hunk) for lead in own.values())
        listed.append(_change(entry, [*suspected, *hunks], list(own), undone=not lasts))
    return sorted(listed, key=strength)[::-1]


def _made(edits: Edits) -> Iterator[tuple[Entry, list[Hunk], bool]]:
    """Each entry with its hunks, and whether any lasted. A resource stands in for an entry that is not known."""
    lasting: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in edits.hunks:
        lasting[edits.id_of(hunk)].append(edits.as_made(hunk))
    for entry, hunks in edits.saves:
        yield entry, hunks, bool(lasting.pop(entry.id, None)) or not hunks or edits.lasted(hunks)
    for id_, hunks in lasting.items():
        within = hunks[0].within
        was, now = (within.after, within.before) if edits.are_rolled_back else (within.before, within.after)
        action = "Update" if was and now else "Create" if now else "Delete"
        yield Entry(id_, within.part.path, within.part.label, action=action), hunks, True


def _change(entry: Entry, hunks: list[Hunk], touches: list[str], *, undone: bool) -> AppChange:
    first: dict[tuple[str, str, str], Hunk] = {}
    for hunk in hunks:
        first.setdefault((hunk.file.path, hunk.removed, hunk.added), hunk)
    shown = [hunk for hunk in first.values() if hunk.field]
    return AppChange(
        subject=clip(entry.label, MAX_LABEL),
        type=entry.type,
        action=entry.action,
        description=clip(entry.description, MAX_TEXT),
        edits=list(map(ShownHunk.of, shown[:MAX_EDITS])),
        more_edits=len(shown[MAX_EDITS:]),
        undone=undone,
        touches=touches,
        author=entry.author,
        create_time=entry.create_time,
        id=entry.id,
    )
