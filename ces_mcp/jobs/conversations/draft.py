"""From Google's draft of a whole conversation to a test of the turn that went wrong, saved in a suite."""

from collections.abc import Sequence
from copy import deepcopy

from ces_mcp import names
from ces_mcp.api.operations import finish
from ces_mcp.api.request import Request
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION, NEEDS_TEST_VALUE
from ces_mcp.domain.definitions.naming import portable
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.redaction import MASK, Redactor, with_masks
from ces_mcp.domain.results.events import Event, heard, text_of, user_input
from ces_mcp.domain.results.user_text import PLACEHOLDER
from ces_mcp.domain.secrets import without_secrets
from ces_mcp.domain.values import texts_in
from ces_mcp.errors import ArgumentError, ReplyError, UpstreamError, quoted
from ces_mcp.jobs.conversations.signals import Turns, signs_in
from ces_mcp.jobs.suite.writing.saving import Saver
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.folder.store import read_suite
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import as_text

_NOTE = f"{NEEDS_CORRECTION}: this is what the agent did. Write what it should do, then remove this note."
_SILENCE = {"agentResponse": {"chunks": [{"text": "The agent said nothing here. Write what it should say."}]}}


class Draft(Answer):
    headline: str
    turn: int
    """The turn of the conversation with which the draft ends."""
    marked: int
    """How many expectations need correction."""
    masked: int = 0
    """How many keys and personal details need a test value."""
    path: str = ""
    evaluation: Json
    operation: str
    """The operation in which Google drafted it."""


def generation(conversation: str, body: Json) -> Request:
    return Request(names.Service.CES, "POST", conversation, ":generateEvaluation", {}, body, "conversation")


async def generated(session: Session, conversation: str) -> tuple[str, Json]:
    """Returns the operation's name, and its draft of the whole conversation."""
    operation = await finish(session.api, generation(conversation, {"evaluationType": "GOLDEN"}))
    if not operation.done:
        raise UpstreamError("Google's draft is not ready, or cannot be read. Nothing was saved: ask again.")
    draft = {key: value for key, value in (operation.response or {}).items() if key != "@type"}
    if names.EVALUATION.matches(name := str(draft.pop("name", ""))):
        session.journal.warn(
            f"Google may have saved its own draft, whole and unmarked, as {name}. If so, delete it."
        )
    return operation.name, {"displayName": plain_name(conversation)} | draft


def plain_name(conversation: str) -> str:
    """A display name that holds nothing that was said."""
    return f"Conversation {names.id_of(conversation)}"


def bad_turns(turns: Turns) -> dict[int, str]:
    """The turns on which the agent went wrong, in order, each with a signal's kind. A golden cannot check time."""
    signs = [(sign.began or sign.turn, kind) for kind, sign in signs_in(turns) if kind != "slow_turn"]
    return dict(sorted(dict(reversed(signs)).items()))


def place_in(draft: ces.EvaluationGolden, turns: Turns, number: int) -> int:
    """Which of the draft's turns, from 1, is that turn of the conversation. Google may leave out empty ones."""
    if len(draft.turns) == len(turns):
        return number
    words = _input_of(turns[number - 1].events)
    before = sum(_input_of(turn.events) == words for turn in turns[: number - 1])
    inputs = ((step.user_input.text for step in turn.steps if step.user_input) for turn in draft.turns)
    places = [place for place, texts in enumerate(inputs, 1) if words and _input_of(heard(texts)) == words]
    if len(places) <= before:
        raise ReplyError(
            f"Google's draft has {len(draft.turns)} turns for the conversation's {len(turns)}, and none of them "
            f"is turn {number}. Choose a turn on which the user spoke."
        )
    return places[before]


def _input_of(events: Sequence[Event]) -> str:
    """What tells a turn from others, whether or not the draft keeps the platform's text beside the user's."""
    return user_input(events) or text_of(events, "platform")


def placeholders_in(draft: Json) -> list[str]:
    return list(dict.fromkeys(found for text in texts_in(draft) for found in PLACEHOLDER.findall(text)))


def cut_and_marked(draft: Json, place: int) -> tuple[Json, int]:
    """Returns the draft up to that turn, and how many of the turn's expectations were marked."""
    turns = [
        {key: deepcopy(value) for key, value in turn.items() if key != "rootSpan"}
        for turn in draft["golden"]["turns"][:place]
    ]
    steps = turns[-1].setdefault("steps", [])
    if not any(step.get("expectation") for step in steps):
        steps.append({"expectation": deepcopy(_SILENCE)})
    expectations = [step["expectation"] for step in steps if step.get("expectation")]
    for expectation in expectations:
        expectation["note"] = _NOTE
    return draft | {"golden": draft["golden"] | {"turns": turns}}, len(expectations)


def without_private_values(draft: Json, fallback_name: str) -> tuple[Json, int]:
    """Returns the draft with a numbered mark for each key and personal detail, and how many there are."""
    keys: dict[str, str] = {}

    def mark(key: str) -> str:
        return keys.setdefault(key, f"[{NEEDS_TEST_VALUE}: key {len(keys) + 1}]")

    # Keys go first, since the digits in one may look like a phone number.
    masked = Redactor().resource(without_secrets(draft, mark))
    # The display name also names the file, so it cannot wait for a test value.
    if masked["displayName"] != draft["displayName"]:
        masked["displayName"] = fallback_name
    details = {found.group("kind", "value") for found in MASK.finditer(as_text(masked))}
    return with_masks(masked, lambda mask: f"[{NEEDS_TEST_VALUE}: {mask[0][1:]}"), len(keys) + len(details)


async def save_evaluation(session: Session, folder: FilePath, evaluation: Json, index: AppIndex) -> str:
    """Adds one evaluation to a folder as `pull` would, and returns the file's path. It replaces nothing.

    `index` gives the display names of whatever the evaluation refers to by full name.
    """
    suite = await read_suite(session.workspace, folder, create=True)
    if taken := suite.definitions.get((names.EVALUATION, evaluation["displayName"])):
        file = suite.tree.root / taken.document.file
        raise ArgumentError(f"{file} already has an evaluation named {quoted(taken.display_name)}.")
    return str(
        suite.tree.root / Saver(suite).add(names.EVALUATION, portable(ces.Evaluation, evaluation, index))
    )
