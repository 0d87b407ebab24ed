"""Taking several runs of one state of the app as one."""

from collections.abc import Callable, Mapping, Sequence

from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.domain.runs.run import FOR_COMPARISON, Run
from ces_mcp.domain.runs.setup import FAKE, REAL, Setup, Tools


def usual_setup(
    sides: Sequence[Sequence[Run]], is_wanted: Callable[[Setup], bool] = lambda setup: True
) -> Setup | None:
    """The set-up in which the sides can best be compared: that of the most tests, and then of the most runs.

    It names the tools of both kinds of test. A run of goldens alone would match any run of scenarios alone.
    """

    def worth(setup: Setup) -> tuple[float, ...]:
        own = [[run for run in side if run.setup.matches(setup)] for side in sides]
        tests = [{id_ for run in side for id_ in run.evaluation_ids} for side in own if side]
        newest = max((run.started for side in own for run in side), default=0)
        shared = len(set.intersection(*tests)) if tests else 0
        return len(tests), shared, min(map(len, tests), default=0), sum(map(len, own)), newest

    seen = sorted({run.setup for side in sides for run in side})
    whole = (
        setup.filled_from(Setup(tool_call_behaviour=Tools.all(other)))
        for setup in seen
        for other in (REAL, FAKE)
    )
    return max(filter(is_wanted, whole), key=worth, default=None)


def model_run(runs: Sequence[Run]) -> Run:
    """Of runs with one set-up, the one whose settings a new run should take. Fake tools must stay fake."""
    return max(runs, key=lambda run: (run.setup.has_fakes, all(run.setup.tool_call_behaviour), run.started))


def runs_that_count(
    runs: Sequence[Run], context: Context, conditions: Mapping[str, object]
) -> dict[str, list[Run]]:
    """For each evaluation id, the runs whose counts may be added up. They are newest first, as `runs` must be.

    An older run is left out if it may have had another version of the test, or has other `conditions`, which are
    by the runs' names.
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
        alike = [
            run
            for run in older
            if conditions[run.name] == conditions[newest.name] and context.evaluation(id_)
        ]
        found[id_] = [newest, *(run for run in alike if not context.was_updated_since(id_, run))]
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
