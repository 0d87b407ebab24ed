from pathlib import Path
from random import Random

import pytest

from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results.conversation import Conversation
from ces_mcp.jobs.conversations.signals import FINDERS, signs_in
from ces_mcp.jobs.conversations.triage import signals_found
from ces_mcp.models import ces
from tests.support.conversations import exchange, span, used
from tests.support.generated import generate


def read(*turns, **fields):
    return Conversation.of(ces.Conversation.model_validate({"turns": turns, **fields}), AppIndex())


def signs(*turns, **fields):
    return signs_in(read(*turns, **fields).turns)


def found(*turns, **fields):
    return [(kind, sign.turn) for kind, sign in signs(*turns, **fields)]


def dialogue(*lines):
    return [exchange(user, agent) for user, agent in zip(lines[::2], lines[1::2], strict=True)]


@pytest.mark.parametrize(
    ("response", "excerpt"),
    [
        ({"error": "Not found"}, "Not found"),
        ({"error": {"code": 503, "message": "Indisponible"}}, "Indisponible"),
        ({"result": {"status": "error", "error_message": "在庫がありません"}}, "在庫がありません"),
        ({"result": {"status": "ERROR"}}, '{"status": "ERROR"}'),
        ({"output": {"success": False, "reason": "Closed"}}, "Closed"),
        ({"result": {"error": True, "message": "Too many"}}, "Too many"),
        ({"isError": True}, '{"isError": true}'),
        ({"status_code": 502.0, "detail": "Bad gateway"}, "Bad gateway"),
        ({"result": {"status": "failed", "message": "Backend down"}}, "Backend down"),
        ({"status": "500"}, '{"status": "500"}'),
        ({"errors": ["No such field"]}, '["No such field"]'),
    ],
)
def test_a_tools_failure(response, excerpt):
    [(kind, sign)] = signs(exchange("Hi", "Sorry.", *used(response)))
    assert (kind, sign.subject, sign.excerpt) == ("tool_error", "lookup-order", excerpt)


@pytest.mark.parametrize(
    "response",
    [
        *({"error": nothing} for nothing in (None, "", False, {}, "None", {"code": 0, "message": ""})),
        {"result": {"status": "ok", "error": None, "errors": []}},
        {"result": "No error was found on the line."},
        {"payment": {"status": "error"}},
        {"status": "failed", "error_count": 3},
        {"status_code": 200},
        None,
    ],
)
def test_an_ordinary_response_is_no_failure(response):
    assert found(exchange("Hi", "Done.", *used(response))) == []


@pytest.mark.parametrize(
    "tool",
    [
        span("Tool", {"name": "load_profile", "response": {"error": "Timed out"}}),
        span("Tool: load_profile", {"error": "Timed out"}),
    ],
)
def test_a_call_that_a_callback_made_shows_only_in_its_span(tool):
    [(kind, sign)] = signs(exchange("Hi", "Hello.", spans=[span("Callback", {}, "1s", tool)]))
    assert (kind, sign.subject, sign.excerpt) == ("tool_error", "load_profile", "Timed out")


@pytest.mark.parametrize(
    ("flag", "escalated"), [(True, True), ("true", True), (False, False), ("False", False)]
)
def test_an_escalation_in_a_message_or_a_span(flag, escalated):
    call = used({}, "end_session", session_escalated=flag)
    ended = span(
        "Tool", {"name": "end_session", "type": "EndSessionTool", "args": {"session_escalated": flag}}
    )
    for turn in (exchange("A person", "", *call, spans=[ended]), exchange("A person", spans=[ended])):
        assert found(turn) == ([("escalated", 1)] if escalated else [])


@pytest.mark.parametrize(
    ("attributes", "fired"),
    [
        ({"triggered": True}, True),
        ({"triggered": "true"}, True),
        ({"type": "LLM_POLICY", "reason": "Off topic"}, True),
        ({"guardrail_type": "CONTENT_FILTER"}, True),
        ({"triggered": False, "type": "LLM_POLICY", "reason": "On topic"}, False),
        ({"agent": "Shop assistant", "description": "Blocks card numbers"}, False),
    ],
)
def test_a_guardrail_that_fired_and_one_that_only_ran(attributes, fired):
    others = span("Tool", {"name": "lookup", "type": "PythonFunctionTool"})
    turn = exchange(
        "My card is 4111", "No.", spans=[others, span("Guardrail", {"name": "Cards"} | attributes)]
    )
    assert found(turn) == ([("guardrail", 1)] if fired else [])
    assert not any("4111" in sign.excerpt for _, sign in signs(turn))


def test_a_fallback_on_any_span():
    assert found(exchange("Hi", "Hm.", attributes={"fallback reason": "LLM_ERROR"})) == [("fallback", 1)]
    nested = span("Callback", {}, "1s", span("LLM", {"fallbackReason": "Empty"}))
    assert found(exchange("Hi", "Hm.", spans=[nested])) == [("fallback", 1)]
    for nothing in ("", None, "FALLBACK_REASON_UNSPECIFIED"):
        assert found(exchange("Hi", "Hello.", attributes={"fallback reason": nothing})) == []


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("Where is my order?", "WHERE IS MY ORDER!!"),
        ("I want to change my address", "I said I want to change my address"),
        ("Où est ma commande ?", "où est ma commande"),
        ("注文はどこですか？", "注文はどこですか"),
        ("我的订单在哪里", "我的订单在哪里。"),
        ("Где мой заказ?", "где мой заказ"),
        ("أين طلبي الآن؟", "أين طلبي الآن؟"),
        ("मेरा ऑर्डर कहाँ है?", "मेरा ऑर्डर कहाँ है?"),
        ("คำสั่งซื้อของฉันอยู่ที่ไหน", "คำสั่งซื้อของฉันอยู่ที่ไหน"),
    ],
)
def test_a_request_made_again_in_any_language(first, again):
    [(kind, sign)] = signs(*dialogue("Hi", "How can I help?", first, "Pardon?", again, "One moment."))
    assert (kind, sign.turn, sign.began) == ("user_repeats", 3, 2)


@pytest.mark.parametrize(
    "answer",
    [
        *("yes", "Yes, please", "Yes, that is correct, thank you", "Oui, s'il vous plaît", "はい"),
        *("はい、お願いします", "Да, всё верно", "ใช่ครับ", "1234567890123456789012345"),
        "<context>no user activity detected for 10 seconds.</context>",
    ],
)
def test_one_answer_to_two_questions_is_no_repeat(answer):
    lines = ("Book a table for tonight", "For two?", answer, "At eight?", answer, "It is booked.")
    assert found(*dialogue(*lines)) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Where is order A-100?", "Where is order A-1001?"),
        ("Do you have the trail jacket in size M?", "Do you have the trail jacket in size L?"),
    ],
)
def test_a_like_request_is_no_repeat(first, second):
    assert found(*dialogue(first, "Here is one.", second, "Here is the other.")) == []


def test_a_request_that_was_met_may_be_made_again():
    met = exchange("Add another one of those to my basket", "I have added it.", *used({"added": True}))
    assert found(met, met) == []


@pytest.mark.parametrize(
    ("opening", "words", "repeats"),
    [
        (("Good morning", "How can I help?"), "I want to cancel my subscription", True),
        (("Good morning", "How can I help?"), "Talk to a human", True),
        ((), "返金して", True),
        (("Book a table for tonight", "For two?"), "Yes, please", False),
        (("Book a table for tonight", "For two?"), "That is correct", False),
        (("Una mesa para esta noche", "¿Para dos?"), "Sí, es correcto", False),
        (("Book a table for tonight", "We are full."), "Talk to a human", True),
    ],
)
def test_words_said_three_times(opening, words, repeats):
    turns = dialogue(*opening, words, "At eight?", words, "By the window?", words, "One moment.")
    assert found(*turns) == ([("user_repeats", len(turns))] if repeats else [])


def test_a_request_that_gets_the_same_reply():
    lines = ("I have a question about a bill", "Go on.", *("A human now", "I cannot help with that.") * 2)
    assert found(*dialogue(*lines)) == [("user_repeats", 3), ("agent_repeats", 3)]


@pytest.mark.parametrize(
    ("reply", "repeats"), [("ご注文番号を教えてください。", True), ("OK.", False), ("", False)]
)
def test_the_same_reply_twice_in_a_row(reply, repeats):
    assert found(*dialogue("A", reply, "B", reply)) == ([("agent_repeats", 2)] if repeats else [])
    assert found(*dialogue("A", reply, "B", "Something else.", "C", reply)) == []


@pytest.mark.parametrize(
    ("root", "by_voice", "slow"),
    [
        ({"duration": "12s"}, False, True),
        ({"duration": "6s"}, False, False),
        ({"duration": "30s", "attributes": {"perceived latency (ms)": 761}}, True, False),
        ({"duration": "30s", "attributes": {"perceived latency (ms)": 6000}}, True, True),
        ({"duration": "30s"}, True, False),
        ({"duration": "30s", "spans": [span("VAD", {}, "28s"), span("LLM", {}, "1s")]}, False, False),
        ({"duration": "30s", "spans": [span("Tool", {"name": "search"}, "9s")]}, True, True),
    ],
)
def test_a_slow_turn_leaves_out_the_callers_speech(root, by_voice, slow):
    inputs = ["INPUT_TYPE_AUDIO" if by_voice else "INPUT_TYPE_TEXT"]
    assert found(exchange("Hi", "Hello.", **root), inputTypes=inputs) == ([("slow_turn", 1)] if slow else [])


def test_any_conversation_can_be_read():
    for seed in range(150):
        wire = ces.Conversation.model_validate(generate("ces", "Conversation", Random(seed), size=300))
        reading = signals_found("c", wire.start_time, Conversation.of(wire, AppIndex()))
        assert not reading or all(1 <= signal.turn <= len(wire.turns) for signal in reading.flagged.signals)


def test_each_signal_has_a_row_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "coverage.md").read_text(encoding="utf-8")
    assert [kind for kind in FINDERS if f"| `{kind}` |" not in page] == []
