"""Keys are planted and rotated. No output holds one, the edit still shows, and no test is harmed."""

import json
import logging
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import pytest

from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.secrets import hide_in_text
from ces_mcp.emulator import Emulator, Fault
from tests.support.clients import connect, run_cli
from tests.support.conversations import exchange, plant_conversation, span, used
from tests.support.reporting import PASSED, command
from tests.support.results import golden, outcome, plant_run, turn, use
from tests.support.samples import APP

OLD, NEW = "fake0old1key2for3tests4a5", "fake0new1key2for3tests4a5"
TOOL, TEST = f"{APP}/tools/stock", f"{APP}/evaluations/stock"


def address(key):
    return f"https://stock.example.com/v1?api_key={key}"


def mark(key):
    return hide_in_text(address(key)).partition("=")[2]


def code(key):
    return {"pythonCode": f'API_TOKEN = "{key}"\n\ndef stock(item):\n    return ask(item, API_TOKEN)'}


KINDS = {
    "address": lambda key: {"mcpTool": {"serverAddress": address(key)}},
    "code": lambda key: {"pythonFunction": code(key)},
    "header": lambda key: {"mcpTool": {"customHeaders": {"X-Shop": key}}},
    "schema": lambda key: {"openApiTool": {"openApiSchema": f"servers:\n- url: {address(key)}"}},
}


def tool(key, kind="address"):
    return {"name": TOOL, "displayName": "stock", **KINDS[kind](key)}


def log(emulator, hour, old, new):
    action = "Update" if old and new else "Create" if new else "Delete"
    entry = {"name": f"{APP}/changelogs/{hour}", "resource": TOOL, "resourceType": "Tool", "action": action}
    sides = {"originalResource": old or {}, "newResource": new or {}}
    emulator.put(entry | sides | {"createTime": f"2026-09-19T{hour}:00:00Z"})


def failing_app():
    """Its tool works on the 19th, and is refused on the 20th."""
    emulator = Emulator(sample=False, run_seconds=0)
    emulator.put(tool(NEW))
    steps = [{"userInput": {"text": "Any tents?"}}]
    emulator.put({"name": TEST, "displayName": "Stock", "golden": {"turns": [{"steps": steps}]}})
    emulator.put(emulator.get(TEST) | {"updateTime": "2026-09-01T00:00:00Z"})
    error = f"401 for {address(NEW)}"
    expected, observed = ({"tool": TOOL, "response": each} for each in ({"left": 3}, {"error": error}))
    refused = golden(turn(outcome("FAIL", {"toolResponse": expected}, observedToolResponse=observed)))
    broken = {"executionState": "ERROR", "errorInfo": {"errorType": "RUNTIME_FAILURE", "errorMessage": error}}
    plant_run(emulator, "before", [("stock", PASSED)] * 3, day=19)
    plant_run(emulator, "after", [("stock", refused), ("stock", refused), ("stock", broken)], day=20)
    return emulator


def rotated(kind="address"):
    emulator = failing_app()
    log(emulator, 10, tool(OLD, kind), tool(NEW, kind))
    return emulator


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def keys_in(*outputs):
    """Even a key that was clipped."""
    return [key for key in (OLD, NEW) if key[:9] in str(outputs) or key[-9:] in str(outputs)]


def changes(done):
    return json.loads(done.stdout).get("changes", [])


@pytest.mark.parametrize("kind", KINDS)
def test_a_rotation_shows_everywhere_and_neither_key_does(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    emulator = rotated(kind)
    files = "--markdown out.md --junit out.xml --html out.html --snapshot out.zip"
    gate = command(emulator, *f"gate after --baseline before {files}".split())
    assert gate.exit_code == 1, gate.output
    live = command(emulator, "diagnose", "after", "--json", "--full").stdout
    comment, page = Path("out.md").read_text(), Path("out.html").read_text()
    assert not keys_in(gate.output, live, comment, page, Path("out.xml").read_text(), members("out.zip"))
    for output in (live, comment, page):
        assert all(mark(key)[-7:-1] in output for key in (OLD, NEW))
    assert run_cli("diagnose", "out.zip", "--json", "--full").stdout == live


def test_a_snapshot_that_was_saved_with_keys_opens_whole_and_shows_none(tmp_path, monkeypatch):
    emulator, earlier, again = rotated("code"), tmp_path / "earlier.zip", tmp_path / "again.zip"
    with monkeypatch.context() as patch:
        patch.setattr("ces_mcp.api.client.hide_secrets", lambda reply, _: reply)
        command(emulator, "snapshot", "after", "-o", earlier)
    assert keys_in(members(earlier)) == [OLD, NEW]
    offline = run_cli("diagnose", earlier, "--json", "--full").stdout
    assert offline == command(emulator, "diagnose", "after", "--json", "--full").stdout
    assert run_cli("snapshot", earlier, "-o", again).exit_code == 0
    assert (keys_in(offline, members(again)), members(again).keys()) == ([], members(earlier).keys())


def test_redacting_keeps_the_marks(tmp_path):
    command(rotated(), "snapshot", "after", "--redact", "-o", tmp_path / "run.zip")
    (change,) = changes(run_cli("compare", tmp_path / "run.zip", "--json"))
    assert (change["edits"][0]["removed"], change["edits"][0]["added"]) == (
        address(mark(OLD)),
        address(mark(NEW)),
    )


@pytest.mark.parametrize(("key", "shown"), [(OLD, 0), (NEW, 1)])
def test_a_tool_that_is_made_again_has_changed_only_if_its_key_has(key, shown):
    emulator = failing_app()
    log(emulator, 10, tool(OLD), None)
    log(emulator, 11, None, tool(key))
    assert len(changes(command(emulator, "compare", "--json"))) == shown


def test_a_rotation_between_passwords_with_one_mark_shows_and_is_not_taken_for_undone():
    emulator = failing_app()
    twin = next(guess for number in count() if mark(guess := f"winter{number}") == mark("hunter2"))
    log(emulator, 10, tool("hunter2"), tool(twin))
    log(emulator, 11, tool(twin), tool(twin) | {"timeout": "5s"})
    found = {change["id"]: change for change in changes(command(emulator, "compare", "--json"))}
    assert (found["10"]["edits"][0]["added"].endswith(" new]"), "undone" in found["10"]) == (True, False)
    assert [edit["field"] for edit in found["11"]["edits"]] == ["timeout"]


async def test_no_tool_hands_a_key_to_the_model(caplog):
    caplog.set_level(logging.DEBUG)
    emulator = rotated()
    variable = {"name": "stock_token", "schema": {"type": "STRING", "default": NEW}}
    app = emulator.put(emulator.get(APP) | {"variableDeclarations": [variable]})
    agent = emulator.put({"name": f"{APP}/agents/desk", "beforeModelCallbacks": [code(NEW)]})
    bearer = {"apiAuthentication": {"bearerTokenConfig": {"token": NEW}}}
    parts = {
        "app": app,
        "agents": [agent],
        "tools": [tool(NEW, kind) for kind in KINDS],
        "toolsets": [{"mcpToolset": bearer}],
        "guardrails": [{"codeCallback": {"afterModelCallback": code(NEW)}}],
    }
    emulator.put({"name": f"{APP}/versions/v", "snapshot": parts})
    error = f"401 for {address(NEW)}"
    chunks = [*used({"error": error}, "stock"), {"defaultVariables": {"stock_token": NEW}}]
    traced = span("Tool", {"name": "stock", "error": error})
    plant_conversation(emulator, "c", exchange("Any tents?", "Sorry.", *chunks, spans=[traced]))
    result = emulator.get(f"{APP}/evaluationRuns/after")["evaluationResults"][0]
    calls = [
        ("get_app", {"name": APP}),
        ("get_app", {"name": APP, "fields": "variableDeclarations.schema"}),
        ("list_apps", {"parent": APP.partition("/apps/")[0]}),
        ("get_agent", {"name": "desk"}),
        ("list_agents", {}),
        ("get_tool", {"name": "stock"}),
        ("get_tool", {"name": "stock", "fields": "mcpTool.serverAddress"}),
        ("list_tools", {}),
        ("get_app_version", {"name": "v"}),
        ("get_app_version", {"name": "v", "part": "/snapshot/toolsets"}),
        ("list_app_versions", {}),
        ("get_changelog", {"name": "10"}),
        ("list_changelogs", {"fields": "newResource"}),
        ("get_conversation", {"name": "c"}),
        ("explain_conversation", {"name": "c"}),
        ("triage_conversations", {}),
        ("get_evaluation_result", {"name": result}),
        ("list_evaluation_results", {"parent": TEST}),
        ("compare_evaluation_runs", {}),
        ("diagnose_evaluation_run", {}),
        ("summarize_evaluation_run", {"name": "after"}),
    ]
    async with connect(emulator, schemas="full", max_result_chars=0) as tools:
        for name, arguments in calls:
            reply = str(await tools.call(name, **arguments))
            assert (name, keys_in(reply), mark(NEW) in reply) == (name, [], True)
    assert not keys_in(caplog.text)


async def test_googles_error_does_not_quote_a_key(emulator):
    emulator.inject(Fault(path="/tools", status=400, message=f"Cannot reach {address(NEW)}."))
    async with connect(emulator) as tools:
        assert f"Cannot reach {address(mark(NEW))}." in await tools.error("list_tools")


async def test_a_mark_is_never_written_into_a_test():
    emulator = failing_app()
    before = emulator.get(TEST)
    async with connect(emulator) as tools:
        refusal = await tools.error("update_evaluation", evaluation={"name": TEST, "description": mark(NEW)})
    assert ("stands for a hidden key" in refusal, emulator.get(TEST)) == (True, before)


def test_a_tests_own_keys_survive_accept_pull_and_push(tmp_path):
    emulator = failing_app()
    expected, observed = (
        use("stock", token=key, error=address(key)) | {"displayName": "stock"} for key in (OLD, NEW)
    )
    steps = [{"userInput": {"text": f"My password is {OLD}"}}, {"expectation": {"toolCall": expected}}]
    emulator.put(emulator.get(TEST) | {"golden": {"turns": [{"steps": steps}]}})
    failed = golden(turn(outcome("FAIL", {"toolCall": expected}, observedToolCall=observed)))
    plant_run(emulator, "later", [("stock", failed)], day=21)
    done = command(emulator, "accept", "Stock", "--run", "later", "--allow-write")
    assert done.exit_code == 0, done.output
    accepted = {"turns": [{"steps": [steps[0], {"expectation": {"toolCall": observed}}]}]}
    assert emulator.get(TEST)["golden"] == accepted
    assert command(emulator, "suite", "pull", tmp_path).exit_code == 0
    assert command(emulator, "suite", "push", tmp_path, "--allow-write").exit_code == 0
    (file,) = tmp_path.glob("evaluations/*/*")
    exported = command(emulator, "goldens", "export").stdout
    for text in (file.read_text(), exported):
        assert (OLD in text, address(NEW) in text, MARK.search(text)) == (True, True, None)
    assert emulator.get(TEST)["golden"] == accepted


def test_a_failure_that_a_test_expects_is_compared_and_accepted_as_it_is():
    emulator = failing_app()
    declined = {"success": False, "payment_token": "tok_chargeDeclined", "retry": address(OLD)}
    expected, observed = ({"tool": TOOL, "response": declined | {"tries": tries}} for tries in (1, 2))
    steps = [{"userInput": {"text": "Pay"}}, {"expectation": {"toolResponse": expected}}]
    emulator.put(emulator.get(TEST) | {"golden": {"turns": [{"steps": steps}]}})
    failed = golden(turn(outcome("FAIL", {"toolResponse": expected}, observedToolResponse=observed)))
    (result,) = plant_run(emulator, "later", [("stock", failed)], day=21)["evaluationResults"]
    diagnosis = command(emulator, "diagnose", "later").stdout
    assert ("tries = 2" in diagnosis, MARK.search(diagnosis)) == (True, None)
    assert command(emulator, "accept", result, "--allow-write").exit_code == 0
    accepted = emulator.get(TEST)["golden"]["turns"][0]["steps"][1]["expectation"]["toolResponse"]
    assert accepted["response"] == observed["response"]


@pytest.mark.parametrize("arguments", ["coverage DIR --json", "suite check DIR"])
def test_of_an_exported_app_only_names_are_shown(tmp_path, arguments):
    files = {
        "app.json": {"displayName": "Shop", "rootAgent": "desk", "globalInstruction": address(NEW)},
        "agents/desk/desk.json": {
            "displayName": "desk",
            "tools": ["stock"],
            "beforeModelCallbacks": [code(NEW)],
        },
        "tools/stock/stock.json": {"displayName": "stock", **KINDS["address"](NEW)},
        "evaluations/e/e.json": {
            "displayName": "e",
            "golden": {"turns": [{"steps": [{"userInput": {"text": "Hi"}}]}]},
        },
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    done = run_cli(*(tmp_path if word == "DIR" else word for word in arguments.split()))
    assert (done.exit_code, keys_in(done.output)) == (0, []), done.output


@pytest.mark.parametrize("form", ["JSON", "YAML"])
@pytest.mark.parametrize("is_zipped", [False, True])
async def test_an_export_of_results_holds_no_key(form, is_zipped):
    emulator = failing_app()
    emulator.quirks.zip_exports = is_zipped
    results = emulator.get(f"{APP}/evaluationRuns/after")["evaluationResults"]
    async with connect(emulator) as tools:
        reply = str(await tools.call("export_evaluation_results", names=results, exportFormat=form))
    assert (keys_in(reply), mark(NEW) in reply) == ([], True)


def test_a_suite_that_holds_a_mark_is_not_valid(tmp_path):
    steps = [{"userInput": {"text": address(mark(NEW))}}]
    (tmp_path / "a.json").write_text(
        json.dumps({"displayName": "A", "golden": {"turns": [{"steps": steps}]}})
    )
    done = run_cli("suite", "check", tmp_path)
    assert (done.exit_code, f"{mark(NEW)} stands for a real value" in done.stdout) == (1, True)
