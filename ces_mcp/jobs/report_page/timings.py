"""The rows of the report's table of latency, and which of them are in view."""

from heapq import nlargest, nsmallest
from typing import NamedTuple

from ces_mcp.analysis.runs.latency import Latency, Timing

_SLOWEST, _MOST_SLOWED, _MOST_OF_A_KIND = 5, 3, 100


class TimingRow(NamedTuple):
    kind: str
    timing: Timing
    remark: str = ""


def timing_rows(latency: Latency) -> tuple[list[TimingRow], int]:
    """Returns the rows, and how many are in view: whole turns, and the steps that are slowest or changed most."""
    turns = [
        TimingRow(kind, own)
        for kind, own in (("golden", latency.turns), ("scenario", latency.scenario_turns))
        if own
    ]
    kinds = {
        "model": latency.models,
        "tool": latency.tools,
        "callback": latency.callbacks,
        "guardrail": latency.guardrails,
    }
    steps = [TimingRow(kind, timing) for kind, own in kinds.items() for timing in own[:_MOST_OF_A_KIND]]
    steps.sort(key=lambda row: -row.timing.p90)
    places = range(len(steps))
    changes = [_change(row.timing) for row in steps]
    slowed = [
        place for place in nlargest(_MOST_SLOWED, places, key=changes.__getitem__) if changes[place] > 0
    ]
    sped = [place for place in nsmallest(1, places, key=changes.__getitem__) if changes[place] < 0]
    for remark, own in (("slowed most", slowed), ("sped up most", sped)):
        for place in own[:1]:
            steps[place] = steps[place]._replace(remark=remark)
    slowest_of_a_kind = {steps[place].kind: place for place in reversed(places)}
    in_view = {*places[:_SLOWEST], *slowest_of_a_kind.values(), *slowed, *sped}
    ordered = [steps[place] for place in sorted(places, key=lambda place: place not in in_view)]
    return [*turns, *ordered], len(turns) + len(in_view)


def _change(timing: Timing) -> float:
    return max(timing.p50_change or 0, timing.p90_change or 0, key=abs)
