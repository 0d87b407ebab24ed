"""Starting the run that a gate judges: the push of its suite, its selection and its set-up."""

from collections import defaultdict
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.matching import Likeness
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.references import PERSONA
from ces_mcp.domain.run import Run
from ces_mcp.domain.setup import FAKE, REAL
from ces_mcp.errors import ArgumentError, UpstreamError, quoted
from ces_mcp.models.base import Json
from ces_mcp.sources.results import OpenRun
from ces_mcp.sources.session import Session
from ces_mcp.sources.source import Source
from ces_mcp.workflows.baselines import MAX_RUNS_SEARCHED, RUNS_OUT_OF_ORDER, likeness_in
from ces_mcp.workflows.gate_options import PREVIOUS, GateOptions
from ces_mcp.workflows.reruns import TOOL_CALLS, like, with_tools_told
from ces_mcp.workflows.running import check_tags, run_request, send_run, started_name

_NAME_THE_TOOLS = "Give --tool-calls real or fake."


class Started(NamedTuple):
    name: str
    """Of the run, or of its operation."""
    baseline: OpenRun | None
    """The one that was given, with its set-up as it was found to be."""
    suite: set[str] | None
    """The ids of the folder's evaluations, if one was pushed."""


async def start(session: Session, options: GateOptions, baseline: OpenRun | None) -> Started:
    """Whatever can be refused is refused while the app is still as it was."""
    session.place(names.DATASET, options.dataset)
    session.place(names.EVALUATION, *options.evaluation)
    source = session.source()
    request = options.run_request | {"personaRunConfigs": await _personas(source, options)}
    if baseline:
        baseline = await with_tools_told(baseline, source)
        request = await _in_setup_of(baseline, source, request)
    own = await _push(session, options.suite, options) if options.suite else None
    if own and not (options.dataset or options.evaluation or options.tag):
        request["evaluations"] = own
    request = await run_request(session, source.app, request, options.tag)
    if options.baseline == PREVIOUS and (last := await _last_alike(source, request)):
        request = await _in_setup_of(await with_tools_told(last, source), source, request)
    name = started_name(session, await send_run(session, source.app, request), names.RUN, source.app)
    return Started(name, baseline, None if own is None else set(map(names.id_of, own)))


async def _personas(source: Source, options: GateOptions) -> list[Json]:
    if not options.persona:
        return []
    app = await source.get(names.APP, source.app, "evaluationPersonas")
    index = AppIndex(source.app, {PERSONA: app.get("evaluationPersonas") or ()})
    chosen = dict.fromkeys(index.find(PERSONA, text) for text in index.rejoined(PERSONA, options.persona))
    return [
        {"persona": name} | ({"taskCount": options.run_count} if options.run_count else {}) for name in chosen
    ]


async def _in_setup_of(baseline: OpenRun, source: Source, request: Json) -> Json:
    """Only runs with one set-up are compared. The number of repeats is no part of it."""
    asked = request.get("config", {})
    inherited = await like(baseline, source, request, _NAME_THE_TOOLS)
    inherited["runCount"] = request.get("runCount")
    config = inherited.get("config", {})
    if config.get(TOOL_CALLS) == REAL and TOOL_CALLS not in asked:
        usual = await source.timeline.default_tool_calls(baseline.run.kinds)
        if usual.startswith(FAKE):
            raise ArgumentError(
                f"{baseline.run.title} ran with real tools, and the app's default is fake ones. So nothing was "
                f"started. {_NAME_THE_TOOLS}"
            )
    if config != asked:
        source.session.tell(f"Taking the set-up of {baseline.run.title}: {baseline.run.setup.given(config)}.")
    return {key: value for key, value in inherited.items() if value}


async def _last_alike(source: Source, request: Json) -> OpenRun | None:
    """Of the runs that are most like the one to be started, that of the newest state, even if it only errored."""
    config = request.get("config", {})
    # A flag may change the channel of a run with fakes, but that must not make its tools real.
    alike = [
        run
        for run in await _most_alike(source, request)
        if run.setup.given(config) == run.setup or run.setup.tool_call_behaviour != REAL
    ]
    if not alike:
        return None
    last, *before = sorted(await source.timeline.placed(alike), key=lambda run: run.place, reverse=True)
    faked = [run for run in before if run.setup.tool_call_behaviour != REAL]
    if last.setup.tool_call_behaviour == REAL and 2 * len(faked) > len(before) and TOOL_CALLS not in config:
        raise ArgumentError(
            f"{last.title} ran these tests with real tools, and most runs before it with fake ones. So nothing was "
            f"started. {_NAME_THE_TOOLS}"
        )
    return OpenRun(source, await source.run(last.name))


async def _most_alike(source: Source, request: Json) -> list[Run]:
    wanted = Run(
        source.app,
        dataset_id=names.id_of(request.get("evaluationDataset", "")),
        requested=tuple(map(names.id_of, await _members(source, request))),
    )
    found: dict[Likeness, list[Run]] = defaultdict(list)
    async with aclosing(source.runs()) as runs:
        for _ in range(MAX_RUNS_SEARCHED):
            if (
                len(found[Likeness.SAME_TESTS]) == RUNS_OUT_OF_ORDER
                or (run := await anext(runs, None)) is None
            ):
                break
            found[await likeness_in(source, run, wanted)].append(run)
    return next((found[each] for each in reversed(Likeness) if each and found[each]), [])[:RUNS_OUT_OF_ORDER]


async def _members(source: Source, request: Json) -> list[str]:
    dataset = request.get("evaluationDataset")
    holder = await source.get(names.DATASET, dataset, "evaluations") if dataset else request
    return list(holder.get("evaluations") or ())


async def _push(session: Session, folder: Path, options: GateOptions) -> list[str]:
    """Returns the folder's evaluations, once the app holds them as they are written."""
    # Only a gate with a suite should wait for the YAML parser's import.
    from ces_mcp.workflows.suite.push import Push

    push = await Push.plan(session, folder)
    if not push.suite.of_kind(names.EVALUATION):
        raise ArgumentError(f"{folder} holds no evaluation, so nothing was pushed and no run was started.")
    if options.app_version:
        version = await session.resolver.resolve(options.app_version, names.VERSION)
        (await session.source().index(names.VERSION)).find(names.VERSION, version)
    if options.dataset and not push.members(options.dataset):
        raise ArgumentError(
            f"The dataset {quoted(options.dataset)} holds no evaluation, so nothing was pushed and no run was started."
        )
    for text in push.index.rejoined(names.EVALUATION, options.evaluation):
        push.index.find(names.EVALUATION, text)
    check_tags(options.tag, push.tags)
    await push.run()
    pushed = push.answer()
    if not pushed.complete:
        errors = [f"{change.display_name}: {change.error}" for change in pushed.changes if change.error]
        raise UpstreamError(
            "\n".join([f"The push did not finish, so no run was started. {pushed.headline}", *errors[:3]])
        )
    session.tell(f"Pushed {folder}. {pushed.headline}")
    for line in (
        *map(str, pushed.warnings),
        *(f"{each.file} was skipped: {each.reason}" for each in pushed.skipped),
    ):
        session.warn(line)
    return pushed.evaluations
