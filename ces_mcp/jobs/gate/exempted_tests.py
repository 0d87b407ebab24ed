"""The tests that no longer have to pass since a baseline: they left the suite, or were tagged as known to fail."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.runs.matching import Match, Pair
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.known_failure import excused_until, is_excused, known_failure_tags
from ces_mcp.domain.redaction import blanked
from ces_mcp.errors import CesMcpError
from ces_mcp.jobs.gate.regressions import SuiteChanges
from ces_mcp.models.times import chronological
from ces_mcp.sources.source import Source


class BothRuns(NamedTuple):
    """A run and its baseline, and where more can be read of each."""

    match: Match
    old_source: Source
    new_source: Source


async def suite_changes(both: BothRuns, suite: Collection[str] | None) -> SuiteChanges:
    """`suite` has the ids of the evaluations of the folder that was pushed. Without it, the app's are the suite."""
    source, old, new = both.old_source, both.match.baseline, both.match.candidate
    failing = [p for p in both.match.in_both if new.tallies[p.after].failed]
    then = await _tags_then(source, old, [p.before for p in failing if not old.tallies[p.before].is_clean])
    now = {p.after: evaluation.tags for p in failing if (evaluation := new.context.evaluation(p.after))}
    known = {p.after for p in failing if known_failure_tags((*then.get(p.before, ()), *now.get(p.after, ())))}
    return SuiteChanges(await _left_the_suite(both, suite), known)


async def _left_the_suite(both: BothRuns, suite: Collection[str] | None) -> list[Pair]:
    source, old, new = both.new_source, both.match.baseline, both.match.candidate
    missing = [pair for pair in both.match.pairs if not pair.after]
    if not missing or new.cut_short:
        return []
    if new.run.dataset_id and new.run.dataset_id == old.run.dataset_id:
        return missing
    if (evaluations := await source.evaluations()) is None:
        return []
    # A mask's number means nothing on another day.
    kept = {
        blanked(name)
        for id_, each in evaluations.items()
        if suite is None or id_ in suite
        for name in (id_, each.display_name)
    }
    return [
        p
        for p in missing
        if kept.isdisjoint(map(blanked, (p.before, old.context.labels.get(p.before) or "/")))
    ]


async def newly_known(both: BothRuns) -> dict[Pair, str]:
    """The evaluations that a tag now excuses, or excuses for longer than in the baseline, each with that tag."""
    source, old, new = both.old_source, both.match.baseline, both.match.candidate
    tags = {
        pair: known_failure_tags(now.tags)
        for pair in both.match.pairs
        if (now := new.context.evaluation(pair.after)) and is_excused(now.tags)
    }
    then = await _tags_then(source, old, [pair.before for pair in tags if pair.before])
    return {
        pair: ", ".join(own)
        for pair, own in tags.items()
        if excused_until(own) > excused_until(then.get(pair.before, ()))
    }


async def _tags_then(source: Source, results: RunResults, ids: list[str]) -> dict[str, Collection[str]]:
    """By id, as they were at the run. Where that cannot be told there are none."""
    tags: dict[str, Collection[str]] = {
        id_: evaluation.tags
        for id_ in ids
        if (evaluation := results.context.evaluation(id_))
        and (source.provenance.snapshot or chronological(evaluation.update_time) <= results.run.started)
    }
    if len(tags) < len(ids):
        with suppress(CesMcpError):
            for entry in await source.changelog.writes_to_tests(results.run.create_time):
                tags.setdefault(names.id_of(entry.path), (entry.old or {}).get("tags") or ())
    return tags
