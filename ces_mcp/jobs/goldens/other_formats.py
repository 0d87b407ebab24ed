"""Files that are not CSV, though someone gave them as CSV, or asked for CSV under their name."""

import re
from pathlib import Path

from ces_mcp.errors import ArgumentError
from ces_mcp.sources.spreadsheet.problems import UnreadableError

_JSON = re.compile(r"""\s*(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\})|\s*\[\s*\]\s*\Z""")
_YAML_KEY = re.compile(
    r"^(?:- )?(?:conversations|evaluations|evals|golden|scenario|turns|display_?[nN]ame):\s", re.M
)
_HEADER = re.compile(r"action[\W_]?type", re.IGNORECASE)
_HEAD_CHARS = 20_000

_USE_SUITE = "For evaluations as JSON or YAML files, use `ces-mcp suite pull DIR`."
_USE_CSV = "Use `-o NAME.csv`, which a spreadsheet opens."
_ENDINGS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), ("a workbook", _USE_CSV)),
    **dict.fromkeys((".json", ".jsonl"), ("JSON", _USE_SUITE)),
    **dict.fromkeys((".yaml", ".yml"), ("YAML", _USE_SUITE)),
    **dict.fromkeys((".zip", ".gz"), ("an archive", _USE_CSV)),
    ".tsv": ("tab-separated text", _USE_CSV),
}


def refuse_other_content(text: str) -> None:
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


def refuse_other_ending(path: Path) -> None:
    if known := _ENDINGS.get(path.suffix.lower()):
        raise ArgumentError(f"The name {path.name} says {known[0]}, but this command writes CSV. {known[1]}")
