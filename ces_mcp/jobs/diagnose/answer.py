"""The shape of a diagnosis, and how it is kept short."""

import shlex
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.edits.unified import best_of
from ces_mcp.analysis.runs.run_results import RunLabel
from ces_mcp.analysis.runs.summary import Counts
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import in_short
from ces_mcp.jobs.diagnose.problem import Problem, Room
from ces_mcp.models.base import Json, Report, camel


class _Shortening(NamedTuple):
    room: Room
    asides: int
    """How many to keep of what looks wrong, of what was fixed, and of each kind of warning."""
    warning: int
    """The most characters of a warning."""
    steps: int = 3


_ROOMY = (
    _Shortening(Room(300, 3), 50, 460),
    _Shortening(Room(200, 2), 10, 460),
    _Shortening(Room(200, 2, is_lean=True), 5, 300),
)
# Rather than be shortened further, whole problems go.
_TERSE = _Shortening(Room(160, 1, is_lean=True), 2, 200, steps=2)
_BAREST = _TERSE._replace(asides=0)
"""What decides how many problems fit."""
# Words are clipped further only to make room for warnings, which never take a problem's place.
_CRAMPED = (
    _TERSE._replace(asides=1),
    *(_Shortening(Room(words, 1, is_lean=True), 1, 160, steps=1) for words in (160, 100, 60)),
    _BAREST,
)
_MOST_PROBLEMS = 100
_COUNTS_OF_WARNINGS = len(',"leftOut":{"warnings":100}')


class Oddity(Report):
    """Something that passed, but looks wrong."""

    kind: str
    subject: str
    """The evaluation, or the tool that slowed."""
    turn: int | None = None
    detail: str


class NextStep(Report):
    tool: str = ""
    arguments: Json = Field(default_factory=dict)
    command: str = ""
    """For a step that takes too long for a tool."""
    why: str

    @classmethod
    def explain(cls, problems: list[Problem]) -> "NextStep":
        unclear = next((problem for problem in problems if problem.fix == "unclear"), problems[0])
        arguments, why = {"name": unclear.example.result}, f"See {unclear.evaluations[0]} in detail."
        return cls(tool="explain_evaluation_result", arguments=arguments, why=why)

    @classmethod
    def diff(cls, before: str, after: str) -> "NextStep":
        """`before` is empty for the run's own baseline."""
        arguments = ({"before": before} if before else {}) | {"after": after}
        return cls(tool="diff_app", arguments=arguments, why="See every edit.")

    @classmethod
    def diff_from_file(cls, snapshot: str, after: str) -> "NextStep":
        return cls(command=shlex.join(["ces-mcp", "diff", snapshot, after]), why="See every edit.")

    @classmethod
    def bisect(cls, evaluation: str) -> "NextStep":
        command = shlex.join(["ces-mcp", "bisect", evaluation, "--allow-write"])
        return cls(command=command, why="Find the first saved version that fails.")


class Diagnosis(Answer):
    max_chars = 8000

    headline: str
    since_then: str = ""
    """If no run was named: what runs of a few tests have shown since this one."""
    counts: Counts
    complete: bool
    problems: list[Problem] = Field(default_factory=list)
    looks_wrong: list[Oddity] = Field(default_factory=list)
    fixed: list[str] = Field(default_factory=list)
    diff: str = ""
    """As much of the app's unified diff as there is room for, with the most suspect hunks first."""
    more_hunks: int = 0
    """How many edits a `diff` that is given has no room for."""
    next: list[NextStep] = Field(default_factory=list)
    run: RunLabel
    baseline: RunLabel | None = None
    warnings: list[str] = Field(default_factory=list)
    lacking: list[str] = Field(default_factory=list)
    hunks: SkipJsonSchema[tuple[Any, ...]] = Field(default=(), exclude=True, repr=False)
    """The edits where the first problems began, the most suspect first."""
    snapshot: SkipJsonSchema[str] = Field(default="", exclude=True)
    """The file that it was read from, if any."""
    is_sample: SkipJsonSchema[bool] = Field(default=False, exclude=True)

    def with_diff(self, chars: int) -> Self:
        text, more = best_of(self.hunks, chars)
        return self.model_copy(update={"diff": text, "more_hunks": more if text else 0})

    def brief(self, budget: int = 0) -> Self:
        """The problems have the first claim on the room, and then the warnings. The diff takes what is left."""
        limit = self.limit_within(budget)
        fitting = bisect_right(
            range(1, len(self.problems[:_MOST_PROBLEMS]) + 1),
            limit - _COUNTS_OF_WARNINGS,
            key=lambda most: self._shortened(_BAREST, most, is_silent=True).size(),
        )
        count = fitting or len(self.problems[:1])
        # Were problems cut, the rest would not be shown at length.
        ways = (*(_ROOMY if count == len(self.problems) else ()), _TERSE, *_CRAMPED)
        for way in ways:
            if (shorter := self._shortened(way, count)).size() <= limit:
                break
        return shorter.with_diff(limit - shorter.size() - len(f',"diff":"","moreHunks":{len(self.hunks)}'))

    def _shortened(self, way: _Shortening, count: int, *, is_silent: bool = False) -> Self:
        problems = [problem.within(way.room) for problem in self.problems[:count]]
        warnings = {"warnings": self.warnings, "lacking": self.lacking, "_warnings": self.notices}
        lists: dict[str, Sequence[Any]] = {"looks_wrong": self.looks_wrong, "fixed": self.fixed}
        lists |= {
            key: [] if is_silent else [in_short(line, way.warning) for line in own]
            for key, own in warnings.items()
        }
        kept = {key: own[: way.asides] for key, own in lists.items()}
        cut = Counter(problems=len(self.problems) - len(problems))
        for key, own in lists.items():
            cut["warnings" if key in warnings else camel(key)] += len(own[way.asides :])
        notices = kept.pop("_warnings")
        update: dict[str, object] = {
            **kept,
            "problems": _without_repeated_authors(problems) if way not in _ROOMY else problems,
            "next": self.next if len(self.next) <= way.steps else [self.next[0], self.next[-1]][: way.steps],
            "diff": "",
            "more_hunks": 0,
            "left_out": {key: number for key, number in cut.items() if number},
        }
        if way.room.is_lean:
            update |= {side: _briefly(getattr(self, side)) for side in ("run", "baseline")}
        shorter = self.model_copy(update=update)
        shorter._notices = list(notices)
        return shorter


def _without_repeated_authors(problems: list[Problem]) -> list[Problem]:
    """One account makes every edit of a push."""
    if len({suspect.author for problem in problems for suspect in problem.suspects}) > 1:
        return problems
    first = next((problem for problem in problems if problem.suspects), None)
    return [
        problem
        if problem is first
        else problem.model_copy(
            update={"suspects": [s.model_copy(update={"author": ""}) for s in problem.suspects]}
        )
        for problem in problems
    ]


def _briefly(run: RunLabel | None) -> RunLabel | None:
    return run and RunLabel(name=run.name, app_version=run.app_version)
