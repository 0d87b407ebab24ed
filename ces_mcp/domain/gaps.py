"""What a question had to do without."""

from enum import StrEnum
from typing import NamedTuple


class Extra(StrEnum):
    """Something that an answer is better for, as a warning words it."""

    APP = "the app"
    APP_RULES = "the app's root agent and thresholds"
    AGENT_NAMES = "the names of the app's agents"
    TOOL_NAMES = "the names of the app's tools"
    TOOLSET_NAMES = "the names of the app's toolsets"
    EXPECTATION_NAMES = "the names of the app's evaluation expectations"
    TOOLSET_TOOLS = "a toolset's tools, so only those that agents name are counted"
    GUARDRAILS = "the guardrails"
    EXPECTATIONS = "the custom expectations"
    EVALUATIONS = "the evaluations, so they are shown by id"
    COVERAGE = "the coverage"
    VERSION = "an app version, so changes are listed by the time of its run"
    STATE = "the app as a run saw it"
    CHANGELOG = "the changelog"
    EARLIER_RUNS = "the earlier runs"
    PREVIOUS_RUN = "the previous run"
    RECENT_RUNS = "the recent runs"
    UNCOUNTED_RUN = "a run that has no counts"
    RETRIES = "the baseline's retries"
    CONVERSATION = "the conversation"
    TOOL_RESPONSES = "what the tools answered, so an outage may go unseen"
    SHOWN_CONVERSATION = "a conversation"
    TURN_TIMES = "the conversations that time the turns"
    COST = "the conversations that tell what a turn costs"


class Gap(NamedTuple):
    extra: Extra
    why: str

    def __str__(self) -> str:
        return f"Could not read {self.extra}: {self.why}"
