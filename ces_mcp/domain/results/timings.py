"""Where a turn's time went: the tools, models, callbacks and guardrails that Google timed."""

from datetime import datetime
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

from ces_mcp.domain.index import AppIndex, Component
from ces_mcp.models import ces
from ces_mcp.models.times import chronological, instant, seconds
from ces_mcp.wording import MAX_LABEL, clip, sentences

_KINDS = {"TOOL": "tool", "LLM": "model", "USER_CALLBACK": "callback", "GUARDRAIL": "guardrail"}
_PERCEIVED = "perceived latency (ms)"


class Stage(NamedTuple):
    kind: str
    """tool, model, callback, guardrail or other."""
    name: str
    component: Component


class StageTime(NamedTuple):
    stage: Stage
    start: float
    """Seconds after the first stage began."""
    seconds: float | None


def stage_times(
    timed: ces.EvaluationResultGoldenResultTurnReplayResult | ces.EvaluationResultScenarioResult,
    index: AppIndex,
) -> list[StageTime]:
    """Returns them in order of time. Google groups them by type."""
    listed = [
        (_stage_of(span, index), span.start_time, span.execution_latency) for span in timed.span_latencies
    ]
    # The two lists overlap, so the older one adds only the tools that the newer lacks.
    known = [stage.component for stage, *_ in listed if stage.kind == "tool"]
    for call in timed.tool_call_latencies:
        tool = Component.named(call.tool, call.display_name, index)
        if not any(tool.is_same(other) or not other.label for other in known):
            listed.append((_shared("tool", tool.label, tool), call.start_time, call.execution_latency))
    starts: list[datetime | None] = [instant(start) for _, start, _ in listed]
    first = min(filter(None, starts), default=None)
    times, end = [], 0.0
    for (stage, _, latency), began in zip(listed, starts, strict=True):
        start = (began - first).total_seconds() if began and first else end
        times.append(StageTime(stage, start, seconds(latency)))
        end = start + (times[-1].seconds or 0)
    return sorted(times, key=lambda time: time.start)


def _stage_of(span: ces.EvaluationResultSpanLatency, index: AppIndex) -> Stage:
    kind = _KINDS.get(span.type, "other")
    # A guardrail's `resource` may be a plain label, and no resource name.
    is_label = kind == "guardrail" and not span.resource.startswith("projects/")
    shown = span.display_name or (span.resource if is_label else "")
    component = Component.tool("" if is_label else span.resource, span.toolset, shown, index)
    if kind == "callback":
        return _shared(kind, sentences(span.callback, span.display_name) or component.label, component)
    return _shared(kind, shown or span.model or component.label, component)


@lru_cache(maxsize=1024)
def _shared(kind: str, name: str, component: Component) -> Stage:
    """Thousands of results name the same few stages, so they share one object for each."""
    return Stage(kind, clip(name, MAX_LABEL) or "unnamed", component)


def turn_seconds(root: ces.Span | None, *, by_voice: bool) -> float | None:
    """How long the user waited. In a voice turn the root span also covers the caller's own speech."""
    if root is None:
        return None
    try:
        duration: float | None = float((root.attributes or {})[_PERCEIVED]) / 1000
    except (KeyError, TypeError, ValueError):
        if by_voice:
            return None
        duration = seconds(root.duration)
    if duration is None:
        duration = chronological(root.end_time) - chronological(root.start_time)
    return duration if isfinite(duration) else None
