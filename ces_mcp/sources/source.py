"""One app's evaluations, wherever they are kept."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Iterable
from contextlib import aclosing
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.api.replies import parse
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.index import TOOL_KINDS, AppIndex
from ces_mcp.domain.runs.run import Run, retried_by, stands_alone
from ces_mcp.errors import CesMcpError, is_gone
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.shape import fields_of
from ces_mcp.names import Kind
from ces_mcp.sources.changelog import Changelog
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.timeline import Timeline

if TYPE_CHECKING:
    from ces_mcp.sources.runs.results import RunReading
    from ces_mcp.sources.session import Session
    from ces_mcp.sources.snapshot_file import SnapshotWriter

RUNS_A_PAGE = 20
MAX_RUNS_SEARCHED = 200
RESULT_FIELDS = ",".join(name for name in fields_of(ces.EvaluationResult) if name != "rootSpan")
EVALUATION_FIELDS = (
    "name,displayName,description,tags,createTime,updateTime,lastUpdatedBy,evaluationDatasets,invalid,"
    "evaluationMetricsThresholdOverride,evaluationMetricsConfigOverride,scenario,golden(evaluationExpectations,"
    "turns(steps,hallucinationMetricBehaviorOverride,turnLevelMetricsThresholdsOverride))"
)
_APP_FIELDS = "name,rootAgent,updateTime,evaluationSettings,evaluationMetricsThresholds"
_HEAVY = ("evaluationResults", "latencyReport", "optimizationConfig")
_RUN_FIELDS = ",".join(name for name in fields_of(ces.EvaluationRun) if name not in _HEAVY)
_INDEX_FIELDS = {
    names.AGENT: "name,displayName,tools,toolsets,childAgents,transferRules(childAgent,direction)",
    names.TOOL: "name,displayName,agentTool(agent)",
    names.EXPECTATION: "name,displayName,llmCriteria,createTime,updateTime",
    names.GUARDRAIL: "name,displayName,enabled,action(respondImmediately)",
}
_NAMED_IN_RESULTS = (names.TOOL, names.TOOLSET, names.AGENT, names.EXPECTATION)


class Source(ABC):
    """A new kind of source gives `_get` and `_items`. It lives for one question, and reads a list only once."""

    origin = ""
    """Where the data came from, unless from Google."""
    is_saved = False
    """Whether it holds the app as it was when a run was saved, and not as it is now."""
    saved_redacted = False
    few = 5
    """Up to this many evaluations are read one by one; an app can have ten pages of them."""

    def __init__(self, session: "Session", app: str) -> None:
        self.session = session
        self.app = app
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.changelog = Changelog(self)
        self.timeline = Timeline(self)
        self._settings: ces.App | None = None
        self.recorder: SnapshotWriter | None = None
        self._index = AppIndex(self.app)
        self._named: AppIndex | None = None
        self._listed: dict[str, Evaluation] | None = None
        self._unlistable = False
        self._singly: dict[str, Evaluation | None] = {}

    def recording(self, recorder: "SnapshotWriter") -> Self:
        """Returns a copy that has read nothing yet, and gives the recorder all that it reads."""
        fresh = copy(self)
        fresh._start_afresh()
        fresh.recorder = recorder
        return fresh

    @abstractmethod
    async def _get(self, kind: Kind, name: str, fields: str) -> Json:
        """Raises an error that `is_gone` if there is no such resource."""

    @abstractmethod
    def _items(
        self, kind: Kind, parent: str, only: str, hints: dict[str, Any]
    ) -> AsyncGenerator[Json, None]: ...

    @property
    def is_cached(self) -> bool:
        """Whether what is read may be kept for the next question, and taken from the last."""
        return False

    def holds_edits(self, after: str, until: str) -> bool:
        """Whether the source has every edit to the app between those times."""
        return True

    async def read_ahead(self, run: Run) -> None:  # noqa: B027
        """Fetches failures that a sample of the run will need, where waiting for them later would be slower."""

    async def prefetch(self, reading: "RunReading") -> None:  # noqa: B027
        """Offers the reading results in bulk, where the source has a cheaper way than one at a time."""

    async def prefetch_repeats(self, reading: "RunReading", evaluation_id: str) -> None:  # noqa: B027
        """Does the same for the repeats of one evaluation."""

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        """`fields` is a field mask, which a source may ignore."""
        names.check(name, kind)
        if self.recorder and (stored := self.recorder.stored(name)) is not None:
            return stored
        # A snapshot keeps results as Google sent them.
        resource = await self._get(kind, name, "" if self.recorder and kind is names.RESULT else fields)
        if self.recorder:
            self.recorder.add(name, resource)
        return resource

    async def items(
        self, kind: Kind, only: str = "", *, parent: str = "", **hints: Any
    ) -> AsyncGenerator[Json, None]:
        """Yields a collection. `hints` are Google's list parameters: any filter must be checked again."""
        collection = collection_of(kind, parent)
        # A filter that Google refuses takes nothing from what an earlier reading of the list gave.
        stays_known = "filter" in hints and self.recorder and collection in self.recorder.collections
        if self.recorder:
            self.recorder.collections.add(collection)
        try:
            async with aclosing(self._items(kind, parent or self.app, only, hints)) as listed:
                async for item in listed:
                    if self.recorder:
                        self.recorder.add(str(item.get("name")), item)
                    yield item
        except (CesMcpError, asyncio.CancelledError):
            if self.recorder and not stays_known:
                self.recorder.collections.discard(collection)
            raise

    async def index(self, *kinds: Kind) -> AppIndex:
        """Returns the app's index, with at least these kinds in it."""
        for kind in kinds:
            if not self._index.knows(kind):
                only = _INDEX_FIELDS.get(kind, "name,displayName")
                self._index.add(kind, [item async for item in self.items(kind, only)])
        return self._index

    async def try_index(self, kind: Kind, what: str) -> None:
        """Adds the kind to the index, or warns that `what` could not be read."""
        await self.session.optional(what, self.index(kind))

    async def tool_index(self) -> AppIndex:
        """Returns the index with every tool that a golden can name, even one in a toolset that is taken whole."""
        index = await self.index(*TOOL_KINDS)
        await self.list_toolset_tools(index.open_toolsets)
        agents = index.resources(names.AGENT).values()
        taken = {names.id_of(str(tool)) for agent in agents for tool in agent.get("tools", ())}
        index.built_in_tools += sorted(taken.difference(index.resources(names.TOOL), index.built_in_tools))
        return index

    async def list_toolset_tools(self, toolsets: Iterable[str]) -> None:
        """Adds the tools of these toolsets, given by id, to the index. One that cannot be listed draws a warning."""

        async def add(id_: str) -> None:
            tools = self.items(names.TOOLSET_TOOL, "name", parent=f"{self.app}/toolsets/{id_}")
            ids = [names.id_of(str(tool.get("name"))) async for tool in tools]
            self._index.add_operations(id_, ids, are_all=True)

        # To list an MCP toolset, Google asks its server, which may be slow or down.
        what = "a toolset's tools, so only those that agents name are counted"
        unlisted = sorted(set(toolsets) - self._index.closed_toolsets)
        await for_each(unlisted, lambda id_: self.session.optional(what, add(id_)))

    async def names_in_results(self) -> AppIndex:
        """Results name tools and agents by ids, which are often UUIDs. An analysis can do without the names."""
        if self._named is None:
            await asyncio.gather(
                *(self.try_index(kind, f"the names of the app's {kind.label}s") for kind in _NAMED_IN_RESULTS)
            )
            self._named = self._index
            if self.is_cached and all(map(self._index.knows, _NAMED_IN_RESULTS)):
                lists = {kind: list(self._index.resources(kind).values()) for kind in _NAMED_IN_RESULTS}
                self.session.api.remember(self._names_key, AppIndex(self.app, lists), 6 * len(str(lists)))
        return self._named

    def recall_names(self) -> None:
        """Takes the names that an earlier call read. That will do for showing them, but not for judging by them."""
        if self.is_cached:
            self._named = self._named or self.session.api.cached(self._names_key)

    @property
    def _names_key(self) -> str:
        return f"names in {self.app}"

    async def is_named(self, app: str) -> bool:
        """Whether that is this app. Only Google's own name for it can show that a number is its project's."""
        if app == self.app or not names.same(app, self.app):
            return app == self.app
        return (await self.app_settings()).name == app

    async def app_settings(self) -> ces.App:
        if self._settings is None:
            self._settings = parse(ces.App, await self.get(names.APP, self.app, _APP_FIELDS))
        return self._settings

    async def run(self, name: str) -> Run:
        wire = parse(ces.EvaluationRun, await self.get(names.RUN, name))
        return await self.timeline.with_setup(Run.of(wire.model_copy(update={"name": name}), self.app))

    async def runs(
        self, most: float = MAX_RUNS_SEARCHED, page_size: int = RUNS_A_PAGE
    ) -> AsyncGenerator[Run, None]:
        """Yields the `most` newest, without their lists of results, and without the trials of bisections.

        A gate's retry counts in the run that it retried.
        """
        retries: dict[str, list[Run]] = {}
        async with aclosing(
            self.items(names.RUN, _RUN_FIELDS, orderBy="create_time", pageSize=page_size)
        ) as listed:
            async for item in listed:
                run = Run.of(parse(ces.EvaluationRun, item), self.app)
                if retried := retried_by(run.display_name):
                    retries.setdefault(retried, []).append(run)
                elif stands_alone(run.display_name):
                    own = retries.pop(names.id_of(run.name), None)
                    yield await self.timeline.with_setup(run.with_retries(own) if own else run)
                    if (most := most - 1) <= 0:
                        return

    async def evaluations(self, ids: Collection[str] = ()) -> dict[str, Evaluation] | None:
        """By id, as they are now: at least those of `ids` that exist, or all. None if they cannot be read."""

        async def one_by_one() -> dict[str, Evaluation]:
            for id_ in sorted(set(ids) - self._singly.keys()):
                try:
                    self._singly[id_] = _evaluation(
                        await self.get(names.EVALUATION, f"{self.app}/evaluations/{id_}", EVALUATION_FIELDS)
                    )
                except CesMcpError as error:
                    if not is_gone(error):
                        raise
                    self._singly[id_] = None
            return {id_: found for id_, found in self._singly.items() if found}

        what = "the evaluations, so they are shown by id"
        if self._listed is None and not self._unlistable:
            if 0 < len(ids) <= self.few:
                return await self.session.optional(what, one_by_one())
            self._unlistable = await self.session.optional(what, self.all_evaluations()) is None
        return self._listed

    async def all_evaluations(self) -> dict[str, Evaluation]:
        """By id, for a question that cannot do without them."""
        if self._listed is None:
            listed = [_evaluation(item) async for item in self.items(names.EVALUATION, EVALUATION_FIELDS)]
            self._listed = {evaluation.id: evaluation for evaluation in listed}
        return self._listed

    async def context(
        self, ids: Collection[str], *, also: Collection[str] = (), with_names: bool = True
    ) -> Context:
        """What results of these evaluations need to be understood. Whatever fails is a warning.

        It can `also` tell whether some other evaluations exist.
        """
        reading = self.evaluations({*ids, *also} if ids else ())
        if with_names:
            index, evaluations = await asyncio.gather(self.names_in_results(), reading)
        else:
            index, evaluations = self._index, await reading
        labels = {id_: evaluation.display_name for id_, evaluation in (evaluations or {}).items()}
        if evaluations is not None:
            labels |= await self.changelog.former_names(set(ids) - labels.keys())
        return Context(index, evaluations, labels, self.saved_redacted)


def collection_of(kind: Kind, parent: str) -> str:
    """How a snapshot names a list that it holds. Each toolset's tools are a list of their own."""
    return f"{names.in_app(parent)}/tools" if kind is names.TOOLSET_TOOL else kind.collection


def _evaluation(item: Json) -> Evaluation:
    return Evaluation.of(parse(ces.Evaluation, item))
