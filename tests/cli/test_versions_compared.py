"""A side of `compare` or a baseline that is a version, the draft or a deployment, and `compare --start`."""

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import run_cli
from tests.support.gating import START, answer, app_with_no_runs, assert_ends, plant, start, started, tag
from tests.support.reporting import GOOD_RUN, command
from tests.support.samples import APP

VOICE = {"config": {"evaluationChannel": "AUDIO"}}
FAKES = {"config": {"toolCallBehaviour": "FAKE"}}


def app_with(*runs):
    """Each run is a version or `draft`, then results in shorthand, and perhaps more fields. They begin on the 20th."""
    emulator = app_with_no_runs()
    for day, (version, results, *more) in enumerate(runs, 20):
        on = {} if version == "draft" else {"appVersion": f"{APP}/versions/{version}"}
        plant(emulator, results, f"r{day}", day=day, **on, **(more[0] if more else {}))
    return emulator


def sides(emulator, *words):
    found = answer(emulator, "compare", *words)
    return [(found[side]["passed"], found[side].get("pooledRuns")) for side in ("baseline", "candidate")]


def edit(emulator, day, *, is_logged=True):
    old = emulator.get(emulator.get(APP)["rootAgent"])
    time = f"2026-09-{day}T12:00:00Z"
    new = emulator.put(old | {"instruction": f"Edited on {day}.", "updateTime": time})
    if is_logged:
        entry = {
            "name": f"{APP}/changelogs/{day}",
            "resource": old["name"],
            "action": "Update",
            "createTime": time,
        }
        emulator.put(entry | {"originalResource": old, "newResource": new})


def deploy(emulator, version, **fields):
    served = {"appVersion": f"{APP}/versions/{version}"} if version else {}
    emulator.put({"name": f"{APP}/deployments/d-1", "displayName": "Live"} | served | fields)


@pytest.mark.parametrize(
    "words",
    [
        ("v1", "v2"),
        ("v2",),
        ("deployment:Phone", "draft"),
        ("deployment:phone", "DEPLOYMENT:website"),
        (f"{APP}/deployments/phone", f"{APP}/versions/-"),
        ("versions/v1", "versions/latest"),
    ],
)
def test_the_samples_new_version_is_worse(emulator, words):
    found = answer(emulator, "compare", *words)
    assert (found["verdict"], found["pairedCount"], len(found["broke"])) == ("WORSE", 16, 10)
    assert (found["baseline"]["passed"], found["baseline"]["pooledRuns"]) == ("75/83", 3)
    assert len(found["changes"]) == 14
    assert not {"warnings", "_warnings", "lacking"} & set(found)


def test_pooling_reads_no_result_of_the_older_runs():
    emulator = app_with(*[("v1", "aP bP")] * 5, ("v2", "aP bF"))
    assert sides(emulator, "v1", "v2") == [("10/10", 5), ("1/2", 1)]
    assert not [each.path for each in emulator.requests if each.path[-3:] in ("r20", "r21", "r22", "r23")]


def test_runs_of_parts_of_the_suite_add_up():
    emulator = app_with(("v1", "aP bP"), ("v1", "cP"), ("v2", "aF"), ("v2", "bP cF"))
    found = answer(emulator, "compare", "v1", "v2")
    assert [(each["evaluation"], each["cause"]) for each in found["regressed"]] == [
        ("A", "response_mismatch"),
        ("C", "response_mismatch"),
    ]
    assert (found["pairedCount"], found["complete"]) == (3, True)


def test_only_completed_runs_of_one_setup_are_pooled():
    emulator = app_with(
        ("v1", "aP bP"),
        ("v1", "aF", VOICE),
        ("v1", "aF bF", FAKES),
        ("v1", "aF bF", {"state": "CANCELLED"}),
        ("v1", "aF", {"displayName": "Bisect: A"}),
        ("v2", "aP bP"),
        ("v2", "aP", VOICE),
    )
    assert sides(emulator, "v1", "v2") == [("2/2", 1), ("2/2", 1)]
    assert sides(emulator, "v1", "v2", "--channel", "audio") == [("0/1", 1), ("1/1", 1)]
    assert sides(emulator, "v1", "r26") == [("0/1", 1), ("1/1", None)]
    assert_ends(
        command(emulator, "compare", "v1", "v2", "--tool-calls", "fake"), 2, "v2 has no completed run with"
    )


@pytest.mark.parametrize("name", ["Again", "Retry 1 of run r20"])
def test_a_second_chance_for_the_failures_does_not_flatter_a_side(name):
    emulator = app_with(("v1", "aP bF cF"), ("v1", "bP cP", {"displayName": name}), ("v2", "aP bF cF"))
    assert answer(emulator, "compare", "v1", "v2")["change"] == 0


def test_but_a_rerun_counts_for_what_had_only_errored():
    assert sides(app_with(("v1", "aP bE"), ("v1", "bP"), ("v2", "aP bP")), "v1", "v2")[0] == ("2/2", 2)


def test_runs_from_before_a_test_was_edited_do_not_count_for_it():
    emulator = app_with(("v1", "aF bP"), ("v1", "aP bP"), ("v2", "aP bP"))
    tag(emulator, "a", updateTime="2026-09-20T12:00:00Z")
    assert sides(emulator, "v1", "v2")[0] == ("3/3", 2)


def test_whether_a_test_was_edited_goes_by_its_own_newest_run():
    emulator = app_with(("v1", "aF"), ("v1", "bP cP"), ("v2", "aP bP cP"))
    tag(emulator, "a", updateTime="2026-09-20T12:00:00Z")
    found = answer(emulator, "compare", "v1", "v2")
    assert (found["edited"], found["pairedCount"], found["change"]) == (["A"], 2, 0)


def test_results_that_the_app_may_have_copied_count_once():
    emulator = app_with(*[("v1", "aP")] * 4, *[("v2", "aF")] * 4)
    assert answer(emulator, "compare", "v1", "v2")["verdict"] == "WORSE"
    caching = {"evaluationRunCachingSettings": {"runCachingMode": "SKIP_IF_UNCHANGED"}}
    emulator.put(emulator.get(APP) | {"evaluationSettings": caching})
    assert answer(emulator, "compare", "v1", "v2")["verdict"] == "UNCLEAR"


@pytest.mark.parametrize("is_logged", [True, False])
def test_the_draft_is_its_runs_since_the_last_edit(is_logged):
    emulator = app_with(("v2", "aF"), ("draft", "aF"), ("draft", "aP"), ("draft", "aP"))
    edit(emulator, 21, is_logged=is_logged)
    assert sides(emulator, "v2", "draft")[1] == ("2/2", 2)
    assert sides(emulator, "v2", "draft")[0][0] in ("0/1", "0/2")
    edit(emulator, 23, is_logged=is_logged)
    assert_ends(command(emulator, "compare", "v2", "draft"), 2, "draft, as it is now, has no completed run")


def test_a_draft_that_was_not_edited_is_the_version(emulator):
    found = answer(emulator, "compare", "deployment:website", "draft")
    assert (found["verdict"], "change" in found) == ("UNCLEAR", False)
    assert "are one state of the app" in found["headline"]


def test_a_run_does_not_count_on_both_sides(emulator):
    assert sides(emulator, "v1", GOOD_RUN) == [("50/55", 2), ("25/28", None)]


def test_a_name_that_fits_both_means_the_run():
    emulator = app_with(("v1", "aP"), ("v1", "aF", {"displayName": "v1"}), ("v2", "aP"))
    assert [sides(emulator, name, "v2")[0] for name in ("v1", "versions/v1")] == [("0/1", None), ("1/2", 2)]


def test_a_selection_narrows_both_sides(emulator):
    for words in (("v1", "v2"), (GOOD_RUN, "latest")):
        found = answer(emulator, "compare", *words, "--tag", "returns,billing")
        assert (found["pairedCount"], sum(found["counts"].values()), found["complete"]) == (5, 5, True)


def release(state="RUNNING", **shares):
    split = [{"appVersion": f"{APP}/versions/{id_}", "trafficPercentage": n} for id_, n in shares.items()]
    return {"experimentConfig": {"versionRelease": {"state": state, "trafficAllocations": split}}}


@pytest.mark.parametrize(
    ("version", "fields", "shown"),
    [
        ("v1", release(v1=0, v2=100), "Live (v2)"),
        ("v1", release("DONE", v2=100), "Live (v1)"),
        ("-", {}, "Live (draft)"),
    ],
)
def test_a_deployment_is_what_it_serves(emulator, version, fields, shown):
    deploy(emulator, version, **fields)
    assert answer(emulator, "compare", "deployment:Live", "v2")["baseline"]["displayName"] == shown


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("Build 101", "v2"), "Build 101 has no completed run among the newest 200. `ces-mcp compare"),
        (("v2", "latest"), "besides Nightly 2026-09-18, which is the other side"),
        (("Phone", "draft"), "Did you mean 'deployment:Phone'?"),
        (("deployment:", "draft"), "Give a deployment's id"),
        (("v1", "v2", "--timeout", "5"), "--timeout has no effect"),
        (("Build 101", "Build 101", *START, "--tag", "smoke"), "The app is the same in"),
        (("v9", "v2"), "No run or version of"),
        (("deployment:Phon", "v2"), "Did you mean 'phone'?"),
        (("deployment:Live", "v2"), "splits its traffic between v1 and v2"),
        (("v1", "v2", "--start"), "needs --allow-write"),
        (("v1", "v2", "--run-count", "3"), "no effect without --start"),
        (("v1", "v2", "--tag", " , "), "A selection is empty"),
        (("v1", "v2", *START, "--tag", "smok"), "Did you mean 'smoke'?"),
        (("v1", "v2", *START, "--tag", "smoke", "--dataset", "smoke"), "either --dataset"),
        ((GOOD_RUN, "latest", *START), "make a side a version"),
        (("v1", "latest", *START, "--channel", "audio"), "has another set-up than you ask for"),
    ],
)
def test_what_cannot_be_compared_is_refused_and_starts_nothing(emulator, words, reason):
    deploy(emulator, "v1", **release(v1=90, v2=10))
    assert_ends(command(emulator, "compare", *words), 2, reason)
    assert started(emulator) == []


def test_start_runs_only_the_side_that_lacks_runs_and_only_once(emulator):
    for _ in range(2):
        found = answer(emulator, "compare", "Build 101", "v2", *START)
    (body,) = started(emulator)
    assert (body["appVersion"], len(body["evaluations"])) == (f"{APP}/versions/build-101", 16)
    assert body["evaluationRunCachingSettings"] == {"runCachingMode": "FORCE_RUN"}
    assert (found["verdict"], found["pairedCount"]) == ("WORSE", 16)


def test_is_the_edited_draft_as_good_as_production(emulator):
    edit(emulator, 25)
    found = answer(emulator, "compare", "deployment:website", "draft", *START, "--dataset", "smoke")
    (body,) = started(emulator)
    assert ("appVersion" in body, body["evaluationDataset"]) == (False, f"{APP}/evaluationDatasets/smoke")
    assert (found["verdict"], found["change"], found["pairedCount"]) == ("UNCLEAR", 0, 3)


def test_start_tops_each_side_up_to_the_repeats(emulator):
    words = ("v1", "v2", *START, "--evaluation", "Warranty", "--run-count", "5")
    assert sides(emulator, *words) == sides(emulator, *words) == [("5/5", 4), ("0/5", 2)]
    assert [body["runCount"] for body in started(emulator)] == [2, 4]


def test_start_reruns_a_test_that_was_edited(emulator):
    command(emulator, "accept", "Stock check", "--allow-write")
    found = answer(emulator, "compare", "v1", "v2", *START)
    assert [body["evaluations"] for body in started(emulator)] == [[f"{APP}/evaluations/stock-check"]] * 2
    assert "Stock check" in [each["evaluation"] for each in found["fixed"]]
    assert found["pairedCount"] == 16


@pytest.mark.parametrize("channel", [(), ("--channel", "audio")])
def test_fake_tools_stay_fake(emulator, channel):
    for run in list(emulator.state.store.members(f"{APP}/evaluationRuns")):
        emulator.put(run | FAKES)
    found = answer(emulator, "compare", "Build 101", "v2", *START, "--tag", "smoke", *channel)
    assert [body["config"]["toolCallBehaviour"] for body in started(emulator)] == ["FAKE"] * (
        1 + bool(channel)
    )
    assert found["pairedCount"] == 3
    assert found["baseline"]["setup"].startswith("audio, fake" if channel else "text, fake")


GOLDENS, SCENARIOS = {"evaluationType": "GOLDEN"}, {"evaluationType": "SCENARIO"}


def test_scenarios_with_fakes_are_not_compared_with_real_ones_beside_the_same_goldens():
    emulator = app_with(
        ("v1", "cP " * 5, SCENARIOS | FAKES),
        ("v1", "aP bP", GOLDENS),
        ("v2", "cF " * 5, SCENARIOS),
        ("v2", "aP bP", GOLDENS),
    )
    found = answer(emulator, "compare", "v1", "v2")
    assert (found["verdict"], found["pairedCount"], "broke" in found) == ("UNCLEAR", 2, False)


def test_the_setup_is_that_of_the_selected_tests():
    emulator = app_with(("v1", "aP bP"), ("v1", "cP", FAKES), ("v2", "aP bP"), ("v2", "cF", FAKES))
    assert sides(emulator, "v1", "v2", "--tag", "tag-c", *START) == [("1/1", 1), ("0/1", 1)]
    assert started(emulator) == []


def test_scenarios_that_ran_with_fakes_keep_them_beside_real_goldens(emulator):
    start(emulator, evaluations=["Find a gift"], appVersion="Build 101", **FAKES)
    start(emulator, evaluations=["Greeting"], appVersion="Build 101")
    emulator.requests.clear()
    assert answer(emulator, "compare", "Build 101", "Build 102", *START)["pairedCount"] == 2
    assert {body["config"]["toolCallBehaviour"] for body in started(emulator)} == {"FAKE"}


def test_a_test_that_last_ran_with_fakes_elsewhere_does_not_get_real_tools_unasked(emulator):
    start(emulator, evaluations=["Greeting"], appVersion="Build 104", **FAKES)
    emulator.requests.clear()
    words = ("compare", "Build 101", "v2", *START, "--tag", "smoke")
    assert_ends(command(emulator, *words), 2, "Greeting last ran with fake tools")
    assert started(emulator) == []
    assert command(emulator, *words, "--tool-calls", "real").exit_code == 0


def test_an_edited_draft_alone_is_run_as_the_state_before_it_was(emulator):
    for run in list(emulator.state.store.members(f"{APP}/evaluationRuns")):
        emulator.put(run | FAKES)
    edit(emulator, 25)
    found = answer(emulator, "compare", "draft", *START)
    assert (found["baseline"]["displayName"], found["pairedCount"]) == ("v2", 16)
    assert [body["config"] for body in started(emulator)] == [FAKES["config"]]


def test_start_spends_nothing_where_no_run_could_help(emulator):
    assert (
        answer(emulator, "compare", "deployment:website", "draft", *START, "--run-count", "5")["pairedCount"]
        == 0
    )
    plant(emulator, "aR", "stuck", state="RUNNING", appVersion=f"{APP}/versions/v2")
    assert answer(emulator, "compare", "v1", "v2", *START, "--timeout", "0")["verdict"] == "WORSE"
    assert_ends(
        command(emulator, "compare", "Build 101", "stuck", *START, "--tag", "returns"), 2, "no result for"
    )
    assert started(emulator) == []


def test_runs_that_were_judged_by_other_thresholds_are_not_pooled_and_are_missing():
    emulator = app_with(("v1", "aP"), ("v1", "aP"), ("v1", "aF"), ("v2", "aF"))
    old, time = emulator.get(APP), "2026-09-21T12:00:00Z"
    new = emulator.put(old | {"evaluationMetricsThresholds": {}, "updateTime": time})
    entry = {"name": f"{APP}/changelogs/t", "resource": APP, "resourceType": "App", "createTime": time}
    emulator.put(entry | {"action": "Update", "originalResource": old, "newResource": new})
    found = answer(emulator, "compare", "v1", "v2")
    assert (found["change"], found["baseline"]["pooledRuns"], found["baseline"]["unpooledRuns"]) == (0, 1, 2)
    command(emulator, "compare", "v1", "v2", *START, "--run-count", "3", "--timeout", "0")
    assert [body["runCount"] for body in started(emulator)] == [2, 2]


def test_two_snapshots_are_narrowed_without_the_app(emulator, tmp_path):
    files = tmp_path / "old.zip", tmp_path / "new.zip"
    for run, file in zip((GOOD_RUN, "latest"), files, strict=True):
        command(emulator, "snapshot", run, "-o", file)
    assert (
        "over 4 evaluations"
        in run_cli("compare", *files, "--tag", "returns", "--evaluation", "Greeting").stdout
    )


def test_with_no_run_on_either_side_it_must_be_told_what_to_run(emulator):
    words = ("compare", "Build 101", "Build 102", *START)
    assert_ends(command(emulator, *words), 2, "Say what to run")
    assert answer(emulator, *words, "--tag", "smoke", "--run-count", "4")["broke"] == ["Stock check"]


def test_after_a_timeout_it_waits_for_the_run_that_it_started(emulator):
    emulator.state.run_seconds = 1000
    words = ("compare", "Build 101", "v2", *START, "--timeout", "0")
    for _ in range(2):
        assert_ends(command(emulator, *words), 2, "Ask again to go on waiting")
    assert len(started(emulator)) == 1


def test_without_the_changelog_a_draft_that_it_ran_itself_still_counts(emulator):
    emulator.inject(Fault(path="/changelogs", status=403))
    assert command(emulator, "compare", "v1", "draft").exit_code == 2
    assert answer(emulator, "compare", "v1", "draft", *START)["verdict"] == "WORSE"


@pytest.mark.parametrize("baseline", ["v1", "deployment:Phone"])
def test_the_gate_and_the_report_take_the_same_names(emulator, tmp_path, baseline):
    assert_ends(
        command(emulator, "gate", "latest", "--baseline", baseline), 1, "10 evaluations regressed since"
    )
    command(emulator, "report", "--baseline", baseline, "-o", tmp_path / "r.html")
    assert "75/83 results passed on v1" in (tmp_path / "r.html").read_text()
    assert "Returns_agent" in command(emulator, "diff", baseline, "draft").stdout


def test_the_gate_starts_in_the_setup_of_the_state_or_not_at_all(emulator):
    words = ("gate", *START, "--evaluation", "Greeting", "--baseline")
    assert_ends(command(emulator, *words, "Build 101"), 2, "has no completed run")
    assert_ends(command(emulator, *words, "v1", "--channel", "audio"), 2, "with the set-up that is needed")
    assert started(emulator) == []
    start(emulator, evaluations=["Greeting"], appVersion="Build 101", **FAKES)
    assert_ends(command(emulator, *words, "Build 101"), 0, "None of 1 evaluation regressed since Build 101")
    assert started(emulator)[-1]["config"] == FAKES["config"]


@pytest.mark.parametrize(("baseline", "code"), [("v1", 0), ("v2", 1), ("draft", 1), ("deployment:Live", 1)])
def test_a_baseline_that_the_gates_own_runs_join_excuses_no_failure(baseline, code):
    emulator = app_with(("v1", "aP bF"), ("draft", "aP bF"), ("draft", "aP bF"))
    deploy(emulator, "-")
    assert command(emulator, "gate", "latest", "--baseline", baseline).exit_code == code


def test_a_run_is_not_its_own_baseline():
    assert_ends(command(app_with(("v2", "aF")), "gate", "latest", "--baseline", "v2"), 2, "no completed run")


def test_a_diff_refuses_a_name_that_a_version_shares_with_several_runs():
    emulator = app_with(*[("v1", "aP", {"displayName": "v1"})] * 2, ("v2", "aP"))
    done = command(emulator, "diff", "v1", "v2")
    assert (done.exit_code, "is the display name of 2 evaluation runs" in done.stderr) == (2, True)
    assert sides(emulator, "v1", "v2")[0] == ("2/2", 2)
