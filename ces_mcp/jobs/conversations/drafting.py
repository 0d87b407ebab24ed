"""Drafting a test from a conversation that went badly."""

from ces_mcp import names
from ces_mcp.api.operations import finish
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION, NEEDS_TEST_VALUE
from ces_mcp.domain.definitions.naming import portable
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, ReplyError, UpstreamError, quoted
from ces_mcp.jobs.conversations.draft import (
    Draft,
    bad_turns,
    cut_and_marked,
    place_in,
    without_private_values,
)
from ces_mcp.jobs.suite.writing.saving import Saver
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.conversations import read_conversation
from ces_mcp.sources.folder.store import read_suite
from ces_mcp.sources.workspace import FilePath
from ces_mcp.wording import counted, sentences


def generation(conversation: str, body: Json) -> Request:
    return Request(names.Service.CES, "POST", conversation, ":generateEvaluation", {}, body, "conversation")


async def draft_golden(
    session: Session,
    conversation: str,
    until_turn: int | None = None,
    folder: FilePath = "",
    *,
    redact: bool = True,
) -> Draft:
    """Without `until_turn`, it cuts at the first turn that went wrong, or else keeps every turn."""
    if folder:
        await read_suite(session.workspace, folder, create=True)
    name = await session.resolver.resolve(conversation, names.CONVERSATION)
    source = session.sources.live(names.parent_of(name))
    turns = (await read_conversation(source, name)).turns
    if not turns:
        raise ArgumentError(f"{name} has no turns to draft a test from.")
    if until_turn is not None and not 1 <= until_turn <= len(turns):
        raise ArgumentError(
            f"There is no turn {until_turn}: the conversation has {counted(len(turns), 'turn')}."
        )
    bad = bad_turns(turns)
    number = until_turn or next(iter(bad), len(turns))
    for earlier in (each for each in bad if each < number):
        session.journal.warn(
            f"Turn {earlier} has a signal too ({bad[earlier]}), and the draft expects it as it was."
        )
    operation, whole = await _generated(session, name)
    golden = parse(ces.Evaluation, whole).golden
    if not golden or not golden.turns:
        raise ReplyError(f"Google's draft in {operation} has no turns.")
    evaluation, marked = cut_and_marked(whole, place_in(golden, turns, number))
    evaluation, masked = (
        without_private_values(evaluation, _display_name(name)) if redact else (evaluation, 0)
    )
    path = ""
    if folder:
        path = await save_evaluation(session, folder, evaluation, await source.lookup.names_in_results())
    why = (
        f", the first with a signal ({bad[number]})"
        if number in bad
        else ", since none has a signal that a golden can check"
    )
    headline = sentences(
        f"The draft ends at turn {number} of {len(turns)}{'' if until_turn else why}.",
        "That turn still expects what the agent did, so as it stands the test can pass on the bug.",
        f"Correct the {counted(marked, 'expectation')} marked {NEEDS_CORRECTION}, and remove the notes.",
        f"Make up {counted(masked, 'value')} in place of the marks {NEEDS_TEST_VALUE}." if masked else "",
        f"It holds a customer's words: take out {'names and street addresses' if redact else 'personal details'}.",
        "It is saved in the folder, not in the app." if path else "It is not saved.",
    )
    return Draft(
        headline=headline,
        turn=number,
        marked=marked,
        masked=masked,
        path=path,
        evaluation=evaluation,
        operation=operation,
    )


async def _generated(session: Session, conversation: str) -> tuple[str, Json]:
    """Returns the operation's name, and its draft of the whole conversation."""
    operation = await finish(session.api, generation(conversation, {"evaluationType": "GOLDEN"}))
    if not operation.done:
        raise UpstreamError("Google's draft is not ready, or cannot be read. Nothing was saved: ask again.")
    draft = {key: value for key, value in (operation.response or {}).items() if key != "@type"}
    if names.EVALUATION.matches(name := str(draft.pop("name", ""))):
        session.journal.warn(
            f"Google may have saved its own draft, whole and unmarked, as {name}. If so, delete it."
        )
    return operation.name, {"displayName": _display_name(conversation)} | draft


def _display_name(conversation: str) -> str:
    return f"Conversation {names.id_of(conversation)}"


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
