"""A run, without its results: some tests, on one state of the app, with one set-up."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add, sub
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.domain.judges import failure_in, specified
from ces_mcp.domain.runs.setup import REAL, Setup, Tools, set_of
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.wording import MAX_LABEL, clip

FINISHED = ("COMPLETED", "ERROR", "CANCELLED")
TRIAL = "Bisect:"
"""How the display name of a bisection's run begins. Such a run says nothing of the app as it is now."""
FOR_COMPARISON = "For a comparison: "
"""How the display name of a run that `compare` started begins."""
_SETTINGS = {"config", "golden_run_method", "persona_run_configs", "run_count"}
# Google has no field that ties a run to another, so the display name does.
_RETRY = re.compile(r"Retry \d+ of run ((?:\S|(?<=\[email) |(?<=\[number) )+)")


class Tally(NamedTuple):
    """One evaluation's results in one run."""

    passed: int = 0
    failed: int = 0
    errored: int = 0

    @property
    def judged(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float:
        return self.passed / self.judged

    @property
    def is_clean(self) -> bool:
        """Whether none failed or errored."""
        return not (self.failed or self.errored)

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(map(add, self, other))

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> "Tally":
        return reduce(cls.plus, tallies, cls())

    def minus(self, other: "Tally") -> "Tally":
        return Tally._make(map(sub, self, other))

    def __str__(self) -> str:
        return f"{self.passed}/{self.judged}"


class RunCounts(NamedTuple):
    """Google's own counts of a run's results."""

    total: int = 0
    completed: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0
    cancelled: int = 0

    @classmethod
    def of(cls, own: ces.EvaluationRunProgress | None) -> "RunCounts":
        if own is None:
            return cls()
        counts = (own.total_count, own.completed_count, own.passed_count, own.failed_count, own.error_count)
        return cls._make(count or 0 for count in (*counts, own.cancelled_count))


class AppState(NamedTuple):
    """The app as a run saw it."""

    since: float = 0
    """When the app was so, which for a saved version can be long before the run."""
    id: str = ""
    """The same for runs between which the app is known not to have changed."""


class Pool(NamedTuple):
    """Some runs of one state and set-up, taken as one. Of each evaluation it lists the newest results."""

    title: str
    runs: tuple[str, ...]
    """Their names, newest first."""
    left_out: int
    """How many more of the state's runs in that set-up count for no evaluation."""
    older: Mapping[str, Tally]
    """The part of the counts whose results it does not list, by evaluation id."""
    started: Mapping[str, float]
    """When each evaluation's newest run began."""


@dataclass(frozen=True)
class Run:
    name: str
    state: str = ""
    display_name: str = ""
    create_time: str = ""
    initiated_by: str = ""
    error: str = ""
    version: str = "draft"
    """As it is shown."""
    version_id: str = ""
    """Empty for a run of the draft."""
    changelog_id: str = ""
    changelog_time: str = ""
    """Of the newest entry when a run of the draft began."""
    shared_state: AppState | None = None
    """Set once it has been placed among other runs."""
    dataset_id: str = ""
    is_scheduled: bool = False
    setup: Setup = field(default_factory=Setup)
    is_setup_known: bool = True
    """False if its tools are a guess: it names no behaviour, and the app's default of the time is not known."""
    settings: Json = field(default_factory=dict)
    """The fields of a request that would run it again in the same way."""
    progress: RunCounts = field(default_factory=RunCounts)
    tallies: dict[str, Tally] = field(default_factory=dict)
    """Google's own counts, by evaluation id."""
    retried: dict[str, Tally] = field(default_factory=dict)
    """The part of `tallies` that came from a gate's retries."""
    pool: Pool | None = None
    """Set if it stands for all the runs of its state."""
    requested: tuple[str, ...] = ()
    """The ids of the evaluations that it was started with, unless it was with a dataset."""
    results: tuple[str, ...] = ()
    """Their names. A run from a list has none."""

    @classmethod
    def of(cls, wire: ces.EvaluationRun, app: str) -> "Run":
        """Names are put under `app`, since --allow-project may know only that spelling of the project."""
        config = wire.config or ces.EvaluationConfig()
        personas = set_of(each.persona for each in wire.persona_run_configs)
        behaviour = specified(config.tool_call_behaviour)
        kinds = Tools(*(REAL if wire.evaluation_type != other else "" for other in ("SCENARIO", "GOLDEN")))
        tools = kinds.taken_from(Tools.all(behaviour or REAL))
        given = (specified(wire.golden_run_method), specified(config.evaluation_channel), tools, personas)
        settings = wire.model_dump(mode="json", by_alias=True, exclude_defaults=True, include=_SETTINGS)
        return cls(
            name=f"{app}/{names.RUN.collection}/{names.id_of(wire.name)}",
            state=wire.state,
            display_name=clip(wire.display_name, MAX_LABEL),
            create_time=wire.create_time,
            initiated_by=wire.initiated_by,
            error=str(failure_in(wire.error_info, wire.error) or ""),
            version=version_label(wire),
            version_id=names.id_of(wire.app_version),
            changelog_id=names.id_of(wire.changelog),
            changelog_time=wire.changelog_create_time,
            dataset_id=names.id_of(wire.evaluation_dataset),
            is_scheduled=bool(wire.scheduled_evaluation_run),
            is_setup_known=bool(behaviour),
            setup=Setup._make(own or usual for own, usual in zip(given, Setup(), strict=True)),
            settings={key: value for key, value in settings.items() if value and specified(str(value))},
            progress=RunCounts.of(wire.progress),
            tallies={
                names.id_of(name): Tally._make(
                    max(count or 0, 0) for count in (own.passed_count, own.failed_count, own.error_count)
                )
                for name, own in (wire.evaluation_run_summaries or {}).items()
            },
            requested=tuple(map(names.id_of, wire.evaluations)),
            results=tuple(dict.fromkeys(f"{app}/{names.in_app(name)}" for name in wire.evaluation_results)),
        )

    @property
    def app(self) -> str:
        return names.parent_of(self.name)

    @property
    def title(self) -> str:
        return self.pool.title if self.pool else self.display_name or names.id_of(self.name)

    @property
    def started(self) -> float:
        """A sort key."""
        return chronological(self.create_time)

    def started_for(self, evaluation_id: str) -> float:
        return self.pool.started.get(evaluation_id, self.started) if self.pool else self.started

    @property
    def members(self) -> tuple[str, ...]:
        """The names of the runs that it stands for."""
        return self.pool.runs if self.pool else (self.name,)

    def unlisted(self, evaluation_id: str) -> Tally:
        """The part of an evaluation's counts that is not of `results`."""
        older = self.pool.older.get(evaluation_id, Tally()) if self.pool else Tally()
        return older.plus(self.retried.get(evaluation_id, Tally()))

    def listed(self, evaluation_id: str) -> Tally:
        return self.tallies[evaluation_id].minus(self.unlisted(evaluation_id))

    def only(self, ids: Collection[str]) -> "Run":
        """As if it had been of these evaluations alone."""
        results = tuple(name for name in self.results if evaluation_id_of(name) in ids)
        tallies = {id_: tally for id_, tally in self.tallies.items() if id_ in ids}
        passed, failed, errored = Tally.sum(map(self.listed, tallies))
        return replace(
            self,
            tallies=tallies,
            requested=tuple(id_ for id_ in self.requested if id_ in ids),
            results=results,
            progress=RunCounts(len(results), passed + failed, passed, failed, errored),
        )

    @property
    def draft_time(self) -> str:
        """For a run of the draft, when the app was as the run saw it."""
        return self.changelog_time or self.create_time

    @property
    def own_state(self) -> AppState:
        """As far as the run alone tells."""
        return AppState(chronological(self.draft_time), self.version_id or self.changelog_id or self.name)

    @property
    def app_state(self) -> AppState:
        return self.shared_state or self.own_state

    @property
    def place(self) -> tuple[float, float]:
        """A sort key: in the order of the app's states, and within one state by the clock."""
        return self.app_state.since, self.started

    @property
    def is_ad_hoc(self) -> bool:
        """Whether someone picked its tests, so that it may be a small part of the suite."""
        return not (self.dataset_id or self.is_scheduled)

    def is_narrower_than(self, tests: int) -> bool:
        return self.is_ad_hoc and 2 * len(self.evaluation_ids) < tests

    @property
    def finished(self) -> bool:
        return self.state in FINISHED

    @property
    def completed_with_a_verdict(self) -> bool:
        own = self.progress
        return self.state == "COMPLETED" and bool(own.passed or own.failed or not own.total)

    @property
    def evaluation_ids(self) -> set[str]:
        return {*self.tallies, *self.requested, *map(evaluation_id_of, self.results)}

    def with_tools(self, tools: Tools, *, known: bool = True) -> "Run":
        return replace(self, setup=self.setup.with_tools(tools), is_setup_known=known)

    def setup_differences(self, other: "Run") -> list[str]:
        """For two runs that someone set side by side, where a guess at their tools must not keep them apart."""
        is_told = self.is_setup_known and other.is_setup_known
        return [
            name for name in self.setup.differences(other.setup) if is_told or name != "tool_call_behaviour"
        ]

    def with_retries(self, retries: Iterable["Run"]) -> "Run":
        """Adds each retry in which an evaluation passed, so that it shows as flaky and not as broken."""
        retried: dict[str, Tally] = {}
        for retry in retries:
            for id_, own in retry.tallies.items():
                if own.passed and id_ in self.tallies:
                    retried[id_] = retried.get(id_, Tally()).plus(Tally(own.passed, own.failed))
        tallies = {id_: own.plus(retried.get(id_, Tally())) for id_, own in self.tallies.items()}
        return replace(self, tallies=tallies, retried=retried)


def retry_name(run: Run, number: int) -> str:
    return f"Retry {number} of run {names.id_of(run.name)}"


def retried_by(display_name: str) -> str:
    """The id of the run that a run of this display name retries. It is empty for any other run."""
    return found[1] if (found := _RETRY.fullmatch(display_name)) else ""


def stands_alone(display_name: str) -> bool:
    """Whether a run of this display name is neither a bisection's trial nor a gate's retry."""
    return not (display_name.startswith(TRIAL) or retried_by(display_name))


def evaluation_id_of(result: str) -> str:
    return names.id_of(names.parent_of(result))


def version_label(ran: ces.EvaluationRun | ces.EvaluationResult) -> str:
    return clip(ran.app_version_display_name or names.id_of(ran.app_version) or "draft", MAX_LABEL)
