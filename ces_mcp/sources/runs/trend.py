"""Reading an app's recent runs, with each evaluation's counts in them."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from ces_mcp import names
from ces_mcp.analysis.evidence import Trend
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.domain.runs.timeline import by_setup
from ces_mcp.errors import DeadlineError
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.full_runs import RECENT_RUNS
from ces_mcp.sources.source import MAX_RUNS_SEARCHED, RUNS_A_PAGE, Source

DEFAULT_RUNS = 10


async def read_trend(
    source: Source,
    most: int | None = DEFAULT_RUNS,
    *,
    evaluation: str = "",
    since: float | None = None,
    until: Run | None = None,
) -> Trend:
    """The `most` newest runs of each set-up. With `until`, it is the past that led to that run, in its set-up."""
    lacking: list[str] = []
    found = await _finished_runs(source, most, names.id_of(evaluation), since, until, lacking)
    if evaluation and not found:
        lacking.append(f"No finished run includes {evaluation}. Check the name, or run it.")
    found = await source.timeline.placed(found)
    if last := next((run for run in found if until and run.name == until.name), None):
        found = [run for run in found if run.place <= last.place]
    groups = [_newest(own, most) if most else own for own in by_setup(found)]
    ids = {id_ for own in groups for run in own for id_ in run.tallies}
    context = await source.context(ids, with_names=False) if ids else Context()
    if any(each.uses_custom_expectations for each in map(context.evaluation, ids) if each):
        await source.lookup.try_index(names.EXPECTATION, Extra.EXPECTATIONS)
    return Trend(groups, context, lacking)


def _newest(runs: Sequence[Run], most: int) -> list[Run]:
    """Reruns of a few tests must not push out the last word on all the others."""
    widest = max(len(run.tallies) for run in runs)
    full = next(place for place in reversed(range(len(runs))) if not runs[place].is_narrower_than(widest))
    return list(runs[-most:]) if full >= len(runs) - most else [runs[full], *runs[len(runs) - most + 1 :]]


async def _finished_runs(
    source: Source, most: int | None, id_: str, since: float | None, until: Run | None, lacking: list[str]
) -> list[Run]:
    """With the counts of all evaluations, or of the one with that id. Results are read only where a run has none."""
    found: list[Run] = []
    regular = Counter[str]()
    searched = 0
    try:
        async with aclosing(source.runs(math.inf, RUNS_A_PAGE if since is None else 5 * RUNS_A_PAGE)) as runs:
            async for run in runs:
                if since is not None and run.started < since:
                    break
                if not run.finished or (
                    until and (run.started > until.started or not run.setup.matches(until.setup))
                ):
                    continue
                tallies = run.tallies or await _count_results(source, run, lacking)
                if tallies := await own_tally(source, id_, tallies) if id_ else tallies:
                    found.append(replace(run, tallies=tallies, requested=()))
                    # An ad-hoc run may be narrow or of an old version, so search on behind it if that is cheap.
                    regular[str(run.setup)] += not (run.is_ad_hoc and run.tallies)
                searched += 1
                if most and (most in regular.values() or (len(found) >= most and searched >= RECENT_RUNS)):
                    break
                if since is None and searched == max(MAX_RUNS_SEARCHED, most or 0):
                    lacking.append(f"Only the newest {searched} runs were searched.")
                    break
    except DeadlineError:
        if not found:
            raise
        lacking.append(f"Time ran out after the newest {searched} runs. Ask for a shorter period.")
    return found


async def own_tally(source: Source, id_: str, tallies: dict[str, Tally]) -> dict[str, Tally]:
    """The evaluation's own tally, or that of the one which had its display name before it was recreated."""
    if id_ not in tallies and await source.evaluations():
        labels = (await source.context({id_, *tallies}, with_names=False)).labels
        id_ = next((other for other in tallies if id_ in labels and labels.get(other) == labels[id_]), id_)
    return {id_: tallies[id_]} if id_ in tallies else {}


async def _count_results(source: Source, run: Run, lacking: list[str]) -> dict[str, Tally]:
    whole = await source.optional(Extra.UNCOUNTED_RUN, source.run(run.name))
    results = await OpenRun(source, whole).read() if whole and whole.results else None
    if not whole or (results and not results.complete):
        lacking.append(f"Not every result of {run.name} could be read.")
    return results.tallies if results else {}
