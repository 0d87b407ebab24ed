"""The `goldens` jobs: check, export, import and template."""

import asyncio
import os
from collections import Counter
from dataclasses import replace
from typing import Annotated

from ces_mcp import files, names
from ces_mcp.access import Effect
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError, RefusedError
from ces_mcp.jobs.arguments import DryRun, Encoding
from ces_mcp.jobs.goldens.checking import (
    Validation,
    index_for_csv,
    index_if_reachable,
    read_goldens,
    validation_of,
)
from ces_mcp.jobs.goldens.exporting import CsvExport, existing_ids, export_page
from ces_mcp.jobs.goldens.importing import CsvImport, InvalidCsvError, check_overwrites, plan_import, upload
from ces_mcp.jobs.goldens.template import EXAMPLES
from ces_mcp.jobs.goldens.writer import check_csv_output, for_spreadsheet, save_csv
from ces_mcp.registry.job import AppArgument, Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.spreadsheet.loading import load_csv
from ces_mcp.sources.workspace import FilePath
from ces_mcp.writes.importing import Imported, Strategy, authorise

CsvFile = Annotated[
    FilePath, Arg("A file in the working directory; not over HTTP", key="path", command_requires=True)
]
CsvText = Annotated[str | None, Arg("Or the file's text", on_command=False)]
# A tool that only reads writes no file.
CsvOutput = Annotated[
    FilePath | None,
    Arg(
        "Write to this file, and not to standard output",
        metavar="FILE",
        flags=("-o", "--output"),
        on_tool=False,
    ),
]
Replace = Annotated[bool, Arg("Replace the file if it exists", on_tool=False)]

_COMMAND = AsCommand(Heading.TESTS, group="goldens")


class Template(Answer):
    csv: str
    path: str = ""


@job(
    tool=AsTool(
        "validate_golden_csv",
        "Check a spreadsheet of goldens: every problem with its row, column and fix, and with full the evaluations "
        "in the API's form. export_golden_csv shows the format.",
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
    content = await load_csv(session.workspace, csv, os.fspath(file))
    index = await index_if_reachable(session)
    reading = await read_goldens(session, content, encoding, index)
    return await asyncio.to_thread(validation_of, reading, index)


@job(
    tool=AsTool(
        "export_golden_csv",
        "Export goldens as CSV for a spreadsheet. Lists the losses (what CSV cannot hold); "
        "scenarios are skipped. Each page is a whole file: follow nextPageToken.",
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
    if path := files.unless_dash(output):
        check_csv_output(path, force=force)
    if evaluations and dataset:
        raise ArgumentError("Give evaluations or evaluationDataset, not both.")
    index = await index_for_csv(session.sources.live())
    ids = await existing_ids(session, index.app, names.EVALUATION, evaluations)
    datasets = await existing_ids(session, index.app, names.DATASET, [dataset] if dataset else [])
    exported = await export_page(session, index, ids, datasets, page_token)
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
    command=replace(_COMMAND, settings=("allow_delete",)),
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
    if not dry_run:
        authorise(session, on_conflict)
    index = await index_for_csv(session.sources.live())
    reading = await read_goldens(session, content, encoding, index)
    if not reading.valid:
        raise InvalidCsvError(validation_of(reading, index))
    plan = await plan_import(session, reading.goldens, index, on_conflict)
    refused = False
    try:
        check_overwrites(plan, force=force)
        # A server's flags are fixed, but whoever runs the process can add one for the real import.
        if session.caller.transport != "cli":
            authorise(session, on_conflict)
    except RefusedError as refusal:
        if not dry_run:
            raise
        refused = True
        session.journal.warn(f"The real import would be refused. {refusal}")
    if any(item.action == "skip" for item in plan):
        session.journal.warn(
            "Goldens that already exist are skipped, with any edits to them. To save edits, set "
            "conflictResolutionStrategy to OVERWRITE (--on-conflict overwrite), which needs --allow-delete."
        )

    outcome = Imported(complete=True, evaluations=[], errors=[])
    if not dry_run and any(item.is_sent for item in plan):
        outcome = await upload(session, index.app, reading.goldens, plan, on_conflict)
    return CsvImport(
        **dict(outcome),
        dry_run=dry_run,
        would_be_refused=refused,
        planned=Counter(item.action for item in plan),
        imported_count=len(outcome.evaluations),
        plan=plan,
        problems=reading.problems,
    )


@job(command=replace(_COMMAND, reads=False))
async def goldens_template(session: Session, *, output: CsvOutput = None, force: Replace = False) -> Template:
    """Write a file to start from, with every column and action type."""
    text = for_spreadsheet(EXAMPLES)
    if path := files.unless_dash(output):
        save_csv(path, text, force=force)
    return Template(csv=text, path=str(path or ""))
