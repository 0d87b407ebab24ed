"""Fetching a run's results in the fewest requests: from lists where that pays, and else one at a time."""

import asyncio
from collections.abc import Collection
from contextlib import aclosing, suppress
from math import ceil
from typing import Any, NamedTuple

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.analysis.runs.sampling import Sought
from ces_mcp.api.replies import parse
from ces_mcp.domain.runs.run import Run, RunCounts, Tally, evaluation_id_of
from ces_mcp.errors import CesMcpError, DeadlineError, UpstreamError, is_gone
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.results import SMALL_RUN, OnResult, RunReading, memory_key
from ces_mcp.sources.source import RESULT_FIELDS, Source
from ces_mcp.sources.stores import PAGE_SIZE, Listing

# Pages come one after another and single reads several at a time, so to a sample a page costs this many reads.
PAGE_COST_IN_A_SAMPLE = 8
# Where the estimate proves wrong, a scan may waste this share of the single reads that it was to save.
WASTE_ALLOWED = 0.15


class OpenRun(NamedTuple):
    """A run, and where the rest of it is."""

    source: Source
    run: Run

    async def context(self, also: Collection[str] = ()) -> Context:
        return await self.source.context(self.run.evaluation_ids if self.run.results else (), also=also)

    async def prepare_sample(self) -> None:
        """A large app's evaluations come a page at a time, so the first failures are read meanwhile."""
        if len(self.run.results) > SMALL_RUN:
            await asyncio.gather(self.context(), _read_ahead(*self))

    async def read(
        self, context: Context | None = None, sought: Sought | None = None, on_result: OnResult | None = None
    ) -> RunResults:
        """Reads every result, or only those `sought`. What cannot be read is in `unread` and `lacking`."""
        reading = RunReading(self.source.reader, self.run, context or await self.context(), sought, on_result)
        try:
            failures = await _Fetcher(self.source, reading).fetch()
        finally:
            reading.remember()
        return reading.results(failures)


async def _read_ahead(source: Source, run: Run) -> None:
    failing = {id_ for id_, tally in run.tallies.items() if 2 * tally.failed >= sum(tally) > 0}
    scan_pays = ceil(len(run.results) / PAGE_SIZE) * PAGE_COST_IN_A_SAMPLE < len(failing)
    if scan_pays or source.reader.memory.cached(memory_key(run)):
        return
    first = {evaluation_id_of(name): name for name in reversed(run.results)}

    async def fetch(name: str) -> None:
        source.read_ahead[name] = await source.get(names.RESULT, name, RESULT_FIELDS)

    # A read that fails is tried again, and reported, when its result is needed.
    await for_each([first[id_] for id_ in sorted(failing & first.keys())[: source.provenance.burst]], fetch)


class _Fetcher:
    def __init__(self, source: Source, reading: RunReading) -> None:
        self._source, self._reading, self._run = source, reading, reading.run
        self._can_list = not source.provenance.snapshot
        self._probing = asyncio.Lock()
        self._depth: int | None = None
        """How far down an evaluation's newest results the run's own lie; 0 if beyond one page."""

    async def fetch(self) -> dict[str, CesMcpError]:
        """Returns why any of the reading's work was not done."""
        reading = self._reading
        try:
            # The filter's syntax is undocumented: Google may reject it, ignore it or match nothing.
            for filter_ in (f'evaluation_run:"{self._run.name}"', "") if self._can_list else ():
                pays = self._scan_pays(ceil(reading.total / PAGE_SIZE)) or filter_ in reading.bookmarks
                if pays and await self._scan(filter_):
                    break
        except DeadlineError as error:
            return dict.fromkeys(reading.open_work(), error)
        return await for_each(reading.open_work(), self._read_one if reading.sought is None else self._seek)

    async def _read_one(self, name: str) -> None:
        try:
            ahead = self._source.read_ahead.pop(name, None)
            self._reading.take(name, ahead or await self._source.get(names.RESULT, name, RESULT_FIELDS))
        except CesMcpError as error:
            if not is_gone(error):
                raise
            self._reading.note_gone(name, error)
        await self._reading.report_progress()

    async def _seek(self, id_: str) -> None:
        tally, verdicts = self._run.tallies.get(id_, Tally()), (self._reading.sought or {})[id_]
        counts = {"pass": tally.passed, "fail": tally.failed, "error": tally.errored}
        # Where the verdict sought is in the minority, it takes two reads or more to find on average.
        if self._can_list and any(2 * counts.get(verdict, 0) < sum(tally) for verdict in verdicts):
            await self._list_repeats(id_)
        while name := self._reading.next_of(id_):
            await self._read_one(name)

    async def _list_repeats(self, id_: str) -> None:
        """One page of an evaluation's newest results holds all its repeats in a recent run."""
        # The first page to be read shows whether the run is recent enough, and how much of a page is needed.
        async with self._probing:
            if self._depth is None:
                self._depth = await self._offer_page(id_, PAGE_SIZE)
                return
        if self._depth:
            await self._offer_page(id_, min(2 * self._depth, PAGE_SIZE))

    async def _offer_page(self, id_: str, size: int) -> int:
        """Returns the place of the run's last result in the page, or 0 if it is not there."""
        with suppress(UpstreamError):
            async with aclosing(self._listed(id_, pageSize=size)) as listed:
                items, _ = await anext(listed.pages)
            return max((n for n, item in enumerate(items, 1) if self._reading.offer(item)), default=0)
        return 0

    async def _scan(self, filter_: str) -> bool:
        """Lists results, newest first, for as long as that pays. Returns false if another filter may do better."""
        reading = self._reading
        token, passed = reading.bookmarks.get(filter_, ("", 0))
        newer: int | None = None
        page_size, wasted = 0, 0
        try:
            async with aclosing(self._listed(names.WILDCARD, filter=filter_, pageToken=token)) as listed:
                async for items, token in listed.pages:
                    own = sum(map(reading.offer, items))
                    passed, page_size = passed + len(items), max(page_size, len(items))
                    # Should the time run out, the next call goes on from here.
                    if token:
                        reading.bookmarks[filter_] = token, passed
                        self._source.journal.got_further = True
                    await reading.report_progress()
                    if not (token and reading.wanted) or (items and not own and self._are_older(items)):
                        break
                    if items and not own:
                        newer = await self._results_since() if newer is None else newer
                        wasted += passed > newer
                    left = ceil(max((newer or 0) + reading.total - passed, 1) / (page_size or PAGE_SIZE))
                    if (
                        not self._scan_pays(left)
                        or wasted > WASTE_ALLOWED * reading.wanted + reading.unlisted
                    ):
                        break
        except UpstreamError as error:
            passed = passed or error.timed_out
        reading.bookmarks.pop(filter_, None)
        return bool(passed)

    def _scan_pays(self, pages: int) -> bool:
        cost = pages if self._reading.sought is None else pages * PAGE_COST_IN_A_SAMPLE
        return bool(self._reading.unlisted) or cost < self._reading.wanted

    def _are_older(self, results: list[Json]) -> bool:
        return max(chronological(str(item.get("createTime"))) for item in results) < self._run.started

    async def _results_since(self) -> int:
        """How many results of newer runs lie before this run's in the list."""
        count = 0
        with suppress(UpstreamError):
            async with aclosing(
                self._source.items(names.RUN, "createTime,progress", orderBy="create_time")
            ) as runs:
                async for item in runs:
                    other = parse(ces.EvaluationRun, item)
                    if chronological(other.create_time) <= self._run.started:
                        break
                    count += RunCounts.of(other.progress).total
        return count

    def _listed(self, evaluation_id: str, **hints: Any) -> Listing:
        parent = f"{self._source.app}/evaluations/{evaluation_id}"
        return self._source.items(names.RESULT, RESULT_FIELDS, parent=parent, orderBy="create_time", **hints)
