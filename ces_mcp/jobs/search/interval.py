"""Student's 95% confidence interval for a mean."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist, fmean

CONFIDENCE = 0.95
_NEARLY_NORMAL = 1000


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Returns None for fewer than two values. For the differences within pairs, this is the paired interval."""
    if (count := len(values)) < 2:
        return None
    mean = fmean(values)
    variance = math.fsum((value - mean) ** 2 for value in values) / (count - 1)
    margin = critical_t(count - 1) * math.sqrt(variance / count)
    return mean - margin, mean + margin


@lru_cache(maxsize=64)
def critical_t(freedom: int) -> float:
    if freedom > _NEARLY_NORMAL:
        # The first term of the Cornish-Fisher expansion is good to five decimals here.
        z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
        return z + (z**3 + z) / (4 * freedom)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, freedom) < CONFIDENCE else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _central_mass(angle: float, freedom: int) -> float:
    """Returns P(|T| < sqrt(freedom) tan(angle)), which for whole degrees of freedom is a finite series."""
    odd, cosine = freedom % 2, math.cos(angle)
    series, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    mass = math.sin(angle) * series
    return (angle + mass) * 2 / math.pi if odd else mass
