"""The gate's answer, for the terminal. The decision comes last, where a log is read first."""

import click
from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.decision import HEADLINES, Decision
from ces_mcp.analysis.runs.summary import Summary
from ces_mcp.jobs.gate.answer import GateResult
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.jobs.search.view import search_summary
from ces_mcp.jobs.summary.view import counts_and_causes
from ces_mcp.jobs.tool_tests.view import failures
from ces_mcp.render import terminal
from ces_mcp.render.streams import say, warn
from ces_mcp.render.terminal import joined, plain, section, table
from ces_mcp.wording import printable

_STYLES = {"pass": "green", "fail": "red", "inconclusive": "yellow", "noted": "dim"}


def gate(result: GateResult) -> None:
    warn(result.notices)
    if result.snapshot:
        say(f"Wrote {result.snapshot}")
    if result.summary:
        terminal.show(_log(result, result.summary))
    click.secho(last_line(result), bold=True)


def _log(result: GateResult, found: Summary | SearchSummary) -> RenderableType:
    summary = counts_and_causes(found) if isinstance(found, Summary) else search_summary(found)
    rows = [(plain(c.outcome, _STYLES[c.outcome]), c.name, c.reason) for c in result.checks]
    edited = [(test.name, test.effect, joined("\n", *test.lines(100))) for test in result.edited]
    known = [(each.evaluation, each.passed, each.tag, each.meaning) for each in result.known_failures]
    return Group(
        summary,
        *section("Tool tests that did not pass", failures(result.tool_tests) if result.tool_tests else ()),
        *section("Known failures", table(("Evaluation", "Passed", "Tag", "Standing"), known)),
        *section("Tests edited since the baseline", table(("Test", "Effect", "Edits"), edited)),
        *section("Checks", table(("Outcome", "Check", "Reason"), rows)),
        Text(),
    )


def last_line(decision: Decision) -> str:
    return " ".join(printable(f"{HEADLINES[decision.outcome].upper()}: {decision.reason}").split())
