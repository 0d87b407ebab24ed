"""What the generated models are made of, and the base of the replies that we compose ourselves."""

import base64
import re
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, StrictBool, StrictInt, StringConstraints, WithJsonSchema

Json = dict[str, Any]
HALF_PAIR = re.compile("[\ud800-\udfff]")
"""JSON can spell half of a surrogate pair, but UTF-8 cannot hold one."""


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def decode_base64(text: str) -> bytes:
    """Protobuf allows either alphabet, with or without padding. Raises ValueError."""
    compact = "".join(text.split()).rstrip("=")
    return base64.b64decode(compact + "=" * (-len(compact) % 4), altchars=b"-_", validate=True)


class Choices:
    """An enum's values with their protobuf numbers, where known. Replies may hold others."""

    def __init__(self, **numbers: int | None) -> None:
        self.values = tuple(numbers)
        self.by_number = {number: value for value, number in numbers.items() if number is not None}

    @property
    def offered(self) -> list[str]:
        """The values worth showing to a caller."""
        return [value for value in self.values if not value.endswith("_UNSPECIFIED")]


class Format:
    """How a protobuf scalar is written in JSON."""

    def __init__(self, name: str) -> None:
        self.name = name


Bool = StrictBool
Int = StrictInt
Int64 = Annotated[str, Format("int64"), StringConstraints(pattern=r"^-?[0-9]+$")]
# Protobuf writes "NaN" and "Infinity" as strings.
Float = Annotated[float, Format("float"), WithJsonSchema({"type": ["number", "string"]})]
Bytes = Annotated[str, Format("bytes")]
Timestamp = Annotated[str, Format("timestamp")]
Duration = Annotated[str, Format("duration")]


class Wire(BaseModel):
    """A typed view of one of Google's messages.

    An absent string is "", an absent list is (), and anything else that is absent is None, so that a
    missing score differs from a score of 0. Unknown fields are ignored here: a proxy returns the JSON
    that it validated, never a dump of the model.
    """

    model_config = ConfigDict(alias_generator=camel, defer_build=True, frozen=True, protected_namespaces=())

    # By their JSON names. They bind requests only.
    required_fields: ClassVar[tuple[str, ...]] = ()
    output_only_fields: ClassVar[tuple[str, ...]] = ()
    exclusive_fields: ClassVar[tuple[tuple[str, ...], ...]] = ()


class Report(BaseModel):
    """A reply that we compose: camelCase in JSON, and without the fields that hold their default.

    So give a field an empty default to leave it out when empty, and no default to always show it.
    """

    model_config = ConfigDict(
        alias_generator=camel, validate_by_name=True, defer_build=True, protected_namespaces=()
    )

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
