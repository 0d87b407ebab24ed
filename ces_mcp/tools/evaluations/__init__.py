"""The evaluation tools of Google's hosted server, with waiting and schemas added."""

from ces_mcp.tools.evaluations import conversations, definitions, messages, project, runs

TOOLS = (*runs.TOOLS, *definitions.TOOLS, *conversations.TOOLS, *project.TOOLS, messages.describe_schema)
