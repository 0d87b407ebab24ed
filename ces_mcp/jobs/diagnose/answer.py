"""The shape of a diagnosis, and how it is kept short."""

import shlex
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.runs.lineage import Onset
from ces_mcp.analysis.runs.run_results import RunLabel
from ces_mcp.analysis.runs.summary import Counts
from ces_mcp.domain.answer import Answer, clip_pair
from ces_mcp.errors import in_short
from ces_mcp.jobs.diagnose.problems import Owner
from ces_mcp.models.base import Json, Report
from ces_mcp.wording import clip

# Below this length of text, a problem keeps only what cannot be had from the rest of it.
_ROOMY = 150


class Example(Report):
    """A failure of the problem's first evaluation."""

    turn: int | None = None
    user_input: str = ""
    expected: Any = None
    observed: Any = None
    reason: str = ""
    diagnostic_summary: str = ""
    result: str = ""

    def clipped(self, limit: int) -> Self:
        expected, observed = clip_pair(self.expected, self.observed, limit)
        shorter = {"expected": expected, "observed": observed, "user_input": clip(self.user_input, limit)}
        shorter |= {
            "reason": clip(self.reason, limit * 3 // 2),
            "diagnostic_summary": clip(self.diagnostic_summary, limit),
        }
        if limit < _ROOMY:
            speaks_for_itself = expected is not None and observed is not None
            shorter |= {
                "result": "",
                "diagnostic_summary": "",
                "reason": "" if speaks_for_itself else shorter["reason"],
            }
        return self.model_copy(update=shorter)


class Suspect(Report):
    id: str
    """Of the changelog's entry."""
    edited: str
    author: str = ""
    create_time: str = ""
    removed: str = ""
    added: str = ""
    confidence: Literal["likely", "possible"]
    why: str

    def clipped(self, limit: int) -> Self:
        removed, added = clip_pair(self.removed, self.added, limit)
        when = self.create_time if limit >= _ROOMY else ""
        return self.model_copy(
            update={"removed": removed, "added": added, "create_time": when, "why": clip(self.why, 200)}
        )


class Problem(Report):
    cause: Cause
    subject: str = ""
    evaluations: list[str]
    evaluation_count: int | None = None
    """Given where `evaluations` is cut."""
    status: Onset
    since: str = ""
    fix: Owner
    reason: str
    example: Example
    suspects: list[Suspect] = Field(default_factory=list)

    evaluation_ids: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)

    @property
    def main_suspects(self) -> list[Suspect]:
        """Once an edit explains a problem, the others are hardly worth a look."""
        return self.suspects[:1] if self.fix == "agent" else self.suspects

    def clipped(self, limit: int) -> Self:
        most = 10 if limit >= _ROOMY else 3
        settled = limit < _ROOMY and self.suspects and self.suspects[0].confidence == "likely"
        suspects = self.suspects[: 1 if settled or limit < 60 else 2 if limit < _ROOMY else None]
        shorter = {
            "evaluations": self.evaluations[:most],
            "evaluation_count": len(self.evaluations) if len(self.evaluations) > most else None,
            "example": self.example.clipped(limit),
            "suspects": [suspect.clipped(limit * 3 // 2) for suspect in suspects],
        }
        return self.model_copy(update=shorter)


class Oddity(Report):
    """Something that passed, but looks wrong."""

    kind: str
    subject: str
    """The evaluation, or the tool that slowed."""
    turn: int | None = None
    detail: str


class NextStep(Report):
    tool: str = ""
    arguments: Json = Field(default_factory=dict)
    command: str = ""
    """For a step that takes too long for a tool."""
    why: str

    @classmethod
    def explain(cls, problems: list[Problem]) -> "NextStep":
        unclear = next((problem for problem in problems if problem.fix == "unclear"), problems[0])
        arguments, why = {"name": unclear.example.result}, f"See {unclear.evaluations[0]} in detail."
        return cls(tool="explain_evaluation_result", arguments=arguments, why=why)

    @classmethod
    def bisect(cls, evaluation: str) -> "NextStep":
        command = shlex.join(["ces-mcp", "bisect", evaluation, "--allow-write"])
        return cls(command=command, why="Find the first saved version that fails.")


class Diagnosis(Answer):
    max_chars = 8000
    shares: ClassVar = {"problems": 1, "looks_wrong": 0.3, "fixed": 1, "lacking": 0.5, "warnings": 0.5}

    headline: str
    since_then: str = ""
    """If no run was named: what runs of a few tests have shown since this one."""
    counts: Counts
    complete: bool
    problems: list[Problem] = Field(default_factory=list)
    looks_wrong: list[Oddity] = Field(default_factory=list)
    fixed: list[str] = Field(default_factory=list)
    next: list[NextStep] = Field(default_factory=list)
    run: RunLabel
    baseline: RunLabel | None = None
    warnings: list[str] = Field(default_factory=list)
    lacking: list[str] = Field(default_factory=list)
    snapshot: SkipJsonSchema[str] = Field(default="", exclude=True)
    """The file that it was read from, if any."""
    is_sample: SkipJsonSchema[bool] = Field(default=False, exclude=True)

    def clippings(self) -> Iterator[Self]:
        for limit in (300, _ROOMY, 99, 80, 64, 50, 40):
            shorter: dict[str, object] = {
                "problems": [problem.clipped(limit) for problem in self.problems],
                "warnings": list(map(in_short, self.warnings)),
                "lacking": [in_short(line, 500) for line in self.lacking],
            }
            if limit < _ROOMY:
                shorter |= {side: _briefly(getattr(self, side)) for side in ("run", "baseline")}
            yield self.model_copy(update=shorter)


def _briefly(run: RunLabel | None) -> RunLabel | None:
    return run and RunLabel(name=run.name, app_version=run.app_version)
