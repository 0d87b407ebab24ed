"""Reading search evaluations with their results, to summarise or compare them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.errors import ArgumentError, DeadlineError
from ces_mcp.jobs.search.checks import MAX_PAGE_SIZE
from ces_mcp.jobs.search.comparison import SearchComparison, compare
from ces_mcp.jobs.search.metrics import (
    QueryResult,
    ScoredEvaluation,
    ScoredQuery,
    query_set_of,
    score,
)
from ces_mcp.jobs.search.summary import ACTIVE, SearchSummary, error_of, state_of, summarize
from ces_mcp.models import search
from ces_mcp.models.times import chronological
from ces_mcp.sources.opening import Sources

WORST_QUERIES = 50
_BYTES_PER_QUERY = 2500


@dataclass(frozen=True)
class SearchEvidence:
    summary: SearchSummary
    comparison: SearchComparison | None = None
    origin: str = ""
    """Where the data came from, unless from Google."""
    queries: Sequence[ScoredQuery] = ()
    baseline_queries: Sequence[ScoredQuery] = ()

    @property
    def title(self) -> str:
        return f"Search evaluation of {names.id_of(self.summary.serving_config or self.summary.name)}"


async def read_scored(sources: Sources, name: str) -> ScoredEvaluation:
    """An evaluation that has not succeeded is no error: it has no scores."""
    evaluation = parse(search.Evaluation, await sources.store.get(names.SEARCH_EVALUATION, name))
    if evaluation.state in ACTIVE:
        sources.journal.warn(
            "It has not finished, so there are no metrics yet. Call get_search_evaluation with waitSeconds."
        )
    return await _scored(sources, name, evaluation)


async def read_succeeded(sources: Sources, argument: str, name: str) -> ScoredEvaluation:
    return await _scored(sources, name, await _succeeded(sources, argument, name))


async def read_baseline(sources: Sources, name: str, candidate: ScoredEvaluation) -> ScoredEvaluation:
    baseline = await read_succeeded(sources, "baseline", name)
    if baseline.evaluation.name == candidate.evaluation.name:
        sources.journal.warn("The baseline and the candidate are the same evaluation.")
    return baseline


async def search_evidence(sources: Sources, name: str, baseline: str) -> SearchEvidence:
    """Reads what the gate judges and the report shows."""
    kind, warn = names.SEARCH_EVALUATION, sources.journal.warn
    scored = await read_scored(sources, await sources.resolver.resolve(name, kind))
    summary = summarize(scored, warn, limit=WORST_QUERIES)
    if not (baseline and summary.state == "SUCCEEDED"):
        return SearchEvidence(summary, None, sources.origin, scored.queries)
    before = await read_baseline(sources, await sources.resolver.resolve(baseline, kind), scored)
    return SearchEvidence(
        summary, compare(before, scored, warn), sources.origin, scored.queries, before.queries
    )


async def previous_evaluation(sources: Sources, name: str) -> str:
    kind = names.SEARCH_EVALUATION
    own = await _succeeded(sources, "candidate", name)
    listed = [
        parse(search.Evaluation, item)
        async for item in sources.store.items(kind, names.parent_of(name), pageSize=MAX_PAGE_SIZE)
    ]
    earlier = [
        other
        for other in listed
        if other.state == "SUCCEEDED"
        and names.same(query_set_of(other), query_set_of(own))
        and chronological(other.create_time) < chronological(own.create_time)
    ]
    if not earlier:
        raise ArgumentError(f"No evaluation of the same query set succeeded before {name}. Give a baseline.")
    return names.beside(name, max(earlier, key=lambda other: chronological(other.create_time)).name)


async def _succeeded(sources: Sources, argument: str, name: str) -> search.Evaluation:
    evaluation = parse(search.Evaluation, await sources.store.get(names.SEARCH_EVALUATION, name))
    if evaluation.state != "SUCCEEDED":
        waiting = "Call get_search_evaluation with waitSeconds first."
        step = waiting if evaluation.state in ACTIVE else error_of(evaluation)
        raise ArgumentError(
            f"{argument}: {name} is {state_of(evaluation)}, so it has no metrics. {step}".strip()
        )
    return evaluation


async def _scored(sources: Sources, name: str, evaluation: search.Evaluation) -> ScoredEvaluation:
    if evaluation.state != "SUCCEEDED":
        return score(evaluation, [])
    # Nothing can change or delete a finished evaluation.
    key = f"search results {name}"
    scored: ScoredEvaluation | None = sources.memory.cached(key)
    if scored:
        return scored
    results: list[QueryResult] = []
    try:
        async for items, _ in sources.store.items(names.SEARCH_RESULT, name, pageSize=MAX_PAGE_SIZE).pages:
            results += parse(
                search.ListEvaluationResultsResponse, {"evaluationResults": items}
            ).evaluation_results
    except DeadlineError:
        sources.journal.warn(
            f"Time ran out after {len(results)} results of {name}. Figures by query cover only those."
        )
        return score(evaluation, results, all_read=False)
    scored = score(evaluation, results)
    sources.memory.remember(key, scored, _BYTES_PER_QUERY * (len(results) + 1))
    return scored
