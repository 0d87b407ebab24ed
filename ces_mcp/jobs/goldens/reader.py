"""Reads a file into its goldens and all of its problems."""

import re
from dataclasses import dataclass, field
from typing import Any

from ces_mcp.domain.definitions.evaluation import MAX_EVALUATIONS, MAX_TURNS
from ces_mcp.domain.directives import directives_in
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import quoted
from ces_mcp.jobs.goldens import cells, likely_mistakes
from ces_mcp.jobs.goldens.format import (
    ACTIONS,
    GOLDEN_SHEET,
    METADATA_COLUMNS,
    PROSE_COLUMNS,
    STEP_COLUMNS,
    Cells,
    Golden,
    Step,
)
from ces_mcp.jobs.goldens.naming import respell_names
from ces_mcp.models.shape import path_text
from ces_mcp.sources.spreadsheet.decoding import decode
from ces_mcp.sources.spreadsheet.problems import WHOLE_FILE, CsvProblem, Problems, UnreadableError
from ces_mcp.sources.spreadsheet.table import SheetRow, read_table, trimmed

_JSON = re.compile(r"""\s*(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\})|\s*\[\s*\]\s*\Z""")
_YAML_KEY = re.compile(
    r"^(?:- )?(?:conversations|evaluations|evals|golden|scenario|turns|display_?[nN]ame):\s", re.M
)
_HEADER = re.compile(r"action[\W_]?type", re.IGNORECASE)
_HEAD_CHARS = 20_000

_STEP_ROW_COLUMNS = {"turn_index", "action_type", *STEP_COLUMNS}


@dataclass
class CsvReading:
    goldens: list[Golden] = field(default_factory=list)
    """If the file has errors, these hold as much as could be read."""
    problems: list[CsvProblem] = field(default_factory=list)
    assumption: str = ""
    """This warns that the encoding was guessed. It is empty if there was no guess."""

    @property
    def valid(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)


def read(content: bytes | str, encoding: str = "", app: AppIndex | None = None) -> CsvReading:
    """A fault in the file becomes a problem in the result, and is never raised.

    With an app, names are checked, and come back as its display names.
    """
    reading, problems = CsvReading(), Problems()
    try:
        text, reading.assumption = decode(content, encoding)
        _refuse_json_and_yaml(text)
        _GoldenBuilder(reading.goldens, problems).read(read_table(text, GOLDEN_SHEET, problems).rows)
        if app:
            respell_names(reading.goldens, app, problems)
    except UnreadableError as error:
        problems.found.append(error.problem)
    reading.problems = sorted(problems.found, key=lambda problem: problem.row)
    return reading


def _refuse_json_and_yaml(text: str) -> None:
    head = text[:_HEAD_CHARS]
    # A sheet may have any title rows, so YAML is named only where there is no header.
    what = (
        "JSON" if _JSON.match(head) else "YAML" if _YAML_KEY.search(head) and not _HEADER.search(head) else ""
    )
    if what:
        raise UnreadableError(
            f"This is {what}, not CSV. Put it in a folder, and use `ces-mcp suite check DIR` or "
            "`ces-mcp suite push DIR`."
        )


class _GoldenBuilder:
    def __init__(self, goldens: list[Golden], problems: Problems) -> None:
        self._goldens, self._problems = goldens, problems
        self._first_rows: dict[tuple[str, str], int] = {}
        # These describe the golden that is being read.
        self._golden: Golden | None = None
        self._turn_index: int | None = None
        self._has_steps = False
        self._last_name = ""

    def read(self, rows: list[SheetRow]) -> None:
        for row in rows:
            row.cells = {column: cells.unguarded(cell) for column, cell in row.cells.items()}
            self._row(row)
        self._finish()
        if not rows:
            self._problems.error(
                WHOLE_FILE, "", "There are no evaluations. Add a row with a display_name, then its turns."
            )
        if len(self._goldens) > MAX_EVALUATIONS:
            self._problems.warning(
                self._goldens[MAX_EVALUATIONS].row,
                "display_name",
                f"An app holds at most {MAX_EVALUATIONS:,} evaluations. Move those from here on to another app.",
            )

    def _row(self, row: SheetRow) -> None:
        if not row.cells:
            # An unreadable row may have held anything, so its neighbours get no errors on its account.
            self._golden = self._golden or Golden("", row=row.number)
            self._turn_index, self._has_steps = 0, True
            return
        name = self._value(row, "display_name") or ""
        is_step = not _STEP_ROW_COLUMNS.isdisjoint(row.cells)
        if name and not (is_step and self._continues(name, row)):
            golden = self._start(name, row)
            self._warn_if_any(row, "display_name", likely_mistakes.in_name(name, self._last_name))
            # A sheet that numbers every row numbers this one too.
            is_step = bool(_STEP_ROW_COLUMNS.intersection(row.cells) - {"turn_index"})
        elif self._golden is None:
            self._problems.error(
                row.number, "display_name", "The first row must start an evaluation. Name it here."
            )
            golden = self._golden = Golden("", row=row.number)
        else:
            golden = self._golden
            self._check_stray_metadata(golden, row)
        self._last_name = name
        if is_step:
            self._has_steps = True
            self._add_step(golden, row)

    def _continues(self, name: str, row: SheetRow) -> bool:
        """Says whether the name was filled down from the row above, and so starts no second evaluation."""
        if self._golden is None or name != self._golden.display_name:
            return False
        try:
            return (
                name == self._last_name or cells.read_cell("turn_index", row.cells.get("turn_index", "")) != 1
            )
        except cells.CellError:
            return True

    def _start(self, name: str, row: SheetRow) -> Golden:
        self._finish()
        golden = Golden(name, self._values(row, METADATA_COLUMNS), row=row.number)
        for column, value in (("display_name", name), ("evaluation_id", golden.id)):
            first = self._first_rows.setdefault((column, value), row.number)
            if value and first != row.number:
                self._problems.error(
                    row.number,
                    column,
                    f"Duplicate: row {first} already has {quoted(value, 60)}. Change one of them.",
                )
        self._goldens.append(golden)
        self._golden, self._turn_index, self._has_steps = golden, None, False
        return golden

    def _finish(self) -> None:
        if self._golden and self._golden.display_name and not self._has_steps:
            self._problems.error(
                self._golden.row,
                "display_name",
                f"{quoted(self._golden.display_name, 60)} has no turns. Add rows with a turn_index and an "
                "action_type below it, or remove it.",
            )

    def _check_stray_metadata(self, golden: Golden, row: SheetRow) -> None:
        for column, value in self._values(row, METADATA_COLUMNS).items():
            if value == golden.metadata.get(column):
                continue
            if column == "evaluation_id":
                self._problems.error(
                    row.number,
                    column,
                    f"This id is not that of the evaluation on row {golden.row}. Move it there or, if another "
                    "evaluation starts here, give this row a display_name of its own.",
                )
            else:
                self._problems.warning(
                    row.number,
                    column,
                    f"Ignored: only an evaluation's first row gives this. Move it to row {golden.row}.",
                )

    def _add_step(self, golden: Golden, row: SheetRow) -> None:
        if self._starts_turn(row) or not golden.turns:
            golden.turns.append([])
            if len(golden.turns) == MAX_TURNS + 1:
                self._problems.error(
                    row.number,
                    "turn_index",
                    f"A golden has at most {MAX_TURNS} turns. Start another one here.",
                )
        if "action_type" not in row.cells:
            self._problems.error(row.number, "action_type", f"Missing. Give one of {', '.join(ACTIONS)}.")
        if action := self._value(row, "action_type"):
            self._warn_if_any(row, "turn_index", likely_mistakes.in_order(action, golden.turns[-1]))
            golden.turns[-1].append(Step(action, self._step_cells(action, row), row.number))

    def _starts_turn(self, row: SheetRow) -> bool:
        index: int | None = self._value(row, "turn_index")
        last = self._turn_index
        if "turn_index" not in row.cells:
            self._problems.error(
                row.number, "turn_index", "Missing. Give the turn's number on each of its rows."
            )
        if index is None:
            # This row may have been turn 1, so the next one need not be.
            self._turn_index = last or 0
            return False
        if last is None and index != 1:
            self._problems.error(
                row.number, "turn_index", f"An evaluation starts at turn 1, not {index}. Renumber it."
            )
        elif last is not None and index < last:
            self._problems.error(
                row.number,
                "turn_index",
                f"The index goes back from {last} to {index}. Put the rows in order or, if another evaluation "
                "starts here, give it a display_name of its own.",
            )
        self._turn_index = index
        return index != last

    def _step_cells(self, action: str, row: SheetRow) -> Cells:
        required, optional = ACTIONS[action].required, ACTIONS[action].optional
        if action == "INPUT_IMAGE" and (
            declared := cells.declared_image_type(row.cells.get("image_content", ""))
        ):
            row.cells.setdefault("image_mime_type", declared)
        values = self._values(row, required + optional)
        for column in required:
            if not trimmed(row.cells.get(column, "")) and column not in values:
                self._problems.error(row.number, column, f"{action} needs {column}. Fill it in.")
        for column, cell in row.cells.items():
            if column in STEP_COLUMNS and column not in required + optional:
                self._ignored(action, row, column, cell)
        for path, directive in directives_in(values.get("tool_call_args_json")):
            self._warn_if_any(
                row, "tool_call_args_json", directive.problem and f"{path_text(path)}: {directive.problem}"
            )
        if action == "INPUT_IMAGE" and len(values) == len(required):
            image = row.cells["image_content"], values["image_content"], values["image_mime_type"]
            self._warn_if_any(row, "image_mime_type", likely_mistakes.in_image(*image))
        return values

    def _ignored(self, action: str, row: SheetRow, column: str, cell: str) -> None:
        message = f"{action} ignores {column}, so {quoted(cell, 40)} is left out."
        if row.overlong:
            advice = (
                "The row has more cells than the header: put any cell that holds the delimiter in quotes."
            )
            self._problems.error(row.number, column, f"{message} {advice}")
        else:
            users = [name for name, other in ACTIONS.items() if column in other.required + other.optional]
            self._problems.warning(
                row.number, column, f"{message} Clear it, or move it to a row of {' or '.join(users)}."
            )

    def _warn_if_any(self, row: SheetRow, column: str, warning: str) -> None:
        if warning:
            self._problems.warning(row.number, column, warning)

    def _values(self, row: SheetRow, columns: tuple[str, ...]) -> Cells:
        values = ((column, self._value(row, column)) for column in columns if column in row.cells)
        return {column: value for column, value in values if value not in (None, "", [])}

    def _value(self, row: SheetRow, column: str) -> Any:
        """Returns None for a blank cell. It reports a wrong cell, and returns None for that too."""
        try:
            value = cells.read_cell(column, row.cells[column]) if column in row.cells else None
        except cells.CellError as error:
            self._problems.error(row.number, column, str(error))
            return None
        if column in PROSE_COLUMNS:
            self._warn_if_any(row, column, likely_mistakes.in_value(value))
        return value
