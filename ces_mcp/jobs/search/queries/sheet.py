"""Sample queries from a spreadsheet, which has a row for each query and target."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ces_mcp.errors import quoted
from ces_mcp.jobs.search.metrics import QueryTarget
from ces_mcp.jobs.search.queries.sample_queries import MAX_URI_CHARS
from ces_mcp.models.base import Json
from ces_mcp.sources.spreadsheet.decoding import decode
from ces_mcp.sources.spreadsheet.problems import WHOLE_FILE, CsvProblem, Problems, UnreadableError
from ces_mcp.sources.spreadsheet.table import Sheet, SheetFormat, SheetRow, read_table, trimmed

T = TypeVar("T")

MAX_PAGES = 1000
QUERY_SHEET = SheetFormat(
    columns=("query", "uri", "pages", "score"),
    required=("query", "uri"),
    prose=("query",),
    strict=("pages", "score"),
    advice="pages and score may follow.",
    synonyms={
        "query": ("question", "search query", "search term", "queries", "questions"),
        "uri": (
            *("url", "link", "target", "document", "document id", "doc id", "path"),
            *(
                "expected URL",
                "expected URI",
                "expected link",
                "expected document",
                "target URL",
                "target URI",
            ),
        ),
        "pages": ("page", "page numbers", "page number"),
        "score": ("relevance", "relevance score", "rating"),
    },
)

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|ERROR!)")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
# The ideographic space is left, because people type it on purpose.
_SPACES = re.compile(r"[^\S\u3000]+")
_SECOND_TARGET = re.compile(r"\n|[\s,;|](https?|gs)://|[\s;|]/\w")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
_PAGE_RANGE = re.compile(r"(\d{1,6})(?:\.0+)?(?:-(\d{1,6}))?")
_SCORE = re.compile(r"\+?(\d{1,9}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)


@dataclass
class QuerySheet:
    queries: list[Json] = field(default_factory=list)
    problems: list[CsvProblem] = field(default_factory=list)
    assumption: str = ""
    """This warns that the encoding was guessed. It is empty if there was no guess."""


def read_queries(content: bytes | str, encoding: str = "") -> QuerySheet:
    """A fault in the file becomes a problem in the result, and is never raised."""
    found, problems = QuerySheet(), Problems()
    try:
        text, found.assumption = decode(content, encoding)
        found.queries = _QueryBuilder(read_table(text, QUERY_SHEET, problems), problems).build()
    except UnreadableError as error:
        problems.found.append(error.problem)
    found.problems = sorted(problems.found, key=lambda problem: problem.row)
    return found


class _QueryBuilder:
    def __init__(self, sheet: Sheet, problems: Problems) -> None:
        self._sheet, self._problems = sheet, problems
        self._targets: dict[str, dict[str, QueryTarget]] = {}
        """The keys are queries, then URIs."""

    def build(self) -> list[Json]:
        if not self._sheet.rows:
            self._problems.error(WHOLE_FILE, "", "There are no queries. Add a row for each query and target.")
        for row in self._sheet.rows:
            # The table reader has already reported a row that has no cells.
            if row.cells:
                self._add(row)
        return [
            {"queryEntry": {"query": query, "targets": [target.to_json() for target in targets.values()]}}
            for query, targets in self._targets.items()
        ]

    def _add(self, row: SheetRow) -> None:
        query, uri = self._value(row, "query", _query), self._value(row, "uri", _uri)
        pages, score = self._value(row, "pages", _pages), self._value(row, "score", _score)
        if not (query and uri):
            return
        target = self._targets.setdefault(query, {}).setdefault(uri, QueryTarget(uri=uri))
        target.page_numbers = sorted({*target.page_numbers, *(pages or ())})
        if target.score is None:
            target.score = score
        elif score not in (None, target.score):
            message = f"An earlier row scores this query and target {target.score:g}. Give them one score."
            self._problems.error(row.number, self._sheet.titles["score"], message)

    def _value(self, row: SheetRow, column: str, read: Callable[[str], T]) -> T | None:
        """Reports a wrong cell, and returns None for it."""
        cell = trimmed(row.cells.get(column, ""))
        try:
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise ValueError(f"{cell} is a formula's error. Mend the formula, and save the file again.")
            if _CONTROL.search(cell):
                raise ValueError(f"{quoted(cell, 60)} has a control character. Remove it.")
            return read(cell)
        except ValueError as error:
            self._problems.error(row.number, self._sheet.titles[column], str(error))
            return None


def _query(cell: str) -> str:
    if not cell:
        raise ValueError("The row has no query. Repeat the query on the row of each of its targets.")
    # Queries that look the same must merge, whichever spaces and accents they were pasted with.
    return _SPACES.sub(" ", unicodedata.normalize("NFC", cell))


def _uri(cell: str) -> str:
    if not cell:
        raise ValueError(
            "The row has no target. Give the URL, path or id of a document that should be found."
        )
    if len(cell) > MAX_URI_CHARS:
        raise ValueError(f"A target has at most {MAX_URI_CHARS:,} characters, and this has {len(cell):,}.")
    if _SECOND_TARGET.search(cell):
        raise ValueError(f"{quoted(cell, 60)} holds several targets. Give each a row of its own.")
    if "/" not in cell and len(cell.split()) > 1:
        raise ValueError(f"{quoted(cell, 60)} is not a URL, a path or a document's id.")
    if _ROUNDED_ID.fullmatch(cell):
        raise ValueError(
            f"{cell} is an id that a spreadsheet has rounded. Format the column as text, and enter it again."
        )
    return cell


def _pages(cell: str) -> list[int]:
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d+,0+", cell):
        raise ValueError(f"{quoted(cell, 40)} could be one page or two. Separate pages with a semicolon.")
    pages: list[int] = []
    for piece in filter(None, re.split(r"[\s,;]+", re.sub(r" ?[-–] ?", "-", cell))):
        match = _PAGE_RANGE.fullmatch(piece)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise ValueError(f"{quoted(cell, 40)} is not a list of page numbers, such as 3; 7-9.")
        if len(pages) + len(span) > MAX_PAGES:
            raise ValueError(f"A row gives at most {MAX_PAGES:,} pages.")
        pages += span
    return pages


def _score(cell: str) -> float | None:
    if not (cell := unicodedata.normalize("NFKC", cell)):
        return None
    if not _SCORE.fullmatch(cell):
        raise ValueError(f"{quoted(cell, 40)} is not a score. Give a number from 0 up, such as 2 or 0.5.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(
            f"The comma in {cell} could mark decimals or thousands. Write a point, or leave it out."
        )
    return float(cell.replace(",", "."))
