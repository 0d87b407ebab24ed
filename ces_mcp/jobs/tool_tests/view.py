"""A run of tool tests, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.jobs.suite.view import problem_line, skipped_files
from ces_mcp.jobs.tool_tests.answer import ToolTestRun
from ces_mcp.render.terminal import Blocks, joined, plain, unbroken

_MAX_TEXT = 400


def suite_test_tools(run: ToolTestRun) -> RenderableType:
    verdict = plain(run.headline, "bold red" if run.exit_code else "bold green")
    return Group(*map(problem_line, run.warnings), *failures(run), verdict, *skipped_files(run.skipped))


def failures(run: ToolTestRun) -> Blocks:
    """Each reason is on one line, as compilers write it, so that an editor can jump to it."""
    blocks: Blocks = []
    for test in (each for each in run.tests if each.status in ("failed", "error")):
        blocks.append(
            joined("  ", plain(test.status.upper(), "bold red"), plain(test.name, "bold"), test.tool)
        )
        blocks += (unbroken(f"  {' '.join(line.splitlines())}", "") for line in test.lines(_MAX_TEXT))
    return blocks
