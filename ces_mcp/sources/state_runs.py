"""Finding the runs of one state of the app, and opening them as one."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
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
from ces_mcp.sources.source import MAX_RUNS_SEARCHED
from ces_mcp.sources.workspace import RunName
from ces_mcp.wording import sentences, some

MAX_POOLED = 50


@dataclass(frozen=True)
class StateRuns:
    state: NamedState
    runs: Sequence[Run]
    """Newest first, whatever their set-up and however far they got."""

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
        found = []
        for run in reversed([run for run in placed if run.app_state.id == ideal.app_state.id][:MAX_POOLED]):
            # The changelog may not show an import.
            if (version and run.version_id == version.id) or (
                contents and await source.reader.if_readable(source.states.is_seen_by(run, contents))
            ):
                found.append(run)
        return cls(state, found[::-1])

    @property
    def completed(self) -> list[Run]:
        return [run for run in self.runs if run.completed_with_a_verdict]

    def in_setup(self, setup: Setup) -> list[Run]:
        return [run for run in self.completed if run.setup.matches(setup)]

    def without(self, other: Run) -> Self:
        return replace(self, runs=[run for run in self.runs if not names.same(run.name, other.name)])

    def model(self, is_wanted: Callable[[Setup], bool]) -> Run:
        """A run with the state's usual set-up, among those that are wanted. Raises ArgumentError."""
        if not (found := usual_setup([[run for run in self.completed if is_wanted(run.setup)]])):
            raise self.lack()
        return found

    def lack(self, setup: Setup | None = None) -> ArgumentError:
        state, others = self.state, sorted({f"({run.setup})" for run in self.completed})
        what = state.title if state.version else f"{state.title}, as it is now,"
        how = f" with the set-up that is needed{f' ({setup})' if setup else ''}" if others else ""
        going = [run.title for run in self.runs if not run.finished]
        return ArgumentError(
            sentences(
                f"{what} has no completed run{how} among the newest {MAX_RUNS_SEARCHED}.",
                f"It has runs with {some(others)}." if others else "",
                f"Not finished yet: {some(going)}." if going else "",
                "`ces-mcp compare BASELINE CANDIDATE --start` runs what is missing, as can run_evaluation"
                + (f" with the appVersion {state.version.id}." if state.version else "."),
            )
        )

    async def may_be_copies(self) -> bool:
        """A run does not say whether the app's caching answered it with earlier results."""
        app = await self.state.source.reader.if_readable(self.state.source.reader.app_settings())
        caching = app and app.evaluation_settings and app.evaluation_settings.evaluation_run_caching_settings
        return not app or bool(caching and caching.run_caching_mode == "SKIP_IF_UNCHANGED")

    async def counting(self, setup: Setup) -> dict[str, list[Run]]:
        """The runs that count for each evaluation, by its id."""
        if not (runs := self.in_setup(setup)):
            return {}
        context = await self.state.source.context({id_ for run in runs for id_ in run.tallies})
        return runs_that_count(runs, context, may_be_copies=len(runs) > 1 and await self.may_be_copies())

    async def pooled(self, setup: Setup) -> OpenRun:
        """Raises ArgumentError if no run has that set-up."""
        if not (runs := self.in_setup(setup)):
            raise self.lack(setup)
        source, counting = self.state.source, await self.counting(setup)
        newest = {id_: own[0] for id_, own in counting.items()}
        leading = Counter(run.name for run in newest.values()).most_common() or [(runs[0].name, 0)]
        lead, *others = await asyncio.gather(*(source.run(name) for name, _ in leading))
        members = {lead.name, *(run.name for own in counting.values() for run in own)}
        pool = Pool(
            self.state.title,
            tuple(run.name for run in runs if run.name in members),
            older={id_: Tally.sum(run.listed(id_) for run in own[1:]) for id_, own in counting.items()},
            started={id_: run.started for id_, run in newest.items()},
        )
        # Without Google's counts, only a run's results tell what it holds.
        if not counting:
            return OpenRun(source, replace(lead, pool=pool))
        whole = replace(
            lead,
            pool=pool,
            setup=setup if others else lead.setup,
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


async def open_side(sources: Sources, given: RunName) -> Side:
    """Takes any name of a run, or that of a state."""
    found = await state_or_run(sources, given)
    return await (StateRuns.read(found) if isinstance(found, NamedState) else sources.open_run(found))


async def as_baseline_of(side: Side, run: Run) -> OpenRun:
    return side if isinstance(side, OpenRun) else await side.without(run).pooled(run.setup)
