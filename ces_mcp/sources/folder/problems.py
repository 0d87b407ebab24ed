"""What is wrong in a folder, and what in it was passed over."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Report
from ces_mcp.wording import counted

FileSeverity = Literal["error", "warning"]
Holding = Literal["tests", "simulations", "tool-tests", "callback tests", "other", "nothing of ours"]
"""What a file that was skipped holds, the most notable first."""
_MOST_IN_A_MESSAGE = 8


class FileProblem(Report):
    severity: FileSeverity
    file: str
    line: int = 0
    path: str = ""
    message: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.place, self.path, self.message)))


class Skipped(Report):
    file: str
    reason: str
    holds: SkipJsonSchema[Holding] = Field(default="other", exclude=True)

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"

    @property
    def as_a_warning(self) -> str:
        return f"{self.file} was skipped: {self.reason}"


def in_order(problems: Iterable[FileProblem]) -> list[FileProblem]:
    """Returns each problem once, errors first. What conversations share would be reported for each."""
    distinct = {str(problem): problem for problem in problems}.values()
    return sorted(distinct, key=lambda problem: (problem.severity, problem.file, problem.line))


def refuse_errors(problems: Iterable[FileProblem], consequence: str) -> None:
    errors = [str(problem) for problem in in_order(problems) if problem.severity == "error"]
    if errors:
        heading = f"The folder has {counted(len(errors), 'error')}, so {consequence}."
        if len(errors) > _MOST_IN_A_MESSAGE:
            errors[_MOST_IN_A_MESSAGE:] = ["`ces-mcp suite check` (check_suite) lists the rest."]
        raise ArgumentError("\n".join([heading, *errors]))
