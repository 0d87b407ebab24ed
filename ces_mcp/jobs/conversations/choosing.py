"""Reading the conversation that a name stands for: itself, or a result's."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.results.examination import examine
from ces_mcp.api.replies import parse
from ces_mcp.domain.result_reading import read_result
from ces_mcp.domain.results.conversation import Conversation, TracedTurn
from ces_mcp.domain.results.result import Result
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.errors import ApiError, ArgumentError, is_gone, quoted
from ces_mcp.jobs.conversations.signals import REPEAT_WITHIN
from ces_mcp.jobs.conversations.turn_ranges import TurnRanges
from ces_mcp.models import ces
from ces_mcp.session import Session
from ces_mcp.sources.conversations import read_conversation
from ces_mcp.sources.runs.turns import traced_turns
from ces_mcp.sources.source import RESULT_FIELDS, Source

_WHY_GONE = "Google keeps a conversation for a limited time, and may need a minute to store a new one."


class Recording(NamedTuple):
    turns: list[TracedTurn]
    """Every turn from the first. One that was not read is empty, and not `recorded`."""
    conversation: str = ""
    """Empty for a stable replay, where each turn names its own."""
    start_time: str = ""
    result: Result | None = None
    evaluation: str = ""
    failed: Container[int | None] = ()
    """The turns on which the result has a finding."""


async def read_recording(session: Session, given: str, wanted: TurnRanges) -> Recording:
    name = await session.resolver.resolve(given, names.CONVERSATION, names.RESULT)
    source = session.sources.live(names.ancestor(name, names.APP) or "")
    if names.RESULT.matches(name):
        return await _of_result(source, name, wanted)
    if conversation := await _unless_gone(source, name):
        return Recording(conversation.turns, name, conversation.start_time)
    gone = f"{source.app} has no conversation {quoted(names.id_of(name))}. {_WHY_GONE}"
    if "/" in given:
        raise ArgumentError(gone)
    # An id alone does not say what it is the id of.
    try:
        name = await session.resolver.resolve(given, names.RESULT)
    except (ArgumentError, ApiError):
        raise ArgumentError(f"{gone} For a result, give evaluations/EVALUATION/results/ID.") from None
    return await _of_result(source, name, wanted)


async def _of_result(source: Source, name: str, wanted: TurnRanges) -> Recording:
    wire = parse(ces.EvaluationResult, await source.get(names.RESULT, name, RESULT_FIELDS) | {"name": name})
    id_ = evaluation_id_of(name)
    context = await source.context([id_])
    result = read_result(wire, context.evaluation(id_), context.index)
    holders = [result.scenario.whole] if result.scenario else result.turns
    own = list(
        dict.fromkeys(source.conversation_name(turn.conversation) for turn in holders if turn.conversation)
    )
    if not own:
        raise ArgumentError(f"{names.in_app(name)} has no conversation. {_why_none(result)}")
    if result.scenario:
        conversation = await _unless_gone(source, own[0])
        turns = conversation.turns if conversation else None
    else:
        turns = await _replayed(source, result, wanted)
    if turns is None:
        raise ArgumentError(
            f"The conversation of {names.in_app(name)} is gone. {_WHY_GONE} "
            "The result can still be explained."
        )
    return Recording(
        turns,
        conversation=own[0] if len(own) == 1 else "",
        result=result,
        evaluation=context.label(id_),
        failed={finding.turn for finding in examine(result)[0]},
    )


async def _replayed(source: Source, golden: Result, wanted: TurnRanges) -> list[TracedTurn] | None:
    """The replay as one conversation, with the golden's turn numbers. None if it is gone."""
    numbers = wanted.among(len(golden.turns))
    # A repeat shows only beside the turns before it.
    needed = {number - back for number in numbers for back in range(REPEAT_WITHIN + 1)}
    found = await traced_turns(source, golden, needed)
    held = [turn.conversation for turn in golden.turns if turn.number in numbers and turn.conversation]
    # If nothing could be read, one more try raises the reason.
    if held and not found and not await _unless_gone(source, source.conversation_name(held[0])):
        return None
    return [
        replace(own, number=turn.number, conversation=turn.conversation)
        if isinstance(own := found.get(turn.number), TracedTurn)
        else TracedTurn(turn.number)
        for turn in golden.turns
    ]


async def _unless_gone(source: Source, name: str) -> Conversation | None:
    try:
        return await read_conversation(source, name)
    except ApiError as error:
        if not is_gone(error):
            raise
        return None


def _why_none(result: Result) -> str:
    if result.verdict == "pending":
        return "It is not finished: ask again later."
    return f"Its verdict is {result.verdict}, and Google names none in it. The result can still be explained."
