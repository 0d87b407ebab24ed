"""Reading the conversations behind results, for what a result itself does not hold."""

import asyncio
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest, TurnTime
from ces_mcp.analysis.results.examination import examine
from ces_mcp.analysis.results.explanation import unclear_turns
from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.analysis.runs.sampling import spread, to_time
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.result_reading import read_result
from ces_mcp.domain.results.conversation import recorded_turns
from ces_mcp.domain.results.result import Result, Turn
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.errors import is_gone
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.conversations import read_conversation
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.snapshot import TIMES_OF_TURNS, WORDS_OF_TURNS
from ces_mcp.sources.source import RESULT_FIELDS, Source

MAX_PER_RESULT = 10
MAX_VOICE_TURNS = 100


async def whole_result(
    source: Source, name: str, context: Context, item: Json | None = None, turns: list[Turn] | None = None
) -> Result:
    """Returns a result with its failed turns filled in from the conversation, where it needs that.

    `turns` are those of a scenario's conversation, if it has been read already.
    """
    item = item or await source.get(names.RESULT, name, RESULT_FIELDS)
    wire = parse(ces.EvaluationResult, item | {"name": name})
    evaluation = context.evaluation(evaluation_id_of(name))
    result = read_result(wire, evaluation, context.index)
    recorded = dict(enumerate(turns, 1)) if turns else await _recorded(source, result)
    return read_result(wire, evaluation, context.index, recorded) if recorded else result


async def _recorded(source: Source, result: Result) -> dict[int, Turn]:
    async def read(conversation: str) -> list[Turn]:
        return await source.optional(Extra.CONVERSATION, _turns(source, conversation, WORDS_OF_TURNS)) or []

    if result.scenario:
        conversation = result.scenario.whole.conversation
        return (
            dict(enumerate(await read(conversation), 1))
            if conversation and result.verdict in ("fail", "error")
            else {}
        )
    numbers = numbers_by_conversation(result)
    unclear = unclear_turns(result, examine(result)[0])
    needed = [name for name, own in numbers.items() if unclear.intersection(own)][:MAX_PER_RESULT]
    found: dict[int, Turn] = {}
    for name, turns in zip(needed, await asyncio.gather(*map(read, needed)), strict=True):
        found.update(_own_turns(numbers[name], turns))
    return found


async def traced_turns(source: Source, golden: Result, numbers: Set[int]) -> dict[int, Turn]:
    """Those turns as they were recorded, with the calls that only spans show. Recordings do not last for ever."""
    found: dict[int, Turn] = {}
    own = {
        name: held for name, held in numbers_by_conversation(golden).items() if not numbers.isdisjoint(held)
    }

    async def read(name: str) -> None:
        conversation = await read_conversation(source, source.conversation_name(name))
        found.update(_own_turns(own[name], conversation.turns))

    for error in (await for_each(own, read)).values():
        if not is_gone(error):
            source.reader.note_gap(Extra.CONVERSATION, error)
    return found


class Timed(NamedTuple):
    results: RunResults
    worded: dict[str, list[Turn]]
    """By result, the turns of each sampled scenario whose words were asked for, which cost no further read."""


async def time_turns(source: Source, results: RunResults, with_words: Collection[str] = ()) -> Timed:
    """Adds `scenario_turns` and `voice_turns`, which only conversations tell, for a sample spread over the run."""
    memory, by_voice = source.reader.memory, results.run.setup.is_voice
    worded: dict[str, list[Turn]] = {}
    scenarios: dict[str, tuple[TurnTime, ...]] = {}
    spoken: dict[str, tuple[TurnTime, ...]] = {}

    async def read(digest: Digest) -> list[Turn]:
        if not digest.conversation:
            return await _spoken_turns(source, digest, results.context)
        if digest.name in with_words:
            worded[digest.name] = await _turns(
                source, digest.conversation, f"{WORDS_OF_TURNS},{TIMES_OF_TURNS}", by_voice=by_voice
            )
            return worded[digest.name]
        return await _turns(source, digest.conversation, TIMES_OF_TURNS, by_voice=by_voice)

    async def time(digest: Digest) -> None:
        key = f"turn times {digest.name}"
        times: tuple[TurnTime, ...] | None = memory.cached(key)
        if times is None:
            times = tuple(TurnTime(t.number, t.seconds) for t in await read(digest) if t.seconds is not None)
            memory.remember(key, times, 1000 + 150 * len(times))
        if times:
            (scenarios if digest.conversation else spoken)[digest.name] = times

    goldens = results.goldens if by_voice else []
    # A stable replay has a conversation for each turn.
    most = ceil(MAX_VOICE_TURNS * len(goldens) / max(sum(len(each.turn_times) for each in goldens), 1))
    sample = {each.name: each for each in (*to_time(results.scenarios), *spread(goldens, most))}
    failures = await for_each(sample, lambda name: time(sample[name]))
    if error := next((error for error in failures.values() if not is_gone(error)), None):
        source.reader.note_gap(Extra.TURN_TIMES, error)
    timed = replace(results, scenario_turns=scenarios, voice_turns=spoken, timing_failed=error is not None)
    return Timed(timed, worded)


async def _spoken_turns(source: Source, digest: Digest, context: Context) -> list[Turn]:
    wire = parse(ces.EvaluationResult, await source.get(names.RESULT, digest.name, RESULT_FIELDS))
    found = []
    for name, numbers in numbers_by_conversation(read_result(wire, None, context.index)).items():
        turns = await _turns(source, name, TIMES_OF_TURNS, by_voice=True)
        found += [replace(turn, number=number) for number, turn in _own_turns(numbers, turns)]
    return found


def numbers_by_conversation(golden: Result) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for turn in golden.turns:
        if turn.conversation:
            numbers.setdefault(turn.conversation, []).append(turn.number)
    return numbers


def _own_turns(numbers: list[int], turns: Sequence[Turn]) -> Iterator[tuple[int, Turn]]:
    """A stable replay has a conversation for each turn, which may begin with the turns before it."""
    return zip(numbers, turns[-len(numbers) :], strict=False)


async def _turns(source: Source, conversation: str, fields: str, *, by_voice: bool = False) -> list[Turn]:
    name = source.conversation_name(conversation)
    item = source.read_ahead.get(name) or await source.get(names.CONVERSATION, name, f"turns({fields})")
    return recorded_turns(
        parse(ces.Conversation, item), await source.lookup.names_in_results(), by_voice=by_voice
    )
