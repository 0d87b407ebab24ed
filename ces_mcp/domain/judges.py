"""What Google's judges and errors say, without their litter."""

import re
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple, TypeVar

from ces_mcp.models import ces
from ces_mcp.models.base import Wire

W = TypeVar("W", bound=Wire)

_LITTER = re.compile(r"\A\s*(?:\**Justification:\**)?|\n\s*Metric Name:[^\n]*\s*\Z")
_SWITCHED_OFF = "Skipped via config"
_DUMP = "Metric result is not valid"
_DUMPS_REASON = re.compile(r'^diagnostic_info: "(.*)"\s*$', re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_SUMMARY_HEADING = re.compile(r"[\s#*_]*diagnostic summary[ :]*[*_]*:?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float | None = None
    """None means not scored; 0 is a score."""
    outcome: str = ""
    reason: str = ""
    invalid: bool = False
    """The judge could not decide, and `reason` says why."""

    @classmethod
    def of(cls, score: float | None, outcome: str, explanation: str) -> "Judgement":
        if explanation == _SWITCHED_OFF:
            return cls()
        score = score if score is not None and isfinite(score) else None
        # Such an explanation is a text proto that holds the whole conversation.
        if explanation.lstrip().startswith(_DUMP):
            reasons = _DUMPS_REASON.findall(explanation)
            return cls(score, specified(outcome), _unescaped(reasons[-1]) if reasons else "", invalid=True)
        return cls(score, specified(outcome), _LITTER.sub("", explanation).strip())


class Failure(NamedTuple):
    type: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


def specified(choice: str) -> str:
    """An enum's value, or nothing if it is the unspecified one."""
    return "" if choice.endswith("_UNSPECIFIED") else choice


def filled(message: W | None) -> W | None:
    """An empty message is as good as none."""
    return message if message and message.model_fields_set else None


def failure_in(info: ces.EvaluationErrorInfo | None, old: ces.Status | None = None) -> Failure | None:
    """From `errorInfo` or the deprecated `error`. An empty error is no error."""
    info, old = info or ces.EvaluationErrorInfo(), old or ces.Status()
    message = info.error_message or info.user_facing_error_message or old.message
    kind = specified(info.error_type) or (f"code {old.code}" if old.code else "")
    return Failure(kind, message) if kind or message else None


def diagnostic_summary(info: ces.EvaluationErrorInfo | None) -> str | None:
    """The account of an ordinary failure that a completed result carries in `errorInfo`; None for a real error."""
    if (
        info
        and not info.error_message
        and (heading := _SUMMARY_HEADING.match(info.user_facing_error_message))
    ):
        return info.user_facing_error_message[heading.end() :].strip()
    return None


def _unescaped(text: str) -> str:
    """A text proto writes bytes beyond ASCII in octal."""

    def byte(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return (
            bytes([int(code, 8)]) if len(code) == 3 else {b"n": b"\n", b"t": b"\t", b"r": b""}.get(code, code)
        )

    return _ESCAPE.sub(byte, text.encode()).decode(errors="replace")
