"""Finding the runs of one state of the app, and opening them as one."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence, Set
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

from ces_mcp import names
from ces_mcp.analysis.runs.pooling import runs_that_count, usual_setup
from ces_mcp.domain.runs.run import Pool, Run, Tally, evaluation_id_of
from ces_mcp.domain.runs.setup import Setup
from ces_mcp.errors import ArgumentError
from ces_mcp.models.times import END_OF_TIME
from ces_mcp.sources.named_states import NamedState, state_or_run
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import MAX_RUNS_SEARCHED, Source
from ces_mcp.sources.workspace import RunName
from ces_mcp.wording import sentences, some

MAX_POOLED = 50


@dataclass(frozen=True)
class StateRuns:
    state: NamedState
    runs: Sequence[Run]
    """Newest first, whatever their set-up and however far they got."""
    tests: Set[str] | None = None
    """The ids of the only evaluations that are wanted."""
    other_side: str = ""
    """The title of a run of the state that is set against the rest."""

    @classmethod
    async def read(cls, state: NamedState) -> Self:
        """A version and the draft are one state while no edit lies between them."""
        source, version = state.source, state.version
        contents = await source.reader.if_readable(state.contents())
        listed = []
        async with aclosing(source.runs()) as runs:
            async for run in runs:
                # The app's own time is no sign of an edit.
                is_too_old = not contents or contents.written_after(run.create_time) - {""}
                if is_too_old and (run.started < version.saved if version else contents):
                    break
                listed.append(run)
        ideal = Run(source.app, create_time=END_OF_TIME, version_id=version.id if version else "")
        ideal, *placed = await source.timeline.placed([ideal, *listed])
        alike = [run for run in placed if run.app_state.id == ideal.app_state.id][:MAX_POOLED]
        # The changelog may not show an import. The oldest run comes first, as its edits include the others'.
        return cls(state, [run for run in reversed(alike) if await state.was_run_by(run)][::-1])

    @property
    def source(self) -> Source:
        return self.state.source

    @property
    def completed(self) -> list[Run]:
        own = (
            run for run in self.runs if self.tests is None or not self.tests.isdisjoint(run.evaluation_ids)
        )
        return [run for run in own if run.completed_with_a_verdict]

    def in_setup(self, setup: Setup) -> list[Run]:
        return [run for run in self.completed if run.setup.matches(setup)]

    def without(self, other: Run) -> Self:
        kept = [run for run in self.runs if not names.same(run.name, other.name)]
        return replace(self, runs=kept, other_side=other.title) if len(kept) < len(self.runs) else self

    def lack(self, setup: Setup | None = None) -> ArgumentError:
        state, others = self.state, sorted({f"({run.setup})" for run in self.completed})
        what = state.title if state.version else f"{state.title}, as it is now,"
        qualities = (
            "of the selected evaluations" if self.tests is not None else "",
            f"with the set-up that is needed{f' ({setup})' if setup else ''}" if others else "",
            f"besides {self.other_side}, which is the other side," if self.other_side else "",
        )
        going = [run.title for run in self.runs if not run.finished]
        return ArgumentError(
            sentences(
                sentences(
                    f"{what} has no completed run", *qualities, f"among the newest {MAX_RUNS_SEARCHED}."
                ),
                f"It has runs with {some(others)}." if others else "",
                f"Not finished yet: {some(going)}." if going else "",
                "`ces-mcp compare BASELINE CANDIDATE --start` runs what is missing, as can run_evaluation"
                + (f" with the appVersion {state.version.id}." if state.version else "."),
            )
        )

    async def may_be_copies(self) -> bool:
        """A run does not say whether the app's caching answered it with earlier results."""
        app = await self.source.reader.if_readable(self.source.reader.app_settings())
        caching = app and app.evaluation_settings and app.evaluation_settings.evaluation_run_caching_settings
        return not app or bool(caching and caching.run_caching_mode == "SKIP_IF_UNCHANGED")

    async def _counting(self, setup: Setup) -> dict[str, list[Run]]:
        """The runs that count for each evaluation, by its id."""
        if not (runs := self.in_setup(setup)):
            return {}
        context = await self.source.context({id_ for run in runs for id_ in run.tallies})
        conditions: dict[str, object] = {run.name: run.name for run in runs}
        for run in runs if len(runs) > 1 and not await self.may_be_copies() else ():
            conditions[run.name] = await self.source.timeline.judging(run.create_time) or run.name
        found = runs_that_count(runs, context, conditions)
        return {id_: own for id_, own in found.items() if self.tests is None or id_ in self.tests}

    async def shortfalls(self, setup: Setup, ids: Collection[str], repeats: int) -> dict[str, int]:
        """How many verdicts each evaluation lacks, as it now is and would now be judged, if it lacks any."""
        context, counting = await self.source.context(ids), await self._counting(setup)
        judging = self.source.timeline.judging
        now = await judging()
        current = {run.name for run in self.in_setup(setup) if await judging(run.create_time) == now}
        lacking = dict.fromkeys(ids, repeats)
        for id_ in ids:
            for run in counting.get(id_, ()):
                if run.name in current and not context.was_updated_since(id_, run):
                    lacking[id_] -= run.listed(id_).judged
        return {id_: count for id_, count in lacking.items() if count > 0}

    async def pooled(self, setup: Setup | None) -> OpenRun:
        """Raises ArgumentError if no run has that set-up."""
        if not (setup and (runs := self.in_setup(setup))):
            raise self.lack(setup)
        source, counting = self.source, await self._counting(setup)
        newest = {id_: own[0] for id_, own in counting.items()}
        leading = Counter(run.name for run in newest.values()).most_common() or [(runs[0].name, 0)]
        lead, *others = await asyncio.gather(*(source.run(name) for name, _ in leading))
        members = {lead.name, *(run.name for own in counting.values() for run in own)}
        pool = Pool(
            self.state.title,
            tuple(run.name for run in runs if run.name in members),
            left_out=len(runs) - len(members),
            older={id_: Tally.sum(run.listed(id_) for run in own[1:]) for id_, own in counting.items()},
            started={id_: run.started for id_, run in newest.items()},
        )
        # Without Google's counts, only a run's results tell what it holds.
        if not counting:
            return OpenRun(source, replace(lead, pool=pool))
        whole = replace(
            lead,
            pool=pool,
            setup=reduce(Setup.filled_from, (run.setup for run in (lead, *others))),
            tallies={id_: Tally.sum(run.tallies[id_] for run in own) for id_, own in counting.items()},
            retried={
                id_: Tally.sum(run.retried.get(id_, Tally()) for run in own) for id_, own in counting.items()
            },
            results=tuple(
                name
                for run in (lead, *others)
                for name in run.results
                if (own := newest.get(evaluation_id_of(name))) and own.name == run.name
            ),
        )
        return OpenRun(source, whole.only(counting))


Side = OpenRun | StateRuns


def runs_of(side: Side) -> list[Run]:
    """Those that the side can be compared by."""
    return [side.run] if isinstance(side, OpenRun) else side.completed


async def open_side(sources: Sources, given: RunName) -> Side:
    """Takes any name of a run, or that of a state."""
    found = await state_or_run(sources, given)
    return await (StateRuns.read(found) if isinstance(found, NamedState) else sources.open_run(found))


async def as_baseline_of(side: Side, run: Run) -> OpenRun:
    if isinstance(side, OpenRun):
        return side
    others = side.without(run)
    return await others.pooled(usual_setup([others.completed], run.setup.matches) or run.setup)
