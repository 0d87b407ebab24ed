"""`ces-mcp coverage`: what the evaluations leave untested."""

import click

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.coverage import view as untested
from ces_mcp.settings import Settings


@click.command()
@click.argument("folder", default="", metavar="[DIR]")
@click.option("--run", default="", metavar="RUN", help="Also show what this run or snapshot exercised.")
@json_flag
@terminal_settings
def coverage(settings: Settings, folder: str, run: str, as_json: bool) -> None:
    """Show which tools, agents, transfers and guardrails no evaluation checks.

    It covers the app of --app, or DIR. An exported app folder needs no credentials; a folder that holds only
    evaluations is set against the tools and agents of --app.
    """
    show(ask(settings, lambda ces: ces.coverage(folder, run=run)), untested.coverage, as_json)
