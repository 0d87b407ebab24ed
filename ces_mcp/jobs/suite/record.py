"""What a suite and an app both held when they last agreed. It belongs to one checkout, so git ignores it.

The file is `.ces-mcp/APP-HASH.json` in the suite's folder, one for each app, and `_Stored` is its format.
"""

import json
import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from ces_mcp import files, names
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.writing.saving import stem_of
from ces_mcp.models.base import Json, Report
from ces_mcp.sources.folder.definitions import Key
from ces_mcp.sources.folder.tree import COLLECTIONS

FOLDER = ".ces-mcp"
VERSION = 1
_IGNORE_ALL = "# ces-mcp keeps here what this checkout and each app last agreed on.\n*\n"


class Pulled(Report):
    """One change that a pull wrote to a file."""

    before: Json | None = None
    blob: str = ""
    """git's id for the file that it left."""


class Agreed(Report):
    collection: Literal["evaluations", "evaluationDatasets", "evaluationExpectations"]
    display_name: str
    file: str = ""
    """From the record's home. A dataset that evaluations only name has none."""
    body: Json | None = None
    """There is none if the app had it before the record began, and the two have not agreed on it since."""
    blob: str = ""
    pulls: list[Pulled] = Field(default_factory=list)
    """The last few, oldest first. They show when git has taken the file back to before a colleague's change."""
    sample: str = ""
    """The copy of the sample app that it was pushed to, under --demo."""


class _Stored(Report):
    version: int
    app: str
    whole: bool = False
    definitions: list[Agreed]


class Record:
    def __init__(self, home: Path, app: str) -> None:
        """`home` is the suite's folder. Raises ArgumentError if there is a record that cannot be read."""
        self.home = home
        # Two projects often have apps with one id.
        name = f"{stem_of(names.id_of(app))}-{sha256(app.encode()).hexdigest()[:8]}.json"
        self.path = home / FOLDER / name
        self.exists = os.path.lexists(self.path)
        self._saved = self._read() if self.exists else _Stored(version=VERSION, app=app, definitions=[])
        self.entries = {
            (COLLECTIONS[each.collection], each.display_name): each for each in self._saved.definitions
        }
        self.is_whole = self._saved.whole
        """Whether its home was ever taken as one suite, and not just as the place of a lone file."""

    @classmethod
    def covering(cls, folder: Path, app: str, may_use: Callable[[Path], bool]) -> "Record":
        """That of the outermost suite that this folder lies in, or else the folder's own."""
        above = (cls(each, app) for each in reversed(folder.parents) if may_use(each))
        return next((record for record in above if record.is_whole), None) or cls(folder, app)

    def take_over(self, inner: "Record") -> None:
        """Begins with what is on record for a folder within, which was a suite of its own until now."""
        within = inner.home.relative_to(self.home)
        for key, entry in inner.entries.items():
            if key not in self.entries or not self.entries[key].file:
                self.entries[key] = entry.model_copy(
                    update={"file": entry.file and (within / entry.file).as_posix()}
                )
        self.exists |= inner.exists

    def note(self, key: Key, body: Json | None, **more: object) -> None:
        fields = {"collection": key[0].collection, "display_name": key[1], "body": body}
        self.entries[key] = Agreed.model_validate(fields | more)

    def save(self) -> None:
        """Raises ArgumentError."""
        stored = self._saved.model_copy(
            update={"whole": self.is_whole, "definitions": list(self.entries.values())}
        )
        if stored == self._saved or not (stored.definitions or self._saved.definitions):
            return
        if os.path.realpath(self.path) != str(self.path):
            raise ArgumentError(f"Cannot write {self.path}: a link would lead it elsewhere.")
        files.check_writable(self.path)
        files.write(self.path.with_name(".gitignore"), _IGNORE_ALL)
        files.write(self.path, json.dumps(stored.to_json(), ensure_ascii=False) + "\n")

    def _read(self) -> _Stored:
        try:
            stored = json.loads(self.path.read_bytes())
            if isinstance(stored, dict) and stored.get("version", VERSION) != VERSION:
                raise ArgumentError(f"{self.path} was written by a later ces-mcp. Upgrade, or delete it.")
            return _Stored.model_validate(stored)
        except (OSError, ValueError, ValidationError, RecursionError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise ArgumentError(
                f"Cannot read {self.path}, the record of the last pull or push: {why}. Delete it to start afresh."
            ) from None
