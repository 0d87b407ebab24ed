"""A team's repository, as cxas-scrapi's gecx-config.json describes it.

Whoever can commit to the repository writes that file, so only the names of folders and of the app are taken from it.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ces_mcp import names
from ces_mcp.errors import ArgumentError, quoted

CONFIG = "gecx-config.json"
APPS_FOLDER, TESTS_FOLDER = PurePosixPath("cxas_app"), PurePosixPath("evals")
_POINTER = ".active-project"
_TEST_FOLDER_KEYS = ("evals_dir", "goldens_dir", "simulations_dir", "tool_tests_dir")
_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Repository:
    root: Path
    app_folder: PurePosixPath = APPS_FOLDER
    """The exported app, or a folder that holds it."""
    test_folders: tuple[PurePosixPath, ...] = (TESTS_FOLDER,)
    location: str = ""
    app: str = ""
    """Both are full names, if the file gives them."""
    app_display_name: str = ""
    problem: str = ""
    """Why the file cannot be read. Only a command that needs it is stopped by that."""
    bad_name: str = ""
    """Why the app that it names cannot be used."""
    is_declared: bool = True
    """False if there is no such file, and only the folders are laid out so."""

    @property
    def config(self) -> Path:
        return self.root / CONFIG

    @property
    def lacks_an_app(self) -> ArgumentError:
        """What to tell someone who needs the app, and has named none."""
        example = f", such as --app {quoted(self.app_display_name, 60)}" if self.app_display_name else ""
        lacking = "deployed_app_id" if self.location else "gcp_project_id"
        why = self.problem or self.bad_name or f"{self.config} has no {lacking}."
        return ArgumentError(
            f"No app is named. {why} Give one with --app (CES_MCP_APP){example if self.location else ''}."
        )

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """The one whose root that is."""
        return cls._read(folder) if os.path.isfile(folder / CONFIG) else None  # noqa: PTH113

    @classmethod
    def around(cls, path: Path, may_use: Callable[[Path], bool] = lambda _: True) -> "Repository | None":
        """The nearest one that holds the path, within its git repository and the folders that it `may_use`."""
        path = Path(os.path.realpath(path))
        for folder in filter(may_use, (path, *path.parents)):
            if found := cls.at(folder):
                return found
            if os.path.lexists(folder / ".git"):
                break
        return None

    @classmethod
    def here(cls) -> "Repository | None":
        """That of the working directory. At the top of a workspace with several, it is the active one."""
        with suppress(OSError, ValueError):
            return cls.around(Path()) or next(map(cls._read, _active_in(Path.cwd())), None)
        return None

    @classmethod
    def _read(cls, root: Path) -> "Repository":
        found = cls(root)
        try:
            with found.config.open("rb") as stream:
                given = json.loads(stream.read(_MAX_BYTES))
            if not isinstance(given, dict):
                raise ValueError("expected an object")
            texts = {key: str(value).strip() for key, value in given.items() if type(value) in (str, int)}
            folders = {key: PurePosixPath(text.replace("\\", "/")) for key, text in texts.items() if text}
            found = replace(
                found,
                app_folder=folders.get("app_dir", APPS_FOLDER),
                test_folders=(TESTS_FOLDER, *(folders[key] for key in _TEST_FOLDER_KEYS if key in folders)),
                app_display_name=texts.get("app_name", ""),
            )
            return found._with_its_app(texts)
        except (OSError, ValueError, RecursionError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            return replace(found, problem=f"{found.config} cannot be read: {why}.")

    def _with_its_app(self, texts: dict[str, str]) -> "Repository":
        project, app = texts.get("gcp_project_id"), texts.get("deployed_app_id", "")
        location = f"projects/{project}/locations/{texts.get('location') or 'us'}" if project else ""
        try:
            if names.is_full(app):
                location = names.parent_of(app)
            else:
                app = app and location and f"{location}/apps/{app}"
            if location:
                names.check(app or location, names.APP if app else names.LOCATION)
        except ArgumentError as error:
            # A template's placeholders leave the folders as good as they were.
            return replace(self, bad_name=f"{self.config} names no valid app: {error}")
        return replace(self, location=location, app=app)


def _active_in(workspace: Path) -> Iterator[Path]:
    """cxas-scrapi keeps each project in a folder of its own, and names one of them in a file."""
    if not (os.path.lexists(workspace / ".git") or os.path.lexists(workspace / _POINTER)):
        return
    projects = [each.parent for each in workspace.glob(f"[!.]*/{CONFIG}") if each.is_file()]
    if (workspace / _POINTER).is_file():
        name = (workspace / _POINTER).read_text(encoding="utf-8-sig").strip().rstrip("/")
        yield from (each for each in projects if each.name == name)
    elif len(projects) == 1:
        yield projects[0]
