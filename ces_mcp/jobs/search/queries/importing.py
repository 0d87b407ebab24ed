"""Importing sample queries: in batches, and with an exact account of what got in."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.operations import failure_of, follow
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.errors import ArgumentError, CesMcpError, ReplyError, UpstreamError, quoted
from ces_mcp.jobs.search.checks import MAX_PAGE_SIZE
from ces_mcp.jobs.search.queries.sample_queries import for_import, problems_in, text_of
from ces_mcp.jobs.search.queries.sheet import read_queries
from ces_mcp.models import search
from ces_mcp.models.base import Json, Report
from ces_mcp.models.repair import FieldProblem, refuse
from ces_mcp.names import Service
from ces_mcp.session import Session
from ces_mcp.sources.spreadsheet.loading import load_csv
from ces_mcp.wording import first_lines

BATCH_SIZE = 1000


class ImportedQueries(Report):
    complete: bool
    """Google has imported or rejected every query."""
    success_count: int
    failure_count: int
    errors: list[str] = Field(default=[])
    unsent_from: int | None = None
    """Nothing was sent from this index in sampleQueries on."""
    operations: list[str] = Field(default=[])


async def queries_in_csv(session: Session, csv: str | None, path: str, encoding: str) -> list[Json]:
    sheet = await asyncio.to_thread(read_queries, await load_csv(session.workspace, csv, path), encoding)
    errors, warnings = (
        [f"{problem.place}: {problem.message}" for problem in sheet.problems if problem.severity == severity]
        for severity in ("error", "warning")
    )
    if errors:
        raise ArgumentError(first_lines("Nothing was sent: the CSV has errors.", errors))
    if warnings:
        session.journal.warn(first_lines("The CSV may not read as meant.", warnings))
    if sheet.assumption:
        session.journal.warn(sheet.assumption)
    return sheet.queries


async def import_queries(
    session: Session, parent: str, source: Json, error_config: Json | None = None
) -> ImportedQueries:
    """`source` holds one of csv, path (with any encoding), sampleQueries, gcsSource and bigquerySource."""
    source = {key: value for key, value in source.items() if value}
    encoding = source.pop("encoding", "")
    _check_source(source)
    if source.keys() & {"csv", "path"}:
        source = {
            "sampleQueries": await queries_in_csv(
                session, source.get("csv"), source.get("path", ""), encoding
            )
        }
    queries = _checked_queries(session, parent, source.get("sampleQueries", ()))
    batches = [queries[start : start + BATCH_SIZE] for start in range(0, len(queries), BATCH_SIZE)]
    bodies = [{"inlineSource": {"sampleQueries": batch}} for batch in batches] or [source]
    options = {"errorConfig": error_config} if error_config else {}
    before = await stored_queries(session, parent)
    if replaced := before.keys() & {names.id_of(query.get("name", "")) for query in queries}:
        session.require(Effect.DELETE, f"The set already has {quoted(min(replaced))}. Replacing a query")
    _refuse_doubles(queries, {text for id_, text in before.items() if id_ not in replaced})

    outcome = ImportedQueries(complete=True, success_count=0, failure_count=0)
    began = monotonic()
    for batch, body in enumerate(bodies):
        # A batch that the deadline cut off would leave its fate unknown.
        if batch and not (
            outcome.complete and session.journal.clock.remaining > (monotonic() - began) / batch
        ):
            outcome.complete, outcome.unsent_from = False, batch * BATCH_SIZE
            session.journal.warn(f"sampleQueries from index {outcome.unsent_from} on were not sent.")
            break
        try:
            await _import(session, parent, body | options, outcome)
        except CesMcpError as error:
            if not batch:
                raise
            outcome.complete = False
            outcome.errors.append(f"The batch from sampleQueries[{batch * BATCH_SIZE}]: {error}")
    if outcome.failure_count or outcome.errors:
        session.journal.warn(
            "Not every query got in: see errors. Send only the others again, or some will be doubled."
        )
    elif outcome.complete and outcome.success_count < len(queries):
        session.journal.warn(
            f"Google accounts for {outcome.success_count} of {len(queries)}. Call list_sample_queries."
        )
    if outcome.complete and (before or len(bodies) > 1):
        await _warn_of_losses(
            session, parent, set(before), len(before) + outcome.success_count - len(replaced)
        )
    return outcome


def _check_source(source: Json) -> None:
    if len(source) != 1:
        raise ArgumentError(
            "Give exactly one of csv, path, sampleQueries, gcsSource and bigquerySource, and not an empty one."
        )
    refuse(
        FieldProblem(("gcsSource", "inputUris", index), f"{quoted(uri)} does not start with gs://.")
        for index, uri in enumerate(source.get("gcsSource", {}).get("inputUris", ()))
        if not uri.startswith("gs://")
    )


def _checked_queries(session: Session, parent: str, given: Sequence[Json]) -> list[Json]:
    queries = [for_import(parent, query) for query in given]
    refuse(problems_in(queries))
    if untargeted := sum(not query["queryEntry"].get("targets") for query in queries):
        session.journal.warn(
            f"{untargeted} of the queries have no targets, so no search can do well on them."
        )
    return queries


def _refuse_doubles(queries: list[Json], kept: set[str]) -> None:
    if doubled := [text for query in queries if (text := text_of(query)) in kept]:
        raise ArgumentError(
            f"Nothing was sent: the set already has {len(doubled)} of these queries, such as "
            f"{quoted(doubled[0], 60)}, and they would count twice in the metrics. Leave them out, or import "
            "into a new set."
        )


async def _import(session: Session, parent: str, body: Json, outcome: ImportedQueries) -> None:
    """Sends one request, and adds what came of it to `outcome`. Raises if the request failed as a whole."""
    request = Request(Service.SEARCH, "POST", parent, "/sampleQueries:import", body=body)
    # An operation that ends in an error may still have imported some queries.
    operation = await follow(session.api, request, await session.api.send(request))
    outcome.complete = bool(operation.done)
    outcome.operations += filter(None, [operation.name])
    try:
        counts = parse(search.ImportSampleQueriesMetadata, operation.metadata or {})
        response = parse(search.ImportSampleQueriesResponse, operation.response or {})
    except ReplyError as error:
        session.journal.warn(f"The outcome of an import cannot be read; call list_sample_queries. {error}")
        counts, response = search.ImportSampleQueriesMetadata(), search.ImportSampleQueriesResponse()
    succeeded, failure = int(counts.success_count or 0), failure_of(operation)
    outcome.success_count += succeeded
    outcome.failure_count += int(counts.failure_count or 0)
    if failure and not succeeded:
        raise UpstreamError(failure)
    outcome.errors += filter(None, [failure, *(sample.message for sample in response.error_samples)])


async def stored_queries(session: Session, parent: str) -> dict[str, str]:
    """Returns the text of each query in the set, by its id."""
    listed = session.sources.store.items(
        names.SAMPLE_QUERY, parent, "name,queryEntry/query", pageSize=MAX_PAGE_SIZE
    )
    return {names.id_of(str(query.get("name"))): text_of(query) async for query in listed}


async def _warn_of_losses(session: Session, parent: str, before: set[str], expected: int) -> None:
    """Google reserves the right to delete on import, without saying when it does."""
    try:
        after = set(await stored_queries(session, parent))
    except CesMcpError:
        session.journal.warn(
            "The set could not be read back. Call list_sample_queries to see that it lost no query."
        )
        return
    if len(after) < expected or before - after:
        session.journal.warn(
            f"The set now has {len(after)} queries where {expected} were expected, and "
            f"{len(before - after)} of those it had are gone. Call list_sample_queries."
        )
