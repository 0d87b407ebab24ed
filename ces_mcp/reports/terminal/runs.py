"""The summary of a run, and the comparison of two."""

import shlex

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp import names
from ces_mcp.analysis.changes import Change
from ces_mcp.analysis.comparison import Comparison, Item, Side
from ces_mcp.analysis.summary import CauseCount, Example, NoteCount, Summary
from ces_mcp.models.base import Json
from ces_mcp.reports.console import plain
from ces_mcp.reports.terminal.layout import (
    Blocks,
    Cell,
    facts,
    gaps,
    in_words,
    joined,
    lines,
    on_turn,
    section,
    table,
    unbroken,
)
from ces_mcp.wording import counted, percent, some, titled

_COUNTS = {"passed": "green", "failed": "red", "errored": "yellow"}
_GROUPS = {
    "regressed": "red",
    "fixed": "green",
    "still_failing": "yellow",
    "not_comparable": "",
    "added": "",
    "removed": "",
    "not_rerun": "",
}
_MOST_NAMED = 3
_MOST_EXAMPLES = 5


def summary(reply: Summary | Json) -> RenderableType:
    found = Summary.model_validate(reply)
    counts = (
        plain(f"{count} {label}", f"bold {_COUNTS.get(label, '')}")
        for label, count in found.counts
        if count and label != "total"
    )
    rates = f"{percent(found.pass_rate)} of results with a verdict, {percent(found.pass_rate_of_total)} of all results"
    if isinstance(found.pass_rate, str):
        rates = "none, as no result has a verdict"
    title = plain(found.display_name or names.id_of(found.run), "bold")
    return Group(
        joined("  ", title, plain(f"{found.app_version}, {found.state.lower()}", "dim")),
        *facts(
            ("Results", joined(": ", str(found.counts.total), joined(", ", *counts))),
            ("Pass rate", rates),
            ("Error", found.error),
            ("Since then", found.since_then),
        ),
        *section("Causes", table(("Results", "Cause", "Example"), map(_cause, found.causes), ("Results",))),
        *section("Flaky", lines(f"{flaky.evaluation}: passed {flaky.passed}" for flaky in found.flaky)),
        *section("Notes (these did not count)", lines(map(_note, found.notes))),
        *gaps(found.lacking, found.left_out),
    )


def summary_with_names(reply: Summary | Json, snapshot: str = "") -> RenderableType:
    """An evaluation's name stands for its newest result, which may not be the one that failed here."""
    causes = Summary.model_validate(reply).causes[:_MOST_EXAMPLES]
    labels = {cause.example.result: cause.example.evaluation for cause in causes}
    named = (block for name, label in labels.items() for block in (plain(label), unbroken(name)))
    command = f"ces-mcp explain --run {shlex.quote(snapshot)}" if snapshot else "ces-mcp explain"
    return Group(summary(reply), *section(f"Results to give to {command}", named))


def _cause(cause: CauseCount) -> tuple[Cell, ...]:
    secondary = f"{cause.secondary} after another cause" if cause.secondary else ""
    others = cause.other_evaluations
    return (
        str(cause.count),
        joined("\n", plain(in_words(cause.cause), "red"), cause.subject, plain(secondary, "dim")),
        joined(
            "\n", _example(cause.example), plain(f"Also {some(others, _MOST_NAMED)}" if others else "", "dim")
        ),
    )


def _example(example: Example) -> Text:
    return joined(
        ": ", joined(", ", plain(example.evaluation, "bold"), on_turn(example.turn)), example.detail
    )


def _note(note: NoteCount) -> Text:
    label = plain(f"{note.count} {in_words(note.kind)}", "yellow" if note.example else "")
    return joined(". ", label, _example(note.example) if note.example else "")


def comparison(reply: Comparison | Json) -> RenderableType:
    found = Comparison.model_validate(reply)
    counts = (f"{count} {_spaced(group)}" for group, count in found.counts.items() if count)
    groups = (
        section(plain(titled(group), f"bold {style}"), _items(getattr(found, group)))
        for group, style in _GROUPS.items()
    )
    leads = [block for change in found.changes if change.touches for block in _change(change)]
    others = [block for change in found.changes if not change.touches for block in _change(change)]
    return Group(
        plain(", ".join(counts) or "Neither run has an evaluation", "bold"),
        *facts(("Baseline", _side(found.baseline)), ("Candidate", _side(found.candidate))),
        *section(plain("Warnings", "bold yellow"), lines(found.warnings)),
        *(block for group in groups for block in group),
        *section("Changes to the app that touch a regression", leads),
        *section("Other changes to the app" if leads else "Changes to the app", others),
        *gaps(found.lacking, found.left_out),
    )


def _spaced(key: str) -> str:
    return "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in key)


def _side(side: Side) -> str:
    return f"{side.display_name or names.id_of(side.name)} ({side.app_version}), passed {side.passed}"


def _items(items: list[Item]) -> Blocks:
    rows = [
        (
            item.evaluation,
            item.baseline or "-",
            item.candidate or "-",
            joined("\n", _why(item), _chance(item)),
        )
        for item in items
    ]
    width = 4 if any(row[3] for row in rows) else 3
    headers = ("Evaluation", "Was", "Now", "Why")[:width]
    return table(headers, (row[:width] for row in rows), ("Was", "Now"))


def _why(item: Item) -> Text:
    if not item.cause:
        return plain(item.detail)
    return joined(", ", plain(in_words(item.cause), "red"), item.subject, on_turn(item.turn))


def _chance(item: Item) -> Text:
    if item.exceeds_chance is None:
        return Text()
    return plain(f"{'beyond' if item.exceeds_chance else 'may be'} chance (p = {item.p_value:g})", "dim")


def _change(change: Change) -> Blocks:
    what = joined(": ", plain(change.subject, "bold"), change.description or change.action)
    when = change.create_time[:16].replace("T", " ")
    edits = [
        joined(" ", plain(f"{sign} {words}", style), plain(f"({edit.field})", "dim"))
        for edit in change.edits
        for sign, words, style in (("-", edit.removed, "red"), ("+", edit.added, "green"))
        if words
    ]
    remarks = {
        f"and {counted(change.more_edits, 'other edit')}": bool(change.more_edits),
        "Undone by a later edit": change.undone,
        f"Touches {some(change.touches, _MOST_NAMED)}": bool(change.touches),
    }
    heading = joined("  ", what, plain(f"{when} {change.author}".strip(), "dim"))
    return [*lines([heading]), *lines([*edits, *filter(remarks.get, remarks)], indent=4)]


def change(entry: Change | Json) -> RenderableType:
    """One of a comparison's `changes`."""
    return Group(*_change(Change.model_validate(entry)))
