"""One app's runs and evaluations, whichever store holds them."""

import asyncio
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing

from ces_mcp import names
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.api.replies import parse
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.runs.run import Run, retried_by, stands_alone
from ces_mcp.errors import ArgumentError, CesMcpError, is_gone
from ces_mcp.journal import Journal
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.shape import fields_of
from ces_mcp.sources.changelog import Changelog
from ces_mcp.sources.lookup import Lookup
from ces_mcp.sources.reader import AppReader, Memory, Provenance
from ces_mcp.sources.states import States
from ces_mcp.sources.stores import Store
from ces_mcp.sources.timeline import Timeline

RUNS_A_PAGE = 20
MAX_RUNS_SEARCHED = 200
# Up to this many evaluations are read one by one; an app can have ten pages of them.
_FEW_EVALUATIONS = 5
RESULT_FIELDS = ",".join(name for name in fields_of(ces.EvaluationResult) if name != "rootSpan")
EVALUATION_FIELDS = (
    "name,displayName,description,tags,createTime,updateTime,lastUpdatedBy,evaluationDatasets,invalid,"
    "evaluationMetricsThresholdOverride,evaluationMetricsConfigOverride,scenario,golden(evaluationExpectations,"
    "turns(steps,hallucinationMetricBehaviorOverride,turnLevelMetricsThresholdsOverride))"
)
_HEAVY = ("evaluationResults", "latencyReport", "optimizationConfig")
_RUN_FIELDS = ",".join(name for name in fields_of(ces.EvaluationRun) if name not in _HEAVY)


class Source:
    """It lives for one question, and reads a list only once."""

    def __init__(self, reader: AppReader, known: AppIndex | None = None) -> None:
        """`known` has the names that need not be read."""
        self.reader = reader
        self.app, self.journal, self.provenance = reader.app, reader.journal, reader.provenance
        self.get, self.items, self.optional = reader.get, reader.items, reader.optional
        self.lookup = Lookup(reader, known or AppIndex(reader.app))
        self.changelog = Changelog(reader)
        self.states = States(reader, self.changelog)
        self.timeline = Timeline(reader, self.changelog)
        self.read_ahead: dict[str, Json] = {}
        """Results and conversations that were fetched before a reading asked for them, by name."""
        self._listed: dict[str, Evaluation] | None = None
        self._unlistable = False
        self._singly: dict[str, Evaluation | None] = {}

    async def is_named(self, app: str) -> bool:
        """Whether that is this app. Only Google's own name for it can show that a number is its project's."""
        if app == self.app or not names.same(app, self.app):
            return app == self.app
        return (await self.reader.app_settings()).name == app

    def conversation_name(self, given: str) -> str:
        """From its id, or from a name that may spell the project another way."""
        return f"{self.app}/conversations/{names.id_of(given)}"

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

        if self._listed is None and not self._unlistable:
            # In a snapshot, only the list tells an evaluation that was deleted from one that could not be read.
            if 0 < len(ids) <= _FEW_EVALUATIONS and not self.provenance.snapshot:
                return await self.optional(Extra.EVALUATIONS, one_by_one())
            self._unlistable = await self.optional(Extra.EVALUATIONS, self.all_evaluations()) is None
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
            index, evaluations = await asyncio.gather(self.lookup.names_in_results(), reading)
        else:
            index, evaluations = await self.lookup.index(), await reading
        labels = {id_: evaluation.display_name for id_, evaluation in (evaluations or {}).items()}
        if evaluations is not None:
            labels |= await self.changelog.former_names(set(ids) - labels.keys())
        return Context(index, evaluations, labels, self.provenance.saved_redacted)


def _evaluation(item: Json) -> Evaluation:
    return Evaluation.of(parse(ces.Evaluation, item))


class LiveApps:
    """The source of each app as it is now, by the app's full name."""

    def __init__(self, store: Store, journal: Journal, memory: Memory, provenance: Provenance) -> None:
        self.store, self.journal, self.memory, self.provenance = store, journal, memory, provenance
        self._sources: dict[str, Source] = {}

    def __getitem__(self, app: str) -> Source:
        if not app:
            raise ArgumentError("No app is named. Give one with --app (CES_MCP_APP), or use a full name.")
        if app not in self._sources:
            self._sources[app] = Source(
                AppReader(self.store, app, self.journal, self.provenance, self.memory)
            )
        return self._sources[app]
