"""Finds what the format allows but people seldom mean. Each function returns a warning, or an empty string."""

import re
import unicodedata

from ces_mcp.errors import quoted
from ces_mcp.jobs.goldens import cells
from ces_mcp.jobs.goldens.format import ACTIONS, Step

_FORMULA_ERROR = re.compile(r"#(?:NAME\?|ERROR!|REF!|VALUE!|DIV/0!|SPILL!|N/A)|Err:5\d\d")
_GARBLED = re.compile("\ufffd|[ÂÃ][¡-¿]|â€")
_STEP_ROW = re.compile(rf"[,;\t|](?:{'|'.join(ACTIONS)})[,;\t|]")


def in_value(value: object) -> str:
    if not isinstance(value, str):
        return ""
    if _FORMULA_ERROR.fullmatch(value):
        return (
            f"{value} is left from running the cell as a formula. Type the text again, after an apostrophe."
        )
    if garbled := _GARBLED.search(value):
        return f"{garbled[0]!r} is what opening a file in the wrong encoding leaves. Type the text again."
    if _STEP_ROW.search(value.partition("\n")[2]):
        return "This cell holds what look like the rows below it. Close its quote on its own row."
    return ""


def in_image(cell: str, content: str, image_type: str) -> str:
    actual = cells.true_image_type(content) or cells.declared_image_type(cell)
    if not actual:
        return f"{quoted(cell, 40)} does not start as an image does. Give the image's bytes as base64."
    # HEIC and HEIF files start with the same bytes.
    if actual != image_type and {actual, image_type} != {"image/heic", "image/heif"}:
        return f"The image is {quoted(actual, 40)}, not {image_type}. Correct the type, or convert it."
    return ""


def in_order(action: str, earlier_in_turn: list[Step]) -> str:
    if action != "INPUT_TEXT":
        return ""
    spoken = next((step.action for step in reversed(earlier_in_turn) if step.action.endswith("_TEXT")), "")
    if spoken != "EXPECTATION_TEXT":
        return ""
    return (
        "The user speaks after the agent's answer, in the same turn. Give this row the next turn_index or, if "
        "another evaluation starts here, a display_name of its own."
    )


def in_name(name: str, above: str) -> str:
    if (
        name == above
        or not _letters_and_digits(name)
        or _letters_and_digits(name) != _letters_and_digits(above)
    ):
        return ""
    return f"This starts another evaluation. If it goes on with {quoted(above, 60)}, spell the two alike."


def _letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
