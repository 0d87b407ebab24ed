"""Telling a change in how often tests pass from chance. The suite is given, so the noise is between repeats."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest
from math import exp, fsum, lgamma, sqrt
from statistics import NormalDist, fmean
from typing import Literal, Self

from ces_mcp.domain.runs.run import Tally

Direction = Literal["BETTER", "WORSE", "UNCLEAR"]

SIGNIFICANCE = 0.05
MOST_REPEATS = 1000
# Results that all agree do not show that there is no noise, so this many more are taken to have gone the other way.
_UNSEEN = 3
# A variance that is estimated from few, whole counts is often a little too low.
_CAUTION = 1.05
# A change counts as one that could be seen if four comparisons in five would find it.
_POWER = NormalDist().inv_cdf(0.8)


@dataclass(frozen=True)
class Shift:
    """How the mean of some tests' pass rates moved. Sums are in tests: one that broke outright adds -1."""

    tests: int
    before: float
    after: float
    variance: float
    """Of `after - before`."""
    variance_if_alike: float
    """The same, had nothing changed."""
    variance_of_one_repeat: float
    unseen: float
    """The variance that is allowed for besides."""
    step: float
    """What one result weighs, in the mean."""

    @classmethod
    def of(cls, pairs: Iterable[tuple[Tally, Tally]]) -> Self:
        """There must be a pair, and each tally must have a verdict."""
        counts = Counter(pairs)
        terms = [[count * term for term in _terms(*pair)] for pair, count in counts.items()]
        before, after, variance, if_alike, of_one_repeat = map(fsum, zip(*terms, strict=True))
        steps = [
            step for (old, new), count in counts.items() for step in [1 / min(old.judged, new.judged)] * count
        ]
        # They weigh most in the tests with the fewest results, but one test cannot hide more than half of one.
        unseen = _UNSEEN * fmean(step**2 for step in nlargest(2 * _UNSEEN, steps))
        return cls(len(steps), before, after, variance, if_alike, of_one_repeat, unseen, fmean(steps))

    @property
    def change(self) -> float:
        return (self.after - self.before) / self.tests

    def interval(self, level: float = SIGNIFICANCE) -> tuple[float, float]:
        """Each end has the variance that would hold if it were the truth, which is less on the way to zero."""
        z, moved, unseen = _z(level / 2), self.after - self.before, self.unseen
        outward = z * sqrt(max(self.variance, self.variance_if_alike) + unseen)
        # Each test by which the truth lies nearer to zero takes at most 1 from the variance.
        inward = max(
            z * sqrt(self.variance + unseen + z**2 / 4) - z**2 / 2,
            z * sqrt(max(self.variance - abs(moved), self.variance_if_alike) + unseen),
        )
        below, above = (outward, inward) if moved < 0 else (inward, outward)
        return max((moved - below) / self.tests, -1), min((moved + above) / self.tests, 1)

    def verdict(self, level: float = SIGNIFICANCE) -> Direction:
        low, high = self.interval(level)
        return "BETTER" if low > 0 else "WORSE" if high < 0 else "UNCLEAR"

    @property
    def detectable(self) -> float:
        """The least change that could be seen. It is over 1 if none could."""
        return _detectable(max(self.variance, self.variance_if_alike), self.unseen, self.step, self.tests)

    def repeats_to_see(self, change: float) -> int | None:
        """On each side. None if that is over MOST_REPEATS."""

        def is_enough(repeats: int) -> bool:
            variance, unseen = self.variance_of_one_repeat / repeats, _UNSEEN / repeats**2
            return _detectable(variance, unseen, 1 / repeats, self.tests) <= change

        repeats = 1 + bisect_left(range(1, MOST_REPEATS + 1), True, key=is_enough)
        return repeats if repeats <= MOST_REPEATS else None


def _terms(old: Tally, new: Tally) -> tuple[float, ...]:
    """What one test adds to each sum of a Shift."""
    weight = 1 / old.judged + 1 / new.judged
    if min(old.judged, new.judged) > 1:
        variance = if_alike = _spread(old) / old.judged + _spread(new) / new.judged
    else:
        # With one result, a flaky test looks like one that changed. So all of its move is taken for noise.
        variance, if_alike = (new.rate - old.rate) ** 2, _spread(old.plus(new)) * weight
    return old.rate, new.rate, _CAUTION * variance, _CAUTION * if_alike, _CAUTION * 2 * if_alike / weight


def _spread(tally: Tally) -> float:
    """The variance of one result."""
    return tally.passed * tally.failed / (tally.judged * (tally.judged - 1))


def _detectable(variance: float, unseen: float, step: float, tests: int) -> float:
    """A change brings noise of its own, and the most if every test has an equal part in it."""
    moved = 0.0
    for _ in range(30):
        noisier = variance + moved * step * (1 if step > 1 / 2 else max(1 - moved / tests, 0))
        enough = _z(SIGNIFICANCE / 2) * sqrt(noisier + unseen) + _POWER * sqrt(noisier)
        moved = (moved + enough) / 2
    return moved / tests


def lowest_rate(tally: Tally, level: float) -> float:
    """Wilson's bound: a test that passes less often would have done this well at most `level` of the time."""
    square = _z(level) ** 2
    spread = sqrt(square * (tally.passed * tally.failed / tally.judged + square / 4))
    return (tally.passed + square / 2 - spread) / (tally.judged + square)


def _z(tail: float) -> float:
    return -NormalDist().inv_cdf(tail)


def fisher_exact(one: Tally, other: Tally) -> float:
    """Two-sided: the chance of a split at least this uneven, were both sides to pass at one rate."""
    passes, whole = one.passed + other.passed, one.judged + other.judged

    def chance(k: int) -> float:
        return exp(_log_comb(one.judged, k) + _log_comb(other.judged, passes - k) - _log_comb(whole, passes))

    # The margin keeps rounding from dropping a split that is exactly as likely.
    seen = chance(one.passed) * (1 + 1e-7)
    splits = map(chance, range(max(0, passes - other.judged), min(one.judged, passes) + 1))
    return min(sum(split for split in splits if split <= seen), 1.0)


def _log_comb(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
