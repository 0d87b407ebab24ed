"""What a result was checked against. It outlasts edits to its evaluation, but has no input or threshold."""

from typing import Any

from ces_mcp.models import ces
from ces_mcp.models.base import Json

_ACTS = ces.EvaluationGoldenExpectation.exclusive_fields[0]


def definition_in(result: Json) -> Json:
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
