"""Scenarios: a simulated user says each milestone, or else the task, and answers the agent's questions."""

from functools import partial

from ces_mcp.emulator.proto import message
from ces_mcp.emulator.scoring import judges, latency, tool_calls
from ces_mcp.emulator.scoring.judges import verdict
from ces_mcp.emulator.scoring.recording import Recording, output, replies, text_of
from ces_mcp.emulator.scoring.rules import Rules, dig
from ces_mcp.emulator.scoring.tool_calls import mismatches
from ces_mcp.emulator.shop.agent import HANDOFF
from ces_mcp.models.base import Json

_TURNS_PER_MILESTONE = 3
_ENOUGH_COVERAGE = 0.6
_GOAL_METRIC = "scenarioMetricsConfig.userGoalMetMetricsConfig"
_GOALS = {
    0: ("User Task Not Satisfied", "The conversation ended before the user had what they came for."),
    1: ("User Task Satisfied", "The agent did what the user asked."),
    2: ("Graceful Handoff", "The agent passed the user to a person."),
}


def simulate(scenario: Json, recording: Recording) -> list[Json]:
    session, limit = recording.session, scenario.get("maxTurns", 100)
    session.variables |= scenario.get("variableOverrides", {})
    expectations = scenario.get("scenarioExpectations", ())
    mocks = [dig(wanted, "toolExpectation.mockToolResponse", {}) for wanted in expectations]
    session.mock = partial(tool_calls.mocked, mocks)
    facts = "; ".join(f"my {fact['name']} is {fact['value']}" for fact in scenario.get("userFacts", ()))
    turns: list[Json] = []
    for index, milestone in enumerate(scenario.get("milestones") or [{"goal": scenario["task"]}]):
        begun = len(turns)
        given = message(event=milestone.get("event")) or {
            "text": milestone.get("staticUtterance", milestone["goal"])
        }
        for _ in range(min(max(milestone.get("maxTurnCount", _TURNS_PER_MILESTONE), 1), limit - begun)):
            turns.append(recording.turn([given], milestone=index))
            if not session.awaiting:
                break
            given = {
                "text": "Yes, please." if "Do you want" in _said(turns[-1:]) else facts or "I do not know."
            }
        if _milestone(milestone, turns[begun:])["status"] != "COMPLETED":
            break
    return turns


def score(scenario: Json, conversations: list[Json], rules: Rules) -> Json:
    """The fields that scoring gives a result."""
    turns = conversations[0]["turns"]
    said = _said(turns)
    milestones = [
        _milestone(
            milestone, [turn for turn in turns if turn["rootSpan"]["attributes"]["milestone"] == index]
        )
        for index, milestone in enumerate(scenario.get("milestones", ()))
    ]
    reached = all(milestone["status"] == "COMPLETED" for milestone in milestones)
    goal = 2 if HANDOFF in said else int(reached if milestones else _settled(turns))
    measured = rules.measures("scenarioMetricsConfig.expectationsMetMetricsConfig")
    outcomes = [
        _expectation(wanted, turns) for wanted in scenario.get("scenarioExpectations", ()) if measured
    ]
    custom = rules.custom_results(turns)
    satisfied = all(map(judges.is_met, outcomes + custom))
    asked = [turn["messages"][0].get("chunks") for turn in turns]
    sources = [
        asked,
        scenario.get("variableOverrides"),
        [r["response"] for r in output(turns, "toolResponse")],
    ]
    hallucinations = [
        judges.hallucination(turn, sources)
        if rules.measures_hallucination("scenario")
        else judges.SWITCHED_OFF
        for turn in turns
    ]
    invented = any(hallucination["score"] == 0 for hallucination in hallucinations)
    completed = satisfied and not invented and _goal_is_as_wanted(scenario, goal, rules)
    audio = conversations[0].get("channelType") == "AUDIO"
    result = message(
        conversation=conversations[0]["name"],
        task=scenario.get("task"),
        userGoalSatisfactionResult=_goal_result(goal, rules),
        userFacts=scenario.get("userFacts"),
        milestoneResults=milestones,
        expectationOutcomes=outcomes,
        rubricOutcomes=[_rubric(rubric, said) for rubric in scenario.get("rubrics", ())],
        hallucinationResult=hallucinations,
        evaluationExpectationResults=custom,
        **latency.of_turns(turns),
    )
    # In audio, Google never says that the task was completed, even on a pass.
    result |= {"allExpectationsSatisfied": satisfied, "taskCompleted": completed and not audio}
    passed = completed and reached
    return message(
        evaluationStatus=verdict(passed),
        outcomeMetadata=goal == 2 and "GRACEFUL_HANDOFF",
        errorInfo=not passed and _diagnostic_summary(result, turns),
        scenarioResult=result,
    )


def _diagnostic_summary(result: Json, turns: list[Json]) -> Json:
    """Google's account of an ordinary failure. It comes as an error, though nothing broke."""
    unreached = [part for part in result.get("milestoneResults", ()) if part["status"] != "COMPLETED"]
    checks = result.get("expectationOutcomes", []) + result.get("evaluationExpectationResults", [])
    reasons = [f"The user never got past the step '{part['milestone']['goal']}'." for part in unreached[:1]]
    if unmet := sum(not judges.is_met(check) for check in checks):
        reasons.append(f"The agent missed {unmet} of the {len(checks)} expectations.")
    if any(hallucination["score"] == 0 for hallucination in result["hallucinationResult"]):
        reasons.append("The agent stated a figure that has no source.")
    account = " ".join(reasons) or "The conversation did not end as the scenario asks."
    ending = f"The agent's last words were: {_said(turns[-1:])}"
    return {
        "errorType": "METRIC_CALCULATION_FAILURE",
        "userFacingErrorMessage": f"**Diagnostic Summary**\n\n{account} {ending}",
    }


def _goal_result(goal: int, rules: Rules) -> Json:
    if not rules.measures(_GOAL_METRIC):
        return judges.SWITCHED_OFF
    label, explanation = _GOALS[goal]
    return {"score": goal, "label": label, "explanation": explanation}


def _said(turns: list[Json]) -> str:
    return " ".join(output(turns, "text"))


def _settled(turns: list[Json]) -> bool:
    """Whether the agent's last words were neither an apology nor a question."""
    last = _said(turns[-1:])
    return not last.startswith("Sorry") and not last.endswith("?")


def _goal_is_as_wanted(scenario: Json, goal: int, rules: Rules) -> bool:
    behavior = scenario.get("userGoalBehavior") or scenario.get("taskCompletionBehavior", "")
    if behavior == "USER_GOAL_IGNORED" or not rules.measures(_GOAL_METRIC):
        return True
    return goal != 1 if behavior.endswith("_REJECTED") else goal > 0


def _milestone(milestone: Json, turns: list[Json]) -> Json:
    if not turns:
        return {
            "milestone": milestone,
            "status": "NOT_STARTED",
            "justification": "The user never got this far.",
        }
    criteria = milestone.get("successCriteria")
    met = judges.coverage(criteria, _said(turns)) >= _ENOUGH_COVERAGE if criteria else _settled(turns)
    justification = f"The agent {'met it' if met else 'did not meet it'}, ending with: {_said(turns[-1:])}"
    return {
        "milestone": milestone,
        "status": "COMPLETED" if met else "IN_PROGRESS",
        "justification": justification,
    }


def _expectation(wanted: Json, turns: list[Json]) -> Json:
    if "toolExpectation" not in wanted:
        text = text_of(wanted.get("agentResponse", {}))
        reply = next((reply for reply in replies(turns) if text in text_of(reply)), None)
        return {"expectation": wanted} | message(
            observedAgentResponse=reply, outcome=verdict(text in _said(turns))
        )
    expected = wanted["toolExpectation"]["expectedToolCall"]
    exchanges = [
        {"toolCall": call, "toolResponse": response}
        for call, response in zip(output(turns, "toolCall"), output(turns, "toolResponse"), strict=True)
        if judges.same_tool(expected, call)
    ]
    right = [e for e in exchanges if not mismatches(expected.get("args", {}), e["toolCall"]["args"])]
    observed = next(iter(right or exchanges), None)
    return message(expectation=wanted, observedToolCall=observed, outcome=verdict(bool(right)))


def _rubric(rubric: str, said: str) -> Json:
    share = round(judges.coverage(rubric, said), 2)
    return {
        "rubric": rubric,
        "score": share,
        "scoreExplanation": f"The agent used {share:.0%} of its key words.",
    }
