import json
import shutil

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.reporting import command
from tests.support.samples import APP, writes
from tests.support.suites import (
    PIPELINE,
    SCHEDULE,
    commit,
    edit,
    fresh_checkout,
    golden,
    held,
    write,
    written_by,
)

REGRESSION = "evaluationDatasets/Regression_suite"


def prune(emulator, *flags, path="suite"):
    emulator.requests.clear()
    return command(emulator, "suite", "push", path, "--prune", "--allow-write", "--allow-delete", *flags)


def retire(folder, name="Store hours"):
    shutil.rmtree(folder / "evaluations" / name.replace(" ", "_"))
    edit(folder / REGRESSION / "Regression_suite.yaml", f"  - {name}\n", "")


@pytest.mark.parametrize(
    "part", ["evaluations/Greeting/", "evaluations", "evaluations/Greeting/Greeting.yaml"]
)
@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("flags", [(), ("--force",)])
def test_a_part_of_an_export_is_not_pruned(emulator, pulled, part, has_record, flags):
    written_by(emulator, PIPELINE)
    if not has_record:
        fresh_checkout(pulled)
    done = prune(emulator, *flags, path=f"suite/{part}")
    assert (done.exit_code, writes(emulator)) == (2, [])
    assert f"a part of the one in {pulled}" in done.stderr


@pytest.mark.parametrize(("has_record", "other"), [(True, "b"), (False, "goldens/b"), (False, "b")])
def test_a_part_in_any_layout_is_not_pruned(emulator, folder, has_record, other):
    emulator.state.caller = PIPELINE
    write(folder, {"goldens/a/a.json": golden("A"), f"{other}/b.json": golden("B")})
    command(emulator, "suite", "push", "suite", "--allow-write")
    commit(folder if has_record else fresh_checkout(folder))
    done = prune(emulator, "--force", path="suite/goldens/a")
    assert (done.exit_code, writes(emulator), "needs the whole suite" in done.stderr) == (2, [], True)


@pytest.mark.parametrize("has_record", [True, False])
def test_nor_is_one_whose_neighbour_has_moved_outside_git(emulator, folder, has_record):
    emulator.state.caller = PIPELINE
    write(folder, {"smoke/goldens/a.json": golden("A"), "full/b.json": golden("B")})
    command(emulator, "suite", "push", "suite", "--allow-write")
    ((folder if has_record else fresh_checkout(folder)) / "full").rename(folder / "regression")
    done = prune(emulator, path="suite/smoke/goldens")
    assert (done.exit_code, writes(emulator), "regression holds" in done.stderr) == (2, [], True)


async def test_nor_is_one_in_which_a_server_was_started(emulator, pulled, monkeypatch):
    monkeypatch.chdir(pulled / "evaluations")
    async with connect(emulator) as tools:
        assert "needs the whole suite" in await tools.error("push_suite", path=".", prune=True)


@pytest.mark.parametrize("name", ["suite", "evaluations"])
@pytest.mark.parametrize("has_record", [True, False])
def test_a_deleted_file_is_pruned_whatever_copies_lie_about(emulator, pulled, name, has_record):
    written_by(emulator, PIPELINE)
    shutil.copytree(pulled, pulled.parent / "backup")
    retire(pulled if has_record else fresh_checkout(pulled))
    pulled.rename(name)
    assert (prune(emulator, path=name).exit_code, len(held(emulator))) == (0, 15)


def test_what_someone_made_in_the_app_is_not_pruned(emulator, pulled):
    emulator.put(golden("Theirs", name=f"{APP}/evaluations/theirs", lastUpdatedBy=PIPELINE))
    done = prune(emulator)
    assert (done.exit_code, writes(emulator), "added in the app" in done.stdout) == (0, [], True)
    assert "Overwritten by --force" in prune(emulator, "--force").stdout
    assert "Theirs" not in held(emulator)


@pytest.mark.parametrize("has_record", [True, False])
def test_a_test_that_a_person_edited_is_not_pruned(emulator, pulled, has_record):
    emulator.state.store.update(held(emulator)["Store hours"]["name"], description="Theirs")
    retire(pulled if has_record else fresh_checkout(pulled))
    assert (prune(emulator).exit_code, "Store hours" in held(emulator)) == (1, True)


def test_a_test_that_someone_put_in_a_dataset_is_not_pruned(emulator, pulled):
    held(emulator, "evaluationDatasets")["Smoke tests"]["evaluations"].append(
        held(emulator)["Store hours"]["name"]
    )
    retire(pulled)
    assert "The dataset 'Smoke tests' still uses it" in prune(emulator).stdout
    assert "Store hours" in held(emulator)


def test_an_expectation_that_someone_now_uses_is_not_pruned(emulator, folder):
    write(folder, {"a.json": golden("A", expectations=[{"displayName": "Brief", "prompt": "Be brief."}])})
    command(emulator, "suite", "pull", "suite")
    command(emulator, "suite", "push", "suite", "--allow-write")
    brief = held(emulator, "evaluationExpectations")["Brief"]["name"]
    held(emulator)["Stock check"]["golden"]["evaluationExpectations"] = [brief]
    write(folder, {"a.json": golden("A")})
    assert "The evaluation 'Stock check' still uses it" in prune(emulator).stdout
    assert emulator.get(brief)


@pytest.mark.parametrize("flags", [(), ("--force",)])
def test_a_scheduled_dataset_stays_with_all_its_members(emulator, pulled, flags):
    retire(pulled)
    shutil.rmtree(pulled / REGRESSION)
    edit(pulled / "evaluations/Greeting/Greeting.yaml", "tags:", "evaluationDatasets: [Smoke tests]\ntags:")
    kept = json.loads(prune(emulator, "--json", *flags).stdout)["kept"]
    assert (writes(emulator), [each["displayName"] for each in kept]) == (
        [],
        ["Regression suite", "Store hours"],
    )
    assert "The schedule 'Nightly' runs it" in kept[0]["reason"]


def test_a_scheduled_evaluation_stays(emulator, pulled):
    emulator.state.store.update(
        SCHEDULE, request={"app": APP, "evaluations": [held(emulator)["Store hours"]["name"]]}
    )
    retire(pulled)
    assert "The schedule 'Nightly' runs it" in prune(emulator, "--force").stdout
    assert "Store hours" in held(emulator)


def test_nothing_is_pruned_while_the_schedules_cannot_be_read(emulator, pulled):
    retire(pulled)
    emulator.inject(Fault(path="/scheduledEvaluationRuns$", status=403))
    done = prune(emulator)
    assert (done.exit_code, writes(emulator), "schedules cannot be read" in done.stderr) == (2, [], True)
    assert (prune(emulator, "--force").exit_code, len(held(emulator))) == (0, 15)
