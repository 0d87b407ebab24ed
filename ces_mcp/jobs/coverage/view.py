"""An app's coverage, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.jobs.coverage.ledger import Coverage, Covered
from ces_mcp.render.terminal import Blocks, joined, lines, plain, section, table
from ces_mcp.wording import some

MOST_NAMED = 20


_STATUSES = {"untouched": "red", "exercised": "yellow", "asserted": "green"}


def coverage(found: Coverage) -> RenderableType:
    return Group(
        plain(found.headline, "bold"),
        *(block for kind, parts in found.by_kind.items() for block in _parts(kind, parts)),
        *section("Broken evaluations", lines(f"{each.name}: {each.reason}" for each in found.broken)),
        *section("Evaluations that assert nothing", _names(found.assert_nothing)),
        *section("Evaluations in no dataset", _names(found.in_no_dataset)),
    )


def _parts(kind: str, parts: list[Covered]) -> Blocks:
    asserted = sum(part.status == "asserted" for part in parts)
    rows = [
        (
            plain(part.status, _STATUSES[part.status]),
            part.name,
            joined("\n", some(part.evaluations, 2), plain(part.note, "dim")),
        )
        for part in parts
    ]
    heading = f"{kind.capitalize()}: {asserted} of {len(parts)} asserted"
    return section(heading, table(("Status", "Name", "Evaluations"), rows))


def _names(evaluations: list[str]) -> Blocks:
    return lines([some(evaluations, MOST_NAMED)] if evaluations else [])
