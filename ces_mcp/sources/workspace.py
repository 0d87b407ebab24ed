"""The files that a caller may name."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal

from ces_mcp import names
from ces_mcp.errors import RefusedError, quoted
from ces_mcp.sources.resolver import is_latest
from ces_mcp.sources.snapshot_file import SnapshotReader

TransportName = Literal["cli", "stdio", "http"]
"""The transport "cli" is whoever runs the process: a command, or a Python program."""
FilePath = str | os.PathLike[str]
RunName = str | os.PathLike[str]
"""A run's full name, id, display name, `latest` or `latest:DATASET`; or the path of a snapshot."""

_FILE_ENDINGS = (".zip", ".gz", ".snapshot", ".json", ".jsonl")


class Workspace:
    def __init__(self, transport: TransportName, file_root: Path | None) -> None:
        self.transport, self._file_root = transport, file_root
        self._open = ExitStack()

    def open_snapshot(self, path: Path) -> SnapshotReader:
        return self._open.enter_context(closing(SnapshotReader(path)))

    def close(self) -> None:
        self._open.close()

    def snapshot_path(self, text: RunName) -> Path | None:
        if not isinstance(text, str):
            return Path(text)
        if self.transport != "cli" or is_latest(text) or names.is_full(text) or names.is_address(text):
            return None
        # A file that is missing must not be reported as an unknown run.
        is_path = os.path.isfile(text) or text.endswith(_FILE_ENDINGS) or text.startswith(("/", "./", "../"))  # noqa: PTH113
        return Path(text) if is_path else None

    def local_path(self, given: str) -> Path:
        """A path that the caller may use: any at a terminal, one in the allowed folders on stdio, none over HTTP."""
        if self.transport == "cli":
            return Path(given)
        if self.transport == "http":
            raise RefusedError("A path is refused over HTTP, where it would name the server's files.")
        roots = self._roots
        # Links are resolved first, so one that leads out is outside. Path.resolve would raise on a loop.
        candidates = [Path(os.path.realpath(root / os.path.expanduser(given))) for root in roots]  # noqa: PTH111
        path = next(filter(os.path.exists, candidates), candidates[0])
        if not self.may_use(path):
            raise RefusedError(
                f"{quoted(given)} is outside {' and '.join(map(str, roots))}. Move it there, or start ces-mcp "
                "with --file-root FOLDER."
            )
        return path

    def may_use(self, path: Path) -> bool:
        """`path` has its links resolved."""
        return self.transport == "cli" or any(map(path.is_relative_to, self._roots))

    @property
    def _roots(self) -> list[Path]:
        return [root.resolve() for root in (Path.cwd(), self._file_root) if root]
