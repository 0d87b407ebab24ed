"""The snapshot format: a zip archive of a manifest and one JSON file for each resource.

A member is named by its resource's path under the app, and has the API's fields.

- `evaluationRuns/`: the run, its previous comparable run, and the counts of other recent runs.
- `evaluations/`: the app's evaluations, each of the run's results, and those of the previous run that a comparison
  needs.
- `conversations/`: those that explain a failure, and the samples that time turns and tell their cost.
- `states/RUN.json`: the app as that run saw it, in the shape of a version's `snapshot`. `RUN.preceding.json` is the
  version before a run that had no earlier one, and `RUN.earliest.json` a state in doubt, as a baseline.
- `changelogs/`: the edits of the 30 days before the run, and any earlier ones that the diagnosis reads.
- `app.json`, `agents/`, `tools/` and others: names, which agent holds which tool, and the evaluation settings.

Version 1 lacks `states/` and the conversations' spans, so its edits come from its changelog.
"""

import zlib
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import Field, ValidationError
from pydantic_core import from_json, to_json

from ces_mcp import names
from ces_mcp.api.replies import decode
from ces_mcp.domain.secrets import hide_secrets
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json, Report
from ces_mcp.version import __version__

FORMAT, VERSION = "ces-mcp-snapshot", 2
MANIFEST = "manifest.json"
SAVED_STATE = names.APP.child("state of the app", "states")
"""Ours, and no resource of Google's: the app as a run saw it."""
MAX_MEMBER_BYTES = 64 * 2**20
MAX_BYTES = 2 * 2**30
MAX_MEMBERS = 200_000
# They are many and large, and each is fetched only once, so they go straight to the file.
_STREAMED = (names.RESULT, names.CONVERSATION)


class Manifest(Report):
    format: Literal["ces-mcp-snapshot"]
    version: int
    written_by: str
    run: str
    complete: bool
    lacking: list[str] = Field(default_factory=list)
    origin: str = ""
    """Where the data came from, unless from Google."""
    redacted: bool = False
    collections: list[str]
    """Those that could be listed. Of any other, the snapshot cannot tell what exists."""
    changelog: list[tuple[str, str]]
    """The intervals of time for which it holds every edit to the app."""


def member_of(name: str) -> str:
    return "app.json" if names.APP.matches(name) else f"{names.in_app(name)}.json"


def _collection_of(member: str) -> str:
    return names.APP.collection if member == "app.json" else member.rpartition("/")[0].rpartition("/")[2]


class SnapshotWriter:
    def __init__(self, path: Path) -> None:
        self._archive = ZipFile(path, "w", ZIP_DEFLATED)
        self._held: dict[str, bytes] = {}
        self._written: set[str] = set()
        self.collections: set[str] = set()

    def add(self, name: str, resource: Json) -> None:
        member = member_of(name)
        if member in self._written or not all(map(names.is_id, member.split("/"))):
            return
        if any(kind.matches(name) for kind in _STREAMED):
            self._written.add(member)
            self._write(member, resource)
        else:
            # It may be read again with other fields.
            known = from_json(self._held[member]) if member in self._held else {}
            self._held[member] = to_json(known | resource)

    def stored(self, name: str) -> Json | None:
        """Returns a result or a conversation that was added, so that it need not be fetched twice."""
        return decode(self._archive.read(member)) if (member := member_of(name)) in self._written else None

    def finish(
        self, run: str, lacking: list[str], origin: str, intervals: list[tuple[str, str]], *, redacted: bool
    ) -> Manifest:
        for member, content in sorted(self._held.items()):
            self._write(member, from_json(content))
        manifest = Manifest(
            format="ces-mcp-snapshot",
            version=VERSION,
            written_by=f"ces-mcp {__version__}",
            run=run,
            complete=not lacking,
            lacking=lacking,
            origin=origin,
            redacted=redacted,
            collections=sorted(self.collections),
            changelog=sorted(set(intervals)),
        )
        self._archive.writestr(MANIFEST, to_json(manifest.to_json(), indent=2))
        return manifest

    def close(self) -> None:
        self._archive.close()

    def _write(self, member: str, resource: Json) -> None:
        self._archive.writestr(member, to_json(resource))


class SnapshotReader:
    """Refuses a file that is cut, foreign, newer or too large, before any of its results is unpacked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._archive = ZipFile(path)
        except OSError as error:
            raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
        except (BadZipFile, ValueError, NotImplementedError):
            raise ArgumentError(
                f"{path} is not a whole zip archive, so it is no snapshot or was cut short. "
                "`ces-mcp snapshot RUN -o FILE` makes one."
            ) from None
        try:
            self.members = {member.filename: member for member in self._archive.infolist()}
            self.manifest = self._checked_manifest()
        except ArgumentError:
            self.close()
            raise

    def _checked_manifest(self) -> Manifest:
        sizes = [member.file_size for member in self.members.values()]
        if len(sizes) > MAX_MEMBERS or sum(sizes) > MAX_BYTES or max(sizes, default=0) > MAX_MEMBER_BYTES:
            raise ArgumentError(
                f"{self.path} unpacks past the limit for a snapshot: {MAX_BYTES // 2**30} GiB in {MAX_MEMBERS:,} "
                f"files of at most {MAX_MEMBER_BYTES // 2**20} MiB each."
            )
        found = self.read(MANIFEST) if MANIFEST in self.members else {}
        if found.get("format") != FORMAT:
            raise ArgumentError(
                f"{self.path} is a zip archive, but not a snapshot: it has no {MANIFEST} of ces-mcp's."
            )
        if isinstance(version := found.get("version"), int) and version > VERSION:
            raise ArgumentError(
                f"{self.path} is a snapshot of format version {version}, and this ces-mcp reads up to {VERSION}. "
                "Upgrade ces-mcp."
            )
        try:
            manifest = Manifest.model_validate(found)
        except ValidationError:
            raise self._damaged(MANIFEST) from None
        if not names.RUN.matches(manifest.run) or member_of(manifest.run) not in self.members:
            raise self._damaged("its run")
        return manifest

    def read(self, member: str) -> Json:
        info = self.members[member]
        # Only deflate unpacks a little at a time, so that a false size cannot exhaust memory.
        if info.compress_type not in (ZIP_DEFLATED, ZIP_STORED):
            raise self._damaged(member)
        try:
            with self._archive.open(info) as file:
                resource = decode(file.read(info.file_size + 1))
        except (BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError):
            raise self._damaged(member) from None
        # Earlier releases saved the keys that were typed into code and addresses.
        hide_secrets(resource, _collection_of(member))
        return resource

    def close(self) -> None:
        self._archive.close()

    def _damaged(self, what: str) -> ArgumentError:
        return ArgumentError(
            f"The snapshot {self.path} is damaged: {what} cannot be read. Save or fetch it again."
        )
