"""A suite, or a whole exported app, as a store. It needs no app, credentials or network."""

import os
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.domain.definitions.naming import resolved
from ces_mcp.domain.definitions.references import messages_in
from ces_mcp.errors import ArgumentError, MissingError
from ces_mcp.journal import Journal
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.repository import Repository
from ces_mcp.sources.folder import exported_app
from ces_mcp.sources.folder.contents import FOLDER_APP, Suite
from ces_mcp.sources.folder.definitions import DATASETS
from ces_mcp.sources.folder.places import Places
from ces_mcp.sources.folder.sorting import OptIn
from ces_mcp.sources.reader import AppReader, Provenance
from ces_mcp.sources.source import Source
from ces_mcp.sources.stores import Listing, ListPage
from ces_mcp.sources.workspace import FilePath, Workspace


async def read_suite(
    workspace: Workspace, folder: FilePath, *, create: bool = False, include: Collection[OptIn] = ()
) -> Suite:
    """With `create`, a folder that does not exist yet is an empty one."""
    if not os.fspath(folder):
        raise ArgumentError("The folder's path is empty. For the working directory, give '.'.")
    path = workspace.local_path(os.fspath(folder))
    repository = Repository.at(path)
    return await run_sync(Suite, repository.folder if repository else path, create, repository, include)


def whole_repository(part: Suite, may_use: Callable[[Path], bool]) -> Suite | None:
    """The suite of the repository that this folder is in, unless the folder is another app's."""
    if not part.repository and (repository := Repository.around(part.path, may_use)):
        with suppress(ArgumentError):
            whole = Suite(repository.folder, repository=repository, include=part.include)
            return None if is_another_apps(part, repository, whole.places) else whole
    return None


def is_another_apps(part: Suite, repository: Repository, places: Places) -> bool:
    """Of a folder in the repository that has those places."""
    path = part.path / part.home if part.has_app else part.path
    within = PurePosixPath(path.relative_to(repository.root).as_posix())
    return places.is_of_another_app(within) or (part.has_app and within != places.home)


def folder_source(suite: Suite, journal: Journal) -> Source:
    store = FolderStore(suite)
    reader = AppReader(store, FOLDER_APP, journal, Provenance(f"Read from {suite.tree.root}."))
    return Source(reader, store.index)


class FolderStore:
    """A reference that does not resolve is left as it was written."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.index = suite.own_index(FOLDER_APP, (*exported_app.PARTS, *MODELS))

    def _resources(self, kind: Kind) -> dict[str, Json]:
        """By full name. A check reads only the parts, and must not pay for resolving every test."""
        return (self._definitions if kind in MODELS else self._parts).get(kind, {})

    @cached_property
    def _parts(self) -> dict[Kind, dict[str, Json]]:
        def whole(name: str, part: Json) -> Json:
            return exported_app.with_full_names(part, self.index) | {"name": name}

        held = {
            kind: {name: whole(name, each) for name, each in self._named(kind)} for kind in exported_app.PARTS
        }
        return held | {names.APP: {FOLDER_APP: whole(FOLDER_APP, self._suite.app.resource)}}

    @cached_property
    def _definitions(self) -> dict[Kind, dict[str, Json]]:
        held: dict[Kind, dict[str, Json]] = {kind: {} for kind in MODELS}
        for kind, model in MODELS.items():
            for name, given in self._named(kind):
                held[kind][name] = resolved(model, given, self.index)[0] | {"name": name}
                _close_holes(kind, held[kind][name])
        self._join(held[names.EVALUATION], held[names.DATASET])
        return held

    def _named(self, kind: Kind) -> list[tuple[str, Json]]:
        return [(f"{FOLDER_APP}/{each['name']}", each) for each in self._suite.resources(kind)]

    def _join(self, evaluations: dict[str, Json], datasets: dict[str, Json]) -> None:
        """Files may write a membership on either side, and the API shows it on both."""
        claims = self._suite.claims(self.index)
        for dataset in datasets.values():
            claimed = (
                name
                for name, each in evaluations.items()
                if each["displayName"] in claims[dataset["displayName"]]
            )
            dataset["evaluations"] = list(
                filter(None, dict.fromkeys([*dataset.get("evaluations", ()), *claimed]))
            )
            for name in evaluations.keys() & set(dataset["evaluations"]):
                evaluations[name].setdefault(DATASETS, []).append(dataset["name"])

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        if name not in self._resources(kind):
            raise MissingError(f"The folder does not hold this {kind.label}.")
        return self._resources(kind)[name]

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        return Listing(self._pages(kind, parent))

    async def _pages(self, kind: Kind, parent: str) -> AsyncGenerator[ListPage, None]:
        if kind is names.TOOLSET_TOOL:
            raise MissingError(
                f"The folder has no schema that names every tool of {self.index.label(parent)}."
            )
        yield ListPage(list(self._resources(kind).values()))


def _close_holes(kind: Kind, definition: Json) -> None:
    """An item that could not be read is None, so that the others keep their places in the file."""
    for _, message, _ in messages_in(MODELS[kind], definition):
        for items in (value for value in message.values() if isinstance(value, list)):
            items[:] = [item for item in items if item is not None]
