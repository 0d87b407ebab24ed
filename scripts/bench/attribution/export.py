"""An app as the files of an export, and the lines in which two exports differ."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from ces_mcp.models.base import Json
from scripts.bench.attribution.resources import Names, collection_of, resources

_OWN_FILES = {
    "instruction": "instruction.txt",
    "globalInstruction": "global_instruction.txt",
    "pythonCode": "python_function/python_code.py",
    "openApiSchema": "open_api_toolset/open_api_schema.yaml",
}


@dataclass(frozen=True)
class Change:
    """Of one file."""

    path: str
    old: list[str]
    new: list[str]

    @property
    def hunks(self) -> int:
        """As git counts them, with three lines of context."""
        return len(list(SequenceMatcher(None, self.old, self.new, autojunk=False).get_grouped_opcodes(3)))

    def lines(self) -> dict[str, list[str]]:
        """Those that were removed and added. A step that only has a new number is neither."""
        old, new = ([re.sub(r"^ *\d+\. ", "", line) for line in side] for side in (self.old, self.new))
        found = {"removed": [], "added": []}
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                found["removed"] += old[start:end]
                found["added"] += new[new_start:new_end]
        return found


def changes(before: Json, after: Json) -> list[Change]:
    old, new = files(before), files(after)
    pairs = [(old.get(key, ("", []))[1], path, lines) for key, (path, lines) in new.items()]
    return [Change(path, was, lines) for was, path, lines in pairs if was != lines]


def files(draft: Json) -> dict[tuple[str, str], tuple[str, list[str]]]:
    """Each one's path and lines, under a key that a new display name does not change.

    A JSON file has one value on each line and no punctuation, since a reply may write it in any form.
    """
    found, everything = {}, resources(draft, Names(""))
    titles = {name: resource["displayName"] for name, resource in everything.items()}
    for name, resource in everything.items():
        collection, title = collection_of(resource), folder_name(resource["displayName"])
        folder, stem = ("", "app") if collection == "apps" else (f"{collection}/{title}/", title)
        found[name, ""] = f"{folder}{stem}.json", (settings := [])
        for trail, value in _leaves(resource):
            if trail[-1] in _OWN_FILES:
                file = callback_file(*trail[:2]) if trail[0].endswith("Callbacks") else _OWN_FILES[trail[-1]]
                found[name, file] = folder + file, value.splitlines()
            elif isinstance(value, str):
                settings += titles.get(value, value).splitlines()
            else:
                settings.append(f"{trail[-1]}: {json.dumps(value)}")
    return found


def folder_name(title: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", title)


def callback_file(stage: str, place: int) -> str:
    folder = re.sub("[A-Z]", r"_\g<0>", stage).lower()
    return f"{folder}/{folder}_{place + 1:02}/python_code.py"


def _leaves(value: object, trail: tuple = ()) -> Iterator[tuple[tuple, object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*trail, key))
    else:
        yield trail, value
