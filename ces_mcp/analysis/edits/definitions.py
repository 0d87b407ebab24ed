"""How one definition differs from another, by turn and step."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp import names
from ces_mcp.analysis.edits.deltas import Positions, aligned, deltas
from ces_mcp.domain.answer import clip_pair
from ces_mcp.domain.definitions.bodies import MODELS, fingerprint, meaning
from ces_mcp.domain.definitions.naming import tool_label
from ces_mcp.domain.values import ABSENT
from ces_mcp.models.base import Json, Report
from ces_mcp.models.repair import FieldPath
from ces_mcp.models.shape import path_text
from ces_mcp.names import Kind
from ces_mcp.wording import as_json, sentences, told_apart

_STEP_WORDS = {
    "userInput": "user",
    "toolCall": "call",
    "toolResponse": "response",
    "mockToolResponse": "mock",
    "agentResponse": "reply",
    "agentTransfer": "transfer",
    "updatedVariables": "variables",
    "noToolCalls": "no tool calls",
}


class StepSubject(NamedTuple):
    kind: str
    """The API's field, such as `toolCall`. It is empty for an expectation that has none."""
    name: str
    """The name of the tool or the agent."""
    is_expectation: bool

    def __str__(self) -> str:
        given = "" if self.is_expectation or self.kind == "userInput" else "given"
        return sentences(given, _STEP_WORDS.get(self.kind, "expectation"), self.name).rstrip()


class DefinitionEdit(Report):
    change: Literal["added", "removed", "changed"]
    turn: int | None = None
    step: int | None = None
    """`turn` and `step` count from 1: in the old definition for what was removed, and otherwise in the new one."""
    subject: str = ""
    """The step, such as "call check_stock"."""
    field: str = ""
    before: str = ""
    after: str = ""
    """`before` and `after` are JSON, for people to read."""

    step_subject: SkipJsonSchema[StepSubject | None] = Field(default=None, exclude=True)
    path: SkipJsonSchema[FieldPath] = Field(default=(), exclude=True)
    """The field's path in its step, turn or definition. It is empty if a whole step came or went."""
    old_value: SkipJsonSchema[Any] = Field(default=None, exclude=True)
    new_value: SkipJsonSchema[Any] = Field(default=None, exclude=True)
    """The field's values, or None on the side that lacks it."""

    @property
    def place(self) -> str:
        turn, step = f"turn {self.turn}" if self.turn else "", f"step {self.step}" if self.step else ""
        return ", ".join(filter(None, (turn, step, self.subject, self.field)))

    def __str__(self) -> str:
        if self.change == "changed":
            return f"{self.place}: {self.before} → {self.after}"
        return f"{self.place}: {self.change} {self.before or self.after}".rstrip()

    def clipped(self, limit: int) -> Self:
        before, after = clip_pair(self.before, self.after, limit)
        return self.model_copy(update={"before": before, "after": after})


def definition_edits(old: Json, new: Json, kind: Kind = names.EVALUATION) -> list[DefinitionEdit]:
    """Compares two definitions in the API's shape. Both must name resources in one way, best by display name.

    What Google sets, or takes no notice of, is no edit.
    """
    if fingerprint(old) == fingerprint(new):
        return []
    old, new = meaning(MODELS[kind], old), meaning(MODELS[kind], new)
    if "golden" not in old or "golden" not in new:
        return list(_field_edits(old, new))
    before, after = old["golden"].pop("turns", []), new["golden"].pop("turns", [])
    return [*_field_edits(old, new), *_turn_edits(before, after)]


class _GoldenStep(NamedTuple):
    subject: StepSubject
    fields: Json

    @classmethod
    def of(cls, step: Json) -> "_GoldenStep":
        if "userInput" in step:
            return cls(StepSubject("userInput", "", is_expectation=False), step["userInput"])
        fields = dict(step.get("expectation", step))
        kind = next((key for key in _STEP_WORDS if key in fields), "")
        act = fields.pop(kind, {})
        fields |= (
            {"set": act} if kind == "updatedVariables" else act if isinstance(act, dict) else {"holds": act}
        )
        if [list(chunk) for chunk in fields.get("chunks", ())] == [["text"]]:
            fields["text"] = fields.pop("chunks")[0]["text"]
        name = tool_label(fields) or fields.get("targetAgent", "")
        fields = {
            key: value for key, value in fields.items() if key not in ("tool", "toolsetTool", "targetAgent")
        }
        return cls(StepSubject(kind, name, "expectation" in step), fields)

    @property
    def framing(self) -> str:
        """What tells this step from another on the same subject, whatever it now says."""
        return fingerprint([self.subject, self.fields.get("note"), self.fields.get("role")])

    @property
    def gist(self) -> str:
        fields = {key: value for key, value in self.fields.items() if (key, value) != ("holds", True)}
        if fields.keys() - {"role"} in ({"text"}, {"args"}, {"response"}, {"set"}):
            return _as_json(next(value for key, value in fields.items() if key != "role"))
        return _as_json(fields) if fields else ""


def _turn_edits(old: list[Json], new: list[Json]) -> Iterator[DefinitionEdit]:
    for i, j in aligned(old, new, fingerprint, inputs_of, type):
        before, after = ({} if place is None else dict(side[place]) for side, place in ((old, i), (new, j)))
        number = 1 + (i or 0 if j is None else j)
        steps = (list(map(_GoldenStep.of, side.pop("steps", ()))) for side in (before, after))
        for edit in (*_step_edits(*steps), *_field_edits(before, after)):
            yield edit.model_copy(update={"turn": number})


def inputs_of(turn: Json) -> str:
    return fingerprint([step["userInput"] for step in turn.get("steps", ()) if "userInput" in step])


def _step_edits(old: list[_GoldenStep], new: list[_GoldenStep]) -> Iterator[DefinitionEdit]:
    for i, j in aligned(old, new, fingerprint, lambda step: step.framing, lambda step: step.subject):
        if i is not None and j is not None:
            edits = _field_edits(old[i].fields, new[j].fields)
            yield from (_in_step(edit, j, new[j]) for edit in edits)
        elif i is not None:
            yield _in_step(DefinitionEdit(change="removed", before=old[i].gist), i, old[i])
        elif j is not None:
            yield _in_step(DefinitionEdit(change="added", after=new[j].gist), j, new[j])


def _in_step(edit: DefinitionEdit, position: int, step: _GoldenStep) -> DefinitionEdit:
    place = {"step": position + 1, "subject": str(step.subject), "step_subject": step.subject}
    return edit.model_copy(update=place)


def _field_edits(old: Json, new: Json) -> Iterator[DefinitionEdit]:
    for path, old_value, new_value, _ in deltas(old, new, _pairs_in_order):
        before, after = told_apart(_as_json(old_value), _as_json(new_value))
        yield DefinitionEdit(
            change="added" if old_value is ABSENT else "removed" if new_value is ABSENT else "changed",
            field=path_text(path),
            before=before,
            after=after,
            path=path,
            old_value=None if old_value is ABSENT else old_value,
            new_value=None if new_value is ABSENT else new_value,
        )


def _pairs_in_order(old: list[Any], new: list[Any]) -> Iterator[Positions]:
    """Two objects may be one that was edited. Two names are one removed and one added."""
    return aligned(old, new, fingerprint, lambda item: isinstance(item, dict) or object())


def _as_json(value: Any) -> str:
    return "" if value is ABSENT else as_json(value)
