"""What an evaluation expects of the app, and which of it can make the evaluation fail."""

from collections.abc import Iterator
from typing import NamedTuple

from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION, Evaluation, Thresholds
from ces_mcp.domain.directives import Directive
from ces_mcp.domain.index import ROOT_AGENT
from ces_mcp.domain.results import acts
from ces_mcp.domain.results.trail import Touch, Trail
from ces_mcp.models import ces
from ces_mcp.models.base import Wire


class Metrics(NamedTuple):
    """Which of Google's metrics are switched on. None where it is not set, which means on."""

    similarity: bool | None = None
    calls: bool | None = None
    arguments: bool | None = None
    expectations: bool | None = None
    goal: bool | None = None

    @classmethod
    def of(cls, *configs: ces.EvaluationMetricsConfig | None) -> "Metrics":
        """Each switch is taken from the first config that sets it."""
        metrics = cls()
        for config in filter(None, configs):
            golden, scenario = config.golden_metrics_config, config.scenario_metrics_config
            switches = (
                golden and golden.semantic_similarity_metrics_config,
                golden and golden.tool_correctness_metrics_config,
                golden and golden.step_tool_correctness_metrics_config,
                scenario and scenario.expectations_met_metrics_config,
                scenario and scenario.user_goal_met_metrics_config,
            )
            metrics = cls._make(
                _is_on(switch) if known is None else known
                for known, switch in zip(metrics, switches, strict=True)
            )
        return metrics


class Demands(NamedTuple):
    trail: Trail
    custom: tuple[str, ...]
    """The names of its custom expectations."""
    can_fail: bool
    arguments: tuple[tuple[str, str], ...]
    """Each tool's name with each of its parameters that must have the expected value."""


def demands_of(evaluation: Evaluation, app: ces.App) -> Demands:
    wire = ces.Evaluation.model_validate_json(evaluation.definition)
    settings = app.evaluation_settings
    metrics = Metrics.of(evaluation.metrics, settings.metrics_config if settings else None)
    if wire.scenario:
        return _of_scenario(wire.scenario, evaluation, metrics)
    golden = wire.golden or ces.EvaluationGolden()
    thresholds = evaluation.thresholds.over(Thresholds.of(app.evaluation_metrics_thresholds))
    touches: list[Touch] = []
    calls: list[ces.ToolCall] = []
    can_fail = bool(golden.evaluation_expectations)
    for turn, read in zip(golden.turns, evaluation.turns, strict=True):
        for step in turn.steps:
            if step.agent_transfer:
                touches.append(Touch("start", (step.agent_transfer.target_agent,)))
            if step.expectation:
                checked = _can_fail(step.expectation, read.thresholds.over(thresholds), metrics)
                touches += _expected(step.expectation, checked=checked)
                can_fail |= checked
                if checked and step.expectation.tool_call and metrics.arguments is not False:
                    calls.append(step.expectation.tool_call)
    first = next((step for turn in golden.turns for step in turn.steps), None)
    opening = first.agent_transfer.target_agent if first and first.agent_transfer else ROOT_AGENT
    trail = (Touch("start", (opening,), can_fail), *touches)
    return Demands(trail, golden.evaluation_expectations, can_fail, _arguments(calls))


def _can_fail(wanted: ces.EvaluationGoldenExpectation, thresholds: Thresholds, metrics: Metrics) -> bool:
    """Expected variables and tool responses cannot: Google gives them to the agent as context."""
    # A step that awaits correction expects the bug, and so guards nothing.
    if wanted.skip_evaluation or wanted.note.startswith(NEEDS_CORRECTION):
        return False
    if wanted.tool_call:
        must_be_made = metrics.calls is not False and thresholds.tools != 0
        return must_be_made or (metrics.arguments is not False and bool(wanted.tool_call.args))
    if wanted.agent_response:
        own = _is_on(wanted.agent_response_semantic_similarity_metrics_config_override)
        is_judged = (metrics.similarity if own is None else own) is not False and thresholds.similarity != 0
        return is_judged or wanted.comparison_type in ("EQUALS", "CONTAINS")
    return bool(wanted.agent_transfer or wanted.no_tool_calls)


def _expected(wanted: ces.EvaluationGoldenExpectation, *, checked: bool) -> Iterator[Touch]:
    if use := wanted.tool_call or wanted.tool_response or wanted.mock_tool_response:
        yield from _call(use, checked=checked)
    if wanted.agent_transfer:
        yield Touch("transfer", (wanted.agent_transfer.target_agent,), checked)
    if wanted.agent_response:
        yield from _reply(wanted.agent_response, checked=checked)


def _of_scenario(scenario: ces.EvaluationScenario, evaluation: Evaluation, metrics: Metrics) -> Demands:
    checked = metrics.expectations is not False
    touches: list[Touch] = []
    calls: list[ces.ToolCall] = []
    for wanted in scenario.scenario_expectations:
        if wanted.tool_expectation and wanted.tool_expectation.expected_tool_call:
            touches += _call(wanted.tool_expectation.expected_tool_call, checked=checked)
            calls += [wanted.tool_expectation.expected_tool_call] if checked else []
        if wanted.agent_response:
            touches += _reply(wanted.agent_response, checked=checked)
    has_goal = bool(scenario.task) and evaluation.wants_goal != "ignored" and metrics.goal is not False
    is_judged = has_goal or bool(scenario.evaluation_expectations or scenario.milestones or scenario.rubrics)
    can_fail = is_judged or any(touch.checked for touch in touches)
    trail = (Touch("start", (ROOT_AGENT,), can_fail), *touches)
    return Demands(trail, scenario.evaluation_expectations, can_fail, _arguments(calls))


def _arguments(calls: list[ces.ToolCall]) -> tuple[tuple[str, str], ...]:
    return tuple(
        (touch.spellings[0], name)
        for call in calls
        for touch in _call(call, checked=True)
        for name, value in (call.args or {}).items()
        if not ((directive := Directive.of(value)) and directive.type == "ignore")
    )


def _call(use: ces.ToolCall | ces.ToolResponse, *, checked: bool) -> Iterator[Touch]:
    inner = use.toolset_tool
    if name := f"{inner.toolset}/tools/{inner.tool_id}" if inner and inner.toolset else use.tool:
        yield Touch("call", (name,), checked)


def _reply(message: ces.Message, *, checked: bool) -> Iterator[Touch]:
    reply = acts.reply(message)
    # Google does not check who speaks.
    if reply.speaker:
        yield Touch("agent", (reply.speaker,))
    yield Touch("reply", (reply.text,), checked)


def _is_on(switch: Wire | None) -> bool | None:
    """A metric's config holds only its switch, and protobuf leaves a false one out."""
    return None if switch is None else any(value for _, value in switch)
