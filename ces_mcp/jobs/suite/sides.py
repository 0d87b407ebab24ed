"""How a folder and an app differ, and on which side each change was made since they last agreed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import definition_edits
from ces_mcp.domain.definitions.bodies import MODELS, NOUNS
from ces_mcp.domain.definitions.naming import portable, resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.suite.checkout import Checkout
from ces_mcp.jobs.suite.record import Pulled
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.sources.folder.definitions import Definition, Key

_PULLS_KEPT = 5
ChangedSide = Literal["file", "app", "both", "unknown"]
"""Where a definition was changed. Without a record of the last agreement, that is unknown."""


class Divergence(NamedTuple):
    """One definition as each side has it, if it does. A dataset has one for each side that changed members."""

    key: Key
    side: ChangedSide
    in_folder: Json | None
    in_app: Json | None
    agreed: Json | None = None


class Sides:
    """The definitions of a folder and of an app, all with display names for references."""

    def __init__(self, checkout: Checkout, held: Mapping[Kind, list[Json]], index: AppIndex) -> None:
        self.checkout, self.suite, self.index, self._record = checkout, checkout.suite, index, checkout.record
        self.claims, self._claims_elsewhere = self.suite.claims(index), checkout.claims_elsewhere(index)
        self.held: dict[Key, Json] = {}
        for kind, resources in held.items():
            for resource in sorted(resources, key=lambda each: each.get("displayName", "")):
                key = kind, resource.get("displayName", "")
                if self.held.setdefault(key, resource) is not resource:
                    raise ArgumentError(
                        f"The app has several {NOUNS[kind]}s named {quoted(key[1])}. Rename all but one."
                    )
        for key, entry in list(self._record.entries.items()):
            # Each demo starts from the sample again, so what an earlier one was sent is yet to be pushed.
            if entry.sample and entry.sample != checkout.sample:
                del self._record.entries[key]
                if key in self.held:
                    self._record.note(key, self.in_app[key], file=entry.file)

    @cached_property
    def in_app(self) -> dict[Key, Json]:
        return {key: portable(MODELS[key[0]], resource, self.index) for key, resource in self.held.items()}

    @cached_property
    def in_folder(self) -> dict[Key, Json]:
        return {key: self._portable(definition) for key, definition in self.suite.definitions.items()}

    @property
    def claimed_datasets(self) -> set[Key]:
        """The datasets that the file of some evaluation names."""
        return {(names.DATASET, name) for name, members in self.claims.items() if members}

    def file_of(self, key: Key) -> str:
        return self.suite.definitions[key].document.file if key in self.suite.definitions else ""

    def dangling(self) -> list[str]:
        """The display names of the app's definitions that refer to something that it lacks."""
        return [
            name for (kind, name), body in self.in_app.items() if resolved(MODELS[kind], body, self.index)[1]
        ]

    def only_in_app(self) -> list[Divergence]:
        """A part of a suite cannot tell what the rest of it holds."""
        own = {*self.in_folder, *self.suite.left_out}
        strangers = () if self.checkout.is_part else (key for key in self.held if key not in own)
        return [self._whole(key, None) for key in strangers]

    def divergences(self, leaving: Mapping[Key, Collection[str]] | None = None) -> Iterator[Divergence]:
        """Yields how the app differs from what the folder defines or names.

        `leaving` has the members to take out of datasets that have no file.
        """
        for key in sorted({*self.in_folder, *self.held}, key=in_order):
            own = self.in_folder.get(key)
            if key[0] is names.DATASET and key in self.held:
                yield from self._memberships(key, (leaving or {}).get(key, ()))
            elif own and key[0] is names.DATASET:
                yield self._whole(key, with_members(own, members_of(own) | self.claims[key[1]]))
            elif own and not are_alike(key, own, self.in_app.get(key)):
                yield self._whole(key, own)

    def merged(self, key: Key, from_the_folder: Iterable[Divergence]) -> Json:
        """Returns one of the app's datasets, with the folder's side of each of these divergences."""
        members = members_of(self.in_app[key])
        for each in from_the_folder:
            members ^= members_of(each.in_folder) ^ members_of(each.in_app) if each.key == key else set()
        return with_members(self.in_app[key], members)

    def remember(self, pushed: Mapping[Key, Json | None], pulled: Mapping[Key, Json | None]) -> None:
        """Records whatever the two now agree on.

        `pushed` has Google's reply to each write, and `pulled` what the folder had before each of its own.
        """
        record, checkout = self._record, self.checkout
        blobs = checkout.git.blobs({checkout.file_of(key) for key in self.in_folder})
        for key in sorted({*record.entries, *self.in_folder, *self.held}, key=in_order):
            if body := self._agreement(key, pushed.get(key)):
                entry = dict(record.entries.get(key, ()))
                if file := checkout.file_of(key):
                    entry["file"] = file
                # A dataset's members are agreed on one by one, and its file only once all are.
                if file and not (key[0] is names.DATASET and any(self._memberships(key, ()))):
                    entry["blob"] = blobs.get(file, "")
                if key in pushed:
                    entry["sample"] = checkout.sample
                if key in pulled:
                    pull = Pulled(before=pulled[key], blob=blobs.get(file, ""))
                    entry["pulls"] = [*entry.get("pulls", ()), pull][-_PULLS_KEPT:]
                record.note(key, **entry | {"body": body})
            elif key in self.held and not record.exists:
                record.note(key, None)
            elif not (key in self.held or key in self.in_folder or checkout.is_part):
                del record.entries[key]
        record.is_whole |= not checkout.is_part
        record.save()

    def _agreement(self, key: Key, written: Json | None) -> Json | None:
        if key[0] is not names.DATASET:
            theirs = self.in_app.get(key)
            if key in self.in_folder and are_alike(key, self.in_folder[key], theirs):
                return theirs
            return written and portable(MODELS[key[0]], written, self.index)
        if key not in self.held:
            return None
        says, theirs = self._say_on(key), self.in_app[key]
        settled = {member for member, belongs in says.items() if belongs == (member in members_of(theirs))}
        is_whole = key in self.in_folder or bool(says and not self.checkout.is_part)
        if not (self._agreed(key) or (is_whole and (self._is_known(key) or len(settled) == len(says)))):
            return None
        return with_members(theirs, members_of(self._agreed(key)) - settled | members_of(theirs) & settled)

    def _whole(self, key: Key, own: Json | None) -> Divergence:
        theirs = self.in_app.get(key)
        if not self._is_known(key):
            return Divergence(key, "unknown", own, theirs)
        # What never had a file here cannot have been deleted here.
        agreed = self._agreed(key) if key in self._record.entries and self._record.entries[key].file else None
        if not are_alike(key, own, agreed):
            undone = (
                each for each in self.checkout.uncommitted_pulls(key) if _undoes(key, own, agreed, each)
            )
            agreed = next((each.before for each in undone), agreed)
        side: ChangedSide = (
            "app" if are_alike(key, own, agreed) else "file" if are_alike(key, theirs, agreed) else "both"
        )
        return Divergence(key, side, own, theirs, agreed)

    def _memberships(self, key: Key, leaving: Collection[str]) -> Iterator[Divergence]:
        """Each member is merged by itself, so two people can add to one dataset."""
        theirs, members, agreed = (
            self.in_app[key],
            members_of(self.in_app[key]),
            members_of(self._agreed(key)),
        )
        says = dict.fromkeys(leaving, False) | self._say_on(key)
        differing = {member for member, belongs in says.items() if belongs != (member in members)}
        changed: dict[ChangedSide, set[str]]
        if self._is_known(key):
            pulls = self.checkout.uncommitted_pulls(key) if differing else []
            earlier = [agreed, *(members_of(each.before) for each in pulls if each.before)]
            in_app = {
                member for member in differing if any(says[member] == (member in then) for then in earlier)
            }
            changed = {"file": differing - in_app, "app": in_app}
        else:
            # Nobody can have taken out a test that is new. Writing only those would make a pipeline the last author.
            are_new = all((names.EVALUATION, member) not in self.held for member in differing)
            changed = {"file" if are_new else "unknown": differing}
        for side, toggled in changed.items():
            if toggled:
                own = with_members(theirs, members ^ toggled)
                yield Divergence(key, side, own, theirs, {"file": theirs, "app": own}.get(side))

    def _say_on(self, dataset: Key) -> dict[str, bool]:
        """Whether each evaluation belongs in it, as far as the folder says: by its file, or by their own."""
        if dataset in self.in_folder:
            others = members_of(self.in_app[dataset]) | members_of(self._agreed(dataset))
            others -= self._claims_elsewhere.get(dataset[1], set())
        else:
            others = self._listing_their_datasets
        members = members_of(self.in_folder.get(dataset)) | self.claims[dataset[1]]
        return dict.fromkeys(others, False) | dict.fromkeys(members, True)

    @cached_property
    def _listing_their_datasets(self) -> set[str]:
        """Where no dataset has a file, an evaluation that lists its datasets lists them all."""
        if self.checkout.is_part or self.suite.of_kind(names.DATASET):
            return set()
        return {
            each.display_name for each in self.suite.of_kind(names.EVALUATION) if each.datasets is not None
        }

    def _is_known(self, key: Key) -> bool:
        """Whether the record tells what both had, even if that was nothing."""
        if key not in self._record.entries:
            return self._record.exists
        is_a_copy = key in self.in_folder and self.checkout.is_elsewhere(key)
        return self._record.entries[key].body is not None and not is_a_copy

    def _agreed(self, key: Key) -> Json | None:
        return self._record.entries[key].body if key in self._record.entries and self._is_known(key) else None

    def _portable(self, definition: Definition) -> Json:
        model = MODELS[definition.kind]
        return portable(model, resolved(model, definition.body, self.index)[0], self.index)


def _undoes(key: Key, own: Json | None, agreed: Json | None, pull: Pulled) -> bool:
    """Whether the folder lacks what the pull wrote, as it does after git's restore or on an older branch."""
    if not (own and agreed and pull.before):
        return not own
    back, made = (definition_edits(agreed, each, key[0]) for each in (pull.before, own))
    placeless = [edit.model_copy(update={"turn": None, "step": None}) for edit in (*back, *made)]
    return any(edit in placeless[len(back) :] for edit in placeless[: len(back)])


def in_order(key: Key) -> tuple[int, str]:
    return list(MODELS).index(key[0]), key[1]


def are_alike(key: Key, one: Json | None, other: Json | None) -> bool:
    return not definition_edits(one, other, key[0]) if one and other else one == other


def members_of(dataset: Json | None) -> set[str]:
    return set((dataset or {}).get("evaluations", ()))


def with_members(dataset: Json, members: Iterable[str]) -> Json:
    return dataset | {"evaluations": sorted(members)}
