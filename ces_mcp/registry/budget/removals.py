"""What a large reply can do without, from what matters least. None of it is a verdict or a failure."""

from collections.abc import Iterator
from typing import Any

from ces_mcp.models.base import Json
from ces_mcp.models.cut_marks import SHORTENED, more, step
from ces_mcp.registry.budget.severity import VERDICT_KEYS, severity

# The fields that lead to resources and turns. Walking only these leaves users' own data alone.
_CONTAINERS = {
    *("evaluationResults", "evaluationRuns", "evaluations", "evaluationDatasets", "conversations"),
    *("appVersions", "operations", "response", "lastCompletedResult", "lastTenResults"),
    *("golden", "turns", "goldenResult", "turnReplayResults", "scenarioResult"),
}
_FEW = 5


def _messages(value: Any, pointer: str = "", *, everywhere: bool = False) -> Iterator[tuple[Json, str]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict | list):
                yield from _messages(item, f"{pointer}/{index}", everywhere=everywhere)
    elif isinstance(value, dict):
        yield value, pointer
        for key, item in value.items():
            if key in _CONTAINERS or (everywhere and isinstance(item, dict | list)):
                yield from _messages(item, step(pointer, key), everywhere=everywhere)


def _drop(message: Json, pointer: str, *keys: str) -> Iterator[str]:
    return (step(pointer, key) for key in keys if message.pop(key, None) is not None)


def _media(reply: Json) -> Iterator[str]:
    for message, pointer in _messages(reply, everywhere=True):
        key = "data" if "mimeType" in message else "audio"
        if isinstance(message.get(key), str) and len(message[key]) > 200:
            message[key] = more(len(message[key]), "characters")
            yield step(pointer, key)


def _spans(reply: Json) -> Iterator[str]:
    for message, pointer in _messages(reply):
        yield from _drop(message, pointer, "spanLatencies", "toolCallLatencies")
        # Marked rather than dropped: a golden's turn has one, and can be written back.
        if message.get("rootSpan"):
            message["rootSpan"] = {SHORTENED: True}
            yield step(pointer, "rootSpan")


def _embedded(reply: Json) -> Iterator[str]:
    for message, pointer in _messages(reply):
        yield from _drop(message, pointer, "aggregatedMetrics", "snapshot")
        for key in ("lastCompletedResult", "lastTenResults"):
            held = message.get(key)
            verdicts = [_verdict(result) for result in held] if isinstance(held, list) else _verdict(held)
            if verdicts != held:
                message[key] = verdicts
                yield step(pointer, key)


def _verdict(result: Any) -> Any:
    kept = (*VERDICT_KEYS, "errorInfo", "evaluationRun")
    return (
        {key: value for key, value in result.items() if key in kept} if isinstance(result, dict) else result
    )


def _name_lists(reply: Json) -> Iterator[str]:
    for message, pointer in _messages(reply):
        # A run's evaluations, but not a dataset's: they are what a dataset is read for.
        for key in (
            "evaluationResults",
            "evaluationRuns",
            *(["evaluations"] if "progress" in message else []),
        ):
            listed = message.get(key)
            if isinstance(listed, list) and len(listed) > _FEW and isinstance(listed[0], str):
                listed[_FEW:] = [more(len(listed) - _FEW, "items")]
                yield step(pointer, key)
        summaries = message.get("evaluationRunSummaries")
        if isinstance(summaries, dict) and len(summaries) > _FEW:
            message["evaluationRunSummaries"] = {
                name: counts for name, counts in summaries.items() if severity(counts)
            }
            if len(message["evaluationRunSummaries"]) < len(summaries):
                yield step(pointer, "evaluationRunSummaries")


def _passing_turns(reply: Json) -> Iterator[str]:
    for message, pointer in _messages(reply):
        turns = message.get("turnReplayResults")
        if isinstance(turns, list):
            # Each keeps its place, so pointers still hold.
            turns[:] = [
                {"_turn": number, **turn} if isinstance(turn, dict) and severity(turn) else {}
                for number, turn in enumerate(turns, 1)
            ]
            if {} in turns:
                yield step(pointer, "turnReplayResults")


REMOVALS = {
    "media bytes": _media,
    "span trees and latencies": _spans,
    "embedded results, metrics and snapshots": _embedded,
    "most names of results, runs and passing evaluations": _name_lists,
    "passing turns (each is {} here)": _passing_turns,
}
"""Each function changes the reply in place, and yields a pointer to each cut."""
