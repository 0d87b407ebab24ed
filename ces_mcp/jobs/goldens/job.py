"""The `goldens` jobs: check, export, import and template."""

import os
from pathlib import Path
from typing import Annotated

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.domain.answer import Answer
from ces_mcp.jobs.arguments import DryRun, Encoding
from ces_mcp.jobs.goldens.checking import Validation, check_goldens
from ces_mcp.jobs.goldens.exporting import CsvExport, check_csv_output, export_goldens, save_csv
from ces_mcp.jobs.goldens.importing import CsvImport, import_goldens
from ces_mcp.jobs.goldens.template import EXAMPLES
from ces_mcp.jobs.goldens.writer import for_spreadsheet
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.spreadsheet.loading import load_csv
from ces_mcp.sources.workspace import FilePath
from ces_mcp.writes.importing import Strategy

CsvFile = Annotated[
    FilePath, Arg("A file in the working directory; not over HTTP", key="path", command_requires=True)
]
CsvText = Annotated[str | None, Arg("Or the file's text", on_command=False)]
# A tool that only reads writes no file.
CsvOutput = Annotated[
    FilePath | None, Arg("Write to this file", metavar="FILE", flags=("-o", "--output"), on_tool=False)
]
Replace = Annotated[bool, Arg("Replace the file if it exists", on_tool=False)]

_COMMAND = AsCommand(Heading.TESTS, group="goldens")


class Template(Answer):
    csv: str
    path: str = ""


@job(
    tool=AsTool(
        "validate_golden_csv",
        "Check a spreadsheet of goldens before import_golden_csv; needs no credentials. Returns every problem with "
        "its row, column and fix, and with full the evaluations in the API's form. export_golden_csv shows the format.",
        "goldens",
        AppArgument("app", help="Also check tool, agent and group names in it"),
    ),
    command=_COMMAND,
)
async def goldens_check(
    session: Session, file: CsvFile = "", *, csv: CsvText = None, encoding: Encoding = ""
) -> Validation:
    """List every problem in FILE (- for standard input); exit 1 on an error.

    It needs no credentials. With --app or --demo it also checks tool, agent and group names.
    """
    return await check_goldens(session, await load_csv(session.workspace, csv, os.fspath(file)), encoding)


@job(
    tool=AsTool(
        "export_golden_csv",
        "Export goldens as CSV to edit in a spreadsheet. Lists per evaluation the losses (what CSV cannot hold); "
        "scenarios are skipped. Each page is a whole file: follow nextPageToken. Re-import with import_golden_csv.",
        "goldens",
        AppArgument(is_required=True),
    ),
    command=_COMMAND,
)
async def goldens_export(
    session: Session,
    *evaluations: Annotated[str, Ref(names.EVALUATION), Arg("Only these; default all")],
    dataset: Annotated[
        str, Ref(names.DATASET), Arg("Only those in this dataset", metavar="NAME", key="evaluation_dataset")
    ] = "",
    output: CsvOutput = None,
    force: Replace = False,
    page_token: Annotated[str, Arg(on_command=False)] = "",
) -> CsvExport:
    """Write the goldens of --app, or only EVALUATIONS, as CSV. What CSV cannot hold is listed on stderr."""
    if path := _file(output):
        check_csv_output(path, force=force)
    exported = await export_goldens(session, evaluations, dataset, page_token)
    if path:
        save_csv(path, exported.csv or "", force=force)
        exported.path = str(path)
    return exported


@job(
    effect=Effect.WRITE,
    tool=AsTool(
        "import_golden_csv",
        "Create goldens from a spreadsheet's CSV, or with OVERWRITE save an edited export. Checks it as "
        "validate_golden_csv does and uploads nothing if there is an error. Try dryRun first. Waits for the outcome; "
        "part of an import can fail, so read errors. Then call run_evaluation.",
        "goldens",
        AppArgument(is_required=True),
    ),
    command=_COMMAND,
)
async def goldens_import(
    session: Session,
    file: CsvFile = "",
    *,
    csv: CsvText = None,
    encoding: Encoding = "",
    on_conflict: Annotated[
        Strategy,
        Arg(
            "For the same id or display name. To overwrite needs --allow-delete",
            key="conflict_resolution_strategy",
        ),
    ] = "SKIP",
    dry_run: DryRun = False,
    force: Annotated[bool, Arg("Overwrite even goldens that hold what CSV cannot")] = False,
) -> CsvImport:
    """Check FILE and import it into --app. Needs --allow-write; exits 1 if any of it fails."""
    content = await load_csv(session.workspace, csv, os.fspath(file))
    return await import_goldens(
        session, content, encoding, strategy=on_conflict, dry_run=dry_run, force=force
    )


@job(command=_COMMAND)
async def goldens_template(session: Session, *, output: CsvOutput = None, force: Replace = False) -> Template:
    """Write a file to start from, with every column and action type."""
    text = for_spreadsheet(EXAMPLES)
    if path := _file(output):
        save_csv(path, text, force=force)
    return Template(csv=text, path=str(path or ""))


def _file(output: FilePath | None) -> Path | None:
    """A dash stands for standard output."""
    return Path(output) if output and output != "-" else None
