"""Finding what an app's evaluations leave untested."""

import json
import os
from dataclasses import replace
from typing import Annotated

from ces_mcp import names
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.coverage.ledger import Coverage, Ledger
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.store import folder_source, read_suite
from ces_mcp.sources.inventory import read_contents, read_inventory
from ces_mcp.sources.source import Source
from ces_mcp.sources.workspace import FilePath, RunName


@job(
    tool=AsTool(
        "get_evaluation_coverage",
        "What is untested? Each tool, agent, transfer and guardrail as asserted, exercised or untouched.",
        app=AppArgument(),
    ),
    command=AsCommand(Heading.UNTESTED),
)
async def coverage(
    session: Session,
    folder: Annotated[
        FilePath, Arg("A folder of evaluations, or an exported app", metavar="DIR", key="path")
    ] = "",
    *,
    run: Annotated[RunName, Ref(names.RUN), Arg("Adds what this run exercised", metavar="RUN")] = "",
) -> Coverage:
    """Show which tools, agents, transfers and guardrails no evaluation checks.

    It covers the app of --app, or DIR. An exported app folder needs no credentials; a folder that holds only
    evaluations is set against the tools and agents of --app.
    """
    if os.fspath(folder).endswith(".zip"):
        raise ArgumentError(
            f"{folder} is not a folder. Give a snapshot with --run, or unpack an exported app."
        )
    opened = await session.sources.open_run(run) if run else None
    lacking: list[str] = []
    if folder:
        suite = await read_suite(session.workspace, folder)
        ledger = await _ledger_of_folder(session, suite, opened.source if opened else None)
        slips = (d.problem(f.path, f.message) for d in suite.definitions.values() for f in d.faults)
        if problems := [*suite.problems, *suite.app.problems, *slips]:
            lacking.append(
                f"Not all of the folder was counted; `ces-mcp suite check` says why. {problems[0]}"
            )
    else:
        ledger = await read_ledger(opened.source if opened else session.sources.live())
    if opened:
        ledger.add_run(results := await opened.read())
        lacking += () if results.complete else results.lacking
    found = ledger.coverage()
    found.complete &= not lacking
    found.add_notices(lacking)
    return found


async def _ledger_of_folder(session: Session, suite: Suite, app: Source | None) -> Ledger:
    """A suite that holds no app of its own is set against the parts of the run's app, or the session's."""
    files = folder_source(suite, session.journal)
    if suite.has_app:
        return await read_ledger(files)
    if not (app or session.resolver.app):
        raise ArgumentError(
            f"{suite.tree.root} holds no exported app (app.json, agents/, tools/). Give the folder of one, or "
            "name the app that these evaluations test with --app."
        )
    if not (evaluations := await files.all_evaluations()):
        raise ArgumentError(f"{suite.tree.root} holds neither an exported app nor any evaluation.")
    app = app or session.sources.live()
    inventory, own, index = await read_inventory(app), await files.lookup.index(), await app.lookup.index()
    if index.knows(names.EXPECTATION):
        suite.add_to(index, {names.EXPECTATION: index.resources(names.EXPECTATION).values()})
    return Ledger(
        inventory, (replace(e, definition=json.dumps(e.portable(own))) for e in evaluations.values())
    )


async def read_ledger(source: Source) -> Ledger:
    inventory, evaluations = await read_contents(source)
    return Ledger(inventory, evaluations.values())
