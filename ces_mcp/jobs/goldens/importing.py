"""Importing a CSV of goldens: check it, plan what happens to each, and upload only what changes."""

import asyncio
import base64
from collections import Counter
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.answer import EXIT_FAILED, EXIT_UNDECIDED, AnsweredError
from ces_mcp.domain.definitions.evaluation import MAX_EVALUATIONS
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import RefusedError
from ces_mcp.jobs.goldens.checking import Validation, index_for_csv, read_goldens, validation_of
from ces_mcp.jobs.goldens.format import Golden
from ces_mcp.jobs.goldens.plan import ImportAction, Planned, ambiguities, lossy, plan_import
from ces_mcp.jobs.goldens.writer import for_upload
from ces_mcp.models import ces
from ces_mcp.session import Session
from ces_mcp.sources.spreadsheet.problems import CsvProblem
from ces_mcp.wording import first_lines
from ces_mcp.writes.importing import Imported, Strategy, authorise, run_import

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
        self.validation = validation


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


async def import_goldens(
    session: Session,
    content: bytes | str,
    encoding: str = "",
    *,
    strategy: Strategy = "SKIP",
    dry_run: bool = False,
    force: bool = False,
) -> CsvImport:
    """Raises InvalidCsvError, and uploads nothing, if the file has an error."""
    if not dry_run:
        authorise(session, strategy)
    index = await index_for_csv(session.sources.live())
    reading = await read_goldens(session, content, encoding, index)
    if not reading.valid:
        raise InvalidCsvError(validation_of(reading, index))
    plan = await _plan(session, reading.goldens, index, strategy)
    refused = False
    try:
        _check_overwrites(plan, force)
        # A server's flags are fixed, but whoever runs the process can add one for the real import.
        if session.caller.transport != "cli":
            authorise(session, strategy)
    except RefusedError as refusal:
        if not dry_run:
            raise
        refused = True
        session.journal.warn(f"The real import would be refused. {refusal}")
    if any(item.action == "skip" for item in plan):
        session.journal.warn(
            "Goldens that already exist are skipped, with any edits to them. To save edits, set "
            "conflictResolutionStrategy to OVERWRITE (--on-conflict overwrite), which needs --allow-delete."
        )

    outcome = Imported(complete=True, evaluations=[], errors=[])
    expected = sum(item.is_sent for item in plan)
    if expected and not dry_run:
        upload = await asyncio.to_thread(_upload, reading.goldens, plan)
        outcome = await run_import(session, index.app, {"csvContent": upload}, strategy)
        if (
            outcome.complete
            and len(outcome.evaluations) + max(outcome.failure_count, len(outcome.errors)) < expected
        ):
            session.journal.warn(
                f"Google accounts for fewer than the {expected} planned. Call list_evaluations to check."
            )
    return CsvImport(
        **dict(outcome),
        dry_run=dry_run,
        would_be_refused=refused,
        planned=Counter(item.action for item in plan),
        imported_count=len(outcome.evaluations),
        plan=plan,
        problems=reading.problems,
    )


async def _plan(
    session: Session, goldens: list[Golden], index: AppIndex, strategy: Strategy
) -> list[Planned]:
    # Unmasked for an overwrite, so that even a field newer than our models counts as a loss.
    only = "" if strategy == "OVERWRITE" else "name,displayName"
    stored = [item async for item in session.sources.live(index.app).items(names.EVALUATION, only)]
    await asyncio.to_thread(parse, ces.ListEvaluationsResponse, {"evaluations": stored})
    plan = await asyncio.to_thread(plan_import, goldens, stored, index, _ON_CONFLICT[strategy])
    total = len(stored) + sum(item.action in ("create", "duplicate") for item in plan)
    if total > MAX_EVALUATIONS:
        session.journal.warn(
            f"The app would hold {total:,} evaluations, and Google allows {MAX_EVALUATIONS:,}: some will fail."
        )
    return plan


def _check_overwrites(plan: list[Planned], force: bool) -> None:
    if unclear := ambiguities(plan):
        raise RefusedError(
            first_lines(
                "It is not clear what to overwrite: ids and display names point to different stored evaluations. "
                "Make each row's evaluation_id and display_name agree.",
                unclear,
            )
        )
    if not force and (losses := lossy(plan)):
        raise RefusedError(
            first_lines(
                "OVERWRITE would discard things that CSV cannot hold. Take these evaluations out of the file and "
                "edit them with update_evaluation, or set force to discard them.",
                losses,
            )
        )


def _upload(goldens: list[Golden], plan: list[Planned]) -> str:
    # The plan must hold whether Google goes by id or by display name: so an overwrite carries the stored id,
    # and what is skipped is not sent.
    identified = (
        replace(golden, metadata=golden.metadata | {"evaluation_id": item.conflicts_with[0]})
        if item.action == "overwrite"
        else golden
        for golden, item in zip(goldens, plan, strict=True)
        if item.is_sent
    )
    return base64.b64encode(for_upload(identified).encode()).decode()
