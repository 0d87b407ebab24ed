"""A gate's answer, and the checks that it rests on."""

from collections.abc import Iterable
from typing import Literal, Self

from ces_mcp.models.base import Report

Outcome = Literal["pass", "fail", "inconclusive"]

_GRAVEST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "pass")


class GateCheck(Report):
    name: str
    outcome: Outcome | Literal["noted"]
    """What is only noted decides nothing, and has earned no tick."""
    reason: str

    @classmethod
    def passed(cls, name: str, reason: str) -> Self:
        return cls(name=name, outcome="pass", reason=reason)

    @classmethod
    def failed(cls, name: str, reason: str) -> Self:
        return cls(name=name, outcome="fail", reason=reason)

    @classmethod
    def passed_if(cls, name: str, holds: bool, reason: str) -> Self:
        return cls.passed(name, reason) if holds else cls.failed(name, reason)

    @classmethod
    def unknown(cls, name: str, reason: str) -> Self:
        return cls(name=name, outcome="inconclusive", reason=reason.strip())

    @classmethod
    def noted(cls, name: str, reason: str) -> Self:
        return cls(name=name, outcome="noted", reason=reason)

    @classmethod
    def tolerated(cls, errors: int, most: int, what: str) -> Self:
        """An error says nothing about what was tested, so too many are no failure."""
        return (cls.passed if errors <= most else cls.unknown)("Errors", f"{what}; {most or 'none'} allowed.")


class Decision(Report):
    outcome: Outcome
    reason: str
    """Of the checks that have the outcome, and then of what was noted."""
    checks: list[GateCheck]

    @classmethod
    def of(cls, checks: Iterable[GateCheck]) -> "Decision":
        made = list(checks)
        present = {check.outcome for check in made}
        outcome: Outcome = next((each for each in _GRAVEST_FIRST if each in present), "inconclusive")
        reason = " ".join(
            check.reason for kind in (outcome, "noted") for check in made if check.outcome == kind
        )
        return cls(outcome=outcome, reason=reason or "Nothing was checked.", checks=made)

    @property
    def headline(self) -> str:
        reasons = (check.reason for check in self.checks if check.outcome == self.outcome)
        return " ".join([f"{HEADLINES[self.outcome]}.", *reasons])


HEADLINES = {"pass": "Passed", "fail": "Failed", "inconclusive": "Inconclusive"}


SIGNS = {"pass": "✓", "fail": "✗", "inconclusive": "?", "noted": "•"}
