"""What weakens a comparison of two runs."""

import json
from collections.abc import Iterable, Iterator

from ces_mcp import names
from ces_mcp.analysis.runs.matching import Match, Pair
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.values import leaves

_MOST_THRESHOLDS = 5


def lacking(baseline: RunResults, candidate: RunResults) -> list[str]:
    sides = {"Baseline": baseline, "Candidate": candidate}
    return [f"{side}: {line}" for side, results in sides.items() for line in results.lacking]


def setup_differences(baseline: Run, candidate: Run) -> list[str]:
    return [
        f"The {what.replace('_', ' ')} differs: {getattr(baseline.setup, what)} in the baseline, "
        f"{getattr(candidate.setup, what)} in the candidate."
        for what in baseline.setup_differences(candidate)
    ]


def setup_warnings(match: Match) -> Iterator[str]:
    """What, apart from the app and its tests, may make two runs differ."""
    baseline, candidate = match.baseline, match.candidate
    yield from setup_differences(baseline.run, candidate.run)
    are_runs = not (baseline.run.pool or candidate.run.pool)
    if are_runs and names.same(baseline.run.name, candidate.run.name):
        yield "The baseline and the candidate are the same run."
    elif are_runs and baseline.run.started > candidate.run.started:
        yield "The baseline is newer than the candidate. Were they given the wrong way round?"
    for side, results in (("baseline", baseline), ("candidate", candidate)):
        if results.error:
            yield f"The {side} ended in an error: {results.error}"
    if changed := threshold_changes(match, match.pairs):
        yield f"The thresholds differ: {', '.join(changed[:_MOST_THRESHOLDS])}."


def threshold_changes(match: Match, among: Iterable[Pair]) -> list[str]:
    pairs = set()
    for ids in among:
        before, after = (
            next(
                (d.thresholds for d in side.by_evaluation.get(id_, ()) if d.verdict in ("pass", "fail")), None
            )
            for side, id_ in zip((match.baseline, match.candidate), ids, strict=True)
        )
        if before is not None and after is not None and before != after:
            pairs.add((before, after))
    changed = set()
    for pair in pairs:
        old, new = (
            {path[-1]: value for path, value in leaves(json.loads(side or "{}")) if value != {}}
            for side in pair
        )
        for name in old | new:
            if old.get(name) != new.get(name):
                changed.add(f"{name} from {old.get(name, 'the default')} to {new.get(name, 'the default')}")
    return sorted(changed)
