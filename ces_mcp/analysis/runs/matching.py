"""Finding the same evaluation in two runs. Pipelines delete and recreate tests, so display names outlast ids."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import isfinite
from typing import NamedTuple, TypeVar, cast

from ces_mcp.analysis.runs.run_results import Context, RunResults
from ces_mcp.domain.redaction import blanked
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

T = TypeVar("T")


class Pair(NamedTuple):
    """An evaluation's id in each run; empty where the run lacks it."""

    before: str
    after: str


def pair_up(before: Iterable[str], old: Context, after: Iterable[str], new: Context) -> list[Pair]:
    """By display name, then by id, which finds one that was renamed or whose name is not known."""
    left, pairs = set(before), {}
    after = sorted(after)
    is_masked = old.saved_redacted or new.saved_redacted
    known = (_without_mask_numbers(side.labels) if is_masked else side.labels for side in (old, new))
    old_labels, new_labels = (
        {id_: labels.get(id_, "") for id_ in ids} for ids, labels in zip((left, after), known, strict=True)
    )
    was, now = _by_unique_label(old_labels), _by_unique_label(new_labels)
    for candidates in (
        {id_: id_ for id_ in after if old_labels.get(id_) == new_labels[id_]},
        {id_: was.get(label, "") for label, id_ in now.items()},
        {id_: id_ for id_ in after},
    ):
        for id_, earlier in candidates.items():
            if id_ not in pairs and earlier in left:
                left.remove(earlier)
                pairs[id_] = earlier
    found = [*(Pair(pairs.get(id_, ""), id_) for id_ in after), *(Pair(id_, "") for id_ in left)]
    return sorted(found, key=lambda pair: pair.after or pair.before)


def _without_mask_numbers(labels: Mapping[str, str]) -> dict[str, str]:
    """A mask's number means nothing on another day. Names in the app that differ only there are left out."""
    plain = {label: blanked(label) for label in labels.values()}
    counts = Counter(plain.values())
    return {id_: plain[label] for id_, label in labels.items() if counts[plain[label]] == 1}


def _by_unique_label(labels: Mapping[str, str]) -> dict[str, str]:
    counts = Counter(labels.values())
    return {label: id_ for id_, label in labels.items() if label and counts[label] == 1}


@dataclass(frozen=True)
class Match:
    """Two runs, with the tests of one paired with those of the other."""

    baseline: RunResults
    candidate: RunResults

    @cached_property
    def pairs(self) -> list[Pair]:
        old, new = self.baseline, self.candidate
        return pair_up(old.tallies, old.context, new.tallies, new.context)

    @property
    def in_both(self) -> list[Pair]:
        return list(filter(all, self.pairs))

    def comparable(self, value: T) -> T:
        """A mask's number means nothing on another day, so beside a redacted snapshot the numbers are dropped."""
        is_masked = self.baseline.context.saved_redacted or self.candidate.context.saved_redacted
        return cast("T", blanked(value)) if is_masked else value

    def definitions_of(self, pair: Pair) -> tuple[Json, Json] | None:
        """The test as each run had it, if it was written again and a snapshot keeps it as it was."""
        old, new = (
            self.baseline.context.evaluation(pair.before),
            self.candidate.context.evaluation(pair.after),
        )
        if not (old and new):
            return None
        then, now = chronological(old.update_time), chronological(new.update_time)
        before_ran, after_ran = self._times(pair)
        if then == now or then > before_ran or now > after_ran:
            return None
        before, after = old.portable(self.baseline.context.index), new.portable(self.candidate.context.index)
        return self.comparable(before), self.comparable(after)

    def was_edited(self, pair: Pair) -> bool:
        """Whether the test differs between the runs or, where that cannot be seen, was updated between them."""
        return self.is_seen_to_differ(pair) or (
            not self.definitions_of(pair) and self.was_updated_between(pair)
        )

    def was_updated_between(self, pair: Pair) -> bool:
        """It must have been updated in place: a push that makes every test anew says nothing of this one."""
        if not (new := self.candidate.context.evaluation(pair.after)):
            return False
        first, last = sorted(self._times(pair))
        return first < chronological(new.update_time) <= last and not self._was_made_anew(pair)

    def had_an_expectation_updated(self, pair: Pair) -> bool:
        """That changes a test, and not its own update time."""
        context, (first, last) = self.candidate.context, sorted(self._times(pair))
        if not (new := context.evaluation(pair.after)) or self._was_made_anew(pair):
            return False
        return any(first < time <= last for time in context.expectation_times(new))

    def _was_made_anew(self, pair: Pair) -> bool:
        new = self.candidate.context.evaluation(pair.after)
        first, last = sorted(self._times(pair))
        return pair.before != pair.after or bool(new and first < chronological(new.create_time) <= last)

    def _times(self, pair: Pair) -> tuple[float, float]:
        return self.baseline.run.started_for(pair.before), self.candidate.run.started_for(pair.after)

    @cached_property
    def edited(self) -> set[Pair]:
        return {
            pair for pair in self.in_both if self.was_edited(pair) or self.had_an_expectation_updated(pair)
        }

    @cached_property
    def first_attempts(self) -> dict[Pair, tuple[Tally, Tally]]:
        return {
            pair: (self.baseline.first_attempts(pair.before), self.candidate.first_attempts(pair.after))
            for pair in self.in_both
        }

    @cached_property
    def unchanged(self) -> dict[Pair, tuple[Tally, Tally]]:
        """The first attempts of each test that has a verdict on both sides, and was the same on both.

        Some tools edit a test by deleting it and making it again. So one that was made anew is left out,
        unless a snapshot shows it to be the same, or a push made most of them anew.
        """
        anew = set(filter(self._was_made_anew, self.in_both))
        doubtful = (
            {p for p in anew if not self.definitions_of(p)} if 2 * len(anew) <= len(self.in_both) else set()
        )
        return {
            pair: (old, new)
            for pair, (old, new) in self.first_attempts.items()
            if old.judged and new.judged and pair not in self.edited and pair not in doubtful
        }

    def is_seen_to_differ(self, pair: Pair) -> bool:
        """Results hold what was expected, but not the user's words. Only a snapshot shows an edit to those."""
        if definitions := self.definitions_of(pair):
            return definitions[0] != definitions[1]
        sides = self.baseline, self.candidate
        new = self.candidate.context.evaluation(pair.after)
        updated = chronological(new.update_time if new else "")
        if isfinite(updated) and updated <= min(self._times(pair)) and pair.before == pair.after:
            return False
        before, after = (
            {digest.script for digest in side.by_evaluation.get(id_, []) if digest.script is not None}
            for side, id_ in zip(sides, pair, strict=True)
        )
        return bool(before and after and before.isdisjoint(after))


class Likeness(IntEnum):
    """How much of a run's tests another run has."""

    NONE = 0
    SHARES_AN_EVALUATION = 1
    MOSTLY_THE_SAME = 2
    """At least half."""
    SAME_TESTS = 3


def likeness(other: Run, run: Run, labels: Mapping[str, str]) -> Likeness:
    ours, theirs = (
        {labels.get(id_) or id_ for id_ in (*side.tallies, *side.requested)} for side in (run, other)
    )
    if (run.dataset_id and run.dataset_id == other.dataset_id) or (ours and ours <= theirs):
        return Likeness.SAME_TESTS
    if not ours & theirs:
        return Likeness.NONE
    return Likeness.MOSTLY_THE_SAME if 2 * len(ours & theirs) >= len(ours) else Likeness.SHARES_AN_EVALUATION


def can_precede(earlier: Run, run: Run) -> bool:
    """Whether it completed with some verdict, before `run` and with its set-up."""
    return (
        earlier.completed_with_a_verdict
        and earlier.started < run.started
        and earlier.setup.matches(run.setup)
    )
