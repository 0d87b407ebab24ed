"""Pull and push, by what each side has changed since they last agreed."""

import json
import shutil
from pathlib import Path

import pytest

from ces_mcp import Client
from ces_mcp.emulator.state import PROJECT_NUMBER
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.job import suite_pull
from tests.support.clients import connect, run_cli, size
from tests.support.reporting import command
from tests.support.samples import APP, EVALUATION, LOCATION, writes
from tests.support.suites import (
    CONVERSATIONS,
    PIPELINE,
    commit,
    contents,
    edit,
    fresh_checkout,
    git,
    golden,
    held,
    plant_twin,
    session_for,
    write,
    written_by,
)

STOCK = "evaluations/Stock_check/Stock_check.yaml"
GREETING = "evaluations/Greeting/Greeting.yaml"
SMOKE = "evaluationDatasets/Smoke_tests/Smoke_tests.yaml"


def suite(emulator, action, *flags, path="suite"):
    emulator.requests.clear()
    return command(emulator, "suite", action, path, *flags, *(["--allow-write"] if action == "push" else []))


def answer(emulator, action, *flags, **options):
    done = suite(emulator, action, "--json", *flags, **options)
    return done.exit_code, json.loads(done.stdout)


def in_the_console(emulator, tool, **arguments):
    done = command(emulator, "call", tool, "--allow-write", "--allow-delete", "--args", json.dumps(arguments))
    assert done.exit_code == 0, done.output


def describe(emulator, text, name=EVALUATION):
    in_the_console(emulator, "update_evaluation", evaluation={"name": name, "description": text})


def set_members(emulator, *members):
    dataset = {"name": "Smoke tests", "evaluations": list(members)}
    in_the_console(emulator, "update_evaluation_dataset", evaluationDataset=dataset)


def members(emulator):
    listed = held(emulator, "evaluationDatasets")["Smoke tests"]["evaluations"]
    return sorted(emulator.get(name)["displayName"] for name in listed)


def sides(listed):
    return {each["displayName"]: each["side"] for each in listed}


def test_a_push_keeps_what_only_the_app_changed(emulator, pulled):
    describe(emulator, "Theirs")
    edit(pulled / GREETING, "smoke", "quick")
    done = suite(emulator, "push")
    assert (done.exit_code, len(writes(emulator)), emulator.get(EVALUATION)["description"]) == (
        0,
        1,
        "Theirs",
    )
    assert "pull to get them" in done.stdout
    assert answer(emulator, "pull")[1]["updated"] == [STOCK]
    assert suite(emulator, "diff").exit_code == 0


def test_a_pull_keeps_what_only_the_file_changed(emulator, pulled):
    edit(pulled / STOCK, "size: M", "size: L")
    (pulled / GREETING).unlink()
    before = contents(pulled)
    for _ in range(2):
        code, reply = answer(emulator, "pull")
        assert (code, contents(pulled)) == (0, before)
        assert sides(reply["kept"]) == {"Stock check": "file", "Greeting": "file"}
    assert answer(emulator, "push")[1]["updates"] == 1


@pytest.mark.parametrize("action", ["push", "pull"])
@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_conflict_shows_both_changes_and_writes_nothing_there(emulator, pulled, action, flags):
    describe(emulator, "Theirs")
    edit(pulled / STOCK, "size: M", "size: L")
    before = contents(pulled)
    done = suite(emulator, action, *flags)
    assert (done.exit_code, writes(emulator), contents(pulled)) == (1, [], before)
    assert 'in the folder: turn 2, step 2, call check_stock, args.size: "M" → "L"' in done.stdout
    assert 'in the app: description: added "Theirs"' in done.stdout
    assert suite(emulator, action).exit_code == 1


def test_the_rest_is_written_beside_a_conflict(emulator, pulled):
    describe(emulator, "Theirs")
    edit(pulled / STOCK, "size: M", "size: L")
    edit(pulled / GREETING, "smoke", "quick")
    code, reply = answer(emulator, "push")
    assert (code, reply["done"], held(emulator)["Greeting"]["tags"]) == (1, 1, ["quick"])


@pytest.mark.parametrize(("action", "lost"), [("push", "appEdits"), ("pull", "fileEdits")])
def test_force_takes_its_own_side_and_shows_what_it_replaced(emulator, pulled, action, lost):
    describe(emulator, "Theirs")
    edit(pulled / STOCK, "size: M", "size: L")
    code, reply = answer(emulator, action, "--force")
    ((replaced,),) = [each[lost] for each in reply["replaced"]]
    assert (code, replaced["after"]) == (0, '"Theirs"' if action == "push" else '"L"')
    text = (pulled / STOCK).read_text()
    assert ("size: L" in text, "Theirs" in text) == (action == "push", action == "pull")
    assert suite(emulator, "diff").exit_code == 0


@pytest.mark.parametrize("action", ["push", "pull"])
@pytest.mark.parametrize("part", [STOCK, "evaluations/Stock_check"])
def test_one_conflict_is_settled_without_touching_another(emulator, pulled, action, part):
    for name, file in (("Stock check", STOCK), ("Greeting", GREETING)):
        describe(emulator, "Theirs", name)
        edit(pulled / file, "smoke", "quick")
    files = contents(pulled).keys()
    assert suite(emulator, action, "--force", path=f"suite/{part}").exit_code == 0
    assert sides(answer(emulator, "diff")[1]["conflicts"]) == {"Greeting": "both"}
    assert (contents(pulled).keys(), list(pulled.rglob(".ces-mcp"))) == (files, [pulled / ".ces-mcp"])


def test_the_same_edit_on_both_sides_is_an_agreement(emulator, pulled):
    describe(emulator, "Ours")
    edit(pulled / STOCK, "tags:", "description: Ours\ntags:")
    assert suite(emulator, "pull").exit_code == 0
    edit(pulled / STOCK, "Ours", "Mine")
    assert (suite(emulator, "push").exit_code, emulator.get(EVALUATION)["description"]) == (0, "Mine")


@pytest.mark.parametrize(("is_edited", "code"), [(False, 0), (True, 1)])
def test_what_the_app_deleted_is_not_made_again(emulator, pulled, is_edited, code):
    in_the_console(emulator, "delete_evaluation", name=EVALUATION, force=True)
    if is_edited:
        edit(pulled / STOCK, "size: M", "size: L")
    for action in ("push", "pull", "push"):
        done = suite(emulator, action)
        assert (done.exit_code, writes(emulator)) == (code, [])
        assert "deleted in the app" in done.stdout
    assert suite(emulator, "push", "--force").exit_code == 0
    assert "Stock check" in held(emulator)


def test_nothing_is_written_that_needs_what_the_app_deleted(emulator, pulled):
    in_the_console(emulator, "delete_evaluation", name="Store hours", force=True)
    edit(pulled / SMOKE, "  - Greeting\n", "  - Greeting\n  - Store hours\n")
    code, reply = answer(emulator, "push")
    assert (code, writes(emulator)) == (1, [])
    assert "needs the evaluation 'Store hours'" in reply["conflicts"][0]["reason"]


def test_a_diff_says_on_which_side_each_change_was_made(emulator, pulled):
    describe(emulator, "Theirs")
    describe(emulator, "Theirs", "Warranty")
    in_the_console(emulator, "create_evaluation", evaluation=golden("New"))
    edit(pulled / STOCK, "size: M", "size: L")
    edit(pulled / GREETING, "smoke", "quick")
    shutil.rmtree(pulled / "evaluations/Store_hours")
    (record,) = (pulled / ".ces-mcp").glob("*.json")
    before, (code, reply) = record.read_bytes(), answer(emulator, "diff")
    assert [sides(reply[key]) for key in ("changes", "kept", "conflicts", "onlyInApp")] == [
        {"Greeting": "file"},
        {"Warranty": "app"},
        {"Stock check": "both"},
        {"New": "app", "Store hours": "file"},
    ]
    assert (code, record.read_bytes()) == (1, before)


def test_a_dry_pull_writes_nothing(emulator, folder):
    code, reply = answer(emulator, "pull", "--dry-run")
    assert (code, len(reply["added"]), list(folder.iterdir())) == (0, 20, [])
    suite(emulator, "pull")
    describe(emulator, "Theirs")
    assert answer(emulator, "pull", "--dry-run")[1]["updated"] == [STOCK]
    assert "Theirs" not in (folder / STOCK).read_text()


@pytest.mark.parametrize("first", ["push", "pull"])
def test_two_people_can_change_one_dataset(emulator, pulled, first):
    set_members(emulator, "Greeting", "Stock check", "Warranty")
    edit(pulled / SMOKE, "  - Greeting\n", "  - Store hours\n")
    assert [suite(emulator, action).exit_code for action in (first, "push", "pull", "diff")] == [0] * 4
    assert members(emulator) == ["Stock check", "Store hours", "Warranty"]


def test_a_pipeline_does_not_become_the_author_of_a_persons_members(emulator, pulled):
    set_members(emulator, "Greeting", "Order status", "Stock check", "Warranty")
    emulator.state.caller = PIPELINE
    edit(write(pulled, {"a.json": golden("A")}) / SMOKE, "  - Greeting\n", "  - Greeting\n  - A\n")
    for _ in range(2):
        fresh_checkout(pulled)
        assert (suite(emulator, "push").exit_code, "Warranty" in members(emulator)) == (1, True)


def test_pushing_a_part_teaches_the_record_nothing_about_the_rest(emulator, pulled):
    set_members(emulator, "Greeting", "Order status", "Stock check", "Warranty")
    edit(pulled / STOCK, "tags:", "evaluationDatasets: [Smoke tests]\ntags:")
    for path in (f"suite/{STOCK}", "suite"):
        assert (suite(emulator, "push", path=path).exit_code, writes(emulator)) == (0, [])


@pytest.mark.parametrize(
    ("author", "code"),
    [
        (PIPELINE, 0),
        (
            "principal://iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/gh/subject/repo",
            0,
        ),
        ("principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/jo", 1),
        ("gserviceaccount.com@example.com", 1),
        ("", 1),
    ],
)
def test_with_no_record_a_push_overwrites_only_a_service_accounts_work(emulator, pulled, author, code):
    written_by(emulator, author)
    edit(fresh_checkout(pulled) / STOCK, "size: M", "size: L")
    done = suite(emulator, "push")
    assert (done.exit_code, len(writes(emulator))) == (code, 1 - code)
    assert '"M" → "L"' in done.stdout
    assert suite(emulator, "push").exit_code == code


@pytest.mark.parametrize(
    ("author", "is_current", "code"), [(PIPELINE, True, 0), (PIPELINE, False, 1), ("", True, 1)]
)
def test_only_the_changelog_can_tell_who_wrote_an_expectation(emulator, pulled, author, is_current, code):
    stored = held(emulator, "evaluationExpectations")["No internal names"]
    entry = {
        "name": f"{APP}/changelogs/x",
        "resourceType": "EvaluationExpectation",
        "resource": stored["name"],
    }
    then = stored if is_current else stored | {"llmCriteria": {"prompt": "Older."}}
    if author:
        emulator.put(entry | {"author": author, "newResource": then, "createTime": stored["updateTime"]})
    file = fresh_checkout(pulled) / "evaluationExpectations/No_internal_names/No_internal_names.yaml"
    file.write_text("displayName: No internal names\nllmCriteria: {prompt: Be brief.}\n")
    assert (suite(emulator, "push").exit_code, len(writes(emulator))) == (code, 1 - code)


@pytest.mark.parametrize(
    "state", ["committed", "committed with CRLF", "edited", "staged", "assumed", "new", "no git"]
)
def test_with_no_record_a_pull_overwrites_only_what_git_holds(emulator, pulled, state):
    repository = fresh_checkout(pulled).parent
    if state == "new":
        (repository / ".gitignore").write_text("Stock_check.yaml")
    if state == "committed with CRLF":
        (repository / ".gitattributes").write_text("*.yaml text eol=crlf")
        edit(pulled / STOCK, "\n", "\r\n")
    if state != "no git":
        commit(repository)
    if state in ("edited", "staged", "assumed"):
        edit(pulled / STOCK, "size: M", "size: L")
        flags = {
            "edited": ["status"],
            "staged": ["add", "-A"],
            "assumed": ["update-index", "--assume-unchanged", STOCK],
        }
        git(pulled, *flags[state])
    describe(emulator, "Theirs")
    is_safe = state.startswith("committed")
    for _ in range(2):
        assert suite(emulator, "pull").exit_code == (0 if is_safe else 1)
        assert ("Theirs" in (pulled / STOCK).read_text()) == is_safe


@pytest.mark.parametrize("back", [("stash", "-u"), ("switch", "-q", "older")])
@pytest.mark.parametrize("edits_it_too", [False, True])
def test_git_does_not_take_back_what_a_colleague_did(emulator, pulled, back, edits_it_too):
    commit(pulled.parent)
    git(pulled, "branch", "older")
    describe(emulator, "Theirs")
    in_the_console(emulator, "create_evaluation", evaluation=golden("New"))
    set_members(emulator, "Greeting", "Order status", "Stock check", "Warranty")
    suite(emulator, "pull")
    if "older" in back:
        commit(pulled.parent)
    git(pulled, *back)
    if edits_it_too:
        edit(pulled / STOCK, "size: M", "size: L")
        commit(pulled.parent)
    done = suite(emulator, "push", "--prune", "--allow-delete")
    assert (done.exit_code, writes(emulator)) == (edits_it_too, [])
    assert 'in the app: description: added "Theirs"' in done.stdout
    assert len(answer(emulator, "pull")[1]["updated"]) == 2 - edits_it_too
    assert (pulled / "evaluations/New").exists()


def test_an_edit_can_be_made_again_after_a_forced_pull(emulator, pulled):
    commit(pulled.parent)
    describe(emulator, "Theirs")
    edit(pulled / STOCK, "size: M", "size: L")
    suite(emulator, "pull", "--force")
    edit(pulled / STOCK, "size: M", "size: L")
    assert answer(emulator, "push")[1]["updates"] == 1


def test_a_change_that_was_committed_can_be_undone_on_purpose(emulator, pulled):
    commit(pulled.parent)
    describe(emulator, "Theirs")
    in_the_console(emulator, "create_evaluation", evaluation=golden("New"))
    set_members(emulator, "Greeting", "Order status", "Stock check", "New")
    suite(emulator, "pull")
    commit(pulled.parent)
    git(pulled, "revert", "--no-edit", "HEAD")
    code, reply = answer(emulator, "push", "--prune", "--allow-delete")
    assert (code, reply["updates"], reply["deletes"]) == (0, 2, 1)


def test_a_datasets_file_alone_keeps_the_members_that_name_it_themselves(emulator, pulled):
    edit(pulled / SMOKE, "  - Stock check\n", "")
    edit(pulled / STOCK, "tags:", "evaluationDatasets: [Smoke tests]\ntags:")
    assert (suite(emulator, "push", path=f"suite/{SMOKE}").exit_code, writes(emulator)) == (0, [])


def test_a_new_folder_within_a_suite_is_a_part_of_it(emulator, pulled):
    for path in ("suite/billing", f"suite/{STOCK[:-4]}yml"):
        done = suite(emulator, "pull", path=path)
        assert (done.exit_code, "lies within the suite" in done.stderr) == (2, True)
    for path in ("suite/billing", "suite"):
        write(pulled, {"billing/a.json": golden("A", description=path)})
        assert (suite(emulator, "push", path=path).exit_code, len(writes(emulator))) == (0, 1)


def test_an_app_has_one_record_however_its_project_is_named(emulator, folder):
    emulator.quirks.project_number = True
    suite(emulator, "pull")
    edit(folder / STOCK, "size: M", "size: L")
    assert answer(emulator, "push", "--app", APP.replace("sample-project", PROJECT_NUMBER))[1]["updates"] == 1


async def test_a_pull_into_an_emptied_folder_goes_on_after_it_was_stopped(emulator, pulled):
    before = contents(pulled)
    for each in pulled.glob("eval*"):
        shutil.rmtree(each)

    async def stop(done, *_):
        if done == 5:
            raise InterruptedError

    async with session_for(emulator, on_progress=stop) as session:
        with pytest.raises(InterruptedError):
            await suite_pull(session, pulled)
    async with session_for(emulator) as session:
        assert len((await suite_pull(session, pulled)).added) == 15
    assert contents(pulled) == before


def test_git_ignores_the_record_by_itself(pulled):
    commit(pulled.parent)
    assert list((pulled / ".ces-mcp").glob("*.json"))
    assert (git(pulled, "status", "--porcelain"), ".ces-mcp" in git(pulled, "ls-files")) == ("", False)


def test_each_app_has_a_record_of_its_own(emulator, pulled):
    twin = ("--app", plant_twin(emulator))
    assert suite(emulator, "push", *twin).exit_code == 0
    edit(pulled / STOCK, "size: M", "size: L")
    assert [answer(emulator, "push", *app)[1]["updates"] for app in (twin, ())] == [1, 1]


def test_a_copy_of_a_file_does_not_borrow_the_record_of_the_original(emulator, pulled):
    shutil.copy(pulled / STOCK, pulled / ".old.yaml")
    edit(pulled / STOCK, "size: M", "size: L")
    suite(emulator, "push")
    assert (suite(emulator, "push", path="suite/.old.yaml").exit_code, writes(emulator)) == (1, [])


def test_a_lone_file_keeps_a_record_that_claims_no_folder_beside_it(emulator, folder):
    for text in ("One", "Two"):
        write(folder.parent, {"mine.json": golden("Mine", description=text)})
        assert suite(emulator, "push", path="mine.json").exit_code == 0
    assert len(answer(emulator, "pull")[1]["added"]) == 21


def test_an_emptied_folder_is_pulled_afresh(emulator, pulled):
    before = contents(pulled)
    for each in pulled.glob("eval*"):
        shutil.rmtree(each)
    assert (suite(emulator, "pull").exit_code, contents(pulled)) == (0, before)


def test_a_scrapi_file_that_the_app_has_left_behind_is_never_pushed_back(emulator, folder):
    write(folder, {"shop.yaml": CONVERSATIONS})
    suite(emulator, "push")
    describe(emulator, "Theirs", "Jacket")
    assert "edit it by hand" in suite(emulator, "pull").stdout
    assert (suite(emulator, "push").exit_code, writes(emulator)) == (0, [])


async def test_a_file_that_is_saved_during_a_pull_is_not_overwritten(emulator, pulled):
    emulator.state.store.update(EVALUATION, description="Theirs")

    async def meanwhile(done, *_):
        if done == 1:
            edit(pulled / STOCK, "size: M", "size: L")

    async with session_for(emulator, on_progress=meanwhile) as session:
        with pytest.raises(ArgumentError, match="has just changed"):
            await suite_pull(session, pulled)
    assert "size: L" in (pulled / STOCK).read_text()


@pytest.mark.parametrize("temporary", ["tmpab_12xyz", ".draft-ab_12xyz"])
@pytest.mark.parametrize("is_new", [False, True])
def test_the_next_command_goes_on_after_a_killed_pull(emulator, folder, temporary, is_new):
    suite(emulator, "pull")
    whole, file = contents(folder), fresh_checkout(folder) / STOCK
    write(file.parent, {f"{temporary}/{file.name}": whole[STOCK][:150] + b'"'})
    if is_new:
        file.unlink()
    assert [suite(emulator, action).exit_code for action in ("pull", "check", "diff")] == [0, 0, 0]
    assert file.read_bytes() == whole[STOCK]


def test_a_draft_is_hidden_while_it_is_written(emulator, pulled, monkeypatch):
    replace, drafts = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda draft, target: drafts.append(draft) or replace(draft, target))
    describe(emulator, "Theirs")
    suite(emulator, "pull")
    assert {draft.parent.name[0] for draft in drafts} == {"."}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "it is damaged. Delete it"),
        ("[]", "it is damaged"),
        ('{"version": 1, "app": "", "definitions": [{"collection": "tools"}]}', "it is damaged"),
        ('{"version": 2}', "a later ces-mcp"),
    ],
)
def test_a_record_that_cannot_be_read_stops_every_write(emulator, pulled, text, words):
    (record,) = (pulled / ".ces-mcp").glob("*.json")
    record.write_text(text)
    edit(pulled / STOCK, "size: M", "size: L")
    done = suite(emulator, "push")
    assert (done.exit_code, writes(emulator), record.name in done.stderr) == (2, [], True)
    assert words in done.stderr


def test_a_push_is_not_failed_by_a_record_that_it_cannot_write(emulator, folder):
    (folder.parent / "outside").mkdir()
    (write(folder, {"a.json": golden("A")}) / ".ces-mcp").symlink_to(folder.parent / "outside")
    done = suite(emulator, "push")
    assert (done.exit_code, list((folder.parent / "outside").iterdir())) == (0, [])
    assert "was not recorded" in done.stderr


def test_a_record_of_version_1_still_opens(emulator, folder):
    """It agreed on Mine and on Ours, and never on Theirs."""
    stored = Path(__file__).parents[1] / "released" / "record-v1.json"
    app = emulator.put({"name": f"{LOCATION}/apps/recorded"})["name"]
    write(folder, {".ces-mcp/recorded-d9a50aa6.json": stored.read_bytes()})
    for name, ours, theirs in (("Mine", "New", "Old"), ("Ours", "Old", "New"), ("Theirs", "Old", "New")):
        write(folder, {f"{name}.json": golden(name, description=ours)})
        emulator.put(golden(name, description=theirs, name=f"{app}/evaluations/{name}"))
    _, reply = answer(emulator, "diff", "--app", app)
    assert sides([*reply["changes"], *reply["kept"], *reply["conflicts"]]) == {
        "Mine": "file",
        "Ours": "app",
        "Theirs": "unknown",
    }


def test_a_demo_that_forgot_a_push_has_not_changed_anything(folder):
    run_cli("suite", "pull", folder, "--demo")
    edit(write(folder, {"a.json": golden("A")}) / STOCK, "size: M", "size: L")
    for _ in range(2):
        assert "Created 1, updated 1" in run_cli("suite", "push", folder, "--demo", "--allow-write").stdout
        assert run_cli("suite", "pull", folder, "--demo").exit_code == 0
    assert "size: L" in (folder / STOCK).read_text()


async def test_the_client_merges_within_one_demo(folder):
    async with Client(demo=True, allow_write=True) as ces:
        await ces.suite_pull(folder)
        for old, new in (("M", "L"), ("L", "XL")):
            edit(folder / STOCK, f"size: {old}", f"size: {new}")
            assert (await ces.suite_push(folder)).done == 1
        await ces.call("update_evaluation", evaluation={"name": EVALUATION, "description": "Theirs"})
        assert (await ces.suite_push(folder, force=True, dry_run=True)).replaced[0].side == "app"
        assert (await ces.suite_pull(folder, dry_run=True)).updated == [STOCK]


async def test_an_assistant_sees_many_conflicts_within_its_budget(emulator, pulled):
    for each in held(emulator).values():
        emulator.state.store.update(each["name"], description="Theirs. " * 200)
    for file in pulled.glob("evaluations/*/*.yaml"):
        file.write_text(f"{file.read_text()}evaluationMetricsConfigOverride: {{}}\n")
    async with connect(emulator) as tools:
        for tool in ("push_suite", "pull_suite"):
            reply = await tools.call(tool, path="suite")
            assert (reply["complete"], "16 conflicts" in reply["headline"], size(reply) <= 8000) == (
                False,
                True,
                True,
            )
        assert (await tools.call("pull_suite", path="suite", force=True))["complete"]
    assert writes(emulator) == []
