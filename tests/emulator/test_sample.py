"""The sample app tells the story that the demo and the diagnosis tests rely on."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from ces_mcp.emulator import PLANTED_FAULTS, SAMPLE_APP, Emulator
from ces_mcp.emulator.ces.sample_conversations import RECENT
from ces_mcp.emulator.messages import walk
from ces_mcp.models import ces, ces_app
from ces_mcp.models.shape import fields_of
from ces_mcp.models.times import seconds
from ces_mcp.names import id_of

LISTS = {
    SAMPLE_APP.rpartition("/")[0]: ces.App,
    SAMPLE_APP.rsplit("/", 2)[0] + "/operations": ces.Operation,
    "agents": ces_app.Agent,
    "tools": ces_app.Tool,
    "toolsets": ces_app.Toolset,
    "guardrails": ces_app.Guardrail,
    "versions": ces_app.AppVersion,
    "changelogs": ces.Changelog,
    "conversations": ces.Conversation,
    "evaluations": ces.Evaluation,
    "evaluations/-/results": ces.EvaluationResult,
    "evaluationRuns": ces.EvaluationRun,
    "evaluationDatasets": ces.EvaluationDataset,
    "evaluationExpectations": ces.EvaluationExpectation,
    "scheduledEvaluationRuns": ces.ScheduledEvaluationRun,
}
HAVE_PRESENCE = {"score", "parameterCorrectnessScore", "toolInvocationScore", "toolOrderedInvocationScore"}
HAVE_PRESENCE |= {"taskCompleted", "allExpectationsSatisfied", "args"}


@pytest.mark.parametrize(("path", "model"), LISTS.items())
async def test_every_resource_is_what_proto3_would_write(shop, path, model):
    resources = await shop.all(path, **({"sources": ["LIVE", "EVAL"]} if path == "conversations" else {}))
    assert resources
    for resource in resources:
        model.model_validate(resource, extra="forbid")
        for part_model, part, _ in walk(model, resource):
            assert {name for name, value in part.items() if not value} <= HAVE_PRESENCE
            for name, shape in fields_of(part_model).items():
                assert not (shape.choices and name in part) or part[name] in shape.choices.values
            assert all(len(set(oneof) & set(part)) <= 1 for oneof in part_model.exclusive_fields)


def counts(run, evaluation_id):
    return run["evaluationRunSummaries"][f"{SAMPLE_APP}/evaluations/{evaluation_id}"]


async def test_the_latest_run_regresses_where_faults_were_planted(shop):
    latest, before, *_ = await shop.all("evaluationRuns", orderBy="create_time")
    assert (latest["appVersionDisplayName"], before["appVersionDisplayName"]) == ("v2", "v1")
    regressed = {
        key
        for key in await shop.ids("evaluations")
        if (set(counts(before, key)), set(counts(latest, key))) == ({"passedCount"}, {"failedCount"})
    }
    assert regressed == {fault.evaluation_id for fault in PLANTED_FAULTS}
    between = f'create_time > "{before["createTime"]}" AND create_time < "{latest["createTime"]}"'
    edits = await shop.all("changelogs", filter=f'{between} AND action="Update"')
    changes = {(entry["resource"], entry["description"]) for entry in edits}
    assert {(fault.part.name, fault.description) for fault in PLANTED_FAULTS} <= changes
    assert (counts(before, "invoice-copy"), counts(latest, "invoice-copy")) == (
        {"failedCount": 1},
        {"passedCount": 1},
    )
    assert (
        set(counts(before, "find-a-gift"))
        == set(counts(latest, "find-a-gift"))
        == {"passedCount", "failedCount"}
    )
    assert counts(latest, "ask-for-a-person") == {"passedCount": 4, "errorCount": 1}


async def test_two_changes_slip_through_as_passes(shop):
    async def last_turn(evaluation_id, version):
        _, (result,) = await shop.run(evaluation_id, version=version)
        assert result["evaluationStatus"] == "PASS"
        return result["goldenResult"]["turnReplayResults"][-1]

    assert "$8.50" in str(
        (await last_turn("delivery-price", "v2"))["expectationOutcome"][-1]["observedAgentResponse"]
    )
    old, new = [
        (await last_turn("order-status", version))["toolCallLatencies"][0] for version in ("v1", "v2")
    ]
    assert seconds(new["executionLatency"]) > 5 * seconds(old["executionLatency"])


def test_only_the_recent_conversations_move_with_the_clock(monkeypatch):
    def resources(now):
        monkeypatch.setattr("ces_mcp.emulator.state.time", SimpleNamespace(time=lambda: now))
        store = Emulator().state.store
        paths = (path if "projects" in path else f"{SAMPLE_APP}/{path}" for path in LISTS)
        return {resource["name"]: resource for path in paths for resource in store.members(path)}

    first, second = resources(1_800_000_000), resources(1_900_000_000)
    assert first.keys() == second.keys()
    assert {id_of(name) for name in first if first[name] != second[name]} == set(RECENT)


@pytest.mark.slow
def test_the_sample_is_the_same_in_every_process_that_starts_at_one_time():
    script = (
        "import time; time.time = lambda: 1_800_000_000\n"
        "from ces_mcp.emulator import *; import json; store = Emulator().state.store\n"
        f"for path in {list(LISTS)}:\n"
        "    print(json.dumps(list(store.members(path if 'projects' in path else f'{SAMPLE_APP}/{path}'))))"
    )
    first, second = (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True) for _ in "12"
    )
    assert b"[]" not in first.stdout.splitlines()
    assert first.stdout == second.stdout
