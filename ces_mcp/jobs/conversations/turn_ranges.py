"""Turn numbers as people write them: 2,5-8."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple, Self

from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.wording import counted, some

_RANGE = re.compile(r"\s*([0-9]{1,6})\s*(?:-\s*([0-9]{1,6})\s*)?")


class TurnRanges(NamedTuple):
    """With no range, it stands for every turn."""

    ranges: tuple[range, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        parts = map(_RANGE.fullmatch, text.split(",")) if text.strip() else ()
        ranges = tuple(
            range(int(part[1]), int(part[2] or part[1]) + 1) if part else range(0) for part in parts
        )
        if not all(each and each.start for each in ranges):
            raise ArgumentError(f"turns: {quoted(text)} is not a turn, from 1, or a list such as 2,5-8.")
        return cls(ranges)

    def among(self, total: int) -> list[int]:
        """A range may end after the last turn, but not begin after it."""
        every = range(1, total + 1)
        if not self.ranges:
            return list(every)
        if beyond := [each.start for each in self.ranges if each.start > total]:
            raise ArgumentError(
                f"There is no turn {beyond[0]}: the conversation has {counted(total, 'turn')}."
            )
        return [number for number in every if any(number in each for each in self.ranges)]


def turns_in_words(numbers: Iterable[int], most_ranges: int = 5) -> str:
    """Such as "turn 2" or "turns 2, 5-8"."""
    ordered = sorted(set(numbers))
    runs = ([n for _, n in run] for _, run in groupby(enumerate(ordered), lambda each: each[1] - each[0]))
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{'turn' if len(ordered) == 1 else 'turns'} {some(ranges, most_ranges)}"
