"""The one path of every call: look up, authorise, prepare the arguments, run, validate, fit the budget."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel

from ces_mcp.access import Effect
from ces_mcp.api.advice import unknown_fate
from ces_mcp.api.cursor import Cursor, mark_of
from ces_mcp.api.replies import parse
from ces_mcp.api.upstream import Upstream
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError, CesMcpError, DeadlineError, InternalError, ReplyError, in_short
from ces_mcp.journal import Clock, Journal, Progress
from ces_mcp.models.base import Json, Report
from ces_mcp.registry.arguments import prepare, references
from ces_mcp.registry.budget import part_argument
from ces_mcp.registry.budget.fitting import Reply, ReplyPage, compact, fit
from ces_mcp.registry.catalog import Catalog
from ces_mcp.registry.job import Job
from ces_mcp.registry.tool import Arguments, Call, Tool
from ces_mcp.session import Caller

R = TypeVar("R")

LOCAL = Caller("cli")
logger = logging.getLogger(__name__)

# The share of --call-timeout at which a handler is stopped, leaving time to send the error.
_HARD_STOP = 0.98
MAX_MESSAGE_CHARS = 3900


@dataclass
class CallRecord:
    """What may be logged about a call: no secret, and nothing that anyone said."""

    caller: Caller
    tool: str
    resource: str = ""
    outcome: str = "ok"
    """Else "cancelled", Google's status, or the name of our error."""
    seconds: float = 0
    upstream_requests: int = 0


class Dispatcher:
    def __init__(self, catalog: Catalog, upstream: Upstream) -> None:
        self.catalog = catalog
        self.settings = upstream.settings
        self.observers: list[Callable[[CallRecord], None]] = []
        self._upstream = upstream

    def begin(
        self,
        caller: Caller,
        progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
    ) -> Call:
        clock = Clock(_working_time(self.settings.call_timeout) or math.inf)
        # Only a server with a cache remembers how far a call got.
        can_resume = caller.transport != "cli" and bool(self.settings.cache_ttl)
        return Call(self._upstream, caller, Journal(clock, progress, on_message, can_resume=can_resume))

    async def call(
        self, name: str, arguments: Json, caller: Caller, progress: Progress | None = None
    ) -> Reply:
        """Calls a tool. Raises only CesMcpError."""
        call = self.begin(caller, progress and _ever_further(progress))
        with self.attending(call, name) as record:
            tool = self.catalog.find(name)
            call.require(tool.effect, tool.name)
            with anyio.fail_after(self.settings.call_timeout * _HARD_STOP or None):
                await call.resolver.look_up_app()
                return await _run(call, tool, dict(arguments), record)

    async def ask(
        self,
        job: Job[..., R],
        given: Mapping[str, Any],
        progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
    ) -> tuple[R, list[str]]:
        """Does a job for a command or a program. Returns its answer and its notices, which an `Answer` holds too."""
        call = self.begin(LOCAL, progress, on_message)
        with self.attending(call, job.name):
            await call.resolver.look_up_app()
            answer = await job.run(call, given)
        if isinstance(answer, Answer):
            answer.add_notices(call.journal.warnings)
        return answer, call.journal.warnings

    @contextmanager
    def attending(self, call: Call, name: str) -> Iterator[CallRecord]:
        """What every tool, command and client method runs within. It lets only CesMcpError out."""
        record, started = CallRecord(call.caller, name[:64]), monotonic()
        try:
            try:
                yield record
            except (TimeoutError, DeadlineError):
                raise _out_of_time(call) from None
        except CesMcpError as error:
            record.outcome = getattr(error, "status", type(error).__name__)
            error.args = (in_short(call.journal.mask(str(error)), MAX_MESSAGE_CHARS),)
            raise
        except asyncio.CancelledError:
            record.outcome = "cancelled"
            raise
        except Exception as error:
            record.outcome = "InternalError"
            bug = InternalError(name, error, _changes_so_far(call))
            logger.error("%s failed: %s", name, bug.where)
            raise bug from error
        finally:
            call.workspace.close()
            record.seconds, record.upstream_requests = monotonic() - started, call.api.request_count
            for observe in self.observers:
                observe(record)

    async def aclose(self) -> None:
        await self._upstream.aclose()


def _ever_further(report: Progress) -> Progress:
    """MCP wants each report of progress to be further on than the last."""
    reported = -1.0

    async def filtered(done: float, total: float | None, message: str) -> None:
        nonlocal reported
        if done > reported:
            reported = done
            await report(done, total, message)

    return filtered


def _working_time(timeout: float) -> float:
    """When long work should stop and say what it has. Saying so takes a while, however short the timeout."""
    return timeout - max(0.08 * timeout, min(1, timeout / 3))


async def _run(call: Call, tool: Tool, raw: Json, record: CallRecord) -> Reply:
    part = raw.pop("part", None) if tool.effect is Effect.READ else None
    if not isinstance(part, str | None):
        raise ArgumentError("part: expected text, a pointer from `_omitted`.")
    call.part, call.reply_chars = part or "", call.settings.max_result_chars
    arguments = await prepare(call, tool, raw)
    record.resource = _resource_of(arguments)
    data, page = await (_read_page if tool.items else _read_whole)(call, tool, arguments)
    budget = call.settings.max_result_chars
    warnings = (
        {"_warnings": [in_short(w, MAX_MESSAGE_CHARS) for w in call.journal.warnings]}
        if call.journal.warnings
        else {}
    )
    data |= warnings
    if part:
        # A part too should say that something is wrong, though never at the cost of its own room.
        warnings = (
            warnings
            if not budget or len(compact(warnings)) < budget // 2
            else {"_warnings": ["See /_warnings."]}
        )
        return Reply.of(
            part_argument.select(data, part, budget and budget - len(compact(warnings))) | warnings
        )
    if tool.effect is Effect.READ:
        how_to_get = f"Call {tool.name} again with {call.same_reply} and `part` set to one of the parts."
    else:
        how_to_get = (
            "Do not repeat this call. Read the resource or operation by its name, with `part` if need be."
        )
    return fit(data, budget, how_to_get, page)


async def _read_whole(call: Call, tool: Tool, arguments: Arguments) -> tuple[Json, None]:
    reply = await tool.handler(call, arguments)
    if isinstance(reply, Answer) and not (call.part or getattr(arguments, "full", False)):
        # The notices take room too.
        reply.add_notices(in_short(each, MAX_MESSAGE_CHARS) for each in call.journal.take_warnings())
        reply = reply.brief(call.settings.max_result_chars)
    if isinstance(reply, Report):
        return reply.to_json(), None
    try:
        parse(tool.output, reply)
    except ReplyError as error:
        if tool.effect is Effect.READ:
            raise
        call.journal.warn(f"The request succeeded. What does not fit its schema is under `_invalid`. {error}")
        return _set_aside_invalid(tool.output, reply), None
    return reply, None


async def _read_page(call: Call, tool: Tool, arguments: Arguments) -> tuple[Json, ReplyPage]:
    given = arguments.given()
    cursor = Cursor.read(given.get("pageToken", ""), given.get("pageSize"))
    if cursor.delivered:
        arguments = arguments.model_copy(update={"page_token": cursor.token, "page_size": cursor.size})
    data, _ = await _read_whole(call, tool, arguments)
    if cursor.token and data.get("nextPageToken") == cursor.token:
        raise ReplyError(
            "Google answered a page token with the same token, so the list would never end. Try later."
        )
    items = data.get(tool.items, [])
    marks = [mark_of(item) for item in items]
    if start := cursor.position(marks):
        data[tool.items] = items[start:]
    return data, ReplyPage(tool.items, lambda count: cursor.token_after(marks, start + count))


def _set_aside_invalid(model: type[BaseModel], reply: Json) -> Json:
    """Clients check a reply against the output schema, and would turn a successful write into an error."""
    valid: Json = {}
    for key, value in reply.items():
        try:
            parse(model, {key: value})
            valid[key] = value
        except ReplyError:
            valid.setdefault("_invalid", {})[key] = value
    return valid


def _resource_of(arguments: Arguments) -> str:
    given = arguments.given()
    named = (given.get(name) for name in references(type(arguments)))
    bodies = (value.get("name") for value in given.values() if isinstance(value, dict))
    return next((n[:300] for n in (*named, *bodies) if isinstance(n, str) and n.startswith("projects/")), "")


def _changes_so_far(call: Call) -> str:
    if call.api.unconfirmed_write:
        return unknown_fate(call.api.unconfirmed_write)
    return (
        "Google had already accepted a change: look before you repeat it."
        if call.api.confirmed_writes
        else ""
    )


def _out_of_time(call: Call) -> DeadlineError:
    advice = (
        _changes_so_far(call)
        or "Google is slow, or reads are queued for the quota. Try again, ask for less, or raise --call-timeout."
    )
    return DeadlineError(f"No answer within {call.settings.call_timeout:g} seconds. {advice}")
