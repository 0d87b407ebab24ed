"""A file that was written in good faith is the test that was meant, or has an error at that line."""

import json

import pytest

from ces_mcp.emulator import Emulator
from ces_mcp.jobs.suite.job import suite_diff, suite_pull, suite_push
from ces_mcp.sources.folder.contents import Suite
from tests.support.clients import connect, run_cli
from tests.support.samples import writes
from tests.support.suites import calls, exported_app, golden, held, says, session_for, user, write

# Each puts its one line of text on line 6.
STEP = "displayName: A\ngolden:\n  turns:\n  - steps:\n    - userInput:\n        {}\n"
SCENARIO = "displayName: A\ntags: [a]\nscenario:\n  task: Buy\n  userFacts: []\n  {}\n"
TURN = "conversations:\n- conversation: A\n  turns:\n  - variables: {{a: 1}}\n    _comment: x\n    {}\n"
CALL = "name: A\nturns:\n- user: Hi\n  tool_calls:\n  - action: t\n    {}\n"
ARGUMENT = "name: A\nturns:\n- tool_calls:\n  - action: t\n    args:\n      {}\n"
CONVERSATION = "conversations:\n- conversation: A\n  turns:\n  - user: Hi\n  tags: [a]\n  {}\n"
SENTENCE = "name: A\nturns:\n- user: Hi\nexpectations:\n- Be kind.\n{}\n"
LATER_TURN = "name: A\n\n\nturns:\n- user: Hi\n{}\n"
TRANSFER = (
    "name: A\nturns:\n- tool_calls:\n  - action: transfer_to_agent\n    args: {{agent: Sales}}\n    {}\n"
)


def read(folder, form, line):
    return Suite(write(folder, {"a.yaml": form.format(line)}))


def steps_of(suite):
    assert suite.problems == []
    (definition,) = suite.definitions.values()
    return [step for turn in definition.body["golden"]["turns"] for step in turn["steps"]]


@pytest.mark.parametrize(
    ("form", "line", "words"),
    [
        (STEP, "text: My booking is #1234 for four", "drops '#1234 for four'"),
        (STEP, "text: My booking is  #1234", "quotes round the text"),
        (STEP, "text: My booking is # 1234", "quotes round the text"),
        (STEP, "text: 🙂 I saw #summersale", "drops '#summersale'"),
        (STEP, "text: #1234", "quotes round the text"),
        (STEP, "text: #1234 is\n          my booking", "quotes round the text"),
        (STEP, "dtmf: 12 #", "quotes round the text"),
        (SCENARIO, "rubrics: [Finds order #12\n  ]", "quotes round the text"),
        (TURN, "user: #1234", "quotes round the text"),
        (TURN, "agent: Enter your PIN, then the # key.", "drops '# key.'"),
        (TURN, "agent: Press # to go on", "quotes round the text"),
        (SENTENCE, "- The agent names order #12", "quotes round the text"),
        (ARGUMENT, "colour:  #ff0000", "quotes round the text"),
        (ARGUMENT, "_address: 5 High St #4B", "quotes round the text"),
        (CONVERSATION, "session_parameters: {a: [x, Flat #4\n    ]}", "quotes round the text"),
        (TURN, "agent: Your booking number is\n      #1234 and we will see you.", "drops '#1234 and we"),
        (STEP, "text: My booking is\r\n          #A-1002", "drops '#A-1002'"),
        (STEP, "text:\n          #1234 is my booking", "drops '#1234 is my booking'"),
        (SENTENCE, "- The agent names order\n  #12", "drops '#12'"),
        (TURN, "user: # 1234 is my booking", "drops '# 1234 is my booking'"),
        (TURN, "user: I live in apartment # 12 on Elm Street", "drops '# 12 on Elm Street'"),
        (TURN, "user: Is it order no. # 12?", "drops '# 12?'"),
        (TURN, "user: Hello! #1234 is my booking", "drops '#1234 is my booking'"),
        (TURN, "user: Thanks! #happy", "drops '#happy'"),
        (TURN, "user: I saw #summersale today", "drops '#summersale today'"),
        (ARGUMENT, "address: 12 Elm St Apt # 4B", "drops '# 4B'"),
        (ARGUMENT, "address: 12 Elm St Apt # 4B, Leeds", "drops '# 4B, Leeds'"),
        (ARGUMENT, "colour:  #ffffff", "drops '#ffffff'"),
        ("name: A\nturns:\n- user: Hi\ntags:\n- a\n{}", "- bug #123", "drops '#123'"),
        (ARGUMENT, "amounts: [$2,499.99, $10]", "'$2,499.99' as two items"),
        (ARGUMENT, "amounts: [$2,499.99,\n        $10]", "'$2,499.99' as two items"),
        (ARGUMENT, "a: [window seat, high chair, 100,200]", "'100,200' as two items"),
        (ARGUMENT, "amounts: [12,50, 3]", "'12,50' as two items"),
        (ARGUMENT, "amounts: [1,500]", "a space after each comma"),
        (ARGUMENT, "amounts: [1,250,500]", "'1,250,500' as 3 items"),
        (SCENARIO, "rubrics: [Mentions Paris, France]", "as two items"),
        (TURN, "agent: [Good morning, Mr Smith]", "as two items"),
        (ARGUMENT, "sim: 8944100012345679000", "to 8944100012345678848."),
        (CALL, "agent: We have 7.", "indent it as far as tool_calls"),
        (TRANSFER, "agent: One moment.", "indent it as far as tool_calls"),
        (LATER_TURN, "- user:\n  agent: Hello", "write user: null"),
        (LATER_TURN, "- user:  # says nothing", "write user: null"),
        (CALL, "args: {wishes: window seat, high chair}", "'high chair' as a key with no value"),
        (CALL, "output: {amount: 1,000}", "'000' as a key with no value"),
        (CALL, "args: {size:M}", "a colon and a space"),
        (ARGUMENT, "who: {name}", "or braces"),
        (ARGUMENT, "amounts: [1,000, 2]", "'1,000' as two items"),
        (SCENARIO, "scenarioExpectations: [{agentResponse: {chunks: [{text: Hi, Jo}]}}]", "'Jo' as a key"),
        (SCENARIO, "rubrics: [Greets, and asks for a name]", "as two items"),
        (TURN, "agent: [Hello, I can help]", "as two items"),
        (ARGUMENT, "sim: 8944100012345678901", "would round '8944100012345678901'"),
        (ARGUMENT, "ids: [1, -9007199254740993]", "would round"),
        (CALL, "output: {rate: 0.12345678901234567891}", "would round"),
        (ARGUMENT, "code: 12e-400", "to 0.0"),
        (STEP, "variables: {sim: 8944100012345678901}", "would round"),
        (STEP, """variables: '{"sim": 8944100012345678901}'""", "would round"),
        (CONVERSATION, """session_parameters: '[{"name": "a", "value": 9007199254740993}]'""", "would round"),
        (CONVERSATION, "session_parameters: [{name: a, val: 1}]", "Did you mean 'value'"),
        (CONVERSATION, "session_parameters: [{name: a, default: 1}]", "left out"),
        (TURN, "text: Hello", "what is said as user"),
        (TURN, "utterance: Hello", "left out"),
        (TURN, "image: {}", "under userInput"),
        (TURN, "usr: Hello", "Did you mean 'user'"),
        (TURN, "event: {event: hang_up}", "<event>NAME</event>"),
        (TURN, "dtmf:", "keys that are pressed"),
        (TURN, "dtmf: 1\n    user: One", "only one of user and dtmf"),
        (TURN, "reply: Hi\n    user: Hello", "left out"),
        (TURN, "expectations: [Be kind.]\n    user: Hello", "left out"),
        (CALL, "size: M\n    args:", "left out"),
        (CALL, "params: {size: M}\n    args: {}", "left out"),
        (CONVERSATION, "agent: Hello", "left out"),
        (CONVERSATION, "success_criteria: [Be kind.]", "left out"),
        (CONVERSATION, "variables: {a: 1}", "left out"),
        (LATER_TURN, "- agent: Hello", "remove its dash"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_slip_is_an_error_at_its_line(tmp_path, form, line, words):
    (problem,) = read(tmp_path, form, line).problems
    assert (problem.severity, problem.line) == ("error", 6)
    assert words in problem.message


def test_a_slip_is_found_through_an_alias(tmp_path):
    write(tmp_path, {"a.yaml": "name: A\n_said: &said Order #12\nturns: [{user: *said}]"})
    (problem,) = Suite(tmp_path).problems
    assert (problem.line, problem.path) == (2, "turns[0].user")


@pytest.mark.parametrize(
    ("form", "line", "step"),
    [
        (STEP, 'text: "My booking is #1234" #TODO', user("My booking is #1234")),
        (STEP, "text: |-  #TODO\n          No. #1\n          #2", user("No. #1\n#2")),
        (STEP, "text: C# or no.#1", user("C# or no.#1")),
        (STEP, "text: Hello # a greeting", user("Hello")),
        (STEP, "text: Where is it? # 2 days late", user("Where is it?")),
        (STEP, "text: I want a refund  #TODO", user("I want a refund")),
        (STEP, "text: Hello\n        #text: Hi", user("Hello")),
        (TURN, "user:  # a greeting", {"userInput": {"event": {"event": "welcome"}}}),
        (TURN, 'dtmf: "12#"', {"userInput": {"dtmf": "12#"}}),
        (TURN, "dtmf: 0012#\n    user:", {"userInput": {"dtmf": "0012#"}}),
        (TURN, "agent: [One moment., Here it is]", says("Here it is")),
        (TURN, 'agent: ["Hello, Jo", Welcome]', says("Welcome")),
        (TURN, "tool_calls: #TODO\n    - action: t #TODO\n      args: #TODO\n        a: 1", calls("t", a=1)),
        (ARGUMENT, "size: M  # as the warehouse spells it", calls("t", size="M")),
        (ARGUMENT, "count: 5 #was 3", calls("t", count=5)),
        (ARGUMENT, "a: {b: , c: null, d: 'x, y'}", calls("t", a={"b": None, "c": None, "d": "x, y"})),
        (ARGUMENT, "a: [window seat, high chair, 100]", calls("t", a=["window seat", "high chair", 100])),
        (ARGUMENT, "a: [100,200]", calls("t", a=[100, 200])),
        (ARGUMENT, "a: [1,10,100,\n        2,20,200]", calls("t", a=[1, 10, 100, 2, 20, 200])),
        (ARGUMENT, "a: [1, 500, '2,499', b,c]", calls("t", a=[1, 500, "2,499", "b", "c"])),
        (ARGUMENT, "size: M # 100% sure", calls("t", size="M")),
        (ARGUMENT, "size: M # 2 left", calls("t", size="M")),
        (ARGUMENT, "size: Extra large # 100% sure", calls("t", size="Extra large")),
        (TURN, "user: Where is my order? #TODO reword", user("Where is my order?")),
        (TURN, "user: Where is my order? #TODO", user("Where is my order?")),
        (TURN, "user: Where is my order? #reword this", user("Where is my order?")),
        (TURN, "user: Where is my order? # 404 case", user("Where is my order?")),
        (TURN, "user: Hi #TODO: reword", user("Hi")),
        (TURN, "user: # a greeting", {"userInput": {"event": {"event": "welcome"}}}),
        (TURN, "agent: We have it\n      # 2 more cases to add", says("We have it")),
        (TURN, "agent: We have it\n      #reword", says("We have it")),
        (TURN, "agent: We have it\n    #1234 covers the rest", says("We have it")),
        (LATER_TURN, "- user: null", {"userInput": {"event": {"event": "welcome"}}}),
        (TRANSFER, "agent: Sales", {"expectation": {"agentTransfer": {"targetAgent": "Sales"}}}),
        (ARGUMENT, "sim: 8944100012345678848", calls("t", sim=8944100012345678848)),
        (ARGUMENT, "sim: '8944100012345678901'", calls("t", sim="8944100012345678901")),
        (ARGUMENT, "sim: 08944100012345678901", calls("t", sim="08944100012345678901")),
        (ARGUMENT, "a: [19.90, 0.10000000000000001, 9007199254740992]", calls("t", a=[19.9, 0.1, 2**53])),
        (STEP, "text: 8944100012345678901", user("8944100012345678901")),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_is_plain_is_read_as_it_was_meant(tmp_path, form, line, step):
    assert steps_of(read(tmp_path, form, line))[-1] == step


def test_a_capital_begins_the_next_criterion(tmp_path):
    suite = read(tmp_path, SCENARIO, "rubrics: [Is polite, Does not lie]")
    assert suite.problems == []
    (definition,) = suite.definitions.values()
    assert definition.body["scenario"]["rubrics"] == ["Is polite", "Does not lie"]


@pytest.mark.parametrize("tags", ["\n- smoke # 2 a day", "\n- smoke  #fast", " #sorted\n- smoke"])
def test_a_comment_among_tags_is_a_comment(tmp_path, tags):
    suite = read(tmp_path, "name: A\nturns:\n- user: Hi\ntags:{}", tags)
    assert suite.problems == []
    assert [each.body["tags"] for each in suite.definitions.values()] == [["smoke", "a"]]


@pytest.mark.parametrize(
    "line", ["maxTurns: 5 # 3 was too few", "maxTurns: 5 #3", "maxTurns: 5\n  _comment: see #12"]
)
def test_a_comment_after_a_setting_is_a_comment(tmp_path, line):
    suite = read(tmp_path, SCENARIO, line)
    assert suite.problems == []
    assert [each.body["scenario"]["maxTurns"] for each in suite.definitions.values()] == [5]


@pytest.mark.parametrize(
    ("form", "line", "words"),
    [
        (STEP, "text: My order # is A-1002", "two spaces before the #"),
        (TURN, "description: The greeting", "ignored"),
        (CONVERSATION, "owner: qa", "ignored"),
    ],
)
def test_what_is_probably_harmless_is_a_warning(tmp_path, form, line, words):
    (problem,) = read(tmp_path, form, line).problems
    assert (problem.severity, problem.line, words in problem.message) == ("warning", 6, True)


def test_any_number_of_those_warnings_leaves_a_suite_valid(tmp_path):
    write(tmp_path, {"a.yaml": "name: A\nturns:\n- user: Hi\n  agent:\n" + "  - Good day # polite\n" * 1001})
    assert run_cli("suite", "check", tmp_path).exit_code == 0


@pytest.mark.parametrize(
    "number", ["8944100012345678901", "8944100012345679000", "1.00000000000000000001", "1e-400", "9" * 400]
)
def test_a_number_in_json_is_checked_too(tmp_path, number):
    text = json.dumps(golden("🙂", [calls("t", sim=0)]), indent="\t").replace('"sim": 0', f'"sim": {number}')
    (problem,) = Suite(write(tmp_path, {"a.json": text})).problems
    assert number in text.splitlines()[problem.line - 1]
    assert problem.path.endswith("args.sim")


def test_a_file_that_holds_no_definition_has_no_slips(tmp_path):
    slips = "description: Order #12\nargs: {a: b, c, sim: 8944100012345678901}\n"
    files = ("stray.yaml", "agents/Cards/Cards.yaml", "toolsets/branches/open_api_toolset/other.yaml")
    write(tmp_path, exported_app() | dict.fromkeys(files, slips) | {"sims.yaml": f"evals: []\n{slips}"})
    assert run_cli("suite", "check", tmp_path).exit_code == 0


async def test_a_slip_stops_a_push_and_a_pull(emulator, folder):
    write(folder, {"a.yaml": STEP.format("text: My booking is #1234 for four")})
    async with connect(emulator) as tools:
        for tool in ("push_suite", "pull_suite"):
            assert "a.yaml:6" in await tools.error(tool, path="suite")
    assert writes(emulator) == []


async def test_key_presses_are_pushed_as_key_presses(emulator, folder):
    write(folder, {"a.yaml": 'name: A\nturns:\n- dtmf: "12#"'})
    async with connect(emulator) as tools:
        await tools.call("push_suite", path="suite")
    assert held(emulator)["A"]["golden"]["turns"] == [{"steps": [{"userInput": {"dtmf": "12#"}}]}]


@pytest.mark.parametrize("beside", [{}, {"b.json": golden("B")}], ids=["YAML", "JSON"])
async def test_a_number_that_google_holds_goes_there_and_back(folder, beside):
    emulator = Emulator(sample=False)
    numbers = [8944100012345678848, 8.944100012345679e18, 2**63, 1e23, 1.7976931348623157e308, 5e-324, 1 / 3]
    write(folder / "in", {"a.json": golden("A", [calls("check_stock", a=numbers)])})
    async with session_for(emulator) as session:
        assert (await suite_push(session, folder / "in")).complete
    (step,) = held(emulator)["A"]["golden"]["turns"][0]["steps"]
    assert step["expectation"]["toolCall"]["args"]["a"] == list(map(float, numbers))
    async with session_for(emulator) as session:
        await suite_pull(session, write(folder / "out", beside))
        for each in ("in", "out"):
            changes = (await suite_diff(session, folder / each)).changes
            assert [change.file for change in changes] == (list(beside) if each == "out" else [])


@pytest.mark.parametrize("files", [{}, {"a.yaml": json.dumps(golden("A", [calls("check_stock", sim=1)]))}])
async def test_a_pull_writes_a_whole_number_exactly_however_google_spells_it(folder, files):
    emulator = Emulator(sample=False)
    write(folder / "in", {"a.json": golden("A", [calls("check_stock", sim=1)])})
    async with session_for(emulator) as session:
        await suite_push(session, folder / "in")
    stored = held(emulator)["A"]
    stored["golden"]["turns"][0]["steps"][0]["expectation"]["toolCall"]["args"]["sim"] = 8944100012345679000
    emulator.state.store.update(stored["name"], golden=stored["golden"])
    assert "8944100012345679000" in json.dumps(held(emulator))
    async with session_for(emulator) as session:
        await suite_pull(session, write(folder / "out", files), force=True)
    (step,) = steps_of(Suite(folder / "out"))
    assert step["expectation"]["toolCall"]["args"] == {"sim": 8944100012345678848}
