"""`ces-mcp snapshot`."""

import sys
from pathlib import Path

import click

from ces_mcp.cli.options import json_flag, terminal_settings, with_options
from ces_mcp.cli.session import ask, print_json
from ces_mcp.jobs.gate.options import RedactOption
from ces_mcp.render.streams import say, warn
from ces_mcp.settings import Settings
from ces_mcp.sources.resolver import LATEST
from ces_mcp.wording import counted

EXIT_INCOMPLETE = 3


@click.command()
@click.argument("run", default=LATEST)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE",
    help="The zip archive to write, or to replace.",
)
@with_options(RedactOption, "options")
@json_flag
@terminal_settings
def snapshot(settings: Settings, options: RedactOption, run: str, output: Path, as_json: bool) -> None:
    """Save a run in one file, which other commands take in place of a run.

    RUN is as for `diagnose`, and `latest` by default. It exits 3 if some of the run could not be read; the file
    then says so too.
    """
    saved = ask(settings, lambda ces: ces.snapshot(run, output, redact=options.redact))
    if as_json:
        print_json(saved.to_json())
    else:
        warn(dict.fromkeys([*saved.notices, *saved.lacking]))
        say(f"Wrote {output}: {counted(saved.results, 'result')}{'' if saved.complete else ', incomplete'}.")
    sys.exit(0 if saved.complete else EXIT_INCOMPLETE)
