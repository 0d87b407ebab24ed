"""Following an app's evaluations over its recent runs."""

from collections import Counter
from contextlib import aclosing
from dataclasses import replace

from ces_mcp import names
from ces_mcp.analysis.history import History, history
from ces_mcp.analysis.run_results import Context
from ces_mcp.domain.run import Run, Tally
from ces_mcp.domain.setup import Setup
from ces_mcp.errors import ArgumentError, DeadlineError, quoted
from ces_mcp.models.times import moment_of
from ces_mcp.sources.results import OpenRun
from ces_mcp.sources.session import Session
from ces_mcp.sources.source import RUNS_A_PAGE, Source
from ces_mcp.workflows.baselines import MAX_RUNS_SEARCHED

DEFAULT_RUNS = 10


async def evaluation_history(
    session: Session, app: str = "", *, evaluation: str = "", runs: int | None = None, since: str = ""
) -> History:
    """Over the newest finished `runs`, or all of those `since` a date or a span such as 90d."""
    start = moment_of(since) if since else None
    if since and start is None:
        raise ArgumentError(
            f"since: {quoted(since)} is neither a date, such as 2026-01-31, nor a span, such as 90d or 12h."
        )
    if runs is not None and runs < 1:
        raise ArgumentError("runs: give 1 or more.")
    evaluation = evaluation and await session.resolver.resolve(evaluation, names.EVALUATION)
    app = names.ancestor(evaluation, names.APP) or (app and await session.resolver.resolve(app, names.APP))
    most = runs or (None if since else DEFAULT_RUNS)
    return await read_history(
        session.source(app), most, evaluation=evaluation, since=start.timestamp() if start else None
    )


async def read_history(
    source: Source,
    most: int | None = DEFAULT_RUNS,
    *,
    evaluation: str = "",
    since: float | None = None,
    until: Run | None = None,
) -> History:
    """Up to `most` runs of each set-up. With `until`, it is the past that led to that run, in its set-up.

    A run carries counts for each evaluation, so its results are read only where those are absent.
    """
    found: list[Run] = []
    of_setup = Counter[Setup]()
    lacking: list[str] = []
    searched = 0
    try:
        async with aclosing(source.runs(RUNS_A_PAGE if since is None else 5 * RUNS_A_PAGE)) as runs:
            async for run in runs:
                if since is not None and run.started < since:
                    break
                if not run.finished or (until and (run.started > until.started or run.setup != until.setup)):
                    continue
                tallies = run.tallies or await _count_results(source, run, lacking)
                if (
                    tallies := await own_tally(source, names.id_of(evaluation), tallies)
                    if evaluation
                    else tallies
                ):
                    found.append(replace(run, tallies=tallies, requested=()))
                    of_setup[run.setup] += 1
                searched += 1
                if of_setup[run.setup] == most:
                    break
                if since is None and searched == max(MAX_RUNS_SEARCHED, most or 0):
                    lacking.append(f"Only the newest {searched} runs were searched.")
                    break
    except DeadlineError:
        if not found:
            raise
        lacking.append(f"Time ran out after the newest {searched} runs. Ask for a shorter period.")
    if evaluation and not found:
        lacking.append(f"No finished run includes {evaluation}. Check the name, or run it.")
    ids = {id_ for run in found for id_ in run.tallies}
    context = await source.context(ids, with_names=False) if ids else Context()
    found = await source.timeline.placed(found)
    if last := next((run for run in found if until and run.name == until.name), None):
        found = [run for run in found if run.place <= last.place]
    return history(found, context, lacking)


async def own_tally(source: Source, id_: str, tallies: dict[str, Tally]) -> dict[str, Tally]:
    """The evaluation's own tally, or that of the one which had its display name before it was recreated."""
    if id_ not in tallies and await source.evaluations():
        labels = (await source.context({id_, *tallies}, with_names=False)).labels
        id_ = next((other for other in tallies if id_ in labels and labels.get(other) == labels[id_]), id_)
    return {id_: tallies[id_]} if id_ in tallies else {}


async def _count_results(source: Source, run: Run, lacking: list[str]) -> dict[str, Tally]:
    whole = await source.session.optional(run.name, source.run(run.name))
    results = await OpenRun(source, whole).read() if whole and whole.results else None
    if not whole or (results and not results.complete):
        lacking.append(f"Not every result of {run.name} could be read.")
    return results.tallies if results else {}
