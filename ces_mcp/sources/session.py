"""What one question may read and do: its sources, its time, its access, and what it has to say on the way."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import anyio
import anyio.to_thread

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.client import Api
from ces_mcp.api.credentials import Credentials
from ces_mcp.domain.redaction import Redactor
from ces_mcp.errors import ArgumentError, CesMcpError, RefusedError, in_short, quoted
from ces_mcp.settings import SAMPLE_NOTICE, Settings
from ces_mcp.sources.live import LiveSource
from ces_mcp.sources.resolver import Resolver, is_latest
from ces_mcp.sources.runs.results import OpenRun
from ces_mcp.sources.search_apps import SearchApps
from ces_mcp.sources.snapshot import SnapshotSource
from ces_mcp.sources.snapshot_file import SnapshotReader
from ces_mcp.sources.source import Source

if TYPE_CHECKING:
    from ces_mcp.sources.folder.contents import Suite
    from ces_mcp.sources.folder.store import FolderSource

T = TypeVar("T")
FolderName = str | os.PathLike[str]
RunName = str | os.PathLike[str]
"""A run's full name, id, display name, `latest` or `latest:DATASET`; or the path of a snapshot."""
Progress = Callable[[float, float | None, str], Awaitable[None]]
"""(done, total, message)"""

_FILE_ENDINGS = (".zip", ".gz", ".snapshot", ".json", ".jsonl")


@dataclass(frozen=True)
class Caller:
    transport: Literal["cli", "stdio", "http"]
    """The transport "cli" is whoever runs the process: a command, or a Python program."""
    id: str = "local"
    credentials: Credentials | None = None
    """Used upstream in place of the server's own."""


class Session:
    def __init__(
        self,
        settings: Settings,
        api: Api,
        caller: Caller,
        on_progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
    ) -> None:
        self.settings = settings
        self.api = api
        self.caller = caller
        self.search_apps = SearchApps(api)
        self.resolver = Resolver(self.source, self.search_apps, settings)
        self.got_further = False
        """Whether this question has read anything that the next one need not read again."""
        self.sample = ""
        """Under --demo, an id for this copy of the sample app. The next process has a fresh one."""
        self._on_progress, self._on_message = on_progress, on_message
        self._sources: dict[str, Source] = {}
        self._files = ExitStack()

    def close(self) -> None:
        self._files.close()

    @contextmanager
    def redacting(self, wanted: bool) -> Iterator["Session"]:
        """Yields the session to read through, which masks personal details if that is wanted.

        Writes belong on this one, where names are also resolved. What it tells, warns of or raises is masked too.
        """
        if not wanted:
            yield self
            return
        redactor, say = Redactor(), self._on_message
        self._on_message = say and (lambda message: say(redactor.text(message)))
        masking = copy(self)
        masking.api, masking._sources = self.api.redacting(redactor), {}
        try:
            yield masking
        except CesMcpError as error:
            error.args = (redactor.text(str(error)),)
            raise
        self.api.warnings[:] = map(redactor.text, self.api.warnings)

    @property
    def origin(self) -> str:
        """Where the API's data comes from, unless from Google."""
        if self.settings.demo:
            return SAMPLE_NOTICE
        return self.settings.endpoint and f"Read from {self.settings.endpoint}, in place of Google's hosts."

    def require(self, effect: Effect, what: str) -> None:
        effect.require(self.settings, what)

    def source(self, app: str = "") -> Source:
        """The live app of that full name, or else the one that the question is about."""
        if not (app := app or self.resolver.app):
            raise ArgumentError("No app is named. Give one with --app (CES_MCP_APP), or use a full name.")
        if app not in self._sources:
            self._sources[app] = LiveSource(self, app)
        return self._sources[app]

    async def open_run(self, text: RunName) -> OpenRun:
        """Takes any name of a run. Whoever runs the process may also give the path of a snapshot."""
        if path := self.snapshot_path(text):
            reader = self._files.enter_context(closing(SnapshotReader(path, self.api.redactor)))
            source: Source = SnapshotSource(self, reader)
            if source.origin and source.origin != self.origin:
                self.tell(f"{path}: {source.origin}")
            return OpenRun(source, await source.run(reader.manifest.run))
        name = await self.resolver.resolve(os.fspath(text), names.RUN)
        source = self.source(names.parent_of(name))
        return OpenRun(source, await source.run(name))

    async def open_folder(self, folder: FolderName) -> "FolderSource":
        """A suite or a whole exported app, as a source."""
        from ces_mcp.sources.folder.store import FolderSource

        return FolderSource(self, await self.read_suite(folder))

    async def read_suite(self, folder: FolderName, *, create: bool = False) -> "Suite":
        """With `create`, a folder that does not exist yet is an empty one."""
        # Only a question about a folder should wait for the YAML parser's import.
        from ces_mcp.sources.folder.contents import Suite

        if not os.fspath(folder):
            raise ArgumentError("The folder's path is empty. For the working directory, give '.'.")
        return await anyio.to_thread.run_sync(Suite, self.local_path(os.fspath(folder)), create)

    def place(self, kind: names.Kind, *texts: RunName) -> None:
        """Makes short names resolve beside the first full name among these."""
        self.resolver.take_context((text, [kind]) for text in texts if isinstance(text, str))

    def snapshot_path(self, text: RunName) -> Path | None:
        if not isinstance(text, str):
            return Path(text)
        if self.caller.transport != "cli" or is_latest(text) or names.is_full(text) or names.is_address(text):
            return None
        # A file that is missing must not be reported as an unknown run.
        is_path = os.path.isfile(text) or text.endswith(_FILE_ENDINGS) or text.startswith(("/", "./", "../"))  # noqa: PTH113
        return Path(text) if is_path else None

    def local_path(self, given: str) -> Path:
        """A path that the caller may use: any at a terminal, one in the allowed folders on stdio, none over HTTP."""
        if self.caller.transport == "cli":
            return Path(given)
        if self.caller.transport == "http":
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
        return self.caller.transport == "cli" or any(map(path.is_relative_to, self._roots))

    @property
    def _roots(self) -> list[Path]:
        return [root.resolve() for root in (Path.cwd(), self.settings.file_root) if root]

    def warn(self, message: str) -> None:
        """Adds to the answer's notices, which JSON has as `_warnings`."""
        self.api.warnings.append(message)

    def tell(self, message: str) -> None:
        """Says something at once, to whoever waits for a long command."""
        if self._on_message:
            self._on_message(message)

    async def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        if self._on_progress:
            await self._on_progress(done, total, message)

    @property
    def advice_on_time(self) -> str:
        """Only a server with a cache remembers how far a call got."""
        if self.caller.transport == "cli" or not self.settings.cache_ttl:
            return "Raise --call-timeout, or set it to 0."
        if self.got_further:
            return "Ask again to go on from here."
        return (
            "This call got no further. If the next does not either, the server needs a longer --call-timeout."
        )

    async def optional(self, what: str, reading: Awaitable[T]) -> T | None:
        """Returns None, with a warning, if the reading fails or takes more than its share of the time."""
        try:
            with anyio.fail_after(self.api.remaining / 3):
                return await reading
        except TimeoutError:
            self.warn_unread(what, "it took too long.")
        except CesMcpError as error:
            self.warn_unread(what, error)
        return None

    def warn_unread(self, what: str, why: object) -> None:
        """Warns once for each kind of thing: a golden can have a conversation for each of its turns."""
        start = f"Could not read {what}:"
        if not any(warning.startswith(start) for warning in self.api.warnings):
            self.warn(f"{start} {in_short(str(why), 300 if len(self.api.warnings) else 460)}")
