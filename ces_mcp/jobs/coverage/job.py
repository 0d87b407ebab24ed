"""Finding what an app's evaluations leave untested."""

import json
import os
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.coverage.coverage import Coverage, Ledger
from ces_mcp.sources.inventory import read_inventory
from ces_mcp.sources.session import FolderName, RunName, Session
from ces_mcp.sources.source import Source

if TYPE_CHECKING:
    from ces_mcp.sources.folder.store import FolderSource


async def evaluation_coverage(
    session: Session, app: str = "", *, run: RunName = "", folder: FolderName = ""
) -> Coverage:
    """Of the app's evaluations as they are now, or as a folder or a snapshot has them."""
    if os.fspath(folder).endswith(".zip"):
        raise ArgumentError(
            f"{folder} is not a folder. Give a snapshot with --run, or unpack an exported app."
        )
    session.place(names.RUN, run)
    opened = await session.open_run(run) if run else None
    if opened and app and not names.same(app, opened.source.app):
        raise ArgumentError(f"The run is in {opened.source.app}, not in {app}.")
    lacking: list[str] = []
    if folder:
        files = await session.open_folder(folder)
        ledger = await _ledger_of_folder(files, opened.source if opened else None)
        slips = (d.problem(f.path, f.message) for d in files.suite.definitions.values() for f in d.faults)
        if problems := [*files.suite.problems, *files.suite.app.problems, *slips]:
            lacking.append(
                f"Not all of the folder was counted; `ces-mcp suite check` says why. {problems[0]}"
            )
    else:
        ledger = await read_ledger(opened.source if opened else session.source(app))
    if opened:
        ledger.add_run(results := await opened.read())
        lacking += () if results.complete else results.lacking
    coverage = ledger.coverage()
    coverage.complete &= not lacking
    coverage.add_notices(lacking)
    return coverage


async def run_coverage(
    source: Source, results: RunResults, only: Collection[str] | None = None
) -> Coverage | None:
    """For a run whose results are already read. It is None, with a warning, if the app cannot be read.

    `only` are the ids of the evaluations to count, where that is not all of the app's.
    """
    if not (ledger := await source.session.optional("the coverage", read_ledger(source, only))):
        return None
    ledger.add_run(results)
    return ledger.coverage()


async def read_ledger(source: Source, only: Collection[str] | None = None) -> Ledger:
    counted = [each for id_, each in (await source.all_evaluations()).items() if only is None or id_ in only]
    return Ledger(await read_inventory(source), counted)


async def _ledger_of_folder(files: "FolderSource", app: Source | None) -> Ledger:
    """A suite that holds no app of its own is set against the parts of the run's app, or the session's."""
    suite, session = files.suite, files.session
    if suite.has_app:
        return await read_ledger(files)
    if not (app or session.resolver.app):
        raise ArgumentError(
            f"{suite.tree.root} holds no exported app (app.json, agents/, tools/). Give the folder of one, or "
            "name the app that these evaluations test with --app."
        )
    if not (evaluations := await files.all_evaluations()):
        raise ArgumentError(f"{suite.tree.root} holds neither an exported app nor any evaluation.")
    app = app or session.source()
    inventory, own, index = await read_inventory(app), await files.index(), await app.index()
    if index.knows(names.EXPECTATION):
        suite.add_to(index, {names.EXPECTATION: index.resources(names.EXPECTATION).values()})
    return Ledger(
        inventory, (replace(e, definition=json.dumps(e.portable(own))) for e in evaluations.values())
    )
