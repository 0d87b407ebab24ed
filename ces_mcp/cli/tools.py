"""`ces-mcp tools` and `ces-mcp call`."""

import json
import sys
from pathlib import Path

import click

from ces_mcp.assembly import build_dispatcher
from ces_mcp.cli.asking import call_tool
from ces_mcp.cli.options import READING, json_flag, server_settings, terminal_settings
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json
from ces_mcp.registry.schemas import declaration
from ces_mcp.render.streams import print_json
from ces_mcp.settings import TOOLSETS, Settings


@click.command()
@click.argument("name", required=False)
@json_flag
@server_settings("demo", "app", "project", "toolsets", "allow_write", "allow_delete", "schemas")
def tools(settings: Settings, name: str | None, as_json: bool) -> None:
    """List the tools that a server with these options offers, or show the arguments of any one."""
    if name:
        _describe(settings, name, as_json)
        return
    dispatcher = build_dispatcher(settings)
    listed = dispatcher.catalog.listed
    if as_json:
        print_json({"tools": [declaration(tool, dispatcher.settings) for tool in listed]})
        return
    width = max((len(tool.name) for tool in listed), default=0)
    for tool in listed:
        first_sentence = tool.description.split(". ")[0].rstrip(".")
        click.echo(f"{tool.name:{width}}  {tool.toolset:11}  {tool.effect.value:6}  {first_sentence}.")


def _describe(settings: Settings, name: str, as_json: bool) -> None:
    dispatcher = build_dispatcher(settings.model_copy(update={"toolsets": TOOLSETS}))
    declared = declaration(dispatcher.catalog.find(name), dispatcher.settings)
    if as_json:
        print_json(declared)
        return
    schema = declared["inputSchema"]
    rows = []
    for argument, shape in schema["properties"].items():
        kind = "|".join(shape.get("enum", ())) or shape.get("type", "any")
        needed = ", required" if argument in schema.get("required", ()) else ""
        rows.append((argument, f"({kind}{needed}) {shape.get('description', '')}".strip()))
    page = click.get_current_context().make_formatter()
    page.write_text(declared["description"])
    with page.section("Arguments"):
        page.write_dl(rows)
    click.echo(page.getvalue(), nl=False)


@click.command()
@click.argument("tool")
@click.option(
    "--args", default="{}", metavar="JSON", help="The arguments; @FILE reads a file, and - standard input."
)
@terminal_settings(*READING, "toolsets", "allow_write", "allow_delete", "max_result_chars", "search_quota")
def call(settings: Settings, tool: str, args: str) -> None:
    """Call one tool and print its JSON. `ces-mcp tools TOOL` shows its arguments."""
    print_json(call_tool(settings, tool, _arguments(args)))


def _arguments(given: str) -> Json:
    try:
        if given == "-":
            arguments = json.loads(sys.stdin.buffer.read())
        else:
            arguments = json.loads(Path(given[1:]).read_bytes() if given.startswith("@") else given)
    except OSError as error:
        raise ArgumentError(f"--args: cannot read {given[1:]}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"--args is not JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise ArgumentError('--args must be a JSON object, such as {"name": "latest"}.')
    return arguments
