"""Starting a search evaluation without wasting it, and waiting for one."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.operations import finish
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import wait_until
from ces_mcp.errors import ApiError, ArgumentError
from ces_mcp.jobs.search.checks import check_app, check_capacity, check_config, check_queries
from ces_mcp.jobs.search.summary import ACTIVE
from ces_mcp.journal import Journal
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath, FieldProblem, refuse
from ces_mcp.names import Kind, Service
from ces_mcp.session import Session
from ces_mcp.sources.opening import Sources
from ces_mcp.writes import bodies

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
    session.require(Effect.WRITE, "Starting a search evaluation")
    body = await bodies.for_create(session, search.Evaluation, given, parent, "evaluation")
    await _check_and_resolve(session, parent, body["evaluationSpec"])
    quota = await check_capacity(session, parent)
    evaluation = await send_evaluation(session, parent, body)
    if quota:
        session.journal.warn(
            f"The project has {quota.left - 1} of today's {quota.limit} search evaluations left."
        )
    return evaluation


async def send_evaluation(session: Session, parent: str, body: Json) -> Json:
    """The caller has checked the access and the body."""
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
