"""Why a result failed, and what else is worth knowing about it."""

from enum import StrEnum, auto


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
