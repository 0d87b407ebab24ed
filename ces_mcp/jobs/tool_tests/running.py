"""Calling the tools. They are real, so each is called once, one at a time and in the files' order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic
from typing import get_args

import anyio

from ces_mcp import names
from ces_mcp.api.advice import unknown_fate
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ApiError, ArgumentError, CesMcpError, ReplyError, did_you_mean, quoted
from ces_mcp.jobs.suite.opening import open_suite
from ces_mcp.jobs.suite.remote import declared_in
from ces_mcp.jobs.suite.tool_test_checks import tool_of, tool_test_problems
from ces_mcp.jobs.tool_tests.answer import ToolTestResult, ToolTestRun, ToolTestStatus
from ces_mcp.jobs.tool_tests.verdicts import Verdicts
from ces_mcp.models import ces, ces_app
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.problems import FileProblem, in_order, refuse_errors
from ces_mcp.sources.folder.tool_tests import ToolTest
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import counted, sentences, some

_RESERVE_SECONDS = 15
"""Under a time limit, no call begins with less than this left."""
_MOST_REFUSALS = 3
"""After this many in a row that are not about the tool, the rest would fare no better."""


async def open_tool_tests(session: Session, folder: FilePath | None) -> Suite:
    """The sample app has some of its own."""
    if folder is None and session.sample_tool_tests and not session.settings.repository:
        return Suite(session.sample_tool_tests, include=["tool-tests"])
    return await open_suite(session, folder, ["tool-tests"], with_tests_beside=True)


class ToolTests:
    """Whatever is wrong with any of them is refused before the first is run."""

    def __init__(
        self, session: Session, suite: Suite, index: AppIndex, defaults: Json, warnings: list[FileProblem]
    ) -> None:
        self._session, self._suite, self._index, self._defaults = session, suite, index, defaults
        self.tests, self.warnings = suite.files.tool_tests, warnings
        self._verdicts = Verdicts(defaults, self.tests, session.journal.mask)

    @classmethod
    async def checked(cls, session: Session, suite: Suite) -> "ToolTests":
        refuse_errors([*suite.files.unread, *suite.files.tool_test_problems], "no tool was called")
        if not suite.files.tool_tests:
            unread = [each.file for each in suite.skipped if each.holds == "tests"]
            raise ArgumentError(
                sentences(
                    f"{suite.tree.root} holds no tool test: a YAML file with `tests`, each with a name and a tool.",
                    f"These were skipped, as `suite check` explains: {some(unread, 3)}." if unread else "",
                )
            )
        source = session.sources.live()
        declared, index = await declared_in(source), await source.lookup.tool_index()
        problems = in_order(tool_test_problems(suite, index, declared))
        refuse_errors(problems, "no tool was called")
        return cls(session, suite, index, await _defaults(session, source.app), problems)

    async def run(
        self, only: Sequence[str] = (), skip: int = 0, *, off_the_clock: bool = False
    ) -> ToolTestRun:
        """`off_the_clock` gives each call the whole time limit."""
        chosen, journal = self._chosen(only), self._session.journal
        if skip >= len(chosen):
            raise ArgumentError(
                f"skip: there {'is' if len(chosen) == 1 else 'are'} {counted(len(chosen), 'test')}."
            )
        results: list[ToolTestResult] = []
        refusals, reserve = 0, min(_RESERVE_SECONDS, journal.clock.seconds / 3)
        for test in chosen[skip:]:
            if off_the_clock:
                journal.clock.restart()
            if refusals == _MOST_REFUSALS or (results and journal.clock.remaining <= reserve):
                break
            await journal.progress(len(results), len(chosen) - skip, "Calling tools")
            started = monotonic()
            try:
                reply = await self._call(test)
            except CesMcpError as error:
                results.append(self._verdicts.without_a_reply(test, "error", str(error)))
                is_about_the_tool = isinstance(error, ApiError) and error.http_status not in (401, 403, 429)
                refusals = 0 if is_about_the_tool else refusals + 1
            else:
                results.append(self._verdicts.of_reply(test, reply, monotonic() - started))
                refusals = 0
        if off_the_clock:
            journal.clock.restart()
        done = skip + len(results)
        results += (self._verdicts.without_a_reply(test, "not_run") for test in chosen[done:])
        return self._answer(results, done, is_refused=refusals == _MOST_REFUSALS)

    def _chosen(self, only: Sequence[str]) -> list[ToolTest]:
        known = {text for test in self.tests for text in (test.name, test.tool)}
        for text in (each for each in only if each not in known):
            raise ArgumentError(
                f"No tool test, nor its tool, is named {quoted(text)}.{did_you_mean(text, known)}"
            )
        return [test for test in self.tests if not only or test.name in only or test.tool in only]

    async def _call(self, test: ToolTest) -> Json:
        body = tool_of(test, self._index)[0] | {"args": test.args}
        if not test.context:
            body["variables"] = self._with_defaults(test.variables)
        elif "state" in test.context:
            body["context"] = test.context | {"state": self._with_defaults(test.context["state"] or {})}
        else:
            body["context"] = test.context
        request = Request(names.Service.CES, "POST", self._index.app, ":executeTool", {}, body, "parent")
        with anyio.move_on_after(self._session.journal.clock.remaining):
            if not (reply := await self._session.api.send(replace(request, shows_keys=True))):
                raise ReplyError("The tool was called, but Google's reply could not be read.")
            parse(ces_app.ExecuteToolResponse, reply)
            return reply
        raise ReplyError(f"The time was up before the tool answered. {unknown_fate(request)}")

    def _with_defaults(self, given: Json) -> Json:
        """A variable with no value has the app's default. With no variable at all, every default is sent."""
        values = {name: self._defaults.get(name) if value is None else value for name, value in given.items()}
        return {name: value for name, value in (values or self._defaults).items() if value is not None}

    def _answer(self, results: list[ToolTestResult], done: int, *, is_refused: bool) -> ToolTestRun:
        counts = Counter(each.status for each in results)
        why = (
            "since the last calls were refused or got no reply"
            if is_refused
            else f"for lack of time: give skip {done} to go on"
        )
        return ToolTestRun(
            headline=sentences(
                f"{counts['passed']} of {counted(len(results), 'tool test')} passed.",
                f"{counts['failed']} failed." if counts["failed"] else "",
                f"{counts['error']} got no answer from the tool." if counts["error"] else "",
                f"{counts['not_run']} not run, {why}." if counts["not_run"] else "",
            ),
            app=self._index.app,
            complete=not counts["not_run"],
            passed=counts["passed"],
            failed=counts["failed"],
            errored=counts["error"],
            not_run=counts["not_run"],
            skip=done if counts["not_run"] else 0,
            folders=self._suite.folders,
            tests=sorted(results, key=lambda each: get_args(ToolTestStatus).index(each.status)),
            warnings=self.warnings,
            skipped=[each for each in self._suite.skipped if each.holds == "tests"],
        )


async def _defaults(session: Session, app: str) -> Json:
    """A default may be a key, which the tool needs as it is."""
    request = Request.get(names.APP, app, fields="variableDeclarations")
    held = await session.api.send(replace(request, mask_is_optional=True, shows_keys=True))
    parse(ces.App, held)
    return {
        each.get("name"): each.get("schema", {}).get("default")
        for each in held.get("variableDeclarations", ())
    }
