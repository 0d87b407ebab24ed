"""Saving a run for good, with all that explaining it needs."""

from pathlib import Path

from ces_mcp import files
from ces_mcp.errors import UpstreamError
from ces_mcp.jobs.snapshot.recording import SavedSnapshot, recording
from ces_mcp.session import Session
from ces_mcp.sources.workspace import RunName
from ces_mcp.wording import sentences


async def save_snapshot(session: Session, run: RunName, path: Path, redact: bool = False) -> SavedSnapshot:
    files.check_writable(path)
    files.check_not_read([path], [session.workspace.snapshot_path(run)])
    sources = session.sources.masked() if redact else session.sources
    async with recording(sources, await sources.open_run(run), path) as begun:
        saved = await begun.finish()
        if not begun.is_accepted:
            raise UpstreamError(
                sentences(f"{path} is a complete snapshot, and was kept: the new one is not.", *saved.lacking)
            )
        return saved
