"""Finding what an app's evaluations leave untested."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from ces_mcp import names
from ces_mcp.domain.signatures import Signature
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.coverage.ledger import Coverage, Ledger
from ces_mcp.jobs.suite.opening import Include, app_beside, open_suite
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.declarations import read_signatures, signatures_in
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.store import folder_source
from ces_mcp.sources.inventory import read_contents, read_inventory
from ces_mcp.sources.runs.fetching import OpenRun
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
    include: Include = (),
) -> Coverage:
    """Show which tools, agents, transfers and guardrails no test checks.

    It covers DIR, or else the app of --app, or else the folders of gecx-config.json. An exported app needs no
    credentials, and the tests in evals/ beside it count too. Other folders are set against the parts of --app.
    """
    if os.fspath(folder).endswith(".zip"):
        raise ArgumentError(
            f"{folder} is not a folder. Give a snapshot with --run, or unpack an exported app."
        )
    suite = await _suite(session, folder, run, include)
    opened = await session.sources.open_run(run) if run else None
    app = await _app_for(session, suite, opened)
    signatures = await app.reader.if_readable(_signatures(app, opened))
    ledger = await _ledger_of_folder(session, suite, app) if suite else await read_ledger(app)
    lacking = list(_uncounted(suite)) if suite else []
    if opened:
        ledger.add_run(results := await opened.read())
        lacking += () if results.complete else results.lacking
    found = ledger.coverage(signatures)
    found.complete &= not lacking
    found.add_notices(lacking)
    if suite:
        found.folders = suite.folders
        found.skipped = [each for each in suite.skipped if each.holds not in ("other", "nothing of ours")]
    return found


def _uncounted(suite: Suite) -> Iterator[str]:
    slips = (d.problem(f.path, f.message) for d in suite.definitions.values() for f in d.faults)
    # A remark that is ignored takes nothing from a test.
    errors = (each for each in (*suite.problems, *suite.files.tool_test_problems) if each.severity == "error")
    if problems := [*errors, *suite.app.problems, *slips]:
        yield f"Not all of the folder was counted; `ces-mcp suite check` says why. {problems[0]}"


async def _suite(session: Session, folder: FilePath, run: RunName, include: Include) -> Suite | None:
    """With no folder, it is the repository's, unless the question is about an app or its run."""
    if not (folder or (session.settings.repository and not (run or session.resolver.app_is_named))):
        return None
    suite = await open_suite(session, folder or None, [*include, "tool-tests"], with_tests_beside=True)
    return suite if folder or suite.has_app or suite.definitions else None


async def _app_for(session: Session, suite: Suite | None, opened: OpenRun | None) -> Source:
    """Where the app's parts come from."""
    if suite and suite.has_app:
        return folder_source(suite, session.journal)
    if opened:
        return opened.source
    if suite and not session.resolver.app_is_named and (whole := await app_beside(session, suite)):
        session.journal.tell(f"Taking the app in {whole.tree.root / whole.home}.")
        return folder_source(whole, session.journal)
    if suite and not session.resolver.app:
        raise ArgumentError(
            f"{suite.tree.root} holds no exported app (app.json, agents/, tools/). Give the folder of one, or "
            "name the app that these evaluations test with --app."
        )
    return session.sources.live()


async def _signatures(app: Source, opened: OpenRun | None) -> dict[str, Signature]:
    """A snapshot has the tools' code only in the state of its run."""
    if opened and app.provenance.snapshot:
        return signatures_in((await app.states.of_run(opened.run)).resources)
    return await read_signatures(app)


async def _ledger_of_folder(session: Session, suite: Suite, app: Source) -> Ledger:
    if suite.has_app:
        ledger = await read_ledger(app)
    else:
        files = folder_source(suite, session.journal)
        if not ((evaluations := await files.all_evaluations()) or suite.files.tool_tests):
            raise ArgumentError(f"{suite.tree.root} holds neither an exported app nor any evaluation.")
        inventory, own, index = (
            await read_inventory(app),
            await files.lookup.index(),
            await app.lookup.index(),
        )
        if index.knows(names.EXPECTATION):
            suite.add_to(index, {names.EXPECTATION: index.resources(names.EXPECTATION).values()})
        portable = (replace(each, definition=json.dumps(each.portable(own))) for each in evaluations.values())
        ledger = Ledger(inventory, portable)
    ledger.add_tool_tests(suite.files.tool_tests)
    return ledger


async def read_ledger(source: Source) -> Ledger:
    inventory, evaluations = await read_contents(source)
    return Ledger(inventory, evaluations.values())
