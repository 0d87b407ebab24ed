"""The hunks of a resource's settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ces_mcp.analysis.edits import statements
from ces_mcp.analysis.edits.counterparts import member_name, paired_members
from ces_mcp.analysis.edits.deltas import deltas
from ces_mcp.analysis.edits.diff import Block, PartDiff
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.passages import changed_passages
from ces_mcp.analysis.edits.statements import joined
from ces_mcp.analysis.terms import terms
from ces_mcp.domain.states.parts import LONG_TEXTS
from ces_mcp.domain.values import ABSENT, canonical, texts_in
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import as_text

_NO_PROSE = ("displayName", "expression", "filter")


def setting_hunks(part: PartDiff) -> Iterator[Hunk]:
    old, new = part.old_settings, part.new_settings
    if not (part.before and part.after):
        about = f"{part.part.label} {part.part.fields.get('description', '')}".strip()
        yield _setting(part, Form.WHOLE, (), *((about, "") if part.before else ("", about)))
        old, new = (
            {k: v for k, v in side.items() if k not in ("name", "displayName")} for side in (old, new)
        )
    yield from _between(part, old, new, ())
    for key, members in new.items():
        if isinstance(members, list) and isinstance(old.get(key), list):
            yield from _reordered(part, key, old[key], members)


def _between(part: PartDiff, old: Any, new: Any, within: FieldPath) -> Iterator[Hunk]:
    for steps, before, after, is_item in deltas(old, new, paired_members, within):
        before, after = (None if side is ABSENT else side for side in (before, after))
        kinds = {type(side) for side in (before, after) if side is not None}
        if is_item:
            hunk = _setting(part, Form.SETTING, steps, _shown(before), _shown(after))
            yield replace(hunk, governed=_code_of(part, before or after))
        elif steps[-1] in LONG_TEXTS and "default" not in steps:
            continue
        elif kinds == {str} and " " in f"{before or ''}{after or ''}" and steps[-1] not in _NO_PROSE:
            for passage in changed_passages(statements.prose(before or ""), statements.prose(after or "")):
                hunk = _setting(part, Form.PROSE, steps, joined(passage.old), joined(passage.new))
                beside = statements.prose(after or "")[max(passage.place - 2, 0) :][: len(passage.new) + 3]
                yield replace(hunk, around=f"{hunk.around} {joined(beside)}")
        # An object within a field comes or goes as one thing.
        elif (kinds == {list} or (kinds == {dict} and len(steps) == 1)) and (before or after):
            empty = kinds.pop()()
            yield from _between(part, before or empty, after or empty, steps)
        else:
            # Where a key came or went, the key is the news.
            key = f"{steps[-1]}: " if None in (before, after) else ""
            yield _setting(
                part, Form.SETTING, steps, *(side and key + side for side in map(_shown, (before, after)))
            )


def _code_of(part: PartDiff, member: Any) -> str:
    """That of a callback which came or went."""
    path = member.get("pythonCode") if isinstance(member, dict) else None
    own = (file for file in part.texts if file.path == path and not (file.old and file.new))
    return " ".join(
        line.text for file in own for line in file.new or file.old if not line.text.startswith("#")
    )


def _reordered(part: PartDiff, key: str, old: list[Any], new: list[Any]) -> Iterator[Hunk]:
    """Callbacks and transfer rules run in order, and the first that answers wins."""
    kept = [(i, j) for i, j in paired_members(old, new) if i is not None and j is not None]
    if kept == sorted(kept):
        return
    moved = [now[1] for was, now in zip(sorted(kept), kept, strict=True) if was != now]

    def listed(pairs: list[tuple[int, int]]) -> str:
        return "; then ".join(member_name(new[j]) or " ".join(texts_in(new[j])) for _, j in pairs)

    hunk = _setting(part, Form.ORDER, (key, moved[0]), listed(sorted(kept)), listed(kept))
    code = (text for field, text in part.part.texts().items() if field[0] == key and field[1] in moved)
    read = (joined(statements.python(text, with_docstrings=False)) for text in code)
    yield replace(hunk, field=(key,), context=f"The order of {key}", around="", governed=" ".join(read))


def _setting(part: PartDiff, form: Form, field: FieldPath, removed: str, added: str) -> Hunk:
    file = part.settings
    member = _member_at(part.new_settings or part.old_settings, field)
    lines = file.new or file.old

    def distance(block: Block) -> tuple[int, int]:
        shown = [file.old[n] for n in block.old] + [file.new[n] for n in block.new]
        words = terms(f"{removed} {added}").keys() & terms(" ".join(line.text for line in shown)).keys()
        return -max(_shared_steps(line.field or (), field) for line in shown), -len(words)

    block = min(file.blocks, key=distance)
    places = block.new if file.new else block.old
    place = max(
        places,
        key=lambda n: (_shared_steps(lines[n].field or (), field), bool(added) and added in lines[n].text),
        default=min(places.start, len(lines) - 1),
    )
    return Hunk(part, file, form, field, block, lines[place].number, removed, added, member, member)


def _shared_steps(one: FieldPath, other: FieldPath) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _member_at(value: Any, field: FieldPath) -> str:
    """Returns what names the innermost member of a list on that path, if one has a name."""
    name = ""
    for step in field:
        value = value[step] if isinstance(step, int) else (value or {}).get(step)
        name = (isinstance(step, int) and member_name(value)) or name
    return name


def _shown(value: Any) -> str:
    """A callback is told by its description, if it has one."""
    if isinstance(value, dict) and "pythonCode" in value:
        return str(value.get("description") or value["pythonCode"])
    return "" if value is None else as_text(canonical(value))
