"""Finding the recorded conversations that went badly."""

import unicodedata
from datetime import UTC, datetime
from typing import Literal, get_args

from ces_mcp import names
from ces_mcp.errors import ArgumentError, CesMcpError, DeadlineError, in_short, is_gone, quoted
from ces_mcp.jobs.conversations.triage import SignalsFound, Triage, reading_of, triage
from ces_mcp.jobs.coverage.job import read_ledger
from ces_mcp.models.times import moment_of
from ces_mcp.session import Session
from ces_mcp.sources.conversations import newest_conversations, read_conversation
from ces_mcp.sources.pool import for_each
from ces_mcp.wording import counted

Origin = Literal["LIVE", "SIMULATOR", "EVAL", "AGENT_TOOL", "ALL"]
ORIGINS: tuple[str, ...] = get_args(Origin)
DEFAULT_SINCE = "1d"
MAX_CONTAINS = 200
_EPOCH = datetime.fromtimestamp(0, UTC)


async def triage_conversations(
    session: Session, since: str, contains: str, origin: Origin, limit: int
) -> Triage:
    start, words = _start(since or DEFAULT_SINCE), _words(contains)
    live, memory = session.sources.live(), session.sources.memory
    sources: list[str] = list(ORIGINS[:-1]) if origin == "ALL" else [origin]
    listing = await newest_conversations(live, start, words, sources, limit)
    listed = {f"{live.app}/conversations/{names.id_of(each.name)}": each for each in listing.newest}
    ledger = None
    if listed:
        await live.lookup.names_in_results()
        ledger = await session.journal.optional(
            "the coverage, so nothing is marked untested", read_ledger(live)
        )
    readings: list[SignalsFound] = []
    done = 0

    async def read(name: str) -> None:
        nonlocal done
        # All that is remembered is which conversations ended without a signal, so that asking again gets further.
        key = f"no signal in {name} {listed[name].end_time} {listed[name].turn_count}"
        if not memory.cached(key):
            if reading := reading_of(name, listed[name].start_time, await read_conversation(live, name)):
                readings.append(reading)
            elif listed[name].end_time:
                memory.remember(key, True, 200 + 2 * len(key))
                session.journal.got_further = True
        done += 1
        await session.journal.progress(done, len(listed), "conversations read")

    failures = [error for error in (await for_each(listed, read)).values() if not is_gone(error)]
    if failures and not done:
        raise failures[0]
    unread = [_why_unread(session, failures)] if failures else []
    if listing.has_more:
        unread.append("More match: raise the limit, or narrow the search.")
    scope = f"{origin.lower().replace('_', ' ')}, since {start:%Y-%m-%d %H:%M} UTC"
    return triage(readings, done, scope, ledger.untested if ledger else lambda _: [], unread=" ".join(unread))


def _why_unread(session: Session, failures: list[CesMcpError]) -> str:
    if any(isinstance(error, DeadlineError) for error in failures):
        return f"Time ran out with {len(failures)} not read. {session.journal.advice_on_time}"
    return f"{counted(len(failures), 'other')} could not be read: {in_short(str(failures[0]), 300)}"


def _start(since: str) -> datetime:
    if (start := moment_of(since)) is None:
        raise ArgumentError(
            f"since: {quoted(since)} is neither a date, such as 2026-01-31, nor a span, such as 7d or 12h."
        )
    if start > datetime.now(UTC):
        raise ArgumentError(f"since: {quoted(since)} is in the future.")
    return max(start, _EPOCH).astimezone(UTC)


def _words(contains: str) -> str:
    words = " ".join(contains.split())
    if len(words) > MAX_CONTAINS:
        raise ArgumentError(f"contains: give at most {MAX_CONTAINS} characters, not {len(words):,}.")
    if any(unicodedata.category(each) in ("Cc", "Cs") for each in words):
        raise ArgumentError("contains: it holds a control character, or bytes that are not text.")
    return words
