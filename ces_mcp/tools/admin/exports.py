"""Exports of evaluations, runs and results: decoded into the reply, or written to Cloud Storage."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.operations import finish
from ces_mcp.api.request import Request
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json
from ces_mcp.names import Kind, Service
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool, tool
from ces_mcp.session import Session
from ces_mcp.tools.admin.export_archive import ExportedFile, unpack

_KINDS = (names.EVALUATION, names.RUN, names.RESULT)
_RESUME = "If complete is false, or to fetch a part, call again with the reply's operation."
_PREFIXES = ("evaluations", "evaluationRuns", "evaluationResults")


class Export(Answer):
    complete: bool
    operation: str = ""
    files: list[ExportedFile] = Field([])
    uri: str = ""
    failed_evaluations: dict[str, str] = Field({})


async def _start_export(
    session: Session,
    kind: Kind,
    resources: Sequence[str],
    resume: str,
    *,
    export_format: str,
    gcs_uri: str = "",
    include_evaluations: bool = True,
    include_evaluation_results: bool = False,
) -> Export:
    """`resume` says what to call if the time runs out. Only an export of evaluations can choose what it includes."""
    assert kind.parent
    parent = names.parent_of(resources[0]) if resources else ""
    if not parent or not all(kind.matches(name) and names.is_under(name, parent) for name in resources):
        raise ArgumentError(f"names: give one or more {kind.label}s, all of one {kind.parent.label}.")
    body: Json = {"names": list(resources), "exportOptions": {"exportFormat": export_format}}
    if gcs_uri:
        body["exportOptions"]["gcsUri"] = gcs_uri
    if kind is names.EVALUATION:
        included = {
            "includeEvaluations": include_evaluations,
            "includeEvaluationResults": include_evaluation_results,
        }
        if not any(included.values()):
            raise ArgumentError("Set includeEvaluations, includeEvaluationResults or both.")
        body |= {key: True for key, wanted in included.items() if wanted}
    request = Request(
        Service.CES, "POST", parent, f"/{kind.collection}:export", body=body, changes_nothing=not gcs_uri
    )
    return await _collect(session, request, resume)


async def _collect(session: Session, request: Request, resume: str) -> Export:
    operation = await finish(session.api, request, resume)
    response = operation.response or {}
    content, uri = (
        "".join(str(response.get(p + ending, "")) for p in _PREFIXES) for ending in ("Content", "Uri")
    )
    failed = response.get("failedEvaluations") or {}
    failed = (
        {name: str(why) for name, why in failed.items()} if isinstance(failed, dict) else {"": str(failed)}
    )
    if failed:
        session.journal.warn(
            f"{len(failed)} of the evaluations could not be exported: see failedEvaluations."
        )
    elif operation.done and not (content or uri):
        session.journal.warn("The operation is done, but holds no export.")
    return Export(
        complete=bool(operation.done),
        operation=operation.name,
        files=unpack(content) if content else [],
        uri=uri,
        failed_evaluations=failed,
    )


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
            export = await _collect(call, Request.get(names.OPERATION, arguments.operation), resume)
        else:
            export = await _start_export(call, kind, options.pop("names"), resume, **options)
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
    return await _start_export(call, kind, arguments.resources, "get_operation", **options)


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
