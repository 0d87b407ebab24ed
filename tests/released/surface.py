"""What the manual shows, and so what a program can depend on, as one line for each fact.

At a release, record it: python -m tests.released.surface > tests/released/surface.txt
"""

import inspect
from dataclasses import fields
from importlib import import_module

import click

from ces_mcp import errors
from ces_mcp.cli import cli
from ces_mcp.emulator import Emulator, Fault
from ces_mcp.jobs import all_jobs
from ces_mcp.models.base import Report
from ces_mcp.models.shape import fields_of
from ces_mcp.registry.catalog import Catalog
from ces_mcp.registry.schemas import declaration
from ces_mcp.settings import DEFAULT_TOOLSETS, Options, Settings, variable
from ces_mcp.tools import load_toolset
from ces_mcp.tools.prompts import PROMPTS

EVERYTHING = Settings(toolsets=("all",), allow_write=True, allow_delete=True)


def surface():
    return sorted({*tools(), *commands(cli, "ces-mcp"), *variables(), *job_variables(), *python_names()})


def declarations():
    listed = Catalog(EVERYTHING, load_toolset).listed
    return {tool.name: (tool, declaration(tool, EVERYTHING)) for tool in listed}


def tools():
    yield from (f"toolset {toolset} is on by default" for toolset in DEFAULT_TOOLSETS)
    for name, (tool, declared) in declarations().items():
        yield f"tool {name} in {tool.toolset}, to {tool.effect.value}"
        yield from (f"tool {name} takes {fact}" for fact in arguments(declared["inputSchema"]))
        yield from (f"tool {name} requires {key}" for key in declared["inputSchema"].get("required", ()))
        if issubclass(tool.output, Report):
            yield from (f"tool {name} gives {key}" for key in reply_keys(tool.output))
        else:
            yield f"tool {name} gives Google's {tool.output.__name__}"
    for prompt in PROMPTS:
        yield from (f"prompt {prompt.name} takes {argument}" for argument in prompt.arguments)


def arguments(schema, prefix=""):
    for name, shape in schema.get("properties", {}).items():
        inner = shape.get("items", shape)
        yield f"{prefix}{name}: {shape['type']}"
        yield from (f"{prefix}{name} = {value}" for value in inner.get("enum", ()))
        yield from arguments(inner, f"{prefix}{name}.")


def reply_keys(model, prefix="", within=()):
    hidden = {field.alias for field in model.model_fields.values() if field.exclude}
    for key, shape in fields_of(model).items():
        if key not in hidden:
            yield prefix + key
            while shape.item:
                shape = shape.item
            if shape.model and issubclass(shape.model, Report) and shape.model not in within:
                yield from reply_keys(shape.model, f"{prefix}{key}.", (*within, model))


def commands(command, path):
    yield f"command {path}"
    positions = [each for each in command.params if isinstance(each, click.Argument)]
    yield from (f"command {path} takes argument {number}" for number, _ in enumerate(positions, 1))
    for option in (each for each in command.params if isinstance(each, click.Option)):
        yield from (f"command {path} {flag}{'' if option.is_flag else ' VALUE'}" for flag in option.opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def variables(model=Options):
    """Of the option models that loading the commands has imported."""
    yield from (f"variable {variable(name)}" for name in model.model_fields)
    for subclass in model.__subclasses__():
        yield from variables(subclass)


def job_variables():
    return (
        f"variable {variable(p.name)}" for job in all_jobs() for p in job.parameters if p.arg.has_variable
    )


def python_names():
    for module in ("ces_mcp", "ces_mcp.emulator"):
        yield from (f"python {module}.{name}" for name in import_module(module).__all__)
    yield from (f"python ces_mcp.errors.{name}" for name in vars(errors) if name.endswith("Error"))
    emulator = Emulator(sample=False)
    members = {
        "Emulator": [*dir(emulator), *inspect.signature(Emulator).parameters],
        "Emulator.quirks": dir(emulator.quirks),
        "Fault": [field.name for field in fields(Fault)],
    }
    for owner, held in members.items():
        yield from (f"python {owner}.{name}" for name in held if not name.startswith("_"))


if __name__ == "__main__":
    print(*surface(), sep="\n")
