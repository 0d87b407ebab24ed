"""The evaluations that failed in a run, each with its past, its suspect edits and whose problem it is."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.suspects import Lead, Ranking
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.results.scene import Scene, ToolError
from ces_mcp.analysis.runs.lineage import Past
from ces_mcp.analysis.runs.matching import Pair
from ces_mcp.domain.gaps import Extra
from ces_mcp.models.times import chronological

Owner = Literal["agent", "test", "platform", "unclear"]
TestChange = Literal["differs", "updated", "saved again", ""]
"""From surest to least: it expects something else; it was updated just before it began to fail, if only in a tag;
it was made again or updated later, which hides whether it was edited."""

_EXPLAINED, _MAY_EXPLAIN, BROKE = "An edit explains it.", "An edit may explain it.", "The execution broke."
_WAVERS = "It passes on some tries."
PLAIN_REASONS = (_EXPLAINED, _MAY_EXPLAIN, BROKE, _WAVERS)
"""They say no more than a problem's cause, status and suspects do."""
_OUTAGE = "A tool's backend failed. Run the tests again once it answers."
_NEVER_PASSED = "No recent run with this set-up shows it passing."
_NOT_UP_TO_THE_BASELINE = "No run up to the baseline shows it passing."


@dataclass
class Failing:
    evaluation_id: str
    example: Digest | None
    """None if none of its failed results could be read."""
    past: Past
    leads: list[Lead] = field(default_factory=list)
    owner: Owner = "unclear"
    reason: str = ""
    error: ToolError | None = None
    """What a tool answered before it failed."""
    edits: Edits | None = None
    """Those made where it began to fail, if they are known."""
    ranked: list[Lead] = field(default_factory=list)
    """Every hunk of those, best first."""

    @property
    def outage(self) -> ToolError | None:
        return self.error if self.owner == "platform" else None

    @property
    def best_lead(self) -> tuple[bool, float]:
        """Whether its first suspect is likely, and that suspect's score."""
        return (self.leads[0].likely, self.leads[0].score) if self.leads else (False, 0)


def failing_evaluations(evidence: Evidence) -> list[Failing]:
    results, pasts = evidence.results, evidence.lineage.pasts
    held = sum(tally.passed > 0 and not tally.failed for tally in results.tallies.values())
    broke = Counter(past.window for id_, past in pasts.items() if not _is_down(evidence.scenes.get(id_)))
    rankings = {
        window: Ranking.within(results, edits, broke[window], held)
        for window, edits in evidence.edits.items()
    }
    match = evidence.lineage.match
    earlier_ids = {after: before for before, after in match.pairs} if match else {}
    found = []
    for id_, past in sorted(pasts.items()):
        failing = Failing(id_, results.typical_failure(id_), past)
        if example := failing.example:
            seen = Symptoms.of(example, results.context.evaluation(id_), evidence.scenes.get(id_))
            failing.error = seen.error
            if past.window in rankings and seen.cause is not Cause.EXECUTION_ERROR:
                ranking = rankings[past.window]
                failing.edits, failing.ranked = ranking.edits, ranking.ranked(seen)
                failing.leads = [
                    lead._replace(
                        likely=lead.likely and past.status != "flaky" and not _is_unheard(id_, evidence)
                    )
                    for lead in ranking.leads(seen)
                ]
            pair = Pair(earlier_ids.get(id_, ""), id_)
            failing.owner, failing.reason = _whose(failing, example, pair, evidence)
        found.append(failing)
    # An edit to one tool does not explain an outage that others met too.
    down = {sign for each in found if each.outage for sign in each.outage.signs}
    for each in found:
        if each.error and each.error.is_outage and not down.isdisjoint(each.error.signs):
            each.owner, each.reason, each.leads = "platform", _OUTAGE, []
    return found


def _is_unheard(id_: str, evidence: Evidence) -> bool:
    """Whether a tool may have failed in a conversation that Google would not give."""
    scene = evidence.scenes.get(id_)
    return Extra.TOOL_RESPONSES in evidence.gaps and bool(scene and scene.tools and not scene.is_read)


def _is_down(scene: Scene | None) -> bool:
    return bool(scene and scene.errors and scene.errors[0].is_outage)


def _whose(failing: Failing, example: Digest, pair: Pair, evidence: Evidence) -> tuple[Owner, str]:
    first, past = example.findings[0], failing.past
    explained = bool(failing.leads) and failing.leads[0].likely
    if first.cause is Cause.EXECUTION_ERROR:
        return "platform", BROKE
    if failing.error and failing.error.is_outage and not failing.leads:
        return "platform", _OUTAGE
    if first.unjudged:
        return "test", "Its expectation cannot be judged."
    # A tool that the agent called was there at the time, whatever became of it later.
    was_called = first.cause in (Cause.WRONG_TOOL_ARGUMENTS, Cause.TOOL_CALLED_ON_OTHER_TURN)
    if first.wanted and not was_called and evidence.results.context.index.is_gone(first.wanted[0]):
        if explained:
            return "agent", _EXPLAINED
        return "test", "It expects a tool or agent that the app no longer has."
    if _same_reply_passed(example, pair, evidence):
        return "test", "The same reply both passed and failed."
    change = _change_to_the_test(past, pair, evidence)
    if explained:
        if change == "differs":
            return "unclear", "Both the test and the app were edited."
        return "agent", _EXPLAINED
    if failing.error:
        also = ", and an edit may explain that" if failing.leads else ""
        return "unclear", f"A tool answered with an error{also}."
    if change == "differs" or (change == "updated" and not failing.leads):
        return "test", "The test was edited since it last passed, and no edit to the app explains it."
    if failing.leads:
        also = " The test was updated too." if change == "updated" else ""
        return "unclear", _MAY_EXPLAIN + also
    if past.status == "flaky":
        return "unclear", _WAVERS
    if not past.last_good:
        if Extra.EARLIER_RUNS in evidence.gaps:
            return "unclear", "The earlier runs are not known."
        return "unclear", _NOT_UP_TO_THE_BASELINE if evidence.has_named_baseline else _NEVER_PASSED
    if not (failing.edits and (failing.edits.are_whole or failing.edits.parts)):
        return "unclear", "The edits to the app are not known."
    if not failing.edits.are_whole:
        return "unclear", "None of the edits that are known explains it, but there may be others."
    if change == "saved again":
        return "unclear", "No edit to the app explains it, and the test has been saved again since it passed."
    if failing.edits.parts:
        return (
            "unclear",
            "No edit explains it plainly: read the diff. The model, a backend or the judge may have drifted.",
        )
    return "unclear", "No edit explains it: the model, a backend or the judge may have drifted."


def _same_reply_passed(example: Digest, pair: Pair, evidence: Evidence) -> bool:
    first = example.findings[0]
    if first.cause is not Cause.RESPONSE_MISMATCH or not first.turn or not first.observed:
        return False
    sides = zip((evidence.lineage.baseline, evidence.results), pair, strict=True)
    turn = slice(first.turn - 1, first.turn)
    return any(
        (other.script, other.thresholds, other.replies[turn])
        == (example.script, example.thresholds, example.replies[turn])
        for side, id_ in sides
        for other in (side.by_evaluation.get(id_, ()) if side else ())
        if other.verdict == "pass"
    )


def _change_to_the_test(past: Past, pair: Pair, evidence: Evidence) -> TestChange:
    good, bad, match, results = past.last_good, past.first_bad, evidence.lineage.match, evidence.results
    if not (good and bad):
        return ""
    evaluation = results.context.evaluation(pair.after)
    updated = chronological(evaluation.update_time if evaluation else "")
    if match and good.name == match.baseline.run.name:
        if pair.before and match.is_seen_to_differ(pair):
            return "differs"
        if match.definitions_of(pair):
            return ""
        if match.was_updated_between(pair):
            return "updated"
    elif pair.after in good.tallies and good.started < updated <= bad.started:
        return "updated"
    return "saved again" if updated > good.started else ""
