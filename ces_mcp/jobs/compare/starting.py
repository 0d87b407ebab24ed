"""Running what a state of the app lacks for a comparison."""

from collections.abc import Collection
from dataclasses import replace
from time import monotonic

from ces_mcp import names
from ces_mcp.domain.runs.run import FOR_COMPARISON, Run, Tally
from ces_mcp.domain.runs.setup import Setup
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.state_runs import Side, StateRuns
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.reruns import AFRESH, with_tools_told
from ces_mcp.writes.running import run_request, send_run, started_name
from ces_mcp.writes.selection import in_setup_of, members


async def run_what_is_missing(
    session: Session,
    sides: list[Side],
    model: OpenRun | None,
    request: Json,
    labels: Collection[str] | None,
    seconds: float,
) -> tuple[list[Side], OpenRun | None]:
    """Returns the sides with their new runs, and a run with the set-up in which to compare them.

    `request` takes the set-up of `model` wherever it gives none. Without `labels`, the tests are all that a side ran.
    """
    deadline, source = monotonic() + seconds, session.sources.live()
    setup = None
    if model:
        model = await with_tools_told(OpenRun(model.source, await model.source.run(model.run.name)), source)
        request = await in_setup_of(model, source, request)
        setup = model.run.setup.requested(request)
    # Asking again after a timeout must not start the same run twice.
    sides = [await _after(session, side, _going(side, request, setup), deadline) for side in sides]
    if not setup and (model := _newest_as_asked(sides, request)):
        setup = model.run.setup
    wanted = await _wanted(session, sides, setup, labels)
    requests = [await _request_for(session, side, setup, request, wanted) for side in sides]
    if not any(requests):
        session.journal.tell("Nothing is missing, so no run was started.")
    started = [[await _start(session, own)] if own else [] for own in requests]
    sides = [await _after(session, side, own, deadline) for side, own in zip(sides, started, strict=True)]
    for side, own in zip(sides, started, strict=True):
        if own and isinstance(side, StateRuns):
            model = OpenRun(side.state.source, side.runs[0])
    return sides, model


def _is_as_asked(run: Run, request: Json) -> bool:
    return run.setup.requested(request).matches(run.setup)


def _going(side: Side, request: Json, setup: Setup | None) -> list[str]:
    return [
        run.name
        for run in (side.runs if isinstance(side, StateRuns) else ())
        if not run.finished and (run.setup.matches(setup) if setup else _is_as_asked(run, request))
    ]


def _newest_as_asked(sides: list[Side], request: Json) -> OpenRun | None:
    states = (side for side in sides if isinstance(side, StateRuns))
    found = (OpenRun(side.state.source, run) for side in states for run in side.completed)
    return next((each for each in found if _is_as_asked(each.run, request)), None)


async def _wanted(
    session: Session, sides: list[Side], setup: Setup | None, labels: Collection[str] | None
) -> list[str]:
    """The ids of the app's evaluations that both sides are to have."""
    if labels is None:
        labels = set()
        for side in sides:
            source, runs = (
                (side.source, [side.run])
                if isinstance(side, OpenRun)
                else (side.state.source, (setup and side.in_setup(setup)) or side.completed)
            )
            if ids := {id_ for run in runs for id_ in run.evaluation_ids}:
                known = (await source.context(ids)).labels
                labels.update(known.get(id_) or id_ for id_ in ids)
    evaluations = await session.sources.live().all_evaluations()
    if not (found := [id_ for id_, each in evaluations.items() if (each.display_name or id_) in labels]):
        raise ArgumentError(
            "Neither side has run an evaluation that the app still has, so nothing was started. Say what to run, "
            "with --dataset, --evaluation or --tag."
        )
    return found


async def _request_for(
    session: Session, side: Side, setup: Setup | None, request: Json, wanted: list[str]
) -> Json | None:
    """A test is missing if it has fewer verdicts, as it now is, than the request has repeats."""
    if isinstance(side, OpenRun):
        return None
    source, repeats = side.state.source, request.get("runCount") or 1
    context, counting = await source.context(wanted), await side.counting(setup) if setup else {}
    held = {
        id_: Tally.sum(
            run.listed(id_) for run in counting.get(id_, ()) if not context.was_updated_since(id_, run)
        )
        for id_ in wanted
    }
    if not (missing := {id_: repeats - own.judged for id_, own in held.items() if own.judged < repeats}):
        return None
    own = (
        request
        | AFRESH
        | {"appVersion": side.state.version_name, "displayName": FOR_COMPARISON + side.state.title}
    )
    if request.get("runCount") and not (request.get("personaRunConfigs") or await side.may_be_copies()):
        own["runCount"] = max(missing.values())
    if not (request.get("evaluationDataset") and len(missing) == len(wanted)):
        app = session.resolver.app
        own |= {"evaluationDataset": "", "evaluations": [f"{app}/evaluations/{id_}" for id_ in missing]}
    return await run_request(session, session.resolver.app, own)


async def _start(session: Session, request: Json) -> str:
    app, tests = session.resolver.app, await members(session.sources.live(), request)
    title = request["displayName"].removeprefix(FOR_COMPARISON)
    session.journal.tell(f"Running {counted(len(tests), 'evaluation')} on {title}.")
    return started_name(session, await send_run(session, app, request), names.RUN, app)


async def _after(session: Session, side: Side, started: list[str], deadline: float) -> Side:
    """The side once these runs, or their operations, have completed."""
    for name in started if isinstance(side, StateRuns) else ():
        assert isinstance(side, StateRuns)
        seconds = max(round(deadline - monotonic()), 0)
        state = await follow_run(session.sources, name, seconds, off_the_clock=True, just_started=True)
        if state.state != "COMPLETED":
            again = "" if state.complete else "Ask again to go on waiting for it."
            raise UpstreamError(
                sentences(f"The run on {side.state.title} is {state.state}.", state.error, again)
            )
        run = await side.state.source.run(state.name)
        if not run.completed_with_a_verdict:
            raise UpstreamError(f"No result of the run on {side.state.title} has a verdict. See {run.name}")
        runs = sorted([run, *side.without(run).runs], key=lambda each: -each.started)
        side = replace(side, runs=runs)
    return side
