"""One check of what a tool returned: a JSONPath, an operator and a value."""

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from ces_mcp.domain.definitions.bodies import fingerprint
from ces_mcp.domain.values import canonical
from ces_mcp.errors import did_you_mean, in_short, quoted
from ces_mcp.models.base import Json

if TYPE_CHECKING:
    from jsonpath_ng import JSONPath

ReplyPart = Literal["response", "variables"]
MAX_PATH_CHARS = 300
_Comparison = Callable[[Any, Any], bool]


def _equals(observed: Any, expected: Any) -> bool:
    """4 equals 4.0, but true does not equal 1."""
    return fingerprint(canonical(observed)) == fingerprint(canonical(expected))


def _contains(observed: Any, expected: Any) -> bool:
    if isinstance(observed, list):
        return any(_equals(item, expected) for item in observed)
    return isinstance(observed, str | dict) and isinstance(expected, str) and expected in observed


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _in_order(compare: _Comparison) -> _Comparison:
    def holds(*sides: Any) -> bool:
        are_alike = all(map(_is_number, sides)) or all(isinstance(side, str) for side in sides)
        return are_alike and compare(*sides)

    return holds


def _by_length(compare: _Comparison) -> _Comparison:
    return lambda observed, expected: (
        isinstance(observed, str | list | dict) and compare(len(observed), expected)
    )


OPERATORS: dict[str, _Comparison] = {
    "equals": _equals,
    "contains": _contains,
    "greater_than": _in_order(operator.gt),
    "less_than": _in_order(operator.lt),
    "length_equals": _by_length(operator.eq),
    "length_greater_than": _by_length(operator.gt),
    "length_less_than": _by_length(operator.lt),
    "is_null": lambda observed, _: observed is None,
    "is_not_null": lambda observed, _: observed is not None,
}


@dataclass(frozen=True)
class ToolCheck:
    part: ReplyPart
    path: str
    operator: str
    value: Any

    @property
    def takes_a_value(self) -> bool:
        return not self.operator.startswith("is_")

    def matches(self, reply: Json) -> list[Any]:
        """The values at the path. The check must have no faults."""
        # The library raises for some steps that do not fit the data, such as an index into a number.
        with suppress(
            LookupError, TypeError, ValueError, AttributeError, NotImplementedError, RecursionError
        ):
            return [match.value for match in _parsed(self.path).find(reply.get(self.part) or {})]
        return []

    def observed(self, reply: Json) -> Any:
        """No match is null, one is the value, and several are a list."""
        found = self.matches(reply)
        return found if len(found) > 1 else next(iter(found), None)

    def holds(self, reply: Json) -> bool:
        return OPERATORS[self.operator](self.observed(reply), self.value)

    def faults(self, *, has_value: bool) -> Iterator[tuple[str, str]]:
        """Yields a key, and what is wrong with it."""
        if problem := _problem_with(self.path):
            yield "path", problem
        if self.operator not in OPERATORS:
            nearest = did_you_mean(self.operator, OPERATORS) or f" Valid: {', '.join(OPERATORS)}."
            yield "operator", f"there is no operator {quoted(self.operator, 40)}.{nearest}"
        elif not self.takes_a_value:
            if self.value not in (None, "") and self.value is not True:
                yield "value", f"{self.operator} takes no value, so this would not be checked."
        elif not has_value:
            yield "value", f"{self.operator} needs one."
        elif self.operator.startswith("length_") and not _is_number(self.value):
            yield "value", "expected a number, without quotes."
        elif self.operator.endswith("_than") and not (_is_number(self.value) or isinstance(self.value, str)):
            yield "value", "expected a number or a text."


def _problem_with(path: str) -> str:
    from jsonpath_ng.exceptions import JSONPathError

    if len(path) > MAX_PATH_CHARS:
        return f"a path has at most {MAX_PATH_CHARS} characters."
    try:
        _parsed(path)
    except (JSONPathError, ValueError) as error:
        advice = (
            "Filters such as [?(…)] are not read."
            if "?" in path
            else "Put an unusual key in quotes: $['a b']."
        )
        return f"{quoted(path, 60)} is not a JSONPath: {in_short(str(error), 120).rstrip('.')}. {advice}"
    return ""


@lru_cache(maxsize=1024)
def _parsed(path: str) -> "JSONPath":
    # On first use, since serving does not need it. This is the dialect that cxas-scrapi reads.
    from jsonpath_ng.parser import parse

    return parse(path)
