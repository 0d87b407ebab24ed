"""Where a suite stands on this machine: whether it is a part of a larger one, its record, and what git holds."""

import os
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.git import Git
from ces_mcp.jobs.suite.record import Pulled, Record
from ces_mcp.repository import Repository
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import Key
from ces_mcp.sources.folder.store import whole_repository
from ces_mcp.sources.folder.tree import COLLECTIONS, TOOLING

_LEVELS_NEARBY = 5


class Checkout:
    def __init__(self, suite: Suite, app: str, may_use: Callable[[Path], bool], sample: str = "") -> None:
        """It looks only in the folders that it `may_use`. `sample` names the copy of the sample app, if it is one."""
        self.suite, self.sample, self._may_use = suite, sample, may_use
        self._folder = Path(os.path.realpath(suite.tree.root))
        self._path = suite.path
        top = next(_above_in_the_layout(self._folder), self._folder)
        self.record = Record.covering(top if may_use(top) else self._folder, app, may_use)
        for folder in () if self.record.exists else suite.folders:
            self.record.take_over(Record(self._folder / folder, app))
        self.git = Git(self.record.home)
        self.is_part = top != self._path or any(self.is_elsewhere(key) for key in self.record.entries)
        self.whole = min(top, self.record.home, key=lambda folder: len(folder.parts))
        """The folder of the whole suite."""
        if not (suite.definitions or self.is_part):
            # Whoever empties a folder means to start again, and not to delete every test.
            self.record.exists, self.record.entries = False, {}

    def file_of(self, key: Key) -> str:
        """As the record names it."""
        definition = self.suite.definitions.get(key)
        file = definition and (self._folder / definition.document.file).relative_to(self.record.home)
        return file.as_posix() if file else ""

    def recorded_file(self, key: Key) -> PurePosixPath | None:
        """The file of this folder that the record has it from, if there is one."""
        entry = self.record.entries.get(key)
        if entry and entry.file and (file := self.record.home / entry.file).is_relative_to(self._folder):
            return PurePosixPath(file.relative_to(self._folder).as_posix())
        return None

    def is_elsewhere(self, key: Key) -> bool:
        """Whether the record has it from a file that is outside what was read."""
        file = self.record.home / self.record.entries[key].file
        return not file.is_relative_to(self._path) and file.is_file()

    @cached_property
    def committed(self) -> set[Key]:
        """The definitions whose files are as git's last commit has them."""
        files = {key: self.file_of(key) for key in self.suite.definitions}
        unchanged = self.git.unchanged(set(files.values()))
        return {key for key, file in files.items() if file in unchanged}

    def uncommitted_pulls(self, key: Key) -> list[Pulled]:
        """The pulls that no commit of this branch is known to hold, if git keeps the suite."""
        entry = self.record.entries.get(key)
        if not (entry and entry.pulls and self._is_in_git) or entry.blob in self.git.history:
            return []
        is_held = (
            each.blob in self.git.history or (not each.before and entry.file in self.git.history)
            for each in entry.pulls
        )
        return entry.pulls[max((n for n, held in enumerate(is_held, 1) if held), default=0) :]

    @cached_property
    def _is_in_git(self) -> bool:
        return not self.git.history.isdisjoint(map(self.file_of, self.suite.definitions))

    def claims_elsewhere(self, index: AppIndex) -> dict[str, set[str]]:
        """The members that a part's datasets get from the files of evaluations in the rest of the suite."""
        if self.is_part and self.suite.of_kind(names.DATASET) and self._may_use(self.whole):
            with suppress(ArgumentError):
                return Suite(self.whole, repository=Repository.at(self.whole)).claims(index)
        return {}

    @cached_property
    def repository(self) -> Suite | None:
        """The suite of the whole repository, if this is only some of its tests."""
        return whole_repository(self.suite, self._may_use)

    def is_in_the_repository(self, key: Key) -> bool:
        return bool(
            self.repository and (key in self.repository.definitions or key in self.repository.left_out)
        )

    def rest_of_the_suite(self, wanted: Set[Key]) -> Path | None:
        """A neighbour that defines any of these. One that also defines what this folder does is only a copy."""
        own = {key for key, each in self.suite.definitions.items() if each.form != "inline"}
        for neighbour in self._neighbours():
            with suppress(ArgumentError):
                held = Suite(neighbour).definitions
                if not wanted.isdisjoint(held) and own.isdisjoint(held):
                    return neighbour
        return None

    def _neighbours(self) -> Iterator[Path]:
        """What stands beside the folder, and beside those above it in its repository, suite or working directory."""
        chain = [self._path, *self._path.parents]
        repository = next((n for n, folder in enumerate(chain) if os.path.lexists(folder / ".git")), None)
        nearby = chain.index(Path.cwd()) if Path.cwd() in chain[:_LEVELS_NEARBY] else 1
        levels = max(nearby, 1) if repository is None else repository
        for own in chain[: max(levels, chain.index(self.whole))]:
            with suppress(OSError):
                for each in sorted(own.parent.iterdir()) if self._may_use(own.parent) else ():
                    if not (each == own or each.is_symlink() or each.name[0] == "." or each.name in TOOLING):
                        yield each


def _above_in_the_layout(folder: Path) -> Iterator[Path]:
    """The top of an export, if the folder is COLLECTION/F or one of its several collections."""
    if any((folder / name).is_dir() for name in COLLECTIONS):
        return
    if folder.parent.name in COLLECTIONS and any(each.stem == folder.name for each in folder.glob("*.*")):
        yield folder.parent.parent
    others = COLLECTIONS.keys() - {folder.name}
    if folder.name in COLLECTIONS and any((folder.parent / name).is_dir() for name in others):
        yield folder.parent
