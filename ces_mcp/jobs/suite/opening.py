"""From the folder that someone named, or from none, to the suite that is meant and the app that it is for."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Literal

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.errors import ArgumentError
from ces_mcp.registry.job import Arg
from ces_mcp.repository import APPS_FOLDER, CONFIG, TESTS_FOLDER, Repository
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.places import places_in
from ces_mcp.sources.folder.sorting import OptIn
from ces_mcp.sources.folder.store import is_another_apps, read_suite, whole_repository
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import listing

FOLDER = Arg(
    f"A folder in Google's export layout, or of cxas-scrapi's YAML. Default: those of {CONFIG}",
    metavar="DIR",
    key="path",
)
Folder = Annotated[FilePath | None, FOLDER]
Include = Annotated[
    Sequence[Literal["simulations"]], Arg("Also take cxas-scrapi's simulations, as scenarios")
]


async def open_suite(
    session: Session,
    folder: FilePath | None,
    include: Collection[OptIn] = (),
    *,
    create: bool = False,
    with_tests_beside: bool = False,
) -> Suite:
    """Unless an app is named, the question is from now on about that of the folder's repository.

    The app's own folder stands for its repository if it holds no test, or if it is wanted `with_tests_beside` it.
    """
    if folder is None:
        if not session.settings.repository:
            raise ArgumentError(
                f"Name the folder that holds the tests: there is no {CONFIG} here to give it."
            )
        folder = session.settings.repository.folder
    suite = await read_suite(session.workspace, folder, create=create, include=include)
    own, wider = await run_sync(_repositories_of, session, suite)
    if own:
        await session.resolver.enter(own)
    holds_tests = suite.definitions or suite.left_out or suite.files.tool_tests or suite.problems
    if wider and with_tests_beside and not wider.is_declared and _has_siblings(suite):
        session.journal.warn(
            f"{wider.root / TESTS_FOLDER} was not read, since it stands beside several apps."
        )
    elif wider and (with_tests_beside or (wider is own and not (holds_tests or create))):
        suite = await run_sync(partial(Suite, wider.root, repository=wider, include=include))
    if suite.folders:
        told = f", by its {CONFIG}" if suite.repository and suite.repository.is_declared else ""
        session.journal.tell(f"Taking {listing(suite.folders)} in {suite.tree.root}{told}.")
    return suite


async def app_beside(session: Session, suite: Suite) -> Suite | None:
    """For some of a repository's tests: the whole of it, if that has an exported app."""
    whole = None if suite.has_app else await run_sync(whole_repository, suite, session.workspace.may_use)
    return whole if whole and whole.has_app else None


def _repositories_of(session: Session, suite: Suite) -> tuple[Repository | None, Repository | None]:
    """The one that gives the folder's app and, for an exported app, the one that has its tests."""
    if suite.repository:
        return suite.repository, None
    around, here = Repository.around(suite.path, session.workspace.may_use), session.settings.repository
    if (
        not around
        and here
        and suite.path.is_relative_to(here.root)
        and not session.workspace.may_use(here.root)
    ):
        why = f"The rest of {here.root} cannot be read unless ces-mcp is started there, or with --file-root."
        session.journal.warn(why)
        return _without_its_app(here, why), None
    if not around:
        own = here and _without_its_app(here, f"{suite.path} is outside {here.root}.")
        return own, _by_its_layout(session, suite)
    if around.problem:
        return around, None
    if not is_another_apps(suite, around, places_in(around)[1]):
        return around, around if suite.has_app else None
    own = _without_its_app(around, f"{suite.path} is of another app than that of {around.config}.")
    # The tests at the top are those of the repository's own app.
    beside = _by_its_layout(session, suite)
    return own, None if beside and beside.root == around.root else beside


def _has_siblings(suite: Suite) -> bool:
    home = suite.path / suite.home
    return any(each.parent != home for each in home.parent.glob(f"*/{names.AGENT.collection}"))


def _without_its_app(repository: Repository, why: str) -> Repository:
    return replace(repository, app="", problem="", bad_name=why)


def _by_its_layout(session: Session, suite: Suite) -> Repository | None:
    """With no file to say so, an app's tests are those in evals/ beside it, or beside the folder of apps."""
    home = suite.path / suite.home
    if not suite.has_app or any(os.path.lexists(home / name) for name in (".git", TESTS_FOLDER.name)):
        return None
    is_in_a_folder_of_apps = home.parent.name == APPS_FOLDER.name or os.path.lexists(
        home.parent.parent / ".git"
    )
    for root in filter(session.workspace.may_use, home.parents[: 2 if is_in_a_folder_of_apps else 1]):
        if (root / TESTS_FOLDER).is_dir() and not root.is_relative_to(suite.path):
            return Repository(root, PurePosixPath(home.relative_to(root).as_posix()), is_declared=False)
    return None
