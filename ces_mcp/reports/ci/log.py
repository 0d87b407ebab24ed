"""For the terminal. The decision comes last, where a log is read first."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.gate import RunEvidence
from ces_mcp.domain.decision import Decision
from ces_mcp.reports import terminal
from ces_mcp.reports.ci import HEADLINES, Evidence
from ces_mcp.reports.console import plain, printable
from ces_mcp.reports.terminal import search as search_terminal
from ces_mcp.reports.terminal.layout import joined, section, table
from ces_mcp.workflows.gate_result import GateResult

_STYLES = {"pass": "green", "fail": "red", "inconclusive": "yellow", "noted": "dim"}


def log(result: GateResult, evidence: Evidence) -> RenderableType:
    summary = (
        terminal.summary(evidence.summary)
        if isinstance(evidence, RunEvidence)
        else search_terminal.summary(evidence.summary)
    )
    rows = [(plain(c.outcome, _STYLES[c.outcome]), c.name, c.reason) for c in result.checks]
    edited = [(test.name, test.effect, joined("\n", *test.lines(100))) for test in result.edited]
    known = [(each.evaluation, each.passed, each.tag, each.meaning) for each in result.known_failures]
    return Group(
        summary,
        *section("Known failures", table(("Evaluation", "Passed", "Tag", "Standing"), known)),
        *section("Tests edited since the baseline", table(("Test", "Effect", "Edits"), edited)),
        *section("Checks", table(("Outcome", "Check", "Reason"), rows)),
        Text(),
    )


def last_line(decision: Decision) -> str:
    return " ".join(printable(f"{HEADLINES[decision.outcome].upper()}: {decision.reason}").split())
