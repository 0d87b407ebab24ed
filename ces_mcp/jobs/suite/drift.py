"""A definition on which a folder and an app have parted, as an answer shows it."""

from typing import Self

from pydantic import Field

from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits
from ces_mcp.domain.definitions.bodies import NOUNS
from ces_mcp.errors import quoted
from ces_mcp.jobs.suite.sides import ChangedSide, Divergence, Sides
from ces_mcp.models.base import Json, Report
from ces_mcp.wording import sentences, some

MAX_TEXT = 160
MAX_EDITS = 8


class ListedDefinition(Report):
    kind: str
    display_name: str
    file: str = ""
    side: ChangedSide | None = None
    """Where the definition was changed, added or deleted since the folder and the app last agreed."""

    @classmethod
    def listed(cls, divergence: Divergence, sides: Sides) -> "ListedDefinition":
        key = divergence.key
        return cls(kind=NOUNS[key[0]], display_name=key[1], file=sides.file_of(key), side=divergence.side)


class Drift(ListedDefinition):
    reason: str
    file_edits: list[DefinitionEdit] = Field(default_factory=list)
    app_edits: list[DefinitionEdit] = Field(default_factory=list)
    """`file_edits` and `app_edits` lead from what the folder and the app last agreed on."""
    edits: list[DefinitionEdit] = Field(default_factory=list)
    """The edits from the app's copy to the file, given only if no earlier agreement is known."""
    more_edits: int = 0
    last_updated_by: str = ""
    update_time: str = ""

    @classmethod
    def of(cls, divergence: Divergence, sides: Sides, why: str = "") -> "Drift":
        (key, _, in_folder, in_app, agreed), held = divergence, sides.held.get(divergence.key, {})

        def edits(old: Json | None, new: Json | None) -> list[DefinitionEdit]:
            return definition_edits(old, new, key[0]) if old and new else []

        return cls(
            **dict(ListedDefinition.listed(divergence, sides)),
            reason=sentences(_story(divergence), why),
            file_edits=edits(agreed, in_folder),
            app_edits=edits(agreed, in_app),
            edits=[] if agreed else edits(in_app, in_folder),
            last_updated_by=held.get("lastUpdatedBy", ""),
            update_time=held.get("updateTime", ""),
        )

    @property
    def in_short(self) -> str:
        edits = some([str(each.clipped(MAX_TEXT // 2)) for each in self.app_edits or self.edits], 2)
        author = self.last_updated_by and f"{self.last_updated_by} last wrote the app's copy."
        return sentences(f"{self.kind} {quoted(self.display_name)}: {self.reason}", author, edits)

    def clipped(self) -> Self:
        lists: dict[str, list[DefinitionEdit]] = {
            name: getattr(self, name) for name in ("file_edits", "app_edits", "edits")
        }
        shorter = {name: [each.clipped(MAX_TEXT) for each in own[:MAX_EDITS]] for name, own in lists.items()}
        more = sum(len(own[MAX_EDITS:]) for own in lists.values())
        return self.model_copy(update={**shorter, "more_edits": more})


def _story(divergence: Divergence) -> str:
    _, side, in_folder, in_app, agreed = divergence
    if side == "unknown":
        how = "The two differ" if in_folder and in_app else f"Only the {'app' if in_app else 'folder'} has it"
        return f"{how}, and there is no record of which side changed."
    deeds = [
        f"{'deleted' if not now else 'changed' if agreed else 'added'} in the {place}"
        for place, now, other in (("folder", in_folder, "app"), ("app", in_app, "file"))
        if side != other
    ]
    way_out = ""
    if not in_app and side != "file":
        way_out = "Remove its file, or push that with --force."
    elif not in_folder and side == "both":
        way_out = "Restore its file with git, and pull that with --force; or prune with --force."
    return sentences(f"It was {' and '.join(deeds)}.", way_out)
