import json
from collections import Counter
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from ces_mcp.emulator import Emulator, Fault
from ces_mcp.jobs.gate.markdown import MAX_BYTES
from tests.support.clients import run_cli
from tests.support.gating import answer, app_with_no_runs, assert_ends, plant
from tests.support.reporting import GOOD_RUN, command
from tests.support.results import golden, outcome, plant_large_run, plant_run, turn, use
from tests.support.samples import APP

ROLLING = ("--baseline", "base.zip", "--snapshot", "base.zip")


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return app_with_no_runs()


def saved_run(path="base.zip"):
    return json.loads(run_cli("summary", path, "--json").stdout)["run"].rpartition("/")[2]


def test_previous_passes_over_an_ad_hoc_run(empty):
    plant(empty, "aP bP cP", "nightly", day=18)
    plant(empty, "aP", "ad-hoc", day=19)
    plant(empty, "aP bF cP")
    assert_ends(command(empty, "gate", "run", "--baseline", "previous"), 1, "regressed since nightly: B")


@pytest.mark.parametrize("results", ["aP", "aP bF"])
def test_with_no_previous_run_nothing_is_proved(empty, results):
    plant(empty, results)
    assert_ends(command(empty, "gate", "run", "--baseline", "previous"), 3, "No earlier run")


@pytest.mark.parametrize(
    ("results", "flags", "code"),
    [
        ("aP", (), 0),
        ("aF", (), 1),
        ("aP", ("--require-same-tests",), 3),
        ("aF", ("--require-same-tests",), 1),
    ],
)
def test_every_output_counts_the_tests_that_were_not_run(empty, tmp_path, results, flags, code):
    plant(empty, "aP bP cP", "old", day=19)
    plant(empty, results)
    arguments = ("gate", "run", "--baseline", "old", *flags)
    done = command(empty, *arguments, "--junit", "j", "--markdown", "m", "--html", "h")
    printed = command(empty, *arguments, "--json").stdout
    assert (done.exit_code, json.loads(printed)["notRun"]) == (code, ["B", "C"])
    for text in (done.stdout, printed, *((tmp_path / name).read_text() for name in "jmh")):
        assert "2 of the baseline's 3 evaluations were not run" in text.replace("&#39;", "'")
    assert "2 evaluations of the baseline: B, C." in (tmp_path / "m").read_text().partition("<details>")[0]


def test_the_same_tests_and_more_are_enough(empty):
    plant(empty, "aP", "old", day=19)
    plant(empty, "aP bP")
    assert_ends(command(empty, "gate", "run", "--baseline", "old", "--require-same-tests"), 0, "left out")


def test_one_file_is_the_baseline_and_moves_on_only_with_a_pass(empty, tmp_path):
    plant(empty, "aP bF", "first", day=10)
    done = command(empty, "gate", "first", *ROLLING)
    assert_ends(done, 1, "all must pass")
    assert "no baseline at base.zip yet" in done.stderr
    assert not list(tmp_path.iterdir())

    runs = [("aP bP", 0, "run11"), ("aP bF", 1, "run11"), ("aP bE", 3, "run11"), ("aP bP cP", 0, "run14")]
    for day, (results, code, kept) in enumerate(runs, 11):
        plant(empty, results, f"run{day}", day=day)
        done = command(empty, "gate", "latest", *ROLLING)
        assert (done.exit_code, saved_run()) == (code, kept)
        assert ("base.zip was not written" in done.stderr) == bool(code)
    assert [path.name for path in tmp_path.iterdir()] == ["base.zip"]


@pytest.mark.parametrize(("state", "code", "kept"), [("COMPLETED", 1, "run"), ("RUNNING", 3, "old")])
def test_a_failed_run_is_saved_elsewhere_but_a_part_of_one_is_not(empty, state, code, kept):
    plant(empty, "aP", "old", day=19)
    command(empty, "gate", "old", "--snapshot", "base.zip")
    plant(empty, "aF", state=state)
    done = command(empty, "gate", "run", "--snapshot", "base.zip", "--timeout", "0")
    assert (done.exit_code, saved_run()) == (code, kept)


def test_a_snapshot_outlasts_a_push_that_deletes_runs_and_renews_ids(empty):
    plant(empty, "aP bP", "old", day=19)
    command(empty, "gate", "old", *ROLLING)
    pushed = Emulator(sample=False, run_seconds=0)
    for id_, name in zip("xy", "AB", strict=True):
        pushed.put({"name": f"{APP}/evaluations/{id_}", "displayName": name})
    plant(pushed, "xP yF")
    assert_ends(
        command(pushed, "gate", "run", *ROLLING, "--require-same-tests"), 1, "regressed since old: B."
    )


@pytest.mark.parametrize("flags", [(), ("--redact",)])
@pytest.mark.parametrize(
    ("other", "code", "reason"),
    [("Refund 33334444", 1, "1 evaluation regressed"), ("Case 33334444", 1, "New and failing")],
)
def test_masked_names_are_matched_only_where_they_can_be_told_apart(empty, flags, other, code, reason):
    pushed = Emulator(sample=False, run_seconds=0)
    # The second app lists them the other way round, so their masks get other numbers.
    for app, ids in ((empty, "abc"), (pushed, "yxz")):
        for id_, name in sorted(zip(ids, ("Case 11112222", other, "Plain"), strict=True)):
            app.put({"name": f"{APP}/evaluations/{id_}", "displayName": name})
    plant(empty, "aP bF cP", "old", day=19)
    command(empty, "snapshot", "old", "--redact", "-o", "base.zip")
    plant(pushed, "xP yF zP")
    assert_ends(command(pushed, "gate", "run", "--baseline", "base.zip", *flags), code, reason)


@pytest.mark.parametrize(
    ("results", "flags", "code", "reason"),
    [("bP cP", ("--require-same-tests",), 3, "not run"), ("bF cP", (), 1, "New and failing")],
)
def test_masked_names_that_are_alike_in_the_app_pair_no_tests(empty, results, flags, code, reason):
    for id_, name in (("a", "Order 11112222"), ("b", "Order 33334444")):
        empty.put({"name": f"{APP}/evaluations/{id_}", "displayName": name})
    plant(empty, "aP cP", "old", day=19)
    command(empty, "snapshot", "old", "--redact", "-o", "base.zip")
    plant(empty, results)
    assert_ends(command(empty, "gate", "run", "--baseline", "base.zip", *flags), code, reason)


@pytest.mark.parametrize("unreadable", ["/evaluations$", "/changelogs"])
def test_the_gate_keeps_a_complete_snapshot_in_place_of_an_incomplete_one(empty, unreadable):
    plant(empty, "aP bP", "old", day=19)
    plant(empty, "aP bP")
    command(empty, "snapshot", "old", "-o", "base.zip")
    empty.inject(Fault(path=unreadable, status=403))
    done = command(empty, "gate", "run", "--baseline", "base.zip", "--snapshot", "base.zip")
    assert (done.exit_code, saved_run(), "Wrote" in done.stderr) == (0, "old", False)
    assert "base.zip was not written: it is a complete snapshot" in done.stderr


def test_a_tag_is_masked_when_the_run_is_a_redacted_snapshot(empty):
    plant(empty, "aP")
    command(empty, "snapshot", "run", "--redact", "-o", "run.zip")
    done = command(empty, "gate", "run.zip", "--redact", "--must-pass-tag", "jo@example.com")
    assert ("the tag '[email]'" in done.output, "jo@" in done.output) == (True, False)


@pytest.mark.parametrize(("results", "code"), [("aP bF", 0), ("aF bP", 1)])
def test_a_tag_that_is_masked_still_has_to_pass(empty, results, code):
    for id_, tag in (("a", "BUG-20481234"), ("b", "BUG-20485678")):
        empty.put(empty.get(f"{APP}/evaluations/{id_}") | {"tags": [tag]})
    plant(empty, results)
    done = command(empty, "gate", "run", "--redact", "--must-pass-tag", "BUG-20481234")
    assert (done.exit_code, "2048" in done.output) == (code, False)
    command(empty, "snapshot", "run", "--redact", "-o", "run.zip")
    assert run_cli("gate", "run.zip", "--redact", "--must-pass-tag", "BUG-20485678").exit_code == 3


@pytest.mark.parametrize(
    "arguments",
    [
        "gate run --baseline base.zip --markdown ./base.zip",
        "gate base.zip --junit base.zip",
        "gate base.zip --snapshot base.zip --redact",
        "report base.zip -o base.zip",
        "snapshot base.zip -o base.zip --redact",
        "report run --baseline base.zip -o base.zip",
    ],
)
def test_no_output_takes_the_place_of_a_snapshot_that_is_read(empty, arguments):
    plant(empty, "aP", "old", day=19)
    plant(empty, "aP")
    command(empty, "snapshot", "old", "-o", "base.zip")
    assert_ends(command(empty, *arguments.split()), 2, "it is the snapshot that is being read")
    assert saved_run() == "old"


def test_the_gates_snapshot_gives_the_same_answers_as_any_other(emulator, tmp_path):
    command(emulator, "snapshot", "latest", "-o", tmp_path / "plain.zip")
    command(emulator, "gate", "latest", "--baseline", GOOD_RUN, "--snapshot", tmp_path / "gate.zip")
    for question in ("diagnose", "latency"):
        plain, gate = (run_cli(question, tmp_path / name, "--json") for name in ("plain.zip", "gate.zip"))
        assert (gate.exit_code, gate.stdout) == (0, plain.stdout)


@pytest.mark.parametrize("page", [(), ("--html", "h")])
def test_a_snapshot_does_not_read_the_run_twice(emulator, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    plant_large_run(emulator, 250, 20, evaluations=50)

    def reads(*arguments):
        emulator.requests.clear()
        command(emulator, *arguments)
        return Counter(
            r.path for r in emulator.requests if "/results" in r.path or "/conversations/" in r.path
        )

    by_the_gate = reads("gate", "large", "--snapshot", "s.zip", *page)
    assert by_the_gate == reads("snapshot", "large", "-o", "s.zip")
    assert {count for path, count in by_the_gate.items() if "/conversations/" in path} == {1}


@pytest.mark.parametrize("comment", [False, True])
def test_only_the_comment_pays_for_a_diagnosis(emulator, tmp_path, comment):
    command(
        emulator,
        "gate",
        "latest",
        "--junit",
        tmp_path / "j",
        *(("--markdown", tmp_path / "m") if comment else ()),
    )
    assert any(request.path.endswith("/changelogs") for request in emulator.requests) is comment


def test_the_comment_leads_with_the_headline_and_each_new_problems_suspect(emulator, tmp_path):
    command(emulator, "gate", "latest", "--baseline", "previous", "--markdown", tmp_path / "m")
    shown, _, details = (tmp_path / "m").read_text().partition("<details>")
    headline = json.loads(command(emulator, "diagnose", "--json").stdout)["headline"]
    assert shown.startswith("## Failed: Nightly 2026-09-18\n")
    assert f"\n{headline}\n" in shown
    (row,) = (line for line in shown.splitlines() if line.startswith("| Stock check, turn 2 |"))
    assert all(
        part in row
        for part in (
            "expected 'M', got 'medium'",
            "Likely: tools/check_stock/python_function/python_code.py:2,",
            "S, M or L",
        )
    )
    assert "| Find a gift | 4/5 | No |" in shown
    assert ("QUOTA_EXHAUSTED" in shown, "QUOTA_EXHAUSTED" in details) == (False, True)


def test_a_comment_that_passes_with_failures_says_why(empty, tmp_path):
    plant(empty, "aP bF", "old", day=19)
    plant(empty, "aP bF cP")
    assert command(empty, "gate", "run", "--baseline", "old", "--markdown", "m").exit_code == 0
    shown = (tmp_path / "m").read_text().partition("<details>")[0]
    assert (
        "- ✓ None of 2 evaluations regressed since old.\n- • Still failing, as in the baseline: B.\n" in shown
    )


def test_warnings_reach_the_comment_and_junit(empty, tmp_path):
    plant(empty, "aP", "old", day=19, goldenRunMethod="NAIVE")
    plant(empty, "aP")
    empty.inject(Fault(path="/changelogs", status=403))
    done = command(empty, "gate", "run", "--baseline", "old", "--junit", "j", "--markdown", "m")
    shown = (tmp_path / "m").read_text().partition("<details>")[0]
    for text in (done.stderr, shown, ElementTree.parse(tmp_path / "j").findtext(".//system-err")):
        assert "The replay method differs" in text
        assert "Could not read the changelog" in text


def test_the_comment_fits_however_much_failed(empty, tmp_path):
    """Each of these characters takes three bytes, or two once it is escaped."""
    words = "語*" * 200
    ids = [f"e{number}" for number in range(150)]
    for id_ in ids:
        empty.put({"name": f"{APP}/evaluations/{id_}", "displayName": id_ + words})

    def failure(number):
        tool = f"t{number % 30}{words}"
        return golden(
            turn(outcome("FAIL", {"toolCall": use(tool, q=words)}, observedToolCall=use(tool, q=f"x{words}")))
        )

    plant_run(empty, "old", [(id_, golden(status="PASS")) for id_ in ids], day=19)
    plant_run(empty, "run", [(id_, failure(number)) for number, id_ in enumerate(ids)])
    command(empty, "gate", "run", "--baseline", "old", "--markdown", "m")
    comment = (tmp_path / "m").read_text()
    assert MAX_BYTES // 3 < len(comment.encode()) <= MAX_BYTES < 65_536
    assert all(part in comment for part in ("150 evaluations regressed", "And 22 more.", "</details>\n"))


@pytest.mark.parametrize("baseline", [("--baseline", "old"), ("--baseline", "previous"), ROLLING])
def test_a_broken_test_does_not_pass_by_a_new_name(empty, baseline):
    plant(empty, "aP bP", "old", day=19)
    command(empty, "gate", "old", *ROLLING)
    plant(empty, "aP cF")
    assert_ends(command(empty, "gate", "run", *baseline), 1, "New and failing: C.")
    assert saved_run() == "old"


@pytest.mark.parametrize(("results", "code"), [("aF bF", 1), ("aP aF bP", 1), ("aP bP", 0)])
def test_against_the_previous_run_a_regression_stays_one_until_it_is_fixed(empty, results, code):
    plant(empty, "aP aP bP", "good", day=18)
    plant(empty, "aP aF bF", "bad", day=19)
    plant(empty, results)
    assert [command(empty, "gate", run, "--baseline", "previous").exit_code for run in ("bad", "run")] == [
        1,
        code,
    ]


@pytest.mark.parametrize(
    ("flags", "code"),
    [(ROLLING, 1), ((*ROLLING, "--min-pass-rate", "0.5"), 0), (("--baseline", "base.zip"), 0)],
)
def test_a_failure_in_the_file_is_an_excuse_only_if_someone_vouches_for_it(empty, flags, code):
    plant(empty, "aP bF", "old", day=19)
    command(empty, "snapshot", "old", "-o", "base.zip")
    plant(empty, "aP bF")
    assert_ends(command(empty, "gate", "run", *flags), code, "Still failing")


def test_a_narrower_run_passes_without_a_tick_for_the_rest_and_leaves_the_baseline(empty, tmp_path):
    plant(empty, "aP bP cP", "all", day=18)
    plant(empty, "aP", "one", day=19)
    plant(empty, "aP bF cF")
    command(empty, "gate", "all", *ROLLING)
    done = command(empty, "gate", "one", *ROLLING, "--markdown", "m", "--junit", "j")
    assert (done.exit_code, saved_run()) == (0, "all")
    assert "it is the baseline, and this run lacks 2 evaluations that the suite still has" in done.stderr
    assert not [line for line in (tmp_path / "m").read_text().splitlines() if "✓" in line and "B, C" in line]
    assert ElementTree.parse(tmp_path / "j").find(".//*[@name='Same tests']/skipped") is not None
    assert_ends(command(empty, "gate", "run", *ROLLING), 1, "2 evaluations regressed since all")


@pytest.mark.parametrize("how", ["deleted", "taken out of the dataset"])
def test_a_test_that_left_the_suite_is_listed_and_the_baseline_moves_on(empty, how):
    dataset = {} if how == "deleted" else {"evaluationDataset": f"{APP}/evaluationDatasets/d"}
    plant(empty, "aP bP", "old", day=19, **dataset)
    command(empty, "gate", "old", *ROLLING)
    if how == "deleted":
        empty.state.store.discard(f"{APP}/evaluations/b")
    plant(empty, "aP", **dataset)
    found = answer(empty, "gate", "run", *ROLLING)
    assert (found["edited"], saved_run()) == (
        [{"name": "B", "loosened": True, "remark": "It left the suite."}],
        "run",
    )


def test_a_run_of_an_older_version_does_not_take_the_baselines_place(empty):
    plant(empty, "aP", "new", day=19, appVersion=f"{APP}/versions/v2")
    plant(empty, "aP", appVersion=f"{APP}/versions/v1")
    assert [command(empty, "gate", run, *ROLLING).exit_code for run in ("new", "run")] == [0, 0]
    assert saved_run() == "new"


@pytest.mark.parametrize(("results", "code"), [("aP bP", 3), ("aP bF", 1)])
@pytest.mark.parametrize("config", [{"evaluationChannel": "AUDIO"}, {"toolCallBehaviour": "FAKE"}])
def test_a_baseline_of_another_setup_is_not_compared_or_replaced(empty, config, results, code):
    plant(empty, "aP bF", "old", day=19)
    command(empty, "snapshot", "old", "-o", "base.zip")
    plant(empty, results, config=config)
    assert_ends(command(empty, "gate", "run", *ROLLING, "--min-pass-rate", "0"), code, "cannot be compared")
    assert saved_run() == "old"
    assert_ends(command(empty, "gate", "run", "--baseline", "previous"), 3, "No earlier run")


def test_a_gap_in_the_baseline_does_not_make_the_snapshot_of_the_run_incomplete(emulator, tmp_path):
    """The first list of runs is the search for the baseline's retries."""
    emulator.inject(Fault(path="/evaluationRuns$", status=403, times=1))
    baseline, run = (
        next(
            r["name"]
            for r in emulator.state.store.members(f"{APP}/evaluationRuns")
            if day in r["displayName"]
        )
        for day in ("2026-09-17", "2026-09-18")
    )
    found = answer(emulator, "gate", run, "--baseline", baseline, "--snapshot", tmp_path / "run.zip")
    assert [line.partition(":")[0] for line in found["_warnings"]] == [
        "Could not read the baseline's retries"
    ]
    with ZipFile(tmp_path / "run.zip") as saved:
        assert json.loads(saved.read("manifest.json"))["complete"]


@pytest.mark.parametrize("rules", [(), ("--tolerate-flaky", "--max-p90=2", "--min-coverage=0.5")])
def test_the_files_that_are_asked_for_do_not_move_the_verdict(emulator, tmp_path, rules):
    def verdict(*outputs):
        found = answer(emulator, "gate", "latest", "--baseline", "previous", *rules, *outputs)
        return {key: value for key, value in found.items() if key not in ("diagnosis", "snapshot")}

    alone = verdict()
    for option in ("--junit", "--markdown", "--html", "--snapshot"):
        assert verdict(option, tmp_path / option[2:]) == alone, option
