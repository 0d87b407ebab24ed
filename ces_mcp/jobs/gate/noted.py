"""The notes that `--fail-on` makes count."""

from collections.abc import Collection, Iterable, Iterator

from ces_mcp.analysis.decision import GateCheck
from ces_mcp.analysis.results.findings import Note, NoteKind, detail
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.models.base import Report
from ces_mcp.wording import counted, first_clauses, titled

_MOST_NAMED = 3


class FailingNote(Report):
    kind: NoteKind
    evaluation: str
    turn: int | None = None
    detail: str
    result: str

    def __str__(self) -> str:
        return f"{self.evaluation}{f', turn {self.turn}' if self.turn else ''}: {self.detail}"


def failing_notes(attempts: Iterable[RunResults], rules: Rules) -> list[FailingNote]:
    """Those of a retry count too, and no retry excuses one."""
    return [
        FailingNote(
            kind=note.kind,
            evaluation=results.label(id_),
            turn=note.turn,
            detail=detail(note, 200),
            result=digest.name,
        )
        for results in attempts
        for id_, digests in results.by_evaluation.items()
        if rules.fail_on and not rules.excuses(results.context.evaluation(id_))
        for digest in digests
        for note in (*digest.notes, *_changed(results, id_))
        if note.kind in rules.fail_on
    ]


def _changed(results: RunResults, id_: str) -> Iterator[Note]:
    """A digest is of the result alone, so it lacks this note."""
    if results.context.is_deleted(id_) or results.context.was_updated_since(id_, results.run):
        yield Note(
            kind=NoteKind.EVALUATION_CHANGED, reason="The evaluation was updated or deleted after the run."
        )


def note_checks(notes: Collection[FailingNote], results: RunResults, rules: Rules) -> Iterator[GateCheck]:
    for kind in rules.fail_on:
        if own := [note for note in notes if note.kind is kind]:
            lines = list(dict.fromkeys(str(note).removesuffix(".") for note in own))
            have = counted(len({note.evaluation for note in own}), "evaluation")
            yield GateCheck.failed(
                titled(kind), f"{titled(kind)} in {have}: {first_clauses(lines, _MOST_NAMED)}."
            )
        elif kind is NoteKind.EVALUATION_CHANGED and results.context.evaluations is None:
            yield GateCheck.unknown(
                titled(kind), "The evaluations could not be read, so they may have changed."
            )
        else:
            yield GateCheck.passed(titled(kind), f"No result has the note {kind}.")
