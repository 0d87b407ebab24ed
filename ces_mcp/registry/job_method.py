"""A job as a method of the Python client: its signature, and the check of what a program passes."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ces_mcp.errors import ArgumentError, did_you_mean
from ces_mcp.registry.job import Job, Parameter
from ces_mcp.sources.workspace import FilePath

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def signature_of(job: Job[..., Any]) -> inspect.Signature:
    listed = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    own = [each.declared.replace(annotation=each.field.annotation) for each in job.parameters]
    if job.fills_from_the_right:
        listed.append(
            inspect.Parameter("values", inspect.Parameter.VAR_POSITIONAL, annotation=own[0].annotation)
        )
        own = [each.replace(kind=_KEYWORD) for each in own]
    options = job.options.model_fields if job.options else {}
    own += [
        inspect.Parameter(n, _KEYWORD, default=f.default, annotation=_accepted(f)) for n, f in options.items()
    ]
    return inspect.Signature([*listed, *own], return_annotation=job.answer_type)


def _accepted(option: FieldInfo) -> Any:
    """An option is converted as it is checked, so it takes more than its own type."""
    for mark in option.metadata:
        if isinstance(mark, BeforeValidator):
            return mark.json_schema_input_type
    wider = {tuple[str, ...]: Sequence[str], Path | None: FilePath | None}
    return wider.get(option.annotation, option.annotation)  # type: ignore[arg-type]


def checked_arguments(job: Job[..., Any], values: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """An argument of the wrong type would otherwise fail deep in the job, and be reported as our bug."""

    def refusal(which: str, why: str) -> ArgumentError:
        return ArgumentError(f"{job.name}(), {which}: {why}")

    def checked(parameter: Parameter, which: str, value: Any) -> Any:
        if isinstance(value, str) and (choices := parameter.shape.choices):
            if not value:
                return None
            value = next(
                (each for each in choices.values if each.casefold() == value.strip().casefold()), value
            )
        try:
            return TypeAdapter(parameter.declared.annotation).validate_python(value, strict=True)
        except ValidationError as error:
            raise refusal(which, f"{error.errors()[0]['msg']}.") from None

    parameters = {each.name: each for each in job.parameters}
    # None is not given, as among options and a tool's arguments.
    named = {name: value for name, value in named.items() if value is not None}
    given = {
        name: value
        for name, value in named.items()
        if name in parameters and not parameters[name].is_repeated
    }
    others = {name: value for name, value in named.items() if name not in given}
    if others and not job.options:
        raise refusal(
            name := next(iter(others)), f"There is no such argument.{did_you_mean(name, parameters)}"
        )
    given = {name: checked(parameters[name], name, value) for name, value in given.items()}

    if (positions := job.by_name(range(len(values)), given)) is None:
        raise refusal(f"argument {len(values)}", "Unexpected positional argument.")
    for name, place in positions.items():
        own = [
            checked(parameters[name], f"argument {n + 1}", values[n])
            for n in (place if parameters[name].is_repeated else [place])
        ]
        given[name] = own if parameters[name].is_repeated else own[0]
    for name in (name for name, each in parameters.items() if each.is_required and name not in given):
        raise refusal(name, "Missing required argument.")
    return given | ({"options": job.options.build(others)} if job.options else {})
