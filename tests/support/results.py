"""Results and runs made to order, for the analyses."""

from collections import Counter, defaultdict
from datetime import date, timedelta

from ces_mcp import names
from ces_mcp.analysis.results.explanation import explain
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.result_reading import read_result
from ces_mcp.models import ces
from tests.support.samples import APP

_COUNTS = {"PASS": "passedCount", "FAIL": "failedCount", "ERROR": "errorCount"}


def use(tool, **args):
    return {"tool": f"{APP}/tools/{tool}", "args": args}


def reply(text):
    return {"chunks": [{"text": text}]}


def agent(name):
    return {"targetAgent": f"{APP}/agents/{name}"}


def outcome(status="FAIL", expects=None, **observed):
    return {"outcome": status, **observed, **({"expectation": expects} if expects else {})}


def says(expected, observed, status="FAIL", **more):
    return outcome(status, {"agentResponse": reply(expected), **more}, observedAgentResponse=reply(observed))


def turn(*outcomes, **fields):
    return {"expectationOutcome": list(outcomes), **fields}


def golden(*turns, status="FAIL", custom=(), **fields):
    replay = {"turnReplayResults": list(turns), "evaluationExpectationResults": list(custom)}
    return {"executionState": "COMPLETED", "evaluationStatus": status, "goldenResult": replay, **fields}


def scenario(status="FAIL", **fields):
    return {"executionState": "COMPLETED", "evaluationStatus": status, "scenarioResult": fields}


def read(result, evaluation=None, labels=None):
    """The domain's result, with no fetching. `labels` are tools' display names, by path."""
    parsed = ces.EvaluationResult.model_validate({"name": f"{APP}/evaluations/e/results/r"} | result)
    definition = Evaluation.of(ces.Evaluation.model_validate(evaluation)) if evaluation else None
    tools = [{"name": path, "displayName": label} for path, label in (labels or {}).items()]
    return read_result(parsed, definition, AppIndex("", {names.TOOL: tools}))


def explained(result, evaluation=None, labels=None):
    return explain(read(result, evaluation, labels)).to_json()


def plant_run(emulator, run_id, results, day=20, **fields):
    """`results` are (evaluation id, result). The run's counts are made as Google makes them."""
    name, time = f"{APP}/evaluationRuns/{run_id}", f"{date(2026, 8, 31) + timedelta(day)}T02:00:00Z"
    listed, progress, summaries = [], Counter(totalCount=len(results)), defaultdict(Counter)
    for index, (evaluation_id, result) in enumerate(results):
        evaluation = f"{APP}/evaluations/{evaluation_id}"
        own = {
            "name": f"{evaluation}/results/{index:08}-{run_id:0>27}",
            "evaluationRun": name,
            "createTime": time,
        }
        listed.append(emulator.put(result | own)["name"])
        progress["completedCount"] += result["executionState"] == "COMPLETED"
        if count := _COUNTS.get(result.get("evaluationStatus") or result["executionState"]):
            progress[count] += 1
            summaries[evaluation][count] += 1
    run = {
        "name": name,
        "state": "COMPLETED",
        "createTime": time,
        "evaluationResults": listed,
        "progress": dict(progress),
        "evaluationRunSummaries": {evaluation: dict(counts) for evaluation, counts in summaries.items()},
    }
    return emulator.put(run | fields)


def with_own_conversations(emulator, result, mark):
    """Copies of a result that shared its conversations would take fewer reads than real results do."""

    def own(part):
        if not (shared := part.get("conversation")):
            return part
        name = f"{APP}/conversations/{names.id_of(shared)}"
        emulator.put(emulator.state.store.get(name) | {"name": f"{name}-{mark}"})
        return part | {"conversation": f"{shared}-{mark}"}

    if replay := result.get("goldenResult"):
        turns = [own(each) for each in replay["turnReplayResults"]]
        return result | {"goldenResult": replay | {"turnReplayResults": turns}}
    return result | {"scenarioResult": own(result["scenarioResult"])}


def plant_large_run(emulator, total, failures, evaluations=1000):
    """Copies of the sample's newest results, each under a copy of its evaluation until there are enough."""
    newest = max(emulator.state.store.members(f"{APP}/evaluationRuns"), key=lambda run: run["createTime"])
    samples = {"PASS": {}, "FAIL": {}}
    for result in map(emulator.get, newest["evaluationResults"]):
        samples.get(result.get("evaluationStatus"), {}).setdefault(names.parent_of(result["name"]), result)
    results = []
    for index in range(total):
        fails = index * failures // total != (index + 1) * failures // total
        choices = list(samples["FAIL" if fails else "PASS"].items())
        source, result = choices[(index * failures // total if fails else index) % len(choices)]
        original, number = emulator.get(source), index % evaluations
        evaluation_id = f"copy-{number:031}"
        if index < evaluations:
            own = {
                "name": f"{APP}/evaluations/{evaluation_id}",
                "displayName": f"{original['displayName']} {number}",
            }
            emulator.put(original | own)
        results.append((evaluation_id, with_own_conversations(emulator, result, index)))
    return plant_run(emulator, "large", results)
