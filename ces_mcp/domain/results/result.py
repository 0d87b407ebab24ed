"""A result as the analyses read it: Result > Turn > Check. `result_reading` makes one from Google's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from ces_mcp import names
from ces_mcp.domain.index import Component
from ces_mcp.domain.judges import Failure, Judgement
from ces_mcp.domain.results.timings import StageTime
from ces_mcp.models.base import Json

Verdict = Literal["pass", "fail", "error", "skipped", "pending", "cancelled"]


class Action(Enum):
    """What a check is about."""

    REPLY = "Reply"
    TOOL_CALL = "Tool call"
    NO_TOOL_CALLS = "No tool calls"
    TOOL_RESPONSE = "Tool response"
    TRANSFER = "Transfer"
    VARIABLES = "Variables"
    PAYLOAD = "Payload"


@dataclass(frozen=True, slots=True)
class Act:
    """Something that the agent did, or should have done."""

    subject: Component = field(default_factory=Component)
    """The tool, or the agent transferred to."""
    values: Json | None = None
    """The arguments, response, variables or payload."""
    text: str = ""
    speaker: str = ""


class StepAddress(NamedTuple):
    """The place of a step in a golden: `golden.turns[turn].steps[step]`, both from 0."""

    turn: int
    step: int


@dataclass(eq=False, slots=True)
class Check:
    """An expectation beside what answered it. Either side may be absent."""

    action: Action
    expected: Act | None = None
    observed: Act | None = None
    outcome: str = ""
    """PASS, FAIL or SKIPPED. Google gives none to a reply, whose verdict is the turn's similarity."""
    reason: str = ""
    note: str = ""
    """What the golden's author wrote beside the expectation."""
    comparison: str = ""
    argument_score: float | None = None
    address: StepAddress | None = None
    """Of the expectation, if the golden still holds it."""
    traced: bool = False
    """The call has no outcome of its own, and shows only in its response or the timings."""
    mispaired: bool = False
    """The expected call was made, and Google failed it by pairing it with another call of the same tool."""
    stray: "tuple[int, Check] | None" = None
    """For a missing call, the turn and the check of the same tool's unexpected call on another turn."""
    is_stray: bool = False

    @property
    def failed(self) -> bool:
        return self.outcome == "FAIL" and not self.mispaired


@dataclass(slots=True)
class Turn:
    """Of a golden's replay, or of a recorded conversation, where nothing is expected."""

    number: int
    """From 1. A scenario's expectations hold for the whole conversation, and are kept in a turn 0."""
    checks: list[Check] = field(default_factory=list)
    user: str = ""
    platform: str = ""
    """What the platform wrote into a recorded user's turn, such as a silence or an event."""
    said: str = ""
    """The whole of what the agent said."""
    variables: Json | None = None
    """Those that were set. Only a recorded conversation tells."""
    recorded: bool = False
    """Whether the user's words come from the conversation and not from the golden."""
    agent: tuple[str, ...] = ()
    """References to the agent that should have the conversation as the turn begins."""
    speaker: str = ""
    """The display name of the agent that replied in a replay."""
    error: Failure | None = None
    similarity: Judgement = field(default_factory=Judgement)
    similarity_needed: float = 3
    hallucination: Judgement = field(default_factory=Judgement)
    counts_hallucination: bool = True
    tools: Judgement = field(default_factory=Judgement)
    """Its score is the share of the expected tools that were called."""
    tools_needed: float = 1
    order_score: float | None = None
    allows_extra_calls: bool = True
    seconds: float | None = None
    timings: list[StageTime] = field(default_factory=list)
    conversation: str = ""

    def expecting(self, action: Action) -> Iterator[tuple[Check, Act]]:
        """Yields the checks of that action that expect something, each with what was expected."""
        return ((c, c.expected) for c in self.checks if c.action is action and c.expected)

    def failed(self, action: Action) -> list[tuple[Check, Act]]:
        return [(check, wanted) for check, wanted in self.expecting(action) if check.failed]

    def unexpected(self, action: Action) -> list[tuple[Check, Act]]:
        """Returns the checks that answer no expectation, each with what was observed."""
        return [(c, c.observed) for c in self.checks if c.action is action and c.observed and not c.expected]

    def observed(self, action: Action) -> list[Act]:
        return [check.observed for check in self.checks if check.action is action and check.observed]

    @property
    def should_say(self) -> str:
        replies = self.expecting(Action.REPLY)
        return " ".join(reply.text for check, reply in replies if reply.text and check.outcome != "SKIPPED")

    @property
    def is_dissimilar(self) -> bool:
        score, outcome = self.similarity.score, self.similarity.outcome
        return outcome == "FAIL" or (not outcome and score is not None and score < self.similarity_needed)


class CustomExpectation(NamedTuple):
    label: str
    path: str
    prompt: str
    judgement: Judgement


class Milestone(NamedTuple):
    goal: str
    utterance: str
    criteria: str
    reached: bool
    reason: str


@dataclass(slots=True)
class Scenario:
    task: str
    whole: Turn
    """Its expectations, timings and conversation, none of which belong to any one turn."""
    goal: Judgement
    wants_goal: Literal["met", "refused", "ignored"]
    milestones: list[Milestone]
    rubrics: list[tuple[str, Judgement]]
    doubts: list[str]
    """What else the result says against itself, in sentences."""


@dataclass(slots=True)
class Result:
    name: str
    verdict: Verdict
    """Google's."""
    turns: list[Turn]
    scenario: Scenario | None
    custom: list[CustomExpectation]
    error: Failure | None
    diagnostic_summary: str
    """A model's account of why it failed, which Google sends in the place of an error."""
    run: str
    version: str
    persona: str
    naive: bool
    """Whether the turns were replayed as one session, so that a mistake carries forward."""
    handed_off: bool
    thresholds: str
    """As JSON."""
    evaluation_updated: bool
    """Whether the evaluation was written to after this result was made."""
    golden_holds: bool = False
    """Whether the golden, as it is now, still expects all that this result was checked against."""

    @property
    def evaluation_id(self) -> str:
        return names.id_of(names.parent_of(self.name))

    @property
    def replayed(self) -> list[Turn]:
        """A golden's turns. A scenario has none."""
        return [] if self.scenario else self.turns

    @property
    def replayed_whole(self) -> bool:
        judged = self.verdict in ("pass", "fail")
        return judged and bool(self.replayed) and not any(turn.error for turn in self.turns)
