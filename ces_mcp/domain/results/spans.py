"""What only a turn's span tree tells: guardrails that fired, fallbacks, calls made by code, and the slowest step.

Google documents none of the attributes, so each is read in every spelling that is known or likely.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from ces_mcp.domain.index import Component
from ces_mcp.domain.results.result import Act, Action
from ces_mcp.domain.values import is_set
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import seconds
from ces_mcp.wording import as_text

_WORK = {"llm": "model", "tool": "tool", "faketool": "tool", "callback": "callback", "guardrail": "guardrail"}


class Intervention(NamedTuple):
    """A guardrail that fired."""

    guardrail: str
    reason: str


class Work(NamedTuple):
    label: str
    seconds: float


class _Step(NamedTuple):
    kind: str
    """model, tool, callback or guardrail; empty for any other span."""
    name: str
    attributes: Json
    """With keys in lower case, and only their letters."""
    seconds: float | None
    is_faked: bool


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
    def tool_acts(self) -> Iterator[tuple[Action, Act]]:
        for kind, name, about, *_ in self._steps:
            if kind == "tool" and name and about.get("type") != "TransferToAgentTool":
                tool = Component("", name, frozenset([name]))
                yield Action.TOOL_CALL, Act(tool, _as_object(about.get("args")))
                response = {"error": about["error"]} if is_set(about.get("error")) else about.get("response")
                yield Action.TOOL_RESPONSE, Act(tool, _as_object(response))

    @property
    def slowest(self) -> Work | None:
        timed = (Work(f"{s.kind} {s.name}".strip(), s.seconds) for s in self._steps if s.kind and s.seconds)
        return max(timed, key=lambda work: work.seconds, default=None)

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
    )
    for child in span.child_spans:
        yield from _steps(child)


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _as_object(value: Any) -> Json | None:
    return value if isinstance(value, dict) or value is None else {"result": value}
