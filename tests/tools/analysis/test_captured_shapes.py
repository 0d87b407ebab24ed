"""The shapes that the real service sends, through every answer that shows them."""

import asyncio
import json

import pytest

from ces_mcp.emulator import Fault
from tests.support import captured
from tests.support.captured import called, directive, one_turn, replied
from tests.support.clients import connect
from tests.support.reporting import command
from tests.support.results import explained, golden, plant_run, scenario, turn
from tests.support.samples import APP, writes

RUN = {
    "greeting": captured.NOT_MET,
    "warranty": captured.INAPPLICABLE,
    "stock-check": captured.ONE_WRONG_ARGUMENT,
    "store-hours": captured.FILLER_THEN_ANSWER,
    "order-status": captured.PASSES,
}
LITTER = (
    "Metric Name",
    "Metric result is not valid",
    "$match",
    "execution_error",
    "Execution error",
    "in order",
)


def finding(result):
    (only,) = explained(result)["findings"]
    return only


async def test_a_run_of_ordinary_failures_has_its_true_causes(emulator):
    plant_run(emulator, "r", list(RUN.items()))
    async with connect(emulator, schemas="full") as tools:
        summary = await tools.call("summarize_evaluation_run", name="r")
        diagnosis = await tools.call("diagnose_evaluation_run", name="r")
        explanation = await tools.call("explain_evaluation_result", name="greeting")
    assert (summary["counts"]["failed"], summary["counts"]["errored"]) == (4, 0)
    causes = ["custom_expectation", "custom_expectation", "response_mismatch", "wrong_tool_arguments"]
    assert sorted(cause["cause"] for cause in summary["causes"]) == causes
    assert sorted(problem["cause"] for problem in diagnosis["problems"]) == causes
    assert "notes" not in summary
    assert explanation["diagnosticSummary"] == captured.ACCOUNT
    assert not any(litter in json.dumps([summary, diagnosis, explanation]) for litter in LITTER)


def test_the_gates_files_show_no_litter(emulator, tmp_path):
    plant_run(emulator, "r", list(RUN.items()))
    paths = {flag: tmp_path / flag for flag in ("junit", "markdown", "html")}
    done = command(emulator, "gate", "r", *(f"--{flag}={path}" for flag, path in paths.items()))
    assert done.exit_code == 1
    for text in (done.stdout, *(path.read_text() for path in paths.values())):
        assert "could not be judged" in text
        assert [litter for litter in LITTER[:-1] if litter in text] == []
    assert all(captured.ACCOUNT in paths[flag].read_text() for flag in ("junit", "html"))


@pytest.mark.parametrize(
    "heading", ["**Diagnostic Summary**", "### DIAGNOSTIC SUMMARY", "Diagnostic summary:"]
)
def test_a_diagnostic_summary_is_no_error_unless_the_execution_broke(heading):
    result = captured.failed_scenario(heading=heading)
    explanation = explained(result)
    assert explanation["diagnosticSummary"] == captured.ACCOUNT
    assert [found["cause"] for found in explanation["findings"]] == ["unexplained"]
    broken = finding(result | {"executionState": "ERROR"})
    assert (broken["cause"], broken["subject"]) == ("execution_error", "METRIC_CALCULATION_FAILURE")


@pytest.mark.parametrize(
    "heading", ["**DIAGNOSTIC SUMMARY**", "**Diagnostic Summary**:", "Diagnostic Summary:"]
)
def test_only_the_heading_is_taken_from_a_diagnostic_summary(heading):
    result = captured.failed_scenario(heading=f"{heading}\n\n**Kind:** Set-up")
    assert explained(result)["diagnosticSummary"] == f"**Kind:** Set-up\n\n{captured.ACCOUNT}"


def test_an_expectation_that_could_not_be_judged_gives_the_reason_and_not_the_dump():
    found = finding(captured.INAPPLICABLE)
    assert (found["cause"], found["subject"]) == ("custom_expectation", "Explains the refund")
    assert found["reason"] == "It could not be judged. Nobody asked for a 'refund' at the café."


@pytest.mark.parametrize(
    ("wanted", "made", "blamed"),
    [
        ({"b": directive("ignore")}, {}, None),
        ({"b": directive("regexp", "^A")}, {"b": "B1"}, "matching ^A"),
        ({"b": directive("regexp", original="^A.*")}, {"b": "A1"}, None),
        ({"b": directive("regexp", "(a+)+$")}, {"b": "a" * 200 + "!"}, "matching (a+)+$"),
        ({"b": directive("contains", "ay")}, {"b": "kayak"}, None),
        ({"b": directive("contains", "oar")}, {"b": "kayak"}, "containing oar"),
        ({"b": directive("semantic", "a boat")}, {"b": "a kayak"}, None),
        ({"b": directive("semantic", "a boat")}, {}, "meaning a boat"),
        ({"b": directive("regex", "^A")}, {"b": "A1"}, "exactly ^A"),
    ],
)
def test_beside_a_wrong_argument_a_directive_is_blamed_only_if_it_fails(wanted, made, blamed):
    found = finding(one_turn(called({"a": 1} | wanted, {"a": 2} | made)))
    assert found["expected"] == {"a": 1} | ({"b": blamed} if blamed else {})


def test_where_only_a_judge_can_tell_its_directive_is_blamed_and_a_missing_call_reads_as_words():
    wanted = {"a": directive("ignore"), "b": [directive("semantic", "a boat")]}
    assert finding(one_turn(called(wanted, {"a": 1, "b": ["a bus"]})))["expected"] == {
        "b[0]": "meaning a boat"
    }
    assert finding(one_turn(called(wanted, None)))["expected"] == {"a": "anything", "b": ["meaning a boat"]}


def test_the_whole_reply_is_shown_and_the_judges_are_clean():
    found = finding(captured.FILLER_THEN_ANSWER)
    assert (found["observed"], found["reason"]) == (
        "One moment. All is taken.",
        "Similarity 2 of 4; 3 needed. Judged.",
    )
    invented = {"score": 0, "explanation": "\n\nJustification: No tool gave that price."}
    assert finding(golden(turn(hallucinationResult=invented)))["reason"] == "No tool gave that price."


A, B, C = ({"boat": name} for name in "ABC")


@pytest.mark.parametrize(
    ("outcomes", "found"),
    [
        ([called(A, B), called(B, None)], [("missing_tool_call", A, None)]),
        ([called(B, B, "PASS"), called(A, None)], [("missing_tool_call", A, None)]),
        ([called(A, B), called(None, A)], [("unexpected_tool_call", None, B)]),
        ([called(A, B), called(B, C)], [("wrong_tool_arguments", A, C)]),
        ([called(A, None), called(None, B, tool="cancel")], [("wrong_tool", "reserve", "cancel")]),
    ],
)
def test_the_calls_of_one_tool_are_paired_by_their_arguments(outcomes, found):
    findings = explained(one_turn(*outcomes))["findings"]
    assert [(each["cause"], each.get("expected"), each.get("observed")) for each in findings] == found
    if found[0][0] == "missing_tool_call":
        assert findings[0]["reason"] == "The tool was called once, expected twice."


def test_calls_that_only_changed_places_say_so():
    assert "out of order" in explained(one_turn(called(A, B), called(B, A)))["findings"][0]["reason"]


def test_order_is_noted_only_when_the_calls_came_in_another_order_than_the_goldens():
    first, second = (called({}, {}, "PASS", tool) for tool in ("look", "reserve"))
    evaluation = {
        "golden": {"turns": [{"steps": [{"expectation": each["expectation"]} for each in (first, second)]}]}
    }
    assert "notes" not in explained(one_turn(first, second, status="PASS"), evaluation)
    (note,) = explained(one_turn(second, first, status="PASS"), evaluation)["notes"]
    assert note["reason"] == "The expected tools were called in another order: reserve, look."


@pytest.mark.parametrize(
    ("expected", "observed", "noted"),
    [
        ("It is -40 outside.", "It is 40 outside.", True),
        ("You owe -$40.", "You owe $40.", True),
        ("fee 5, limit 500", "fee 500, limit 5", True),
        ("fee 5, limit 500", "limit 5, fee 500", True),
        ("We open from 9 to 5.", "We open from 5 to 9.", True),
        ("Booked for 2 adults and 3 children.", "Booked for 3 adults and 2 children.", True),
        ("手数料は5円、上限は500円です。", "手数料は500円、上限は5円です。", True),
        ("2,05", "2,5", True),
        ("$1,000", "$1.00", True),
        ("1.000 €", "€1,000", False),
        ("1.500.000", "1.500.001", True),
        ("1,500.25", "1,500.52", True),
        ("12,50", "12,5", False),
        ("12,50 €", "€12.50", False),
        ("1.500.000", "1,500,000", False),
        ("1.500,25", "1,500.25", False),
        ("1 500", "1500", False),
        ("1\u202f500", "1,500", False),
        ("15,00,000", "1500000", False),
        ("１２００円", "1,200円", False),
        ("fee 5, limit 500", "limit 500, fee 5", False),
        ("The fee is 5 and the limit is 500.", "The limit is 500 and the fee is 5.", False),
        ("Booked for 2 adults and 3 children.", "Booked for 3 children and 2 adults.", False),
        ("We have sizes 8 and 10.", "We have sizes 10 and 8.", False),
        ("Order A-1001", "Order A1001", False),
        ("Open 9-5", "Open 9 to 5", False),
        ("We close at 5 pm.", "We close at 17:00.", False),
        ("Open 9:00 to 17:30", "Open 9 a.m. to 5:30 P.M.", False),
        ("午後5時まで", "17時まで", False),
        ("午後5時30分まで", "17:30まで", False),
        ("It ends at 12 am.", "It ends at 00:00.", False),
        ("Call 5555550132", "Call 555-555-0132", False),
        ("We close at 5 pm.", "We close at 18:00.", True),
        ("We open at 5 am.", "We open at 17:00.", True),
        ("At 4:05 pm", "At 4:17 pm", True),
        ("2 adults and 2 children", "2 adults and 3 children", True),
        ("Order 1001: order 1001 has shipped.", "Order 1001 ships in 2 days.", False),
        ("$1,250", "$1.25", True),
        ("1,125 kg", "1.125 kg", False),
        ("It is –40 outside.", "It is 40 outside.", True),
        ("Open 9–5", "Open 9 to 5", False),
        ("Ring 5551234567.", "Ring 555-123-4567.", False),
        ("Ring 5551234567.", "Ring 555-123-4568.", True),
        ("2 adults and 3 children", "2 adults and 2 children", True),
        ("The table for 19 is at 6 pm.", "The table for 19 is at 7 pm.", True),
        ("We close at 5 pm.", "We close at 17:30.", True),
        ("At 5:05 pm", "At 5:17 pm", True),
        ("It takes 3-5 days.", "It takes 35 days.", True),
        ("10% to 20%", "10%–20%", False),
        ("9時〜17時", "9時–17時", False),
        ("On 2026-09-18", "On 18.09.2026", False),
        ("See you at 9:30 am.", "See you at 9:30 pm.", True),
        ("See you at 9 a.m.", "See you at 9 P.M.", True),
        ("See you at 9.30am", "See you at 9.30pm", True),
        ("It ends at 12 am.", "It ends at 12 pm.", True),
        ("See you at 09:30.", "See you at 9:30 pm.", True),
        ("午前9時30分です", "午後9時30分です", True),
        ("Open 9 am to 5 pm", "Open 9 pm to 5 am", True),
        ("The fee is 5 and the limit is 500.", "The fee is 500 and the limit is 5.", True),
        ("See you at 9:30 pm.", "See you at 9:30.", False),
        ("See you at 9:30 pm.", "See you at 21h30.", False),
        ("See you at 5.", "See you at 5 pm.", False),
        ("Open 9:00 -17:00", "Open 9 am to 5 pm", False),
        ("Bay 5 100 seats", "Bay 5: 100 seats", False),
        ("Call 555 555 0132", "Call (555) 555-0132", False),
        (
            "Your order 1001 costs $20 and ships in 3 days.",
            "It ships in 3 days, costs $20, order 1001.",
            False,
        ),
        ("Table for 4 at 7 pm on May 3.", "On May 3 at 7 pm, a table for 4.", False),
    ],
)
def test_changed_figures(expected, observed, noted):
    notes = explained(one_turn(replied(expected, observed), status="PASS")).get("notes", [])
    assert [note["kind"] for note in notes] == (["changed_numbers"] if noted else [])


async def test_latency_of_voice_callbacks_toolsets_and_fakes(emulator):
    root = {"duration": "10.9s", "attributes": {"perceived latency (ms)": 761}}
    conversation = emulator.put({"name": f"{APP}/conversations/voice", "turns": [{"rootSpan": root}]})["name"]
    inner = {"toolset": f"{APP}/toolsets/customer-records", "toolId": "update_address"}
    spans = [*captured.TIMINGS, {"type": "TOOL", "toolset": inner, "executionLatency": "0.3s"}]
    result = scenario("PASS", conversation=conversation, spanLatencies=spans)
    plant_run(emulator, "r", [("find-a-gift", result)], config={"toolCallBehaviour": "FAKE"})
    async with connect(emulator) as tools:
        reply = await tools.call("analyze_evaluation_latency", name="r")
    assert reply["scenarioTurns"]["p50"] == 0.761
    assert {
        kind: [timing["name"] for timing in reply[kind]] for kind in ("callbacks", "tools", "guardrails")
    } == {
        "callbacks": ["BeforeModel desk(Sets the language)", "AfterModel desk(Sets the language)"],
        "tools": ["customer_records_update_address"],
        "guardrails": ["Rude/Unsafe Words"],
    }
    assert reply["lacking"] == ["The run used fake tools, whose calls Google does not time."]


async def test_a_voice_golden_is_not_passed_off_as_what_the_caller_perceived(emulator):
    plant_run(emulator, "r", [("greeting", captured.PASSES)], config={"evaluationChannel": "AUDIO"})
    async with connect(emulator) as tools:
        (line,) = (await tools.call("analyze_evaluation_latency", name="r"))["lacking"]
    assert "caller's own speech" in line


def log(emulator, number, kind, collection, time, **fields):
    entry = {
        "name": f"{APP}/changelogs/planted-{number}",
        "resourceType": kind,
        "action": "Create",
        "createTime": time,
    }
    emulator.put(entry | {"resource": f"{APP}/{collection}/x{number}"} | fields)


@pytest.mark.parametrize("negation", ["works", "rejected"])
async def test_one_edit_is_found_among_hundreds_of_entries_for_runs_and_tests(emulator, negation):
    edit = {
        "action": "Update",
        "originalResource": {"instruction": "Be brief."},
        "newResource": {"instruction": "Ramble."},
    }
    log(emulator, 0, "Agent", "agents", "2026-09-20T03:00:00Z", **edit)
    for number in range(1, 321):
        kind, collection = [
            ("Evaluation", "evaluations"),
            ("EvaluationRun", "evaluationRuns"),
            ("AppVersion", "versions"),
        ][number % 3]
        log(emulator, number, kind, collection, f"2026-09-20T04:00:00.{number:03}Z")
    for day in (20, 21):
        plant_run(emulator, f"r{day}", [("greeting", captured.PASSES)], day)
    if negation == "rejected":
        emulator.inject(Fault(path="/changelogs$", status=400, times=1))
    async with connect(emulator) as tools:
        reply = await tools.call("compare_evaluation_runs")
    assert [change["id"] for change in reply["changes"]] == ["planted-0"]
    assert "_warnings" not in reply


async def test_a_draft_and_a_version_with_no_edit_between_draw_no_warning(emulator):
    log(emulator, 1, "EvaluationRun", "evaluationRuns", "2026-09-20T01:00:00Z")
    plant_run(
        emulator, "draft", [("greeting", captured.PASSES)], 20, changelogCreateTime="2026-09-20T01:00:00Z"
    )
    plant_run(emulator, "saved", [("greeting", captured.PASSES)], 21, appVersion=f"{APP}/versions/v2")
    async with connect(emulator) as tools:
        assert not {"_warnings", "warnings", "changes"} & set(await tools.call("compare_evaluation_runs"))


@pytest.mark.parametrize(("edited", "status"), [(False, "flaky"), (True, "stable")])
async def test_runs_of_an_unchanged_draft_are_of_one_build(emulator, edited, status):
    for day, result in enumerate((captured.PASSES, captured.FILLER_THEN_ANSWER, captured.PASSES), 20):
        time = f"2026-09-{day}T01:00:00Z"
        log(emulator, day, *(("Agent", "agents") if edited else ("EvaluationRun", "evaluationRuns")), time)
        plant_run(
            emulator,
            f"r{day}",
            [("x", result)],
            day,
            changelog=f"{APP}/changelogs/planted-{day}",
            changelogCreateTime=time,
        )
    async with connect(emulator) as tools:
        (row,) = (await tools.call("get_evaluation_history", evaluation=f"{APP}/evaluations/x"))[
            "evaluations"
        ]
    assert row["status"] == status


async def recreate_and_run(emulator):
    """As a pipeline does on each push. The golden passes on v1 and fails on v2."""
    async with connect(emulator) as tools:
        await tools.call(
            "run_evaluation", evaluations=["stock-check", "greeting"], appVersion="v1", displayName="Before"
        )
        old = await tools.call("get_evaluation", name="stock-check", fields="displayName,golden")
        await tools.call("delete_evaluation", name="stock-check", force=True)
        await tools.call("create_evaluation", evaluation=old)
        await tools.call("run_evaluation", evaluations=["Stock check", "greeting"], displayName="After")


async def test_a_recreated_golden_is_known_by_its_display_name(emulator):
    await recreate_and_run(emulator)
    async with connect(emulator) as tools:
        comparison = await tools.call("compare_evaluation_runs", baseline="Before")
        history = await tools.call("get_evaluation_history", evaluation="Stock check")
        diagnosis = await tools.call("diagnose_evaluation_run", name="After")
    (regressed,) = comparison["regressed"]
    assert (comparison["baseline"]["displayName"], regressed["evaluation"]) == ("Before", "Stock check")
    assert not {"added", "removed", "edited"} & set(comparison)
    assert history["evaluations"][0]["outcomes"] == ["1/1", "1/1", "1/1", "1/1", "0/1", "0/1"]
    assert [(problem["status"], problem["fix"]) for problem in diagnosis["problems"]] == [
        ("ongoing", "agent")
    ]


@pytest.mark.parametrize("changelog", ["readable", "refused"])
def test_the_gate_never_passes_a_recreated_golden_that_now_fails(emulator, changelog):
    asyncio.run(recreate_and_run(emulator))
    if changelog == "refused":
        emulator.inject(Fault(path="/changelogs", status=403))
    assert command(emulator, "gate", "After", "--baseline", "Before").exit_code == 1


async def test_a_rerun_keeps_the_settings_of_its_run_unless_they_are_given(emulator):
    settings = {"config": {"toolCallBehaviour": "FAKE"}, "goldenRunMethod": "NAIVE", "runCount": 2}
    async with connect(emulator) as tools:
        await tools.call(
            "run_evaluation", evaluations=["stock-check", "greeting"], displayName="First", **settings
        )
        await tools.call("run_evaluation", failedIn="First")
        comparison = await tools.call("compare_evaluation_runs", baseline="First")
        await tools.call(
            "run_evaluation", failedIn="First", runCount=1, config={"evaluationChannel": "AUDIO"}
        )
    _, inherited, changed = (request.json() for request in writes(emulator))
    assert inherited == settings | {"evaluations": [f"{APP}/evaluations/stock-check"]}
    assert (changed["runCount"], changed["config"]) == (
        1,
        {"toolCallBehaviour": "FAKE", "evaluationChannel": "AUDIO"},
    )
    assert [(item["evaluation"], item["detail"]) for item in comparison["notRerun"]] == [
        ("Greeting", "not rerun")
    ]
    assert not {"removed", "warnings"} & set(comparison)
