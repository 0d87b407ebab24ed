"""An app's history, for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.jobs.history.answer import EvaluationHistory, History, RunRate, Track
from ces_mcp.render.terminal import Blocks, TableCell, facts, gaps, joined, plain, section, table
from ces_mcp.wording import counted, percent, titled

MOST_BARS = 12
MOST_OUTCOMES = 10
_BAR_WIDTH = 30
_LEVELS = "▁▂▃▄▅▆▇█"


def history(found: History) -> RenderableType:
    if not found.runs:
        return Group(plain("There is no finished run to show.", "bold"), *gaps(found.lacking, {}))
    others = (block for track in found.other_setups for block in (Text(), *_track(track)))
    return Group(*_track(found), *others, *gaps(found.lacking, found.left_out))


def _track(track: Track) -> Blocks:
    counts = ", ".join(
        f"{count} {status.replace('_', ' ')}" for status, count in track.counts.items() if count
    )
    bars = [
        (
            run.create_time[:10],
            run.display_name,
            run.app_version,
            str(run.evaluations),
            _bar(run),
            percent(run.pass_rate),
        )
        for run in track.runs[-MOST_BARS:]
    ]
    whole = (
        f"{''.join(map(_level, track.runs))}  since {min(run.create_time for run in track.runs)[:10]}"
        if len(track.runs) > MOST_BARS
        else ""
    )
    groups = (
        section(
            titled(status),
            table(
                ("Evaluation", "Since", "Newest runs, oldest first"),
                (_row(row) for row in track.evaluations if row.status == status),
            ),
        )
        for status in ("broken", "flaky")
    )
    setup = f" ({track.setup})" if track.setup else ""
    return [
        plain(f"Over {counted(len(track.runs), 'run')}{setup}: {counts}", "bold"),
        *facts(("Trend", whole)),
        Text(),
        *table(("Date", "Run", "Version", "Tests", "Pass rate", ""), bars, ("Tests", "")),
        *(block for group in groups for block in group),
    ]


def _bar(run: RunRate) -> Text:
    if isinstance(run.pass_rate, str):
        return Text()
    passed = int(run.pass_rate * _BAR_WIDTH)
    return plain("█" * passed, "green") + plain("░" * (_BAR_WIDTH - passed), "red")


def _level(run: RunRate) -> str:
    return " " if isinstance(run.pass_rate, str) else _LEVELS[int(run.pass_rate * (len(_LEVELS) - 1))]


def _row(row: EvaluationHistory) -> tuple[TableCell, ...]:
    since = (
        f"{row.since.create_time[:10]} ({row.since.app_version}){' or earlier' if row.since.or_earlier else ''}"
        if row.since
        else ""
    )
    return (
        joined(" ", row.evaluation, "(deleted)" if row.deleted else ""),
        since,
        " ".join(row.outcomes[-MOST_OUTCOMES:]),
    )
