import json

import pytest

from ces_mcp import names
from ces_mcp.emulator import PLANTED_FAULTS, Fault
from tests.support.clients import run_cli
from tests.support.reporting import FAILED, PASSED, command
from tests.support.results import plant_run
from tests.support.samples import APP, writes


def bisect(emulator, *arguments):
    done = command(emulator, "bisect", *arguments, "--allow-write", "--json")
    return done, json.loads(done.stdout or "{}")


@pytest.mark.parametrize("fault", PLANTED_FAULTS[::3], ids=lambda fault: fault.evaluation_id)
def test_it_finds_the_version_and_the_edit_in_no_more_runs_than_it_said(emulator, fault):
    done, found = bisect(emulator, fault.evaluation_id)
    assert (done.exit_code, found["outcome"], found["firstBad"]["name"]) == (0, "found", fault.first_version)
    assert found["lastGood"]["createTime"] < found["firstBad"]["createTime"]
    assert found["changes"][0]["id"] == names.id_of(fault.entry)
    assert "at most 5 runs" in done.stderr.splitlines()[0]
    assert len(writes(emulator)) == len(found["trials"]) <= 5


def test_fake_tools_stay_fake_and_a_draft_can_be_the_bad_end(emulator):
    request = {"evaluations": ["stock-check"], "config": {"toolCallBehaviour": "FAKE"}, "runCount": 4}
    command(emulator, "call", "run_evaluation", "--allow-write", "--args", json.dumps(request))
    _, found = bisect(emulator, "Stock check")
    assert [trial["version"]["displayName"] for trial in found["trials"][:2]] == ["v1", "draft"]
    assert {(w.json()["config"]["toolCallBehaviour"], w.json()["runCount"]) for w in writes(emulator)} == {
        ("FAKE", 4)
    }
    assert bisect(emulator, "Stock check")[1]["firstBad"] == found["firstBad"]


@pytest.mark.parametrize(
    ("arguments", "outcome", "code", "runs"),
    [
        (("stock-check", "--good", "build-102"), "outside_the_app", 0, 1),
        (("greeting", "--good", "v1", "--bad", "v2"), "not_reproduced", 3, 2),
        (("find-a-gift", "--good", "v1"), "mixed", 3, 1),
    ],
)
def test_both_ends_are_checked_first_and_nothing_is_guessed(emulator, arguments, outcome, code, runs):
    done, found = bisect(emulator, *arguments)
    assert (found["outcome"], done.exit_code, len(writes(emulator))) == (outcome, code, runs)
    assert "firstBad" not in found


def test_its_runs_are_neither_the_latest_nor_history(emulator):
    lines = (["diagnose"], ["history"], ["explain", "stock-check"])
    before = [command(emulator, *line, "--json").stdout for line in lines]
    bisect(emulator, "stock-check")
    assert [command(emulator, *line, "--json").stdout for line in lines] == before


def test_a_version_that_never_passed_does_not_clear_the_app(emulator):
    for day, result in ((20, PASSED), (21, FAILED)):
        plant_run(emulator, f"draft-{day}", [("stock-check", result)], day)
    done, found = bisect(emulator, "stock-check")
    assert (done.exit_code, found["outcome"], len(found["trials"])) == (3, "inconclusive", 1)
    assert "--good" in found["reason"]


def test_a_refused_run_keeps_what_the_others_showed(emulator):
    emulator.inject(Fault(method="POST", status=429, skip=3))
    done, found = bisect(emulator, "stock-check")
    assert (done.exit_code, found["outcome"], len(found["trials"])) == (3, "inconclusive", 4)
    assert "It broke after" in found["reason"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("greeting",), "No recent run shows Greeting failing"),
        (("stock-check", "--good", "v2", "--bad", "v1"), "not older"),
        (("stock-check", "--good", "Auto-created before import"), f"{APP}/versions/"),
        (("stock-check", "--good", "build-1O2"), "Did you mean"),
    ],
)
def test_bad_ends_start_nothing(emulator, arguments, message):
    done, _ = bisect(emulator, *arguments)
    assert (done.exit_code, writes(emulator)) == (2, [])
    assert message in done.stderr


def test_it_needs_the_flag_and_shows_the_edits():
    assert "--allow-write" in run_cli("bisect", "stock-check", "--demo").stderr
    shown = run_cli("bisect", "stock-check", "--demo", "--allow-write").stdout
    assert shown.count("- The size is S, M or L.") == 1


@pytest.mark.parametrize(("flags", "repeats"), [((), 3), (("--run-count", "1"), 1)])
def test_one_repeat_is_not_trusted_unless_it_is_asked_for(emulator, flags, repeats):
    command(emulator, "bisect", "Stock check", "--allow-write", *flags)
    assert {write.json()["runCount"] for write in writes(emulator)} == {repeats}
