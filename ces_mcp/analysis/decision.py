"""A gate's answer, and the checks that it rests on."""

from collections.abc import Iterable
from typing import Literal

from ces_mcp.models.base import Report

Outcome = Literal["pass", "fail", "inconclusive"]

_GRAVEST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "pass")


class GateCheck(Report):
    name: str
    outcome: Outcome | Literal["noted"]
    """What is only noted decides nothing, and has earned no tick."""
    reason: str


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


def held(name: str, holds: bool, reason: str) -> GateCheck:
    return GateCheck(name=name, outcome="pass" if holds else "fail", reason=reason)


def unknown(name: str, reason: str) -> GateCheck:
    return GateCheck(name=name, outcome="inconclusive", reason=reason.strip())


def noted(name: str, reason: str) -> GateCheck:
    return GateCheck(name=name, outcome="noted", reason=reason)


def tolerated(errors: int, most: int, what: str) -> GateCheck:
    """An error says nothing about what was tested, so too many are no failure."""
    reason = f"{what}; {most or 'none'} allowed."
    return GateCheck(name="Errors", outcome="pass" if errors <= most else "inconclusive", reason=reason)


HEADLINES = {"pass": "Passed", "fail": "Failed", "inconclusive": "Inconclusive"}


SIGNS = {"pass": "✓", "fail": "✗", "inconclusive": "?", "noted": "•"}
