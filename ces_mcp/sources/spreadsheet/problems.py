"""What is wrong with a file, and where; and the limits past which it is not read."""

from typing import Literal

from ces_mcp.models.base import Report

MAX_BYTES = 20 * 2**20
MAX_LINES = 2_000_000
MAX_ROWS = 250_000
MAX_COLUMNS = 16_384
MAX_ERRORS = 10_000
WHOLE_FILE = 0


class CsvProblem(Report):
    row: int
    """The row's number as a spreadsheet shows it, or WHOLE_FILE."""
    column: str
    severity: Literal["error", "warning"]
    message: str

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (f"row {self.row}" if self.row else "file", self.column)))


class UnreadableError(Exception):
    """Nothing more can be learnt from the file."""

    def __init__(self, message: str, row: int = WHOLE_FILE) -> None:
        super().__init__(message)
        self.problem = CsvProblem(row=row, column="", severity="error", message=message)


class Problems:
    def __init__(self) -> None:
        self.found: list[CsvProblem] = []
        self._errors = 0

    def error(self, row: int, column: str, message: str) -> None:
        self._errors += 1
        if self._errors > MAX_ERRORS:
            raise UnreadableError(f"Stopped after {MAX_ERRORS:,} errors. Fix those, then check again.", row)
        self.found.append(CsvProblem(row=row, column=column, severity="error", message=message))

    def warning(self, row: int, column: str, message: str) -> None:
        self.found.append(CsvProblem(row=row, column=column, severity="warning", message=message))
