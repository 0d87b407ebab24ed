"""Which app in a folder is the one, and where its tests may stand."""

from contextlib import suppress
from pathlib import PurePosixPath

from ces_mcp.errors import ArgumentError
from ces_mcp.repository import APPS_FOLDER, CONFIG, TESTS_FOLDER, Repository
from ces_mcp.sources.folder import exported_app
from ces_mcp.sources.folder.documents import SUFFIXES, UnreadableDocumentError
from ces_mcp.sources.folder.formats import (
    SIMULATIONS_FOLDERS,
    TOOL_TESTS_FOLDER,
    collection_of,
    keys_in,
    kind_by_content,
)
from ces_mcp.sources.folder.tree import COLLECTIONS, Tree

_TOP = PurePosixPath()
_IN_AN_APP = ("agents", "toolsets", *COLLECTIONS)
_FOR_TESTS = {*COLLECTIONS, TESTS_FOLDER.name, "goldens", *SIMULATIONS_FOLDERS, TOOL_TESTS_FOLDER}


class Places:
    def __init__(self, tree: Tree, repository: Repository | None) -> None:
        """With a `repository`, the tree is that of its root."""
        self._tree, self.repository, self._name = tree, repository, tree.root.resolve().name
        apps = self._apps()
        self.app_file = self._chosen(apps)
        self.home = self.app_file.parent if self.app_file else _TOP
        """The app's folder, where new files go."""
        projects = {file.parent for file in tree.files if file.name == CONFIG}
        projects |= {file.parents[2] for file in apps if file.parent.parent.name == APPS_FOLDER.name}
        projects |= {file.parents[1] for file in apps if file.parent.name == APPS_FOLDER.name}
        others = {file.parent for file in apps} | (projects if self.app_file or repository else set())
        others -= {self.home, *self.home.parents}
        self.other_apps = {folder for folder in others if others.isdisjoint(folder.parents)}
        """Their folders, with the tests that are beside them."""
        own = [self.home / name for name in (*COLLECTIONS, TESTS_FOLDER.name)]
        self.test_folders = {*own, *(repository_folders(repository)[1:] if repository else ())}

    def is_of_the_app(self, file: PurePosixPath) -> bool:
        """Whether it is the app's own file, or that of an agent, a tool or another part."""
        return file == self.app_file or any(self.home / name in file.parents for name in exported_app.FOLDERS)

    def is_outside(self, file: PurePosixPath) -> bool:
        """Whether a test there is not the app's. An app's folder and a repository hold variants and copies too."""
        is_governed = bool(self.repository) or (self.app_file is not None and self.home in file.parents)
        return is_governed and self.test_folders.isdisjoint((file, *file.parents))

    def is_read(self, path: PurePosixPath) -> bool:
        """Whether a test in that file or folder would be taken for the app's."""
        is_of_another = not self.other_apps.isdisjoint((path, *path.parents))
        return self._tree.holds(path) and not (is_of_another or self.is_outside(path))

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

    def _apps(self) -> dict[PurePosixPath, str]:
        """The display name in each app's file."""
        found, certain = {}, {}
        for file in self._tree.files:
            if file.stem == "app" and file.suffix in SUFFIXES and not collection_of(file):
                with suppress(UnreadableDocumentError):
                    value = self._tree.document(file).value
                    if keys_in(value) & {"displayName", "rootAgent"} and not kind_by_content(value):
                        found[file] = str(value.get("displayName") or value.get("display_name"))
                        if "rootAgent" in keys_in(value) or any(
                            self._tree.holds(file.parent / name) for name in _IN_AN_APP
                        ):
                            certain[file] = found[file]
        # A mobile project too has an app.json with a displayName.
        return certain or found

    def _chosen(self, apps: dict[PurePosixPath, str]) -> PurePosixPath | None:
        """The outermost app, of those in the folder that the repository names."""
        found = list(apps)
        if repository := self.repository:
            within = (
                [f for f in found if each in f.parents] for each in (repository.app_folder, APPS_FOLDER)
            )
            found = next(filter(None, within), [file for file in found if file.parent == _TOP])
        depth = min((len(file.parts) for file in found), default=0)
        found = [file for file in found if len(file.parts) == depth]
        if repository:
            found = [f for f in found if repository.app_display_name in (apps[f], f.parent.name)] or found
        if len(folders := sorted({str(file.parent) for file in found})) > 1:
            where = f"Name one, here or as app_dir in {CONFIG}" if repository else "Name one"
            raise ArgumentError(f"{self._tree.root} holds several apps. {where}: {', '.join(folders)}.")
        return next(iter(found), None)


def repository_folders(repository: Repository) -> list[PurePosixPath]:
    """That of the app, and then those of its tests. Without an app, a pull writes to the collections at the top."""
    return [repository.app_folder, *repository.test_folders, *map(PurePosixPath, COLLECTIONS)]
