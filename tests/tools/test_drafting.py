import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION
from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.conversations import exchange, failing, plant_conversation, used
from tests.support.reporting import command
from tests.support.samples import APP, LOCATION, writes

TOOL = "generate_evaluation_from_conversation"


def marks(evaluation):
    """For each turn, how many of its expectations are marked."""
    return [json.dumps(turn).count(NEEDS_CORRECTION) for turn in evaluation["golden"]["turns"]]


def draft(emulator, name, *options):
    return command(emulator, "conversations", "draft", name, "--allow-write", *options)


async def test_a_cut_draft_comes_back_done_and_can_be_created(emulator):
    async with connect(emulator) as tools:
        made = await tools.call(TOOL, conversation="voucher-refused", untilTurn=2)
        assert (made["done"], made["turn"], made["marked"], marks(made["response"])) == (True, 2, 2, [0, 2])
        assert "can pass on the bug" in made["headline"]
        [warning] = (await tools.call("create_evaluation", evaluation=made["response"]))["_warnings"]
        assert "can pass on the bug" in warning
        coverage = await tools.call("get_evaluation_coverage")
    assert {tool["name"]: tool["status"] for tool in coverage["tools"]}["redeem_voucher"] == "exercised"


async def test_without_the_options_googles_operation_is_returned(emulator):
    async with connect(emulator) as tools:
        operation = await tools.call(TOOL, conversation="voucher-refused")
        assert not operation.get("done")
        assert marks((await tools.call("get_operation", name=operation["name"]))["response"]) == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "expected", "why"),
    [
        ("voucher-refused", [0, 2], "the first with a signal (tool_error)"),
        ("asks-twice", [1], "(user_repeats)"),
        ("order-found", [0, 0, 1], "none has a signal"),
    ],
)
def test_the_default_cut_is_where_the_agent_went_wrong(emulator, name, expected, why):
    done = draft(emulator, name)
    assert marks(yaml.safe_load(done.stdout)) == expected
    assert why in done.stderr


def test_an_earlier_bad_turn_is_warned_of(emulator):
    done = draft(emulator, "voucher-refused", "--until-turn", 3)
    assert marks(yaml.safe_load(done.stdout)) == [0, 0, 1]
    assert "Turn 2 has a signal too (tool_error)" in done.stderr


def test_the_turn_is_found_where_google_leaves_one_out(emulator):
    plant_conversation(emulator, "c", {}, exchange("Yes", "One."), exchange("Yes", "Two."), failing())
    made = json.loads(draft(emulator, "c", "--until-turn", 3, "--json").stdout)["evaluation"]
    assert marks(made) == [0, 1]
    assert "Two." in json.dumps(made["golden"]["turns"][1])
    assert "none of them is turn 1" in draft(emulator, "c", "--until-turn", 1).stderr


def test_a_silent_turn_gets_an_expectation_to_correct(emulator):
    plant_conversation(emulator, "c", exchange("Hello?"))
    assert marks(yaml.safe_load(draft(emulator, "c").stdout)) == [1]


def test_a_corrected_draft_is_never_replaced(emulator, tmp_path):
    assert draft(emulator, "voucher-refused", "--dir", tmp_path).exit_code == 0
    [file] = tmp_path.rglob("*.yaml")
    file.write_text(corrected := file.read_text().replace("trail20", "TRAIL20"))
    again = draft(emulator, "voucher-refused", "--dir", tmp_path)
    assert (again.exit_code, file.read_text()) == (2, corrected)
    assert "already has an evaluation" in again.stderr


@pytest.mark.parametrize(
    ("arguments", "transport", "message"),
    [
        ({"untilTurn": 4}, "stdio", "has 3 turns"),
        ({"untilTurn": 1, "evaluationType": "SCENARIO"}, "stdio", "for a golden"),
        ({"redact": True}, "stdio", "redact needs untilTurn or dir"),
        ({"dir": "../elsewhere"}, "stdio", "is outside"),
        ({"dir": "suite"}, "http", "refused over HTTP"),
    ],
)
async def test_refusals_come_before_google_drafts(
    emulator, tmp_path, monkeypatch, arguments, transport, message
):
    monkeypatch.chdir(tmp_path)
    async with connect(emulator, transport=transport) as tools:
        assert message in await tools.error(TOOL, conversation="voucher-refused", **arguments)
    assert not writes(emulator)


async def test_the_tool_saves_in_a_folder(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with connect(emulator) as tools:
        made = await tools.call(TOOL, conversation="voucher-refused", dir="suite")
    [file] = tmp_path.rglob("*.yaml")
    assert made["path"] == str(file)
    assert APP not in file.read_text()


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ({"error": {"code": 13, "message": "It broke."}}, "It broke."),
        ({"response": {"displayName": "Empty"}}, "has no turns"),
        ({"done": False, "name": f"{LOCATION}/operations/lost"}, "Nothing was saved"),
    ],
)
def test_nothing_is_saved_of_a_draft_that_failed(emulator, tmp_path, operation, message):
    emulator.inject(Fault(path=":generateEvaluation", body=json.dumps({"done": True} | operation)))
    done = draft(emulator, "voucher-refused", "--dir", tmp_path)
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr


def test_a_draft_that_google_named_is_warned_of_and_loses_its_spans(emulator):
    turn = {"steps": [{"userInput": {"text": "Hello?"}}], "rootSpan": {"name": "root"}}
    response = {"name": f"{APP}/evaluations/saved", "golden": {"turns": [turn]}}
    emulator.inject(Fault(path=":generateEvaluation", body=json.dumps({"done": True, "response": response})))
    done = draft(emulator, "empty-reply")
    assert "may have saved" in done.stderr
    assert not re.search("saved|rootSpan", done.stdout)


def test_the_command_needs_its_flag_and_its_options_after_it(emulator):
    assert "--allow-write" in command(emulator, "conversations", "draft", "voucher-refused").stderr
    assert "Options follow" in command(emulator, "conversations", "--json", "draft", "voucher-refused").stderr
    assert not emulator.requests


def test_the_manuals_path_from_a_bad_conversation_to_a_failing_test(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "coverage.md").read_text(encoding="utf-8")
    printed = {}
    for language, block in re.findall(
        r"```(\w+)\n(.*?)```", page.split("## From a bad conversation")[1], re.S
    ):
        lines = block.splitlines(keepends=True)
        if language == "diff":
            [file] = tmp_path.rglob("*.yaml")
            before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            assert before in file.read_text()
            assert command(emulator, "suite", "push", "evals", "--allow-write").exit_code != 0
            file.write_text(file.read_text().replace(before, after))
            continue
        for line in lines:
            _, name, *arguments = shlex.split(line, comments=True)
            done = printed[name] = command(emulator, name, *arguments)
            assert done.exit_code == ("# exits 1" in line), (line, done.output)
    assert "wrong tool arguments" in printed["gate"].stdout.lower().replace("_", " ")
    assert re.search(r"asserted +redeem_voucher +Conversation voucher-refused", printed["coverage"].stdout)


CARD = "4111 1111 1111 1111"


@pytest.fixture
def with_a_card(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paid = used({"ok": True}, card=4111111111111111)
    plant_conversation(
        emulator, "card", exchange(f"Use {CARD}, I am jo@example.com", "Done.", *paid), failing()
    )
    return emulator


def test_a_saved_draft_has_marks_for_personal_details_until_they_get_test_values(with_a_card):
    done = draft(with_a_card, "card", "--dir", "evals")
    (file,) = Path("evals").rglob("*.yaml")
    assert not re.search("4111|jo@", file.read_text() + done.output)
    assert "Use [NEEDS TEST VALUE: number 1], I am [NEEDS TEST VALUE: email 1]" in file.read_text()
    assert "Make up 2 values" in done.stdout
    file.write_text(re.sub(r"note: .*NEEDS CORRECTION.*", "note: Checked", file.read_text()))
    refused = command(with_a_card, "suite", "push", "evals", "--allow-write")
    assert (refused.exit_code, refused.stderr.count("stands for a real value")) == (2, 2)
    file.write_text(re.sub(r"\[NEEDS TEST VALUE.*?\]", "test", file.read_text()))
    assert command(with_a_card, "suite", "push", "evals", "--allow-write").exit_code == 0


@pytest.mark.parametrize("flags", [(), ("--json",), ("--no-redact",)])
def test_a_printed_draft_keeps_them_only_if_asked(with_a_card, flags):
    assert (CARD in draft(with_a_card, "card", *flags).stdout) == ("--no-redact" in flags)


async def test_the_tool_masks_too_and_a_test_with_a_mark_is_warned_of(with_a_card):
    async with connect(with_a_card) as tools:
        made = await tools.call(TOOL, conversation="card", dir="evals")
        assert (made["masked"], "4111" in str(made["response"])) == (2, False)
        created = await tools.call("create_evaluation", evaluation=made["response"])
        assert "NEEDS TEST VALUE" in created["_warnings"][0]
        assert CARD in str(await tools.call(TOOL, conversation="card", untilTurn=1, redact=False))


@pytest.mark.parametrize("flags", [(), ("--no-redact",)])
def test_a_customers_token_needs_a_test_value_too(emulator, tmp_path, flags):
    token = "fake0a1b41111111c2d3"
    chunks = [{"updatedVariables": {"access_token": token}}, *used({}, header=f"Bearer {token}")]
    plant_conversation(emulator, "c", exchange("Log me in", "Done.", *chunks))
    made = json.loads(draft(emulator, "c", "--dir", tmp_path, "--json", *flags).stdout)
    (file,) = tmp_path.rglob("*.yaml")
    counts = [file.read_text().count(each) for each in (token, "[NEEDS TEST VALUE: key 1]")]
    assert (counts, made.get("masked", 0)) == (([2, 0], 0) if flags else ([0, 2], 1))


def test_a_numeric_id_stays_in_the_drafts_name(emulator, tmp_path):
    plant_conversation(emulator, "31926819", failing())
    made = json.loads(draft(emulator, "31926819", "--dir", tmp_path, "--json").stdout)
    assert (made["evaluation"]["displayName"], made.get("masked", 0)) == ("Conversation 31926819", 0)
    assert Path(made["path"]).name == "Conversation_31926819.yaml"
