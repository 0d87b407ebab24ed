"""Which results a question needs. A run holds each evaluation's counts, so most results need not be read."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.runs.matching import pair_up
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.results.result import Verdict
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.models.times import chronological

T = TypeVar("T")
Sought = Mapping[str, set[Verdict]]
"""For each evaluation id, the verdicts of which one result is wanted."""

PASSING, ERRORED, FLAKY, EDITED = 6, 6, 4, 10
"""The most evaluations of each kind that are read on top of those that failed."""
MAX_TIMED = 50


def spread(items: Sequence[T], most: int) -> list[T]:
    size = min(len(items), most)
    return [items[number * len(items) // size] for number in range(size)]


def to_time(scenarios: Sequence[Digest]) -> list[Digest]:
    """Each evaluation's first result comes before any repeat, since a page shows that one's words."""
    firsts = {each.evaluation_id: each for each in reversed(scenarios)}
    chosen = spread([each for each in scenarios if firsts[each.evaluation_id] is each], MAX_TIMED)
    repeats = [each for each in scenarios if firsts[each.evaluation_id] is not each]
    return chosen + spread(repeats, MAX_TIMED - len(chosen))


def of_candidate(run: Run) -> Sought:
    """A failure of each evaluation that failed, and a sample of the errors and the passes."""
    tallies = [(id_, run.listed(id_)) for id_ in sorted(run.tallies)]
    sought: dict[str, set[Verdict]] = {id_: {"fail"} for id_, tally in tallies if tally.failed}
    samples: list[tuple[Verdict, list[str], int]] = [
        ("error", [id_ for id_, tally in tallies if tally.errored], ERRORED),
        ("pass", [id_ for id_, tally in tallies if tally.passed and tally.failed], FLAKY),
        ("pass", [id_ for id_, tally in tallies if tally.passed and not tally.failed], PASSING),
    ]
    for verdict, ids, most in samples:
        for id_ in spread(ids, most):
            sought.setdefault(id_, set()).add(verdict)
    return sought


def of_baseline(baseline: Run, old: Context, candidate: Run, new: Context) -> Sought:
    """The same passing sample as the candidate's, and what tells whether a failing test was itself edited."""
    earlier = {after: before for before, after in pair_up(baseline.tallies, old, candidate.tallies, new)}
    sampled = {id_: verdicts for id_, verdicts in of_candidate(candidate).items() if earlier.get(id_)}

    def updated(id_: str) -> bool:
        evaluation = new.evaluation(id_)
        return not evaluation or chronological(evaluation.update_time) > baseline.started_for(earlier[id_])

    failing = [id_ for id_, verdicts in sampled.items() if "fail" in verdicts]
    passing = [id_ for id_, verdicts in sampled.items() if verdicts == {"pass"}] or spread(failing, PASSING)
    tallies = {id_: baseline.listed(id_) for id_ in baseline.tallies}
    unjudged = [id_ for id_, tally in sorted(tallies.items()) if tally.errored and not tally.judged]
    ids = [earlier[id_] for id_ in (*passing, *spread(list(filter(updated, failing)), EDITED))]
    return {id_: {_commonest(tallies[id_])} for id_ in (*ids, *spread(unjudged, ERRORED))}


def _commonest(tally: Tally) -> Verdict:
    return "error" if not tally.judged else "pass" if tally.passed >= tally.failed else "fail"
