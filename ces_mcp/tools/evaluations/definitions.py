"""Evaluations, which are goldens and scenarios, and the datasets that group them."""

from pydantic import Field

from ces_mcp import names
from ces_mcp.models import ces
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

TOOLS = (
    get_tool(
        "get_evaluation",
        "Read a test's definition: a golden (scripted turns with expectations) or a scenario (a task for a "
        "simulated user). For how it has fared, call get_evaluation_history.",
        names.EVALUATION,
        ces.Evaluation,
    ),
    list_tool(
        "list_evaluations",
        "List an app's goldens and scenarios: set fields to name,displayName,tags for a short list. Without it, "
        "each holds its whole definition and last result. Then call get_evaluation.",
        names.EVALUATION,
        ces.ListEvaluationsResponse,
        filter=(str, Field("", description="Deprecated")),
        evaluation_filter=(str, Field("", description="On evaluation_datasets")),
        evaluation_run_filter=(
            str,
            Field("", description="On create_time, initiated_by, app_version_display_name"),
        ),
        order_by=ORDER_BY,
        last_ten_results=(bool, False),
    ),
    create_tool(
        "create_evaluation",
        "Create a golden or a scenario; it needs a displayName that is unique in the app. describe_schema for "
        "Evaluation gives the fields and an example of each. Tools, agents and expectations may go by id or "
        "display name. Then call run_evaluation.",
        names.EVALUATION,
        ces.Evaluation,
    ),
    update_tool(
        "update_evaluation",
        "Change a golden or a scenario. Give its name, the etag that you read, and the fields to change; the "
        "others stay. A list, such as tags or golden.turns, is replaced whole.",
        names.EVALUATION,
        ces.Evaluation,
    ),
    delete_tool(
        "delete_evaluation",
        "Delete a golden or a scenario for good, and with it the way to its past results. To change one, call "
        "update_evaluation instead.",
        names.EVALUATION,
        force=(bool, Field(False, description="Also take it out of the datasets that hold it")),
        etag=ETAG,
    ),
    get_tool(
        "get_evaluation_dataset",
        "Read a dataset: a named group of evaluations that run together. Call get_evaluation for a member.",
        names.DATASET,
        ces.EvaluationDataset,
    ),
    list_tool(
        "list_evaluation_datasets",
        "List an app's datasets (groups of evaluations) and their members, to choose what to run or read next.",
        names.DATASET,
        ces.ListEvaluationDatasetsResponse,
        filter=FILTER,
        order_by=ORDER_BY,
    ),
    create_tool(
        "create_evaluation_dataset",
        "Group evaluations, given by name, id or display name, so that run_evaluation can run them together.",
        names.DATASET,
        ces.EvaluationDataset,
    ),
    update_tool(
        "update_evaluation_dataset",
        "Rename a dataset or change its members. `evaluations` replaces the whole list: to add one, call "
        "get_evaluation_dataset first and send the old members and the etag too.",
        names.DATASET,
        ces.EvaluationDataset,
    ),
    delete_tool(
        "delete_evaluation_dataset",
        "Delete a dataset for good. The evaluations in it remain.",
        names.DATASET,
        etag=ETAG,
    ),
)
