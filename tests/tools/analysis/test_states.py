"""Runs are ordered by the app's states, and compared within one set-up."""

import asyncio

import pytest

from ces_mcp import names
from ces_mcp.emulator import PLANTED_FAULTS, Fault
from tests.support.clients import connect, size
from tests.support.gating import app_with_no_runs, plant, tag
from tests.support.reporting import command
from tests.support.samples import APP

DIAGNOSE, HISTORY = "diagnose_evaluation_run", "get_evaluation_history"
ORDERS = ("as_asked", "newest_first", "oldest_first")
VOICE = {"evaluationChannel": "AUDIO", "toolCallBehaviour": "FAKE"}


def log(emulator, day, hour=9, collection="agents"):
    entry = {"name": f"{APP}/changelogs/{day}-{hour}-{collection}", "resource": f"{APP}/{collection}/x"}
    edit = {"originalResource": {"instruction": f"Before {day}."}, "newResource": {"instruction": f"{day}."}}
    emulator.put(entry | edit | {"action": "Update", "createTime": f"2026-09-{day}T{hour:02}:00:00Z"})


def drafts(outcomes, order="as_asked"):
    """Runs of the draft from the 20th on. A bar is an edit to the app."""
    emulator, day = app_with_no_runs(), 19
    emulator.quirks.changelog_order, emulator.quirks.max_page_size = order, 2
    for word in outcomes.split():
        if word == "|":
            log(emulator, day)
        else:
            day += 1
            log(emulator, day, 1, "evaluationRuns")
            at = {"changelog": f"{APP}/changelogs/{day}", "changelogCreateTime": f"2026-09-{day}T01:00:00Z"}
            plant(emulator, " ".join(f"a{letter}" for letter in word), f"r{day}", day=day, **at)
    return emulator


async def status_in(emulator):
    async with connect(emulator) as tools:
        return (await tools.call(HISTORY))["evaluations"][0]["status"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("outcomes", "status"),
    [
        ("P | F | P", "stable"),
        ("P | F | P | F", "broken"),
        ("P | F | P | F | P", "stable"),
        ("P F P", "flaky"),
        ("F | P | P F P", "flaky"),
        ("P F P | F", "broken"),
        ("PF | PP", "stable"),
    ],
)
async def test_flaky_means_passed_and_failed_on_one_state(order, outcomes, status):
    assert await status_in(drafts(outcomes, order)) == status


async def test_nor_is_it_flaky_if_the_test_changed_or_the_app_may_have():
    edited, unread = drafts("P F P"), drafts("P F P")
    tag(edited, "a", updateTime="2026-09-21T12:00:00Z")
    unread.inject(Fault(path="/changelogs", status=403))
    assert [await status_in(each) for each in (edited, unread)] == ["stable", "stable"]


async def test_a_version_and_the_draft_that_it_was_saved_from_are_one_state():
    emulator = drafts("P")
    plant(emulator, "aF", "v", day=21, appVersion=f"{APP}/versions/v2")
    plant(emulator, "aP", "last", day=22)
    assert await status_in(emulator) == "flaky"


@pytest.mark.parametrize("order", ORDERS)
async def test_a_run_of_an_old_build_makes_no_regression_flaky(emulator, order):
    emulator.quirks.changelog_order = order
    async with connect(emulator) as tools:
        await tools.call("run_evaluation", evaluationDataset="regression", appVersion="build-102")
        old = await tools.call(DIAGNOSE, full=True)
        await tools.call("run_evaluation", evaluationDataset="regression")
        found, history = await tools.call(DIAGNOSE, full=True), await tools.call(HISTORY)
    assert (old["baseline"]["appVersion"], found["baseline"]["appVersion"]) == ("v1", "v2")
    assert "(10 ongoing, 1 flaky)" in found["headline"]
    problems = {name: problem for problem in found["problems"] for name in problem["evaluations"]}
    for fault in PLANTED_FAULTS:
        problem = problems[emulator.get(f"{APP}/evaluations/{fault.evaluation_id}")["displayName"]]
        assert problem["suspects"][0]["id"] == names.id_of(fault.entry)
    assert [run["appVersion"] for run in history["runs"]] == ["v1", "v1", "v1", "Build 102", "v2", "draft"]


async def test_each_setup_has_its_own_history(emulator):
    async with connect(emulator, schemas="full") as tools:
        before = await tools.call(HISTORY, runs=4)
        await tools.call("run_evaluation", evaluationDataset="regression", appVersion="v1", config=VOICE)
        after = await tools.call(HISTORY, runs=4)
        assert "and its set-up (audio, fake tools" in await tools.error("compare_evaluation_runs")
    (other,) = after.pop("otherSetups")
    assert after == before | {"setup": "text, real tools, stable replay"}
    assert (other["setup"], len(other["runs"])) == ("audio, fake tools, stable replay", 1)
    shown = await asyncio.to_thread(command, emulator, "history")
    assert "Over 1 run (audio, fake tools, stable replay)" in shown.stdout


async def test_the_trend_says_how_many_tests_each_run_had(emulator):
    async with connect(emulator) as tools:
        await tools.call("run_evaluation", evaluations=["greeting"])
        history = await tools.call(HISTORY)
    assert [run["evaluations"] for run in history["runs"]] == [16, 16, 16, 16, 1]
    assert history["counts"]["broken"] == 10


@pytest.mark.parametrize("odd", [{}, {"appVersion": "v1"}, {"config": VOICE}])
async def test_many_reruns_of_one_test_hide_no_broken_one(emulator, odd):
    async with connect(emulator) as tools:
        for _ in range(11):
            await tools.call("run_evaluation", evaluations=["stock-check"], **odd)
        whole, one = await tools.call(HISTORY), await tools.call(HISTORY, evaluation="stock-check")
    assert (whole["counts"]["broken"], len(whole["runs"]) <= 10) == (10, True)
    assert [each["counts"]["broken"] for each in (one, *one.get("otherSetups", ()))] in ([1], [1, 1])


async def test_an_edit_to_a_custom_expectation_is_an_edit_to_its_tests():
    emulator = drafts("P F P")
    polite = emulator.put({"name": f"{APP}/evaluationExpectations/x", "updateTime": "2026-09-21T12:00:00Z"})
    tag(emulator, "a", golden={"evaluationExpectations": [polite["name"]]})
    assert await status_in(emulator) == "stable"


async def test_many_setups_do_not_make_the_reply_too_long():
    emulator = app_with_no_runs()
    results = " ".join(f"{chr(0x4E00 + n)}F" for n in range(150))
    for day in range(12):
        plant(emulator, results, f"r{day}", day=day, personaRunConfigs=[{"persona": f"p{day // 2}"}])
    async with connect(emulator) as tools:
        reply = await tools.call(HISTORY)
    assert size(reply) <= 12_000
    assert len(reply["otherSetups"]) + reply["leftOut"].get("otherSetups", 0) == 5


async def test_what_a_narrow_run_showed_counts_for_its_test():
    emulator = app_with_no_runs()
    plant(emulator, "aF bP cP", "night", day=19)
    log(emulator, 19)
    plant(emulator, "aP", "fixed", day=20)
    log(emulator, 20)
    plant(emulator, "aF bP cP", day=21)
    async with connect(emulator) as tools:
        (problem,) = (await tools.call(DIAGNOSE))["problems"]
    assert problem["status"] == "new"


@pytest.mark.parametrize("order", ORDERS)
async def test_the_newest_edits_and_names_are_read_in_either_order(monkeypatch, order):
    monkeypatch.setattr("ces_mcp.sources.changelog.Changelog.entries.__kwdefaults__", {"most": 1, "only": ""})
    emulator = drafts("P | F", order)
    for hour in (10, 11):
        log(emulator, 20, hour)
        entry = {
            "name": f"{APP}/changelogs/name{hour}",
            "resource": f"{APP}/evaluations/a",
            "resourceType": "Evaluation",
        }
        emulator.put(entry | {"displayName": f"Named at {hour}", "createTime": f"2026-09-20T{hour}:30:00Z"})
    emulator.state.store.discard(f"{APP}/evaluations/a")
    async with connect(emulator) as tools:
        reply = await tools.call("compare_evaluation_runs")
    assert (reply["changes"][0]["id"], reply["regressed"][0]["evaluation"]) == ("20-11-agents", "Named at 11")


@pytest.mark.parametrize(
    ("order", "bare", "descending"),
    [
        ("as_asked", "oldest", "newest"),
        ("newest_first", "newest", None),
        ("oldest_first", "oldest", "oldest"),
    ],
)
async def test_the_emulator_can_send_the_changelog_either_way(emulator, order, bare, descending):
    async def first(order_by):
        times = [
            each["createTime"]
            for each in (await tools.call("list_changelogs", orderBy=order_by, fields="createTime"))[
                "changelogs"
            ]
        ]
        return "newest" if times[0] > times[-1] else "oldest"

    emulator.quirks.changelog_order = order
    async with connect(emulator) as tools:
        assert await first("create_time") == bare
        if descending:
            assert await first("create_time desc") == descending
        else:
            assert "INVALID_ARGUMENT" in await tools.error("list_changelogs", orderBy="create_time desc")
