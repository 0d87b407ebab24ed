"""The goldens toolset."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.jobs.goldens.checking import Validation, check_goldens
from ces_mcp.jobs.goldens.exporting import CsvExport, export_goldens
from ces_mcp.jobs.goldens.importing import CsvImport, import_goldens
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.sources.spreadsheet.loading import load_csv
from ces_mcp.tools.csv_arguments import CsvArguments
from ces_mcp.writes.importing import Strategy


class ValidateCsv(CsvArguments):
    app: Annotated[str, Ref(names.APP)] = Field(
        "", description="Also check tool, agent and group names in it"
    )
    full: bool = Field(False, description="Leave nothing out; evaluations in the API's form")


@tool(
    "Check a spreadsheet of goldens before import_golden_csv; needs no credentials. Returns every problem with its "
    "row, column and fix. export_golden_csv shows the format."
)
async def validate_golden_csv(call: Call, arguments: ValidateCsv) -> Validation:
    content = await load_csv(call.workspace, arguments.csv, arguments.path)
    return await check_goldens(call, content, arguments.encoding, app=arguments.app, full=arguments.full)


class ExportCsv(Arguments):
    parent: Annotated[str, Ref(names.APP)]
    evaluations: Annotated[list[str], Ref(names.EVALUATION)] = Field(
        [], description="Only these; default all"
    )
    evaluation_dataset: Annotated[str, Ref(names.DATASET)] = Field(
        "", description="Only those in this dataset"
    )
    page_token: str = ""


@tool(
    "Export goldens as CSV to edit in a spreadsheet. Lists per evaluation the losses (what CSV cannot hold); "
    "scenarios are skipped. Each page is a whole file: follow nextPageToken. Re-import with import_golden_csv."
)
async def export_golden_csv(call: Call, arguments: ExportCsv) -> CsvExport:
    budget = call.settings.max_result_chars
    page = await export_goldens(
        call,
        arguments.parent,
        arguments.evaluations,
        arguments.evaluation_dataset,
        page_token=arguments.page_token,
        max_chars=budget,
    )
    return page if call.part else page.within(budget)


class ImportCsv(CsvArguments):
    parent: Annotated[str, Ref(names.APP)]
    conflict_resolution_strategy: Strategy = Field(
        "SKIP", description="For the same id or display name. Default SKIP. OVERWRITE counts as deleting"
    )
    dry_run: bool = Field(False, description="Only show the plan")
    force: bool = Field(False, description="Overwrite even what CSV cannot hold")
    full: bool = Field(False, description="Leave nothing out of the reply")


@tool(
    "Create goldens from a spreadsheet's CSV, or with OVERWRITE save an edited export. Checks it as "
    "validate_golden_csv does and uploads nothing if there is an error. Try dryRun first. Waits for the outcome; "
    "part of an import can fail, so read errors. Then call run_evaluation.",
    effect=Effect.WRITE,
)
async def import_golden_csv(call: Call, arguments: ImportCsv) -> CsvImport:
    return await import_goldens(
        call,
        arguments.parent,
        await load_csv(call.workspace, arguments.csv, arguments.path),
        arguments.encoding,
        strategy=arguments.conflict_resolution_strategy,
        dry_run=arguments.dry_run,
        force=arguments.force,
    )


TOOLS = (validate_golden_csv, export_golden_csv, import_golden_csv)
