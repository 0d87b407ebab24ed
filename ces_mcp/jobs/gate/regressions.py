"""The gate's checks of a run against its baseline."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.decision import GateCheck
from ces_mcp.analysis.runs.matching import Pair
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.known_failure import TAG
from ces_mcp.domain.runs.run import Tally
from ces_mcp.jobs.compare.comparison import ComparedTest, Comparison
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.wording import counted, sentences, some

REGRESSIONS = "Regressions"
_COMPARED = ("regressed", "fixed", "stillFailing", "stillPassing")


class SuiteChanges(NamedTuple):
    """What became of the baseline's tests, which the two runs alone do not tell."""

    left: Collection[Pair] = ()
    """Gone for good, and not just left out of a narrower run."""
    once_known: Collection[str] = ()
    """The ids, in the run, of those that have the tag known-failure or had it in the baseline."""


def not_run(comparison: Comparison) -> list[str]:
    """The baseline's evaluations that were no part of the run, whether or not they still exist."""
    return [item.evaluation for item in (*comparison.removed, *comparison.not_rerun)]


def same_tests(comparison: Comparison, *, required: bool) -> Iterator[GateCheck]:
    name, missing = "Same tests", not_run(comparison)
    total = len(missing) + sum(comparison.counts[group] for group in (*_COMPARED, "notComparable"))
    of_all = f"of the baseline's {counted(total, 'evaluation')}"
    if missing:
        lack = f"{len(missing)} {of_all} {'was' if len(missing) == 1 else 'were'} not run"
        yield (GateCheck.unknown if required else GateCheck.noted)(name, f"{lack}: {some(missing)}.")
    elif required:
        yield GateCheck.passed(name, f"None {of_all} was left out.")


def against_baseline(
    results: RunResults,
    baseline: RunResults,
    comparison: Comparison,
    changes: SuiteChanges,
    excused: Collection[str],
    retried: Mapping[str, Tally],
    rules: Rules,
) -> Iterator[GateCheck]:
    """`excused` are the ids of the evaluations whose failures do not count."""
    failing = {id_ for id_, tally in results.tallies.items() if tally.failed and id_ not in excused}
    if names.same(baseline.run.name, results.run.name):
        yield GateCheck.unknown(REGRESSIONS, "The baseline is the run itself.")
    elif baseline.run.setup_differences(results.run):
        yield _of_another_setup(results, baseline, failing)
    elif not comparison.complete:
        yield GateCheck.unknown(REGRESSIONS, sentences("The baseline is not whole.", *comparison.lacking))
    elif not failing and len(changes.left) == len(baseline.tallies) > 0:
        yield GateCheck.passed(
            REGRESSIONS, "Every test of the baseline has left the suite, and no new one failed."
        )
    else:
        # Once a failure was tagged as known, the tag alone excuses it: to let it expire or to remove it must count.
        vouched = failing.difference(changes.once_known) if rules.baseline_excuses else set()
        yield _regressions(comparison, baseline.run.title, failing, vouched, retried)
        if old := _named(comparison.still_failing, vouched):
            yield GateCheck.noted("Old failures", f"Still failing, as in the baseline: {some(old)}.")


def _of_another_setup(results: RunResults, baseline: RunResults, failing: set[str]) -> GateCheck:
    apart = (
        f"The baseline ({baseline.run.setup}) cannot be compared with this run ({results.run.setup}). Keep one for "
        "each set-up."
    )
    failed = sorted(map(results.label, failing))
    return (
        GateCheck.failed(REGRESSIONS, f"Failed: {some(failed)}. {apart}")
        if failed
        else GateCheck.unknown(REGRESSIONS, apart)
    )


def _regressions(
    comparison: Comparison, baseline: str, failing: set[str], vouched: set[str], retried: Mapping[str, Tally]
) -> GateCheck:
    """`vouched` are the ids of the evaluations that may go on failing as they did in the baseline."""
    regressed = [
        _regression(item, retried.get(item.evaluation_id))
        for item in comparison.regressed
        if item.evaluation_id in failing
    ]
    new = _named(comparison.added, failing)
    old = _named([*comparison.still_failing, *comparison.not_comparable], failing - vouched)
    found = {
        f"{counted(len(regressed), 'evaluation')} regressed since {baseline}": regressed,
        "New and failing": new,
        f"Still failing, and not excused by the tag {TAG}": old,
    }
    if reasons := [f"{what}: {some(labels)}." for what, labels in found.items() if labels]:
        return GateCheck.failed(REGRESSIONS, sentences(*reasons))
    if not (compared := sum(comparison.counts[group] for group in _COMPARED)):
        return GateCheck.unknown(REGRESSIONS, "No evaluation has a verdict in both the run and the baseline.")
    if doubtful := _named(comparison.not_comparable, failing):
        return GateCheck.unknown(
            REGRESSIONS, f"Failed, and had no verdict in the baseline: {some(doubtful)}."
        )
    return GateCheck.passed(
        REGRESSIONS, f"None of {counted(compared, 'evaluation')} regressed since {baseline}."
    )


def _regression(item: ComparedTest, retried: Tally | None) -> str:
    if item.exceeds_chance is not False:
        return item.evaluation
    doubt = f"then {retried} on retries" if retried else "may be chance"
    return f"{item.evaluation} ({item.baseline} to {item.candidate}, {doubt})"


def _named(items: list[ComparedTest], ids: set[str]) -> list[str]:
    return [item.evaluation for item in items if item.evaluation_id in ids]
