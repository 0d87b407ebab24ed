"""From the name of an app, a run or a snapshot to the source that holds it."""

import os
from pathlib import Path

from ces_mcp import names
from ces_mcp.domain.redaction import Redactor
from ces_mcp.sources.reader import AppReader, Provenance, Scratchpad
from ces_mcp.sources.resolver import LATEST, Resolver
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.full_runs import ChosenRun, newest_full_run
from ces_mcp.sources.snapshot import SnapshotStore
from ces_mcp.sources.source import LiveApps, Source
from ces_mcp.sources.stores import MaskedStore
from ces_mcp.sources.workspace import RunName, Workspace
from ces_mcp.wording import sentences


class Sources:
    """All that one question can read, and nothing with which it could write."""

    def __init__(
        self, apps: LiveApps, resolver: Resolver, workspace: Workspace, redactor: Redactor | None = None
    ) -> None:
        self.store, self.journal, self.memory, self.origin = (
            apps.store,
            apps.journal,
            apps.memory,
            apps.provenance.origin,
        )
        self.resolver, self.workspace = resolver, workspace
        self._apps, self._redactor = apps, redactor

    @property
    def is_masked(self) -> bool:
        return self._redactor is not None

    def masked(self) -> "Sources":
        """Sources that mask personal details as they read. From now on the question's messages are masked too."""
        redactor = Redactor()
        self.journal.mask = redactor.text
        # What is masked must not be remembered for a question that is not, nor the reverse.
        apps = LiveApps(MaskedStore(self.store, redactor), self.journal, Scratchpad(), self._apps.provenance)
        return Sources(apps, self.resolver, self.workspace, redactor)

    def live(self, app: str = "") -> Source:
        """The app of that full name as it is now, or else the one that the question is about."""
        return self._apps[app or self.resolver.app]

    async def open_run(self, text: RunName) -> OpenRun:
        """Takes any name of a run. Whoever runs the process may also give the path of a snapshot."""
        if path := self.workspace.snapshot_path(text):
            return await self._open_snapshot(path)
        name = await self.resolver.resolve(os.fspath(text), names.RUN)
        source = self.live(names.parent_of(name))
        return OpenRun(source, await source.run(name))

    async def choose_run(self, text: RunName) -> ChosenRun:
        """The run that is named, or else the newest full one."""
        if str(text).strip():
            return ChosenRun(await self.open_run(text))
        return await newest_full_run(await self.open_run(LATEST))

    async def _open_snapshot(self, path: Path) -> OpenRun:
        file = self.workspace.open_snapshot(path)
        manifest = file.manifest
        if not manifest.complete:
            self.journal.warn(sentences(f"The snapshot {path} is incomplete.", *manifest.lacking))
        if manifest.origin and manifest.origin != self.origin:
            self.journal.tell(f"{path}: {manifest.origin}")
        store = MaskedStore(SnapshotStore(file), self._redactor) if self._redactor else SnapshotStore(file)
        provenance = Provenance(manifest.origin, path, manifest.redacted, manifest.changelog)
        source = Source(AppReader(store, names.parent_of(manifest.run), self.journal, provenance))
        return OpenRun(source, await source.run(manifest.run))
