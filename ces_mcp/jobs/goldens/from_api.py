"""A stored evaluation as a golden, with an account of all that CSV cannot hold.

Each field is either taken or named as a loss, so one that Google adds later is never dropped in silence.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from ces_mcp import names
from ces_mcp.domain.definitions.evaluation import MAX_TURNS
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results.acts import UNNAMED_ROLES
from ces_mcp.jobs.goldens.cells import CellError, read_cell, write_cell
from ces_mcp.jobs.goldens.format import ACTIONS, Cells, Golden, Step
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report

_DERIVED = ("displayName", "agentName", "parentToolCallId", "targetApp")
"""What Google fills in on calls, responses and transfers."""
_LABELS = {
    "golden.evaluationExpectations": "custom expectations",
    "turn.rootSpan": "recorded traces",
    "step.agentTransfer": "forced transfers",
    "userInput.event": "events",
    "userInput.audio": "audio",
    "userInput.dtmf": "key presses",
    "expectation.updatedVariables": "expected variables",
    "expectation.mockToolResponse": "mock tool responses",
    "expectation.noToolCalls": "checks that no tool is called",
    "expectation.skipEvaluation": "marks that skip an expectation",
    "expectation.comparisonType": "comparison types",
    "toolResponse.response": "tool response bodies",
}


class Loss(Report):
    what: str
    turns: list[int] = Field(default=[])
    """As the stored golden numbers them."""

    def __str__(self) -> str:
        turns = ", ".join(map(str, self.turns))
        return f"{self.what} ({'turns' if len(self.turns) > 1 else 'turn'} {turns})" if turns else self.what


@dataclass(frozen=True)
class Conversion:
    golden: Golden | None
    """None if CSV can hold none of it."""
    losses: list[Loss]


def from_evaluation(evaluation: Json, app: AppIndex) -> Conversion:
    """The evaluation must have passed its wire model."""
    if evaluation.get("scenario") is not None:
        return Conversion(None, [Loss(what="a scenario")])
    converter = _Converter(app)
    golden = converter.golden(evaluation)
    losses = [Loss(what=what, turns=sorted(turns - {0})) for what, turns in converter.losses.items()]
    return Conversion(golden if golden.turns else None, losses)


class _Converter:
    def __init__(self, app: AppIndex) -> None:
        self._app = app
        self._turn = 0
        self._speaker = app.label(app.root_agent) or "agent"
        self._unanswered: dict[str, list[tuple[int, str]]] = {}
        """For each tool, the turn and the id of its latest calls that have had no response."""
        self.losses: dict[str, set[int]] = {}

    def golden(self, evaluation: Json) -> Golden:
        taken = ("name", "displayName", "description", "tags", "golden", *ces.Evaluation.output_only_fields)
        self._rest("evaluation", evaluation, *taken)
        evaluation_id = names.id_of(evaluation.get("name", ""))
        groups = [self._shown(name, "group") for name in evaluation.get("evaluationDatasets", ())]
        metadata = self._held(
            display_name=evaluation.get("displayName"),
            evaluation_id=evaluation_id,
            description=evaluation.get("description"),
            tags=list(dict.fromkeys(evaluation.get("tags", ()))),
            evaluation_groups=groups,
        )
        golden = Golden(metadata.pop("display_name", evaluation_id or "Unnamed"), metadata)
        stored = evaluation.get("golden") or {}
        self._rest("golden", stored, "turns")
        for self._turn, turn in enumerate(stored.get("turns", ()), 1):
            self._rest("turn", turn, "steps")
            steps = [kept for step in turn.get("steps", ()) for kept in self._steps(step)]
            if steps and len(golden.turns) < MAX_TURNS:
                golden.turns.append(steps)
            else:
                self._lose("whole turns, so later ones move up")
        return golden

    def _steps(self, step: Json) -> Iterator[Step]:
        self._rest("step", step, "userInput", "expectation")
        if forced := step.get("agentTransfer"):
            self._speaker = self._app.label(forced.get("targetAgent", "")) or self._speaker
        expectation = step.get("expectation") or {}
        note = expectation.get("note")
        found = [*self._inputs(step.get("userInput") or {})]
        found += [
            (action, given | {"expectation_note": note}) for action, given in self._expected(expectation)
        ]
        if note and not found:
            self._lose("the notes of expectations that are left out")
        for action, given in found:
            held = self._held(**given)
            if missing := [column for column in ACTIONS[action].required if column not in held]:
                self._lose(f"{action} steps without a usable {missing[0]}")
            else:
                yield Step(action, held)

    def _inputs(self, given: Json) -> Iterator[tuple[str, Cells]]:
        self._rest("userInput", given, "text", "image", "toolResponses", "variables")
        if given.get("variables") is not None:
            yield "INPUT_UPDATED_VARIABLES", {"updated_variables_json": given["variables"]}
        if given.get("text") is not None:
            yield "INPUT_TEXT", {"text_content": given["text"]}
        if image := given.get("image"):
            self._rest("image", image, "mimeType", "data")
            yield (
                "INPUT_IMAGE",
                {"image_mime_type": image.get("mimeType"), "image_content": image.get("data")},
            )
        group = given.get("toolResponses") or {}
        self._rest("toolResponses", group, "toolResponses")
        responses = group.get("toolResponses", ())
        if len(responses) > 1:
            self._lose("the grouping of tool responses into one input")
        for response in responses:
            tool = self._tool("toolResponse", response, "response")
            yield (
                "INPUT_TOOL_RESPONSE",
                {"tool_name": tool, "tool_response_json": response.get("response") or None},
            )

    def _expected(self, expected: Json) -> Iterator[tuple[str, Cells]]:
        self._rest(
            "expectation", expected, "note", "agentResponse", "toolCall", "toolResponse", "agentTransfer"
        )
        if call := expected.get("toolCall"):
            tool = self._tool("toolCall", call, "args")
            yield "EXPECTATION_TOOL_CALL", {"tool_name": tool, "tool_call_args_json": call.get("args")}
        if response := expected.get("toolResponse"):
            yield "EXPECTATION_TOOL_RESPONSE", {"tool_name": self._tool("toolResponse", response)}
        if transfer := expected.get("agentTransfer"):
            self._rest("agentTransfer", transfer, "targetAgent", *_DERIVED)
            agent = self._shown(transfer.get("targetAgent", ""), "agent", transfer)
            self._speaker = agent or self._speaker
            yield "EXPECTATION_AGENT_TRANSFER", {"agent_transfer_target": agent}
        if message := expected.get("agentResponse"):
            yield (
                "EXPECTATION_TEXT",
                {"response_agent": self._agent(message), "text_content": self._text(message)},
            )

    def _agent(self, message: Json) -> str:
        """CSV must name who answers, and the API need not: then it is whoever has the conversation."""
        role: str = message.get("role", "")
        return self._speaker if role in UNNAMED_ROLES and not self._app.named(names.AGENT, role) else role

    def _text(self, message: Json) -> str:
        self._rest("agentResponse", message, "role", "chunks")
        chunks = message.get("chunks", ())
        for chunk in chunks:
            self._rest("agentResponse.chunks", chunk, "text", "transcript")
        texts = [text for chunk in chunks for text in (chunk.get("text"), chunk.get("transcript")) if text]
        if len(texts) > 1:
            self._lose("the division of a response into chunks")
        if any(chunk.get("transcript") for chunk in chunks):
            self._lose("the mark that a response is a transcript")
        return " ".join(texts)

    def _tool(self, kind: str, use: Json, *taken: str) -> str:
        self._rest(kind, use, "id", "tool", "toolsetTool", *taken, *_DERIVED)
        if not (shown := self._app.tool_label(use)) and (in_toolset := use.get("toolsetTool")):
            self._lose("the toolset that a tool belongs to")
            shown = str(use.get("displayName") or in_toolset.get("toolId", ""))
        shown = shown or self._shown(use.get("tool", ""), "tool", use)
        if id_ := use.get("id"):
            self._pair(kind, shown, id_)
        return shown

    def _pair(self, kind: str, tool: str, id_: str) -> None:
        """CSV has no ids. They matter only where a tool's responses come in another order than its calls."""
        calls = self._unanswered.get(tool, [])
        if kind == "toolCall":
            self._unanswered[tool] = [*(call for call in calls if call[0] == self._turn), (self._turn, id_)]
        else:
            if any(call[1] == id_ for call in calls[1:]):
                self._lose("the ids that say which call a response answers")
            self._unanswered[tool] = [call for call in calls if call[1] != id_]

    def _shown(self, name: str, kind: str, use: Json | None = None) -> str:
        if shown := self._app.label(name):
            return shown
        if name.startswith("projects/"):
            self._lose(f"references to {kind}s that the app does not list")
        return str((use or {}).get("displayName") or names.id_of(name))

    def _held(self, **given: Any) -> Cells:
        """The values as they will read back, which is the test of whether a cell can hold them."""
        held = {}
        for column, value in given.items():
            if value in (None, "", []):
                continue
            text = write_cell(value)
            try:
                back = read_cell(column, text) if text.strip() else None
            except CellError:
                back = None
            if back not in (None, "", []):
                held[column] = back
            # The same bytes have several spellings in base64.
            if back != value and not (back and column == "image_content"):
                self._lose(f"the exact value of {column}")
        return held

    def _rest(self, kind: str, message: Json, *taken: str) -> None:
        for name, value in message.items():
            # An override counts even when empty, since JSON leaves out the false that it may hold.
            is_set = name.endswith("Override") if value == {} else bool(value)
            if (
                name not in taken
                and is_set
                and not (isinstance(value, str) and value.endswith("_UNSPECIFIED"))
            ):
                label = (
                    "metric and threshold overrides" if name.endswith("Override") else f"{kind}.{name[:60]}"
                )
                self._lose(_LABELS.get(label, label))

    def _lose(self, what: str) -> None:
        self.losses.setdefault(what, set()).add(self._turn)
