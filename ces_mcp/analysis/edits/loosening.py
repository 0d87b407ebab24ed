"""Whether an edit makes a test easier to pass, as far as its shape tells. A reworded expectation may too."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ces_mcp.analysis.edits.definitions import Edit

_CHECKED_STEP = re.compile(r"(call|response|reply|transfer|variables|no tool calls)( |$)")
_CHECKED_VALUES = re.compile(r"(args|response|set)\b(?!.*\$)")
_CHECKED_LISTS = re.compile(r".*\b(evaluationExpectations|milestones|rubrics|scenarioExpectations)$")
_CHECKED_PARTS = re.compile(r"(golden|scenario)$|.*\bexpectedToolCall($|\.args\b(?!.*\$))")
_USUAL_SIMILARITY, _USUAL_SHARE = 3, 1


def loosens(edit: Edit) -> bool:
    if edit.subject and not _CHECKED_STEP.match(edit.subject):
        return False
    if edit.subject and not edit.field:
        return edit.change == "removed"
    if edit.change == "removed":
        checked = [_CHECKED_VALUES] if edit.subject else [_CHECKED_LISTS, _CHECKED_PARTS]
        return any(pattern.match(edit.field) for pattern in checked)
    if _CHECKED_LISTS.match(edit.field):
        return False
    before, after = (
        dict(_leaves(edit.field, json.loads(side or "null"))) for side in (edit.before, edit.after)
    )
    return any(_is_laxer(path.rpartition(".")[2], before.get(path), value) for path, value in after.items())


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(f"{path}.{key}", item)
    else:
        yield path, value


def _is_laxer(key: str, before: Any, after: Any) -> bool:
    if key.endswith("Threshold") and isinstance(after, int | float):
        usual = _USUAL_SIMILARITY if "Similarity" in key else _USUAL_SHARE
        return after < (before if isinstance(before, int | float) else usual)
    if key == "$matchType":
        return before is None or after == "ignore"
    if re.search(r"Behaviou?r(Override)?$", key):
        return str(after).endswith(("ALLOW", "DISABLED", "IGNORED"))
    if key == "comparisonType":
        return bool(before == "EQUALS")
    # A metric's configuration with nothing in it switches the metric off.
    return key == "skipEvaluation" or (after == {} and bool(re.search(r"MetricsConfig(Override)?$", key)))
