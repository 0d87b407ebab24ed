"""A conversation as a person reads it, and the platform's text wherever a user's words are used."""

import asyncio
import json
from random import Random

import pytest

from ces_mcp import names
from ces_mcp.emulator import Emulator, Fault
from tests.support import captured
from tests.support.clients import connect, run_cli, size
from tests.support.conversations import exchange, failing, plant_conversation, span, used
from tests.support.generated import generate
from tests.support.reporting import ERRORED, HOSTILE, SPELT_OUT, command
from tests.support.results import golden, plant_run, says, scenario, turn
from tests.support.samples import APP, writes

TOOL = "explain_conversation"
KEY = "fake0new1key2for3tests4a5"
SILENCE = "<context>no user activity detected for 10 seconds.</context>"


@pytest.fixture
def bare():
    return Emulator(sample=False)


async def shown(emulator, name="c", **arguments):
    async with connect(emulator, allow_write=False, schemas="full") as tools:
        return await tools.call(TOOL, name=name, **arguments)


async def refused(emulator, name="c", **arguments):
    async with connect(emulator) as tools:
        return await tools.error(TOOL, name=name, **arguments)


async def events_of(emulator, *turns):
    plant_conversation(emulator, "c", *turns)
    return [each["events"] for each in (await shown(emulator))["turns"]]


def heard(*chunks, agent=""):
    made = exchange("", agent)
    made["messages"][0]["chunks"] = [{"text": c} if isinstance(c, str) else c for c in chunks]
    return made


def call(id_, **args):
    return {"toolCall": {"displayName": "stock", "id": id_, "args": args}}


def answer(id_, **response):
    return {"toolResponse": {"displayName": "stock", "id": id_, "response": response}}


def calls_in(events):
    return [(e.get("args"), e.get("response")) for e in events if e["kind"] == "call"]


def plant_result(emulator, result):
    return plant_run(emulator, "r", [("greeting", result)])["evaluationResults"][0]


def plant_stable_replay(emulator, count=3):
    """Each conversation begins with the turns before its own. The second turn fails."""
    turns = [exchange(f"Question {n}", f"Answer {n}") for n in range(1, count + 1)]
    replays = [
        turn(
            says("Yes.", "No.", "FAIL" if n == 2 else "PASS"),
            conversation=plant_conversation(emulator, f"t{n}", *turns[:n])["name"],
        )
        for n in range(1, count + 1)
    ]
    return plant_result(emulator, golden(*replays))


async def test_three_turns_are_short_and_the_verdict_comes_first(emulator):
    found = await shown(emulator, "voucher-refused")
    assert next(iter(found.items())) == ("headline", "3 turns. Tool error on turn 2.")
    second = found["turns"][1]
    user, made, reply = second["events"]
    assert user == {"kind": "user", "text": "Please apply my voucher TRAIL20"}
    assert (made["tool"], made["args"]) == ("redeem_voucher", {"code": "trail20"})
    assert made["response"]["result"]["error_message"] == "Unknown voucher code."
    assert (reply["kind"], reply["agent"]) == ("agent", "Shop assistant")
    assert second["signals"] == [
        {"kind": "tool_error", "subject": "redeem_voucher", "excerpt": "Unknown voucher code."}
    ]
    assert second["waitSeconds"] > second["slowestSeconds"] > made["seconds"] > 0
    assert (size(found) < 1500, writes(emulator)) == (True, [])


async def test_every_signal_that_triage_finds_is_on_its_turn(emulator):
    async with connect(emulator) as tools:
        flagged = (await tools.call("triage_conversations"))["conversations"]
        assert flagged
        for each in flagged:
            turns = (await tools.call(TOOL, name=each["name"]))["turns"]
            found = [(t["turn"], s["kind"]) for t in turns for s in t.get("signals", ())]
            assert found[0] == (each["signals"][0]["turn"], each["signals"][0]["kind"])


async def test_events_keep_their_order_and_their_speakers(bare):
    made = exchange(
        "My bill", "", {"text": "One"}, {"text": "moment."}, {"updatedVariables": {"tier": "gold"}}
    )
    made["messages"][0]["chunks"].append({"image": {"mimeType": "image/png", "data": "AAAA"}})
    made["messages"][1]["chunks"].append({"agentTransfer": {"displayName": "Billing"}})
    made["messages"].append(
        {"role": "Billing", "chunks": [{"payload": {"card": 1}}, {"transcript": "Here."}]}
    )
    assert await events_of(bare, made) == [
        [
            {"kind": "user", "text": "My bill"},
            {"kind": "image", "text": "image/png"},
            {"kind": "agent", "agent": "Shop assistant", "text": "One moment."},
            {"kind": "variables", "agent": "Shop assistant", "values": {"tier": "gold"}},
            {"kind": "transfer", "agent": "Shop assistant", "to": "Billing"},
            {"kind": "payload", "agent": "Billing", "values": {"card": 1}},
            {"kind": "agent", "agent": "Billing", "text": "Here."},
        ]
    ]


@pytest.mark.parametrize(
    "chunks",
    [
        [call("a", n=1), call("b", n=2), answer("b", of=2), answer("a", of=1)],
        [call("", n=1), call("", n=2), answer("", of=1), answer("", of=2)],
    ],
)
async def test_calls_of_one_tool_get_their_own_responses(bare, chunks):
    [events] = await events_of(bare, exchange("Hi", "Both.", *chunks))
    assert calls_in(events) == [({"n": 1}, {"of": 1}), ({"n": 2}, {"of": 2})]


async def test_a_late_response_and_its_call_name_each_others_turn(bare):
    first, _, third = await events_of(
        bare,
        exchange("Hi", "Wait.", call("a", n=1), call("b", n=2)),
        exchange("Well?", "Soon."),
        heard(answer("b", of=2)),
    )
    assert [(e.get("unanswered"), e.get("answeredOnTurn")) for e in first[1:3]] == [(True, None), (None, 3)]
    assert third == [{"kind": "response", "tool": "stock", "response": {"of": 2}, "calledOnTurn": 1}]


@pytest.mark.parametrize(
    ("ending", "response", "headline"),
    [
        ('completed with response {"left": 3}', {"left": 3}, "No signal."),
        ("completed with response plenty", {"result": "plenty"}, "No signal."),
        ('completed with response "\\ud800"', {"result": '"\\ud800"'}, "No signal."),
        ("failed with error timeout", {"error": "timeout"}, "Tool error on turn 2."),
    ],
)
async def test_a_result_that_the_platform_reports_is_a_response(bare, ending, response, headline):
    begun = exchange("Hi", "Wait.", call("a"), answer("a", result="pending"))
    plant_conversation(bare, "c", begun, heard(f"<context>function [stock] {ending}</context>"))
    found = await shown(bare)
    late = {"kind": "response", "tool": "stock", "response": response, "calledOnTurn": 1}
    assert (found["turns"][1]["events"], found["headline"]) == ([late], f"2 turns. {headline}")


async def test_what_only_spans_show(bare):
    spans = [
        span("Callback", {}, "1s", span("Tool", {"name": "stock", "args": {"n": 0}, "response": {"of": 0}})),
        span("Fake Tool", {"name": "stock", "args": {"n": 1}}, "0.2s"),
        span("Tool", {"name": "stock", "tool call id": "b", "error": "502 from the shop"}, "3s"),
        span("Tool", {"name": "transfer", "type": "TransferToAgentTool", "args": {"agent_name": "Billing"}}),
    ]
    chunks = [call("a", n=1), answer("a", of=1), call("b", n=2), answer("b", of=2)]
    plant_conversation(bare, "c", exchange("Hi", "Sorry.", *chunks, spans=spans))
    [found] = (await shown(bare))["turns"]
    _, hidden, faked, broken, moved, _ = found["events"]
    assert calls_in(found["events"]) == [({"n": n}, {"of": n}) for n in range(3)]
    assert (hidden["onlyInSpan"], faked["faked"], faked["seconds"]) == (True, True, 0.2)
    assert (broken["error"], moved["to"]) == ("502 from the shop", "Billing")
    assert [signal["excerpt"] for signal in found["signals"]] == ["502 from the shop"]


@pytest.mark.parametrize(("second", "place"), [(1, 1), (3, 2), (5, 3)])
async def test_a_callbacks_call_is_placed_by_the_clock(bare, second, place):
    made = exchange(
        "Hi", spans=[span("Tool", {"name": "log"}) | {"startTime": f"2026-01-01T00:00:0{second}Z"}]
    )
    made["messages"][1:] = [
        {"role": role, "chunks": [{"text": "Hello."}], "eventTime": f"2026-01-01T00:00:0{at}Z"}
        for role, at in (("Desk", 2), ("Billing", 4))
    ]
    [events] = await events_of(bare, made)
    assert [event["kind"] for event in events].index("call") == place


async def test_a_voice_turns_wait_leaves_out_the_callers_speech(bare):
    root = {"duration": "10.9s", "attributes": {"perceived latency (ms)": 761}}
    steps = [span("VAD", {}, "10s"), span("LLM", {"model": "m"}, "0.6s")]
    plant_conversation(bare, "c", exchange("Hi", "Hello.", spans=steps, **root))
    [found] = (await shown(bare))["turns"]
    assert (found["waitSeconds"], found["slowest"], found["slowestSeconds"]) == (0.76, "model m", 0.6)


@pytest.mark.parametrize(
    ("chunks", "parts"),
    [
        (["<must_reply>"], [("platform", "must_reply")]),
        (["<must_reply> Hello"], [("platform", "must_reply"), ("user", "Hello")]),
        (["<event>welcome</event>"], [("platform", "event: welcome")]),
        (["<state_update>a < 2</state_update>Hi"], [("platform", "state_update: a < 2"), ("user", "Hi")]),
        (["<state_update> a: 2", "Hi"], [("platform", "state_update: a: 2"), ("user", "Hi")]),
        (
            ["No", "<context>", "cut\noff", "</context>", "wait"],
            [("user", "No"), ("platform", "cut off"), ("user", "wait")],
        ),
        (["<con", "text>cut off</", "context>"], [("platform", "cut off")]),
        (["<context>\nuser pressed 12# on keypad.\n</context>"], [("keys", "12#")]),
        (["Is <b>this</b> < 5?"], [("user", "Is <b>this</b> < 5?")]),
    ],
)
async def test_the_platforms_text_is_shown_apart(bare, chunks, parts):
    [events] = await events_of(bare, heard(*chunks))
    assert [(event["kind"], event["text"]) for event in events] == parts


async def test_what_a_simulated_caller_meant_stands_in_for_a_missing_transcript(bare):
    [events] = await events_of(bare, heard("<must_reply>") | {"userIntendedText": "A kayak"})
    assert [event["text"] for event in events] == ["A kayak", "must_reply"]


ASKED = "Can you charge my card number"
PIN = "<context>user pressed 1234 on keypad.</context>"


@pytest.mark.parametrize(
    ("turns", "counts"),
    [
        ([heard("<must_reply>", agent="I am still looking.")] * 3, {}),
        ([heard("<context>", "the agent was <interrupted>", "</context>", agent="Go on, please.")] * 3, {}),
        ([heard(SILENCE, agent="Are you still there?")] * 2, {}),
        ([heard(f"<state_update>customer is known</state_update>{n}", agent=n) for n in "AB"], {}),
        ([exchange(f"{ASKED} [CREDIT_CARD_NUMBER]?", reply) for reply in ("No.", "Yes.")], {}),
        ([exchange(user, "I have noted [PHONE_NUMBER] for you.") for user in "AB"], {}),
        ([exchange(f"{ASKED} 4?", reply) for reply in ("No.", "Yes.")], {"user_repeats": 1}),
        ([heard(f"{ASKED}?", agent="No."), heard(SILENCE, f"{ASKED}?", agent="Yes.")], {"user_repeats": 1}),
        ([heard(PIN, agent="Please enter your PIN.")] * 2, {"agent_repeats": 1}),
        ([exchange(user, "<speak>I cannot help.</speak>") for user in "AB"], {"agent_repeats": 1}),
    ],
)
async def test_only_a_persons_or_an_agents_own_words_repeat(bare, turns, counts):
    plant_conversation(bare, "c", *turns)
    async with connect(bare) as tools:
        assert (await tools.call("triage_conversations"))["counts"] == counts


async def test_a_masked_value_groups_with_a_plain_one(bare):
    plant_conversation(bare, "new", failing("No card [CREDIT_CARD_NUMBER]."), minutes_ago=1)
    plant_conversation(bare, "old", failing("No card 4111."))
    async with connect(bare) as tools:
        [group] = (await tools.call("triage_conversations"))["conversations"]
    assert group["alike"] == [f"{APP}/conversations/old"]


def test_the_transcript_of_a_failed_scenario_has_the_platform_apart(emulator):
    made = plant_conversation(emulator, "c", heard(SILENCE, agent="Hello?"), heard("<must_reply>Yes", PIN))
    name = plant_result(emulator, scenario(conversation=made["name"]))
    assert json.loads(command(emulator, "explain", name, "--json").stdout)["transcript"] == [
        {"turn": 1, "platform": "no user activity detected for 10 seconds.", "agent": "Hello?"},
        {"turn": 2, "user": "Yes keys 1234", "platform": "must_reply"},
    ]
    assert "1 Platform  no user activity" in command(emulator, "explain", name).stdout


@pytest.mark.parametrize("text", ["<must_reply>", "<must_reply>Use [CREDIT_CARD_NUMBER]", PIN])
def test_a_draft_finds_its_turn_and_warns_of_googles_masks(emulator, text):
    plant_conversation(emulator, "c", {}, heard("Hi", agent="Hello."), *[heard(text, agent="No.")] * 3)
    made = json.loads(
        command(
            emulator, *["conversations", "draft", "c", "--until-turn", "4", "--allow-write", "--json"]
        ).stdout
    )
    assert len(made["evaluation"]["golden"]["turns"]) == 3
    assert ("Google masked values as [CREDIT_CARD_NUMBER]" in str(made.get("_warnings"))) == ("[" in text)


async def test_each_form_of_a_conversations_name(emulator):
    name = f"{APP}/conversations/asks-twice"
    address = f"https://ces.cloud.google.com/{APP}?panel=conversation_list&id=asks-twice"
    for form in (name, address, " asks-twice ", "conversations/asks-twice"):
        assert (await shown(emulator, form))["conversation"] == name


async def test_a_stable_replay_is_one_conversation_under_each_form_of_its_name(emulator):
    name = plant_stable_replay(emulator)
    path = names.in_app(name)
    for form in (
        name,
        path,
        path.removeprefix("evaluations/"),
        names.id_of(name),
        f"ces.cloud.google.com/{name}",
    ):
        found = await shown(emulator, form)
        assert (found["headline"], found["result"]) == (
            "Greeting failed on turn 2. 3 turns. No signal.",
            name,
        )
        assert [
            (t["turn"], t["conversation"], t["events"][0]["text"], "failed" in t) for t in found["turns"]
        ] == [(n, f"t{n}", f"Question {n}", n == 2) for n in (1, 2, 3)]


async def test_every_result_of_the_samples_newest_run(emulator):
    async with connect(emulator, schemas="full") as tools:
        results = (await tools.call("get_evaluation_run", name="latest"))["evaluationResults"]
        judged = [name for name in results if emulator.get(name)["executionState"] == "COMPLETED"]
        assert judged
        for name in judged:
            found = await tools.call(TOOL, name=name)
            assert [each["turn"] for each in found["turns"]] == list(range(1, len(found["turns"]) + 1))
            assert ("failed" in found["headline"]) == (emulator.get(name)["evaluationStatus"] == "FAIL")


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (captured.NOT_MET, "failed"),
        (captured.INAPPLICABLE, "failed"),
        (captured.FILLER_THEN_ANSWER, "failed on turn 1"),
        (captured.ONE_WRONG_ARGUMENT, "failed on turn 1"),
        (captured.PASSES, "passed"),
    ],
)
async def test_the_captured_shapes(emulator, result, verdict):
    made = exchange("A kayak", "All is taken.", {"text": "One moment."}, *used({"free": 0}, "reserve"))
    own = json.loads(json.dumps(result))
    holder = own.get("scenarioResult") or own["goldenResult"]["turnReplayResults"][0]
    holder["conversation"] = plant_conversation(emulator, "evaluation-1", made)["name"]
    found = await shown(emulator, plant_result(emulator, own))
    assert found["headline"] == f"Greeting {verdict}. 1 turn. No signal."
    assert [event["kind"] for event in found["turns"][0]["events"]] == ["user", "agent", "call", "agent"]
    assert found["conversation"] == holder["conversation"]


@pytest.mark.parametrize("status", [404, 403])
async def test_a_turn_that_cannot_be_read_is_named(emulator, status):
    name = plant_stable_replay(emulator)
    emulator.inject(Fault(path="/conversations/t2", status=status, times=9))
    found = await shown(emulator, name)
    assert ([each["turn"] for each in found["turns"]], found["complete"]) == ([1, 3], False)
    assert found["headline"].endswith("No recording could be read of turn 2.")
    assert ("_warnings" in found) == (status == 403)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (ERRORED, "has no conversation. Its verdict is error"),
        ({"executionState": "RUNNING"}, "ask again later"),
        (scenario(conversation=f"{APP}/conversations/old"), "is gone"),
        (golden(turn(conversation=f"{APP}/conversations/old")), "is gone"),
    ],
)
async def test_a_result_without_a_conversation(emulator, result, message):
    assert message in await refused(emulator, plant_result(emulator, result))


async def test_a_refusal_is_not_taken_for_a_conversation_that_is_gone(emulator):
    name = plant_stable_replay(emulator)
    emulator.inject(Fault(path="/conversations/", status=403, times=99))
    assert "PERMISSION_DENIED" in await refused(emulator, name)
    assert "PERMISSION_DENIED" in await refused(emulator, "asks-twice")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "old"}, "has no conversation 'old'"),
        ({"name": f"{APP}/conversations/old"}, "for a limited time"),
        ({"name": f"{APP}/tools/t"}, "is not the name of any conversation"),
        ({"name": ""}, "is not a full name"),
        ({"turns": "4"}, "There is no turn 4: the conversation has 3 turns."),
        *(({"turns": bad}, "such as 2,5-8") for bad in ("0", "3-1", "last", "1,", "-1")),
    ],
)
async def test_bad_arguments(emulator, arguments, message):
    assert message in await refused(emulator, **{"name": "asks-twice"} | arguments)


async def test_only_the_turns_asked_for_are_shown_and_few_more_are_read(emulator):
    name = plant_stable_replay(emulator, 12)
    found = await shown(emulator, name, turns="9, 11-99")
    assert [each["turn"] for each in found["turns"]] == [9, 11, 12]
    assert found["headline"] == "Greeting failed on turn 2. Turns 9, 11-12 of 12. No signal."
    assert sum("/conversations/" in request.path for request in emulator.requests) == 7
    assert (await shown(emulator, "asks-twice", turns=3))[
        "headline"
    ] == "Turn 3 of 3. User repeats on turn 3."


async def test_a_long_conversation_keeps_its_signals_and_says_how_to_get_the_rest(bare):
    turns = [exchange(f"Item {n}", f"Found {n}.", *used({"about": "x" * 300})) for n in range(1, 81)]
    turns[39] = failing()
    plant_conversation(bare, "c", *turns)
    found = await shown(bare)
    kept = [each["turn"] for each in found["turns"]]
    assert ({1, 39, 40, 41, 80} <= set(kept), kept == sorted(kept), size(found) <= 12_000) == (True,) * 3
    assert found["leftOut"] == {"turns": 80 - len(kept)}
    first_gone = found["shortened"].removeprefix("Left out: turns ").partition(",")[0]
    assert "`turns`" in found["shortened"]
    assert (await shown(bare, turns=first_gone))["turns"][0]["turn"] not in kept
    async with connect(bare, max_result_chars=0) as tools:
        assert len((await tools.call(TOOL, name="c", full=True))["turns"]) == 80


async def test_a_large_response_is_cut_before_any_turn_goes(bare):
    rows = [{"id": n, "about": "x" * 50} for n in range(999)]
    plant_conversation(bare, "c", exchange("All?", "Here.", *used({"rows": rows, "total": 999})), failing())
    found = await shown(bare)
    assert found["turns"][0]["events"][1]["response"] == {"rows": [*rows[:5], "… 994 more"], "total": 999}
    assert (len(found["turns"]), found["shortened"].partition(".")[0]) == (2, "Cut short: turn 1")


async def test_a_crowded_turn_keeps_its_words_and_its_failure(bare):
    wide = {f"field {n}": {"text": "x" * 500, "list": [["y" * 99] * 9] * 9} for n in range(12)}
    chunks = [chunk for _ in range(60) for chunk in used(wide, **wide)]
    plant_conversation(bare, "c", exchange("Go", "Sorry.", *chunks, *used({"error": "It broke."})))
    found = await shown(bare)
    [only] = found["turns"]
    first, *_, failed, last = only["events"]
    assert (first["text"], failed["response"], last["text"]) == ("Go", {"error": "It broke."}, "Sorry.")
    assert (only["moreEvents"], size(found) <= 12_000) == (51, True)


def test_keys_are_hidden_and_ids_are_not(bare):
    url, order = f"https://shop.example.com/v1?api_key={KEY}", "3f2b8c1e-7a4d-4e9b-b6c5-0d1f2a3b4c5d"
    plant_conversation(
        bare,
        "c",
        exchange(
            url, url, *used({"error": url}, api_key=KEY, order_id=order), {"updatedVariables": {"token": KEY}}
        ),
        exchange(url, url, spans=[span("Tool", {"name": "t", "args": {"url": url}, "error": url})]),
        heard(f"<context>function [t] failed with error {url}</context><state_update>{url}</state_update>"),
    )
    for reply in (str(asyncio.run(shown(bare))), command(bare, "conversations", "show", "c").stdout):
        assert (KEY in reply, "[hidden " in reply, order in reply) == (False, True, True)


async def test_any_conversation_can_be_shown(bare):
    async with connect(bare, schemas="full") as tools:
        for seed in range(60):
            made = generate("ces", "Conversation", Random(seed), size=300)
            bare.put(made | {"name": f"{APP}/conversations/c"})
            found = await tools.call(TOOL, name="c")
            assert len(found.get("turns", ())) == len(made.get("turns", ()))


def test_the_command():
    printed = run_cli("conversations", "show", "voucher-refused", "--demo", "--turns", "2")
    headline, _, heading, *rows = printed.stdout.splitlines()
    assert (printed.exit_code, headline) == (0, "Turn 2 of 3. Tool error on turn 2.")
    assert heading.startswith("Turn 2  waited 1.2 s  slowest: model")
    assert [row.split()[0] for row in rows[:5]] == ["User", "Call", "→", "Shop", "Signal"]


def test_the_command_shows_every_turn_and_no_text_acts_on_the_terminal(bare):
    made = exchange(HOSTILE, HOSTILE, *used({"error": HOSTILE}, note="x" * 5000), {"text": "[red]a[/red]"})
    made["messages"][1]["role"] = "\x1b[2J\nDesk"
    plant_conversation(bare, "c", made, heard(f"<context>{HOSTILE}</context>"), *[{}] * 200)
    printed = command(bare, "conversations", "show", "c").stdout
    assert not {"\x1b", "\x00"} & set(printed)
    assert [
        each for each in (SPELT_OUT, "[red]a[/red]", "Turn 202", "--json has") if each not in printed
    ] == []
    whole = json.loads(command(bare, "conversations", "show", "c", "--json").stdout)
    assert whole["turns"][0]["events"][1]["args"] == {"note": "x" * 5000}
