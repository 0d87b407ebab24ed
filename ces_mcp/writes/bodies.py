"""Request bodies: from a resource as a caller gave it to what Google takes."""

from itertools import islice

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from ces_mcp import names
from ces_mcp.api.request import Request
from ces_mcp.domain.definitions.doubts import doubts_about, has_names_to_look_up
from ces_mcp.domain.definitions.evaluation import MAX_TURNS, NEEDS_CORRECTION, NEEDS_TEST_VALUE
from ces_mcp.domain.definitions.references import Reference, messages_in, references_in
from ces_mcp.domain.directives import directives_in
from ces_mcp.domain.signatures import Declared
from ces_mcp.errors import ArgumentError
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Wire
from ces_mcp.models.repair import FieldPath, FieldProblem, Repair, refuse
from ces_mcp.models.shape import path_text
from ces_mcp.names import Kind
from ces_mcp.session import Session
from ces_mcp.sources.declarations import read_declared
from ces_mcp.wording import as_text

SELECTIONS = ("evaluations", "evaluationDataset")
IDENTITY = ("name", "etag")
_MOST_DOUBTS = 10


async def for_create(session: Session, model: type[Wire], given: Json, parent: str, argument: str) -> Json:
    if model is ces.Evaluation:
        if not given.keys() & {"golden", "scenario"}:
            refuse(
                [
                    FieldProblem(
                        (argument,), "give golden or scenario. describe_schema has an example of each."
                    )
                ]
            )
        warn_if_datasets_ignored(session, given, {})
    if model is ces.ScheduledEvaluationRun:
        if not any(map(given["request"].get, SELECTIONS)):
            refuse(
                [
                    FieldProblem(
                        (argument, "request"), "give evaluations or evaluationDataset, to say what to run."
                    )
                ]
            )
        given["request"].setdefault("app", parent)
    body = {key: value for key, value in given.items() if key not in (*model.output_only_fields, *IDENTITY)}
    await resolve_names(session, model, body, parent, (argument,))
    if model is ces.Evaluation:
        await warn_of_doubts(session, body, argument)
    return body


async def for_update(session: Session, kind: Kind, model: type[Wire], given: Json, argument: str) -> Json:
    if not given.get("name"):
        refuse([FieldProblem((argument, "name"), f"required, to say which {kind.label} to change.")])
    name = await session.resolver.resolve(given["name"], kind)
    if names.WILDCARD in name.split("/"):
        refuse([FieldProblem((argument, "name"), "the wildcard '-' is for reading only. Name one resource.")])
    # A field that we do not know is a slip, unless Google itself put it there.
    if unknown := _novelties(model, given, argument):
        stored = await session.sources.store.get(kind, name)
        from_google = {problem.novelty for problem in _novelties(model, stored, argument)}
        refuse(problem for problem in unknown if problem.novelty not in from_google)
    body = {
        key: value for key, value in given.items() if key == "etag" or key not in model.output_only_fields
    }
    await resolve_names(session, model, body, name, (argument,))
    return body | {"name": name}


def warn_if_datasets_ignored(session: Session, given: Json, stored: Json) -> None:
    if given.get("evaluationDatasets") not in (None, [], stored.get("evaluationDatasets")):
        session.journal.warn(
            "evaluationDatasets is set by Google and was left out. Use update_evaluation_dataset."
        )


def update_request(kind: Kind, model: type[Wire], held: Json, fields: Json) -> Request:
    """Replaces whole top-level fields, unless the resource has changed since it was read. None clears one."""
    body = {key: value for key, value in (fields | {"etag": held.get("etag")}).items() if value is not None}
    query = {"updateMask": ",".join(fields)}
    return Request(kind.service, "PATCH", held["name"], "", query, body, f"{to_snake(model.__name__)}.name")


async def resolve_names(
    session: Session, model: type[BaseModel], body: Json, within: str, path: FieldPath = ()
) -> None:
    """Make each reference in the body a full name, in place, and refuse what Google is known to refuse."""
    if not (app := names.ancestor(within, names.APP)):
        return
    session.resolver.app = app
    problems = []
    if NEEDS_TEST_VALUE in as_text(body):
        session.journal.warn(
            f"The marks {NEEDS_TEST_VALUE} will be sent as they are. Put made-up values in their place."
        )
    for inner, message, where in messages_in(model, body, path):
        if inner is ces.EvaluationGolden and len(message.get("turns", ())) > MAX_TURNS:
            problems.append(FieldProblem((*where, "turns"), f"a golden has at most {MAX_TURNS} turns."))
        if inner is ces.RunEvaluationRequest and all(map(message.get, SELECTIONS)):
            problems.append(FieldProblem(where, "give only one of evaluations and evaluationDataset."))
        if inner is ces.EvaluationGoldenExpectation and NEEDS_CORRECTION in message.get("note", ""):
            session.journal.warn(
                f"Expectations marked {NEEDS_CORRECTION} still expect what the agent did, so this test can pass "
                "on the bug. Correct them, and remove their notes."
            )
        for place, directive in (
            directives_in(message.get("args"), (*where, "args")) if inner is ces.ToolCall else ()
        ):
            if directive.problem:
                session.journal.warn(f"{path_text(place)}: {directive.problem}")
    for reference in references_in(model, body, path):
        try:
            await _resolve(session, reference)
        except ArgumentError as error:
            problems.append(FieldProblem(reference.path, str(error)))
    refuse(problems)


async def warn_of_doubts(session: Session, evaluation: Json, argument: str) -> None:
    """Of the golden or scenario as it will be stored. The app is read only if that has anything to look up."""
    source, declared = session.sources.live(), None
    if has_names_to_look_up(evaluation):
        declared = await source.reader.if_readable(read_declared(source))
    for doubt in islice(doubts_about(evaluation, declared or Declared(), (argument,)), _MOST_DOUBTS):
        session.journal.warn(f"{path_text(doubt.path)}: {doubt.message}")


async def _resolve(session: Session, reference: Reference) -> None:
    message, key, kind, _ = reference
    if kind is names.TOOL:
        message |= await session.resolver.tool(message.pop(key))
    elif kind is names.TOOLSET and (short := _without_its_toolset(message)):
        # Replies show such a tool as TOOLSET_ID, and a model gives that back as the id. A real id may look so too.
        given = message["toolId"]
        message[key] = await session.resolver.resolve(message[key], kind)
        known = (await session.sources.live().lookup.tool_index()).operations.get(
            names.id_of(message[key]), {}
        )
        message["toolId"] = short if short in known and given not in known else given
    elif isinstance(message[key], list):
        message[key] = await session.resolver.resolve_all(message[key], kind)
    else:
        message[key] = await session.resolver.resolve(message[key], kind)


def _without_its_toolset(use: Json) -> str:
    """What follows the toolset's name in the tool's id, if the id begins with it."""
    prefix, tool_id = names.operation_label(use["toolset"], ""), str(use.get("toolId", ""))
    return tool_id[len(prefix) :] if tool_id.replace(" ", "_").startswith(prefix) else ""


def _novelties(model: type[Wire], body: Json, argument: str) -> list[FieldProblem]:
    repair = Repair()
    repair.message(model, body, (argument,), partial=True)
    return [problem for problem in repair.problems if problem.novelty]
