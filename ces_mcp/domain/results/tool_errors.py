"""Telling a tool's failure from its answer. A Python tool reports one in an ordinary response."""

import re
from typing import Any

from ces_mcp.domain.values import is_set
from ces_mcp.models.base import Json
from ces_mcp.wording import as_text

_WRAPPERS = ("result", "output", "response")
_ERRORS = ("errormessage", "error", "errors")
_HTTP_ERROR = re.compile(r"[45]\d\d(\.0)?")
_DETAILS = ("message", "reason", "detail")


def error_in(response: Json | None) -> str:
    """Returns what went wrong, or nothing. An error deeper in a response is data, such as a failed payment's."""
    fields = {key.lower().replace("_", ""): value for key, value in (response or {}).items()}
    errors = [fields[key] for key in _ERRORS if is_set(fields.get(key))]
    if errors or _is_marked_failed(fields):
        details = (fields[key] for key in _DETAILS if is_set(fields.get(key)))
        return _message(next((each for each in (*errors, *details) if each is not True), response))
    wrapped = (fields[key] for key in _WRAPPERS if isinstance(fields.get(key), dict))
    return next(filter(None, map(error_in, wrapped)), "")


def _is_marked_failed(fields: Json) -> bool:
    status = str(fields.get("status")).casefold()
    return (
        status in ("error", "failure")
        # Alone, "failed" is as often the state of what was looked up, such as a delivery.
        or (status == "failed" and any(is_set(fields.get(key)) for key in _DETAILS))
        or fields.get("success") is False
        or fields.get("iserror") is True
        or any(_HTTP_ERROR.fullmatch(str(fields.get(key))) for key in ("status", "statuscode"))
    )


def _message(error: Any) -> str:
    return as_text(error.get("message") or error if isinstance(error, dict) else error)
