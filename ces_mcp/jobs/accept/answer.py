"""What `accept` answers."""

from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field

from ces_mcp.analysis.edits.definitions import DefinitionEdit
from ces_mcp.analysis.results.findings import Finding
from ces_mcp.domain.answer import EXIT_FAILED, Answer
from ces_mcp.models.base import Report

MAX_TEXT = 300


class Acceptance(Answer):
    max_chars = 5000
    shares: ClassVar = {"edits": 1, "still_failing": 0.5}

    headline: str
    evaluation: str
    written: bool
    loosened: bool = False
    """Whether an edit takes away something that the golden checked."""
    edits: list[DefinitionEdit] = Field(default_factory=list)
    still_failing: list[Finding] = Field(default_factory=list)
    """What accepting cannot change, such as a custom expectation, or was not asked to."""
    file: str = ""
    result: str

    def clippings(self) -> Iterator[Self]:
        edits = [edit.clipped(MAX_TEXT) for edit in self.edits]
        findings = [finding.clipped(MAX_TEXT // 2) for finding in self.still_failing]
        yield self.model_copy(update={"edits": edits, "still_failing": findings})


class RefusedResult(Report):
    name: str
    reason: str


class Acceptances(Answer):
    accepted: list[Acceptance]
    refused: list[RefusedResult] = Field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return EXIT_FAILED if self.refused else 0
