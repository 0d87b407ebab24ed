"""What a run must meet to pass the gate, and which failures a team has said that it knows of."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from ces_mcp.analysis.decision import GateCheck
from ces_mcp.analysis.results.findings import NoteKind
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.known_failure import TAG, excused_until, is_excused, known_failure_tags
from ces_mcp.models.base import Report
from ces_mcp.wording import sentences, some

Standing = Literal["excused", "passes", "expired", "misdated", "must_pass"]

_STANDINGS: dict[Standing, str] = {
    "excused": "Excused as known to fail",
    "passes": f"Tagged {TAG}, but now passing, so the tag can go",
    "expired": "No longer excused, as the tag's day has passed",
    "misdated": f"Not excused, as the tag is neither {TAG} nor {TAG}:YYYY-MM-DD",
    "must_pass": "Not excused, as another tag says that it must pass",
}


@dataclass(frozen=True)
class Rules:
    min_pass_rate: float | None = None
    max_errors: int = 0
    must_pass_tags: tuple[str, ...] = ()
    max_p90: float | None = None
    needs_baseline: bool = False
    baseline_excuses: bool = False
    """Whether a failure is excused because the baseline had it too."""
    same_tests: bool = False
    min_coverage: float | None = None
    fail_on: tuple[NoteKind, ...] = ()

    def excuses(self, evaluation: Evaluation | None) -> bool:
        tags = evaluation.tags if evaluation else ()
        return is_excused(tags) and set(tags).isdisjoint(self.must_pass_tags)


class KnownFailure(Report):
    """An evaluation of the run that has the tag."""

    evaluation: str
    evaluation_id: str
    tag: str
    standing: Standing
    passed: str
    """Passed of judged, such as 3/5, or "error" if it had no verdict."""

    @property
    def meaning(self) -> str:
        return _STANDINGS[self.standing]


def known_failures(results: RunResults, rules: Rules) -> list[KnownFailure]:
    found = []
    for id_, tally in results.tallies.items():
        evaluation = results.context.evaluation(id_)
        if not (tags := known_failure_tags(evaluation.tags if evaluation else ())):
            continue
        standing: Standing
        if tally.passed and tally.is_clean:
            standing = "passes"
        elif is_excused(tags):
            standing = "excused" if rules.excuses(evaluation) else "must_pass"
        else:
            standing = "expired" if excused_until(tags) > date.min else "misdated"
        found.append(
            KnownFailure(
                evaluation=results.label(id_),
                evaluation_id=id_,
                tag=max(tags, key=lambda tag: excused_until([tag])),
                standing=standing,
                passed=str(tally) if tally.judged else "error",
            )
        )
    return sorted(found, key=lambda each: each.evaluation)


def note_on(known: list[KnownFailure]) -> GateCheck:
    groups = {words: [e.evaluation for e in known if e.standing == key] for key, words in _STANDINGS.items()}
    return GateCheck.noted(
        "Known failures", sentences(*(f"{words}: {some(own, 20)}." for words, own in groups.items() if own))
    )
