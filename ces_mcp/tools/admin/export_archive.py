"""The content of an export, which may be one document or a zip of them."""

import io
import zipfile
import zlib
from copy import deepcopy

import yaml
from pydantic import JsonValue

from ces_mcp import names
from ces_mcp.api.replies import decode
from ces_mcp.domain.secrets import hide_in_text, hide_secrets
from ces_mcp.errors import ReplyError
from ces_mcp.models.base import Report, decode_base64

MAX_BYTES = 32 * 2**20
MAX_FILES = 2000
_TOO_LARGE = (
    f"The export holds more than {MAX_BYTES // 2**20} MiB or {MAX_FILES} files. "
    "Export fewer at a time, or call export_to_cloud_storage."
)


class ExportedFile(Report):
    name: str = ""
    content: JsonValue
    """JSON as JSON; anything else as text."""


def unpack(encoded: str) -> list[ExportedFile]:
    try:
        content = decode_base64(encoded)
        files = _unzip(content) if content.startswith(b"PK") else [("", content)]
    except (ValueError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise ReplyError(f"Google's export cannot be unpacked: {error}.") from None
    if sum(len(data) for _, data in files) > MAX_BYTES:
        raise ReplyError(_TOO_LARGE)
    return [ExportedFile.model_construct(name=name, content=_document(data)) for name, data in files]


def _unzip(content: bytes) -> list[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
            raise ReplyError(_TOO_LARGE)
        # Reading no more than the declared size holds an archive to its word.
        return [(member.filename, archive.open(member).read(member.file_size)) for member in members]


def _document(data: bytes) -> JsonValue:
    """The REST client could not see into the archive, so keys are hidden here."""
    try:
        holder = decode(b'{"document":' + data.removeprefix(b"\xef\xbb\xbf") + b"}")
    except ValueError:
        return _yaml_without_secrets(data.decode("utf-8-sig", errors="replace"))
    document: JsonValue = hide_secrets(holder, names.RESULT.collection)["document"]
    return document


def _yaml_without_secrets(text: str) -> str:
    """It stays as Google wrote it, unless it held one."""
    if hide_in_text(text) == text:
        return text
    try:
        documents = list(yaml.load_all(text, yaml.CSafeLoader))
    except yaml.YAMLError:
        return hide_in_text(text)
    hidden = hide_secrets({"documents": deepcopy(documents)}, names.RESULT.collection)["documents"]
    return text if hidden == documents else yaml.safe_dump_all(hidden, sort_keys=False, allow_unicode=True)
