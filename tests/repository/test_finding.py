"""Which folders and which app a command takes."""

import shutil
from contextlib import aclosing

import pytest
from mcp import Client

import ces_mcp
from ces_mcp.assembly import build_dispatcher
from ces_mcp.emulator import Fault
from ces_mcp.server.protocol import build_server
from ces_mcp.session import Caller
from ces_mcp.settings import Settings
from tests.support.clients import Tools, run_cli
from tests.support.google_clients import serving
from tests.support.reporting import command
from tests.support.repositories import (
    CONFIG,
    GOLDENS,
    HOME,
    problems,
    reply,
    repository,
    shop,
    skipped,
    under,
    unnamed,
)
from tests.support.samples import APP, LOCATION, writes
from tests.support.suites import edit, fresh_checkout, golden, held, plant_twin, says, user, write

PUSH = ("suite", "push", "--allow-write")
BY_FILES = "2 of 3 tools (66.6%) asserted by 2 evaluations and 1 tool test. Nothing checks redeem_voucher."


@pytest.mark.parametrize("within", [".", "evals/goldens", f"{HOME}/tools"])
def test_the_loop_needs_no_arguments(app, root, monkeypatch, within):
    monkeypatch.chdir(root / within)
    checked = reply(app, "suite", "check")
    assert (checked["valid"], checked["evaluations"], checked["folders"]) == (True, 2, [HOME, "evals"])
    assert reply(app, "coverage")["headline"] == BY_FILES
    assert not app.requests
    pushed = unnamed(app, *PUSH)
    assert f"Taking {HOME} and evals in {root}" in pushed.stderr
    assert f"Taking the app {APP} from gecx-config.json" in pushed.stderr
    assert held(app).keys() == {"Hello", "Order"}
    assert unnamed(app, "suite", "diff").exit_code == unnamed(app, "suite", "pull").exit_code == 0


def test_the_diagnosis_is_of_the_repositorys_app(emulator, root):
    assert reply(emulator, "diagnose")["headline"].startswith("11 of 16 evaluations failed")


def test_what_needed_no_credentials_asks_google_nothing(app, root):
    assert run_cli("goldens", "template", "-o", "new.csv").exit_code == 0
    for arguments in (("suite", "check", "evals"), ("coverage", HOME), ("goldens", "check", "new.csv")):
        done = unnamed(app, *arguments)
        assert (done.exit_code, "Taking the app projects" in done.stderr) == (0, False)
    assert not app.requests


def test_the_file_sets_no_endpoint_and_no_permission(app, root):
    keys = {"endpoint": "http://127.0.0.1:1", "ces_api_endpoint": "127.0.0.1:1", "allow_write": True}
    repository(root, **keys)
    assert "needs --allow-write" in unnamed(app, "suite", "push").stderr
    assert reply(app, "suite", "diff")["creates"] == 2


@pytest.mark.parametrize(
    "config",
    [
        {"app_dir": HOME},
        {"app_dir": "./cxas_app\\shop\\"},
        {"app_dir": None},
        {"app_dir": "moved"},
        {"app_dir": "../.."},
        {"gcp_project_id": "<YOUR PROJECT>"},
    ],
)
def test_the_app_is_found_however_its_folder_is_given(app, root, config):
    repository(root, under("eval-reports/1", shop()) | under(f"{HOME}/stale", shop()), **config)
    found = reply(app, "coverage")
    assert (found["headline"], found["folders"]) == (BY_FILES, [HOME, "evals"])


def test_the_app_may_be_the_repository_itself(app, root):
    shutil.rmtree(root / "cxas_app")
    repository(root, dict.fromkeys(under(HOME, shop())) | shop(), app_dir=".")
    assert reply(app, "coverage")["headline"] == BY_FILES


def test_of_several_apps_it_is_the_one_with_the_files_name(app, root):
    other = shop() | {"app.json": {"displayName": "Other", "rootAgent": "Shop assistant"}}
    repository(root, under("cxas_app/other", other))
    assert reply(app, "coverage")["folders"] == [HOME, "evals"]
    repository(root, app_name="Neither")
    assert "holds several apps" in unnamed(app, "coverage").stderr
    assert reply(app, "coverage", "cxas_app/other")["counts"]["evaluations"] == 0


def test_an_app_that_is_neither_where_nor_what_the_file_says_is_not_taken(app, root):
    repository(root, under(HOME, ITS_TEST), app_dir="cxas_app/bank", app_name="Bank")
    pushed = reply(app, *PUSH)
    assert (held(app).keys(), pushed["warnings"][0]["path"]) == ({"Hello", "Order"}, "app_dir")


def test_tests_beside_several_apps_count_for_none(app, tmp_path):
    write(tmp_path, under("shop", shop()) | under("bank", BANK) | {"evals/shop/a.yaml": GOLDENS})
    found = reply(app, "coverage", tmp_path / "bank")
    assert (found["counts"]["evaluations"], "several apps" in found["_warnings"][0]) == (0, True)


def test_the_apps_own_file_is_no_folder(app, root):
    assert "Name its folder" in unnamed(app, "coverage", f"{HOME}/app.json").stderr


@pytest.mark.parametrize("key", ["goldens_dir", "app_dir"])
def test_a_link_above_a_folder_that_is_given_is_an_error(app, root, key):
    (root / "shared").symlink_to(write(root.parent / "shared", under("qa", ITS_TEST)))
    repository(root, **{key: "shared/qa"})
    assert ("error", "shared:") in [each[:2] for each in problems(app)]


async def test_a_server_that_cannot_see_the_whole_repository_says_so(root, monkeypatch):
    monkeypatch.chdir(root / HOME)
    async with aclosing(build_dispatcher(Settings())) as dispatcher:
        found = await dispatcher.call("get_evaluation_coverage", {"path": "."}, Caller("stdio"))
    assert "--file-root" in found.data["_warnings"][0]


def test_the_file_may_name_more_folders_of_tests(app, root):
    (root / "evals/goldens").rename(root / "checks")
    repository(root, {"evals/goldens/goldens.yaml": None}, goldens_dir="checks")
    assert reply(app, "suite", "check")["evaluations"] == 2


@pytest.mark.parametrize("has_config", [True, False])
@pytest.mark.parametrize("named", [HOME, "cxas_app", "."])
def test_coverage_finds_the_tests_beside_the_app(app, root, has_config, named):
    if not has_config:
        (root / "gecx-config.json").unlink()
    assert reply(app, "coverage", named)["headline"] == BY_FILES


def test_some_of_the_tests_are_set_against_the_repositorys_app(app, root):
    assert reply(app, "coverage", "evals/goldens")["counts"]["tools"]["asserted"] == 1
    edit(root / "evals/goldens/goldens.yaml", "lookup_order", "lookup_ordr")
    assert "Did you mean 'lookup_order'?" in reply(app, "suite", "check", "evals")["problems"][0]["message"]
    assert not app.requests


def test_the_apps_folder_stands_for_its_repository_if_it_holds_no_test(app, root):
    assert reply(app, *PUSH, HOME)["creates"] == 2


def test_a_named_app_is_what_coverage_is_of(emulator, root):
    assert command(emulator, "coverage").stdout.startswith("9 of 11 tools")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (
            CONFIG | {"deployed_app_id": None},
            "has no deployed_app_id. Give one with --app (CES_MCP_APP), such as",
        ),
        ({"deployed_app_id": "shop"}, "has no gcp_project_id"),
        (CONFIG | {"deployed_app_id": "../../other"}, "names no valid app"),
        (CONFIG | {"location": "example.com/x"}, "names no valid app"),
        ("{broken", "gecx-config.json cannot be read"),
        ("[]", "expected an object"),
    ],
)
def test_a_file_that_gives_no_app_stops_only_what_needs_one(emulator, root, config, said):
    write(root, {"gecx-config.json": config})
    done = unnamed(emulator, "diagnose")
    assert (done.exit_code, said in done.stderr, len(emulator.requests)) == (2, True, 0)
    assert (
        command(emulator, "diagnose").exit_code == unnamed(emulator, "suite", "check", "evals").exit_code == 0
    )


def test_the_file_is_read_as_windows_saves_it(app, root):
    (root / "gecx-config.json").write_bytes((root / "gecx-config.json").read_text().encode("utf-16"))
    assert reply(app, "suite", "diff")["app"] == APP


def test_an_empty_path_is_not_the_repository(app, root):
    assert "The folder's path is empty" in unnamed(app, *PUSH, "").stderr


def test_the_search_stops_at_the_top_of_the_git_repository(app, root, monkeypatch):
    monkeypatch.chdir(write(root / "vendor", {".git": "gitdir: elsewhere"}))
    assert "there is no gecx-config.json here" in unnamed(app, "suite", "check").stderr


def test_a_workspace_has_an_active_project(app, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {".git/HEAD": ""}))
    repository(tmp_path / "one", {".git/HEAD": None})
    assert reply(app, "suite", "diff")["app"] == APP
    twin = plant_twin(app)
    repository(tmp_path / "two", {".git/HEAD": None}, deployed_app_id="twin")
    assert "none is active: one, two" in unnamed(app, "suite", "diff").stderr
    monkeypatch.chdir(write(tmp_path, {".active-project": "./two\n", "docs/a.md": ""}) / "docs")
    assert reply(app, "suite", "diff")["app"] == twin
    monkeypatch.setenv("GECX_PROJECT", "one")
    assert reply(app, "suite", "diff")["app"] == APP
    monkeypatch.setenv("GECX_PROJECT", "three")
    assert "GECX_PROJECT is 'three'" in unnamed(app, "suite", "diff").stderr


def test_a_folder_goes_to_the_app_of_its_own_repository(app, root, tmp_path):
    twin = plant_twin(app)
    other = repository(tmp_path / "other", deployed_app_id="twin")
    assert reply(app, *PUSH, other / "evals")["app"] == twin
    repository(other, deployed_app_id=None)
    assert "No app is named" in unnamed(app, *PUSH, other).stderr
    assert "No app is named" in unnamed(app, "gate", "--start", "--allow-write", "--suite", other).stderr
    assert not held(app)


BANK = shop() | {"app.json": {"displayName": "Bank", "rootAgent": "Shop assistant"}}
ITS_TEST = {"evaluations/A/A.json": golden("A", [user("Hi"), says("Hello")])}


@pytest.mark.parametrize(
    "named",
    ["cxas_app/bank", "cxas_app/bank/evaluations", "v2", "v2/evals", "../stranger", "../stranger/evals"],
)
def test_another_apps_tests_do_not_go_to_the_repositorys_app(app, root, named):
    project = under("cxas_app/bank", BANK) | {"evals/a.yaml": GOLDENS}
    write(
        root, under("cxas_app/bank", BANK | ITS_TEST) | under("v2", project) | under("../stranger", project)
    )
    assert "No app is named" in unnamed(app, *PUSH, named).stderr
    assert not writes(app)


def test_another_app_is_covered_by_its_own_tests(app, root):
    write(
        root,
        under("cxas_app/bank", BANK | ITS_TEST)
        | under("v2/cxas_app/bank", BANK)
        | {"v2/evals/a.yaml": GOLDENS},
    )
    counts = [reply(app, "coverage", each)["counts"] for each in ("cxas_app/bank", "v2/cxas_app/bank")]
    assert [(each["evaluations"], each.get("toolTests")) for each in counts] == [(1, None), (2, None)]


def test_a_display_name_is_looked_up_in_the_project_of_the_folder(app, root, tmp_path):
    theirs = app.put({"name": "projects/theirs/locations/us/apps/x", "displayName": "Sample shop"})["name"]
    other = write(tmp_path / "other", {"gecx-config.json": {"project_id": "theirs"}} | ITS_TEST)
    assert reply(app, *PUSH, other, "--app", "Sample shop")["app"] == theirs


@pytest.mark.parametrize(
    "files",
    [
        {"app.json": "{,}"},
        {"app.json": None, "app.json.tftpl": '{"displayName": ${name}}'},
        {"app.json": None},
    ],
    ids=["broken", "a template", "missing"],
)
def test_an_app_whose_own_file_cannot_be_read_keeps_its_tests(app, tmp_path, monkeypatch, files):
    monkeypatch.chdir(repository(tmp_path, under(HOME, files | ITS_TEST)))
    checked = reply(app, "suite", "check")
    assert (checked["evaluations"], checked["checkedAgainst"]) == (3, "the folder's app")


def test_the_only_app_needs_no_app_dir(app, root):
    (root / HOME).rename(root / "Shop")
    write(root, {"gecx-config.json": {}} | under("eval-reports", shop()))
    assert reply(app, "coverage")["folders"] == ["Shop", "evals"]


@pytest.mark.parametrize(
    ("folder", "severity"), [("../common", "error"), (".qa", "error"), ("qaa", "warning")]
)
def test_a_folder_of_tests_that_is_given_and_not_read_is_named(app, root, folder, severity):
    repository(root, under("../common", ITS_TEST) | under(".qa", ITS_TEST), goldens_dir=folder)
    (problem,) = reply(app, "suite", "check")["problems"]
    assert (problem["severity"], problem["path"]) == (severity, "goldens_dir")


def test_a_folder_may_be_given_by_its_whole_path(app, root):
    repository(root, under("qa", ITS_TEST), goldens_dir=str(root / "qa"))
    assert reply(app, "suite", "check")["evaluations"] == 3


def test_a_pull_into_a_part_adds_nothing_that_the_rest_has(app, root):
    assert unnamed(app, *PUSH, write(root, under(HOME, ITS_TEST))).exit_code == 0
    fresh_checkout(root)
    assert "added" not in reply(app, "suite", "pull", "evals")


def test_a_large_repository_is_read_all_the_same(app, root, monkeypatch):
    write(root, {f"web/{number}/a.js": "" for number in range(60)})
    monkeypatch.setattr("ces_mcp.sources.folder.tree.MAX_ENTRIES", 50)
    checked = reply(app, "suite", "check")
    assert (checked["valid"], checked["evaluations"], checked["toolTests"]) == (True, 2, 1)
    assert "were looked at" in skipped(checked)["."]


def test_the_record_of_evals_carries_over_to_the_repository(app, root):
    assert unnamed(app, *PUSH, "evals").exit_code == 0
    edit(root / "evals/goldens/goldens.yaml", "user: Hello", "user: Good day")
    pushed = reply(app, *PUSH)
    assert (pushed["updates"], pushed["complete"]) == (1, True)
    assert unnamed(app, "suite", "diff", "evals").exit_code == 0


@pytest.mark.parametrize("name", ["Shop staging", "shop STAGING", "twin"])
def test_an_app_goes_by_its_display_name_where_the_project_is_known(app, root, tmp_path, monkeypatch, name):
    twin = plant_twin(app)
    app.put({"name": twin, "displayName": "Shop staging"})
    done = unnamed(app, *PUSH, "--app", name)
    assert f"is {twin}" in done.stderr
    assert (len(held(app, app=twin)), held(app)) == (2, {})
    monkeypatch.chdir(tmp_path)
    assert "A display name needs --project" in unnamed(app, "diagnose", "--app", name).stderr
    assert reply(app, "suite", "diff", root, "--app", name, "--project", "sample-project")["app"] == twin


def test_a_display_name_must_be_of_one_app(app, root):
    assert "Did you mean 'Sample shop'?" in unnamed(app, *PUSH, "--app", "Sampel shop").stderr
    in_europe = app.put({"name": f"{LOCATION[:-2]}eu/apps/shop", "displayName": "Sample shop"})["name"]
    assert reply(app, "suite", "diff", "--app", "Sample shop")["app"] == APP
    repository(root, gcp_project_id="another")
    both = (*PUSH, "--app", "Sample shop", "--project", "sample-project")
    assert in_europe in unnamed(app, *both).stderr
    app.inject(Fault(path="/eu/apps$", status=503))
    assert "UNAVAILABLE" in unnamed(app, *both).stderr
    assert not writes(app)


def test_a_display_name_that_cannot_be_looked_up_stops_only_what_needs_the_app(app, root):
    app.inject(Fault(status=403))
    assert unnamed(app, "coverage", HOME, "--app", "Sample shop").stdout.startswith(BY_FILES)


def test_the_doctor_and_the_configuration_know_the_repository(emulator, root):
    assert "From gecx-config.json" in unnamed(emulator, "doctor").stdout
    assert unnamed(emulator, "doctor", "--app", "Sample shop").exit_code == 0
    assert "sample-project" in run_cli("config", "cursor", "--app", "Sample shop").stdout


async def test_an_assistant_needs_no_arguments_either(app, root):
    with serving(app) as url:
        settings = Settings(endpoint=url, access_token="test", toolsets=("all",), allow_write=True)
        dispatcher = build_dispatcher(settings)
        async with (
            aclosing(dispatcher),
            Client(build_server(dispatcher, lambda _: Caller("stdio"))) as client,
        ):
            tools, instructions = Tools(client), client.instructions
            checked, covered = (
                await tools.call("check_suite"),
                await tools.call("get_evaluation_coverage"),
            )
            asked = len(app.requests)
            pushed, listed = await tools.call("push_suite"), await tools.call("list_evaluations")
        assert build_dispatcher(settings, is_deployed=True).settings.app == ""
    assert f"{APP}, from gecx-config.json" in instructions
    assert (checked["valid"], covered["headline"], asked) == (True, BY_FILES, 0)
    assert (pushed["app"], pushed["folders"], len(listed["evaluations"])) == (APP, [HOME, "evals"], 2)


async def test_a_server_may_be_started_anywhere_with_the_repository_as_its_file_root(root, monkeypatch):
    monkeypatch.chdir(root.parent)
    async with aclosing(build_dispatcher(Settings(file_root=root))) as dispatcher:
        found = await dispatcher.call("get_evaluation_coverage", {}, Caller("stdio"))
    assert (found.data["headline"], dispatcher.settings.app) == (BY_FILES, APP)


async def test_a_program_is_told_what_was_taken(root):
    told = []
    async with ces_mcp.Client(on_message=told.append) as ces:
        assert (await ces.coverage()).headline == BY_FILES
    assert told == [f"Taking {HOME} and evals in {root}, by its gecx-config.json."]
