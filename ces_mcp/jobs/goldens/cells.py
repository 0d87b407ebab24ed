"""What one cell means, and how it is written."""

import base64
import json
import re
import sys
from collections.abc import Callable
from typing import Any

from ces_mcp import names
from ces_mcp.errors import did_you_mean, quoted
from ces_mcp.jobs.goldens.format import ACTIONS, IMAGE_TYPES, JSON_COLUMNS, MAX_JSON_DEPTH, TEXT_COLUMNS
from ces_mcp.models.base import HALF_PAIR, Json, decode_base64
from ces_mcp.sources.spreadsheet.table import squashed, trimmed

EXCEL_CELL_CHARS = 32_767

# Leading apostrophes match too, so text that already looks guarded gets one more and reads back whole.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_WHOLE_NUMBER = re.compile(r"\+?(\d{1,9})(?:[.,]0{1,2}|\.0*)?")
_DATA_URL = re.compile(r"data:([^;,]*)(?:;[^;,]*){0,4};base64,", re.IGNORECASE)
_ACTIONS = {squashed(action): action for action in ACTIONS}
_IMAGE_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"RIFF": "image/webp",
    b"GIF8": "image/gif",
    b"(?s)....ftyp": "image/heif",
}
_TOO_DEEP = f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep. Flatten it."


class CellError(Exception):
    """The message says what is wrong, and the fix."""


def guarded(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_cell(column: str, cell: str) -> Any:
    """Raises CellError."""
    return _READERS.get(column, trimmed)(cell)


def write_cell(value: Any) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return ";".join(value) if isinstance(value, list) else str(value)


def declared_image_type(image_cell: str) -> str:
    """Returns the type that a data URL declares, or an empty string for any other cell."""
    url = _DATA_URL.match(image_cell.lstrip())
    return _standard_type(url[1]) if url else ""


def true_image_type(content: str) -> str:
    """Returns the type that the first bytes of a base64 image show, or an empty string if they are unknown."""
    start = base64.b64decode(content[:12])
    return next((kind for signature, kind in _IMAGE_SIGNATURES.items() if re.match(signature, start)), "")


def _standard_type(image_type: str) -> str:
    return image_type.lower().replace("image/jpg", "image/jpeg")


def _turn_index(cell: str) -> int:
    number = _WHOLE_NUMBER.fullmatch(trimmed(cell).removeprefix("'"))
    if not number:
        raise CellError(f"{quoted(cell, 40)} is not a whole number. Number the turns 1, 2, 3.")
    return int(number[1])


def _action(cell: str) -> str:
    if action := _ACTIONS.get(squashed(cell)):
        return action
    advice = did_you_mean(cell[:40], ACTIONS) or f" Use one of {', '.join(ACTIONS)}."
    raise CellError(f"{quoted(cell, 40)} is not an action type.{advice}")


def _id(cell: str) -> str:
    text = trimmed(cell)
    if not names.is_id(text) or text == names.WILDCARD or len(text.split()) > 1:
        raise CellError(
            f"{quoted(cell, 60)} cannot be an id. Use letters, digits and hyphens, or leave it blank."
        )
    return text


def _names(cell: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(trimmed, cell.split(";")))))


def _image_type(cell: str) -> str:
    kind = _standard_type(trimmed(cell))
    if kind not in IMAGE_TYPES:
        raise CellError(f"{quoted(cell, 40)} is not supported. Use one of {', '.join(IMAGE_TYPES)}.")
    return kind


def _image(cell: str) -> str:
    if len(cell) == EXCEL_CELL_CHARS and not cell.endswith("="):
        raise CellError(
            f"The image has exactly {EXCEL_CELL_CHARS:,} characters, where Excel cuts a cell short. Use a smaller "
            "image, or paste it in with a text editor."
        )
    text = cell.strip()
    url = _DATA_URL.match(text)
    try:
        content = decode_base64(text[url.end() if url else 0 :])
    except ValueError:
        content = b""
    if not content:
        raise CellError(
            f"{quoted(cell, 40)} is not base64. Give the image's bytes as base64 or as a data URL."
        )
    return base64.b64encode(content).decode()


def _json_object(cell: str) -> Json:
    text = trimmed(cell)
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise CellError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise CellError(_why_not_json(text, error)) from None
    except ValueError:
        raise CellError("A number in the JSON is too large. Put it in quotes.") from None
    if not isinstance(value, dict):
        raise CellError(f'{quoted(text, 40)} is not a JSON object. Write it as {{"name": value}}.')
    _check_sendable(value, 1)
    return value


def _why_not_json(text: str, error: json.JSONDecodeError) -> str:
    near = text[max(0, error.pos - 15) : error.pos + 15]
    if re.search("[“”„‘’«»]", text if error.msg.startswith("Unterminated") else near):
        fix = 'It has curly quotes: replace them with straight ones ("), and turn off smart quotes.'
    elif text.startswith("'", error.pos):
        fix = 'JSON takes double quotes ("), not single ones.'
    elif text.startswith(("True", "False", "None"), error.pos):
        fix = "Write true, false and null."
    else:
        fix = f'{error.msg.removesuffix(" at")}. Write an object such as {{"name": "value"}}.'
    return f"Not JSON at character {error.pos + 1}, near {near!r}. {fix}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise CellError(f"The JSON gives {quoted(key, 40)} twice. Keep one.")
        found[key] = value
    return found


def _check_sendable(value: Any, depth: int) -> None:
    if isinstance(value, str):
        if HALF_PAIR.search(value):
            raise CellError("The JSON has half of a \\u surrogate pair. Write the character itself.")
    elif isinstance(value, dict | list):
        if depth > MAX_JSON_DEPTH:
            raise CellError(_TOO_DEEP)
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_sendable(item, depth + 1)
    elif value is not None and not abs(value) <= sys.float_info.max:
        raise CellError("A number in the JSON is NaN, infinite or too large. Put it in quotes.")
    elif isinstance(value, int) and float(value) != value:
        # Google stores every JSON number as a double.
        raise CellError(f"Google would round {quoted(str(value), 40)}. Put it in quotes to keep it.")


# The decoder is not strict, because people type real line breaks within strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
_READERS: dict[str, Callable[[str], Any]] = {
    "turn_index": _turn_index,
    "action_type": _action,
    "evaluation_id": _id,
    "image_mime_type": _image_type,
    "image_content": _image,
    **dict.fromkeys(("tags", "evaluation_groups"), _names),
    **dict.fromkeys(TEXT_COLUMNS, str),
    **dict.fromkeys(JSON_COLUMNS, _json_object),
}
