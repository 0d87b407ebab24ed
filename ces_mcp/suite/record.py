"""What a suite and an app both held when they last agreed. It belongs to one checkout, so git ignores it."""

import json
import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ces_mcp import files, names
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json, Report
from ces_mcp.suite.definitions import Key
from ces_mcp.suite.saving import stem_of
from ces_mcp.suite.tree import COLLECTIONS

FOLDER = ".ces-mcp"
VERSION = 1
_IGNORE_ALL = "# ces-mcp keeps here what this checkout and each app last agreed on.\n*\n"


class Agreed(Report):
    collection: Literal["evaluations", "evaluationDatasets", "evaluationExpectations"]
    display_name: str
    file: str = ""
    """From the record's home. A dataset that evaluations only name has none."""
    body: Json | None = None
    """There is none if the app had it before the record began, and the two have not agreed on it since."""
    sample: str = ""
    """The copy of the sample app that it was pushed to, under --demo."""


class _Stored(Report):
    version: int
    app: str
    definitions: list[Agreed]


class Record:
    def __init__(self, home: Path, app: str) -> None:
        """`home` is the suite's folder. Raises ArgumentError if there is a record that cannot be read."""
        self.home, self._app = home, app
        # Two projects often have apps with one id.
        name = f"{stem_of(names.id_of(app))}-{sha256(app.encode()).hexdigest()[:8]}.json"
        self.path = home / FOLDER / name
        self.exists = os.path.lexists(self.path)
        self.entries: dict[Key, Agreed] = self._read() if self.exists else {}
        self._saved = dict(self.entries) if self.exists else None

    @classmethod
    def covering(cls, folder: Path, app: str, may_use: Callable[[Path], bool]) -> "Record":
        """That of the outermost suite that has files in this folder, or else the folder's own."""
        for above in filter(may_use, reversed(folder.parents)):
            record = cls(above, app)
            if any((above / each.file).is_relative_to(folder) for each in record.entries.values()):
                return record
        return cls(folder, app)

    def note(self, key: Key, body: Json | None, file: str = "", sample: str = "") -> None:
        stored = {"collection": key[0].collection, "displayName": key[1], "file": file, "sample": sample}
        self.entries[key] = Agreed.model_validate(stored | {"body": body})

    def save(self) -> None:
        """Raises ArgumentError."""
        if self.entries == self._saved or not (self.exists or self.entries):
            return
        if os.path.realpath(self.path) != str(self.path):
            raise ArgumentError(f"Cannot write {self.path}: a link would lead it elsewhere.")
        files.check_writable(self.path)
        files.write(self.path.with_name(".gitignore"), _IGNORE_ALL)
        stored = _Stored(version=VERSION, app=self._app, definitions=list(self.entries.values()))
        files.write(self.path, json.dumps(stored.to_json(), ensure_ascii=False) + "\n")

    def _read(self) -> dict[Key, Agreed]:
        try:
            stored = json.loads(self.path.read_bytes())
            if isinstance(stored, dict) and stored.get("version", VERSION) != VERSION:
                raise ArgumentError(f"{self.path} was written by a later ces-mcp. Upgrade, or delete it.")
            listed = _Stored.model_validate(stored).definitions
        except (OSError, ValueError, ValidationError, RecursionError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise ArgumentError(
                f"Cannot read {self.path}, the record of the last pull or push: {why}. Delete it to start afresh."
            ) from None
        return {(COLLECTIONS[each.collection], each.display_name): each for each in listed}
