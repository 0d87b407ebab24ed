"""`ces-mcp accept`."""

import sys

import click

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.accept.view import acceptances
from ces_mcp.settings import Settings

EXIT_REFUSED = 1


@click.command()
@click.argument("results", nargs=-1, required=True, metavar="RESULT...")
@click.option(
    "--run", default="", metavar="RUN", help="Take each evaluation's failure in this run or snapshot."
)
@click.option(
    "--turn",
    "turns",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="Only this turn. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Show the edits, and change nothing.")
@click.option("--dir", "folder", metavar="DIR", help="Edit the golden's file in this suite, and not the app.")
@json_flag
@terminal_settings
def accept(
    settings: Settings,
    results: tuple[str, ...],
    run: str,
    turns: tuple[int, ...],
    dry_run: bool,
    folder: str | None,
    as_json: bool,
) -> None:
    """Make what the agent did a golden's expectation.

    RESULT is as for `explain`. Only the steps that failed change. Updating the app needs --allow-write.
    """
    done = ask(
        settings, lambda ces: ces.accept(*results, run=run, turns=turns, dry_run=dry_run, folder=folder)
    )
    show(done, acceptances, as_json)
    sys.exit(EXIT_REFUSED if done.refused else 0)
