from xml.etree import ElementTree

import pytest

from ces_mcp.api.client import QUOTA_ATTEMPTS
from ces_mcp.emulator import Fault
from tests.support.gating import RESULTS, START, answer, app_with_no_runs, assert_ends, plant, started
from tests.support.reporting import GOOD_RUN, command
from tests.support.results import plant_run
from tests.support.samples import APP

RETRY = ("--allow-write", "--retry-failed", "2")
GIFT = (*START, "--evaluation", "Find a gift", "--app-version", "v1")


def plant_on(emulator, version, run_id="run", day=20, fields=None, **verdicts):
    """On v1 the sample's `greeting` and `warranty` really pass. On v2, `warranty` really fails."""
    results = [(id_, RESULTS[letter]) for id_, letters in verdicts.items() for letter in letters]
    on = {"appVersion": f"{APP}/versions/{version}"} if version else {}
    plant_run(emulator, run_id, results, day, **on, **(fields or {}))


@pytest.mark.parametrize(
    ("version", "first", "options", "code", "retries", "reason"),
    [
        ("v1", "P", "", 0, 0, "2 of 2"),
        ("v1", "F", "", 0, 1, "1 evaluation excused as flaky: Warranty (passed on retry 1)."),
        ("v1", "E", "", 0, 1, "No result errored"),
        ("v1", "F", f"--baseline={GOOD_RUN}", 0, 1, "None of 2 evaluations regressed"),
        ("v1", "F", "--must-pass-tag=products", 0, 1, "tagged 'products' passed"),
        ("v1", "F", "--max-p90=60", 0, 1, "The p90 of 2 turns"),
        ("v2", "F", "", 1, 2, "1 of 2"),
        ("v2", "E", "--max-errors=1", 1, 2, "1 of 2"),
    ],
)
def test_only_what_failed_is_retried(emulator, version, first, options, code, retries, reason):
    plant_on(emulator, version, greeting="P", warranty=first)
    assert_ends(command(emulator, "gate", "run", *RETRY, *filter(None, [options])), code, reason)
    assert [body["evaluations"] for body in started(emulator)] == [[f"{APP}/evaluations/warranty"]] * retries


def test_a_retry_has_the_runs_settings_and_version(emulator):
    settings = {"config": {"toolCallBehaviour": "FAKE"}, "runCount": 2, "goldenRunMethod": "NAIVE"}
    plant_on(emulator, "v1", fields=settings, warranty="PF")
    command(emulator, "gate", "run", *RETRY)
    (body,) = started(emulator)
    assert body == body | settings | {"appVersion": f"{APP}/versions/v1"}


@pytest.mark.parametrize(
    ("repeats", "outcome", "retries"), [("1", "pass", 1), ("2", "pass", 2), ("3", "fail", 2)]
)
def test_every_repeat_of_a_retry_must_pass(emulator, repeats, outcome, retries):
    """Every third result of this scenario fails, beginning with the next."""
    found = answer(emulator, "gate", *GIFT, "--run-count", repeats, "--retry-failed", "2")
    assert (found["outcome"], len(found["retries"])) == (outcome, retries)
    assert found["summary"]["counts"]["failed"] == 1


def test_junit_and_the_comment_report_what_a_retry_passed(emulator, tmp_path):
    plant_on(emulator, "v1", greeting="E", warranty="F")
    files = ("--junit", tmp_path / "j", "--markdown", tmp_path / "m", "--html", tmp_path / "h")
    found = answer(emulator, "gate", "run", *RETRY, *files)
    assert [(each["evaluation"], each["passed"], each["retry"]) for each in found["flaky"]] == [
        ("Greeting", "error", 1),
        ("Warranty", "0/1", 1),
    ]
    root = ElementTree.parse(tmp_path / "j").getroot()
    assert (root.get("failures"), root.get("errors")) == ("0", "0")
    assert [case[0].tag for case in root[1].iter("testcase")] == ["flakyError", "flakyFailure"]
    assert "Go away." in root.findtext(".//flakyFailure/stackTrace")
    comment = (tmp_path / "m").read_text()
    assert "All 2 evaluations passed" in comment
    assert "| Warranty | 0/1 | Yes: passed on retry 1 |" in comment
    assert "New problems" not in comment
    assert "passed on retry 1" in (tmp_path / "h").read_text()


def test_a_retry_is_neither_latest_nor_previous_nor_a_run_of_the_history(emulator):
    first = answer(emulator, "gate", *GIFT, "--run-count", "1", "--retry-failed", "1")
    run = first["summary"]["run"]
    assert answer(emulator, "summary", first["retries"][0])["counts"]["passed"] == 1
    assert answer(emulator, "summary", "latest")["run"] == run
    history = answer(emulator, "history", "Find a gift")
    # It was of v1, so it comes before the sample's night on v2.
    assert (len(history["runs"]), history["runs"][-2]["name"]) == (5, run)
    assert history["evaluations"][0]["outcomes"][-2] == "1/2"
    command(emulator, "gate", *GIFT, "--run-count", "1")
    assert answer(emulator, "compare")["baseline"]["name"] == run


@pytest.mark.parametrize("baseline", ["old", "old.zip"])
def test_what_passed_on_a_retry_can_still_regress(emulator, tmp_path, monkeypatch, baseline):
    monkeypatch.chdir(tmp_path)
    plant_on(emulator, "v1", "old", warranty="F")
    assert_ends(command(emulator, "gate", "old", *RETRY, "--snapshot", "old.zip"), 0, "passed on retry 1")
    done = command(emulator, "gate", *START, "--evaluation", "Warranty", "--baseline", baseline)
    assert_ends(done, 1, "1 evaluation regressed since old: Warranty")


@pytest.mark.parametrize(
    ("obstacle", "warning", "retries"),
    [
        ("app edited", "the app was edited after the run", 0),
        ("test edited", "Edited or deleted since the run, so not retried: Greeting.", 0),
        ("no time", "No time was left", 0),
        ("no changelog", "the app may have been edited after the run", 0),
        ("expectation edited", "Edited or deleted since the run, so not retried: Greeting.", 0),
        ("expectation unread", "Perhaps edited since the run, so not retried: Greeting.", 0),
        ("test unread", "Perhaps edited since the run, so not retried: greeting.", 0),
        ("refused", "Retry 1 did not count. RESOURCE_EXHAUSTED", QUOTA_ATTEMPTS),
        ("unread", "Retry 1 did not count. 1 result not read", 1),
    ],
)
def test_failures_stand_when_a_retry_would_prove_nothing(emulator, obstacle, warning, retries):
    plant_on(emulator, "" if obstacle in ("app edited", "no changelog") else "v1", day=16, greeting="F")
    if obstacle == "test edited":
        emulator.put(emulator.get(f"{APP}/evaluations/greeting") | {"updateTime": "2026-09-21T00:00:00Z"})
    if obstacle == "no changelog":
        emulator.inject(Fault(path="/changelogs", status=403))
    if obstacle == "test unread":
        emulator.inject(Fault(path="/greeting$", status=403))
    if obstacle == "expectation unread":
        emulator.inject(Fault(path="/evaluationExpectations", status=403))
    if obstacle.startswith("expectation"):
        edited = emulator.put(
            {"name": f"{APP}/evaluationExpectations/x", "updateTime": "2026-09-21T00:00:00Z"}
        )
        greeting = emulator.get(f"{APP}/evaluations/greeting")
        emulator.put(greeting | {"golden": greeting["golden"] | {"evaluationExpectations": [edited["name"]]}})
    if obstacle == "refused":
        emulator.inject(Fault(method="POST", status=429))
    if obstacle == "unread":
        emulator.inject(Fault(path="/results/(?!0{8}-)", status=403))
    done = command(emulator, "gate", "run", *RETRY, "--timeout", "0" if obstacle == "no time" else "60")
    assert_ends(done, 1, "0 of 1")
    assert (warning in done.stderr, len(started(emulator))) == (True, retries), done.stderr


def test_the_gate_waits_out_the_quota_to_start_a_run(emulator):
    emulator.inject(Fault(method="POST", status=429, times=3))
    assert_ends(command(emulator, "gate", *START, "--evaluation", "Greeting"), 0, "1 of 1")


def test_the_gates_own_run_is_retried_without_the_changelog(emulator):
    emulator.inject(Fault(path="/changelogs", status=403))
    assert (
        len(answer(emulator, "gate", *START, "--evaluation", "Warranty", "--retry-failed", "1")["retries"])
        == 1
    )


def test_breaks_and_their_fixes_are_not_flakiness():
    emulator = app_with_no_runs()
    for day, text in enumerate(["5/5", "0/5", "5/5", "0/5", "5/5", "2/5"], 10):
        plant(emulator, tally(text), f"r{day}", day=day, appVersion=f"{APP}/versions/b{day}")
    assert_ends(
        command(emulator, "gate", "latest", "--baseline", "previous", "--tolerate-flaky"), 1, "regressed"
    )


def test_a_draft_that_is_unchanged_is_retried_as_the_draft(emulator):
    plant_on(emulator, "", greeting="F")
    assert_ends(command(emulator, "gate", "run", *RETRY), 0, "passed on retry 1")
    assert "appVersion" not in started(emulator)[0]


def test_a_run_that_was_cancelled_is_not_retried(emulator):
    plant_on(emulator, "v1", fields={"state": "CANCELLED"}, greeting="F")
    assert_ends(command(emulator, "gate", "run", *RETRY), 3, "was cancelled")
    assert not started(emulator)


def tally(text):
    passed, judged = map(int, text.split("/"))
    return "aP " * passed + "aF " * (judged - passed)


@pytest.mark.parametrize(
    ("runs", "options", "code", "reason"),
    [
        ("4/5 3/5", "--baseline previous", 0, "excused as flaky: A (4/5 to 3/5 is within chance)"),
        ("4/5 5/5 4/5", "--baseline previous", 0, "5/5 to 4/5 is within chance"),
        ("4/5 3/5", "", 0, "3 of 3 judged results passed"),
        ("5/5 5/5 4/5", "--baseline previous", 1, "may be chance"),
        ("4/5 5/5 5/5 5/5 4/5", "--baseline previous", 1, "may be chance"),
        ("2/5 0/5", "--baseline previous", 1, "1 evaluation regressed"),
        ("19/20 8/20", "--baseline previous", 1, "1 evaluation regressed"),
        ("19/20 8/20 8/20", "--baseline previous", 1, "Still failing"),
        ("20/20 17/20 14/20", "--baseline previous", 1, "1 evaluation regressed"),
        ("3/5", "", 1, "3 of 5"),
        ("4/5 3/5", "--baseline previous --min-pass-rate 0.7", 1, "3 of 5"),
        ("4/5 3/5", "--baseline previous --must-pass-tag tag-a", 1, "tagged 'tag-a' failed"),
    ],
)
def test_tolerate_flaky(runs, options, code, reason):
    emulator = app_with_no_runs()
    for day, text in enumerate(runs.split(), 10):
        plant(emulator, tally(text), f"run{day}", day=day)
    arguments = ("gate", "latest", *options.split())
    assert_ends(command(emulator, *arguments, "--tolerate-flaky"), code, reason)
    assert command(emulator, *arguments).exit_code == 1


def test_a_snapshot_keeps_the_runs_that_show_flakiness(tmp_path):
    before, after = app_with_no_runs(), app_with_no_runs()
    plant(before, tally("4/5"), "older", day=18)
    plant(before, tally("5/5"), "old", day=19)
    command(before, "gate", "old", "--snapshot", tmp_path / "old.zip")
    plant(after, tally("4/5"))
    done = command(after, "gate", "run", "--baseline", tmp_path / "old.zip", "--tolerate-flaky")
    assert_ends(done, 0, "excused as flaky")
