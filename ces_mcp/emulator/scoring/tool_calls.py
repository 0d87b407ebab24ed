"""Pairing the expected tool calls with those that the agent made, and comparing their arguments."""

import json
import re

from ces_mcp.emulator.proto import message
from ces_mcp.emulator.scoring.judges import same_meaning, same_tool, verdict
from ces_mcp.emulator.scoring.rules import Rules
from ces_mcp.models.base import Json


def mocked(mocks: list[Json], call: Json) -> Json:
    """What the first of these ToolResponses for the call's tool answers."""
    return next((mock.get("response", {}) for mock in mocks if same_tool(mock, call)), {})


class Matching:
    def __init__(self, expectations: list[Json], calls: list[Json], rules: Rules) -> None:
        self._calls, self._rules = calls, rules
        self._measured = rules.measures("goldenMetricsConfig.toolCorrectnessMetricsConfig")
        self._forbidden = any(wanted.get("noToolCalls") for wanted in expectations)
        expected = [wanted for wanted in expectations if "toolCall" in wanted]
        self._scored = [wanted for wanted in expected if not wanted.get("skipEvaluation")]
        self._extra = list(calls)
        # By the identity of the expectation, since two may be equal.
        self._right: dict[int, Json] = {}
        for wanted in expected:
            if candidates := [call for call in self._extra if same_tool(wanted["toolCall"], call)]:
                self._right[id(wanted)] = min(
                    candidates, key=lambda call: len(_wrong_arguments(wanted, call))
                )
                self._extra.remove(self._right[id(wanted)])
        missing = [wanted for wanted in self._scored if id(wanted) not in self._right]
        self._instead = {id(wanted): self._extra.pop(0) for wanted in missing[: len(self._extra)]}

    def is_missing(self, wanted: Json | None) -> bool:
        """Whether it expects a call, and none was made for it."""
        return "toolCall" in (wanted or {}) and id(wanted) not in self._right | self._instead

    def outcome(self, wanted: Json) -> Json:
        if not self._measured:
            return {"outcome": "SKIPPED"}
        if "toolCall" not in wanted:
            return message(observedToolCall=next(iter(self._calls), None), outcome=verdict(not self._calls))
        if (call := self._right.get(id(wanted))) is None:
            call = self._instead.get(id(wanted))
            explanation = f"{call['displayName']} was called instead." if call else "The tool was not called."
            result: Json = {"outcome": "FAIL", "explanation": explanation}
        else:
            result = self._arguments(wanted, call)
        return message(observedToolCall=call, toolInvocationResult=result, outcome=result["outcome"])

    def extra_outcomes(self) -> list[Json]:
        allowed = self._rules.golden("toolMatchingSettings.extraToolCallBehavior", "FAIL") == "ALLOW"
        outcome = "SKIPPED" if allowed or not self._measured else "FAIL"
        # Under noToolCalls, that expectation's own outcome shows the first call.
        extra = [call for call in self._extra if not (self._forbidden and call is self._calls[0])]
        return [{"observedToolCall": call, "outcome": outcome} for call in extra]

    def overall(self, overrides: Json | None) -> Json:
        """The turn's overall result; empty on a turn without tools. Extra calls do not lower it."""
        if not self._measured or not (self._scored or self._calls):
            return {}
        made = sum(id(wanted) in self._right for wanted in self._scored)
        score = made / len(self._scored) if self._scored else 1
        path = "turnLevelMetricsThresholds.overallToolInvocationCorrectnessThreshold"
        return {
            "toolInvocationScore": score,
            "outcome": verdict(score >= self._rules.golden(path, 1, overrides)),
        }

    def _arguments(self, wanted: Json, call: Json) -> Json:
        expected, wrong = wanted["toolCall"].get("args", {}), _wrong_arguments(wanted, call)
        score = 1 - len(wrong) / len(_scored_arguments(expected)) if wrong else 1
        path = "expectationLevelMetricsThresholds.toolInvocationParameterCorrectnessThreshold"
        threshold = self._rules.golden(path, 1, wanted.get("expectationLevelMetricsThresholdsOverride"))
        explanation = f"These arguments differ: {', '.join(wrong)}." if wrong else "The arguments match."
        if expected and not _scored_arguments(expected):
            explanation = "All parameters are ignored."
        return {
            "parameterCorrectnessScore": score,
            "outcome": verdict(score >= threshold),
            "explanation": explanation,
        }


def _wrong_arguments(wanted: Json, call: Json) -> list[str]:
    return mismatches(wanted["toolCall"].get("args", {}), call["args"])


def _scored_arguments(expected: Json) -> Json:
    """Returns the arguments that are not ignored."""
    return {
        key: value
        for key, value in expected.items()
        if not (isinstance(value, dict) and value.get("$matchType") == "ignore")
    }


def mismatches(expected: Json, observed: Json) -> list[str]:
    """The expected keys whose values differ. Other keys are not scored, at any depth."""
    return [
        key
        for key, value in _scored_arguments(expected).items()
        if key not in observed or not _holds(value, observed[key])
    ]


def _holds(expected: object, observed: object) -> bool:
    if isinstance(expected, dict) and "$matchType" in expected:
        return _obeys(expected, observed)
    if isinstance(expected, dict) and isinstance(observed, dict):
        return not mismatches(expected, observed)
    return expected == observed and isinstance(expected, bool) == isinstance(observed, bool)


def _obeys(directive: Json, observed: object) -> bool:
    values = (directive.get("$matchValue"), directive.get("$originalValue"))
    wanted = next((value for value in values if value not in (None, "")), "")
    match directive["$matchType"]:
        case "contains":
            return _text(wanted) in _text(observed)
        case "semantic":
            return same_meaning(_text(wanted), _text(observed))
        case "regexp":
            try:
                return bool(re.search(_text(wanted), _text(observed)))
            except (re.error, OverflowError, RecursionError):
                return False
        case _:
            # Google matches exactly, and says nothing, when it does not know the type.
            return _holds(wanted, observed)


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
