"""Command-line options and CES_MCP_ variables, both made from the fields of an Options model."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import click
from pydantic.fields import FieldInfo

from ces_mcp.models.shape import Shape, fields_of
from ces_mcp.settings import UNLIMITED, Options, Settings, flag

Command = Callable[..., Any]

READING = (
    "demo",
    "app",
    "project",
    "allow_project",
    "quota_project",
    "endpoint",
    "regional_hosts",
    "call_timeout",
    "read_quota",
)
"""The settings that act on whatever asks Google."""

_METAVARS = {"integer": "N", "number": "SECONDS", "array": "A,B"}


def with_options(
    model: type[Options], parameter: str, shown: Collection[str] | None = None, **defaults: Any
) -> Callable[[Command], Command]:
    """Give a command the model's options, and pass it the model as `parameter`.

    Help lists those that are `shown`. The rest are still taken, so that a script can give every command the same.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            given = {name: arguments.pop(name, None) for name in model.model_fields}
            # A repeated flag is the same as one with commas.
            lists = {
                name: ",".join(each) if each else None
                for name, each in given.items()
                if isinstance(each, tuple)
            }
            return command(**arguments, **{parameter: model.build(given | lists, defaults)})

        if model is Settings:
            click.help_option("-h", "--help", callback=_show_help)(run)
        for name, field in reversed(model.model_fields.items()):
            if not model.is_secret(name):
                default, hidden = defaults.get(name, field.default), shown is not None and name not in shown
                _option(name, field, fields_of(model)[name], default, hidden=hidden)(run)
        return run

    return decorate


def _show_help(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    """Shows the command's own options first, and apart from those that most commands take."""
    if not asked or ctx.resilient_parsing:
        return
    page = ctx.make_formatter()
    ctx.command.format_usage(ctx, page)
    ctx.command.format_help_text(ctx, page)
    options = [each for each in ctx.command.params if isinstance(each, click.Option)]
    common = [each for each in options if each.name in (*Settings.model_fields, "help")]
    own = [each for each in options if each not in common]
    for heading, listed in (("Options", own), ("Common options", common)):
        if rows := [row for each in listed if (row := each.get_help_record(ctx))]:
            with page.section(heading):
                page.write_dl(rows)
    ctx.command.format_epilog(ctx, page)
    click.echo(page.getvalue(), nl=False)
    ctx.exit()


def server_settings(*shown: str) -> Callable[[Command], Command]:
    return with_options(Settings, "settings", shown or None)


def terminal_settings(*shown: str) -> Callable[[Command], Command]:
    return with_options(Settings, "settings", shown, **UNLIMITED)


json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _option(
    name: str, field: FieldInfo, shape: Shape, default: Any, *, hidden: bool
) -> Callable[[Command], Command]:
    shown = ",".join(default) if isinstance(default, tuple) else default
    text = f"{field.description}  [default: {shown}]" if shown else field.description
    if shape.kind == "boolean":
        return click.option(flag(name), is_flag=True, default=None, help=text, hidden=hidden)
    metavar = (
        "|".join(shape.choices.values) if shape.choices else field.title or _METAVARS.get(shape.kind, "TEXT")
    )
    return click.option(flag(name), multiple=shape.kind == "array", metavar=metavar, help=text, hidden=hidden)
