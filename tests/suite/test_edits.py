import pytest

from ces_mcp.analysis.edits.definitions import definition_edits
from tests.support.suites import calls, expects, golden, says, user

HELLO, ORDER = [user("Hello"), says("Hi")], [user("Order?"), calls("look", id=1), says("Here")]


@pytest.mark.parametrize(
    ("turns", "wanted"),
    [
        ([ORDER], ['turn 1, step 1, user: removed "Hello"', 'turn 1, step 2, reply: removed "Hi"']),
        ([[user("Yo")], HELLO, ORDER], ['turn 1, step 1, user: added "Yo"']),
        ([[user("Hey"), says("Hi")], ORDER], ['turn 1, step 1, user, text: "Hello" → "Hey"']),
        (
            [[user("Hel\u200blo"), says("Hi")], ORDER],
            ['turn 1, step 1, user, text: "Hello" → "Hel[zero width space]lo"'],
        ),
        ([[*HELLO, expects(noToolCalls=True)], ORDER], ["turn 1, step 3, no tool calls: added"]),
        (
            [HELLO, [ORDER[0], calls("look", id=True), ORDER[2]]],
            ["turn 2, step 2, call look, args.id: 1 → true"],
        ),
        (
            [HELLO, [ORDER[0], calls("find"), says("There")]],
            [
                'turn 2, step 2, call look: removed {"id": 1}',
                "turn 2, step 2, call find: added",
                'turn 2, step 3, reply, text: "Here" → "There"',
            ],
        ),
    ],
)
def test_an_edit_is_told_by_turn_and_step(turns, wanted):
    assert list(map(str, definition_edits(golden("A", HELLO, ORDER), golden("A", *turns)))) == wanted


def test_what_google_adds_or_drops_is_no_edit():
    call = {"tool": "look", "args": {"id": 1.0}, "id": "adk-1", "displayName": "look"}
    step = expects(toolCall=call, skipEvaluation=False, comparisonType="COMPARISON_TYPE_UNSPECIFIED", note="")
    stored = golden("A", [step], etag="x", name="y", tags=[], evaluationDatasets=["z"])
    assert definition_edits(stored, golden("A", [calls("look", id=1)])) == []


def test_a_zero_threshold_and_an_empty_argument_are_edits():
    strict = golden("A", [calls("look", id="")])
    strict["golden"]["turns"][0]["turnLevelMetricsThresholdsOverride"] = {
        "semanticSimilaritySuccessThreshold": 0
    }
    fields = [edit.field for edit in definition_edits(golden("A", [calls("look")]), strict)]
    assert fields == ["args", "turnLevelMetricsThresholdsOverride"]
