"""A saved run gives the same answers, with no app, credentials or network."""

import json
import re
import shlex
import shutil
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from ces_mcp.emulator import Emulator, Fault
from tests.support.clients import connect, run_cli
from tests.support.nights import plant_nights
from tests.support.reporting import FAILED, GOOD_RUN, PASSED, command
from tests.support.results import plant_run
from tests.support.samples import APP

VERSION_1, VERSION_2 = (Path(__file__).parents[1] / "released" / f"snapshot-v{n}.zip" for n in (1, 2))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, emulator = tmp_path_factory.mktemp("snapshots"), Emulator(run_seconds=0)
    for run, name in ((GOOD_RUN, "good.zip"), ("latest", "bad.zip")):
        assert command(emulator, "snapshot", run, "-o", folder / name).exit_code == 0
    return emulator, folder / "good.zip", folder / "bad.zip"


def answer(done):
    assert done.exit_code in (0, 1), done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "line",
    [
        "summary BAD",
        "diagnose BAD --full",
        "diagnose BAD --baseline GOOD --full",
        "compare BAD",
        "compare GOOD BAD",
        "compare BAD GOOD",
        "latency BAD --baseline GOOD",
        "gate BAD --baseline GOOD --max-p90 9",
        "explain stock-check --run BAD",
        "explain return-damaged-item --run BAD",
        "explain find-a-gift --run BAD",
    ],
)
def test_the_same_answers_offline(saved, line):
    emulator, good, bad = saved
    live = [{"GOOD": GOOD_RUN, "BAD": "latest"}.get(word, word) for word in line.split()]
    offline = [{"GOOD": good, "BAD": bad}.get(word, word) for word in line.split()]
    assert answer(run_cli(*offline, "--json")) == answer(command(emulator, *live, "--json"))


def test_the_same_report_and_a_snapshot_of_a_snapshot(saved, tmp_path):
    emulator, _, bad = saved
    assert run_cli("snapshot", bad, "-o", tmp_path / "again.zip").exit_code == 0
    command(emulator, "report", "-o", tmp_path / "live.html")
    run_cli("report", tmp_path / "again.zip", "-o", tmp_path / "offline.html")
    live, offline = (
        re.sub(r"127.0.0.1:\d+", "", (tmp_path / f"{name}.html").read_text()) for name in ("live", "offline")
    )
    assert offline == live


def test_a_sampled_run_gives_the_same_diagnosis(emulator, tmp_path):
    plant_nights(emulator, 60)
    command(emulator, "snapshot", "-o", tmp_path / "run.zip")
    live = answer(command(emulator, "diagnose", "--json", "--full"))
    assert "sample" in live["lacking"][0]
    assert answer(run_cli("diagnose", tmp_path / "run.zip", "--json", "--full")) == live


def test_it_is_the_baseline_after_a_push_has_deleted_the_runs_and_renewed_the_ids(saved, emulator):
    store = emulator.state.store
    for run in list(store.members(f"{APP}/evaluationRuns")):
        store.discard(run["name"])
    for id_ in ("stock-check", "greeting"):
        emulator.put(
            emulator.get(f"{APP}/evaluations/{id_}")
            | {"name": f"{APP}/evaluations/new-{id_}", "updateTime": "2026-09-19T00:00:00Z"}
        )
        store.discard(f"{APP}/evaluations/{id_}")
    done = command(
        emulator,
        "gate",
        "--start",
        "--allow-write",
        "--evaluation",
        "Stock check,Greeting",
        "--baseline",
        saved[1],
        "--json",
    )
    assert (done.exit_code, answer(done)["checks"][1]["reason"]) == (
        1,
        f"1 evaluation regressed since {GOOD_RUN}: Stock check.",
    )
    diagnosis = answer(command(emulator, "diagnose", "--baseline", saved[1], "--json"))
    assert [(problem["status"], problem["fix"]) for problem in diagnosis["problems"]] == [("new", "agent")]


def test_it_holds_results_as_sent_and_no_credential(emulator, tmp_path):
    tool = {
        "displayName": "pay",
        "openApiTool": {"apiAuthentication": {"bearerTokenConfig": {"token": "s3cret"}}},
    }
    entry = {
        "name": f"{APP}/changelogs/key",
        "resource": f"{APP}/tools/pay",
        "createTime": "2026-09-17T12:00:01Z",
    }
    emulator.put(entry | {"action": "Create", "newResource": tool})
    run = max(emulator.state.store.members(f"{APP}/evaluationRuns"), key=lambda run: run["createTime"])
    result = emulator.put(
        emulator.get(run["evaluationResults"][0]) | {"rootSpan": {"name": "root"}, "newerField": 1}
    )
    command(emulator, "snapshot", "-o", tmp_path / "run.zip")
    with ZipFile(tmp_path / "run.zip") as archive:
        assert json.loads(archive.read(f"{result['name'].removeprefix(f'{APP}/')}.json")) == result
        everything = b"".join(map(archive.read, archive.namelist()))
        assert "changelogs/key.json" in archive.namelist()
    assert (b"s3cret" in everything, b"test-token" in everything) == (False, False)


def test_an_incomplete_one_does_not_replace_a_complete_one(emulator, tmp_path):
    command(emulator, "snapshot", "-o", tmp_path / "run.zip")
    before = (tmp_path / "run.zip").read_bytes()
    emulator.inject(Fault(path="/results", status=401))
    done = command(emulator, "snapshot", "-o", tmp_path / "run.zip")
    assert (done.exit_code, "was kept" in done.stderr, (tmp_path / "run.zip").read_bytes()) == (
        2,
        True,
        before,
    )


def test_an_incomplete_one_says_so_when_saved_and_when_read(emulator, tmp_path):
    emulator.inject(Fault(path="/results$|/stock-check/results/", status=403))
    assert command(emulator, "snapshot", "-o", tmp_path / "run.zip").exit_code == 3
    summary = answer(run_cli("summary", tmp_path / "run.zip", "--json"))
    assert (summary["complete"], "is incomplete" in summary["_warnings"][0]) == (False, True)
    assert run_cli("gate", tmp_path / "run.zip").exit_code == 3


@pytest.mark.parametrize("denied", ["/changelogs|/versions/", "/evaluations(/[^/]+)?$"])
def test_what_could_not_be_read_is_not_taken_to_be_absent(emulator, tmp_path, denied):
    for day, result in ((20, PASSED), (21, FAILED)):
        plant_run(emulator, f"r{day}", [("greeting", result)], day)
    emulator.inject(Fault(path=denied, status=403))
    assert command(emulator, "snapshot", "latest", "-o", tmp_path / "run.zip").exit_code == 3
    live = answer(command(emulator, "diagnose", "latest", "--json"))
    offline = answer(run_cli("diagnose", tmp_path / "run.zip", "--json"))
    assert offline | {"_warnings": None} == live | {"_warnings": None}


def test_what_was_read_before_a_token_expired_is_saved(emulator, tmp_path):
    emulator.inject(Fault(status=401, skip=20))
    done = command(emulator, "snapshot", "-o", tmp_path / "run.zip")
    assert (done.exit_code, "print-access-token" in done.stderr) == (3, True)
    assert answer(run_cli("summary", tmp_path / "run.zip", "--json"))["counts"]["failed"] == 15


def test_the_command_that_a_diagnosis_suggests_works_offline(saved):
    (line,) = re.findall(r"^ces-mcp (explain .*)", run_cli("diagnose", saved[2]).stdout, re.MULTILINE)
    assert run_cli(*shlex.split(line)).stdout.startswith("FAIL  Warranty")


def test_a_failure_keeps_the_file_that_was_there(emulator, tmp_path):
    (tmp_path / "run.zip").write_text("old")
    emulator.inject(Fault(path="/evaluationRuns/.", status=403, skip=1))
    assert command(emulator, "snapshot", "-o", tmp_path / "run.zip").exit_code == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run.zip": "old"}


def zipped(path, members, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def manifest(**changes):
    with ZipFile(VERSION_1) as archive:
        return {"manifest.json": json.dumps(json.loads(archive.read("manifest.json")) | changes)}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-500]), "cut short"),
        (lambda path: path.write_text("{}"), "no snapshot"),
        (lambda path: zipped(path, {"app.json": "{}"}), "not a snapshot"),
        (lambda path: zipped(path, manifest(version=3)), "format version 3"),
        (lambda path: zipped(path, manifest()), "its run cannot be read"),
        (lambda path: zipped(path, manifest(run=3)), "damaged"),
        (lambda path: zipped(path, manifest(), ZIP_BZIP2), "damaged"),
        (lambda path: zipped(path, manifest() | {"big.json": bytes(65 * 2**20)}), "past the limit"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, make, message):
    make(tmp_path / "run.zip")
    done = run_cli("summary", tmp_path / "run.zip")
    assert done.exit_code == 2
    assert message in done.stderr


async def test_a_tool_never_opens_a_file(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(VERSION_1, "run.zip")
    async with connect(emulator) as tools:
        assert "No evaluation run" in await tools.error("summarize_evaluation_run", name="run.zip")


@pytest.mark.parametrize("file", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_each_format_version_opens_whole(file):
    """The files are never made again: they stand for those that users have stored."""
    done = run_cli("diagnose", file, "--json", "--full")
    diagnosis = answer(done)
    assert "Sample data" in done.stderr
    assert (diagnosis["complete"], "_warnings" in diagnosis) == (True, False)
    assert [diagnosis["counts"][count] for count in ("total", "passed", "failed", "errored")] == [
        28,
        12,
        15,
        1,
    ]
    problem = next(problem for problem in diagnosis["problems"] if problem["evaluations"] == ["Stock check"])
    assert problem["suspects"][0]["added"] == "Give the size in the customer's own words."
    explanation = answer(run_cli("explain", "Return a damaged item", "--run", file, "--json"))
    assert "postage yourself" in explanation["transcript"][-1]["agent"]
