"""Which tests to run and with which set-up, as the gate and a comparison are told."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.domain.definitions.references import PERSONA
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.runs.setup import REAL, Setup
from ces_mcp.models.base import Json
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.writes.reruns import NAME_THE_TOOLS, Channel, ToolCalls, like, run_config
from ces_mcp.writes.running import check_tags

COSTS = "which uses quota and may call the agent's real tools,"


class Selection(NamedTuple):
    dataset: str = ""
    evaluations: Sequence[str] = ()
    tags: Sequence[str] = ()
    run_count: int | None = None
    channel: Channel | None = None
    tool_calls: ToolCalls | None = None
    personas: Sequence[str] = ()

    @property
    def names_tests(self) -> bool:
        return bool(self.dataset or self.evaluations or self.tags)

    @property
    def names_a_setup(self) -> bool:
        return bool(self.channel or self.tool_calls or self.personas)

    @property
    def is_mixed(self) -> bool:
        """Google runs either a dataset or some evaluations."""
        return bool(self.dataset and (self.evaluations or self.tags))

    @property
    def tests(self) -> Json:
        """Its part of a request, but for the tags."""
        return {"evaluationDataset": self.dataset, "evaluations": list(self.evaluations)}

    async def settings(self, source: Source) -> Json:
        """The rest of the request."""
        repeats = {"taskCount": self.run_count} if self.run_count else {}
        return {
            "runCount": self.run_count,
            "config": run_config(self.channel, self.tool_calls),
            "personaRunConfigs": [{"persona": name} | repeats for name in await self._personas(source)],
        }

    async def labels(self, source: Source) -> set[str] | None:
        """The display names of the tests that it names, if it names any."""
        if not self.names_tests:
            return None
        evaluations = await source.all_evaluations()
        held = [{"name": id_, "displayName": each.display_name} for id_, each in evaluations.items()]
        index = AppIndex(source.app, {names.EVALUATION: held})
        chosen = [
            index.find(names.EVALUATION, text) for text in index.rejoined(names.EVALUATION, self.evaluations)
        ]
        check_tags(self.tags, {tag for each in evaluations.values() for tag in each.tags})
        chosen += [id_ for id_, each in evaluations.items() if not set(each.tags).isdisjoint(self.tags)]
        if self.dataset:
            dataset = (await source.lookup.index(names.DATASET)).find(names.DATASET, self.dataset)
            chosen += await members(source, {"evaluationDataset": dataset})
        return {
            evaluations[id_].display_name or id_ for id_ in map(names.id_of, chosen) if id_ in evaluations
        }

    async def _personas(self, source: Source) -> list[str]:
        if not self.personas:
            return []
        app = await source.get(names.APP, source.app, "evaluationPersonas")
        index = AppIndex(source.app, {PERSONA: app.get("evaluationPersonas") or ()})
        return list(
            dict.fromkeys(index.find(PERSONA, text) for text in index.rejoined(PERSONA, self.personas))
        )


async def in_setup_of(baseline: OpenRun, source: Source, request: Json) -> Json:
    """Only runs with one set-up are compared. The number of repeats is no part of it."""
    run, asked = baseline.run, request.get("config", {})
    # That somebody once asked for real tools is no reason to overrule today's default, with other tests perhaps.
    config = {key: value for key, value in run.settings.get("config", {}).items() if value != REAL}
    settings = {key: value for key, value in run.settings.items() if key != "runCount"} | {"config": config}
    inherited = await like(
        OpenRun(baseline.source, replace(run, settings=settings)), source, request, NAME_THE_TOOLS
    )
    if not (taken := run.setup.given(inherited.get("config", {}))).matches(Setup().given(asked)):
        source.journal.tell(f"Taking the set-up of {run.title}: {taken}.")
    return {key: value for key, value in inherited.items() if value}


async def members(source: Source, request: Json) -> list[str]:
    """The names of the evaluations that a checked request would run."""
    dataset = request.get("evaluationDataset")
    holder = await source.get(names.DATASET, dataset, "evaluations") if dataset else request
    return list(holder.get("evaluations") or ())
