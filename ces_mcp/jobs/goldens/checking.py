"""Checking a CSV of goldens: on its own, and against an app's names."""

import asyncio
from collections import defaultdict
from typing import ClassVar, Self

import anyio
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp import names
from ces_mcp.domain.answer import EXIT_FAILED, Answer
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import CredentialsError, DeadlineError, UpstreamError
from ces_mcp.jobs.goldens.format import Golden
from ces_mcp.jobs.goldens.reader import CsvReading, read
from ces_mcp.jobs.goldens.to_api import to_evaluation
from ces_mcp.models.base import Json
from ces_mcp.session import Session
from ces_mcp.sources.source import Source
from ces_mcp.sources.spreadsheet.problems import CsvProblem

LOOKUP_SECONDS = 20
MANY_PROBLEMS = 20


class ProblemGroup(CsvProblem):
    """The first of a column's errors, or of its warnings."""

    count: int


class Validation(Answer):
    shares: ClassVar = {"problems": 1, "evaluations": 1}

    valid: bool
    error_count: int
    warning_count: int
    evaluation_count: int
    names_checked: bool
    by_column: list[ProblemGroup] = Field(default=[])
    """Given when problems are many, so that a rare one is seen though the list is shortened."""
    problems: list[CsvProblem]
    evaluations: list[Json]
    """In the API's form. A shortened answer has their outlines instead."""
    outlines: SkipJsonSchema[list[Json]] = Field(default=[], exclude=True)

    @property
    def exit_code(self) -> int:
        return 0 if self.valid else EXIT_FAILED

    def brief(self, budget: int = 0) -> Self:
        return Answer.brief(self.model_copy(update={"evaluations": self.outlines}), budget)


async def index_for_csv(source: Source) -> AppIndex:
    """Returns the index with all that a cell can name, and the root agent."""
    index = await source.lookup.tool_index()
    await source.lookup.index(names.DATASET)
    index.root_agent = str((await source.get(names.APP, source.app, "rootAgent")).get("rootAgent") or "")
    return index


async def index_if_reachable(session: Session) -> AppIndex | None:
    """The file's own problems are worth having without Google."""
    if not session.resolver.app_is_named:
        return None
    try:
        with anyio.fail_after(min(LOOKUP_SECONDS, session.journal.clock.remaining / 2)):
            return await index_for_csv(session.sources.live())
    except (CredentialsError, UpstreamError, DeadlineError, TimeoutError) as error:
        why = str(error) or "Google did not answer in time."
        session.journal.warn(f"Tool, agent and group names were not checked. {why}")
        return None


async def read_goldens(
    session: Session, content: bytes | str, encoding: str, app: AppIndex | None
) -> CsvReading:
    reading = await asyncio.to_thread(read, content, encoding, app)
    if reading.assumption:
        session.journal.warn(reading.assumption)
    return reading


def validation_of(reading: CsvReading, app: AppIndex | None) -> Validation:
    errors = sum(problem.severity == "error" for problem in reading.problems)
    known = app or AppIndex()
    return Validation(
        valid=reading.valid,
        error_count=errors,
        warning_count=len(reading.problems) - errors,
        evaluation_count=len(reading.goldens),
        names_checked=app is not None,
        by_column=_by_column(reading.problems) if len(reading.problems) > MANY_PROBLEMS else [],
        problems=reading.problems,
        evaluations=[to_evaluation(golden, known) for golden in reading.goldens],
        outlines=list(map(_outline, reading.goldens)),
    )


def _by_column(problems: list[CsvProblem]) -> list[ProblemGroup]:
    groups: dict[tuple[str, str], list[CsvProblem]] = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: problem.severity):
        groups[problem.severity, problem.column].append(problem)
    return [ProblemGroup(**dict(group[0]), count=len(group)) for group in groups.values()]


def _outline(golden: Golden) -> Json:
    outline = {"displayName": golden.display_name, "row": golden.row, "turns": len(golden.turns)}
    return outline | ({"evaluationId": golden.id} if golden.id else {})
