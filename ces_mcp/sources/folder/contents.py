"""What a folder holds: its definitions, its app if it has one, and what in it could not be used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import MODELS, NOUNS, fingerprint
from ces_mcp.domain.definitions.naming import display_name
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.values import texts_in
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models.base import Json, camel
from ces_mcp.names import Kind
from ces_mcp.sources.folder import exported_app, scrapi
from ces_mcp.sources.folder.definitions import Definition, Key, problem_in, stand_in_id
from ces_mcp.sources.folder.documents import SUFFIXES, Document, UnreadableDocumentError, is_json, shown
from ces_mcp.sources.folder.exported_app import ExportedApp, add_operations
from ces_mcp.sources.folder.lookalikes import may_hide_tests, tests_in_text, tests_within
from ces_mcp.sources.folder.problems import FileProblem, Skipped
from ces_mcp.sources.folder.slips import slips_in
from ces_mcp.sources.folder.tree import COLLECTIONS, Tree
from ces_mcp.wording import some

MAX_DEFINITIONS = 5000
_TESTS = ("golden", "scenario")


class Suite:
    def __init__(self, path: Path, may_be_missing: bool = False) -> None:
        """Reads the folder, or one file. A file that is wrong is a problem; a folder that is wrong raises."""
        self.tree = Tree(path, may_be_missing)
        self.definitions: dict[Key, Definition] = {}
        self.unnamed: list[Definition] = []
        """The definitions with no display name, or with one that is taken."""
        self.problems: list[FileProblem] = []
        """What keeps a file from being read whole. `checks` finds the rest."""
        self.skipped: list[Skipped] = []
        self.unseen = [shown(link) for link in self.tree.links]
        """The links and other apps that were not looked into, and may hold definitions."""
        self.stray_texts: dict[str, set[str]] = {}
        """The texts in each JSON or YAML file that was skipped, which may be a definition written wrongly."""
        self._lookalikes: dict[str, tuple[list[str], str]] = {}
        """For each file that was skipped, the tests that it seems to hold, and how to have them read."""
        app_files = self._app_files()
        app_file = app_files[0] if app_files else None
        self.home = app_file.parent if app_file else PurePosixPath()
        """Where new files go."""
        self.app = ExportedApp(self.tree, self.home, app_file)
        self._read({file.parent for file in app_files} - {self.home})

    @property
    def has_app(self) -> bool:
        return bool(self.app.file or self.app.parts[names.AGENT])

    @property
    def uses_json(self) -> bool:
        files = [each.document.file for each in self.definitions.values() if each.form == "export"]
        return any(json for json, _ in Counter(map(is_json, files or [str(self.app.file)])).most_common(1))

    def of_kind(self, kind: Kind) -> list[Definition]:
        return [each for each in self.definitions.values() if each.kind is kind]

    def claims(self, index: AppIndex) -> dict[str, set[str]]:
        """The evaluations whose own files put them in a dataset, by the dataset. All are display names."""
        found = defaultdict(set)
        for evaluation in self.of_kind(names.EVALUATION):
            for text in evaluation.datasets or ():
                found[display_name(index, names.DATASET, text)].add(evaluation.display_name)
        return found

    def resources(self, kind: Kind) -> list[Json]:
        """Returns the bodies, with references as written. Each is named by a path, with its own id if it has one."""
        if kind in MODELS:
            return list(_named(kind, (each.body | {"name": each.given_id} for each in self.of_kind(kind))))
        return list(_named(kind, self.app.parts[kind]))

    def own_index(self, app: str = "", kinds: Iterable[Kind] = ()) -> AppIndex:
        """Indexes `kinds`, or else the kinds of which the folder must hold all that it refers to."""
        in_files = {each.kind for each in self.definitions.values() if each.form != "inline"}
        kinds = kinds or ((*exported_app.PARTS, *MODELS) if self.has_app else in_files)
        held = {kind: self.resources(kind) for kind in kinds}
        index = AppIndex(app, {kind: held[kind] for kind in held if kind is not names.AGENT})
        add_operations(index, held.get(names.TOOLSET, ()))
        if names.AGENT in held:
            index.add(names.AGENT, [exported_app.with_full_names(each, index) for each in held[names.AGENT]])
        return index

    def add_to(self, index: AppIndex, held: Mapping[Kind, Iterable[Json]]) -> None:
        """Makes the index know the definitions that an app holds, and those that only the folder has."""
        for kind, resources in held.items():
            there = {each.get("displayName"): each for each in resources}
            new = [
                {"name": stand_in_id(each.display_name), "displayName": each.display_name}
                for each in self.of_kind(kind)
                if each.display_name not in there
            ]
            index.add(kind, [*resources, *new])

    def _app_files(self) -> list[PurePosixPath]:
        """Returns the app files, outermost first."""
        found = [file for file in self.tree.files if file.stem == "app" and self._is_app(file)]
        found.sort(key=lambda file: len(file.parts))
        outermost = sorted({str(file.parent) for file in found if len(file.parts) == len(found[0].parts)})
        if len(outermost) > 1:
            raise ArgumentError(f"{self.tree.root} holds several apps. Name one: {', '.join(outermost)}.")
        return found

    def _is_app(self, file: PurePosixPath) -> bool:
        with suppress(UnreadableDocumentError):
            if file.suffix in SUFFIXES and not _collection_of(file):
                value = self.tree.document(file).value
                return bool(_keys(value) & {"displayName", "rootAgent"}) and not _kind_by_content(value)
        return False

    def _read(self, other_apps: set[PurePosixPath]) -> None:
        self.skipped += [Skipped(file=link, reason="a link, which is not followed") for link in self.unseen]
        for folder in sorted(other_apps):
            self.unseen.append(shown(folder))
            self.skipped.append(Skipped(file=shown(folder), reason="another app"))
        for folder, why in self.tree.unlisted.items():
            self.problems.append(FileProblem(severity="error", file=shown(folder), message=f"{why}."))
        passed_over = other_apps | {self.home / name for name in exported_app.FOLDERS if self.has_app}
        for file in self.tree.files:
            if file != self.app.file and passed_over.isdisjoint(file.parents):
                try:
                    if reason := self._read_file(file):
                        self.skipped.append(Skipped(file=shown(file), reason=reason))
                except UnreadableDocumentError as error:
                    problem = FileProblem(
                        severity="error", file=shown(file), line=error.line, message=str(error)
                    )
                    self.problems.append(problem)
        self._refuse_lookalikes(passed_over)

    def _refuse_lookalikes(self, passed_over: set[PurePosixPath]) -> None:
        """A file whose tests the suite has anyway, such as an editor's backup, loses nothing by being skipped."""
        messages = {
            shown(link): "This link may lead to tests, and links are not followed. Put a copy here."
            for link in self.tree.links
            if passed_over.isdisjoint((link, *link.parents)) and may_hide_tests(self.tree, link)
        }
        for file, (tests, advice) in self._lookalikes.items():
            if unread := [name for name in tests if (names.EVALUATION, name) not in self.definitions]:
                what = some([quoted(name, 60) if name else "a test" for name in dict.fromkeys(unread)], 3)
                messages[file] = f"It holds {what}, which would never run. {advice}"
        self.skipped = [each for each in self.skipped if each.file not in messages]
        self.problems += [
            FileProblem(severity="error", file=file, message=f"{message} If it is no test, move it out.")
            for file, message in messages.items()
        ]

    def _read_file(self, file: PurePosixPath) -> str:
        """Returns why the file was skipped, if it was."""
        if file.suffix.lower() not in SUFFIXES:
            is_csv = file.suffix.lower() == ".csv"
            advice = (
                "Import it, then pull."
                if is_csv
                else "End its name with .json or .yaml, with one test in it."
            )
            self._lookalikes[shown(file)] = tests_in_text(self.tree, file), advice
            return "not JSON or YAML"
        document = self.tree.document(file)
        value, keys = document.value, _keys(document.value)
        if value is None and _collection_of(file):
            raise UnreadableDocumentError("The file is empty.")
        if reason := _other_format(value):
            return self._stray(document, reason, tests_within(value, of_scrapi=False))
        if kind := _kind_by_content(value):
            self._add(Definition(kind, document).read(value))
        elif keys & {"conversations", "turns"}:
            self._read_scrapi(document)
        elif "displayName" in keys and (kind := _collection_of(file)):
            self._add(Definition(kind, document).read(value))
        elif slip := _misspelt_key(document):
            self.problems.append(slip)
        else:
            return self._stray(
                document, "not an evaluation, an expectation or a dataset", tests_within(value)
            )
        self.problems += slips_in(document)
        return ""

    def _stray(self, document: Document, reason: str, tests: Iterable[str]) -> str:
        self._lookalikes[document.file] = list(tests), "Give each test a file of its own."
        self.stray_texts[document.file] = set(texts_in(document.value))
        return reason

    def _read_scrapi(self, document: Document) -> None:
        reader = scrapi.Reader(document)
        self._add(reader.definitions())
        self.problems += reader.problems

    def _add(self, definitions: Iterable[Definition]) -> None:
        for new in definitions:
            if len(self.definitions) + len(self.unnamed) == MAX_DEFINITIONS:
                raise ArgumentError(f"{self.tree.root} holds over {MAX_DEFINITIONS:,} definitions.")
            first = self.definitions.setdefault(new.key, new) if new.display_name else None
            if first is new:
                continue
            # Several evaluations may each spell out the same expectation.
            if first and "inline" in (first.form, new.form) and _criteria(first) == _criteria(new):
                self.definitions[new.key] = first if new.form == "inline" else new
                continue
            self.unnamed.append(new)
            if first:
                place = first.problem(("displayName",), "").place
                message = f"{place} has another {NOUNS[new.kind]} named {quoted(new.display_name)}."
                self.problems.append(new.problem(("displayName",), message))


def _criteria(expectation: Definition) -> str:
    return fingerprint(expectation.body.get("llmCriteria"))


def _named(kind: Kind, resources: Iterable[Json]) -> Iterator[Json]:
    taken = set()
    for resource in resources:
        id_ = names.id_of(resource.get("name", ""))
        while not names.is_id(id_) or id_ in taken:
            id_ = stand_in_id(id_ + resource["displayName"])
        taken.add(id_)
        yield resource | {"name": f"{kind.collection}/{id_}"}


def _keys(value: Any) -> set[str]:
    return set(map(camel, value)) if isinstance(value, dict) else set()


def _collection_of(file: PurePosixPath) -> Kind | None:
    """The export's layout is COLLECTION/F/F.json, and F may itself be the name of a collection."""
    return next(
        filter(None, (COLLECTIONS.get(folder.name) for folder in (file.parent.parent, file.parent))), None
    )


def _kind_by_content(value: Any) -> Kind | None:
    keys = _keys(value)
    if any(
        "displayName" in keys or isinstance(value[part], dict) for part in _TESTS if keys and part in value
    ):
        return names.EVALUATION
    if "llmCriteria" in keys:
        return names.EXPECTATION
    return names.DATASET if keys >= {"displayName", "evaluations"} else None


def _misspelt_key(document: Document) -> FileProblem | None:
    """A file is known by one key, so a slip in that key must not pass it off as a stray."""
    value = document.value
    for key in value if isinstance(value, dict) else ():
        if "displayName" in _keys(value):
            known: tuple[str, ...] = (*_TESTS, "turns", "llmCriteria")
        elif isinstance(value[key], list) and any({"conversation", "turns"} <= _keys(c) for c in value[key]):
            known = ("conversations",)
        else:
            known = ()
        if nearest := did_you_mean(key, known):
            return problem_in(document, (key,), f"unknown field.{nearest}")
    return None


def _other_format(value: Any) -> str:
    """Names the kinds of test that cxas-scrapi runs by itself, and that Google does not hold."""
    if "evals" in _keys(value) or _any_has(value, "steps"):
        return "cxas-scrapi simulations, which are not evaluations"
    listed = value.get("conversations") if isinstance(value, dict) else None
    if not isinstance(listed, list) or any(map(_is_a_golden, listed)):
        return ""
    is_marked = "config" in value or any(
        _keys(each) & {"user", "event"} or _is_a_turn_eval(each) for each in listed
    )
    return "cxas-scrapi turn evals, which are not goldens" if is_marked else ""


def _is_a_golden(conversation: Any) -> bool:
    has_steps = bool(_keys(conversation) & {"turns", "agent", "toolCalls"})
    return has_steps and not _is_a_turn_eval(conversation)


def _is_a_turn_eval(conversation: Any) -> bool:
    """A turn eval's expectations may have a `type`. Its turns are named under `turn`, and replay nothing."""
    if not isinstance(conversation, dict):
        return False
    turns = conversation["turns"] if isinstance(conversation.get("turns"), list) else []
    keys = {key for turn in turns for key in _keys(turn)}
    holders = [each for each in (conversation, *turns) if isinstance(each, dict)]
    is_typed = any(_any_has(holder.get("expectations"), "type") for holder in holders)
    return is_typed or ("turn" in keys and keys.isdisjoint({"agent", "toolCalls"}))


def _any_has(items: Any, key: str) -> bool:
    return isinstance(items, list) and any(key in _keys(each) for each in items)
