"""What a page or a comment says first, where a count of failures alone would suggest another verdict."""

from collections import Counter

from ces_mcp.analysis.decision import Decision
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.jobs.gate.checks import PASS_RATE, Case
from ces_mcp.jobs.gate.regressions import REGRESSIONS
from ces_mcp.jobs.gate.rules import Rules, known_failures
from ces_mcp.jobs.report_page.outline import Lead
from ces_mcp.jobs.report_page.rows import Excuse
from ces_mcp.wording import counted, listing


def lead_of(decision: Decision, first: RunResults, case: Case, rules: Rules) -> Lead:
    """`first` has the results of the first attempt, and `case` is what was judged."""
    known = (each for each in known_failures(first, rules) if each.standing == "excused")
    excuses = {
        each.evaluation_id: Excuse("as a known failure", f"it has the tag {each.tag}") for each in known
    }
    for flake in case.flakes:
        by_retry, by_chance = Excuse("by a retry", f"it {flake.excuse}"), Excuse("as a dip", flake.excuse)
        excuses[flake.evaluation_id] = by_retry if flake.retry else by_chance
    if decision.outcome == "pass":
        sentence = _why_it_passed(first, excuses)
    else:
        sentence = "" if not excuses and _failures_decide(decision, first) else decision.headline
    return Lead(sentence, excuses, is_retried=bool(case.retried))


def _failures_decide(decision: Decision, first: RunResults) -> bool:
    failed = {check.name for check in decision.checks if check.outcome == "fail"}
    return (
        bool(failed)
        and failed <= {PASS_RATE, REGRESSIONS}
        and any(each.failed for each in first.tallies.values())
    )


def _why_it_passed(first: RunResults, excuses: dict[str, Excuse]) -> str:
    fates = Counter(
        f"excused {excuses[id_].kind}" if id_ in excuses else "allowed by the checks below"
        for id_, tally in first.tallies.items()
        if not tally.is_clean
    )
    told = listing([f"{count} {fate}" for fate, count in fates.items()])
    return told and f"Passed, with {counted(fates.total(), 'evaluation')} that failed or errored: {told}."
