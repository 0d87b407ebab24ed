"""Reading quality metrics, where protobuf leaves out every zero."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import Field

from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models import search
from ces_mcp.models.base import Report, camel
from ces_mcp.sources.search_apps import search_request_of

QueryResult = search.ListEvaluationResultsResponseEvaluationResult
Scores = dict[str, dict[str, float]]
"""The keys are metrics, then cut-offs: scores["docNdcg"]["top10"]."""

_ATTRIBUTES = ("doc_recall", "doc_precision", "doc_ndcg", "page_recall", "page_ndcg")
METRICS = tuple(map(camel, _ATTRIBUTES))
CUTOFFS = ("top1", "top3", "top5", "top10")
DIGITS = 4


@dataclass(frozen=True)
class Measure:
    """One metric at one cut-off."""

    metric: str
    cutoff: str

    def __str__(self) -> str:
        return f"{self.metric}.{self.cutoff}"

    def of(self, scores: Scores) -> float | None:
        return scores.get(self.metric, {}).get(self.cutoff)


MEASURES = tuple(Measure(metric, cutoff) for metric in METRICS for cutoff in CUTOFFS)


def parse_measure(text: str) -> Measure:
    by_name = {str(measure): measure for measure in MEASURES}
    if text not in by_name:
        raise ArgumentError(
            f"{quoted(text)} is not a metric and a cut-off.{did_you_mean(text, by_name)} "
            f"Join one of {', '.join(METRICS)} and one of {', '.join(CUTOFFS)} with a dot."
        )
    return by_name[text]


def leading_measure(asked: Measure | None, measured: Collection[str]) -> Measure:
    """Chooses what queries are ranked by. NDCG is the default, since it alone sees the order of results."""
    if asked and measured and asked.metric not in measured:
        raise ArgumentError(f"{asked.metric} was not measured. Choose from {', '.join(measured)}.")
    metric = next((metric for metric in ("docNdcg", *METRICS) if metric in measured), "docNdcg")
    return asked or Measure(metric, "top10")


class QueryTarget(Report):
    uri: str
    page_numbers: list[int] = Field(default=[])
    score: float | None = None


@dataclass(frozen=True)
class ScoredQuery:
    name: str
    text: str
    expected: tuple[search.SampleQueryQueryEntryTarget, ...]
    scores: Scores

    @property
    def targets(self) -> list[QueryTarget]:
        return [
            QueryTarget(uri=target.uri, page_numbers=list(target.page_numbers), score=finite(target.score))
            for target in self.expected
        ]

    @property
    def found_nothing(self) -> bool:
        """No target was in the top ten. The search may well have returned other documents."""
        return are_all_zero(self.scores)


@dataclass(frozen=True)
class ScoredEvaluation:
    evaluation: search.Evaluation
    overall: Scores
    """This holds only the metrics that were measured."""
    queries: Sequence[ScoredQuery]
    all_read: bool

    @property
    def search_request(self) -> search.SearchRequest:
        return search_request_of(self.evaluation)

    @property
    def query_set(self) -> str:
        return query_set_of(self.evaluation)


def query_set_of(evaluation: search.Evaluation) -> str:
    spec = evaluation.evaluation_spec
    return spec.query_set_spec.sample_query_set if spec and spec.query_set_spec else ""


def score(
    evaluation: search.Evaluation, results: Sequence[QueryResult], *, all_read: bool = True
) -> ScoredEvaluation:
    """A metric that appears anywhere was measured, so where it is left out it is 0."""
    stated = _stated(evaluation.quality_metrics)
    by_result = [_stated(result.quality_metrics) for result in results]
    appearing = set(stated).union(*by_result)
    measured = [metric for metric in METRICS if metric in appearing]
    queries = [_scored_query(result, own, measured) for result, own in zip(results, by_result, strict=True)]
    overall = {metric: stated.get(metric) or _average(queries, metric) for metric in measured}
    return ScoredEvaluation(
        evaluation, {m: values for m, values in overall.items() if values}, queries, all_read
    )


def are_all_zero(scores: Scores) -> bool:
    return bool(scores) and not any(any(values.values()) for values in scores.values())


def finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _stated(metrics: search.QualityMetrics | None) -> Scores:
    """Returns the metrics that are present. A metric that holds anything but fractions, such as NaN, is left empty."""
    scores = {}
    for metric, attribute in zip(METRICS, _ATTRIBUTES, strict=True):
        if (top := getattr(metrics, attribute, None)) is not None:
            values = {cutoff: getattr(top, cutoff) or 0.0 for cutoff in CUTOFFS}
            # NDCG can pass 1 a little through rounding.
            scores[metric] = values if all(0 <= value < 2 for value in values.values()) else {}
    return scores


def _scored_query(result: QueryResult, stated: Scores, measured: list[str]) -> ScoredQuery:
    sample = result.sample_query or search.SampleQuery()
    entry = sample.query_entry or search.SampleQueryQueryEntry()
    # A query that expects no particular page has not missed one.
    expects_pages = any(target.page_numbers for target in entry.targets)
    zeros = {m: dict.fromkeys(CUTOFFS, 0.0) for m in measured if expects_pages or m.startswith("doc")}
    scores = {metric: values for metric in measured if (values := stated.get(metric, zeros.get(metric)))}
    return ScoredQuery(sample.name, entry.query, entry.targets, scores)


def _average(queries: Sequence[ScoredQuery], metric: str) -> dict[str, float]:
    rows = [query.scores[metric] for query in queries if metric in query.scores]
    return {cutoff: fmean(row[cutoff] for row in rows) for cutoff in CUTOFFS} if rows else {}
