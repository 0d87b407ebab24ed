"""Reading what the tools answered where evaluations failed, for as many as the read budget allows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, zip_longest

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.scene import Scene, with_outages_spread
from ces_mcp.analysis.runs.lineage import Lineage
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.result_reading import read_result
from ces_mcp.errors import is_gone
from ces_mcp.models import ces
from ces_mcp.sources.conversations import read_conversation
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.results import SMALL_RUN
from ces_mcp.sources.source import RESULT_FIELDS, Source

MOST_READ, MOST_READ_OF_A_SAMPLE = 40, 8
MOST_READ_OF_THE_BASELINE = 4


async def read_scenes(source: Source, lineage: Lineage, past_source: Source) -> dict[str, Scene]:
    """By the id of each failing evaluation. Past the budget, a scene holds only what its result does."""
    results = lineage.results
    failures = {
        id_: results.typical_failure(id_) for id_, tally in sorted(results.tallies.items()) if tally.failed
    }
    examples = {id_: digest for id_, digest in failures.items() if digest and digest.scene}
    scenes = {id_: digest.scene for id_, digest in examples.items() if digest.scene}
    most = MOST_READ_OF_A_SAMPLE if len(results.run.results) > SMALL_RUN else MOST_READ

    async def read(id_: str) -> None:
        scenes[id_] = await _recorded(source, scenes[id_])

    for error in (await for_each(_in_turn(scenes)[:most], read)).values():
        if not is_gone(error):
            source.reader.note_gap(Extra.TOOL_RESPONSES, error)
    await _drop_old_errors(scenes, examples, lineage, past_source)
    return with_outages_spread(scenes)


def _in_turn(scenes: Mapping[str, Scene]) -> list[str]:
    """One of each set of tools, then another of each, so that no backend goes unheard. The widest come first."""
    alike = defaultdict(list)
    for id_, scene in scenes.items():
        if scene.conversation:
            alike[frozenset(tool.label for tool in scene.tools)].append(id_)
    # A faked call, or one that a callback makes, may show in nothing but the conversation.
    quiet = alike.pop(frozenset(), [])
    rounds = zip_longest(*sorted(alike.values(), key=len, reverse=True))
    return [*filter(None, chain.from_iterable(rounds)), *quiet]


async def _recorded(source: Source, scene: Scene) -> Scene:
    name = source.conversation_name(scene.conversation)
    return scene.as_recorded((await read_conversation(source, name, keep=True)).turns)


async def _drop_old_errors(
    scenes: dict[str, Scene], examples: Mapping[str, Digest], lineage: Lineage, source: Source
) -> None:
    """A test may be about an error, such as an unknown order. One that it also met when it passed is no cause."""
    baseline, match = lineage.baseline, lineage.match
    if not (baseline and match):
        return
    passes = {
        after: digest
        for before, after in match.pairs
        for digest in baseline.by_evaluation.get(before, ())
        if digest.verdict == "pass" and after in scenes and scenes[after].errors
    }
    spread = Counter(scenes[id_].errors[0].tool.label for id_ in passes)

    async def read(id_: str) -> None:
        wire = parse(ces.EvaluationResult, await source.get(names.RESULT, passes[id_].name, RESULT_FIELDS))
        then = await _recorded(source, Scene.of(read_result(wire), examples[id_].findings))
        old = {(error.tool.label, error.is_outage) for error in then.errors}
        new = tuple(error for error in scenes[id_].errors if (error.tool.label, error.is_outage) not in old)
        scenes[id_] = replace(scenes[id_], errors=new)

    rarest_first = sorted(passes, key=lambda id_: (spread[scenes[id_].errors[0].tool.label], id_))
    await for_each(rarest_first[:MOST_READ_OF_THE_BASELINE], read)
