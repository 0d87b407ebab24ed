"""Starting the run that a gate judges: the push of its suite, its selection and its set-up."""

from collections import defaultdict
from contextlib import aclosing
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.runs.matching import Likeness
from ces_mcp.analysis.runs.pooling import model_run, usual_setup
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.domain.runs.timeline import by_setup
from ces_mcp.errors import ArgumentError, UpstreamError, quoted
from ces_mcp.jobs.gate.options import GateOptions
from ces_mcp.jobs.suite.push import Push
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.runs.baselines import PREVIOUS, RUNS_OUT_OF_ORDER, likeness_in
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.sources.state_runs import Side, StateRuns
from ces_mcp.wording import first_lines
from ces_mcp.writes.reruns import NAME_THE_TOOLS, with_tools_told
from ces_mcp.writes.running import check_tags, run_request
from ces_mcp.writes.selection import in_setup_of, members

# The usual set-up of some tests is that of most of this many runs.
_PEERS = 5


class Prepared(NamedTuple):
    request: Json
    baseline: OpenRun | None
    """The baseline that was given, or one run of its state, with its set-up as it was found to be."""
    push: Push | None


async def prepare(
    session: Session, options: GateOptions, baseline: Side | None, suite: Suite | None
) -> Prepared:
    """Refusals come before the push, except over the set-up of `previous`, which is sought by the pushed tests."""
    source = session.sources.live()
    request = options.selection.tests | await options.selection.settings(source)
    request |= {"appVersion": options.app_version, "displayName": options.display_name}
    if isinstance(baseline, StateRuns):
        if not (setup := usual_setup([baseline.completed], lambda own: own.answers(request))):
            raise baseline.lack()
        baseline = OpenRun(
            baseline.source, await baseline.source.run(model_run(baseline.in_setup(setup)).name)
        )
    if baseline:
        baseline = await with_tools_told(baseline, source)
        request = await in_setup_of(baseline, source, request)
    push = await _push(session, suite, options) if suite and options.suite else None
    if push and not options.selection.names_tests:
        request["evaluations"] = push.evaluations()
    request = await run_request(session, source.app, request, options.tag)
    if push and options.tag:
        request["evaluations"] = _opted_in(request["evaluations"], push, options)
    if options.baseline == PREVIOUS and (last := await _last_alike(source, request)):
        request = await in_setup_of(await with_tools_told(last, source), source, request)
    return Prepared(request, baseline, push)


def _opted_in(chosen: list[str], push: Push, options: GateOptions) -> list[str]:
    """A tag does not select the simulations of an earlier push, whose files may have changed since."""
    index = push.index
    named = {
        index.find(names.EVALUATION, text) for text in index.rejoined(names.EVALUATION, options.evaluation)
    }
    unwanted = set(map(names.id_of, set(push.left_out()) - named))
    if not (wanted := [name for name in chosen if names.id_of(name) not in unwanted]):
        raise ArgumentError(
            "Only simulations have those tags, so nothing was started. Give --include simulations."
        )
    return wanted


async def _last_alike(source: Source, request: Json) -> OpenRun | None:
    """The last run of these tests in the set-up that they usually have, even if it only errored.

    So a colleague's one run by voice, or with real tools, does not change every night after it.
    """
    config = request.get("config", {})
    peers = await source.timeline.placed(await _peers(source, request))
    peers = [run for run in peers if run.setup.answers({"config": config})] or peers
    peers = sorted(peers, key=lambda run: run.place)[-_PEERS:]
    if not peers:
        return None
    usual = max(by_setup(peers), key=lambda own: (len(own), own[-1].setup.has_fakes, own[-1].place))[-1]
    if peers[-1].setup.has_fakes and not usual.setup.has_fakes and TOOL_CALLS not in config:
        raise ArgumentError(
            f"{peers[-1].title} ran these tests with fake tools, and most runs before it with real ones, so nothing "
            f"was started. {NAME_THE_TOOLS}"
        )
    return OpenRun(source, await source.run(usual.name))


async def _peers(source: Source, request: Json) -> list[Run]:
    """Recent runs of about the same tests or, with none, those that have the most of them."""
    wanted = Run(
        source.app,
        dataset_id=names.id_of(request.get("evaluationDataset", "")),
        requested=tuple(map(names.id_of, await members(source, request))),
    )
    peers, others = [], defaultdict(list)
    async with aclosing(source.runs()) as runs:
        async for run in runs:
            has = await likeness_in(source, run, wanted)
            others[has].append(run)
            if has >= Likeness.MOSTLY_THE_SAME and len(run.evaluation_ids) <= 2 * len(wanted.requested):
                peers.append(run)
            if len(peers) == _PEERS + RUNS_OUT_OF_ORDER:
                break
    return peers or next((others[each] for each in reversed(Likeness) if each and others[each]), [])


async def _push(session: Session, suite: Suite, options: GateOptions) -> Push:
    """Returns once the app holds the folder's evaluations as they are written."""
    folder, push = options.suite, await Push.plan(session, suite, force=options.force)
    if not push.suite.of_kind(names.EVALUATION):
        raise ArgumentError(f"{folder} holds no evaluation, so nothing was pushed and no run was started.")
    _refuse_drift(push, options)
    if options.app_version:
        version = await session.resolver.resolve(options.app_version, names.VERSION)
        (await session.sources.live().lookup.index(names.VERSION)).find(names.VERSION, version)
    if options.dataset and not push.members(options.dataset):
        raise ArgumentError(
            f"The dataset {quoted(options.dataset)} holds no evaluation, so nothing was pushed and no run was started."
        )
    for text in push.index.rejoined(names.EVALUATION, options.evaluation):
        push.index.find(names.EVALUATION, text)
    check_tags(options.tag, push.tags)
    await push.run()
    pushed = push.answer()
    if not push.is_finished:
        errors = [f"{change.display_name}: {change.error}" for change in pushed.changes if change.error]
        raise UpstreamError(
            "\n".join([f"The push did not finish, so no run was started. {pushed.headline}", *errors[:3]])
        )
    session.journal.tell(f"Pushed {folder}. {pushed.headline}")
    for line in (
        *(f"--force overwrote {each.in_short}" for each in pushed.replaced),
        *map(str, pushed.warnings),
        *(each.as_a_warning for each in pushed.skipped if each.holds in ("tests", "other")),
    ):
        session.journal.warn(line)
    return push


def _refuse_drift(push: Push, options: GateOptions) -> None:
    """A dataset that is not the one to run changes no test."""
    dataset = options.dataset and push.index.label(push.index.find(names.DATASET, options.dataset))
    drifts = (*push.diff.conflicts, *push.diff.kept)
    if lines := [each.in_short for each in drifts if each.kind != "dataset" or each.display_name == dataset]:
        heading = (
            "The app's tests would differ from their files, so nothing was pushed and no run was started. Pull, and "
            "commit what you want to keep. For an app that is only for CI, give --force."
        )
        raise ArgumentError(first_lines(heading, lines))
