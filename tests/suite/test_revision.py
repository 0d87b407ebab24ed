"""Shapes that Google sends, or may, and that the sample run does not have."""

from ces_mcp.analysis.results.acceptance import refusal, stale_checks
from ces_mcp.analysis.results.examination import examine
from ces_mcp.domain.index import AppIndex
from ces_mcp.jobs.accept.revision import revised
from tests.support import results
from tests.support.results import agent, outcome, read, reply, turn, use
from tests.support.samples import APP
from tests.support.suites import golden, user

DISSIMILAR = {"semanticSimilarityResult": {"score": 1, "outcome": "FAIL"}}


def accepted(expectations, *outcomes, variables=None, **fields):
    """Returns the expectations of a golden of one turn, after its failure was accepted, and the causes left."""
    evaluation = golden("A", [user("Hi"), *({"expectation": each} for each in expectations)])
    result = read(results.golden(turn(*outcomes, **fields)), evaluation)
    result.turns[0].variables = variables
    findings, _ = examine(result)
    assert refusal(result, findings) == ""
    stale, remaining = stale_checks(result, findings)
    given, *steps = revised(evaluation["golden"], result.turns, stale, AppIndex(APP))["turns"][0]["steps"]
    assert given == user("Hi")
    return [step["expectation"] for step in steps], [finding.cause for finding in remaining]


def directive(kind, value):
    return {"$matchType": kind, "$matchValue": value, "$originalValue": value}


def test_notes_and_the_directives_on_other_arguments_stay():
    kept = {
        "any": directive("ignore", ""),
        "about": directive("semantic", "coat"),
        "part": directive("contains", "a"),
    }
    wanted = {
        "note": "Why",
        "toolCall": use("t", **kept, gone=1, deep={"n": 1, "m": 2}, code=directive("regexp", "A.*")),
    }
    made = use("t", any=5, about="jacket", part="cat", deep={"n": 3.0, "m": 2}, code="B", extra=1)
    assert accepted([wanted], outcome("FAIL", wanted, observedToolCall=made)) == (
        [{"note": "Why", "toolCall": use("t", **kept, deep={"n": 3, "m": 2}, code="B")}],
        [],
    )


def test_an_argument_that_failed_by_meaning_is_still_matched_by_meaning():
    wanted = {"toolCall": use("t", about=directive("semantic", "coat"))}
    steps, _ = accepted([wanted], outcome("FAIL", wanted, observedToolCall=use("t", about="boots")))
    assert steps == [{"toolCall": use("t", about=directive("semantic", "boots"))}]


def test_a_filler_and_its_answer_become_two_replies_and_the_note_stays_with_the_answer():
    wanted = {"note": "Price", "agentResponse": reply("It is 5.")}
    filler = outcome("", wanted, observedAgentResponse=reply("One moment."))
    steps, _ = accepted([wanted], filler, outcome("", observedAgentResponse=reply("It is 9.")), **DISSIMILAR)
    assert steps == [
        {"agentResponse": {"role": "agent"} | reply("One moment.")},
        {"note": "Price", "agentResponse": reply("It is 9.")},
    ]


def test_a_reply_that_passed_stays_and_one_that_was_not_given_goes():
    kept, gone = {"agentResponse": reply("Hi"), "comparisonType": "CONTAINS"}, {"agentResponse": reply("Bye")}
    assert accepted([gone], outcome("", gone), **DISSIMILAR) == ([], [])
    outcomes = (
        outcome("PASS", kept, observedAgentResponse=reply("Hi you")),
        outcome("", gone, observedAgentResponse=reply("So")),
    )
    assert accepted([kept, gone], *outcomes, **DISSIMILAR)[0] == [kept, {"agentResponse": reply("So")}]


def test_a_missing_call_goes_with_its_response_and_a_missing_transfer_goes():
    call, response = (
        {"toolCall": use("t")},
        {"toolResponse": {"tool": f"{APP}/tools/t", "response": {"a": 1}}},
    )
    transfer, kept = {"agentTransfer": agent("b")}, {"updatedVariables": {"a": 1}}
    outcomes = (
        outcome("FAIL", call),
        outcome("SKIPPED", response),
        outcome("FAIL", transfer),
        outcome("SKIPPED", kept),
    )
    assert accepted([call, response, transfer, kept], *outcomes) == ([kept], [])


def test_an_extra_call_replaces_no_tool_calls_and_an_extra_transfer_is_added():
    none = {"noToolCalls": True}
    outcomes = (
        outcome("FAIL", none, observedToolCall=use("t", a=1)),
        outcome(observedAgentTransfer=agent("b")),
    )
    assert accepted([none], *outcomes) == ([{"toolCall": use("t", a=1)}, {"agentTransfer": agent("b")}], [])


def test_an_extra_call_follows_the_earlier_calls_where_the_reply_is_listed_first():
    said, first, extra = {"agentResponse": reply("Done.")}, {"toolCall": use("first")}, use("second", n=1)
    outcomes = (
        outcome("PASS", first, observedToolCall=use("first")),
        outcome("FAIL", observedToolCall=extra),
        outcome("PASS", said, observedAgentResponse=said["agentResponse"]),
    )
    assert accepted([said, first], *outcomes) == ([said, first, {"toolCall": extra}], [])


def test_a_call_known_only_by_its_response_is_expected_with_any_arguments():
    traced = outcome("", observedToolResponse={"tool": f"{APP}/tools/t", "response": {"a": 1}})
    assert accepted([], traced) == ([{"toolCall": {"tool": f"{APP}/tools/t"}}], [])


def test_calls_that_google_mispaired_are_left_as_they_are():
    first, second = {"toolCall": use("t", n=1)}, {"toolCall": use("t", n=2)}
    swapped = (
        outcome("FAIL", first, observedToolCall=use("t", n=2)),
        outcome("FAIL", second, observedToolCall=use("t", n=1)),
    )
    assert accepted([first, second], *swapped) == ([first, second], ["wrong_tool_arguments"] * 2)


def test_variables_are_accepted_only_where_the_conversation_shows_them():
    wanted = {"updatedVariables": {"a": 1, "b": 2, "c": 3}}
    assert accepted([wanted], outcome("FAIL", wanted)) == ([wanted], ["variables_mismatch"])
    steps, _ = accepted([wanted], outcome("FAIL", wanted), variables={"a": 1, "b": 5, "d": 4})
    assert steps == [{"updatedVariables": {"a": 1, "b": 5}}]


def test_a_tool_response_takes_the_observed_values():
    wanted = {"toolResponse": {"tool": f"{APP}/tools/t", "response": {"a": 1}}}
    seen = {"tool": f"{APP}/tools/t", "response": {"a": 2, "time": 9}}
    steps, _ = accepted([wanted], outcome("FAIL", wanted, observedToolResponse=seen))
    assert steps[0]["toolResponse"]["response"] == {"a": 2}
