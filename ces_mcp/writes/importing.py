"""Google's importEvaluations, whatever the source, followed to its end."""

from typing import Literal

from pydantic import Field

from ces_mcp.access import Effect
from ces_mcp.api.operations import finish
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ReplyError
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report
from ces_mcp.names import Service
from ces_mcp.session import Session

Strategy = Literal["SKIP", "OVERWRITE", "DUPLICATE"]


class ImportedEvaluation(Report):
    name: str
    display_name: str


class Imported(Answer):
    complete: bool
    operation: str = ""
    evaluations: list[ImportedEvaluation] = Field([])
    failure_count: int = 0
    errors: list[str] = Field([])


def authorise(session: Session, strategy: Strategy) -> None:
    if strategy == "OVERWRITE":
        session.require(Effect.DELETE, "OVERWRITE discards stored evaluations, so it")


async def run_import(session: Session, app: str, source: Json, strategy: Strategy) -> Imported:
    authorise(session, strategy)
    # Always explicit: Google does not say what its default is.
    body = source | {"importOptions": {"conflictResolutionStrategy": strategy}}
    operation = await finish(
        session.api, Request(Service.CES, "POST", app, ":importEvaluations", {}, body, "parent")
    )
    try:
        response = parse(ces.ImportEvaluationsResponse, operation.response or {})
    except ReplyError as error:
        session.journal.warn(
            f"The import ended, but its outcome cannot be read; call list_evaluations. {error}"
        )
        response = ces.ImportEvaluationsResponse()
    counts = (
        response.import_failure_count,
        response.evaluation_result_import_failure_count,
        response.evaluation_run_import_failure_count,
    )
    failures = sum(count or 0 for count in counts)
    if failures or response.error_messages:
        session.journal.warn("Some of the import failed: see errors. The evaluations listed were imported.")
    return Imported(
        complete=bool(operation.done),
        operation=operation.name,
        evaluations=[
            ImportedEvaluation(name=e.name, display_name=e.display_name) for e in response.evaluations
        ],
        failure_count=failures,
        errors=list(response.error_messages),
    )
