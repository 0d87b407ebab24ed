"""The `snapshot` job."""

import os
from pathlib import Path
from typing import Annotated

from ces_mcp import files, names
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.jobs.arguments import Redact
from ces_mcp.jobs.snapshot.recording import SavedSnapshot, recording
from ces_mcp.registry.job import Arg, AsCommand, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.workspace import FilePath, RunName
from ces_mcp.wording import sentences


@job(command=AsCommand(Heading.CI))
async def snapshot(
    session: Session,
    run: Annotated[RunName, Ref(names.RUN)] = "",
    output: Annotated[
        FilePath,
        Arg(
            "The zip archive to write, or to replace",
            metavar="FILE",
            flags=("-o", "--output"),
            command_requires=True,
        ),
    ] = "",
    *,
    redact: Redact = False,
) -> SavedSnapshot:
    """Save a run in one file, which other commands take in place of a run.

    RUN is as for `diagnose`. It exits 3 if some of the run could not be read; the file then says so too.
    """
    if not os.fspath(output):
        raise ArgumentError("output: give the file to write.")
    path = Path(output)
    files.check_writable(path)
    files.check_not_read([path], [session.workspace.snapshot_path(run)])
    sources = session.sources.masked() if redact else session.sources
    opened, since_then = await sources.choose_run(run)
    if since_then:
        session.journal.warn(f"It saves {opened.run.title}, the newest full run. {since_then}")
    async with recording(sources, opened, path) as begun:
        saved = await begun.finish()
        if not begun.is_accepted:
            raise UpstreamError(
                sentences(f"{path} is a complete snapshot, and was kept: the new one is not.", *saved.lacking)
            )
        return saved
