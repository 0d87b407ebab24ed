"""What ties an edit to a failure by where it lies in the app, whatever its words."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.terms import terms
from ces_mcp.domain.index import ROOT_AGENT
from ces_mcp.domain.states.parts import Part
from ces_mcp.models.shape import path_text

_TRANSFERS = (Cause.MISSING_TRANSFER, Cause.WRONG_TRANSFER, Cause.UNEXPECTED_TRANSFER)
_CHOICE_OF_TOOL = (
    Cause.WRONG_TOOL,
    Cause.MISSING_TOOL_CALL,
    Cause.UNEXPECTED_TOOL_CALL,
    Cause.TOOL_CALLED_ON_OTHER_TURN,
)
_INSTRUCTIONS = ("instruction", "globalInstruction")
_MEMBER_FIELDS = ("tools", "toolsets", "childAgents")
_APP_WIDE_FIELDS = ("modelSettings", "evaluationMetricsThresholds", "rootAgent")
_FOR_PEOPLE = ("displayName", "loggingSettings", "metadata", "locked", "pinned", "dashboardSettings")
_DESCRIBES = re.compile(r"\W*(?:summary|description|title|example)\b")


class Strength(float, Enum):
    SLIGHT = 0.3
    WEAK = 1
    FAIR = 2
    STRONG = 8


class Clue(NamedTuple):
    score: float
    why: str
    specific: bool = False


def reach(hunk: Hunk, seen: Symptoms, root_agent: str) -> float:
    """How far the edited resource can have acted on the failing turn, from 0 to 1."""
    if _is_inert(hunk):
        return 0.2
    if hunk.is_move or (hunk.top_field in _INSTRUCTIONS and (seen.was_preempted or seen.came_from_a_tool)):
        return 0.5
    if _is_subject(hunk, seen) and hunk.part.collection != "agents":
        return 1
    match hunk.part.collection:
        case "agents" if hunk.top_field == "description":
            return 1 if _is_subject(hunk, seen) else 0.5
        case "agents" if seen.agent:
            return 1 if _had_the_turn(hunk, seen, root_agent) else 0.6 if _is_subject(hunk, seen) else 0.3
        case "tools" | "toolsets":
            return 1 if hunk.references & seen.called else 0.5
    return 0.9


def can_break_the_tool(hunk: Hunk, seen: Symptoms) -> bool:
    """A tool's error is the app's fault only if the tool was edited, or a callback on it."""
    if not seen.error or _is_inert(hunk) or (hunk.form is Form.CODE and hunk.only_rewords):
        return False
    tool, changed = seen.error.tool, f"{hunk.removed} {hunk.added}"
    is_own, names = bool(hunk.references.intersection(tool.references)), frozenset(tool.references)
    is_quoted = len(terms(changed).keys() & terms(seen.error.message).keys()) > 1
    if hunk.top_field in ("beforeToolCallbacks", "afterToolCallbacks") or (
        is_own and hunk.top_field == "toolFakeConfig"
    ):
        # What runs after the call, or in its place, cannot bring a backend down. It can only say that it is.
        is_too_late = seen.error.is_outage and hunk.top_field != "beforeToolCallbacks"
        return is_quoted or (not is_too_late and bool(named_in(f"{changed} {hunk.around}", names)))
    if is_own and hunk.field[-1:] == ("openApiSchema",):
        return not _DESCRIBES.match(hunk.added or hunk.removed)
    # A description can change when a tool is called, and not whether it works.
    return is_own and hunk.form is not Form.PROSE


def by_structure(hunk: Hunk, seen: Symptoms, root_agent: str, *, is_sweeping: bool) -> Iterator[Clue]:
    if _is_inert(hunk):
        return
    kind, field = hunk.part.collection, hunk.top_field
    had_the_turn = _had_the_turn(hunk, seen, root_agent) or not seen.agent
    own = Strength.STRONG if had_the_turn else Strength.WEAK
    if seen.error and can_break_the_tool(hunk, seen):
        yield Clue(Strength.FAIR, f"It edits what {seen.error.tool.label} runs, and that tool failed.")
    if field in _APP_WIDE_FIELDS and (had_the_turn or not kind):
        if is_sweeping:
            yield Clue(Strength.STRONG, "It affects every turn, and nearly everything regressed.", True)
        else:
            yield Clue(Strength.WEAK, "It affects every turn.")
    elif kind == "agents" and field in _MEMBER_FIELDS:
        if name := named_in(hunk.removed, seen.unused):
            yield Clue(own + 1, f"{name} was taken from this agent.", had_the_turn)
        elif name := named_in(hunk.added, seen.unwanted):
            yield Clue(own / 2, f"{name} was given to this agent.", had_the_turn)
        elif had_the_turn and not seen.wanted and terms(hunk.removed).keys() & seen.topic:
            yield Clue(Strength.FAIR, f"{hunk.removed} was taken from this agent.")
    elif field == "transferRules" and seen.cause in _TRANSFERS:
        if name := named_in(f"{hunk.removed} {hunk.added} {hunk.around}", seen.wanted | seen.unwanted):
            yield Clue(own, f"A rule for transfers to {name} changed.", had_the_turn)
    elif _is_subject(hunk, seen):
        yield _on_the_subject(hunk, seen)
    elif kind == "guardrails" or field == "guardrails":
        yield from _on_a_guardrail(hunk, seen)
    elif hunk.references & seen.called and hunk.form is not Form.PROSE and kind != "agents":
        if seen.came_from_a_tool and hunk.form is Form.CODE:
            yield Clue(
                2 * Strength.FAIR, "What was wrong came from a tool's answer, and it edits a tool that ran."
            )
        elif seen.is_about_words:
            yield Clue(Strength.FAIR, "It edits a tool that ran on the failing turn.")
    elif field.endswith("Callbacks") and had_the_turn:
        yield _on_a_callback(hunk, seen)
    elif field in _INSTRUCTIONS and (had_the_turn or not kind) and not seen.was_preempted:
        if hunk.changes_a_rule:
            yield Clue(1.3 * Strength.WEAK, "It changes a rule that applied to the failing turn.")
        else:
            yield Clue(Strength.SLIGHT, "It changes the instruction that applied to the failing turn.")


def by_variable(hunk: Hunk, seen: Symptoms, parts: Iterable[Part]) -> Iterator[Clue]:
    """A variable acts wherever it is read, and there nothing need have been edited."""
    if hunk.top_field != "variableDeclarations" or _is_inert(hunk) or len(hunk.field) < 2:
        return
    for part in parts:
        took_part = seen.called.union(seen.agent).intersection((part.path, part.label))
        if took_part and named_in(" ".join(part.texts().values()), frozenset([hunk.context])):
            yield Clue(
                1.5 * Strength.FAIR, f"{part.label} uses this variable, and acted on the failing turn."
            )
            return


def _had_the_turn(hunk: Hunk, seen: Symptoms, root_agent: str) -> bool:
    is_root = ROOT_AGENT in seen.agent and hunk.part.label == root_agent
    return is_root or bool(hunk.references & seen.agent)


def _is_inert(hunk: Hunk) -> bool:
    """A model reads the descriptions of tools and agents. Any other is for people."""
    is_a_remark = hunk.field[-1:] == ("description",) and (
        hunk.part.collection in ("guardrails", "") or hunk.top_field.endswith("Callbacks")
    )
    is_a_tools_name = hunk.top_field == "displayName" and hunk.part.collection in ("tools", "toolsets")
    return is_a_remark or (hunk.top_field in _FOR_PEOPLE and not is_a_tools_name)


def _is_subject(hunk: Hunk, seen: Symptoms) -> bool:
    return bool(hunk.references & (seen.wanted | seen.unwanted))


def _on_a_guardrail(hunk: Hunk, seen: Symptoms) -> Iterator[Clue]:
    label = hunk.part.label if hunk.part.collection == "guardrails" else hunk.added
    if label in seen.fired:
        yield Clue(Strength.STRONG / 2, "This guardrail stepped in.", specific=True)
    # Every guardrail is timed on every turn, whether or not it steps in.
    elif any(stage.kind == "guardrail" and stage.name == label for stage in seen.stages):
        strength = Strength.FAIR if seen.was_preempted else Strength.WEAK
        yield Clue(strength, "This guardrail ran in the failing conversation.")


def _on_a_callback(hunk: Hunk, seen: Symptoms) -> Clue:
    stage = hunk.top_field.removesuffix("Callbacks").casefold()
    ran = any(each.kind == "callback" and each.name.casefold().startswith(stage) for each in seen.stages)
    if len(hunk.field) == 1 and hunk.form is Form.SETTING and not hunk.added:
        return Clue(Strength.FAIR, "The agent that had the turn lost this callback.")
    if ran and hunk.form is Form.ORDER:
        return Clue(2 * Strength.FAIR, "These callbacks ran in the failing conversation, in another order.")
    if ran and seen.was_preempted and stage.startswith("before"):
        return Clue(2 * Strength.FAIR, "This callback ran, and the model never did.")
    if ran:
        return Clue(Strength.FAIR, "This callback ran in the failing conversation.")
    return Clue(Strength.WEAK, "It changes a callback of the agent that had the turn.")


def _on_the_subject(hunk: Hunk, seen: Symptoms) -> Clue:
    """The tool that failed, or an agent at either end of the transfer, was itself edited."""
    label = hunk.part.label
    if hunk.form is Form.WHOLE:
        deleted = not hunk.added
        fits = bool(hunk.references & (seen.wanted if deleted else seen.unwanted))
        why = f"{label} was {'deleted' if deleted else 'created'}."
        return Clue(Strength.STRONG if fits else Strength.WEAK, why, fits)
    if hunk.part.collection == "agents":
        # Other agents choose it by its description. Its instruction applies only once it has the conversation.
        routes = hunk.top_field == "description"
        return Clue(Strength.FAIR if routes else 0, f"The description of {label} steers transfers.")
    # A schema names a parameter in a line nearby. In a sentence that is new, the name may be an ordinary word.
    place = f"{path_text(hunk.field)} {hunk.around if hunk.field[-1] != 'pythonCode' else ''}"
    old, new = (set(re.findall(r"\w+", side.casefold())) for side in (hunk.removed, hunk.added))
    is_elaboration = hunk.form is Form.PROSE and bool(old) and old <= new
    if argument := named_in(f"{place} {hunk.removed or hunk.added}", seen.arguments):
        why = f"It edits {argument}, the value that differs."
        return (
            Clue(Strength.FAIR, why)
            if is_elaboration and not hunk.changes_a_rule
            else Clue(Strength.STRONG / 2, why, specific=True)
        )
    if seen.cause in _CHOICE_OF_TOOL and hunk.changes_a_rule:
        return Clue(Strength.STRONG / 2, "It sets when to call the tool.", specific=True)
    # A tool's code decides what it answers, and its description how it is called.
    is_its_doing = seen.cause is Cause.WRONG_TOOL_RESPONSE
    return Clue(
        Strength.FAIR if (hunk.form is Form.CODE) == is_its_doing else Strength.WEAK,
        "It edits the failing tool.",
    )


def named_in(text: str, references: frozenset[str]) -> str:
    found = (
        name
        for name in references
        if name in text and re.search(rf"(?a)(?<!\w){re.escape(name)}(?!\w)", text)
    )
    return min(found, default="")
