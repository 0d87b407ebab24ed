"""Telling a tool's failure from its answer. A Python tool reports one in an ordinary response."""

import re
from typing import Any

from ces_mcp.domain.values import is_set
from ces_mcp.models.base import Json
from ces_mcp.wording import as_text

_MOST_SEARCHED = 4000
_WRAPPERS = ("result", "output", "response")
_ERRORS = ("errormessage", "error", "errors")
_HTTP_ERROR = re.compile(r"[45]\d\d(\.0)?")
_STATUSES = ("status", "statuscode", "httpstatus", "httpstatuscode", "httpcode")
# A figure or a word alone may be the app's own, as in "over the limit of 500" or "that time is unavailable".
_OUTAGE = re.compile(
    r"""(?i: (?:http|status|code|error|returned|responded|answered)[\w/.]{0,8}\W{1,6}(?:with\W)?(?:50[0-4]|429|408)\b
    | internal[ _](?:server[ _])?error | server[ _]error | bad[ _]gateway | too[ _]many[ _]requests | overloaded
    | (?:service|server|backend|upstream|temporarily)[ _](?:is[ _])?(?:currently[ _])?(?:unavailable|down|error)
    | timed[ _]out | time-?out(?:error|exception)?\b(?!\W{0,3}[:=]) | deadline[ _]?exceeded | rate[ _]limit
    | resource[ _]exhausted | connection[ _]?(?:refused|reset|aborted|error|failed|closed) | unreachable
    | (?:failed|unable)[ ]to[ ]connect | upstream[ ]connect | no[ ]healthy[ ]upstream
    | max[ ]retries | name[ ]resolution
    ) | "(?:50[0-4]|429)\b | "(?:UNAVAILABLE|INTERNAL)[":] | \bECONN""",
    re.VERBOSE,
)
# A tool that returns text has no field to mark a failure in.
_FAILED_TEXT = re.compile(r"(?i)\s*(?:[\w.]*(?:error|exception)\s*:|traceback|(?:http\W+)?50[0-4][ :]+[a-z])")
_DETAILS = ("message", "reason", "detail")


def error_in(response: Json | None) -> str:
    """Returns what went wrong, or nothing. An error deeper in a response is data, such as a failed payment's."""
    fields = {key.lower().replace("_", ""): value for key, value in (response or {}).items()}
    errors = [fields[key] for key in _ERRORS if is_set(fields.get(key))]
    if errors or _is_marked_failed(fields):
        details = (fields[key] for key in _DETAILS if is_set(fields.get(key)))
        return _message(next((each for each in (*errors, *details) if each is not True), response))
    return next(filter(None, (_wrapped_error(fields.get(key)) for key in _WRAPPERS)), "")


def is_outage(response: Json | None) -> bool:
    """Whether a response that holds an error says that the backend was down, slow or overloaded."""
    return bool(_OUTAGE.search(as_text(response)[:_MOST_SEARCHED]))


def _wrapped_error(value: Any) -> str:
    if isinstance(value, str):
        return value if _FAILED_TEXT.match(value) else ""
    return error_in(value) if isinstance(value, dict) else ""


def _is_marked_failed(fields: Json) -> bool:
    status = str(fields.get("status")).casefold()
    return (
        status in ("error", "failure")
        # Alone, "failed" is as often the state of what was looked up, such as a delivery.
        or (status == "failed" and any(is_set(fields.get(key)) for key in _DETAILS))
        or fields.get("success") is False
        or fields.get("iserror") is True
        or any(_HTTP_ERROR.fullmatch(str(fields.get(key))) for key in _STATUSES)
        or (
            str(fields.get("code")).startswith("50")
            and _HTTP_ERROR.fullmatch(str(fields["code"])) is not None
            and "message" in fields
        )
    )


def _message(error: Any) -> str:
    return as_text(error.get("message") or error if isinstance(error, dict) else error)
