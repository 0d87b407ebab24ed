"""What a folder holds: its definitions, its app if it has one, and what in it could not be used."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import MODELS, NOUNS, fingerprint
from ces_mcp.domain.definitions.naming import display_name
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.repository import CONFIG, Repository
from ces_mcp.sources.folder import exported_app
from ces_mcp.sources.folder.definitions import Definition, Key, stand_in_id
from ces_mcp.sources.folder.documents import is_json, shown
from ces_mcp.sources.folder.exported_app import ExportedApp, add_operations
from ces_mcp.sources.folder.places import Places, places_in
from ces_mcp.sources.folder.sorting import OptIn, SortedFiles
from ces_mcp.sources.folder.tree import Tree
from ces_mcp.sources.folder.twins import join_twins

FOLDER_APP = "projects/local/locations/local/apps/folder"
"""An export does not say where its app was."""


class Suite:
    def __init__(
        self,
        path: Path,
        may_be_missing: bool = False,
        repository: Repository | None = None,
        include: Collection[OptIn] = (),
    ) -> None:
        """Reads the folder, or one file. A file that is wrong is a problem; a folder that is wrong raises.

        With a `repository`, the folder is its root.
        """
        self.repository, self.include = repository, include
        self.tree, self.places = places_in(repository) if repository else _places_of(path, may_be_missing)
        if len(self.places.rivals) > 1:
            where = f"Name one, here or as app_dir in {CONFIG}" if repository else "Name one"
            apps = ", ".join(map(shown, self.places.rivals))
            raise ArgumentError(f"{self.tree.root} holds several apps. {where}: {apps}.")
        if self.tree.is_one_file and self.places.has_app:
            raise ArgumentError(f"{path} is the app's own file. Name its folder.")
        self.home = self.places.home
        self.app = ExportedApp(self.tree, self.home, self.places.app_file)
        self.files = SortedFiles(self.tree, self.places, include, has_app=self.has_app)
        self.problems, self.skipped = self.files.problems, self.files.skipped
        """What keeps a file from being read whole, and what was passed over. `checks` finds the other problems."""
        self.definitions: dict[Key, Definition] = {}
        self.unnamed: list[Definition] = []
        """The definitions with no display name, or with one that is taken."""
        simulations = {each.key for each in self.files.simulations}
        # `cxas pull` leaves an export of each simulation that was pushed, and that must not run in its place.
        taken = [
            each
            for each in self.files.definitions
            if not (each.key in simulations and "milestones" in each.body.get("scenario", {}))
        ]
        self.left_out = simulations - {each.key for each in taken}
        """The simulations that were not included, and their expectations. The app may hold them all the same."""
        self._add(taken)

    @property
    def folders(self) -> list[str]:
        """Those of a repository that were read."""
        own = {self.home} if self.has_app else set()
        own |= {each for each in self.places.test_folders if not own or self.home not in each.parents}
        return sorted(shown(each) for each in own if self.repository and self.tree.holds(each))

    @property
    def path(self) -> Path:
        """The folder or the file that was read, with its links resolved."""
        return Path(os.path.realpath(self.tree.root)) / (self.tree.files[0] if self.tree.is_one_file else "")

    @property
    def has_app(self) -> bool:
        return bool(self.app.file or self.app.parts[names.AGENT])

    @property
    def uses_json(self) -> bool:
        files = [each.document.file for each in self.definitions.values() if each.form == "export"]
        return any(json for json, _ in Counter(map(is_json, files or [str(self.app.file)])).most_common(1))

    def of_kind(self, kind: Kind) -> list[Definition]:
        return [each for each in self.definitions.values() if each.kind is kind]

    def claims(self, index: AppIndex) -> dict[str, set[str]]:
        """The evaluations whose own files put them in a dataset, by the dataset. All are display names."""
        found = defaultdict(set)
        for evaluation in self.of_kind(names.EVALUATION):
            for text in evaluation.datasets or ():
                found[display_name(index, names.DATASET, text)].add(evaluation.display_name)
        return found

    def resources(self, kind: Kind) -> list[Json]:
        """Returns the bodies, with references as written. Each is named by a path, with its own id if it has one."""
        if kind in MODELS:
            return list(_named(kind, (each.as_exported for each in self.of_kind(kind))))
        return list(_named(kind, self.app.parts[kind]))

    def own_index(self, app: str = "", kinds: Iterable[Kind] = ()) -> AppIndex:
        """Indexes `kinds`, or else the kinds of which the folder must hold all that it refers to."""
        in_files = {each.kind for each in self.definitions.values() if each.form != "inline"}
        kinds = kinds or ((*exported_app.PARTS, *MODELS) if self.has_app else in_files)
        held = {kind: self.resources(kind) for kind in kinds}
        for kind, name in sorted(self.left_out, key=lambda key: key[1]):
            held.get(kind, []).append({"name": stand_in_id(name), "displayName": name})
        index = AppIndex(app, {kind: held[kind] for kind in held if kind is not names.AGENT})
        add_operations(index, held.get(names.TOOLSET, ()))
        if names.AGENT in held:
            index.add(names.AGENT, [exported_app.with_full_names(each, index) for each in held[names.AGENT]])
        return index

    def add_to(self, index: AppIndex, held: Mapping[Kind, Iterable[Json]]) -> None:
        """Makes the index know the definitions that an app holds, and those that only the folder has."""
        for kind, resources in held.items():
            there = {each.get("displayName"): each for each in resources}
            new = [
                {"name": stand_in_id(each.display_name), "displayName": each.display_name}
                for each in self.of_kind(kind)
                if each.display_name not in there
            ]
            index.add(kind, [*resources, *new])

    def _add(self, definitions: Iterable[Definition]) -> None:
        exports: dict[Key, Definition] = {}
        for new in definitions:
            first = self.definitions.setdefault(new.key, new) if new.display_name else None
            if first is new:
                continue
            forms = {first.form, new.form} if first else set()
            # Several evaluations may each spell out the same expectation.
            if first and "inline" in forms and _criteria(first) == _criteria(new):
                self.definitions[new.key] = first if new.form == "inline" else new
            elif (
                first
                and forms == {"scrapi", "export"}
                and not (new.key in exports or first.faults or new.faults)
            ):
                self.definitions[new.key], exports[new.key] = (
                    (first, new) if new.form == "export" else (new, first)
                )
            else:
                self._set_aside(new, first)
        index = self.own_index(FOLDER_APP, exported_app.PARTS) if exports and self.has_app else AppIndex()
        for key, export in exports.items():
            if problem := join_twins(self.definitions[key], export, index, self.definitions):
                self.problems.append(problem)

    def _set_aside(self, definition: Definition, namesake: Definition | None) -> None:
        self.unnamed.append(definition)
        if namesake:
            place = namesake.problem(("displayName",), "").place
            message = f"{place} has another {NOUNS[definition.kind]} named {quoted(definition.display_name)}."
            self.problems.append(definition.problem(("displayName",), message))


def _places_of(path: Path, may_be_missing: bool) -> tuple[Tree, Places]:
    return (tree := Tree(path, may_be_missing)), Places(tree, None)


def _criteria(expectation: Definition) -> str:
    return fingerprint(expectation.body.get("llmCriteria"))


def _named(kind: Kind, resources: Iterable[Json]) -> Iterator[Json]:
    taken = set()
    for resource in resources:
        id_ = names.id_of(resource.get("name", ""))
        while not names.is_id(id_) or id_ in taken:
            id_ = stand_in_id(id_ + resource["displayName"])
        taken.add(id_)
        yield resource | {"name": f"{kind.collection}/{id_}"}
