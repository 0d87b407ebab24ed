"""An evaluation's short YAML form, written out as the evaluation, its result and its conversation."""

from dataclasses import dataclass
from random import Random
from statistics import fmean

from ces_mcp.emulator.proto import duration, message
from ces_mcp.emulator.scoring.recording import TRANSFER, span
from ces_mcp.models.base import Json
from scripts.bench.attribution.resources import Names

_STAGES = {
    "beforeAgentCallbacks": "BeforeAgent",
    "beforeModelCallbacks": "BeforeModel",
    "afterModelCallbacks": "AfterModel",
    "beforeToolCallbacks": "BeforeTool",
    "afterToolCallbacks": "AfterTool",
}
_ERRORS = {
    "QUOTA_EXHAUSTED": "Resource exhausted. Try again later.",
    "RUNTIME_FAILURE": "An internal error occurred while running the session.",
}
_SKIPPED = {"score": -1, "explanation": "Skipped via config"}


def _verdict(passed: bool) -> str:
    return "PASS" if passed else "FAIL"


def _said(role: str, text: str) -> Json:
    return {"role": role, "chunks": [{"text": text}]}


@dataclass(frozen=True)
class Writer:
    """Writes for one state of the app, since timings list its model, callbacks and guardrails."""

    draft: Json
    names: Names
    random: Random

    @property
    def _app(self) -> Json:
        return next(iter(self.draft["app"].values()))

    def evaluation(self, label: str, script: Json) -> Json:
        common = {"name": self.names.of("evaluations", label), "displayName": label}
        if "task" in script:
            scenario = message(
                task=script["task"],
                maxTurns=8,
                milestones=[{"goal": turn["milestone"]} for turn in script["turns"] if "milestone" in turn],
                evaluationExpectations=self.names.each(
                    "evaluationExpectations", script.get("expectation", [])
                ),
            )
            return common | {"scenario": scenario}
        turns = [
            {"steps": [{"userInput": {"text": turn["user"]}}, *self._expectation_steps(turn)]}
            for turn in script["turns"]
        ]
        if "start" in script:
            turns[0]["steps"].insert(0, {"agentTransfer": self._transfer(script["start"])})
        return common | {"golden": {"turns": turns}}

    def expectations(self, script: Json) -> list[Json]:
        return [
            {
                "name": self.names.of("evaluationExpectations", label),
                "displayName": label,
                "llmCriteria": {"prompt": prompt},
            }
            for label, prompt in script.get("expectation", {}).items()
        ]

    def execute(self, script: Json, failure: Json, conversation: str, time: float) -> tuple[Json, Json]:
        """The fields of the result, and those of its conversation. An empty failure is a pass."""
        if error := failure.get("error"):
            info = {"errorType": error, "errorMessage": _ERRORS[error]}
            return {"executionState": "ERROR", "errorInfo": info}, {}
        played = self._play(script, failure)
        if "task" in script:
            result = self._scenario(script, played, failure, conversation)
        else:
            turns = [self._replay(*pair) for pair in zip(script["turns"], played, strict=True)]
            result = {
                "goldenResult": {"turnReplayResults": [t | {"conversation": conversation} for t in turns]}
            }
        record = {
            "entryAgent": self.names.of("agents", played[0]["from"]),
            "turnCount": len(played),
            "turns": [
                {"messages": self._messages(turn), "rootSpan": self._trace(turn, time + 5 * number)}
                for number, turn in enumerate(played)
            ],
        }
        return {"executionState": "COMPLETED", "evaluationStatus": _verdict(not failure)} | result, record

    def _play(self, script: Json, failure: Json) -> list[Json]:
        """What happened in each turn. A golden's replay is stable, so the turns after a failure recover."""
        agent, played = script.get("start", self._app["rootAgent"]), []
        for number, wanted in enumerate(script["turns"], 1):
            fails = bool(failure) and number == failure.get("turn", 1)
            turn = wanted | failure if fails else wanted
            if turn.get("preempted"):
                turn = turn | {"transfer": None, "calls": {}}
            played.append({"calls": {}} | turn | {"from": agent, "agent": turn.get("transfer") or agent})
            agent = wanted.get("transfer", agent)
            if fails and "task" in script:
                break
        if "then" in failure:
            played.append({"calls": {}, "from": agent, "agent": agent} | failure["then"])
        return played

    def _title(self, agent: str) -> str:
        """A script knows an agent by its first name, even after it is renamed."""
        return self.draft["agents"][agent].get("displayName", agent)

    def _transfer(self, agent: str) -> Json:
        return {"targetAgent": self.names.of("agents", agent), "displayName": self._title(agent)}

    def _tool(self, label: str) -> Json:
        toolset, _, operation = label.partition("_")
        if toolset in self.draft["toolsets"]:
            return {"toolsetTool": {"toolset": self.names.of("toolsets", toolset), "toolId": operation}}
        return {"tool": self.names.of("tools", label)}

    def _call(self, label: str, arguments: Json, side: str) -> Json:
        """Expected and observed calls never share an id."""
        call_id = f"adk-{self.names.id(f'{side} {label}')}"
        return {"id": call_id, "displayName": label, "args": arguments} | self._tool(label)

    def _expectation_steps(self, turn: Json) -> list[Json]:
        wanted = [{"agentTransfer": self._transfer(turn["transfer"])}] if "transfer" in turn else []
        wanted += [{"toolCall": self._call(*call, "expected")} for call in turn.get("calls", {}).items()]
        wanted.append({"agentResponse": _said("agent", turn["reply"])})
        return [{"expectation": expectation} for expectation in wanted]

    def _messages(self, turn: Json) -> list[Json]:
        messages, speaker = [_said("user", turn["user"])], self._title(turn["agent"])
        if turn.get("transfer"):
            messages.append(
                {
                    "role": self._title(turn["from"]),
                    "chunks": [{"agentTransfer": self._transfer(turn["agent"])}],
                }
            )
        for label, arguments in turn["calls"].items():
            call = self._call(label, arguments, "observed")
            answer = self._answer(label, turn)
            response = {"id": call["id"], "displayName": label, "response": answer} | self._tool(label)
            messages.append({"role": speaker, "chunks": [{"toolCall": call}, {"toolResponse": response}]})
        return [*messages, _said(speaker, turn["reply"])]

    def _answer(self, label: str, turn: Json) -> Json:
        returned = turn.get("returns", {"status": "ok"})
        return returned if "toolsetTool" in self._tool(label) else {"result": returned}

    def _trace(self, turn: Json, start: float) -> Json:
        agent = self._title(turn["agent"])
        steps = [
            ("Guardrail", {"name": label, "triggered": label == turn.get("guardrail")})
            for label in self._app["guardrails"]
        ]
        for label in dict.fromkeys((turn["from"], turn["agent"])):
            about = {"agent": self._title(label)}
            steps += [
                ("Callback", about | {"stage": stage, "description": description})
                for stage, description in self._callbacks(label, turn)
            ]
            if not turn.get("preempted"):
                steps.append(("LLM", about | {"model": self._model(label)}))
            if label != turn["agent"]:
                transfer = {"name": "transfer_to_agent", "type": TRANSFER, "args": {"agent_name": agent}}
                steps.append(("Tool", about | transfer))
        steps += [("Tool", {"agent": agent} | self._traced_call(label, turn)) for label in turn["calls"]]
        children = [
            span(name, start + place / 10, start + (place + 1) / 10, attributes, [])
            for place, (name, attributes) in enumerate(steps)
        ]
        return span("Turn", start, start + len(steps) / 10, {}, children)

    def _traced_call(self, label: str, turn: Json) -> Json:
        call, answer = self._call(label, turn["calls"][label], "observed"), self._answer(label, turn)
        kind = "OpenApiTool" if "toolsetTool" in call else "PythonFunctionTool"
        about = {"name": label, "type": kind, "tool call id": call["id"], "args": call["args"]}
        return about | message(response=answer, error=answer.get("error"))

    def _replay(self, wanted: Json, turn: Json) -> Json:
        reason = turn.get("judge", "The reply gives the same information as the reference.")
        replay = {
            "expectationOutcome": self._outcomes(wanted, turn),
            "turnLatency": self._latency(1.5),
            "toolOrderedInvocationScore": 0,
            "semanticSimilarityResult": {
                "score": self.random.choice((0, 1, 2)) if "judge" in turn else 4,
                "outcome": _verdict("judge" not in turn),
                "explanation": f"{reason}\n\nMetric Name:",
            },
            "hallucinationResult": (
                {"score": 1, "label": "Justified"} if turn["calls"] else {"score": -1, "label": "Unknown"}
            ),
        }
        if expected := wanted.get("calls"):
            share = len(expected.keys() & turn["calls"].keys()) / len(expected)
            replay["overallToolInvocationResult"] = {
                "toolInvocationScore": share,
                "outcome": _verdict(share == 1),
            }
        return replay | self._timings([turn])

    def _outcomes(self, wanted: Json, turn: Json) -> list[Json]:
        """The outcomes in the order in which things happened, and last what never did."""
        happened, missed, expected_calls = [], [], wanted.get("calls", {})
        transfer = {}
        if "transfer" in wanted:
            transfer["expectation"] = {"agentTransfer": self._transfer(wanted["transfer"])}
        if target := turn.get("transfer"):
            outcome = _verdict(target == wanted.get("transfer"))
            happened.append(transfer | {"observedAgentTransfer": self._transfer(target), "outcome": outcome})
        elif transfer:
            missed.append(transfer | {"outcome": "FAIL"})
        for label, arguments in turn["calls"].items():
            happened.append(self._call_outcome(label, expected_calls.get(label), arguments))
        reply = {
            "expectation": {"agentResponse": _said("agent", wanted["reply"])},
            "observedAgentResponse": _said(self._title(turn["agent"]), turn["reply"]),
        }
        missed += [
            {"expectation": {"toolCall": self._call(label, arguments, "expected")}, "outcome": "FAIL"}
            for label, arguments in expected_calls.items()
            if label not in turn["calls"]
        ]
        return [*happened, reply, *missed]

    def _call_outcome(self, label: str, expected: Json | None, observed: Json) -> Json:
        made = {"observedToolCall": self._call(label, observed, "observed")}
        if expected is None:
            return made | {"outcome": "FAIL"}
        share = fmean([observed.get(key) == value for key, value in expected.items()] or [1])
        outcome = {"outcome": _verdict(share == 1)}
        return {
            "expectation": {"toolCall": self._call(label, expected, "expected")},
            "toolInvocationResult": {"parameterCorrectnessScore": round(share, 2)} | outcome,
            **made,
            **outcome,
        }

    def _scenario(self, script: Json, played: list[Json], failure: Json, conversation: str) -> Json:
        """A scenario is judged by its expectation or its milestones, and with neither by its goal."""
        reason = failure.get("judge", "The conversation shows this.")
        judged = [
            {
                "evaluationExpectation": expectation["name"],
                "prompt": expectation["llmCriteria"]["prompt"],
                "outcome": _verdict(not failure),
                "explanation": reason,
            }
            for expectation in self.expectations(script)
        ]
        goals = [turn["milestone"] for turn in script["turns"] if "milestone" in turn]
        milestones = [_milestone(goal, number, failure) for number, goal in enumerate(goals, 1)]
        goal = {"score": 0 if failure else 1, "explanation": reason}
        scenario = message(
            conversation=conversation,
            task=script["task"],
            evaluationExpectationResults=judged,
            milestoneResults=milestones,
            userGoalSatisfactionResult=_SKIPPED if judged or milestones else goal,
            hallucinationResult=[_SKIPPED for _ in played],
        )
        flags = {"allExpectationsSatisfied": not (failure and judged), "taskCompleted": not failure}
        account = {
            "errorType": "METRIC_CALCULATION_FAILURE",
            "userFacingErrorMessage": f"**Diagnostic Summary**\n\n{reason}",
        }
        return message(scenarioResult=scenario | flags | self._timings(played), errorInfo=failure and account)

    def _latency(self, typical: float) -> str:
        return duration(typical * self.random.uniform(0.85, 1.15))

    def _timings(self, turns: list[Json]) -> Json:
        """Spans are grouped by type, and a guardrail's span holds a label rather than a resource name."""
        tools, callbacks, models, guardrails = [], [], [], []
        for turn in turns:
            tools += [self._tool_span(label) for label in turn["calls"]]
            for label in dict.fromkeys((turn["from"], turn["agent"])):
                callbacks += self._callback_spans(label, turn)
                if not turn.get("preempted"):
                    models.append(self._span("LLM", 0.6, model=self._model(label)))
            guardrails += [self._span("GUARDRAIL", 0.05, resource=label) for label in self._app["guardrails"]]
        calls = [
            message(
                tool=each.get("resource"), **{key: each[key] for key in ("displayName", "executionLatency")}
            )
            for each in tools
        ]
        return message(spanLatencies=tools + callbacks + models + guardrails, toolCallLatencies=calls)

    def _span(self, kind: str, typical: float, **fields: object) -> Json:
        return message(type=kind, executionLatency=self._latency(typical), **fields)

    def _tool_span(self, label: str) -> Json:
        tool = self._tool(label)
        return self._span(
            "TOOL", 0.3, displayName=label, resource=tool.get("tool"), toolset=tool.get("toolsetTool")
        )

    def _model(self, agent: str) -> str:
        return (self._app["modelSettings"] | self.draft["agents"][agent].get("modelSettings", {}))["model"]

    def _callback_spans(self, label: str, turn: Json) -> list[Json]:
        return [
            self._span("USER_CALLBACK", 0.02, callback=stage, displayName=f"{self._title(label)}({about})")
            for stage, about in self._callbacks(label, turn)
        ]

    def _callbacks(self, label: str, turn: Json) -> list[tuple[str, str]]:
        """The stage and the description of each one that ran."""
        calls_tools = bool(turn["calls"]) and label == turn["agent"]
        ran = {"BeforeTool": calls_tools, "AfterTool": calls_tools, "AfterModel": not turn.get("preempted")}
        return [
            (stage, callback["description"])
            for key, stage in _STAGES.items()
            for callback in self.draft["agents"][label].get(key, [])
            if ran.get(stage, True) and not callback.get("disabled")
        ]


def _milestone(goal: str, number: int, failure: Json) -> Json:
    missed = failure.get("milestone")
    if missed is None or number < missed:
        state = {"status": "COMPLETED", "justification": "The conversation shows this."}
    elif number == missed:
        state = {"status": "IN_PROGRESS", "justification": failure["judge"]}
    else:
        state = {"status": "NOT_STARTED"}
    return {"milestone": {"goal": goal}} | state
