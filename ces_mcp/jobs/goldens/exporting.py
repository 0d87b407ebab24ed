"""Exporting goldens as CSV. A page ends between goldens, since the result budget would cut the text short."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import Field
from pydantic_core import to_json

from ces_mcp import names
from ces_mcp.api.cursor import Cursor, mark_of
from ces_mcp.api.replies import parse
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.goldens.from_api import Loss, from_evaluation
from ces_mcp.jobs.goldens.writer import HEADER, rows_of
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report, camel
from ces_mcp.session import Session

# Not the results and metrics that each evaluation embeds, which are most of its size.
_FIELDS = ",".join(
    name
    for name in map(camel, ces.Evaluation.model_fields)
    if name == "evaluationDatasets" or name not in ces.Evaluation.output_only_fields
)


class ExportedGolden(Report):
    evaluation_id: str
    display_name: str
    losses: list[Loss] = Field(default=[])
    reason: str = ""
    """Why it was skipped."""


class CsvExport(Answer):
    csv: str | None = None
    """A whole file, header and all. Absent only with `too_large`."""
    too_large: str = ""
    evaluations: list[ExportedGolden]
    skipped: list[ExportedGolden] = Field(default=[])
    next_page_token: str = ""
    path: str = ""
    """The file, if it was written to one."""

    def fits(self, max_chars: int) -> bool:
        return not max_chars or self.size() <= max_chars

    def brief(self, budget: int = 0) -> Self:
        """Returns a page that is too large without its text, and with the way to get it."""
        if self.fits(budget):
            return self
        advice = (
            f"This golden's CSV has {len(self.csv or ''):,} characters, more than a reply holds. Repeat this call "
            "with part=/csv and follow `next`, joining the pieces; or run `ces-mcp goldens export`."
        )
        return self.model_copy(update={"csv": None, "too_large": advice})


@dataclass(frozen=True)
class _Converted:
    entry: ExportedGolden
    rows: str
    token: str
    """The token of a page that starts with this golden."""

    @property
    def size(self) -> int:
        return len(to_json([self.entry.to_json(), self.rows]).decode())


async def export_page(
    session: Session, index: AppIndex, ids: set[str], datasets: set[str], page_token: str
) -> CsvExport:
    """A page holds the goldens that fit a tool's reply, and at least one. An empty set of ids stands for all."""
    max_chars = session.reply_chars
    page: list[_Converted] = []
    used, token = 0, ""
    async for converted in _goldens(session, index, ids, datasets, page_token):
        used += converted.size
        if page and used > (max_chars or math.inf):
            token = converted.token
            break
        page.append(converted)
    # The header, the token and the warnings may push the last goldens out.
    while not (export := _page(session, page, token)).fits(max_chars) and len(page) > 1:
        token = page.pop().token
    return export


async def existing_ids(session: Session, app: str, kind: names.Kind, texts: Sequence[str]) -> set[str]:
    """A full name is not looked up when it is resolved, and one that is wrong must not give an empty export."""
    found = await session.resolver.resolve_all(texts, kind)
    for name in found:
        if not names.is_under(name, app):
            raise ArgumentError(f"{name} is not in {app}. Export one app at a time.")
        if not (await session.sources.live(app).lookup.index(kind)).matches(kind, name):
            raise ArgumentError(f"The {kind.label} {name} does not exist.")
    return set(map(names.id_of, found))


def _page(session: Session, page: list[_Converted], token: str) -> CsvExport:
    export = CsvExport(
        csv=HEADER + "".join(converted.rows for converted in page),
        evaluations=[converted.entry for converted in page if converted.rows],
        skipped=[converted.entry for converted in page if not converted.rows],
        next_page_token=token,
    )
    export.add_notices(session.journal.warnings)
    return export


async def _goldens(
    session: Session, app: AppIndex, ids: set[str], datasets: set[str], page_token: str
) -> AsyncIterator[_Converted]:
    """Those asked for, from the page token on. In order of name, which no edit changes."""
    cursor = Cursor.read(page_token, None)
    stored = session.sources.live(app.app).items(
        names.EVALUATION, _FIELDS, orderBy="name", pageToken=cursor.token
    )

    def convert(items: list[Json], cursor: Cursor) -> list[_Converted]:
        marks = list(map(mark_of, items))
        listed = list(enumerate(parse(ces.ListEvaluationsResponse, {"evaluations": items}).evaluations))
        return [
            _convert(items[index], app, cursor.token_after(marks, index) if index else cursor.token)
            for index, evaluation in listed[cursor.position(marks) :]
            if (not ids or names.id_of(evaluation.name) in ids)
            and (not datasets or datasets & set(map(names.id_of, evaluation.evaluation_datasets)))
        ]

    async for items, token in stored.pages:
        for converted in await asyncio.to_thread(convert, items, cursor):
            yield converted
        cursor = Cursor(token)


def _convert(evaluation: Json, app: AppIndex, token: str) -> _Converted:
    conversion = from_evaluation(evaluation, app)
    entry = ExportedGolden(
        evaluation_id=names.id_of(evaluation.get("name", "")), display_name=evaluation.get("displayName", "")
    )
    if "scenario" in evaluation:
        entry.reason = "A scenario: CSV holds only goldens."
    else:
        entry.losses = conversion.losses
        entry.reason = "" if conversion.golden else "CSV can hold none of its steps."
    return _Converted(entry, rows_of(conversion.golden, guard=True) if conversion.golden else "", token)
