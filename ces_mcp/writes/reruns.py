"""Giving a new run the set-up of an earlier one. Real tools book tables and move money, so fake ones stay fake."""

from collections.abc import Collection
from typing import Literal

from ces_mcp import names
from ces_mcp.analysis.runs.sampling import spread
from ces_mcp.api.replies import parse
from ces_mcp.domain.results.spans import SpanTree
from ces_mcp.domain.runs.run import Run, evaluation_id_of
from ces_mcp.domain.runs.setup import FAKE, REAL, TOOL_CALLS, Tools
from ces_mcp.errors import ArgumentError
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source

AFRESH: Json = {"evaluationRunCachingSettings": {"runCachingMode": "FORCE_RUN"}}
"""An app may copy earlier results in place of running, which would prove nothing."""
NAME_THE_TOOLS = "Give --tool-calls real or fake."
_RESULTS_SEARCHED = 10


Channel = Literal["text", "audio"]
ToolCalls = Literal["real", "fake"]


def run_config(channel: Channel | None, tool_calls: ToolCalls | None) -> Json:
    """A request's `config`, from the words of --channel and --tool-calls."""
    given = {"evaluationChannel": channel, TOOL_CALLS: tool_calls}
    return {key: word.upper() for key, word in given.items() if word}


async def like(earlier: OpenRun, app: Source, request: Json, option: str) -> Json:
    """The request to `app`, with the earlier run's settings wherever it gives none.

    It is refused if that would risk real tools. `option` is how the caller can then name the behaviour.
    """
    run, settings = earlier.run, dict(earlier.run.settings)
    if personas := settings.get("personaRunConfigs"):
        repeats = {"taskCount": request["runCount"]} if request.get("runCount") else {}
        settings["personaRunConfigs"] = [
            each | {"persona": f"{app.app}/{names.in_app(each.get('persona', ''))}"} | repeats
            for each in personas
        ]
    config = settings.get("config", {}) | _specified(request.get("config", {}))
    if TOOL_CALLS not in config:
        config |= _tools_like(run, await app.timeline.default_tools(), option)
    return settings | _specified(request) | ({"config": config} if config or "config" in request else {})


def _tools_like(run: Run, usual: Tools | None, option: str) -> Json:
    """The `config` that repeats the tools of a run. It never asks for real ones: only the app's default gives those."""
    then = run.setup.tool_call_behaviour
    if not run.is_setup_known:
        why = f"Whether {run.title} had real or fake tools cannot be told"
    elif REAL not in then:
        # To name a behaviour would overrule the app's default for the other kind of test.
        return {} if usual and REAL in usual and then.agree_with(usual) else {TOOL_CALLS: FAKE}
    elif then.agree_with(usual or Tools()):
        return {}
    else:
        why = f"The tools of {run.title} were {then}, and the app's default is {usual or 'not known'}"
    raise ArgumentError(f"{why}, so nothing was started. {option}")


def _specified(fields: Json) -> Json:
    """A model often fills in an enum's first value, which means that it gives none."""
    return {key: value for key, value in fields.items() if value and not str(value).endswith("_UNSPECIFIED")}


async def with_tools_told(earlier: OpenRun, app: Source, first: Collection[str] = ()) -> OpenRun:
    """Makes sure of the tools of a run that named none, before it is repeated in `app`.

    The record of the app's defaults may have gaps, so traces are searched for a fake call too, beginning with
    those of the evaluations `first`. Finding none proves nothing: even a run with fakes fakes only some tools.
    """
    source, run = earlier
    if TOOL_CALLS in run.settings.get("config", {}):
        return earlier
    if await app.is_named(source.app):
        run = await app.timeline.with_setup(run)
    if not (run.is_setup_known and run.setup.has_fakes) and await _shows_fakes(earlier, first):
        run = run.with_tools(Tools.all(FAKE))
    return OpenRun(source, run)


async def _shows_fakes(opened: OpenRun, first: Collection[str]) -> bool:
    source, run = opened
    one_of_each = {evaluation_id_of(name): name for name in run.results}
    chosen = [
        *(one_of_each[id_] for id_ in first if id_ in one_of_each),
        *spread(list(one_of_each.values()), _RESULTS_SEARCHED),
    ]
    roots: list[ces.Span | None] = []

    async def read(name: str) -> None:
        result = parse(ces.EvaluationResult, await source.get(names.RESULT, name))
        roots.append(result.root_span)
        if not result.root_span and (conversation := _telling_conversation(result)):
            path = source.conversation_name(conversation)
            turns = parse(ces.Conversation, await source.get(names.CONVERSATION, path)).turns
            roots.extend(turn.root_span for turn in turns)

    await for_each(list(dict.fromkeys(chosen))[:_RESULTS_SEARCHED], read)
    return any(SpanTree.of(root).has_fakes for root in roots)


def _telling_conversation(result: ces.EvaluationResult) -> str:
    """One in which a tool may have been called."""
    if result.scenario_result:
        return result.scenario_result.conversation
    turns = result.golden_result.turn_replay_results if result.golden_result else ()
    calling = (turn for turn in turns if any(each.observed_tool_call for each in turn.expectation_outcome))
    return next((turn.conversation for turn in calling), "")
