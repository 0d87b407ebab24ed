"""Giving a folder's files an app's changes, one definition at a time."""

from functools import cached_property

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits
from ces_mcp.domain.definitions.naming import display_name
from ces_mcp.jobs.suite.answers import SuiteChange, SuitePull
from ces_mcp.jobs.suite.drift import Drift, ListedDefinition
from ces_mcp.jobs.suite.plan import Write
from ces_mcp.jobs.suite.sides import ChangedSide, Divergence, Sides, members_of
from ces_mcp.jobs.suite.writing.rendering import render
from ces_mcp.jobs.suite.writing.rewriting import Patch, UneditableError, edited, has_comments
from ces_mcp.jobs.suite.writing.saving import Saver, replace_within
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.definitions import DATASETS, Definition, Key
from ces_mcp.sources.folder.documents import is_json
from ces_mcp.wording import counted, sentences


class Pull:
    def __init__(self, sides: Sides, *, force: bool, dry_run: bool) -> None:
        self._sides, self._suite, self._force, self._dry_run = sides, sides.suite, force, dry_run
        self._answer = SuitePull(
            headline="",
            complete=False,
            app=sides.index.app,
            folders=sides.suite.folders,
            unchanged=0,
            dry_run=dry_run,
        )
        self._taking: dict[Key, list[Divergence]] = {}
        self._staying: list[Divergence] = []
        self._left = len(sides.held)
        self.written: dict[Key, Json | None] = {}
        """What the folder had before, for each definition that was brought in."""
        new = (each for each in sides.only_in_app() if not sides.checkout.is_in_the_repository(each.key))
        for each in (*sides.divergences(), *new):
            self._decide(each)
        self._datasets = {
            key: sides.merged(key, (each for each in self._staying if each.in_folder))
            for key in sides.held
            if key[0] is names.DATASET
        }
        self._untouchable = {
            each.key for each in self._staying if each.side != "file"
        } - self._datasets.keys()

    def _decide(self, divergence: Divergence) -> None:
        answer, side = self._answer, divergence.side
        if not divergence.in_app:
            answer.only_in_folder.append(ListedDefinition.listed(divergence, self._sides))
            if side == "both" and not self._force:
                answer.conflicts.append(Drift.of(divergence, self._sides))
        elif self._force or side == "app" or (side == "unknown" and self._loses_nothing(divergence)):
            self._taking.setdefault(divergence.key, []).append(divergence)
        else:
            self._staying.append(divergence)
            (answer.kept if side == "file" else answer.conflicts).append(Drift.of(divergence, self._sides))

    def _loses_nothing(self, divergence: Divergence) -> bool:
        """Whether git holds each file that would be rewritten. An evaluation's file may put it in a dataset."""
        if not divergence.in_folder:
            return True
        key, claiming = divergence.key, members_of(divergence.in_folder) - members_of(divergence.in_app)
        keys = [key, *((names.EVALUATION, name) for name in claiming & self._sides.claims[key[1]])]
        own = filter(None, map(self._suite.definitions.get, keys))
        return all(each.form != "export" or each.key in self._sides.checkout.committed for each in own)

    @cached_property
    def _saver(self) -> Saver:
        return Saver(self._suite)

    def take(self, key: Key) -> None:
        """Brings the file of one of the app's definitions up to date."""
        self._left -= 1
        taking, definition = self._taking.get(key, []), self._suite.definitions.get(key)
        body = self._datasets.get(key) or self._sides.in_app[key]
        if definition and key not in self._untouchable:
            if not self._update(definition, body if taking else self._sides.in_folder[key], taking):
                return
        elif any(not each.in_folder for each in taking):
            self._answer.added.append(self._saver.add(key[0], body, dry_run=self._dry_run))
        for each in taking:
            # An edit that is thrown away by force is no earlier state, and its author may make it again.
            if not self._force:
                self.written[key] = each.in_folder
            elif each.side in ("app", "both"):
                self.written[key] = each.agreed
        lost = (each for each in taking if each.side != "app" and (each.in_folder or each.agreed))
        self._answer.replaced += [Drift.of(each, self._sides) for each in lost if self._force]

    def _update(self, definition: Definition, body: Json, taking: list[Divergence]) -> bool:
        """Returns whether the file now says what it should."""
        key, document = definition.key, definition.document
        if definition.kind is names.DATASET:
            body = body | {"evaluations": self._members(definition, body)}
        edits = definition_edits(self._sides.in_folder[key], body, definition.kind)
        datasets = [text for text in definition.datasets or () if self._is_member(key[1], text)]
        if not edits and datasets == (definition.datasets or []):
            self._answer.unchanged += all(each.key != key for each in self._staying)
            return True
        side = taking[0].side if taking else "app"
        if definition.form != "export":
            return self._refuse(definition, edits, side, "Its form is not rewritten: edit it by hand.")
        old, new = definition.body, body if edits else definition.body
        if definition.datasets:
            old, new = old | {DATASETS: definition.datasets}, new | {DATASETS: datasets}
        try:
            text = edited(document, [Patch((), old, new)])
        except UneditableError:
            if has_comments(document) and not self._force:
                return self._refuse(definition, edits, side, "Its comments would be lost: edit it by hand.")
            text = render(new, as_json=is_json(document.file))
        if not self._dry_run:
            replace_within(self._suite, document, text)
        self._answer.updated.append(document.file)
        return True

    def _refuse(
        self, definition: Definition, edits: list[DefinitionEdit], side: ChangedSide, why: str
    ) -> bool:
        key = definition.key
        write = Write(
            *key, self._sides.in_app[key], self._sides.held[key], edits, definition.document.file, side
        )
        self._answer.not_rewritten.append(SuiteChange.planned(write).model_copy(update={"error": why}))
        return False

    def _members(self, dataset: Definition, body: Json) -> list[str]:
        """The members that the dataset's file must list, in its order. The others name the dataset themselves."""
        members, texts = members_of(body), filter(None, dataset.body.get("evaluations", ()))
        listed = [display_name(self._sides.index, names.EVALUATION, text) for text in texts]
        unlisted = members.difference(listed, self._sides.claims[dataset.display_name])
        return [name for name in listed if name in members] + sorted(unlisted)

    def _is_member(self, evaluation: str, dataset: str) -> bool:
        key = names.DATASET, display_name(self._sides.index, names.DATASET, dataset)
        if key in self._datasets:
            return evaluation in members_of(self._datasets[key])
        # Unless it was once in the app, its file may be the next thing that the author writes.
        return key in self._suite.definitions or key not in self._sides.checkout.record.entries

    def answer(self) -> SuitePull:
        answer = self._answer
        added, updated = counted(len(answer.added), "file"), len(answer.updated)
        made = (
            f"Would add {added} and update {updated}"
            if self._dry_run
            else f"Added {added} and updated {updated}"
        )
        deleted = sum(each.side in ("app", "both") for each in answer.only_in_folder)
        checkout = self._sides.checkout
        answer.headline = sentences(
            f"{made}; {answer.unchanged} unchanged.",
            answer.on_conflicts,
            f"Kept {counted(len(answer.kept), 'change')} that only the folder has: push them, or prune."
            if answer.kept
            else "",
            f"{deleted} deleted in the app: remove their files to agree." if deleted else "",
            f"{len(answer.not_rewritten)} differ but were not rewritten." if answer.not_rewritten else "",
            f"For new files, pull the whole suite, {checkout.whole}." if checkout.is_part else "",
            f"{self._left} are left: pull again to go on." if self._left else "",
        )
        answer.complete, answer.skipped = not (self._left or answer.conflicts), self._suite.skipped
        return answer
