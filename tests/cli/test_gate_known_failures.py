from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from tests.support.gating import answer, app_with_no_runs, assert_ends, plant, started, tag
from tests.support.reporting import command
from tests.support.results import golden, plant_run, turn
from tests.support.suites import golden as definition
from tests.support.suites import says as reply
from tests.support.suites import write

KNOWN = "known-failure"
ROLLING = ("--baseline", "base.zip", "--snapshot", "base.zip")


def until(days):
    return f"{KNOWN}:{datetime.now(UTC).date() + timedelta(days)}"


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    emulator = app_with_no_runs()
    tag(emulator, "b", KNOWN, "core")
    plant(emulator, "aP bP", "old", day=19)
    return emulator


@pytest.mark.parametrize("results", ["aP bF", "aP bE", "aP bP bF"])
@pytest.mark.parametrize(
    "rule",
    ["", "--min-pass-rate 1", "--baseline old", "--baseline previous", " ".join(ROLLING), "--tolerate-flaky"],
)
def test_the_tag_excuses_under_every_rule(app, results, rule):
    plant(app, results)
    assert_ends(command(app, "gate", "run", *rule.split()), 0, "Excused as known to fail: B.")


def test_but_not_from_a_tag_that_must_pass(app):
    plant(app, "aP bF")
    assert_ends(command(app, "gate", "run", "--must-pass-tag", "core"), 1, "says that it must pass: B.")


def test_it_excuses_no_other_test_and_is_listed_beside_a_failure(app):
    plant(app, "aF bF")
    assert_ends(
        command(app, "gate", "run"),
        1,
        "0 of 1 judged result passed (0%), leaving out 1 excused failure; all must pass. Excused as",
    )


def test_a_run_of_known_failures_alone_passes(app):
    plant(app, "bF")
    assert_ends(command(app, "gate", "run"), 0, "Excused as known to fail: B.")


def test_its_slow_turns_do_not_count(app):
    timed = [
        (id_, golden(turn(turnLatency=seconds), status="PASS")) for id_, seconds in (("a", "1s"), ("b", "9s"))
    ]
    plant_run(app, "run", timed)
    assert_ends(command(app, "gate", "run", "--max-p90", "3"), 0, "The p90 of 1 turn is 1 s")


def test_it_is_not_retried(app):
    plant(app, "aP bF")
    assert (command(app, "gate", "run", "--retry-failed", "2", "--allow-write").exit_code, started(app)) == (
        0,
        [],
    )


@pytest.mark.parametrize(
    ("tags", "results", "outcome", "standing"),
    [
        (lambda: [until(0)], "bF", "pass", "excused"),
        (lambda: [until(-1)], "bF", "fail", "expired"),
        (lambda: [until(-1), until(1)], "bF", "pass", "excused"),
        (lambda: [f"{KNOWN}:soon"], "bF", "fail", "misdated"),
        (lambda: [f"{KNOWN}:2999-02-31"], "bF", "fail", "misdated"),
        (lambda: [f"{KNOWN}:"], "bF", "fail", "misdated"),
        (lambda: [KNOWN], "bP", "pass", "passes"),
        (lambda: [f"{KNOWN}s", f"not-{KNOWN}"], "bF", "fail", None),
    ],
)
def test_how_each_tag_stands(app, tags, results, outcome, standing):
    tag(app, "b", *tags())
    plant(app, f"aP {results}")
    found = answer(app, "gate", "run")
    standings = [each["standing"] for each in found.get("knownFailures", ())]
    assert (found["outcome"], standings) == (outcome, [standing] if standing else [])


@pytest.mark.parametrize(
    "baseline", [ROLLING, ("--baseline", "base.zip"), (*ROLLING, "--min-pass-rate", "0")]
)
@pytest.mark.parametrize("tags", [[], [f"{KNOWN}:2020-01-01"]])
def test_once_the_tag_is_gone_or_has_expired_the_baseline_is_no_excuse(app, baseline, tags):
    plant(app, "aP bF", "first", day=20)
    assert command(app, "gate", "first", *ROLLING).exit_code == 0
    tag(app, "b", *tags)
    plant(app, "aP bF", day=21)
    assert_ends(command(app, "gate", "run", *baseline), 1, "Still failing, and not excused")


@pytest.mark.parametrize(("results", "words"), [("bF", "Excused as known to fail"), ("bP", "now passing")])
def test_every_output_lists_it(app, tmp_path, results, words):
    plant(app, f"aP {results}")
    done = command(app, "gate", "run", "--junit", "j", "--markdown", "m", "--html", "h")
    comment, junit = (tmp_path / "m").read_text().partition("<details>")[0], ElementTree.parse(tmp_path / "j")
    assert all(words in text for text in (done.stdout, comment, (tmp_path / "h").read_text()))
    case = junit.find(".//testcase[@name='B']")
    assert words in case.findtext("system-out")
    assert (junit.getroot().get("failures"), case.find("skipped") is not None) == ("0", results == "bF")


def test_a_check_of_the_suite_finds_a_date_that_is_none(app, tmp_path):
    write(
        tmp_path / "suite",
        {"a.json": definition("A", [reply("Hi")], tags=[KNOWN, until(1), f"{KNOWN}:31.01.2027"])},
    )
    (problem,) = answer(app, "suite", "check", "suite")["problems"]
    assert (problem["path"], "excuses nothing" in problem["message"]) == ("tags[2]", True)
