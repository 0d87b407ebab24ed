"""A folder's problems, and what differs between it and the app, for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.edits.definitions import DefinitionEdit
from ces_mcp.jobs.suite.answers import SuiteChange, SuiteDiff, SuitePull
from ces_mcp.jobs.suite.checks import SuiteCheck
from ces_mcp.jobs.suite.drift import Drift, ListedDefinition
from ces_mcp.jobs.suite.sides import ChangedSide
from ces_mcp.render.terminal import Blocks, joined, lines, plain, section, to_the_minute
from ces_mcp.sources.folder.problems import FileProblem, Skipped
from ces_mcp.wording import counted, listing

MOST_LISTED = 20
MAX_TEXT = 400
_SIGNS = {"create": ("+", "green"), "update": ("~", "yellow"), "delete": ("-", "red")}
_SIDES = {
    "file": "changed in the folder",
    "app": "changed in the app",
    "both": "changed on both sides",
    "unknown": "no record of which side changed",
}
_COLOURS = {"added": "green", "removed": "red"}
_SEVERITIES = {"error": "bold red", "warning": "yellow"}


def suite_check(found: SuiteCheck) -> RenderableType:
    counts = {"evaluation": found.evaluations, "expectation": found.expectations, "dataset": found.datasets}
    counts |= {"tool test": found.tool_tests} if found.tool_tests else {}
    held = listing([counted(count, noun) for noun, count in counts.items()])
    verdict = f"{counted(found.errors, 'error')}, {counted(found.warnings, 'warning')} in {held}."
    unchecked = f"References to {', '.join(found.unchecked)} were not checked: give --app."
    return Group(
        *map(problem_line, found.problems),
        plain(verdict, "bold green" if found.valid else "bold red"),
        *lines([unchecked] if found.unchecked else [], indent=0),
        *skipped_files(found.skipped),
    )


def suite_diff(found: SuiteDiff) -> RenderableType:
    return Group(
        *map(problem_line, found.warnings),
        *(block for change in found.changes for block in _change(change)),
        *_drifts(found, "Kept as the app has them"),
        plain(found.headline, "bold"),
        *_listed("Only in the app, and left alone", [_item(each, "app") for each in found.only_in_app]),
        *skipped_files(found.skipped),
    )


suite_push = suite_diff


def suite_pull(pulled: SuitePull) -> RenderableType:
    kept = (block for change in pulled.not_rewritten for block in _change(change))
    return Group(
        plain(pulled.headline, "bold"),
        *_listed("To add" if pulled.dry_run else "Added", pulled.added),
        *_listed("To update" if pulled.dry_run else "Updated", pulled.updated),
        *section("Different in the app, and not rewritten", kept),
        *_drifts(pulled, "Kept as the folder has them"),
        *_listed("Only in the folder", [_item(each, "file") for each in pulled.only_in_folder]),
        *skipped_files(pulled.skipped),
    )


def edit_lines(made: list[DefinitionEdit], side: str = "") -> Blocks:
    coloured = (plain(edit.clipped(MAX_TEXT), _COLOURS.get(edit.change, "")) for edit in made)
    return lines((joined(": ", side, edit) for edit in coloured), indent=4)


def _change(change: SuiteChange) -> Blocks:
    sign, colour = _SIGNS[change.action]
    heading = joined(
        "  ",
        plain(f"{sign} {change.kind} {change.display_name}", f"bold {colour}"),
        plain(change.status.upper(), "bold red") if change.status and change.status != "done" else "",
        _SIDES[change.side] if change.side and change.action != "create" else "",
        *_whose(change),
    )
    return [heading, *lines([change.error] if change.error else [], indent=4), *edit_lines(change.edits)]


def _drifts(found: SuiteDiff | SuitePull, kept: str) -> Blocks:
    sections = {
        kept: found.kept,
        "Overwritten by --force": found.replaced,
        "Conflicts": found.conflicts,
    }
    return [
        block
        for heading, drifts in sections.items()
        for block in section(heading, (block for each in drifts for block in _drift(each)))
    ]


def _drift(drift: Drift) -> Blocks:
    return [
        joined("  ", plain(f"! {drift.kind} {drift.display_name}", "bold"), *_whose(drift)),
        *lines([drift.reason], indent=4),
        *edit_lines(drift.file_edits, "in the folder"),
        *edit_lines(drift.app_edits, "in the app"),
        *edit_lines(drift.edits, "app → folder"),
    ]


def _whose(change: SuiteChange | Drift) -> list[Text]:
    who = " ".join(filter(None, (change.last_updated_by, to_the_minute(change.update_time))))
    return [plain(change.file, "dim"), plain(who and f"(last changed in the app: {who})", "dim")]


def _item(item: ListedDefinition, holder: ChangedSide) -> str:
    """Only the `holder` has it, so the other side deleted it unless it is new."""
    how = "new" if item.side == holder else f"deleted in the {'folder' if holder == 'app' else 'app'}"
    about = ", ".join(filter(None, (item.file, "" if item.side in (None, "unknown") else how)))
    return f"{item.kind} {item.display_name}" + (f" ({about})" if about else "")


def problem_line(problem: FileProblem) -> Text:
    """On one line, as compilers write it, so that an editor can jump to it."""
    severity = plain(problem.severity, _SEVERITIES[problem.severity])
    line = joined(": ", plain(problem.place, "bold"), severity, problem.path, problem.message)
    line.no_wrap, line.overflow = True, "ignore"
    return line


def skipped_files(skipped: list[Skipped]) -> Blocks:
    return _listed("Skipped", list(map(str, skipped)))


def _listed(heading: str, items: list[str]) -> Blocks:
    more = [f"and {len(items) - MOST_LISTED} more, which --json lists"] if len(items) > MOST_LISTED else []
    return section(heading, lines([*items[:MOST_LISTED], *more]))
