"""What a search evaluation's page is made from: its headline, and a row for each query."""

import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ces_mcp import names
from ces_mcp.jobs.report_page.rows import Choice, address
from ces_mcp.jobs.search.comparison import MetricChange, counterparts, direction_of
from ces_mcp.jobs.search.metrics import DIGITS, ScoredQuery, parse_measure
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.wording import sentences

MOST_QUERIES = 2000
MOST_MOVES = 10
MEANINGS = {
    "docRecall": "The share of a query's target documents that were found",
    "docPrecision": "The share of the results that are targets",
    "docNdcg": "1 when the targets come first, and less the further down they are",
    "pageRecall": "The share of a query's target pages that were found",
    "pageNdcg": "1 when the target pages come first, and less the further down they are",
}
_KINDS = {
    "all": "All queries",
    "attention": "Short of a perfect score",
    "nothing": "Found no target",
    "lost": "Lost",
    "gained": "Gained",
    "new": "Not in the baseline",
}
_RELATIONS = {"BETTER": "is better than", "WORSE": "is worse than", "UNCHANGED": "scores the same as"}
_LONGEST_ADDRESS = 80


@dataclass(frozen=True)
class QueryRow:
    address: str
    query: ScoredQuery
    score: float | None
    before: float | None
    is_new: bool

    @property
    def change(self) -> float:
        return 0 if self.score is None or self.before is None else self.score - self.before

    @cached_property
    def kinds(self) -> list[str]:
        holds = {
            "all": True,
            "attention": self.score is not None and round(self.score, DIGITS) < 1,
            "nothing": self.query.found_nothing,
            "lost": direction_of(self.change) < 0,
            "gained": direction_of(self.change) > 0,
            "new": self.is_new,
        }
        return [kind for kind in _KINDS if holds[kind]]


class SearchOutline:
    def __init__(self, evidence: SearchEvidence) -> None:
        self._evidence, self._summary, self._comparison = evidence, evidence.summary, evidence.comparison
        self.measure = parse_measure((evidence.comparison or evidence.summary).ranked_by)
        self.before, self.now = side_names(evidence)
        every = sorted(self._rows(), key=lambda row: (row.score is None, row.score, row.query.text))
        self.lost = sorted((row for row in every if "lost" in row.kinds), key=lambda row: row.change)
        self.gained = sorted((row for row in every if "gained" in row.kinds), key=lambda row: -row.change)
        linked = {row.address for row in (*self.lost[:MOST_MOVES], *self.gained[:MOST_MOVES])}
        telling = sorted(every, key=lambda row: (row.address not in linked, row.kinds == ["all"]))
        kept = {row.address for row in telling[:MOST_QUERIES]}
        self.rows = [row for row in every if row.address in kept]
        """The worst first."""
        listed, totals = (Counter(kind for row in own for kind in row.kinds) for own in (self.rows, every))
        self.choices = [
            Choice(
                kind,
                label if listed[kind] == totals[kind] else f"{label}, out of {totals[kind]}",
                listed[kind],
            )
            for kind, label in _KINDS.items()
            if listed[kind]
        ]

    @property
    def change(self) -> MetricChange | None:
        return self._comparison.leading if self._comparison else None

    @property
    def compares_all(self) -> bool:
        """Whether the comparison covers the same queries as the evaluation's own averages."""
        return bool(self._comparison and self._comparison.paired_count == self._summary.query_count > 0)

    @property
    def scope(self) -> str:
        """The queries that the comparison covers."""
        if not (self._comparison and self._comparison.sets_differ):
            return f"all {_queries(self._summary.query_count)}"
        count = self._comparison.paired_count
        return f"the {_queries(count)} in both" if count else "each one's own queries"

    @property
    def headline(self) -> str:
        return sentences(self._against_the_baseline(), self._quality())

    def _against_the_baseline(self) -> str:
        if not (self._comparison and self.change):
            return ""
        relation = _RELATIONS.get(self._comparison.verdict, "is not clearly different from")
        figures = f"{self.change.candidate:.3f} against {self.change.baseline:.3f}"
        return f"{self.now} {relation} {self.before}: {self.measure} is {figures}, on {self.scope}."

    def _quality(self) -> str:
        summary, queries = self._summary, self._evidence.queries
        if summary.state != "SUCCEEDED":
            fate = "failed" if summary.state == "FAILED" else "has not finished"
            return f"The evaluation {fate}, so it has no metrics."
        if not (scored := [query for query in queries if query.scores]):
            return "No query has a score."
        found = sum(not query.found_nothing for query in scored)
        first = sum(any(values["top1"] for values in query.scores.values()) for query in scored)
        whole = f"{_queries(len(scored))}{'' if summary.complete else ' that were read'}"
        return (
            f"{self.now} has a target in its top ten for {found} of {whole}, and in first place for {first}."
        )

    def _rows(self) -> list[QueryRow]:
        evidence, seen = self._evidence, Counter[str]()
        earlier = counterparts(evidence.baseline_queries, evidence.queries)
        rows = []
        for old, query in zip(earlier, evidence.queries, strict=True):
            place = _address_of(query.text)
            # A set may hold a text twice.
            seen[place] += 1
            own = place if seen[place] == 1 else f"{place}/{seen[place]}"
            before = self.measure.of(old.scores) if old else None
            is_new = bool(self._comparison) and not old
            rows.append(QueryRow(own, query, self.measure.of(query.scores), before, is_new))
        return rows


def side_names(evidence: SearchEvidence) -> tuple[str, str]:
    """Names the baseline and the candidate by their serving configurations, with more if those are alike."""

    def spellings(name: str, config: str) -> tuple[str, ...]:
        own, app = names.id_of(config or name), names.id_of(names.parent_of(config or name))
        return own, f"{own} of {app}", f"{own} in {names.id_of(name)}"

    now = spellings(evidence.summary.name, evidence.summary.serving_config)
    if not evidence.comparison:
        return "", now[0]
    before = spellings(evidence.comparison.baseline.name, evidence.comparison.baseline.serving_config)
    return next((pair for pair in zip(before, now, strict=True) if pair[0] != pair[1]), (before[0], now[0]))


def _address_of(text: str) -> str:
    """A query goes by its text, which outlasts both its place in the list and a new import of its set."""
    mark = f"~{zlib.crc32(text.encode()):x}" if len(text) > _LONGEST_ADDRESS else ""
    return address("query", text[:_LONGEST_ADDRESS] + mark)


def _queries(count: int) -> str:
    return f"{count} {'query' if count == 1 else 'queries'}"
