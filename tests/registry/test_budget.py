import json
from random import Random

import jsonschema
import pytest

from ces_mcp.domain.secrets import hide_secrets
from ces_mcp.registry.schemas import full_schema
from tests.support.clients import connect, dispatcher_for, size
from tests.support.generated import generate
from tests.support.samples import APP, EVALUATION, LOCATION, RESULT, answering, result, turn

READS = {
    "get_evaluation_result": ("EvaluationResult", {"name": RESULT}),
    "get_evaluation": ("Evaluation", {"name": EVALUATION}),
    "get_evaluation_run": ("EvaluationRun", {"name": f"{APP}/evaluationRuns/r"}),
    "get_evaluation_dataset": ("EvaluationDataset", {"name": f"{APP}/evaluationDatasets/d"}),
    "get_conversation": ("Conversation", {"name": f"{APP}/conversations/c"}),
    "get_operation": ("Operation", {"name": f"{LOCATION}/operations/o"}),
    "get_app_version": ("AppVersion", {"name": f"{APP}/versions/v"}),
    "get_changelog": ("Changelog", {"name": f"{APP}/changelogs/c"}),
    "list_apps": ("ListAppsResponse", {}),
    "list_tools": ("ListToolsResponse", {}),
    "list_evaluations": ("ListEvaluationsResponse", {}),
    "list_evaluation_results": ("ListEvaluationResultsResponse", {"parent": EVALUATION}),
}


def verdict(reply):
    return {key: reply.get(key) for key in ("evaluationStatus", "executionState", "state", "done")}


async def gather_part(tools, tool, arguments, part, budget):
    """Everything under a pointer, by following `next` and `tooLarge`."""
    whole = None
    while part:
        reply = await tools.call(tool, **arguments, part=part)
        assert size(reply) <= budget
        found = reply["_part"]
        value = found["value"]
        for pointer in found.get("tooLarge", []):
            key = pointer.rpartition("/")[2].removesuffix("@0").replace("~1", "/").replace("~0", "~")
            slot = int(key) - found.get("offset", 0) if isinstance(value, list) else key
            value[slot] = await gather_part(tools, tool, arguments, pointer, budget)
        whole = value if whole is None else whole | value if isinstance(value, dict) else whole + value
        part = found.get("next")
    return whole


@pytest.mark.parametrize("tool", READS)
async def test_any_reply_is_unchanged_when_small_and_fits_when_large(tool):
    message, arguments = READS[tool]
    validator = jsonschema.Draft202012Validator(full_schema(dispatcher_for().catalog.find(tool).output))
    outcomes = set()
    replies = [generate("ces", message, Random(seed), [10, 100, 800, 6000][seed % 4]) for seed in range(16)]
    # Generated definitions have keys in them, which are not passed on at any size.
    replies = [hide_secrets(each, "apps") if "app" in tool or "tool" in tool else each for each in replies]
    for budget in (4000, 30_000):
        async with connect(answering(*replies), max_result_chars=budget) as tools:
            for sent in replies:
                got = await tools.call(tool, **arguments)
                outcomes.add(small := size(sent) <= budget)
                assert size(got) <= budget
                assert got == sent if small else "_omitted" in got or got["nextPageToken"].startswith("part.")
                assert verdict(got) == verdict(sent)
                validator.validate(got)
    assert outcomes == {True, False}


def differences(sent, got, pointer=""):
    if isinstance(sent, dict) and isinstance(got, dict) and got:
        for key, value in sent.items():
            yield from differences(
                value, got.get(key), f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
            )
    elif isinstance(sent, list) and isinstance(got, list) and len(sent) == len(got):
        for index, pair in enumerate(zip(sent, got, strict=True)):
            yield from differences(*pair, f"{pointer}/{index}")
    elif sent != got:
        yield pointer


@pytest.mark.parametrize("seed", range(6))
async def test_all_that_is_left_out_is_declared_and_can_be_reached(seed):
    sent = generate("ces", "EvaluationResult", Random(seed), 700) | {"displayName": 'é"\n' * 3000}
    async with connect(answering(sent), max_result_chars=8000) as tools:
        got = await tools.call("get_evaluation_result", name=RESULT)
        declared = [part.rstrip("/") + "/" for item in got["_omitted"]["items"] for part in item["parts"]]
        assert all(f"{pointer}/".startswith(tuple(declared)) for pointer in differences(sent, got))
        assert await gather_part(tools, "get_evaluation_result", {"name": RESULT}, "/", 8000) == sent


async def test_the_only_failure_of_a_2_mb_result_survives_on_turn_100():
    failure = turn("FAIL", "The refund is $8.50.")
    sent = result(*[turn(padding=21_000)] * 99, failure)
    assert size(sent) > 2_000_000
    async with connect(answering(sent)) as tools:
        got = await tools.call("get_evaluation_result", name=RESULT)
        assert size(got) <= 30_000
        assert got["evaluationStatus"] == "FAIL"
        assert got["goldenResult"]["turnReplayResults"][99] == {"_turn": 100, **failure}
        [omitted] = got["_omitted"]["items"]
        passing = await tools.call("get_evaluation_result", name=RESULT, part=f"{omitted['parts'][0]}/3")
        assert passing["_part"]["value"] == turn(padding=21_000)


@pytest.mark.parametrize(
    "quiet_failure",
    [
        {"hallucinationResult": {"score": 0}},
        {"errorInfo": {"errorType": "RUNTIME_FAILURE"}},
        {"expectationOutcome": [{"observedToolCall": {"tool": "extra"}}]},
    ],
)
async def test_a_turn_that_fails_with_no_fail_in_it_is_kept(quiet_failure):
    talk_of_failure = turn(words='"outcome":"FAIL"', padding=40_000)
    async with connect(answering(result(talk_of_failure, quiet_failure))) as tools:
        got = await tools.call("get_evaluation_result", name=RESULT)
    assert got["goldenResult"]["turnReplayResults"] == [{}, {"_turn": 2, **quiet_failure}]


@pytest.mark.parametrize("noise", [{"status": "IN_PROGRESS", "outcome": "FAIL", "errorInfo": "x"}, None])
async def test_lesser_signs_never_crowd_out_the_failure(noise):
    noisy = turn(padding=2000)
    if noise:
        noisy["expectationOutcome"][0]["observedToolResponse"] = {"response": noise}
    else:
        noisy["hallucinationResult"] = {"score": 0}
    async with connect(answering(result(*[noisy] * 99, turn("FAIL")))) as tools:
        turns = (await tools.call("get_evaluation_result", name=RESULT))["goldenResult"]["turnReplayResults"]
    assert {"_turn": 100, **turn("FAIL")} in turns
    assert (turns[0] == {}) == bool(noise)


async def test_no_more_goes_than_must():
    image = {
        "expectationOutcome": [{"observedAgentResponse": {"chunks": [{"image": {"mimeType": "image/png"}}]}}]
    }
    expected = result(turn(), image) | {"rootSpan": {"name": "kept"}}
    sent = json.loads(json.dumps(expected).replace('"image/png"', f'"image/png", "data": "{"A" * 50_000}"'))
    async with connect(answering(sent)) as tools:
        got = await tools.call("get_evaluation_result", name=RESULT)
    assert [item["what"] for item in got.pop("_omitted")["items"]] == ["media bytes"]
    assert json.dumps(got, ensure_ascii=False) == json.dumps(sent).replace(
        "A" * 50_000, "…[50000 more characters]"
    )


async def test_a_large_run_keeps_its_counts_and_its_failing_evaluations():
    summaries = {f"{APP}/evaluations/e{i}": {"passedCount": 1} for i in range(999)}
    failing = {f"{APP}/evaluations/bad": {"failedCount": 1}}
    run = {
        "progress": {"failedCount": 1},
        "evaluationResults": [RESULT] * 1000,
        "evaluationRunSummaries": summaries | failing,
    }
    async with connect(answering(run)) as tools:
        got = await tools.call("get_evaluation_run", name=f"{APP}/evaluationRuns/r")
    assert (got["progress"], got["evaluationRunSummaries"]) == ({"failedCount": 1}, failing)


async def test_a_budget_of_zero_is_none():
    sent = result(*[turn(padding=9000)] * 10)
    async with connect(answering(sent), max_result_chars=0) as tools:
        assert await tools.call("get_evaluation_result", name=RESULT) == sent


@pytest.mark.parametrize(("part", "said"), [("goldenResult", "pointer"), ("/goldenResul", "'goldenResult'?")])
async def test_a_wrong_part_is_explained(part, said):
    async with connect(answering(result(turn()))) as tools:
        assert said in await tools.error("get_evaluation_result", name=RESULT, part=part)
