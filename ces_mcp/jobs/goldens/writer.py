"""Goldens as CSV, in exactly the form that Google documents, and saving it for a spreadsheet."""

import re
from collections.abc import Iterable
from pathlib import Path

from ces_mcp import files
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.goldens.cells import guarded, write_cell
from ces_mcp.jobs.goldens.format import COLUMNS, Cells, Golden

HEADER = ",".join(COLUMNS) + "\n"

# The csv module quotes a carriage return only if rows end with one, and ours must not.
# sources/spreadsheet/table.py says why.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$')


_USE_SUITE = "For evaluations as JSON or YAML files, use `ces-mcp suite pull DIR`."
_USE_CSV = "Use `-o NAME.csv`, which a spreadsheet opens."
_ENDINGS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), ("a workbook", _USE_CSV)),
    **dict.fromkeys((".json", ".jsonl"), ("JSON", _USE_SUITE)),
    **dict.fromkeys((".yaml", ".yml"), ("YAML", _USE_SUITE)),
    **dict.fromkeys((".zip", ".gz"), ("an archive", _USE_CSV)),
    ".tsv": ("tab-separated text", _USE_CSV),
}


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


def check_csv_output(path: Path, *, force: bool) -> None:
    if known := _ENDINGS.get(path.suffix.lower()):
        raise ArgumentError(f"The name {path.name} says {known[0]}, but this command writes CSV. {known[1]}")
    if path.is_file() and not force:
        raise ArgumentError(f"{path} exists. Choose another name, or add --force to replace it.")
    files.check_writable(path)


def save_csv(path: Path, text: str, *, force: bool) -> None:
    check_csv_output(path, force=force)
    # Without the mark, Excel reads UTF-8 as the local code page.
    files.write(path, text if text.isascii() else f"\N{BYTE ORDER MARK}{text}")
