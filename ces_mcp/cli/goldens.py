"""`ces-mcp goldens`: check, import and export golden CSV."""

import sys
from pathlib import Path

import click

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, print_json
from ces_mcp.jobs.goldens.checking import Validation
from ces_mcp.jobs.goldens.exporting import save_csv
from ces_mcp.jobs.goldens.importing import CsvImport, InvalidCsvError
from ces_mcp.jobs.goldens.template import EXAMPLES
from ces_mcp.jobs.goldens.writer import for_spreadsheet
from ces_mcp.render.streams import print_data, warn
from ces_mcp.settings import Settings
from ces_mcp.sources.spreadsheet.problems import CsvProblem
from ces_mcp.wording import counted, printable

EXIT_FAILED = 1
EXIT_UNFINISHED = 3

_encoding = click.option(
    "--encoding", default="", metavar="NAME", help="For a file that is not Unicode: shift_jis."
)
_output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=lambda _context, _option, path: None if path == Path("-") else path,
    help="Write to this file.",
)
_replace = click.option("--force", is_flag=True, help="Replace the file if it exists.")


@click.group()
def goldens() -> None:
    """Check, import and export goldens as CSV."""


@goldens.command()
@click.argument("file")
@_encoding
@json_flag
@terminal_settings
def check(settings: Settings, file: str, encoding: str, as_json: bool) -> None:
    """List every problem in FILE (- for standard input); exit 1 on an error.

    It needs no credentials. With --app or --demo it also checks tool, agent and group names.
    """
    validation = ask(settings, lambda ces: ces.goldens_check(file, encoding=encoding, full=as_json))
    _show_validation(validation, as_json)
    sys.exit(0 if validation.valid else EXIT_FAILED)


@goldens.command("import")
@click.argument("file")
@_encoding
@click.option(
    "--on-conflict",
    type=click.Choice(["skip", "overwrite", "duplicate"], case_sensitive=False),
    default="skip",
    show_default=True,
    help="For the same id or display name. To overwrite needs --allow-delete.",
)
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--force", is_flag=True, help="Overwrite even goldens that hold what CSV cannot.")
@json_flag
@terminal_settings
def import_(
    settings: Settings, file: str, encoding: str, on_conflict: str, dry_run: bool, force: bool, as_json: bool
) -> None:
    """Check FILE and import it into --app. Needs --allow-write; exits 1 if any of it fails."""
    if dry_run:
        settings = settings.model_copy(update={"allow_write": True, "allow_delete": True})
    try:
        outcome = ask(
            settings,
            lambda ces: ces.goldens_import(
                file, encoding=encoding, on_conflict=on_conflict, dry_run=dry_run, force=force
            ),
        )
    except InvalidCsvError as error:
        _show_validation(error.validation, as_json)
        _say("Nothing was uploaded.", err=True)
        sys.exit(EXIT_FAILED)
    warn(outcome.notices)
    if as_json:
        print_json(outcome.to_json())
    else:
        _show_import(outcome)
    if outcome.failure_count or outcome.errors or outcome.would_be_refused:
        sys.exit(EXIT_FAILED)
    sys.exit(0 if outcome.complete else EXIT_UNFINISHED)


@goldens.command()
@click.argument("evaluations", nargs=-1)
@click.option("--dataset", default="", metavar="NAME", help="Only the goldens in this dataset.")
@_output
@_replace
@json_flag
@terminal_settings
def export(
    settings: Settings,
    evaluations: tuple[str, ...],
    dataset: str,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write the goldens of --app, or only EVALUATIONS, as CSV. What CSV cannot hold is listed on stderr."""
    exported = ask(
        settings, lambda ces: ces.goldens_export(*evaluations, dataset=dataset, output=output, force=force)
    )
    warn(exported.notices)
    if as_json:
        print_json(exported.to_json())
        return
    if not output:
        _print_csv(exported.csv or "")
    lossy = [entry for entry in exported.evaluations if entry.losses]
    for entry in lossy:
        _say(f"{entry.display_name}: left out {'; '.join(map(str, entry.losses))}", err=True)
    for entry in exported.skipped:
        _say(f"{entry.display_name}: skipped. {entry.reason}", err=True)
    total = counted(len(exported.evaluations), "golden")
    _say(f"Exported {total}, {len(lossy)} with losses; skipped {len(exported.skipped)}.", err=True)


@goldens.command()
@_output
@_replace
def template(output: Path | None, force: bool) -> None:
    """Write a file to start from, with every column and action type."""
    if output:
        save_csv(output, for_spreadsheet(EXAMPLES), force=force)
    else:
        _print_csv(for_spreadsheet(EXAMPLES))


def _print_csv(text: str) -> None:
    print_data(printable(text) if sys.stdout.isatty() else text)


def _show_validation(validation: Validation, as_json: bool) -> None:
    warn(validation.notices)
    if as_json:
        print_json(validation.to_json())
        return
    _show_problems(validation.problems)
    counts = (
        counted(validation.evaluation_count, "evaluation"),
        counted(validation.error_count, "error"),
        counted(validation.warning_count, "warning"),
    )
    unchecked = "" if validation.names_checked else " Names were not checked against an app (--app)."
    _say(f"{'Valid' if validation.valid else 'Not valid'}: {', '.join(counts)}.{unchecked}")


def _show_import(outcome: CsvImport) -> None:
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
