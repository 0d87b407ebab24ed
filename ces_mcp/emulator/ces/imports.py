"""importEvaluations. Each evaluation succeeds or fails on its own."""

from itertools import count

from ces_mcp import names
from ces_mcp.emulator import messages, operations
from ces_mcp.emulator.ces.definitions import DATASETS, EVALUATIONS
from ces_mcp.emulator.ces.drafts import golden_from
from ces_mcp.emulator.ces.exports import NO_STORAGE
from ces_mcp.emulator.csv_import import Draft, read_csv
from ces_mcp.emulator.proto import ces_any, decode_bytes, timestamp
from ces_mcp.emulator.resources import referenced
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import ces
from ces_mcp.models.base import Json


def _import(call: Call) -> Json:
    state, app = call.state, call.name
    state.store.get(app)
    strategy = call.body.get("importOptions", {}).get("conflictResolutionStrategy", "")
    imported, errors = [], []
    for draft in _drafts(call):
        if isinstance(draft, str):
            errors.append(draft)
            continue
        try:
            if evaluation := _save(state, app, draft, strategy):
                imported.append(evaluation)
                _join_datasets(state, app, evaluation["name"], draft.datasets)
        except RpcError as error:
            errors.append(f"{draft.evaluation.get('displayName', '')!r}: {error.message}")
    response = ces_any(
        "ImportEvaluationsResponse",
        evaluations=[EVALUATIONS.view(call, evaluation) for evaluation in imported],
        errorMessages=errors,
        importFailureCount=len(errors),
    )
    metadata = ces_any("ImportEvaluationsOperationMetadata", createTime=timestamp(state.now()))
    return operations.deferred(state, operations.location_of(app), response, metadata)


def _drafts(call: Call) -> list[Draft | str]:
    if "gcsUri" in call.body:
        raise RpcError("FAILED_PRECONDITION", NO_STORAGE)
    if content := call.body.get("csvContent"):
        return read_csv(decode_bytes(content), call.name, call.state.store)
    if conversations := call.body.get("conversationList", {}).get("conversations"):
        return [_from_conversation(call, name) for name in conversations]
    raise invalid("Give one of 'csvContent', 'conversationList' and 'gcsUri'.")


def _from_conversation(call: Call, name: str) -> Draft | str:
    try:
        return Draft(golden_from(referenced(call.state.store, call.name, names.CONVERSATION, name)))
    except RpcError as error:
        return error.message


def _save(state: State, app: str, draft: Draft, strategy: str) -> Json | None:
    """A conflict is the same id or the same display name. With no strategy, it is an error."""
    store, body = state.store, messages.parse(ces.Evaluation, draft.evaluation)
    messages.require(ces.Evaluation, body)
    title = body["displayName"]
    existing = store.find(f"{app}/evaluations/{draft.evaluation_id}") or EVALUATIONS.named(store, app, title)
    if not existing or not strategy:
        return EVALUATIONS.add(state, app, body, draft.evaluation_id)
    if strategy == "OVERWRITE":
        kept = {key: existing[key] for key in ("name", "createTime", "createdBy") if key in existing}
        return EVALUATIONS.save(state, body | kept)
    if strategy == "DUPLICATE":
        titles = (f"{title} ({number})" if number > 1 else title for number in count(1))
        free = next(other for other in titles if not EVALUATIONS.named(store, app, other))
        return EVALUATIONS.add(state, app, body | {"displayName": free})
    return None


def _join_datasets(state: State, app: str, evaluation: str, display_names: list[str]) -> None:
    for display_name in display_names:
        dataset = DATASETS.named(state.store, app, display_name)
        if dataset is None:
            DATASETS.add(state, app, {"displayName": display_name, "evaluations": [evaluation]})
        elif evaluation not in (members := dataset.get("evaluations", [])):
            DATASETS.save(state, dataset | {"evaluations": [*members, evaluation]})


ROUTES = [
    Route(
        "POST", names.APP, _import, ces.Operation, verb="importEvaluations", body=ces.ImportEvaluationsRequest
    )
]
