"""Google's messages, calls and transfers as acts."""

import json

from ces_mcp import names
from ces_mcp.domain.index import AppIndex, Component
from ces_mcp.domain.judges import filled
from ces_mcp.domain.results.result import Act, Action
from ces_mcp.domain.values import canonical
from ces_mcp.models import ces

UNNAMED_ROLES = ("", "agent", "model")


def words(*messages: ces.Message) -> str:
    return " ".join(filter(None, (c.text or c.transcript for message in messages for c in message.chunks)))


def reply(message: ces.Message) -> Act:
    """Google gives the agent's display name as the role."""
    return Act(text=words(message), speaker="" if message.role.casefold() in UNNAMED_ROLES else message.role)


def tool_use(use: ces.ToolCall | ces.ToolResponse, index: AppIndex) -> Act:
    tool = Component.tool(use.tool, use.toolset_tool, use.display_name, index)
    return Act(tool, use.args if isinstance(use, ces.ToolCall) else use.response)


def transfer(made: ces.AgentTransfer, index: AppIndex) -> Act:
    return Act(Component.named(made.target_agent, made.display_name, index))


def expected_acts(wanted: ces.EvaluationGoldenExpectation, index: AppIndex) -> dict[Action, Act]:
    """An expectation holds one act, or none if it only mocks a tool."""
    acts = {
        Action.REPLY: wanted.agent_response and reply(wanted.agent_response),
        Action.TOOL_CALL: wanted.tool_call and tool_use(wanted.tool_call, index),
        Action.TOOL_RESPONSE: wanted.tool_response and tool_use(wanted.tool_response, index),
        Action.TRANSFER: wanted.agent_transfer and transfer(wanted.agent_transfer, index),
        Action.VARIABLES: None if wanted.updated_variables is None else Act(values=wanted.updated_variables),
        Action.NO_TOOL_CALLS: Act() if wanted.no_tool_calls else None,
    }
    return {action: act for action, act in acts.items() if act}


def observed_acts(
    outcome: ces.EvaluationResultGoldenExpectationOutcome, index: AppIndex
) -> dict[Action, Act]:
    acts = {}
    if said := filled(outcome.observed_agent_response):
        acts[Action.REPLY] = reply(said)
    if call := filled(outcome.observed_tool_call):
        acts[Action.TOOL_CALL] = tool_use(call, index)
    if response := filled(outcome.observed_tool_response):
        acts[Action.TOOL_RESPONSE] = tool_use(response, index)
    if moved := filled(outcome.observed_agent_transfer):
        acts[Action.TRANSFER] = transfer(moved, index)
    if outcome.observed_payload:
        acts[Action.PAYLOAD] = Act(values=outcome.observed_payload)
    return acts


def essence(action: Action, act: Act, *, portable: bool = False) -> str:
    """What an expectation asks for, the same in a golden and in its results.

    A `portable` essence names tools and agents by display name, since their ids do not outlast a push.
    """
    subject = act.subject.label if portable else names.id_of(act.subject.path) or act.subject.label
    return json.dumps([action.name, subject, canonical(act.values or {}), act.text])
