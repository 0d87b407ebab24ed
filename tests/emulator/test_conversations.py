"""The sample's live conversations, and the filters that find them."""

import json
import time

import pytest

from ces_mcp.emulator import SAMPLE_APP
from ces_mcp.emulator.ces.sample_conversations import RECENT
from ces_mcp.emulator.proto import timestamp
from ces_mcp.emulator.scoring.recording import output, text_of
from ces_mcp.emulator.shop import parts
from ces_mcp.models.times import seconds


def attributes(turns, key):
    return [
        about
        for turn in turns
        for span in turn["rootSpan"]["childSpans"]
        if key in (about := span["attributes"])
    ]


def repeats(texts):
    questions = [text for text in texts if text.endswith("?")]
    return len(set(questions)) < len(questions)


SIGNS = {
    "tool error": lambda turns: '"result": {"status": "error"' in json.dumps(output(turns, "toolResponse")),
    "escalated": lambda turns: any(
        call["args"].get("session_escalated") for call in output(turns, "toolCall")
    ),
    "guardrail": lambda turns: attributes(turns, "triggered"),
    "fallback": lambda turns: attributes(turns, "fallback reason"),
    "user repeats": lambda turns: repeats(text_of(turn["messages"][0]) for turn in turns),
    "agent repeats": lambda turns: repeats(output(turns, "text")),
    "slow": lambda turns: any(seconds(turn["rootSpan"]["duration"]) > 10 for turn in turns),
}


async def test_the_last_day_has_each_kind_of_trouble(shop):
    recent = await shop.all("conversations", filter=f'start_time > "{timestamp(time.time() - 86_400)}"')
    found = {
        conversation["name"].rpartition("/")[2]: [
            sign for sign in SIGNS if SIGNS[sign](conversation["turns"])
        ]
        for conversation in recent
    }
    assert list(found) == list(RECENT)
    assert found == {
        "order-found": [],
        "voucher-refused": ["tool error"],
        "marketplace-order-1": ["tool error"],
        "marketplace-order-2": ["tool error"],
        "wants-a-person": ["escalated"],
        "card-number": ["guardrail"],
        "empty-reply": ["fallback"],
        "asks-twice": ["user repeats"],
        "no-order-number": ["agent repeats"],
        "slow-search": ["slow"],
        "two-cancellations": [],
    }


async def test_one_tool_is_untested_and_a_corrected_draft_finds_its_bug(shop):
    tested = json.dumps([await shop.all("evaluations"), await shop.all("evaluations/-/results")])
    assert [tool for tool in parts.TOOLS if tool.function not in tested] == [parts.REDEEM_VOUCHER]
    draft = await shop.finished("conversations/voucher-refused:generateEvaluation")
    draft = {"golden": draft["golden"]}
    assert (await shop.result_of(draft, None))["evaluationStatus"] == "PASS"
    _, call, _ = draft["golden"]["turns"][1]["steps"]
    call["expectation"]["toolCall"]["args"] = {"code": "TRAIL20"}
    assert (await shop.result_of(draft, None))["evaluationStatus"] == "FAIL"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ('ces_transcript.search("MY VOUCHER")', ["voucher-refused"]),
        ('ces_transcript.search("went wrong") AND NOT ces_transcript.search("B-2")', ["voucher-refused"]),
        ('customer_conversation_id="card-number"', ["card-number"]),
        ('customer_conversation_id="card"', []),
        (
            '(customer_conversation_id="card-number" OR ces_transcript.search("B-2417")) '
            'AND start_time > "2026-09-20T00:00:00Z"',
            ["card-number", "marketplace-order-2"],
        ),
        ('ces_transcript.search("*")', []),
        ('ces_transcript.search("lookup_order")', []),
        (r'ces_transcript.search("a \"b\") OR (c\\d\n\u00e9")', ["odd"]),
        ('ces_transcript.search("返品")', ["odd"]),
    ],
)
async def test_filters(shop, text, ids):
    said = {"role": "user", "chunks": [{"transcript": 'a "b") OR (c\\d\né 返品'}]}
    shop.emulator.put({"name": f"{SAMPLE_APP}/conversations/odd", "turns": [{"messages": [said]}]})
    assert await shop.ids("conversations", filter=text) == ids


@pytest.mark.parametrize(
    "text",
    [
        'ces_transcript.search("a "b" c")',
        'ces_transcript.search("a"',
        "ces_transcript.search()",
        r'ces_transcript.search("c:\d")',
        'ces_transcript.search="a"',
        'customer_conversation_id("a")',
    ],
)
async def test_a_bad_search_is_refused(bare, text):
    assert "Invalid filter" in await bare.refused("GET", "conversations", filter=text)
