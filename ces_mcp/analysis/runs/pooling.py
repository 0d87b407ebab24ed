"""Taking several runs of one state of the app as one."""

from collections.abc import Sequence

from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.runs.run import FOR_COMPARISON, Run
from ces_mcp.domain.runs.timeline import by_setup


def usual_setup(sides: Sequence[Sequence[Run]]) -> Run | None:
    """A run with the set-up in which the sides can best be compared: that of the most tests, then the most runs."""

    def worth(model: Run) -> tuple[float, ...]:
        own = [[run for run in side if run.setup.matches(model.setup)] for side in sides]
        tests = [len({id_ for run in side for id_ in run.evaluation_ids}) for side in own]
        return sum(map(bool, own)), min(filter(None, tests), default=0), sum(map(len, own)), model.started

    # A run of both kinds of test says more of its set-up than a run of one.
    models = (
        max(group, key=lambda run: (all(run.setup.tool_call_behaviour), run.started))
        for group in by_setup([run for side in sides for run in side])
    )
    return max(models, key=worth, default=None)


def runs_that_count(runs: Sequence[Run], context: Context, *, may_be_copies: bool) -> dict[str, list[Run]]:
    """For each evaluation id, the runs whose counts may be added up. They are newest first, as `runs` must be.

    An older run is left out if it may have had another version of the test, or if the newer `may_be_copies` of it.
    """
    in_the_app = {each.display_name for each in (context.evaluations or {}).values()}
    found: dict[str, list[Run]] = {}
    newest_ids: dict[str, str] = {}
    for place, run in enumerate(runs):
        rerun = _rerun_for_failing(run, runs[place + 1 :], context)
        for id_ in sorted(run.tallies.keys() - rerun):
            label = context.labels.get(id_) or id_
            has_left = place and context.is_deleted(id_) and label not in in_the_app
            if newest_ids.setdefault(label, id_) == id_ and not has_left:
                found.setdefault(id_, []).append(run)
    for id_, own in found.items():
        newest, *older = [run for run in own if run.tallies[id_].judged] or own[:1]
        is_known = context.evaluation(id_) and not may_be_copies
        found[id_] = [newest, *(run for run in older if is_known and not context.was_updated_since(id_, run))]
    return found


def _rerun_for_failing(run: Run, earlier: Sequence[Run], context: Context) -> set[str]:
    """The tests that got a second chance because they failed. To count it would flatter that side."""
    for other in earlier if run.is_ad_hoc and not run.display_name.startswith(FOR_COMPARISON) else ():
        if run.tallies.keys() < other.tallies.keys() and not any(
            other.tallies[id_].is_clean for id_ in run.tallies
        ):
            return {
                id_
                for id_ in run.tallies
                if other.tallies[id_].failed and not context.was_updated_since(id_, other)
            }
    return set()
