"""What is said about one result: a finding counted against it, and a note did not."""

from enum import StrEnum, auto
from typing import Any, Self, cast

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.domain.answer import clip_pair
from ces_mcp.models.base import Report
from ces_mcp.wording import MAX_LABEL, clip, told_apart


class Cause(StrEnum):
    EXECUTION_ERROR = auto()
    MILESTONE_NOT_REACHED = auto()
    WRONG_TRANSFER = auto()
    MISSING_TRANSFER = auto()
    UNEXPECTED_TRANSFER = auto()
    WRONG_TOOL = auto()
    TOOL_CALLED_ON_OTHER_TURN = auto()
    MISSING_TOOL_CALL = auto()
    WRONG_TOOL_ARGUMENTS = auto()
    UNEXPECTED_TOOL_CALL = auto()
    WRONG_TOOL_RESPONSE = auto()
    VARIABLES_MISMATCH = auto()
    RESPONSE_MISMATCH = auto()
    UNEXPECTED_RESPONSE = auto()
    HALLUCINATION = auto()
    CUSTOM_EXPECTATION = auto()
    GOAL_NOT_MET = auto()
    UNEXPLAINED = auto()


class NoteKind(StrEnum):
    CHANGED_NUMBERS = auto()
    HALLUCINATION_NOT_COUNTED = auto()
    ERROR_NOT_COUNTED = auto()
    TOOL_ORDER = auto()
    NEAR_THRESHOLD = auto()
    GRACEFUL_HANDOFF = auto()
    POSSIBLE_KNOCK_ON = auto()
    EVALUATION_CHANGED = auto()


class Finding(Report):
    cause: Cause = cast("Cause", None)
    """A finder leaves the cause out, and `examine` sets it from the finder's name."""
    turn: int | None = None
    subject: str = ""
    """The tool, agent, expectation, milestone or error type."""
    user_input: str = ""
    expected: Any = None
    observed: Any = None
    observed_turn: int | None = None
    reason: str = ""
    expectation_note: str = ""
    """What the golden's author wrote beside the expectation."""

    wanted: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    """References to the tool or agent that was expected: its path, such as "tools/ID", and its display name."""
    unwanted: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    """References to the tool or agent that was used and should not have been."""
    agent: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    """References to the agents that had the turn, where that is known."""
    differing: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    """The names of the arguments, response fields or variables that are not as expected."""
    doubtful: SkipJsonSchema[bool] = Field(default=False, exclude=True)
    """Google did not mark it as failed, so it is reported only when nothing else explains the failure."""
    unjudged: SkipJsonSchema[bool] = Field(default=False, exclude=True)
    """The judge could not apply the expectation."""
    miscounted: SkipJsonSchema[bool] = Field(default=False, exclude=True)
    """The tool was called, but too seldom."""

    def clipped(self, limit: int) -> Self:
        """Returns a copy with no text or value much longer than `limit`."""
        update = _clipped(self, limit) | {
            "subject": clip(self.subject, MAX_LABEL),
            "user_input": clip(self.user_input, limit),
            "expectation_note": clip(self.expectation_note, limit),
        }
        return self.model_copy(update=update)


class Note(Report):
    kind: NoteKind = cast("NoteKind", None)
    turn: int | None = None
    expected: Any = None
    observed: Any = None
    reason: str = ""

    def clipped(self, limit: int) -> Self:
        return self.model_copy(update=_clipped(self, limit))


def _clipped(remark: Finding | Note, limit: int) -> dict[str, Any]:
    expected, observed = clip_pair(remark.expected, remark.observed, limit)
    return {"expected": expected, "observed": observed, "reason": clip(remark.reason, 2 * limit)}


def visible_sides(remark: Finding | Note) -> tuple[Any, Any]:
    """Returns the expected and the observed value, with any difference that cannot be seen spelt out."""
    return _told_apart(remark.expected, remark.observed)


def _told_apart(expected: Any, observed: Any) -> tuple[Any, Any]:
    if isinstance(expected, str) and isinstance(observed, str):
        return told_apart(expected, observed)
    if isinstance(expected, dict) and isinstance(observed, dict):
        pairs = {
            path: _told_apart(expected[path], observed[path]) for path in expected.keys() & observed.keys()
        }
        return (
            expected | {path: pair[0] for path, pair in pairs.items()},
            observed | {path: pair[1] for path, pair in pairs.items()},
        )
    return expected, observed


def unseen_difference(finding: Finding) -> str:
    """A sentence for the reason, if the two sides look the same. The sides themselves stay exact."""
    if visible_sides(finding) == (finding.expected, finding.observed):
        return ""
    return f"A difference cannot be seen: {detail(finding, 200)}."


def detail(remark: Finding | Note, limit: int = 90) -> str:
    """One line on what went wrong: the two sides where they are short enough to tell, else the reason."""
    expected, observed = clip_pair(*visible_sides(remark), limit // 2)
    if isinstance(expected, dict) and isinstance(observed, dict) and expected != observed:
        got = {path: repr(observed[path]) if path in observed else "nothing" for path in expected}
        return clip(
            "; ".join(f"{path}: expected {expected[path]!r}, got {got[path]}" for path in expected), limit
        )
    if expected and observed and isinstance(remark, Finding):
        return clip(f"expected {expected!r}, got {observed!r}", limit + 20)
    return clip(remark.reason, limit)
