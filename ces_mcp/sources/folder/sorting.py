"""Each file of a folder, sorted into definitions, tool tests, problems and what is passed over."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import Literal, get_args

from ces_mcp import names
from ces_mcp.domain.values import texts_in
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.repository import CONFIG
from ces_mcp.sources.folder.definitions import Definition
from ces_mcp.sources.folder.documents import SUFFIXES, Document, UnreadableDocumentError, shown
from ces_mcp.sources.folder.formats import (
    FOLDERS_OF_ONE_KIND,
    TOOL_TESTS_FOLDER,
    OtherForm,
    collection_of,
    is_a_list_among_tests,
    keys_in,
    kind_by_content,
    misspelt_key,
    other_form,
)
from ces_mcp.sources.folder.lookalikes import may_hide_tests, reads_like_tests, tests_in_text, tests_within
from ces_mcp.sources.folder.places import Places
from ces_mcp.sources.folder.problems import FileProblem, Holding, Skipped
from ces_mcp.sources.folder.scrapi import GoldenReader
from ces_mcp.sources.folder.simulations import SimulationReader
from ces_mcp.sources.folder.slips import slips_in
from ces_mcp.sources.folder.tool_tests import ToolTest, ToolTestReader
from ces_mcp.sources.folder.tree import MAX_ENTRIES, Tree
from ces_mcp.wording import counted, some

OptIn = Literal["simulations", "tool-tests"]
"""The kinds of test that spend quota or touch real systems, and so run only if someone asks."""
MAX_DEFINITIONS = 5000
_CALLBACK_TESTS = "callback_tests"
_NOT_A_DEFINITION = "not an evaluation, an expectation or a dataset"


class SortedFiles:
    def __init__(self, tree: Tree, places: Places, include: Collection[OptIn], *, has_app: bool) -> None:
        self._tree, self._places, self._include = tree, places, include
        self.definitions: list[Definition] = []
        self.simulations: list[Definition] = []
        """Those that were not included, with their expectations."""
        self.simulation_files: list[str] = []
        self.tool_tests: list[ToolTest] = []
        self.problems: list[FileProblem] = []
        self.tool_test_problems: list[FileProblem] = []
        """These stop only the tool tests, which are never pushed."""
        self.unread: list[FileProblem] = []
        """Those of `problems` whose file or folder may hold any kind of test."""
        self.skipped: list[Skipped] = []
        self.callback_tests: Counter[PurePosixPath] = Counter()
        """How many pytest files each folder of them has."""
        self.elsewhere: list[PurePosixPath] = []
        """The files that may hold tests of another app, or of a variant."""
        self.stray_texts: dict[str, set[str]] = {}
        """The texts in each JSON or YAML file that was skipped, which may be a definition written wrongly."""
        self._lookalikes: dict[str, tuple[list[str], str]] = {}
        """For each file that was skipped, the tests that it seems to hold, and how to have them read."""
        self._distinct: set[object] = set()
        self._broken: dict[PurePosixPath, UnreadableDocumentError] = {}

        for file in tree.files:
            if not (has_app and places.is_of_the_app(file)):
                self._sort(file)
        for link in tree.links:
            self._sort_link(link, is_of_the_app=has_app and places.is_of_the_app(link / "_"))
        self._note_folders()
        self._judge_the_broken()
        self._refuse_lookalikes()
        self._refuse_tool_test_lookalikes()
        self.problems += self.unread
        self.skipped.sort(key=lambda each: get_args(Holding).index(each.holds))

    def _sort(self, file: PurePosixPath) -> None:
        is_data = file.suffix.lower() in SUFFIXES
        if self._places.is_of_another_app(file):
            self.elsewhere += [file] if is_data else []
        elif folder := _callback_folder(file):
            self.callback_tests[folder] += file.stem.startswith("test") or file.stem.endswith("_test")
        elif self._places.is_outside(file):
            if is_data and (file.parent.name in FOLDERS_OF_ONE_KIND or reads_like_tests(self._tree, file)):
                self.elsewhere.append(file)
                self._skip(file, "tests outside evaluations/ and evals/, so not this app's", "tests")
            elif is_data and file.name != CONFIG:
                self._skip(file, _NOT_A_DEFINITION, "nothing of ours")
            elif not self._places.repository:
                self._skip(file, "not JSON or YAML", "nothing of ours")
        elif is_data:
            try:
                self._read(file, self._tree.document(file))
            except UnreadableDocumentError as error:
                self._broken[file] = error
        else:
            is_csv = file.suffix.lower() == ".csv"
            advice = (
                "Import it, then pull."
                if is_csv
                else "End its name with .json or .yaml, with one test in it."
            )
            self._lookalikes[shown(file)] = tests_in_text(self._tree, file), advice
            self._skip(file, "not JSON or YAML")

    def _sort_link(self, link: PurePosixPath, *, is_of_the_app: bool) -> None:
        if _callback_folder(link) or self._places.is_of_another_app(link):
            return
        reason = "a link, which is not followed"
        if self._places.is_outside(link) and not (is_of_the_app or self._places.leads_to_tests(link)):
            self._skip(link, reason, "nothing of ours")
        elif not is_of_the_app and may_hide_tests(self._tree, link, self._places.is_read):
            self.unread.append(
                _stray_test(
                    shown(link), "This link may lead to tests, and links are not followed. Put a copy here."
                )
            )
        else:
            self._skip(link, reason)

    def _read(self, file: PurePosixPath, document: Document) -> None:
        value, keys = document.value, keys_in(document.value)
        if value is None and collection_of(file):
            raise UnreadableDocumentError("The file is empty.")
        match other_form(
            document, self._places.folders_of(file), where_tests_belong=self._places.is_for_tests(file)
        ):
            case OtherForm.TOOL_TESTS:
                return self._read_tool_tests(document)
            case OtherForm.SIMULATIONS:
                return self._read_simulations(document)
            case OtherForm() as form:
                return self._stray(document, str(form.value), tests_within(value, of_scrapi=False), "tests")
        if kind := kind_by_content(value):
            self._add(Definition(kind, document).read(value))
        elif keys & {"conversations", "turns"}:
            reader = GoldenReader(document)
            self._add(reader.definitions())
            self.problems += reader.problems
        elif "displayName" in keys and (kind := collection_of(file)):
            self._add(Definition(kind, document).read(value))
        elif slip := misspelt_key(document):
            self.problems.append(slip)
        elif is_a_list_among_tests(document, self._places.folders_of(file)):
            return self._stray(document, OtherForm.TEAMS_OWN.value, tests_within(value), "tests")
        else:
            return self._stray(document, _NOT_A_DEFINITION, tests_within(value))
        self.problems += slips_in(document)
        return None

    def _read_simulations(self, document: Document) -> None:
        reader = SimulationReader(document)
        self.simulation_files.append(document.file)
        if "simulations" in self._include:
            self._add(reader.definitions())
            self.problems += (*reader.problems, *slips_in(document))
        else:
            self.simulations += (own := list(islice(reader.definitions(), MAX_DEFINITIONS)))
            # A slip may hide the name of one that the app holds.
            if any(each.faults for each in own) or any(each.severity == "error" for each in reader.problems):
                self.stray_texts[document.file] = set(texts_in(document.value))
            self._skip(
                document.file, "cxas-scrapi simulations, which need --include simulations", "simulations"
            )
        self._note_tests_within(document, tests_within(document.value, of_scrapi=False))

    def _read_tool_tests(self, document: Document) -> None:
        reader = ToolTestReader(document)
        for test in reader.tests():
            self.tool_tests.append(test)
            self._check_room(self.tool_tests, "tool tests")
        self.tool_test_problems += (*reader.problems, *slips_in(document))
        if "tool-tests" not in self._include:
            self._skip(document.file, "tool tests, which `suite test-tools` runs", "tool-tests")

    def _add(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            self.definitions.append(definition)
            # An expectation that several evaluations spell out counts once.
            self._distinct.add(definition.key if definition.form == "inline" else definition)
            self._check_room(self._distinct, "definitions")

    def _check_room(self, held: Collection[object], what: str) -> None:
        if len(held) > MAX_DEFINITIONS:
            raise ArgumentError(f"{self._tree.root} holds over {MAX_DEFINITIONS:,} {what}.")

    def _stray(self, document: Document, reason: str, tests: Iterable[str], holds: Holding = "other") -> None:
        self._note_tests_within(document, tests)
        self.stray_texts[document.file] = set(texts_in(document.value))
        self._skip(document.file, reason, holds)

    def _note_tests_within(self, document: Document, tests: Iterable[str]) -> None:
        self._lookalikes[document.file] = list(tests), "Give each test a file of its own."

    def _note_folders(self) -> None:
        for folder in sorted(self._places.other_apps):
            self._skip(folder, "another app", "tests")
        for folder, count in self.callback_tests.items():
            reason = f"callback tests in {counted(count, 'file')}, which are yours to run with pytest"
            self._skip(folder, reason, "callback tests")
        for folder, why in self._tree.unlisted.items():
            if self._places.is_outside(folder) and not self._places.is_of_the_app(folder / "_"):
                self._skip(folder, why.lower())
            else:
                self.unread.append(FileProblem(severity="error", file=shown(folder), message=f"{why}."))
        repository = self._places.repository
        if repository and repository.gives_app_folder and not self._places.has_app:
            message = f"{shown(repository.app_folder)} holds no exported app."
            self.unread.append(FileProblem(severity="warning", file=CONFIG, path="app_dir", message=message))
        for key, folder in repository.test_folders.items() if repository else ():
            if folder.parts and not self._tree.holds(folder):
                is_barred = any(part.startswith(".") for part in folder.parts)
                why = (
                    "is hidden or outside the repository, so it is not read" if is_barred else "holds no file"
                )
                problem = FileProblem(
                    severity="error" if is_barred else "warning",
                    file=CONFIG,
                    path=key,
                    message=f"{shown(folder)} {why}.",
                )
                self.unread.append(problem)
        if not self._tree.is_whole:
            self._skip(".", f"of the other folders, only {MAX_ENTRIES:,} files were looked at")

    def _judge_the_broken(self) -> None:
        """A file that cannot be parsed may be a test if it stands among tests, or reads like one."""
        among_tests = {PurePosixPath(each.document.file).parent for each in self.definitions}
        for file, error in self._broken.items():
            is_placed = self._places.is_for_tests(file) or file.parent in among_tests
            if is_placed or not self._tree.beginning(file) or reads_like_tests(self._tree, file, named=True):
                problem = FileProblem(severity="error", file=shown(file), line=error.line, message=str(error))
                self.unread.append(problem)
            else:
                self._skip(file, _NOT_A_DEFINITION)

    def _refuse_lookalikes(self) -> None:
        """A file whose tests the suite has anyway, such as an editor's backup, loses nothing by being skipped."""
        read = {each.display_name for each in self.definitions if each.kind is names.EVALUATION} - {""}
        refused = set()
        for file, (tests, advice) in self._lookalikes.items():
            if unread := [name for name in tests if name not in read]:
                what = some([quoted(name, 60) if name else "a test" for name in dict.fromkeys(unread)], 3)
                self.problems.append(_stray_test(file, f"It holds {what}, which would never run. {advice}"))
                refused.add(file)
        self.skipped[:] = [each for each in self.skipped if each.file not in refused]

    def _refuse_tool_test_lookalikes(self) -> None:
        """Such as refunds.yaml.txt. An editor's backup of tests that the suite has is only skipped."""
        read = {test.name for test in self.tool_tests}
        for file in self._tree.files:
            if (
                shown(file) in self._lookalikes
                and file.parent.name == TOOL_TESTS_FOLDER
                and ".y" in file.stem
            ):
                with suppress(UnreadableDocumentError):
                    if any(
                        test.name not in read for test in ToolTestReader(self._tree.document(file)).tests()
                    ):
                        message = "It holds tool tests, which would never run. End its name with .yaml."
                        self.tool_test_problems.append(_stray_test(shown(file), message))

    def _skip(self, file: object, reason: str, holds: Holding = "other") -> None:
        self.skipped.append(Skipped(file=shown(file), reason=reason, holds=holds))


def _stray_test(file: str, message: str) -> FileProblem:
    return FileProblem(severity="error", file=file, message=f"{message} If it is no test, move it out.")


def _callback_folder(file: PurePosixPath) -> PurePosixPath | None:
    """The folder of callback tests that a Python file is in, if it is in one."""
    folders = (folder for folder in file.parents if folder.name == _CALLBACK_TESTS)
    return next(folders, None) if file.suffix == ".py" else None
