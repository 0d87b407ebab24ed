"""The one wait loop, for runs, search evaluations and operations."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

from ces_mcp.errors import CesMcpError, DeadlineError, UpstreamError
from ces_mcp.journal import Journal

T = TypeVar("T")

FIRST_POLL = 0.1
SLOWEST_POLL = 5
MAX_WAIT = 50
"""The most seconds that a tool waits."""
LONGEST_OUTAGE = 300


async def wait_until(
    journal: Journal,
    look: Callable[[], Awaitable[T]],
    done: Callable[[T], bool],
    seconds: float = math.inf,
    *,
    known: T | None = None,
    off_the_clock: bool = False,
) -> T:
    """Looks at once, then ever more slowly. Returns the last state seen, when it is done or the time is up.

    Once a state is `known`, the wait outlasts a passing outage. A command waits `off_the_clock`: its
    --call-timeout then bounds each look, and not the wait.
    """
    end = monotonic() + (seconds if off_the_clock else min(seconds, journal.clock.remaining))
    longest_outage = min(LONGEST_OUTAGE, journal.clock.seconds)
    pause, answered_at = FIRST_POLL, monotonic()
    try:
        while True:
            failure: CesMcpError | None = None
            try:
                known, answered_at = await look(), monotonic()
                if done(known):
                    return known
            except (UpstreamError, DeadlineError) as error:
                if known is None or (isinstance(error, UpstreamError) and not error.transient):
                    raise
                failure = error
            left, asked = end - monotonic(), failure.retry_after if isinstance(failure, UpstreamError) else 0
            if left <= asked or (failure and monotonic() - answered_at > longest_outage):
                if isinstance(failure, UpstreamError) or (failure and off_the_clock):
                    journal.warn(f"This is the last state seen; the next look failed. {failure}")
                return known
            await asyncio.sleep(min(max(pause, asked), left))
            pause = min(pause * 1.5, SLOWEST_POLL)
            if off_the_clock:
                journal.clock.restart()
    finally:
        if off_the_clock:
            journal.clock.restart()
