"""What the gate answers."""

from typing import NamedTuple

from pydantic import Field

from ces_mcp.analysis.decision import Decision
from ces_mcp.analysis.runs.summary import Summary
from ces_mcp.domain.answer import EXIT_FAILED, EXIT_UNDECIDED, Answer
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.gate.checks import Case
from ces_mcp.jobs.gate.edited_tests import EditedTest
from ces_mcp.jobs.gate.flakes import Flake
from ces_mcp.jobs.gate.noted import FailingNote
from ces_mcp.jobs.gate.rules import KnownFailure
from ces_mcp.jobs.report_page.outline import RunContent
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.jobs.tool_tests.answer import ToolTestRun


class GateResult(Decision, Answer):
    summary: Summary | SearchSummary | None = None
    """Of the run itself, whatever a retry then did."""
    tool_tests: ToolTestRun | None = None
    flaky: list[Flake] = Field(default_factory=list)
    """The evaluations whose failures were excused."""
    failing_notes: list[FailingNote] = Field(default_factory=list)
    """The notes of the kinds that --fail-on names."""
    known_failures: list[KnownFailure] = Field(default_factory=list)
    """Every evaluation of the run with the tag known-failure, whether or not that excused it."""
    retries: list[str] = Field(default_factory=list)
    """The names of the runs that retried the failures."""
    not_run: list[str] = Field(default_factory=list)
    """The evaluations of the baseline that were no part of the run."""
    edited: list[EditedTest] = Field(default_factory=list)
    """The tests that themselves changed since the baseline, or left the suite."""
    diagnosis: Diagnosis | None = None
    """Of the results that counted. It is made only for the Markdown."""
    snapshot: str = ""
    """The file, if the run was saved."""

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "fail": EXIT_FAILED, "inconclusive": EXIT_UNDECIDED}[self.outcome]


class Ruling(NamedTuple):
    """The answer, and what the gate's files show beside it."""

    result: GateResult
    case: Case | SearchEvidence
    """Of a run, this is the first attempt, whatever a retry then did."""
    origin: str
    page: RunContent | SearchEvidence | None = None
    lead: str = ""
    """What must be said before a count of failures, which alone would suggest another verdict."""
