"""Evaluation runs and their results: reading them, and choosing what a new run executes."""

from typing import Annotated, Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.waiting import MAX_WAIT
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import Body
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.tools.proxy import FILTER, ORDER_BY, delete_tool, get_tool, list_tool
from ces_mcp.writes.following import RunState, follow_run
from ces_mcp.writes.running import start_run


class RunEvaluation(Arguments):
    app: Annotated[str, Ref(names.APP)]
    evaluations: Annotated[list[str], Ref(names.EVALUATION)] = Field(
        [], description="Ids, names or display names"
    )
    evaluation_dataset: Annotated[str, Ref(names.DATASET)] = Field(
        "", description="Run a dataset, and nothing else"
    )
    tags: list[str] = Field([], description="Also run the evaluations with any of these tags")
    failed_in: Annotated[str, Ref(names.RUN)] = Field(
        "", description="Also run what failed or errored in this run, with its settings unless they are given"
    )
    display_name: str = ""
    app_version: Annotated[str, Ref(names.VERSION)] = Field("", description="Default: the app as it is now")
    run_count: int | None = Field(None, ge=1, description="Repeats. Default: 1 per golden, 5 per scenario")
    golden_run_method: Literal["GOLDEN_RUN_METHOD_UNSPECIFIED", "STABLE", "NAIVE"] | None = Field(
        None,
        description="STABLE replays each turn apart; NAIVE replays one session. Default: the app's setting",
    )
    generate_latency_report: bool = False
    config: Annotated[Json, Body(ces.EvaluationConfig)] = Field({})
    persona_run_configs: list[Annotated[Json, Body(ces.PersonaRunConfig)]] = Field([])
    optimization_config: Annotated[Json, Body(ces.OptimizationConfig)] = Field({})
    evaluation_run_caching_settings: Annotated[Json, Body(ces.EvaluationRunCachingSettings)] = Field({})
    scheduled_evaluation_run: Annotated[str, Ref(names.SCHEDULE)] = Field(
        "", description="File the run under it"
    )


@tool(
    "Start a run, which uses quota and may call the agent's real tools. Choose a dataset, or any mix of "
    "evaluations, tags and failedIn. Returns an operation at once, with the run's name in "
    "metadata.evaluationRun when Google has it. Pass either name to wait_for_evaluation_run; never call this "
    "again to check on a run.",
    effect=Effect.WRITE,
    output=ces.Operation,
)
async def run_evaluation(call: Call, arguments: RunEvaluation) -> Json:
    request = arguments.given("app", "tags", "failed_in")
    return await start_run(call, arguments.app, request, tags=arguments.tags, failed_in=arguments.failed_in)


class Wait(Arguments):
    name: Annotated[str, Ref(names.RUN, names.OPERATION)] = Field(
        description="A run, or the full name of its operation"
    )
    timeout_seconds: float = Field(45, ge=0, description=f"Default 45; waits {MAX_WAIT} at most")


@tool(
    "Wait for a run to end; this never starts one. If complete is false the time ran out and the run goes on: "
    "call again. COMPLETED does not mean passed: read progress, then call diagnose_evaluation_run on it."
)
async def wait_for_evaluation_run(call: Call, arguments: Wait) -> RunState:
    return await follow_run(call.sources, arguments.name, min(arguments.timeout_seconds, MAX_WAIT))


TOOLS = (
    get_tool(
        "get_evaluation_result",
        "Read one evaluation result as Google stores it: verdict, turns, scores and latencies. "
        "evaluationStatus counts only when executionState is COMPLETED. For why it failed, "
        "explain_evaluation_result is far shorter.",
        names.RESULT,
        ces.EvaluationResult,
    ),
    list_tool(
        "list_evaluation_results",
        "List an evaluation's results: set fields to name,evaluationStatus,evaluationRun for a short list. A parent "
        "ending in /evaluations/- lists those of all. For one run's results call summarize_evaluation_run.",
        names.RESULT,
        ces.ListEvaluationResultsResponse,
        filter=FILTER,
        order_by=ORDER_BY,
    ),
    delete_tool(
        "delete_evaluation_result",
        "Delete one evaluation result for good. Its evaluation and its run remain.",
        names.RESULT,
    ),
    get_tool(
        "get_evaluation_run",
        "Read a run's state, settings, counts and result names. COMPLETED does not mean passed: read progress, "
        "where an absent count is 0. For what failed and why, call diagnose_evaluation_run.",
        names.RUN,
        ces.EvaluationRun,
    ),
    list_tool(
        "list_evaluation_runs",
        "List an app's runs: set fields to name,displayName,createTime,state,progress for a short list. For the "
        "newest first, set orderBy to create_time. Then call diagnose_evaluation_run.",
        names.RUN,
        ces.ListEvaluationRunsResponse,
        filter=FILTER,
        order_by=ORDER_BY,
    ),
    run_evaluation,
    delete_tool(
        "delete_evaluation_run",
        "Delete a run for good; expect its results to go too. Returns an operation, which get_operation follows.",
        names.RUN,
        ces.Operation,
    ),
    wait_for_evaluation_run,
)
