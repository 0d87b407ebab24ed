"""The report's list of results: a row for each evaluation, in which repeats that ended alike are shown once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.explanation import Explanation, explain
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.runs.latency import SlowTurn
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.results.result import Result
from ces_mcp.domain.runs.run import Tally
from ces_mcp.jobs.diagnose.problem import Problem
from ces_mcp.jobs.history.answer import EvaluationHistory
from ces_mcp.wording import clip, titled

_ORDER = ("fail", "error", "pending", "cancelled", "skipped", "unknown", "pass")
_KINDS = {
    "all": "All evaluations",
    "attention": "Needs a look",
    "fail": "Failed",
    "new": "New failures",
    "ongoing": "Ongoing failures",
    "flaky": "Flaky",
    "regressed": "Regressed",
    "error": "Hit an error",
    "unjudged": "No verdict",
    "pass": "Passed",
    "fixed": "Fixed",
    "noted": "With a note",
}
_MOST_SUBJECTS = 20
_LONGEST_NAME = 1000


class Repeats(NamedTuple):
    """The results of one evaluation that ended alike."""

    numbered: dict[int, Digest]
    number: int
    """Of the one that is shown."""
    whole: Result | None
    told: Explanation | Digest

    @property
    def digest(self) -> Digest:
        return self.numbered[self.number]


class Choice(NamedTuple):
    """An entry in a filter's menu."""

    value: str
    label: str
    rows: int


class Excuse(NamedTuple):
    """Why an evaluation's failures or errors did not count."""

    kind: str
    reason: str


@dataclass
class Row:
    id: str
    label: str
    tally: Tally
    groups: list[Repeats]
    """The gravest first."""
    tags: Sequence[str] = ()
    problems: dict[str, Problem] = field(default_factory=dict)
    """By address."""
    past: EvaluationHistory | None = None
    slow_turns: list[SlowTurn] = field(default_factory=list)
    flaky: bool = False
    """As its recent runs show, whether or not it failed in this one."""
    regressed: bool = False
    fixed: bool = False
    excuse: Excuse | None = None

    @property
    def verdict(self) -> str:
        """As the headline counts it: an error in one repeat does not undo the passes of the others."""
        if self.tally.judged:
            return "fail" if self.tally.failed else "pass"
        return "error" if self.tally.errored else self.groups[0].digest.verdict if self.groups else "unknown"

    @property
    def repeats(self) -> int:
        return max(sum(len(group.numbered) for group in self.groups), sum(self.tally))

    @property
    def status(self) -> str:
        """Whether its failure is new or ongoing, as its problem is."""
        problems = sorted(self.problems.values(), key=lambda problem: problem.cause is Cause.EXECUTION_ERROR)
        status = problems[0].status if problems and self.verdict == "fail" else ""
        return "" if status == "flaky" else status

    @property
    def marks(self) -> list[str]:
        holds = {
            self.status: self.status,
            "flaky": self.flaky,
            "excused": self.excuse,
            "regressed": self.regressed and self.status != "new",
            "fixed": self.fixed,
            f"{self.tally.errored} errored": self.tally.errored and self.tally.judged,
        }
        return [mark for mark, held in holds.items() if held]

    @property
    def is_plain_pass(self) -> bool:
        return "attention" not in self.kinds and "noted" not in self.kinds

    @property
    def contrast(self) -> Repeats | None:
        """The passing repeat to show beside the first failing one."""
        passing = (group for group in self.groups if group.digest.verdict == "pass" and group.whole)
        return next(passing, None) if self.groups and self.groups[0].digest.verdict == "fail" else None

    @cached_property
    def kinds(self) -> list[str]:
        """The entries of the first filter that it comes under."""
        holds = {
            "all": True,
            "attention": bool(self.excuse) or not 0 < self.tally.passed == self.repeats,
            "flaky": self.flaky,
            "regressed": self.regressed,
            "error": self.tally.errored > 0,
            "unjudged": not self.tally.judged,
            "fixed": self.fixed,
            "noted": any(group.digest.notes for group in self.groups),
        }
        return [kind for kind in _KINDS if holds.get(kind) or kind in (self.verdict, self.status)]

    @cached_property
    def causes(self) -> dict[str, tuple[Cause, str]]:
        """The entries of the second filter that it comes under: each cause, alone and with its subject."""
        found = (finding for group in self.groups for finding in group.digest.findings)
        pairs = ((finding.cause, subject) for finding in found for subject in ("", finding.subject))
        return {address(*filter(None, pair)): pair for pair in pairs}


def address(*parts: object) -> str:
    """What follows `#` in a link within the report. A resource has its name under the app."""
    return "/".join(quote(str(part), safe="") for part in parts)


def rows_of(results: RunResults, shown: Mapping[str, Result]) -> dict[str, Row]:
    """By evaluation id, the gravest first."""
    rows = [
        Row(
            id_,
            clip(results.context.labels.get(id_) or id_, _LONGEST_NAME),
            tally,
            _grouped(results.by_evaluation.get(id_, ()), results, shown),
            results.context.tags(id_),
        )
        for id_, tally in results.tallies.items()
    ]
    rows.sort(key=lambda row: (_ORDER.index(row.verdict), not row.tally.errored, row.label.casefold()))
    return {row.id: row for row in rows}


def _grouped(digests: Sequence[Digest], results: RunResults, shown: Mapping[str, Result]) -> list[Repeats]:
    alike: dict[object, dict[int, Digest]] = defaultdict(dict)
    for number, digest in enumerate(digests, 1):
        # A note on one passing repeat must not be hidden behind another that has none.
        notes = () if digest.findings else tuple((note.kind, note.turn) for note in digest.notes)
        alike[digest.signature, notes][number] = digest
    groups = []
    for numbered in alike.values():
        number, digest = min(numbered.items(), key=lambda item: item[1].name not in shown)
        whole, id_ = shown.get(digest.name), digest.evaluation_id
        label = results.context.labels.get(id_, "")
        told = explain(whole, label, deleted=id_ in results.deleted) if whole else digest
        groups.append(Repeats(numbered, number, whole, told))
    return sorted(groups, key=lambda group: (_ORDER.index(group.digest.verdict), -len(group.numbered)))


def kind_choices(rows: Sequence[Row]) -> list[Choice]:
    counts = Counter(kind for row in rows for kind in row.kinds)
    return [Choice(kind, label, counts[kind]) for kind, label in _KINDS.items() if counts[kind]]


def cause_choices(rows: Sequence[Row]) -> Iterator[Choice]:
    """Each cause across all tools and agents, commonest first, and then with each of them if it has several."""
    counts = Counter(pair for row in rows for pair in row.causes.values()).most_common()
    for cause, total in ((cause, count) for (cause, subject), count in counts if not subject):
        yield Choice(address(cause), titled(cause), total)
        subjects = [(subject, count) for (own, subject), count in counts if own is cause and subject]
        for subject, count in subjects[:_MOST_SUBJECTS] if len(subjects) > 1 else ():
            yield Choice(address(cause, subject), f"{titled(cause)}: {clip(subject, 40)}", count)
