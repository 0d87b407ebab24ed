"""`ces-mcp gate`."""

import os
import sys

import click

from ces_mcp import names
from ces_mcp.analysis.decision import Decision, GateCheck
from ces_mcp.cli.options import json_flag, terminal_settings, with_options
from ces_mcp.cli.session import ask, print_json
from ces_mcp.cli.unused import refuse_flags
from ces_mcp.errors import CesMcpError, InternalError
from ces_mcp.jobs.gate.answer import GateResult
from ces_mcp.jobs.gate.job import kind_of
from ces_mcp.jobs.gate.options import RUN_SELECTION, SEARCH_SELECTION, GateOptions
from ces_mcp.jobs.gate.view import last_line, log
from ces_mcp.render import terminal
from ces_mcp.render.streams import say, warn
from ces_mcp.settings import Settings

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


@click.command()
@click.argument("run", required=False, default="")
@with_options(GateOptions, "options")
@json_flag
@terminal_settings
def gate(settings: Settings, options: GateOptions, run: str, as_json: bool) -> None:
    """Judge a run, for CI: exit 0 if it passes, 1 if it fails, 3 if that cannot be told, 2 on an error.

    RUN is a full name, a snapshot file or, with --app, an id, a display name, `latest` or
    `latest:DATASET`. It is a search evaluation if its full name says so, or with --min. In place of RUN, --start
    runs a selection and waits.
    """
    if run.strip() and not options.start:
        refuse_flags((*RUN_SELECTION, *SEARCH_SELECTION), "without --start")
    elif options.start and kind_of(run, options) is names.SEARCH_EVALUATION:
        refuse_flags(RUN_SELECTION, "on a search evaluation")
    try:
        result = ask(settings, lambda ces: ces.gate(run, **options.model_dump(exclude_unset=True)))
        _show(result, as_json)
    # Left alone, each of these would exit 1, which says that the run failed.
    except KeyboardInterrupt:
        result = GateResult(
            **dict(Decision.of([GateCheck.unknown("Run", "Interrupted. A run that was started goes on.")]))
        )
        _show(result, as_json)
    except CesMcpError:
        raise
    except Exception as error:
        raise InternalError("gate", error) from error
    sys.exit(EXIT_CODES[result.outcome])


def _show(result: GateResult, as_json: bool) -> None:
    warn(result.notices)
    if result.snapshot:
        say(f"Wrote {result.snapshot}")
    try:
        if as_json:
            print_json(result.to_json())
            return
        if result.summary:
            terminal.show(log(result, result.summary))
        click.secho(last_line(result), bold=True)
    except BrokenPipeError:
        # A reader such as `head` has left. The exit code must still be the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
