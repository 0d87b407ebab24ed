"""What an import of goldens will do to each stored evaluation, and the upload of only what changes."""

import asyncio
import base64
import json
from collections import Counter
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.answer import EXIT_FAILED, EXIT_UNDECIDED, AnsweredError
from ces_mcp.domain.definitions.evaluation import MAX_EVALUATIONS
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.values import canonical
from ces_mcp.errors import RefusedError, quoted
from ces_mcp.jobs.goldens.checking import Validation
from ces_mcp.jobs.goldens.format import Golden
from ces_mcp.jobs.goldens.from_api import Loss, from_evaluation
from ces_mcp.jobs.goldens.writer import for_upload
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report
from ces_mcp.session import Session
from ces_mcp.sources.spreadsheet.problems import CsvProblem
from ces_mcp.wording import first_lines
from ces_mcp.writes.importing import Imported, Strategy, run_import

ImportAction = Literal["create", "skip", "keep", "overwrite", "duplicate"]

_ON_CONFLICT: dict[Strategy, ImportAction] = {
    "SKIP": "skip",
    "OVERWRITE": "overwrite",
    "DUPLICATE": "duplicate",
}


class InvalidCsvError(AnsweredError):
    def __init__(self, validation: Validation) -> None:
        errors = [f"{p.place}: {p.message}" for p in validation.problems if p.severity == "error"]
        message = first_lines(
            "Nothing was uploaded: the CSV has errors. validate_golden_csv lists all.", errors
        )
        super().__init__(message, validation, "Nothing was uploaded.")


class Planned(Report):
    display_name: str
    row: int
    action: ImportAction
    conflicts_with: list[str] = Field(default=[])
    """The ids of the stored evaluations with the same id or display name."""
    losses: list[Loss] = Field(default=[])
    """What an overwrite discards that CSV cannot hold."""

    @property
    def is_sent(self) -> bool:
        return self.action not in ("skip", "keep")


class CsvImport(Imported):
    shares: ClassVar = {"errors": 1, "plan": 1, "evaluations": 0.5, "problems": 0.5}

    dry_run: bool = False
    would_be_refused: bool = False
    """In a dry run. A warning says why."""
    planned: dict[str, int]
    """The plan's counts, by action."""
    imported_count: int
    plan: list[Planned]
    problems: list[CsvProblem] = Field(default=[])

    @property
    def exit_code(self) -> int:
        if self.failure_count or self.errors or self.would_be_refused:
            return EXIT_FAILED
        return 0 if self.complete else EXIT_UNDECIDED


async def plan_import(
    session: Session, goldens: list[Golden], index: AppIndex, strategy: Strategy
) -> list[Planned]:
    # Unmasked for an overwrite, so that even a field newer than our models counts as a loss.
    only = "" if strategy == "OVERWRITE" else "name,displayName"
    stored = [item async for item in session.sources.live(index.app).items(names.EVALUATION, only)]
    await asyncio.to_thread(parse, ces.ListEvaluationsResponse, {"evaluations": stored})
    plan = await asyncio.to_thread(_planned, goldens, stored, index, _ON_CONFLICT[strategy])
    total = len(stored) + sum(item.action in ("create", "duplicate") for item in plan)
    if total > MAX_EVALUATIONS:
        session.journal.warn(
            f"The app would hold {total:,} evaluations, and Google allows {MAX_EVALUATIONS:,}: some will fail."
        )
    return plan


def _planned(
    goldens: list[Golden], stored: list[Json], app: AppIndex, on_conflict: ImportAction
) -> list[Planned]:
    """Google does not say whether a conflict is the same id or the same display name, so either counts."""
    by_id = {names.id_of(item.get("name", "")): item for item in stored}
    titles = AppIndex(app.app, {names.EVALUATION: stored})
    plan = []
    for golden in goldens:
        candidates = dict.fromkeys([golden.id, *titles.named(names.EVALUATION, golden.display_name)])
        conflicts = [id_ for id_ in candidates if id_ and id_ in by_id]
        action = on_conflict if conflicts else "create"
        replaced = [from_evaluation(by_id[id_], app) for id_ in conflicts if action == "overwrite"]
        # To write back an untouched export could only lose what CSV cannot hold.
        if len(replaced) == 1 and replaced[0].golden and _is_unchanged(golden, replaced[0].golden):
            action, replaced = "keep", []
        plan.append(
            Planned(
                display_name=golden.display_name,
                row=golden.row,
                action=action,
                conflicts_with=conflicts,
                losses=[loss for conversion in replaced for loss in conversion.losses],
            )
        )
    return plan


def _is_unchanged(golden: Golden, stored: Golden) -> bool:
    """A file need not give the id. Nor need it give every group, since datasets keep their own members."""
    groups, held = (set(each.metadata.get("evaluation_groups", ())) for each in (golden, stored))
    return golden.id in ("", stored.id) and groups <= held and _content(golden) == _content(stored)


def _content(golden: Golden) -> str:
    """As JSON, because to Python true equals 1."""
    turns = [[[step.action, step.cells] for step in turn] for turn in golden.turns]
    about = [golden.display_name, golden.metadata.get("description"), golden.metadata.get("tags")]
    return json.dumps(canonical([about, turns]))


def check_overwrites(plan: list[Planned], *, force: bool) -> None:
    """Each overwrite must have one target that is its alone, and without `force` lose nothing."""
    overwrites = [item for item in plan if item.action == "overwrite"]
    claims = Counter(id_ for item in overwrites for id_ in item.conflicts_with)
    unclear = [
        f"Row {item.row}, {quoted(item.display_name, 60)}, matches {' and '.join(item.conflicts_with)}."
        for item in overwrites
        if len(item.conflicts_with) > 1 or claims[item.conflicts_with[0]] > 1
    ]
    losses = [
        f"{quoted(item.display_name, 60)}: {'; '.join(loss.what for loss in item.losses)}."
        for item in overwrites
        if item.losses
    ]
    if unclear:
        raise RefusedError(
            first_lines(
                "It is not clear what to overwrite: ids and display names point to different stored evaluations. "
                "Make each row's evaluation_id and display_name agree.",
                unclear,
            )
        )
    if losses and not force:
        raise RefusedError(
            first_lines(
                "OVERWRITE would discard things that CSV cannot hold. Take these evaluations out of the file and "
                "edit them with update_evaluation, or set force to discard them.",
                losses,
            )
        )


async def upload(
    session: Session, app: str, goldens: list[Golden], plan: list[Planned], strategy: Strategy
) -> Imported:
    # The plan must hold whether Google goes by id or by display name: so an overwrite carries the stored id,
    # and what is skipped is not sent.
    sent = [
        replace(golden, metadata=golden.metadata | {"evaluation_id": item.conflicts_with[0]})
        if item.action == "overwrite"
        else golden
        for golden, item in zip(goldens, plan, strict=True)
        if item.is_sent
    ]
    content = base64.b64encode((await asyncio.to_thread(for_upload, sent)).encode()).decode()
    outcome = await run_import(session, app, {"csvContent": content}, strategy)
    accounted_for = len(outcome.evaluations) + max(outcome.failure_count, len(outcome.errors))
    if outcome.complete and accounted_for < len(sent):
        session.journal.warn(
            f"Google accounts for fewer than the {len(sent)} planned. Call list_evaluations to check."
        )
    return outcome
