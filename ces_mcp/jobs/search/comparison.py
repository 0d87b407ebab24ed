"""Two evaluations, query by query: what changed, and whether the change is more than chance."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from statistics import NormalDist, fmean
from typing import Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.domain.answer import Answer
from ces_mcp.jobs.search.metrics import (
    DIGITS,
    MEASURES,
    Measure,
    QueryTarget,
    ScoredEvaluation,
    ScoredQuery,
    leading_measure,
    parse_measure,
)
from ces_mcp.jobs.search.queries.sample_queries import expectation_of
from ces_mcp.jobs.search.summary import NO_TARGET_FOUND, SHOWN_QUERIES, TRY_A_PROBE, WorstQuery
from ces_mcp.models.base import Report, camel

QueryPair = tuple[ScoredQuery, ScoredQuery]
Direction = Literal["BETTER", "WORSE", "UNCLEAR", "UNCHANGED"]

# Five queries all move the same way by chance once in 16 times, however narrow their interval looks.
MIN_MOVED = 6
_NOISE = 1e-6


CONFIDENCE = 0.95
_NEARLY_NORMAL = 1000
# A set may hold a text twice, so the most alike queries pair first. An id alone is not enough: texts can be edited.
_LIKENESSES: tuple[Callable[[ScoredQuery], Hashable], ...] = (
    lambda query: (query.text, expectation_of(query.expected), names.key(query.name)),
    lambda query: (query.text, expectation_of(query.expected)),
    lambda query: query.text,
)


class ComparedEvaluation(Report):
    name: str
    serving_config: str = ""
    sample_query_set: str = ""
    query_count: int
    unpaired_count: int = 0
    probed: list[WorstQuery] = Field(default=[])
    """What this side finds now for the queries that lost most, and then for the candidate's worst."""


class MetricChange(Report):
    baseline: float
    candidate: float
    change: float
    interval: list[float] = Field(default=[])
    """These are the low and high ends of the change, at 95%. An interval needs at least two paired queries."""
    gained: int
    lost: int
    verdict: Direction


class QueryChange(Report):
    query: str
    baseline: float
    candidate: float
    change: float
    targets: list[QueryTarget]


class SearchComparison(Answer):
    verdict: Direction
    """The verdict follows `ranked_by` alone, because one of twenty intervals is expected to mislead."""
    ranked_by: str
    complete: bool
    baseline: ComparedEvaluation
    candidate: ComparedEvaluation
    changed_settings: list[str] = Field(default=[])
    paired_count: int
    metrics: dict[str, dict[str, MetricChange]]
    """The keys are metrics, then cut-offs. The figures cover the paired queries, or each whole set if none pair."""
    gained_most: list[QueryChange]
    lost_most: list[QueryChange]

    @property
    def leading(self) -> MetricChange | None:
        """The change in `ranked_by`, unless the two sides share no metric."""
        measure = parse_measure(self.ranked_by)
        return self.metrics.get(measure.metric, {}).get(measure.cutoff)

    @property
    def sets_differ(self) -> bool:
        """Whether its figures cover other queries than a side's own averages do."""
        return bool(self.baseline.unpaired_count or self.candidate.unpaired_count)


def compare(
    baseline: ScoredEvaluation,
    candidate: ScoredEvaluation,
    warn: Callable[[str], None],
    *,
    rank_by: Measure | None = None,
    limit: int = SHOWN_QUERIES,
) -> SearchComparison:
    shared = [metric for metric in baseline.overall if metric in candidate.overall]
    leading = leading_measure(rank_by, shared)
    pairs = _paired(baseline.queries, candidate.queries)
    _warn_of_differences(baseline, candidate, pairs, warn)
    metrics = {
        metric: {m.cutoff: _change(m, pairs, baseline, candidate) for m in MEASURES if m.metric == metric}
        for metric in shared
    }
    complete = baseline.all_read and candidate.all_read
    moves = _scores(leading, pairs)
    return SearchComparison(
        verdict=metrics[leading.metric][leading.cutoff].verdict if shared and complete else "UNCLEAR",
        ranked_by=str(leading),
        complete=complete,
        baseline=_side(baseline, len(pairs)),
        candidate=_side(candidate, len(pairs)),
        changed_settings=_changed_settings(baseline, candidate),
        paired_count=len(pairs),
        metrics=metrics,
        gained_most=_moved_most(moves, +1, limit),
        lost_most=_moved_most(moves, -1, limit),
    )


def counterparts(before: Sequence[ScoredQuery], after: Sequence[ScoredQuery]) -> list[ScoredQuery | None]:
    """For each query of `after`, the one of `before` that it is compared with."""
    # Two queries may be equal, and none can be hashed.
    earlier = {id(new): old for old, new in _paired(before, after)}
    return [earlier.get(id(query)) for query in after]


def _paired(before: Sequence[ScoredQuery], after: Sequence[ScoredQuery]) -> list[QueryPair]:
    pairs = []
    for likeness in _LIKENESSES:
        waiting: defaultdict[Hashable, deque[ScoredQuery]] = defaultdict(deque)
        for query in after:
            waiting[likeness(query)].append(query)
        unpaired = []
        for query in before:
            if alike := waiting[likeness(query)]:
                pairs.append((query, alike.popleft()))
            else:
                unpaired.append(query)
        before, after = unpaired, [query for alike in waiting.values() for query in alike]
    return pairs


def direction_of(change: float) -> int:
    return (change > _NOISE) - (change < -_NOISE)


def _scores(measure: Measure, pairs: list[QueryPair]) -> list[tuple[float, float, ScoredQuery]]:
    """Returns the scores before and after, for each query that has the measure on both sides."""
    return [
        (before, after, new)
        for old, new in pairs
        if (before := measure.of(old.scores)) is not None and (after := measure.of(new.scores)) is not None
    ]


def _change(
    measure: Measure, pairs: list[QueryPair], baseline: ScoredEvaluation, candidate: ScoredEvaluation
) -> MetricChange:
    scores = _scores(measure, pairs)
    if scores:
        before, after = fmean(row[0] for row in scores), fmean(row[1] for row in scores)
    else:
        before, after = (side.overall[measure.metric][measure.cutoff] for side in (baseline, candidate))
    differences = [new - old for old, new, _ in scores]
    gained, lost = (sum(direction_of(each) == sign for each in differences) for sign in (+1, -1))
    interval = mean_interval(differences)
    verdict: Direction = "UNCHANGED" if scores and not gained + lost else "UNCLEAR"
    if interval and gained + lost >= MIN_MOVED:
        verdict = "BETTER" if interval[0] > 0 else "WORSE" if interval[1] < 0 else "UNCLEAR"
    return MetricChange(
        baseline=_rounded(before),
        candidate=_rounded(after),
        change=_rounded(after - before),
        # No fraction can change by more than 1.
        interval=[_rounded(max(-1, min(1, end))) for end in interval or ()],
        gained=gained,
        lost=lost,
        verdict=verdict,
    )


def _moved_most(scores: list[tuple[float, float, ScoredQuery]], sign: int, limit: int) -> list[QueryChange]:
    moved = [row for row in scores if direction_of(row[1] - row[0]) == sign]
    moved.sort(key=lambda row: (sign * (row[0] - row[1]), row[2].text))
    return [
        QueryChange(
            query=query.text,
            baseline=_rounded(before),
            candidate=_rounded(after),
            change=_rounded(after - before),
            targets=query.targets,
        )
        for before, after, query in moved[:limit]
    ]


def _rounded(value: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(value, DIGITS) + 0.0


def _side(scored: ScoredEvaluation, pair_count: int) -> ComparedEvaluation:
    return ComparedEvaluation(
        name=scored.evaluation.name,
        serving_config=scored.search_request.serving_config,
        sample_query_set=scored.query_set,
        query_count=len(scored.queries),
        unpaired_count=len(scored.queries) - pair_count,
    )


def _changed_settings(baseline: ScoredEvaluation, candidate: ScoredEvaluation) -> list[str]:
    def same(one: object, other: object) -> bool:
        return names.same(one, other) if isinstance(one, str) and isinstance(other, str) else one == other

    after = dict(candidate.search_request)
    return [camel(key) for key, value in baseline.search_request if not same(value, after[key])]


def _warn_of_differences(
    baseline: ScoredEvaluation,
    candidate: ScoredEvaluation,
    pairs: list[QueryPair],
    warn: Callable[[str], None],
) -> None:
    only_before, only_after = len(baseline.queries) - len(pairs), len(candidate.queries) - len(pairs)
    if not names.same(baseline.query_set, candidate.query_set):
        warn(f"The query sets differ: {baseline.query_set} and {candidate.query_set}.")
    if not (baseline.all_read and candidate.all_read):
        warn("Not every result was read, so there is no verdict.")
    elif not pairs:
        warn("No query is in both evaluations, so the changes are between whole sets and have no interval.")
    elif only_before or only_after:
        warn(
            f"The queries differ: {only_before} only in the baseline, {only_after} only in the candidate. "
            f"The comparison covers the {len(pairs)} in both."
        )
    if pairs and all(old.found_nothing and new.found_nothing for old, new in pairs):
        warn(f"{NO_TARGET_FOUND} {TRY_A_PROBE}")
    if retargeted := sum(expectation_of(old.expected) != expectation_of(new.expected) for old, new in pairs):
        warn(
            f"The targets of {retargeted} of the paired queries differ, which moves scores whatever the search does."
        )
    if one_sided := sorted(baseline.overall.keys() ^ candidate.overall.keys()):
        warn(f"Measured in only one of the two, so not compared: {', '.join(one_sided)}.")


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval for the mean, or None for fewer than two values."""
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
