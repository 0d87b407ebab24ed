"""What a page or a comment says first, where a count of failures alone would suggest another verdict."""

from collections import Counter
from collections.abc import Sequence

from ces_mcp.analysis.decision import Decision
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.jobs.gate.checks import PASS_RATE
from ces_mcp.jobs.gate.flakes import Flake
from ces_mcp.jobs.gate.regressions import REGRESSIONS
from ces_mcp.jobs.gate.rules import Rules, known_failures
from ces_mcp.jobs.report_page.outline import Lead
from ces_mcp.jobs.report_page.rows import Excuse
from ces_mcp.wording import counted, listing


def lead_of(decision: Decision, results: RunResults, flakes: Sequence[Flake], rules: Rules) -> Lead:
    """`results` are those of the first attempt."""
    known = (each for each in known_failures(results, rules) if each.standing == "excused")
    excuses = {
        each.evaluation_id: Excuse("as a known failure", f"it has the tag {each.tag}") for each in known
    }
    for flake in flakes:
        kind = "by a retry" if flake.retry else "as within chance"
        why = f"it {flake.excuse}" if flake.retry else flake.excuse
        excuses[flake.evaluation_id] = Excuse(
            kind, why, is_flaky=flake.has_failed, is_retried=bool(flake.retry)
        )
    if decision.outcome == "pass":
        return Lead(_why_it_passed(results, excuses), excuses)
    deciding = {check.name for check in decision.checks if check.outcome == decision.outcome}
    has_failure = any(tally.failed for tally in results.tallies.values())
    is_evident = (
        decision.outcome == "fail" and deciding <= {PASS_RATE, REGRESSIONS} and has_failure and not excuses
    )
    return Lead("" if is_evident else decision.headline, excuses)


def _why_it_passed(results: RunResults, excuses: dict[str, Excuse]) -> str:
    fates = Counter(
        f"excused {excuses[id_].kind}" if id_ in excuses else "allowed by the rules"
        for id_, tally in results.tallies.items()
        if not tally.is_clean
    )
    told = [
        f"{counted(count, 'evaluation')} {'was' if count == 1 else 'were'} {fate}"
        for fate, count in fates.items()
    ]
    return f"Passed, since no failure or error counts: {listing(told)}." if told else ""
