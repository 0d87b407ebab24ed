"""Starting a search evaluation without wasting it, and waiting for one."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count

from ces_mcp import names
from ces_mcp.api.operations import finish
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import wait_until
from ces_mcp.errors import ApiError, ArgumentError, UpstreamError
from ces_mcp.jobs.search.apps import has_extractive_answers
from ces_mcp.jobs.search.checks import check_app, check_capacity, check_config, check_queries
from ces_mcp.jobs.search.summary import ACTIVE, error_of, state_of
from ces_mcp.journal import Journal
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath, FieldProblem, refuse
from ces_mcp.names import Kind, Service
from ces_mcp.session import Session
from ces_mcp.sources.opening import Sources
from ces_mcp.wording import sentences
from ces_mcp.writes import bodies
from ces_mcp.writes.running import started_name

SUPPORTED_FIELDS = (
    "servingConfig",
    "branch",
    "canonicalFilter",
    "queryExpansionSpec",
    "spellCorrectionSpec",
    "contentSearchSpec",
    "userPseudoId",
)
_REQUEST = ("evaluation", "evaluationSpec", "searchRequest")
_QUERY_SET = ("evaluation", "evaluationSpec", "querySetSpec", "sampleQuerySet")


_EXTRACTIVE_ANSWERS = {"contentSearchSpec": {"extractiveContentSpec": {"maxExtractiveAnswerCount": 1}}}


async def follow_evaluation(sources: Sources, name: str, seconds: float, fields: str = "") -> Json:
    """For a command, which may wait for longer than one call's time."""
    read = partial(sources.store.get, names.SEARCH_EVALUATION, name, fields)
    return await until_ended(sources.journal, read, seconds, off_the_clock=True)


async def until_ended(
    journal: Journal, read: Callable[[], Awaitable[Json]], seconds: float, *, off_the_clock: bool = False
) -> Json:
    """Returns the evaluation once it has ended or `seconds` have passed."""
    looks = count(1)

    async def look() -> Json:
        evaluation = await read()
        if seconds and evaluation.get("state") in ACTIVE:
            await journal.progress(next(looks), None, evaluation["state"])
        return evaluation

    return await wait_until(
        journal, look, lambda seen: seen.get("state") not in ACTIVE, seconds, off_the_clock=off_the_clock
    )


async def create_evaluation(session: Session, parent: str, given: Json) -> Json:
    """Returns the evaluation, still pending. Google allows few a day, so the request is checked first."""
    body = await bodies.for_create(session, search.Evaluation, given, parent, "evaluation")
    await _check_and_resolve(session, parent, body["evaluationSpec"])
    quota = await check_capacity(session, parent)
    evaluation = await _send(session, parent, body)
    if quota:
        session.journal.warn(
            f"The project has {quota.left - 1} of today's {quota.limit} search evaluations left."
        )
    return evaluation


async def _send(session: Session, parent: str, body: Json) -> Json:
    try:
        operation = await finish(
            session.api, Request(Service.SEARCH, "POST", parent, "/evaluations", body=body)
        )
    except ApiError as error:
        if error.http_status == 429:
            error.args = (f"{error} By default a project may start five search evaluations a day.",)
        raise
    # The operation is done as soon as the evaluation exists, so returning it would only mislead.
    evaluation = dict(operation.response or {})
    evaluation.pop("@type", None)
    if not evaluation.get("name"):
        session.journal.warn(
            "Google accepted the evaluation but has not named it. Find it with list_search_evaluations."
        )
    return evaluation


async def _check_and_resolve(session: Session, parent: str, spec: Json) -> None:
    request, query_set = spec["searchRequest"], spec.setdefault("querySetSpec", {})
    unsupported = f"not supported in an evaluation, which takes only {', '.join(SUPPORTED_FIELDS)}."
    problems = [FieldProblem((*_REQUEST, key), unsupported) for key in request if key not in SUPPORTED_FIELDS]
    if not query_set.get("sampleQuerySet"):
        problems.append(FieldProblem(_QUERY_SET, "required. list_sample_query_sets shows those that exist."))
    refuse(problems)
    with _blaming((*_REQUEST, "servingConfig")):
        config = request["servingConfig"] = await _resolve(
            session, parent, request["servingConfig"], names.SERVING_CONFIG
        )
        await check_app(session, names.parent_of(config))
        await check_config(session, config)
    with _blaming(_QUERY_SET):
        query_set["sampleQuerySet"] = await _resolve(
            session, parent, query_set["sampleQuerySet"], names.QUERY_SET
        )
        await check_queries(session, query_set["sampleQuerySet"])


async def _resolve(session: Session, parent: str, text: str, kind: Kind) -> str:
    name = await session.resolver.resolve(text, kind)
    if names.WILDCARD in name.split("/"):
        raise ArgumentError("the wildcard '-' is for reading only. Name one resource.")
    if (location := names.location_of(name)) != names.location_of(parent):
        raise ArgumentError(f"it is in location {location}, but parent is {parent}. They must agree.")
    return name


@contextmanager
def _blaming(path: FieldPath) -> Iterator[None]:
    """Names the field of the request that an error is about."""
    try:
        yield
    except ArgumentError as error:
        refuse([FieldProblem(path, str(error))])


async def search_requests(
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


async def evaluate(session: Session, location: str, query_set: str, request: Json, timeout: float) -> str:
    """Returns the name of the evaluation, once it has succeeded."""
    config = names.id_of(request["servingConfig"])
    session.journal.tell(f"Evaluating {config}.")
    spec = {"querySetSpec": {"sampleQuerySet": query_set}, "searchRequest": request}
    started = await _send(session, location, {"evaluationSpec": spec})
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
