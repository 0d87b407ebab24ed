"""Percentiles, and whether a difference is more than chance."""

from collections.abc import Sequence
from math import ceil, exp, lgamma


def percentile(ordered: Sequence[float], percent: int) -> float:
    """By nearest rank, so always a value that was measured."""
    return ordered[max(ceil(len(ordered) * percent / 100), 1) - 1]


def fisher_exact(passed_a: int, failed_a: int, passed_b: int, failed_b: int) -> float:
    """Two-sided: the chance of a split at least this uneven, were both sides to pass at one rate."""
    size_a, size_b, passes = passed_a + failed_a, passed_b + failed_b, passed_a + passed_b

    def chance(k: int) -> float:
        return exp(_log_comb(size_a, k) + _log_comb(size_b, passes - k) - _log_comb(size_a + size_b, passes))

    # The margin keeps rounding from dropping a split that is exactly as likely.
    seen = chance(passed_a) * (1 + 1e-7)
    splits = map(chance, range(max(0, passes - size_b), min(size_a, passes) + 1))
    return min(sum(split for split in splits if split <= seen), 1.0)


def _log_comb(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


SIGNIFICANCE = 0.05
