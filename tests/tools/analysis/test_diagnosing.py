"""The one-call diagnosis. How often it names the true edit is measured in scripts/bench/attribution."""

import pytest

from ces_mcp import names
from ces_mcp.emulator import PLANTED_FAULTS, Fault
from tests.support import captured
from tests.support.captured import called, one_turn, replied
from tests.support.clients import connect, run_cli, size
from tests.support.results import agent, golden, outcome, plant_run
from tests.support.samples import APP

TOOL = "diagnose_evaluation_run"
AGENT = f"{APP}/agents/desk"
RESULTS = {
    "P": one_turn(replied("Kayaks cost 30 euros an hour.", "Kayaks cost 30 euros an hour."), status="PASS"),
    "F": one_turn(replied("Kayaks cost 30 euros an hour.", "Please phone the harbour office."), score=1),
    "E": {"executionState": "ERROR", "errorInfo": {"errorType": "QUOTA_EXHAUSTED"}},
}
RULES = [f"Rule {n} is about subject number {n}." for n in range(40)]
PRICE, PHONE = "Kayaks cost 30 euros an hour.", "For prices, tell people to phone the harbour office."


@pytest.fixture
def bare():
    from ces_mcp.emulator import Emulator

    return Emulator(sample=False, run_seconds=0)


def nights(emulator, *outcomes, result=None):
    """Each of `outcomes` is one night's results of the evaluation x, from the 20th on."""
    emulator.put(
        {"name": f"{APP}/evaluations/x", "displayName": "Price", "updateTime": "2026-09-01T00:00:00Z"}
    )
    for day, letters in enumerate(outcomes, 20):
        results = [("x", result if result and letter == "F" else RESULTS[letter]) for letter in letters]
        plant_run(emulator, f"r{day}", results, day)


def edit(emulator, id_, old, new, hour=9, day=20, resource=AGENT, action="Update"):
    old, new = ({"instruction": "\n".join(side)} if isinstance(side, list) else side for side in (old, new))
    entry = {
        "name": f"{APP}/changelogs/{id_}",
        "resource": resource,
        "action": action,
        "displayName": "desk",
    }
    when = {"createTime": f"2026-09-{day}T{hour:02}:00:00Z", "author": "editor@example.com"}
    emulator.put(entry | when | {"originalResource": old, "newResource": new})


async def problem_of(emulator, **arguments):
    async with connect(emulator, schemas="full") as tools:
        (problem,) = (await tools.call(TOOL, **arguments))["problems"]
    return problem


def suspects(problem):
    return [(suspect["id"], suspect["confidence"]) for suspect in problem.get("suspects", [])]


async def test_the_sample_run_fits_whole_and_each_fault_has_its_edit_first(emulator):
    async with connect(emulator, schemas="full") as tools:
        reply = await tools.call(TOOL)
        summary = await tools.call("summarize_evaluation_run")
        assert [step.get("tool") for step in reply["next"]] == ["diff_app", "accept_evaluation_result"]
        for step in reply["next"]:
            assert await tools.call(step["tool"], **step["arguments"])
    assert size(reply) <= 8000
    assert "leftOut" not in reply
    assert reply["headline"].startswith("11 of 16 evaluations failed in Nightly 2026-09-18 (10 new, 1 flaky)")
    assert (reply["counts"], reply["complete"]) == (summary["counts"], True)
    problems = {problem["evaluations"][0]: problem for problem in reply["problems"]}
    for fault in PLANTED_FAULTS:
        problem = problems[emulator.get(f"{APP}/evaluations/{fault.evaluation_id}")["displayName"]]
        assert (problem["cause"], problem["status"], suspects(problem)[0][0]) == (
            fault.cause,
            "new",
            names.id_of(fault.entry),
        )
    assert [problem["status"] for problem in reply["problems"]] == ["new"] * 10 + ["flaky", "new"]
    assert problems["Ask for a person"]["fix"] == "platform"
    assert problems["Stock check"]["example"] == {
        "turn": 2,
        "userInput": "Do you have the trail jacket in medium?",
        "expected": {"size": "M"},
        "observed": {"size": "medium"},
    }
    assert [each["kind"] for each in reply["looksWrong"]] == ["slower_tool", "changed_numbers"]
    assert reply["fixed"] == ["Copy of an invoice"]
    assert problems["Return a damaged item"]["example"]["reason"].endswith("arrange the postage yourself.")
    assert "…" not in str(reply)


@pytest.mark.parametrize(
    ("outcomes", "status", "since"),
    [
        ("P F", "new", None),
        ("P E F", "new", None),
        ("F", "new", None),
        ("P F F", "ongoing", "2026-09-21 (draft)"),
        ("F F", "ongoing", "2026-09-20 (draft) or earlier"),
        ("P F P F", "flaky", None),
        ("PPPPP PPPPF", "flaky", None),
        ("PPPPP PPPPP PFFFF", "new", None),
        ("PPFFF PPPFF", "flaky", None),
        ("PPPPP PPPPF PPPPP FFFFF", "new", None),
        ("PPPPP PPPPF PPPPP PFFFF", "new", None),
        ("PPPPP PPPPF PPPPP PPPPF", "flaky", None),
        ("PPPPP PPPPF PPPPP FFFFF FFFFF", "ongoing", "2026-09-23 (draft)"),
        ("PPPPP FFFFF PPPPP FFFFF", "flaky", None),
        ("P E", "new", None),
        ("P E E E", "ongoing", "2026-09-21 (draft)"),
    ],
)
async def test_status(bare, outcomes, status, since):
    nights(bare, *outcomes.split())
    problem = await problem_of(bare)
    assert (problem["status"], problem.get("since")) == (status, since)


@pytest.mark.parametrize(
    ("outcomes", "fixed"), [("F F P", True), ("P F P F P", False), ("PPPPF PPPPP FFFFF PPPPP", True)]
)
async def test_a_flaky_evaluation_that_happens_to_pass_is_not_fixed(bare, outcomes, fixed):
    nights(bare, *outcomes.split())
    async with connect(bare) as tools:
        assert (await tools.call(TOOL)).get("fixed") == (["Price"] if fixed else None)


@pytest.mark.parametrize(
    ("denied", "headline", "lacking"),
    [
        ("/evaluationRuns$", "1 of 1 evaluation failed in r21.", "The earlier runs could not be read"),
        ("/results", "1 of 1 evaluation failed in r21 (1 new); some results could not be read.", "1 result"),
    ],
)
async def test_the_headline_claims_only_what_was_read(bare, denied, headline, lacking):
    nights(bare, "P", "F")
    bare.inject(Fault(path=denied, status=403))
    async with connect(bare) as tools:
        reply = await tools.call(TOOL, name=f"{APP}/evaluationRuns/r21")
    assert (reply["headline"], reply["lacking"][0][: len(lacking)]) == (headline, lacking)


async def test_a_run_of_an_older_version_is_broken_by_the_edit_that_it_lacks(bare):
    nights(bare, "P", "F")
    for run, version, day in (("r20", "new", 19), ("r21", "old", 18)):
        bare.put({"name": f"{APP}/versions/{version}", "createTime": f"2026-09-{day}T00:00:00Z"})
        bare.put(bare.get(f"{APP}/evaluationRuns/{run}") | {"appVersion": f"{APP}/versions/{version}"})
    edit(bare, "mend", [PHONE], [PRICE], day=18)
    (suspect,) = (await problem_of(bare))["suspects"]
    assert (suspect["confidence"], suspect["removed"], suspect["added"]) == ("likely", PHONE, PRICE)
    assert "lacks this edit" in suspect["why"]


@pytest.mark.parametrize(
    ("versions", "offered"),
    [(("v1", "v2"), True), (("v1", ""), True), (("v2", "v2"), False), (("v2", "v1"), False)],
)
async def test_bisect_is_offered_only_where_there_are_versions_to_search(emulator, versions, offered):
    nights(emulator, "P", "F")
    for run, version in zip(("r20", "r21"), versions, strict=True):
        ran = {"appVersion": version and f"{APP}/versions/{version}"}
        emulator.put(emulator.get(f"{APP}/evaluationRuns/{run}") | ran)
    async with connect(emulator) as tools:
        commands = [
            step["command"] for step in (await tools.call(TOOL, name="r21"))["next"] if "command" in step
        ]
    assert commands == ([f"ces-mcp bisect {APP}/evaluations/x --allow-write"] if offered else [])


async def test_a_named_baseline_decides_what_is_new(bare):
    nights(bare, "P", "F", "F")
    assert (await problem_of(bare, baseline="r20"))["status"] == "new"


async def test_the_hunk_that_matters_is_found_in_a_long_instruction_among_other_edits(bare):
    nights(bare, "P", "F")
    steps = [[PRICE, *RULES, "Be kind."], [PRICE, *RULES, "Be warm."], [PHONE, *RULES, "Be warm and brief."]]
    edit(bare, "before", *steps[:2], hour=8)
    edit(bare, "true", *steps[1:], hour=9)
    edit(bare, "after", steps[2], [*steps[2], "Kayaks are yellow."], hour=10)
    problem = await problem_of(bare)
    assert (problem["fix"], suspects(problem)[0]) == ("agent", ("true", "likely"))
    first = problem["suspects"][0]
    assert (first["edited"], first["author"], first["removed"], first["added"]) == (
        "desk: instruction",
        "editor@example.com",
        PRICE,
        PHONE,
    )
    async with connect(bare) as tools:
        change = (await tools.call("compare_evaluation_runs"))["changes"][0]
    assert [(each["removed"], each["added"]) for each in change["edits"]] == [
        (PRICE, PHONE),
        ("Be warm.", "Be warm and brief."),
    ]


async def test_an_ongoing_problem_has_the_suspects_of_the_day_it_began(bare):
    nights(bare, "P", "F", "F")
    edit(bare, "true", [PRICE], [PHONE])
    edit(bare, "later", [PHONE], [PHONE, "The harbour office has a new phone."], day=21)
    assert suspects(await problem_of(bare)) == [("true", "likely")]


async def test_an_edit_that_was_undone_is_no_suspect(bare):
    nights(bare, "P", "F")
    edit(bare, "made", [PRICE, *RULES], [PHONE, *RULES])
    edit(bare, "undone", [PHONE, *RULES], [PRICE, *RULES], hour=10)
    problem = await problem_of(bare)
    assert (problem["fix"], suspects(problem)) == ("unclear", [])
    assert problem["reason"].startswith("No edit explains it")


async def test_an_overwriting_push_is_read_as_the_edit_that_it_made(bare):
    nights(bare, "P", "F")
    for hour, action, side, rule in (
        (9, "Delete", "originalResource", PRICE),
        (10, "Create", "newResource", PHONE),
    ):
        entry = {"name": f"{APP}/changelogs/{action}", "resource": f"{APP}/agents/{hour}", "action": action}
        resource = {"displayName": "desk", "instruction": "\n".join([rule, *RULES])}
        bare.put(entry | {"createTime": f"2026-09-20T{hour:02}:00:00Z", side: resource})
    (suspect,) = (await problem_of(bare))["suspects"]
    assert (suspect["id"], suspect["removed"], suspect["added"]) == ("Create", PRICE, PHONE)


async def test_words_without_spaces(bare):
    failure = one_turn(replied("再配達は無料です。", "再配達には手数料がかかります。"), score=1)
    nights(bare, "P", "F", result=failure)
    free, paid = "丁寧に話す。再配達は無料と伝える。", "丁寧に話す。再配達には手数料がかかると伝える。"
    edit(bare, "true", [free, "営業時間を伝える。"], [paid, "営業時間を伝える。"])
    edit(bare, "decoy", [paid, "営業時間を伝える。"], [paid, "営業時間と住所を伝える。"], hour=10)
    assert suspects(await problem_of(bare)) == [("true", "likely")]


async def test_a_tool_taken_from_the_agent(bare):
    nights(
        bare,
        "P",
        "F",
        result=one_turn(called({}, None, tool="check-stock"), replied("In stock.", "In stock.")),
    )
    edit(bare, "true", {"tools": [f"{APP}/tools/check-stock", "other"]}, {"tools": ["other"]})
    (suspect,) = (await problem_of(bare))["suspects"]
    assert (suspect["confidence"], suspect["why"]) == ("likely", "check_stock was taken from this agent.")


NOT_CALLED = one_turn(called({}, None, tool="check-stock"), replied("In stock.", "In stock."))
ALSO_CALLED = one_turn(called(None, {}, tool="check-stock"), replied("In stock.", "In stock."))
NO_TRANSFER = one_turn(
    outcome("FAIL", {"agentTransfer": agent("returns-agent")}), replied("Hold on.", "Hold on.")
)
STOCK, RETURNS = f"{APP}/tools/check-stock", f"{APP}/agents/returns-agent"


def rule(condition):
    return {"transferRules": [{"childAgent": RETURNS, "deterministicTransfer": {"condition": condition}}]}


def callback(stage, code):
    return {f"{stage}Callbacks": [{"pythonCode": code}]}


@pytest.mark.parametrize(
    ("result", "resource", "old", "new", "why"),
    [
        (
            ALSO_CALLED,
            AGENT,
            {"tools": ["x"]},
            {"tools": ["x", STOCK]},
            "check_stock was given to this agent.",
        ),
        (NO_TRANSFER, AGENT, rule("a > 1"), rule("a > 9"), "A rule for transfers to Returns agent changed."),
        (NO_TRANSFER, RETURNS, {"description": "A."}, {"description": "B."}, "steers transfers."),
        (NOT_CALLED, STOCK, {"displayName": "check_stock"}, None, "check_stock was deleted."),
        (
            None,
            AGENT,
            callback("afterModel", "a"),
            callback("afterModel", "b"),
            "This callback ran in the failing conversation.",
        ),
        (
            None,
            AGENT,
            callback("afterTool", "a"),
            callback("afterTool", "b"),
            "a callback of the agent that had the turn.",
        ),
        (
            None,
            AGENT,
            {"modelSettings": {"model": "a"}},
            {"modelSettings": {"model": "b"}},
            "It affects every turn.",
        ),
        (
            None,
            f"{APP}/guardrails/rude",
            {"displayName": "Rude/Unsafe Words", "enabled": False},
            {"displayName": "Rude/Unsafe Words", "enabled": True},
            "This guardrail ran in the failing conversation.",
        ),
    ],
)
async def test_an_edit_that_shares_no_words_is_found_by_its_structure(bare, result, resource, old, new, why):
    nights(bare, "P", "F", result=result)
    edit(bare, "true", old, new, resource=resource, action="Update" if new else "Delete")
    edit(bare, "decoy", ["Be brief."], ["Be concise."], hour=10, resource=f"{APP}/agents/other")
    first = (await problem_of(bare))["suspects"][0]
    assert (first["id"], first["why"][-len(why) :]) == ("true", why)


@pytest.mark.parametrize(
    "old",
    [
        {},
        {"mcpToolset": {"customHeaders": {"X-Key": "s3cret-old"}}},
        {"mcpToolset": {"custom_headers": {"X-Key": "s3cret"}}},
    ],
)
async def test_a_changed_key_is_an_edit_whose_value_is_never_shown(bare, old):
    nights(bare, "P", "F")
    new = {"mcpToolset": {"customHeaders": {"X-Key": "s3cret-new"}}}
    edit(
        bare,
        "key",
        old | {"displayName": "desk"},
        new | {"displayName": "desk"},
        resource=f"{APP}/toolsets/desk",
    )
    async with connect(bare) as tools:
        compared, diagnosed = await tools.call("compare_evaluation_runs"), await tools.call(TOOL, full=True)
    assert "[hidden" in compared["changes"][0]["edits"][-1]["added"]
    assert "s3cret" not in f"{compared}{diagnosed}"


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (captured.INAPPLICABLE, "cannot be judged"),
        (one_turn(called({}, None, tool="retired")), "no longer has"),
        (one_turn(replied(PRICE, PRICE), score=2), "same reply both passed and failed"),
    ],
)
async def test_the_test_is_at_fault(bare, result, reason):
    nights(bare, "P", "F", result=result)
    problem = await problem_of(bare)
    assert problem["fix"] == "test"
    assert reason in problem["reason"]


async def test_a_test_edited_since_it_passed_is_at_fault_and_accept_is_offered(bare):
    nights(bare, "P", "F")
    steps = [{"userInput": {"text": "How much?"}}, {"expectation": replied(PRICE, "")["expectation"]}]
    edited = {"updateTime": "2026-09-20T12:00:00Z", "golden": {"turns": [{"steps": steps}]}}
    bare.put(bare.get(f"{APP}/evaluations/x") | edited)
    async with connect(bare) as tools:
        reply = await tools.call(TOOL)
    assert reply["problems"][0]["fix"] == "test"
    assert reply["next"][-1]["tool"] == "accept_evaluation_result"


@pytest.mark.parametrize("outcomes", ["PF", "PFF"])
@pytest.mark.parametrize(
    ("new", "fix", "reason"),
    [
        ([PHONE], "agent", "An edit explains it."),
        ([PRICE, "Never guess."], "unclear", "An edit may explain it. The test was updated too."),
    ],
)
async def test_a_new_tag_does_not_take_the_blame_from_an_edit(bare, outcomes, new, fix, reason):
    nights(bare, *outcomes)
    edit(bare, "e", [PRICE], new)
    bare.put(bare.get(f"{APP}/evaluations/x") | {"tags": ["new"], "updateTime": "2026-09-20T12:00:00Z"})
    problem = await problem_of(bare)
    assert (problem["fix"], problem["reason"]) == (fix, reason)


@pytest.mark.parametrize(("updated", "reason"), [("01", "may have drifted"), ("23", "saved again")])
async def test_drift_is_suggested_only_if_the_test_is_as_it_was(bare, updated, reason):
    nights(bare, "P", "F", "F")
    bare.put(bare.get(f"{APP}/evaluations/x") | {"updateTime": f"2026-09-{updated}T12:00:00Z"})
    assert reason in (await problem_of(bare))["reason"]


async def test_it_answers_with_no_earlier_run_or_no_changelog(bare):
    nights(bare, "P", "F")
    bare.inject(Fault(path="/changelogs", status=403))
    async with connect(bare) as tools:
        first, second = await tools.call(TOOL, name="r20"), await tools.call(TOOL)
    assert (first["headline"], "no earlier run" in first["lacking"][0]) == (
        "The one evaluation passed in r20.",
        True,
    )
    assert second["problems"][0]["reason"] == "The edits to the app are not known."
    assert ("changelog" in second["lacking"][0], "PERMISSION_DENIED" in second["_warnings"][0]) == (
        True,
        True,
    )


async def test_without_the_changelog_two_versions_give_the_net_change(emulator):
    emulator.inject(Fault(path="/changelogs", status=403))
    async with connect(emulator) as tools:
        problems = {
            problem["evaluations"][0]: problem for problem in (await tools.call(TOOL, full=True))["problems"]
        }
    assert problems["Stock check"]["suspects"][0]["removed"] == "The size is S, M or L."


@pytest.mark.parametrize("text", ["word " * 2000, '\x01"' * 2000, "語" * 5000])
async def test_no_run_makes_the_reply_too_long(bare, text):
    def failure(number):
        return golden(custom=[{"prompt": f"{number} {text}", "outcome": "FAIL", "explanation": text}])

    for number in range(60):
        bare.put({"name": f"{APP}/evaluations/e{number}", "displayName": f"{number} {text}"})
    plant_run(bare, "a", [(f"e{number}", RESULTS["P"]) for number in range(60)], 20)
    plant_run(bare, "b", [(f"e{number}", failure(number % 30)) for number in range(60)], 21, displayName=text)
    for path in ("/tools$", "/agents$", "/toolsets$", "/evaluationExpectations$", "/changelogs"):
        bare.inject(Fault(path=path, status=403, message="No. " * 500))
    async with connect(bare) as tools:
        reply = await tools.call(TOOL)
    assert size(reply) <= 8000
    assert len(reply["problems"]) + reply["leftOut"]["problems"] == 30


def test_the_command_shows_the_edit():
    done = run_cli("diagnose", "--demo")
    assert done.exit_code == 0
    assert "+ Give the size in the customer's own words." in done.stdout
