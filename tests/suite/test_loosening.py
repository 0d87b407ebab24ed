import pytest

from ces_mcp.analysis.edits.definitions import definition_edits
from ces_mcp.analysis.edits.loosening import loosens
from tests.support.suites import calls, expects, golden, says, user

ASK, CALL, REPLY = user("Hi"), calls("t", a=1, b=2), says("Hello.")
PLAIN = golden("G", [ASK, CALL, REPLY])


def with_call(**fields):
    return golden("G", [ASK, expects(**CALL["expectation"], **fields), REPLY])


def with_similarity(threshold):
    turn = {
        "steps": [ASK, CALL, REPLY],
        "turnLevelMetricsThresholdsOverride": {"semanticSimilaritySuccessThreshold": threshold},
    }
    return {"displayName": "G", "golden": {"turns": [turn]}}


def scenario(**call):
    expected = [{"toolExpectation": {"expectedToolCall": {"tool": "t", **call}}}]
    return {"displayName": "G", "scenario": {"task": "Ask.", "scenarioExpectations": expected}}


def is_loosened(old, new):
    edits = definition_edits(old, new)
    assert edits
    return any(map(loosens, edits))


@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        (PLAIN, golden("G", [ASK, REPLY])),
        (golden("G", [ASK, CALL, REPLY], [user("Bye"), says("Bye.")]), PLAIN),
        (PLAIN, golden("G", [ASK, calls("t", a=1), REPLY])),
        (PLAIN, golden("G", [ASK, calls("t", a=1, b={"$matchType": "ignore"}), REPLY])),
        (golden("G", [ASK, calls("t", a=1, **{"$filter": "new"})]), golden("G", [ASK, calls("t", a=1)])),
        (scenario(args={"a": 1, "$filter": "new"}), scenario(args={"a": 1})),
        (PLAIN, with_call(skipEvaluation=True)),
        (
            PLAIN,
            with_call(agentResponseHallucinationMetricsConfigOverride={"enableHallucinationMetrics": False}),
        ),
        (with_call(comparisonType="EQUALS"), with_call(comparisonType="CONTAINS")),
        (PLAIN, with_similarity(2)),
        (with_similarity(4), with_similarity(3)),
        (
            PLAIN,
            PLAIN | {"evaluationMetricsThresholdOverride": {"goldenHallucinationMetricBehavior": "DISABLED"}},
        ),
        (scenario(args={"a": 1}), scenario()),
        (scenario(args={"a": 1, "b": 2}), scenario(args={"a": 1})),
        (golden("G", [ASK], expectations=["Polite"]), golden("G", [ASK])),
    ],
)
def test_one_way_loosens_and_the_way_back_does_not(strict, lax):
    assert (is_loosened(strict, lax), is_loosened(lax, strict)) == (True, False)


@pytest.mark.parametrize(
    "other",
    [
        golden("G", [user("Hey"), CALL, REPLY]),
        golden("G", [ASK, calls("t", a=1, b=3), REPLY]),
        golden("G", [ASK, CALL, expects(mockToolResponse={"tool": "t"}), REPLY]),
        with_call(note="Why."),
    ],
)
def test_other_edits_loosen_neither_way(other):
    assert not is_loosened(PLAIN, other)
    assert not is_loosened(other, PLAIN)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("alertThreshold", 5, 3), ("skipEvaluation", False, True), ("retryBehavior", "DENY", "ALLOW")],
)
def test_an_argument_that_is_named_like_a_setting_is_no_setting(name, old, new):
    assert not is_loosened(*(golden("G", [ASK, calls("t", **{name: value})]) for value in (old, new)))
    assert not is_loosened(scenario(args={name: old}), scenario(args={name: new}))


def test_a_variable_that_is_named_like_a_list_of_checks_is_no_check():
    old, new = (
        {"displayName": "G", "scenario": {"task": "Ask.", "variableOverrides": {"milestones": reached}}}
        for reached in (["paid", "sent"], ["paid"])
    )
    assert not is_loosened(old, new)


def test_a_change_of_kind_drops_all_that_was_expected():
    assert is_loosened(PLAIN, scenario())
    assert is_loosened(scenario(), PLAIN)
