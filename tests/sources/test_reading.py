"""How much is read, and going on through faults. Times are in scripts/bench/reads.py."""

import asyncio
import json

import pytest

from ces_mcp.emulator import Emulator, Fault
from tests.support.clients import connect
from tests.support.nights import plant_nights
from tests.support.reporting import PASSED, command
from tests.support.results import plant_run
from tests.support.samples import APP

SUMMARY = "summarize_evaluation_run"
FILTERS = ("works", "rejected", "ignored", "matches_nothing")


def result_reads(emulator):
    return sum("/results" in request.path for request in emulator.requests)


async def test_names_are_remembered_for_showing_and_read_afresh_for_judging(emulator):
    async def lists_of_tools(tool, name):
        emulator.requests.clear()
        await tools.call(tool, name=name)
        return sum(request.path.endswith("/tools") for request in emulator.requests)

    async with connect(emulator) as tools:
        assert await lists_of_tools("explain_evaluation_result", "stock-check") == 1
        assert await lists_of_tools("explain_evaluation_result", "warranty") == 0
        assert await lists_of_tools(SUMMARY, "latest") == 0
        assert await lists_of_tools("diagnose_evaluation_run", "latest") == 1


@pytest.fixture(scope="module")
def large():
    emulator = Emulator(run_seconds=0)
    plant_nights(emulator, 100, ("v1", "v2", "v1", "v2"))
    emulator.quirks.max_page_size = 50
    return emulator


@pytest.mark.parametrize("tool", ["diagnose_evaluation_run", "compare_evaluation_runs"])
@pytest.mark.parametrize("run", ["night-1", "night-3"])
async def test_the_cost_follows_the_failures_and_the_answer_ignores_the_filter(large, tool, run):
    replies = []
    for large.quirks.results_filter in FILTERS:
        large.requests.clear()
        async with connect(large) as tools:
            replies.append(
                await tools.call(tool, **{"name" if tool.startswith("diagnose") else "candidate": run})
            )
        # One for each of the 15 failing evaluations, and a sample of 6 on each side.
        # A comparison also finds the conversations of 10 on each side, for what a turn costs.
        assert result_reads(large) <= 15 + 2 * 6 + 3 + (2 * 10 if tool.startswith("compare") else 0)
    assert replies[1:] == replies[:1] * 3
    assert replies[0]["complete"]
    assert replies[0]["counts"].get("regressed") == 15 or replies[0]["headline"].startswith("15 of 100")


@pytest.mark.parametrize(("quota", "ahead"), [(5, 0), (24, 4)])
async def test_reading_ahead_stays_within_a_small_quotas_burst(large, monkeypatch, quota, ahead):
    monkeypatch.setattr("ces_mcp.api.upstream.Pacer.wait", lambda pacer: asyncio.sleep(0))
    large.requests.clear()
    async with connect(large, read_quota=quota) as tools:
        await tools.call("diagnose_evaluation_run")
    paths = [request.path for request in large.requests]
    before_the_baseline = paths[: paths.index(f"/v1beta/{APP}/evaluationRuns/night-2")]
    assert sum("/results/" in path for path in before_the_baseline) == ahead


async def test_failures_are_read_ahead_of_the_baseline_and_only_once(large):
    large.requests.clear()
    async with connect(large) as tools:
        for _ in range(2):
            await tools.call("diagnose_evaluation_run")
    paths = [request.path for request in large.requests]
    singles = [path for path in paths if "/results/" in path]
    assert len(singles) == len(set(singles))
    assert paths.index(singles[0]) < paths.index(f"/v1beta/{APP}/evaluationRuns/night-2")


@pytest.mark.parametrize("behaviour", FILTERS[1:])
@pytest.mark.parametrize(("size", "newer"), [(300, 0), (300, 1000), (40, 1500), (20, 2000)])
async def test_a_whole_run_costs_little_more_than_the_cheaper_way(behaviour, size, newer):
    emulator = Emulator(sample=False)
    plant_run(emulator, "r", [("x", PASSED)] * size)
    plant_run(emulator, "newer", [("x", PASSED)] * newer, 21)
    emulator.quirks.results_filter, emulator.quirks.max_page_size = behaviour, 50
    async with connect(emulator) as tools:
        assert (await tools.call(SUMMARY, name="r"))["complete"]
    assert result_reads(emulator) <= 1.2 * min(size, -(-(size + newer) // 50))


@pytest.mark.parametrize(
    "fault",
    [{"status": 503, "times": 4}, {"cut": True, "times": 4}, {"body": '{"evaluationResults": [', "times": 1}],
)
async def test_a_scan_goes_on_from_the_page_that_failed(emulator, fault):
    plant_run(emulator, "r", [("greeting", PASSED)] * 500)
    emulator.inject(Fault(path="/results$", skip=2, **fault))
    async with connect(emulator) as tools:
        assert (await tools.call(SUMMARY, name="r"))["complete"]
    assert result_reads(emulator) == 5 + fault["times"]


def test_the_gate_waits_out_a_used_up_quota(emulator):
    emulator.inject(Fault(path="/results", status=429, times=12))
    assert command(emulator, "gate", "Nightly 2026-09-17", "--min-pass-rate", "0.5").exit_code == 0


async def test_the_waits_for_a_quota_add_up_to_more_than_its_minute(emulator, monkeypatch):
    waits, sleep = [], asyncio.sleep

    async def note(seconds):
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr("ces_mcp.api.client.FIRST_BACKOFF", 0.25)
    monkeypatch.setattr("ces_mcp.api.client.random.uniform", min)
    monkeypatch.setattr("ces_mcp.api.client.asyncio.sleep", note)
    emulator.inject(Fault(status=429))
    async with connect(emulator, call_timeout=0) as tools:
        assert "RESOURCE_EXHAUSTED" in await tools.error("get_app")
    assert sum(waits) > 60


@pytest.mark.parametrize("fault", [{"status": 503}, {"reset": True}])
@pytest.mark.parametrize("looks_before", [0, 1])
def test_the_gate_keeps_waiting_through_an_outage(fault, looks_before):
    emulator = Emulator(run_seconds=0.3)
    emulator.inject(Fault(path="/operations/", skip=looks_before, times=9, **fault))
    done = command(emulator, "gate", "--start", "--allow-write", "--evaluation", "greeting")
    assert (done.exit_code, "Stopped waiting" in done.stderr) == (0, False)


@pytest.mark.parametrize(
    "line", ["gate latest", "report", "diagnose", "history", "snapshot -o s.zip", "goldens export"]
)
def test_a_call_timeout_ends_any_command_that_gets_no_answer(emulator, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    emulator.inject(Fault(stall=600))
    done = command(emulator, *line.split(), "--call-timeout", "0.5")
    assert (done.exit_code, "No answer within 0.5 seconds" in done.stderr) == (2, True)


def test_a_stall_with_no_time_left_to_retry_names_the_call_timeout(emulator, monkeypatch):
    monkeypatch.setattr("ces_mcp.api.client.FIRST_BACKOFF", 10)
    emulator.inject(Fault(stall=600))
    assert "No answer within 0.5 seconds" in command(emulator, "history", "--call-timeout", "0.5").stderr


def test_a_call_timeout_does_not_shorten_the_wait_for_a_run():
    done = command(
        Emulator(run_seconds=6),
        "gate",
        "--start",
        "--allow-write",
        "--evaluation",
        "greeting",
        "--call-timeout",
        "5",
    )
    assert done.exit_code == 0


@pytest.mark.parametrize("obstacle", ["small cache", "evaluations now and then", "short list"])
async def test_each_call_gets_further(emulator, monkeypatch, obstacle):
    run = plant_run(emulator, "r", [("greeting", PASSED)] * 300)
    if obstacle == "small cache":
        monkeypatch.setattr("ces_mcp.api.upstream.CACHE_BYTES", 20_000)
    elif obstacle == "short list":
        emulator.put(run | {"evaluationResults": run["evaluationResults"][:10]})
    else:
        emulator.inject(Fault(path="/greeting$", status=403, skip=1, times=1))
    replies = []
    # The time runs out after one page of each call, without any clock.
    monkeypatch.setattr(
        "ces_mcp.journal.Clock.remaining", property(lambda _: 0 if result_reads(emulator) else 40)
    )
    async with connect(emulator) as tools:
        for _ in range(3):
            emulator.requests.clear()
            replies.append(await tools.call(SUMMARY, name="r"))
    assert [reply["complete"] for reply in replies] == [False, False, True]
    assert "Ask again" in " ".join(replies[0]["lacking"])


@pytest.mark.parametrize("tool", ["diagnose_evaluation_run", "compare_evaluation_runs"])
async def test_a_call_that_got_no_further_does_not_say_ask_again(large, monkeypatch, tool):
    # Each call has time for its look-ups and a few results read ahead, and no more.
    monkeypatch.setattr(
        "ces_mcp.journal.Clock.remaining", property(lambda _: 0 if len(large.requests) >= 11 else 40)
    )
    advice = []
    async with connect(large) as tools:
        for _ in range(2):
            large.requests.clear()
            lacking = " ".join((await tools.call(tool))["lacking"])
            advice.append((result_reads(large) > 0, "Ask again" in lacking, "--call-timeout" in lacking))
    assert advice == [(True, True, False), (False, False, True)]


def test_a_command_is_never_told_to_ask_again(emulator, monkeypatch):
    plant_run(emulator, "r", [("greeting", PASSED)] * 300)
    monkeypatch.setattr(
        "ces_mcp.journal.Clock.remaining", property(lambda _: 0 if result_reads(emulator) else 40)
    )
    (line,) = json.loads(command(emulator, "summary", "r", "--json").stdout)["lacking"]
    assert line.endswith("time ran out. Raise --call-timeout, or set it to 0.")


@pytest.mark.parametrize(
    "line", ["summary r", "diagnose r", "latency r", "compare r", "gate r", "report r", "snapshot r -o s.zip"]
)
def test_a_token_that_expires_midway_keeps_its_remedy(emulator, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant_run(emulator, "r", [("greeting", PASSED)] * 150)
    emulator.inject(
        Fault(path="/results", status=401, skip=1, message="The credentials are not valid. " * 20)
    )
    output = " ".join(command(emulator, *line.split()).output.split())
    assert "results not read" in output
    assert "gcloud auth print-access-token" in output


async def test_a_field_mask_that_google_refuses_is_left_out(emulator):
    emulator.inject(
        Fault(path="/evaluations$", status=400, times=1, message="Invalid field selection golden")
    )
    async with connect(emulator) as tools:
        assert "_warnings" not in await tools.call(SUMMARY)


async def test_history_since_a_date_has_no_cap_and_costs_a_read_a_page():
    emulator = Emulator(sample=False)
    emulator.put({"name": f"{APP}/evaluations/x", "displayName": "X"})
    for day in range(1, 111):
        plant_run(
            emulator,
            f"r{day}",
            [("x", PASSED), ("x", PASSED | {"evaluationStatus": "FAIL" if day % 2 else "PASS"})],
            day,
        )
    async with connect(emulator) as tools:
        full = await tools.call("get_evaluation_history", since="2026-09-06", full=True)
        read = [request.path.rpartition("/")[2] for request in emulator.requests]
        assert sorted(read) == [
            "changelogs",
            "changelogs",
            "evaluationRuns",
            "evaluationRuns",
            "sample-shop",
            "x",
        ]
        brief = await tools.call("get_evaluation_history", since="2026-09-06")
        assert "neither a date" in await tools.error("get_evaluation_history", since="lately")
    rates = [run["passRate"] for run in full["runs"]]
    assert rates == [1, 0.5] * 52 + [1]
    assert brief["earlierPassRates"] + [run["passRate"] for run in brief["runs"]] == rates
    assert len(brief["evaluations"][0]["outcomes"]) == len(brief["runs"])
