"""An evaluation, an expectation or a dataset reduced to what its author wrote, and to what that means."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from ces_mcp import names
from ces_mcp.domain.values import canonical
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Wire
from ces_mcp.models.shape import Shape, fields_of
from ces_mcp.names import Kind

MODELS: dict[Kind, type[Wire]] = {
    names.EXPECTATION: ces.EvaluationExpectation,
    names.EVALUATION: ces.Evaluation,
    names.DATASET: ces.EvaluationDataset,
}
"""Each kind refers only to the one before it, so this is the order in which to create them."""
NOUNS = {names.EXPECTATION: "expectation", names.EVALUATION: "evaluation", names.DATASET: "dataset"}

# A file reads best with these first. Other fields follow in the order of the alphabet.
_FIRST = (
    *("displayName", "description", "tags", "golden", "scenario", "turns", "steps", "task", "goal", "note"),
    *("name", "tool", "toolsetTool", "toolset", "role"),
)
_RANKS = {key: rank for rank, key in enumerate(_FIRST)}
_ACTS = ces.EvaluationGoldenExpectation.exclusive_fields[0]


def written(model: type[BaseModel], resource: Json) -> Json:
    """Returns a copy in a stable order, without what Google sets. Items keep their places in their lists."""
    return _reduced(model, resource, _is_unwritten)


def meaning(model: type[BaseModel], resource: Json) -> Json:
    """As `written`, and without what makes no difference to Google. Compare two with `fingerprint`."""
    body = _reduced(model, resource, _is_insignificant)
    if model is ces.EvaluationDataset:
        body["evaluations"] = sorted(set(filter(None, body.get("evaluations", ()))))
    return body


def fingerprint(value: Any) -> str:
    """Python would take true for 1."""
    return json.dumps(value, sort_keys=True)


def writable_fields(kind: Kind) -> list[str]:
    return [key for key in fields_of(MODELS[kind]) if not _is_googles(MODELS[kind], key)]


def definition_in(result: Json) -> Json:
    """Returns what a result was checked against. That outlasts edits to the test, but has no input or threshold."""

    def each(holder: Json, key: str, inner: str) -> list[Any]:
        return [item[inner] for item in holder.get(key, ()) if item.get(inner)]

    # Outcomes come in the order of events, which differs from run to run.
    def by_subject(expectation: Json) -> tuple[list[str], str]:
        return [key for key in _ACTS if key in expectation], expectation.get("toolCall", {}).get("tool", "")

    judged = result.get("goldenResult") or result.get("scenarioResult") or {}
    custom = {"evaluationExpectations": each(judged, "evaluationExpectationResults", "evaluationExpectation")}
    if "scenarioResult" in result:
        expected = {
            "task": judged.get("task"),
            "milestones": each(judged, "milestoneResults", "milestone"),
            "rubrics": each(judged, "rubricOutcomes", "rubric"),
            "scenarioExpectations": each(judged, "expectationOutcomes", "expectation"),
        }
        return {"scenario": expected | custom}
    turns = (
        sorted(each(turn, "expectationOutcome", "expectation"), key=by_subject)
        for turn in judged.get("turnReplayResults", ())
    )
    return {
        "golden": {"turns": [{"steps": [{"expectation": one} for one in turn]} for turn in turns]} | custom
    }


def _reduced(
    model: type[BaseModel], message: Json, drops: Callable[[type[BaseModel], str, Any], bool]
) -> Json:
    def inner(shape: Shape | None, value: Any) -> Any:
        if shape and shape.model:
            return _reduced(shape.model, value or {}, drops)
        if shape and shape.kind == "array":
            return [inner(shape.item, item) for item in value]
        return canonical(value)

    fields = fields_of(model)
    keys = sorted(message, key=lambda key: (_RANKS.get(key, len(_RANKS)), key))
    return {key: inner(fields.get(key), message[key]) for key in keys if not drops(model, key, message[key])}


def _is_googles(model: type[BaseModel], key: str) -> bool:
    # A recorded turn's span holds nothing that a client can write.
    is_own = key == "rootSpan" or (key == "name" and model in MODELS.values())
    return is_own or key in getattr(model, "output_only_fields", ())


def _is_choice(model: type[BaseModel], key: str) -> bool:
    """Of a group of exclusive fields, even an empty one says which was chosen."""
    return any(key in group for group in getattr(model, "exclusive_fields", ()))


def _is_unwritten(model: type[BaseModel], key: str, value: Any) -> bool:
    return value is None or _is_googles(model, key) or (value in ("", []) and not _is_choice(model, key))


def _is_insignificant(model: type[BaseModel], key: str, value: Any) -> bool:
    if _is_unwritten(model, key, value):
        return True
    shape = fields_of(model).get(key)
    # An empty message switches a metric off, and a threshold of 0 is not the default.
    if not shape or shape.model or key.endswith("Threshold") or _is_choice(model, key):
        return False
    # cxas-scrapi makes these ids anew on each push.
    is_generated = key == "id" and value.startswith("adk-")
    return not value or is_generated or bool(shape.choices and value.endswith("_UNSPECIFIED"))
