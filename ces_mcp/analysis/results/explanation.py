"""One result, with the words that it does not hold: the user's, and the evaluation's name."""

from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field

from ces_mcp.analysis.results.examination import examine
from ces_mcp.analysis.results.findings import Cause, Finding, Note, NoteKind
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.results.result import Action, Result, Turn, Verdict
from ces_mcp.models.base import Report
from ces_mcp.wording import MAX_LABEL, clip, label_for, sentences

MAX_TEXT = 400
MAX_LINE = 160
MAX_SUMMARY = 2000
LAST_LINES = 5
_VERBS = {Action.TOOL_CALL: "called", Action.TRANSFER: "transferred to"}


class TranscriptLine(Report):
    turn: int
    user: str = ""
    platform: str = ""
    actions: list[str] = Field(default_factory=list)
    agent: str = ""

    @classmethod
    def of(cls, turn: Turn) -> "TranscriptLine":
        done = ((_VERBS.get(check.action), check.observed) for check in turn.checks)
        actions = [f"{verb} {act.subject.label}" for verb, act in done if verb and act]
        return cls(turn=turn.number, user=turn.user, platform=turn.platform, actions=actions, agent=turn.said)


class Rubric(Report):
    """A rubric's score has no threshold, and never counts."""

    rubric: str
    score: float | None = None
    reason: str = ""


class Explanation(Answer):
    max_chars = 5500
    shares: ClassVar = {"findings": 1, "notes": 0.5, "rubrics": 0.25}

    verdict: Verdict
    evaluation: str
    findings: list[Finding] = Field(default_factory=list)
    diagnostic_summary: str = ""
    """Google's own account of the failure, written by a model."""
    notes: list[Note] = Field(default_factory=list)
    lacking: list[str] = Field(default_factory=list)
    task: str = ""
    persona: str = ""
    transcript: list[TranscriptLine] = Field(default_factory=list)
    """Only a scenario that failed has a transcript, since it has no script to say how the conversation went."""
    rubrics: list[Rubric] = Field(default_factory=list)
    turn_count: int = 0
    app_version: str = ""
    result: str
    run: str = ""
    conversation: str = ""
    """The conversation that holds the first finding."""

    def clippings(self) -> Iterator[Self]:
        # A conversation goes wrong at its end, so that is kept.
        lines = [
            TranscriptLine(
                turn=n.turn,
                user=clip(n.user, MAX_LINE),
                platform=clip(n.platform, MAX_LINE),
                actions=n.actions[:5],
                agent=clip(n.agent, MAX_LINE),
            )
            for n in self.transcript[-LAST_LINES:]
        ]
        shorter = {
            "findings": [finding.clipped(MAX_TEXT) for finding in self.findings],
            "diagnostic_summary": clip(self.diagnostic_summary, 2 * MAX_TEXT),
            "notes": [note.clipped(MAX_LINE) for note in self.notes],
            "task": clip(self.task, MAX_TEXT),
            "transcript": lines,
            "rubrics": [
                Rubric(rubric=clip(r.rubric, MAX_LINE), score=r.score, reason=clip(r.reason, MAX_LINE))
                for r in self.rubrics
            ],
            "left_out": {"transcript": len(self.transcript) - len(lines)},
        }
        yield self.model_copy(update=shorter)


def explain(result: Result, label: str = "", *, deleted: bool = False) -> Explanation:
    """`label` is the evaluation's display name, and `deleted` whether it is known to be gone."""
    findings, notes = examine(result)
    scenario = result.scenario
    first = findings[0].turn if findings else None
    holder = scenario.whole if scenario else result.turns[(first or 1) - 1] if result.turns else None
    return Explanation(
        verdict=result.verdict,
        evaluation=label_for(label, result.evaluation_id),
        findings=findings,
        diagnostic_summary=clip(result.diagnostic_summary, MAX_SUMMARY),
        notes=_changed(result, findings, label, deleted) + notes,
        lacking=["The result is not finished: ask again later."] if result.verdict == "pending" else [],
        task=scenario.task if scenario else "",
        persona=clip(result.persona, MAX_LABEL),
        transcript=[TranscriptLine.of(turn) for turn in result.turns if scenario and turn.recorded],
        rubrics=[
            Rubric(rubric=rubric, score=judged.score, reason=judged.reason)
            for rubric, judged in (scenario.rubrics if scenario else ())
        ],
        turn_count=len(result.replayed),
        app_version=result.version,
        result=result.name,
        run=result.run,
        conversation=holder.conversation if holder else "",
    )


def unclear_turns(result: Result, findings: list[Finding]) -> set[int]:
    """The failed turns of a golden of which only the conversation can tell what was said or set."""
    return {
        finding.turn
        for finding in findings
        if finding.turn
        and (
            result.evaluation_updated
            or not finding.user_input
            or finding.cause is Cause.VARIABLES_MISMATCH
            or (finding.cause in (Cause.HALLUCINATION, Cause.RESPONSE_MISMATCH) and not finding.observed)
        )
    }


def _changed(result: Result, findings: list[Finding], label: str, deleted: bool) -> list[Note]:
    if deleted:
        reason = f"The evaluation has been deleted{'' if label else ', so it is shown by its id'}."
    elif not result.evaluation_updated:
        return []
    elif result.replayed and not result.golden_holds:
        reason = "The evaluation was edited after this run, and now expects something else. Run it again."
    else:
        failed = {finding.turn for finding in findings}
        scripted = any(turn.user and not turn.recorded for turn in result.replayed if turn.number in failed)
        reason = sentences(
            "The evaluation was updated after this run. This is how it was judged then.",
            "The user's words are as the golden has them now." if scripted else "",
        )
    return [Note(kind=NoteKind.EVALUATION_CHANGED, reason=reason)]
