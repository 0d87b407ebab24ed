"""cxas-scrapi's simulations, as Google's scenarios."""

import pytest

from tests.support.gating import START, assert_ends, started
from tests.support.repositories import HOME, SIMULATIONS, problems, reply, skipped, unnamed
from tests.support.suites import contents, edit, held, write

FILE = "evals/simulations/simulations.yaml"
INCLUDE = ("--include", "simulations")
PUSH = ("suite", "push", "--allow-write")


def test_a_simulation_becomes_a_scenario_with_a_milestone_for_each_step(app, root):
    assert reply(app, *PUSH, *INCLUDE)["creates"] == 4
    (expectation,) = held(app, "evaluationExpectations").values()
    pushed = held(app)["Asks the hours"]
    assert (expectation["llmCriteria"], pushed["tags"]) == ({"prompt": "The agent is polite."}, ["p0", "sim"])
    assert pushed["scenario"] == {
        "milestones": [
            {
                "goal": "What are your opening hours?",
                "successCriteria": "The store opens from 9 to 18",
                "protocol": "Be brief.",
                "maxTurnCount": 2,
            },
            {"goal": "Say: Hello", "staticUtterance": "Hello"},
        ],
        "userFacts": [{"name": "How to behave in step 1", "value": "Be brief."}],
        "maxTurns": 30,
        "variableOverrides": {"order_id": "A-1001"},
        "evaluationExpectations": [expectation["name"]],
    }
    assert unnamed(app, "suite", "diff", *INCLUDE).exit_code == 0


def test_a_bare_list_is_read_too(app, root):
    text = "- name: A\n  max_turns: 7\n  steps: [{goal: Buy, max_turns: 0}]\n"
    text += "  expectations: [{title: T, expectation: Polite}]"
    write(root, {"evals/sims/a.yaml": text, FILE: "evals: []"})
    assert reply(app, *PUSH, *INCLUDE)["complete"]
    scenario = held(app)["A"]["scenario"]
    assert (scenario["milestones"], scenario["maxTurns"]) == ([{"goal": "Buy"}], 7)
    assert [each["llmCriteria"]["prompt"] for each in held(app, "evaluationExpectations").values()] == [
        "Polite"
    ]


@pytest.mark.parametrize(
    ("after", "added", "severity", "said"),
    [
        ("max_turns: 2\n", "        inject_variables: {a: 1}\n", "warning", "no counterpart"),
        ("sim]\n", "    voice_config: {voice: calm}\n", "warning", "no counterpart"),
        ("sim]\n", "    audio_expectations: [Calm]\n", "warning", "no counterpart"),
        ("sim]\n", "    naturalness_metric: true\n", "warning", "no counterpart"),
        ("polite.]\n", "common_naturalness_metric: true\n", "warning", "no counterpart"),
        ("utterance: Hello\n", '      - static_utterance: "dtmf: 12"\n', "warning", "key presses"),
        ("sim]\n", "    owner: qa\n", "warning", "unknown field, ignored"),
        ("sim]\n", "    expectatons: [Polite]\n", "error", "Did you mean 'expectations'?"),
        ("max_turns: 2\n", "        expectations: [Polite]\n", "error", "would be left out"),
        ("sim]\n", "    max_turns: 101\n", "error", "expected 1 to 100"),
        ("sim]\n", "    max_turns: many\n", "error", "expected"),
        ("utterance: Hello\n", "      - success_criteria: Done\n", "error", "required"),
    ],
)
def test_a_key_with_no_counterpart_is_named_at_its_line(app, root, after, added, severity, said):
    edit(root / FILE, after, after + added)
    line = (root / FILE).read_text().splitlines(keepends=True).index(added) + 1
    ((found, place, message),) = problems(app, *INCLUDE)
    assert (found, place, said in message) == (severity, f"{FILE}:{line}", True)
    assert problems(app) == []


def test_without_the_option_they_are_named_and_left_alone(app, root):
    assert "--include simulations" in skipped(reply(app, *PUSH))[FILE]
    assert "Asks the hours" not in held(app)
    assert unnamed(app, *PUSH, *INCLUDE).exit_code == 0
    before = contents(root)
    assert unnamed(app, "suite", "pull").exit_code == 0
    assert reply(app, *PUSH, "--prune", "--allow-delete", "--force")["deletes"] == 0
    assert contents(root) == before
    edit(root / FILE, "Be brief.", "Be kind.")
    assert reply(app, *PUSH, *INCLUDE)["updates"] == 1


def test_an_export_of_one_does_not_run_in_its_place(app, root):
    stale = {"displayName": "Asks the hours", "scenario": {"milestones": [{"goal": "Ask"}]}}
    write(root, {f"{HOME}/evaluations/A/A.json": stale})
    assert_ends(unnamed(app, "gate", *START), 0, "Left out 1 simulation")
    assert held(app).keys() == {"Hello", "Order"}
    assert "differs from its export" in problems(app, *INCLUDE)[0][2]


def test_a_dataset_may_list_one_that_is_left_out(app, root):
    write(root, {"evals/all.yaml": "displayName: All\nevaluations: [Hello, Asks the hours]"})
    assert problems(app) == []
    assert (
        unnamed(app, *PUSH, *INCLUDE).exit_code
        == unnamed(app, *PUSH, "--prune", "--allow-delete").exit_code
        == 0
    )


def test_they_are_gated_and_diagnosed_like_any_other(app, root):
    assert_ends(unnamed(app, "gate", *START, *INCLUDE, "--run-count", "1"), 0, "3 of 3 judged results passed")
    edit(root / FILE, "The store opens from 9 to 18", "Parking costs nothing at weekends")
    assert_ends(unnamed(app, "gate", *START, *INCLUDE, "--run-count", "1"), 1, "2 of 3 judged results passed")
    (problem,) = reply(app, "diagnose")["problems"]
    assert (problem["evaluations"], "milestone" in problem["cause"]) == (["Asks the hours"], True)


def test_a_tag_does_not_select_those_of_an_earlier_push(app, root):
    assert_ends(unnamed(app, "gate", *START, *INCLUDE, "--tag", "p0", "--run-count", "1"), 0, "2 of 2")
    assert_ends(unnamed(app, "gate", *START, "--suite", ".", "--tag", "p0"), 0, "Left out 1 simulation and")
    assert [len(request["evaluations"]) for request in started(app)] == [2, 1]
    assert_ends(unnamed(app, "gate", *START, "--suite", ".", "--tag", "sim"), 2, "Only simulations")


def test_leaving_them_out_does_not_narrow_the_baseline(app, root):
    rolling = ("gate", *START, "--baseline", "base.zip", "--snapshot", "base.zip")
    assert unnamed(app, *rolling, *INCLUDE).exit_code == 0
    before = (root / "base.zip").read_bytes()
    assert reply(app, *rolling)["notRun"] == ["Asks the hours"]
    assert (root / "base.zip").read_bytes() == before


def test_a_run_that_was_already_made_cannot_include_them(emulator, root):
    assert_ends(unnamed(emulator, "gate", "latest", *INCLUDE), 2, "needs --start")


def test_an_utterance_may_be_an_event(app, root):
    edit(root / FILE, "static_utterance: Hello", 'static_utterance: "event: no-input"')
    assert unnamed(app, *PUSH, *INCLUDE).exit_code == 0
    last = held(app)["Asks the hours"]["scenario"]["milestones"][-1]
    assert (last["event"], "staticUtterance" in last) == ({"event": "no-input"}, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SIMULATIONS.replace("evals:", "simulations:"), "must be listed under evals"),
        ("evals: [{name: a, goal: Buy, success_criteria: Bought}]", "steps: required"),
        ("simulations: [{id: a, persona: Hurried}]", "neither Google's nor cxas-scrapi's"),
        ("", "holds no simulation"),
    ],
)
def test_a_gate_that_is_asked_for_them_does_not_pass_without_any(app, root, text, said):
    write(root, {FILE: text})
    done = unnamed(app, "gate", *START, *INCLUDE)
    assert (done.exit_code, said in done.stderr, started(app)) == (2, True, [])


def test_the_files_of_cxas_scrapis_runner_are_not_simulations(app, root):
    files = {
        "evals/scenarios/scenarios.yaml": "meta: {project: x}\nevals: [{name: Asks the hours, session_parameters: {}}]",
        "evals/scenarios/tasks.yaml": "evals: [{name: a, task: Buy}]",
        "evals/simulations/_all_tests.json": [{"name": "Asks the hours", "steps": [{"goal": "Ask"}]}],
    }
    checked = reply(app, "suite", "check", write(root, files), *INCLUDE)
    assert (checked["errors"], checked["evaluations"], skipped(checked).keys()) == (0, 3, files.keys())
