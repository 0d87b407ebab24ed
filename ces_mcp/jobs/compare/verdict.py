"""Whether the candidate is better than the baseline, as a whole and for each tag."""

from collections.abc import Sequence

from pydantic import Field

from ces_mcp import names
from ces_mcp.analysis.runs.caveats import threshold_changes
from ces_mcp.analysis.runs.chance import MOST_REPEATS, SIGNIFICANCE, Direction, Shift
from ces_mcp.analysis.runs.matching import Match, Pair
from ces_mcp.domain.runs.run import Tally
from ces_mcp.models.base import Report
from ces_mcp.wording import MAX_LABEL, clip, counted, percent, points, sentences, some

# The changes that a team may want to be able to see.
_SIZES = (0.1, 0.05, 0.02, 0.01)
_MOST_NAMED = 3


class TagChange(Report):
    tag: str
    verdict: Direction
    change: float
    interval: list[float]
    """Wide enough that those of all the tags hold together, at 95%."""
    paired_count: int
    baseline: float
    candidate: float


class Verdict(Report):
    verdict: Direction
    headline: str
    change: float | None = None
    """In the mean of the paired evaluations' pass rates, so that each weighs the same whatever its repeats."""
    interval: list[float] = Field(default_factory=list)
    paired_count: int
    """How many evaluations have a verdict on both sides, and did not change in between."""
    detectable_change: float | None = None
    repeats_needed: int | None = None
    """On each side, to see the change that the headline names."""
    broke: list[str] = Field(default_factory=list)
    by_tag: list[TagChange] = Field(default_factory=list)


def verdict_on(match: Match, broke: Sequence[Pair]) -> Verdict:
    label, silenced = match.candidate.label, _silenced(match)
    listed = [label(pair.after) for pair in broke]
    groups = {
        "Broke outright": [label(pair.after) + " (edited)" * (pair in match.edited) for pair in broke],
        "Now only errors": [label(pair.after) for pair in silenced],
    }
    named = sentences(*(f"{what}: {some(own, _MOST_NAMED)}." for what, own in groups.items() if own))
    if nothing := _nothing_to_compare(match):
        return Verdict(verdict="UNCLEAR", headline=sentences(nothing, named), paired_count=0, broke=listed)
    shift, obstacle = Shift.of(match.unchanged.values()), _obstacle(match)
    if (
        not obstacle
        and shift.verdict() == "BETTER" != Shift.of([*match.unchanged.values(), *silenced.values()]).verdict()
    ):
        obstacle = "it would not be better if the tests that now only error had failed"
    found = Verdict(
        verdict="UNCLEAR" if obstacle else shift.verdict(),
        headline="",
        change=_rounded(shift.change),
        interval=list(map(_rounded, shift.interval())),
        paired_count=shift.tests,
        broke=listed,
        by_tag=_by_tag(match, is_withheld=bool(obstacle)),
    )
    advice = ""
    if found.verdict == "UNCLEAR" and not obstacle:
        sought = max(
            abs(shift.change), next((s for s in _SIZES if s < shift.detectable), shift.detectable / 2)
        )
        found.detectable_change = _rounded(shift.detectable) if shift.detectable <= 1 else None
        found.repeats_needed = shift.repeats_to_see(sought)
        advice = _advice(found, sought)
    found.headline = sentences(
        obstacle and f"There is no verdict, as {obstacle}.",
        _in_figures(shift, len(match.in_both)),
        _of_one_version(match) if shift.change else "",
        named,
        *(
            _tags_that_are(direction, found)
            for direction in ("WORSE", "BETTER")
            if direction != found.verdict
        ),
        advice,
    )
    return found


def _silenced(match: Match) -> dict[Pair, tuple[Tally, Tally]]:
    """The tests that passed, and now only error, with their counts as if they had failed."""
    return {
        pair: (old, Tally(failed=new.errored))
        for pair, (old, new) in match.first_attempts.items()
        if old.passed and new.errored and not new.judged
    }


def _nothing_to_compare(match: Match) -> str:
    old, new = match.baseline.run, match.candidate.run
    if not any(names.same(one, other) for one in old.members for other in new.members):
        return "" if match.unchanged else "No evaluation has a verdict on both sides and was left unchanged."
    if old.pool and new.pool:
        return f"The two sides, {old.title} and {new.title}, are one state of the app: no edit lies between them."
    return "Both sides are the same run."


def _obstacle(match: Match) -> str:
    """Why a difference, however large, would say nothing about the two states of the app."""
    old, new = match.baseline, match.candidate
    for side, results in (("baseline", old), ("candidate", new)):
        if results.run.state != "COMPLETED":
            return f"the {side} is not a completed run"
        # Failures are read first, so a part of the results is no fair sample.
        if not (results.complete or results.run.tallies):
            return f"the {side} has no counts, and not all of its results were read"
    if old.run.setup_differences(new.run):
        return "the sides have different set-ups"
    return (
        "the sides were judged by different thresholds" if threshold_changes(match, match.unchanged) else ""
    )


def _in_figures(shift: Shift, in_both: int) -> str:
    low, high = shift.interval()
    rates = (percent(total / shift.tests) for total in (shift.before, shift.after))
    others = in_both - shift.tests
    return sentences(
        f"The pass rate went from {' to '.join(rates)}: {points(shift.change)} points (95% interval {points(low)} "
        f"to {points(high)}), over {counted(shift.tests, 'evaluation')} that both sides ran unchanged.",
        f"That leaves out {others} that may have been edited or had no verdict." if others else "",
    )


def _of_one_version(match: Match) -> str:
    old, new = match.baseline.run, match.candidate.run
    is_one = old.version_id and old.version_id == new.version_id and names.same(old.app, new.app)
    return f"Both ran {new.version}, so no edit to the app is the cause." if is_one else ""


def _advice(found: Verdict, sought: float) -> str:
    could = "These runs are too few to be sure of showing any change."
    if found.detectable_change:
        could = (
            f"These runs could show a change of about {points(found.detectable_change, signed=False)} points."
        )
    repeats = (
        counted(found.repeats_needed, "repeat") if found.repeats_needed else f"over {MOST_REPEATS:,} repeats"
    )
    return f"{could} To show {points(sought, signed=False)} points, every evaluation would need {repeats} on each side."


def _by_tag(match: Match, *, is_withheld: bool) -> list[TagChange]:
    """What is clear comes first, and the worst of that."""
    tallies = {pair.after: own for pair, own in match.unchanged.items()}
    shifts = {
        tag: Shift.of(own)
        for tag, ids in match.candidate.by_tag.items()
        if (own := [tallies[id_] for id_ in ids if id_ in tallies])
    }
    # One interval in twenty misleads, so the tags share that chance between them (Bonferroni).
    level = SIGNIFICANCE / max(len(shifts), 1)
    changes = [
        TagChange(
            tag=tag,
            verdict="UNCLEAR" if is_withheld else shift.verdict(level),
            change=_rounded(shift.change),
            interval=list(map(_rounded, shift.interval(level))),
            paired_count=shift.tests,
            baseline=_rounded(shift.before / shift.tests),
            candidate=_rounded(shift.after / shift.tests),
        )
        for tag, shift in shifts.items()
    ]
    return sorted(changes, key=lambda each: (each.verdict == "UNCLEAR", each.change, each.tag))


def _tags_that_are(direction: str, found: Verdict) -> str:
    tags = [clip(each.tag, MAX_LABEL) for each in found.by_tag if each.verdict == direction]
    return (
        f"{direction.capitalize()} under the tag{'s' * (len(tags) > 1)} {some(tags, _MOST_NAMED)}."
        if tags
        else ""
    )


def _rounded(share: float) -> float:
    """To four figures, so that an end of an interval never becomes zero by rounding."""
    # Adding zero turns -0.0 into 0.0.
    return float(f"{round(share, 12):.4g}") + 0.0
