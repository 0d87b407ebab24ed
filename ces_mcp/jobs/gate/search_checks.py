"""Judging a Vertex AI Search evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import floor, nan

from ces_mcp import names
from ces_mcp.analysis.decision import Decision, GateCheck
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.search.comparison import SearchComparison
from ces_mcp.jobs.search.metrics import Measure, parse_measure
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.jobs.search.summary import ENDED, SearchSummary
from ces_mcp.wording import counted

# Google's averages are sums of floats: ten scores of 0.7 come to 0.6999999999999999.
_NOISE = 1e-9


@dataclass(frozen=True)
class Floor:
    measure: Measure
    least: float

    @classmethod
    def parse(cls, text: str) -> "Floor":
        measure, _, number = text.partition("=")
        try:
            least = float(number)
        except ValueError:
            least = nan
        if not 0 <= least <= 1:
            raise ArgumentError(f"{quoted(text)} is not a floor from 0 to 1, such as docNdcg.top10=0.7.")
        return cls(parse_measure(measure.strip()), least)


def judge(evidence: SearchEvidence, floors: Sequence[Floor], max_errors: int) -> Decision:
    return Decision.of(_checks(evidence, floors, max_errors))


def _checks(evidence: SearchEvidence, floors: Sequence[Floor], max_errors: int) -> Iterator[GateCheck]:
    summary = evidence.summary
    if obstacle := _obstacle(summary):
        yield GateCheck.unknown("Evaluation", obstacle)
        return
    if not (floors or evidence.comparison):
        yield GateCheck.unknown(
            "Floors", "There is no floor and no baseline to judge a search evaluation by."
        )
    yield from (_floor(evidence, each) for each in floors)
    if evidence.comparison:
        yield _regression(evidence.comparison)
    errors = sum(sample.count for sample in summary.error_samples)
    yield GateCheck.tolerated(errors, max_errors, f"{counted(errors, 'error')} reported")


def _obstacle(summary: SearchSummary) -> str:
    if summary.state not in ENDED:
        return f"The evaluation has not finished: it is {summary.state}."
    if summary.state != "SUCCEEDED":
        return f"The evaluation ended in an error. {summary.error}"
    if not summary.complete:
        return "Not every result could be read."
    return "" if summary.query_count else "The evaluation has no results."


def _floor(evidence: SearchEvidence, wanted: Floor) -> GateCheck:
    summary, comparison = evidence.summary, evidence.comparison
    scope = f" on all {summary.query_count} queries" if comparison and comparison.sets_differ else ""
    name, value = str(wanted.measure), wanted.measure.of(summary.metrics)
    if value is None:
        return GateCheck.unknown(name, f"{name} was not measured.")
    # The figure is rounded down, so that a miss never shows as the floor itself.
    shown = floor((value + _NOISE) * 10_000) / 10_000
    return GateCheck.passed_if(
        name, value + _NOISE >= wanted.least, f"{name} is {shown:g}{scope}; at least {wanted.least:g} needed."
    )


def _regression(comparison: SearchComparison) -> GateCheck:
    name, change = "Regressions", comparison.leading
    if names.same(comparison.baseline.name, comparison.candidate.name):
        return GateCheck.unknown(name, "The baseline is the evaluation itself.")
    if not (change and comparison.complete and comparison.paired_count):
        return GateCheck.unknown(name, "No query could be compared with the baseline.")
    moved = f"{comparison.ranked_by} went from {change.baseline:g} to {change.candidate:g}"
    if comparison.sets_differ:
        moved += f" on the {comparison.paired_count} in both query sets"
    if comparison.verdict == "UNCLEAR" and change.change < 0:
        return GateCheck.unknown(name, f"{moved}, which may be chance.")
    return GateCheck.passed_if(name, comparison.verdict != "WORSE", f"{moved}.")
