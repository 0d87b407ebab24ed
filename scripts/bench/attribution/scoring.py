"""How a reply compares with a case's label."""

import re
from dataclasses import dataclass

from ces_mcp.models.base import Json
from scripts.bench.attribution.cases import Case
from scripts.bench.attribution.labels import Label


@dataclass(frozen=True)
class Score:
    case: Case
    label: Label
    reply: Json

    @property
    def problems(self) -> list[Json]:
        return self.reply.get("problems", [])

    @property
    def problem(self) -> Json:
        """That of the scored failure. A long list of evaluations is cut, and may have lost it."""
        holding = (each for name in self.case.fails for each in self.problems if name in each["evaluations"])
        return next(holding, {})

    @property
    def first(self) -> bool:
        return any(map(self.label.is_in, self.problem.get("suspects", [])[:1]))

    @property
    def shown(self) -> bool:
        hunks = [*self.problem.get("suspects", []), *by_file(self.reply.get("diff", ""))]
        return any(map(self.label.is_in, hunks))

    @property
    def likely(self) -> list[Json]:
        """Of every problem, since all the failures of a case have one cause."""
        suspects = (suspect for problem in self.problems for suspect in problem.get("suspects", []))
        return [suspect for suspect in suspects if suspect["confidence"] == "likely"]

    @property
    def wrong_likely(self) -> bool:
        return not all(map(self.label.is_in, self.likely))

    @property
    def right(self) -> bool:
        if self.case.cause:
            return self.first and not self.wrong_likely
        return bool(self.problem) and not self.likely and (not self.case.outage or self._is_an_outage)

    @property
    def _is_an_outage(self) -> bool:
        problem = self.problem
        return (
            problem.get("evaluationCount", len(problem["evaluations"])) == len(self.case.fails)
            and len(self.problems) == 1
            and problem["fix"] == "platform"
            and self.case.outage in problem["example"].get("toolError", "")
            and all(step.get("tool") != "accept_evaluation_result" for step in self.reply.get("next", []))
        )


def by_file(diff: str) -> list[Json]:
    """What a unified diff removes from each file and adds to it, in the shape of suspects."""
    found = [{"removed": "", "added": ""}]
    for line in diff.splitlines():
        if header := re.match(r"(?:---|\+\+\+) (?:[ab]/)?(\S+)", line):
            if header[1] != "/dev/null":
                found.append({"path": header[1], "removed": "", "added": ""})
        elif side := {"-": "removed", "+": "added"}.get(line[:1]):
            found[-1][side] += f" {line[1:]}"
    return found
