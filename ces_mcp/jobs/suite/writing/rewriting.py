"""Editing a file in place, so that its comments, order and spelling stay."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ces_mcp.analysis.edits.deltas import aligned
from ces_mcp.domain.definitions.bodies import fingerprint
from ces_mcp.domain.values import canonical
from ces_mcp.errors import quoted
from ces_mcp.jobs.suite.writing.splicing import Splicer, outline
from ces_mcp.models.base import Json, camel
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.documents import Document, UnreadableDocumentError, typed
from ces_mcp.sources.folder.layout import Layout
from ces_mcp.sources.folder.roles import role_of
from ces_mcp.sources.folder.slips import slips_in

_LAID_OUT_ODDLY = "is laid out in a way that cannot be edited in place"


class Patch(NamedTuple):
    """The object at `path` was read as `old`, and must now read as `new`. What neither mentions stays."""

    path: FieldPath
    old: Json
    new: Json


class UneditableError(Exception):
    """Says why, in words that follow the name of the file."""


def edited(document: Document, patches: Sequence[Patch]) -> str:
    """Returns text that reads back right, has every comment, and differs only where a value does.

    Raises UneditableError if it can make none.
    """
    layout, wanted = Layout(document), document.value
    if not layout.root:
        raise UneditableError(_LAID_OUT_ODDLY)
    for patch in patches:
        wanted = _applied(wanted, patch)
    # Text without quotes reads best, but may run into a comment or a comma beside it.
    for quotes_all in (False, True):
        text = Splicer(layout, quotes_all=quotes_all).text_with(layout.root, document.value, wanted)
        with suppress(UnreadableDocumentError):
            result = Document.parse(document.file, text.encode())
            if _meaning(result.value) == _meaning(wanted) and not _slips(result) - _slips(document):
                if lost := _comments(document) - _comments(result):
                    raise UneditableError(f"would lose a comment with this edit: {quoted(min(lost), 60)}")
                return document.bom + text
    if _is_shared(layout, document.value, wanted):
        raise UneditableError("shares what would change through a YAML alias or merge")
    raise UneditableError(_LAID_OUT_ODDLY)


def has_comments(document: Document) -> bool:
    """Whether to write the file anew would lose any: after a `#`, or under a key such as `_comment`."""
    # With no layout there is no telling, and to keep the file is the safe side.
    return bool(_comments(document)) or not Layout(document).root


def _comments(document: Document) -> Counter[str]:
    layout = Layout(document)
    keyed = (
        f"{entry.key}: {entry.value.text}" for path, _, entry in layout.walk() if role_of(path) == "comment"
    )
    # What an alias repeats is written once.
    return Counter(text.rstrip() for text in layout.comments().values()) + Counter(set(keyed))


def _slips(document: Document) -> Counter[str]:
    return Counter(slip.message for slip in slips_in(document))


def _meaning(value: Any) -> str:
    return fingerprint(canonical(typed(value)))


def _is_shared(layout: Layout, held: Any, wanted: Any) -> bool:
    """Whether the edit reaches an anchor, or a mapping that takes keys from one."""

    def differs(path: FieldPath) -> bool:
        before, after = held, wanted
        try:
            for step in path:
                before, after = before[step], after[step]
        except (LookupError, TypeError):
            return "<<" not in path
        return before is not after

    return any(
        differs(path[:-1] if entry.key == "<<" else path)
        for path, _, entry in layout.walk()
        if entry.key == "<<" or layout.text.startswith("&", entry.value.start)
    )


def _applied(held: Any, patch: Patch) -> Any:
    """Returns the value with the patch. What it leaves alone is shared with `held`, which is not changed."""
    if not patch.path:
        return _patched(held, patch.old, patch.new)
    step, copy = patch.path[0], held.copy()
    copy[step] = _applied(held[step], patch._replace(path=patch.path[1:]))
    return copy


def _patched(held: Any, old: Any, new: Any) -> Any:
    if fingerprint(old) == fingerprint(new):
        return held
    if all(isinstance(each, dict) for each in (held, old, new)):
        return _patched_mapping(held, old, new)
    if all(isinstance(each, list) for each in (held, old, new)) and len(held) == len(old):
        pairs = aligned(old, new, fingerprint, outline, type)
        return [new[j] if i is None else _patched(held[i], old[i], new[j]) for i, j in pairs if j is not None]
    return new


def _patched_mapping(held: Json, old: Json, new: Json) -> Json:
    spellings = {camel(key): key for key in held if key not in old | new} | {key: key for key in held}
    removed = {spellings.get(key) for key in old.keys() - new.keys()}
    values = {key: value for key, value in held.items() if key not in removed}
    order, position = list(values), 0
    for key, value in new.items():
        if key in spellings:
            spelt = spellings[key]
            values[spelt] = _patched(held[spelt], old[key], value) if key in old else value
            position = order.index(spelt) + 1
        elif key not in old or fingerprint(old[key]) != fingerprint(value):
            values[key] = value
            order.insert(position, key)
            position += 1
    return {key: values[key] for key in order}
