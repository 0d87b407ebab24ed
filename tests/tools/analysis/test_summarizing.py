from contextlib import aclosing

import pytest

from ces_mcp.api.credentials import from_settings
from ces_mcp.emulator import PLANTED_FAULTS, Emulator, Fault
from ces_mcp.session import Caller
from ces_mcp.settings import Settings
from tests.support.clients import connect, dispatcher_for, size
from tests.support.results import golden, outcome, plant_large_run, plant_run, says, turn, use
from tests.support.samples import APP

TOOL = "summarize_evaluation_run"
PASS, FAIL = golden(status="PASS"), golden(turn(says("a", "b")))


def result_reads(emulator):
    return [
        request.path
        for request in emulator.requests
        if "/results" in request.path and request.method == "GET"
    ]


async def test_the_sample_run(emulator):
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(TOOL, name="latest")
        for cause in reply["causes"]:
            explanation = await tools.call("explain_evaluation_result", name=cause["example"]["result"])
            assert (cause["cause"], cause.get("subject")) in [
                (finding["cause"], finding.get("subject")) for finding in explanation["findings"]
            ]
    zeros = {"skipped": 0, "cancelled": 0, "pending": 0}
    assert reply["counts"] == {"total": 28, "passed": 12, "failed": 15, "errored": 1, **zeros}
    assert (reply["passRate"], reply["passRateOfTotal"], reply["complete"]) == (0.4444, 0.4285, True)
    assert {fault.cause for fault in PLANTED_FAULTS} < {cause["cause"] for cause in reply["causes"]}
    assert [cause["count"] for cause in reply["causes"]] == [6, 5, *[1] * 10]
    assert [cause.get("evaluationCount") for cause in reply["causes"][:3]] == [2, 1, None]
    assert reply["flaky"] == [{"evaluation": "Find a gift", "passed": "4/5"}]
    assert "8.50 where 12.50" in reply["notes"][0]["example"]["detail"]


async def test_a_thousand_results_whatever_google_makes_of_the_filter():
    emulator = Emulator()
    plant_large_run(emulator, 1000, 150)
    replies = []
    for behaviour in ("works", "rejected", "ignored", "matches_nothing"):
        emulator.quirks.results_filter = behaviour
        emulator.requests.clear()
        async with connect(emulator) as tools:
            replies.append(await tools.call(TOOL, name="latest"))
        assert len(emulator.requests) <= 30
        assert all(
            "rootSpan" not in request.query["fields"]
            for request in emulator.requests
            if "/results" in request.path
        )
    assert replies[1:] == [replies[0]] * 3
    assert (replies[0]["counts"]["failed"], replies[0]["complete"]) == (150, True)
    assert size(replies[0]) <= 8000


@pytest.mark.parametrize("behaviour", ["rejected", "ignored", "matches_nothing", "no_list"])
async def test_an_old_run_gives_the_same_summary_without_the_filter(emulator, behaviour):
    plant_run(emulator, "newer", [("greeting", PASS)] * 600)
    async with connect(emulator, cache_ttl=0) as tools:
        expected = await tools.call(TOOL, name="Nightly 2026-09-18")
        emulator.quirks.project_number = True
        if behaviour == "no_list":
            emulator.inject(Fault(path="/results$", status=403))
        else:
            emulator.quirks.results_filter = behaviour
        emulator.requests.clear()
        assert await tools.call(TOOL, name="Nightly 2026-09-18") == expected
    # Past the 600 newer results a scan costs 7 pages, and without a list each of the 28 is read singly.
    assert len(result_reads(emulator)) <= 1.2 * (28 if behaviour == "no_list" else 7)


async def test_many_causes_are_cut_and_counted(emulator):
    results = [("greeting", golden(custom=[{"prompt": f"Rule {n}", "outcome": "FAIL"}])) for n in range(90)]
    plant_run(emulator, "r", results)
    async with connect(emulator) as tools:
        brief, full = await tools.call(TOOL, name="r"), await tools.call(TOOL, name="r", full=True)
    assert size(brief) <= 8000
    assert len(brief["causes"]) + brief["leftOut"]["causes"] == len(full["causes"]) == 90


async def test_results_that_cannot_be_read_are_named_and_googles_counts_stand(emulator):
    gone, refused, broken, _ = plant_run(emulator, "r", [("greeting", PASS)] * 3 + [("warranty", FAIL)])[
        "evaluationResults"
    ]
    emulator.state.store.discard(gone)
    emulator.state.store.discard(refused)
    emulator.inject(Fault(path=refused, status=403))
    emulator.put(emulator.get(broken) | {"goldenResult": {"turnReplayResults": "nonsense"}})
    emulator.state.store.discard(f"{APP}/evaluations/warranty")
    emulator.inject(Fault(path="/changelogs", status=403))
    async with connect(emulator) as tools:
        reply = await tools.call(TOOL, name="r")
    assert (reply["complete"], reply["counts"]["passed"], reply["passRate"]) == (False, 3, 0.75)
    assert reply["causes"][0]["example"]["evaluation"] == "warranty"
    for line, words in zip(
        reply["lacking"], (f"{gone}: deleted", "PERMISSION_DENIED", broken, "deleted since"), strict=True
    ):
        assert words in line


async def test_a_failing_service_is_left_alone(emulator):
    plant_run(emulator, "r", [("greeting", PASS)] * 200, progress={})
    emulator.inject(Fault(path="/results", status=403))
    async with connect(emulator) as tools:
        reply = await tools.call(TOOL, name="r")
    assert (reply["counts"]["unknown"], reply["passRate"]) == (200, "no data")
    assert reply["lacking"][0].startswith("200 results not read")
    assert len(result_reads(emulator)) < 30


async def test_an_unfinished_run_is_partial_and_its_pending_results_are_read_again(emulator):
    run = plant_run(
        emulator, "r", [("greeting", FAIL), ("warranty", {"executionState": "RUNNING"})], state="RUNNING"
    )
    async with connect(emulator) as tools:
        early = await tools.call(TOOL, name="r")
        emulator.put(emulator.get(run["evaluationResults"][1]) | PASS)
        emulator.put(run | {"state": "ERROR", "errorInfo": {"errorMessage": "It broke."}})
        late = await tools.call(TOOL, name="r")
    assert (early["complete"], early["counts"]["pending"], early["counts"]["failed"]) == (False, 1, 1)
    assert "RUNNING" in early["lacking"][0]
    assert (late["complete"], late["counts"]["passed"], late["error"]) == (True, 1, "It broke.")


async def test_a_run_that_does_not_list_its_results_is_still_read(emulator):
    plant_run(emulator, "r", [("greeting", FAIL), ("warranty", PASS)], evaluationResults=[])
    async with connect(emulator) as tools:
        reply = await tools.call(TOOL, name="r")
    assert (reply["complete"], reply["causes"][0]["example"]["evaluation"]) == (True, "Greeting")


async def test_out_of_time_the_next_call_goes_on_from_the_same_page(emulator):
    plant_run(emulator, "r", [("greeting", PASS)] * 300)
    emulator.inject(Fault(path="/results", skip=2, stall=60))
    async with connect(emulator, call_timeout=4) as tools:
        first = await tools.call(TOOL, name="r")
        emulator.faults.clear()
        emulator.requests.clear()
        second = await tools.call(TOOL, name="r")
    assert (first["complete"], first["counts"]["passed"]) == (False, 300)
    assert first["lacking"][0].startswith("100 results not read")
    assert (second["complete"], len(result_reads(emulator))) == (True, 1)


async def test_failing_evaluations_are_read_first(emulator):
    plant_run(emulator, "r", [("greeting", PASS)] * 4 + [("stock-check", FAIL)] + [("warranty", PASS)] * 4)
    emulator.inject(Fault(path="/results$", status=400))
    async with connect(emulator) as tools:
        await tools.call(TOOL, name="r")
    assert "/stock-check/" in result_reads(emulator)[2]


async def test_the_cache_is_dropped_by_a_delete_or_a_rescore_and_kept_apart_per_credential(emulator):
    async with aclosing(dispatcher_for(emulator)) as dispatcher:

        async def reads(caller=Caller("stdio")):  # noqa: B008
            emulator.requests.clear()
            reply = await dispatcher.call(TOOL, {"name": "latest"}, caller)
            return len(result_reads(emulator)), reply.data

        (first, reply), (again, same) = await reads(), await reads()
        assert (first, again, same) == (1, 0, reply)
        other = Caller("http", "other", from_settings(Settings(access_token="other-token")))
        assert (await reads(other))[0] == 1
        name = reply["causes"][0]["example"]["result"]
        await dispatcher.call("rescore_evaluation_result", {"name": name}, other)
        assert (await reads())[0] == 1
        await dispatcher.call("delete_evaluation_result", {"name": name}, other)
        assert "deleted" in (await reads())[1]["lacking"][0]


async def test_a_rescore_elsewhere_is_noticed(emulator):
    plant_run(emulator, "r", [("greeting", FAIL)])
    async with connect(emulator) as tools:
        assert (await tools.call(TOOL, name="r"))["passRate"] == 0
        plant_run(emulator, "r", [("greeting", PASS)])
        assert (await tools.call(TOOL, name="r"))["passRate"] == 1


async def test_progress_is_reported(emulator):
    plant_run(emulator, "r", [("greeting", PASS)] * 250)
    reports = []

    async def report(done, total, _):
        reports.append((done, total))

    async with aclosing(dispatcher_for(emulator)) as dispatcher:
        await dispatcher.call(TOOL, {"name": "r"}, Caller("cli"), report)
    assert reports == [(100, 250), (200, 250), (250, 250)]


async def test_what_was_read_without_display_names_is_not_served_once_they_are_back(emulator):
    missing = outcome(expects={"toolCall": use("check-stock")})
    plant_run(emulator, "r", [("greeting", golden(turn(missing)))])
    emulator.inject(Fault(path="/tools$", status=403, times=1))
    async with connect(emulator) as tools:
        first, second = await tools.call(TOOL, name="r"), await tools.call(TOOL, name="r")
    assert [reply["causes"][0]["subject"] for reply in (first, second)] == ["check-stock", "check_stock"]


async def test_a_run_that_ended_with_results_unfinished_says_so(emulator):
    plant_run(emulator, "r", [("greeting", PASS), ("warranty", {"executionState": "QUEUED"})], state="ERROR")
    async with connect(emulator) as tools:
        reply = await tools.call(TOOL, name="r")
    assert reply["lacking"] == ["The run has ended, with 1 result still unfinished."]


async def test_warnings_and_many_causes_together_stay_within_the_limit(emulator):
    results = [("greeting", golden(custom=[{"prompt": f"Rule {n}", "outcome": "FAIL"}])) for n in range(90)]
    plant_run(emulator, "r", results)
    for path in ("/tools$", "/agents$", "/evaluationExpectations$", "/greeting$"):
        emulator.inject(Fault(path=path, status=403, message="No. " * 200))
    async with connect(emulator) as tools:
        reply = await tools.call(TOOL, name="r")
    assert len(reply["_warnings"]) == 4
    assert size(reply) <= 8000
