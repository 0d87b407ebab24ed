"""Bringing things in: evaluations from conversations or Cloud Storage, and audio."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.request import Request
from ces_mcp.errors import ArgumentError
from ces_mcp.models import ces
from ces_mcp.models.base import Bytes, Json
from ces_mcp.registry.tool import Arguments, Call, Ref, tool
from ces_mcp.writes.importing import Imported, Strategy, run_import


class ImportEvaluations(Arguments):
    parent: Annotated[str, Ref(names.APP)]
    conversations: Annotated[list[str], Ref(names.CONVERSATION)] = Field(
        [], description="Each becomes a golden"
    )
    gcs_uri: str = Field("", pattern=r"^(gs://[^/\s]+/.+)?$", description="gs://BUCKET/OBJECT")
    conflict_resolution_strategy: Strategy = Field(
        "SKIP", description="Default SKIP. OVERWRITE counts as deleting"
    )


@tool(
    "Create evaluations from recorded conversations or from a file in Cloud Storage, and wait for the outcome; "
    "part of an import can fail, so read errors. To review a draft first call "
    "generate_evaluation_from_conversation; for a spreadsheet, import_golden_csv.",
    effect=Effect.WRITE,
)
async def import_evaluations(call: Call, arguments: ImportEvaluations) -> Imported:
    if bool(arguments.conversations) == bool(arguments.gcs_uri):
        raise ArgumentError("Give either conversations or gcsUri.")
    source: Json = {"gcsUri": arguments.gcs_uri}
    if arguments.conversations:
        source = {"conversationList": {"conversations": arguments.conversations}}
    return await run_import(call, arguments.parent, source, arguments.conflict_resolution_strategy)


class UploadAudio(Arguments):
    name: Annotated[str, Ref(names.EVALUATION)]
    audio_content: Bytes = Field(min_length=1, description="Base64 of mono LINEAR16 at 16 kHz")
    previous_audio_gcs_uri: str = Field(
        "", description="An earlier upload to remove, which counts as deleting"
    )


@tool(
    "Store a recording for a golden's spoken turn. Returns its Cloud Storage address, length and transcript; it "
    "does not change the golden, so call update_evaluation next.",
    effect=Effect.WRITE,
    output=ces.UploadEvaluationAudioResponse,
)
async def upload_evaluation_audio(call: Call, arguments: UploadAudio) -> Json:
    if arguments.previous_audio_gcs_uri:
        call.require(Effect.DELETE, "previousAudioGcsUri deletes that recording, so it")
    body = arguments.given("name")
    return await call.api.send(
        Request(names.Service.CES, "POST", arguments.name, ":uploadEvaluationAudio", body=body)
    )


TOOLS = (import_evaluations, upload_evaluation_audio)
