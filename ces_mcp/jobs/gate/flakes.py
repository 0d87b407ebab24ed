"""The failures that a gate does not count: those that a retry undid, and dips in a flaky evaluation."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.runs.lineage import Lineage
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.runs.standing import SETTLED, SIGNIFICANCE, fisher_exact
from ces_mcp.domain.runs.run import RunCounts, Tally
from ces_mcp.domain.runs.timeline import wavers
from ces_mcp.models.base import Report


class Flake(Report):
    evaluation: str
    evaluation_id: str
    passed: str
    """Passed of judged in the run itself, such as 3/5, or "error" if it had no verdict."""
    retry: int | None = None
    """The retry in which it passed, from 1."""
    earlier: str = ""
    """For a dip, how often it passed in the best of the recent runs."""

    results: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)

    @property
    def excuse(self) -> str:
        return (
            f"passed on retry {self.retry}"
            if self.retry
            else f"{self.earlier} to {self.passed} is within chance"
        )


def after_retries(results: RunResults, retries: Sequence[RunResults]) -> tuple[RunResults, list[Flake]]:
    """Returns the results that count, and the evaluations that passed on a retry.

    A retry stands in for an evaluation if every repeat passed, or if it failed what had only errored.
    """
    counted, flakes = dict(results.by_evaluation), []
    for number, retry in enumerate(retries, 1):
        for id_ in sorted(retry.by_evaluation.keys() & counted.keys()):
            verdicts = {digest.verdict for digest in retry.by_evaluation[id_]}
            if verdicts == {"pass"}:
                flakes.append(_flake(results, id_, results.tallies[id_], retry=number))
            if verdicts == {"pass"} or ("fail" in verdicts and not results.tallies[id_].failed):
                counted[id_] = retry.by_evaluation[id_]
    digests = [digest for own in counted.values() for digest in own]
    # Google's counts are those of the first attempt, so they are dropped.
    run = replace(results.run, progress=RunCounts())
    return RunResults(run, digests, results.context), flakes


def dips(lineage: Lineage, never: Collection[str] = ()) -> list[Flake]:
    """The evaluations that were flaky of late, still passed at least once, and fell by no more than chance.

    The fall is from the best of the recent runs, so that a regression does not become the next run's standard.
    """
    found = []
    for id_, (*before, now) in sorted(lineage.cells.items()):
        judged = [cell for cell in before if cell.tally.judged and cell.run.setup.matches(now.run.setup)]
        if id_ not in never and now.status == "flaky" and wavers(judged[-SETTLED:]):
            was = max((cell.tally for cell in judged), key=lambda own: (own.passed / own.judged, own.judged))
            fell = now.tally.passed * was.judged < was.passed * now.tally.judged
            chance = fisher_exact(was.passed, was.failed, now.tally.passed, now.tally.failed)
            if not fell or chance >= SIGNIFICANCE:
                found.append(_flake(lineage.results, id_, now.tally, earlier=str(was)))
    return found


def _flake(results: RunResults, id_: str, tally: Tally, retry: int | None = None, earlier: str = "") -> Flake:
    excused = ("fail", "error") if retry else ("fail",)
    return Flake(
        evaluation=results.label(id_),
        evaluation_id=id_,
        passed=str(tally) if tally.judged else "error",
        retry=retry,
        earlier=earlier,
        results=tuple(d.name for d in results.by_evaluation[id_] if d.verdict in excused),
    )
