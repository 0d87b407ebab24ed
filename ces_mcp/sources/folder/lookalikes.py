"""What a suite does not read, and yet looks like a test. To pass over it would pass a test that never ran."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from ces_mcp.models.base import camel
from ces_mcp.sources.folder.documents import Document, UnreadableDocumentError, decode, shown
from ces_mcp.sources.folder.tree import MAX_ENTRIES, Tree

_TEST_KEY = re.compile(
    r"""(?:^|[{,])[ \t-]*["']?(?:golden|scenario|conversations?|turns)["']?[ \t]*:""", re.M
)
_KEY_OF_ANY_TEST = re.compile(
    r"""(?:^|[{,])[ \t-]*["']?(?:golden|scenario|conversations?|turns|llm_?criteria|evaluations"""
    r"""|goal|success_criteria|response_guide|expectations)["']?[ \t]*:""",
    re.M | re.I,
)
_GOLDEN_HEADER = re.compile(r"^(?=.*display.?name)(?=.*turn.?index).*action.?type", re.I | re.M)
_NAMED_AS_DATA = re.compile(r"\.(\w*json|ya?ml)", re.I)
_BEGINS_AS_A_TEST = re.compile(
    r"""\A[\s{\[-]*["']?(display_?name|golden|scenario|conversations?)["']?\s*:""", re.I
)


def tests_within(value: Any, *, of_scrapi: bool = True) -> Iterator[str]:
    """The display name of each evaluation or cxas-scrapi golden in it, however deep; empty for one without."""
    if isinstance(value, dict):
        fields = {camel(key): item for key, item in value.items()}
        name = next(
            (own for key in ("displayName", "conversation") if isinstance(own := fields.get(key), str)), ""
        )
        golden, scenario = (
            part if isinstance(part := fields.get(key), dict) else {} for key in ("golden", "scenario")
        )
        is_evaluation = (
            (name and (golden or scenario))
            or isinstance(golden.get("turns"), list)
            or isinstance(scenario.get("task"), str)
        )
        # cxas-scrapi has no display_name. A team's own harness may.
        is_scrapis = name and isinstance(fields.get("turns"), list) and "display_name" not in value
        if is_evaluation or (of_scrapi and is_scrapis):
            yield name
            return
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from tests_within(item, of_scrapi=of_scrapi)


def tests_in_text(tree: Tree, file: PurePosixPath) -> list[str]:
    """Names the tests in a file that is named as neither JSON nor YAML, such as Refund.yaml.txt or a CSV."""
    start = "\n".join(tree.beginning(file).splitlines())
    if file.suffix.lower() in (".csv", ".tsv") and _GOLDEN_HEADER.search(start):
        with suppress(UnreadableDocumentError, csv.Error):
            rows = csv.DictReader(io.StringIO(decode(tree.content(file)), newline=""))
            return [name for row in rows if (name := row.get("display_name"))] or [""]
        return [""]
    if not _TEST_KEY.search(start):
        return []
    with suppress(UnreadableDocumentError):
        return list(tests_within(Document.parse(shown(file), tree.content(file)).value))
    # Prose that quotes a test is no test. A file that is named or begins like one is, even if it cannot be parsed.
    return [""] if _NAMED_AS_DATA.search(file.name) or _BEGINS_AS_A_TEST.match(start) else []


def reads_like_tests(tree: Tree, file: PurePosixPath, *, named: bool = False) -> bool:
    """Judges by the keys at its beginning. With `named`, a display name will do, as in a file that was cut short."""
    start = "\n".join(tree.beginning(file).splitlines())
    return bool(_KEY_OF_ANY_TEST.search(start) or (named and _BEGINS_AS_A_TEST.match(start)))


def may_hide_tests(tree: Tree, link: PurePosixPath, is_read: Callable[[PurePosixPath], bool]) -> bool:
    """Judges by names alone, since what lies behind a link may be outside the folders that may be read."""
    target, root = Path(os.path.realpath(tree.root / link)), Path(os.path.realpath(tree.root))
    if target.is_relative_to(root) and is_read(PurePosixPath(target.relative_to(root).as_posix())):
        return False
    if not target.is_dir():
        was_a_folder = not (target.exists() or link.suffix)
        return was_a_folder or any(map(_NAMED_AS_DATA.search, (link.name, target.name)))
    behind = islice(target.rglob("*"), MAX_ENTRIES)
    return any(_NAMED_AS_DATA.search(path.name) or (path.is_symlink() and path.is_dir()) for path in behind)
