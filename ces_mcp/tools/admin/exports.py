"""Exports of evaluations, runs and results: decoded into the reply, or written to Cloud Storage."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.names import Kind
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool, tool
from ces_mcp.tools.admin.exporting import Export, read_export, start_export

_KINDS = (names.EVALUATION, names.RUN, names.RESULT)
_RESUME = "If complete is false, or to fetch a part, call again with the reply's operation."


class ExportFormat(Arguments):
    export_format: Literal["JSON", "YAML"] = Field("JSON", description="Default JSON")


class Inline(ExportFormat):
    operation: Annotated[str, Ref(names.OPERATION)] = Field(
        "", description="Read an earlier export; start none"
    )


class Includes(Arguments):
    include_evaluations: bool = Field(True, description="Default true")
    include_evaluation_results: bool = False


class InlineEvaluations(Inline, Includes):
    pass


def _inline_export(name: str, description: str, kind: Kind, base: type[Inline] = Inline) -> Tool:
    resume = f"{name}, as its `operation`,"

    async def handler(call: Call, arguments: Inline) -> Export:
        options = arguments.model_dump(exclude={"operation"})
        if arguments.operation:
            export = await read_export(call, arguments.operation, resume)
        else:
            export = await start_export(call, kind, options.pop("names"), resume, **options)
        call.same_reply = f"operation {export.operation}"
        return export

    resources: Any = (Annotated[list[str], Ref(kind)], [])
    arguments = create_model("ExportArguments", __base__=base, names=resources)
    return Tool(name, f"{description} {_RESUME}", Effect.READ, arguments, Export, handler)


class ToCloudStorage(ExportFormat, Includes):
    resources: Annotated[list[str], Ref(*_KINDS)] = Field(
        alias="names", min_length=1, description="Evaluations, or runs, or results of one evaluation"
    )
    gcs_uri: str = Field(pattern=r"^gs://[^/\s]+/.+", description="gs://BUCKET/OBJECT")


@tool(
    "Have Google write an export of evaluations, runs or results to a Cloud Storage object, which replaces one "
    "of that name. Use it for exports too large to read here. If complete is false, call get_operation.",
    effect=Effect.WRITE,
)
async def export_to_cloud_storage(call: Call, arguments: ToCloudStorage) -> Export:
    kind = names.check(arguments.resources[0], *_KINDS)
    options = arguments.model_dump(exclude={"resources"})
    return await start_export(call, kind, arguments.resources, "get_operation", **options)


TOOLS = (
    _inline_export(
        "export_evaluations",
        "Export goldens and scenarios in Google's JSON or YAML, decoded. For a spreadsheet call export_golden_csv.",
        names.EVALUATION,
        InlineEvaluations,
    ),
    _inline_export(
        "export_evaluation_runs",
        "Export runs in Google's JSON or YAML, decoded. To understand one, call summarize_evaluation_run instead.",
        names.RUN,
    ),
    _inline_export(
        "export_evaluation_results",
        "Export results of one evaluation in Google's JSON or YAML, decoded.",
        names.RESULT,
    ),
    export_to_cloud_storage,
)
