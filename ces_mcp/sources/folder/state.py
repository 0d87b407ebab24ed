"""An exported app's folder as a state of the app, with the team's own file names and line numbers."""

import re
from pathlib import PurePosixPath

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.secrets import hide_secrets
from ces_mcp.domain.states.parts import UNKNOWN, OwnFiles, long_texts, with_values
from ces_mcp.domain.states.state import KINDS, State
from ces_mcp.errors import ArgumentError
from ces_mcp.journal import Journal
from ces_mcp.models import ces_app
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.contents import FOLDER_APP, Suite
from ces_mcp.sources.folder.documents import shown
from ces_mcp.sources.folder.exported_app import PARTS, with_full_names
from ces_mcp.wording import some

_FILE_NAME = re.compile(r"\S+\.(?:txt|md|py|ya?ml|json)")


def state_in(suite: Suite, journal: Journal) -> State:
    """What cannot be read is left out of any diff, with a warning, and not taken to be deleted."""
    app = suite.app
    if not app.file or app.file not in app.written:
        raise ArgumentError(
            f"{suite.tree.root} holds no exported app: no app.json or app.yaml in it can be read."
        )
    found = {"": (app.file, app.resource)}
    for kind, own in app.files.items():
        # The parts that have no file come last.
        found |= {
            named["name"]: each for named, each in zip(suite.resources(kind), own.items(), strict=False)
        }
    examples = enumerate(app.parts_of(names.EXAMPLE, ces_app.Example))
    found |= {f"{names.EXAMPLE.collection}/{number}": each for number, each in examples}
    index = suite.own_index(FOLDER_APP, PARTS)
    resources, own_files, unread = {}, {}, []
    for path, (file, fields) in found.items():
        if file in app.written:
            resources[path], own_files[path], missing = _resource(suite, index, file, fields)
            hide_secrets(resources[path], names.collection_of(path) or names.APP.collection)
            unread += missing
    read = {str(PurePosixPath(each.settings).parent) for each in own_files.values()}
    folders = _folders_of_parts(suite) - read
    if unread := [*sorted(folders), *unread]:
        journal.warn(f"These could not be read in {suite.tree.root}, and are not compared: {some(unread)}.")
    labels = {path: str(fields["displayName"]) for path, (_, fields) in found.items() if path}
    for kind in PARTS:
        labels |= {each["name"]: each["displayName"] for each in suite.resources(kind)}
    return State(resources, labels=labels, is_sure=not unread, own_files=own_files, unread=frozenset(folders))


def _resource(
    suite: Suite, index: AppIndex, file: PurePosixPath, fields: Json
) -> tuple[Json, OwnFiles, list[str]]:
    """Also returns the files that it names, and that could not be read."""
    document, written = suite.app.written[file]
    texts = dict(long_texts(fields))
    named = {field: text for field, text in long_texts(written) if _FILE_NAME.fullmatch(text)}
    missing = {field: text for field, text in named.items() if texts.get(field) == text}
    resource = with_full_names(with_values(fields, dict.fromkeys(missing, UNKNOWN)), index)
    settings = shown(file.relative_to(suite.home))
    own = OwnFiles(settings, dict.fromkeys(texts, settings) | named, document.line_of)
    return resource, own, list(missing.values())


def _folders_of_parts(suite: Suite) -> set[str]:
    """Those that have a file named after them, such as a template of a toolset."""
    own = (file for file in suite.tree.files if file.name.startswith(f"{file.parent.name}."))
    homes = {suite.home / kind.collection for kind in KINDS}
    return {shown(file.parent.relative_to(suite.home)) for file in own if file.parent.parent in homes}
