"""Where a suite stands on this machine: whether it is a part of a larger one, its record, and what git holds."""

import os
import subprocess
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ces_mcp.errors import ArgumentError
from ces_mcp.suite.contents import Suite
from ces_mcp.suite.definitions import Key
from ces_mcp.suite.record import Record
from ces_mcp.suite.tree import COLLECTIONS, TOOLING


class Checkout:
    def __init__(self, suite: Suite, app: str, may_use: Callable[[Path], bool], sample: str = "") -> None:
        """It looks only in the folders that it `may_use`. `sample` names the copy of the sample app, if it is one."""
        self.suite, self.sample, self._may_use = suite, sample, may_use
        self._folder = Path(os.path.realpath(suite.tree.root))
        self._path = self._folder / suite.tree.files[0] if suite.tree.is_one_file else self._folder
        top = next(filter(may_use, _above_in_the_layout(self._folder)), self._folder)
        self.record = Record.covering(top, app, may_use)
        self.is_part = top != self._path or any(self.is_elsewhere(key) for key in self.record.entries)
        if not (suite.definitions or self.is_part):
            # Whoever empties a folder means to start again, and not to delete every test.
            self.record.exists, self.record.entries = False, {}

    def file_of(self, key: Key) -> str:
        """As the record names it."""
        definition = self.suite.definitions.get(key)
        file = definition and (self._folder / definition.document.file).relative_to(self.record.home)
        return file.as_posix() if file else ""

    def is_elsewhere(self, key: Key) -> bool:
        """Whether the record has it from a file that is outside what was read."""
        file = self.record.home / self.record.entries[key].file
        return not file.is_relative_to(self._path) and file.is_file()

    def rest_of_the_suite(self, wanted: Set[Key]) -> Path | None:
        """A neighbour that defines any of these. One that also defines what this folder does is only a copy."""
        for neighbour in self._neighbours():
            with suppress(ArgumentError):
                held = Suite(neighbour).definitions
                own = (key for key, each in self.suite.definitions.items() if each.form != "inline")
                if not wanted.isdisjoint(held) and held.keys().isdisjoint(own):
                    return neighbour
        return None

    def _neighbours(self) -> Iterator[Path]:
        """What stands beside the folder and, within a repository, beside each folder above it."""
        chain = [self._path, *self._path.parents]
        steps = next((n for n, folder in enumerate(chain) if os.path.lexists(folder / ".git")), 1)
        for own in chain[:steps]:
            with suppress(OSError):
                for each in sorted(own.parent.iterdir()) if self._may_use(own.parent) else ():
                    if not (each == own or each.is_symlink() or each.name[0] == "." or each.name in TOOLING):
                        yield each

    @cached_property
    def committed(self) -> set[str]:
        """The files that are as git's last commit has them. There are none without git."""
        with suppress(OSError, subprocess.SubprocessError):
            rows = (row.partition("\t") for row in self._git("ls-tree", "-rz", "HEAD").split("\0"))
            blobs = {file: about.rpartition(" ")[2] for about, _, file in rows}
            own = list({each.document.file for each in self.suite.definitions.values()} & blobs.keys())
            # Unlike git's status, this sees an edit to a file that git was told to assume unchanged.
            paths = "".join(f"{self._folder / file}\n" for file in own)
            now = self._git("hash-object", "--stdin-paths", given=paths).split()
            return {file for file, blob in zip(own, now, strict=False) if blobs[file] == blob}
        return set()

    def _git(self, *arguments: str, given: str = "") -> str:
        done = subprocess.run(
            ["git", *arguments], cwd=self._folder, input=os.fsencode(given), capture_output=True, check=True
        )
        return os.fsdecode(done.stdout)


def _above_in_the_layout(folder: Path) -> Iterator[Path]:
    """The top of an export, if the folder is COLLECTION/F or one of its several collections."""
    if any((folder / name).is_dir() for name in COLLECTIONS):
        return
    if folder.parent.name in COLLECTIONS and any(each.stem == folder.name for each in folder.glob("*.*")):
        yield folder.parent.parent
    others = COLLECTIONS.keys() - {folder.name}
    if folder.name in COLLECTIONS and any((folder.parent / name).is_dir() for name in others):
        yield folder.parent
