"""The tests that a gate runs only if asked to, since they spend quota or touch real systems."""

from contextlib import suppress
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.decision import GateCheck
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.redaction import blanked
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.gate.options import GateOptions
from ces_mcp.jobs.suite.opening import open_suite
from ces_mcp.jobs.tool_tests.answer import ToolTestRun
from ces_mcp.jobs.tool_tests.running import ToolTests, open_tool_tests
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.store import read_suite
from ces_mcp.wording import counted, listing, sentences, some


class Folder(NamedTuple):
    """The team's files, as far as the gate knows of any."""

    suite: Suite | None = None
    tool_tests: ToolTests | None = None
    """Those that are to be run."""

    @classmethod
    async def open(cls, session: Session, options: GateOptions) -> "Folder":
        suite = None
        if options.suite:
            suite = await open_suite(session, options.suite, options.opt_ins)
        elif "tool-tests" in options.include:
            suite = await open_tool_tests(session, None)
        elif repository := session.settings.repository:
            # It is read only to say what was left out, so nothing in it can stop the gate.
            with suppress(ArgumentError):
                suite = await read_suite(session.workspace, repository.root)
        if not (suite and "tool-tests" in options.include):
            return cls(suite)
        tool_tests = await ToolTests.checked(session, suite)
        for warning in tool_tests.warnings:
            session.journal.warn(str(warning))
        return cls(suite, tool_tests)

    def left_out(self, results: RunResults) -> list[GateCheck]:
        """The app may hold simulations from an earlier push, and the run may have had those."""
        if not (suite := self.suite):
            return []
        ran = {blanked(results.context.labels.get(id_, "")) for id_ in results.tallies}
        counts = {
            "simulations": sum(
                kind is names.EVALUATION and blanked(name) not in ran for kind, name in suite.left_out
            ),
            "tool-tests": 0 if self.tool_tests else len(suite.files.tool_tests),
        }
        kinds = [kind for kind, count in counts.items() if count]
        told = listing([counted(counts[kind], kind.replace("-", " ").removesuffix("s")) for kind in kinds])
        callbacks = suite.files.callback_tests.total()
        reason = sentences(
            f"Left out {told}: give --include {','.join(kinds)}." if kinds else "",
            f"The callback tests in {counted(callbacks, 'file')} are for pytest." if callbacks else "",
        )
        return [GateCheck.noted("Left out", reason)] if reason else []


def check_of(run: ToolTestRun) -> GateCheck:
    """An error says nothing about the tool, so it is no failure."""
    worst = "failed" if run.failed else "error"
    named = some([each.name for each in run.tests if each.status == worst], 3)
    reason = f"{run.headline.removesuffix('.')}: {named}." if named and not run.not_run else run.headline
    if run.failed:
        return GateCheck.failed("Tool tests", reason)
    return (GateCheck.unknown if run.exit_code else GateCheck.passed)("Tool tests", reason)
