"""The analysis toolset."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.analysis.results.explanation import Explanation
from ces_mcp.analysis.runs.latency import Latency
from ces_mcp.analysis.runs.summary import Summary
from ces_mcp.jobs.accept.job import Acceptance, AcceptOptions, accept_result
from ces_mcp.jobs.compare.comparison import Comparison
from ces_mcp.jobs.compare.job import compare_runs
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.job import diagnose_run
from ces_mcp.jobs.explain.job import explain_result
from ces_mcp.jobs.history.history import History
from ces_mcp.jobs.history.job import evaluation_history
from ces_mcp.jobs.latency.job import analyze_latency
from ces_mcp.jobs.summary.job import summarize_run
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool, tool
from ces_mcp.sources.resolver import LATEST
from ces_mcp.tools.untested import get_evaluation_coverage, triage_conversations

Run = Annotated[str, Ref(names.RUN)]
NewestRun = Annotated[Run, Field(description="A run's id, display name or full name. Default: latest")]
FullRun = Annotated[
    Run,
    Field(
        description="A run's id, display name, full name, latest or latest:DATASET. Default: the newest full run"
    ),
]
Baseline = Annotated[Run, Field(description="Default: the previous comparable run")]
Full = Annotated[bool, Field(description="Leave nothing out")]


class DiagnoseInput(Arguments):
    name: FullRun = ""
    baseline: Baseline = ""
    full: Full = False


@tool(
    "Why did a run fail? Start here. One short answer: a headline, then each problem (new, ongoing or flaky), "
    "whether to fix the agent or the test, an example, and the edits to the app suspected of causing it."
)
async def diagnose_evaluation_run(call: Call, arguments: DiagnoseInput) -> Diagnosis:
    return await diagnose_run(call, arguments.name, arguments.baseline)


class SummarizeInput(Arguments):
    name: FullRun = ""
    full: Full = False


@tool("Count a run's results: pass rates, every cause with its knock-on effects, and flaky evaluations.")
async def summarize_evaluation_run(call: Call, arguments: SummarizeInput) -> Summary:
    return await summarize_run(call, arguments.name)


class ExplainInput(Arguments):
    name: str = Field(description="A result's name; or an evaluation's id or display name")
    run: Run = Field(
        "", description="Explain the evaluation's failure in this run. Default: its newest result"
    )
    full: Full = False


@tool(
    "Say why one result failed: each finding's cause, turn, user input, expected and observed values, and the "
    "judge's reason. The first is the likeliest root; notes did not count."
)
async def explain_evaluation_result(call: Call, arguments: ExplainInput) -> Explanation:
    return await explain_result(call, arguments.name, arguments.run)


class AcceptInput(Arguments):
    name: str = Field(description="A failed golden's result; or its evaluation's id or display name")
    run: Run = Field("", description="Take the evaluation's failure in this run. Default: its newest result")
    turns: list[int] = Field([], description="Only these turns, from 1")
    dry_run: bool = Field(False, description="Only show the edits")
    dir: str = Field(
        "", description="If the tests are kept as files, their folder: edit the file, not the app"
    )


@tool(
    "Update a stale golden, so that it expects what the agent did in this result. Only the steps that failed "
    "change. Use it when the new behaviour is right: show the user a dryRun first. Then run it again.",
    effect=Effect.WRITE,
)
async def accept_evaluation_result(call: Call, arguments: AcceptInput) -> Acceptance:
    options = AcceptOptions(arguments.run, arguments.turns, arguments.dry_run, arguments.dir or None)
    return await accept_result(call, arguments.name, options)


class CompareInput(Arguments):
    baseline: Baseline = ""
    candidate: NewestRun = ""
    full: Full = False


@tool(
    "Say which evaluations regressed or were fixed between two runs, and whether beyond chance, and list every "
    "edit to the app between them, suspects first."
)
async def compare_evaluation_runs(call: Call, arguments: CompareInput) -> Comparison:
    return await compare_runs(call, arguments.candidate or LATEST, arguments.baseline)


class HistoryInput(Arguments):
    parent: Annotated[str, Ref(names.APP)] = ""
    evaluation: Annotated[str, Ref(names.EVALUATION)] = Field("", description="Default: all")
    runs: int | None = Field(None, ge=1, description="Default: 10, or all with since")
    since: str = Field("", description="A date, or such as 90d")
    full: Full = False


@tool(
    "Show the trend: each recent run's pass rate, and whether each evaluation is stable, flaky or broken, "
    "and since when."
)
async def get_evaluation_history(call: Call, arguments: HistoryInput) -> History:
    return await evaluation_history(
        call, arguments.parent, evaluation=arguments.evaluation, runs=arguments.runs, since=arguments.since
    )


class LatencyInput(Arguments):
    name: NewestRun = ""
    baseline: Run = Field("", description="An earlier run")
    full: Full = False


@tool(
    "Say where a run's time went: p50, p90 and n for turns and each tool, model, callback and guardrail, the "
    "slowest turns, and the change from a baseline."
)
async def analyze_evaluation_latency(call: Call, arguments: LatencyInput) -> Latency:
    return await analyze_latency(call, arguments.name or LATEST, arguments.baseline)


TOOLS: tuple[Tool, ...] = (
    diagnose_evaluation_run,
    summarize_evaluation_run,
    explain_evaluation_result,
    accept_evaluation_result,
    compare_evaluation_runs,
    get_evaluation_history,
    analyze_evaluation_latency,
    get_evaluation_coverage,
    triage_conversations,
)
