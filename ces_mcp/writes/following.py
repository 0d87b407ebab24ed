"""Following a run that was started, until it ends."""

import math
from time import monotonic

from ces_mcp import names
from ces_mcp.api.operations import failure_of, raise_if_failed
from ces_mcp.api.replies import parse
from ces_mcp.api.waiting import wait_until
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import Run
from ces_mcp.errors import ApiError, ArgumentError
from ces_mcp.models import ces
from ces_mcp.models.base import Report
from ces_mcp.sources.opening import Sources
from ces_mcp.wording import sentences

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


async def follow_run(
    sources: Sources,
    name: str,
    seconds: float = math.inf,
    *,
    off_the_clock: bool = False,
    just_started: bool = False,
) -> RunState:
    """The state of a run, given its name or its operation's, once it has ended or `seconds` have passed."""

    async def look() -> RunState:
        state = await _look(sources, name)
        if counts := state.progress:
            done = counts.completed_count + counts.error_count + counts.cancelled_count
            await sources.journal.progress(done, counts.total_count or None, state.state)
        return state

    began = monotonic()
    known = RunState(complete=False, state="QUEUED") if just_started else None
    state = await wait_until(
        sources.journal, look, lambda seen: seen.complete, seconds, known=known, off_the_clock=off_the_clock
    )
    if not state.complete:
        waited = monotonic() - began
        why = (
            f"{seconds:g} s (--timeout)"
            if waited >= seconds
            else f"{waited:.0f} s, as Google does not answer"
        )
        sources.journal.tell(f"Stopped waiting after {why}. The run goes on: {state.name or name}")
    return state


async def _look(sources: Sources, name: str) -> RunState:
    operation = ces.Operation()
    if names.OPERATION.matches(name):
        operation = parse(ces.Operation, await sources.store.get(names.OPERATION, name))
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
        wire = parse(ces.EvaluationRun, await sources.store.get(names.RUN, name, _STATE_FIELDS))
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
