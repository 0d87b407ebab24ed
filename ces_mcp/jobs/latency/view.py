"""A run's latency, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.analysis.runs.latency import Latency, Timing
from ces_mcp.render.terminal import TableCell, gaps, joined, lines, plain, section, table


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


def _timing(kind: str, timing: Timing) -> tuple[TableCell, ...]:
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
