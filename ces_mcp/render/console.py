"""The terminal: colour for a person, plain text for a pipe, and no escape sequence from anyone's words."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from ces_mcp.wording import printable

PIPED_WIDTH = 160


def plain(value: object, style: str = "") -> Text:
    """Anyone's words, for rich: never read as markup."""
    return Text(printable(str(value)), style=style)


def console() -> Console:
    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH
    )


class ProgressBar:
    """It draws on stderr, from the first report on, and only on a terminal."""

    def __init__(self) -> None:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
        )
        self._bar = Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=None)
        self._phase: tuple[str, float | None] = ("", None)

    async def report(self, done: float, total: float | None, message: str) -> None:
        if self._bar.console.is_terminal:
            # A task cannot go back to having no total, so each phase gets its own.
            if (message, total) != self._phase:
                self._bar.remove_task(self._task)
                self._task, self._phase = (
                    self._bar.add_task(printable(message), total=total),
                    (message, total),
                )
            self._bar.update(self._task, completed=done)
            self._bar.start()

    def hide(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
