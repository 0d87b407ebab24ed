"""Goldens and their problems, for the terminal: a line for each, which `grep` can find."""

import sys

import click

from ces_mcp.jobs.goldens.checking import Validation
from ces_mcp.jobs.goldens.exporting import CsvExport
from ces_mcp.jobs.goldens.importing import CsvImport
from ces_mcp.jobs.goldens.job import Template
from ces_mcp.render.streams import print_data, warn
from ces_mcp.sources.spreadsheet.problems import CsvProblem
from ces_mcp.wording import counted, printable


def goldens_check(validation: Validation) -> None:
    warn(validation.notices)
    _show_problems(validation.problems)
    counts = (
        counted(validation.evaluation_count, "evaluation"),
        counted(validation.error_count, "error"),
        counted(validation.warning_count, "warning"),
    )
    unchecked = "" if validation.names_checked else " Names were not checked against an app (--app)."
    _say(f"{'Valid' if validation.valid else 'Not valid'}: {', '.join(counts)}.{unchecked}")


def goldens_export(exported: CsvExport) -> None:
    warn(exported.notices)
    if not exported.path:
        _print_csv(exported.csv or "")
    lossy = [entry for entry in exported.evaluations if entry.losses]
    for entry in lossy:
        _say(f"{entry.display_name}: left out {'; '.join(map(str, entry.losses))}", err=True)
    for entry in exported.skipped:
        _say(f"{entry.display_name}: skipped. {entry.reason}", err=True)
    total = counted(len(exported.evaluations), "golden")
    _say(f"Exported {total}, {len(lossy)} with losses; skipped {len(exported.skipped)}.", err=True)


def goldens_template(template: Template) -> None:
    if not template.path:
        _print_csv(template.csv)


def goldens_import(outcome: CsvImport | Validation) -> None:
    if isinstance(outcome, Validation):
        goldens_check(outcome)
        return
    warn(outcome.notices)
    _show_problems(outcome.problems)
    for item in outcome.plan:
        losses = f" (discards {'; '.join(map(str, item.losses))})" if item.losses else ""
        _say(f"{item.action:9}  {item.display_name}{losses}")
    for error in outcome.errors:
        _say(f"failed     {error}")
    planned = ", ".join(f"{action} {count:,}" for action, count in outcome.planned.items())
    if outcome.would_be_refused:
        _say(f"Dry run: the plan to {planned} would be refused. Nothing was changed.")
    elif outcome.dry_run:
        _say(f"Dry run: would {planned}. Nothing was changed.")
    elif outcome.complete:
        _say(f"Planned: {planned}. Imported {outcome.imported_count:,}, failed {outcome.failure_count:,}.")
    else:
        _say(f"Planned: {planned}. The outcome is not known yet. {outcome.operation}")


def _show_problems(problems: list[CsvProblem]) -> None:
    for problem in problems:
        severity = click.style(problem.severity, fg="red" if problem.severity == "error" else "yellow")
        click.echo(f"{_one_line(problem.place)}: {severity}: {_one_line(problem.message)}")


def _say(line: str, *, err: bool = False) -> None:
    click.echo(_one_line(line), err=err)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _print_csv(text: str) -> None:
    print_data(printable(text) if sys.stdout.isatty() else text)
