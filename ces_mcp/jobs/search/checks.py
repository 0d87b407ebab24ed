"""What is checked before a search evaluation is started, since Google allows few a day."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import time
from zoneinfo import ZoneInfo

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.errors import ApiError, ArgumentError, UpstreamError, is_gone
from ces_mcp.jobs.search.apps import obstacle_to_evaluating
from ces_mcp.jobs.search.summary import ACTIVE
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.session import Session
from ces_mcp.sources.search_apps import UNLISTED_CONFIGS, not_among

MAX_PAGE_SIZE = 1000


@dataclass(frozen=True)
class DailyQuota:
    limit: int
    used: int
    renewed_at: datetime

    @classmethod
    def of(cls, limit: int, create_times: Iterable[str], now: float) -> "DailyQuota":
        """Google Cloud's daily quotas begin again at midnight, Pacific time."""
        zone = ZoneInfo("America/Los_Angeles")
        midnight = datetime.combine(datetime.fromtimestamp(now, zone), datetime.min.time(), zone)
        next_midnight = midnight + timedelta(days=1)
        used = sum(
            midnight.timestamp() <= chronological(each) < next_midnight.timestamp() for each in create_times
        )
        return cls(limit, used, next_midnight.astimezone(UTC))

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    def shortfall(self, needed: int) -> str:
        """Returns an empty string if enough evaluations are left."""
        if needed <= self.left:
            return ""
        return (
            f"This needs {needed} of the day's quota of {self.limit} search evaluations, and the project has "
            f"{self.left or 'none'} left until {self.renewed_at:%Y-%m-%d %H:%M} UTC. Nothing was started. "
            "If Google has raised the quota, say so with --search-quota."
        )


async def check_app(session: Session, app: str) -> search.Engine | None:
    """Returns the app, unless it is a data store or could not be read."""
    if names.SEARCH_APP.matches(app):
        with _if_allowed(session, "that the search app exists and has one data store"):
            engine = parse(search.Engine, await _listed(session, names.SEARCH_APP, app))
            if obstacle := obstacle_to_evaluating(engine):
                raise ArgumentError(f"{names.id_of(app)} cannot be evaluated. {obstacle}")
            return engine
    return None


async def check_config(session: Session, config: str) -> None:
    if names.id_of(config) in UNLISTED_CONFIGS:
        session.journal.warn(f"Could not check {names.id_of(config)}, because Google need not list it.")
        return
    with _if_allowed(session, "that the serving configuration exists"):
        await _listed(session, names.SERVING_CONFIG, config)


async def check_queries(session: Session, query_set: str) -> None:
    with _if_allowed(session, "that the query set has queries"):
        try:
            first = await anext(
                session.sources.store.items(names.SAMPLE_QUERY, query_set, "name", pageSize=1), None
            )
        except ApiError as error:
            if is_gone(error):
                raise ArgumentError(f"{query_set} does not exist. Call list_sample_query_sets.") from None
            raise
        if first is None:
            raise ArgumentError(f"{query_set} is empty. Call import_sample_queries first.")


async def check_capacity(session: Session, location: str, needed: int = 1) -> DailyQuota | None:
    """Requires that no evaluation is under way and that enough are left. Returns the quota, if it is known."""
    evaluations = None
    with _if_allowed(session, "whether an evaluation is under way, or how many are left today"):
        evaluations = await _evaluations(session, location)
    if evaluations is None:
        return None
    # Both limits are the project's. A location that cannot be read is most likely not in use.
    for other in names.search_locations(names.project_of(location)):
        if other != location:
            with suppress(UpstreamError):
                evaluations += await _evaluations(session, other)
    for evaluation in evaluations:
        if evaluation.get("state") in ACTIVE:
            raise ArgumentError(
                f"Google runs one search evaluation at a time, and {evaluation.get('name')} is "
                f"{evaluation['state']}. Nothing was started. Wait for it with get_search_evaluation and "
                "waitSeconds, then call again."
            )
    if not (limit := session.settings.search_quota):
        return None
    quota = DailyQuota.of(limit, (str(each.get("createTime", "")) for each in evaluations), time())
    if shortfall := quota.shortfall(needed):
        raise ArgumentError(shortfall)
    return quota


async def _evaluations(session: Session, location: str) -> list[Json]:
    only = "name,state,createTime"
    listed = session.sources.store.items(names.SEARCH_EVALUATION, location, only, pageSize=MAX_PAGE_SIZE)
    return [evaluation async for evaluation in listed]


async def _listed(session: Session, kind: Kind, name: str) -> Json:
    """Finds the resource in its parent's list, which also gives the nearest name if it is missing."""
    parent, id_ = names.parent_of(name), names.id_of(name)
    try:
        index = await session.resolver.search_apps.index(kind, parent)
    except ApiError as error:
        if is_gone(error):
            raise ArgumentError(f"{parent} does not exist. Call list_search_apps.") from None
        raise
    if id_ not in index.resources(kind):
        raise not_among(index, kind, id_)
    return index.resources(kind)[id_]


@contextmanager
def _if_allowed(session: Session, check: str) -> Iterator[None]:
    """Turns Google's refusal of a check into a warning. An outage stays an error, since a retry costs nothing."""
    try:
        yield
    except ApiError as error:
        if error.transient or error.http_status == 401:
            raise
        session.journal.warn(f"Could not check {check}, so the evaluation goes ahead. {error}")
