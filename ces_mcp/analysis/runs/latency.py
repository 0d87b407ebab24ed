"""Where a run's time went."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import ceil
from typing import ClassVar

from pydantic import Field

from ces_mcp.analysis.results.digest import Digest, TurnTime
from ces_mcp.analysis.runs.caveats import lacking, setup_differences
from ces_mcp.analysis.runs.run_results import RunLabel, RunResults
from ces_mcp.domain.answer import Answer
from ces_mcp.models.base import Report

SLOWEST = 5
NO_PERCEIVED_LATENCY = (
    "No conversation of this voice run gives the latency that the caller perceived, and Google's time for a "
    "golden's turn includes the caller's own speech."
)
_TURN, _SCENARIO_TURN = ("turn", ""), ("scenario turn", "")


class Timing(Report):
    name: str = ""
    p50: float
    p90: float
    n: int
    baseline: "Timing | None" = None
    p50_change: float | None = None
    p90_change: float | None = None


class SlowTurn(Report):
    seconds: float
    evaluation: str
    turn: int
    slowest_step: str = ""
    step_seconds: float | None = None
    result: str


class Latency(Answer):
    max_chars = 7800
    shares: ClassVar = {"tools": 1, "models": 0.3, "callbacks": 0.3, "guardrails": 0.3}

    unit: str
    turns: Timing | None = None
    """Of goldens."""
    scenario_turns: Timing | None = None
    tools: list[Timing] = Field(default_factory=list)
    models: list[Timing] = Field(default_factory=list)
    callbacks: list[Timing] = Field(default_factory=list)
    guardrails: list[Timing] = Field(default_factory=list)
    slowest_turns: list[SlowTurn] = Field(default_factory=list)
    complete: bool
    run: RunLabel
    baseline: RunLabel | None = None
    warnings: list[str] = Field(default_factory=list)
    lacking: list[str] = Field(default_factory=list)


def analyze(results: RunResults, baseline: RunResults | None = None) -> Latency:
    timings, before = _timings(results), _timings(baseline) if baseline else {}
    for key in timings.keys() & before.keys():
        now, then = timings[key], before[key]
        now.baseline = then.model_copy(update={"name": ""})
        now.p50_change, now.p90_change = round(now.p50 - then.p50, 3), round(now.p90 - then.p90, 3)

    def of_kind(kind: str) -> list[Timing]:
        """What slowed most comes first and the slowest next, so that a list that is cut keeps both."""
        chosen = [timing for key, timing in timings.items() if key[0] == kind]
        chosen.sort(key=lambda timing: (-max(timing.p50_change or 0, 0), -timing.p90, timing.name))
        slowest = max(chosen, key=lambda timing: timing.p90, default=None)
        return chosen[:1] + sorted(chosen[1:], key=lambda timing: timing is not slowest)

    gaps = lacking(baseline, results) if baseline else results.lacking
    for side, prefix in ((results, ""), (baseline, "Baseline: ")):
        if side and side.untimed:
            gaps.append(prefix + side.untimed)
        if side and side.skipped:
            gaps.append(
                f"{prefix}The times are from a sample of {len(side.digests)} of {side.total} results."
            )
        if side and side.run.setup.has_fakes:
            gaps.append(f"{prefix}The run used fake tools, whose calls Google does not time.")
        if side and (remark := NO_PERCEIVED_LATENCY if side.counts_speech else side.as_perceived):
            gaps.append(prefix + remark)
    if _TURN not in timings and not results.scenarios:
        gaps.append("No turn was timed.")
    return Latency(
        unit="seconds",
        turns=timings.get(_TURN),
        scenario_turns=timings.get(_SCENARIO_TURN),
        tools=of_kind("tool"),
        models=of_kind("model"),
        callbacks=of_kind("callback"),
        guardrails=of_kind("guardrail"),
        slowest_turns=_slowest(results),
        complete=results.complete and (baseline is None or baseline.complete),
        run=RunLabel.of(results.run),
        baseline=RunLabel.of(baseline.run) if baseline else None,
        warnings=setup_differences(baseline.run, results.run) if baseline else [],
        lacking=gaps,
    )


def _golden_turns(results: RunResults, digest: Digest) -> tuple[TurnTime, ...]:
    """The two measures of a voice turn are never pooled."""
    return results.voice_turns.get(digest.name, ()) if results.voice_turns else digest.turn_times


def _timings(results: RunResults) -> dict[tuple[str, str], Timing]:
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for digest in results.digests:
        for time in _golden_turns(results, digest):
            samples[_TURN].append(time.seconds)
        for time in results.scenario_turns.get(digest.name, ()):
            samples[_SCENARIO_TURN].append(time.seconds)
        for stage, seconds in zip(digest.stages, digest.stage_seconds, strict=True):
            samples[stage.kind, stage.name].append(seconds)
    timings = {}
    for key, values in samples.items():
        values.sort()
        p50, p90 = (round(percentile(values, percent), 3) for percent in (50, 90))
        timings[key] = Timing(name=key[1], p50=p50, p90=p90, n=len(values))
    return timings


def _slowest(results: RunResults) -> list[SlowTurn]:
    # Each turn of an evaluation once, or its repeats would fill the list.
    worst: dict[tuple[str, int], tuple[TurnTime, Digest]] = {}
    for digest in results.digests:
        for time in results.scenario_turns.get(digest.name) or _golden_turns(results, digest):
            key = digest.evaluation_id, time.turn
            if key not in worst or time.seconds > worst[key][0].seconds:
                worst[key] = time, digest
    return [
        SlowTurn(
            seconds=round(time.seconds, 3),
            evaluation=results.label(digest.evaluation_id),
            turn=time.turn,
            slowest_step=f"{time.slowest.kind} {time.slowest.name}" if time.slowest else "",
            step_seconds=round(time.slowest_seconds, 3) if time.slowest else None,
            result=digest.name,
        )
        for time, digest in nlargest(SLOWEST, worst.values(), key=lambda pair: pair[0].seconds)
    ]


def percentile(ordered: Sequence[float], percent: int) -> float:
    """By nearest rank, so always a value that was measured."""
    return ordered[max(ceil(len(ordered) * percent / 100), 1) - 1]
