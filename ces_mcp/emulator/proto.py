"""Writing values the way that proto3 JSON does."""

from base64 import b64decode, b64encode
from datetime import UTC, datetime
from typing import Any

from ces_mcp.models.base import Json


def message(**fields: Any) -> Json:
    """Without the fields that are zero, false or empty. Add those with explicit presence afterwards."""
    return {name: value for name, value in fields.items() if value}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def duration(seconds: float) -> str:
    return f"{seconds:.3f}".removesuffix(".000") + "s"


def encode_bytes(content: bytes) -> str:
    return b64encode(content).decode()


def decode_bytes(text: str) -> bytes:
    """Either base64 alphabet, padded or not. Raises ValueError."""
    standard = text.replace("-", "+").replace("_", "/")
    return b64decode(standard + "=" * (-len(text) % 4), validate=True)


def packed(type_name: str, fields: Json) -> Json:
    """A protobuf Any, from a full type name such as google.protobuf.Empty."""
    return {"@type": f"type.googleapis.com/{type_name}", **fields}


def ces_any(type_name: str, **fields: object) -> Json:
    return packed(f"google.cloud.ces.v1beta.{type_name}", message(**fields))
