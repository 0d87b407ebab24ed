"""Turns text into rows of named cells, however a spreadsheet or a person laid them out."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import count

from ces_mcp.errors import quoted
from ces_mcp.sources.spreadsheet.problems import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_LINES,
    MAX_ROWS,
    Problems,
    UnreadableError,
)

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_CHARS = 65_536
_SEP_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_MAX_NAME_CHARS = 80
_MAX_PIECES = 100
"""At most this many pieces of a split cell are joined again, because each costs a search of its record."""
# These are Unicode's spaces (U+3000 is the last) and the invisible marks that come with pasted text.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\u200e\u200f"
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")


def squashed(name: str) -> str:
    """Drops case and punctuation, so that `Display Name`, `displayName` and `display_name` are equal."""
    return _NOT_ALPHANUMERIC.sub("", name[:_MAX_NAME_CHARS]).casefold()


def trimmed(cell: str) -> str:
    return cell.strip(_BLANKS)


@dataclass(frozen=True)
class SheetFormat:
    """The columns that one kind of file has."""

    columns: tuple[str, ...]
    required: tuple[str, ...]
    prose: Collection[str]
    """These columns can hold any text, and so the delimiter."""
    strict: Collection[str]
    """These columns report a stray piece of text themselves."""
    advice: str
    """This tells someone whose file has no header where to find the columns."""
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other headers that a column goes by."""

    @cached_property
    def headers(self) -> dict[str, tuple[str, str]]:
        """Maps each header, squashed, to its column and its usual spelling."""
        return {
            squashed(header): (column, header)
            for column in self.columns
            for header in (column, *self.synonyms.get(column, ()))
        }

    def column_of(self, title: str) -> str:
        """Returns an empty string for a title that names no column."""
        return self.headers.get(squashed(title), ("", ""))[0]


@dataclass(slots=True)
class SheetRow:
    number: int
    cells: dict[str, str]
    """Blank cells are left out. A row that could not be read has no cells."""
    overlong: bool
    """The row has more cells than the header, as when a comma was not quoted."""


@dataclass(frozen=True)
class Sheet:
    titles: dict[str, str]
    """The header that the file gives each column."""
    rows: list[SheetRow]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_row: int
    padded: bool
    """A space follows each delimiter."""


def read_table(text: str, sheet_format: SheetFormat, problems: Problems) -> Sheet:
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise UnreadableError(
            f"The file is over the limit of {MAX_LINES:,} lines. Split it into smaller files."
        )
    # The whole process shares this limit, so we only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    # A spreadsheet does not show this line, so it takes no row number.
    declared = _SEP_LINE.match(text)
    text = text[declared.end() if declared else 0 :].rstrip("\x1a\0")
    # Text pasted from a chat comes in a code fence. The opening fence passes as a title row.
    if text.lstrip().startswith("```"):
        text = text.rstrip().removesuffix("```")
    layout = _find_header(text, sheet_format, (declared[1] if declared else "") + _DELIMITERS)
    records = _Records(text, sheet_format, layout, problems)
    filled = iter(records)
    _, header = next(filled, (0, []))
    columns = _columns(layout.header_row, header, sheet_format, problems)
    rows: list[SheetRow] = []
    for number, record in filled:
        if len(rows) == MAX_ROWS:
            raise UnreadableError(
                f"The file is over the limit of {MAX_ROWS:,} rows. Split it into smaller files."
            )
        if not record:
            rows.append(SheetRow(number, {}, overlong=False))
            continue
        records.mend_splits(number, record, columns, len(header))
        cells = {
            columns[i]: cell for i, cell in enumerate(record) if cell and i in columns and not cell.isspace()
        }
        # Files that were joined repeat the header.
        if cells and not all(
            sheet_format.column_of(cells.get(name, "")) == name for name in sheet_format.required
        ):
            rows.append(SheetRow(number, cells, len(record) > len(header)))
        if len(record) > len(columns):
            _check_cells_without_header(number, record, header, problems)
    if records.uses_carriage_returns:
        for row in rows:
            row.cells = {
                name: cell.replace("\r\n", "\n").replace("\r", "\n") for name, cell in row.cells.items()
            }
    return Sheet({column: _shown(header[position]) for position, column in columns.items()}, rows)


def _find_header(text: str, sheet_format: SheetFormat, delimiters: str) -> _Layout:
    """The header is the first row with every required column, or else the row with the most known columns."""
    best, most, required = None, 0, sheet_format.required
    for delimiter in delimiters:
        lines = io.StringIO(text[:_HEADER_SEARCH_CHARS], newline="")
        with suppress(csv.Error):
            for number, record in enumerate(csv.reader(lines, delimiter=delimiter), 1):
                known = set(filter(None, map(sheet_format.column_of, record)))
                if len(known) > most or known.issuperset(required):
                    padded = all(cell.startswith(" ") for cell in record[1:] if cell)
                    best, most = _Layout(delimiter, number, padded), len(known)
                    if known.issuperset(required):
                        return best
    if best is None and all(column in text[:_HEADER_SEARCH_CHARS].lower() for column in required):
        raise UnreadableError(
            "The column names are not in cells of their own. If the spreadsheet shows each line in one cell, split "
            "them with Text to Columns; then save it as CSV."
        )
    if best is None:
        what = "There is no header row" if text.strip() else "The file is empty"
        raise UnreadableError(f"{what}. Start with the columns {', '.join(required)}; {sheet_format.advice}")
    return best


class _Records:
    """Yields each record that is not blank, from the header on, with its row number. A broken one is empty."""

    def __init__(self, text: str, sheet_format: SheetFormat, layout: _Layout, problems: Problems) -> None:
        self._text, self._format, self._layout, self._problems = text, sheet_format, layout, problems
        self._source: list[str] = []
        """The lines of the latest record."""
        self.uses_carriage_returns = False
        """If records end in carriage returns, those within cells are line ends too, and not someone's text."""

    def _lines(self) -> Iterator[str]:
        for line in io.StringIO(self._text, newline=""):
            self._source.append(line)
            yield line

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        lines, layout = self._lines(), self._layout
        titles = csv.reader(lines, delimiter=layout.delimiter)
        for _ in range(1, layout.header_row):
            next(titles)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True)
        for number in count(layout.header_row):
            self._source.clear()
            try:
                record = next(reader)
            except StopIteration:
                return
            except csv.Error:
                message = (
                    "A quoted cell is not closed, or text follows its closing quote. Put the whole cell in "
                    'quotes, and double each quote within it: "Say ""yes"" now".'
                )
                if number == layout.header_row:
                    raise UnreadableError(message, number) from None
                self._problems.error(number, "", message)
                yield number, []
                continue
            self.uses_carriage_returns |= self._source[-1].endswith(("\r\n", "\r"))
            if any(record):
                yield number, record

    def mend_splits(self, number: int, record: list[str], columns: dict[int, str], width: int) -> None:
        """Report text in the latest record that a delimiter cut in two, for want of quotes."""
        delimiter = self._layout.delimiter
        for position, column in columns.items():
            if column not in self._format.prose or not self._runs_on(record[position : position + 2]):
                continue
            if columns.get(position + 1) in self._format.strict:
                continue
            message = (
                f"The cell ends at a {delimiter!r}, and {quoted(record[position + 1], 40)} falls in the next. If "
                "they are one cell, put it in quotes; if two, put the second in quotes or trim it."
            )
            # A spreadsheet gives each row the header's width, and some people put a space before every cell.
            if len(record) == width or record[position].startswith(" "):
                self._problems.warning(number, column, message)
                continue
            self._problems.error(number, column, message)
            # The pieces are joined again, so that one mistake gives one error.
            end = position + 2
            while end < position + _MAX_PIECES and self._runs_on(record[end - 1 : end + 1]):
                end += 1
            record[position:end] = [delimiter.join(record[position:end])]

    def _runs_on(self, pair: list[str]) -> bool:
        """Says whether two neighbouring cells, neither in quotes, read as one text: `Hello, there` or `1,200`."""
        if len(pair) < 2 or not (pair[0] and pair[1].strip()) or self._layout.delimiter not in ",;":
            return False
        seam = pair[0][-1] + self._layout.delimiter + pair[1][:4]
        is_prose = pair[1].startswith(" ") or bool(_THOUSANDS.match(seam))
        return is_prose and self._layout.delimiter.join(pair) in "".join(self._source)


def _columns(number: int, header: list[str], sheet_format: SheetFormat, problems: Problems) -> dict[int, str]:
    """Maps positions to the format's columns. A misspelt one is read as meant, so that it gives one error."""
    if len(header) > MAX_COLUMNS:
        raise UnreadableError(f"The header is over the limit of {MAX_COLUMNS:,} columns.", number)
    positions: dict[str, int] = {}
    absent = set(sheet_format.columns) - set(map(sheet_format.column_of, header))
    for position, title in enumerate(header):
        column, shown = sheet_format.column_of(title), _shown(title)
        if column in positions:
            first = _shown(header[positions[column]])
            other = "" if squashed(first) == squashed(title) else f", as {shown!r}"
            message = f"Column {_column_letters(position)} repeats this column{other}. Remove one."
            problems.error(number, first if other else column, message)
        elif column:
            positions[column] = position
        elif nearest := _nearest_header(title, sheet_format, absent):
            column, meant = nearest
            absent.remove(column)
            positions[column] = position
            problems.error(number, shown, f"There is no column {shown!r}. Did you mean {meant!r}?")
        elif shown:
            problems.warning(
                number, shown, f"The format has no column {shown!r}, so it is left out. Rename or remove it."
            )
    if missing := [column for column in sheet_format.required if column not in positions]:
        raise UnreadableError(
            f"The header lacks {' and '.join(missing)}, which every file needs. Add it.", number
        )
    return {position: column for column, position in positions.items()}


def _shown(title: str) -> str:
    return title.strip()[:_MAX_NAME_CHARS]


def _nearest_header(title: str, sheet_format: SheetFormat, absent: set[str]) -> tuple[str, str] | None:
    """Returns the absent column that a misspelt title is nearest to, and the header that was meant."""
    headers = sorted(name for name, (column, _) in sheet_format.headers.items() if column in absent)
    nearest = get_close_matches(squashed(title), headers, n=1, cutoff=0.75)
    return sheet_format.headers[nearest[0]] if nearest else None


def _check_cells_without_header(
    number: int, record: list[str], header: list[str], problems: Problems
) -> None:
    for position, cell in enumerate(record):
        if not cell or cell.isspace():
            continue
        if position >= len(header):
            problems.error(
                number,
                _column_letters(position),
                f"{quoted(cell, 40)} lies beyond the last column. If it belongs to the cell before it, put that "
                "cell in quotes; otherwise remove it.",
            )
            return
        if not header[position].strip():
            problems.warning(
                number,
                _column_letters(position),
                f"{quoted(cell, 40)} is left out: its column has no header. Add one.",
            )
            return


def _column_letters(position: int) -> str:
    """Returns a spreadsheet's name for a column, such as AB."""
    before, last = divmod(position, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + last)
