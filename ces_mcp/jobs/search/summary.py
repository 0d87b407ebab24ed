"""One evaluation: its metrics, and the queries that hold them down."""

from collections import Counter
from collections.abc import Callable, Iterable

from pydantic import Field

from ces_mcp.domain.answer import Answer
from ces_mcp.jobs.search.metrics import (
    DIGITS,
    METRICS,
    Measure,
    QueryTarget,
    ScoredEvaluation,
    ScoredQuery,
    Scores,
    leading_measure,
)
from ces_mcp.models import search
from ces_mcp.models.base import Report

ACTIVE = ("PENDING", "RUNNING")
ENDED = ("SUCCEEDED", "FAILED")
SHOWN_QUERIES = 10
NO_TARGET_FOUND = "No query found any target. Check that the targets are spelt as the data store has them."
TRY_A_PROBE = "A summary with probe (--probe) shows what is found."


class NearMiss(Report):
    """A result whose address is almost that of a target."""

    rank: int
    uri: str
    differs_by: list[str]


class RankedTarget(QueryTarget):
    rank: int | None = None
    """A probe found the target at this place, counted from 1."""
    near_miss: NearMiss | None = None


class FoundInstead(Report):
    rank: int
    uri: str = ""
    id: str = ""
    title: str = ""


class WorstQuery(Report):
    query: str
    name: str = ""
    metrics: Scores
    targets: list[RankedTarget]
    found_instead: list[FoundInstead] | None = None
    """These are the best results that are not targets. It is None unless the query was probed."""
    hint: str = ""


class ErrorSample(Report):
    code: int
    message: str
    count: int


class SearchSummary(Answer):
    name: str
    state: str
    complete: bool
    """The evaluation has ended, perhaps as FAILED, and all its results were read."""
    error: str = ""
    serving_config: str = ""
    sample_query_set: str = ""
    create_time: str = ""
    metrics: Scores
    """These are Google's averages over the whole set, even when not every result was read."""
    not_measured: list[str] = Field(default=[])
    query_count: int
    found_nothing_count: int
    ranked_by: str
    worst_queries: list[WorstQuery]
    error_samples: list[ErrorSample] = Field(default=[])


def summarize(
    scored: ScoredEvaluation,
    warn: Callable[[str], None],
    *,
    rank_by: Measure | None = None,
    limit: int = SHOWN_QUERIES,
    probing: bool = False,
) -> SearchSummary:
    evaluation, queries = scored.evaluation, scored.queries
    measure = leading_measure(rank_by, scored.overall)
    found_nothing = sum(query.found_nothing for query in queries)
    if queries and found_nothing == len(queries):
        warn(NO_TARGET_FOUND if probing else f"{NO_TARGET_FOUND} {TRY_A_PROBE}")
    if untargeted := sum(not query.expected for query in queries):
        warn(f"{untargeted} of {len(queries)} queries have no targets, so no search can do well on them.")
    if "pageRecall" not in scored.overall and any(
        t.page_numbers for query in queries for t in query.expected
    ):
        warn("Targets name pages, but page metrics were not measured: those need extractive answers enabled.")
    return SearchSummary(
        name=evaluation.name,
        state=state_of(evaluation),
        complete=evaluation.state in ENDED and scored.all_read,
        error=error_of(evaluation),
        serving_config=scored.search_request.serving_config,
        sample_query_set=scored.query_set,
        create_time=evaluation.create_time,
        metrics=scored.overall,
        not_measured=[m for m in METRICS if m not in scored.overall and evaluation.state == "SUCCEEDED"],
        query_count=len(queries),
        found_nothing_count=found_nothing,
        ranked_by=str(measure),
        worst_queries=[described(query) for query in worst_first(queries, measure)[:limit]],
        error_samples=[
            ErrorSample(code=code, message=message, count=count)
            for (code, message), count in Counter(
                (sample.code or 0, sample.message) for sample in evaluation.error_samples
            ).most_common()
        ],
    )


def state_of(evaluation: search.Evaluation) -> str:
    return evaluation.state or "STATE_UNSPECIFIED"


def error_of(evaluation: search.Evaluation) -> str:
    """Returns an empty string if there is no error. An evaluation that succeeded may carry `"error": {}`."""
    error = evaluation.error or search.Status()
    return error.message or (f"Error code {error.code}." if error.code else "")


def worst_first(queries: Iterable[ScoredQuery], measure: Measure) -> list[ScoredQuery]:
    """Returns the queries short of a perfect score. Among equals, a query that found no target comes first."""
    short = [
        (value, not query.found_nothing, query.text, query)
        for query in queries
        if (value := measure.of(query.scores)) is not None and round(value, DIGITS) < 1
    ]
    return [entry[-1] for entry in sorted(short, key=lambda entry: entry[:-1])]


def described(query: ScoredQuery) -> WorstQuery:
    rounded = {
        metric: {cutoff: round(value, DIGITS) for cutoff, value in values.items()}
        for metric, values in query.scores.items()
    }
    targets = [RankedTarget(**dict(target)) for target in query.targets]
    return WorstQuery(query=query.text, name=query.name, metrics=rounded, targets=targets)
