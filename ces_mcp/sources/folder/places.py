"""Which app in a folder is the one, and where its tests may stand."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.models.base import Json, camel
from ces_mcp.repository import APPS_FOLDER, CONFIG, TESTS_FOLDER, Repository
from ces_mcp.sources.folder import exported_app
from ces_mcp.sources.folder.documents import SUFFIXES, UnreadableDocumentError
from ces_mcp.sources.folder.formats import (
    FOLDERS_OF_ONE_KIND,
    TOOL_TESTS_FOLDER,
    collection_of,
    kind_by_content,
)
from ces_mcp.sources.folder.lookalikes import reads_like_tests
from ces_mcp.sources.folder.tree import COLLECTIONS, Tree

_APP_FILE = re.compile(r"app\.(json|ya?ml)(\..+)?")
_IN_AN_APP = (names.AGENT.collection, names.TOOLSET.collection, *COLLECTIONS)
_FOR_TESTS = {*COLLECTIONS, TESTS_FOLDER.name, *FOLDERS_OF_ONE_KIND}
_REPORTS = "eval-reports"
"""cxas-scrapi keeps copies of the app there."""


class _App(NamedTuple):
    file: PurePosixPath | None
    display_name: str = ""


class Places:
    def __init__(self, tree: Tree, repository: Repository | None) -> None:
        """With a `repository`, the tree is that of its root."""
        self._tree, self.repository, self._name = tree, repository, tree.root.resolve().name
        apps = self._apps()
        self.rivals = self._candidates(apps)
        """The folders of the apps that may be the one. Unless there is just one, none is taken."""
        self.has_app = len(self.rivals) == 1
        self.home = self.rivals[0] if self.has_app else PurePosixPath()
        """The app's folder, where new files go."""
        self.app_file = apps[self.home].file if self.has_app else None
        projects = {file.parent for file in tree.files if file.name == CONFIG}
        projects |= {
            each.parent for home in apps for each in (home, home.parent) if each.name == APPS_FOLDER.name
        }
        others = {*apps, *(projects if self.has_app or repository else ())} - {self.home, *self.home.parents}
        self.other_apps = {folder for folder in others if others.isdisjoint(folder.parents)}
        """Their folders, with the tests that are beside them."""
        own = [self.home / name for name in (*COLLECTIONS, TESTS_FOLDER.name)]
        self.test_folders = {*own, *(_test_folders(repository) if repository else ())}

    def is_of_the_app(self, file: PurePosixPath) -> bool:
        """Whether it is the app's own file, or that of an agent, a tool or another part."""
        return file == self.app_file or any(self.home / name in file.parents for name in exported_app.FOLDERS)

    def is_of_another_app(self, path: PurePosixPath) -> bool:
        return not self.other_apps.isdisjoint((path, *path.parents))

    def is_outside(self, file: PurePosixPath) -> bool:
        """Whether a test there is not the app's. An app's folder and a repository hold variants and copies too."""
        is_governed = bool(self.repository) or (self.has_app and self.home in file.parents)
        return is_governed and self.test_folders.isdisjoint((file, *file.parents))

    def leads_to_tests(self, link: PurePosixPath) -> bool:
        """Whether a folder that the repository gives lies behind it."""
        given = (
            (self.repository.app_folder, *self.repository.test_folders.values()) if self.repository else ()
        )
        return any(each.is_relative_to(link) for each in given)

    def is_read(self, path: PurePosixPath) -> bool:
        """Whether a test in that file or folder would be taken for the app's."""
        return self._tree.holds(path) and not (self.is_of_another_app(path) or self.is_outside(path))

    def folders_of(self, file: PurePosixPath) -> tuple[str, ...]:
        """Their names, from that of the tree's own."""
        return self._name, *file.parts[:-1]

    def is_for_tests(self, file: PurePosixPath) -> bool:
        """Whether the names of its folders say so, or someone named the file itself."""
        return (
            self._tree.is_one_file
            or not _FOR_TESTS.isdisjoint(self.folders_of(file))
            or not self.test_folders.isdisjoint(file.parents)
        )

    def _apps(self) -> dict[PurePosixPath, _App]:
        """By folder. An app whose own file is broken, a template or missing is known by its agents."""
        agents = (each for each in self._tree.files if each.parts[-3:-2] == (names.AGENT.collection,))
        with_agents = {each.parents[2] for each in agents if each.name.startswith(f"{each.parent.name}.")}
        found: dict[PurePosixPath, _App] = {}
        doubtful: dict[PurePosixPath, _App] = {}
        for file in (each for each in self._tree.files if _APP_FILE.fullmatch(each.name)):
            home, fields = file.parent, self._fields_of(file)
            if fields.keys() & {"displayName", "rootAgent"}:
                # A mobile project too has an app.json with a displayName.
                is_sure = "rootAgent" in fields or any(self._tree.holds(home / name) for name in _IN_AN_APP)
                (found if is_sure else doubtful).setdefault(home, _App(file, str(fields.get("displayName"))))
            elif home in with_agents and not reads_like_tests(self._tree, file):
                found.setdefault(home, _App(file))
        for home in with_agents:
            if self.repository and self.repository.app_folder in (home, home.parent):
                found.setdefault(home, _App(None))
        return found or doubtful

    def _fields_of(self, file: PurePosixPath) -> Json:
        """There are none if it cannot be an app's file."""
        with suppress(UnreadableDocumentError):
            if file.suffix in SUFFIXES and not collection_of(file):
                value = self._tree.document(file).value
                if isinstance(value, dict) and not kind_by_content(value):
                    return {camel(key): item for key, item in value.items()}
        return {}

    def _candidates(self, apps: dict[PurePosixPath, _App]) -> list[PurePosixPath]:
        """The outermost apps. In a repository, they are those of its folder or, if that has none, of its name."""
        found = sorted(apps)
        if repository := self.repository:
            name = repository.app_display_name
            named = [home for home in found if name and name in (apps[home].display_name, home.name)]
            others = named if repository.gives_app_folder else found
            found = [home for home in found if home.is_relative_to(repository.app_folder)] or [
                home for home in others if _REPORTS not in home.parts
            ]
        depth = min((len(home.parts) for home in found), default=0)
        found = [home for home in found if len(home.parts) == depth]
        return [home for home in found if repository and home in named] or found


def places_in(repository: Repository) -> tuple[Tree, Places]:
    needed = [repository.app_folder, *_test_folders(repository)]
    tree = Tree(repository.root, needed=needed, only=not repository.is_declared)
    return tree, Places(tree, repository)


def _test_folders(repository: Repository) -> list[PurePosixPath]:
    """cxas-scrapi looks for tool tests at the top too. Without an app, a pull writes to the collections there."""
    return [
        TESTS_FOLDER,
        *repository.test_folders.values(),
        *map(PurePosixPath, (TOOL_TESTS_FOLDER, *COLLECTIONS)),
    ]
