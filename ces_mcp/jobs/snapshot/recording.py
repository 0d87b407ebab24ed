"""Saving a run for good, with all that explaining it needs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from pydantic import Field

from ces_mcp import files
from ces_mcp.analysis.runs.cost import sampled
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.answer import EXIT_UNDECIDED, Answer
from ces_mcp.domain.gaps import Extra
from ces_mcp.errors import ArgumentError
from ces_mcp.models.times import instant
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.reader import AppReader
from ces_mcp.sources.runs.costs import spent_on
from ces_mcp.sources.runs.edits import edits_between, state_of
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.turns import whole_result
from ces_mcp.sources.snapshot import RecordingStore
from ces_mcp.sources.snapshot_file import SAVED_STATE, SnapshotReader, SnapshotWriter
from ces_mcp.sources.source import Source

# Any earlier snapshot may become this one's baseline, so the edits of this many days are kept.
DAYS_OF_EDITS = 30


class SavedSnapshot(Answer):
    path: str
    run: str
    complete: bool
    results: int
    bytes: int
    lacking: list[str] = Field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else EXIT_UNDECIDED


class Recording:
    """A run that is being saved. Whatever is read through `opened` is not asked of Google again."""

    def __init__(
        self, sources: Sources, opened: OpenRun, writer: SnapshotWriter, draft: Path, path: Path
    ) -> None:
        self.opened = opened
        self._sources, self._writer, self._draft, self._path = sources, writer, draft, path
        self.is_accepted = False
        """Whether the file is to be written. An incomplete snapshot never replaces a complete one."""

    async def finish(self) -> SavedSnapshot:
        """Reads the rest of what the report and the explanations need, so that the file gives the same answers."""
        source, run = self.opened
        results = await _read_everything(self.opened)
        gaps = {
            k: gap for k, gap in source.states.reader.gaps.items() if k is Extra.STATE
        } | source.reader.gaps
        lacking = [*(() if results.complete else results.lacking), *map(str, gaps.values())]
        for id_, state in source.states.to_save.items():
            self._writer.add(f"{source.app}/{SAVED_STATE.collection}/{id_}", state)
        redacted = self._sources.is_masked or source.provenance.saved_redacted
        intervals = source.changelog.intervals_read
        self._writer.finish(run.name, lacking, source.provenance.origin, intervals, redacted=redacted)
        self._writer.close()
        # Windows cannot replace a file that is open, and this one may take the place of the baseline.
        self._sources.workspace.close()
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
async def recording(sources: Sources, opened: OpenRun, path: Path) -> AsyncIterator[Recording]:
    """The file is written at the end of the block, and only if the recording was finished and accepted."""
    with files.replacing(path) as draft:
        with closing(SnapshotWriter(draft)) as writer:
            # A fresh source has read nothing yet, so all that it needs passes through the recording.
            held = opened.source.reader
            source = Source(
                AppReader(RecordingStore(held.store, writer), held.app, held.journal, held.provenance)
            )
            # The states are saved as they were worked out, and not the draft or the versions that they came from.
            source.states = opened.source.states
            begun = Recording(
                sources, OpenRun(source, await source.run(opened.run.name)), writer, draft, path
            )
            yield begun
        if not begun.is_accepted:
            draft.unlink()


def _is_whole_snapshot(path: Path) -> bool:
    with suppress(ArgumentError), closing(SnapshotReader(path)) as reader:
        return reader.manifest.complete
    return False


async def _read_everything(opened: OpenRun) -> RunResults:
    source = opened.source
    await source.evaluations()
    evidence = await read_evidence(opened, None, Wanted.EVERYTHING)
    results = evidence.results
    for as_baseline in (False, True):
        await state_of(opened, as_baseline=as_baseline)
    if previous := evidence.lineage.baseline:
        await edits_between(OpenRun(source, previous.run), opened)
    if until := instant(built := await source.changelog.built_at(opened.run)):
        after = f"{until - timedelta(days=DAYS_OF_EDITS):%Y-%m-%dT%H:%M:%SZ}"
        await source.optional(Extra.CHANGELOG, source.changelog.entries(after, built))
    # What a turn costs is only a sample, so a snapshot is complete without it.
    for own in filter(None, (results, previous)):
        await for_each(sampled(own.tallies, own.context), partial(spent_on, source, own))
    # The report shows one of the repeats that fail alike, but any of them may be explained.
    others = [d.name for d in results.digests if d.needs_conversation and d.name not in evidence.shown]
    for error in (await for_each(others, lambda name: whole_result(source, name, results.context))).values():
        source.reader.note_gap(Extra.SHOWN_CONVERSATION, error)
    return results
