"""An app's side of a suite: its definitions, and the names that they refer to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.definitions.bodies import MODELS, writable_fields
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.signatures import Declared
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.checkout import Checkout
from ces_mcp.jobs.suite.checks import Novelties
from ces_mcp.jobs.suite.sides import Sides, are_alike
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import Repair
from ces_mcp.models.shape import fields_of
from ces_mcp.names import Kind
from ces_mcp.session import Session
from ces_mcp.sources.declarations import SIGNATURE_FIELDS, read_declared
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import Key
from ces_mcp.sources.folder.exported_app import add_operations
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.source import Source

_Bodies = Mapping[Key, Json | None]
_STAMPS = ("name", "etag", "updateTime", "lastUpdatedBy")
_PART_FIELDS = SIGNATURE_FIELDS | {names.AGENT: "name,displayName,toolsets"}


@dataclass
class AppSide:
    held: dict[Kind, list[Json]]
    index: AppIndex
    """It also knows the definitions that only the folder has, under ids that stand in."""

    @classmethod
    async def read(cls, source: Source, suite: Suite) -> "AppSide":
        listed: dict[Kind, list[Json]] = {}

        async def read(kind: Kind) -> None:
            if kind in MODELS:
                listed[kind] = await read_definitions(source, kind)
            else:
                listed[kind] = [item async for item in source.items(kind, _PART_FIELDS[kind])]

        for error in (await for_each((*MODELS, *_PART_FIELDS), read)).values():
            raise error
        index = AppIndex(source.app, {kind: listed[kind] for kind in _PART_FIELDS})
        add_operations(index, listed[names.TOOLSET])
        held = {kind: listed[kind] for kind in MODELS}
        suite.add_to(index, held)
        return cls(held, index)

    @property
    def tools(self) -> dict[str, Json]:
        """The tools and the toolsets, by their paths under the app."""
        held = {kind.collection: self.index.resources(kind) for kind in SIGNATURE_FIELDS}
        return {f"{collection}/{id_}": each for collection, own in held.items() for id_, each in own.items()}

    async def beside(self, session: Session, suite: Suite) -> Sides:
        # Google's own spelling gives an app one record, whether its project is named by id or by number.
        agents = (str(each.get("name")) for each in self.index.resources(names.AGENT).values())
        app = names.ancestor(next(agents, ""), names.APP) or self.index.app
        checkout = await run_sync(Checkout, suite, app, session.workspace.may_use, session.sample_id)
        return await run_sync(Sides, checkout, self.held, self.index)

    def novelties(self, suite: Suite) -> Novelties:
        """A field that we do not know is a slip, unless Google itself has put it in a definition."""
        repair = Repair()
        for kind in {each.kind for each in suite.definitions.values() if each.faults}:
            for resource in self.held[kind]:
                repair.message(MODELS[kind], resource)
        return {problem.novelty for problem in repair.problems}


async def declared_in(source: Source, remote: AppSide | None = None) -> Declared:
    """Only warnings rest on it, so a push can do without."""
    reading = read_declared(source, remote.tools if remote else None)
    return await source.journal.optional("the app's parameters and variables", reading) or Declared()


async def remember(
    session: Session, sides: Sides, *, pushed: _Bodies | None = None, pulled: _Bodies | None = None
) -> None:
    """The work is done by now, and without a new record the next command only takes more care."""
    try:
        await run_sync(sides.remember, pushed or {}, pulled or {})
    except ArgumentError as error:
        session.journal.warn(f"What the folder and the app now agree on was not recorded. {error}")


async def read_schedules(source: Source, index: AppIndex) -> dict[Key, str]:
    """The evaluations and datasets that the app's schedules name, even paused ones, each with its schedule."""
    found: dict[Key, str] = {}
    async for item in source.items(names.SCHEDULE, "name,displayName,request"):
        schedule = parse(ces.ScheduledEvaluationRun, item)
        request = schedule.request or ces.RunEvaluationRequest()
        runs = {names.DATASET: (request.evaluation_dataset,), names.EVALUATION: request.evaluations}
        for kind, listed in runs.items():
            labels = (index.label(f"{kind.collection}/{names.id_of(name)}") for name in listed if name)
            found |= {(kind, label): schedule.display_name or names.id_of(schedule.name) for label in labels}
    return found


async def add_authors(source: Source, sides: Sides, keys: Iterable[Key]) -> None:
    """An expectation does not say who wrote it last, but the changelog may."""
    paths = {names.in_app(sides.held[key]["name"]): key for key in keys}
    for path, entry in (await source.changelog.last_writes("Expectation", paths.keys())).items():
        if are_alike(paths[path], entry.new, sides.in_app[paths[path]]):
            sides.held[paths[path]]["lastUpdatedBy"] = entry.author


async def read_definitions(source: Source, kind: Kind) -> list[Json]:
    """Lists the definitions without their results, under the app's name as the source spells it."""
    fields = [*writable_fields(kind), *(key for key in _STAMPS if key in fields_of(MODELS[kind]))]
    found = []
    async for item in source.items(kind, ",".join(fields)):
        parse(MODELS[kind], item)
        name = names.in_app(item.get("name", ""))
        found.append({key: item[key] for key in fields if key in item} | {"name": f"{source.app}/{name}"})
    return found
