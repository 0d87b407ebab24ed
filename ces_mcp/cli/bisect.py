"""`ces-mcp bisect`."""

import sys
from typing import Any

import click

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.bisect.view import bisection
from ces_mcp.settings import Settings

EXIT_UNDECIDED = 3


@click.command()
@click.argument("evaluation")
@click.option(
    "--good", default="", metavar="VERSION", help="Default: where recent runs last show it passing."
)
@click.option(
    "--bad", default="", metavar="VERSION", help="A version, or `draft`. Default: where it last failed."
)
@click.option(
    "--run-count",
    type=click.IntRange(min=1),
    metavar="N",
    help="Repeats on each version. Default: at least 3.",
)
@click.option("--channel", default="", metavar="text|audio", help="Default: as in the run that failed.")
@click.option("--tool-calls", default="", metavar="real|fake", help="Default: as in the run that failed.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="For each run.",
)
@json_flag
@terminal_settings
def bisect(settings: Settings, evaluation: str, as_json: bool, **options: Any) -> None:
    """Find the first saved version on which EVALUATION fails, by running it. Needs --allow-write.

    It exits 0 when it has found the version, or that the cause is outside the app, and 3 when it cannot tell.
    """
    found = ask(settings, lambda ces: ces.bisect(evaluation, **options))
    show(found, bisection, as_json)
    sys.exit(0 if found.outcome in ("found", "outside_the_app") else EXIT_UNDECIDED)
