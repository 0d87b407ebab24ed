"""What reading a result needs of its evaluation: the name, the user's words, the steps and the overrides."""

import json
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.judges import specified
from ces_mcp.domain.results.acts import essence, expected_acts, words
from ces_mcp.domain.results.result import Action
from ces_mcp.domain.values import canonical
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.wording import as_text

# Google's limits.
MAX_TURNS = 100
MAX_EVALUATIONS = 1000
NEEDS_CORRECTION = "NEEDS CORRECTION"
"""How the note begins on a step that records what an agent did wrong. A suite that holds one is not valid."""
NEEDS_TEST_VALUE = "NEEDS TEST VALUE"
"""What a draft has in place of a customer's personal detail. Nor is a suite that holds this valid."""

_UNNAMED = AppIndex()
_DEFINING = {
    "golden",
    "scenario",
    "evaluation_metrics_threshold_override",
    "evaluation_metrics_config_override",
}
_REFERENCE = re.compile(r'(?<!\\)"projects/[^"/]+/locations/[^"/]+/apps/[^"/]+/([^"\\]+)"')
# A call's id is made anew by each push.
_CALL_ID = re.compile(r'"adk-[0-9a-f-]+"')


class Thresholds(NamedTuple):
    """None where it is not set."""

    similarity: float | None = None
    tools: float | None = None
    extra_calls: str | None = None
    golden_hallucination: str | None = None
    scenario_hallucination: str | None = None
    hallucination: str | None = None
    """The deprecated switch for both."""

    @classmethod
    def of(cls, given: ces.EvaluationMetricsThresholds | None) -> "Thresholds":
        if given is None:
            return cls()
        golden = given.golden_evaluation_metrics_thresholds
        turn = golden.turn_level_metrics_thresholds if golden else None
        matching = golden.tool_matching_settings if golden else None
        return cls(
            turn.semantic_similarity_success_threshold if turn else None,
            turn.overall_tool_invocation_correctness_threshold if turn else None,
            (specified(matching.extra_tool_call_behavior) or None) if matching else None,
            specified(given.golden_hallucination_metric_behavior) or None,
            specified(given.scenario_hallucination_metric_behavior) or None,
            specified(given.hallucination_metric_behavior) or None,
        )

    def over(self, others: "Thresholds") -> "Thresholds":
        return Thresholds._make(
            theirs if own is None else own for own, theirs in zip(self, others, strict=True)
        )


class ExpectedStep(NamedTuple):
    position: int
    action: Action
    essence: str


class GoldenTurn(NamedTuple):
    user: str = ""
    expected: tuple[ExpectedStep, ...] = ()
    thresholds: Thresholds = Thresholds()
    reply: str = ""


@dataclass(frozen=True, slots=True)
class Evaluation:
    id: str
    display_name: str
    tags: tuple[str, ...]
    create_time: str
    update_time: str
    turns: tuple[GoldenTurn, ...]
    thresholds: Thresholds
    wants_goal: Literal["met", "refused", "ignored"]
    task: str
    definition: str
    """All that decides a verdict, as JSON."""
    metrics: ces.EvaluationMetricsConfig | None = None
    datasets: tuple[str, ...] = ()
    invalid: bool = False
    is_scenario: bool = False

    @classmethod
    def of(cls, wire: ces.Evaluation) -> "Evaluation":
        scenario = wire.scenario
        goal = (
            (specified(scenario.user_goal_behavior) or scenario.task_completion_behavior) if scenario else ""
        )
        return cls(
            names.id_of(wire.name),
            wire.display_name,
            wire.tags,
            wire.create_time,
            wire.update_time,
            tuple(map(_turn, wire.golden.turns if wire.golden else ())),
            Thresholds.of(wire.evaluation_metrics_threshold_override),
            "ignored" if goal.endswith("_IGNORED") else "refused" if goal.endswith("_REJECTED") else "met",
            scenario.task if scenario else "",
            wire.model_dump_json(by_alias=True, exclude_defaults=True, include=_DEFINING),
            wire.evaluation_metrics_config_override,
            wire.evaluation_datasets,
            bool(wire.invalid),
            is_scenario=scenario is not None,
        )

    def refers_to(self, id_: str) -> bool:
        """Whether its definition names the resource with that id, such as a custom expectation."""
        return f'/{id_}"' in self.definition

    @property
    def uses_custom_expectations(self) -> bool:
        return f"/{names.EXPECTATION.collection}/" in self.definition

    def portable(self, index: AppIndex) -> Json:
        """The definition with display names for references, which is the same in any app and after any push."""
        named = _REFERENCE.sub(lambda found: json.dumps(index.label(found[1]) or found[1]), self.definition)
        portable: Json = canonical(json.loads(_CALL_ID.sub('""', named)))
        return portable


def _turn(turn: ces.EvaluationGoldenTurn) -> GoldenTurn:
    own = turn.turn_level_metrics_thresholds_override
    return GoldenTurn(
        " ".join(filter(None, (_describe(step.user_input) for step in turn.steps if step.user_input))),
        tuple(
            ExpectedStep(position, action, essence(action, act))
            for position, step in enumerate(turn.steps)
            if step.expectation
            for action, act in expected_acts(step.expectation, _UNNAMED).items()
        ),
        Thresholds(
            similarity=own.semantic_similarity_success_threshold if own else None,
            tools=own.overall_tool_invocation_correctness_threshold if own else None,
            golden_hallucination=specified(turn.hallucination_metric_behavior_override) or None,
        ),
        words(*filter(None, (step.expectation.agent_response for step in turn.steps if step.expectation))),
    )


def _describe(given: ces.SessionInput) -> str:
    if given.text:
        return given.text
    others = {
        f"keys {given.dtmf}": given.dtmf,
        f"event {given.event and given.event.event}": given.event,
        f"variables {as_text(given.variables)}": given.variables,
        "tool response": given.tool_responses,
        "image": given.image,
        "audio": given.audio,
        "file": given.blob,
    }
    return next((f"[{label}]" for label, value in others.items() if value), "")
