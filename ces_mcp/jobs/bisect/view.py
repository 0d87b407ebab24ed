"""A bisection, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.jobs.bisect.answer import Bisection
from ces_mcp.jobs.compare.view import app_change
from ces_mcp.render.terminal import facts, plain, section, table

_OUTCOMES = {"good": "green", "bad": "red"}


def bisect(found: Bisection) -> RenderableType:
    trials = [
        (
            str(t.version),
            plain(t.outcome.replace("_", " "), _OUTCOMES.get(t.outcome, "yellow")),
            t.passed,
            t.detail,
        )
        for t in found.trials
    ]
    return Group(
        plain(f"{found.evaluation}: {found.reason}", "bold"),
        *facts(("Last good", str(found.last_good or "")), ("First bad", str(found.first_bad or ""))),
        *section("Edits between them", map(app_change, found.changes)),
        *section("Runs", table(("Version", "Outcome", "Passed", "Why"), trials, ("Passed",))),
    )
