"""cxas-scrapi's tool tests: checked, run and gated."""

import json
from xml.etree import ElementTree

import pytest
from google.cloud import ces_v1beta

from ces_mcp.emulator import Fault
from tests.support.clients import connect, run_cli, size
from tests.support.gating import START, assert_ends, started
from tests.support.google_clients import google_client, serving
from tests.support.reporting import HOSTILE, SPELT_OUT
from tests.support.repositories import TOOL_TESTS, problems, reply, skipped, tool_calls, unnamed
from tests.support.samples import APP, writes
from tests.support.suites import edit, write
from tests.support.wire import assert_same_request

FILE = "evals/tool_tests/stock.yaml"
RUN = ("suite", "test-tools", "--allow-write")
INCLUDE = ("--include", "tool-tests")
STOCK = f"{APP}/tools/check-stock"
ANSWER = {
    "n": 4.0,
    "yes": True,
    "text": "in stock",
    "none": None,
    "list": [1, {"a": 2}],
    "rows": [{"a": 1}, {"a": 2}],
}
KEY = "AIza" + "Sy0a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"


def define(root, *tests):
    own = [{"name": f"t{number}", "tool": "check_stock"} | each for number, each in enumerate(tests)]
    (root / FILE).write_text(json.dumps({"tests": own}, indent=1))


def expecting(path, operator, *value, part="response"):
    check = {"path": path, "operator": operator} | ({"value": value[0]} if value else {})
    return {"expectations": {part: [check]}}


def answering(app, answer):
    app.state.tool_answers["check_stock"] = lambda args, variables: answer


def test_a_failure_shows_the_path_and_both_values_at_its_line(app, root):
    assert unnamed(app, *RUN).stdout == "1 of 1 tool test passed.\n"
    edit(root / FILE, "value: 7", "value: 8")
    done = unnamed(app, *RUN)
    assert (done.exit_code, f"{FILE}:7: $.result.in_stock: expected equals 8, observed 7" in done.stdout) == (
        1,
        True,
    )
    (test,) = reply(app, *RUN)["tests"]
    assert (test["name"], test["status"], test["file"], test["line"]) == ("jackets", "failed", FILE, 2)
    assert test["failures"] == [
        {
            "line": 7,
            "part": "response",
            "path": "$.result.in_stock",
            "operator": "equals",
            "expected": 8,
            "observed": 7,
        }
    ]


def test_each_operator(app, root):
    holding = [
        ("$.result.n", "equals", 4),
        ("result.list", "equals", [1.0, {"a": 2}]),
        ("$.result.rows[*].a", "equals", [1, 2]),
        ("$.result.rows[1].a", "equals", 2),
        ("$.result.gone", "equals", None),
        ("$.result.text", "contains", "stock"),
        ("$.result.list", "contains", {"a": 2}),
        ("$.result", "contains", "none"),
        ("$.result.n", "greater_than", 3.5),
        ("$.result.text", "less_than", "j"),
        ("$.result.list", "length_equals", 2),
        ("$.result.text", "length_greater_than", 7),
        ("$.result", "length_less_than", 7),
        ("$.result.none", "is_null"),
        ("$.result.n[0].x", "is_null"),
        ("$.result.yes", "is_not_null"),
    ]
    failing = [
        ("$.result.n", "equals", "4"),
        ("$.result.yes", "equals", 1),
        ("$.result.list", "contains", True),
        ("$.result.text", "contains", 4),
        ("$.result.n", "contains", 4),
        ("$.result.n", "greater_than", 4),
        ("$.result.text", "greater_than", 1),
        ("$.result.yes", "greater_than", 0),
        ("$.result.gone", "less_than", 1),
        ("$.result.n", "length_equals", 3),
        ("$.result.list", "length_greater_than", 2),
        ("$.result.gone", "length_less_than", 1),
        ("$.result.n", "is_null"),
        ("$.result.none", "is_not_null"),
    ]
    answering(app, ANSWER)
    define(root, *({"name": str(check)} | expecting(*check) for check in holding + failing))
    statuses = {each["name"]: each["status"] for each in reply(app, *RUN)["tests"]}
    assert statuses == dict.fromkeys(map(str, holding), "passed") | dict.fromkeys(map(str, failing), "failed")


def test_variables_are_checked_as_the_tool_left_them(app, root):
    app.state.tool_answers["check_stock"] = lambda args, variables: variables.update(order_id="A-2")
    define(root, *(expecting("order_id", "equals", each, part="variables") for each in ("A-2", "A-1")))
    assert 'variables order_id: expected equals "A-1", observed "A-2"' in unnamed(app, *RUN).stdout
    assert reply(app, *RUN)["passed"] == 1


CRASH, OUTAGE = (
    {"error": "KeyError: 'size'"},
    {"result": {"status": "error", "error": "HTTP 503: backend down"}},
)
REFUSAL = {"result": {"success": False, "reason": "Wrong PIN"}}


@pytest.mark.parametrize(
    ("response", "test", "error"),
    [
        (CRASH, {}, "KeyError: 'size'"),
        (CRASH, expecting("$.result.problem", "is_null"), "KeyError: 'size'"),
        (CRASH, expecting("$", "is_not_null"), "KeyError: 'size'"),
        (CRASH, expecting("$.error", "contains", "KeyError"), ""),
        (OUTAGE, expecting("$.result", "is_not_null"), "HTTP 503: backend down"),
        (OUTAGE, expecting("$.result.status", "equals", "error"), ""),
        (REFUSAL, {}, "Wrong PIN"),
        (REFUSAL, expecting("$.result.account", "is_null"), ""),
    ],
)
def test_a_crash_or_an_outage_passes_only_if_the_test_looks_at_it(app, root, response, test, error):
    app.inject(Fault(path=":executeTool", body=json.dumps({"response": response})))
    define(root, test)
    (result,) = reply(app, *RUN)["tests"]
    assert (result["status"], result.get("error", "")) == ("failed" if error else "passed", error)


DEFAULTS = {"order_id": "A-1", "tries": 0}


@pytest.mark.parametrize(
    ("test", "sent"),
    [
        ({"args": None}, {"variables": DEFAULTS}),
        ({"variables": {"order_id": None, "other": 1}}, {"variables": {"order_id": "A-1", "other": 1}}),
        ({"variables": ["tries"]}, {"variables": {"tries": 0}}),
        ({"variables": '{"order_id": "B"}'}, {"variables": {"order_id": "B"}}),
        ({"context": {"state": {"tries": 2}, "x": 1}}, {"context": {"state": {"tries": 2}, "x": 1}}),
        ({"context": {"state": {}}}, {"context": {"state": DEFAULTS}}),
        ({"context": {"x": 1}}, {"context": {"x": 1}}),
    ],
)
def test_what_is_sent(app, root, test, sent):
    declared = [{"name": name, "schema": {"default": value}} for name, value in DEFAULTS.items()]
    app.state.store.update(APP, variableDeclarations=[*declared, {"name": "no_default"}])
    define(root, test)
    unnamed(app, *RUN)
    assert tool_calls(app) == [{"tool": STOCK, "args": {}} | sent]


@pytest.mark.parametrize(
    ("test", "use"),
    [
        ({"variables": {"order_id": "A"}}, {"tool": STOCK}),
        ({"context": {"state": {"order_id": "A"}}}, {"tool": STOCK}),
        (
            {"tool": "customer_records_update_address", "variables": {"order_id": "A"}},
            {"toolsetTool": {"toolset": f"{APP}/toolsets/customer-records", "toolId": "update_address"}},
        ),
    ],
)
def test_our_request_is_the_one_that_googles_client_sends(app, root, test, use):
    args = {"text": 'é "x"', "list": [1.5, None, True]}
    app.inject(Fault(path=":executeTool", body='{"response": {}}'))
    define(root, test | {"args": args})
    unnamed(app, *RUN)
    given = {"parent": APP, "args": args} | test | use
    request = ces_v1beta.ExecuteToolRequest.from_json(
        json.dumps({k: v for k, v in given.items() if k != "tool" or "tool" in use})
    )
    with serving(app) as url, google_client(ces_v1beta.ToolServiceClient, url) as client:
        client.execute_tool(request)
    assert_same_request(*writes(app))


def test_no_tool_is_called_without_the_flag(app, root):
    for arguments in (("suite", "test-tools"), ("gate", "latest", *INCLUDE)):
        assert_ends(unnamed(app, *arguments), 2, "needs --allow-write")
    assert not app.requests


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 503},
        {"status": 429},
        {"status": 400},
        {"reset": True},
        {"body": "<html>"},
        {"body": '{"response": 1}'},
    ],
    ids=str,
)
def test_a_call_is_never_repeated_and_an_error_is_no_pass(app, root, fault):
    app.inject(Fault(path=":executeTool", times=1, **fault))
    answering(app, {})
    define(root, *[expecting("$.result.x", "is_null")] * 2)
    done = unnamed(app, *RUN, "--json")
    assert (done.exit_code, len(tool_calls(app))) == (2, 2)
    assert [each["status"] for each in json.loads(done.stdout)["tests"]] == ["error", "passed"]


@pytest.mark.parametrize(("status", "calls"), [(403, 3), (400, 5)])
def test_refusals_that_are_not_about_the_tool_stop_the_rest(app, root, status, calls):
    app.inject(Fault(path=":executeTool", status=status))
    define(root, *[{}] * 5)
    ran = reply(app, *RUN)
    assert (len(tool_calls(app)), ran["errored"], ran["complete"]) == (calls, calls, calls == 5)
    assert ("roles/ces.evalsEditor" in ran["tests"][0]["error"]) == (status == 403)


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("tool: check_stock", "tool: check_stok", 3, "Did you mean 'check_stock'?"),
        ("tool: check_stock", "tool: end_session", 3, "the platform's own tool"),
        ("tool: check_stock", "tool:", 3, "required"),
        ("operator: equals", "operator: equal", 8, "Did you mean 'equals'?"),
        ("operator: equals", "operator: is_null", 9, "takes no value"),
        ("equals\n          value: 7", "length_equals\n          value: '7'", 9, "expected a number"),
        ("value: 7", "value:", 9, "equals needs one"),
        ("value: 7", "value: 7\n          tolerance: 1", 10, "would be left out"),
        ("$.result.in_stock", "$.result[?(@.a)]", 7, "Filters"),
        ("$.result.in_stock", "$.result..", 7, "is not a JSONPath"),
        ("expectations:", "expectation:", 5, "Did you mean 'expectations'?"),
        ("      response:", "      result:", 6, "unknown field"),
        ("tests:", "test:", 1, "Did you mean 'tests'?"),
        ("args: {product: trail jacket, size: M}", "args: [M]", 4, "expected an object"),
        ("args:", "variables: [a]\n    context: {b: 1}\n    args:", 5, "only one of"),
        ("trail jacket,", "trail jacket, large,", 4, "key with no value"),
    ],
)
def test_a_slip_is_found_offline_and_no_tool_is_called(app, root, old, new, line, said):
    edit(root / FILE, old, new)
    found = [
        message
        for severity, place, message in problems(app)
        if (severity, place) == ("error", f"{FILE}:{line}")
    ]
    assert any(said in message for message in found), problems(app)
    assert not app.requests
    assert unnamed(app, *RUN).exit_code == unnamed(app, "gate", *START, *INCLUDE).exit_code == 2
    assert not writes(app)
    assert unnamed(app, "suite", "push", "--allow-write").exit_code == 0


def test_a_file_that_cannot_be_parsed_stops_them_all(app, root):
    write(root, {"evals/tool_tests/more.yaml": "tests: ["})
    assert (unnamed(app, *RUN).exit_code, tool_calls(app)) == (2, [])


OTHER = TOOL_TESTS.replace("jackets", "boots")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("b.yaml.txt", OTHER),
        ("b.yaml", OTHER.replace("tests:", "test_cases:").replace("tool:", "tool_name:")),
        ("b.yaml", OTHER.removeprefix("tests:")),
        ("b.yaml", "name: boots\ntool: check_stock"),
        ("b.yaml", OTHER.replace("expectations:", "expected:")),
        ("b.yaml", None),
    ],
    ids=["another ending", "other keys", "a bare list", "one test", "expected", "a link"],
)
def test_a_file_of_them_that_would_not_be_read_stops_them_all(app, root, file, text):
    if text:
        write(root / "evals/tool_tests", {file: text})
    else:
        (root / "evals/tool_tests" / file).symlink_to(write(root.parent, {"b.yaml": OTHER}) / "b.yaml")
    done = unnamed(app, *RUN)
    assert (done.exit_code, f"evals/tool_tests/{file}" in done.stderr, tool_calls(app)) == (2, True, [])
    assert not reply(app, "suite", "check")["valid"]


def test_those_elsewhere_and_a_teams_own_are_named(app, root):
    own = "tests: [{id: a, tool: check_stock, args: {}, expected_status: ok}]"
    files = {"tests/tool_tests/b.yaml": OTHER, "evals/tool_tests/own.yaml": own}
    write(root, files | {"tool_tests/c.yaml": OTHER, f"{FILE}.bak": TOOL_TESTS})
    ran = reply(app, *RUN)
    assert (ran["passed"], skipped(ran).keys(), problems(app)) == (2, files.keys(), [])
    assert all(file in unnamed(app, *RUN).stdout for file in files)


def test_what_cxas_scrapi_ignores_and_changes_no_check_stops_nothing(app, root):
    text = """
        common_variables: &shared {order_id: A-1}
        tests:
          - name: points
            tool: customer_records_get_loyalty_points
            tags: [P0]
            variables: *shared
            expectations: {response: [{path: points, operator: is_not_null, value: ""}]}
    """
    write(root, {FILE: text})
    assert reply(app, *RUN)["passed"] == 1


def test_a_context_is_for_a_python_tool(app, root):
    define(root, {"tool": "customer_records_get_loyalty_points", "context": {"state": {}}})
    assert "only a Python tool takes one" in unnamed(app, *RUN).stderr


@pytest.mark.parametrize(
    ("test", "said"),
    [({}, "expects nothing"), (expecting("$.in_stock", "is_null"), "Did you mean '$.result.in_stock'?")],
)
def test_a_test_that_cannot_fail_is_warned_of(app, root, test, said):
    define(root, test)
    assert [(severity, said in message) for severity, _, message in problems(app)] == [("warning", True)]


def test_a_folder_with_none_is_an_error(app, root):
    assert_ends(unnamed(app, *RUN, "evals/goldens"), 2, "holds no tool test")
    assert reply(app, "suite", "check", "evals/tool_tests")["valid"]


def test_only_some_can_be_run(app, root):
    define(root, {}, {}, {"tool": "lookup_order"})
    assert {each["name"] for each in reply(app, *RUN, "--only", "t0", "--only", "lookup_order")["tests"]} == {
        "t0",
        "t2",
    }
    assert_ends(unnamed(app, *RUN, "--only", "lookup"), 2, "Did you mean 'lookup_order'?")
    assert len(tool_calls(app)) == 2


def test_coverage_counts_them_and_says_that_no_evaluation_does(app, root):
    found = reply(app, "coverage")
    assert found["tools"][1] == {
        "name": "check_stock",
        "status": "asserted",
        "toolTests": 1,
        "note": "No evaluation expects the agent to call it.",
    }
    define(root, {}, {"tool": "gone"} | expecting("$", "is_not_null"))
    found = reply(app, "coverage")
    assert (found["counts"]["tools"]["asserted"], found["assertNothing"]) == (1, ["t0 (tool test)"])
    assert found["broken"] == [{"name": "t1 (tool test)", "missing": ["gone"]}]


def test_keys_are_checked_and_sent_as_they_are_and_never_shown(app, root):
    password = "correct horse battery"
    app.state.store.update(
        APP, variableDeclarations=[{"name": "db_password", "schema": {"default": password}}]
    )
    app.state.tool_answers["check_stock"] = lambda args, variables: {
        "url": f"https://example.com/?key={KEY}",
        "api_key": "plain-words",
        "echo": f"tried {variables['db_password']}",
    }
    passing = [("$.result.url", "contains", KEY), ("$.result.api_key", "length_equals", 11)]
    failing = [
        ("$", "is_null"),
        ("$.result.api_key", "equals", "other-words"),
        ("$.result.url", "equals", KEY),
    ]
    define(
        root, *(expecting(*check) for check in passing + failing), expecting("$", "is_null", part="variables")
    )
    files = ("--markdown", "c.md", "--junit", "j.xml", "--html", "r.html")
    outputs = [unnamed(app, *each).output for each in (RUN, ("gate", *START, *INCLUDE, "--json", *files))]
    assert "2 of 6 tool tests passed" in outputs[0]
    assert tool_calls(app)[0]["variables"] == {"db_password": password}
    shown = "".join([*outputs, *((root / name).read_text() for name in files[1::2])])
    assert [secret for secret in (KEY, password, "plain-words", "other-words") if secret in shown] == []


def test_a_key_is_hidden_if_the_test_sent_it_or_it_names_a_field(app, root):
    app.state.tool_answers["check_stock"] = lambda args, variables: {
        KEY: f"using {variables['client_secret']}"
    }
    define(root, {"variables": {"client_secret": "Zx9QwErTy77Lp"}} | expecting("$.result", "is_null"))
    shown = unnamed(app, *RUN).output
    assert ("using [hidden" in shown, KEY in shown, "Zx9QwErTy77Lp" in shown) == (True, False, False)


def test_in_a_gate_the_time_limit_is_for_each_call(app, root, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("ces_mcp.journal.monotonic", lambda: now[0])
    app.state.tool_answers["check_stock"] = lambda args, variables: now.append(now.pop() + 40)
    define(root, {}, {}, {})
    assert_ends(unnamed(app, "gate", *START, *INCLUDE, "--call-timeout", "50"), 0, "3 of 3 tool tests passed")


async def test_an_assistant_goes_on_from_where_the_time_ran_out(app, root, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("ces_mcp.journal.monotonic", lambda: now[0])
    app.state.tool_answers["check_stock"] = lambda args, variables: now.append(now.pop() + 12)
    define(root, *({"args": {"size": str(number)}} for number in range(5)))
    async with connect(app) as tools:
        first = await tools.call("run_tool_tests", path=".")
        second = await tools.call("run_tool_tests", path=".", skip=first["skip"])
    assert (first["complete"], first["passed"], first["notRun"], second["complete"]) == (False, 3, 2, True)
    assert [call["args"]["size"] for call in tool_calls(app)] == list("01234")


async def test_the_tool_is_offered_only_with_the_flag_and_keeps_its_failures_in_view(app, root):
    answering(app, {"text": "word " * 5000})
    define(
        root, *[expecting("$.result", "is_not_null")] * 100, *[expecting("$.result.text", "equals", "")] * 3
    )
    async with connect(app, allow_write=False) as tools:
        assert "--allow-write" in await tools.error("run_tool_tests", path=".")
    async with connect(app, transport="http") as tools:
        assert "refused over HTTP" in await tools.error("run_tool_tests", path=".")
    async with connect(app) as tools:
        (listed,) = (
            each for each in (await tools.client.list_tools()).tools if each.name == "run_tool_tests"
        )
        ran = await tools.call("run_tool_tests", path=".")
    assert (listed.annotations.destructive_hint, listed.annotations.open_world_hint) == (True, True)
    assert (size(ran) <= 8000, ran["passed"], [each["status"] for each in ran["tests"]].count("failed")) == (
        True,
        100,
        3,
    )


def test_the_sample_app_has_a_few(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_ends(
        run_cli("gate", "Nightly 2026-09-17", "--demo", "--allow-write", *INCLUDE), 1, "3 of 4 tool tests"
    )


def test_the_gate_runs_them_first_into_the_same_files(app, root):
    edit(root / FILE, "value: 7", "value: 8")
    done = unnamed(
        app, "gate", *START, *INCLUDE, "--retry-failed", "2", "--markdown", "c.md", "--junit", "j.xml"
    )
    assert_ends(done, 1, "0 of 1 tool test passed. 1 failed. Not passed: jackets.")
    assert [request.path.rpartition(":")[2] for request in writes(app)][-2:] == [
        "executeTool",
        "runEvaluation",
    ]
    assert len(tool_calls(app)) == 1
    why = "expected equals 8, observed 7"
    suites = {suite.get("name"): suite for suite in ElementTree.parse(root / "j.xml").getroot()}
    assert (list(suites), suites["Results"].get("failures")) == (["Gate", "Tool tests", "Results"], "0")
    assert why in suites["Tool tests"].find("testcase/failure").get("message")
    assert why in (root / "c.md").read_text().partition("<details>")[0]
    assert why in done.stdout


def test_a_failed_tool_test_keeps_the_baseline_and_one_with_no_answer_decides_nothing(app, root):
    rolling = ("gate", *START, *INCLUDE, "--baseline", "base.zip", "--snapshot", "base.zip")
    app.inject(Fault(path=":executeTool", status=503, times=1))
    assert_ends(unnamed(app, *rolling), 3, "1 got no answer")
    edit(root / FILE, "value: 7", "value: 8")
    assert unnamed(app, *rolling).exit_code == 1
    assert not (root / "base.zip").exists()


def test_the_gate_always_says_what_it_left_out(app, root):
    write(root, {"evals/callback_tests/test_greeting.py": ""})
    said = "Left out 1 simulation and 1 tool test: give --include simulations,tool-tests. The callback tests in 1 file"
    for arguments in (
        START,
        ("latest",),
        (*START, "--suite", "evals"),
        (*START, "--suite", "evals/goldens"),
        (*START, "--tag", "p0"),
    ):
        assert_ends(unnamed(app, "gate", *arguments, "--markdown", "c.md", "--junit", "j.xml"), 0, said)
        assert [said in (root / name).read_text() for name in ("c.md", "j.xml")] == [True, True]
    assert not tool_calls(app)
    assert "Left out" not in reply(app, "gate", *START, "--include", "simulations,tool-tests")["reason"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((*START, "--app-version", "v1"), "calls the draft's tools"),
        ((*START, "--tag", "none"), "No evaluation has the tag"),
        (("nothing", "--allow-write"), "No evaluation run"),
        ((f"{APP}/evaluationRuns/nothing", "--allow-write"), "Check the name"),
    ],
)
def test_a_gate_that_is_refused_calls_no_tool(app, root, arguments, said):
    done = unnamed(app, "gate", *arguments, *INCLUDE)
    assert (done.exit_code, said in done.stderr, tool_calls(app), started(app)) == (2, True, [], [])


def test_their_result_is_told_even_if_the_run_cannot_start(app, root):
    app.inject(Fault(path=":runEvaluation", status=400))
    done = unnamed(app, "gate", *START, *INCLUDE, "--suite", "evals/goldens")
    assert (done.exit_code, "1 of 1 tool test passed." in done.stderr) == (2, True)


def test_they_count_for_the_gates_coverage_only_if_they_ran(app, root):
    assert_ends(unnamed(app, "gate", *START, "--min-coverage", "0.15"), 1, "1 of 11")
    assert_ends(unnamed(app, "gate", *START, "--min-coverage", "0.15", *INCLUDE), 0, "2 of 11")


def test_a_tools_words_stay_text_and_can_be_redacted(app, root):
    answering(app, {"who": "someone@example.com"})
    define(root, {"name": HOSTILE} | expecting("$.result", "is_null"))
    done = unnamed(app, "gate", *START, *INCLUDE, "--redact", "--markdown", "c.md", "--junit", "j.xml")
    comment = (root / "c.md").read_text()
    assert (
        ElementTree.parse(root / "j.xml").find("testsuite[@name='Tool tests']/testcase").get("name")
        == SPELT_OUT
    )
    assert ("<script>" in comment, "\x1b" in done.stdout) == (False, False)
    assert "someone@" not in done.output + comment + (root / "j.xml").read_text()
