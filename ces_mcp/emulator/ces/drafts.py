"""Turning a conversation into an evaluation."""

from ces_mcp import names
from ces_mcp.emulator import operations
from ces_mcp.emulator.proto import ces_any, message
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.scoring.recording import USER, output, text_of
from ces_mcp.emulator.status import RpcError
from ces_mcp.models import ces
from ces_mcp.models.base import Json


def golden_from(conversation: Json) -> Json:
    turns = [
        [
            step
            for sent in turn.get("messages", ())
            for chunk in sent.get("chunks", ())
            for step in _steps(sent, chunk)
        ]
        for turn in conversation.get("turns", ())
    ]
    return _draft(conversation, golden={"turns": [{"steps": steps} for steps in turns if steps]})


def _scenario_from(conversation: Json) -> Json:
    turns = conversation.get("turns", ())
    exchanges = [
        (text, " ".join(output([turn], "text")))
        for turn in turns
        for sent in turn.get("messages", ())
        if sent.get("role") == USER and (text := text_of(sent))
    ]
    scenario = message(
        task=f"Get help with this: {' / '.join(asked for asked, _ in exchanges)}",
        milestones=[
            message(
                goal=f"Get an answer to: {asked}",
                staticUtterance=asked,
                successCriteria=answer,
                maxTurnCount=1,
            )
            for asked, answer in exchanges
        ],
        rubrics=output(turns, "text")[-1:],
        scenarioExpectations=[
            {"toolExpectation": {"expectedToolCall": _expected_call(call)}}
            for call in output(turns, "toolCall")
        ],
    )
    return _draft(conversation, scenario=scenario)


def _draft(conversation: Json, **definition: Json) -> Json:
    if not any(turn.get("messages") for turn in conversation.get("turns", ())):
        raise RpcError("FAILED_PRECONDITION", f"'{conversation['name']}' has no messages.")
    return {"displayName": f"Conversation {names.id_of(conversation['name'])}", **definition}


def _steps(sent: Json, chunk: Json) -> list[Json]:
    text = text_of({"chunks": [chunk]})
    if sent.get("role") == USER:
        given = message(text=text, variables=chunk.get("updatedVariables"), image=chunk.get("image"))
        return [{"userInput": given}] if given else []
    expectation = message(
        agentResponse=text and message(role=sent.get("role"), chunks=[{"text": text}]),
        toolCall="toolCall" in chunk and _expected_call(chunk["toolCall"]),
        agentTransfer="agentTransfer" in chunk and {"targetAgent": chunk["agentTransfer"]["targetAgent"]},
        updatedVariables=chunk.get("updatedVariables"),
    )
    return [{"expectation": expectation}] if expectation else []


def _expected_call(call: Json) -> Json:
    return message(**{key: call.get(key) for key in ("tool", "toolsetTool", "args")})


def _generate(call: Call) -> Json:
    """The draft is not saved."""
    convert = _scenario_from if call.body.get("evaluationType") == "SCENARIO" else golden_from
    response = ces_any("Evaluation", **convert(call.state.store.get(call.name)))
    return operations.deferred(
        call.state,
        operations.location_of(call.name),
        response,
        ces_any("GenerateEvaluationOperationMetadata"),
    )


ROUTES = [
    Route(
        "POST",
        names.CONVERSATION,
        _generate,
        ces.Operation,
        verb="generateEvaluation",
        body=ces.GenerateEvaluationRequest,
    )
]
