"""The evaluation tools of Google's hosted server, with waiting and schemas added."""

from ces_mcp.tools.evaluations import conversations, datasets, definitions, messages, project, results, runs

TOOLS = (
    *results.TOOLS,
    *runs.TOOLS,
    runs.wait_for_evaluation_run,
    *definitions.TOOLS,
    *datasets.TOOLS,
    *conversations.TOOLS,
    *project.TOOLS,
    messages.describe_schema,
)
