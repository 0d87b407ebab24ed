"""An app's coverage, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.jobs.coverage.ledger import Coverage, Covered
from ces_mcp.render.terminal import Blocks, joined, lines, plain, section, table
from ces_mcp.wording import counted, some

MOST_NAMED = 20


_STATUSES = {"untouched": "red", "exercised": "yellow", "asserted": "green"}


def coverage(found: Coverage) -> RenderableType:
    return Group(
        plain(found.headline, "bold"),
        *(block for kind, parts in found.by_kind.items() for block in _parts(kind, parts)),
        *section("Broken evaluations", lines(f"{each.name}: {each.reason}" for each in found.broken)),
        *section("Evaluations that assert nothing", _names(found.assert_nothing)),
        *section("Evaluations in no dataset", _names(found.in_no_dataset)),
        *section("Not counted", lines(map(str, found.skipped[:MOST_NAMED]))),
    )


def _parts(kind: str, parts: list[Covered]) -> Blocks:
    asserted = sum(part.status == "asserted" for part in parts)
    rows = [
        (
            plain(part.status, _STATUSES[part.status]),
            part.name,
            joined("\n", _tests(part), plain(part.note, "dim"), plain(_parameters(part), "dim")),
        )
        for part in parts
    ]
    heading = f"{kind.capitalize()}: {asserted} of {len(parts)} asserted"
    return section(heading, table(("Status", "Name", "Evaluations"), rows))


def _tests(part: Covered) -> str:
    tool_tests = counted(part.tool_tests, "tool test") if part.tool_tests else ""
    return "; ".join(filter(None, (some(part.evaluations, 2), tool_tests)))


def _parameters(part: Covered) -> str:
    if part.parameters:
        return f"Takes {', '.join(f'{name} ({kind})' for name, kind in part.parameters.items())}."
    return f"Nothing checks {', '.join(part.unasserted_parameters)}." if part.unasserted_parameters else ""


def _names(evaluations: list[str]) -> Blocks:
    return lines([some(evaluations, MOST_NAMED)] if evaluations else [])
