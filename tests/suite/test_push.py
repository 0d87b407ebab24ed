import asyncio
import json
import shutil

import pytest

from ces_mcp import Client
from ces_mcp.emulator.faults import Fault
from ces_mcp.errors import RefusedError
from ces_mcp.jobs.suite.job import suite_push
from ces_mcp.settings import DEFAULT_TOOLSETS
from tests.support.clients import connect, run_cli, size
from tests.support.samples import APP, EVALUATION, writes
from tests.support.suites import (
    CONVERSATIONS,
    PIPELINE,
    SCHEDULE,
    calls,
    contents,
    edit,
    exported_app,
    golden,
    held,
    plant_app,
    plant_twin,
    session_for,
    user,
    write,
    written_by,
)

STOCK = "evaluations/Stock_check/Stock_check.yaml"


@pytest.fixture
def emulator(emulator):
    """Most of these folders have no record, so they can replace only what a pipeline wrote."""
    written_by(emulator, PIPELINE)
    emulator.state.store.discard(SCHEDULE)
    return emulator


async def call(emulator, tool, options=None, **arguments):
    async with connect(emulator, **options or {}) as tools:
        return await tools.call(tool, **{"path": "suite"} | arguments)


async def refusal(emulator, tool, options=None, **arguments):
    async with connect(emulator, **options or {}) as tools:
        message = await tools.error(tool, **{"path": "suite"} | arguments)
    assert writes(emulator) == []
    return message


def statuses(reply):
    return {change["displayName"]: change["status"] for change in reply["changes"]}


def members(emulator, dataset):
    return [
        emulator.get(name)["displayName"]
        for name in held(emulator, "evaluationDatasets")[dataset]["evaluations"]
    ]


@pytest.mark.parametrize("by_number", [False, True])
async def test_what_was_pulled_needs_no_write(emulator, pulled, by_number):
    emulator.quirks.project_number = by_number
    reply = await call(emulator, "push_suite")
    assert (reply["headline"], reply["complete"]) == ("Nothing to push; 20 unchanged.", True)
    assert sorted(reply["evaluations"]) == sorted(each["name"] for each in held(emulator).values())
    assert writes(emulator) == []


async def test_a_pulled_suite_goes_to_a_second_app_with_nothing_lost(emulator, pulled):
    twin = plant_twin(emulator)
    reply = await call(emulator, "push_suite", parent=twin)
    assert (reply["complete"], reply["creates"], len(reply["evaluations"])) == (True, 20, 16)
    assert APP not in json.dumps(list(held(emulator, app=twin).values()))
    await call(emulator, "pull_suite", parent=twin, path="again")
    assert contents(pulled.parent / "again") == contents(pulled)


@pytest.mark.parametrize("form", ["export", "scrapi"])
async def test_a_second_push_writes_nothing_and_a_pull_touches_no_file(emulator, folder, form):
    write(folder, exported_app() if form == "export" else {"shop.yaml": CONVERSATIONS})
    app = plant_app(
        emulator, "bank", ["get_balance", "check_stock"], ["Cards", "Returns agent"], ["branches"]
    )
    before = contents(folder)
    assert (await call(emulator, "push_suite", parent=app))["complete"]
    count = len(writes(emulator))
    assert "changes" not in await call(emulator, "diff_suite", parent=app)
    assert (await call(emulator, "push_suite", parent=app))["complete"]
    assert (await call(emulator, "pull_suite", parent=app))["unchanged"] == count
    assert (len(writes(emulator)), contents(folder)) == (count, before)


async def test_an_update_is_in_place_and_removes_what_the_file_lost(emulator, folder):
    etag, results = emulator.get(EVALUATION)["etag"], emulator.state.store.count(f"{EVALUATION}/results")
    write(folder, {"a.json": golden("Stock check", [user("Jackets?"), calls("check_stock", size="L")])})
    assert (await call(emulator, "push_suite"))["evaluations"] == [EVALUATION]
    (request,) = writes(emulator)
    assert (request.method, request.query["updateMask"]) == ("PATCH", "golden,tags")
    assert json.loads(request.body)["etag"] == etag
    stored = emulator.get(EVALUATION)
    assert ("tags" not in stored, len(stored["golden"]["turns"])) == (True, 1)
    assert emulator.state.store.count(f"{EVALUATION}/results") == results > 0


async def test_a_golden_can_become_a_scenario(emulator, folder):
    write(folder, {"a.json": {"displayName": "Stock check", "scenario": {"task": "Ask for a jacket."}}})
    assert (await call(emulator, "push_suite"))["complete"]
    assert "golden" not in emulator.get(EVALUATION)


async def test_a_diff_says_where_and_who(emulator, pulled):
    edit(pulled / STOCK, "size: M", "size: L")
    (change,) = (await call(emulator, "diff_suite"))["changes"]
    where = {"turn": 2, "step": 2, "subject": "call check_stock", "field": "args.size"}
    assert change["edits"] == [{"change": "changed", **where, "before": '"M"', "after": '"L"'}]
    assert (change["file"], change["lastUpdatedBy"]) == (STOCK, PIPELINE)
    assert (await call(emulator, "push_suite", dryRun=True))["changes"] == [change]
    assert writes(emulator) == []


async def test_an_error_in_any_file_stops_every_write(emulator, folder):
    write(folder, {"a.json": golden("A"), "z.json": golden("Z", [calls("check_stok")])})
    message = await refusal(emulator, "push_suite")
    assert "nothing was pushed.\nz.json:10" in message


async def test_membership_follows_either_side(emulator, pulled):
    edit(pulled / "evaluationDatasets/Smoke_tests/Smoke_tests.yaml", "  - Greeting\n", "")
    write(pulled, {"new.json": golden("New", evaluationDatasets=["smoke tests"])})
    await call(emulator, "push_suite")
    assert members(emulator, "Smoke tests") == ["New", "Order status", "Stock check"]


async def test_with_no_dataset_files_an_evaluation_lists_all_its_datasets(emulator, folder):
    write(folder, {"a.json": golden("Stock check", evaluationDatasets=["Regression suite"])})
    await call(emulator, "push_suite")
    assert members(emulator, "Smoke tests") == ["Greeting", "Order status"]
    assert len(members(emulator, "Regression suite")) == 16


async def test_only_prune_deletes_and_only_what_is_not_named(emulator, folder):
    write(
        folder,
        {
            "a.json": golden(
                "Greeting", expectations=["No internal names"], evaluationDatasets=["Smoke tests"]
            )
        },
    )
    assert len((await call(emulator, "push_suite"))["onlyInApp"]) == 19
    assert len(held(emulator)) == 16
    reply = await call(emulator, "push_suite", prune=True, force=True)
    assert (reply["complete"], reply["deletes"]) == (True, 17)
    assert (list(held(emulator)), members(emulator, "Smoke tests")) == (["Greeting"], ["Greeting"])
    assert list(held(emulator, "evaluationExpectations")) == ["No internal names"]


async def test_prune_is_refused_where_it_could_delete_by_mistake(emulator, pulled):
    async def refused(**arguments):
        return await refusal(emulator, "push_suite", prune=True, **arguments)

    assert "--allow-delete" in await refused(options={"allow_delete": False})
    assert "whole suite" in await refused(path=f"suite/{STOCK}")
    assert "whole suite" in await refused(path="suite/evaluationDatasets")
    (pulled.parent / "empty").mkdir()
    assert "holds no evaluation" in await refused(path="empty")
    (pulled / STOCK).rename(pulled / f"{STOCK}.bak")
    assert f"{STOCK}.bak: It holds 'Stock check', which would never run" in await refused()
    shutil.rmtree((pulled / STOCK).parent)
    assert "Smoke_tests.yaml:5: evaluations[2]: 'Stock check' has no file" in await refused()
    (pulled / "more").symlink_to(pulled.parent)
    assert "more: This link may lead to tests" in await refused()


@pytest.mark.parametrize(
    "stray",
    [
        {"owners": {"qa": ["Stock check"]}},
        {"conversations": [{"conversation": "Stock check", "user": "Hi"}]},
        {"evals": [{"nme": "Stock check", "steps": [{"goal": "Ask"}]}]},
    ],
)
async def test_prune_is_refused_if_a_skipped_file_names_what_would_go(emulator, folder, stray):
    write(folder, {"a.json": golden("A"), "all.json": stray, "package.json": {"name": "Stock"}})
    assert (await refusal(emulator, "push_suite", prune=True)).endswith("not read: all.json.")


async def test_after_a_failure_it_says_what_was_done_and_a_second_push_finishes(emulator, folder):
    dataset = {"displayName": "D", "evaluations": ["A", "Stock check"]}
    write(folder, {"a.json": golden("A"), "b.json": golden("Stock check"), "d.json": dataset})
    emulator.inject(Fault(method="PATCH", status=500, times=1))
    reply = await call(emulator, "push_suite", prune=True, force=True, options={"max_result_chars": 0})
    assert reply["headline"] == "1 of 22 writes done. 1 failed. 20 not made yet. Push again to finish."
    assert [statuses(reply)[name] for name in ("Stock check", "D", "Greeting")] == [
        "failed",
        "pending",
        "pending",
    ]
    assert (reply["complete"], len(held(emulator))) == (False, 17)
    assert (await call(emulator, "push_suite", prune=True, force=True))["done"] == 21
    assert sorted(held(emulator)) == members(emulator, "D") == ["A", "Stock check"]


@pytest.mark.parametrize(
    ("fault", "sent"), [({"status": 429, "times": 3}, 4), ({"reset": True, "after_write": True}, 1)]
)
async def test_a_write_is_sent_again_only_if_it_did_nothing(emulator, folder, fault, sent):
    write(folder, {"a.json": golden("A")})
    emulator.inject(Fault(method="POST", **fault))
    reply = await call(emulator, "push_suite")
    assert (reply["complete"], reply["evaluations"]) == (True, [held(emulator)["A"]["name"]])
    assert len(writes(emulator)) == sent


async def test_a_write_that_reads_back_differently_is_reported(emulator, folder):
    emulator.quirks.update_merges_turns = True
    write(folder, {"a.json": golden("Stock check")})
    reply = await call(emulator, "push_suite", prune=True)
    change = reply["changes"][0]
    assert (reply["complete"], change["status"], len(held(emulator))) == (False, "differs", 16)
    assert {edit["change"] for edit in change["edits"]} == {"removed"}
    emulator.quirks.update_merges_turns = False
    assert (await call(emulator, "push_suite"))["complete"]


async def test_a_write_that_cannot_be_read_back_is_done_but_not_verified(emulator, folder):
    write(folder, {"a.json": golden("A")})
    emulator.inject(Fault(method="GET", path="/evaluations$", status=403, skip=1))
    reply = await call(emulator, "push_suite")
    assert (reply["complete"], statuses(reply)) == (False, {"A": "done"})
    assert "not verified" in reply["_warnings"][0]


async def test_a_push_stops_when_its_time_is_up_and_the_next_goes_on(emulator, folder, monkeypatch):
    write(folder, {f"{number}.json": golden(f"Case {number}") for number in range(150)})
    monkeypatch.setattr("ces_mcp.journal.monotonic", lambda: len(writes(emulator)) / 3)
    first = await call(emulator, "push_suite")
    assert not first["complete"]
    assert 100 < first["done"] == len(writes(emulator)) < 150
    assert size(first) <= 8000
    assert (await call(emulator, "push_suite"))["complete"]
    assert len(writes(emulator)) == 150


async def test_a_push_keeps_to_the_write_quota(emulator, folder, monkeypatch):
    now, sleep, in_first_minute = [0.0], asyncio.sleep, []

    async def pass_time(seconds):
        if now[0] < 60:
            in_first_minute[:] = writes(emulator)
        now[0] += seconds
        await sleep(0)

    write(folder, {f"{number}.json": golden(f"Case {number}") for number in range(230)})
    monkeypatch.setattr("ces_mcp.api.upstream.monotonic", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", pass_time)
    async with session_for(emulator, read_quota=100_000) as session:
        assert (await suite_push(session, folder)).done == 230
    assert 190 <= len(in_first_minute) <= 200
    assert 60 < now[0] < 75


async def test_an_edit_made_meanwhile_is_not_overwritten(emulator, folder):
    write(folder, {"a.json": golden("Stock check", expectations=[{"prompt": "Be brief."}])})

    async def meanwhile(*_):
        emulator.state.store.update(EVALUATION, etag="bmV3ZXI=")

    async with session_for(emulator, on_progress=meanwhile) as session:
        change = (await suite_push(session, folder)).changes[0]
    assert (change.status, len(emulator.get(EVALUATION)["golden"]["turns"])) == ("failed", 2)
    assert change.error.startswith("Someone changed the app")


async def test_a_recorded_turn_keeps_its_span_and_a_new_field_is_no_slip(emulator, folder):
    stored = emulator.get(EVALUATION)
    stored["golden"]["turns"][1] |= {"rootSpan": {"name": "root"}}
    emulator.put(stored)
    emulator.put(golden("Novel", [user("Hi") | {"mood": "calm"}], name=f"{APP}/evaluations/novel"))
    await call(emulator, "pull_suite")
    assert "mood: calm" in (folder / "evaluations/Novel/Novel.yaml").read_text()
    edit(folder / STOCK, "size: M", "size: L")
    assert (await call(emulator, "push_suite"))["complete"]
    first, second = json.loads(writes(emulator)[0].body)["golden"]["turns"]
    assert (first.get("rootSpan"), second["rootSpan"]) == (None, {"name": "root"})


async def test_googles_limit_is_checked_before_the_first_write(emulator, folder):
    write(folder, {f"{n}.json": {"displayName": f"D{n}", "evaluations": []} for n in range(99)})
    assert "101 datasets, and Google allows 100" in await refusal(emulator, "push_suite")


async def test_the_toolset_is_opt_in_and_keeps_to_its_folders(emulator, folder):
    async with connect(emulator, toolsets=DEFAULT_TOOLSETS) as tools:
        assert not [tool for tool in (await tools.client.list_tools()).tools if "suite" in tool.name]
    for tool in ("check_suite", "diff_suite", "push_suite", "pull_suite"):
        assert "is outside" in await refusal(emulator, tool, path="../elsewhere")
        assert "refused over HTTP" in await refusal(emulator, tool, {"transport": "http"})
    for tool in ("push_suite", "pull_suite"):
        assert "--allow-write" in await refusal(emulator, tool, {"allow_write": False})


def test_the_commands_exit_by_what_they_found(folder):
    assert run_cli("suite", "pull", folder, "--demo").exit_code == 0
    assert run_cli("suite", "diff", folder, "--demo").exit_code == 0
    edit(folder / STOCK, "size: M", 'size: "\\e[31m"')
    differs = run_cli("suite", "diff", folder, "--demo")
    assert differs.exit_code == 1
    assert 'turn 2, step 2, call check_stock, args.size: "M" → "\\u001b[31m"' in differs.stdout
    assert run_cli("suite", "push", folder, "--demo", "--dry-run").exit_code == 0
    assert "Created 0, updated 1" in run_cli("suite", "push", folder, "--demo", "--allow-write").stdout


async def test_the_client_needs_leave_to_push(folder):
    async with Client(demo=True) as ces:
        assert len((await ces.suite_pull(folder)).added) == 20
        assert (await ces.suite_check(folder)).valid
        assert (await ces.suite_diff(folder)).changes == []
        with pytest.raises(RefusedError, match="--allow-write"):
            await ces.suite_push(folder)
