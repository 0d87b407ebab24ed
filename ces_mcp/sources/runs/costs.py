"""Reading what a sample of turns cost, which only the spans of their conversations tell."""

from itertools import islice

from ces_mcp import names
from ces_mcp.analysis.runs.cost import SAMPLED_TURNS, Cost, SpentTurn, cost_of, sampled
from ces_mcp.analysis.runs.matching import Match
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.result_reading import read_result
from ces_mcp.domain.results.spans import SpanTree
from ces_mcp.domain.results.timings import turn_seconds
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.errors import is_gone
from ces_mcp.models import ces
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.turns import numbers_by_conversation
from ces_mcp.sources.source import RESULT_FIELDS, Source


async def read_cost(match: Match, old_source: Source, new_source: Source) -> Cost | None:
    """None if no test can be compared."""
    pairs = {pair.after: pair for pair in match.unchanged}
    spent = {}

    async def read(id_: str) -> None:
        if before := await spent_on(old_source, match.baseline, pairs[id_].before):
            spent[id_] = before, await spent_on(new_source, match.candidate, id_)

    failures = await new_source.optional(Extra.COST, for_each(sampled(pairs, match.candidate.context), read))
    for error in (failures or {}).values():
        if not is_gone(error):
            new_source.reader.note_gap(Extra.COST, error)
    return cost_of(list(spent.values()), len(pairs)) if pairs else None


async def spent_on(source: Source, results: RunResults, evaluation_id: str) -> list[SpentTurn]:
    """The first turns of the evaluation's first result that is not known to have errored."""
    unjudged = {
        d.name for d in results.by_evaluation.get(evaluation_id, ()) if d.verdict not in ("pass", "fail")
    }
    own = (name for name in results.run.results if evaluation_id_of(name) == evaluation_id)
    if not (name := next((name for name in own if name not in unjudged), "")):
        return []
    memory, key = source.reader.memory, f"cost of {name}"
    turns: list[SpentTurn] | None = memory.cached(key)
    if turns is None:
        turns = [
            SpentTurn(turn_seconds(root, by_voice=results.run.setup.is_voice), SpanTree.of(root).tokens)
            for root in await _first_roots(source, name, results)
        ]
        memory.remember(key, turns, 1500)
    return turns


async def _first_roots(source: Source, name: str, results: RunResults) -> list[ces.Span | None]:
    async def roots_of(conversation: str) -> list[ces.Span | None]:
        item = await source.get(names.CONVERSATION, source.conversation_name(conversation), "turns(rootSpan)")
        return [turn.root_span for turn in parse(ces.Conversation, item).turns]

    wire = parse(ces.EvaluationResult, await source.get(names.RESULT, name, RESULT_FIELDS))
    result = read_result(wire, None, results.context.index)
    if result.scenario and (conversation := result.scenario.whole.conversation):
        return (await roots_of(conversation))[:SAMPLED_TURNS]
    found = []
    for conversation, numbers in islice(numbers_by_conversation(result).items(), SAMPLED_TURNS):
        # A stable replay's conversation may begin with the turns before its own.
        found += (await roots_of(conversation))[-len(numbers) :]
    return found[:SAMPLED_TURNS]
