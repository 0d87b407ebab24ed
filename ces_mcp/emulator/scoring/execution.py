"""One execution of one evaluation: from a queued result to a finished one."""

from ces_mcp import names
from ces_mcp.emulator.scoring import golden, scenario
from ces_mcp.emulator.scoring.recording import Recording, span
from ces_mcp.emulator.scoring.rules import Rules, dig
from ces_mcp.emulator.shop.agent import Session
from ces_mcp.emulator.shop.app import changes_in
from ces_mcp.emulator.state import Store
from ces_mcp.emulator.status import RpcError
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

_SCORES = ("evaluationStatus", "outcomeMetadata", "errorInfo", "goldenResult", "scenarioResult")
_NOTHING_TO_RUN = {
    "errorType": "RUNTIME_FAILURE",
    "errorMessage": "The evaluation has no golden or scenario.",
}


def execute(store: Store, evaluation: Json, result: Json, time: float, *, unlucky: bool) -> Json:
    """Store the conversations, and return the finished result."""
    kind = next((kind for kind in ("golden", "scenario") if kind in evaluation), None)
    if kind is None:
        return result | {"executionState": "ERROR", "errorInfo": _NOTHING_TO_RUN}
    app, config = names.parent_of(evaluation["name"]), result.get("config", {})
    version, channel = result.get("appVersion", ""), config.get("evaluationChannel")
    usual_tools = dig(store.get(app), f"evaluationSettings.{kind}EvaluationToolCallBehaviour", "REAL")
    fake_tools = config.get("toolCallBehaviour", usual_tools) == "FAKE"
    session = Session(changes_in(store.find(version)), result["name"], unlucky, fake_tools)
    recording = Recording(session, time, audio=channel == "AUDIO")
    stable = kind == "golden" and result["goldenRunMethod"] == "STABLE"
    if kind == "golden":
        turns = golden.replay(evaluation["golden"], recording, stable=stable)
    else:
        turns = scenario.simulate(evaluation["scenario"], recording)
    conversations = [
        store.put(recording.conversation(app, part, "EVAL", appVersion=version, channelType=channel))
        for part in ([[turn] for turn in turns] if stable else [turns])
    ]
    spans = [turn["rootSpan"] for turn in turns]
    root = span("Evaluation", time, chronological(spans[-1]["endTime"]), {}, spans)
    completed = result | {"executionState": "COMPLETED", "rootSpan": root}
    return _scored(store, evaluation, completed, conversations, harsh=unlucky)


def rescore(store: Store, result: Json) -> Json:
    """Score the same conversations by the evaluation and thresholds as they are now."""
    evaluation = store.get(names.parent_of(result["name"]))
    turns = result.get("goldenResult", {}).get("turnReplayResults", [])
    recorded = dict.fromkeys(
        part.get("conversation", "") for part in turns or [result.get("scenarioResult", {})]
    )
    if not all(map(store.find, recorded)):
        raise RpcError("FAILED_PRECONDITION", "The result has no conversation to score.")
    if len(turns) != len(dig(evaluation, "golden.turns", ())) or not (turns or "scenario" in evaluation):
        raise RpcError("FAILED_PRECONDITION", "The evaluation no longer has the turns that were replayed.")
    unscored = {key: value for key, value in result.items() if key not in _SCORES}
    return _scored(store, evaluation, unscored, [store.get(name) for name in recorded], harsh=False)


def _scored(store: Store, evaluation: Json, result: Json, conversations: list[Json], *, harsh: bool) -> Json:
    rules = Rules.of(store, evaluation, harsh=harsh)
    if "golden" in evaluation:
        stable = result.get("goldenRunMethod") == "STABLE"
        scores = golden.score(evaluation["golden"], conversations, rules, stable=stable)
    else:
        scores = scenario.score(evaluation["scenario"], conversations, rules)
    return result | scores | {"evaluationMetricsThresholds": rules.thresholds}
