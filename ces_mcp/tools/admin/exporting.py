"""Google's own exports of evaluations, runs and results: decoded, or written to Cloud Storage."""

from collections.abc import Sequence

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.operations import finish
from ces_mcp.api.request import Request
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError
from ces_mcp.models.base import Json
from ces_mcp.names import Kind, Service
from ces_mcp.session import Session
from ces_mcp.tools.admin.export_archive import ExportedFile, unpack

_PREFIXES = ("evaluations", "evaluationRuns", "evaluationResults")


class Export(Answer):
    complete: bool
    operation: str = ""
    files: list[ExportedFile] = Field([])
    uri: str = ""
    failed_evaluations: dict[str, str] = Field({})


async def start_export(
    session: Session,
    kind: Kind,
    resources: Sequence[str],
    resume: str,
    *,
    export_format: str = "JSON",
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


async def read_export(session: Session, operation: str, resume: str) -> Export:
    return await _collect(session, Request.get(names.OPERATION, operation), resume)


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
