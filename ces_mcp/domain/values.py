"""Walking JSON values, and comparing expected ones with observed ones as Google scores them."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ces_mcp.domain.directives import Directive, in_words
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import path_text

ABSENT: Any = object()


class Difference(NamedTuple):
    path: FieldPath
    expected: Any
    observed: Any
    certain: bool = True
    """False where a judge decides, and may have accepted the value."""


def differences(expected: Any, observed: Any, path: FieldPath = ()) -> Iterator[Difference]:
    """Yields each expected value that does not hold. Keys that were not expected are not scored."""
    if path and (directive := Directive.of(expected)):
        accepted = directive.type == "ignore" if observed is ABSENT else directive.accepts(observed)
        if not accepted:
            yield Difference(path, expected, observed, certain=accepted is False)
    elif isinstance(expected, dict) and isinstance(observed, dict):
        for key, value in expected.items():
            yield from differences(value, observed.get(key, ABSENT), (*path, key))
    elif isinstance(expected, list) and isinstance(observed, list) and len(expected) == len(observed):
        for index, (wanted, seen) in enumerate(zip(expected, observed, strict=True)):
            yield from differences(wanted, seen, (*path, index))
    # 4 equals 4.0, but true does not equal 1.
    elif expected != observed or isinstance(expected, bool) != isinstance(observed, bool):
        yield Difference(path, expected, observed)


def blamed(expected: Json | None, observed: Json | None) -> list[Difference]:
    """The differences that explain a failed call: the certain ones, or else those left to a judge."""
    found = list(differences(expected or {}, observed or {}))
    return [difference for difference in found if difference.certain] or found


def contrast(expected: Json | None, observed: Json | None) -> tuple[Json | None, Json | None]:
    """Each side's values at the paths that differ. Both are whole if a judge saw a difference and we see none."""
    if not (found := blamed(expected, observed)):
        return in_words(expected), observed
    return (
        {path_text(each.path): in_words(each.expected) for each in found},
        {path_text(each.path): each.observed for each in found if each.observed is not ABSENT},
    )


def differing_names(expected: Json | None, observed: Json | None) -> tuple[str, ...]:
    """The innermost key of each value that differs."""
    keys = ([step for step in each.path if isinstance(step, str)] for each in blamed(expected, observed))
    return tuple(own[-1] for own in keys if own)


def canonical(value: Any) -> Any:
    """Returns the value with its keys in order and one spelling for each double, as 4 for 4.0, like protobuf."""
    if isinstance(value, dict):
        return {key: canonical(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if isinstance(value, int) and 2**53 < abs(value) <= sys.float_info.max:
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_set(value: Any) -> bool:
    """Whether a flag or an error holds anything. Tools and spans also write "no value" as text."""
    if isinstance(value, str):
        word = value.strip().casefold()
        return word not in ("", "false", "none", "null", "0") and not word.endswith("_unspecified")
    return any(map(is_set, value.values())) if isinstance(value, dict) else bool(value)


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yields the values within nested objects, each with its path. A list or an empty object is one value."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def texts_in(value: Any) -> Iterator[str]:
    """Yields each text in the value, however deep. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
