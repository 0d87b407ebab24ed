"""The time that one question has, and what it has to say on the way."""

import math
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

import anyio

from ces_mcp.errors import CesMcpError, DeadlineError, in_short

T = TypeVar("T")
Progress = Callable[[float, float | None, str], Awaitable[None]]
"""(done, total, message)"""


class Clock:
    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._deadline = monotonic() + self.seconds

    @property
    def remaining(self) -> float:
        """Seconds left to work in; infinite without a limit. A read past it raises DeadlineError."""
        return max(0.0, self._deadline - monotonic())

    async def within_a_share(self, reading: Awaitable[T]) -> T:
        """A reading that the answer can do without must leave time for the rest."""
        with anyio.move_on_after(self.remaining / 3):
            return await reading
        raise DeadlineError("it took too long.")


class Journal:
    def __init__(
        self,
        clock: Clock,
        on_progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
        *,
        can_resume: bool = False,
    ) -> None:
        """`can_resume` says whether the next question will remember how far this one got."""
        self.clock = clock
        self.mask: Callable[[str], str] = str
        """Every message passes through it, and so does the error that ends the question."""
        self.got_further = False
        """Whether this question has read anything that the next one need not read again."""
        self._on_progress, self._on_message, self._can_resume = on_progress, on_message, can_resume
        self._warnings: dict[str, None] = {}
        self._unread: set[str] = set()

    @property
    def warnings(self) -> list[str]:
        return list(map(self.mask, self._warnings))

    def take_warnings(self) -> list[str]:
        """For an answer that holds them itself from now on."""
        taken, self._warnings = self.warnings, {}
        return taken

    def warn(self, message: str) -> None:
        """Adds to the answer's notices, which JSON has as `_warnings`."""
        self._warnings[message] = None

    def warn_unread(self, what: str, why: object) -> None:
        """Warns once for each kind of thing: a golden can have a conversation for each of its turns."""
        if what not in self._unread:
            self._unread.add(what)
            self.warn(f"Could not read {what}: {in_short(str(why), 300 if self._warnings else 460)}")

    async def optional(self, what: str, reading: Awaitable[T]) -> T | None:
        """Returns None, with a warning, if the reading fails or takes more than its share of the time."""
        try:
            return await self.clock.within_a_share(reading)
        except CesMcpError as error:
            self.warn_unread(what, error)
            return None

    def tell(self, message: str) -> None:
        """Says something at once, to whoever waits for a long command."""
        if self._on_message:
            self._on_message(self.mask(message))

    async def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        if self._on_progress:
            await self._on_progress(done, total, message)

    @property
    def advice_on_time(self) -> str:
        if not self._can_resume:
            return "Raise --call-timeout, or set it to 0."
        if self.got_further:
            return "Ask again to go on from here."
        return (
            "This call got no further. If the next does not either, the server needs a longer --call-timeout."
        )
