"""One case for each cause and each kind of note. A new one fails `test_every_...` until it has its own."""

from pathlib import Path

import pytest

from ces_mcp.analysis.results import causes, notes
from ces_mcp.analysis.results.findings import Cause, NoteKind
from tests.support.results import agent, explained, golden, outcome, reply, says, scenario, turn, use

QUOTA = {"errorType": "QUOTA_EXHAUSTED", "errorMessage": "No tokens left."}
INVENTED = {"score": 0, "explanation": "No source gives 10."}
BOTH_CALLED = [outcome("PASS", {"toolCall": use(tool)}, observedToolCall=use(tool)) for tool in "ba"]
CUSTOM = {"prompt": "Be brief.", "outcome": "FAIL", "explanation": "It rambled."}


def one_turn(*outcomes, status="FAIL", **fields):
    return golden(turn(*outcomes, **fields), status=status)


def expects_tool(made=None):
    observed = {"observedToolCall": {"toolCall": made}} if made else {}
    wanted = {"toolExpectation": {"expectedToolCall": use("book", seats=2)}}
    return scenario(expectationOutcomes=[outcome("FAIL", wanted, **observed)])


CAUSES = [
    (
        "wrong_tool_arguments",
        one_turn(
            outcome(
                expects={
                    "toolCall": use("book", day="Mon", party={"size": 4, "names": ["a", "b"]}, vip=True)
                },
                observedToolCall=use("book", day="Mon", party={"size": 4, "names": ["a", "c"]}),
            )
        ),
        {
            "subject": "book",
            "expected": {"party.names[1]": "b", "vip": True},
            "observed": {"party.names[1]": "c"},
        },
    ),
    ("wrong_tool_arguments", expects_tool(use("book", seats=3)), {"observed": {"seats": 3}}),
    (
        "wrong_tool_arguments",
        one_turn(outcome(expects={"toolCall": use("book", n=1)}), outcome(observedToolCall=use("book", n=2))),
        {"expected": {"n": 1}, "observed": {"n": 2}},
    ),
    (
        "wrong_tool",
        one_turn(outcome(expects={"toolCall": use("book")}, observedToolCall=use("cancel"))),
        {"turn": 1, "expected": "book", "observed": "cancel"},
    ),
    ("wrong_tool", expects_tool(use("cancel")), {"observed": "cancel"}),
    ("missing_tool_call", one_turn(outcome(expects={"toolCall": use("book")})), {"subject": "book"}),
    ("missing_tool_call", expects_tool(), {"expected": {"seats": 2}}),
    ("missing_tool_call", one_turn(overallToolInvocationResult={"outcome": "FAIL"}), {"turn": 1}),
    (
        "tool_called_on_other_turn",
        golden(turn(outcome(expects={"toolCall": use("book")})), turn(outcome(observedToolCall=use("book")))),
        {"turn": 1, "observedTurn": 2, "reason": "Expected on turn 1, but called late, on turn 2."},
    ),
    ("unexpected_tool_call", one_turn(outcome(observedToolCall=use("pay", sum=5))), {"observed": {"sum": 5}}),
    (
        "unexpected_tool_call",
        one_turn(outcome(expects={"noToolCalls": True}, observedToolCall=use("pay"))),
        {"subject": "pay"},
    ),
    ("unexpected_tool_call", one_turn(toolCallLatencies=[{"displayName": "pay"}]), {"subject": "pay"}),
    (
        "wrong_tool_response",
        one_turn(
            outcome(
                expects={"toolResponse": {"tool": "book", "response": {"ok": True}}},
                observedToolResponse={"tool": "book", "response": {"ok": 1}},
            )
        ),
        {"subject": "book", "expected": {"ok": True}, "observed": {"ok": 1}},
    ),
    (
        "variables_mismatch",
        one_turn(outcome(expects={"updatedVariables": {"day": "Mon"}, "note": "Keeps the day"})),
        {"subject": "day", "expected": {"day": "Mon"}, "expectationNote": "Keeps the day"},
    ),
    (
        "wrong_transfer",
        one_turn(outcome(expects={"agentTransfer": agent("sales")}, observedAgentTransfer=agent("billing"))),
        {"expected": "sales", "observed": "billing"},
    ),
    (
        "wrong_transfer",
        one_turn(
            outcome(expects={"agentTransfer": agent("sales")}), outcome(observedAgentTransfer=agent("hr"))
        ),
        {"expected": "sales", "observed": "hr"},
    ),
    ("missing_transfer", one_turn(outcome(expects={"agentTransfer": agent("sales")})), {"subject": "sales"}),
    ("unexpected_transfer", one_turn(outcome(observedAgentTransfer=agent("hr"))), {"subject": "hr"}),
    (
        "response_mismatch",
        one_turn(says("Hello", "Bye"), says("there", "Bye")),
        {"expected": "Hello there", "observed": "Bye"},
    ),
    (
        "response_mismatch",
        one_turn(says("Hi", "Hi!", comparisonType="EQUALS")),
        {"reason": "The reply must equal the expected text."},
    ),
    (
        "response_mismatch",
        scenario(expectationOutcomes=[outcome(expects={"agentResponse": reply("Booked")})]),
        {"expected": "Booked"},
    ),
    ("unexpected_response", one_turn(outcome(observedAgentResponse=reply("Also"))), {"observed": "Also"}),
    ("hallucination", one_turn(hallucinationResult=INVENTED), {"reason": "No source gives 10."}),
    ("hallucination", scenario(hallucinationResult=[{"score": 1}, INVENTED]), {"turn": 2}),
    ("custom_expectation", golden(custom=[CUSTOM]), {"expected": "Be brief.", "reason": "It rambled."}),
    ("custom_expectation", scenario(evaluationExpectationResults=[CUSTOM]), {"subject": "Be brief."}),
    ("goal_not_met", scenario(task="Book", userGoalSatisfactionResult={"score": 0}), {"expected": "Book"}),
    ("goal_not_met", scenario(taskCompletionResult={"score": 0, "explanation": "No."}), {"reason": "No."}),
    (
        "milestone_not_reached",
        scenario(milestoneResults=[{"milestone": {"goal": "Pay"}}]),
        {"subject": "Pay"},
    ),
    ("execution_error", {"executionState": "ERROR", "errorInfo": QUOTA}, {"subject": "QUOTA_EXHAUSTED"}),
    ("execution_error", one_turn(says("Hi", ""), errorInfo=QUOTA), {"turn": 1, "reason": "No tokens left."}),
    ("unexplained", one_turn(says("Hi", "Hi", "PASS")), {}),
]

NOTES = [
    ("changed_numbers", one_turn(says("It is 12.5%.", "It is 8.5%.", "PASS"), status="PASS"), 1),
    ("tool_order", one_turn(*BOTH_CALLED, toolOrderedInvocationScore=0.5, status="PASS"), 1),
    ("hallucination_not_counted", one_turn(hallucinationResult=INVENTED, status="PASS"), 1),
    ("near_threshold", one_turn(semanticSimilarityResult={"score": 3, "outcome": "PASS"}, status="PASS"), 1),
    ("graceful_handoff", scenario("PASS") | {"outcomeMetadata": "GRACEFUL_HANDOFF"}, None),
    ("error_not_counted", one_turn(errorInfo=QUOTA, status="PASS"), 1),
    ("possible_knock_on", golden(turn(says("a", "b")), turn(says("c", "d")), goldenRunMethod="NAIVE"), 2),
    ("evaluation_changed", golden(status="PASS", createTime="2026-01-01T00:00:00Z"), None),
]


@pytest.mark.parametrize(("cause", "result", "details"), CAUSES, ids=[case[0] for case in CAUSES])
def test_cause(cause, result, details):
    (finding,) = explained(result)["findings"]
    assert finding.items() >= (details | {"cause": cause}).items()


@pytest.mark.parametrize(("kind", "result", "number"), NOTES, ids=[case[0] for case in NOTES])
def test_note(kind, result, number):
    (note,) = explained(result, {"updateTime": "2026-02-01T00:00:00Z"})["notes"]
    assert (note["kind"], note.get("turn")) == (kind, number)


def test_every_cause_and_note_is_tested_and_documented():
    known = {*causes.FINDERS, *notes.FINDERS, *Cause, *NoteKind}
    tested = {case[0] for case in (*CAUSES, *NOTES)}
    manual = (Path(__file__).parents[2] / "docs" / "reading-results.md").read_text(encoding="utf-8")
    assert known - tested == set()
    assert [name for name in tested if f"`{name}`" not in manual] == []
