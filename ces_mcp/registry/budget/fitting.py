"""Fitting a reply into the characters that a client will show its model."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from pydantic_core import from_json, to_json

from ces_mcp.errors import ReplyError
from ces_mcp.models.base import Json
from ces_mcp.models.cut_marks import Cuts
from ces_mcp.registry.budget.pruning import prunings
from ces_mcp.registry.budget.removals import REMOVALS
from ces_mcp.registry.budget.severity import VERDICT_KEYS

_MAX_POINTERS = 3
_MAX_POINTER_CHARS = 120


@dataclass(frozen=True)
class Reply:
    data: Json
    text: str
    """The same, as compact JSON."""

    @classmethod
    def of(cls, data: Json) -> "Reply":
        text = compact(data)
        # A number too large for a float is "Infinity" in the text, and the SDK would write it as null.
        return cls(from_json(text) if 'Infinity"' in text else data, text)


@dataclass(frozen=True)
class ReplyPage:
    key: str
    token_after: Callable[[int], str]
    """The token that goes on after that many of the reply's items."""


def compact(value: Any) -> str:
    return to_json(value, inf_nan_mode="strings").decode()


def fit(data: Json, budget: int, how_to_get: str, page: ReplyPage | None = None) -> Reply:
    """The whole reply if it fits, else the most of it that does. `data` may be changed."""
    reply = Reply.of(data)
    if not budget or len(reply.text) <= budget:
        return reply

    def labelled(data: Json, cuts: Cuts) -> Reply:
        return Reply.of(_label(data, cuts, how_to_get))

    cuts: Cuts = {}
    for what, remove in REMOVALS.items():
        if pointers := list(remove(data)):
            cuts[what] = pointers
            reply = labelled(data, cuts)
            if len(reply.text) <= budget:
                return reply

    if page and len(data.get(page.key, ())) > 1:
        counts = range(1, len(data[page.key]))
        fitting = bisect_right(counts, budget, key=lambda n: len(labelled(*_first(n, data, cuts, page)).text))
        data, cuts = _first(max(1, fitting), data, cuts, page)
        if fitting:
            return labelled(data, cuts)

    for pruning in prunings(budget):
        further = dict(cuts)
        reply = labelled(pruning.apply(data, further), further)
        if len(reply.text) <= budget:
            return reply

    bare = _verdict_of(data)
    if page and page.key in data:
        bare[page.key] = [_verdict_of(item) for item in data[page.key]]
    reply = labelled(pruning.apply(bare, {}), {"all but the verdict": [""]})
    if len(reply.text) > budget:
        raise ReplyError(f"The reply cannot be made to fit {budget} characters. Raise --max-result-chars.")
    return reply


def _verdict_of(resource: Json) -> Json:
    return {key: value for key, value in resource.items() if key in VERDICT_KEYS}


def _item_index(pointer: str, page: ReplyPage) -> int | None:
    segments = pointer.split("/")
    return int(segments[2]) if len(segments) > 2 and segments[1] == page.key else None


def _first(count: int, data: Json, cuts: Cuts, page: ReplyPage) -> tuple[Json, Cuts]:
    """The page as far as that many items. The rest is not omitted: the next page starts with it."""
    kept = {
        what: [p for p in pointers if (_item_index(p, page) or 0) < count] for what, pointers in cuts.items()
    }
    return (
        data | {page.key: data[page.key][:count], "nextPageToken": page.token_after(count)},
        {what: pointers for what, pointers in kept.items() if pointers},
    )


def _label(data: Json, cuts: Cuts, how_to_get: str) -> Json:
    if not cuts:
        return data
    omitted = [
        {"what": what, "places": len(pointers), "parts": _cover(pointers)} for what, pointers in cuts.items()
    ]
    return data | {"_omitted": {"items": omitted, "get": how_to_get}}


def _cover(pointers: list[str]) -> list[str]:
    """A few short pointers under which all of these lie."""
    if len(pointers) <= _MAX_POINTERS and all(len(pointer) <= _MAX_POINTER_CHARS for pointer in pointers):
        return [pointer or "/" for pointer in pointers]
    levels = zip(*(pointer.split("/") for pointer in pointers), strict=False)
    shared = "".join(f"{level[0]}/" for level in takewhile(lambda level: len(set(level)) == 1, levels))
    return [shared[:_MAX_POINTER_CHARS].rpartition("/")[0] or "/"]
