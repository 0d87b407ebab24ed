"""The hunks of a resource's settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ces_mcp.analysis.edits import code, statements
from ces_mcp.analysis.edits.counterparts import member_name, paired_members, without_names
from ces_mcp.analysis.edits.deltas import deltas
from ces_mcp.analysis.edits.diff import PartDiff
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.passages import changed_passages
from ces_mcp.analysis.edits.statements import joined
from ces_mcp.domain.states.parts import is_long_text
from ces_mcp.domain.values import ABSENT, canonical, texts_in
from ces_mcp.models.repair import FieldPath
from ces_mcp.wording import as_text

_NO_PROSE = ("displayName", "expression", "filter")


def setting_hunks(part: PartDiff) -> Iterator[Hunk]:
    old, new = part.old_settings, part.new_settings
    if not (part.before and part.after):
        about = f"{part.part.label} {part.part.fields.get('description', '')}".strip()
        yield _setting(part, Form.WHOLE, (), *((about, "") if part.before else ("", about)))
        old, new = without_names(old), without_names(new)
    yield from _between(part, old, new, ())
    yield from _reordered(part, old, new, ())


def _between(part: PartDiff, old: Any, new: Any, within: FieldPath) -> Iterator[Hunk]:
    for steps, before, after, is_item in deltas(old, new, paired_members, within):
        before, after = (None if side is ABSENT else side for side in (before, after))
        kinds = {type(side) for side in (before, after) if side is not None}
        if is_item:
            hunk = _setting(part, Form.SETTING, steps, _shown(before), _shown(after))
            yield replace(hunk, governed=_code_of(part, before or after))
        elif is_long_text(steps):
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


def _reordered(part: PartDiff, old: Any, new: Any, field: FieldPath) -> Iterator[Hunk]:
    """Callbacks and transfer rules run in order, and the first that answers wins."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in new if key in old and old[key] != new[key]):
            yield from _reordered(part, old[key], new[key], (*field, key))
    elif isinstance(old, list) and isinstance(new, list):
        kept = [(i, j) for i, j in paired_members(old, new) if i is not None and j is not None]
        for i, j in kept:
            yield from _reordered(part, old[i], new[j], (*field, j))
        if moved := [now[1] for was, now in zip(sorted(kept), kept, strict=True) if was != now]:
            orders = ("; then ".join(_name(new[j]) for _, j in side) for side in (sorted(kept), kept))
            hunk = _setting(part, Form.ORDER, (*field, moved[0]), *orders)
            texts = (text for at, text in part.part.texts().items() if at[:2] in [(*field, j) for j in moved])
            governed = " ".join(joined(code.python(text, with_docstrings=False)) for text in texts)
            yield replace(
                hunk, field=field, context=f"The order of {field[-1]}", around="", governed=governed
            )


def _name(member: Any) -> str:
    return member_name(member) or " ".join(texts_in(member)) or as_text(member)


def _setting(part: PartDiff, form: Form, field: FieldPath, removed: str, added: str) -> Hunk:
    """It lies on the changed line that is nearest to its field, and that shows it if several are."""
    file, member = part.settings, _member_at(part.new_settings or part.old_settings, field)
    near = next(filter(None, (file.changes_under.get(field[:end]) for end in range(len(field), -1, -1))))
    shown, is_new = (added, True) if added else (removed, False)
    showing = (each for each in near if each.is_new == is_new and shown[:40] in each.line.text)
    block, line, is_new = next(showing, next((each for each in near if each.is_new), near[0]))
    if file.new and not is_new:
        line = file.new[min(block.new.start, len(file.new) - 1)]
    return Hunk(part, file, form, field, block, line.number, removed, added, member, member)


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
