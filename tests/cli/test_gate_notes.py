"""`--fail-on`: notes that fail a gate, and accepting a figure that is meant."""

import json
from xml.etree import ElementTree

import pytest

from ces_mcp.analysis.results.findings import NoteKind
from tests.support.gating import START, answer, app_with_no_runs, assert_ends, plant, tag
from tests.support.reporting import FAILED, PASSED, command
from tests.support.results import golden, plant_run, reply, says, turn
from tests.support.samples import APP, writes

FAIL_ON = ("--fail-on", "changed_numbers")
PRICE = ("gate", *START, "--evaluation", "Express delivery price")


def saying(*prices):
    turns = (turn(says("It costs 12.50.", f"It costs {price}.", "PASS")) for price in prices)
    return golden(*turns, status="PASS")


def priced(*results, turns=1):
    emulator = app_with_no_runs()
    expected = {"expectation": {"agentResponse": {"role": "agent", "chunks": [{"text": "It costs 12.50."}]}}}
    script = {
        "turns": [{"steps": [{"userInput": {"text": f"And item {n}?"}}, expected]} for n in range(turns)]
    }
    tag(emulator, "a", golden=json.loads(json.dumps(script)))
    return emulator, plant_run(emulator, "run", [("a", each) for each in results])["evaluationResults"]


def test_a_changed_figure_fails_the_gate_until_it_is_accepted(emulator):
    assert command(emulator, *PRICE).exit_code == 0
    assert_ends(command(emulator, *PRICE, *FAIL_ON), 1, "says 8.50 where 12.50 was expected")
    (accepted,) = answer(emulator, "accept", "Express delivery price", "--allow-write")["accepted"]
    assert [("12.50" in edit["before"], "8.50" in edit["after"]) for edit in accepted["edits"]] == [
        (True, True)
    ]
    assert_ends(command(emulator, *PRICE, *FAIL_ON), 0, "No result has the note changed_numbers")
    assert_ends(command(emulator, *PRICE, *FAIL_ON, "--app-version", "v1"), 1, "says 12.50 where 8.50")


def test_a_figure_is_accepted_into_a_folder(emulator, tmp_path):
    command(emulator, "suite", "pull", tmp_path)
    assert command(emulator, "accept", "Express delivery price", "--dir", tmp_path).exit_code == 0
    assert writes(emulator) == []
    assert command(emulator, *PRICE, *FAIL_ON, "--suite", tmp_path).exit_code == 0


@pytest.mark.parametrize("options", [(), FAIL_ON])
def test_the_comment_shows_it_before_the_fold(tmp_path, options):
    emulator, _ = priced(saying("8.50"))
    command(emulator, "gate", "run", *options, "--markdown", tmp_path / "m")
    shown, _ = (tmp_path / "m").read_text().split("<details>")
    assert "says 8.50 where 12.50 was expected" in shown
    assert ("Notes that fail the gate" in shown, "Did not count" in shown) == (bool(options), not options)


def test_junit_fails_the_result_that_has_the_note(tmp_path):
    emulator, _ = priced(saying("12.50"), saying("8.50"))
    command(emulator, "gate", "run", "--fail-on", "Changed-Numbers", "--junit", tmp_path / "j")
    cases = ElementTree.parse(tmp_path / "j").getroot()[1].iter("testcase")
    assert [[each.get("type") for each in case] for case in cases] == [[], ["changed_numbers"]]


def test_only_the_tag_known_failure_excuses_a_note():
    emulator, _ = priced(saying("8.50"))
    plant_run(emulator, "later", [("a", saying("8.50")), ("b", PASSED)], day=21)
    assert (
        command(emulator, "gate", "later", *FAIL_ON, "--baseline", "run", "--tolerate-flaky").exit_code == 1
    )
    tag(emulator, "a", "known-failure")
    assert command(emulator, "gate", "later", *FAIL_ON).exit_code == 0


def test_a_note_in_the_retry_that_passed_counts(emulator):
    plant_run(emulator, "run", [("delivery-price", FAILED)], appVersion=f"{APP}/versions/v2")
    assert_ends(command(emulator, "gate", "run", "--allow-write", "--retry-failed", "1", *FAIL_ON), 1, "8.50")


def test_a_test_that_was_edited_after_the_run_can_fail_the_gate():
    emulator = app_with_no_runs()
    plant(emulator, "aP bP")
    assert command(emulator, "gate", "run", "--fail-on", ",".join(NoteKind)).exit_code == 0
    tag(emulator, "a", updateTime="2026-10-01T00:00:00Z")
    assert_ends(command(emulator, "gate", "run", "--fail-on", "evaluation_changed"), 1, "in 1 evaluation: A:")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("--fail-on", "changed_number"), "Did you mean 'changed_numbers'?"),
        ((*FAIL_ON, "--min", "docNdcg.top10=0.1"), "--fail-on does not apply to a search evaluation"),
    ],
)
def test_what_cannot_be_checked_is_refused(emulator, words, reason):
    assert_ends(command(emulator, "gate", "latest", *words), 2, reason)


@pytest.mark.parametrize("other", ["12.50", "9.00"])
def test_a_figure_that_only_some_repeats_give_must_be_named(other):
    emulator, (first, _) = priced(saying("8.50"), saying(other))
    assert_ends(command(emulator, "accept", "A", "--run", "run", "--allow-write"), 2, "do not all give these")
    assert writes(emulator) == []
    assert command(emulator, "accept", first, "--allow-write").exit_code == 0


def test_accepting_a_failure_takes_a_figure_only_from_a_turn_that_is_named():
    failed = golden(
        turn(says("It costs 12.50.", "Go away.")), turn(says("It costs 12.50.", "It costs 8.", "PASS"))
    )
    emulator, (name,) = priced(failed, turns=2)

    def turns(*more):
        (accepted,) = answer(emulator, "accept", name, "--dry-run", *more)["accepted"]
        return [edit["turn"] for edit in accepted["edits"]]

    assert (turns(), turns("--turn", "2")) == ([1], [2])


def test_failed_repeats_and_the_first_attempt_count_as_repeats():
    def failing(price):
        return golden(
            turn(says("It costs 12.50.", f"It costs {price}.", "PASS")), turn(says("It costs 12.50.", "No."))
        )

    for results, more in (
        ((failing("12.50"), saying("8.50", "12.50")), ()),
        ((failing("8.50"), failing("12.50")), ("--run", "run", "--turn", "1")),
    ):
        emulator, made = priced(*results, turns=2)
        emulator.put(emulator.get(made[1]) | {"createTime": "2026-09-20T03:00:00Z"})
        assert_ends(command(emulator, "accept", "A", "--dry-run", *more), 2, "do not all give these")
    emulator, _ = priced(saying("12.50"))
    plant_run(emulator, "retry", [("a", saying("8.50"))], day=21, displayName="Retry 1 of run run")
    assert_ends(command(emulator, "accept", "A", "--dry-run"), 2, "from a gate's retry")


def test_no_part_of_an_answer_in_several_messages_is_lost():
    first = {
        "expectation": {"agentResponse": reply("It costs 12.50.")},
        "observedAgentResponse": reply("It costs 8.50."),
    }
    split = golden(turn(first, {"observedAgentResponse": reply("No returns.")}), status="PASS")
    emulator, (name,) = priced(split)
    (accepted,) = answer(emulator, "accept", name, "--dry-run")["accepted"]
    assert [edit["after"] for edit in accepted["edits"]] == ['"It costs 8.50."', '"No returns."']


def test_a_pass_with_no_new_figure_has_nothing_to_accept():
    emulator, (name,) = priced(saying("12.50", "8.50"), turns=2)
    assert_ends(command(emulator, "accept", name, "--turn", "1", "--allow-write"), 2, "nothing to accept")
