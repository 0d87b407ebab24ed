"""Google's golden CSV format, our limits on it, and a golden as the format holds it."""

from dataclasses import dataclass, field
from typing import Any

from ces_mcp.sources.spreadsheet.table import SheetFormat

REQUIRED_COLUMNS = ("display_name", "turn_index", "action_type")
METADATA_COLUMNS = ("evaluation_id", "description", "tags", "evaluation_groups")
STEP_COLUMNS = (
    *("response_agent", "text_content", "image_mime_type", "image_content", "tool_name"),
    *("tool_call_args_json", "tool_response_json", "updated_variables_json"),
    *("agent_transfer_target", "expectation_note"),
)
COLUMNS = (*REQUIRED_COLUMNS, *METADATA_COLUMNS, *STEP_COLUMNS)
TEXT_COLUMNS = ("description", "text_content", "expectation_note")
JSON_COLUMNS = ("tool_call_args_json", "tool_response_json", "updated_variables_json")
PROSE_COLUMNS = frozenset(("display_name", *TEXT_COLUMNS, *JSON_COLUMNS))
"""Those that can hold any text, and so the delimiter."""
GOLDEN_SHEET = SheetFormat(
    COLUMNS,
    REQUIRED_COLUMNS,
    prose=PROSE_COLUMNS,
    strict=("turn_index", "action_type"),
    advice="`ces-mcp goldens template` has them all.",
)
IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/heic", "image/heif")

# This limit is ours. Google's are in domain/definitions/evaluation.py.
MAX_JSON_DEPTH = 64


@dataclass(frozen=True)
class ActionType:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


ACTIONS = {
    "INPUT_TEXT": ActionType(("text_content",)),
    "INPUT_IMAGE": ActionType(("image_mime_type", "image_content")),
    "INPUT_TOOL_RESPONSE": ActionType(("tool_name",), ("tool_response_json",)),
    "INPUT_UPDATED_VARIABLES": ActionType(("updated_variables_json",)),
    "EXPECTATION_TEXT": ActionType(("response_agent", "text_content"), ("expectation_note",)),
    "EXPECTATION_TOOL_CALL": ActionType(("tool_name",), ("tool_call_args_json", "expectation_note")),
    "EXPECTATION_TOOL_RESPONSE": ActionType(("tool_name",), ("expectation_note",)),
    "EXPECTATION_AGENT_TRANSFER": ActionType(("agent_transfer_target",), ("expectation_note",)),
}

Cells = dict[str, Any]
"""The cells that are not blank, by column: text, a list of names, or a JSON object."""


@dataclass(slots=True)
class Step:
    action: str
    cells: Cells
    row: int = field(default=0, compare=False)


@dataclass(slots=True)
class Golden:
    display_name: str
    metadata: Cells = field(default_factory=dict)
    turns: list[list[Step]] = field(default_factory=list)
    row: int = field(default=0, compare=False)

    @property
    def id(self) -> str:
        return str(self.metadata.get("evaluation_id", ""))

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for step in turn]
