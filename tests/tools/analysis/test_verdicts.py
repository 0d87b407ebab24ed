"""Whether a candidate is better: the verdict, the tags and what a turn costs."""

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect, size
from tests.support.gating import RESULTS, answer, app_with_no_runs, tag
from tests.support.reporting import GOOD_RUN, command
from tests.support.results import golden, plant_run, says, scenario, turn
from tests.support.samples import APP

COMPARE = "compare_evaluation_runs"
BETWEEN = "2026-09-20T12:00:00Z"


def two_runs(*moves, **fields):
    """ "6*P>F>es" is six evaluations with the tag es that passed once, and then failed once."""
    emulator, sides = app_with_no_runs(), ([], [])
    for move in moves:
        count, _, rest = move.rpartition("*")
        before, after, *tags = rest.split(">")
        for _ in range(int(count or 1)):
            id_ = f"t{len(list(emulator.state.store.members(f'{APP}/evaluations'))) - 3}"
            emulator.put({"name": f"{APP}/evaluations/{id_}", "displayName": id_.upper(), "tags": tags})
            for side, letters in zip(sides, (before, after), strict=True):
                side += [(id_, RESULTS[letter]) for letter in letters]
    plant_run(emulator, "old", sides[0], 20)
    plant_run(emulator, "new", sides[1], 21, **fields)
    return emulator


async def compared(emulator, baseline="old", candidate="new"):
    async with connect(emulator, schemas="full") as tools:
        return await tools.call(COMPARE, baseline=baseline, candidate=candidate)


async def test_the_verdict_leads_and_a_tool_takes_versions(emulator):
    reply = await compared(emulator, "deployment:phone", "draft")
    assert list(reply)[:5] == ["verdict", "headline", "change", "interval", "pairedCount"]
    assert reply["verdict"] == "WORSE"
    assert reply["interval"][0] < reply["change"] == pytest.approx(-0.554, abs=1e-3)
    assert reply["interval"][1] < 0
    assert (await compared(emulator, "v2", "v1"))["verdict"] == "BETTER"


async def test_two_runs_of_one_version_are_unclear_and_say_what_would_do(emulator):
    reply = await compared(emulator, "Nightly 2026-09-15", "Nightly 2026-09-16")
    assert (reply["verdict"], reply["pairedCount"], reply["repeatsNeeded"]) == ("UNCLEAR", 15, 8)
    assert "broke" not in reply
    assert 0.5 < reply["detectableChange"] < 0.7
    assert "Both ran v1, so no edit to the app is the cause." in reply["headline"]
    assert reply["headline"].endswith(
        "To show 10 points, every evaluation would need 8 repeats on each side."
    )


@pytest.mark.parametrize(
    ("moves", "verdict", "broke"),
    [
        (("P>F", "12*F>P"), "BETTER", ["T0"]),
        (("PPPPP>FFFFF", "FFFFF>PPPPP"), "UNCLEAR", ["T0"]),
        (("PPPPF>FFFFF", "PF>FF", "PPPPP>PFFFF"), "WORSE", ["T0"]),
    ],
)
async def test_what_broke_outright_is_named_beside_any_verdict(moves, verdict, broke):
    reply = await compared(two_runs(*moves))
    assert (reply["verdict"], reply["broke"]) == (verdict, broke)
    assert "Broke outright: T0." in reply["headline"]


async def test_tests_that_were_made_easier_do_not_make_the_app_better():
    emulator = two_runs("8*F>P", "10*P>P", "F>E", "P>", ">P")
    assert (await compared(emulator))["verdict"] == "BETTER"
    for number in range(4):
        tag(emulator, f"t{number}", updateTime=BETWEEN)
    for number in range(4, 7):
        tag(emulator, f"t{number}", createTime=BETWEEN, updateTime=BETWEEN)
    expectation = emulator.put({"name": f"{APP}/evaluationExpectations/kind", "updateTime": BETWEEN})
    tag(emulator, "t7", golden={"evaluationExpectations": [expectation["name"]]})
    reply = await compared(emulator)
    assert (reply["verdict"], reply["change"], reply["pairedCount"]) == ("UNCLEAR", 0, 10)
    assert "That leaves out 9 that may have been edited or had no verdict." in reply["headline"]


async def test_a_push_that_made_every_test_anew_leaves_them_paired():
    emulator = two_runs("8*F>P")
    for number in range(8):
        tag(emulator, f"t{number}", createTime=BETWEEN, updateTime=BETWEEN)
    assert (await compared(emulator))["verdict"] == "BETTER"


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"state": "CANCELLED"}, "the candidate is not a completed run"),
        ({"state": "RUNNING"}, "the candidate is not a completed run"),
        ({"config": {"evaluationChannel": "AUDIO"}}, "the sides have different set-ups"),
    ],
)
async def test_a_difference_that_is_not_the_apps_gets_no_verdict(fields, why):
    reply = await compared(two_runs("20*F>P>es", **fields))
    assert (reply["verdict"], reply["byTag"][0]["verdict"], reply["change"]) == ("UNCLEAR", "UNCLEAR", 1)
    assert reply["headline"].startswith(f"There is no verdict, as {why}.")
    assert "repeatsNeeded" not in reply


async def test_nor_does_a_lower_threshold():
    emulator = two_runs("20*F>P")
    lower = {"turnLevelMetricsThresholds": {"semanticSimilaritySuccessThreshold": 1}}
    for name in emulator.get(f"{APP}/evaluationRuns/new")["evaluationResults"]:
        emulator.put(
            emulator.get(name) | {"evaluationMetricsThresholds": {"goldenEvaluationMetricsThresholds": lower}}
        )
    assert "different thresholds" in (await compared(emulator))["headline"]


@pytest.mark.parametrize(("silenced", "verdict"), [(1, "BETTER"), (10, "UNCLEAR")])
async def test_tests_that_now_only_error_are_named_and_do_not_make_it_better(silenced, verdict):
    reply = await compared(two_runs(f"{silenced}*PPP>EEE", "4*FFF>PPP", "3*PPP>PPP"))
    assert (reply["verdict"], "Now only errors: T0" in reply["headline"]) == (verdict, True)


async def test_a_test_that_was_edited_and_broke_is_marked():
    emulator = two_runs("P>F", "P>P")
    tag(emulator, "t0", updateTime=BETWEEN)
    assert "Broke outright: T0 (edited)." in (await compared(emulator))["headline"]


async def test_the_verdict_needs_no_result():
    emulator = two_runs("20*PP>FF", "20*PP>PP")
    emulator.inject(Fault(path="/results", status=403))
    reply = await compared(emulator)
    assert (reply["verdict"], reply["change"], reply["complete"]) == ("WORSE", -0.5, False)


async def test_a_tag_that_fell_is_named_though_the_whole_rose():
    reply = await compared(two_runs("30*F>P>en", "12*P>F>es"))
    assert [(each["tag"], each["verdict"], each["change"]) for each in reply["byTag"]] == [
        ("es", "WORSE", -1),
        ("en", "BETTER", 1),
    ]
    assert (reply["verdict"], "Worse under the tag es." in reply["headline"]) == ("BETTER", True)


@pytest.mark.parametrize(("others", "verdict"), [(0, "WORSE"), (19, "UNCLEAR")])
async def test_many_tags_need_more_evidence_each(others, verdict):
    reply = await compared(two_runs("7*P>F>es", *(f"P>P>tag-{n}" for n in range(others))))
    assert (reply["byTag"][0]["tag"], reply["byTag"][0]["verdict"]) == ("es", verdict)


async def test_the_summary_counts_by_tag_and_stays_short():
    emulator = two_runs("P>PF>es>es", "P>P>es", "P>E>fr", *(f"P>P>{'long' * 100}{n}" for n in range(300)))
    async with connect(emulator, schemas="full") as tools:
        summary = await tools.call("summarize_evaluation_run", name="new")
    assert summary["byTag"][:2] == [
        {"tag": "es", "evaluations": 2, "failing": 1, "passed": "2/3", "passRate": 0.6666},
        {"tag": "fr", "evaluations": 1, "failing": 0, "passed": "0/0", "passRate": "no data"},
    ]
    assert len(summary["byTag"]) + summary["leftOut"]["byTag"] == 302
    assert size(summary) <= 8000
    assert size(await compared(emulator)) <= 14_000


def call(read, written):
    return {"name": "LLM", "attributes": {"input token count": read, "output token count": written}}


def spending(before, after, **fields):
    """Each side is the root spans of one scenario's turns."""
    emulator = app_with_no_runs()
    for day, (run, roots) in enumerate({"old": before, "new": after}.items(), 20):
        held = emulator.put({"name": f"{APP}/conversations/{run}", "turns": [{"rootSpan": r} for r in roots]})
        results = [("a", RESULTS["E"]), ("a", scenario("PASS", conversation=held["name"]))]
        plant_run(emulator, run, results, day, **fields)
    return emulator


def root(seconds, *spans, **attributes):
    return {"duration": f"{seconds}s", "childSpans": list(spans), "attributes": attributes}


async def test_a_turn_costs_all_its_model_calls_and_both_sides_have_as_many_turns():
    nested = {"name": "Tool", "childSpans": [call("300", 30.0)]}
    before = [root(1, call(100, 10), nested, **{"input token count": 400}), root(3)]
    cost = (await compared(spending(before, [root(2, call(500, 5))] * 3)))["cost"]
    assert cost["baseline"] == {"p50Seconds": 1, "p90Seconds": 3, "inputTokens": 200, "outputTokens": 20}
    assert cost["candidate"] == {"p50Seconds": 2, "p90Seconds": 2, "inputTokens": 500, "outputTokens": 5}
    assert cost["sample"].startswith("2 turns on each side")


@pytest.mark.parametrize("spans", [(), ({"name": "LLM"},), (call("many", 1),), (call("NaN", 1),)])
async def test_tokens_that_are_not_told_are_not_zero(spans):
    cost = (await compared(spending([root(1, *spans)], [root(1, call(5, 5))])))["cost"]
    assert cost["baseline"] == {"p50Seconds": 1, "p90Seconds": 1}


async def test_a_voice_turn_leaves_out_the_callers_speech():
    heard = root(10.9, call(1, 1), **{"perceived latency (ms)": 761})
    cost = (await compared(spending([heard], [root(9, call(1, 1))], config={"evaluationChannel": "AUDIO"})))[
        "cost"
    ]
    assert (cost["baseline"]["p50Seconds"], "p50Seconds" in cost["candidate"]) == (0.761, False)


async def test_a_replayed_turn_is_the_last_of_its_conversation():
    emulator = app_with_no_runs()
    turns = [{"rootSpan": root(9, call(900, 9))}, {"rootSpan": root(1, call(100, 1))}]
    held = emulator.put({"name": f"{APP}/conversations/c", "turns": turns})
    result = golden(turn(says("a", "a", "PASS"), conversation=held["name"]), status="PASS")
    for day, run in enumerate(("old", "new"), 20):
        plant_run(emulator, run, [("a", result)], day)
    assert (await compared(emulator))["cost"]["candidate"]["inputTokens"] == 100


@pytest.mark.parametrize(("status", "is_warned"), [(403, True), (404, False)])
async def test_without_conversations_the_rest_holds(emulator, status, is_warned):
    emulator.inject(Fault(path="/conversations", status=status))
    reply = await compared(emulator, "v1", "v2")
    assert (reply["verdict"], list(reply["cost"])) == ("WORSE", ["sample"])
    assert any("what a turn costs" in line for line in reply.get("_warnings", ())) == is_warned


def test_snapshots_hold_the_sample(emulator, tmp_path):
    files = tmp_path / "old.zip", tmp_path / "new.zip"
    for run, file in zip((GOOD_RUN, "latest"), files, strict=True):
        command(emulator, "snapshot", run, "-o", file)
    cost = answer(emulator, "compare")["cost"]
    assert answer(emulator, "compare", *files)["cost"] == cost
    assert cost["sample"].endswith("in 10 of 16 evaluations.")
    assert cost["candidate"]["inputTokens"] > cost["baseline"]["inputTokens"]
