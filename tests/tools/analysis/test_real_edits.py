"""The diagnosis of edits as teams make them: in pushes, among noise, and while a backend is down."""

import json

import pytest

from ces_mcp.domain.results.tool_errors import error_in, is_outage
from ces_mcp.emulator import Fault
from tests.support.captured import one_turn, replied
from tests.support.clients import connect, size
from tests.support.pushes import FAILED, INSTRUCTION, PASSED, PHONE, PRICE, PRICE_LINE, RULES, Harbour
from tests.support.reporting import command
from tests.support.samples import APP

TOOL = "diagnose_evaluation_run"
DESK = "agents/Front_desk/instruction.txt"
BROKEN = {"Front desk": {"instruction": INSTRUCTION.replace(PRICE, PHONE)}}
LICENCE = "# Copyright 2026 Example\n#\n# Licensed under the Apache License, Version 2.0.\n\n"
DOWN = {"result": {"status": "error", "error_message": "HTTP 500 Internal Server Error"}}


@pytest.fixture
def harbour():
    made = Harbour()
    made.run(20, PASSED)
    return made


async def diagnosis(harbour, **arguments):
    async with connect(harbour.emulator, schemas="full") as tools:
        return await tools.call(TOOL, **arguments)


async def suspects(harbour):
    harbour.run(21, FAILED)
    (problem,) = (await diagnosis(harbour))["problems"]
    return problem.get("suspects", [])


async def test_a_suspect_says_where_it_is_and_the_reply_has_the_diff(harbour):
    entry = harbour.rewrite(PRICE, PHONE)
    harbour.rewrite("Rule 3 is", "Rule 3 is never", hour=10)
    harbour.run(21, FAILED)
    async with connect(harbour.emulator, schemas="full") as tools:
        reply = await tools.call(TOOL)
        whole = await tools.call(reply["next"][0]["tool"], **reply["next"][0]["arguments"])
    first, second = reply["problems"][0]["suspects"]
    assert first | {"why": ""} == {
        "id": entry,
        "edited": "Front desk: instruction",
        "path": DESK,
        "line": PRICE_LINE,
        "author": "editor@example.com",
        "createTime": "2026-09-20T09:00:00Z",
        "removed": PRICE,
        "added": PHONE,
        "context": f"# Hire\n{RULES[19]}\n[the edit]\n{RULES[20]}",
        "otherHunks": 1,
        "confidence": "likely",
        "why": "",
    }
    assert (second["path"], second["line"]) == (DESK, 4)
    assert reply["diff"].index(f"+{PHONE}") < reply["diff"].index("+3. Rule 3 is never")
    assert whole["files"] == [{"path": DESK, "change": "changed", "added": 2, "removed": 2}]


@pytest.mark.parametrize(("logged", "author"), [(True, "pipeline@example.com"), (False, None)])
@pytest.mark.parametrize("runs", [1, 2])
async def test_after_an_overwrite_the_edit_is_found_and_not_credited_to_whoever_saved_a_version(
    harbour, logged, author, runs
):
    harbour.overwrite(BROKEN, logged=logged)
    for day in range(21, 21 + runs):
        harbour.run(day, FAILED)
    reply = await diagnosis(harbour)
    (suspect,) = reply["problems"][0]["suspects"]
    assert (suspect["line"], suspect["added"], suspect.get("author")) == (PRICE_LINE, PHONE, author)
    assert "edits since the version Auto-created before import" in reply["lacking"][-1]


@pytest.mark.parametrize("options", [(), ("--redact",)])
def test_a_baseline_file_is_enough(harbour, tmp_path, options):
    harbour.rewrite("# Hire", "# Hire\nOur number is 020 7946 0958.", day=19)
    file, instruction = tmp_path / "base.zip", harbour.resource("Front desk")["instruction"]
    assert command(harbour.emulator, "snapshot", "-o", file, *options).exit_code == 0
    harbour.overwrite({"Front desk": {"instruction": instruction.replace(PRICE, PHONE)}}, logged=False)
    harbour.emulator.state.store.discard(f"{APP}/versions/auto-20")
    harbour.run(21, FAILED)
    reply = json.loads(command(harbour.emulator, "diagnose", "--baseline", file, "--json").stdout)
    assert [(each["added"], each.get("otherHunks")) for each in reply["problems"][0]["suspects"]] == [
        (PHONE, None)
    ]
    assert reply["next"][0]["command"] == f"ces-mcp diff {file} {APP}/evaluationRuns/r21"


@pytest.mark.parametrize("edits", [500, pytest.param(1100, marks=pytest.mark.slow)])
async def test_the_fiftieth_of_hundreds_of_edits(harbour, edits):
    harbour.save("one", day=19)
    entries = [
        harbour.rewrite(PRICE, PHONE, second=n)
        if n == 49
        else harbour.edit("book", timeout=f"{n}s", second=n)
        for n in range(edits)
    ]
    first, *_ = await suspects(harbour)
    assert (first["added"], first["id"]) == (PHONE, entries[49] if edits == 500 else "agents/Front desk")


async def test_callbacks_that_were_swapped_are_a_suspect(harbour):
    harbour.edit(
        "Front desk", beforeModelCallbacks=harbour.resource("Front desk")["beforeModelCallbacks"][::-1]
    )
    (suspect,) = await suspects(harbour)
    assert (suspect["path"], suspect["removed"], suspect["added"], suspect["author"]) == (
        "agents/Front_desk/Front_desk.json",
        "Night; then Greeting",
        "Greeting; then Night",
        "editor@example.com",
    )


def callback(code):
    return {"beforeModelCallbacks": [{"pythonCode": code}]}


NIGHT = """def before_model_callback(context):
    if late(context):
        log()
        return stop(1, 2)
    return None
"""
NOISE = {
    "a licence": (callback(NIGHT), callback(LICENCE + NIGHT)),
    "a licence in a prompt": ({}, {"instruction": LICENCE + INSTRUCTION}),
    "numbers": ({"instruction": "1. Greet.\n2. Ask.\n"}, {"instruction": "2. Greet.\n3. Ask.\n"}),
    "wrapping": (
        {"instruction": "Say the price\nof a kayak."},
        {"instruction": "Say the\nprice of a kayak."},
    ),
    "brackets": (
        callback(NIGHT),
        callback(NIGHT.replace("(1, 2)", "(\n            1,\n            2,\n        )")),
    ),
    "a comment": (callback(NIGHT), callback(NIGHT.replace("log()", "log()  # Phone the harbour office."))),
    "an indent of two": (callback(NIGHT), callback(NIGHT.replace("    ", "  "))),
}


@pytest.mark.parametrize(("old", "new"), NOISE.values(), ids=NOISE)
async def test_noise_is_never_a_suspect(harbour, old, new):
    harbour.edit("Front desk", day=19, **old)
    harbour.edit("Front desk", **new)
    assert await suspects(harbour) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "added"),
    [
        ("        return stop", "    return stop", 4, "return stop(1, 2)"),
        ("late(context)", "not late(context)", 2, "if not late(context):"),
        ("return None", "return True", 5, "return True"),
        ("        log()\n", "", 3, None),
    ],
)
async def test_a_small_edit_to_code_is_one(harbour, old, new, line, added):
    harbour.edit("Front desk", day=19, **callback(NIGHT))
    harbour.edit("Front desk", **callback(LICENCE + NIGHT.replace(old, new)))
    (suspect,) = await suspects(harbour)
    assert (suspect["line"], suspect.get("added")) == (line + LICENCE.count("\n"), added)


def prompt(text):
    return {"instruction": text}


def variable(default):
    return {"variableDeclarations": [{"name": "hire", "schema": {"type": "OBJECT", "default": default}}]}


COMPARED = "def late(context):\n    return (\n        context.hour\n        >\n        CLOSING\n    )\n"
COPYRIGHT = "Copyright questions go to legal.\nAlways ask for a boat licence.\n"
LIKE_NOISE = {
    "a step that is referred to": (prompt, "Step 1: If asked, go to step 3.", "step 3", "step 4"),
    "a number in quotes": (prompt, 'Call book with id="7" always.', '"7"', '"9"'),
    "a prompt about copyright": (prompt, COPYRIGHT, "Always", "Never"),
    "a space in a string": (callback, 'def boats(text):\n    return text.split(", ")\n', '", "', '","'),
    "an operator alone on its line": (callback, COMPARED, ">", "<"),
}


@pytest.mark.parametrize(("fields", "text", "old", "new"), LIKE_NOISE.values(), ids=LIKE_NOISE)
async def test_an_edit_that_looks_like_noise_is_a_suspect(harbour, fields, text, old, new):
    harbour.edit("Front desk", day=19, **fields(text))
    harbour.edit("Front desk", **fields(text.replace(old, new)))
    (suspect,) = await suspects(harbour)
    assert (old in suspect["removed"], new in suspect["added"]) == (True, True)


@pytest.mark.parametrize(
    ("old", "new", "removed"),
    [
        ({"open": False, "boats": 1}, {"boats": 1}, "open: false"),
        ({"tools": ["kayak", "canoe"]}, {"tools": ["canoe", "kayak"]}, "kayak; then canoe"),
        ({"instruction": "Say the price"}, {"instruction": "Say nothing"}, "Say the price"),
    ],
)
async def test_a_variables_value_is_the_teams_own_whatever_its_keys(harbour, old, new, removed):
    harbour.edit("Harbour", day=19, **variable(old))
    harbour.edit("Harbour", **variable(new))
    (suspect,) = await suspects(harbour)
    assert (suspect["path"], suspect["removed"]) == ("app.json", removed)


async def test_the_same_edit_to_two_callbacks_is_credited_to_the_author_of_each(harbour):
    def returning(*values):
        tests = zip(("night", "kayak_price"), values, strict=True)
        return [
            {"description": test, "pythonCode": f"def check(c):\n    if {test}(c):\n        return {value}\n"}
            for test, value in tests
        ]

    phone = "phone_harbour_office()"
    harbour.edit("Front desk", day=19, beforeModelCallbacks=returning(None, None))
    harbour.edit("Front desk", author="first@example.com", beforeModelCallbacks=returning(None, phone))
    harbour.edit("Front desk", hour=10, beforeModelCallbacks=returning(phone, phone))
    first, *_ = await suspects(harbour)
    assert ("callbacks_02" in first["path"], first["author"]) == (True, "first@example.com")


def bookings(harbour, day, tests=3, **how):
    harbour.run(day, **{f"t{n}": harbour.booking(f"{day}-{n}", **how) for n in range(tests)})


@pytest.mark.parametrize("how", [{"response": DOWN}, {"span_error": "upstream connect error: HTTP 500"}])
async def test_an_outage_is_one_problem_of_the_platforms(how):
    harbour = Harbour()
    bookings(harbour, 20, passed=True)
    harbour.rewrite(PRICE, "If a booking fails, say sorry, and to please phone the harbour office.")
    harbour.recode("Books a boat.", "Books a boat at the harbour office.")
    harbour.recode("    if not boat:", "    print('booking', boat)\n    if not boat:")
    bookings(harbour, 21, **how)
    reply = await diagnosis(harbour)
    (problem,) = reply["problems"]
    assert (problem["fix"], problem["subject"], len(problem["evaluations"])) == ("platform", "book", 3)
    assert ("HTTP 500" in problem["example"]["toolError"], "suspects" in problem) == (True, False)
    assert "3 met an outage behind book" in reply["headline"]
    assert "accept" not in str(reply["next"])


async def test_an_outage_in_a_large_run_costs_few_reads():
    harbour = Harbour()
    bookings(harbour, 21, tests=210, response=DOWN)
    (problem,) = (await diagnosis(harbour))["problems"]
    assert (problem["fix"], problem["evaluationCount"]) == ("platform", 210)
    assert sum("/conversations/" in request.path for request in harbour.emulator.requests) == 8


def test_an_outage_fails_the_gate_and_shows_in_the_comment_the_report_and_a_snapshot(tmp_path):
    harbour = Harbour()
    bookings(harbour, 21, span_error="HTTP 503 Service Unavailable")
    files = {"--markdown": tmp_path / "a.md", "--html": tmp_path / "a.html", "--snapshot": tmp_path / "a.zip"}
    assert (
        command(
            harbour.emulator, "gate", "latest", *(word for pair in files.items() for word in pair)
        ).exit_code
        == 1
    )
    offline = command(harbour.emulator, "diagnose", tmp_path / "a.zip").stdout
    for text in (files["--markdown"].read_text(), files["--html"].read_text(), offline):
        assert "book: HTTP 503 Service Unavailable" in text


async def test_an_error_after_an_edit_to_the_tool_is_the_apps():
    harbour = Harbour()
    bookings(harbour, 20, passed=True)
    harbour.recode("boats.example.com", "staging.example.net")
    bookings(harbour, 21, response={"error": "502 Bad Gateway from staging.example.net"})
    (problem,) = (await diagnosis(harbour))["problems"]
    assert (problem["fix"], problem["suspects"][0]["line"]) == ("agent", 5)


async def test_an_error_that_the_test_also_met_when_it_passed_is_no_outage():
    harbour = Harbour()
    bookings(harbour, 20, tests=1, passed=True, response=DOWN)
    bookings(harbour, 21, tests=1, response=DOWN)
    (problem,) = (await diagnosis(harbour))["problems"]
    assert (problem["fix"], "toolError" in problem["example"]) == ("unclear", False)


async def test_an_error_after_a_wrong_call_is_no_outage():
    harbour = Harbour()
    bookings(harbour, 21, tests=1, response=DOWN, wanted={"boat": "canoe"})
    (problem,) = (await diagnosis(harbour))["problems"]
    assert (problem["cause"], problem["fix"]) == ("wrong_tool_arguments", "unclear")


@pytest.mark.parametrize(
    ("response", "denied", "confidence"),
    [
        ({"booked": False}, False, "likely"),
        ({"error": "No such boat"}, False, "possible"),
        ({}, True, "possible"),
    ],
)
async def test_a_prompt_is_likely_only_if_the_tools_are_known_to_have_answered(response, denied, confidence):
    harbour = Harbour()
    bookings(harbour, 20, tests=1, passed=True)
    harbour.rewrite(PRICE, "After a booking, say sorry, please phone the harbour office.")
    bookings(harbour, 21, tests=1, response=response)
    if denied:
        harbour.emulator.inject(Fault(path="/conversations/", status=403))
    (problem,) = (await diagnosis(harbour))["problems"]
    assert problem["suspects"][0]["confidence"] == confidence


async def test_shared_words_are_not_likely_beside_an_edit_to_code_that_ran():
    harbour = Harbour()
    bookings(harbour, 20, tests=1, passed=True)
    harbour.rewrite(PRICE, "After a booking, say sorry, please phone the harbour office.")
    harbour.recode("if not boat:", "if boat:")
    bookings(harbour, 21, tests=1)
    (problem,) = (await diagnosis(harbour))["problems"]
    assert [each["confidence"] for each in problem["suspects"]] == ["possible", "possible"]


async def test_a_phrase_that_was_put_another_way_was_not_removed(harbour):
    harbour.rewrite(PRICE, "For an hour, a kayak from the harbour's office will cost 30 euros.")
    (suspect,) = await suspects(harbour)
    assert suspect["why"].startswith("Shared words")


async def test_a_parameter_that_was_described_another_way_is_not_likely():
    harbour = Harbour()
    harbour.recode("Books a boat.", "boat: One of kayak, canoe and dinghy.", day=19)
    bookings(harbour, 20, tests=1, passed=True)
    harbour.recode("One of kayak, canoe and dinghy.", "The craft: kayak, canoe or dinghy.")
    bookings(harbour, 21, tests=1, wanted={"boat": "canoe"})
    (problem,) = (await diagnosis(harbour))["problems"]
    assert [each["confidence"] for each in problem["suspects"]] == ["possible"]


async def test_a_variable_is_a_suspect_where_a_tool_that_ran_reads_it():
    harbour = Harbour()
    harbour.recode("if not boat:", 'if get_variable("hire")["most"] < 2:', day=19)
    harbour.edit("Harbour", day=19, **variable({"most": 3}))
    bookings(harbour, 20, tests=1, passed=True)
    harbour.edit("Harbour", **variable({"most": 1}))
    for rule in (3, 5):
        harbour.rewrite(f"Rule {rule} is", f"Rule {rule} is never", second=rule)
    bookings(harbour, 21, tests=1)
    first, *_ = (await diagnosis(harbour))["problems"][0]["suspects"]
    assert (first["path"], first["why"].startswith("book uses this variable")) == ("app.json", True)


@pytest.mark.parametrize(
    ("response", "outage"),
    [
        ({"status_code": 503}, True),
        ({"error": {"code": 500, "message": "Oops"}}, True),
        ({"code": 502, "message": "Oops"}, True),
        ({"error": "Request failed with status code 429"}, True),
        ({"result": "Error: ReadTimeout: timed out"}, True),
        ({"error": {"status": "UNAVAILABLE"}}, True),
        ({"success": False, "message": "Connection refused"}, True),
        ({"error_code": 503, "message": "Oops"}, True),
        ({"ok": False, "message": "503 Service Unavailable"}, True),
        ({"result": '{"error": "HTTP 503"}'}, True),
        ({"result": "Failed to book: 503 Server Error"}, True),
        ({"isError": True, "content": [{"type": "text", "text": "503 Service Unavailable"}]}, True),
        ({"isError": True, "text_output": ["Error executing tool: 500 Internal Server Error"]}, True),
        ({"text_output": [{"success": False, "message": "Connection refused"}]}, True),
        ({"text_output": [{"success": False, "message": "No such boat"}]}, False),
        ({"error": True, "limit": 500}, False),
        ({"status": "error", "message": "サーバーエラー（500）"}, True),
        ({"status": "error", "message": "Your hold on the kayak timed out."}, False),
        ({"error": "No such customer", "address": "503 Harbour Road"}, False),
        ({"error": "That island is unreachable by kayak"}, False),
        ({"error": "That time is unavailable"}, False),
        ({"error": "Over the limit of 500 euros"}, False),
        ({"error": "Order 5031 was not found", "status": 404}, False),
        ({"error": "Bad value", "timeout": 30}, False),
    ],
)
def test_an_outage_is_told_from_a_refusal(response, outage):
    assert (bool(error_in(response)), is_outage(response)) == (True, outage)


@pytest.mark.parametrize(
    "response",
    [{"error": "none"}, {"status": "failed"}, {"result": [{"status": "failed", "reason": "Card declined"}]}],
)
def test_what_a_tool_looked_up_is_no_error_of_its_own(response):
    assert error_in(response) == ""


async def test_a_large_diff_fills_the_reply_with_its_best_hunk_first(harbour):
    longer = [f"{rule} It is never to be applied to any other subject, whoever asks." * 3 for rule in RULES]
    harbour.edit("Front desk", instruction="\n".join(["# Hire", *longer[:20], PHONE, *longer[20:]]))
    harbour.run(21, FAILED)
    reply = await diagnosis(harbour)
    assert 7000 < size(reply) <= 8000
    assert (f"+{PHONE}" in reply["diff"], reply["moreHunks"] > 0) == (True, True)


async def test_a_warning_takes_no_problems_place_and_words_are_kept_whole():
    harbour, said = (
        Harbour(),
        "Sorry, you will have to ask at the harbour office about number {} tomorrow morning.",
    )
    results = {f"t{n}": one_turn(replied(PRICE, said.format(n)), score=1) for n in range(40)}
    for n, result in enumerate(results.values()):
        result["goldenResult"]["turnReplayResults"][0]["expectationOutcome"][0]["observedAgentResponse"][
            "role"
        ] = f"A{n}"
    harbour.run(21, **results)
    quiet = await diagnosis(harbour)
    harbour.emulator.inject(Fault(path="/tools$|/toolsets$|/agents$", status=403, message="No. " * 200))
    warned = await diagnosis(harbour)
    assert all(problem["example"]["observed"].endswith("morning.") for problem in quiet["problems"])
    assert len(warned["problems"]) == len(quiet["problems"]) == 40 - quiet["leftOut"]["problems"]
    assert (size(warned) <= 8000, "PERMISSION_DENIED" in warned["_warnings"][0]) == (True, True)


def test_the_report_shows_path_and_line(harbour, tmp_path):
    harbour.rewrite(PRICE, PHONE)
    harbour.run(21, FAILED)
    command(harbour.emulator, "report", "--baseline", "r20", "-o", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count(f"{DESK}:{PRICE_LINE}") == 2
