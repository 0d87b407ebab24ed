"""Telling a run of the suite from a rerun of a few of its tests, which must not stand for the whole."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.analysis.runs.standing import cells_by_evaluation
from ces_mcp.domain.known_failure import is_excused
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.timeline import by_setup
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.wording import counted, sentences, some

RECENT_RUNS = 60


class ChosenRun(NamedTuple):
    opened: OpenRun
    since_then: str = ""
    """What narrower runs have shown since, if it was chosen in their place."""


async def newest_full_run(newest: OpenRun) -> ChosenRun:
    source = newest.source
    if not newest.run.is_ad_hoc:
        return ChosenRun(newest)
    recent = await _recent(source, newest.run)
    widest = max((await _widths(source, recent)).values())
    place = next(n for n, each in enumerate(recent) if not each.is_narrower_than(widest))
    if not place:
        return ChosenRun(newest)
    narrower = recent[:place]
    context = await source.context({id_ for each in narrower for id_ in each.tallies}, with_names=False)
    full = OpenRun(source, await source.run(recent[place].name))
    return ChosenRun(full, _shown_by(await source.timeline.placed([full.run, *narrower]), context))


async def wider_failed_run(opened: OpenRun) -> Run | None:
    """A recent run with over twice the tests that did not pass, unless such a run has passed them since."""
    source, run = opened
    if not run.is_ad_hoc:
        return None
    recent = await _recent(source, run)
    widths = await _widths(source, recent)
    wider = [each for each in recent if run.is_narrower_than(widths[each.name])]
    if all(map(_passed, wider)):
        return None
    context = await source.context({id_ for each in wider for id_ in each.tallies}, with_names=False)
    groups = by_setup(await source.timeline.placed(wider))
    # A failure in another set-up counts only if the suite was not run in this one.
    groups = [own for own in groups if own[-1].setup.matches(run.setup)] or groups
    unsettled = (each for own in groups for each in _unsettled(own, context))
    return max(unsettled, key=lambda each: each.started, default=None)


def _passed(run: Run) -> bool:
    return run.state in ("COMPLETED", "CANCELLED") and not (run.progress.failed or run.progress.errored)


def _unsettled(runs: Sequence[Run], context: Context) -> Iterator[Run]:
    """Of runs in the order of the app's states, those that are the last word on a test and did not pass it."""
    last = runs[-1]
    if not _passed(last) and (last.state != "COMPLETED" or not last.tallies):
        yield last
    excused = {each.display_name for each in (context.evaluations or {}).values() if is_excused(each.tags)}
    by_evaluation = cells_by_evaluation(runs, context)
    for id_ in _existing(by_evaluation, context):
        ran = [cell for cell in by_evaluation[id_] if any(cell.tally)]
        if ran and not ran[-1].tally.is_clean and context.labels.get(id_) not in excused:
            yield ran[-1].run


async def _recent(source: Source, newest: Run) -> list[Run]:
    """Newest first, beginning with that run."""
    older = [run async for run in source.runs(RECENT_RUNS) if run.started <= newest.started]
    return [newest, *(run for run in older if not names.same(run.name, newest.name))]


async def _widths(source: Source, runs: Sequence[Run]) -> dict[str, int]:
    """How many tests each run had, by its name. Those that were deleted since are no part of the suite."""
    wide = [each for each in runs if runs[0].is_narrower_than(len(each.evaluation_ids))]
    ids = {id_ for each in wide for id_ in each.evaluation_ids}
    existing = _existing(ids, await source.context(ids, with_names=False)) if ids else ids
    gone = ids - existing
    # A dataset's run that broke down may name no test, and then only its count of results tells its size.
    return {
        each.name: len(each.evaluation_ids - gone) if each.evaluation_ids else each.progress.total
        for each in runs
    }


def _existing(ids: Collection[str], context: Context) -> set[str]:
    """Those that the app still has, if only under a new id. One whose name is lost may be among them."""
    if context.evaluations is None:
        return set(ids)
    present = {each.display_name for each in context.evaluations.values()}
    return {id_ for id_ in ids if id_ not in context.labels or context.labels[id_] in present}


def _shown_by(runs: Sequence[Run], context: Context) -> str:
    """`runs` are the full run, and then the narrower ones, newest first."""
    full, *narrower = runs
    outcomes: dict[str, dict[str, None]] = {"Failed": {}, "Errored": {}, "Passed": {}}
    seen = set()
    for run in narrower:
        other = [str(run.setup)] if not run.setup.matches(full.setup) else []
        other += [f"on {run.version}"] if run.app_state.since < full.app_state.since else []
        for id_, tally in run.tallies.items():
            label = context.label(id_) + (f" ({', '.join(other)})" if other else "")
            if any(tally) and label not in seen:
                seen.add(label)
                outcomes["Failed" if tally.failed else "Passed" if tally.passed else "Errored"][label] = None
    going = sum(not run.finished for run in narrower)
    return sentences(
        f"This is the newest full run, with {counted(len(narrower), 'narrower run')} since (`{LATEST}` is the last).",
        *(f"{outcome} there: {some(list(labels))}." for outcome, labels in outcomes.items() if labels),
        f"{going} not finished." if going else "",
    )
