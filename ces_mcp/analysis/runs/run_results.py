"""A run with the digests of its results: what every analysis of a run starts from."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest, TurnTime
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.runs.run import Run, Tally, evaluation_id_of
from ces_mcp.models.base import Report
from ces_mcp.models.times import chronological
from ces_mcp.wording import MAX_LABEL, clip, counted, label_for

MAX_REASONS = 3


class RunLabel(Report):
    name: str
    display_name: str = ""
    app_version: str = ""
    create_time: str = ""

    @classmethod
    def of(cls, run: Run) -> "RunLabel":
        shown = run.title if run.pool else run.display_name
        return cls(name=run.name, display_name=shown, app_version=run.version, create_time=run.create_time)


@dataclass(frozen=True)
class Context:
    """What gives a run's results their meaning. Any of it may be missing."""

    index: AppIndex = field(default_factory=AppIndex)
    evaluations: Mapping[str, Evaluation] | None = None
    """By id, as they are now. None if they could not be read."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Display names by evaluation id, with those of deleted evaluations where the changelog keeps them."""
    saved_redacted: bool = False
    """Whether it comes from a redacted snapshot, whose masks are numbered in a way of their own."""

    def evaluation(self, id_: str) -> Evaluation | None:
        return self.evaluations.get(id_) if self.evaluations else None

    def was_updated_since(self, id_: str, run: Run) -> bool:
        """Editing a custom expectation changes the tests that use it, and none of their update times."""
        if not (evaluation := self.evaluation(id_)):
            return False
        return max([chronological(evaluation.update_time), *self.expectation_times(evaluation)]) > run.started

    def expectation_times(self, evaluation: Evaluation) -> list[float]:
        """When each custom expectation that it uses was last updated."""
        expectations = (
            self.index.resources(names.EXPECTATION).items() if evaluation.uses_custom_expectations else ()
        )
        return [
            chronological(each.get("updateTime", ""))
            for key, each in expectations
            if evaluation.refers_to(key)
        ]

    def tags(self, id_: str) -> list[str]:
        evaluation = self.evaluation(id_)
        return list(dict.fromkeys(evaluation.tags)) if evaluation else []

    def is_deleted(self, id_: str) -> bool:
        return self.evaluations is not None and id_ not in self.evaluations

    def label(self, id_: str) -> str:
        return label_for(self.labels.get(id_) or "", id_)


@dataclass(frozen=True)
class RunResults:
    run: Run
    digests: list[Digest]
    context: Context = field(default_factory=Context)
    unread: dict[str, str] = field(default_factory=dict)
    """Why each result that was needed could not be read, by its name."""
    skipped: frozenset[str] = frozenset()
    """The names of the results that the question did not need."""
    stopped: str = ""
    """Why the reading ended early, if it ran out of time, and what to do."""
    scenario_turns: dict[str, tuple[TurnTime, ...]] = field(default_factory=dict)
    """By result name, where the conversation was read."""
    voice_turns: dict[str, tuple[TurnTime, ...]] = field(default_factory=dict)
    """For a sample of a voice run's goldens, the latency that the caller perceived."""
    timing_failed: bool = False
    """Whether reading those conversations broke off. One that is merely gone does not count."""

    @property
    def total(self) -> int:
        return max(self._listed, self.run.progress.total)

    @property
    def _listed(self) -> int:
        return len(self.digests) + len(self.unread) + len(self.skipped)

    @property
    def complete(self) -> bool:
        """Whether the run is over and every result that was needed was read."""
        return self.run.finished and not self.unread and self._listed == self.total

    @property
    def cut_short(self) -> bool:
        """Whether it may have been meant to cover evaluations of which it shows no trace."""
        return self.run.state != "COMPLETED" or self._listed < self.total

    @property
    def error(self) -> str:
        return clip(self.run.error, 300)

    def label(self, evaluation_id: str) -> str:
        return self.context.label(evaluation_id)

    @cached_property
    def by_evaluation(self) -> dict[str, list[Digest]]:
        groups = defaultdict(list)
        for digest in self.digests:
            groups[digest.evaluation_id].append(digest)
        return dict(groups)

    @cached_property
    def deleted(self) -> set[str]:
        """The ids of the run's evaluations that are known to be gone."""
        return set(filter(self.context.is_deleted, self.tallies))

    @property
    def scenarios(self) -> list[Digest]:
        """The scenario results whose conversation is over."""
        return [digest for digest in self.digests if digest.conversation and digest.verdict != "pending"]

    @property
    def goldens(self) -> list[Digest]:
        """The golden results that Google timed."""
        return [digest for digest in self.digests if digest.turn_times]

    @property
    def counts_speech(self) -> bool:
        """Whether the goldens' turns are timed only with the caller's own speech in them."""
        goldens = self.goldens if self.run.setup.is_voice else []
        return bool(goldens) and not any(digest.name in self.voice_turns for digest in goldens)

    @property
    def as_perceived(self) -> str:
        timed = sum(digest.name in self.voice_turns for digest in self.goldens)
        of_all = f"{timed} of {counted(len(self.goldens), 'golden result')}"
        return f"The goldens' turns are timed as the caller perceived them, in {of_all}." if timed else ""

    @property
    def untimed(self) -> str:
        """Empty, unless some scenario's turns were not timed."""
        timed = sum(digest.name in self.scenario_turns for digest in self.scenarios)
        total = len(self.scenarios)
        return f"Turns were timed in {timed} of {counted(total, 'scenario result')}." if timed < total else ""

    @cached_property
    def partly_read(self) -> set[str]:
        """The ids of the evaluations with a result that was skipped or could not be read."""
        return set(map(evaluation_id_of, (*self.unread, *self.skipped)))

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """For every evaluation in the run, by id. Where results were not read, Google's counts stand in."""
        tallies = dict.fromkeys(self.run.requested, Tally()) | self.run.tallies
        for evaluation_id, digests in self.by_evaluation.items():
            verdicts = Counter(digest.verdict for digest in digests)
            read = Tally(verdicts["pass"], verdicts["fail"], verdicts["error"])
            tallies[evaluation_id] = read.plus(self.run.unlisted(evaluation_id))
        for evaluation_id in sorted(self.partly_read):
            tallies[evaluation_id] = self.run.tallies.get(evaluation_id) or tallies.get(
                evaluation_id, Tally()
            )
        return tallies

    def first_attempts(self, evaluation_id: str) -> Tally:
        """Only what failed is retried, so with its retries a test's pass rate would be too high."""
        return self.tallies[evaluation_id].minus(self.run.retried.get(evaluation_id, Tally()))

    @cached_property
    def by_tag(self) -> dict[str, list[str]]:
        """The ids of the run's evaluations, by the tags that they have now."""
        tagged = defaultdict(list)
        for id_ in self.tallies:
            for tag in self.context.tags(id_):
                tagged[tag].append(id_)
        return dict(tagged)

    def typical_failure(self, evaluation_id: str) -> Digest | None:
        """A failed result of the evaluation with the commonest first cause."""
        failed = [digest for digest in self.by_evaluation.get(evaluation_id, ()) if digest.verdict == "fail"]
        causes = Counter(digest.findings[0].cause for digest in failed)
        return max(failed, key=lambda digest: causes[digest.findings[0].cause], default=None)

    @property
    def lacking(self) -> list[str]:
        """What an analysis of it has to do without, in words."""
        lacking = []
        if not self.run.finished:
            lacking.append(f"The run is {self.run.state or 'not finished'}: wait for it, then ask again.")
        elif unlisted := self.total - self._listed:
            why = f": {self.stopped}" if self.stopped else "."
            lacking.append(f"The run counts {counted(unlisted, 'result')} that it does not list{why}")
        if self.run.finished and (pending := sum(digest.verdict == "pending" for digest in self.digests)):
            lacking.append(f"The run has ended, with {counted(pending, 'result')} still unfinished.")
        examples = {reason: name for name, reason in reversed(self.unread.items())}
        reasons = Counter(self.unread.values()).most_common()
        for reason, count in reasons[:MAX_REASONS]:
            lacking.append(f"{counted(count, 'result')} not read, such as {examples[reason]}: {reason}")
        if others := sum(count for _, count in reasons[MAX_REASONS:]):
            lacking.append(f"{counted(others, 'result')} not read for other reasons.")
        if nameless := self.deleted - self.context.labels.keys():
            lacking.append(
                f"{counted(len(nameless), 'evaluation')} deleted since the run and shown by id, such as "
                f"{clip(min(nameless), MAX_LABEL)}."
            )
        return lacking
