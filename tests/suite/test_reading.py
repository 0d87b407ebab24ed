import json
import os

import pytest

from ces_mcp import names
from ces_mcp.errors import ArgumentError, MissingError
from ces_mcp.jobs.conversations.draft import save_evaluation
from ces_mcp.sources.folder import tree
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.store import folder_source, read_suite
from tests.support.samples import APP, EVALUATION
from tests.support.suites import CONVERSATIONS, contents, exported_app, golden, session_for, user, write


def bodies(folder):
    suite = Suite(folder)
    assert suite.problems == []
    return {each.display_name: each.body for each in suite.definitions.values()}


@pytest.mark.parametrize("words", ["no", "007", "12:30", "2026-06-17", "1.50", "true", "1e3", "0x1F", "+44"])
def test_words_stay_words(tmp_path, words):
    files = {
        "a.yaml": f"displayName: {words}\ngolden: {{turns: [{{steps: [{{userInput: {{text: {words} }}}}]}}]}}",
        "b.yaml": f"name: B\nturns:\n- user: {words}\n  agent: {words}",
    }
    read = bodies(write(tmp_path, files))
    assert read[words]["golden"]["turns"] == [{"steps": [user(words)]}]
    given, expected = read["B"]["golden"]["turns"][0]["steps"]
    assert (given, expected["expectation"]["agentResponse"]["chunks"]) == (user(words), [{"text": words}])


def test_an_argument_is_a_number_or_a_boolean_only_as_json_spells_one(tmp_path):
    args = (
        "{a: no, b: 007, c: 12:30, d: 2026-06-17, e: 4.0, f: true, g: '4', h: , i: -1.5, j: !!str 5, _k: 1}"
    )
    write(tmp_path, {"a.yaml": f"name: A\nturns:\n- tool_calls:\n  - action: t\n    args: {args}"})
    read = bodies(tmp_path)["A"]["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["args"]
    assert json.dumps(read) == json.dumps(
        {"_k": 1, "a": "no", "b": "007", "c": "12:30", "d": "2026-06-17", "e": 4, "f": True, "g": "4"}
        | {"h": None, "i": -1.5, "j": "5"}
    )


def test_a_scrapi_conversation_is_the_golden_that_scrapi_would_push(tmp_path):
    read = bodies(write(tmp_path, {"goldens/shop.yaml": CONVERSATIONS}))
    (name,) = read["Jacket"]["golden"]["evaluationExpectations"]
    assert read[name] == {
        "displayName": "eval_exp_8e93ec54",
        "llmCriteria": {"prompt": "The agent is polite."},
    }
    assert (len(read), read["Jacket"]["tags"]) == (3, ["p0", "shop"])
    first, second = (turn["steps"] for turn in read["Jacket"]["golden"]["turns"])
    assert first == [
        {"userInput": {"variables": {"account": "007", "tier": "gold"}}},
        {"userInput": {"event": {"event": "welcome"}}},
    ]
    reply, call, response = (step["expectation"] for step in second[1:])
    assert reply["agentResponse"]["role"] == "agent"
    assert call["toolCall"] == {
        "tool": "check_stock",
        "args": {"size": "M"},
        "id": response["toolResponse"]["id"],
    }
    assert response["toolResponse"]["response"] == {"in_stock": 7}
    transfer = read["Refund"]["golden"]["turns"][0]["steps"][-1]
    assert transfer == {"expectation": {"agentTransfer": {"targetAgent": "Returns agent"}}}


@pytest.mark.parametrize("given", ["{a: 1, b: }", "[{name: a, value: 1}, b]", """'{"a": 1, "b": null}'"""])
def test_each_form_of_scrapi_variables(tmp_path, given):
    write(tmp_path, {"a.yaml": f"name: A\ntags: x, y\nvariables: {{a: 0}}\nturns:\n- variables: {given}"})
    read = bodies(tmp_path)["A"]
    assert read["golden"]["turns"][0]["steps"][0] == {"userInput": {"variables": {"a": 1, "b": None}}}
    assert read["tags"] == ["x", "y", "a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding):
    text = """\
        _comment: by hand
        display_name: Café 🙂
        golden:
          turns:
          - &first {steps: [{user_input: {text: Hello}, _comment_2: x}]}
          - <<: *first
          evaluation_expectations:
          - {display_name: Polite, llm_criteria: {prompt: Be polite.}}
    """.replace("\n", "\r\n")
    escaped = json.dumps(golden("🙂"), indent="\t")
    write(tmp_path, {"a.yml": text.encode(encoding), "b.JSON": escaped.encode(encoding)})
    assert bodies(tmp_path) == {
        "Café 🙂": golden("Café 🙂", [user("Hello")], [user("Hello")], expectations=["Polite"]),
        "Polite": {"displayName": "Polite", "llmCriteria": {"prompt": "Be polite."}},
        "🙂": golden("🙂"),
    }


def test_what_is_skipped_is_named(tmp_path):
    strays = {
        "README.md": "Hello",
        "evaluations/notes.json": {"owner": "qa"},
        "evals/sims.yaml": "evals: [{name: a, steps: []}]",
        "evals/bare.yaml": "- {name: a, steps: [{goal: Buy}]}",
        "evals/turns.yaml": "conversations: [{conversation: a, user: hi}]",
        "old/app.json": {"displayName": "Old"},
        "old/evaluations/a/a.json": golden("Balance"),
        ".git/a.json": "{",
    }
    write(tmp_path, exported_app() | strays)
    (tmp_path / "linked").symlink_to(tmp_path / "old")
    suite = Suite(tmp_path)
    assert (suite.problems, len(suite.definitions)) == ([], 4)
    assert {each.file: each.reason.split(",")[0] for each in suite.skipped} == {
        "README.md": "not JSON or YAML",
        "evaluations/notes.json": "not an evaluation",
        "evals/sims.yaml": "cxas-scrapi simulations",
        "evals/bare.yaml": "cxas-scrapi simulations",
        "evals/turns.yaml": "cxas-scrapi turn evals",
        "old": "another app",
        "linked": "a link",
    }


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("displayName: A\ngoldn: {turns: []}", "golden"),
        ("display_name: A\nScenario: {task: Buy}", "scenario"),
        ("displayName: A\nllmCriterion: {prompt: Polite}", "llmCriteria"),
        ("# Mine\nconversatons: [{conversation: A, turns: []}]", "conversations"),
    ],
)
def test_a_slip_in_the_key_that_tells_a_files_kind_is_an_error(tmp_path, text, meant):
    suite = Suite(write(tmp_path, {"a.yaml": text, "load.yaml": "scenarios: [{flow: []}]"}))
    (problem,) = suite.problems
    assert (problem.place, problem.message) == ("a.yaml:2", f"unknown field. Did you mean {meant!r}?")
    assert [each.file for each in suite.skipped] == ["load.yaml"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("file", "content", "line", "words"),
    [
        ("a.json", '{\n"a": 1,\n}', 3, "not JSON"),
        ("a.json", '{\n"a": "\\ud83d\\ude00",\n"a": 2}', 3, "given twice"),
        ("a.json", "[" * 100_000, 0, "nested more than 64"),
        ("a.json", "[" * 70 + "]" * 70, 0, "nested more than 64"),
        ("a.yaml", "[" * 100_000, 1, "nest"),
        ("a.yaml", "[" * 70 + "]" * 70, 1, "nested more than 64"),
        ("a.yaml", "a: 1\n<<<<<<< HEAD\nb: 2", 3, "not YAML"),
        ("a.yaml", "a: 1\na: 2", 2, "given twice"),
        ("a.yaml", "a: 1\nb: \x1b", 2, "not YAML"),
        ("a.yaml", "a: 1\n---\nb: 2", 3, "second YAML document"),
        ("a.yaml", "a: !include b.yaml", 1, "tag '!include'"),
        ("a.yaml", "a: &a [*a]", 1, "no anchor"),
        ("a.yaml", "a: {{name}}", 1, "key must be text"),
        ("a.yaml", BOMB, 0, "aliases expanded"),
        ("a.yaml", b"a: 1\nb: caf\xe9", 2, "UTF-8"),
        ("a.yaml", b"#" * (8 * 2**20 + 1), 0, "8 MiB"),
        ("evaluations/a/a.yaml", "", 0, "empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_refused_by_line(tmp_path, file, content, line, words):
    suite = Suite(write(tmp_path, {file: content, "good.json": golden("Good")}))
    (problem,) = suite.problems
    assert (problem.file, problem.line, len(suite.definitions)) == (file, line, 1)
    assert words in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "conversations:\n- conversation: A\n  turns: [{user: Hi}]\n- conversation: B\n  turns:\n  user: Bye",
        "conversations:\n- conversation: A\n  turns:\n  user: Bye",
        "conversations: [{conversation: A, user: Hello, agent: Hi}]",
        "conversations: [{conversation: A, turns: [{turn: 1, user: Hello, agent: Hi}]}]",
        "conversations: [{conversation: A, turns: [{user: Hello, expectations: [Be kind.]}]}]",
        "config: {}\nconversations:\n- conversation: A\n  turns: [{user: Hi}]\n  expectations: [Be kind.]",
    ],
)
def test_a_slip_does_not_pass_goldens_off_as_turn_evals(tmp_path, text):
    suite = Suite(write(tmp_path, {"a.yaml": text}))
    assert (suite.skipped, (names.EVALUATION, "A") in suite.definitions) == ([], True)
    assert "unknown field" in suite.problems[0].message


@pytest.mark.parametrize(
    "conversation",
    [
        "{conversation: a, turns: [{user: hi, expectations: [{type: contains, value: x}]}]}",
        "{conversation: a, turns: [{user: hi}], expectations: [{type: contains, value: x}]}",
        "{conversation: a, turns: [{turn: first, user: hi, expectations: [Be kind.]}]}",
        "{conversation: a, user: hi}, {conversation: b, turns: [{turn: first, user: hi}]}",
    ],
)
def test_turn_evals_of_several_turns_are_skipped(tmp_path, conversation):
    suite = Suite(write(tmp_path, {"a.yaml": f"conversations: [{conversation}]"}))
    assert (suite.definitions, suite.problems, len(suite.skipped)) == ({}, [], 1)


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("turns:\n- agent: Here are options: one or two", 3, "needs quotes"),
        ("turns: [{user: Hi}]\nexpectations:\n- The agent must say: hello", 4, "needs quotes"),
        ("turns:\n- event: session_start", 3, "user: <event>NAME</event>"),
    ],
)
def test_a_common_slip_is_told_with_its_remedy(tmp_path, text, line, advice):
    [problem] = Suite(write(tmp_path, {"a.yaml": f"name: A\n{text}"})).problems
    assert (problem.severity, problem.line, advice in problem.message) == ("error", line, True)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.yaml")
    assert [problem.message for problem in Suite(tmp_path).problems] == ["This is not a regular file."]


def test_a_folder_that_is_wrong_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ArgumentError, match="No such file"):
        Suite(tmp_path / "missing")
    write(tmp_path, {f"{name}/app.json": {"displayName": name} for name in "ab"})
    with pytest.raises(ArgumentError, match="Name one: a, b"):
        Suite(tmp_path)
    monkeypatch.setattr(tree, "MAX_ENTRIES", 3)
    with pytest.raises(ArgumentError, match="over 3 files"):
        Suite(tmp_path)


async def test_an_exported_app_is_a_source(tmp_path):
    async with session_for(app="", access_token=None) as session:
        suite = await read_suite(session.workspace, write(tmp_path, exported_app()))
        source = folder_source(suite, session.journal)
        app, index = source.app, await source.lookup.index(names.TOOL, names.TOOLSET, names.AGENT)
        assert (await source.get(names.APP, app))["rootAgent"] == f"{app}/agents/desk"
        assert (await source.get(names.APP, app))["guardrails"] == [f"{app}/guardrails/g1"]
        desk = await source.get(names.AGENT, f"{app}/agents/desk")
        assert desk["instruction"] == "Greet the customer."
        assert desk["tools"] == [f"{app}/tools/t1", f"{app}/tools/end_session", "gone"]
        assert index.label(desk["childAgents"][0]) == "Cards"
        assert desk["toolsets"][0]["toolset"] == f"{app}/toolsets/ts1"
        assert index.operations == {"ts1": {"findBranch": None, "openBranch": None}}
        balance, lost = [item async for item in source.items(names.EVALUATION)]
        assert (
            balance["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"]["tool"] == f"{app}/tools/t1"
        )
        assert balance["golden"]["evaluationExpectations"] == [f"{app}/evaluationExpectations/x1"]
        dataset = await source.get(names.DATASET, lost["evaluationDatasets"][0])
        assert dataset["evaluations"] == [f"{app}/evaluations/e1", lost["name"]]
        assert len((await source.evaluations())["e1"].turns) == 2
        assert [run async for run in source.runs()] == []
        with pytest.raises(MissingError):
            await source.get(names.TOOL, f"{app}/tools/gone")
        assert session.api.request_count == 0


async def test_a_long_text_is_never_read_from_outside_the_folder(tmp_path):
    write(tmp_path, {"secret.txt": "secret"})
    for path in ("../secret.txt", str(tmp_path / "secret.txt")):
        write(tmp_path, {"app/agents/A/A.json": {"displayName": "A", "instruction": path}})
        assert Suite(tmp_path / "app").resources(names.AGENT)[0]["instruction"] == path


async def test_one_evaluation_is_saved_as_pull_would(tmp_path, emulator):
    async with session_for(emulator) as session:
        index = await session.sources.live().lookup.index(names.TOOL)
        file = await save_evaluation(session, tmp_path / "new", emulator.get(EVALUATION), index)
        assert file == str(tmp_path / "new/evaluations/Stock_check/Stock_check.yaml")
        (text,) = contents(tmp_path).values()
        assert b"tool: check_stock" in text
        assert not any(word in text.decode() for word in (APP, "etag", "Time", "@example.com"))
        with pytest.raises(ArgumentError, match="already has an evaluation named 'Stock check'"):
            await save_evaluation(session, tmp_path / "new", emulator.get(EVALUATION), index)
