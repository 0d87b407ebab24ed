"""The tests that a gate runs only if asked to, since they spend quota or touch real systems."""

from contextlib import suppress
from typing import NamedTuple

from anyio.to_thread import run_sync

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
from ces_mcp.sources.folder.store import read_suite, whole_repository
from ces_mcp.wording import counted, listing, sentences, some


class Folder(NamedTuple):
    """The team's files, as far as the gate knows of any."""

    suite: Suite | None = None
    whole: Suite | None = None
    """The same, or that of its repository if it is only a part."""
    tool_tests: ToolTests | None = None
    """Those that are to be run."""

    @classmethod
    async def open(cls, session: Session, options: GateOptions) -> "Folder":
        if not (suite := await _suite(session, options)):
            return cls()
        if "simulations" in options.include and not suite.files.simulation_files:
            unread = [str(each) for each in suite.skipped if each.holds == "tests"]
            lacking = f"{suite.tree.root} holds no simulation, so nothing was pushed and no run was started."
            raise ArgumentError(sentences(lacking, f"Skipped {some(unread, 2)}." if unread else ""))
        whole = await run_sync(whole_repository, suite, session.workspace.may_use) or suite
        if "tool-tests" not in options.include:
            return cls(suite, whole)
        tool_tests = await ToolTests.checked(session, suite if suite.files.tool_tests else whole)
        for warning in tool_tests.warnings:
            session.journal.warn(str(warning))
        if options.tool_calls == "fake":
            session.journal.warn("--tool-calls fake is for the run. The tool tests call the real tools.")
        return cls(suite, whole, tool_tests)

    async def run_tool_tests(self, session: Session) -> ToolTestRun | None:
        if not self.tool_tests:
            return None
        ran = await self.tool_tests.run(off_the_clock=True)
        # The gate may yet end in an error, and the tools have been called.
        session.journal.tell(check_of(ran).reason)
        for each in ran.skipped:
            session.journal.warn(each.as_a_warning)
        return ran

    def left_out(self, results: RunResults) -> list[GateCheck]:
        """The app may hold simulations from an earlier push, and the run may have had those."""
        if not (suite := self.whole):
            return []
        ran = {blanked(results.context.labels.get(id_, "")) for id_ in results.tallies}
        counts = {
            "simulations": sum(
                kind is names.EVALUATION and blanked(name) not in ran for kind, name in suite.left_out
            ),
            "tool-tests": len(suite.files.tool_tests) - len(self.tool_tests.tests if self.tool_tests else ()),
        }
        kinds = [kind for kind, count in counts.items() if count > 0]
        told = listing([counted(counts[kind], kind.replace("-", " ").removesuffix("s")) for kind in kinds])
        callbacks = suite.files.callback_tests.total()
        reason = sentences(
            f"Left out {told}: give --include {','.join(kinds)}." if kinds else "",
            f"The callback tests in {counted(callbacks, 'file')} are for pytest." if callbacks else "",
        )
        return [GateCheck.noted("Left out", reason)] if reason else []


async def _suite(session: Session, options: GateOptions) -> Suite | None:
    if options.suite:
        return await open_suite(session, options.suite, options.opt_ins)
    repository = session.settings.repository
    if repository and options.start:
        session.journal.tell("Running the tests as the app has them. To push the files first, give --suite.")
    if "tool-tests" in options.include:
        return await open_tool_tests(session, None)
    # It is read only to say what was left out, so nothing in it can stop the gate.
    with suppress(ArgumentError):
        return await read_suite(session.workspace, repository.folder) if repository else None
    return None


def check_of(run: ToolTestRun) -> GateCheck:
    """An error says nothing about the tool, so it is no failure."""
    unpassed = some([each.name for each in run.tests if each.status in ("failed", "error")], 3)
    reason = sentences(run.headline, f"Not passed: {unpassed}." if unpassed else "")
    if run.failed:
        return GateCheck.failed("Tool tests", reason)
    return (GateCheck.unknown if run.exit_code else GateCheck.passed)("Tool tests", reason)
