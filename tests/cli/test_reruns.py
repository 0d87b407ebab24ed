"""A run that repeats another has its set-up. Above all, fake tools never become real ones."""

import json

import pytest

from ces_mcp.emulator import Emulator, Fault
from ces_mcp.emulator.proto import timestamp
from tests.support.gating import START, answer, app_with_no_runs, assert_ends, plant, start, started, tag
from tests.support.reporting import ERRORED, command
from tests.support.results import plant_run
from tests.support.samples import APP

FAKE = {"toolCallBehaviour": "FAKE"}
STOCK = (*START, "--evaluation", "Stock check")
RERUNS = {
    "retry": ("gate", "latest", "--allow-write", "--retry-failed", "1"),
    "bisect": ("bisect", "Stock check", "--allow-write"),
    "failedIn": ("call", "run_evaluation", "--allow-write", "--args", json.dumps({"failedIn": "latest"})),
    "live baseline": ("gate", *STOCK, "--baseline", "latest"),
    "previous": ("gate", *STOCK, "--baseline", "previous"),
    "file": ("gate", *STOCK, "--baseline", "base.zip"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def set_default(emulator, goldens, scenarios=None, *, logged=True):
    """Nobody has seen whether Google logs an edit to these settings."""
    old, now = emulator.get(APP), timestamp(emulator.state.now())
    behaviours = {
        "goldenEvaluationToolCallBehaviour": goldens,
        "scenarioEvaluationToolCallBehaviour": scenarios or goldens,
    }
    new = emulator.put(
        old | {"evaluationSettings": old["evaluationSettings"] | behaviours, "updateTime": now}
    )
    if logged:
        entry = {
            "name": f"{APP}/changelogs/{emulator.state.new_id()}",
            "resource": APP,
            "resourceType": "App",
        }
        emulator.put(
            entry | {"action": "Update", "createTime": now, "originalResource": old, "newResource": new}
        )


def first_run(emulator, *evaluations, **request):
    start(emulator, evaluations=list(evaluations) or ["stock-check"], appVersion="v2", **request)
    command(emulator, "snapshot", "latest", "-o", "base.zip")


def tools_of(emulator, *arguments):
    """The tool behaviours that the command's runs asked for, and how it ended."""
    emulator.requests.clear()
    done = command(emulator, *arguments)
    return {body.get("config", {}).get("toolCallBehaviour") for body in started(emulator)}, done


@pytest.mark.parametrize("rerun", RERUNS)
@pytest.mark.parametrize("source", ["the run", "a default", "a default that was not logged"])
def test_fakes_stay_fake(emulator, rerun, source):
    if source == "the run":
        first_run(emulator, config=FAKE)
    else:
        set_default(emulator, "FAKE", logged=source == "a default")
        first_run(emulator)
        set_default(emulator, "REAL", logged=source == "a default")
    assert tools_of(emulator, *RERUNS[rerun])[0] == {"FAKE"}


@pytest.mark.parametrize("rerun", sorted(RERUNS.keys() - {"file"}))
def test_tools_that_cannot_be_told_are_refused(emulator, rerun):
    first_run(emulator)
    set_default(emulator, "REAL")
    emulator.inject(Fault(path="/changelogs", status=403))
    asked, done = tools_of(emulator, *RERUNS[rerun])
    assert (asked, bool(done.exit_code), "cannot be told" in done.stderr) == (set(), True, True)
    if rerun not in ("retry", "failedIn"):
        assert tools_of(emulator, *RERUNS[rerun], "--tool-calls", "fake")[0] == {"FAKE"}


def test_a_trace_is_sought_in_the_conversation_if_the_result_has_none(emulator):
    set_default(emulator, "FAKE", logged=False)
    run = start(emulator, evaluations=["stock-check"], appVersion="v2")
    command(emulator, "summary", run)
    for result in map(emulator.get, emulator.get(run)["evaluationResults"]):
        emulator.put({key: value for key, value in result.items() if key != "rootSpan"})
    set_default(emulator, "REAL", logged=False)
    assert tools_of(emulator, *RERUNS["retry"])[0] == {"FAKE"}


@pytest.mark.parametrize(("now", "asked"), [(("FAKE", "REAL"), {None}), (("REAL", "REAL"), set())])
def test_defaults_that_differ_by_kind_are_repeated_only_while_they_stand(emulator, now, asked):
    set_default(emulator, "FAKE", "REAL")
    first_run(emulator, "stock-check", "ask-for-a-person")
    set_default(emulator, *now)
    assert tools_of(emulator, *RERUNS["retry"])[0] == asked


@pytest.mark.parametrize("rerun", RERUNS)
def test_no_rerun_overrules_a_default_that_has_become_fake(emulator, rerun):
    first_run(emulator)
    set_default(emulator, "FAKE")
    asked, done = tools_of(emulator, *RERUNS[rerun])
    assert (asked, "were REAL, and the app's default is FAKE" in done.stderr) == (set(), True)


@pytest.mark.parametrize("goldens", ["REAL", "FAKE"])
@pytest.mark.parametrize("named", [False, True])
def test_a_first_scenario_has_its_own_default_and_is_compared_all_the_same(emulator, goldens, named):
    set_default(emulator, goldens, "FAKE" if goldens == "REAL" else "REAL")
    rolling = ("gate", *START, "--baseline", "base.zip", "--snapshot", "base.zip", "--evaluation")
    command(emulator, *rolling, "Greeting", *(("--tool-calls", goldens.lower()) if named else ()))
    asked, done = tools_of(emulator, *rolling, "Greeting,Ask for a person")
    assert (asked, done.exit_code) == ({"FAKE" if named and goldens == "FAKE" else None}, 0), done.output


def test_bisect_keeps_to_the_fakes_of_newer_runs_that_only_errored(emulator):
    plant_run(emulator, "errored", [("stock-check", ERRORED)], config=FAKE)
    assert tools_of(emulator, *RERUNS["bisect"])[0] == {"FAKE"}


@pytest.mark.parametrize("ran", [{}, {"state": "ERROR"}])
@pytest.mark.parametrize(
    "rerun",
    [
        ("bisect", "Hi", "--good", "v1", "--bad", "v2", "--allow-write"),
        ("gate", *START, "--evaluation", "Hi", "--baseline", "previous"),
    ],
)
def test_runs_that_only_errored_hand_on_their_fakes(rerun, ran):
    emulator = Emulator(sample=False, run_seconds=0)
    emulator.put({"name": f"{APP}/evaluations/a", "displayName": "Hi"})
    plant(emulator, "" if ran else "aE", config=FAKE, evaluations=[f"{APP}/evaluations/a"], **ran)
    assert tools_of(emulator, *rerun)[0] == {"FAKE"}


def test_the_gate_takes_the_baselines_whole_setup_but_not_its_repeats(emulator):
    selection = (*START, "--evaluation", "Ask for a person", "--app-version", "v1")
    options = (
        "--channel",
        "audio",
        "--tool-calls",
        "fake",
        "--persona",
        "Hurried,chatty",
        "--run-count",
        "1",
    )
    assert_ends(command(emulator, "gate", *selection, *options, "--snapshot", "base.zip"), 0, "2 of 2")
    done = command(emulator, "gate", *selection, "--baseline", "base.zip")
    assert_ends(done, 0, "None of 1 evaluation regressed")
    assert "audio, fake tools, stable replay, as chatty, hurried" in done.stderr
    first, second = started(emulator)
    assert first["config"] == second["config"] == FAKE | {"evaluationChannel": "AUDIO"}
    assert (first["personaRunConfigs"], "runCount" in second) == (second["personaRunConfigs"], False)
    command(emulator, "gate", *selection, "--baseline", "base.zip", "--run-count", "2")
    assert [each["taskCount"] for each in started(emulator)[2]["personaRunConfigs"]] == [2, 2]


@pytest.mark.parametrize("baseline", ["base.zip", "previous"])
def test_another_channel_does_not_make_the_tools_real(emulator, baseline):
    set_default(emulator, "FAKE", logged=False)
    first_run(emulator)
    set_default(emulator, "REAL", logged=False)
    assert tools_of(emulator, "gate", *STOCK, "--baseline", baseline, "--channel", "audio")[0] == {"FAKE"}


@pytest.mark.parametrize(
    ("runs", "asked"),
    [
        ([("v2", FAKE), ("v2", FAKE), ("v2", {})], [FAKE]),
        ([("v2", FAKE), ("v2", {})], [FAKE]),
        ([("v2", {}), ("v2", {}), ("v1", FAKE)], [None]),
        ([("v2", {}), ("v2", {}), ("v2", {"evaluationChannel": "AUDIO"})], [None]),
        ([("v2", {}), ("v2", {}), ("v2", FAKE)], []),
    ],
)
def test_a_colleagues_odd_run_does_not_change_the_setup_of_a_nightly_job(runs, asked):
    emulator = app_with_no_runs()
    for day, (version, config) in enumerate(runs, 20):
        # A test was added just before the last run.
        results = "aP bP cP" if day == 19 + len(runs) else "aP bP"
        plant(emulator, results, f"r{day}", day=day, appVersion=f"{APP}/versions/{version}", config=config)
    command(emulator, "gate", *START, "--evaluation", "A,B,C", "--baseline", "previous")
    assert [body.get("config") for body in started(emulator)] == asked


def test_a_default_of_fakes_and_a_run_that_names_them_are_one_setup(emulator):
    set_default(emulator, "FAKE")
    rolling = ("gate", *START, "--evaluation", "Greeting", "--baseline", "base.zip", "--snapshot", "base.zip")
    assert [command(emulator, *rolling).exit_code for _ in range(2)] == [0, 0]
    history = answer(emulator, "history", "Greeting")
    assert [(len(each["runs"]), each["setup"]) for each in (history, *history["otherSetups"])] == [
        (4, "text, real tools, stable replay"),
        (2, "text, fake tools, stable replay"),
    ]


def test_a_released_snapshot_is_a_baseline_for_a_new_run(emulator, request):
    old = request.config.rootpath / "tests/released/snapshot-v1.zip"
    asked, done = tools_of(emulator, "gate", *START, "--evaluation", "Greeting", "--baseline", old)
    assert (asked, done.exit_code) == ({None}, 0), done.output


def test_bisect_takes_a_channel_and_tools(emulator):
    found = answer(emulator, *RERUNS["bisect"], "--channel", "audio", "--tool-calls", "fake")
    assert found["outcome"] == "found"
    assert all(body["config"] == FAKE | {"evaluationChannel": "AUDIO"} for body in started(emulator))


def test_bisect_does_not_blame_the_outside_for_a_version_that_never_passed_in_this_setup(emulator):
    tag(emulator, "stock-check", golden=emulator.get(f"{APP}/evaluations/invoice-copy")["golden"])
    found = answer(emulator, *RERUNS["bisect"], "--tool-calls", "fake")
    assert (found["outcome"], "passed only with another set-up" in found["reason"]) == ("inconclusive", True)


def test_bisect_goes_by_the_order_of_the_versions_and_not_of_the_runs(emulator):
    start(emulator, evaluations=["invoice-copy", "stock-check"], appVersion="v1")
    trials = answer(emulator, *RERUNS["bisect"])["trials"]
    assert [trial["version"]["displayName"] for trial in trials[:2]] == ["v1", "v2"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("gate --start --allow-write --tag smoke --channel voice", "--channel"),
        ("gate --start --allow-write --tag smoke --tool-calls mock", "--tool-calls"),
        ("gate --start --allow-write --tag smoke --persona Huried", "No persona in"),
        ("gate latest --tool-calls fake", "--tool-calls has no effect without --start"),
        ("bisect stock-check --allow-write --tool-calls mock", "'mock' is not one of 'real', 'fake'"),
    ],
)
def test_a_wrong_setup_starts_nothing(emulator, arguments, reason):
    assert_ends(command(emulator, *arguments.split()), 2, reason)
    assert not started(emulator)


def test_a_retry_and_a_trial_are_run_even_where_the_app_copies_results(emulator):
    app, copying = (
        emulator.get(APP),
        {"evaluationRunCachingSettings": {"runCachingMode": "SKIP_IF_UNCHANGED"}},
    )
    gift = (*START, "--evaluation", "Find a gift", "--app-version", "v1", "--run-count", "1")
    assert command(emulator, "gate", *gift).exit_code == 1
    emulator.put(app | {"evaluationSettings": app["evaluationSettings"] | copying})
    assert command(emulator, "gate", *gift).exit_code == 1
    assert_ends(command(emulator, "gate", *gift, "--retry-failed", "2"), 0, "passed on retry")
    emulator.requests.clear()
    command(emulator, *RERUNS["bisect"])
    assert {body["evaluationRunCachingSettings"]["runCachingMode"] for body in started(emulator)} == {
        "FORCE_RUN"
    }
