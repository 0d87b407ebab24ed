"""From a spreadsheet of queries to a summary or a comparison."""

from collections.abc import Sequence
from pathlib import Path

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.jobs.search.apps import has_extractive_answers
from ces_mcp.jobs.search.checks import check_app, check_capacity, check_config
from ces_mcp.jobs.search.comparison import SearchComparison
from ces_mcp.jobs.search.evaluations import follow_evaluation, send_evaluation
from ces_mcp.jobs.search.quality import read_summary, search_comparison
from ces_mcp.jobs.search.queries.importing import queries_in_csv
from ces_mcp.jobs.search.queries.sets import set_holding
from ces_mcp.jobs.search.summary import ACTIVE, SearchSummary, error_of, state_of
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.running import started_name

_EXTRACTIVE_ANSWERS = {"contentSearchSpec": {"extractiveContentSpec": {"maxExtractiveAnswerCount": 1}}}


async def evaluate_file(
    session: Session,
    path: str,
    app: str,
    configs: Sequence[str] = (),
    *,
    encoding: str = "",
    probe: bool = False,
    timeout: float = 3600,
) -> SearchSummary | SearchComparison:
    """Everything is checked before the first write. Of two configurations, the first is the baseline."""
    if len(configs) > 2:
        raise ArgumentError("Give one serving configuration, or two to compare.")
    if probe and len(configs) == 2:
        raise ArgumentError("--probe explains a summary, so it takes one serving configuration.")
    queries = await queries_in_csv(session, None, path, encoding)
    requests = await _search_requests(session, app, configs, queries)
    location = names.ancestor(requests[0]["servingConfig"], names.SEARCH_LOCATION) or ""
    quota = await check_capacity(session, location, len(requests))
    session.journal.tell(
        sentences(
            f"This will use {counted(len(requests), 'search evaluation')}.",
            f"The project has {quota.left} of today's {quota.limit} left." if quota else "",
        )
    )
    label = "queries" if path == "-" else Path(path).stem.encode(errors="replace").decode()
    query_set = await set_holding(session, location, queries, label)
    finished = [await _run(session, location, query_set, request, timeout) for request in requests]
    if len(finished) == 2:
        return await search_comparison(session.sources, *finished)
    return await read_summary(session, finished[0], probe=probe)


async def _search_requests(
    session: Session, app: str, configs: Sequence[str], queries: list[Json]
) -> list[Json]:
    app = await session.resolver.resolve(app, names.ENGINE)
    session.resolver.place(names.ENGINE, app)
    engine = await check_app(session, app)
    chosen = [await _config(session, app, text) for text in configs or [""]]
    if len(set(map(names.key, chosen))) < len(chosen):
        raise ArgumentError(f"{names.id_of(chosen[0])} is given twice. Compare two different configurations.")
    by_page = any(target.get("pageNumbers") for query in queries for target in query["queryEntry"]["targets"])
    # Google measures pages only through extractive answers.
    extra = _EXTRACTIVE_ANSWERS if by_page and (engine is None or has_extractive_answers(engine)) else {}
    return [{"servingConfig": config, **extra} for config in chosen]


async def _config(session: Session, app: str, text: str) -> str:
    if "/" in text:
        config = await session.resolver.resolve(text, names.SERVING_CONFIG)
        if not names.is_under(config, app):
            raise ArgumentError(f"{config} is not a serving configuration of {names.id_of(app)}.")
    else:
        config = await session.resolver.search_apps.config_of(app, text)
    await check_config(session, config)
    return config


async def _run(session: Session, location: str, query_set: str, request: Json, timeout: float) -> str:
    """Returns the name of the evaluation, once it has succeeded."""
    config = names.id_of(request["servingConfig"])
    session.journal.tell(f"Evaluating {config}.")
    spec = {"querySetSpec": {"sampleQuerySet": query_set}, "searchRequest": request}
    started = await send_evaluation(session, location, {"evaluationSpec": spec})
    name = started_name(session, started, names.SEARCH_EVALUATION, location)
    ended = parse(search.Evaluation, await follow_evaluation(session.sources, name, timeout))
    if ended.state in ACTIVE:
        raise UpstreamError(
            f"The evaluation of {config} is still {ended.state} after {timeout:g} seconds, and goes on at Google. "
            f"Read it later: ces-mcp search summary {name}"
        )
    if ended.state != "SUCCEEDED":
        raise UpstreamError(
            sentences(f"The evaluation of {config} ended as {state_of(ended)}.", error_of(ended))
        )
    return name
