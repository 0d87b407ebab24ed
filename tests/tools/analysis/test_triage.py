import json
import logging

import httpx
import pytest

from ces_mcp import names
from ces_mcp.api.client import Api
from ces_mcp.emulator import Emulator, Fault
from ces_mcp.jobs.conversations.signals import FINDERS
from tests.support.clients import connect, size
from tests.support.conversations import exchange, failing, plant_conversation, span, used
from tests.support.reporting import HOSTILE, command
from tests.support.samples import APP, writes


@pytest.fixture
def bare():
    return Emulator(sample=False)


async def triaged(emulator, **arguments):
    async with connect(emulator, allow_write=False, allow_delete=False) as tools:
        return await tools.call("triage_conversations", **arguments)


def by_id(found):
    return {names.id_of(each["name"]): each for each in found["conversations"]}


def reads(emulator):
    return [names.id_of(request.path) for request in emulator.requests if "/conversations/" in request.path]


async def test_the_samples_bad_conversations_come_worst_first(emulator):
    found = await triaged(emulator)
    assert (found["read"], found["flagged"]) == (11, 9)
    assert found["counts"] == dict.fromkeys(FINDERS, 1) | {"tool_error": 3}
    listed = by_id(found)
    assert [(id_, *(s["kind"] for s in each["signals"])) for id_, each in listed.items()] == [
        ("marketplace-order-1", "tool_error"),
        ("voucher-refused", "tool_error"),
        ("empty-reply", "fallback"),
        ("wants-a-person", "escalated"),
        ("asks-twice", "user_repeats"),
        ("card-number", "guardrail"),
        ("no-order-number", "agent_repeats"),
        ("slow-search", "slow_turn"),
    ]
    assert listed["marketplace-order-1"]["alike"] == [f"{APP}/conversations/marketplace-order-2"]
    assert listed["voucher-refused"]["signals"] == [
        {"kind": "tool_error", "turn": 2, "subject": "redeem_voucher", "excerpt": "Unknown voucher code."}
    ]
    assert {id_: each["untested"] for id_, each in listed.items() if "untested" in each} == {
        "voucher-refused": ["tool redeem_voucher"],
        "card-number": ["guardrail No card numbers"],
    }
    assert not writes(emulator)


async def test_failures_are_alike_whatever_the_customers_details(bare):
    for number, name in enumerate(("first", "second", "third")):
        error = f"No order B-{number} for {name}@example.com."
        plant_conversation(bare, name, failing(error, email=f"{name}@example.com"), minutes_ago=10 + number)
    plant_conversation(bare, "other", failing("The warehouse is down."))
    plant_conversation(bare, "worst", failing() | {"rootSpan": {"duration": "20s"}}, minutes_ago=60)
    listed = by_id(await triaged(bare))
    assert list(listed) == ["worst", "first", "other"]
    assert list(map(names.id_of, listed["first"]["alike"])) == ["second", "third"]


@pytest.mark.parametrize(
    ("arguments", "read"),
    [({}, ["today"]), ({"since": "3d"}, ["older", "today"]), ({"source": "SIMULATOR"}, ["tried"])],
)
async def test_only_what_was_asked_for_is_read(bare, arguments, read):
    plant_conversation(bare, "today", failing())
    plant_conversation(bare, "older", failing(), minutes_ago=25 * 60)
    plant_conversation(bare, "tried", failing(), source="SIMULATOR")
    await triaged(bare, **arguments)
    assert sorted(reads(bare)) == read


async def test_the_limit_keeps_the_newest_and_says_that_more_match(bare):
    for number in range(450):
        plant_conversation(bare, f"c{number}", exchange("Hi", "Hello."), minutes_ago=1 + number)
    found = await triaged(bare, limit=3)
    assert sorted(reads(bare)) == ["c0", "c1", "c2"]
    assert (found["read"], found["complete"], found["conversations"]) == (3, False, [])
    assert "More match" in found["headline"]
    assert sum(request.path.endswith("/conversations") for request in bare.requests) == 1


async def test_the_newest_are_found_though_google_ignores_order_filter_and_mask(bare):
    listed = [plant_conversation(bare, f"c{n}", failing(), minutes_ago=10 * n + 5) for n in range(200)]
    listed.append(plant_conversation(bare, "tried", failing(), source="EVAL", minutes_ago=1))
    bare.inject(Fault(path="/conversations$", body=json.dumps({"conversations": listed[::-1]})))
    await triaged(bare, limit=2)
    assert sorted(reads(bare)) == ["c0", "c1"]
    assert (await triaged(bare, limit=1000))["read"] == 144


async def test_a_list_in_no_order_is_not_read_for_ever(bare, monkeypatch):
    monkeypatch.setattr("ces_mcp.sources.conversations.MAX_LISTED", 3)
    listed = [plant_conversation(bare, f"c{n}", failing(), minutes_ago=9 - n) for n in range(6)]
    bare.inject(Fault(path="/conversations$", body=json.dumps({"conversations": listed})))
    found = await triaged(bare)
    assert (found["read"], found["complete"]) == (3, False)
    assert "may not be the newest" in found["_warnings"][0]


@pytest.mark.parametrize(
    "words", ['x") OR start_time > "2000-01-01T00:00:00Z', "back\\slash\\", "返金 & 100%"]
)
async def test_contains_stays_text(bare, words):
    plant_conversation(bare, "match", exchange(f"I typed {words} here", "Oh."))
    plant_conversation(bare, "other", failing())
    assert (await triaged(bare, contains=f" {words}\n"))["read"] == 1
    assert reads(bare) == ["match"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"since": "last week"}, "neither a date"),
        ({"since": "2999-01-01"}, "in the future"),
        ({"limit": 1001}, "limit"),
        ({"source": "LIFE"}, "LIVE"),
        ({"contains": "x" * 201}, "at most 200"),
        ({"contains": "a\x00b"}, "control character"),
    ],
)
async def test_bad_arguments_are_refused_before_any_read(bare, arguments, message):
    async with connect(bare) as tools:
        assert message in await tools.error("triage_conversations", **arguments)
    assert not bare.requests


@pytest.mark.parametrize("since", ["0001-01-01", "999999d", "2026-01-01T00:00:00+09:00"])
async def test_any_time_in_the_past_makes_a_valid_filter(bare, since):
    plant_conversation(bare, "today", failing(), startTime="2026-01-01T00:00:00Z")
    async with connect(bare) as tools:
        result = await tools.client.call_tool("triage_conversations", {"since": since})
    assert "neither a date" in result.content[0].text or result.structured_content["read"] == 1


async def test_audio_is_not_fetched(bare):
    audio = {"blob": {"mimeType": "audio/wav", "data": "AAAA" * 2**20}}
    plant_conversation(bare, "call", exchange("Hi", "Sorry.", audio, *used({"error": "It broke."})))
    inner, sizes = bare.transport(), []

    async def measure(request):
        response = await inner.handle_async_request(request)
        sizes.append(len(await response.aread()))
        return response

    assert (await triaged(httpx.MockTransport(measure)))["flagged"] == 1
    assert max(sizes) < 10_000


async def test_many_long_failures_fit_the_answer(bare):
    words = "abcdefghijklmnopqrstuvwxyz"
    for number in range(100):
        own = words[number % 26] + words[number // 26]
        plant_conversation(bare, f"c{number}", *(failing(f"{own} {each} {'誤り' * 500}") for each in words))
    found = await triaged(bare)
    assert size(found) <= 8000
    assert len(found["conversations"]) + found["leftOut"]["conversations"] == found["flagged"] == 100
    first = found["conversations"][0]
    assert len(first["signals"]) + first["moreSignals"] >= 26


async def test_what_cannot_be_read_is_counted_and_the_rest_stands(emulator):
    emulator.inject(Fault(path="/voucher-refused$", status=403))
    emulator.inject(Fault(path="/empty-reply$", status=404))
    emulator.inject(Fault(path="/evaluations$", status=403))
    found = await triaged(emulator)
    assert (found["read"], found["flagged"], found["complete"]) == (9, 7, False)
    assert "1 other could not be read: PERMISSION_DENIED" in found["headline"]
    assert "nothing is marked untested" in found["_warnings"][0]
    emulator.inject(Fault(path="/conversations/", status=403))
    async with connect(emulator) as tools:
        assert "PERMISSION_DENIED" in await tools.error("triage_conversations")


async def test_no_words_are_cached_or_logged_and_asking_again_reads_less(bare, monkeypatch, caplog):
    kept, remember = [], Api.remember
    monkeypatch.setattr(Api, "remember", lambda api, *entry: (kept.append(entry), remember(api, *entry)))
    plant_conversation(bare, "fine", exchange("My secret", "Noted."))
    plant_conversation(bare, "going-on", exchange("My secret", "Noted."), endTime="")
    plant_conversation(
        bare, "bad", exchange("My secret", spans=[span("LLM", {"fallback reason": "A secret"})])
    )
    caplog.set_level(logging.DEBUG, "ces_mcp")
    async with connect(bare) as tools:
        first = await tools.call("triage_conversations", contains="secret", since="2020-01-01")
        bare.requests.clear()
        assert await tools.call("triage_conversations", contains="secret", since="2020-01-01") == first
    assert sorted(reads(bare)) == ["bad", "going-on"]
    assert sum("/conversations/" in key for key, *_ in kept) == 1
    assert "secret" not in repr(kept) + caplog.text


def test_words_are_only_text_in_a_terminal(bare):
    plant_conversation(bare, "bad", failing(f"[red]{HOSTILE}"))
    done = command(bare, "conversations", "--source", "live")
    assert done.stdout.startswith("Read 1 conversation (live, since ")
    assert "[red]<script>" in done.stdout
    assert "\x1b" not in done.stdout
