"""Finding the result that a name stands for: itself, or one of an evaluation's."""

from contextlib import aclosing, suppress
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.runs.run import TRIAL, Run, Tally, evaluation_id_of
from ces_mcp.errors import ArgumentError, CesMcpError, did_you_mean, quoted
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import RESULT_FIELDS, Source
from ces_mcp.sources.workspace import RunName


class FoundResult(NamedTuple):
    source: Source
    name: str
    item: Json
    is_newest: bool
    """Whether it was taken for being an evaluation's newest."""
    is_named: bool
    """Whether it was named itself, and not chosen from an evaluation's results."""


async def find_result(session: Session, name: str, run: RunName) -> FoundResult:
    item = None
    if run:
        opened = await session.sources.open_run(run)
        source, text = opened.source, names.as_meant(name, names.RESULT, names.EVALUATION)
        named = _result_named(opened.run, text)
        name, is_named = named or await _result_of(opened, text), bool(named)
    else:
        name = await session.resolver.resolve(name, names.RESULT, names.EVALUATION)
        source, is_named = (
            session.sources.live(names.ancestor(name, names.APP) or ""),
            names.RESULT.matches(name),
        )
    if newest := names.EVALUATION.matches(name):
        item = await _newest_result(source, name)
        name = f"{source.app}/{names.in_app(str(item.get('name')))}"
    item = item or await source.get(names.RESULT, name, RESULT_FIELDS)
    return FoundResult(source, name, item, newest, is_named)


async def _newest_result(source: Source, evaluation: str) -> Json:
    """A bisection's trials are passed over, since they ran old versions of the app."""
    trials: set[str] = set()
    listed = source.items(names.RESULT, RESULT_FIELDS, parent=evaluation, orderBy="create_time", pageSize=1)
    async with aclosing(listed):
        async for item in listed:
            run = names.id_of(str(item.get("evaluationRun") or ""))
            if not (run and (run in trials or await _is_trial(source, run))):
                return item
            trials.add(run)
    raise ArgumentError(f"{evaluation} has no result yet. Run it first, with run_evaluation.")


async def _is_trial(source: Source, run_id: str) -> bool:
    with suppress(CesMcpError):
        run = await source.get(names.RUN, f"{source.app}/evaluationRuns/{run_id}", "displayName")
        return str(run.get("displayName")).startswith(TRIAL)
    return False


def _result_named(run: Run, text: str) -> str:
    """The run's result of that name or id, if it has one."""
    for result in run.results:
        if names.same(text, result) or (
            not text.startswith("projects/") and f"/{result}".endswith(f"/{text}")
        ):
            return result
    return ""


async def _result_of(opened: OpenRun, text: str) -> str:
    """Of an evaluation's results in the run, the first that failed, errored or passed."""
    run, context = opened.run, await opened.context()
    id_ = _evaluation_in(run, context, text)
    tally = run.tallies.get(id_, Tally())
    own = tuple(name for name in run.results if evaluation_id_of(name) == id_)
    for name in own if not tally.is_clean else ():
        status = await opened.source.get(names.RESULT, name, "evaluationStatus,executionState")
        if (
            status.get("evaluationStatus") == "FAIL"
            if tally.failed
            else status.get("executionState") == "ERROR"
        ):
            return name
    if not own:
        raise ArgumentError(f"{run.title} has no result for {context.label(id_)}.")
    return own[0]


def _evaluation_in(run: Run, context: Context, text: str) -> str:
    """By the names that the run's evaluations have or had."""
    if names.is_full(text) and not names.is_under(text, run.app):
        raise ArgumentError(f"{text} is not in {run.app}, which holds {run.title}.")
    held = [{"name": id_, "displayName": context.labels.get(id_)} for id_ in sorted(run.evaluation_ids)]
    index = AppIndex(run.app, {names.EVALUATION: held})
    if found := index.matches(names.EVALUATION, text):
        return found[0]
    # It may have been deleted and made again, under another id.
    if found := index.matches(names.EVALUATION, context.labels.get(names.id_of(text), "")):
        return found[0]
    nearest = did_you_mean(text, index.labels(names.EVALUATION))
    raise ArgumentError(f"{run.title} has no evaluation or result named {quoted(text)}.{nearest}")
