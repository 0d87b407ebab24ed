"""The one read of a run, for whichever job asks."""

import asyncio
from dataclasses import replace
from enum import Flag, auto

from pydantic_core import from_json, to_json

from ces_mcp import names
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.scene import Scene
from ces_mcp.analysis.runs import sampling
from ces_mcp.analysis.runs.latency import analyze
from ces_mcp.analysis.runs.lineage import Lineage, Window
from ces_mcp.analysis.runs.matching import Likeness
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.results.result import Result, Turn
from ces_mcp.domain.runs.run import Run
from ces_mcp.models.base import Json
from ces_mcp.sources.inventory import read_contents
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.baselines import Earlier, best_baseline, earlier_runs
from ces_mcp.sources.runs.costs import read_cost
from ces_mcp.sources.runs.edits import edits_before, edits_between
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.results import SMALL_RUN, OnResult
from ces_mcp.sources.runs.scenes import read_scenes
from ces_mcp.sources.runs.trend import read_trend
from ces_mcp.sources.runs.turns import time_turns, whole_result
from ces_mcp.sources.source import Source

RUNS_OF_HISTORY = 9


class Wanted(Flag):
    """What to read besides a sample of the results and a named baseline. Each only adds to the evidence."""

    EVERY_RESULT = auto()
    CAUSES = auto()
    """The edits since a named baseline, and what the tools answered where evaluations failed."""
    PAST = auto()
    """The earlier runs. With CAUSES, also the edits made where failures began."""
    TURN_TIMES = auto()
    APP = auto()
    """The app's parts and all its evaluations, for coverage."""
    DETAIL = auto()
    """What only a page shows: the trend, the baseline's turn times, and results turn by turn."""
    COST = auto()
    """What a sample of turns cost, here and in a named baseline."""
    EVERYTHING = EVERY_RESULT | CAUSES | PAST | TURN_TIMES | APP | DETAIL | COST


async def read_evidence(opened: OpenRun, named: OpenRun | None, wanted: Wanted) -> Evidence:
    """With a `named` baseline, failures are new or old as of that run, and the runs after it are not looked at."""
    source, run = opened
    if Wanted.EVERY_RESULT not in wanted:
        await opened.prepare_sample()
    earlier, baseline = await _past(opened, named) if Wanted.PAST in wanted else ([], named)

    examples = _Examples(run)
    old, new = await _both(baseline, opened, wanted, examples.keep if Wanted.DETAIL in wanted else None)
    past_source = (named or opened).source
    lineage = Lineage(new, old)
    if Wanted.PAST in wanted:
        lineage = await _placed(lineage, earlier, source, past_source)
    edits: dict[Window, Edits] = {}
    scenes: dict[str, Scene] = {}
    if Wanted.CAUSES in wanted:
        edits, scenes = await asyncio.gather(
            _edits(lineage, opened, named, wanted), read_scenes(source, lineage, past_source)
        )
    if Wanted.TURN_TIMES in wanted:
        with_words = {each.name for each in _one_of_each(new)} if Wanted.DETAIL in wanted else ()
        new, examples.turns = await time_turns(source, lineage.results, with_words)
        lineage = replace(lineage, results=new)
    if Wanted.DETAIL in wanted and named and old:
        lineage = replace(lineage, baseline=(await time_turns(named.source, old)).results)

    match = lineage.match if Wanted.COST in wanted and named else None
    has_detail = Wanted.DETAIL in wanted and bool(new.digests)
    return Evidence(
        lineage,
        has_named_baseline=named is not None,
        edits=edits,
        scenes=scenes,
        cost=await read_cost(match, past_source, source) if match else None,
        app=await source.optional(Extra.COVERAGE, read_contents(source)) if Wanted.APP in wanted else None,
        trend=await source.optional(Extra.RECENT_RUNS, read_trend(source, until=run)) if has_detail else None,
        shown=await examples.in_full(source, new) if has_detail else {},
        origin=source.provenance.origin,
        gaps=past_source.reader.gaps | source.reader.gaps,
    )


async def read_counts(opened: OpenRun, named: OpenRun | None) -> Lineage:
    """A run beside those that led to it, with no result read where Google's counts will do."""

    async def counts_of(own: OpenRun) -> RunResults:
        return RunResults(own.run, [], await own.context()) if own.run.tallies else await own.read()

    earlier, baseline = await _past(opened, named)
    lineage = Lineage(await counts_of(opened), await counts_of(baseline) if baseline else None)
    return await _placed(lineage, earlier, opened.source, (named or opened).source)


async def _edits(
    lineage: Lineage, opened: OpenRun, named: OpenRun | None, wanted: Wanted
) -> dict[Window, Edits]:
    def beside(run: Run) -> OpenRun:
        return OpenRun(opened.source if run.name == opened.run.name else (named or opened).source, run)

    found = {Window(named.run.name, opened.run.name): await edits_between(named, opened)} if named else {}
    for good, bad in lineage.windows() if Wanted.PAST in wanted else ():
        if (window := Window(good.name, bad.name)) not in found:
            found[window] = await edits_between(beside(good), beside(bad))
    # An overwriting push deletes the runs, so the oldest that is left may be the first to follow one.
    judged = [
        run for run in (*lineage.earlier, lineage.results.run) if run.progress.passed or run.progress.failed
    ]
    oldest = next(iter(judged), opened.run)
    is_oldest = Wanted.PAST in wanted and not named and len(lineage.earlier) < RUNS_OF_HISTORY
    if is_oldest and (window := Window("", oldest.name)) in {past.window for past in lineage.pasts.values()}:
        found[window] = await edits_before(beside(oldest))
    return {window: edits for window, edits in found.items() if edits}


async def _past(opened: OpenRun, named: OpenRun | None) -> tuple[list[Run], OpenRun | None]:
    """Returns the runs that led to this one, oldest first, and the baseline among them."""
    source = (named or opened).source
    found = await source.optional(Extra.EARLIER_RUNS, earlier_runs(named or opened, RUNS_OF_HISTORY)) or []
    pooled = named.run.members if named else ()
    earlier, baseline = [each for each in _recent(found) if each.name not in pooled], named
    if not named and (previous := best_baseline(found)):
        whole = await source.optional(Extra.PREVIOUS_RUN, source.run(previous.name))
        baseline = OpenRun(source, whole) if whole else None
    if baseline and all(each.name != baseline.run.name for each in earlier):
        earlier.insert(len(earlier) if named else 0, baseline.run)
    return earlier, baseline


def _recent(found: Earlier) -> list[Run]:
    """Oldest first. A narrow run takes no full one's place, but what it showed of its tests counts."""
    close = [place for place, (like, _) in enumerate(found) if like >= Likeness.MOSTLY_THE_SAME]
    end = close[RUNS_OF_HISTORY - 1] + 1 if len(close) >= RUNS_OF_HISTORY else len(found)
    return [run for _, run in reversed(found[:end])]


async def _both(
    baseline: OpenRun | None, opened: OpenRun, wanted: Wanted, on_result: OnResult | None
) -> tuple[RunResults | None, RunResults]:
    """Of the baseline, it reads only what explains a difference."""
    sought = None if Wanted.EVERY_RESULT in wanted else sampling.of_candidate(opened.run)
    if not baseline:
        return None, await opened.read(None, sought, on_result)
    new = await opened.context(also=baseline.run.evaluation_ids)
    old = await baseline.context()
    return await asyncio.gather(
        baseline.read(old, sampling.of_baseline(baseline.run, old, opened.run, new)),
        opened.read(new, sought, on_result),
    )


async def _placed(lineage: Lineage, earlier: list[Run], source: Source, past_source: Source) -> Lineage:
    """Adds the earlier runs, each with its state of the app and the names of its evaluations."""
    results = lineage.results
    if names.same(past_source.app, source.app):
        *earlier, run = await source.timeline.placed([*earlier, results.run])
        results = replace(results, run=run)
    else:
        earlier = await past_source.timeline.placed(earlier)
    ids = {id_ for each in earlier for id_ in each.tallies} - results.context.labels.keys()
    labels = (await past_source.context(ids, with_names=False)).labels if ids else {}
    return Lineage(results, lineage.baseline, earlier, labels)


def _one_of_each(results: RunResults) -> list[Digest]:
    """The first of the repeats that ended alike."""
    return list({digest.signature: digest for digest in reversed(results.digests)}.values())


class _Examples:
    """The results that a page shows. A scan passes each once, so they are kept then, as compact bytes."""

    def __init__(self, run: Run) -> None:
        self.turns: dict[str, list[Turn]] = {}
        """The conversations that have been read already, by result."""
        self._places = {name: place for place, name in enumerate(run.results)}
        self._kept: dict[tuple[object, ...], tuple[int, str, bytes]] = {}

    def keep(self, digest: Digest, item: Json) -> None:
        place = self._places.get(digest.name, len(self._places))
        if digest.signature not in self._kept or place < self._kept[digest.signature][0]:
            self._kept[digest.signature] = place, digest.name, to_json(item)

    async def in_full(self, source: Source, results: RunResults) -> dict[str, Result]:
        items = {name: item for _, name, item in self._kept.values()}
        firsts = _one_of_each(results)
        # A result that was read earlier, as for a retry, costs a request. That is worth it for only so many passes.
        costly_passes = [
            each.name
            for each in firsts
            if not (each.name in items or each.findings or results.tallies[each.evaluation_id].failed)
        ]
        wanted = {each.name for each in firsts}.difference(costly_passes[SMALL_RUN:])
        wanted |= {turn.result for turn in analyze(results).slowest_turns}
        shown: dict[str, Result] = {}

        async def read(name: str) -> None:
            item = from_json(items.pop(name)) if name in items else None
            shown[name] = await whole_result(source, name, results.context, item, self.turns.get(name))
            await source.journal.progress(len(shown), len(wanted), "conversations read")

        for error in (await for_each(sorted(wanted), read)).values():
            source.reader.note_gap(Extra.SHOWN_CONVERSATION, error)
        return shown
