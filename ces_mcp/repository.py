"""A team's repository, as cxas-scrapi's gecx-config.json describes it.

Whoever can commit to the repository writes that file, so only the names of folders and of the app are taken from it.
"""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ces_mcp import names
from ces_mcp.errors import ArgumentError, quoted

CONFIG = "gecx-config.json"
APPS_FOLDER, TESTS_FOLDER = PurePosixPath("cxas_app"), PurePosixPath("evals")
_ACTIVE_FILE, _ACTIVE_VARIABLE = ".active-project", "GECX_PROJECT"
_TEST_FOLDER_KEYS = ("evals_dir", "goldens_dir", "simulations_dir", "tool_tests_dir")
_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Repository:
    root: Path
    app_folder: PurePosixPath = APPS_FOLDER
    """The exported app, or a folder that holds it."""
    gives_app_folder: bool = False
    test_folders: Mapping[str, PurePosixPath] = field(default_factory=dict)
    """Those that the file gives, by their keys in it."""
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
    def folder(self) -> Path:
        """The root, for whoever needs its folders."""
        if self.problem:
            raise ArgumentError(self.problem)
        return self.root

    @property
    def lacks_an_app(self) -> ArgumentError:
        """What to tell someone who needs the app, and has named none."""
        why = self.problem or self.bad_name
        example = f", such as --app {quoted(self.app_display_name, 60)}" if self.app_display_name else ""
        lacking = f"{self.config} has no {'deployed_app_id' if self.location else 'gcp_project_id'}."
        advice = f"Give one with --app (CES_MCP_APP){example if self.location and not why else ''}."
        return ArgumentError(f"No app is named. {why or lacking} {advice}")

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """The one whose root that is."""
        return cls._read(folder) if os.path.isfile(folder / CONFIG) else None  # noqa: PTH113

    @classmethod
    def around(cls, path: Path, may_use: Callable[[Path], bool]) -> "Repository | None":
        """The nearest one that holds the path, within its git repository and the folders that it `may_use`."""
        return next(filter(None, map(cls.at, filter(may_use, _upwards(path)))), None)

    @classmethod
    def here(cls) -> "Repository | None":
        """That of the working directory. In a workspace with a folder for each project, it is the active one."""
        with suppress(OSError, ValueError):
            folders = _upwards(Path.cwd())
            if name := os.environ.get(_ACTIVE_VARIABLE):
                found = (cls.at(Path(os.path.realpath(folder / name))) for folder in folders)
                lacking = f"{_ACTIVE_VARIABLE} is {quoted(name)}, and no such folder has a {CONFIG}."
                return next(filter(None, found), cls(folders[0], problem=lacking))
            return next(filter(None, map(cls._active_in, folders)), None)
        return None

    @classmethod
    def _active_in(cls, folder: Path) -> "Repository | None":
        pointer = folder / _ACTIVE_FILE
        name = pointer.read_text(encoding="utf-8-sig").strip() if pointer.is_file() else ""
        projects = (
            sorted(each.parent.name for each in folder.glob(f"[!.]*/{CONFIG}"))
            if name or _is_top(folder)
            else []
        )
        if PurePosixPath(name).name in projects:
            return cls.at(folder / PurePosixPath(name).name)
        if (own := cls.at(folder)) or not projects:
            return own
        if len(projects) == 1 and not name:
            return cls.at(folder / projects[0])
        advice = f"Work in one, or name it in {_ACTIVE_FILE} or {_ACTIVE_VARIABLE}."
        return cls(
            folder,
            problem=f"{folder} has these projects, and none is active: {', '.join(projects)}. {advice}",
        )

    @classmethod
    def _read(cls, root: Path) -> "Repository":
        found = cls(root)
        try:
            with found.config.open("rb") as stream:
                given = json.loads(stream.read(_MAX_BYTES))
            if not isinstance(given, dict):
                raise ValueError("expected an object")
            texts = {key: str(value).strip() for key, value in given.items() if type(value) in (str, int)}
            folders = {
                key: _within(root, text) for key, text in texts.items() if text and key.endswith("_dir")
            }
            found = replace(
                found,
                app_folder=folders.get("app_dir", APPS_FOLDER),
                gives_app_folder="app_dir" in folders,
                test_folders={key: folders[key] for key in _TEST_FOLDER_KEYS if key in folders},
                app_display_name=texts.get("app_name", ""),
            )
            return found._with_its_app(texts)
        except (OSError, ValueError, RecursionError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            return replace(found, problem=f"{found.config} cannot be read: {why}.")

    def _with_its_app(self, texts: dict[str, str]) -> "Repository":
        project, app = (
            texts.get("gcp_project_id") or texts.get("project_id"),
            texts.get("deployed_app_id", ""),
        )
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


def _upwards(path: Path) -> list[Path]:
    """The path and the folders above it, up to the top of its git repository."""
    chain = [real := Path(os.path.realpath(path)), *real.parents]
    return chain[: next((n for n, folder in enumerate(chain, 1) if _is_top(folder)), None)]


def _is_top(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _within(root: Path, text: str) -> PurePosixPath:
    """It begins with .. if the folder is outside."""
    root = root.absolute()
    return PurePosixPath(Path(os.path.relpath(root / text.replace("\\", "/"), root)).as_posix())
