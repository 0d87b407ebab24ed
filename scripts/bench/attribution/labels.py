"""How to tell the decisive lines in a reply. It follows from the case alone, before any diagnosis."""

import re
from dataclasses import dataclass, replace

from ces_mcp.models.base import Json
from scripts.bench.attribution.export import Change, callback_file, changes, folder_name
from scripts.bench.attribution.plan import Plan

_SIDES = {"removed": "added", "added": "removed"}
# Long enough to tell one edit from another, and short enough to survive a reply's clipping.
_WIDTH = 20


@dataclass(frozen=True)
class Mark:
    """A stretch of a decisive line that covers some of what changed in it."""

    side: str
    text: str
    path: str
    alone: bool = False
    """Other edits hold this text too, so it counts only where it is all that is shown."""

    def is_in(self, hunk: Json) -> bool:
        shown = plain(hunk.get(self.side, ""))
        found = shown == self.text if self.alone else _holds(shown, self.text)
        return found and self._is_at(hunk.get("path", self.path))

    def _is_at(self, path: str) -> bool:
        # Exports differ on whether the global instruction has a file of its own.
        given = "/".join(map(folder_name, path.split("/")))
        return given == self.path or (given, self.path) == ("app.json", "global_instruction.txt")


@dataclass(frozen=True)
class Label:
    marks: list[Mark]
    swapped: list[str]
    """The descriptions and paths of callbacks that changed places, and so changed no line."""

    def is_in(self, hunk: Json) -> bool:
        """`hunk` is a suspect, or what a diff holds for one file."""
        about = plain(" ".join(str(value) for key, value in hunk.items() if key != "why"))
        return any(mark.is_in(hunk) for mark in self.marks) or any(name in about for name in self.swapped)


def plain(text: str) -> str:
    """Without quotes or their escapes, which depend on the form that a setting is shown in."""
    return " ".join(re.sub(r"""["'\\]""", "", text).split())


def label_of(plan: Plan) -> Label:
    cause, before, after = plan.guilty, plan.draft([]), plan.draft(plan.saves)
    if swaps := [edit for edit in cause if "swap" in edit]:
        return Label([], [name for swap in swaps for name in _swapped(swap, after)])
    # Other edits may touch the same lines, so each side is compared with its nearest state.
    own = {"removed": changes(before, plan.draft(cause)), "added": changes(plan.draft(plan.innocent), after)}
    everything = changes(before, after)
    paths = dict(zip(*([change.path for change in side] for side in own.values()), strict=True))
    marks, distinct, whole = [], [], []
    for side, found in own.items():
        decisive = {line for change in found for line in change.lines()[side]}
        others = [line for change in everything for line in change.lines()[side] if line not in decisive]
        elsewhere = plain(" ".join(others))
        for change in found:
            new = [Mark(side, text, paths.get(change.path, change.path)) for text in _stretches(change, side)]
            marks += new
            distinct += [mark for mark in new if not _holds(elsewhere, mark.text)]
            whole += [replace(mark, alone=True) for mark in new if mark.text in decisive]
    # A name that leaves a list may well be in other changed lines too. Then only the path tells them apart.
    return Label((distinct or marks) + whole, [])


def _stretches(change: Change, side: str) -> list[str]:
    """They stay within a line and a sentence, since a reply may show either alone."""
    lines = change.lines()
    pieces = [piece for line in lines[side] for piece in re.split(r"(?<=[.!?]) |(?<=。)", plain(line))]
    pieces += [found[1] for piece in pieces if (found := re.fullmatch(r"\w+: (true|false|[\d.]+)", piece))]
    stretches = (
        piece[start : start + _WIDTH] for piece in pieces for start in range(max(len(piece) - _WIDTH, 0) + 1)
    )
    opposite = plain(" ".join(lines[_SIDES[side]]))
    return [text for text in stretches if not _holds(opposite, text)]


def _holds(text: str, stretch: str) -> bool:
    """A short one is a whole line or value, so it must not be part of a longer word."""
    if len(stretch) == _WIDTH:
        return stretch in text
    return bool(stretch and re.search(rf"(?<!\w){re.escape(stretch)}(?!\w)", text, re.ASCII))


def _swapped(swap: Json, draft: Json) -> list[str]:
    label, stage = swap["at"].split("/")
    agent = draft["agents"][label]
    folder = folder_name(agent.get("displayName", label))
    paths = [f"agents/{folder}/{callback_file(stage, place)}" for place in swap["swap"]]
    return paths + [plain(agent[stage][place]["description"]) for place in swap["swap"]]
