"""Which resource, or member of a list, in one state of the app is which in another, and what is no edit."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ces_mcp.analysis.edits.deltas import Positions
from ces_mcp.domain.definitions.bodies import fingerprint
from ces_mcp.domain.states.parts import UNKNOWN, Part, Reference
from ces_mcp.domain.values import ABSENT, canonical, texts_in
from ces_mcp.models.base import Json

T = TypeVar("T")
Renames = Mapping[tuple[str, str], str]
"""New display names, by collection and old display name."""

_IDENTITIES = ("pythonCode", "name", "toolset", "childAgent", "category", "description")
# The share of its lines that a thing must keep to be the same one under another name.
_LEAST_KEPT = 0.5
_UNORDERED = {"tools", "toolsets", "toolIds", "childAgents", "guardrails", "variableDeclarations", "required"}


def paired_parts(old: Sequence[Part], new: Sequence[Part]) -> Iterator[tuple[Part | None, Part | None]]:
    """By display name, since ids do not outlast a push. A renamed resource is known by its id or its content."""
    for collection in dict.fromkeys(part.collection for part in (*new, *old)):
        before, after = ([part for part in side if part.collection == collection] for side in (old, new))
        keys = (
            lambda part: (part.label, part.path),
            lambda part: part.label,
            lambda part: part.path or "app",
            _spelt_alike,
        )
        for i, j in _paired(before, after, keys, lambda part: without_names(part.fields)):
            yield None if i is None else before[i], None if j is None else after[j]


def paired_members(old: list[Any], new: list[Any]) -> list[Positions]:
    keys = [lambda member: repr(canonical(member)), *map(_field, _IDENTITIES)]
    pairs = _paired(old, new, keys, lambda member: member if isinstance(member, dict) else None)
    # An object that stands where one went is taken for the same member, edited, unless they have names.
    edited = {
        j
        for i, j in pairs
        if i is None and j is not None and (j, None) in pairs and isinstance(new[j], dict)
        if not new[j].keys() & {"name", "toolset", "childAgent"}
    }
    return [(j, j) if j in edited else (i, j) for i, j in pairs if not (j is None and i in edited)]


def member_name(member: Any) -> str:
    known = (member.get(key) for key in _IDENTITIES[1:]) if isinstance(member, dict) else ()
    return str(next(filter(None, known), ""))


def only_edits(old: Json, new: Json, renames: Renames) -> Json:
    """Returns the old fields, written as the new ones are wherever they say the same."""
    same: Json = {"name": new.get("name", ABSENT)}
    if not (old.get("llmAgent") or new.get("llmAgent")):
        same["llmAgent"] = new.get("llmAgent", ABSENT)
    if all(isinstance(side.get("pythonFunction"), dict) for side in (old, new)):
        before, after = old["pythonFunction"], new["pythonFunction"]
        if all(map(_is_docstring, (before, after))) or not (
            before.get("description") and after.get("description")
        ):
            same["pythonFunction"] = _present(before | {"description": after.get("description", ABSENT)})
    aligned: Json = _aligned(_present(old | same), new, renames)
    return aligned


def _is_docstring(function: Json) -> bool:
    """Google copies a Python tool's docstring into its description, so one edit would show twice."""
    code = " ".join(str(function.get("pythonCode", "")).split())
    return " ".join(str(function.get("description", "")).split()) in code


def _aligned(old: Any, new: Any, renames: Renames, key: str = "") -> Any:
    if UNKNOWN in (old, new) or (_is_empty(old) and _is_empty(new)):
        return new
    if key == "default" and ABSENT not in (old, new):
        # In a variable's value, an empty list or the order of one may matter.
        return new if fingerprint(canonical(old)) == fingerprint(canonical(new)) else old
    if isinstance(old, dict) and isinstance(new, dict):
        keys = list(new)
        for place, gone in enumerate(old):
            if gone not in new and not _is_empty(old[gone]):
                keys.insert(place, gone)
        return _present({k: _aligned(old.get(k, ABSENT), new.get(k, ABSENT), renames, k) for k in keys})
    if isinstance(old, list) and isinstance(new, list):
        old = [_aligned(member, None, renames) if isinstance(member, Reference) else member for member in old]
        pairs = [(i, j) for i, j in paired_members(old, new) if i is not None]
        pairs.sort(key=lambda pair: pair[1] if key in _UNORDERED and pair[1] is not None else pair[0])
        return [old[i] if j is None else _aligned(old[i], new[j], renames) for i, j in pairs]
    if isinstance(old, Reference):
        return Reference.to(old.collection, renames.get((old.collection, old), old))
    return new if canonical(old) == canonical(new) and isinstance(old, bool) == isinstance(new, bool) else old


def _is_empty(value: Any) -> bool:
    """Google leaves these out, and a file may not."""
    return value is ABSENT or value is False or value in (None, "", [])


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not ABSENT}


def _field(key: str) -> Callable[[Any], Hashable]:
    return lambda member: str(member.get(key) or "") if isinstance(member, dict) else ""


def _spelt_alike(part: Part) -> str:
    return re.sub(r"[\W_]", "", part.label).casefold()


def without_names(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key not in ("name", "displayName")}


def _paired(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], Hashable]], content: Callable[[T], Any]
) -> list[Positions]:
    """Pairs by each key in turn, and the rest by the lines of their content. What went comes last."""
    free, found = dict(enumerate(old)), dict[int, int]()
    for key in keys:
        waiting: dict[Hashable, list[int]] = {}
        for i, item in reversed(free.items()):
            waiting.setdefault(key(item), []).append(i)
        for j, item in enumerate(new):
            if j not in found and (own := key(item)) and waiting.get(own):
                found[j] = waiting[own].pop()
                del free[found[j]]
    gone = {i: lines for i, item in free.items() if (lines := _lines(content(item)))}
    come = {j: _lines(content(item)) for j, item in enumerate(new) if gone and j not in found}
    shares = sorted((-_share(gone[i], come[j]), i, j) for i in gone for j in come)
    for share, i, j in shares:
        if -share >= _LEAST_KEPT and i in free and j not in found:
            found[j] = i
            del free[i]
    return [*((found.get(j), j) for j in range(len(new))), *((i, None) for i in free)]


def _lines(content: Any) -> Counter[str]:
    """Those with a few words. Short ones, such as a type or `return None`, are alike in any two things."""
    lines = (line.strip() for text in texts_in(content) for line in text.splitlines())
    return Counter(line for line in lines if len(line) > 15 and not line.startswith("#"))


def _share(one: Counter[str], other: Counter[str]) -> float:
    return (one & other).total() / max(one.total(), other.total())
