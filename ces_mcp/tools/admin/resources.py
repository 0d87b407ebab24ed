"""The standard methods of custom expectations and schedules, and those of sample queries that search leaves out."""

from pydantic import Field

from ces_mcp import names
from ces_mcp.models import ces, search
from ces_mcp.tools.proxy import (
    ETAG,
    FILTER,
    ORDER_BY,
    create_tool,
    delete_tool,
    get_tool,
    list_tool,
    update_tool,
)

OF_AN_APP = (
    list_tool(
        "list_evaluation_expectations",
        "List an app's custom expectations: criteria in words that a model judges a whole conversation by. "
        "Evaluations name them in evaluationExpectations.",
        names.EXPECTATION,
        ces.ListEvaluationExpectationsResponse,
        filter=FILTER,
        order_by=ORDER_BY,
    ),
    get_tool(
        "get_evaluation_expectation",
        "Read a custom expectation's prompt, such as after a custom_expectation finding.",
        names.EXPECTATION,
        ces.EvaluationExpectation,
    ),
    create_tool(
        "create_evaluation_expectation",
        "Create a custom expectation from a displayName and llmCriteria.prompt. Then name it in the "
        "evaluationExpectations of a golden or scenario, with create_evaluation or update_evaluation.",
        names.EXPECTATION,
        ces.EvaluationExpectation,
    ),
    update_tool(
        "update_evaluation_expectation",
        "Change a custom expectation for every evaluation that uses it. Give its name, its etag and the fields "
        "to change.",
        names.EXPECTATION,
        ces.EvaluationExpectation,
    ),
    delete_tool(
        "delete_evaluation_expectation",
        "Delete a custom expectation for good. Take it out of the evaluations that use it first.",
        names.EXPECTATION,
        etag=ETAG,
    ),
    list_tool(
        "list_scheduled_evaluation_runs",
        "List an app's schedules: what runs by itself, and when next. For the runs that they started, call "
        "list_evaluation_runs.",
        names.SCHEDULE,
        ces.ListScheduledEvaluationRunsResponse,
        filter=(str, Field("", description="request.evaluations:ID or request.evaluation_dataset:ID")),
        order_by=ORDER_BY,
    ),
    get_tool(
        "get_scheduled_evaluation_run",
        "Read a schedule. Pass its lastCompletedRun to summarize_evaluation_run to see how it last went.",
        names.SCHEDULE,
        ces.ScheduledEvaluationRun,
    ),
    create_tool(
        "create_scheduled_evaluation_run",
        "Schedule runs, each of which will use quota. Give displayName, active: true, request (evaluations or "
        "evaluationDataset, and any run option) and schedulingConfig: startTime, frequency (NONE for once, DAILY, "
        "WEEKLY, BIWEEKLY) and, for the last two, daysOfWeek (Monday is 1).",
        names.SCHEDULE,
        ces.ScheduledEvaluationRun,
    ),
    update_tool(
        "update_scheduled_evaluation_run",
        "Change a schedule, or pause it with active: false. Give its name, its etag and the fields to change.",
        names.SCHEDULE,
        ces.ScheduledEvaluationRun,
    ),
    delete_tool(
        "delete_scheduled_evaluation_run",
        "Delete a schedule for good. To pause it instead, call update_scheduled_evaluation_run.",
        names.SCHEDULE,
        etag=ETAG,
    ),
)


OF_SEARCH = (
    get_tool(
        "get_sample_query_set",
        "Read a search query set's display name and description. For its queries, call list_sample_queries.",
        names.QUERY_SET,
        search.SampleQuerySet,
    ),
    update_tool(
        "update_sample_query_set",
        "Change a search query set's display name or description. To add queries, call import_sample_queries.",
        names.QUERY_SET,
        search.SampleQuerySet,
    ),
    delete_tool(
        "delete_sample_query_set",
        "Delete a search query set for good; expect its queries to go too. Read them first with list_sample_queries.",
        names.QUERY_SET,
    ),
    get_tool(
        "get_sample_query",
        "Read one search query and its targets. Names come from list_sample_queries.",
        names.SAMPLE_QUERY,
        search.SampleQuery,
    ),
    create_tool(
        "create_sample_query",
        "Add one query to a set, as {queryEntry: {query, targets: [{uri, pageNumbers, score}]}}. For several, call "
        "import_sample_queries.",
        names.SAMPLE_QUERY,
        search.SampleQuery,
        id_required=True,
    ),
    update_tool(
        "update_sample_query",
        "Change a search query's text or targets. `targets` replaces the whole list: to add one, call "
        "get_sample_query first and send the old ones too.",
        names.SAMPLE_QUERY,
        search.SampleQuery,
    ),
    delete_tool(
        "delete_sample_query",
        "Delete one query from its set for good. To correct it instead, call update_sample_query.",
        names.SAMPLE_QUERY,
    ),
)
