"""Each evaluation over recent runs: stable, flaky or broken, and since when."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import ClassVar, Self

from pydantic import Field

from ces_mcp.analysis.runs.run_results import Context, RunLabel
from ces_mcp.analysis.runs.standing import cells_by_evaluation, status_of
from ces_mcp.analysis.runs.summary import rate
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.domain.runs.setup import Setup
from ces_mcp.domain.runs.timeline import Cell, Status, widest_first
from ces_mcp.models.base import Report

STATUSES: tuple[Status, ...] = ("broken", "flaky", "no_data", "stable")
NO_VERDICT = "-"
# A shortened answer shows this many of the newest runs, which leaves room for the evaluations.
MOST_RUNS_SHOWN = 30
# Of each other set-up it shows this many runs, and as many evaluations.
_MOST_OF_ANOTHER = 5


class RunRate(RunLabel):
    pass_rate: float | str
    """Of the results shown: passed / (passed + failed), or "no data"."""
    evaluations: int
    """How many of those shown it had. A rate of few says little of the rest."""


class Since(Report):
    run: int
    """Its place in `runs`, from 0; below 0 if that run was left out."""
    app_version: str
    create_time: str
    or_earlier: bool = False
    """It was already so in the first run that was read."""


class EvaluationHistory(Report):
    evaluation: str
    evaluation_id: str
    status: Status
    deleted: bool = False
    since: Since | None = None
    outcomes: list[str]
    """For each of `runs`: passed of judged, such as 3/5; "error" if it only errored; "-" without a verdict."""
    by_version: dict[str, str] = Field(default_factory=dict)

    def without_first(self, runs: int) -> Self:
        since = self.since and self.since.model_copy(update={"run": self.since.run - runs})
        by_version = dict(list(self.by_version.items())[-MOST_RUNS_SHOWN:])
        return self.model_copy(
            update={"outcomes": self.outcomes[runs:], "since": since, "by_version": by_version}
        )


class Track(Report):
    """The history of one set-up."""

    setup: str = ""
    counts: dict[str, int]
    runs: list[RunRate]
    """In the order of the app's states, oldest first."""
    earlier_pass_rates: list[float | str] = Field(default_factory=list)
    """Of the runs that a shortened answer leaves out, oldest first."""
    evaluations: list[EvaluationHistory] = Field(default_factory=list)

    def newest(self, runs: int, evaluations: int | None = None) -> Self:
        cut = max(len(self.runs) - runs, 0)
        shorter = {
            "runs": self.runs[cut:],
            "earlier_pass_rates": [run.pass_rate for run in self.runs[:cut]][-10 * runs :],
            "evaluations": [row.without_first(cut) for row in self.evaluations[:evaluations]],
        }
        return self.model_copy(update=shorter)


class History(Answer, Track):
    """Of the set-up in which the most tests ran."""

    max_chars = 12_000
    shares: ClassVar = {"evaluations": 1, "other_setups": 0.1}

    complete: bool
    lacking: list[str] = Field(default_factory=list)
    other_setups: list[Track] = Field(default_factory=list)

    def clippings(self) -> Iterator[Self]:
        shorter = self.newest(MOST_RUNS_SHOWN)
        shorter.left_out = {"runs": len(self.runs) - len(shorter.runs)}
        yield shorter
        others = [track.newest(_MOST_OF_ANOTHER, _MOST_OF_ANOTHER) for track in self.other_setups]
        cut = sum(len(track.evaluations[_MOST_OF_ANOTHER:]) for track in self.other_setups)
        left_out = shorter.left_out | {"evaluationsOfOtherSetups": cut}
        yield shorter.model_copy(update={"other_setups": others, "left_out": left_out})


def history_of(groups: Sequence[Sequence[Run]], context: Context, lacking: list[str]) -> History:
    """Each of `groups` is the runs of one set-up, in the order of the app's states."""
    main, *others = [_track(own, context) for own in widest_first(groups) or [[]]]
    if len(groups) == 1 and _setup_of(groups[0]).matches(Setup()):
        main.setup = ""
    return History(**dict(main), complete=not lacking, lacking=lacking, other_setups=others)


def _track(runs: Sequence[Run], context: Context) -> Track:
    current = {each.display_name: id_ for id_, each in (context.evaluations or {}).items()}
    rows = [
        _row(
            current.get(context.labels.get(id_, ""), id_) if context.is_deleted(id_) else id_, cells, context
        )
        for id_, cells in cells_by_evaluation(runs, context).items()
    ]
    # What broke last is the most urgent.
    rows.sort(
        key=lambda row: (STATUSES.index(row.status), -(row.since.run if row.since else 0), row.evaluation_id)
    )
    return Track(
        setup=str(_setup_of(runs)) if runs else "",
        counts={status: sum(row.status == status for row in rows) for status in STATUSES},
        runs=list(map(_rated, runs)),
        evaluations=rows,
    )


def _setup_of(runs: Sequence[Run]) -> Setup:
    """A run that holds both kinds of test says most of the set-up that they share."""
    return max(runs, key=lambda run: all(run.setup.tool_call_behaviour)).setup


def _rated(run: Run) -> RunRate:
    total = reduce(Tally.plus, run.tallies.values(), Tally())
    return RunRate(
        **dict(RunLabel.of(run)), pass_rate=rate(total.passed, total.judged), evaluations=len(run.tallies)
    )


def _row(id_: str, every: list[Cell], context: Context) -> EvaluationHistory:
    cells = [cell for cell in every if cell.tally.judged]
    by_version: dict[str, Tally] = {}
    for _, run, tally, *_ in cells:
        by_version[run.version] = by_version.get(run.version, Tally()).plus(tally)
    row = EvaluationHistory(
        evaluation=context.label(id_),
        evaluation_id=id_,
        status="no_data",
        deleted=context.is_deleted(id_),
        outcomes=[
            str(tally) if tally.judged else "error" if tally.errored else NO_VERDICT
            for _, _, tally, *_ in every
        ],
        by_version={version: str(tally) for version, tally in by_version.items()},
    )
    if cells:
        row.status, first = status_of(cells)
        if first is not cells[0] or row.status != "stable":
            row.since = Since(
                run=first.position,
                app_version=first.run.version,
                create_time=first.run.create_time,
                or_earlier=first is cells[0],
            )
    return row
