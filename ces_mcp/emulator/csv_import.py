"""The `csvContent` of importEvaluations.

It takes the documented form and nothing else, and shares no code with ces_mcp.goldens, so it checks that package.
"""

import base64
import csv
import io
import json
import re
from dataclasses import dataclass, field

from ces_mcp.emulator import tool_names
from ces_mcp.emulator.proto import message
from ces_mcp.emulator.state import Store
from ces_mcp.emulator.status import invalid
from ces_mcp.models.base import Json

_LEADING = ["display_name", "turn_index", "action_type"]
_METADATA = {"evaluation_id", "description", "tags", "evaluation_groups"}
# A star marks a cell that is required.
_ACTIONS = {
    "INPUT_TEXT": "text_content*",
    "INPUT_IMAGE": "image_mime_type* image_content*",
    "INPUT_TOOL_RESPONSE": "tool_name* tool_response_json",
    "INPUT_UPDATED_VARIABLES": "updated_variables_json*",
    "EXPECTATION_TEXT": "response_agent* text_content* expectation_note",
    "EXPECTATION_TOOL_CALL": "tool_name* tool_call_args_json expectation_note",
    "EXPECTATION_TOOL_RESPONSE": "tool_name* expectation_note",
    "EXPECTATION_AGENT_TRANSFER": "agent_transfer_target* expectation_note",
}
_OPTIONAL = _METADATA | set(re.findall(r"\w+", " ".join(_ACTIONS.values())))
_IMAGE_TYPE = re.compile("image/(png|jpeg|webp|heic|heif)")

Row = dict[str, str]
"""The cells that are not empty."""


@dataclass(frozen=True)
class Draft:
    """An evaluation to import."""

    evaluation: Json
    """As the body of a create, with full resource names for tools and agents."""
    evaluation_id: str = ""
    datasets: list[str] = field(default_factory=list)
    """The display names of datasets to put it in. Those that do not exist are created."""


def read_csv(content: bytes, app: str, store: Store) -> list[Draft | str]:
    """For each evaluation in the file, its draft or why it cannot be imported.

    Raises RpcError to refuse the whole file.
    """
    evaluations: list[list[Row]] = []
    for row in _rows(content):
        if "display_name" in row:
            evaluations.append([])
        if not evaluations:
            raise invalid("The row after the header must have a display_name.")
        evaluations[-1].append(row)
    if not evaluations:
        raise invalid("The CSV has no evaluations.")
    for column in ("display_name", "evaluation_id"):
        given = [rows[0][column] for rows in evaluations if column in rows[0]]
        if len(set(given)) < len(given):
            raise invalid(f"Each {column} must be unique.")
    parts = _Parts(app, store)
    drafts: list[Draft | str] = []
    for head, *steps in evaluations:
        try:
            drafts.append(_draft(head, steps, parts))
        except (ValueError, RecursionError) as error:
            drafts.append(f"{head['display_name']!r}: {error}")
    return drafts


def _rows(content: bytes) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    try:
        header, *records = csv.reader(io.StringIO(content.decode(), newline=""), strict=True)
    except (ValueError, csv.Error) as error:
        raise invalid(f"'csvContent' is not CSV in UTF-8: {error}") from None
    if header[:3] != _LEADING:
        raise invalid(f"The header must start with {','.join(_LEADING)}.")
    if not _OPTIONAL.issuperset(header[3:]) or len(set(header)) < len(header):
        raise invalid("The header has an unknown or repeated column.")
    for number, record in enumerate(records, 2):
        if len(record) != len(header):
            raise invalid(f"Row {number} has {len(record)} cells, and the header has {len(header)}.")
    return [{column: cell for column, cell in zip(header, record, strict=True) if cell} for record in records]


class _Parts:
    """How the API refers to the app's tools and agents, by display name."""

    def __init__(self, app: str, store: Store) -> None:
        self._agents = {agent.get("displayName"): agent["name"] for agent in store.members(f"{app}/agents")}
        self._tools = tool_names.references(store, app)

    def tool(self, display_name: str) -> Json:
        if display_name not in self._tools:
            raise ValueError(f"the app has no tool {display_name!r}.")
        return self._tools[display_name]

    def agent(self, display_name: str) -> str:
        if display_name not in self._agents:
            raise ValueError(f"the app has no agent {display_name!r}.")
        return str(self._agents[display_name])


def _draft(head: Row, steps: list[Row], parts: _Parts) -> Draft:
    if extra := head.keys() - _METADATA - {"display_name"}:
        raise ValueError(f"an evaluation row cannot have {min(extra)}.")
    turns: dict[int, list[Json]] = {}
    for row in steps:
        if not re.fullmatch("[1-9][0-9]{0,8}", row.get("turn_index", "")):
            raise ValueError("turn_index must be a positive integer.")
        index = int(row["turn_index"])
        if index < next(reversed(turns)) if turns else index != 1:
            raise ValueError("turn_index must start at 1 and never decrease.")
        turns.setdefault(index, []).append(_step(row, parts))
    if not turns:
        raise ValueError("there are no conversation rows.")
    evaluation = message(
        displayName=head["display_name"],
        description=head.get("description"),
        tags=_split(head.get("tags", "")),
        golden={"turns": [{"steps": turn} for turn in turns.values()]},
    )
    return Draft(evaluation, head.get("evaluation_id", ""), _split(head.get("evaluation_groups", "")))


def _step(row: Row, parts: _Parts) -> Json:
    action = row.get("action_type", "")
    if action not in _ACTIONS:
        raise ValueError(f"{action!r} is not an action_type.")
    if missing := set(re.findall(r"(\w+)\*", _ACTIONS[action])) - row.keys():
        raise ValueError(f"{action} requires {min(missing)}.")
    if extra := row.keys() - {*re.findall(r"\w+", _ACTIONS[action]), *_LEADING}:
        raise ValueError(f"{action} does not take {min(extra)}.")
    if action.startswith("INPUT_"):
        return {"userInput": _input(action, row, parts)}
    return {"expectation": _expectation(action, row, parts) | message(note=row.get("expectation_note"))}


def _input(action: str, row: Row, parts: _Parts) -> Json:
    if action == "INPUT_TEXT":
        return {"text": row["text_content"]}
    if action == "INPUT_UPDATED_VARIABLES":
        return {"variables": _object(row, "updated_variables_json")}
    if action == "INPUT_TOOL_RESPONSE":
        response = parts.tool(row["tool_name"]) | {"response": _object(row, "tool_response_json")}
        return {"toolResponses": {"toolResponses": [response]}}
    if not _IMAGE_TYPE.fullmatch(row["image_mime_type"]):
        raise ValueError(f"{row['image_mime_type']!r} is not a supported image_mime_type.")
    try:
        base64.b64decode(row["image_content"], validate=True)
    except ValueError:
        raise ValueError("image_content is not base64.") from None
    return {"image": {"mimeType": row["image_mime_type"], "data": row["image_content"]}}


def _expectation(action: str, row: Row, parts: _Parts) -> Json:
    if action == "EXPECTATION_TEXT":
        parts.agent(row["response_agent"])
        return {"agentResponse": {"role": row["response_agent"], "chunks": [{"text": row["text_content"]}]}}
    if action == "EXPECTATION_AGENT_TRANSFER":
        return {"agentTransfer": {"targetAgent": parts.agent(row["agent_transfer_target"])}}
    if action == "EXPECTATION_TOOL_RESPONSE":
        return {"toolResponse": parts.tool(row["tool_name"]) | {"response": {}}}
    args = {"args": _object(row, "tool_call_args_json")} if "tool_call_args_json" in row else {}
    return {"toolCall": parts.tool(row["tool_name"]) | args}


def _object(row: Row, column: str) -> Json:
    try:
        value = json.loads(row.get(column, "{}"))
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"{column} is not a JSON object.")
    return value


def _split(cell: str) -> list[str]:
    return [item for item in cell.split(";") if item]
