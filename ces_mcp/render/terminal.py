"""The terminal: the blocks that its views are made of, and its progress bar.

Every string passes through `plain`, so that no escape sequence comes from anyone's words.
"""

import sys
from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from ces_mcp.wording import printable

TableCell = str | Text
Blocks = list[RenderableType]
PIPED_WIDTH = 160


def plain(value: object, style: str = "") -> Text:
    """Anyone's words, for rich: never read as markup."""
    return Text(printable(str(value)), style=style)


def text(cell: TableCell) -> Text:
    return plain(cell) if isinstance(cell, str) else cell


def joined(separator: str, *cells: TableCell) -> Text:
    return Text(separator).join(text(cell) for cell in cells if cell)


def facts(*pairs: tuple[str, TableCell], indent: int = 0) -> Blocks:
    """Labelled values, without the empty ones."""
    shown = [(label, value) for label, value in pairs if value]
    grid = Table.grid(Column(style="dim", no_wrap=True, min_width=8), Column(overflow="fold"), padding=(0, 2))
    for label, value in shown:
        grid.add_row(plain(label), text(value))
    return [Padding(grid, (0, 0, 0, indent), expand=False)] if shown else []


def section(heading: TableCell, blocks: Iterable[RenderableType]) -> Blocks:
    body = list(blocks)
    return [Text(), plain(heading, "bold") if isinstance(heading, str) else heading, *body] if body else []


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[TableCell]],
    numeric: Collection[str] = (),
    *,
    tight: bool = False,
) -> Blocks:
    columns = (
        Column(header, justify="right", no_wrap=True)
        if header in numeric
        else Column(header, overflow="fold")
        for header in headers
    )
    grid = Table(
        *columns,
        box=box.SIMPLE_HEAD,
        header_style="dim",
        show_edge=False,
        pad_edge=False,
        collapse_padding=tight,
    )
    for row in rows:
        grid.add_row(*map(text, row))
    return [grid] if grid.row_count else []


def lines(items: Iterable[TableCell], indent: int = 2) -> Blocks:
    return [Padding(text(item), (0, 0, 0, indent), expand=False) for item in items]


def gaps(lacking: Sequence[str], left_out: dict[str, int]) -> Blocks:
    return section(
        plain("Not shown", "bold yellow"),
        lines([*lacking, *(f"{count} more of {what}" for what, count in left_out.items())]),
    )


def unbroken(name: str, style: str = "dim") -> Text:
    """A name to copy: the terminal wraps it, so that no line break enters it."""
    return Text(plain(name).plain, style=style, no_wrap=True, overflow="ignore")


def in_words(name: str) -> str:
    """Of a cause or a kind of note."""
    return name.replace("_", " ")


def on_turn(turn: int | None) -> str:
    return f"turn {turn}" if turn else ""


def to_the_minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")


def show(view: RenderableType) -> None:
    """On standard output. Nothing is padded with spaces, and a pipe gets no colour."""
    terminal = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH
    )
    with terminal.capture() as captured:
        terminal.print(view, crop=False)
    terminal.file.write("".join(f"{line.rstrip(' ')}\n" for line in captured.get().split("\n")[:-1]))
    terminal.file.flush()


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
