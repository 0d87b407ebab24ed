"""What a bisection answers."""

from typing import Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.analysis.edits.changes import AppChange
from ces_mcp.domain.answer import EXIT_UNDECIDED, Answer
from ces_mcp.models.base import Report


class Version(Report):
    name: str = ""
    """Empty for the draft."""
    display_name: str
    create_time: str = ""

    @property
    def id(self) -> str:
        return names.id_of(self.name)

    def __str__(self) -> str:
        """Display names repeat, so the id goes with it."""
        return self.display_name if self.id in ("", self.display_name) else f"{self.display_name} ({self.id})"


class Trial(Report):
    version: Version
    outcome: Literal["good", "bad", "mixed", "no_verdict"]
    passed: str
    detail: str = ""
    run: str = ""


class Bisection(Answer):
    outcome: Literal["found", "outside_the_app", "not_reproduced", "mixed", "inconclusive"]
    reason: str
    evaluation: str
    first_bad: Version | None = None
    last_good: Version | None = None
    changes: list[AppChange] = Field(default_factory=list)
    """The edits between those two, the suspects first."""
    trials: list[Trial]

    @property
    def exit_code(self) -> int:
        return 0 if self.outcome in ("found", "outside_the_app") else EXIT_UNDECIDED
