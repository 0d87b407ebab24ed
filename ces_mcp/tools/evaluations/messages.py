"""One of Google's messages in full: the depth that the published schemas leave out."""

from pydantic import BaseModel, Field

from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models import ces, ces_app, search
from ces_mcp.models.base import Json, Report, Wire
from ces_mcp.models.shape import Shape, fields_of
from ces_mcp.registry.tool import Arguments, Call, tool

_PREFIXES = {ces: "", ces_app: "", search: "search."}
_SCALARS = {
    "bytes": "base64",
    "int64": "integer as a string",
    "timestamp": "RFC 3339 time",
    "duration": "like 1.5s",
}

EXAMPLES: dict[str, list[Json]] = {
    "Evaluation": [
        {
            "displayName": "Where is my order",
            "golden": {
                "turns": [
                    {
                        "steps": [
                            {"userInput": {"text": "Where is order A100?"}},
                            {
                                "expectation": {
                                    "toolCall": {"tool": "lookup_order", "args": {"order_id": "A100"}}
                                }
                            },
                            {"expectation": {"agentResponse": {"chunks": [{"text": "It has shipped."}]}}},
                        ]
                    }
                ]
            },
        },
        {
            "displayName": "Return a kettle",
            "scenario": {
                "task": "Return the kettle from order A100.",
                "userFacts": [{"name": "order_id", "value": "A100"}],
                "rubrics": ["The agent says when the refund will arrive."],
                "scenarioExpectations": [
                    {"toolExpectation": {"expectedToolCall": {"tool": "create_return"}}}
                ],
            },
        },
    ],
}


DIRECTIVES: Json = {
    "use": "In an expected call's args, a directive stands for a value that varies. Other types match exactly.",
    "example": {"order_id": {"$matchType": "regexp", "$matchValue": "^A[0-9]+$", "$originalValue": "A100"}},
    "$matchType": {
        "ignore": "Any value",
        "semantic": "A value that means the same as $matchValue",
        "contains": "A text that contains $matchValue",
        "regexp": "A text that matches $matchValue",
    },
}


class Description(Report):
    message: str
    types: dict[str, dict[str, str]]
    examples: list[Json] = Field([])
    argument_directives: Json = Field({})


def _messages() -> dict[str, type[Wire]]:
    return {
        prefix + name: member
        for module, prefix in _PREFIXES.items()
        for name, member in vars(module).items()
        if isinstance(member, type) and issubclass(member, Wire) and member is not Wire
    }


def _describe(model: type[BaseModel], types: dict[str, dict[str, str]], for_writing: bool) -> None:
    if model.__name__ in types or not issubclass(model, Wire):
        return
    described = types[model.__name__] = {}
    for name, shape in fields_of(model).items():
        if for_writing and name in model.output_only_fields:
            continue
        rivals = [
            other for group in model.exclusive_fields if name in group for other in group if other != name
        ]
        applies = {
            "required": name in model.required_fields,
            "output only": name in model.output_only_fields,
            f"not with {', '.join(rivals)}": bool(rivals),
        }
        notes = [note for note, holds in applies.items() if holds]
        described[name] = _type_name(shape) + (f" ({'; '.join(notes)})" if notes else "")
        if nested := shape.model or (shape.item and shape.item.model):
            _describe(nested, types, for_writing)


def _type_name(shape: Shape) -> str:
    if shape.model:
        return shape.model.__name__
    if shape.item and shape.kind == "array":
        return f"[{_type_name(shape.item)}]"
    if shape.item and shape.item.kind != "any":
        return f"map of {_type_name(shape.item)}"
    if shape.choices:
        return "|".join(shape.choices.offered)
    return _SCALARS.get(shape.format, shape.kind)


class Describe(Arguments):
    message: str = Field(description="Such as Evaluation, EvaluationResult or search.Answer")
    for_writing: bool = Field(False, description="Leave out what only Google sets")


@tool(
    "Show every field and enum value of one of Google's messages, at any depth, with examples for "
    "Evaluation. Use it before you write a request body or a field mask."
)
async def describe_schema(call: Call, arguments: Describe) -> Description:
    messages = _messages()
    name = arguments.message.strip()
    name = name if name in messages or f"search.{name}" not in messages else f"search.{name}"
    if name not in messages:
        raise ArgumentError(f"message: there is no message {quoted(name)}.{did_you_mean(name, messages)}")
    types: dict[str, dict[str, str]] = {}
    _describe(messages[name], types, arguments.for_writing)
    directives = DIRECTIVES if "ToolCall" in types else {}
    return Description(
        message=name, types=types, examples=EXAMPLES.get(name, []), argument_directives=directives
    )
