"""Telling a tool's failure from its answer, and an outage from a refusal. Either may be an ordinary response."""

import json
import re
from contextlib import suppress
from typing import Any

from ces_mcp.domain.values import is_set
from ces_mcp.models.base import Json
from ces_mcp.wording import as_text

_MOST_SEARCHED = 4000
_WRAPPERS = ("result", "output", "response", "body")
_ERRORS = ("errormessage", "error", "errors")
_DETAILS = ("message", "reason", "detail")
_STATUSES = ("status", "statuscode", "httpstatus", "httpstatuscode", "httpcode", "errorcode")
_HTTP_ERROR = re.compile(r"[45]\d\d(\.0)?")
_DOWN = re.compile(r"(?:50[0-4]|429|408)(\.0)?|UNAVAILABLE|INTERNAL|DEADLINE_EXCEEDED|RESOURCE_EXHAUSTED")
_MACHINE = (
    "request|read|connect|connection|gateway|upstream|call|operation|backend|server|service|system|api|host"
)
# A figure or a word alone may be the app's own, as in "over the limit of 500" or "your hold timed out".
_OUTAGE = re.compile(
    rf"""(?: ^\W* | (?:http|status|code|error|returned|responded|answered)[\w/.]{{0,8}}\W{{1,6}}(?:with\W)? )
        (?:50[0-4]|429|408)\b | [(（]50[0-4][)）]
    | internal[ _](?:server[ _])?error | server[ _]error | bad[ _]gateway | too[ _]many[ _]requests | rate[ _]limit
    | (?:{_MACHINE}|temporarily)[ _]?(?:is[ _]|has[ _])?(?:currently[ _])?
        (?:unavailable|down\b|overloaded|unreachable|timed?[ _-]?out)
    | ^\W*timed?[ _-]?out\b | timed[ ]out[ ](?:after|while|waiting) | timeout(?:error|exception) | deadline[ _]?exceeded
    | resource[ _]exhausted | connection[ _]?(?:refused|reset|aborted|error|failed|closed) | \bECONN
    | (?:failed|unable)[ ]to[ ]connect | upstream[ ]connect | no[ ]healthy[ ]upstream | max[ ]retries
    | name[ ]resolution | (?-i:\bUNAVAILABLE\b)""",
    re.VERBOSE | re.IGNORECASE,
)
# A tool that returns text has no field to mark a failure in.
_FAILED_TEXT = re.compile(
    r"(?i)\s*(?:[\w.]*(?:error|exception)\s*:|(?:error|failed) (?:to|\w+ing)\b|traceback|(?:http\W+)?50[0-4][ :]+"
    r"(?:internal|bad|service|gateway|server))"
)


def error_in(response: Json | None) -> str:
    """Returns what went wrong, or nothing. An error deeper in a response is data, such as a failed payment's."""
    if not (failed := _failure_in(response or {})):
        return ""
    fields = _by_plain_keys(failed)
    told = (
        fields[key] for key in (*_ERRORS, *_DETAILS) if is_set(fields.get(key)) and fields[key] is not True
    )
    error = next(told, failed)
    return as_text(error.get("message") or error if isinstance(error, dict) else error)


def is_outage(response: Json | None) -> bool:
    """Whether it holds an error which says that the backend was down, slow or overloaded."""
    fields = _by_plain_keys(_failure_in(response or {}))
    inner = (_by_plain_keys(fields[key]) for key in _ERRORS if isinstance(fields.get(key), dict))
    told = (
        as_text(each[key])
        for each in (fields, *inner)
        for key in (*_ERRORS, *_DETAILS, *_STATUSES, "code", "type")
        if key in each and not isinstance(each[key], dict)
    )
    return any(
        _DOWN.fullmatch(text) or _OUTAGE.search(text[:_MOST_SEARCHED]) for text in (error_in(response), *told)
    )


def _failure_in(value: Any) -> Json:
    """The object that tells of a failure, without any that wrap it. It is empty if there is none."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return _failure_in(json.loads(value)) if value.startswith("{") else _as_failure(value)
    if not isinstance(value, dict):
        return {}
    fields = _by_plain_keys(value)
    if any(is_set(fields.get(key)) for key in _ERRORS) or _is_marked_failed(fields):
        return value
    # An MCP toolset's answer comes as a list. Any other list is data.
    from_mcp = parts if isinstance(parts := fields.get("textoutput"), list) else []
    return next(filter(None, map(_failure_in, (*map(fields.get, _WRAPPERS), *from_mcp))), {})


def _as_failure(text: str) -> Json:
    return {"error": text} if _FAILED_TEXT.match(text) else {}


def _by_plain_keys(value: Json) -> Json:
    return {key.lower().replace("_", ""): item for key, item in value.items()}


def _is_marked_failed(fields: Json) -> bool:
    status = str(fields.get("status"))
    # Alone, these are as often the state of what was looked up, such as a delivery or a seat.
    is_doubtful = status.casefold() == "failed" or any(
        _DOWN.fullmatch(str(fields.get(k))) for k in ("status", "code")
    )
    return (
        status.casefold() in ("error", "failure")
        or (is_doubtful and any(is_set(fields.get(key)) for key in _DETAILS))
        or any(fields.get(key) is False for key in ("success", "ok"))
        or fields.get("iserror") is True
        or any(_HTTP_ERROR.fullmatch(str(fields.get(key))) for key in _STATUSES)
    )
