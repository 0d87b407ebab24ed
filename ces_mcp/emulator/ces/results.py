"""Results and runs, once they exist."""

from collections.abc import Iterable

from ces_mcp import names
from ces_mcp.emulator import operations
from ces_mcp.emulator.proto import ces_any
from ces_mcp.emulator.resources import Collection
from ces_mcp.emulator.router import Call
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import ces
from ces_mcp.models.base import Json


class Results(Collection):
    delete_parameters = ()

    def selected(self, call: Call) -> Iterable[Json]:
        match call.state.quirks.results_filter if call.text("filter") else "works":
            case "rejected":
                raise invalid(f"Invalid filter {call.text('filter')!r}.")
            case "ignored":
                return call.state.store.members(call.name)
            case "matches_nothing":
                return ()
            case "works":
                return super().selected(call)
            case unknown:
                raise ValueError(f"There is no results_filter quirk {unknown!r}.")


class Runs(Collection):
    delete_parameters = ()
    delete_reply = ces.Operation

    def release(self, call: Call, resource: Json) -> None:
        if resource.get("state") in ("QUEUED", "RUNNING"):
            raise RpcError("FAILED_PRECONDITION", "The run has not finished. Cancel its operation first.")
        for result in resource.get("evaluationResults", ()):
            call.state.store.discard(result)

    def delete(self, call: Call) -> Json:
        super().delete(call)
        metadata = ces_any("DeleteEvaluationRunOperationMetadata")
        return operations.deferred(call.state, operations.location_of(call.name), operations.EMPTY, metadata)


ROUTES = [
    *Results(names.RESULT, ces.EvaluationResult, ces.ListEvaluationResultsResponse).routes(
        "get", "list", "delete"
    ),
    *Runs(names.RUN, ces.EvaluationRun, ces.ListEvaluationRunsResponse).routes("get", "list", "delete"),
]
