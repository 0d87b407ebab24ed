"""Summarising and comparing search evaluations."""

from dataclasses import dataclass

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.errors import ArgumentError, DeadlineError
from ces_mcp.jobs.search.checks import MAX_PAGE_SIZE
from ces_mcp.jobs.search.comparison import SearchComparison, compare
from ces_mcp.jobs.search.evaluations import follow_evaluation, results_request
from ces_mcp.jobs.search.metrics import QueryResult, ScoredEvaluation, parse_measure, query_set_of, score
from ces_mcp.jobs.search.probe import probe_worst
from ces_mcp.jobs.search.summary import ACTIVE, SearchSummary, error_of, state_of, summarize
from ces_mcp.models import search
from ces_mcp.models.times import chronological
from ces_mcp.sources.session import Session

WORST_QUERIES = 50
_BYTES_PER_QUERY = 2500


@dataclass(frozen=True)
class SearchEvidence:
    summary: SearchSummary
    comparison: SearchComparison | None = None

    @property
    def title(self) -> str:
        return f"Search evaluation of {names.id_of(self.summary.serving_config or self.summary.name)}"


async def search_summary(
    session: Session, name: str, *, rank_by: str = "", limit: int = 10, probe: bool = False
) -> SearchSummary:
    """An evaluation that has not succeeded is no error: read `state` and `complete`."""
    measure = parse_measure(rank_by) if rank_by else None
    name = await evaluation_name(session, name)
    stored = await follow_evaluation(session, name, 0)
    evaluation = parse(search.Evaluation, stored)
    if evaluation.state in ACTIVE:
        session.warn(
            "It has not finished, so there are no metrics yet. Call get_search_evaluation with waitSeconds."
        )
    scored = await _scored(session, name, evaluation)
    summary = summarize(scored, session.warn, rank_by=measure, limit=limit, probing=probe)
    if probe:
        await probe_worst(
            session, summary, name, (stored.get("evaluationSpec") or {}).get("searchRequest") or {}
        )
    return summary


async def search_comparison(
    session: Session, baseline: str, candidate: str, *, rank_by: str = "", limit: int = 10
) -> SearchComparison:
    """Both evaluations must have succeeded. The baseline defaults to the one before, of the same query set."""
    measure = parse_measure(rank_by) if rank_by else None
    candidate = await evaluation_name(session, candidate, beside=baseline)
    baseline = await (evaluation_name(session, baseline) if baseline else _previous(session, candidate))
    before, after = (
        await _succeeded(session, "baseline", baseline),
        await _succeeded(session, "candidate", candidate),
    )
    if before.name == after.name:
        session.warn("The baseline and the candidate are the same evaluation.")
    sides = await _scored(session, baseline, before), await _scored(session, candidate, after)
    return compare(*sides, session.warn, rank_by=measure, limit=limit)


async def search_evidence(session: Session, name: str, baseline: str = "") -> SearchEvidence:
    """Reads what the gate judges and the report shows."""
    summary = await search_summary(session, name, limit=WORST_QUERIES)
    comparable = baseline and summary.state == "SUCCEEDED"
    return SearchEvidence(summary, await search_comparison(session, baseline, name) if comparable else None)


async def evaluation_name(session: Session, text: str, *, beside: str = "") -> str:
    """A short name resolves in the location of `beside`, if that is a full name."""
    session.place(names.SEARCH_EVALUATION, beside, text)
    return await session.resolver.resolve(text, names.SEARCH_EVALUATION)


async def _previous(session: Session, name: str) -> str:
    kind = names.SEARCH_EVALUATION
    own = await _succeeded(session, "candidate", name)
    listed = await session.api.list_all(
        kind, names.parent_of(name), search.Evaluation, pageSize=MAX_PAGE_SIZE
    )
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


async def _succeeded(session: Session, argument: str, name: str) -> search.Evaluation:
    evaluation = await session.api.get(names.SEARCH_EVALUATION, name, search.Evaluation)
    if evaluation.state != "SUCCEEDED":
        waiting = "Call get_search_evaluation with waitSeconds first."
        step = waiting if evaluation.state in ACTIVE else error_of(evaluation)
        raise ArgumentError(
            f"{argument}: {name} is {state_of(evaluation)}, so it has no metrics. {step}".strip()
        )
    return evaluation


async def _scored(session: Session, name: str, evaluation: search.Evaluation) -> ScoredEvaluation:
    if evaluation.state != "SUCCEEDED":
        return score(evaluation, [])
    # Nothing can change or delete a finished evaluation.
    key = f"search results {name}"
    scored: ScoredEvaluation | None = session.api.cached(key)
    if scored:
        return scored
    results: list[QueryResult] = []
    try:
        async for page in session.api.pages(results_request(name, {"pageSize": MAX_PAGE_SIZE})):
            results += parse(search.ListEvaluationResultsResponse, page).evaluation_results
    except DeadlineError:
        session.warn(
            f"Time ran out after {len(results)} results of {name}. Figures by query cover only those."
        )
        return score(evaluation, results, all_read=False)
    scored = score(evaluation, results)
    session.api.remember(key, scored, _BYTES_PER_QUERY * (len(results) + 1))
    return scored
