"""The three exports, and audio upload: the methods that would otherwise write to Cloud Storage."""

import json
from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from ces_mcp import names
from ces_mcp.emulator import operations
from ces_mcp.emulator.proto import ces_any, decode_bytes, duration, encode_bytes, message
from ces_mcp.emulator.resources import referenced, require_parent
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import ces
from ces_mcp.models.base import Json

NO_STORAGE = "The emulator has no Cloud Storage, so it cannot use 'gcsUri'."
_AUDIO_BYTES_PER_SECOND = 2 * 16_000


def _export_evaluations(call: Call) -> Json:
    store, body = call.state.store, call.body
    if not (body.get("includeEvaluations") or body.get("includeEvaluationResults")):
        raise invalid("Set 'includeEvaluations' or 'includeEvaluationResults'.")
    require_parent(call.state, call.parent)
    found, failed = [], {}
    for name in body["names"]:
        try:
            found.append(referenced(store, call.parent, names.EVALUATION, name))
        except RpcError as error:
            failed[name] = error.message
    results = [result for evaluation in found for result in store.members(f"{evaluation['name']}/results")]
    document = message(
        evaluations=body.get("includeEvaluations") and found,
        evaluationResults=body.get("includeEvaluationResults") and results,
    )
    content = _content(call, document)
    response = ces_any("ExportEvaluationsResponse", evaluationsContent=content, failedEvaluations=failed)
    return operations.deferred(
        call.state, operations.location_of(call.name), response, ces_any("OperationMetadata")
    )


def _export(kind: names.Kind, noun: str, call: Call) -> Json:
    parent, field = call.parent.removesuffix(f"/{names.WILDCARD}"), noun[0].lower() + noun[1:]
    document = {field: [referenced(call.state.store, parent, kind, name) for name in call.body["names"]]}
    response = ces_any(f"Export{noun}Response", **{f"{field}Content": _content(call, document)})
    return operations.deferred(
        call.state, operations.location_of(call.name), response, ces_any(f"Export{noun}OperationMetadata")
    )


def _content(call: Call, document: Json) -> str:
    """One document of lists or, zipped, a file for each resource."""
    options = call.body.get("exportOptions", {})
    if "gcsUri" in options:
        raise RpcError("FAILED_PRECONDITION", NO_STORAGE)
    extension = options.get("exportFormat", "JSON").lower()
    if not call.state.quirks.zip_exports:
        return encode_bytes(_serialised(document, extension))
    archive = BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as files:
        for folder, resources in document.items():
            for name, resource in {resource["name"]: resource for resource in resources}.items():
                files.writestr(f"{folder}/{names.id_of(name)}.{extension}", _serialised(resource, extension))
    return encode_bytes(archive.getvalue())


def _serialised(document: Json, extension: str) -> bytes:
    text = json.dumps(document, indent=2)
    if extension == "yaml":
        # Through JSON, so that parts which are shared in memory do not become aliases.
        text = yaml.safe_dump(json.loads(text), sort_keys=False, allow_unicode=True)
    return text.encode()


def _upload_audio(call: Call) -> Json:
    call.state.store.get(call.name)
    size = len(decode_bytes(call.body["audioContent"]))
    if size % 2:
        raise invalid("'audioContent' must be 16-bit samples: mono LINEAR16 at 16 kHz.")
    return {
        "audioGcsUri": f"gs://emulator.invalid/{names.id_of(call.name)}/{call.state.new_id()}.wav",
        "duration": duration(size / _AUDIO_BYTES_PER_SECOND),
        "transcript": "(The emulator neither keeps nor transcribes audio.)",
    }


ROUTES = [
    *(
        Route("POST", kind, handler, ces.Operation, collection=True, verb="export", body=body)
        for kind, handler, body in (
            (names.EVALUATION, _export_evaluations, ces.ExportEvaluationsRequest),
            (names.RUN, partial(_export, names.RUN, "EvaluationRuns"), ces.ExportEvaluationRunsRequest),
            (
                names.RESULT,
                partial(_export, names.RESULT, "EvaluationResults"),
                ces.ExportEvaluationResultsRequest,
            ),
        )
    ),
    Route(
        "POST",
        names.EVALUATION,
        _upload_audio,
        ces.UploadEvaluationAudioResponse,
        verb="uploadEvaluationAudio",
        body=ces.UploadEvaluationAudioRequest,
    ),
]
