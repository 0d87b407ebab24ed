"""The Python API. Each method is the command of the same name, and returns a typed answer."""

import os
import warnings
from collections.abc import Awaitable, Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from pydantic import NonNegativeInt
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ces_mcp.analysis.results.explanation import Explanation
from ces_mcp.analysis.runs.latency import Latency
from ces_mcp.analysis.runs.summary import Summary
from ces_mcp.assembly import build_dispatcher
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.accept.job import Acceptances, AcceptOptions, accept_results
from ces_mcp.jobs.bisect.job import Bisection, bisect
from ces_mcp.jobs.compare.comparison import Comparison
from ces_mcp.jobs.compare.job import compare_runs
from ces_mcp.jobs.conversations.draft import Draft
from ces_mcp.jobs.conversations.drafting import draft_golden
from ces_mcp.jobs.conversations.job import triage_conversations
from ces_mcp.jobs.conversations.triage import Triage
from ces_mcp.jobs.coverage.coverage import Coverage
from ces_mcp.jobs.coverage.job import evaluation_coverage
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.job import diagnose_run
from ces_mcp.jobs.explain.job import explain_result
from ces_mcp.jobs.gate.answer import GateResult
from ces_mcp.jobs.gate.job import gate
from ces_mcp.jobs.gate.options import GateOptions, RedactOption
from ces_mcp.jobs.goldens.checking import Validation, check_goldens
from ces_mcp.jobs.goldens.exporting import CsvExport, check_csv_output, export_goldens, save_csv
from ces_mcp.jobs.goldens.importing import CsvImport, import_goldens
from ces_mcp.jobs.history.history import History
from ces_mcp.jobs.history.job import evaluation_history
from ces_mcp.jobs.latency.job import analyze_latency
from ces_mcp.jobs.report.job import Written, write_report
from ces_mcp.jobs.search.answers import AnswerExplanation, answer_explanation
from ces_mcp.jobs.search.apps import SearchAppList, search_apps
from ces_mcp.jobs.search.comparison import SearchComparison
from ces_mcp.jobs.search.evaluate import evaluate_file
from ces_mcp.jobs.search.quality import evaluation_name, search_comparison, search_summary
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.jobs.snapshot.job import save_snapshot
from ces_mcp.jobs.snapshot.recording import SavedSnapshot
from ces_mcp.jobs.suite.answers import SuiteDiff, SuitePull, SuitePush
from ces_mcp.jobs.suite.checks import SuiteCheck
from ces_mcp.jobs.suite.job import check_suite, pull_suite
from ces_mcp.jobs.suite.push import diff_suite, push_suite
from ces_mcp.jobs.summary.job import result_rows, summarize_run
from ces_mcp.journal import Progress
from ces_mcp.models.base import Json
from ces_mcp.registry.method_arguments import checking_arguments
from ces_mcp.session import Caller, Session
from ces_mcp.settings import TOOLSETS, UNLIMITED, Settings
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.spreadsheet.loading import load_csv
from ces_mcp.sources.workspace import FilePath, RunName
from ces_mcp.writes.importing import Strategy
from ces_mcp.writes.reruns import run_config

T = TypeVar("T")
Since = str | date | datetime
"""A date or a time, or a span such as 90d."""
_LOCAL = Caller("cli")


@checking_arguments
class Client:
    """Use it as `async with Client(app=...) as ces`. Every failure is a `CesMcpError`.

    It takes the commands' options by their Python names, and reads the same CES_MCP_ variables. Wherever a
    method takes a run, it also takes the path of a snapshot.
    """

    def __init__(
        self,
        *,
        app: str | None = None,
        demo: bool | None = None,
        allow_write: bool | None = None,
        allow_delete: bool | None = None,
        on_progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        given = {"app": app, "demo": demo, "allow_write": allow_write, "allow_delete": allow_delete}
        # The budget and the choice of tools are for a server's model, though their variables reach here too.
        settings = Settings.build({"max_result_chars": 0, "toolsets": TOOLSETS} | given | options, UNLIMITED)
        self._dispatcher = build_dispatcher(settings)
        self._on_progress, self._on_message = on_progress, on_message

    @property
    def settings(self) -> Settings:
        return self._dispatcher.settings

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._dispatcher.aclose()

    async def diagnose(self, run: RunName = "", *, baseline: RunName = "") -> Diagnosis:
        """Why the run failed: its problems, whose they are, and the edits suspected of causing them.

        Here, in `summary` and in `report`, the run is by default the newest full one.
        """
        return await self._ask("diagnose", lambda session: diagnose_run(session, run, baseline))

    async def summary(self, run: RunName = "") -> Summary:
        return await self._ask("summary", lambda session: summarize_run(session, run))

    async def rows(self, run: RunName = LATEST) -> list[Json]:
        """One flat dictionary for each result, ready for a DataFrame."""
        return await self._ask("rows", lambda session: result_rows(session, run))

    async def explain(self, name: str, *, run: RunName = "") -> Explanation:
        """Why a result failed. Given an evaluation, it takes its newest result, or its failure in `run`."""
        return await self._ask("explain", lambda session: explain_result(session, name, run))

    async def compare(self, baseline: RunName = "", candidate: RunName = LATEST) -> Comparison:
        """The baseline defaults to the comparable run before the candidate."""
        return await self._ask("compare", lambda session: compare_runs(session, candidate, baseline))

    async def history(self, evaluation: str = "", *, runs: int | None = None, since: Since = "") -> History:
        return await self._ask(
            "history",
            lambda session: evaluation_history(session, evaluation=evaluation, runs=runs, since=str(since)),
        )

    async def latency(self, run: RunName = LATEST, *, baseline: RunName = "") -> Latency:
        return await self._ask("latency", lambda session: analyze_latency(session, run, baseline))

    async def coverage(self, folder: FilePath = "", *, run: RunName = "") -> Coverage:
        """What the evaluations of the app, or of a folder, check. A `run` adds what its results passed through."""
        return await self._ask(
            "coverage", lambda session: evaluation_coverage(session, run=run, folder=folder)
        )

    async def conversations(
        self, *, since: Since = "", contains: str = "", source: str = "", limit: int | None = None
    ) -> Triage:
        """The recorded conversations that went badly. By default it reads the last day's newest 100 live ones."""
        return await self._ask(
            "conversations",
            lambda session: triage_conversations(
                session, since=str(since), contains=contains, source=source, limit=limit
            ),
        )

    async def conversations_draft(
        self, name: str, *, until_turn: int | None = None, dir: FilePath = "", redact: bool = True
    ) -> Draft:
        """A golden that ends at the conversation's bad turn, whose expectations are marked for correction."""
        return await self._ask(
            "conversations draft", lambda session: draft_golden(session, name, until_turn, dir, redact=redact)
        )

    async def bisect(
        self,
        evaluation: str,
        *,
        good: str = "",
        bad: str = "",
        run_count: int | None = None,
        channel: str = "",
        tool_calls: str = "",
        timeout: float = 3600,
    ) -> Bisection:
        """Runs the evaluation on saved versions to find the first that fails. `timeout` is for each run.

        `channel` (text or audio) and `tool_calls` (real or fake) are by default those of the run that failed.
        """
        config = run_config(channel, tool_calls)
        return await self._ask(
            "bisect",
            lambda session: bisect(
                session, evaluation, good=good, bad=bad, run_count=run_count, config=config, timeout=timeout
            ),
        )

    async def gate(self, run: RunName = "", **options: Any) -> GateResult:
        """Takes the options of `ces-mcp gate`, such as `baseline=`, `min_pass_rate=`, `start=` and `junit=`."""
        rules = GateOptions.build(options)

        async def judge(session: Session) -> GateResult:
            return await gate(session, run, rules)

        return await self._ask("gate", judge)

    async def report(
        self,
        run: RunName = "",
        output: FilePath = "report.html",
        *,
        baseline: RunName = "",
        redact: bool | None = None,
    ) -> Written:
        return await self._ask(
            "report",
            lambda session: write_report(
                session, run, output, baseline, RedactOption.build({"redact": redact}).redact
            ),
        )

    async def snapshot(self, run: RunName, output: FilePath, *, redact: bool | None = None) -> SavedSnapshot:
        return await self._ask(
            "snapshot",
            lambda session: save_snapshot(
                session, run, Path(output), RedactOption.build({"redact": redact}).redact
            ),
        )

    async def accept(
        self,
        *results: str,
        run: RunName = "",
        turns: Sequence[int] | set[int] = (),
        dry_run: bool = False,
        folder: FilePath | None = None,
    ) -> Acceptances:
        """Makes what the agent did the expectation, in the app or else in a `folder`'s file.

        A single result that is refused raises. Of several, it is listed in `refused`.
        """
        options = AcceptOptions(run, turns, dry_run, folder)
        return await self._ask("accept", lambda session: accept_results(session, results, options))

    async def suite_check(self, folder: FilePath) -> SuiteCheck:
        """Lists every problem in a folder of evaluations. Without an app it needs no credentials."""
        return await self._ask("suite check", lambda session: check_suite(session, folder))

    async def suite_pull(self, folder: FilePath, *, force: bool = False, dry_run: bool = False) -> SuitePull:
        """Writes the app's changes to a folder. A conflict does not raise: look at `complete`."""
        return await self._ask(
            "suite pull", lambda session: pull_suite(session, folder, force=force, dry_run=dry_run)
        )

    async def suite_diff(self, folder: FilePath, *, prune: bool = False) -> SuiteDiff:
        return await self._ask("suite diff", lambda session: diff_suite(session, folder, prune=prune))

    async def suite_push(
        self, folder: FilePath, *, prune: bool = False, force: bool = False, dry_run: bool = False
    ) -> SuitePush:
        """A folder with errors raises. A conflict or a write that fails does not: look at `complete`."""
        return await self._ask(
            "suite push",
            lambda session: push_suite(session, folder, prune=prune, force=force, dry_run=dry_run),
        )

    async def goldens_check(self, file: FilePath, *, encoding: str = "", full: bool = True) -> Validation:
        """Lists every problem in a CSV file. Without `full`, its evaluations come only as an outline."""

        async def check(session: Session) -> Validation:
            content = await load_csv(session.workspace, None, os.fspath(file))
            return await check_goldens(session, content, encoding, full=full)

        return await self._ask("goldens check", check)

    async def goldens_import(
        self,
        file: FilePath,
        *,
        encoding: str = "",
        on_conflict: str = "skip",
        dry_run: bool = False,
        force: bool = False,
    ) -> CsvImport:
        """`on_conflict` is skip, overwrite or duplicate. A file with errors raises InvalidCsvError."""

        async def upload(session: Session) -> CsvImport:
            content = await load_csv(session.workspace, None, os.fspath(file))
            strategy = cast("Strategy", on_conflict.upper())
            return await import_goldens(
                session, "", content, encoding, strategy=strategy, dry_run=dry_run, force=force
            )

        return await self._ask("goldens import", upload)

    async def goldens_export(
        self, *evaluations: str, dataset: str = "", output: FilePath | None = None, force: bool = False
    ) -> CsvExport:
        """Returns the goldens as CSV, and writes them to `output` if it is given. `force` replaces that file."""

        async def export(session: Session) -> CsvExport:
            if output:
                check_csv_output(Path(output), force=force)
            exported = await export_goldens(session, "", evaluations, dataset)
            if output:
                save_csv(Path(output), exported.csv or "", force=force)
            return exported

        return await self._ask("goldens export", export)

    async def search_apps(self) -> SearchAppList:
        """The search apps of `project`, and whether each can be evaluated."""
        return await self._ask("search apps", search_apps)

    async def search_evaluate(
        self,
        file: FilePath,
        *,
        search_app: str,
        serving_config: str | Sequence[str] = (),
        encoding: str = "",
        probe: bool = False,
        timeout: float = 3600,
    ) -> SearchSummary | SearchComparison:
        """Evaluates the queries in a CSV file. One configuration gives a summary, and two a comparison."""
        given = serving_config.split(",") if isinstance(serving_config, str) else serving_config
        configs = [config.strip() for config in given if config.strip()]
        return await self._ask(
            "search evaluate",
            lambda session: evaluate_file(
                session, os.fspath(file), search_app, configs, encoding=encoding, probe=probe, timeout=timeout
            ),
        )

    async def search_summary(
        self, evaluation: str = LATEST, *, probe: bool = False, rank_by: str = "", limit: NonNegativeInt = 10
    ) -> SearchSummary:
        """`probe` searches again for the worst queries, which is billed."""
        return await self._ask(
            "search summary",
            lambda session: search_summary(session, evaluation, rank_by=rank_by, limit=limit, probe=probe),
        )

    async def search_compare(
        self, baseline: str = "", candidate: str = LATEST, *, rank_by: str = "", limit: NonNegativeInt = 10
    ) -> SearchComparison:
        """The baseline defaults to the evaluation of the same query set before the candidate."""
        return await self._ask(
            "search compare",
            lambda session: search_comparison(
                session.sources, baseline, candidate, rank_by=rank_by, limit=limit
            ),
        )

    async def search_report(
        self,
        evaluation: str = LATEST,
        output: FilePath = "report.html",
        *,
        baseline: str = "",
        redact: bool | None = None,
    ) -> Written:
        name = await self._ask(
            "search report", lambda session: evaluation_name(session.sources, evaluation, beside=baseline)
        )
        return await self.report(name, output, baseline=baseline, redact=redact)

    async def explain_answer(self, name: str) -> AnswerExplanation:
        return await self._ask("explain", lambda session: answer_explanation(session, name))

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        """Calls any tool, and returns its JSON. Paths, dates and tuples go as JSON would have them."""
        try:
            given = to_jsonable_python(arguments)
        except (PydanticSerializationError, UnicodeError) as error:
            raise ArgumentError(f"An argument cannot be written as JSON. {error}") from None
        return (await self._dispatcher.call(tool, given, _LOCAL, self._on_progress)).data

    async def _ask(self, name: str, workflow: Callable[[Session], Awaitable[T]]) -> T:
        session = self._dispatcher.begin(_LOCAL, self._on_progress, self._on_message)
        with self._dispatcher.attending(session, name):
            answer = await workflow(session)
        if isinstance(answer, Answer):
            answer.add_notices(session.journal.warnings)
        else:
            for notice in session.journal.warnings:
                # The caller is beyond the method and the two frames that check its arguments.
                warnings.warn(notice, stacklevel=5)
        return answer
