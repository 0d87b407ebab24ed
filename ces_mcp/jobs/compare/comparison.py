"""Two sides, each a run or a pool of them: which is better, what broke or was mended, and what changed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, Self

from pydantic import Field

from ces_mcp.analysis.edits.changes import AppChange, changes
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.suspects import Ranking
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.evidence import Evidence
from ces_mcp.analysis.results.findings import detail
from ces_mcp.analysis.results.scene import Scene
from ces_mcp.analysis.runs.caveats import lacking, setup_warnings
from ces_mcp.analysis.runs.chance import SIGNIFICANCE, fisher_exact
from ces_mcp.analysis.runs.cost import Cost
from ces_mcp.analysis.runs.lineage import Window
from ces_mcp.analysis.runs.matching import Match, Pair
from ces_mcp.analysis.runs.run_results import RunLabel, RunResults
from ces_mcp.analysis.runs.summary import count
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import Tally
from ces_mcp.jobs.compare.verdict import Verdict, verdict_on
from ces_mcp.models.base import Report, camel
from ces_mcp.wording import MAX_LABEL, clip, counted, some

MAX_TOUCHED = 5
GROUPS = ("regressed", "fixed", "still_failing", "not_comparable", "added", "removed", "not_rerun")


class ComparedTest(Report):
    evaluation: str
    evaluation_id: str
    baseline: str = ""
    """Passed of judged, such as 3/5."""
    candidate: str = ""
    exceeds_chance: bool | None = None
    """With repeats, whether Fisher's exact test puts the change below the 5% level."""
    p_value: float | None = None
    cause: str = ""
    subject: str = ""
    turn: int | None = None
    detail: str = ""
    result: str = ""
    edited: bool = False
    """The evaluation itself changed between the runs."""


class ComparedRun(RunLabel):
    passed: str
    pooled_runs: int | None = None
    """For a state of the app, how many runs count. `name` is then the one with the most of the newest results."""
    unpooled_runs: int = 0
    """How many more have its set-up, and would mislead."""
    setup: str = ""


class Comparison(Answer, Verdict):
    max_chars = 14_000
    shares: ClassVar = dict.fromkeys((*GROUPS, "edited", "by_tag"), 0.3) | dict.fromkeys(
        ("regressed", "broke", "changes"), 1
    )

    counts: dict[str, int]
    complete: bool
    baseline: ComparedRun
    candidate: ComparedRun
    cost: Cost | None = None
    warnings: list[str] = Field(default_factory=list)
    lacking: list[str] = Field(default_factory=list)
    regressed: list[ComparedTest] = Field(default_factory=list)
    fixed: list[ComparedTest] = Field(default_factory=list)
    still_failing: list[ComparedTest] = Field(default_factory=list)
    not_comparable: list[ComparedTest] = Field(default_factory=list)
    added: list[ComparedTest] = Field(default_factory=list)
    removed: list[ComparedTest] = Field(default_factory=list)
    not_rerun: list[ComparedTest] = Field(default_factory=list)
    edited: list[str] = Field(default_factory=list)
    """The evaluations that themselves changed between the runs, whatever their outcome."""
    changes: list[AppChange] = Field(default_factory=list)

    def clippings(self) -> Iterator[Self]:
        fewer = [
            change.model_copy(update={"touches": change.touches[:MAX_TOUCHED]}) for change in self.changes
        ]
        tags = [each.model_copy(update={"tag": clip(each.tag, MAX_LABEL)}) for each in self.by_tag]
        yield self.model_copy(update={"changes": fewer, "by_tag": tags})


def comparison_in(evidence: Evidence, warn: Callable[[str], None]) -> Comparison | None:
    """Compares the run with its baseline, if one was named."""
    if not (match := evidence.named_match):
        return None
    edits = evidence.edits.get(Window(match.baseline.run.name, match.candidate.run.name), Edits())
    if edits.are_rolled_back:
        warn("The candidate ran an older state of the app: the baseline has these changes, and it does not.")
    if edits.doubt:
        warn(edits.doubt)
    return comparison_of(match, edits, evidence.scenes).model_copy(update={"cost": evidence.cost})


def comparison_of(
    match: Match, edits: Edits | None = None, scenes: Mapping[str, Scene] | None = None
) -> Comparison:
    baseline, candidate, edits, scenes = match.baseline, match.candidate, edits or Edits(), scenes or {}
    groups: dict[str, list[ComparedTest]] = defaultdict(list)
    # A rerun of the failures runs only some of the baseline's evaluations.
    is_rerun = candidate.tallies.keys() < baseline.tallies.keys()
    broke = []
    for pair in match.pairs:
        group, item = _compared(pair, match)
        if group == "regressed" and _broke_outright(pair, match, item):
            broke.append(pair)
        if group == "removed" and is_rerun and not candidate.context.is_deleted(pair.before):
            group, item.detail = "not_rerun", "not rerun"
        groups[group].append(item)
    groups["regressed"].sort(key=lambda item: item.exceeds_chance is False)
    edited = [item.evaluation for items in groups.values() for item in items if item.edited]
    warnings = list(setup_warnings(match))
    if edited:
        warnings.append(
            f"{counted(len(edited), 'evaluation')} edited between the runs, or at least saved again, so the test "
            f"may have changed and not the agent: {some(edited)}."
        )
    ranking = Ranking.within(candidate, edits, len(groups["regressed"]), len(groups["still_passing"]))
    leads = {
        label: ranking.leads(Symptoms.of(failure, candidate.context.evaluation(id_), scenes.get(id_)))
        for label, id_ in ((item.evaluation, item.evaluation_id) for item in groups["regressed"])
        if (failure := candidate.typical_failure(id_))
    }
    return Comparison(
        **dict(verdict_on(match, broke)),
        counts={
            camel(group): len(groups[group])
            for group in (*GROUPS, "still_passing")
            if group != "not_rerun" or is_rerun
        },
        complete=baseline.complete and candidate.complete,
        baseline=_side(baseline),
        candidate=_side(candidate),
        warnings=warnings,
        lacking=lacking(baseline, candidate),
        edited=edited,
        changes=changes(edits, leads),
    ).model_copy(update={group: groups[group] for group in GROUPS})


def _compared(pair: Pair, match: Match) -> tuple[str, ComparedTest]:
    baseline, candidate = match.baseline, match.candidate
    before, after = _tally(baseline, pair.before), _tally(candidate, pair.after)
    group = _group(before, after)
    item = ComparedTest(
        evaluation=candidate.label(pair.after) if pair.after else baseline.label(pair.before),
        evaluation_id=pair.after or pair.before,
        baseline=str(before or ""),
        candidate=str(after or ""),
        edited=pair in match.edited,
    )
    if before and after and group != "not_comparable":
        _test_chance(item, before, after)
    if group == "not_comparable":
        item.detail = _why_not(pair, baseline, candidate)
    elif example := candidate.typical_failure(pair.after):
        first = example.findings[0]
        item.cause, item.subject, item.turn = first.cause, first.subject, first.turn
        item.detail, item.result = detail(first), example.name
    return group, item


def _broke_outright(pair: Pair, match: Match, item: ComparedTest) -> bool:
    """It never passes now, and before it always did, or did too often for that to be chance."""
    before, after = match.baseline.tallies[pair.before], match.candidate.tallies[pair.after]
    return not after.passed and (not before.failed or bool(item.exceeds_chance))


def _side(results: RunResults) -> ComparedRun:
    run, counts = results.run, count(results)
    side = ComparedRun(**dict(RunLabel.of(run)), passed=str(Tally(counts.passed, counts.failed)))
    if run.pool:
        side.passed = str(Tally.sum(map(results.first_attempts, results.tallies)))
        side.pooled_runs, side.unpooled_runs, side.setup = len(run.members), run.pool.left_out, str(run.setup)
    return side


def _tally(results: RunResults, id_: str) -> Tally | None:
    """None if the evaluation was no part of the run."""
    return results.tallies.get(id_, Tally() if results.cut_short else None)


def _group(before: Tally | None, after: Tally | None) -> str:
    if before is None or after is None:
        return "added" if before is None else "removed"
    if not before.judged or not after.judged:
        return "not_comparable"
    if after.passed * before.judged < before.passed * after.judged:
        return "regressed"
    return "still_failing" if after.failed else "fixed" if before.failed else "still_passing"


def _test_chance(item: ComparedTest, before: Tally, after: Tally) -> None:
    if max(before.judged, after.judged) > 1 and before.passed * after.judged != after.passed * before.judged:
        chance = fisher_exact(before, after)
        item.exceeds_chance, item.p_value = chance < SIGNIFICANCE, float(f"{chance:.2g}")


def _why_not(pair: Pair, baseline: RunResults, candidate: RunResults) -> str:
    reasons = []
    for side, results, id_ in zip(("baseline", "candidate"), (baseline, candidate), pair, strict=True):
        if not (tally := results.tallies.get(id_, Tally())).judged:
            read = results.by_evaluation.get(id_, [])
            states = {(digest.findings and digest.findings[0].subject) or digest.verdict for digest in read}
            unread = "error" if tally.errored else "not read" if id_ in results.partly_read else "no result"
            reasons.append(f"No verdict in the {side}: {', '.join(sorted(states)) or unread}.")
    return " ".join(reasons)
