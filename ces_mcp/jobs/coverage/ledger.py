"""Which of an app's tools, agents, transfers and guardrails its evaluations check."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Literal, Self, get_args

from pydantic import Field, PrivateAttr

from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.definitions.demands import demands_of
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.inventory import Inventory, Part, PartKind
from ces_mcp.domain.results.trail import Touch, Trail
from ces_mcp.domain.signatures import Signature
from ces_mcp.models.base import Report
from ces_mcp.sources.folder.problems import Skipped
from ces_mcp.sources.folder.tool_tests import ToolTest
from ces_mcp.wording import MAX_LABEL, clip, counted, label_for, percent, sentences, some

CoverageStatus = Literal["untouched", "exercised", "asserted"]
STATUSES: tuple[CoverageStatus, ...] = ("untouched", "exercised", "asserted")
"""Gaps first."""
MAX_MISSING = 5


class Covered(Report):
    name: str
    status: CoverageStatus
    evaluations: list[str] = Field(default_factory=list)
    """Those that give it its status."""
    more_evaluations: int = 0
    tool_tests: int = 0
    parameters: dict[str, str] = Field(default_factory=dict)
    """Of a tool that nothing asserts: the type of each."""
    unasserted_parameters: list[str] = Field(default_factory=list)
    """Of a tool that is asserted: those that no expected call checks, and no tool test gives."""
    note: str = ""

    def naming(self, most: int) -> Self:
        more = self.more_evaluations + len(self.evaluations[most:])
        return self.model_copy(update={"evaluations": self.evaluations[:most], "more_evaluations": more})


class StatusCounts(Report):
    total: int
    asserted: int
    exercised: int
    untouched: int

    @classmethod
    def of(cls, parts: Sequence[Covered]) -> Self:
        counts = Counter(part.status for part in parts)
        return cls(total=len(parts), **{str(status): counts[status] for status in STATUSES})


class CoverageCounts(Report):
    tools: StatusCounts
    agents: StatusCounts
    transfers: StatusCounts
    guardrails: StatusCounts
    evaluations: int
    tool_tests: int = 0


class BrokenEvaluation(Report):
    name: str
    missing: list[str] = Field(default_factory=list)
    invalid: bool = False
    """Google marks it so."""

    @property
    def reason(self) -> str:
        refers = f"It refers to what is gone: {', '.join(self.missing)}." if self.missing else ""
        return sentences(refers, "Google marks it invalid." if self.invalid else "")


class Coverage(Answer):
    max_chars: ClassVar[int] = 8000
    shares: ClassVar[Mapping[str, float]] = {
        "tools": 1,
        "agents": 0.4,
        "transfers": 0.4,
        "guardrails": 0.3,
        "broken": 0.3,
        "assert_nothing": 0.3,
        "in_no_dataset": 0.2,
        "skipped": 0.2,
    }

    headline: str
    counts: CoverageCounts
    tools: list[Covered] = Field(default_factory=list)
    agents: list[Covered] = Field(default_factory=list)
    transfers: list[Covered] = Field(default_factory=list)
    guardrails: list[Covered] = Field(default_factory=list)
    broken: list[BrokenEvaluation] = Field(default_factory=list)
    assert_nothing: list[str] = Field(default_factory=list)
    in_no_dataset: list[str] = Field(default_factory=list)
    folders: list[str] = Field(default_factory=list)
    """Those of a repository that were read."""
    skipped: list[Skipped] = Field(default_factory=list)
    """The files of tests that were not counted."""
    complete: bool = True
    """False if a toolset's tools, a folder's files or a run's results could not be read, and notices say which."""
    _knows_every_tool: bool = PrivateAttr(True)

    @property
    def tool_rate(self) -> float | None:
        """The share of the tools that are asserted: 1 without tools, and None if some could not be listed."""
        tools = self.counts.tools
        if not self._knows_every_tool:
            return None
        return tools.asserted / tools.total if tools.total else 1

    @property
    def by_kind(self) -> dict[str, list[Covered]]:
        return {kind: getattr(self, kind) for kind in ("tools", "agents", "transfers", "guardrails")}

    def clippings(self) -> Iterator[Self]:
        for most in (10, 3, 1):
            yield self.model_copy(
                update={kind: [part.naming(most) for part in parts] for kind, parts in self.by_kind.items()}
            )


class Ledger:
    """For each part of the app, the evaluations that check it and those that only pass through it."""

    def __init__(self, inventory: Inventory, evaluations: Iterable[Evaluation]) -> None:
        self._inventory = inventory
        self._parts = dict(inventory.parts)
        self._asserting: defaultdict[Part, set[str]] = defaultdict(set)
        self._exercising: defaultdict[Part, set[str]] = defaultdict(set)
        self._tool_tests: Counter[Part | None] = Counter()
        self._arguments: set[tuple[Part | None, str]] = set()
        self._broken: list[BrokenEvaluation] = []
        self._assert_nothing: list[str] = []
        self._in_no_dataset: list[str] = []
        self._results: RunResults | None = None
        ordered = sorted(evaluations, key=lambda each: (each.display_name.casefold(), each.id))
        self._count = len(ordered)
        for evaluation in ordered:
            self._add_evaluation(evaluation)

    def _add_evaluation(self, evaluation: Evaluation) -> None:
        label = label_for(evaluation.display_name, evaluation.id)
        demands = demands_of(evaluation, self._inventory.app)
        for part, checked in self._inventory.passed(demands.trail):
            # An evaluation can expect a transfer that the app does not declare, such as one back to a parent.
            self._parts.setdefault(part, "")
            (self._asserting if checked else self._exercising)[part].add(label)
        self._arguments |= {(self._inventory.tool(tool), name) for tool, name in demands.arguments}
        missing = [clip(name, MAX_LABEL) for name in self._inventory.gone(demands.trail, demands.custom)]
        if missing or evaluation.invalid:
            self._broken.append(
                BrokenEvaluation(name=label, missing=missing[:MAX_MISSING], invalid=evaluation.invalid)
            )
        if not demands.can_fail:
            self._assert_nothing.append(label)
        if not evaluation.datasets:
            self._in_no_dataset.append(label)

    def add_tool_tests(self, tests: Iterable[ToolTest]) -> None:
        for test in tests:
            tool, label = self._inventory.tool(test.tool), clip(f"{test.name} (tool test)", MAX_LABEL)
            self._tool_tests[tool if test.checks else None] += 1
            self._arguments |= {(tool, name) for name in test.args if test.checks}
            if self._inventory.gone((Touch("call", (test.tool,)),), ()):
                self._broken.append(BrokenEvaluation(name=label, missing=[clip(test.tool, MAX_LABEL)]))
            if not test.checks:
                self._assert_nothing.append(label)

    def add_run(self, results: RunResults) -> None:
        self._results = results
        for evaluation_id, trail in {(digest.evaluation_id, digest.trail) for digest in results.digests}:
            for part, _ in self._inventory.passed(trail):
                self._exercising[part].add(results.label(evaluation_id))

    def untested(self, trail: Trail) -> list[str]:
        """Names the parts that the trail passes and no evaluation checks."""
        passed = dict.fromkeys(part for part, _ in self._inventory.passed(trail))
        return [f"{part.kind} {clip(part.label, MAX_LABEL)}" for part in passed if not self._asserting[part]]

    def coverage(self, signatures: Mapping[str, Signature] | None = None) -> Coverage:
        tools, agents, transfers, guardrails = (
            self._listed(kind, signatures or {}) for kind in get_args(PartKind)
        )
        counts = CoverageCounts(
            tools=StatusCounts.of(tools),
            agents=StatusCounts.of(agents),
            transfers=StatusCounts.of(transfers),
            guardrails=StatusCounts.of(guardrails),
            evaluations=self._count,
            tool_tests=self._tool_tests.total(),
        )
        coverage = Coverage(
            headline=_headline(counts, [tool.name for tool in tools if tool.status != "asserted"]),
            counts=counts,
            tools=tools,
            agents=agents,
            transfers=transfers,
            guardrails=guardrails,
            broken=self._broken,
            assert_nothing=self._assert_nothing,
            in_no_dataset=self._in_no_dataset,
            complete=self._inventory.knows_every_tool and (not self._results or self._results.complete),
        )
        coverage._knows_every_tool = self._inventory.knows_every_tool
        return coverage

    def _listed(self, kind: PartKind, signatures: Mapping[str, Signature]) -> list[Covered]:
        listed = [self._covered(part, signatures.get(part.key)) for part in self._parts if part.kind == kind]
        return sorted(listed, key=lambda each: (STATUSES.index(each.status), each.name.casefold()))

    def _covered(self, part: Part, signature: Signature | None) -> Covered:
        asserting, exercising, tool_tests = (
            self._asserting[part],
            self._exercising[part],
            self._tool_tests[part],
        )
        is_asserted, parameters = asserting or tool_tests, signature.parameters if signature else {}
        alone = "No evaluation expects the agent to call it." if tool_tests and not asserting else ""
        return Covered(
            name=clip(part.label, MAX_LABEL),
            status="asserted" if is_asserted else "exercised" if exercising else "untouched",
            evaluations=sorted(asserting if is_asserted else exercising),
            tool_tests=tool_tests,
            parameters={} if is_asserted else parameters,
            unasserted_parameters=[n for n in parameters if is_asserted and (part, n) not in self._arguments],
            note=self._parts[part] or alone,
        )


def _headline(counts: CoverageCounts, gaps: list[str]) -> str:
    tools, evaluations = counts.tools, counted(counts.evaluations, "evaluation")
    evaluations += f" and {counted(counts.tool_tests, 'tool test')}" if counts.tool_tests else ""
    if not tools.total:
        return f"The app has no tools, and {evaluations}."
    share = f"{tools.asserted} of {counted(tools.total, 'tool')} ({percent(tools.asserted / tools.total)})"
    return sentences(
        f"{share} asserted by {evaluations}.", f"Nothing checks {some(gaps, 3)}." if gaps else ""
    )


def coverage_in(
    evidence: Evidence, only: Collection[str] | None = None, tool_tests: Iterable[ToolTest] = ()
) -> Coverage | None:
    """`only` are the ids of the evaluations to count, where that is not all of the app's."""
    if not evidence.app:
        return None
    inventory, evaluations = evidence.app
    ledger = Ledger(inventory, [each for id_, each in evaluations.items() if only is None or id_ in only])
    ledger.add_tool_tests(tool_tests)
    ledger.add_run(evidence.results)
    return ledger.coverage()
