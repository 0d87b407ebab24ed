"""Starting a run."""

from collections.abc import Sequence

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.setup import TOOL_CALLS
from ces_mcp.errors import ArgumentError, UpstreamError, did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.writes.bodies import resolve_names
from ces_mcp.writes.reruns import like, with_tools_told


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
        if not (await session.sources.store.get(names.DATASET, dataset, "evaluations")).get("evaluations"):
            raise ArgumentError("evaluationDataset: it holds no evaluation, so nothing was started.")
    else:
        chosen = [*body.get("evaluations", ()), *await _tagged(session, app, tags)]
        if failed_in:
            source = session.sources.live(app)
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


async def launch(session: Session, request: Json) -> str:
    """Sends a checked request to the call's app. Returns the name of the run, or of its operation."""
    app = session.resolver.app
    return started_name(session, await send_run(session, app, request), names.RUN, app)


async def _tagged(session: Session, app: str, tags: Sequence[str]) -> list[str]:
    if not tags:
        return []
    evaluations = [
        parse(ces.Evaluation, item)
        async for item in session.sources.live(app).items(names.EVALUATION, "name,tags")
    ]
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
    source = session.sources.live(run.app)
    index = await source.lookup.index(names.EVALUATION)
    failed = [id_ for id_, tally in run.tallies.items() if not tally.is_clean]
    former = await source.changelog.former_names(set(failed) - index.resources(names.EVALUATION).keys())
    now = {id_: index.matches(names.EVALUATION, former.get(id_, id_)) for id_ in failed}
    if not any(now.values()):
        raise ArgumentError(
            "failedIn: no existing evaluation failed or errored in that run, so nothing was started."
        )
    if deleted := [id_ for id_, found in now.items() if not found]:
        session.journal.warn(f"Deleted since that run, so left out: {', '.join(deleted)}.")
    return [index.name(names.EVALUATION, found[0]) for found in now.values() if found]


def started_name(session: Session, reply: Json, kind: names.Kind, beside: str) -> str:
    """The name to follow, from the reply to a start: the operation's, or else that of what it started."""
    name = str(reply.get("name") or (reply.get("metadata") or {}).get("evaluationRun") or "")
    if not any(each.matches(name) for each in (kind, names.OPERATION)):
        raise UpstreamError(
            "Google accepted the request, but did not say what it started. Look before you repeat it."
        )
    name = names.beside(beside, name)
    session.journal.tell(f"Started {name}")
    return name
