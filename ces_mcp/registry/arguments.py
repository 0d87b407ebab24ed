"""From what a caller sent to the input that a handler gets."""

from functools import cache
from typing import Any

from pydantic import ValidationError

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.confinement import confine
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json, camel
from ces_mcp.models.repair import FieldProblem, Repair, refuse
from ces_mcp.models.shape import fields_of
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool
from ces_mcp.sources.resolver import DEFAULTED, default_flag

# Gemini CLI adds this to every call.
_CLIENT_NOISE = "wait_for_previous"


@cache
def references(model: type[Arguments]) -> dict[str, Ref]:
    """The arguments that name resources, by their JSON names."""
    return {
        name: mark
        for name, shape in fields_of(model).items()
        for mark in shape.marks
        if isinstance(mark, Ref)
    }


@cache
def required(model: type[Arguments]) -> list[str]:
    return [camel(name) for name, field in model.model_fields.items() if field.is_required()]


def is_defaulted(model: type[Arguments], name: str) -> bool:
    """Whether --app stands in for this required argument."""
    ref = references(model).get(name)
    return ref is not None and ref.kinds[0] in DEFAULTED


async def prepare(call: Call, tool: Tool, raw: Json) -> Arguments:
    """Repair, validate, and resolve names. Only the last step can reach Google."""
    repair = Repair()
    values = repair.message(tool.input, {key: value for key, value in raw.items() if key != _CLIENT_NOISE})
    refuse(repair.problems)

    refs = {name: ref for name, ref in references(tool.input).items() if name in values}
    call.resolver.take_context(
        (text, ref.kinds) for name, ref in refs.items() for text in _each(values[name])
    )
    for name in required(tool.input):
        if not values.get(name) and is_defaulted(tool.input, name):
            refs[name] = references(tool.input)[name]
            values[name] = call.resolver.default(refs[name].kinds[0])
            if not values[name]:
                template, flag = refs[name].kinds[0].template, default_flag(refs[name].kinds[0])
                refuse(
                    [
                        FieldProblem(
                            (name,), f"required, as {template}, unless ces-mcp is started with {flag}."
                        )
                    ]
                )
    arguments = _validate(tool.input, values)

    resolved = {}
    for name, ref in refs.items():
        if values[name] or name in required(tool.input):
            full = await _resolve(call, tool, name, _each(values[name]), ref)
            resolved[name] = full if isinstance(values[name], list) else full[0]
    changed = any(values[name] != value for name, value in resolved.items())
    return _validate(tool.input, values | resolved) if changed else arguments


def _each(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]


def _validate(model: type[Arguments], values: Json) -> Arguments:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        refuse(
            FieldProblem(e["loc"], "required." if e["type"] == "missing" else _plain(e["msg"]))
            for e in error.errors()
        )
        raise


def _plain(message: str) -> str:
    return message.removeprefix("Value error, ").removeprefix("Input ").rstrip(".") + "."


async def _resolve(call: Call, tool: Tool, argument: str, texts: list[str], ref: Ref) -> list[str]:
    try:
        full = await call.resolver.resolve_all(texts, *ref.kinds)
    except ArgumentError as error:
        raise ArgumentError(f"{argument}: {error}") from None
    if tool.effect is not Effect.READ and any(names.WILDCARD in name.split("/") for name in full):
        raise ArgumentError(f"{argument}: the wildcard '-' is for reading only. Name one resource.")
    # Here as well as on each request, because a cached answer makes none.
    confine(call.settings.allow_project, full)
    return full
