"""A job as a tool."""

from collections.abc import Iterable
from typing import Annotated, Any, get_type_hints

from pydantic import Field, create_model

from ces_mcp import names
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import camel
from ces_mcp.registry.job import Arg, AsTool, Job, Parameter
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool


def tool_of(job: Job[..., Any], declared: AsTool) -> Tool:
    parameters = {each.arg.key or each.name: each for each in job.parameters if each.arg.on_tool}
    output = get_type_hints(declared.reply)["return"] if declared.reply else job.answer_type
    fields: dict[str, Any] = {}
    if app := declared.app:
        field = Field(... if app.is_required else "", description=app.help or None)
        fields[app.key] = Annotated[str, Ref(names.APP)], field
    fields |= {key: _field(each) for key, each in parameters.items()}
    if issubclass(output, Answer) and (output.max_chars or output.shares):
        fields["full"] = bool, Field(False, description="Leave nothing out")

    async def handler(call: Call, arguments: Arguments) -> Any:
        values = arguments.model_dump(exclude_unset=True)
        if app and values.get(app.key):
            _take_app(
                call, values[app.key], (values.get(key) for key, each in parameters.items() if each.ref)
            )
        # A model often fills in a blank where it means to give nothing.
        given = {
            each.name: [values[key]] if each.arg.tool_takes_one else values[key]
            for key, each in parameters.items()
            if key in values and (values[key] != "" or _keeps_a_blank(each))
        }
        answer = await job.run(call, given)
        return declared.reply(answer) if declared.reply else answer

    arguments = create_model(f"{camel(declared.name)}Arguments", __base__=Arguments, **fields)
    return Tool(
        declared.name,
        declared.description,
        job.effect,
        arguments,
        output,
        handler,
        reaches_out=declared.reaches_out,
    )


def _keeps_a_blank(parameter: Parameter) -> bool:
    return parameter.is_required or parameter.arg.tool_takes_one or not parameter.arg.on_command


def _field(parameter: Parameter) -> tuple[Any, Any]:
    kind, default = parameter.json_type, parameter.default
    if parameter.is_required or parameter.arg.tool_takes_one:
        default = ...
    elif parameter.is_repeated:
        kind = list[kind]  # type: ignore[valid-type]
    marks = [mark for mark in parameter.field.metadata if not isinstance(mark, Arg)]
    return Annotated[kind, *marks] if marks else kind, Field(default, description=parameter.help or None)


def _take_app(call: Call, app: str, named: Iterable[str | list[str] | None]) -> None:
    for value in named:
        for name in value if isinstance(value, list) else [value]:
            if name and not names.is_under(name, app):
                raise ArgumentError(f"{name} is not in {app}.")
    call.resolver.app = app
