"""`ces-mcp conversations`: the recorded conversations that went badly, and a test drafted from one."""

from typing import Any

import click
from click.core import ParameterSource

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.conversations import view as untested
from ces_mcp.jobs.conversations.job import DEFAULT_LIMIT, DEFAULT_SINCE, MAX_LIMIT, ORIGINS
from ces_mcp.jobs.suite.writing.rendering import render
from ces_mcp.render.streams import print_data, say, warn
from ces_mcp.settings import Settings


@click.group(invoke_without_command=True)
@click.option(
    "--since", default=DEFAULT_SINCE, show_default=True, metavar="WHEN", help="A date, or a span such as 7d."
)
@click.option("--contains", default="", metavar="TEXT", help="Only those in which this was said.")
@click.option("--source", type=click.Choice(ORIGINS, case_sensitive=False), default="LIVE", show_default=True)
@click.option(
    "--limit",
    type=click.IntRange(1, MAX_LIMIT),
    default=DEFAULT_LIMIT,
    show_default=True,
    metavar="N",
    help="How many of the newest to read.",
)
@json_flag
@terminal_settings
def conversations(settings: Settings, as_json: bool, **search: Any) -> None:
    """Show the recent conversations that went badly, worst first."""
    context = click.get_current_context()
    if not context.invoked_subcommand:
        show(ask(settings, lambda ces: ces.conversations(**search)), untested.triage, as_json)
    elif any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in context.params):
        raise click.UsageError("Options follow the command: ces-mcp conversations draft NAME --option")


@conversations.command()
@click.argument("name")
@click.option(
    "--until-turn",
    type=click.IntRange(min=1),
    metavar="N",
    help="The turn that went wrong. Default: the first with a signal, or else the last.",
)
@click.option("--dir", "folder", default="", metavar="DIR", help="Save it in this suite. Default: print it.")
@click.option(
    "--redact/--no-redact",
    default=True,
    help="Mask email addresses, and phone, card and account numbers. On by default.",
)
@json_flag
@terminal_settings
def draft(
    settings: Settings, name: str, until_turn: int | None, folder: str, redact: bool, as_json: bool
) -> None:
    """Draft a golden that ends at the bad turn of conversation NAME, with that turn marked for correction.

    It needs --allow-write, since Google makes the draft, but it changes nothing in the app.
    """
    made = ask(
        settings, lambda ces: ces.conversations_draft(name, until_turn=until_turn, dir=folder, redact=redact)
    )
    if as_json or folder:
        show(made, untested.draft, as_json)
    else:
        print_data(render(made.evaluation, as_json=False))
        say(made.headline)
        warn(made.notices)
