import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ces_mcp.emulator import Emulator, Fault
from ces_mcp.writes.running import send_run
from tests.support.gating import START, answer, assert_ends, started
from tests.support.reporting import command
from tests.support.samples import APP, writes
from tests.support.suites import PIPELINE, calls, fresh_checkout, golden, held, says, user, write, written_by

HELLO = [user("Hello"), says("Hello! I can help with orders, returns, products and billing.")]
ASK = user("Do you have the trail jacket in medium?")
SUITE = (*START, "--suite", "suite")


@pytest.fixture
def app(tmp_path, monkeypatch):
    """The agent says "medium" where the jacket's test expects "M"."""
    monkeypatch.chdir(tmp_path)
    define(tmp_path, golden("Hello", HELLO, tags=["smoke"]), jacket(size="M"))
    return Emulator(sample=False, run_seconds=0)


def jacket(**args):
    return golden(
        "Jacket", HELLO, [ASK, calls("check_stock", **args), says("We have 7 of the trail jacket in medium.")]
    )


def define(folder, *definitions, collection="evaluations"):
    write(
        folder / "suite", {f"{collection}/{d['displayName']}/{d['displayName']}.json": d for d in definitions}
    )


def test_the_files_are_pushed_and_only_they_are_run(app, emulator):
    done = command(emulator, "gate", *SUITE)
    assert_ends(done, 1, "1 of 2 judged results passed")
    assert "Pushed suite. Created 2" in done.stderr


@pytest.mark.parametrize("selection", [("--tag", "smoke"), ("--evaluation", "Hello"), ("--dataset", "Quick")])
def test_a_selection_may_name_what_the_push_creates(app, tmp_path, selection):
    define(tmp_path, {"displayName": "Quick", "evaluations": ["Hello"]}, collection="evaluationDatasets")
    assert_ends(command(app, "gate", *SUITE, *selection), 0, "1 of 1")
    assert held(app).keys() == {"Hello", "Jacket"}


def test_a_folder_with_an_error_changes_nothing(app, tmp_path):
    define(tmp_path, golden("Typo", [ASK, calls("check_stok")]))
    done = command(app, "gate", *SUITE)
    assert (done.exit_code, writes(app)) == (2, [])
    assert "Did you mean 'check_stock'?" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("latest --suite suite", "--suite needs --start"),
        ("--start --suite suite", "needs --allow-write"),
        ("--start --allow-write --suite=", "path is empty"),
        ("--start --allow-write --suite gone", "gone"),
        ("--start --allow-write --suite suite --baseline nope", "'nope'"),
        ("--start --allow-write --suite suite --app-version nope", "'nope'"),
        (f"--start --allow-write --suite suite --app-version {APP}/versions/nope", "versions/nope"),
        (f"--start --allow-write --suite suite --app-version {APP}-2/versions/v1", "is not in"),
        ("--start --allow-write --suite suite --dataset nope", "'nope'"),
        ("--start --allow-write --suite suite --evaluation Jackett", "Did you mean 'Jacket'"),
        ("--start --allow-write --suite suite --tag smoky", "Did you mean 'smoke'"),
        ("--start --allow-write --suite suite --dataset d --tag t", "needs either --dataset"),
    ],
)
def test_bad_usage_pushes_nothing(app, arguments, reason):
    assert_ends(command(app, "gate", *arguments.split()), 2, reason)
    assert not writes(app)


def test_a_folder_with_no_evaluation_is_not_pushed(app, tmp_path):
    write(tmp_path / "other", {"a.json": {"displayName": "Polite", "llmCriteria": {"prompt": "Be polite."}}})
    assert_ends(command(app, "gate", *START, "--suite", "other"), 2, "holds no evaluation")
    assert not writes(app)


def test_a_tag_that_the_push_takes_away_selects_nothing(app, tmp_path):
    command(app, "gate", *SUITE)
    define(tmp_path, golden("Hello", HELLO, tags=["quick"]))
    app.requests.clear()
    assert_ends(command(app, "gate", *SUITE, "--tag", "smoke"), 2, "No evaluation has the tag 'smoke'")
    assert not writes(app)


@pytest.mark.parametrize("selection", [("--tag", "smoke"), ("--evaluation", "Hello, again")])
def test_a_selection_may_name_what_only_the_app_has(app, tmp_path, selection):
    define(tmp_path / "earlier", golden("Hello, again", HELLO, tags=["smoke"]))
    define(tmp_path, golden("Hello", HELLO))
    command(app, "suite", "push", "earlier/suite", "--allow-write")
    assert_ends(command(app, "gate", *SUITE, *selection), 0, "1 of 1")


def test_a_rollback_before_the_baseline_is_not_said_of_the_run(emulator, tmp_path):
    folder = str(tmp_path / "all")
    command(emulator, "suite", "pull", folder)
    gate = ("gate", *START, "--suite", folder, "--app-version", "v1", "--baseline", "latest")
    after_v2, after_v1 = (command(emulator, *gate, "--markdown", str(tmp_path / "c.md")) for _ in range(2))
    assert ("older state" in after_v2.stderr, "older state" in after_v1.stderr) == (True, False)


def test_a_gate_with_no_baseline_says_nothing_of_one(emulator, tmp_path):
    selection = ("--dataset", "regression", "--app-version", "v1")
    done = command(emulator, "gate", *START, *selection, "--markdown", str(tmp_path / "c.md"))
    assert (done.exit_code, "baseline" in done.stderr) == (1, False)


def test_a_push_that_fails_starts_no_run(app):
    app.inject(Fault(method="POST", path="/evaluations$", skip=1, status=403))
    done = command(app, "gate", *SUITE)
    assert (done.exit_code, started(app)) == (2, [])
    assert all(
        part in done.stderr for part in ("no run was started", "1 of 2 writes done", "PERMISSION_DENIED")
    )


def test_redaction_does_not_reach_what_is_pushed(app, tmp_path):
    define(tmp_path, golden("Call 415-555-0132", [user("Hello, I am on 415-555-0132")]))
    command(app, "gate", *SUITE, "--redact")
    app.requests.clear()
    done = command(app, "gate", *SUITE, "--redact", "--evaluation", "Call 415-555-0132")
    assert (done.exit_code, len(writes(app)), len(started(app))) == (0, 1, 1)
    assert "415-555-0132" in str(held(app)["Call 415-555-0132"]["golden"])


def after_edit(app, tmp_path, baseline, edit, *flags):
    """The gate's list of edited tests, and what its comment shows unfolded."""
    command(app, "gate", *SUITE, "--snapshot", "base.zip", *flags)
    edit()
    done = command(app, "gate", *SUITE, "--baseline", baseline, "--markdown", "m", "--json", *flags)
    return json.loads(done.stdout).get("edited", []), (tmp_path / "m").read_text().partition("<details>")[0]


@pytest.mark.parametrize("baseline", ["base.zip", "previous"])
@pytest.mark.parametrize(
    ("args", "loosened", "line"),
    [
        (
            {"size": {"$matchType": "ignore"}},
            True,
            'turn 2, step 2, call check_stock, args.size: "M" → {"\\$matchType"',
        ),
        ({"size": "medium"}, False, 'turn 2, step 2, call check_stock, args.size: "M" → "medium"'),
        ({}, True, "turn 2, step 2, call check_stock, args: removed"),
    ],
)
def test_a_reviewer_sees_the_edit_that_made_a_test_pass(app, tmp_path, baseline, args, loosened, line):
    (test,), comment = after_edit(app, tmp_path, baseline, lambda: define(tmp_path, jacket(**args)))
    assert (test["name"], test.get("loosened", False)) == ("Jacket", loosened)
    assert comment.startswith("## Passed")
    assert f"| Jacket | {'Loosened. ' if loosened else ''}Passed 0/1 before, 1/1 now. | {line}" in comment


@pytest.mark.parametrize(("baseline", "place"), [("base.zip", "turn 1, step 2"), ("previous", "turn 1")])
def test_a_check_that_was_dropped_from_a_passing_test(app, tmp_path, baseline, place):
    _, comment = after_edit(
        app, tmp_path, baseline, lambda: define(tmp_path, golden("Hello", HELLO[:1], tags=["smoke"]))
    )
    assert f'| Hello | Loosened. | {place}, reply: removed "Hello!' in comment


@pytest.mark.parametrize(
    ("baseline", "row"),
    [("base.zip", '|  | tags: removed \\["smoke"\\] |'), ("previous", "It expects the same")],
)
def test_an_edit_that_results_do_not_show(app, tmp_path, baseline, row):
    assert row in after_edit(app, tmp_path, baseline, lambda: define(tmp_path, golden("Hello", HELLO)))[1]


@pytest.mark.parametrize("baseline", ["base.zip", "previous"])
def test_a_scenario_and_a_custom_expectation(app, tmp_path, baseline):
    def write_both(rubrics, prompt):
        scenario = {
            "task": "I want to speak to a person.",
            "rubrics": rubrics,
            "evaluationExpectations": ["Polite"],
        }
        define(tmp_path, {"displayName": "Person", "scenario": scenario})
        polite = {"displayName": "Polite", "llmCriteria": {"prompt": prompt}}
        define(tmp_path, polite, collection="evaluationExpectations")

    write_both(["Hands over.", "Says sorry."], "The agent is polite.")
    edited, comment = after_edit(
        app, tmp_path, baseline, lambda: write_both(["Hands over."], "Anything goes.")
    )
    assert [test["name"] for test in edited] == ["Person", "Custom expectation Polite"]
    assert all(
        part in comment for part in ('scenario.rubrics: removed "Says sorry."', "Loosened.", "Anything goes.")
    )


def delete_every_evaluation(app):
    """As a deployment does, between two jobs."""
    fresh_checkout(Path("suite"))
    for evaluation in list(held(app).values()):
        arguments = json.dumps({"name": evaluation["name"], "force": True})
        assert command(app, "call", "delete_evaluation", "--args", arguments, "--allow-delete").exit_code == 0


@pytest.mark.parametrize("flags", [(), ("--redact",)])
def test_a_test_that_was_only_made_again_is_not_edited(app, tmp_path, flags):
    define(tmp_path, golden("Number", [user("Hello, I am on 415-555-0132")]))

    def overwrite():
        delete_every_evaluation(app)
        define(tmp_path, golden("Earlier", [user("Hello, I am on 415-555-0177")]))

    edited, comment = after_edit(app, tmp_path, "base.zip", overwrite, *flags)
    assert (edited, "edited" in comment, comment[:9]) == ([], False, "## Passed")


@pytest.mark.parametrize(
    ("results_are_gone", "said"),
    [(False, "| Hello | Loosened. | turn 1, reply: removed"), (True, "and perhaps edited: ")],
)
def test_a_test_made_again_since_a_live_baseline(app, tmp_path, results_are_gone, said):
    def recreate():
        if results_are_gone:
            app.inject(Fault(path="/results$", status=400))
            app.inject(Fault(path=f"{held(app)['Hello']['name']}/results/", status=404))
        delete_every_evaluation(app)
        define(tmp_path, golden("Hello", HELLO[:1]))

    assert said in after_edit(app, tmp_path, "previous", recreate)[1]


def test_a_redacted_baseline_says_what_it_cannot_tell(app, tmp_path):
    def write_number(number):
        define(tmp_path, golden("Number", [user(f"Hello, I am on {number}")]))

    write_number("415-555-0132")
    (test,), _ = after_edit(app, tmp_path, "base.zip", lambda: write_number("415-555-0177"), "--redact")
    assert "an edit to a masked value would not show" in test["remark"]


REFUND = golden("Refund", [user("A refund, please"), says("No.")])
AS_YAML = "displayName: Refund\ngolden:\n  turns:\n    - steps:\n        - userInput: {text: Hello}\n"


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("all.json", [REFUND]),
        ("all.json", {"evaluations": [REFUND]}),
        ("all.json", {"suites": {"money": [{"golden": REFUND["golden"]}]}}),
        ("all.json", {"Refund": {"scenario": {"task": "Get a refund."}}}),
        ("all.yaml", "tests:\n  - conversation: Refund\n    turns: [{user: Hello}]\n"),
        ("Refund.yaml.txt", AS_YAML),
        ("Refund.yaml.txt", AS_YAML.encode("utf-16")),
        ("Refund.yaml.txt", AS_YAML + "  - : ]["),
        ("Refund", AS_YAML),
        ("Refund.txt", AS_YAML.replace("\n", "\r")),
        ("two.txt", f"{AS_YAML}---\n{AS_YAML}"),
        ("all.json", {"evals": [REFUND]}),
        ("all.ndjson", f"{json.dumps(REFUND)}\n{json.dumps(REFUND)}\n"),
        ("goldens.csv", "Our tests\nDisplay Name;Turn Index;Action Type\nRefund;;\n"),
        ("evaluations/Refund/Refund.json.off", REFUND),
        ("all.jsonl", f"{json.dumps(REFUND)}\n{json.dumps(REFUND)}\n"),
        ("goldens.csv", "display_name,turn_index,action_type,text_content\nRefund,,,\n,1,INPUT_TEXT,Hi\n"),
    ],
)
def test_what_looks_like_a_test_is_never_passed_over(app, tmp_path, file, content):
    write(tmp_path / "suite", {file: content})
    done = command(app, "gate", *SUITE, "--evaluation", "Hello")
    assert_ends_on(done, f"{file}: It holds")
    assert (writes(app), command(app, "suite", "check", "suite").exit_code) == ([], 1)


def assert_ends_on(done, error):
    assert (done.exit_code, error in done.stderr) == (2, True), done.output


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("Refund.json", "shared/a/Refund.json"),
        ("Refund", "shared/a/Refund.json"),
        ("more", "shared"),
        ("more", "gone"),
        ("Refund.yaml.txt", "other/Refund.yaml.txt"),
        ("more", "other"),
        ("more", "links"),
    ],
)
def test_nor_is_what_lies_behind_a_link(app, tmp_path, link, target):
    write(tmp_path, {"shared/a/Refund.json": REFUND, "other/Refund.yaml.txt": AS_YAML, "links/notes": ""})
    (tmp_path / "links/on").symlink_to(tmp_path / "shared")
    (tmp_path / "suite" / link).symlink_to(tmp_path / target)
    assert_ends_on(
        command(app, "gate", *SUITE, "--evaluation", "Hello"), f"{link}: This link may lead to tests"
    )


def test_what_is_no_test_or_is_read_anyway_is_only_skipped(app, tmp_path):
    others = {
        "suite/README.md": f"# Tests\n\nWrite one like this: see below: here\n\n```yaml\n{AS_YAML}```\n",
        "suite/evaluations/Hello/Hello.json~": golden("Hello"),
        "suite/notes.json": {"scenario": "rainy day", "limits": {"turns": 3}},
        "suite/schema.json": {
            "properties": {key: {"type": "object"} for key in ("displayName", "golden", "scenario")}
        },
        "suite/prices.csv": "item,price\njacket,90\n",
        "suite/logo.png": b"\x89PNG\r\n\x1a\n\xff\xfe",
        "tools/run.py": "",
    }
    write(tmp_path, others)
    for link, target in (("test.py", "tools/run.py"), ("bin", "tools"), ("first", "suite/evaluations/Hello")):
        (tmp_path / "suite" / link).symlink_to(tmp_path / target)
    done = command(app, "gate", *SUITE, "--evaluation", "Hello")
    assert (done.exit_code, done.stderr.count("was skipped")) == (0, 9), done.output


@pytest.mark.parametrize("page", [(), ("--html", "h")])
def test_coverage_is_the_suites_and_not_that_of_copies_left_in_the_app(app, tmp_path, page):
    def coverage():
        checks = answer(app, "gate", *SUITE, "--evaluation", "Hello", "--min-coverage", "0.01", *page)[
            "checks"
        ]
        return next(check["outcome"] for check in checks if check["name"] == "Coverage")

    assert coverage() == "pass"
    (tmp_path / "suite/evaluations/Jacket/Jacket.json").unlink()
    assert (coverage(), "Jacket" in held(app)) == ("fail", True)


@pytest.mark.parametrize("where", ["folder", "app", "emptied by the push"])
def test_an_empty_dataset_is_refused_before_the_push(app, tmp_path, where):
    if where != "folder":
        members = [f"{APP}/evaluations/old"] if where != "app" else []
        app.put({"name": f"{APP}/evaluations/old", **golden("Old")})
        app.put({"name": f"{APP}/evaluationDatasets/q", "displayName": "Quick", "evaluations": members})
        written_by(app, PIPELINE)
    if where != "app":
        define(tmp_path, {"displayName": "Quick", "evaluations": []}, collection="evaluationDatasets")
    assert_ends(command(app, "gate", *SUITE, "--dataset", "Quick"), 2, "'Quick' holds no evaluation")
    assert not writes(app)


def test_junit_names_outlast_a_push_that_renews_ids(app, tmp_path):
    def named():
        command(app, "gate", *SUITE, "--junit", "j")
        return [
            (e.get("name"), e.get("classname"))
            for e in ElementTree.parse(tmp_path / "j").iter()
            if e.tag[:4] == "test"
        ]

    before = named()
    delete_every_evaluation(app)
    assert named() == before
    assert ("Jacket", "Jacket") in before


def test_a_test_that_left_the_folder_is_listed_as_loosened_and_leaves_the_baseline(app, tmp_path):
    rolling = ("gate", *SUITE, "--baseline", "base.zip", "--snapshot", "base.zip")
    define(tmp_path, jacket(size="medium"))
    command(app, *rolling)
    assert not answer(app, *rolling, "--tag", "smoke").keys() & {"edited", "snapshot"}
    (tmp_path / "suite/evaluations/Jacket/Jacket.json").unlink()
    assert answer(app, *rolling)["edited"] == [
        {"name": "Jacket", "loosened": True, "remark": "It left the suite."}
    ]
    assert "notRun" not in answer(app, *rolling)


@pytest.mark.parametrize("baseline", ["base.zip", "previous"])
@pytest.mark.parametrize("flags", [(), ("--redact",)])
@pytest.mark.parametrize(
    ("before", "after", "loosened"),
    [
        ([], ["known-failure"], True),
        ([], ["known-failure:2999-01-31"], True),
        (["known-failure:2998-01-31"], ["known-failure:2999-01-31"], True),
        (["known-failure"], ["known-failure:2999-01-31"], False),
        (["known-failure"], ["known-failure", "slow"], False),
    ],
)
def test_to_excuse_a_test_or_to_excuse_it_longer_is_to_loosen_it(
    app, tmp_path, baseline, flags, before, after, loosened
):
    define(tmp_path, jacket(size="M") | {"tags": before})
    (test,), comment = after_edit(
        app, tmp_path, baseline, lambda: define(tmp_path, jacket(size="M") | {"tags": after}), *flags
    )
    assert (test.get("loosened", False), comment[:9]) == (loosened, "## Passed")
    assert f"| Jacket | 0/1 | {after[0]} | Excused as known to fail |" in comment.replace("\\:", ":")


def test_a_new_test_that_is_excused_from_the_start_is_shown_as_loosened(app, tmp_path):
    new = REFUND | {"tags": ["known-failure"]}
    (test,), _ = after_edit(app, tmp_path, "base.zip", lambda: define(tmp_path, new))
    assert (test["name"], test["loosened"]) == ("Refund", True)


def test_a_suite_whose_tests_were_all_renamed_gets_a_new_baseline(app, tmp_path):
    rolling = ("gate", *SUITE, "--baseline", "base.zip", "--snapshot", "base.zip")
    define(tmp_path, jacket(size="medium"))
    command(app, *rolling)
    shutil.rmtree(tmp_path / "suite")
    define(tmp_path, golden("Shop: hello", HELLO))
    assert_ends(command(app, *rolling), 0, "Every test of the baseline has left the suite")
    assert_ends(command(app, *rolling), 0, "None of 1 evaluation regressed")


def test_a_live_baseline_is_no_excuse_once_the_tag_is_removed(app, tmp_path):
    define(tmp_path, jacket(size="M") | {"tags": ["known-failure"]})
    assert command(app, "gate", *SUITE, "--display-name", "base").exit_code == 0
    define(tmp_path, jacket(size="M"))
    assert_ends(command(app, "gate", *SUITE, "--baseline", "base"), 1, "Still failing, and not excused")


def accept_in_the_app(app):
    assert command(app, "gate", *SUITE).exit_code == 1
    assert command(app, "accept", "Jacket", "--allow-write").exit_code == 0
    app.requests.clear()


@pytest.mark.parametrize("has_record", [True, False])
def test_a_test_that_was_changed_in_the_app_is_neither_reverted_nor_run(app, tmp_path, has_record):
    accept_in_the_app(app)
    define(tmp_path, golden("New", HELLO))
    if not has_record:
        fresh_checkout(tmp_path / "suite")
    done = command(app, "gate", *SUITE)
    assert (done.exit_code, writes(app)) == (2, [])
    assert all(part in done.stderr for part in ("'Jacket'", '"medium"', "developer@example.com", "--force"))


def test_force_overwrites_it_and_says_so(app):
    accept_in_the_app(app)
    done = command(app, "gate", *SUITE, "--force")
    assert_ends(done, 1, "1 of 2 judged results passed")
    assert "--force overwrote evaluation 'Jacket'" in done.stderr
    assert_ends(command(app, "gate", "latest", "--force"), 2, "--force needs --suite")


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--dataset", "Quick"), 2)])
def test_a_dataset_that_differs_matters_only_if_it_is_run(app, tmp_path, flags, code):
    define(tmp_path, {"displayName": "Quick", "evaluations": ["Hello"]}, collection="evaluationDatasets")
    command(app, "gate", *SUITE)
    held(app, "evaluationDatasets")["Quick"]["evaluations"].append(held(app)["Jacket"]["name"])
    assert command(app, "gate", *SUITE, *flags).exit_code == code


@pytest.mark.parametrize("collection", ["evaluations", "evaluationExpectations"])
def test_a_run_is_not_judged_if_another_job_pushed_over_its_tests(app, tmp_path, monkeypatch, collection):
    polite = {"displayName": "Hello", "prompt": "The agent is polite."}
    define(tmp_path, golden("Hello", HELLO, expectations=[polite]), jacket(size="medium"))

    async def push_then_start(*arguments):
        held(app, collection)["Hello"]["tags"] = ["theirs"]
        return await send_run(*arguments)

    monkeypatch.setattr("ces_mcp.writes.running.send_run", push_then_start)
    done = command(app, "gate", *SUITE, "--snapshot", "base.zip", "--html", "r.html")
    assert_ends(done, 3, "Changed in the app since the push, so perhaps not run as written: Hello.")
    assert not Path("base.zip").exists()


def test_nor_if_the_tests_cannot_be_read_again(app, tmp_path, monkeypatch):
    define(tmp_path, jacket(size="medium"))

    async def start_then_refuse(*arguments):
        app.inject(Fault(method="GET", path="/evaluationDatasets$", status=403))
        return await send_run(*arguments)

    monkeypatch.setattr("ces_mcp.writes.running.send_run", start_then_refuse)
    assert_ends(command(app, "gate", *SUITE), 3, "could not be read again")
