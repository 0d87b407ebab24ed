"""Starting a run, and following it until it ends."""

import math
from collections.abc import Sequence
from time import monotonic

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.operations import failure_of, raise_if_failed
from ces_mcp.api.request import Request
from ces_mcp.api.waiting import wait_until
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.errors import ApiError, ArgumentError, UpstreamError, did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report
from ces_mcp.sources.runs.results import OpenRun
from ces_mcp.sources.session import Session
from ces_mcp.wording import sentences
from ces_mcp.writes.bodies import resolve_names
from ces_mcp.writes.reruns import like, with_tools_told

_STATE_FIELDS = "name,displayName,state,progress,error,errorInfo"


class RunProgress(Report):
    total_count: int
    passed_count: int
    failed_count: int
    error_count: int
    cancelled_count: int
    completed_count: int


class RunState(Answer):
    complete: bool
    """Whether there is nothing left to wait for."""
    state: str
    name: str = ""
    """Empty until Google has named the run."""
    display_name: str = ""
    progress: RunProgress | None = None
    error: str = ""
    operation: str = ""


async def start_run(
    session: Session, app: str, request: Json, *, tags: Sequence[str] = (), failed_in: str = ""
) -> Json:
    """Returns Google's operation. `request` holds fields of RunEvaluationRequest, with names in any form."""
    session.require(Effect.WRITE, "Starting a run")
    return await send_run(session, app, await run_request(session, app, request, tags, failed_in))


async def run_request(
    session: Session, app: str, request: Json, tags: Sequence[str] = (), failed_in: str = ""
) -> Json:
    """The request as Google takes it: checked, with full names, and with the evaluations that were chosen."""
    body = {key: value for key, value in request.items() if value not in ("", None, [], {})}
    if bool(body.get("evaluations") or tags or failed_in) == bool(body.get("evaluationDataset")):
        raise ArgumentError(
            "Choose what to run with either evaluationDataset, or any of evaluations, tags and failedIn. "
            "Nothing was started."
        )
    await resolve_names(session, ces.RunEvaluationRequest, body, app)
    for name in (
        *body.get("evaluations", ()),
        body.get("evaluationDataset"),
        body.get("appVersion"),
        failed_in,
    ):
        if name and not names.is_under(name, app):
            raise ArgumentError(f"{name} is not in {app}. A run stays within one app.")
    if dataset := body.get("evaluationDataset"):
        if not (
            await session.api.get(names.DATASET, dataset, ces.EvaluationDataset, fields="evaluations")
        ).evaluations:
            raise ArgumentError("evaluationDataset: it holds no evaluation, so nothing was started.")
    else:
        chosen = [*body.get("evaluations", ()), *await _tagged(session, app, tags)]
        if failed_in:
            source = session.source(app)
            earlier = OpenRun(source, await source.run(failed_in))
            chosen += await _failed(session, earlier.run)
            earlier = await with_tools_told(earlier, source, list(map(names.id_of, chosen)))
            body = await like(earlier, source, body, f"Give config.{TOOL_CALLS}.")
        body["evaluations"] = list({names.key(name): name for name in chosen}.values())
    return body


async def send_run(session: Session, app: str, body: Json) -> Json:
    # A command can wait out the quota. A model is better told at once.
    send = session.api.send_within_quota if session.caller.transport == "cli" else session.api.send
    return await send(Request(names.Service.CES, "POST", app, ":runEvaluation", {}, body, "app"))


async def _tagged(session: Session, app: str, tags: Sequence[str]) -> list[str]:
    if not tags:
        return []
    evaluations = await session.api.list_all(names.EVALUATION, app, ces.Evaluation, only="name,tags")
    check_tags(tags, {tag for evaluation in evaluations for tag in evaluation.tags})
    return [
        f"{app}/evaluations/{names.id_of(e.name)}" for e in evaluations if not set(e.tags).isdisjoint(tags)
    ]


def check_tags(tags: Sequence[str], in_use: set[str]) -> None:
    for tag in tags:
        if tag not in in_use:
            raise ArgumentError(
                f"No evaluation has the tag {quoted(tag)}, so nothing was started.{did_you_mean(tag, in_use)}"
            )


async def _failed(session: Session, run: Run) -> list[str]:
    """The evaluations that failed or errored, or those that have since taken their display names."""
    if run.state in ("QUEUED", "RUNNING"):
        raise ArgumentError("failedIn: that run has not finished. Call wait_for_evaluation_run first.")
    source = session.source(run.app)
    index = await source.index(names.EVALUATION)
    failed = [id_ for id_, tally in run.tallies.items() if not tally.is_clean]
    former = await source.changelog.former_names(set(failed) - index.resources(names.EVALUATION).keys())
    now = {id_: index.matches(names.EVALUATION, former.get(id_, id_)) for id_ in failed}
    if not any(now.values()):
        raise ArgumentError(
            "failedIn: no existing evaluation failed or errored in that run, so nothing was started."
        )
    if deleted := [id_ for id_, found in now.items() if not found]:
        session.warn(f"Deleted since that run, so left out: {', '.join(deleted)}.")
    return [index.name(names.EVALUATION, found[0]) for found in now.values() if found]


def started_name(session: Session, reply: Json, kind: names.Kind, beside: str) -> str:
    """The name to follow, from the reply to a start: the operation's, or else that of what it started."""
    name = str(reply.get("name") or (reply.get("metadata") or {}).get("evaluationRun") or "")
    if not any(each.matches(name) for each in (kind, names.OPERATION)):
        raise UpstreamError(
            "Google accepted the request, but did not say what it started. Look before you repeat it."
        )
    name = names.beside(beside, name)
    session.tell(f"Started {name}")
    return name


async def follow_run(
    session: Session,
    name: str,
    seconds: float = math.inf,
    *,
    off_the_clock: bool = False,
    just_started: bool = False,
) -> RunState:
    """The state of a run, given its name or its operation's, once it has ended or `seconds` have passed."""

    async def look() -> RunState:
        state = await _look(session, name)
        if counts := state.progress:
            done = counts.completed_count + counts.error_count + counts.cancelled_count
            await session.progress(done, counts.total_count or None, state.state)
        return state

    began = monotonic()
    known = RunState(complete=False, state="QUEUED") if just_started else None
    state = await wait_until(
        session.api, look, lambda seen: seen.complete, seconds, known=known, off_the_clock=off_the_clock
    )
    if not state.complete:
        waited = monotonic() - began
        why = (
            f"{seconds:g} s (--timeout)"
            if waited >= seconds
            else f"{waited:.0f} s, as Google does not answer"
        )
        session.tell(f"Stopped waiting after {why}. The run goes on: {state.name or name}")
    return state


async def _look(session: Session, name: str) -> RunState:
    operation = ces.Operation()
    if names.OPERATION.matches(name):
        operation = await session.api.get(names.OPERATION, name, ces.Operation)
        run_name = ((operation.metadata or {}) | (operation.response or {})).get("evaluationRun")
        if not run_name:
            raise_if_failed(operation)
            if operation.done:
                raise ArgumentError(
                    "That operation is done, and did not start a run. Read it with get_operation."
                )
            return RunState(complete=False, state="QUEUED", operation=operation.name)
        name = names.beside(name, str(run_name))
    try:
        wire = await session.api.get(names.RUN, name, ces.EvaluationRun, fields=_STATE_FIELDS)
    except ApiError as error:
        raise_if_failed(operation)
        # An operation can name its run before the run can be read.
        if error.http_status != 404 or not operation.name or operation.done:
            raise
        wire = ces.EvaluationRun()
    run, counts = Run.of(wire, names.parent_of(name)), wire.progress or ces.EvaluationRunProgress()
    return RunState(
        complete=run.finished or bool(failure_of(operation)),
        state=run.state or "QUEUED",
        name=name,
        display_name=wire.display_name,
        progress=RunProgress(**{count: getattr(counts, count) or 0 for count in RunProgress.model_fields}),
        error=sentences(run.error, failure_of(operation)),
        operation=operation.name,
    )
