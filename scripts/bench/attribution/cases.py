"""The apps and the cases, as the YAML files beside this one hold them, and what an edit does to an app.

A file in cases/ is named after its set, and lists its cases under their kinds. An edit is one of these:

    {at: PATH, old: TEXT, new: TEXT}      replaces words
    {at: PATH, after: TEXT, new: LINE}    adds a line below the one that holds the text
    {at: PATH, remove: X}                 removes an item, a key, or the line that holds the text
    {at: PATH, add: X}                    appends an item
    {at: PATH, set: X}                    sets a field
    {at: NAME, create: SECTION, set: X}   creates a resource
    {at: PATH, swap: [I, J]}              swaps two callbacks
    {at: PATH, renumber: true}            counts each list of steps from 1 again
    {at: "*", old: TEXT, new: TEXT}       replaces words in every instruction and Python file
    {at: "*", header: TEXT}               gives every Python file this licence header

A path is a display name and then fields, joined by slashes. An agent's name alone means its instruction.
A save is one edit, or a list of edits that are made together. In a cause, `innocent: true` marks an edit that
is only saved with it.

A failure gives a `turn` (the first by default) and what went differently in it:

    transfer, calls, reply    what the agent did instead
    returns                   what its tools answered
    preempted                 a guardrail or a callback answered, and the model never ran
    guardrail                 the guardrail that fired
    judge                     why a judge failed the reply or the scenario
    then, milestone           a scenario's last exchange, and the number of the milestone that it missed
    error                     the type of the error that ended the execution
"""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

import yaml

from ces_mcp.models.base import Json

SETS = ("tuning", "held-out", "short")
SECTIONS = ("app", "agents", "tools", "toolsets", "guardrails")
_FOLDER = Path(__file__).parent

Save = Json | list[Json]


@dataclass(frozen=True)
class Case:
    kind: str
    name: str
    app: str
    fails: dict[str, Json]
    """The failures, by evaluation. The first is the one that is scored."""
    finding: str
    """The cause that the scored failure is meant to be explained by."""
    cause: list[Save] = field(default_factory=list)
    """The true edit. Any line that it changes is decisive."""
    outage: str = ""
    """Words of the error, if a backend was down."""
    decoys: list[Save] = field(default_factory=list)
    """Harmless saves written for this failure. The seed adds others from the app's `harmless` list."""
    undone: list[Save] = field(default_factory=list)
    """Saves that were made and taken back between the two runs."""
    omits: list[str] = field(default_factory=list)
    """Evaluations that are left out of the runs, because the true edit would break them too."""
    passing: int = 8
    """The most evaluations that keep passing."""
    large: bool = False
    """Every harmless edit goes out too, and so does the app's `overhaul`."""

    @property
    def evaluation(self) -> str:
        return next(iter(self.fails))


def load_cases(name: str) -> list[Case]:
    files = map(_read, sorted(_FOLDER.glob(f"cases/{name}-*.yaml")))
    return [Case(kind, **case) for file in files for kind, cases in file.items() for case in cases]


@cache
def load_app(name: str) -> Json:
    app = _read(_FOLDER / f"apps/{name}.yaml")
    for agent in app["agents"].values():
        agent["instruction"] += app.get("pasted_into_every_agent", "")
    for holder, key in _texts(app):
        if key == "pythonCode":
            holder[key] = app.get("callback_header", "") + holder[key]
    return app


def edited(app: Json, saves: Iterable[Save]) -> Json:
    """A copy of the app's resources, with the saves applied in order."""
    draft = {section: deepcopy(app[section]) for section in SECTIONS}
    # Sweeping edits go last, so that the others find the words they were written for.
    for edit in sorted(edits_in(saves), key=lambda edit: edit["at"] == "*" or "renumber" in edit):
        _apply(edit, draft)
    return draft


def edits_in(saves: Iterable[Save]) -> list[Json]:
    return [edit for save in saves for edit in (save if isinstance(save, list) else [save])]


def _read(path: Path) -> Json:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _texts(draft: Json) -> Iterator[tuple[Json, str]]:
    """Where the instructions and the Python files are."""
    for agent in draft["agents"].values():
        yield agent, "instruction"
        yield from ((each, "pythonCode") for key in agent if key.endswith("Callbacks") for each in agent[key])
    yield from ((tool, "code") for tool in draft["tools"].values() if "code" in tool)


def _sweep(edit: Json, draft: Json) -> None:
    for holder, key in _texts(draft):
        if "old" in edit:
            holder[key] = holder[key].replace(edit["old"], edit["new"])
        elif key != "instruction":
            holder[key] = edit["header"] + re.sub(r"\A(#.*\n)*\n?", "", holder[key])


def _apply(edit: Json, draft: Json) -> None:
    name, *path = edit["at"].split("/")
    if name == "*":
        _sweep(edit, draft)
        return
    if "create" in edit:
        draft[edit["create"]][name] = deepcopy(edit["set"])
        return
    [holder] = [section[name] for section in draft.values() if name in section]
    *parents, key = path or ["instruction"]
    for step in parents:
        holder = holder[int(step) if step.isdigit() else step]
    holder[key] = _changed(holder.get(key), edit)


def _changed(value, edit: Json):
    match edit, value:
        case {"set": new}, _:
            return deepcopy(new)
        case {"add": item}, list():
            return [*value, item]
        case {"swap": [one, other]}, list():
            return [value[{one: other, other: one}.get(place, place)] for place in range(len(value))]
        case {"renumber": True}, str():
            return "\n\n".join(map(_renumbered, value.split("\n\n")))
        case {"remove": item}, list() if item in value:
            return [other for other in value if other != item]
        case {"remove": key}, dict() if key in value:
            return {other: item for other, item in value.items() if other != key}
        case {"remove": text}, str() if value.count(text) == 1:
            return value.replace(_line_with(text, value), "")
        case {"after": text, "new": new}, str() if value.count(text) == 1:
            line = _line_with(text, value)
            return value.replace(line, f"{line}{new}\n")
        case {"old": old, "new": new}, str() if value.count(old) == 1:
            return value.replace(old, new)
    raise ValueError(f"This edit does not match exactly one place: {edit}")


def _renumbered(paragraph: str) -> str:
    numbers = count(1)
    return re.sub(r"(?m)^( *)\d+\. ", lambda step: f"{step[1]}{next(numbers)}. ", paragraph)


def _line_with(text: str, value: str) -> str:
    return next(line for line in value.splitlines(keepends=True) if text in line)
