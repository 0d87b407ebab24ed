"""What the tools answered where a result failed. An error there explains more than any shared word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ces_mcp.analysis.results.findings import Cause, Finding
from ces_mcp.domain.index import Component
from ces_mcp.domain.results.conversation import TracedTurn
from ces_mcp.domain.results.result import Action, Result, Turn
from ces_mcp.domain.results.timings import Stage
from ces_mcp.domain.results.tool_errors import error_in, is_outage
from ces_mcp.wording import as_text, clip

MAX_TEXT = 300
_OWN_MISTAKES = (
    Cause.WRONG_TOOL,
    Cause.WRONG_TOOL_ARGUMENTS,
    Cause.TOOL_CALLED_ON_OTHER_TURN,
    Cause.UNEXPECTED_TOOL_CALL,
)


class ToolError(NamedTuple):
    tool: Component
    message: str
    is_outage: bool
    """Whether the backend was down or overloaded, and did not merely refuse what it was asked."""

    @property
    def signs(self) -> tuple[str, ...]:
        """Tools have one backend if they are of one toolset, or fail in the same words."""
        return *self.tool.references[:1], re.sub(r"\S*[\d_/]\S{3,}", "", self.message)

    def __str__(self) -> str:
        return f"{self.tool.label}: {self.message}"


@dataclass(frozen=True, slots=True)
class Scene:
    """The failing turn, and those before it in the same conversation."""

    conversation: str = ""
    unseen_turns: int = 0
    """How many turns of the conversation follow the failing one."""
    own_turns: int = 0
    """How many of its last turns were played in it. Any before them are a replay's given history. 0 is all."""
    tools: tuple[Component, ...] = ()
    """Those that were called rightly, so that what they answered can lie behind the failure."""
    excused: tuple[Component, ...] = ()
    """Those that were called wrongly, or that the test expects to fail."""
    errors: tuple[ToolError, ...] = ()
    answers: str = ""
    """What the tools returned."""
    should_say: str = ""
    said: str = ""
    """In the turns that were judged, whether or not a reply was what failed."""
    said_before: str = ""
    speakers: tuple[str, ...] = ()
    stages: frozenset[Stage] = frozenset()
    """What Google timed."""
    fired: frozenset[str] = frozenset()
    """The guardrails that stepped in. Only the conversation tells."""
    is_read: bool = False
    """Whether the conversation was read. A result holds only the responses that its test expects."""

    @classmethod
    def of(cls, result: Result, findings: Sequence[Finding]) -> Self:
        first = findings[0]
        if result.scenario:
            turns, own = [result.scenario.whole], []
        else:
            # A judge of the whole conversation names no turn.
            last = next((turn for turn in reversed(result.turns) if _called(turn)), None)
            failing = result.turns[first.turn - 1] if first.turn else last
            own = [t for t in result.turns if failing and _is_one_session(t, failing, naive=result.naive)]
            turns = [turn for turn in own if failing and turn.number <= failing.number]
        judged = [
            turn
            for turn in result.replayed
            if first.turn in (None, turn.number) and turn.should_say != turn.said
        ]
        called = list(dict.fromkeys(tool for turn in turns for tool in _called(turn)))
        excused = [tool for tool in called if _is_excused(tool, turns, findings)]
        return cls(
            conversation=turns[-1].conversation if turns else "",
            unseen_turns=len(own[len(turns) :]),
            own_turns=len(own),
            tools=tuple(tool for tool in called if tool not in excused),
            excused=tuple(excused),
            stages=frozenset(time.stage for turn in turns[-1:] for time in turn.timings),
            should_say=_ending(turn.should_say for turn in judged),
            said=_ending(turn.said for turn in judged),
        )._with_responses(turns)

    def as_recorded(self, recorded: Sequence[TracedTurn]) -> Self:
        own = recorded[-self.own_turns :]
        turns = own[: max(len(own) - self.unseen_turns, 1)]
        seen = replace(
            self,
            said=self.said if self.own_turns else _ending(turn.said for turn in turns),
            said_before=_ending(turn.said for turn in recorded[: len(recorded) - self.unseen_turns][-2:-1]),
            speakers=tuple(dict.fromkeys(turn.speaker for turn in turns if turn.speaker)),
            fired=frozenset(each.guardrail for turn in turns for each in turn.interventions),
            is_read=True,
        )
        return seen._with_responses(turns)

    def _with_responses(self, turns: Iterable[Turn]) -> Self:
        last = {}
        for turn in turns:
            calls = turn.observed(Action.TOOL_CALL)
            for act in turn.observed(Action.TOOL_RESPONSE):
                call = next((each for each in calls if each.subject.is_same(act.subject)), None)
                calls = [each for each in calls if each is not call]
                # A call that was tried again may have succeeded, so only its last answer counts.
                last[act.subject.label, as_text(call and call.values)] = act
        errors = [
            ToolError(self._known(act.subject), clip(message, MAX_TEXT), is_outage(act.values))
            for act in last.values()
            if (message := error_in(act.values)) and not any(map(act.subject.is_same, self.excused))
        ]
        answers = " ".join(
            clip(as_text(act.values), MAX_TEXT) for act in list(last.values())[-3:] if act.values
        )
        worst_first = sorted(errors, key=lambda error: not error.is_outage)
        return replace(self, errors=tuple(worst_first) or self.errors, answers=answers or self.answers)

    def _known(self, tool: Component) -> Component:
        """A span has only a tool's display name."""
        return next((each for each in self.tools if each.is_same(tool) and each.path), tool)


def _ending(replies: Iterable[str]) -> str:
    """A conversation goes wrong at its end."""
    return " ".join(replies)[-2 * MAX_TEXT :].strip()


def _is_one_session(turn: Turn, failing: Turn, *, naive: bool) -> bool:
    """A stable replay has a conversation for each turn."""
    return turn is failing or (
        turn.conversation == failing.conversation and (naive or bool(turn.conversation))
    )


def _called(turn: Turn) -> list[Component]:
    timed = (time.stage.component for time in turn.timings if time.stage.kind == "tool")
    return [*(act.subject for act in turn.observed(Action.TOOL_CALL)), *timed]


def _is_excused(tool: Component, turns: Sequence[Turn], findings: Sequence[Finding]) -> bool:
    """The agent went wrong before that tool answered, or the test is about the tool's failing."""
    first = findings[0]
    foreseen = (
        act for turn in turns for _, act in turn.expecting(Action.TOOL_RESPONSE) if error_in(act.values)
    )
    # After an error, an agent may call the same tool again, or another in place of the next one.
    asked = [act for turn in turns for check, act in turn.expecting(Action.TOOL_CALL) if not check.failed]
    is_asked = any(tool.is_same(act.subject) for act in asked)
    is_mistaken = first.cause is Cause.WRONG_TRANSFER or (
        first.cause in _OWN_MISTAKES and tool.label in (*first.unwanted, first.subject)
    )
    return any(tool.is_same(act.subject) for act in foreseen) or (is_mistaken and not is_asked)


def with_outages_spread(scenes: Mapping[str, Scene]) -> dict[str, Scene]:
    """A tool that was down in every conversation that was read is taken to have been down in those that were not."""
    heard: dict[str, list[ToolError | None]] = defaultdict(list)
    for scene in scenes.values():
        for tool in scene.tools if scene.is_read else ():
            outages = (error for error in scene.errors if error.is_outage and error.tool.is_same(tool))
            heard[tool.label].append(next(outages, None))
    down = {label: errors[0] for label, errors in heard.items() if all(errors)}

    def spread(scene: Scene) -> Scene:
        errors = filter(None, (down.get(tool.label) for tool in scene.tools))
        return scene if scene.is_read or scene.errors else replace(scene, errors=tuple(errors))

    return {id_: spread(scene) for id_, scene in scenes.items()}
