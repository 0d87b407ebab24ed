"""From the folder that someone named, or from none, to the suite that is meant and the app that it is for."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from anyio.to_thread import run_sync

from ces_mcp.errors import ArgumentError
from ces_mcp.registry.job import Arg
from ces_mcp.repository import APPS_FOLDER, CONFIG, TESTS_FOLDER, Repository
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.sorting import OptIn
from ces_mcp.sources.folder.store import read_suite, whole_repository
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
        folder = session.settings.repository.root
    suite = await read_suite(session.workspace, folder, create=create, include=include)
    around = suite.repository or Repository.around(suite.tree.root, session.workspace.may_use)
    if repository := around or session.settings.repository:
        session.resolver.enter(
            repository if _is_for(repository, suite) else _without_its_app(repository, suite)
        )
    if suite.has_app and not (suite.repository or create):
        holds_tests = suite.definitions or suite.left_out or suite.files.tool_tests or suite.problems
        wider = _pinned(around, suite) if with_tests_beside or not holds_tests else None
        if wider := wider or (_by_its_layout(session, suite) if with_tests_beside and not around else None):
            suite = await run_sync(partial(Suite, wider.root, repository=wider, include=include))
    if suite.folders:
        told = f", by its {CONFIG}" if suite.repository and suite.repository.is_declared else ""
        session.journal.tell(f"Taking {listing(suite.folders)} in {suite.tree.root}{told}.")
    return suite


async def app_beside(session: Session, suite: Suite) -> Suite | None:
    """For some of a repository's tests: the whole of it, if that has an exported app."""
    whole = None if suite.has_app else await run_sync(whole_repository, suite, session.workspace.may_use)
    return whole if whole and whole.has_app else None


def _is_for(repository: Repository, suite: Suite) -> bool:
    """Tests that come with another exported app are that app's."""
    return bool(suite.repository or not suite.has_app or _pinned(repository, suite))


def _without_its_app(repository: Repository, suite: Suite) -> Repository:
    why = f"{suite.tree.root} holds another app than that of {repository.config}."
    return replace(repository, app="", app_display_name="", bad_name=why)


def _home(suite: Suite) -> Path:
    return Path(os.path.realpath(suite.tree.root / suite.home))


def _pinned(repository: Repository | None, suite: Suite) -> Repository | None:
    """The repository with the suite's app for its own, if that is where it keeps its app."""
    if repository and not repository.problem:
        with suppress(ValueError):
            home = PurePosixPath(_home(suite).relative_to(repository.root).as_posix())
            kept_in = (
                repository.app_folder if (repository.root / repository.app_folder).is_dir() else APPS_FOLDER
            )
            if kept_in in (home, home.parent):
                return replace(repository, app_folder=home)
    return None


def _by_its_layout(session: Session, suite: Suite) -> Repository | None:
    """With no file to say so, the tests are those in evals/ beside the app, or beside the folder of apps."""
    home = _home(suite)
    if any(os.path.lexists(home / name) for name in (".git", TESTS_FOLDER)):
        return None
    is_in_a_folder_of_apps = home.parent.name == APPS_FOLDER.name or os.path.lexists(
        home.parent.parent / ".git"
    )
    for root in filter(session.workspace.may_use, home.parents[: 2 if is_in_a_folder_of_apps else 1]):
        if (root / TESTS_FOLDER).is_dir() and not root.is_relative_to(os.path.realpath(suite.tree.root)):
            return Repository(root, PurePosixPath(home.relative_to(root).as_posix()), is_declared=False)
    return None
