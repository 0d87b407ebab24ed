"""Accepting is for what the agent now does, in the app that the user named."""

import json

import pytest

from ces_mcp.emulator import Emulator, Fault
from ces_mcp.emulator.state import PROJECT_NUMBER
from tests.support import suites
from tests.support.clients import connect, run_cli
from tests.support.conversations import exchange, plant_conversation, span
from tests.support.reporting import command
from tests.support.results import golden, outcome, plant_run, reply, says, turn, use
from tests.support.samples import APP, EVALUATION, writes
from tests.support.suites import contents, write

TEST, TOOL = f"{APP}/evaluations/hours", f"{APP}/tools/lookup-order"
RIGHT, SORRY = "We open at nine.", "Sorry, something went wrong."
PASSED = golden(turn(says(RIGHT, RIGHT, "PASS")), status="PASS")
BROKEN = {"tool": TOOL, "response": {"result": {"status": "error", "message": "Timed out"}}}
STOCK = "evaluations/Stock_check/Stock_check.yaml"


def app_with(*results, steps=()):
    emulator = Emulator(sample=False, run_seconds=0)
    expected = {"expectation": {"agentResponse": reply(RIGHT)}}
    emulator.put(suites.golden("Hours", [suites.user("When?"), *steps, expected], name=TEST))
    return emulator, plant_run(emulator, "run", [("hours", each) for each in results])["evaluationResults"]


def sorry(*outcomes, **fields):
    return golden(turn(*outcomes, says(RIGHT, SORRY), **fields))


def accept(emulator, *arguments, **options):
    return command(emulator, "accept", *arguments, "--allow-write", **options)


@pytest.mark.parametrize("flags", [("--run", "run"), ()])
def test_the_odd_failure_among_passes_is_accepted_only_by_name(flags):
    emulator, (failure, *_) = app_with(sorry(), *[PASSED] * 4)
    emulator.state.store.update(failure, createTime="2026-09-20T03:00:00Z")
    done = accept(emulator, "Hours", *flags)
    assert (done.exit_code, writes(emulator), "It passed 4 of 5 times" in done.stderr) == (2, [], True)
    named = accept(emulator, done.stderr.split()[-1], *flags)
    assert (named.exit_code, "It passed 4 of 5 times" in named.stderr) == (0, True)
    assert SORRY in str(emulator.get(TEST))


def test_a_pass_on_a_retry_counts_too():
    emulator, _ = app_with(sorry())
    plant_run(emulator, "again", [("hours", PASSED)], day=21, displayName="Retry 1 of run run")
    assert "It passed 1 of 2 times" in accept(emulator, "Hours", "--run", "run").stderr


def test_a_failure_in_every_repeat_is_accepted_unless_the_run_cannot_be_read():
    emulator, _ = app_with(sorry(), sorry())
    emulator.inject(Fault(path="/evaluationRuns/run$", status=403, times=2))
    assert "other repeats may have passed" in accept(emulator, "Hours").stderr
    assert accept(emulator, "Hours").exit_code == 0


@pytest.mark.parametrize("shown_by", ["the result", "a span"])
async def test_a_turn_on_which_a_tool_failed_is_neither_accepted_nor_suggested(shown_by):
    if shown_by == "the result":
        emulator, _ = app_with(sorry(outcome("SKIPPED", observedToolResponse=BROKEN)))
    else:
        emulator, _ = app_with(sorry(conversation=f"{APP}/conversations/c"))
        failed = span("Tool", {"name": "lookup_order", "error": "Timed out"})
        plant_conversation(emulator, "c", exchange("When?", SORRY, spans=[failed]))
    async with connect(emulator) as tools:
        refusal = await tools.error("accept_evaluation_result", name="Hours", run="run")
        suggested = str((await tools.call("diagnose_evaluation_run", name="run"))["next"])
    assert ("lookup_order failed on turn 1 (Timed out)" in refusal, writes(emulator)) == (True, [])
    assert shown_by == "a span" or "accept" not in suggested


def test_a_golden_about_a_tools_failure_can_be_accepted():
    foreseen = outcome("PASS", {"toolResponse": BROKEN}, observedToolResponse=BROKEN)
    emulator, _ = app_with(sorry(foreseen), steps=[suites.expects(toolResponse=BROKEN)])
    assert accept(emulator, "Hours").exit_code == 0


def test_an_accept_that_removes_a_check_says_loosened(emulator):
    call = {"toolCall": use("lookup-order", order_id="A-1")}
    missed, _ = app_with(
        golden(turn(says(RIGHT, RIGHT, "PASS"), outcome("FAIL", call))), steps=[{"expectation": call}]
    )
    assert "Loosened" in accept(missed, "Hours", "--dry-run").stdout
    assert json.loads(accept(missed, "Hours", "--json").stdout)["accepted"][0]["loosened"]
    assert "Loosened" not in accept(emulator, "Stock check", "Cancel an order").stdout


def test_a_hidden_key_is_never_made_an_expectation(folder):
    expected = {"toolResponse": {"tool": TOOL, "response": {"error": "Not found"}}}
    observed = {
        "tool": TOOL,
        "response": {"error": "401 for https://example.com/?api_key=fake0key1for2tests"},
    }
    result = golden(
        turn(outcome("FAIL", expected, observedToolResponse=observed), says(RIGHT, RIGHT, "PASS"))
    )
    emulator, (name,) = app_with(result, steps=[{"expectation": expected}])
    command(emulator, "suite", "pull", "suite")
    before, done = contents(folder), accept(emulator, name, "--dir", "suite")
    assert (done.exit_code, "would expect a hidden key" in done.stderr, contents(folder)) == (2, True, before)


async def test_an_assistant_accepts_into_a_folder(emulator, pulled):
    before = contents(pulled)
    async with connect(emulator) as tools:
        await tools.call("accept_evaluation_result", name="Stock check", dir="suite")
        assert "is outside" in await tools.error("accept_evaluation_result", name="Store hours", dir="..")
    async with connect(emulator, transport="http") as tools:
        assert "refused over HTTP" in await tools.error(
            "accept_evaluation_result", name="Store hours", dir="suite"
        )
    assert contents(pulled) == before | {STOCK: before[STOCK].replace(b"size: M", b"size: medium")}
    assert writes(emulator) == []


def numbered(name, number):
    return name.replace("sample-project", number)


@pytest.mark.parametrize(
    ("saved_as", "app", "is_shown", "code"),
    [
        (PROJECT_NUMBER, APP, True, 0),
        (PROJECT_NUMBER, APP, False, 2),
        (PROJECT_NUMBER, APP.replace("sample-project", "p1"), True, 2),
        ("sample-project", None, False, 2),
    ],
)
def test_a_snapshot_never_chooses_the_app_to_write_to(emulator, folder, saved_as, app, is_shown, code):
    emulator.quirks.project_number = is_shown
    emulator.put({"name": APP.replace("sample-project", "p1")})
    assert command(emulator, "snapshot", "-o", "run.zip", "--app", numbered(APP, saved_as)).exit_code == 0
    emulator.requests.clear()
    done = accept(emulator, "Stock check", "--run", "run.zip", env={"CES_MCP_APP": app})
    assert (done.exit_code, "not of --app" in done.stderr) == (code, code == 2)
    assert [request.path for request in writes(emulator)] == ([] if code else [f"/v1beta/{EVALUATION}"])
    assert not [request for request in emulator.requests if PROJECT_NUMBER in request.path]


@pytest.mark.parametrize(
    "path", ["tools/check-stock", "tools/end_session", "toolsets/customer-records/tools/x"]
)
@pytest.mark.parametrize(("number", "is_shown"), [("999999999999", True), (PROJECT_NUMBER, False)])
def test_a_tool_of_an_unknown_project_number_is_not_rebound(emulator, folder, path, number, is_shown):
    emulator.quirks.project_number = is_shown
    write(folder, {"a.json": suites.golden("A", [suites.calls(numbered(f"{APP}/{path}", number))])})
    done = command(emulator, "suite", "push", "suite", "--allow-write")
    assert (done.exit_code, writes(emulator), number in done.stderr) == (2, [], True)


def test_a_number_that_google_has_shown_is_ours(emulator, folder):
    emulator.quirks.project_number = True
    write(folder, {"a.json": suites.golden("A", [suites.calls(numbered(TOOL, PROJECT_NUMBER))])})
    assert command(emulator, "suite", "push", "suite", "--allow-write").exit_code == 0
    assert run_cli("suite", "check", "suite", "--demo").exit_code == 1
