"""The `suite` jobs: check, pull, diff and push."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync

from ces_mcp.access import Effect
from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.errors import ArgumentError, CredentialsError
from ces_mcp.jobs.arguments import DryRun
from ces_mcp.jobs.suite.answers import SuiteDiff, SuitePull, SuitePush
from ces_mcp.jobs.suite.checks import SuiteCheck, check
from ces_mcp.jobs.suite.opening import FOLDER, Folder, Include, app_beside, open_suite
from ces_mcp.jobs.suite.pull import Pull
from ces_mcp.jobs.suite.push import Push
from ces_mcp.jobs.suite.remote import AppSide, declared_in, remember
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.session import Session
from ces_mcp.sources.folder.problems import refuse_errors
from ces_mcp.sources.folder.store import folder_source, read_suite
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import some

Prune = Annotated[bool, Arg("Also delete from the app what was deleted from the folder")]
Force = Annotated[bool, Arg("Overwrite the other side's edits, and show those that are lost")]

_COMMAND = AsCommand(Heading.TESTS, group="suite")
_APP = AppArgument()


@job(
    tool=AsTool(
        "check_suite",
        "List every problem in a folder of evaluations and tool tests, by file and line: unknown fields, arguments "
        "and variables, duplicate names, bad directives and dangling references. Names are looked up in the app, or "
        "without one in the folder.",
        "suite",
        _APP,
    ),
    command=_COMMAND,
)
async def suite_check(session: Session, folder: Folder = None, *, include: Include = ()) -> SuiteCheck:
    """List every problem in DIR; exit 1 on an error.

    It needs no credentials. Names are looked up in --app if there is one, and else in the exported app.
    """
    suite = await open_suite(session, folder, (*include, "tool-tests"))
    if session.resolver.app_is_named:
        try:
            remote = await AppSide.read(source := session.sources.live(), suite)
            return await run_sync(
                check, suite, remote.index, await declared_in(source, remote), remote.novelties(suite)
            )
        except CredentialsError as error:
            session.journal.warn_unread("the app, so names were looked up only in the folder", error)
    with_the_app = await app_beside(session, suite) or suite
    declared = await declared_in(folder_source(with_the_app, session.journal))
    index = with_the_app.own_index()
    if with_the_app is not suite:
        suite.add_to(index, {kind: list(index.resources(kind).values()) for kind in MODELS})
    return await run_sync(check, suite, index, declared)


@job(
    effect=Effect.WRITE,
    tool=AsTool(
        "pull_suite",
        "Write the app's evaluations, expectations and datasets to a folder, one file each. Edits made in the files "
        "stay; where both changed, it is a conflict and nothing is written. It changes nothing in the app. Ask the "
        "user before force.",
        "suite",
        _APP,
    ),
    command=_COMMAND,
)
async def suite_pull(
    session: Session,
    folder: Annotated[FilePath | None, replace(FOLDER, harmless=True)] = None,
    *,
    include: Include = (),
    force: Force = False,
    dry_run: DryRun = False,
) -> SuitePull:
    """Write the app's changes to DIR; exit 1 on a conflict.

    Your own edits stay, and no file is deleted.
    """
    suite = await open_suite(session, folder, include, create=True)
    source, folder = session.sources.live(), folder or suite.tree.root
    # A file that cannot be read may be the one that holds a definition, with edits that were never pushed.
    refuse_errors(suite.problems, "nothing was pulled")
    remote = await AppSide.read(source, suite)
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
            sides = await remote.beside(session, await read_suite(session.workspace, folder, include=include))
        await remember(session, sides, pulled=pull.written)
    return pulled


@job(
    tool=AsTool(
        "diff_suite",
        "Show how a folder and the app differ, by turn and step: what push_suite would write, what only the app "
        "changed, and the conflicts.",
        "suite",
        _APP,
    ),
    command=_COMMAND,
)
async def suite_diff(
    session: Session, folder: Folder = None, *, include: Include = (), prune: Prune = False
) -> SuiteDiff:
    """Show what differs, and on which side; exit 1 if anything."""
    suite = await open_suite(session, folder, include)
    return (await Push.plan(session, suite, prune=prune, if_invalid="it cannot be compared")).diff


@job(
    effect=Effect.WRITE,
    tool=AsTool(
        "push_suite",
        "Check a folder, then write its changes to the app's evaluations, expectations and datasets, in place. Edits "
        "made in the app stay; where both changed, it is a conflict and nothing is written. Ask the user before "
        "force. Pruning needs --allow-delete. If writes are pending, calling again goes on from there.",
        "suite",
        _APP,
    ),
    command=replace(_COMMAND, settings=("allow_delete",)),
)
async def suite_push(
    session: Session,
    folder: Folder = None,
    *,
    include: Include = (),
    prune: Prune = False,
    force: Force = False,
    dry_run: DryRun = False,
) -> SuitePush:
    """Check DIR, then write its changes to the app, in place.

    Edits that were made in the app stay. It needs --allow-write, and with --prune also --allow-delete. A folder
    with errors is refused. It exits 1, and `complete` is false, on a conflict or if a write was not made or did not
    read back as written; pushing again goes on from there.
    """
    if prune and not dry_run:
        session.require(Effect.DELETE, "Pruning")
    push = await Push.plan(session, await open_suite(session, folder, include), prune=prune, force=force)
    if dry_run:
        complete = not (push.diff.changes or push.diff.conflicts)
        return SuitePush(**dict(push.diff), complete=complete, dry_run=True, evaluations=push.evaluations())
    await push.run()
    return push.answer()
