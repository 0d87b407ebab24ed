"""A run's summary, for the terminal."""

import shlex

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.runs.summary import CauseCount, CauseExample, NoteCount, Summary, TagCount
from ces_mcp.render.terminal import (
    TableCell,
    facts,
    gaps,
    in_words,
    joined,
    lines,
    on_turn,
    plain,
    section,
    table,
    unbroken,
)
from ces_mcp.wording import percent, some

_COUNTS = {"passed": "green", "failed": "red", "errored": "yellow"}
_TAG_FIGURES = ("Evaluations", "Failing", "Passed", "Pass rate")
_MOST_EXAMPLES = 5
_MOST_NAMED = 3


def counts_and_causes(found: Summary) -> RenderableType:
    counts = (
        plain(f"{count} {label}", f"bold {_COUNTS.get(label, '')}")
        for label, count in found.counts
        if count and label != "total"
    )
    rates = f"{percent(found.pass_rate)} of results with a verdict, {percent(found.pass_rate_of_total)} of all results"
    if isinstance(found.pass_rate, str):
        rates = "none, as no result has a verdict"
    title = plain(found.title, "bold")
    return Group(
        joined("  ", title, plain(f"{found.app_version}, {found.state.lower()}", "dim")),
        *facts(
            ("Results", joined(": ", str(found.counts.total), joined(", ", *counts))),
            ("Pass rate", rates),
            ("Error", found.error),
            ("Since then", found.since_then),
        ),
        *section("Causes", table(("Results", "Cause", "Example"), map(_cause, found.causes), ("Results",))),
        *section(
            "Flaky within this run",
            lines(f"{flaky.evaluation}: passed {flaky.passed}" for flaky in found.flaky),
        ),
        *section("By tag", table(("Tag", *_TAG_FIGURES), map(_tag, found.by_tag), _TAG_FIGURES)),
        *section("Notes (these did not count)", lines(map(_note, found.notes))),
        *gaps(found.lacking, found.left_out),
    )


def summary(found: Summary) -> RenderableType:
    """An evaluation's name stands for its newest result, which may not be the one that failed here."""
    causes = found.causes[:_MOST_EXAMPLES]
    labels = {cause.example.result: cause.example.evaluation for cause in causes}
    named = (block for name, label in labels.items() for block in (plain(label), unbroken(name)))
    command = f"ces-mcp explain --run {shlex.quote(found.snapshot)}" if found.snapshot else "ces-mcp explain"
    return Group(counts_and_causes(found), *section(f"Results to give to {command}", named))


def _cause(cause: CauseCount) -> tuple[TableCell, ...]:
    secondary = f"{cause.secondary} after another cause" if cause.secondary else ""
    others = cause.other_evaluations
    return (
        str(cause.count),
        joined("\n", plain(in_words(cause.cause), "red"), cause.subject, plain(secondary, "dim")),
        joined(
            "\n", _example(cause.example), plain(f"Also {some(others, _MOST_NAMED)}" if others else "", "dim")
        ),
    )


def _example(example: CauseExample) -> Text:
    return joined(
        ": ", joined(", ", plain(example.evaluation, "bold"), on_turn(example.turn)), example.detail
    )


def _tag(count: TagCount) -> tuple[TableCell, ...]:
    return count.tag, str(count.evaluations), str(count.failing), count.passed, percent(count.pass_rate)


def _note(note: NoteCount) -> Text:
    label = plain(f"{note.count} {in_words(note.kind)}", "yellow" if note.example else "")
    return joined(". ", label, _example(note.example) if note.example else "")
