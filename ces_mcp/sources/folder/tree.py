"""The files of a folder, read within limits and without following links."""

import json
import os
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.errors import ArgumentError
from ces_mcp.sources.folder.documents import MAX_FILE_BYTES, Document, UnreadableDocumentError, shown

MAX_ENTRIES = 20_000
MAX_FOLDER_BYTES = 128 * 2**20
COLLECTIONS = {kind.collection: kind for kind in MODELS}
_BEGINNING_BYTES = 16 * 2**10
TOOLING = ("node_modules", "__pycache__", "venv")
_TEMPORARY = re.compile(r"tmp[a-z0-9_]{8}")


class Tree:
    """Hidden files and folders, and those of package managers, are not part of it."""

    def __init__(
        self,
        path: Path,
        may_be_missing: bool = False,
        needed: Sequence[PurePosixPath] = (),
        *,
        only: bool = False,
    ) -> None:
        """`path` may also be one file. If some folders are `needed`, the rest is listed up to the limit, or not."""
        self.files: list[PurePosixPath] = []
        self.links: list[PurePosixPath] = []
        self.unlisted: dict[PurePosixPath, str] = {}
        """Why a folder within could not be listed."""
        self.is_whole = True
        self._bytes = 0
        try:
            self.is_one_file = path.is_file()
            self.root = path.parent if self.is_one_file else path
            if self.is_one_file:
                self.files.append(PurePosixPath(path.name))
            elif path.exists() or not may_be_missing:
                self._list(needed, only=only)
        except (OSError, ValueError) as error:
            raise ArgumentError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None

    def _list(self, needed: Sequence[PurePosixPath], *, only: bool) -> None:
        def is_needed(folder: PurePosixPath) -> bool:
            return not needed or any(
                folder.is_relative_to(each) or each.is_relative_to(folder) for each in needed
            )

        pending, count = deque([PurePosixPath()]), 0
        while pending:
            folder = pending.popleft()
            try:
                with os.scandir(self.root / folder) as listing:
                    entries = [entry for entry in listing if not entry.name.startswith(".")]
            except OSError as error:
                if not folder.parts:
                    raise
                self.unlisted[folder] = str(error.strerror)
                continue
            if (count := count + len(entries)) > MAX_ENTRIES:
                if not is_needed(folder):
                    self.is_whole = False
                    break
                raise ArgumentError(
                    f"{self.root} holds over {MAX_ENTRIES:,} files and folders. Name the one that holds the suite."
                )
            for entry in entries:
                if only and not is_needed(folder / entry.name):
                    continue
                if entry.is_symlink():
                    self.links.append(folder / entry.name)
                elif not entry.is_dir():
                    self.files.append(folder / entry.name)
                elif entry.name not in TOOLING or folder.name in COLLECTIONS:
                    inner = folder / entry.name
                    (pending.appendleft if is_needed(inner) else pending.append)(inner)
        listed = set(self.files)
        self.files = sorted(file for file in listed if not _is_left_over(file, listed))

    def holds(self, path: PurePosixPath) -> bool:
        """Whether it has that file, or a file in that folder."""
        return path in self._held

    @cached_property
    def _held(self) -> set[PurePosixPath]:
        return {
            *self.files,
            *(
                above
                for folder in {file.parent for file in self.files}
                for above in (folder, *folder.parents)
            ),
        }

    def beginning(self, file: PurePosixPath) -> str:
        """Returns enough of the file to tell its kind, or nothing if it cannot be read."""
        with suppress(OSError):
            if (self.root / file).is_file():
                with (self.root / file).open("rb") as stream:
                    start = stream.read(_BEGINNING_BYTES)
                return start.decode(json.detect_encoding(start), errors="replace")
        return ""

    def content(self, file: PurePosixPath) -> bytes:
        """Raises UnreadableDocumentError."""
        try:
            # A pipe would never end.
            if not (self.root / file).is_file():
                raise UnreadableDocumentError("This is not a regular file.")
            with (self.root / file).open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UnreadableDocumentError(f"It cannot be read: {error.strerror}.") from None
        if len(content) > MAX_FILE_BYTES:
            raise UnreadableDocumentError(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
        self._spend(len(content))
        return content

    def document(self, file: PurePosixPath) -> Document:
        """Raises UnreadableDocumentError."""
        content = self.content(file)
        document = Document.parse(shown(file), content)
        self._spend(max(document.size - len(content), 0))
        return document

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_FOLDER_BYTES:
            raise ArgumentError(
                f"The files in {self.root} are over the limit of {MAX_FOLDER_BYTES >> 20} MiB."
            )


def _is_left_over(file: PurePosixPath, files: set[PurePosixPath]) -> bool:
    """Whether it is the draft of a file in the folder above, from a write that was killed."""
    target = file.parent.parent / file.name
    is_new = file.stem == target.parent.name and target.parent.parent.name in COLLECTIONS
    return bool(_TEMPORARY.fullmatch(file.parent.name)) and (target in files or is_new)
