"""Loads the CSV that a caller gave, as text or as a path."""

import asyncio
import sys
from pathlib import Path

from ces_mcp.errors import ArgumentError, RefusedError, quoted
from ces_mcp.sources.spreadsheet.problems import MAX_BYTES
from ces_mcp.sources.workspace import Workspace


async def load_csv(workspace: Workspace, csv: str | None, path: str) -> bytes | str:
    if not path and csv is not None:
        return csv
    if not path or csv:
        raise ArgumentError("Give either csv (the text) or path.")
    if workspace.transport == "http":
        raise RefusedError(
            "path is refused over HTTP, where it would name the server's files. Send the text as csv."
        )
    return await asyncio.to_thread(_read, workspace, path)


def _read(workspace: Workspace, given: str) -> bytes:
    """One byte past the limit is enough for the reader to refuse it."""
    at_terminal = workspace.transport == "cli"
    if at_terminal and given == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        path = Path(given) if at_terminal else _regular(workspace.local_path(given))
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {quoted(given)}: {error.strerror}.") from None
    except ValueError:
        raise ArgumentError(f"{quoted(given)} is not a file name.") from None


def _regular(path: Path) -> Path:
    """Opening a pipe would wait for ever."""
    if path.exists() and not path.is_file():
        raise ArgumentError(f"{quoted(path.name)} is not a regular file.")
    return path
