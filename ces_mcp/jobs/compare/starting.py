"""Running what a state of the app lacks for a comparison."""

from collections.abc import Collection
from dataclasses import replace
from time import monotonic

from ces_mcp.analysis.runs.pooling import model_run, usual_setup
from ces_mcp.domain.runs.run import FOR_COMPARISON, Run
from ces_mcp.domain.runs.setup import FAKE, TOOL_CALLS, Setup, Tools
from ces_mcp.errors import ArgumentError, UpstreamError
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.full_runs import RECENT_RUNS
from ces_mcp.sources.source import Source
from ces_mcp.sources.state_runs import Side, StateRuns, runs_of
from ces_mcp.wording import counted, sentences, some
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.reruns import AFRESH, NAME_THE_TOOLS, with_tools_told
from ces_mcp.writes.running import launch, run_request
from ces_mcp.writes.selection import Selection, in_setup_of


async def run_what_is_missing(
    session: Session,
    sides: list[Side],
    setup: Setup | None,
    selection: Selection,
    asked: Json,
    labels: Collection[str] | None,
    seconds: float,
) -> tuple[list[Side], Setup | None]:
    """Returns the sides with their new runs, and the set-up in which to compare them.

    `setup` is that of the runs that there are, and `asked` the selection's settings.
    Without `labels`, the tests are those that a side has run.
    """
    states = {place: side for place, side in enumerate(sides) if isinstance(side, StateRuns)}
    if await _are_one_state(list(states.values()), setup):
        return sides, setup
    deadline, source = monotonic() + seconds, session.sources.live()
    wanted = await _wanted(source, sides, setup, labels)
    request, target = await _settings(source, sides, setup, asked)
    repeats, missing = selection.run_count or 1, {}
    for place, side in states.items():
        # Asking again after a timeout must not start the same run twice.
        going = [run for run in side.runs if run.display_name.startswith(FOR_COMPARISON) and not run.finished]
        for run in going if going and await side.shortfalls(target, wanted, repeats) else ():
            states[place], _ = await _after(session, states[place], run.name, deadline)
        if own := await states[place].shortfalls(target, wanted, repeats):
            missing[place] = own
    if not missing:
        session.journal.tell("Nothing is missing, so no run was started.")
    elif not selection.tool_calls:
        await _refuse_real_tools(source, {id_ for own in missing.values() for id_ in own}, target)
    # Whatever can be refused is, before the first run starts.
    requests = {}
    for place, own in missing.items():
        dataset = selection.dataset if labels and len(own) == len(labels) else ""
        requests[place] = await _request_for(session, states[place], request, own, dataset)
    started = {}
    for place, body in requests.items():
        session.journal.tell(
            f"Running {counted(len(missing[place]), 'evaluation')} on {states[place].state.title}."
        )
        started[place] = await launch(session, body)
    for place, name in started.items():
        states[place], run = await _after(session, states[place], name, deadline)
        # Only the run tells what the app's defaults made of the request.
        target = run.setup.filled_from(target)
    return [states.get(place, side) for place, side in enumerate(sides)], target


async def _are_one_state(states: list[StateRuns], setup: Setup | None) -> bool:
    """Then no run could tell them apart. Raises ArgumentError unless they have runs with which to say so."""
    if len(states) < 2 or not await states[0].state.equals(states[1].state):
        return False
    if not (setup and all(each.in_setup(setup) for each in states)):
        one, other = (each.state.title for each in states)
        raise ArgumentError(f"The app is the same in {one} and {other}, so no run was started.")
    return True


async def _wanted(
    source: Source, sides: list[Side], setup: Setup | None, labels: Collection[str] | None
) -> list[str]:
    """The ids of the app's evaluations that both sides are to have. A run that is a side cannot get any more."""
    named = [side for side in sides if isinstance(side, OpenRun)]
    if labels is None or named:
        labels = set()
        for side in named or sides:
            runs = [run for run in runs_of(side) if not setup or run.setup.matches(setup)]
            if ids := {id_ for run in runs for id_ in run.evaluation_ids}:
                known = (await side.source.context(ids)).labels
                labels.update(known.get(id_) or id_ for id_ in ids)
    evaluations = await source.all_evaluations()
    if not (found := [id_ for id_, each in evaluations.items() if (each.display_name or id_) in labels]):
        raise ArgumentError(
            "Neither side has run an evaluation that the app still has, so nothing was started. Say what to run, "
            "with --dataset, --evaluation or --tag."
        )
    return found


async def _settings(
    source: Source, sides: list[Side], setup: Setup | None, request: Json
) -> tuple[Json, Setup]:
    """Returns the request for a run like those that there are, and the set-up that it will have."""
    runs = list(map(runs_of, sides))
    if setup := setup or usual_setup(runs):
        run = model_run([run for own in runs for run in own if run.setup.matches(setup)])
        holder = next(side.source for side, own in zip(sides, runs, strict=True) if run in own)
        model = await with_tools_told(OpenRun(holder, await holder.run(run.name)), source)
        request, setup = await in_setup_of(model, source, request), model.run.setup
    named = (request.get("config") or {}).get(TOOL_CALLS)
    tools = Tools.all(named) if named else await source.timeline.default_tools() or Tools()
    return request, (setup or Setup()).requested(request)._replace(tool_call_behaviour=tools)


async def _refuse_real_tools(source: Source, ids: set[str], target: Setup) -> None:
    """A test may be one that the team runs only with fakes, as on some other version."""
    context, faked = await source.context(ids), []
    evaluations, tools = context.evaluations or {}, target.tool_call_behaviour
    unseen = {id_ for id_ in ids if tools.of(evaluations[id_].is_scenario) != FAKE}
    if not unseen:
        return
    async for run in source.runs(RECENT_RUNS):
        own = unseen & run.evaluation_ids
        faked += [
            id_ for id_ in own if run.setup.tool_call_behaviour.of(evaluations[id_].is_scenario) == FAKE
        ]
        unseen -= own
    if faked:
        raise ArgumentError(
            f"{some(sorted(map(context.label, faked)))} last ran with fake tools, and would now get real ones, so "
            f"nothing was started. {NAME_THE_TOOLS}"
        )


async def _request_for(
    session: Session, side: StateRuns, request: Json, missing: dict[str, int], dataset: str
) -> Json:
    app = session.resolver.app
    own = (
        request
        | AFRESH
        | {"appVersion": side.state.version_name, "displayName": FOR_COMPARISON + side.state.title}
    )
    # Where older runs are not pooled, the new one must have all the repeats itself.
    if request.get("runCount") and not (request.get("personaRunConfigs") or await side.may_be_copies()):
        own["runCount"] = max(missing.values())
    tests = (
        {"evaluationDataset": dataset}
        if dataset
        else {"evaluations": [f"{app}/evaluations/{id_}" for id_ in missing]}
    )
    return await run_request(session, app, own | tests)


async def _after(session: Session, side: StateRuns, name: str, deadline: float) -> tuple[StateRuns, Run]:
    """Waits for a run, or its operation, and returns the side with it."""
    seconds = max(round(deadline - monotonic()), 0)
    state = await follow_run(session.sources, name, seconds, off_the_clock=True, just_started=True)
    if state.state != "COMPLETED":
        again = "" if state.complete else "Ask again to go on waiting for it."
        raise UpstreamError(sentences(f"The run on {side.state.title} is {state.state}.", state.error, again))
    run = await side.source.run(state.name)
    if not run.completed_with_a_verdict:
        raise UpstreamError(f"No result of the run on {side.state.title} has a verdict. See {run.name}")
    runs = sorted(
        [run, *(each for each in side.runs if each.name != run.name)], key=lambda each: -each.started
    )
    return replace(side, runs=runs), run
