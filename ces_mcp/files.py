"""Writing output files, so that a failure never costs the file that was there."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ces_mcp.errors import ArgumentError


def unless_dash(output: str | os.PathLike[str] | None) -> Path | None:
    """For a job that can print its file. A dash stands for standard output."""
    return Path(output) if output and os.fspath(output) != "-" else None


def check_writable(path: Path) -> None:
    """Before the work, which may be long and may be paid for."""
    if str(path) == "-":
        raise ArgumentError("Cannot write to -: standard output has this command's answer. Name a file.")
    try:
        if path.is_dir():
            raise ArgumentError(f"Cannot write {path}: it is a folder.")
        if path.exists() and not os.access(path, os.W_OK):
            raise ArgumentError(f"Cannot write {path}: it is read-only.")
        if not _is_stream(path):
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise cannot_write(path, error) from None


def check_replaceable(path: Path) -> None:
    if _is_stream(path):
        raise ArgumentError(f"Cannot write {path}: it must be a regular file.")


def check_outputs(paths: Mapping[str, Path]) -> None:
    """`paths` are by the flags that gave them."""
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ArgumentError(f"{' and '.join(paths)} must name different files.")
    for path in paths.values():
        check_writable(path)


def check_not_read(outputs: Iterable[Path], snapshots: Iterable[Path | None]) -> None:
    """A snapshot may be the only copy of its run."""
    read = {path.resolve() for path in snapshots if path}
    for path in outputs:
        if path.resolve() in read:
            raise ArgumentError(f"Cannot write {path}: it is the snapshot that is being read.")


def write(path: Path, text: str) -> None:
    try:
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(text.encode())
        else:
            replace_whole(path.resolve(), text.encode())
    except OSError as error:
        raise cannot_write(path, error) from None


def replace_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the file's place only if the block ends well and leaves it there."""
    check_replaceable(path)
    try:
        # A process that is killed leaves the folder behind. Hidden, it is no part of a suite.
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.resolve().parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            if draft.exists():
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                draft.replace(path.resolve())
    except OSError as error:
        raise cannot_write(path, error) from None


def _is_stream(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which must not be replaced even when it leads to a file."""
    return path.exists() and (not path.is_file() or path.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def cannot_write(path: Path, error: OSError) -> ArgumentError:
    return ArgumentError(f"Cannot write {path}: {error.strerror}.")
