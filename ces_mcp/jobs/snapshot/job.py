"""Saving a run for good, with all that explaining it needs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta
from pathlib import Path

from pydantic import Field

from ces_mcp import files
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.jobs.gate.checks import RunEvidence
from ces_mcp.jobs.report.job import read_for_page
from ces_mcp.models.times import instant
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.baselines import edits_between
from ces_mcp.sources.runs.conversations import whole_result
from ces_mcp.sources.runs.results import OpenRun
from ces_mcp.sources.session import RunName, Session
from ces_mcp.sources.snapshot_file import SnapshotReader, SnapshotWriter
from ces_mcp.wording import sentences

# Any earlier snapshot may become this one's baseline, so the edits of this many days are kept.
DAYS_OF_EDITS = 30


class SavedSnapshot(Answer):
    path: str
    run: str
    complete: bool
    results: int
    bytes: int
    lacking: list[str] = Field(default_factory=list)


class Recording:
    """A run that is being saved. Whatever is read through `opened` is not asked of Google again."""

    def __init__(self, opened: OpenRun, writer: SnapshotWriter, draft: Path, path: Path) -> None:
        self.opened, self._writer, self._draft, self._path = opened, writer, draft, path
        self.is_accepted = False
        """Whether the file is to be written. An incomplete snapshot never replaces a complete one."""

    async def finish(self) -> SavedSnapshot:
        """Reads the rest of what the report and the explanations need, so that the file gives the same answers."""
        source, run = self.opened
        results, api = await _read_everything(self.opened), source.session.api
        unread = (line for line in api.warnings if line.startswith("Could not read"))
        lacking = [*(() if results.complete else results.lacking), *dict.fromkeys(unread)]
        self._writer.finish(
            run.name, lacking, source.origin, redacted=bool(api.redactor) or source.saved_redacted
        )
        self._writer.close()
        # Windows cannot replace a file that is open, and this one may take the place of the baseline.
        source.session.close()
        self.is_accepted = not (lacking and _is_whole_snapshot(self._path))
        return SavedSnapshot(
            path=str(self._path),
            run=run.name,
            complete=not lacking,
            results=len(results.digests),
            bytes=self._draft.stat().st_size,
            lacking=lacking,
        )


@asynccontextmanager
async def recording(opened: OpenRun, path: Path) -> AsyncIterator[Recording]:
    """The file is written at the end of the block, and only if the recording was finished and accepted."""
    with files.replacing(path) as draft:
        with closing(SnapshotWriter(draft)) as writer:
            source = opened.source.recording(writer)
            begun = Recording(OpenRun(source, await source.run(opened.run.name)), writer, draft, path)
            yield begun
        if not begun.is_accepted:
            draft.unlink()


async def save_snapshot(session: Session, run: RunName, path: Path) -> SavedSnapshot:
    files.check_writable(path)
    files.check_not_read([path], [session.snapshot_path(run)])
    async with recording(await session.open_run(run), path) as begun:
        saved = await begun.finish()
        if not begun.is_accepted:
            raise UpstreamError(
                sentences(f"{path} is a complete snapshot, and was kept: the new one is not.", *saved.lacking)
            )
        return saved


def _is_whole_snapshot(path: Path) -> bool:
    with suppress(ArgumentError), closing(SnapshotReader(path)) as reader:
        return reader.manifest.complete
    return False


async def _read_everything(opened: OpenRun) -> RunResults:
    source, session = opened.source, opened.source.session
    await source.evaluations()
    content = await read_for_page(opened, None)
    assert isinstance(content.evidence, RunEvidence)
    results = content.evidence.results
    if content.past and content.past.baseline:
        await edits_between(OpenRun(source, content.past.baseline.run), opened)
    if until := instant(built := await source.changelog.built_at(opened.run)):
        await source.changelog.edits(f"{until - timedelta(days=DAYS_OF_EDITS):%Y-%m-%dT%H:%M:%SZ}", built)
    # The report shows one of the repeats that fail alike, but any of them may be explained.
    others = [d.name for d in results.digests if d.needs_conversation and d.name not in content.shown]
    for error in (await for_each(others, lambda name: whole_result(source, name, results.context))).values():
        session.warn_unread("a conversation", error)
    return results
