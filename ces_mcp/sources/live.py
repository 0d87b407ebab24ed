"""The app as Google's API has it."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from math import ceil
from typing import TYPE_CHECKING, Any

from ces_mcp import names
from ces_mcp.api.client import PAGE_SIZE
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.domain.runs.run import Run, RunCounts, evaluation_id_of
from ces_mcp.errors import UpstreamError
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.results import RunReading, memory_key
from ces_mcp.sources.source import RESULT_FIELDS, Source

if TYPE_CHECKING:
    from ces_mcp.sources.session import Session

# Pages come one after another and single reads several at a time, so to a sample a page costs this many reads.
PAGE_COST_IN_A_SAMPLE = 8
# Where the estimate proves wrong, a scan may waste this share of the single reads that it was to save.
WASTE_ALLOWED = 0.15
MOST_READ_AHEAD = 100


class LiveSource(Source):
    def __init__(self, session: "Session", app: str) -> None:
        super().__init__(session, app)
        self.origin = session.origin
        self._api = session.api
        self._ahead: dict[str, Json] = {}
        self._probing = asyncio.Lock()
        self._depths: dict[str, int] = {}
        """For a run, how far down an evaluation's newest results its own lie; 0 if beyond one page."""

    @property
    def is_cached(self) -> bool:
        return self.recorder is None

    async def _get(self, kind: Kind, name: str, fields: str) -> Json:
        if fields == RESULT_FIELDS and name in self._ahead:
            return self._ahead.pop(name)
        return await self._api.read(Request.get(kind, name, fields=fields))

    def _items(self, kind: Kind, parent: str, only: str, hints: dict[str, Any]) -> AsyncGenerator[Json, None]:
        return self._api.items(kind, parent, only=only, **hints)

    async def read_ahead(self, run: Run) -> None:
        failing = {id_ for id_, tally in run.tallies.items() if 2 * tally.failed >= sum(tally) > 0}
        scan_pays = ceil(len(run.results) / PAGE_SIZE) * PAGE_COST_IN_A_SAMPLE < len(failing)
        if scan_pays or self.recorder or self._api.cached(memory_key(run)):
            return
        first = {evaluation_id_of(name): name for name in reversed(run.results)}
        # Staying within the pacer's burst leaves other reads unhindered.
        quota = self.session.settings.read_quota
        most = min(MOST_READ_AHEAD, quota // 6) if quota else MOST_READ_AHEAD

        async def fetch(name: str) -> None:
            self._ahead[name] = await self.get(names.RESULT, name, RESULT_FIELDS)

        # One that fails is tried again, and reported, when it is needed.
        await for_each([first[id_] for id_ in sorted(failing & first.keys())[:most]], fetch)

    async def prefetch(self, reading: RunReading) -> None:
        """The filter's syntax is undocumented: Google may reject it, ignore it or match nothing."""
        for filter_ in (f'evaluation_run:"{reading.run.name}"', ""):
            if not _scan_pays(reading, ceil(reading.total / PAGE_SIZE)) and filter_ not in reading.bookmarks:
                continue
            if await self._scan(reading, filter_):
                return

    async def prefetch_repeats(self, reading: RunReading, evaluation_id: str) -> None:
        """One page of an evaluation's newest results holds all its repeats in a recent run."""
        run = reading.run.name
        # The first page to be read shows whether the run is recent enough, and how much of a page is needed.
        async with self._probing:
            if run not in self._depths:
                self._depths[run] = await self._offer_repeats(reading, evaluation_id, PAGE_SIZE)
                return
        if depth := self._depths[run]:
            await self._offer_repeats(reading, evaluation_id, min(2 * depth, PAGE_SIZE))

    async def _offer_repeats(self, reading: RunReading, evaluation_id: str, page_size: int) -> int:
        """Returns the place of the run's last result in the list, or 0 if it is not there."""
        with suppress(UpstreamError):
            page = await self._api.read(self._listing(evaluation_id, pageSize=page_size))
            return max((n for n, item in enumerate(_results_in(page), 1) if reading.offer(item)), default=0)
        return 0

    async def _scan(self, reading: RunReading, filter_: str) -> bool:
        """Lists results, newest first, for as long as that pays. Returns false if another filter may do better."""
        token, passed = reading.bookmarks.get(filter_, ("", 0))
        request = self._listing(names.WILDCARD, filter=filter_, pageSize=PAGE_SIZE, pageToken=token)
        newer: int | None = None
        page_size, wasted = 0, 0
        try:
            async with aclosing(self._api.pages(request)) as pages:
                async for page in pages:
                    items = _results_in(page)
                    own = sum(map(reading.offer, items))
                    passed, page_size = passed + len(items), max(page_size, len(items))
                    # Should the time run out, the next call goes on from here.
                    if token := str(page.get("nextPageToken") or ""):
                        reading.bookmarks[filter_] = token, passed
                        self.session.got_further = True
                    await reading.report_progress()
                    if not (token and reading.wanted) or (
                        items and not own and _is_before(items, reading.run)
                    ):
                        break
                    if items and not own:
                        newer = await self._results_since(reading.run) if newer is None else newer
                        wasted += passed > newer
                    left = ceil(max((newer or 0) + reading.total - passed, 1) / (page_size or PAGE_SIZE))
                    if (
                        not _scan_pays(reading, left)
                        or wasted > WASTE_ALLOWED * reading.wanted + reading.unlisted
                    ):
                        break
        except UpstreamError as error:
            passed = passed or error.timed_out
        reading.bookmarks.pop(filter_, None)
        return bool(passed)

    async def _results_since(self, run: Run) -> int:
        """How many results of newer runs lie before this run's in the list."""
        count = 0
        with suppress(UpstreamError):
            async with aclosing(
                self._api.items(names.RUN, self.app, only="createTime,progress", orderBy="create_time")
            ) as runs:
                async for item in runs:
                    other = parse(ces.EvaluationRun, item)
                    if chronological(other.create_time) <= run.started:
                        break
                    count += RunCounts.of(other.progress).total
        return count

    def _listing(self, evaluation_id: str, **query: Any) -> Request:
        fields = "" if self.recorder else f"evaluationResults({RESULT_FIELDS}),nextPageToken"
        parent = f"{self.app}/evaluations/{evaluation_id}"
        return Request.listing(names.RESULT, parent, orderBy="create_time", fields=fields, **query)


def _scan_pays(reading: RunReading, pages: int) -> bool:
    cost = pages * PAGE_COST_IN_A_SAMPLE if reading.is_sample else pages
    return bool(reading.unlisted) or cost < reading.wanted


def _results_in(page: Json) -> list[Json]:
    listed = page.get("evaluationResults")
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def _is_before(items: list[Json], run: Run) -> bool:
    return max(chronological(str(item.get("createTime"))) for item in items) < run.started
