"""The results of a run that a question needs, of which only the digests are kept."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest, digest
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.analysis.runs.sampling import Sought
from ces_mcp.api.replies import parse
from ces_mcp.domain.result_reading import read_result
from ces_mcp.domain.runs.run import Run, Tally, evaluation_id_of
from ces_mcp.errors import CesMcpError, DeadlineError, MissingError, ReplyError, in_short
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.reader import AppReader, Scratchpad

SMALL_RUN = 200
"""A run of up to this many results is always read whole."""


OnResult = Callable[[Digest, Json], None]


class _Stamp(NamedTuple):
    """What a digest was made from, besides its result."""

    tally: Tally | None
    """A re-score elsewhere moves it."""
    updated: str | None
    labels: int


@dataclass
class _Kept:
    """What is kept of a run from one call to the next."""

    digests: dict[str, tuple[_Stamp, Digest]] = field(default_factory=dict)
    bookmarks: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For each filter of a scan that ran out of time: the next page's token, and how many results it had passed."""
    unfinished: bool = False


class RunReading:
    """What is known so far of the results that a question needs, and which of them to fetch next."""

    def __init__(
        self, reader: AppReader, run: Run, context: Context, sought: Sought | None, on_result: OnResult | None
    ) -> None:
        self._reader, self.run = reader, run
        self._context, self._on_result = context, on_result
        self._names = dict.fromkeys(run.results)
        self.unlisted = max(run.progress.total - len(self._names), 0)
        """How many results the run counts and does not name. Only a scan can find them."""
        can_sample = run.tallies and not self.unlisted and len(self._names) > SMALL_RUN
        self.sought = sought if can_sample else None
        """None if every result is wanted."""
        self._repeats: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._repeats[evaluation_id_of(name)].append(name)
        self._labels = context.index.fingerprint
        self._digests: dict[str, Digest] = {}
        self._unread: dict[str, str] = {}
        self._deleted: set[str] = set()
        self._kept = self._recall()
        self._known_at_first = len(self._digests)

    @property
    def bookmarks(self) -> dict[str, tuple[str, int]]:
        return self._kept.bookmarks

    @property
    def total(self) -> int:
        return len(self._names) + self.unlisted

    @property
    def wanted(self) -> int:
        """About how many single reads are still to be made."""
        if self.sought is None:
            return self.total - len(self._digests) - len(self._unread)
        return sum(self.next_of(id_) is not None for id_ in self.sought)

    def results(self, failures: Mapping[str, CesMcpError]) -> RunResults:
        """`failures` are by the items of `open_work`."""
        for item, failure in failures.items():
            if name := item if self.sought is None else self.next_of(item):
                self._unread[name] = self._reason(name, failure)
        needed = self._needed()
        return RunResults(
            self.run,
            [self._digests[name] for name in needed if name in self._digests],
            self._context,
            {name: self._unread[name] for name in needed if name not in self._digests},
            frozenset(self._names.keys() - needed),
            self._out_of_time if self._kept.unfinished else "",
        )

    def offer(self, item: Json) -> bool:
        """Takes a listed result if it is wanted, and says whether it belongs to the run."""
        name = f"{self.run.app}/{names.in_app(str(item.get('name')))}"
        # The run's own list decides, unless it is shorter than its count.
        claims = names.same(str(item.get("evaluationRun")), self.run.name) and names.RESULT.matches(name)
        if name not in self._names and claims and self.unlisted:
            self._adopt(name)
        if name in self._names and self._is_open(name):
            self.take(name, item)
        return name in self._names

    async def report_progress(self) -> None:
        done = len(self._digests) + len(self._unread) - self._known_at_first
        total = self.total - self._known_at_first if self.sought is None else None
        await self._reader.journal.progress(done, total, "results read")

    def _adopt(self, name: str) -> None:
        self.unlisted -= 1
        self._names[name] = None

    def _is_open(self, name: str) -> bool:
        return name not in self._digests and name not in self._unread

    def open_work(self) -> list[str]:
        """The names of results, or for a sample the ids of evaluations. Those that failed most come first."""

        def worst_first(id_: str) -> tuple[int, int]:
            tally = self.run.tallies.get(id_, Tally())
            return -tally.failed, -tally.errored

        if self.sought is None:
            return sorted(
                filter(self._is_open, self._names), key=lambda name: worst_first(evaluation_id_of(name))
            )
        return sorted(filter(self.next_of, self.sought), key=worst_first)

    def _searched(self, id_: str) -> Iterator[str]:
        """An evaluation's results, in the run's order, up to the first of each verdict that is sought.

        So the sample is the same whichever way the results arrive.
        """
        verdicts = set((self.sought or {})[id_])
        for name in self._repeats.get(id_, ()):
            if not verdicts:
                return
            yield name
            if name in self._digests:
                verdicts.discard(self._digests[name].verdict)
            elif name not in self._deleted:
                return

    def next_of(self, id_: str) -> str | None:
        return next(filter(self._is_open, self._searched(id_)), None)

    def _needed(self) -> list[str]:
        if self.sought is None:
            return list(self._names)
        searched = {name for id_ in self.sought for name in self._searched(id_)}
        return [name for name in self._names if name in searched]

    def note_gone(self, name: str, error: CesMcpError) -> None:
        if isinstance(error, MissingError):
            self._unread[name] = str(error)
        else:
            self._unread[name] = "deleted."
            self._deleted.add(name)

    def take(self, name: str, item: Json) -> None:
        try:
            wire = parse(ces.EvaluationResult, item | {"name": name})
        except ReplyError as error:
            self._unread[name] = in_short(str(error))
            return
        evaluation = self._context.evaluation(evaluation_id_of(name))
        self._digests[name] = reduced = digest(read_result(wire, evaluation, self._context.index))
        if reduced.verdict != "pending":
            self._kept.digests[name] = self._stamp(name), reduced
            self._reader.journal.got_further = True
        if self._on_result:
            self._on_result(reduced, item)

    def _reason(self, name: str, error: CesMcpError) -> str:
        if isinstance(error, DeadlineError):
            return self._out_of_time
        # Without the name, equal failures are counted together.
        return in_short(str(error).replace(name, "the result"))

    @property
    def _out_of_time(self) -> str:
        return f"time ran out. {self._reader.journal.advice_on_time}"

    def _stamp(self, name: str) -> _Stamp:
        evaluation = self._context.evaluation(evaluation_id_of(name))
        return _Stamp(
            self.run.tallies.get(evaluation_id_of(name)),
            evaluation.update_time if evaluation else None,
            self._labels,
        )

    def _recall(self) -> _Kept:
        kept = self._reader.memory.cached(memory_key(self.run))
        recalled = _Kept(dict(kept.digests), dict(kept.bookmarks), kept.unfinished) if kept else _Kept()
        is_this_questions = isinstance(self._reader.memory, Scratchpad)
        for name, (stamp, known) in list(recalled.digests.items()):
            now = self._stamp(name)
            # A read must get further with each call, even if names or evaluations can be read only now and then.
            lenient = recalled.unfinished or self._context.evaluations is None or is_this_questions
            if stamp == now or (lenient and stamp.tally == now.tally):
                if name not in self._names and self.unlisted:
                    self._adopt(name)
                if name in self._names:
                    self._digests[name] = known
            else:
                del recalled.digests[name]
        return recalled

    def remember(self) -> None:
        kept = self._kept
        kept.unfinished = not self._reader.journal.clock.remaining and self.wanted > 0
        size = sum(known.size for _, known in kept.digests.values())
        self._reader.memory.remember(memory_key(self.run), kept, size + 1000, unfinished=kept.unfinished)


def memory_key(run: Run) -> str:
    return f"results of {run.name}"
