import json

import pytest

from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION
from tests.support.clients import run_cli
from tests.support.suites import CONVERSATIONS, calls, expects, exported_app, golden, user, write


def check(folder, *options):
    result = run_cli("suite", "check", folder, "--json", *options)
    reply = json.loads(result.stdout)
    assert result.exit_code == (0 if reply["valid"] else 1)
    return reply


def errors(folder, *options):
    problems = check(folder, *options).get("problems", ())
    return [
        (p["file"], p.get("line"), p.get("path"), p["message"]) for p in problems if p["severity"] == "error"
    ]


def test_a_sound_app_folder_passes_with_no_credentials(tmp_path):
    reply = check(write(tmp_path, exported_app()))
    (warning,) = reply.pop("problems")
    assert "members too" in warning["message"]
    assert "Lost card" in warning["message"]
    counts = {"errors": 0, "warnings": 1, "evaluations": 2, "expectations": 1, "datasets": 1}
    assert reply == {"valid": True, "checkedAgainst": "the folder's app"} | counts


SLIPS = """\
displayName: Slips
evaluation_datasets: [Al]
golden:
  evaluationExpectations: [Polit]
  turns:
  - steps:
    - user_input: {text: [Hello]}
    - expectation:
        tool_call:
          tool: get_balanse
          arg: {}
    - expectation:
        toolCall:
          toolsetTool: {toolset: branches, toolId: findBranches}
          args:
            town: {$matchType: regex, $matchValue: "^A"}
    - expectation:
        agentTransfer: {targetAgent: Card}
"""


def test_every_problem_has_its_line_its_path_and_the_nearest_name(tmp_path):
    found = errors(write(tmp_path, exported_app() | {"evals/slips.yaml": SLIPS}))
    assert [
        (line, path.rpartition("].")[2], message.rpartition("mean ")[2]) for _, line, path, message in found
    ] == [
        (2, "evaluationDatasets[0]", "'All'?"),
        (4, "golden.evaluationExpectations[0]", "'Polite'?"),
        (7, "userInput.text", """expected text, not '["Hello"]'."""),
        (10, "expectation.toolCall.tool", "'get_balance'?"),
        (11, "expectation.toolCall.arg", "'args'?"),
        (14, "expectation.toolCall.toolsetTool.toolId", "'findBranch'?"),
        (16, "expectation.toolCall.args.town", "'regexp'?"),
        (18, "expectation.agentTransfer.targetAgent", "'Cards'?"),
    ]


def test_a_json_file_has_lines_too(tmp_path):
    write(tmp_path, exported_app() | {"evals/a.json": golden("🙂", [calls("nothing")])})
    ((file, line, *_),) = errors(tmp_path)
    assert '"tool": "nothing"' in (tmp_path / file).read_text().splitlines()[line - 1]


def test_a_problem_in_a_scrapi_file_is_at_its_own_line_and_path(tmp_path):
    text = CONVERSATIONS.replace("check_stock", "check_stok").replace("Returns agent", "Return agent")
    write(tmp_path, {"shop.yaml": text + "        tool_call: []\n        agnet: Hi\n"})
    assert [(line, path) for _, line, path, _ in errors(tmp_path, "--demo")] == [
        (16, "conversations[0].turns[1].tool_calls[0].action"),
        (25, "conversations[1].turns[0].tool_calls[0].args.agent"),
        (27, "conversations[1].turns[0].agnet"),
    ]
    warnings = [each for each in check(tmp_path, "--demo")["problems"] if each["severity"] == "warning"]
    assert [(each["line"], each["path"]) for each in warnings] == [
        (2, "common_session_parameters.tier"),
        (8, "conversations[0].session_parameters.account"),
        (26, "conversations[1].turns[0].tool_call"),
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            golden("A", [user("Hi"), expects(noToolCalls=True, note=f"{NEEDS_CORRECTION}: it looped")]),
            "marked NEEDS",
        ),
        (golden("A", *[[user("Hi")]] * 101), "at most 100 turns"),
        (golden("A", []), "required"),
        (golden("A", [expects(toolCall={"args": {}})]), "required"),
        (golden("", [user("Hi")]), "required"),
        (golden("A", scenario={"task": "x"}), "only one of golden and scenario"),
        (golden("A", **{"\ud800": 1}), "unknown field"),
        (golden("\ud800"), "surrogate"),
        ({"displayName": "A"}, "give golden or scenario"),
        ({"displayName": "A", "scenario": {"maxTurns": 3}}, "task or milestones"),
        ({"displayName": "A", "scenario": {"task": "x", "userGoalBehavior": "WON"}}, "not one of"),
        ({"displayName": "A", "golden": {"turns": ["Hi", None, {"steps": [7]}]}}, "expected an object"),
        ({"conversations": [7, {"conversation": "A", "turns": "Hi"}]}, "expected a list"),
    ],
)
def test_what_google_would_refuse_or_misread_is_an_error(tmp_path, body, words):
    assert any(words in message for *_, message in errors(write(tmp_path, {"evaluations/A/A.json": body})))


def test_a_display_name_is_used_once_across_formats(tmp_path):
    write(tmp_path, {"a.yaml": "displayName: Refund\nturns: [{user: Hi}]", "shop.yaml": CONVERSATIONS})
    message = "a.yaml:1 has another evaluation named 'Refund'."
    assert errors(tmp_path) == [("shop.yaml", 20, "conversations[1].conversation", message)]


def test_an_expectation_spelt_out_twice_must_say_the_same(tmp_path):
    def using(name, prompt):
        return golden(name, expectations=[{"displayName": "Polite", "llmCriteria": {"prompt": prompt}}])

    assert errors(write(tmp_path, {"a.json": using("A", "Polite"), "b.json": using("B", "Polite")})) == []
    assert [file for file, *_ in errors(write(tmp_path, {"c.json": using("C", "Rude")}))] == ["c.json"]


def test_a_suite_alone_says_what_was_not_checked_and_an_app_checks_it(tmp_path):
    write(tmp_path, {"a.json": golden("A", [calls("check_stok")], expectations=["No internal names"])})
    assert check(tmp_path)["unchecked"] == ["tools", "agents", "evaluationExpectations", "evaluationDatasets"]
    assert "were not checked: give --app" in run_cli("suite", "check", tmp_path).stdout
    ((*_, message),) = errors(tmp_path, "--demo")
    assert message.endswith("Did you mean 'check_stock'?")
    assert "a.json:10: error: golden.turns[0]" in run_cli("suite", "check", tmp_path, "--demo").stdout


def test_an_empty_folder_is_an_error(tmp_path):
    assert errors(tmp_path) == [(".", None, None, "It holds no evaluation, expectation or dataset.")]
