"""What a suite does not read, and yet looks like a test. To pass over it would pass a test that never ran."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from ces_mcp.models.base import camel
from ces_mcp.suite.documents import SUFFIXES, Document, UnreadableError, decode, shown
from ces_mcp.suite.tree import MAX_ENTRIES, Tree

_TEST_KEY = re.compile(
    r"""(?:^|[{,])[ \t-]*["']?(?:golden|scenario|conversations?|turns)["']?[ \t]*:""", re.M
)
_GOLDEN_HEADER = re.compile(r"\A(?=.*display_name)(?=.*turn_index).*action_type")
_ENDS_AS_DATA = re.compile(r"\.(json|ya?ml)", re.I)


def tests_within(value: Any) -> Iterator[str]:
    """The display name of each evaluation or cxas-scrapi golden in it, however deep; empty for one without."""
    if isinstance(value, dict):
        fields = {camel(key): item for key, item in value.items()}
        name = fields.get("displayName") or fields.get("conversation")
        has_test = any(
            isinstance(part := fields.get(kind), dict) and (name or not part.keys().isdisjoint(keys))
            for kind, keys in (("golden", ["turns"]), ("scenario", ["task", "milestones"]))
        )
        if has_test or (isinstance(fields.get("turns"), list) and name):
            yield name if isinstance(name, str) else ""
            return
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from tests_within(item)


def tests_in_text(tree: Tree, file: PurePosixPath) -> list[str]:
    """The same for a file that is named as neither JSON nor YAML, such as Refund.yaml.txt or a golden CSV."""
    start = tree.beginning(file)
    if not (_TEST_KEY.search(start) or _GOLDEN_HEADER.match(start)):
        return []
    with suppress(UnreadableError, csv.Error):
        content = tree.content(file)
        if _GOLDEN_HEADER.match(start):
            rows = csv.DictReader(io.StringIO(decode(content), newline=""))
            return [name for row in rows if (name := row.get("display_name"))] or [""]
        return list(tests_within(Document.parse(shown(file), content).value))
    # Prose that quotes a test is no test. A file that is named like one is, even if it cannot be parsed.
    return [""] if _GOLDEN_HEADER.match(start) or _ENDS_AS_DATA.search(file.name) else []


def may_hide_tests(tree: Tree, link: PurePosixPath) -> bool:
    """By names alone: what lies behind a link may be outside the folders that may be read."""
    target = Path(os.path.realpath(tree.root / link))
    root = Path(os.path.realpath(tree.root))
    if target.is_relative_to(root) and tree.holds(PurePosixPath(target.relative_to(root).as_posix())):
        return False
    if not target.is_dir():
        return any(name.lower().endswith(SUFFIXES) for name in (link.name, target.name)) or not (
            target.exists() or link.suffix
        )
    behind = (name for _, _, files in os.walk(target) for name in files)
    return any(name.lower().endswith(SUFFIXES) for name in islice(behind, MAX_ENTRIES))
