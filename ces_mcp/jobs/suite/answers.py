"""What diff, push and pull answer."""

from collections.abc import Iterator
from typing import ClassVar, Literal, Self, get_args

from pydantic import Field

from ces_mcp.analysis.edits.definitions import DefinitionEdit
from ces_mcp.domain.answer import EXIT_FAILED, Answer
from ces_mcp.domain.definitions.bodies import NOUNS
from ces_mcp.jobs.suite.drift import MAX_EDITS, MAX_TEXT, Drift, ListedDefinition
from ces_mcp.jobs.suite.plan import Plan, Write, WriteAction
from ces_mcp.jobs.suite.sides import Sides
from ces_mcp.sources.folder.problems import FileProblem, Skipped
from ces_mcp.wording import clip, counted, sentences

WriteStatus = Literal["failed", "differs", "pending", "done"]
"""The statuses are in order, worst first. A write `differs` if Google took it, and holds something else."""


class SuiteChange(ListedDefinition):
    action: WriteAction
    status: WriteStatus | None = None
    """Only a push gives a status."""
    error: str = ""
    edits: list[DefinitionEdit] = Field(default_factory=list)
    """If the status is `differs`, these are the edits that Google did not make."""
    more_edits: int = 0
    last_updated_by: str = ""
    update_time: str = ""
    """The author and the time are those of the app's copy, before any push."""

    @classmethod
    def planned(cls, write: Write) -> "SuiteChange":
        return cls(
            kind=NOUNS[write.kind],
            display_name=write.display_name,
            file=write.file,
            side=write.side,
            action=write.action,
            edits=write.edits,
            last_updated_by=(write.held or {}).get("lastUpdatedBy", ""),
            update_time=(write.held or {}).get("updateTime", ""),
        )

    def clipped(self) -> Self:
        edits = [edit.clipped(MAX_TEXT) for edit in self.edits[:MAX_EDITS]]
        shorter = {"edits": edits, "more_edits": len(self.edits) - len(edits), "error": clip(self.error, 600)}
        return self.model_copy(update=shorter)


class _Merge(Answer):
    max_chars = 8000
    shares: ClassVar = {"conflicts": 1, "kept": 0.5, "replaced": 1, "skipped": 0.25}

    headline: str
    app: str
    folders: list[str] = Field(default_factory=list)
    """Those of a repository that were read."""
    conflicts: list[Drift] = Field(default_factory=list)
    """Nothing is written for a conflict, since that could lose an edit."""
    kept: list[Drift] = Field(default_factory=list)
    """What only the other side changed, and what a prune must spare."""
    replaced: list[Drift] = Field(default_factory=list)
    """What `force` overwrote, or would."""

    @property
    def on_conflicts(self) -> str:
        advice = "Merge by hand, then push that file with --force; or pull it with --force to take the app's."
        return (
            f"{counted(len(self.conflicts), 'conflict')}, where nothing is written. {advice}"
            if self.conflicts
            else ""
        )

    def _clipped(self, *fields: str) -> Self:
        lists = (*fields, "conflicts", "kept", "replaced")
        return self.model_copy(
            update={name: [each.clipped() for each in getattr(self, name)] for name in lists}
        )


class SuiteDiff(_Merge):
    shares: ClassVar = {**_Merge.shares, "changes": 1, "only_in_app": 0.5, "warnings": 0.25}

    creates: int
    updates: int
    deletes: int
    unchanged: int
    changes: list[SuiteChange] = Field(default_factory=list)
    only_in_app: list[ListedDefinition] = Field(default_factory=list)
    """These definitions have no file, and are left alone."""
    warnings: list[FileProblem] = Field(default_factory=list)
    skipped: list[Skipped] = Field(default_factory=list)

    @classmethod
    def planned(cls, plan: Plan, sides: Sides, warnings: list[FileProblem]) -> "SuiteDiff":
        creates, updates, deletes = (
            sum(w.action == action for w in plan.writes) for action in get_args(WriteAction)
        )
        diff = cls(
            headline="",
            app=sides.index.app,
            folders=sides.suite.folders,
            conflicts=plan.conflicts,
            kept=plan.kept,
            replaced=plan.replaced,
            creates=creates,
            updates=updates,
            deletes=deletes,
            unchanged=plan.unchanged,
            changes=list(map(SuiteChange.planned, plan.writes)),
            only_in_app=[ListedDefinition.listed(each, sides) for each in plan.only_in_app],
            warnings=warnings,
            skipped=sides.suite.skipped,
        )
        counts = (
            f"{creates} to create, {updates} to update, {deletes} to delete"
            if plan.writes
            else "Nothing to push"
        )
        diff.headline = sentences(f"{counts}; {plan.unchanged} unchanged.", diff.left)
        return diff

    @property
    def left(self) -> str:
        """What a push does not write, and what to do about it."""
        changed = sum(each.side == "app" for each in (*self.kept, *self.only_in_app))
        spared = sum(each.side != "app" for each in self.kept)
        return sentences(
            self.on_conflicts,
            f"Kept {counted(changed, 'change')} that only the app has: pull to get them." if changed else "",
            f"{spared} still in use, and not pruned." if spared else "",
        )

    def clippings(self) -> Iterator[Self]:
        yield self._clipped("changes")

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.conflicts or self.kept)

    @property
    def exit_code(self) -> int:
        return EXIT_FAILED if self.differs else 0


class SuitePush(SuiteDiff):
    shares: ClassVar = {**SuiteDiff.shares, "evaluations": 0.1}

    complete: bool
    """Whether there was no conflict, and every write was made and read back as written."""
    dry_run: bool = False
    done: int = 0
    evaluations: list[str] = Field(default_factory=list)
    """The full names of the folder's evaluations that the app now has."""

    @property
    def exit_code(self) -> int:
        return 0 if self.complete or (self.dry_run and not self.conflicts) else EXIT_FAILED


class SuitePull(_Merge):
    shares: ClassVar = {**_Merge.shares, "added": 1, "updated": 1, "not_rewritten": 1, "only_in_folder": 0.5}

    complete: bool
    """Whether there was no conflict, and time for every definition."""
    dry_run: bool = False
    unchanged: int
    added: list[str] = Field(default_factory=list)
    updated: list[str] = Field(default_factory=list)
    not_rewritten: list[SuiteChange] = Field(default_factory=list)
    """What differs in the app, but has a file that cannot be edited. The edits lead from the file to the app."""
    only_in_folder: list[ListedDefinition] = Field(default_factory=list)
    """A definition whose side is `app` or `both` was deleted in the app."""
    skipped: list[Skipped] = Field(default_factory=list)

    def clippings(self) -> Iterator[Self]:
        yield self._clipped("not_rewritten")

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else EXIT_FAILED
