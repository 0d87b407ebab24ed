"""The fields of a request body that name another resource.

Google wants full names in them and checks none, while its exports and people write ids and display names.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from ces_mcp import names
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Wire
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import fields_of
from ces_mcp.names import Kind

PERSONA = names.APP.child("persona", "evaluationPersonas")
_KINDS: dict[tuple[type[BaseModel], str], Kind] = {
    (ces.ToolCall, "tool"): names.TOOL,
    (ces.ToolResponse, "tool"): names.TOOL,
    (ces.ToolsetTool, "toolset"): names.TOOLSET,
    (ces.AgentTransfer, "targetAgent"): names.AGENT,
    (ces.EvaluationGolden, "evaluationExpectations"): names.EXPECTATION,
    (ces.EvaluationScenario, "evaluationExpectations"): names.EXPECTATION,
    (ces.EvaluationDataset, "evaluations"): names.EVALUATION,
    (ces.RunEvaluationRequest, "app"): names.APP,
    (ces.RunEvaluationRequest, "appVersion"): names.VERSION,
    (ces.RunEvaluationRequest, "evaluations"): names.EVALUATION,
    (ces.RunEvaluationRequest, "evaluationDataset"): names.DATASET,
    (ces.PersonaRunConfig, "persona"): PERSONA,
}


class Reference(NamedTuple):
    """`message[key]` is a name, or a list of names."""

    message: Json
    key: str
    kind: Kind
    path: FieldPath


def references_in(model: type[BaseModel], body: Json, path: FieldPath = ()) -> list[Reference]:
    return [
        Reference(message, key, _KINDS[inner, key], (*where, key))
        for inner, message, where in messages_in(model, body, path)
        for key, value in message.items()
        if value and (inner, key) in _KINDS
    ]


def messages_in(
    model: type[BaseModel], body: Json, path: FieldPath = ()
) -> Iterator[tuple[type[BaseModel], Json, FieldPath]]:
    """Yields a valid body and each message within it, apart from those that Google sets."""
    yield model, body, path
    set_by_google = model.output_only_fields if issubclass(model, Wire) else ()
    for key, shape in fields_of(model).items():
        if key in body and key not in set_by_google:
            if shape.model:
                yield from messages_in(shape.model, body[key], (*path, key))
            elif shape.kind == "array" and shape.item and shape.item.model:
                for position, item in enumerate(body[key]):
                    yield from messages_in(shape.item.model, item, (*path, key, position))
