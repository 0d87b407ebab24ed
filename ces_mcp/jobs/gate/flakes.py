"""The failures that a gate does not count: those that a retry undid, and dips in a flaky evaluation."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.runs.run import RunCounts, Tally
from ces_mcp.jobs.gate.tolerance import Tolerance
from ces_mcp.models.base import Report


class Flake(Report):
    evaluation: str
    evaluation_id: str
    passed: str
    """Passed of judged in the run itself, such as 3/5, or "error" if it had no verdict."""
    retry: int | None = None
    """The retry that excused it, from 1."""
    passed_on_retry: str = ""
    """How often, unless every time."""
    earlier: str = ""
    """For a dip, how often it passed in the best of the recent runs."""

    results: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    has_failed: SkipJsonSchema[bool] = Field(default=True, exclude=True)
    """If not, it only errored."""

    @property
    def excuse(self) -> str:
        if not self.retry:
            return f"{self.earlier} to {self.passed} is within chance"
        return " ".join(filter(None, ("passed", self.passed_on_retry, f"on retry {self.retry}")))


def tally_in(retry: RunResults, id_: str) -> Tally:
    """A result that was skipped or cancelled is as good as an error."""
    tally = retry.tallies[id_]
    return tally._replace(errored=len(retry.by_evaluation.get(id_, ())) - tally.judged)


def after_retries(
    results: RunResults, retries: Sequence[RunResults], tolerance: Tolerance
) -> tuple[RunResults, list[Flake]]:
    """Returns the results that count, and the evaluations that a retry excused.

    A retry stands in for an evaluation if it excused it, or if it failed what had only errored.
    """
    counted, flakes = dict(results.by_evaluation), []
    for number, retry in enumerate(retries, 1):
        for id_ in sorted(retry.by_evaluation.keys() & counted.keys()):
            tally, own = tally_in(retry, id_), retry.by_evaluation[id_]
            # A longer retry must not give its test more weight in the pass rate.
            most = len(results.by_evaluation[id_]) if tolerance.repeats(number) else len(own)
            if tolerance.excuses(id_, tally):
                flake = _flake(results, id_, ("fail", "error"))
                flake.retry, flake.passed_on_retry = number, "" if tally.is_clean else str(tally)
                flakes.append(flake)
                counted[id_] = own[:most]
            elif tally.failed and not results.tallies[id_].failed:
                counted[id_] = sorted(own, key=_has_not_failed)[:most]
    digests = [digest for own in counted.values() for digest in own]
    # Google's counts are those of the first attempt, so they are dropped.
    run = replace(results.run, progress=RunCounts())
    return RunResults(run, digests, results.context), flakes


def _has_not_failed(digest: Digest) -> bool:
    return digest.verdict != "fail"


def dips(results: RunResults, tolerance: Tolerance, excused: Collection[Flake]) -> list[Flake]:
    """Of the first attempt, apart from those that are `excused` already."""
    ids = (tolerance.dips.keys() & results.by_evaluation.keys()) - {flake.evaluation_id for flake in excused}
    return [
        _flake(results, id_, ("fail",)).model_copy(update={"earlier": str(tolerance.dips[id_])})
        for id_ in sorted(ids)
    ]


def _flake(results: RunResults, id_: str, verdicts: Collection[str]) -> Flake:
    tally = results.tallies[id_]
    return Flake(
        evaluation=results.label(id_),
        evaluation_id=id_,
        passed=str(tally) if tally.judged else "error",
        results=tuple(digest.name for digest in results.by_evaluation[id_] if digest.verdict in verdicts),
        has_failed=tally.failed > 0,
    )
