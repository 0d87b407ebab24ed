"""`ces-mcp search`: the quality of Vertex AI Search."""

from pathlib import Path

import click

from ces_mcp.cli.options import json_flag, terminal_settings, with_options
from ces_mcp.cli.report import ReportOptions
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.search import view as views
from ces_mcp.jobs.search.summary import SearchSummary
from ces_mcp.render.streams import say, warn
from ces_mcp.settings import Settings
from ces_mcp.sources.resolver import LATEST

probe_flag = click.option(
    "--probe", is_flag=True, help="Search again for the five worst queries, to see why. Searches are billed."
)
_rank_by = click.option("--rank-by", default="", metavar="METRIC", help="Default: docNdcg.top10.")
_limit = click.option(
    "--limit", type=click.IntRange(min=0), default=10, metavar="N", help="Queries to show.  [default: 10]"
)


@click.group()
def search() -> None:
    """Measure how well a Vertex AI Search app finds documents."""


@search.command()
@json_flag
@terminal_settings
def apps(settings: Settings, as_json: bool) -> None:
    """List the search apps of --project, and say which can be evaluated."""
    show(ask(settings, lambda ces: ces.search_apps()), views.apps, as_json)


@search.command()
@click.argument("file")
@click.option("--search-app", required=True, metavar="APP", help="The app's id, display name or full name.")
@click.option(
    "--serving-config",
    multiple=True,
    metavar="A,B",
    help="One to summarise, or two to compare, the baseline first.  [default: default_search]",
)
@click.option("--encoding", default="", metavar="NAME", help="For a file that is not Unicode: shift_jis.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=3600,
    metavar="SECONDS",
    help="How long to wait for each evaluation.  [default: 3600]",
)
@probe_flag
@json_flag
@terminal_settings
def evaluate(
    settings: Settings,
    file: str,
    search_app: str,
    serving_config: tuple[str, ...],
    encoding: str,
    timeout: float,
    probe: bool,
    as_json: bool,
) -> None:
    """Evaluate an app on the queries in a CSV file. Needs --allow-write.

    FILE (- for standard input) has the columns query and url, and a row for each document that a query should
    find. Each serving configuration uses one of the day's five evaluations.
    """
    found = ask(
        settings,
        lambda ces: ces.search_evaluate(
            file,
            search_app=search_app,
            serving_config=",".join(serving_config),
            encoding=encoding,
            probe=probe,
            timeout=timeout,
        ),
    )
    if isinstance(found, SearchSummary):
        show(found, views.summary, as_json)
    else:
        show(found, views.comparison, as_json)


@search.command()
@click.argument("evaluation", default=LATEST)
@probe_flag
@_rank_by
@_limit
@json_flag
@terminal_settings
def summary(
    settings: Settings, evaluation: str, probe: bool, rank_by: str, limit: int, as_json: bool
) -> None:
    """Show an evaluation's metrics and its worst queries.

    EVALUATION is a full name. With --project, it may be an id, `latest` (the default), or APP or APP/CONFIG for
    the newest evaluation of that.
    """
    found = ask(
        settings, lambda ces: ces.search_summary(evaluation, probe=probe, rank_by=rank_by, limit=limit)
    )
    show(found, views.summary, as_json)


@search.command()
@click.argument("evaluations", nargs=-1, metavar="[[BASELINE] CANDIDATE]")
@_rank_by
@_limit
@json_flag
@terminal_settings
def compare(
    settings: Settings, evaluations: tuple[str, ...], rank_by: str, limit: int, as_json: bool
) -> None:
    """Say whether search got better, and for which queries.

    CANDIDATE defaults to `latest`, and BASELINE to the evaluation of the same query set before it.
    """
    if len(evaluations) > 2:
        raise click.UsageError("Give at most two evaluations.")
    baseline, candidate = ("", *(evaluations or [LATEST]))[-2:]
    found = ask(settings, lambda ces: ces.search_compare(baseline, candidate, rank_by=rank_by, limit=limit))
    show(found, views.comparison, as_json)


@search.command()
@click.argument("evaluation", default=LATEST)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="report.html",
    metavar="FILE",
    help="The file to write, or to replace.  [default: report.html]",
)
@with_options(ReportOptions, "options")
@terminal_settings
def report(settings: Settings, evaluation: str, output: Path, options: ReportOptions) -> None:
    """Write an evaluation's report as one HTML file.

    EVALUATION is as for `summary`.
    """
    warn(ask(settings, lambda ces: ces.search_report(evaluation, output, **dict(options))).notices)
    say(f"Wrote {output}")
