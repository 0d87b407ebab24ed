"""Reading the results of a run that a question needs, and keeping only their digests."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest, digest
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.analysis.runs.sampling import Sought
from ces_mcp.api.replies import parse
from ces_mcp.domain.result_reading import read_result
from ces_mcp.domain.runs.run import Run, Tally, evaluation_id_of
from ces_mcp.errors import CesMcpError, DeadlineError, MissingError, ReplyError, in_short, is_gone
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.source import RESULT_FIELDS, Source

SMALL_RUN = 200
"""A run of up to this many results is always read whole."""

_DELETED = "deleted."

OnResult = Callable[[Digest, Json], None]


class OpenRun(NamedTuple):
    """A run, and where the rest of it is."""

    source: Source
    run: Run

    async def context(self, also: Collection[str] = ()) -> Context:
        return await self.source.context(self.run.evaluation_ids if self.run.results else (), also=also)

    async def prepare_sample(self) -> None:
        """A large app's evaluations come a page at a time, so the first failures are read meanwhile."""
        if len(self.run.results) > SMALL_RUN:
            await asyncio.gather(self.context(), self.source.read_ahead(self.run))

    async def read(
        self, context: Context | None = None, sought: Sought | None = None, on_result: OnResult | None = None
    ) -> RunResults:
        """Reads every result, or only those `sought`. What cannot be read is in `unread` and `lacking`."""
        return await RunReading(self, context or await self.context(), sought, on_result).read()


class _Stamp(NamedTuple):
    """What a digest was made from, besides its result."""

    tally: Tally | None
    """A re-score elsewhere moves it."""
    updated: str | None
    labels: int


@dataclass
class _Memory:
    """What is kept of a run from one call to the next."""

    digests: dict[str, tuple[_Stamp, Digest]] = field(default_factory=dict)
    bookmarks: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For each filter of a scan that ran out of time: the next page's token, and how many results it had passed."""
    unfinished: bool = False


class RunReading:
    def __init__(
        self, opened: OpenRun, context: Context, sought: Sought | None, on_result: OnResult | None
    ) -> None:
        self._source, self.run = opened
        self._context, self._on_result = context, on_result
        self._names = dict.fromkeys(self.run.results)
        self._unlisted = max(self.run.progress.total - len(self._names), 0)
        can_sample = self.run.tallies and not self._unlisted and len(self._names) > SMALL_RUN
        self._sought = sought if can_sample else None
        self._repeats: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._repeats[evaluation_id_of(name)].append(name)
        self._labels = context.index.fingerprint
        self._digests: dict[str, Digest] = {}
        self._problems: dict[str, str] = {}
        self._memory = self._recall()
        self._known_at_first = len(self._digests)

    @property
    def is_sample(self) -> bool:
        return self._sought is not None

    @property
    def bookmarks(self) -> dict[str, tuple[str, int]]:
        return self._memory.bookmarks

    @property
    def total(self) -> int:
        return len(self._names) + self._unlisted

    @property
    def unlisted(self) -> int:
        """How many results the run counts and does not name. Only a scan can find them."""
        return self._unlisted

    @property
    def wanted(self) -> int:
        """About how many single reads are still to be made."""
        if self._sought is None:
            return self.total - len(self._digests) - len(self._problems)
        return sum(self._next_of(id_) is not None for id_ in self._sought)

    async def read(self) -> RunResults:
        failures: dict[str, CesMcpError] = {}
        self._take_recorded()
        try:
            await self._source.prefetch(self)
        except DeadlineError as error:
            failures = dict.fromkeys(self._open_work(), error)
        else:
            failures = await for_each(
                self._open_work(), self._read_one if self._sought is None else self._seek
            )
        finally:
            self._remember()
        for item, failure in failures.items():
            if name := item if self._sought is None else self._next_of(item):
                self._problems[name] = self._reason(name, failure)
        needed = self._needed()
        return RunResults(
            self.run,
            [self._digests[name] for name in needed if name in self._digests],
            self._context,
            {name: self._problems[name] for name in needed if name not in self._digests},
            frozenset(self._names.keys() - needed),
            self._out_of_time if self._memory.unfinished else "",
        )

    def offer(self, item: Json) -> bool:
        """Takes a listed result if it is wanted, and says whether it belongs to the run."""
        name = f"{self.run.app}/{names.in_app(str(item.get('name')))}"
        # The run's own list decides, unless it is shorter than its count.
        claims = names.same(str(item.get("evaluationRun")), self.run.name) and names.RESULT.matches(name)
        if name not in self._names and claims and self._unlisted:
            self._adopt(name)
        if name in self._names and self._is_open(name):
            if self._source.recorder:
                self._source.recorder.add(name, item)
            self._take(name, item)
        return name in self._names

    async def report_progress(self) -> None:
        done = len(self._digests) + len(self._problems) - self._known_at_first
        total = self.total - self._known_at_first if self._sought is None else None
        await self._source.session.progress(done, total, "results read")

    def _take_recorded(self) -> None:
        if recorder := self._source.recorder:
            for name in self._names:
                if item := recorder.stored(name):
                    self._take(name, item)

    def _adopt(self, name: str) -> None:
        self._unlisted -= 1
        self._names[name] = None

    def _is_open(self, name: str) -> bool:
        return name not in self._digests and name not in self._problems

    def _open_work(self) -> list[str]:
        """The names of results, or for a sample the ids of evaluations. Those that failed most come first."""

        def worst_first(id_: str) -> tuple[int, int]:
            tally = self.run.tallies.get(id_, Tally())
            return -tally.failed, -tally.errored

        if self._sought is None:
            return sorted(
                filter(self._is_open, self._names), key=lambda name: worst_first(evaluation_id_of(name))
            )
        return sorted(filter(self._next_of, self._sought), key=worst_first)

    def _searched(self, id_: str) -> Iterator[str]:
        """An evaluation's results, in the run's order, up to the first of each verdict that is sought.

        So the sample is the same whichever way the results arrive.
        """
        verdicts = set((self._sought or {})[id_])
        for name in self._repeats.get(id_, ()):
            if not verdicts:
                return
            yield name
            if name in self._digests:
                verdicts.discard(self._digests[name].verdict)
            elif self._problems.get(name) != _DELETED:
                return

    def _next_of(self, id_: str) -> str | None:
        return next(filter(self._is_open, self._searched(id_)), None)

    def _needed(self) -> list[str]:
        if self._sought is None:
            return list(self._names)
        searched = {name for id_ in self._sought for name in self._searched(id_)}
        return [name for name in self._names if name in searched]

    async def _seek(self, id_: str) -> None:
        tally, verdicts = self.run.tallies.get(id_, Tally()), (self._sought or {})[id_]
        counts = {"pass": tally.passed, "fail": tally.failed, "error": tally.errored}
        # Where the verdict sought is in the minority, it takes two reads or more to find on average.
        if any(2 * counts.get(verdict, 0) < sum(tally) for verdict in verdicts):
            await self._source.prefetch_repeats(self, id_)
        while name := self._next_of(id_):
            await self._read_one(name)

    async def _read_one(self, name: str) -> None:
        try:
            self._take(name, await self._source.get(names.RESULT, name, RESULT_FIELDS))
        except CesMcpError as error:
            if not is_gone(error):
                raise
            self._problems[name] = str(error) if isinstance(error, MissingError) else _DELETED
        await self.report_progress()

    def _take(self, name: str, item: Json) -> None:
        try:
            wire = parse(ces.EvaluationResult, item | {"name": name})
        except ReplyError as error:
            self._problems[name] = in_short(str(error))
            return
        evaluation = self._context.evaluation(evaluation_id_of(name))
        self._digests[name] = reduced = digest(read_result(wire, evaluation, self._context.index))
        if reduced.verdict != "pending":
            self._memory.digests[name] = self._stamp(name), reduced
            self._source.session.got_further = True
        if self._on_result:
            self._on_result(reduced, item)

    def _reason(self, name: str, error: CesMcpError) -> str:
        if isinstance(error, DeadlineError):
            return self._out_of_time
        # Without the name, equal failures are counted together.
        return in_short(str(error).replace(name, "the result"))

    @property
    def _out_of_time(self) -> str:
        return f"time ran out. {self._source.session.advice_on_time}"

    def _stamp(self, name: str) -> _Stamp:
        evaluation = self._context.evaluation(evaluation_id_of(name))
        return _Stamp(
            self.run.tallies.get(evaluation_id_of(name)),
            evaluation.update_time if evaluation else None,
            self._labels,
        )

    def _recall(self) -> _Memory:
        kept = self._source.session.api.cached(memory_key(self.run)) if self._source.is_cached else None
        memory = _Memory(dict(kept.digests), dict(kept.bookmarks), kept.unfinished) if kept else _Memory()
        for name, (stamp, known) in list(memory.digests.items()):
            now = self._stamp(name)
            # A read must get further with each call, even if names or evaluations can be read only now and then.
            lenient = memory.unfinished or self._context.evaluations is None
            if stamp == now or (lenient and stamp.tally == now.tally):
                if name not in self._names and self._unlisted:
                    self._adopt(name)
                if name in self._names:
                    self._digests[name] = known
            else:
                del memory.digests[name]
        return memory

    def _remember(self) -> None:
        api, memory = self._source.session.api, self._memory
        memory.unfinished = not api.remaining and self.wanted > 0
        if self._source.is_cached:
            size = sum(known.size for _, known in memory.digests.values())
            api.remember(memory_key(self.run), memory, size + 1000, unfinished=memory.unfinished)


def memory_key(run: Run) -> str:
    return f"results of {run.name}"
