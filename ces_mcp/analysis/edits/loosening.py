"""Whether an edit makes a test easier to pass, as far as its shape tells. A reworded expectation may too."""

from typing import Any

from ces_mcp.analysis.edits.definitions import DefinitionEdit
from ces_mcp.domain.values import leaves
from ces_mcp.models.repair import FieldPath

_CHECKED_STEPS = (
    "toolCall",
    "toolResponse",
    "agentResponse",
    "agentTransfer",
    "updatedVariables",
    "noToolCalls",
)
_CHECKED_VALUES = ("args", "response", "set")
"""An edit's path has `set` for a step's updated variables."""
_CHECKED_LISTS = ("evaluationExpectations", "milestones", "rubrics", "scenarioExpectations")
_DIRECTIVE_KEYS = {"$matchType", "$matchValue", "$originalValue"}
_DATA_FIELDS = {*_CHECKED_VALUES, "payload", "variableOverrides"}
"""The team chooses the keys within these fields, so none of them is one of Google's settings."""
_USUAL_SIMILARITY, _USUAL_SHARE = 3, 1


def loosens(edit: DefinitionEdit) -> bool:
    step, path = edit.step_subject, edit.path
    if step and not (step.is_expectation and step.kind in _CHECKED_STEPS):
        return False
    if not path or (path[-1] in _CHECKED_LISTS and not _is_data(path)):
        return edit.change == "removed"
    if edit.change == "removed":
        is_checked = path[0] in _CHECKED_VALUES if step else _is_checked_part(path)
        return is_checked and _DIRECTIVE_KEYS.isdisjoint(path)
    before, after = (dict(leaves(side, path)) for side in (edit.old_value, edit.new_value))
    return any(_is_laxer(leaf, before.get(leaf), value) for leaf, value in after.items())


def _is_data(path: FieldPath) -> bool:
    return not _DATA_FIELDS.isdisjoint(path[:-1])


def _is_checked_part(path: FieldPath) -> bool:
    """Whether the path leads to all that a test expects, or to a scenario's expected call or its arguments."""
    if "expectedToolCall" in path:
        within = path[path.index("expectedToolCall") + 1 :]
        return not within or within[0] == "args"
    return path in (("golden",), ("scenario",))


def _is_laxer(path: FieldPath, before: Any, after: Any) -> bool:
    key = str(path[-1]).removesuffix("Override")
    if key == "$matchType":
        return before is None or after == "ignore"
    if _is_data(path):
        return False
    if key.endswith("Threshold") and isinstance(after, int | float):
        usual = _USUAL_SIMILARITY if "Similarity" in key else _USUAL_SHARE
        return after < (before if isinstance(before, int | float) else usual)
    if key.endswith(("Behavior", "Behaviour")):
        return str(after).endswith(("ALLOW", "DISABLED", "IGNORED"))
    if key == "comparisonType":
        return bool(before == "EQUALS")
    # A metric's configuration with nothing in it switches the metric off.
    return key == "skipEvaluation" or (after == {} and key.endswith("MetricsConfig"))
