"""Writing a folder's files, at paths that no display name can lead out of it."""

import os
import re
from pathlib import PurePosixPath

from ces_mcp import files
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.writing.rendering import render
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import stand_in_id
from ces_mcp.sources.folder.documents import Document, UnreadableDocumentError, decode

_MAX_STEM = 80
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)


class Saver:
    def __init__(self, suite: Suite) -> None:
        if suite.tree.is_one_file:
            raise ArgumentError(f"{suite.tree.root / suite.tree.files[0]} is a file. Name a folder.")
        self._suite, self._as_json = suite, suite.uses_json
        entries = (*suite.tree.files, *suite.tree.links, *suite.tree.unlisted)
        # Some file systems ignore case, and a folder in git goes to all of them.
        self._taken = {str(path).casefold() for entry in entries for path in (entry, *entry.parents)}

    def add(self, kind: Kind, body: Json, *, dry_run: bool = False) -> str:
        """Writes a portable body to a new file in the export's layout, and returns its path in the folder."""
        folder, stem = self._suite.home / kind.collection, stem_of(body["displayName"])
        while str(folder / stem).casefold() in self._taken:
            stem += f"_{stand_in_id(body['displayName'])[:6]}"
        self._taken.add(str(folder / stem).casefold())
        file = folder / stem / f"{stem}.{'json' if self._as_json else 'yaml'}"
        if not dry_run:
            write_within(self._suite, file, render(body, as_json=self._as_json))
        return str(file)


def stem_of(display_name: str) -> str:
    """As in Google's export, and also safe on Windows and never hidden."""
    stem = re.sub(r"[^A-Za-z0-9_.-]|^\.|\.$", "_", display_name[:_MAX_STEM])
    return f"_{stem}" if _DEVICE.fullmatch(stem) or not stem else stem


def replace_within(suite: Suite, document: Document, text: str) -> None:
    """Reading an app takes a while, in which an editor may have saved the file."""
    file = PurePosixPath(document.file)
    try:
        is_as_read = decode((suite.tree.root / file).read_bytes()) == document.text
    except (OSError, UnreadableDocumentError):
        is_as_read = False
    if not is_as_read:
        raise ArgumentError(f"{suite.tree.root / file} has just changed, so it was not written. Try again.")
    write_within(suite, file, text)


def write_within(suite: Suite, file: PurePosixPath, text: str) -> None:
    root = suite.tree.root.resolve()
    if not suite.tree.is_one_file and os.path.realpath(root / file) != str(root / file):
        raise ArgumentError(f"Cannot write {suite.tree.root / file}: a link would lead it elsewhere.")
    files.check_writable(root / file)
    files.write(root / file, text)
