"""The tools, agents and guardrails that an evaluation, a result or a conversation passes, in order."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ces_mcp.domain.index import ROOT_AGENT, Component
from ces_mcp.domain.results.result import Action, Turn

TouchKind = Literal["start", "call", "transfer", "agent", "guardrail", "reply"]
"""`start` gives the conversation to an agent without a transfer; `agent` only shows that one has it."""


class Touch(NamedTuple):
    kind: TouchKind
    spellings: tuple[str, ...]
    """The names to look it up by, best first. A reply has its words."""
    checked: bool = False
    """Whether an evaluation fails without it."""

    @classmethod
    def seen(cls, kind: TouchKind, component: Component) -> "Touch":
        """Ids do not outlast a push, so what was observed is also known by its display name."""
        return cls(kind, tuple(filter(None, (component.path, component.label))))


Trail = tuple[Touch, ...]


def observed_trail(turns: Iterable[Turn], entry_agent: str = "") -> Trail:
    touches = (touch for turn in turns for touch in _observed(turn))
    return _shared((Touch("start", (entry_agent or ROOT_AGENT,)), *dict.fromkeys(touches)))


def _observed(turn: Turn) -> Iterator[Touch]:
    for stage, *_ in turn.timings:
        if stage.kind == "tool":
            yield Touch.seen("call", stage.component)
        elif stage.kind == "guardrail":
            yield Touch.seen("guardrail", stage.component)
        elif stage.kind == "callback":
            # Google shows a callback as `agent(description)`.
            yield Touch("agent", (stage.component.label.partition("(")[0],))
    for check in turn.checks:
        if check.observed and check.action in (Action.TOOL_CALL, Action.TOOL_RESPONSE):
            yield Touch.seen("call", check.observed.subject)
        elif check.observed and check.action is Action.TRANSFER:
            yield Touch.seen("transfer", check.observed.subject)
    if turn.speaker:
        yield Touch("agent", (turn.speaker,))


@lru_cache(maxsize=2048)
def _shared(trail: Trail) -> Trail:
    """The results of a run take few different ways, so those that agree share one object."""
    return trail
