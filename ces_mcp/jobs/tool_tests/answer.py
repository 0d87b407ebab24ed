"""What a run of tool tests answers."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from ces_mcp.domain.answer import EXIT_FAILED, Answer, clip_pair
from ces_mcp.domain.tool_checks import ReplyPart
from ces_mcp.models.base import Report
from ces_mcp.sources.folder.problems import FileProblem, Skipped
from ces_mcp.wording import as_json, clip

ToolTestStatus = Literal["failed", "error", "not_run", "passed"]
"""Worst first. A test has an `error` if Google did not give the tool's answer."""
_EXIT_ERROR = 2


class FailedCheck(Report):
    line: int
    part: ReplyPart
    path: str
    operator: str
    expected: Any
    observed: Any
    matched: bool = True
    """False if nothing is at the path, which counts as null."""

    @property
    def subject(self) -> str:
        return self.path if self.part == "response" else f"variables {self.path}"

    @property
    def wanted(self) -> str:
        words = self.operator.replace("_", " ")
        return words if self.operator.startswith("is_") else f"{words} {as_json(self.expected)}"

    @property
    def seen(self) -> str:
        if not self.matched:
            return "nothing at that path"
        is_measured = self.operator.startswith("length_") and isinstance(self.observed, list | dict)
        return (f"length {len(self.observed)}: " if is_measured else "") + as_json(self.observed)

    def clipped(self, limit: int) -> Self:
        expected, observed = clip_pair(self.expected, self.observed, limit)
        return self.model_copy(update={"expected": expected, "observed": observed})


class ToolTestResult(Report):
    name: str
    tool: str
    status: ToolTestStatus
    file: str
    line: int
    failures: list[FailedCheck] = Field(default_factory=list)
    error: str = ""
    """Google's error or, of a test that failed, the one that the tool reported."""
    seconds: float = 0

    def lines(self, limit: int) -> list[str]:
        """Why it did not pass, each line beginning with its place."""
        checks = [
            f"{self.file}:{each.line}: {each.subject}: expected {clip(each.wanted, limit)}, observed "
            + clip(each.seen, limit)
            for each in self.failures
        ]
        told = f"the tool reported: {self.error}" if self.status == "failed" else self.error
        return [*checks, *([f"{self.file}:{self.line}: {clip(told, 2 * limit)}"] if self.error else [])]


class ToolTestRun(Answer):
    max_chars = 8000
    shares: ClassVar = {"tests": 1, "warnings": 0.25, "skipped": 0.25}

    headline: str
    app: str
    complete: bool
    """Whether every test that was asked for has been called."""
    passed: int
    failed: int
    errored: int
    not_run: int = 0
    skip: int = 0
    """What to give as `skip` to go on, without calling any tool a second time."""
    folders: list[str] = Field(default_factory=list)
    tests: list[ToolTestResult] = Field(default_factory=list)
    """The worst first."""
    warnings: list[FileProblem] = Field(default_factory=list)
    skipped: list[Skipped] = Field(default_factory=list)
    """The files of tests, perhaps of tools, that were not read."""

    @property
    def exit_code(self) -> int:
        return EXIT_FAILED if self.failed else _EXIT_ERROR if self.errored or self.not_run else 0

    def clippings(self) -> Iterator[Self]:
        for limit, most in ((600, 20), (160, 5)):
            tests = [
                each.model_copy(
                    update={
                        "failures": [check.clipped(limit) for check in each.failures[:most]],
                        "error": clip(each.error, 2 * limit),
                    }
                )
                for each in self.tests
            ]
            yield self.model_copy(update={"tests": tests})
