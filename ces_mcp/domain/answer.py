"""Our own answers, and the one way in which they are shortened for a model."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from math import ceil
from os.path import commonprefix
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr
from pydantic_core import to_json

from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json, Report, camel
from ces_mcp.wording import as_text, clip

EXIT_FAILED, EXIT_UNDECIDED = 1, 3
MAX_PATHS = 10
_MOST_ITEMS = 200


class Answer(Report):
    """What a job returns. To be shortened, it declares the lists that may be cut."""

    max_chars: ClassVar[int] = 0
    """The server's result budget applies too."""
    shares: ClassVar[Mapping[str, float]] = {}
    """How many items of each list to keep, relative to the others. A list has its most important first."""

    left_out: dict[str, int] = Field(default_factory=dict)
    _notices: list[str] = PrivateAttr(default_factory=list)

    @property
    def notices(self) -> list[str]:
        """What went wrong on the way without spoiling the answer. JSON has them as `_warnings`."""
        return self._notices

    @property
    def exit_code(self) -> int:
        """How a command that gives this answer ends."""
        return 0

    def add_notices(self, notices: Iterable[str]) -> None:
        self._notices = list(dict.fromkeys([*self._notices, *notices]))

    def to_json(self) -> Json:
        data = super().to_json()
        last = {"leftOut": data.pop("leftOut", None), "_warnings": self.notices}
        return data | {key: value for key, value in last.items() if value}

    def clippings(self) -> Iterator[Self]:
        """Yields copies with ever shorter texts. An answer that has long ones overrides this."""
        yield self

    def brief(self, budget: int = 0) -> Self:
        """Returns as much as fits both `max_chars` and `budget`.

        Texts are clipped first, and then lists cut. Each list keeps an item, and `left_out` counts the rest.
        """
        limit = self.limit_within(budget)
        if not self.max_chars and not (self.shares and 0 < budget < self.size()):
            return self
        for clipped in self.clippings():
            if (whole := clipped._keeping(_MOST_ITEMS)).size() <= limit:
                return whole
        fitting = bisect_right(range(1, _MOST_ITEMS), limit, key=lambda n: clipped._keeping(n).size())
        return clipped._keeping(max(fitting, 1))

    def limit_within(self, budget: int) -> int:
        return min(filter(None, (self.max_chars, budget)), default=0)

    def _keeping(self, most: int) -> Self:
        kept = {name: getattr(self, name)[: ceil(most * share)] for name, share in self.shares.items()}
        cut = {camel(name): len(getattr(self, name)) - len(items) for name, items in kept.items()}
        left_out = {name: count for name, count in (cut | self.left_out).items() if count}
        return self.model_copy(update=kept | {"left_out": left_out})

    def size(self) -> int:
        return len(to_json(self.to_json()).decode())


class AnsweredError(ArgumentError):
    """A refusal whose reasons are an answer, which a command shows in place of the message."""

    def __init__(self, message: str, answer: Answer, outcome: str) -> None:
        super().__init__(message)
        self.answer, self.outcome = answer, outcome


def clip_pair(expected: Any, observed: Any, limit: int) -> tuple[Any, Any]:
    """Both clipped, with the difference kept in view. An object keeps its first paths."""
    sides = expected, observed
    if all(side is None or len(as_text(side)) <= limit for side in sides):
        return sides
    if not all(side is None or isinstance(side, dict) for side in sides):
        return _clip_as_text(expected, observed, limit)
    paths = list(expected or {}) + [path for path in observed or {} if path not in (expected or {})]
    share = max(limit // min(len(paths), MAX_PATHS), 30)
    pairs = {
        path: _clip_as_text((expected or {}).get(path), (observed or {}).get(path), share)
        for path in paths[:MAX_PATHS]
    }

    def clipped(side: Json | None, index: int) -> Json | None:
        if side is None:
            return None
        kept = {clip(path, 60): pair[index] for path, pair in pairs.items() if path in side}
        more = len(side.keys() - pairs.keys())
        return kept | ({"…": f"{more} more"} if more else {})

    return clipped(expected, 0), clipped(observed, 1)


def _clip_as_text(expected: Any, observed: Any, limit: int) -> tuple[Any, Any]:
    """A value that is too long becomes text, and first loses the start that it has in common with the other."""
    one, other = as_text(expected), as_text(observed)
    start = len(commonprefix([one, other])) - limit // 4  # noqa: RUF071 (texts, not paths)
    if start > limit // 4 and one != other and max(len(one), len(other)) > limit:
        return clip("…" + one[start:], limit), clip("…" + other[start:], limit)
    return (
        expected if len(one) <= limit else clip(one, limit),
        observed if len(other) <= limit else clip(other, limit),
    )
