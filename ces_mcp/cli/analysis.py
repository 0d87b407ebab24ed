"""The commands that read runs: `diagnose`, `summary`, `explain`, `compare`, `history` and `latency`."""

import os
from functools import partial

import click

from ces_mcp import names
from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.search import probe_flag
from ces_mcp.cli.session import ask, show
from ces_mcp.cli.unused import refuse_flags
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.view import comparison
from ces_mcp.jobs.diagnose.view import diagnosis
from ces_mcp.jobs.explain.view import explanation
from ces_mcp.jobs.history import view as trend
from ces_mcp.jobs.latency.view import latency as latency_view
from ces_mcp.jobs.search import view as search
from ces_mcp.jobs.summary.view import summary_with_names
from ces_mcp.settings import Settings
from ces_mcp.sources.resolver import LATEST, is_latest


@click.command()
@click.argument("run", default="")
@click.option("--baseline", default="", metavar="RUN", help="Default: the comparable run before it.")
@click.option("--full", is_flag=True, help="With --json, leave nothing out.")
@json_flag
@terminal_settings
def diagnose(settings: Settings, run: str, baseline: str, full: bool, as_json: bool) -> None:
    """Say why a run failed, down to the edit. Start here.

    RUN is a full name, a snapshot file or, with --app, an id, a display name, `latest` or
    `latest:DATASET`. The default is the newest full run, and not a rerun of a few tests.
    """
    found = ask(settings, lambda ces: ces.diagnose(run, baseline=baseline))
    view = partial(diagnosis, snapshot=_as_file(run), demo=settings.demo)
    show(found.brief() if as_json and not full else found, view, as_json)


def _as_file(run: str) -> str:
    # Path.is_file raises on a name that is too long for a file.
    return run if not is_latest(run) and os.path.isfile(run) else ""  # noqa: PTH113


@click.command()
@click.argument("run", default="")
@probe_flag
@json_flag
@terminal_settings
def summary(settings: Settings, run: str, probe: bool, as_json: bool) -> None:
    """Show a run's counts, and its failures by cause.

    RUN is as for `diagnose`. The full name of a search evaluation works too.
    """
    if names.SEARCH_EVALUATION.matches(run.strip()):
        show(ask(settings, lambda ces: ces.search_summary(run, probe=probe)), search.summary, as_json)
    else:
        refuse_flags(["probe"], "on a run; `ces-mcp search summary` takes it")
        view = partial(summary_with_names, snapshot=_as_file(run))
        show(ask(settings, lambda ces: ces.summary(run)), view, as_json)


@click.command()
@click.argument("result")
@click.option(
    "--run", default="", metavar="RUN", help="Explain the evaluation's failure in this run or snapshot."
)
@json_flag
@terminal_settings
def explain(settings: Settings, result: str, run: str, as_json: bool) -> None:
    """Say why a result failed.

    RESULT is a result, or an evaluation for its newest result: a full name or, with --app, an id or a display
    name. The name of a search answer works too.
    """
    if result.split("/")[-4::2] == ["sessions", "answers"]:
        show(ask(settings, lambda ces: ces.explain_answer(result)), search.answer, as_json)
    else:
        show(ask(settings, lambda ces: ces.explain(result, run=run)), explanation, as_json)


@click.command()
@click.argument("runs", nargs=-1, metavar="[[BASELINE] CANDIDATE]")
@json_flag
@terminal_settings
def compare(settings: Settings, runs: tuple[str, ...], as_json: bool) -> None:
    """Show what regressed between two runs, and what changed in the app.

    CANDIDATE defaults to `latest`, and BASELINE to the comparable run before it. Either may be a snapshot file.
    The full names of two search evaluations work too.
    """
    if len(runs) > 2:
        raise click.UsageError("Give at most two runs. Put a display name with spaces in quotes.")
    baseline, candidate = ("", *(runs or [LATEST]))[-2:]
    if not any(names.SEARCH_EVALUATION.matches(run.strip()) for run in runs):
        show(ask(settings, lambda ces: ces.compare(baseline, candidate)), comparison, as_json)
    elif baseline:
        show(ask(settings, lambda ces: ces.search_compare(baseline, candidate)), search.comparison, as_json)
    else:
        raise ArgumentError("A search evaluation has no default baseline: give both, the baseline first.")


@click.command()
@click.argument("evaluation", default="")
@click.option("--runs", type=click.IntRange(min=1), metavar="N", help="Default: 10, or all with --since.")
@click.option("--since", default="", metavar="WHEN", help="A date, or a span such as 90d.")
@json_flag
@terminal_settings
def history(settings: Settings, evaluation: str, runs: int | None, since: str, as_json: bool) -> None:
    """Show the trend of the pass rate, and what is flaky or broken.

    It covers the app of --app, or only EVALUATION.
    """
    show(ask(settings, lambda ces: ces.history(evaluation, runs=runs, since=since)), trend.history, as_json)


@click.command()
@click.argument("run", default=LATEST)
@click.option("--baseline", default="", metavar="RUN", help="Also show the change since this run.")
@json_flag
@terminal_settings
def latency(settings: Settings, run: str, baseline: str, as_json: bool) -> None:
    """Show where a run's time went.

    RUN is as for `diagnose`, and `latest` by default.
    """
    show(ask(settings, lambda ces: ces.latency(run, baseline=baseline)), latency_view, as_json)
