"""The comparison of two sides, for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp import names
from ces_mcp.analysis.edits.changes import AppChange
from ces_mcp.analysis.runs.cost import Cost
from ces_mcp.jobs.compare.comparison import ComparedRun, ComparedTest, Comparison
from ces_mcp.jobs.compare.verdict import TagChange
from ces_mcp.render.terminal import (
    Blocks,
    facts,
    gaps,
    in_words,
    joined,
    lines,
    on_turn,
    plain,
    section,
    table,
    to_the_minute,
)
from ces_mcp.wording import counted, percent, points, some, titled

_GROUPS = {
    "regressed": "red",
    "fixed": "green",
    "still_failing": "yellow",
    "not_comparable": "",
    "added": "",
    "removed": "",
    "not_rerun": "",
}
_VERDICTS = {"BETTER": "green", "WORSE": "red", "UNCLEAR": "yellow"}
_MOST_NAMED = 3


def compare(found: Comparison) -> RenderableType:
    doubtful = sum(item.exceeds_chance is False for item in found.regressed)
    remarks = {"regressed": f" ({doubtful} may be chance)"} if doubtful else {}
    counts = (f"{n} {_spaced(group)}{remarks.get(group, '')}" for group, n in found.counts.items() if n)
    groups = (
        section(plain(titled(group), f"bold {style}"), _items(getattr(found, group)))
        for group, style in _GROUPS.items()
    )
    leads = [app_change(change) for change in found.changes if change.touches]
    others = [app_change(change) for change in found.changes if not change.touches]
    return Group(
        joined("  ", plain(found.verdict, f"bold {_VERDICTS[found.verdict]}"), found.headline),
        *facts(
            ("Baseline", _side(found.baseline)),
            ("Candidate", _side(found.candidate)),
            ("Counts", ", ".join(counts) or "Neither run has an evaluation"),
        ),
        *section(plain("Warnings", "bold yellow"), lines(found.warnings)),
        *section("By tag", _tags(found.by_tag)),
        *section("A turn's cost", _cost(found.cost) if found.cost else ()),
        *(block for group in groups for block in group),
        *section("Changes to the app that touch a regression", leads),
        *section("Other changes to the app" if leads else "Changes to the app", others),
        *gaps(found.lacking, found.left_out),
    )


def _spaced(key: str) -> str:
    return "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in key)


def _side(side: ComparedRun) -> str:
    if side.pooled_runs:
        runs = counted(side.pooled_runs, "run") + (
            f", with {side.unpooled_runs} left out" if side.unpooled_runs else ""
        )
        return f"{side.display_name}, passed {side.passed} in {runs} ({side.setup})"
    return f"{side.display_name or names.id_of(side.name)} ({side.app_version}), passed {side.passed}"


def _tags(changes: list[TagChange]) -> Blocks:
    rows = (
        (
            each.tag,
            str(each.paired_count),
            percent(each.baseline),
            percent(each.candidate),
            points(each.change),
            " to ".join(map(points, each.interval)),
            plain(each.verdict.lower(), _VERDICTS[each.verdict]),
        )
        for each in changes
    )
    headers = ("Tag", "Evaluations", "Was", "Now", "Points", "Interval", "Verdict")
    return table(headers, rows, headers[1:6])


def _cost(cost: Cost) -> Blocks:
    return [*table(("", "Was", "Now"), cost.rows, ("Was", "Now")), plain(cost.sample, "dim")]


def _items(items: list[ComparedTest]) -> Blocks:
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


def _why(item: ComparedTest) -> Text:
    if not item.cause:
        return plain(item.detail)
    return joined(", ", plain(in_words(item.cause), "red"), item.subject, on_turn(item.turn))


def _chance(item: ComparedTest) -> Text:
    if item.exceeds_chance is None:
        return Text()
    return plain(f"{'beyond' if item.exceeds_chance else 'may be'} chance (p = {item.p_value:g})", "dim")


def app_change(change: AppChange) -> RenderableType:
    what = joined(": ", plain(change.subject, "bold"), change.description or change.action)
    when = to_the_minute(change.create_time)
    edits = [
        joined(" ", plain(f"{sign} {words}", style), plain(f"({edit.path}:{edit.line})", "dim"))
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
    return Group(*lines([heading]), *lines([*edits, *filter(remarks.get, remarks)], indent=4))
