"""Changing some fields of a stored resource, and removing nothing unasked."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from ces_mcp import names
from ces_mcp.api.request import Request
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Wire, camel
from ces_mcp.models.repair import is_blank
from ces_mcp.models.shape import fields_of
from ces_mcp.names import Kind
from ces_mcp.session import Session
from ces_mcp.wording import listing
from ces_mcp.writes.bodies import IDENTITY, SELECTIONS, for_update, warn_if_datasets_ignored, warn_of_doubts


async def update_resource(session: Session, kind: Kind, model: type[Wire], given: Json, mask: str) -> Json:
    """Returns Google's reply. Without a mask, the fields that are given change and the others stay."""
    field = to_snake(model.__name__)
    body = await for_update(session, kind, model, given, camel(field))
    name = body.pop("name")
    named = [_checked_path(model, path.strip()) for path in mask.split(",") if path.strip()]
    # Without a mask Google would clear every field that the body lacks.
    paths = named or [path for path in _leaves(model, body) if path not in IDENTITY]
    is_nested = any(path.partition(".")[0] not in paths for path in paths)
    blank = [] if named else [path for path in paths if _is_nothing(_at(body, path))]
    stored: Json = {}
    if blank or is_nested or (not named and _rivals(model, body)):
        stored = await session.sources.store.get(kind, name)
    body, tops = _at_top_level(model, body, paths, stored)
    emptied = [path for path in blank if (held := _at(stored, path)) and not _is_nothing(held)]
    displaced = [key for key in _rivals(model, dict.fromkeys(tops)) if key in stored and key not in named]
    # A model often fills in a field that it meant to leave alone.
    if lost := emptied + displaced:
        raise ArgumentError(
            f"This would remove {listing(lost)}, so nothing was changed. If that is meant, give updateMask: "
            f"{','.join(dict.fromkeys([*paths, *lost]))}"
        )
    if not tops:
        raise ArgumentError("There is nothing to update: give a field that can be changed.")
    if kind is names.EVALUATION:
        await warn_of_doubts(session, {k: v for k, v in body.items() if {k, "*"} & set(tops)}, camel(field))
    query = {"updateMask": ",".join(tops)}
    reply = await session.api.send(Request(kind.service, "PATCH", name, "", query, body, f"{field}.name"))
    warn_if_datasets_ignored(session, given, reply)
    if {"golden", "*"} & set(tops):
        _warn_of_merged_turns(session, body, reply)
    return reply


def _at_top_level(model: type[Wire], body: Json, paths: list[str], stored: Json) -> tuple[Json, list[str]]:
    """Returns the same update with a mask of top-level fields, the only kind that is known to replace.

    A message that is given in part is completed from the stored one, whose etag guards against a lost update.
    """
    if "*" in paths:
        return body, ["*"]
    nested = [path.split(".") for path in paths if path.partition(".")[0] not in paths]
    completed = {top: deepcopy(stored.get(top) or {}) for top, *_ in nested}
    for *parents, last in nested:
        target = completed
        for parent in parents:
            target = target.setdefault(parent, {})
        target.pop(last, None)
        if (value := _at(body, ".".join([*parents, last]))) is not None:
            target[last] = value
    # An empty scenario that was never there would take the place of the golden.
    void = {top for top in completed if top not in stored and is_blank(fields_of(model)[top], completed[top])}
    guard = {"etag": stored["etag"]} if completed and stored.get("etag") and not body.get("etag") else {}
    whole = {key: value for key, value in (body | completed | guard).items() if key not in void}
    return whole, [top for top in dict.fromkeys(path.partition(".")[0] for path in paths) if top not in void]


def _at(message: Any, path: str) -> Any:
    for step in path.split("."):
        message = message.get(step) if isinstance(message, dict) else None
    return message


def _is_nothing(value: Any) -> bool:
    """To Google a 0 or an enum's first value is no value. Only `false` is a choice."""
    return value is not False and (value in ("", [], {}, 0) or str(value).endswith("_UNSPECIFIED"))


def _leaves(model: type[BaseModel], body: Json) -> Iterator[str]:
    """Down to the fields given, so that changing scenario.maxTurns leaves scenario.task alone."""
    for key, value in body.items():
        shape = fields_of(model).get(key)
        if shape and shape.model:
            yield from (f"{key}.{leaf}" for leaf in _leaves(shape.model, value))
        elif shape:
            yield key
    if model is ces.RunEvaluationRequest and any(map(body.get, SELECTIONS)):
        # They exclude each other, so setting one clears the other.
        yield from (key for key in SELECTIONS if key not in body)


def _rivals(model: type[Wire], body: Json) -> list[str]:
    """The fields that those given would displace, as a scenario displaces a golden."""
    return [
        key for group in model.exclusive_fields if body.keys() & group for key in group if key not in body
    ]


def _checked_path(model: type[Wire], path: str) -> str:
    if path == "*":
        return path
    steps = [camel(step) for step in path.split(".")]
    current: type[BaseModel] | None = model
    for step in steps:
        fields = fields_of(current) if current else {}
        if step not in fields:
            raise ArgumentError(
                f"updateMask: {quoted(path)} is not a field of {model.__name__}.{did_you_mean(step, fields)}"
            )
        current = fields[step].model
    if steps[0] in model.output_only_fields:
        raise ArgumentError(f"updateMask: {quoted(path)} is set by Google and cannot be changed.")
    return ".".join(steps)


def _warn_of_merged_turns(session: Session, sent: Json, stored: Json) -> None:
    wanted, got = _steps_per_turn(sent), _steps_per_turn(stored)
    if wanted and got and wanted != got:
        session.journal.warn(
            f"Google merged the turns instead of replacing them: {len(wanted)} turns with {sum(wanted)} steps "
            f"were sent, and it now holds {len(got)} with {sum(got)}. To remove turns or steps, create a new "
            "evaluation. Deleting this one would lose its history, so that was not done."
        )


def _steps_per_turn(evaluation: Any) -> list[int]:
    try:
        return [len(turn.get("steps", ())) for turn in evaluation["golden"]["turns"]]
    except (KeyError, TypeError, AttributeError):
        # No turns, or a malformed reply, which gets its own warning.
        return []
