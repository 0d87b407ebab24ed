"""One problem of a diagnosis, with its example and its suspect edits."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.results.causes import NOT_CALLED, NOT_EXPECTED
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.runs.lineage import Onset
from ces_mcp.domain.answer import clip_pair
from ces_mcp.jobs.diagnose.failures import PLAIN_REASONS, Owner
from ces_mcp.models.base import Report
from ces_mcp.wording import clip

_MOST_NAMED = 10


class Room(NamedTuple):
    """How much of each problem is shown."""

    words: int
    """The most characters of what was expected or observed. A reason and an edit get more."""
    suspects: int
    is_lean: bool = False
    """Whether what can be had from the rest of the reply, or from one more call, is left out."""


class Example(Report):
    """A failure of the problem's first evaluation."""

    turn: int | None = None
    user_input: str = ""
    expected: Any = None
    observed: Any = None
    reason: str = ""
    tool_error: str = ""
    """The tool that answered with an error before the failure, and that error."""
    diagnostic_summary: str = ""
    result: str = ""

    def within(self, room: Room) -> Self:
        expected, observed = clip_pair(self.expected, self.observed, room.words)
        shorter = {
            "expected": expected,
            "observed": observed,
            "user_input": clip(self.user_input, room.words),
            "reason": clip(self.reason, room.words * 3 // 2),
            "tool_error": clip(self.tool_error, room.words),
            "diagnostic_summary": clip(self.diagnostic_summary, room.words),
        }
        if room.is_lean:
            speaks_for_itself = None not in (expected, observed) or self.reason in (NOT_CALLED, NOT_EXPECTED)
            shorter |= {"result": "", "diagnostic_summary": ""} | (
                {"reason": ""} if speaks_for_itself else {}
            )
        return self.model_copy(update=shorter)


class Suspect(Report):
    id: str
    """Of the changelog's entry. If none shows the edit, it names the resource."""
    edited: str
    path: str
    line: int
    author: str = ""
    create_time: str = ""
    removed: str = ""
    added: str = ""
    context: str = ""
    """The heading or function that the edit lies in, and the lines on each side."""
    other_hunks: int = 0
    """How many other edits its resource has."""
    confidence: Literal["likely", "possible"]
    why: str

    def clipped(self, limit: int) -> Self:
        removed, added = clip_pair(self.removed, self.added, limit)
        return self.model_copy(update={"removed": removed, "added": added, "why": clip(self.why, 200)})

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def within(self, room: Room) -> Self:
        lean = {"create_time": "", "context": ""} if room.is_lean else {}
        return self.clipped(2 * room.words).model_copy(update=lean)


class Problem(Report):
    cause: Cause
    subject: str = ""
    evaluations: list[str]
    evaluation_count: int | None = None
    """Given where `evaluations` is cut."""
    status: Onset
    since: str = ""
    fix: Owner
    reason: str = ""
    example: Example
    suspects: list[Suspect] = Field(default_factory=list)

    evaluation_ids: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    is_stray: SkipJsonSchema[bool] = Field(default=False, exclude=True)
    """Whether it is an error that kept no evaluation from a verdict."""

    @property
    def main_suspects(self) -> list[Suspect]:
        """Once an edit explains a problem, the others are hardly worth a look."""
        return self.suspects[:1] if self.fix == "agent" else self.suspects

    def within(self, room: Room) -> Self:
        most = 3 if room.is_lean else _MOST_NAMED
        suspects = (self.main_suspects if room.is_lean else self.suspects)[: room.suspects]
        shorter = {
            "evaluations": self.evaluations[:most],
            "evaluation_count": len(self.evaluations) if len(self.evaluations) > most else None,
            "reason": "" if room.is_lean and self.reason in PLAIN_REASONS else self.reason,
            "example": self.example.within(room),
            "suspects": [suspect.within(room) for suspect in suspects],
        }
        return self.model_copy(update=shorter)
