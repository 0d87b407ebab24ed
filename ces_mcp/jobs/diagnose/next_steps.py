"""The calls and commands that are worth making after a diagnosis."""

from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.runs.lineage import Past
from ces_mcp.jobs.diagnose.answer import NextStep
from ces_mcp.jobs.diagnose.failures import Failing
from ces_mcp.jobs.diagnose.problem import Problem


def next_steps(problems: list[Problem], edited: Failing | None, evidence: Evidence) -> list[NextStep]:
    """`edited` is a failure whose edits the diagnosis shows."""
    results = evidence.results
    if not results.run.finished:
        return [
            NextStep(
                tool="wait_for_evaluation_run",
                arguments={"name": results.run.name},
                why="Wait for the run to end.",
            )
        ]
    steps = [NextStep.explain(problems)] if problems else []
    allowed = {
        d.name for d in results.digests if d.is_acceptable and not results.tallies[d.evaluation_id].passed
    }
    acceptable = [
        each
        for each in problems
        if each.example.result in allowed and each.status != "flaky" and not each.example.tool_error
    ]
    unproven = [problem for problem in problems if problem.fix == "unclear" and problem.status == "new"]
    stale = [problem for problem in acceptable if problem.fix == "test"]
    pasts = evidence.lineage.pasts
    searchable = [each for each in unproven if _can_bisect(pasts[each.evaluation_ids[0]], evidence)]
    if searchable and not stale:
        steps.append(NextStep.bisect(f"{results.run.app}/evaluations/{searchable[0].evaluation_ids[0]}"))
    for problem in (stale or acceptable)[:1]:
        why = f"If {problem.evaluations[0]} is now right, accept it."
        preview = {"name": problem.example.result, "dryRun": True}
        steps.append(NextStep(tool="accept_evaluation_result", arguments=preview, why=why))
    # Of three, the one that explains is dropped, since each problem names its result already.
    return [*([_diff_step(edited, evidence)] if edited else ()), *steps[-2:]]


def _diff_step(edited: Failing, evidence: Evidence) -> NextStep:
    good, bad, baseline = edited.past.last_good, edited.past.first_bad, evidence.lineage.baseline
    assert edited.edits and bad
    if version := edited.edits.since_version:
        return NextStep.diff(f"{bad.app}/versions/{version.id}", bad.name)
    is_usual = (
        not evidence.has_named_baseline
        and baseline
        and edited.past.window == (baseline.run.name, evidence.results.run.name)
    )
    return NextStep.diff(good.name if good and not is_usual else "", bad.name)


def _can_bisect(past: Past, evidence: Evidence) -> bool:
    """Bisecting needs a saved version that passed, and a later state of the app that fails."""
    good = past.last_good.version_id if past.last_good else ""
    edits = evidence.edits.get(past.window) if past.window else None
    return good not in ("", evidence.results.run.version_id) and not (edits and edits.are_rolled_back)
