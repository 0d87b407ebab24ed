"""What else teams keep beside their tests."""

import json

import pytest

from tests.support.clients import connect
from tests.support.reporting import command
from tests.support.repositories import GOLDENS, HOME, problems, reply, shop, skipped, under, unnamed
from tests.support.rest import golden as defined
from tests.support.rest import turn
from tests.support.samples import APP
from tests.support.suites import calls, edit, fresh_checkout, golden, held, says, user, write

PUSH = ("suite", "push", "--allow-write")
PRUNE = (*PUSH, "--prune", "--allow-delete")
TSCONFIG = '{\n  // Strict.\n  "compilerOptions": {"strict": true},\n}'
HARNESSES = [
    {"name": "Mine", "turns": [{"say": "Hi", "must_include": "Hello"}]},
    {"display_name": "Mine", "turns": [{"user": "Hi", "expect_contains": ["Hello"]}]},
    {"display_name": "Mine", "suite": "smoke", "turns": [{"user": "Hi", "agent": "Hello"}]},
    {"display_name": "Mine", "scenarios": [{"display_name": "One", "turns": [{"say": "Hi"}]}]},
]
VARIANT = golden("Variant", [user("Hi"), calls("redeem_voucher", code="A")])
EXPORT = f"{HOME}/evaluations/Order/Order.json"


@pytest.fixture(params=["with the file", "without"])
def named(request, root):
    """The arguments that name the whole repository."""
    if request.param == "without":
        (root / "gecx-config.json").unlink()
    return [] if request.param == "with the file" else ["."]


@pytest.mark.parametrize("place", ["web", "tests", HOME, "."])
def test_what_is_not_ours_is_skipped(app, root, named, place):
    own = {f"harness{number}.json": each for number, each in enumerate(HARNESSES)}
    files = own | {"tsconfig.json": TSCONFIG, "log.json": {"id": 1, "turns": [{"role": "user"}]}}
    write(root / place, files)
    write(root, {"mobile/app.json": {"name": "shop", "displayName": "Shop"}})
    checked = reply(app, "suite", "check", *named)
    assert (checked["errors"], checked["warnings"], checked["evaluations"]) == (0, 0, 2)
    assert {f"{place}/{name}".removeprefix("./") for name in files} <= skipped(checked).keys()


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_teams_own_harness_is_skipped_even_among_the_tests(app, root, harness):
    write(root, {"evals/mine.json": harness})
    assert problems(app) == []


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("evals/notes.json", TSCONFIG),
        ("evals/goldens/new.yaml", "conversations: [\n"),
        (f"{HOME}/evaluations/A/A.json", "{"),
        ("evals/a.json", {"display_name": "A", "turns": [{"user": "Hi", "agent": "Hello"}]}),
        ("evals/a.yaml", "display_name: A\nturns: [{user: Hi, agnet: Hello}]"),
    ],
)
def test_a_broken_file_where_tests_belong_is_an_error(app, root, named, file, content):
    write(root, {file: content})
    assert {place.split(":")[0] for severity, place, _ in problems(app, *named) if severity == "error"} == {
        file
    }


@pytest.mark.parametrize(
    ("file", "content", "is_error"),
    [
        ("mine/b.json", '{"displayName": "B", "golden": {', True),
        ("b.json", "{", True),
        ("web/b.json", "{", False),
        ("mine/b.json", '{"displayName": "B", "ta', True),
        ("mine/b.json", {"conversation": "B", "turns": [{"user": "Hi", "agent": "Hello"}]}, True),
        ("mine/b.json", {"Name": "B", "turns": [{"user": "Hi", "agent": "Hello"}]}, True),
        ("mine/b.json", {"name": "B", "turns": [{"text": "Hi"}]}, True),
        ("app.yaml", "conversations: [", True),
    ],
)
def test_in_a_plain_folder_a_broken_file_counts_if_it_may_be_a_test(app, tmp_path, file, content, is_error):
    write(tmp_path, {"a.json": golden("A", [user("Hi"), says("Hello")]), file: content})
    assert bool(problems(app, tmp_path)) == is_error


@pytest.mark.parametrize("place", [f"{HOME}/variant_b/evaluations", f"{HOME}/b/evals", HOME])
def test_a_variants_tests_are_named_and_neither_pushed_nor_counted(app, root, named, place):
    write(root / place, {"v.json": VARIANT})
    pushed, covered = (
        json.loads(command(app, *each, *named, "--json").stdout)
        for each in (PUSH, ("coverage", HOME)[: 2 - len(named)])
    )
    assert held(app).keys() == {"Hello", "Order"}
    assert covered["tools"][0] == {
        "name": "redeem_voucher",
        "status": "untouched",
        "parameters": {"code": "str", "times": "int, optional"},
    }
    for answer in (pushed, covered):
        assert "not this app's" in skipped(answer)[f"{place}/v.json"]


def test_another_projects_tests_go_with_its_app(app, root, named):
    write(root, under("old/cxas_app/shop", shop()) | {"old/evals/goldens.yaml": GOLDENS})
    checked = reply(app, "suite", "check", *named)
    assert (checked["valid"], skipped(checked)["old"]) == (True, "another app")


def test_a_link_to_tests_that_are_not_read_is_an_error(app, root):
    write(root, {"shared/more.json": VARIANT})
    (root / "evals/more.json").symlink_to(root / "shared/more.json")
    assert [place for _, place, _ in problems(app)] == ["evals/more.json:"]


def test_callback_tests_are_named_and_stop_no_prune(app, root):
    stage = "agents/root/before_model"
    write(root / "evals/callback_tests", {f"tests/{stage}/test.py": "", f"{stage}/python_code.py": ""})
    (root / f"evals/callback_tests/{stage}/test.py").symlink_to(
        root / f"evals/callback_tests/tests/{stage}/test.py"
    )
    (root / "evals/README.md").symlink_to(root.parent / "README.md")
    app.put(defined(displayName="Old", name=f"{APP}/evaluations/old"))
    pushed = reply(app, *PRUNE, "--force")
    assert (pushed["deletes"], held(app).keys()) == (1, {"Hello", "Order"})
    assert "callback tests in 1 file" in skipped(pushed)["evals/callback_tests"]


@pytest.mark.parametrize("place", [f"{HOME}/variant", f"{HOME}/stale"])
def test_a_prune_spares_what_a_skipped_test_may_have_put_there(app, root, place):
    write(root, under(f"{HOME}/stale", shop()) | {f"{place}/evaluations/v.json": VARIANT})
    assert unnamed(app, *PRUNE).exit_code == 0
    app.put(defined(displayName="Variant", name=f"{APP}/evaluations/variant"))
    assert f"{place}/evaluations/v.json" in unnamed(app, *PRUNE, "--force").stderr
    assert "Variant" in held(app)


def test_a_stale_copy_does_not_keep_a_deleted_test(app, root):
    write(root, under(f"{HOME}/stale", shop() | {"evaluations/v.json": VARIANT}) | {"evals/v.json": VARIANT})
    assert unnamed(app, *PUSH).exit_code == 0
    (root / "evals/v.json").unlink()
    assert reply(app, *PRUNE)["deletes"] == 1


@pytest.fixture
def exported(app, root):
    """The repository after a push and a `cxas pull`."""
    assert unnamed(app, *PUSH).exit_code == 0
    order = json.loads(json.dumps(held(app)["Order"]).replace(f"{APP}/tools/lookup-order", "lookup_order"))
    order["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["id"] = "adk-1234"
    fields = {key: order[key] for key in ("displayName", "tags", "golden")}
    return write(root, {EXPORT: fields | {"name": "0f8fad5b"}})


def test_a_golden_and_its_own_export_are_one_test(app, exported):
    assert (problems(app), reply(app, "coverage")["counts"]["evaluations"]) == ([], 2)
    assert unnamed(app, "suite", "diff").exit_code == 0
    edit(exported / EXPORT, '"name"', '"invalid": true, "name"')
    assert reply(app, "coverage")["broken"] == [{"name": "Order", "invalid": True}]


def test_if_they_differ_it_says_how_and_pushes_nothing(app, exported):
    edit(exported / "evals/goldens/goldens.yaml", "order_id: A-1001", "order_id: A-1002")
    ((severity, place, message),) = problems(app)
    assert (severity, place, EXPORT in message) == ("error", "evals/goldens/goldens.yaml:7", True)
    assert 'call lookup_order, args.order_id: "A-1001" → "A-1002"' in message
    assert unnamed(app, *PUSH).exit_code == 2


@pytest.mark.parametrize("folder", [".", "evals", HOME])
def test_accepting_edits_both(app, exported, folder):
    for file in ("evals/goldens/goldens.yaml", EXPORT):
        text = (exported / file).read_text()
        (exported / file).write_text("A-1003".join(text.rsplit("A-1001", 1)))
    assert unnamed(app, "gate", "--start", "--allow-write").exit_code == 1
    assert unnamed(app, "accept", "Order", "--dir", folder).exit_code == 0
    assert (problems(app), "A-1003" in (exported / EXPORT).read_text()) == ([], False)


def test_a_part_is_not_pruned_while_a_file_of_the_rest_is_broken(app, root):
    assert unnamed(app, *PUSH, write(root, {f"{HOME}/evaluations/V/V.json": VARIANT})).exit_code == 0
    write(fresh_checkout(root), {"evals/goldens/goldens.yaml": "conversations: ["})
    assert "no part of its repository can be pruned" in unnamed(app, *PRUNE, "--force", HOME).stderr


def test_an_empty_app_file_makes_no_app_of_a_plain_folder(app, tmp_path):
    write(tmp_path, {"app.yaml": "# Later.", "tools/a.yaml": GOLDENS, "evaluations/V/V.json": VARIANT})
    assert reply(app, "suite", "check", tmp_path)["evaluations"] == 3


@pytest.mark.parametrize("name", [404, True, []])
def test_a_tool_whose_name_is_no_text_goes_by_its_folder(app, root, name):
    write(root / HOME, {"tools/odd/odd.json": {"displayName": name}})
    assert reply(app, "coverage")["counts"]["tools"]["total"] == 4


@pytest.mark.parametrize("part", [HOME, "evals"])
def test_neither_folder_alone_prunes_the_others_tests(app, exported, part):
    write(exported, {f"{HOME}/evaluations/V/V.json": VARIANT})
    assert unnamed(app, *PUSH).exit_code == 0
    fresh_checkout(exported)
    assert "Pruning needs the whole suite" in unnamed(app, *PRUNE, "--force", part).stderr
    assert len(held(app)) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"Library_desk_API.json.tftpl": '{"displayName": "Library desk API", "url": "${url}"}'},
        {"Library_desk_API.json": '{"displayName": "Library desk API", "openApiToolset": ${toolset}}'},
        {
            "Library_desk_API.json": {
                "displayName": "${name}",
                "openApiToolset": {"openApiSchema": "${schema}"},
            }
        },
        {},
    ],
    ids=["named as one", "named as JSON", "valid JSON", "defined elsewhere"],
)
def test_a_template_of_a_toolset_gives_the_operations_that_agents_name(app, tmp_path, files):
    toolsets = [{"toolset": "Library desk API", "toolIds": ["renewLoan", "findBook"]}]
    library = {
        "app.json": {"displayName": "Library", "rootAgent": "Desk"},
        "agents/Desk/Desk.json": {"displayName": "Desk", "toolsets": toolsets},
        "evals/a.json": golden("Renew", [user("Renew"), calls("Library_desk_API_renewLoan")]),
    }
    write(tmp_path, library | under("toolsets/Library_desk_API", files))
    found = reply(app, "coverage", tmp_path)
    assert {each["name"]: each["status"] for each in found["tools"]} == {
        "Library_desk_API_findBook": "untouched",
        "Library_desk_API_renewLoan": "asserted",
    }
    assert (found["complete"], bool(found["_warnings"]), "broken" in found) == (False, True, False)
    assert [severity for severity, *_ in problems(app, tmp_path)] == ["warning"]


@pytest.mark.parametrize("spelt", ["Library_desk_API_update_address", "Library desk API_update_address"])
async def test_a_toolsets_tool_has_googles_spelling_everywhere(app, tmp_path, monkeypatch, spelt):
    toolset, right = f"{APP}/toolsets/customer-records", "Library_desk_API_update_address"
    app.state.store.update(toolset, displayName="Library desk API")
    monkeypatch.chdir(write(tmp_path, {"evals/a.json": golden("From a file", [user("Hi"), calls(spelt)])}))
    by_id = {"toolsetTool": {"toolset": "Library desk API", "toolId": spelt}}
    async with connect(app) as tools:
        await tools.call("push_suite", path="evals")
        for name, call in (("By name", {"tool": spelt}), ("By id", by_id)):
            await tools.call(
                "create_evaluation", evaluation=defined(turn("Hi", {"toolCall": call}), displayName=name)
            )
        csv = (await tools.call("export_golden_csv"))["csv"]
        checked = await tools.call("validate_golden_csv", csv=csv.replace(right, spelt))
        covered = await tools.call("get_evaluation_coverage")
    uses = [each["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"] for each in held(app).values()]
    assert [use["toolsetTool"] for use in uses] == [{"toolset": toolset, "toolId": "update_address"}] * 3
    assert (csv.count(right), checked["valid"]) == (3, True)
    assert [each["name"] for each in covered["tools"] if each["status"] == "asserted"] == [right]
