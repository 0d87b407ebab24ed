"""The analyses of more than one run: comparison, history and latency."""

import pytest

from ces_mcp.analysis.runs.chance import fisher_exact
from ces_mcp.domain.runs.run import Tally
from ces_mcp.emulator import PLANTED_FAULTS, Fault
from ces_mcp.emulator.shop.changes import CHANGES
from tests.support.clients import connect, size
from tests.support.results import golden, plant_run, says, scenario, turn
from tests.support.samples import APP

COMPARE, HISTORY, LATENCY = "compare_evaluation_runs", "get_evaluation_history", "analyze_evaluation_latency"
RESULTS = {
    "P": golden(turn(says("a", "a", "PASS")), status="PASS"),
    "F": golden(turn(says("a", "b"))),
    "E": {"executionState": "ERROR", "errorInfo": {"errorType": "QUOTA_EXHAUSTED"}},
}


def plant(emulator, run_id, day, outcomes, **fields):
    results = [(id_, RESULTS[letter]) for id_, letters in outcomes.items() for letter in letters]
    return plant_run(emulator, run_id, results, day, **fields)


def ids(reply, group):
    return [item["evaluationId"] for item in reply.get(group, [])]


@pytest.mark.parametrize("by_number", [False, True])
async def test_each_planted_fault_is_a_regression_that_its_change_touches(emulator, by_number):
    emulator.quirks.project_number = by_number
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(COMPARE, candidate="latest")
    assert reply["baseline"]["displayName"] == "Nightly 2026-09-17"
    assert (ids(reply, "fixed"), ids(reply, "stillFailing")) == (["invoice-copy"], ["find-a-gift"])
    assert not {"warnings", "_warnings", "leftOut"} & set(reply)
    regressed = {item["evaluationId"]: item for item in reply["regressed"]}
    assert len(regressed) == len(PLANTED_FAULTS)
    changes = {change["description"]: change for change in reply["changes"]}
    for fault in PLANTED_FAULTS:
        assert regressed[fault.evaluation_id]["cause"] == fault.cause
        assert regressed[fault.evaluation_id]["evaluation"] in changes[fault.description]["touches"]
        assert fault.addition in changes[fault.description]["edits"][0]["added"]
    assert ["touches" in change for change in reply["changes"]] == [True] * 10 + [False] * 4


async def test_groups_and_chance(emulator):
    plant(
        emulator, "a", 20, {"hard": "P" * 5, "soft": "P" * 5, "once": "P", "was": "E", "now": "F", "old": "P"}
    )
    plant(
        emulator, "b", 21, {"hard": "F" * 5, "soft": "PPPPF", "once": "F", "was": "F", "now": "E", "new": "F"}
    )
    async with connect(emulator) as tools:
        reply = await tools.call(COMPARE, baseline="a", candidate="b")
    assert [(i["evaluationId"], i["candidate"], i.get("exceedsChance")) for i in reply["regressed"]] == [
        ("hard", "0/5", True),
        ("once", "0/1", None),
        ("soft", "4/5", False),
    ]
    groups = [ids(reply, group) for group in ("notComparable", "added", "removed", "fixed")]
    assert groups == [["now", "was"], ["new"], ["old"], []]
    assert reply["notComparable"][0]["detail"] == "No verdict in the candidate: QUOTA_EXHAUSTED."


@pytest.mark.parametrize(
    ("table", "chance"),
    [((5, 0, 0, 5), 2 / 252), ((3, 1, 1, 3), 34 / 70), ((1, 9, 11, 3), 0.002759), ((2, 2, 2, 2), 1)],
)
def test_fishers_exact_test(table, chance):
    assert fisher_exact(Tally(*table[:2]), Tally(*table[2:])) == pytest.approx(chance, rel=1e-3)


async def test_it_warns_when_the_test_itself_differs(emulator):
    level = {"turnLevelMetricsThresholds": {"semanticSimilaritySuccessThreshold": 4}}
    edited = golden(
        turn(says("other", "a")), evaluationMetricsThresholds={"goldenEvaluationMetricsThresholds": level}
    )
    emulator.put(emulator.get(f"{APP}/evaluations/greeting") | {"updateTime": "2026-10-01T00:00:00Z"})
    plant(emulator, "a", 22, {"greeting": "P"})
    plant_run(
        emulator,
        "b",
        [("greeting", edited)],
        21,
        goldenRunMethod="NAIVE",
        config={"evaluationChannel": "AUDIO"},
    )
    async with connect(emulator) as tools:
        reply = await tools.call(COMPARE, baseline="a", candidate="b")
    expected = (
        "NAIVE",
        "AUDIO",
        "wrong way round",
        "SuccessThreshold from the default to 4",
        "edited between",
    )
    for warning, words in zip(reply["warnings"], expected, strict=True):
        assert words in warning
    assert reply["regressed"][0]["edited"] is True


async def test_the_default_baseline_is_the_last_run_of_the_same_test(emulator):
    plant(emulator, "first", 19, {"x": "P"})
    plant(emulator, "same", 20, {"x": "P", "y": "P"})
    plant(emulator, "part", 21, {"x": "P"})
    plant(emulator, "naive", 22, {"x": "P", "y": "P"}, goldenRunMethod="NAIVE")
    plant(emulator, "cancelled", 23, {"x": "P", "y": "P"}, state="CANCELLED")
    plant(emulator, "errored", 24, {"x": "E", "y": "E"})
    plant(emulator, "candidate", 25, {"x": "F", "y": "P"})
    plant(emulator, "later", 26, {"x": "P", "y": "P"})
    async with connect(emulator) as tools:
        for candidate, baseline in (("candidate", "same"), ("same", "first")):
            assert (await tools.call(COMPARE, candidate=candidate))["baseline"]["name"].endswith(baseline)
        assert "Name a baseline" in await tools.error(COMPARE, candidate="first")


async def test_changes_lie_between_the_versions_and_are_optional(emulator):
    for run_id, day, version in (("a", 20, "v1"), ("b", 21, "v2"), ("c", 22, "v2")):
        plant(emulator, run_id, day, {"greeting": "P"}, appVersion=f"{APP}/versions/{version}")
    async with connect(emulator) as tools:
        assert len((await tools.call(COMPARE, baseline="a", candidate="b"))["changes"]) == len(CHANGES)
        assert "changes" not in await tools.call(COMPARE, candidate="c")
        emulator.inject(Fault(path="/changelogs", status=403))
        reply = await tools.call(COMPARE, baseline="a", candidate="b")
    assert reply["counts"]["stillPassing"] == 1
    assert "changelog" in reply["_warnings"][0]


async def test_large_replies_bound_themselves(emulator):
    plant(emulator, "a", 20, {f"e{n}": "P" for n in range(300)})
    plant(emulator, "b", 21, {f"e{n}": "F" for n in range(300)})
    async with connect(emulator) as tools:
        comparison, history = await tools.call(COMPARE, candidate="b"), await tools.call(HISTORY, runs=2)
    assert len(comparison["regressed"]) + comparison["leftOut"]["regressed"] == 300
    assert len(history["evaluations"]) + history["leftOut"]["evaluations"] == 300
    assert size(comparison) <= 14_000
    assert size(history) <= 12_000


async def test_the_sample_history_needs_no_result(emulator):
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(HISTORY)
    rows = {row["evaluationId"]: row for row in reply["evaluations"]}
    assert reply["counts"] == {"broken": 10, "flaky": 1, "no_data": 0, "stable": 5}
    assert rows["stock-check"]["byVersion"] == {"v1": "3/3", "v2": "0/1"}
    assert rows["stock-check"]["since"] == {
        "run": 3,
        "appVersion": "v2",
        "createTime": "2026-09-18T02:00:00Z",
    }
    assert rows["greeting"]["outcomes"] == ["1/1", "error", "1/1", "1/1"]
    assert not any("/results" in request.path for request in emulator.requests)


@pytest.mark.parametrize(
    ("outcomes", "status", "since"),
    [
        ("P P P", "stable", None),
        ("P F F", "broken", 1),
        ("F F P", "stable", 2),
        ("P F P", "flaky", 1),
        ("P PF P", "flaky", 1),
        ("P F P P P", "stable", 2),
        ("P F E", "broken", 1),
        ("PPPPP PPPPF PPPPP FFFFF", "broken", 3),
        ("E E", "no_data", None),
    ],
)
@pytest.mark.parametrize("summaries", [{}, {"evaluationRunSummaries": {}}])
async def test_status_and_since(emulator, outcomes, status, since, summaries):
    for day, letters in enumerate(outcomes.split(), 20):
        plant(emulator, f"r{day}", day, {"x": letters, "y": "P"}, **summaries)
    async with connect(emulator, app="") as tools:
        (row,) = (await tools.call(HISTORY, evaluation=f"{APP}/evaluations/x"))["evaluations"]
    assert (row["status"], row.get("since", {}).get("run")) == (status, since)


async def test_history_needs_an_app(emulator):
    async with connect(emulator, app="") as tools:
        assert "--app" in await tools.error(HISTORY)


async def test_latency_finds_the_slowed_tool_and_agrees_with_the_runs_own_report(emulator):
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(LATENCY, name="latest", baseline="Nightly 2026-09-17")
    slowest = reply["tools"][0]
    assert slowest["name"] == "lookup_order"
    assert slowest["p50"] > 5 * slowest["baseline"]["p50"]
    assert reply["slowestTurns"][0]["slowestStep"] == "tool lookup_order"
    report = emulator.get(reply["run"]["name"])["latencyReport"]
    # Google's report has one entry for each stage, where ours tells a stage's callbacks apart.
    (stage,) = report["callbackLatencies"]
    assert sum(timing["n"] for timing in reply["callbacks"]) == stage["latencyMetrics"]["callCount"]
    assert {timing["name"].split()[0] for timing in reply["callbacks"]} == {stage["stage"]}
    lists = {"tools": "tool", "models": "llmCall", "guardrails": "guardrail"}
    for ours, theirs in lists.items():
        metrics = (entry["latencyMetrics"] for entry in report[f"{theirs}Latencies"])
        expected = [
            (float(m["p50Latency"][:-1]), float(m["p90Latency"][:-1]), m["callCount"]) for m in metrics
        ]
        assert sorted((timing["p50"], timing["p90"], timing["n"]) for timing in reply[ours]) == sorted(
            expected
        )


async def test_turn_percentiles_are_by_nearest_rank_and_zero_is_a_time(emulator):
    turns = [turn(turnLatency=f"{n}s") for n in range(10)]
    older = turn(toolCallLatencies=[{"displayName": "pay", "executionLatency": "0.5s"}])
    plant_run(emulator, "r", [("greeting", golden(*turns, older))])
    async with connect(emulator) as tools:
        reply = await tools.call(LATENCY, name="r")
    assert reply["turns"] == {"p50": 4, "p90": 8, "n": 10}
    assert reply["tools"] == [{"name": "pay", "p50": 0.5, "p90": 0.5, "n": 1}]


@pytest.mark.parametrize("state", ["RUNNING", "CANCELLED", "ERROR"])
async def test_what_a_run_never_reached_is_not_comparable_rather_than_removed(emulator, state):
    plant(emulator, "a", 20, {"greeting": "P", "warranty": "P"})
    error = {"errorMessage": "It broke."} if state == "ERROR" else {}
    plant(emulator, "b", 21, {"greeting": "P"}, state=state, errorInfo=error)
    async with connect(emulator) as tools:
        reply = await tools.call(COMPARE, baseline="a", candidate="b")
    assert (ids(reply, "notComparable"), ids(reply, "removed")) == (["warranty"], [])
    assert reply["notComparable"][0]["detail"] == "No verdict in the candidate: no result."
    assert ("The candidate ended in an error: It broke." in reply.get("warnings", ())) == (state == "ERROR")


async def test_an_evaluation_untouched_since_before_both_runs_was_not_edited(emulator):
    plant(emulator, "a", 20, {"greeting": "P"})
    plant_run(emulator, "b", [("greeting", golden(turn()))], 21)
    async with connect(emulator) as tools:
        reply = await tools.call(COMPARE, baseline="a", candidate="b")
    assert "edited" not in reply["regressed"][0]


async def test_a_return_to_an_older_version_says_that_the_changes_were_undone(emulator):
    async with connect(emulator) as tools:
        forward = await tools.call(COMPARE, candidate="latest")
        old, new = (emulator.get(forward[side]["name"])["appVersion"] for side in ("baseline", "candidate"))
        plant(emulator, "a", 20, {"greeting": "P"}, appVersion=new)
        plant(emulator, "b", 21, {"greeting": "F"}, appVersion=old)
        back = await tools.call(COMPARE, baseline="a", candidate="b")
    assert "_warnings" not in forward
    assert "older state of the app" in back["_warnings"][0]


async def test_history_marks_an_evaluation_that_was_deleted(emulator):
    emulator.state.store.discard(f"{APP}/evaluations/warranty")
    async with connect(emulator) as tools:
        reply = await tools.call(HISTORY)
    assert [row["evaluation"] for row in reply["evaluations"] if row.get("deleted")] == ["Warranty"]


def scenario_conversations(emulator, run):
    results = map(emulator.get, emulator.get(run)["evaluationResults"])
    return [result["scenarioResult"]["conversation"] for result in results if "scenarioResult" in result]


async def test_scenario_turns_are_timed_from_their_conversations_without_span_trees(emulator):
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(LATENCY, name="latest", baseline="Nightly 2026-09-17")
        masks = {r.query["fields"] for r in emulator.requests if "/conversations/" in r.path}
        emulator.requests.clear()
        assert await tools.call(LATENCY, name="latest", baseline="Nightly 2026-09-17") == reply
    conversations = map(emulator.get, scenario_conversations(emulator, reply["run"]["name"]))
    times = sorted(float(turn["rootSpan"]["duration"][:-1]) for c in conversations for turn in c["turns"])
    timing = reply["scenarioTurns"]
    assert (timing["n"], timing["p50"]) == (len(times), times[(len(times) - 1) // 2])
    assert timing["baseline"]["n"] > 0
    assert masks == {"turns(rootSpan(startTime,endTime,duration,attributes))"}
    assert not any("/conversations/" in request.path for request in emulator.requests)
    assert "lacking" not in reply


async def test_many_scenarios_are_sampled_and_lost_conversations_are_counted(emulator):
    span = {"startTime": "2026-09-20T02:00:00Z", "endTime": "2026-09-20T02:00:03Z"}
    results = []
    for n in range(200):
        name = f"{APP}/conversations/c{n}"
        if n:
            emulator.put({"name": name, "turns": [{}, {"rootSpan": span}]})
        results.append(("find-a-gift", scenario("PASS", conversation=name)))
    plant_run(emulator, "r", results)
    async with connect(emulator) as tools:
        reply = await tools.call(LATENCY, name="r")
    assert reply["scenarioTurns"] == {"p50": 3, "p90": 3, "n": 49}
    assert (reply["slowestTurns"][0]["turn"], reply["slowestTurns"][0]["seconds"]) == (2, 3)
    assert reply["lacking"] == ["Turns were timed in 49 of 200 scenario results."]


async def test_latency_does_without_conversations_that_are_refused(emulator):
    emulator.inject(Fault(path="/conversations/", status=403))
    async with connect(emulator) as tools:
        reply = await tools.call(LATENCY, name="latest")
    scenarios = len(scenario_conversations(emulator, reply["run"]["name"]))
    assert reply["turns"]["n"] > 0
    assert reply["lacking"] == [f"Turns were timed in 0 of {scenarios} scenario results."]
    assert len(reply["_warnings"]) == 1


async def test_the_history_of_an_evaluation_that_never_ran_says_so(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call(HISTORY, evaluation=f"{APP}/evaluations/typo")
    assert reply["lacking"][0].startswith(f"No finished run includes {APP}/evaluations/typo.")


async def test_a_cut_list_of_tools_keeps_what_slowed_most_and_the_slowest(emulator):
    def timed(**seconds):
        spans = [
            {"type": "TOOL", "displayName": key, "executionLatency": f"{n}s"} for key, n in seconds.items()
        ]
        return [("greeting", golden(turn(spanLatencies=spans), status="PASS"))]

    others = [f"tool_{number}" for number in range(100)]
    plant_run(emulator, "old", timed(slowest=9.1, slowed=0.1, **dict.fromkeys(others, 2)), day=19)
    plant_run(emulator, "new", timed(slowest=9, slowed=1, **dict.fromkeys(others, 2.1)))
    async with connect(emulator) as tools:
        reply = await tools.call(LATENCY, name="new", baseline="old")
    assert [each["name"] for each in reply["tools"][:2]] == ["slowed", "slowest"]
    assert reply["leftOut"]["tools"] > 0


@pytest.mark.parametrize("tool", [COMPARE, HISTORY, "diagnose_evaluation_run", "summarize_evaluation_run"])
async def test_an_answer_of_ours_fits_a_small_budget_by_its_own_structure(emulator, tool):
    async with connect(emulator, max_result_chars=4000) as tools:
        reply = await tools.call(tool)
    assert size(reply) <= 4000
    assert "_omitted" not in reply


async def test_an_error_is_new_or_ongoing_and_never_flaky(emulator):
    statuses = []
    for day, outcomes in ((20, "PEP"), (21, "PEP"), (22, "EEE"), (23, "EEE")):
        plant_run(emulator, f"r{day}", [("warranty", RESULTS[each]) for each in outcomes], day=day)
        async with connect(emulator) as tools:
            (problem,) = (await tools.call("diagnose_evaluation_run", name=f"r{day}"))["problems"]
        statuses.append(problem["status"])
    assert statuses == ["new", "ongoing", "new", "ongoing"]


async def test_latency_takes_the_previous_run_as_its_baseline(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call(LATENCY, baseline="previous")
    assert (reply["baseline"]["displayName"], reply["tools"][0]["name"]) == (
        "Nightly 2026-09-17",
        "lookup_order",
    )


@pytest.mark.parametrize(
    ("denied", "reason"),
    [(False, "No run up to the baseline shows it passing."), (True, "The earlier runs are not known.")],
)
async def test_runs_that_could_not_be_read_are_not_said_to_show_no_pass(emulator, denied, reason):
    old, new = (plant_run(emulator, f"r{day}", [("unheard-of", RESULTS["F"])], day=day) for day in (20, 21))
    if denied:
        emulator.inject(Fault(path="/evaluationRuns$", status=403))
    async with connect(emulator) as tools:
        reply = await tools.call("diagnose_evaluation_run", name=new["name"], baseline=old["name"])
    assert reply["problems"][0]["reason"] == reason
