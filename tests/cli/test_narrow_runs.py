"""A rerun of a few tests never stands for the suite."""

import asyncio

import pytest

from tests.support.clients import connect
from tests.support.gating import answer, app_with_no_runs, assert_ends, plant, start, tag
from tests.support.reporting import command
from tests.support.samples import APP

NIGHTLY = "Nightly 2026-09-18"


@pytest.mark.parametrize(
    ("earlier", "fields", "run", "code"),
    [
        (["aF bF cP"], {}, "latest", 3),
        (["aF bF cP"], {}, f"{APP}/evaluationRuns/latest", 3),
        (["aF bF cP", *["aP"] * 30], {}, "latest", 3),
        (["aP bE cP"], {}, "latest", 3),
        (["aF bF cP"], {}, "run", 0),
        (["aF bF cP"], {"evaluationDataset": f"{APP}/evaluationDatasets/d"}, "latest", 0),
        (["aF bF cP"], {"scheduledEvaluationRun": f"{APP}/scheduledEvaluationRuns/s"}, "latest", 0),
        (["aP bF"], {}, "latest", 0),
        (["aP bP cP"], {}, "latest", 0),
        (["aF bF cP", "aP bP cP"], {}, "latest", 0),
    ],
)
def test_the_latest_run_is_not_judged_in_place_of_a_wider_one_that_failed(earlier, fields, run, code):
    emulator = app_with_no_runs()
    for day, results in enumerate(earlier):
        plant(emulator, results, f"r{day}", day=day)
    plant(emulator, "aP", day=40, **fields)
    reason = (
        "only 1 evaluation, and r0 (text, real tools, stable replay), with over twice" if code else "1 of 1"
    )
    assert_ends(command(emulator, "gate", run), code, reason)


@pytest.mark.parametrize(
    ("since", "code"),
    [("known", 0), ("passed with fakes", 3), ("passed on an old version", 3), ("no counts", 3)],
)
def test_what_settles_a_wider_runs_failure(since, code):
    emulator = app_with_no_runs()
    plant(
        emulator,
        "aP bF cP",
        "night",
        day=18,
        **(
            {"evaluationRunSummaries": {}, "evaluations": [f"{APP}/evaluations/{id_}" for id_ in "abc"]}
            if since == "no counts"
            else {}
        ),
    )
    if since == "known":
        tag(emulator, "b", "known-failure")
    elif since != "no counts":
        other = (
            {"config": {"toolCallBehaviour": "FAKE"}}
            if "fakes" in since
            else {"appVersion": f"{APP}/versions/v1"}
        )
        plant(emulator, "aP bP cP", "other", day=19, **other)
    plant(emulator, "aP")
    assert command(emulator, "gate", "latest").exit_code == code


@pytest.mark.parametrize(
    ("wider", "code"),
    [
        ([("aF bF cF", {"state": "RUNNING"})], 3),
        ([("", {"state": "ERROR", "progress": {"totalCount": 9}})], 3),
        ([("aF bP cP", {"config": {"evaluationChannel": "AUDIO"}})], 3),
        ([("aF bP cP", {"config": {"evaluationChannel": "AUDIO"}}), ("aP bP cP", {})], 0),
    ],
)
def test_a_wider_run_that_never_ended_or_had_another_setup(wider, code):
    emulator = app_with_no_runs()
    for day, (results, fields) in enumerate(wider):
        plant(emulator, results, f"r{day}", day=day, **fields)
    plant(emulator, "aP")
    assert command(emulator, "gate", "latest").exit_code == code


async def test_with_no_run_named_it_is_the_newest_full_one_with_what_was_shown_since(emulator):
    async with connect(emulator, schemas="full") as tools:
        await tools.call("run_evaluation", evaluations=["Stock check", "Warranty"])
        await tools.call("accept_evaluation_result", name="Stock check")
        await tools.call("run_evaluation", evaluations=["Stock check"])
        await tools.call("run_evaluation", evaluations=["Warranty"], appVersion="v1")
        diagnosis, summary = (
            await tools.call("diagnose_evaluation_run"),
            await tools.call("summarize_evaluation_run"),
        )
        newest = await tools.call("diagnose_evaluation_run", name="latest")
    assert diagnosis["headline"].startswith(f"11 of 16 evaluations failed in {NIGHTLY}")
    assert (summary["displayName"], summary["sinceThen"]) == (NIGHTLY, diagnosis["sinceThen"])
    assert "3 narrower runs since" in summary["sinceThen"]
    assert summary["sinceThen"].endswith(
        "Failed there: Warranty. Passed there: Warranty (on v1), Stock check."
    )
    assert (newest["headline"][:25], "sinceThen" in newest) == ("The one evaluation passed", False)


def test_the_commands_and_the_report_say_so_too(emulator, tmp_path):
    start(emulator, evaluations=["Greeting"])
    command(emulator, "report", "-o", tmp_path / "r.html")
    for text in (
        *(command(emulator, name).stdout for name in ("diagnose", "summary")),
        (tmp_path / "r.html").read_text(),
    ):
        assert all(part in " ".join(text.split()) for part in (NIGHTLY, "Passed there: Greeting."))


def test_a_suite_that_shrank_is_not_narrow(emulator):
    for id_ in ("greeting", "warranty"):
        start(emulator, evaluations=[id_])
    for each in list(emulator.state.store.members(f"{APP}/evaluations")):
        if each["displayName"] not in ("Greeting", "Warranty"):
            emulator.state.store.discard(each["name"])
    assert answer(emulator, "summary")["counts"]["total"] == 1


@pytest.mark.parametrize(
    "name", ["latest:regression", "latest:Regression suite", f"{APP}/evaluationRuns/latest:regression"]
)
async def test_latest_of_a_dataset(emulator, name):
    emulator.put(emulator.get(f"{APP}/evaluationDatasets/regression") | {"displayName": "Regression suite"})
    async with connect(emulator) as tools:
        assert "is of the dataset 'smoke'" in await tools.error(
            "summarize_evaluation_run", name="latest:smoke"
        )
        assert "Did you mean" in await tools.error("summarize_evaluation_run", name="latest:Regresion suite")
        await tools.call("run_evaluation", evaluationDataset="smoke")
        assert (await tools.call("get_evaluation_run", name=name))["displayName"] == NIGHTLY
    assert_ends(await asyncio.to_thread(command, emulator, "gate", name), 1, "all must pass")


def test_a_snapshot_saves_the_newest_full_run_unless_one_is_named(tmp_path):
    emulator = app_with_no_runs()
    plant(emulator, "aP bF cP", "night", day=18)
    plant(emulator, "bP", "rerun")
    saved = [answer(emulator, "snapshot", *named, "-o", tmp_path / "run.zip") for named in ((), ("latest",))]
    assert [(each["results"], "_warnings" in each) for each in saved] == [(3, True), (1, False)]
