"""From what someone calls the two sides to the runs that are compared."""

from collections.abc import Collection

from ces_mcp import names
from ces_mcp.analysis.runs.pooling import usual_setup
from ces_mcp.domain.runs.run import Run
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.starting import run_what_is_missing
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.named_states import place_beside
from ces_mcp.sources.runs.baselines import previous_run
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.state_runs import Side, StateRuns, open_side
from ces_mcp.sources.workspace import RunName
from ces_mcp.writes.running import run_request
from ces_mcp.writes.selection import Selection, members


async def open_sides(
    session: Session, baseline: RunName, candidate: RunName, selection: Selection, *, wait: float | None
) -> tuple[OpenRun, OpenRun]:
    """With `wait`, it runs what a state lacks, and waits that many seconds for it."""
    place_beside(session.sources, baseline, candidate)
    sides = [await open_side(session.sources, given) for given in filter(None, (baseline, candidate))]
    sides = _apart(sides)
    request, labels = await _asked(session, sides, selection, starts=wait is not None)
    model = _model(sides, request)
    if wait is not None:
        sides, model = await run_what_is_missing(
            session, sides, model or _model(sides, {}), request, labels, wait
        )
    opened = [await _opened(side, model) for side in sides]
    if not baseline:
        opened.insert(0, await _before(session, sides[0], opened[0]))
    old, new = [await _only(each, labels) for each in opened]
    return old, new


def _apart(sides: list[Side]) -> list[Side]:
    """A run that is one side does not count on the other too."""
    named = next((side.run for side in sides if isinstance(side, OpenRun)), None)
    return [side.without(named) if named and isinstance(side, StateRuns) else side for side in sides]


async def _asked(
    session: Session, sides: list[Side], selection: Selection, *, starts: bool
) -> tuple[Json, set[str] | None]:
    """Returns the request for a run of the selection and, if it names tests, their display names."""
    has_a_state = any(isinstance(side, StateRuns) for side in sides)
    if not has_a_state and (starts or selection.channel or selection.tool_calls or selection.personas):
        raise ArgumentError(
            "A run has its set-up and its results already. To choose or to start runs, make a side a version, "
            "`draft` or `deployment:NAME`."
        )
    if not (has_a_state or selection.names_tests):
        return {}, None
    source = session.sources.live()
    request = await selection.settings(source)
    if not selection.names_tests:
        return request, None
    request = await run_request(session, source.app, request | selection.tests, selection.tags)
    evaluations = await source.all_evaluations()
    ids = map(names.id_of, await members(source, request))
    return request, {evaluations[id_].display_name or id_ for id_ in ids if id_ in evaluations}


def _model(sides: list[Side], request: Json) -> OpenRun | None:
    """A run with the set-up in which to compare, if any is as the request asks. A run that is a side decides."""

    def is_as_asked(run: Run) -> bool:
        return run.setup.requested(request).matches(run.setup)

    states = [side for side in sides if isinstance(side, StateRuns)]
    for side in sides:
        if isinstance(side, OpenRun):
            if not is_as_asked(side.run):
                raise ArgumentError(
                    f"{side.run.title} has another set-up than you ask for: {side.run.setup}."
                )
            return side
    run = usual_setup([list(filter(is_as_asked, side.completed)) for side in states])
    return next((OpenRun(side.state.source, run) for side in states if run and run in side.runs), None)


async def _opened(side: Side, model: OpenRun | None) -> OpenRun:
    if isinstance(side, OpenRun):
        return side
    if not model:
        raise side.lack()
    return await side.pooled(model.run.setup)


async def _before(session: Session, side: Side, opened: OpenRun) -> OpenRun:
    """The run before a run, and the state before a state."""
    if isinstance(side, OpenRun):
        return await previous_run(side)
    first = min(side.in_setup(opened.run.setup), key=lambda run: run.started)
    source, run = await previous_run(OpenRun(opened.source, first))
    if not run.version_id:
        return OpenRun(source, run)
    return await _opened(await open_side(session.sources, f"{run.app}/versions/{run.version_id}"), opened)


async def _only(opened: OpenRun, labels: Collection[str] | None) -> OpenRun:
    if labels is None:
        return opened
    known = (await opened.context()).labels
    if not (ids := {id_ for id_ in opened.run.evaluation_ids if (known.get(id_) or id_) in labels}):
        raise ArgumentError(
            f"{opened.run.title} has no result for the evaluations that you selected."
            + (" --start runs what is missing." if opened.run.pool else "")
        )
    return OpenRun(opened.source, opened.run.only(ids))
