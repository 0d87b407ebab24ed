"""Writing an app's definitions to a folder."""

from functools import partial

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.domain.definitions.naming import portable
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, CredentialsError, quoted
from ces_mcp.jobs.suite.answers import SuitePull
from ces_mcp.jobs.suite.checks import SuiteCheck, check
from ces_mcp.jobs.suite.pulling import Pull
from ces_mcp.jobs.suite.remote import Remote, remember
from ces_mcp.jobs.suite.writing.saving import Saver
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.folder.problems import refuse_errors
from ces_mcp.sources.folder.store import read_suite
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import some


async def pull_suite(
    session: Session, folder: FilePath, *, force: bool = False, dry_run: bool = False
) -> SuitePull:
    source, suite = session.sources.live(), await read_suite(session.workspace, folder, create=True)
    # A file that cannot be read may be the one that holds a definition, with edits that were never pushed.
    refuse_errors(suite.problems, "nothing was pulled")
    remote = await Remote.read(source, suite)
    sides = await remote.beside(session, suite)
    if not suite.definitions and sides.checkout.is_part:
        raise ArgumentError(
            f"{folder} holds no definition, and lies within the suite in {sides.checkout.whole}. Pull that."
        )
    if not (suite.definitions or dry_run):
        # Were this pull killed, an older record would take each file that is still to come for a deletion.
        await remember(session, sides)
    pull = await run_sync(partial(Pull, sides, force=force, dry_run=dry_run))
    for done, key in enumerate(sides.held):
        if not session.journal.clock.remaining:
            break
        await run_sync(pull.take, key)
        await session.journal.progress(done + 1, len(sides.held), "Pulling")
    if dangling := sides.dangling():
        session.journal.warn(
            f"These refer to something that the app no longer has, so check will refuse them: {some(dangling)}."
        )
    pulled = pull.answer()
    if not dry_run:
        if pulled.added or pulled.updated:
            sides = await remote.beside(session, await read_suite(session.workspace, folder))
        await remember(session, sides, pulled=pull.written)
    return pulled


async def save_evaluation(session: Session, folder: FilePath, evaluation: Json, index: AppIndex) -> str:
    """Adds one evaluation to a folder as `pull` would, and returns the file's path. It replaces nothing.

    `index` gives the display names of whatever the evaluation refers to by full name.
    """
    suite = await read_suite(session.workspace, folder, create=True)
    if taken := suite.definitions.get((names.EVALUATION, evaluation["displayName"])):
        file = suite.tree.root / taken.document.file
        raise ArgumentError(f"{file} already has an evaluation named {quoted(taken.display_name)}.")
    return str(
        suite.tree.root / Saver(suite).add(names.EVALUATION, portable(ces.Evaluation, evaluation, index))
    )


async def check_suite(session: Session, folder: FilePath) -> SuiteCheck:
    """Names are looked up in the session's app if it has one, and else in the folder."""
    suite = await read_suite(session.workspace, folder)
    if session.resolver.app:
        try:
            remote = await Remote.read(session.sources.live(), suite)
            return check(suite, remote.index, remote.novelties(suite))
        except CredentialsError as error:
            session.journal.warn_unread("the app, so names were looked up only in the folder", error)
    return check(suite, suite.own_index())
