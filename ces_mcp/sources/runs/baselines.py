"""Choosing what a run is compared with, and reading the edits between the two."""

import math
from contextlib import aclosing
from dataclasses import replace

from ces_mcp.analysis.runs.matching import Likeness, can_precede, likeness
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.runs.run import Run
from ces_mcp.errors import ArgumentError
from ces_mcp.models.times import chronological
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import MAX_RUNS_SEARCHED, Source

PREVIOUS = "previous"
RUNS_OUT_OF_ORDER = 10
"""How many runs of old versions may lie between a run and the one before it."""

Earlier = list[tuple[Likeness, Run]]


async def likeness_in(source: Source, other: Run, run: Run) -> Likeness:
    like = likeness(other, run, {})
    if like < Likeness.SAME_TESTS and other.evaluation_ids - run.evaluation_ids:
        # Its evaluations may have been deleted and made again since.
        context = await source.context(other.evaluation_ids | run.evaluation_ids, with_names=False)
        like = likeness(other, run, context.labels)
    return like


async def earlier_runs(opened: OpenRun, most: int = 1) -> Earlier:
    """The runs that led to this one: with its set-up, some of its tests, and a state of the app no newer than its own.

    The nearest state comes first. A run of an old version may have no such past, and then newer states stand in.
    If this run has errors, the earlier runs that only errored are given too, as `Likeness.NONE`.
    """
    found = await _started_earlier(opened, most)
    run, *others = await opened.source.timeline.placed([opened.run, *(each for _, each in found)])
    placed = [(like, other) for (like, _), other in zip(found, others, strict=True)]
    placed.sort(key=lambda each: each[1].place, reverse=True)
    older = [each for each in placed if each[1].place < run.place]
    newer = sorted(placed[: len(placed) - len(older)], key=lambda each: each[1].app_state.since)

    def worth(side: Earlier) -> Likeness:
        return min(max((like for like, _ in side), default=Likeness.NONE), Likeness.MOSTLY_THE_SAME)

    return max(older, newer, key=worth)


async def _started_earlier(opened: OpenRun, most: int) -> Earlier:
    """Newest first, until one has the same tests and `most` have mostly the same."""
    source, run = opened
    found: Earlier = []
    searched = 0
    async with aclosing(source.runs(math.inf)) as runs:
        async for earlier in runs:
            if earlier.started >= run.started:
                continue
            if can_precede(earlier, run) and (like := await likeness_in(source, earlier, run)):
                found.append((like, earlier))
            elif run.progress.errored and _only_errored(earlier) and earlier.setup.matches(run.setup):
                found.append((Likeness.NONE, earlier))
            searched += 1
            close = [each for like, each in found if like >= Likeness.MOSTLY_THE_SAME]
            # Only among runs of the draft, or of one version, is the clock's order that of the states.
            in_order = [each for each in close if each.version_id == run.version_id]
            is_enough = len(in_order) >= most or searched >= 2 * most + RUNS_OUT_OF_ORDER
            if searched == MAX_RUNS_SEARCHED or (is_enough and Likeness.SAME_TESTS in dict(found)):
                break
    return found


def _only_errored(run: Run) -> bool:
    return run.finished and run.progress.errored > 0 and not (run.progress.passed or run.progress.failed)


def best_baseline(earlier: Earlier) -> Run | None:
    """The nearest of those that are most alike."""
    like, run = max(earlier, key=lambda each: each[0], default=(Likeness.NONE, None))
    return run if like else None


async def previous_run(opened: OpenRun) -> OpenRun:
    if not (found := best_baseline(await earlier_runs(opened))):
        raise ArgumentError(
            f"No completed run before {opened.run.name} shares an evaluation and its set-up ({opened.run.setup}), "
            f"of at most {MAX_RUNS_SEARCHED} searched. Name a baseline."
        )
    return OpenRun(opened.source, await opened.source.run(found.name))


async def ran_an_older_state(baseline: OpenRun, candidate: OpenRun) -> bool:
    before, after = [await side.source.changelog.built_at(side.run) for side in (baseline, candidate)]
    return chronological(after) < chronological(before)


async def with_retry_passes(baseline: OpenRun) -> OpenRun:
    """What passed on a retry must not stand in a baseline as failing, or its real breakage would be excused."""
    source, run = baseline

    async def listed() -> Run | None:
        async with aclosing(source.runs()) as runs:
            async for each in runs:
                if each.started < run.started or each.name == run.name:
                    return each
        return None

    if run.pool or all(tally.is_clean for tally in run.tallies.values()):
        return baseline
    found = await source.optional(Extra.RETRIES, listed())
    if not found or found.name != run.name:
        return baseline
    return OpenRun(source, replace(run, tallies=found.tallies, retried=found.retried))
