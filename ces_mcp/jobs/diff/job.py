"""The `diff` job."""

from typing import Annotated

from pydantic import Field

from ces_mcp.jobs.diff.answer import AppDiff, selected
from ces_mcp.jobs.diff.sides import baseline_of, edits_of, newest_side, open_side
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.session import Session
from ces_mcp.sources.named_states import place_beside
from ces_mcp.sources.workspace import RunName


@job(
    tool=AsTool(
        "diff_app",
        "Show what was edited in the app (instructions, code, settings) between two runs or versions, as a unified "
        "diff. For the edits since the tests last passed, call diagnose_evaluation_run.",
    ),
    command=AsCommand(Heading.FAILURES),
)
async def diff(
    session: Session,
    before: Annotated[
        RunName, Arg("A run, a version, `draft` or `deployment:NAME`. Default: the run before")
    ] = "",
    after: Annotated[RunName, Arg("Same forms. Default: the newest full run")] = "",
    *,
    path: Annotated[str, Arg("Only this file or folder, such as agents/Billing", metavar="PATH")] = "",
    page: Annotated[int, Field(ge=1), Arg(on_command=False)] = 1,
) -> AppDiff:
    """Show what was edited in the app, as a unified diff of its exported files.

    Each side is a run, a version, `draft`, `deployment:NAME`, a snapshot file or an exported app's folder. AFTER
    defaults to the newest full run, and BEFORE to its baseline: the previous comparable run, or else the last
    version that differs.
    """
    place_beside(session.sources, before, after)
    new = await (open_side(session, after) if after else newest_side(session))
    old = await (open_side(session, before) if before else baseline_of(new))
    edits = await edits_of(old, new)
    if edits.doubt:
        session.journal.warn(edits.doubt)
    files = selected(
        sorted((file for part in edits.parts for file in part.files), key=lambda file: file.path), path
    )
    as_far = "" if edits.are_whole else ", as far as can be told"
    found = AppDiff.of(files, old.name, new.name, f"from {old.title} to {new.title}{as_far}")
    found.page = page
    return found
