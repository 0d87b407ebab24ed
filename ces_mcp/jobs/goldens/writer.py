"""Goldens as CSV, in exactly the form that Google documents."""

import re
from collections.abc import Iterable

from ces_mcp.jobs.goldens.cells import guarded, write_cell
from ces_mcp.jobs.goldens.format import COLUMNS, Cells, Golden

HEADER = ",".join(COLUMNS) + "\n"

# The csv module quotes a carriage return only if rows end with one, and ours must not (see table.py).
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$')


def for_upload(goldens: Iterable[Golden]) -> str:
    return HEADER + "".join(rows_of(golden, guard=False) for golden in goldens)


def for_spreadsheet(goldens: Iterable[Golden]) -> str:
    return HEADER + "".join(rows_of(golden, guard=True) for golden in goldens)


def rows_of(golden: Golden, *, guard: bool) -> str:
    rows = [{"display_name": golden.display_name, **golden.metadata}]
    for index, turn in enumerate(golden.turns, 1):
        rows += [{"turn_index": index, "action_type": step.action, **step.cells} for step in turn]
    return "".join(_line(row, guard) for row in rows)


def _line(row: Cells, guard: bool) -> str:
    return ",".join(_cell(row[column], guard) if column in row else "" for column in COLUMNS) + "\n"


def _cell(value: object, guard: bool) -> str:
    text = guarded(write_cell(value)) if guard else write_cell(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
