"""Running a folder's tool tests."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from ces_mcp.access import Effect
from ces_mcp.jobs.suite.opening import Folder
from ces_mcp.jobs.tool_tests.answer import ToolTestRun
from ces_mcp.jobs.tool_tests.running import ToolTests, open_tool_tests
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.session import Session


@job(
    effect=Effect.WRITE,
    tool=AsTool(
        "run_tool_tests",
        "Run a folder's cxas-scrapi tool tests, and show each failure's path, expected and observed value, file and "
        "line. Each test calls the app's real tool, which may change real systems: ask the user first, and do not "
        "repeat a call to see if it passes. If some were not run, give the reply's skip.",
        "suite",
        AppArgument(),
        reaches_out=True,
    ),
    command=AsCommand(Heading.TESTS, group="suite"),
)
async def suite_test_tools(
    session: Session,
    folder: Folder = None,
    *,
    only: Annotated[Sequence[str], Arg("Run only the tests of this name or tool", metavar="NAME")] = (),
    skip: Annotated[int, Field(ge=0), Arg("Leave out this many, which have already run")] = 0,
) -> ToolTestRun:
    """Run the tool tests in DIR; exit 1 if one fails, or 2 if one could not be run.

    Each calls the real tool of the app's draft, once, so it needs --allow-write. With --demo and no DIR, it runs
    those of the sample app.
    """
    tests = await ToolTests.checked(session, await open_tool_tests(session, folder))
    return await tests.run(only, skip)
