"""Rerunning what failed, to tell a flaky evaluation from a broken one."""

from time import monotonic

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.runs.run import Run, retry_name
from ces_mcp.errors import CesMcpError
from ces_mcp.jobs.gate.flakes import tally_in
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.jobs.gate.tolerance import Tolerance
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.wording import counted, sentences, some
from ces_mcp.writes.following import follow_run
from ces_mcp.writes.reruns import AFRESH, like, with_tools_told
from ces_mcp.writes.running import start_run, started_name


async def retry_failed(
    session: Session,
    opened: OpenRun,
    rules: Rules,
    tolerance: Tolerance,
    most: int,
    deadline: float,
    *,
    just_started: bool,
) -> list[RunResults]:
    """Starts runs through `session`, and reads them as `opened` is read. `deadline` is on the monotonic clock.

    A retry that cannot be made is a warning, and the failures then stand.
    """
    run = opened.run
    tallies = run.tallies or (await opened.read()).tallies
    failed = [
        id_ for id_, tally in tallies.items() if tally.errored or (tally.failed and id_ not in tolerance.dips)
    ]
    if run.state != "COMPLETED" or not failed:
        return []
    context = await opened.context()
    failed = _unedited(
        session, run, context, [id_ for id_ in failed if not rules.excuses(context.evaluation(id_))]
    )
    if not just_started:
        failed = _readable(session, context, failed)
        opened = await with_tools_told(opened, opened.source, failed) if failed else opened
    retries: list[RunResults] = []
    while failed and len(retries) < most:
        try:
            await _check_app_unedited(opened, just_started=just_started)
            retry = await _retry(session, opened, context, failed, len(retries) + 1, tolerance, deadline)
        except CesMcpError as error:
            session.journal.warn(f"Retry {len(retries) + 1} did not count. {error}")
            break
        retries.append(retry)
        settled = {id_ for id_ in retry.by_evaluation if tolerance.is_settled(id_, tally_in(retry, id_))}
        failed = [id_ for id_ in failed if id_ not in settled]
    return retries


def _unedited(session: Session, run: Run, context: Context, ids: list[str]) -> list[str]:
    """A test that passes once it has been edited was not flaky."""
    changed = [id_ for id_ in ids if context.is_deleted(id_) or context.was_updated_since(id_, run)]
    if changed:
        session.journal.warn(
            f"Edited or deleted since the run, so not retried: {some(list(map(context.label, changed)))}."
        )
    return [id_ for id_ in ids if id_ not in changed]


def _readable(session: Session, context: Context, ids: list[str]) -> list[str]:
    """A test that cannot be read, or whose custom expectations cannot, may have been edited since an earlier run."""

    def is_known(id_: str) -> bool:
        now = context.evaluation(id_)
        return now is not None and (
            context.index.knows(names.EXPECTATION) or not now.uses_custom_expectations
        )

    if unknown := [context.label(id_) for id_ in ids if not is_known(id_)]:
        session.journal.warn(f"Perhaps edited since the run, so not retried: {some(unknown)}.")
    return list(filter(is_known, ids))


async def _retry(
    session: Session,
    opened: OpenRun,
    context: Context,
    ids: list[str],
    number: int,
    tolerance: Tolerance,
    deadline: float,
) -> RunResults:
    source, run = opened
    if monotonic() >= deadline:
        raise CesMcpError("No time was left to start it (--timeout).")
    repeats = tolerance.repeats(number)
    repeats = repeats and max(repeats, run.settings.get("runCount", 0))
    request = {
        "runCount": repeats,
        "evaluations": [f"{run.app}/evaluations/{id_}" for id_ in ids],
        "appVersion": run.version_id and f"{run.app}/versions/{run.version_id}",
        "displayName": retry_name(run, number),
    }
    request = await like(
        opened, source, request | AFRESH, "A run that is started with --tool-calls says so itself."
    )
    each = f", {repeats} times each" if repeats else ""
    session.journal.tell(
        f"Retrying {counted(len(ids), 'evaluation')}{each}: {some(list(map(context.label, ids)))}."
    )
    name = started_name(session, await start_run(session, run.app, request), names.RUN, run.app)
    seconds = max(round(deadline - monotonic()), 0)
    state = await follow_run(session.sources, name, seconds, off_the_clock=True, just_started=True)
    if state.state != "COMPLETED":
        raise CesMcpError(sentences(f"It is {state.state}.", state.error))
    results = await OpenRun(source, await source.run(state.name)).read(context)
    if not results.complete:
        raise CesMcpError(sentences(*results.lacking))
    return results


async def _check_app_unedited(opened: OpenRun, *, just_started: bool) -> None:
    """Without the changelog, only a run that the gate has just made is taken to be of today's draft."""
    source, run = opened
    if run.version_id:
        return
    edits = await source.optional(Extra.CHANGELOG, source.changelog.is_edited_since(run.draft_time))
    if edits or (edits is None and not just_started):
        was = "was" if edits else "may have been"
        raise CesMcpError(
            f"It was not started: the app {was} edited after the run, so a pass would prove nothing."
        )
