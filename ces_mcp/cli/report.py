"""`ces-mcp report`."""

from pathlib import Path

import click
from pydantic import Field

from ces_mcp.cli.options import terminal_settings, with_options
from ces_mcp.cli.session import ask
from ces_mcp.jobs.gate.options import RedactOption
from ces_mcp.render.streams import say, warn
from ces_mcp.settings import Settings, variable


class ReportOptions(RedactOption):
    baseline: str = Field("", title="RUN", description="Also show what changed since this run.")


@click.command()
@click.argument("run", default="")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="report.html",
    envvar=variable("output"),
    show_default=True,
    metavar="FILE",
    help="The file to write, or to replace.",
)
@with_options(ReportOptions, "options")
@terminal_settings
def report(settings: Settings, options: ReportOptions, run: str, output: Path) -> None:
    """Write a run's report as one HTML file.

    RUN is as for `diagnose`. The full name of a search evaluation works too.
    """
    warn(ask(settings, lambda ces: ces.report(run, output, **dict(options))).notices)
    say(f"Wrote {output}")
