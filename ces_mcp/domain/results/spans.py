"""What only a turn's span tree tells: guardrails that fired, fallbacks, calls by code, tokens, the slowest step.

Google documents none of the attributes, so each is read in every spelling that is known or likely.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from typing import Any, NamedTuple, Self

from ces_mcp.domain.results.tool_errors import error_in
from ces_mcp.domain.values import is_set
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import instant, seconds
from ces_mcp.wording import as_text

_WORK = {"llm": "model", "tool": "tool", "faketool": "tool", "callback": "callback", "guardrail": "guardrail"}


class Intervention(NamedTuple):
    """A guardrail that fired."""

    guardrail: str
    reason: str


class Work(NamedTuple):
    label: str
    seconds: float


class Tokens(NamedTuple):
    input: float
    output: float


@dataclass(frozen=True, eq=False, slots=True)
class ToolSpan:
    """One run of a tool. A transfer is one too."""

    tool: str
    call_id: str
    agent: str
    args: Json | None
    response: Json | None
    error: str
    start: datetime | None
    seconds: float | None
    is_faked: bool
    is_transfer: bool

    @property
    def target(self) -> str:
        """The agent that a transfer names."""
        return as_text((self.args or {}).get("agent_name") or "")


class _Step(NamedTuple):
    kind: str
    """model, tool, callback or guardrail; empty for any other span."""
    name: str
    attributes: Json
    """With keys in lower case, and only their letters."""
    seconds: float | None
    is_faked: bool
    start_time: str


class SpanTree:
    def __init__(self, steps: list[_Step]) -> None:
        self._steps = steps

    @classmethod
    def of(cls, root: ces.Span | None) -> Self:
        return cls(list(_steps(root)) if root else [])

    @property
    def interventions(self) -> list[Intervention]:
        """Every guardrail that runs has a span. Without `triggered`, one that fired is told by its details."""
        found = []
        for kind, name, about, *_ in self._steps:
            details = [about[key] for key in ("reason", "guardrailtype", "type") if is_set(about.get(key))]
            if (kind == "guardrail" or "guardrailtype" in about) and is_set(about.get("triggered", details)):
                found.append(Intervention(name, as_text(details[0]) if details else ""))
        return found

    @property
    def fallback(self) -> str:
        """Why the platform answered in place of the model, if it did."""
        reasons = (step.attributes.get("fallbackreason") for step in self._steps)
        return as_text(next(filter(is_set, reasons), ""))

    @property
    def tools(self) -> list[ToolSpan]:
        return [_tool_span(step) for step in self._steps if step.kind == "tool" and step.name]

    @property
    def slowest(self) -> Work | None:
        timed = (Work(f"{s.kind} {s.name}".strip(), s.seconds) for s in self._steps if s.kind and s.seconds)
        return max(timed, key=lambda work: work.seconds, default=None)

    @property
    def tokens(self) -> Tokens | None:
        """Of all the model's calls. None if there are no spans, or a call does not give its counts."""
        calls = [step.attributes for step in self._steps if step.kind == "model"]
        try:
            # A call may write nothing, but none reads nothing.
            found = Tokens(
                sum(float(call["inputtokencount"]) for call in calls),
                sum(float(call.get("outputtokencount", 0)) for call in calls),
            )
        except (KeyError, TypeError, ValueError):
            return None
        return found if self._steps and all(map(isfinite, found)) else None

    @property
    def has_fakes(self) -> bool:
        return any(step.is_faked for step in self._steps)

    @property
    def is_spoken(self) -> bool:
        return any(step.name in ("VAD", "TTS") for step in self._steps)

    @property
    def times_the_wait(self) -> bool:
        return any("perceivedlatencyms" in step.attributes for step in self._steps[:1])


def _steps(span: ces.Span) -> Iterator[_Step]:
    about = {_letters(key): value for key, value in (span.attributes or {}).items()}
    # Some spans are named like `Tool: lookup_order`.
    title, _, inline = span.name.partition(":")
    kind = _WORK.get(_letters(title), "")
    name = about.get("name") or about.get("model") or about.get("description") or inline.strip()
    yield _Step(
        kind,
        as_text(name or ("" if kind else title)),
        about,
        seconds(span.duration),
        _letters(title) == "faketool",
        span.start_time,
    )
    for child in span.child_spans:
        yield from _steps(child)


def _tool_span(step: _Step) -> ToolSpan:
    about = step.attributes
    return ToolSpan(
        tool=step.name,
        call_id=as_text(about.get("toolcallid") or ""),
        agent=as_text(about.get("agent") or ""),
        args=_as_object(about.get("args")),
        response=_as_object(about.get("response")),
        error=error_in({"error": about.get("error")}),
        start=instant(step.start_time),
        seconds=step.seconds,
        is_faked=step.is_faked,
        is_transfer=about.get("type") == "TransferToAgentTool",
    )


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _as_object(value: Any) -> Json | None:
    return value if isinstance(value, dict) or value is None else {"result": value}
