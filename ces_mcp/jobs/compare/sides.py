"""From what someone calls the two sides to the runs that are compared."""

from collections.abc import Collection
from dataclasses import replace

from ces_mcp import names
from ces_mcp.analysis.runs.pooling import usual_setup
from ces_mcp.domain.runs.setup import Setup
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.starting import run_what_is_missing
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.named_states import place_beside
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.runs.baselines import previous_run
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.state_runs import Side, StateRuns, open_side, runs_of
from ces_mcp.sources.workspace import RunName
from ces_mcp.writes.selection import Selection


async def open_sides(
    session: Session, baseline: RunName, candidate: RunName, selection: Selection, *, wait: float | None
) -> tuple[OpenRun, OpenRun]:
    """With `wait`, it runs what a state lacks, and waits that many seconds for it."""
    sources = session.sources
    place_beside(sources, baseline, candidate)
    new = await open_side(sources, candidate)
    old = await open_side(sources, baseline) if baseline else None
    state = next((side for side in (new, old) if isinstance(side, StateRuns)), None)
    if not state and (wait is not None or selection.names_a_setup):
        raise ArgumentError(
            "A run has its set-up and its results already. To choose or to start runs, make a side a version, "
            "`draft` or `deployment:NAME`."
        )
    asked = await selection.settings(state.source) if state else {}
    labels = await selection.labels((state or new).source)
    old = old or await _before(sources, new, labels, asked)
    sides = [await _narrowed(side, labels, other) for side, other in ((old, new), (new, old))]
    setup = _setup_of(sides, asked)
    if wait is not None:
        sides, setup = await run_what_is_missing(session, sides, setup, selection, asked, labels, wait)
    before, after = [side if isinstance(side, OpenRun) else await side.pooled(setup) for side in sides]
    return before, after


async def _narrowed(side: Side, labels: Collection[str] | None, other: Side | None = None) -> Side:
    """To the tests with those display names. A run that is the `other` side does not count on this one too."""
    if isinstance(side, StateRuns) and isinstance(other, OpenRun):
        side = side.without(other.run)
    if labels is None:
        return side
    held = {
        id_ for run in ([side.run] if isinstance(side, OpenRun) else side.runs) for id_ in run.evaluation_ids
    }
    known = (await side.source.context(held)).labels
    ids = {id_ for id_ in (*held, *known) if (known.get(id_) or id_) in labels}
    if isinstance(side, StateRuns):
        return replace(side, tests=ids)
    if not ids & held:
        raise ArgumentError(f"{side.run.title} has no result for the evaluations that you selected.")
    return OpenRun(side.source, side.run.only(ids))


def _setup_of(sides: list[Side], asked: Json) -> Setup | None:
    """The one in which to pool runs, if a run is as it was `asked`. A run that is a side decides."""
    named = [side.run for side in sides if isinstance(side, OpenRun)]
    for run in named:
        if not run.setup.answers(asked):
            raise ArgumentError(f"{run.title} has another set-up than you ask for: {run.setup}.")
    return usual_setup(
        list(map(runs_of, sides)),
        lambda setup: setup.answers(asked) and all(run.setup.matches(setup) for run in named),
    )


async def _before(sources: Sources, side: Side, labels: Collection[str] | None, asked: Json) -> Side:
    """The run before a run. Before a state, it is the version of that run, if it was of one."""
    if isinstance(side, OpenRun):
        return await previous_run(side)
    own = await _narrowed(side, labels)
    assert isinstance(own, StateRuns)
    if setup := _setup_of([own], asked):
        earlier = await previous_run(OpenRun(side.source, own.in_setup(setup)[-1]))
    elif side.state.version or side.completed:
        raise ArgumentError(f"No run of {side.state.title} shows what came before it. Name a baseline.")
    else:
        earlier = (await sources.choose_run("")).opened
    if not earlier.run.version_id:
        return earlier
    return await open_side(sources, f"{earlier.run.app}/{names.VERSION.collection}/{earlier.run.version_id}")
