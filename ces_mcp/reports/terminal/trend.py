"""An app's history, and a run's latency."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.history import History, Row, RunRate, Track
from ces_mcp.analysis.latency import Latency, Timing
from ces_mcp.reports.console import plain
from ces_mcp.reports.terminal.layout import Blocks, Cell, facts, gaps, joined, lines, section, table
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


def _row(row: Row) -> tuple[Cell, ...]:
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


def latency(found: Latency) -> RenderableType:
    groups = {
        "turn of a golden": [found.turns] if found.turns else [],
        "turn of a scenario": [found.scenario_turns] if found.scenario_turns else [],
        "tool": found.tools,
        "model": found.models,
        "callback": found.callbacks,
        "guardrail": found.guardrails,
    }
    headers = ("Step", "p50", "p90", "Count", *(["p50 change", "p90 change"] if found.baseline else []))
    rows = (_timing(kind, timing)[: len(headers)] for kind, timings in groups.items() for timing in timings)
    slowest = (
        f"{turn.seconds:.2f} s  {turn.evaluation}, turn {turn.turn}"
        + (f": {turn.step_seconds:.2f} s in {turn.slowest_step}" if turn.slowest_step else "")
        for turn in found.slowest_turns
    )
    return Group(
        joined("  ", plain(found.run.display_name or found.run.name, "bold"), plain("in seconds", "dim")),
        *table(headers, rows, headers[1:]),
        *section("Slowest turns", lines(slowest)),
        *section(plain("Warnings", "bold yellow"), lines(found.warnings)),
        *gaps(found.lacking, found.left_out),
    )


def _timing(kind: str, timing: Timing) -> tuple[Cell, ...]:
    changes = (
        "" if change is None else f"{change:+.3f}" for change in (timing.p50_change, timing.p90_change)
    )
    return (
        joined(" ", plain(kind, "dim"), timing.name),
        f"{timing.p50:.3f}",
        f"{timing.p90:.3f}",
        str(timing.n),
        *changes,
    )
