"""The writes that would give an app a folder's changes, and what is left as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits, inputs_of
from ces_mcp.analysis.edits.deltas import aligned
from ces_mcp.domain.definitions.bodies import MODELS, NOUNS, fingerprint, meaning, writable_fields
from ces_mcp.domain.definitions.evaluation import MAX_EVALUATIONS
from ces_mcp.domain.definitions.naming import portable, resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.suite.drift import Drift
from ces_mcp.jobs.suite.pruning import used_by
from ces_mcp.jobs.suite.sides import ChangedSide, Divergence, Sides, in_order
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.sources.folder.definitions import Key

WriteAction = Literal["create", "update", "delete"]
_LIMITS = {names.EVALUATION: MAX_EVALUATIONS, names.DATASET: 100}
# A pipeline signs in as a service account, or as a workload of its own. What it wrote is in git.
_PIPELINE = re.compile(r".*\.gserviceaccount\.com|principal://.*/workloadIdentityPools/.*")


@dataclass(eq=False)
class Write:
    kind: Kind
    display_name: str
    wanted: Json | None
    """The portable body. There is none for a delete."""
    held: Json | None
    """The resource as the app has it, if it does."""
    edits: list[DefinitionEdit]
    file: str = ""
    side: ChangedSide = "file"

    @property
    def key(self) -> Key:
        return self.kind, self.display_name

    @property
    def action(self) -> WriteAction:
        return "delete" if self.wanted is None else "update" if self.held else "create"

    def body(self, index: AppIndex) -> Json:
        """An update sends only the top-level fields that differ, with None for one to clear."""
        model = MODELS[self.kind]
        body, dangling = resolved(model, self.wanted or {}, index)
        if dangling:
            raise ArgumentError(dangling[0].message)
        if not self.held:
            return body
        old, new = meaning(model, portable(model, self.held, index)), meaning(model, self.wanted or {})
        _keep_recordings(self.held, body)
        fields = writable_fields(self.kind)
        return {
            key: body.get(key) for key in fields if fingerprint(old.get(key)) != fingerprint(new.get(key))
        }


class Plan:
    def __init__(
        self, sides: Sides, prunable: Sequence[Divergence], scheduled: Mapping[Key, str], *, force: bool
    ) -> None:
        """The folder must have no errors. Raises ArgumentError if it cannot be pushed all the same.

        `scheduled` has the schedule that runs each evaluation or dataset.
        """
        self._sides, self._force = sides, force
        self._writes: dict[Key, Write] = {}
        self.conflicts: list[Drift] = []
        self.kept: list[Drift] = []
        self.replaced: list[Drift] = []
        self.of_unknown_author: list[Key] = []
        """The conflicts that knowing who last wrote the app's copy could settle."""
        doomed = []
        for each in prunable:
            if each.key in scheduled:
                self.kept.append(
                    Drift.of(each, sides, f"The schedule {quoted(scheduled[each.key])} runs it.")
                )
            elif self._may_overwrite(each):
                doomed.append(each)
            else:
                self._leave(each)
        leaving = {each.key[1] for each in doomed if each.key[0] is names.EVALUATION}
        found = list(sides.divergences(dict.fromkeys(sides.claimed_datasets - scheduled.keys(), leaving)))
        pruned = {each.key for each in prunable}
        self._change([each for each in found if each.key not in pruned])
        self._delete(doomed)
        self.writes = list(self._writes.values())
        self.unchanged = len(sides.in_folder.keys() - {each.key for each in found})
        self.only_in_app = [each for each in sides.only_in_app() if each.key not in pruned]
        self._check_limits()

    def _may_overwrite(self, divergence: Divergence) -> bool:
        if self._force or divergence.side == "file":
            return True
        held = self._sides.held.get(divergence.key)
        return divergence.side == "unknown" and (
            not held or bool(_PIPELINE.fullmatch(held.get("lastUpdatedBy", "")))
        )

    def _leave(self, divergence: Divergence) -> None:
        (self.kept if divergence.side == "app" else self.conflicts).append(Drift.of(divergence, self._sides))
        if divergence.side == "unknown" and divergence.key[0] is names.EXPECTATION:
            self.of_unknown_author.append(divergence.key)

    def _change(self, found: list[Divergence]) -> None:
        sides, taken = self._sides, []
        deleted = {each.key for each in found if not (each.in_app or self._may_overwrite(each))}
        for each in found:
            if not self._may_overwrite(each):
                self._leave(each)
            elif lacking := sorted(used_by(each.in_folder or {}) & deleted, key=in_order):
                why = f"It needs the {NOUNS[lacking[0][0]]} {quoted(lacking[0][1])}, which the app does not have."
                self.conflicts.append(Drift.of(each, sides, why))
                deleted |= set() if each.in_app else {each.key}
            else:
                taken.append(each)
                is_merged = each.key[0] is names.DATASET and each.in_app
                self._write(each, sides.merged(each.key, taken) if is_merged else each.in_folder)

    def _delete(self, doomed: list[Divergence]) -> None:
        """Google would leave the reference dangling, so nothing goes while something that stays uses it."""
        staying = self._sides.in_app | {key: write.wanted or {} for key, write in self._writes.items()}
        for kind in reversed(MODELS):
            users = {used: key for key, body in staying.items() for used in used_by(body)}
            for each in (each for each in doomed if each.key[0] is kind):
                if user := users.get(each.key):
                    why = f"The {NOUNS[user[0]]} {quoted(user[1])} still uses it."
                    self.kept.append(Drift.of(each, self._sides, why))
                else:
                    del staying[each.key]
                    self._write(each, None)

    def _write(self, divergence: Divergence, wanted: Json | None) -> None:
        key, side, _, in_app, _ = divergence
        if self._force and side != "file" and (in_app or side != "unknown"):
            self.replaced.append(Drift.of(divergence, self._sides))
        edits = definition_edits(in_app, wanted, key[0]) if in_app and wanted else []
        side = "both" if key in self._writes else side
        self._writes[key] = Write(
            *key, wanted, self._sides.held.get(key), edits, self._sides.file_of(key), side
        )

    def _check_limits(self) -> None:
        for kind, limit in _LIMITS.items():
            created = sum(write.kind is kind and write.action == "create" for write in self.writes)
            total = created + sum(key[0] is kind for key in self._sides.held)
            if created and total > limit:
                raise ArgumentError(
                    f"The app would hold {total:,} {NOUNS[kind]}s, and Google allows {limit:,}. Delete some "
                    "first: a push prunes last."
                )


def _keep_recordings(held: Json, body: Json) -> None:
    """A recorded turn's span leads to its audio, and no file holds it. It stays while the turn's inputs do."""
    recorded = [turn for turn in held.get("golden", {}).get("turns", ()) if "rootSpan" in turn]
    turns = body.get("golden", {}).get("turns", ())
    for i, j in aligned(recorded, turns, lambda turn: inputs_of(meaning(ces.EvaluationGoldenTurn, turn))):
        if i is not None and j is not None:
            turns[j]["rootSpan"] = recorded[i]["rootSpan"]
