"""How the tests themselves changed since a baseline, so that a reviewer sees one that was loosened."""

from collections.abc import Collection, Iterator

from pydantic import Field

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits
from ces_mcp.analysis.edits.loosening import loosens
from ces_mcp.analysis.runs.matching import Match, Pair
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.api.replies import parse
from ces_mcp.domain.definitions.bodies import definition_in, fingerprint, meaning
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.definitions.naming import portable
from ces_mcp.domain.redaction import holds_mask
from ces_mcp.domain.result_reading import verdict_of
from ces_mcp.domain.runs.run import Tally, evaluation_id_of
from ces_mcp.jobs.gate.exempted_tests import BothRuns, newly_known
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Report
from ces_mcp.models.times import chronological
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.source import RESULT_FIELDS, Source
from ces_mcp.wording import counted, sentences, some

MAX_READ = 25
"""The most evaluations whose results are read to learn what they expected."""
_MOST_REPEATS_TRIED = 3
_SAME_EXPECTATIONS = (
    "It expects the same, so the edit is elsewhere, such as in an input, a threshold or a tag."
)
_NOT_READ = "What changed was not read. A snapshot as the baseline would tell."
_MASKED = "It was written again. The baseline is redacted, so an edit to a masked value would not show."


class EditedTest(Report):
    name: str
    """Of an evaluation, or of a custom expectation."""
    loosened: bool = False
    """An edit drops something that was expected or lowers a bar, or the test no longer has to pass."""
    baseline: str = ""
    candidate: str = ""
    """Passed of judged, such as 3/5."""
    passes_more: bool = False
    edits: list[DefinitionEdit] = Field(default_factory=list)
    remark: str = ""

    @property
    def effect(self) -> str:
        is_moved = self.baseline and self.candidate and self.baseline != self.candidate
        moved = f"{self.baseline} before, {self.candidate} now." if is_moved else ""
        return sentences("Loosened." if self.loosened else "", moved and f"Passed {moved}")

    def lines(self, chars: int) -> list[str]:
        return [*(str(edit.clipped(chars)) for edit in self.edits), *filter(None, [self.remark])]


async def edited_tests(both: BothRuns, left: Collection[Pair]) -> list[EditedTest]:
    """Returns those that were loosened first, and then those that pass more often. Those `left` left the suite."""
    match, old, new = both.match, both.match.baseline, both.match.candidate
    found: dict[Pair, EditedTest] = {}
    unknown: dict[Pair, EditedTest] = {}
    for pair in match.in_both:
        was, now = old.context.evaluation(pair.before), new.context.evaluation(pair.after)
        if was and now and match.definitions_of(pair):
            if edited := _from_definitions(pair, match, was, now):
                found[pair] = edited
        elif match.was_edited(pair) or _was_made_again(pair, old, new):
            unknown[pair] = _edited(pair, old, new)
    told: dict[Pair, list[DefinitionEdit]] = {}

    async def read(pair: Pair) -> None:
        before, after = (
            await _expected(both.old_source, old, pair.before),
            await _expected(both.new_source, new, pair.after),
        )
        if before and after:
            told[pair] = [_placed(edit, after, new, pair.after) for edit in _edits(before, after, match)]

    await for_each(sorted(unknown, key=lambda pair: not unknown[pair].passes_more)[:MAX_READ], read)
    untold = []
    for pair, test in unknown.items():
        if told.get(pair) or match.was_edited(pair):
            remark = _SAME_EXPECTATIONS if pair in told else _NOT_READ
            found[pair] = _edited(pair, old, new, told.get(pair), remark)
        elif pair not in told:
            untold.append(test.name)
    if untold:
        both.new_source.journal.warn(
            f"{counted(len(untold), 'evaluation')} deleted and made again since the baseline, and perhaps edited: "
            f"{some(untold)}. A snapshot as the baseline would tell."
        )
    for pair, tag in (await newly_known(both)).items():
        test = found.setdefault(pair, _edited(pair, old, new))
        test.loosened, test.remark = True, f"It is now tagged {tag}, so it no longer has to pass."
    for pair in left:
        found[pair] = EditedTest(name=old.label(pair.before), loosened=True, remark="It left the suite.")
    tests = [*found.values(), *_custom_expectations(match)]
    return sorted(tests, key=lambda test: (not test.loosened, not test.passes_more, test.name))


def _was_made_again(pair: Pair, old: RunResults, new: RunResults) -> bool:
    now = new.context.evaluation(pair.after)
    return bool(now and old.run.started < chronological(now.create_time) <= new.run.started)


def _edited(
    pair: Pair, old: RunResults, new: RunResults, edits: list[DefinitionEdit] | None = None, or_else: str = ""
) -> EditedTest:
    before, after = old.tallies.get(pair.before, Tally()), new.tallies[pair.after]
    return EditedTest(
        name=new.label(pair.after),
        loosened=any(map(loosens, edits or ())),
        baseline=str(before) if pair.before else "",
        candidate=str(after),
        passes_more=after.passed * before.judged > before.passed * after.judged,
        edits=sorted(edits or (), key=lambda edit: not loosens(edit)),
        remark="" if edits else or_else,
    )


def _edits(
    before: Json, after: Json, match: Match, kind: names.Kind = names.EVALUATION
) -> list[DefinitionEdit]:
    return definition_edits(match.comparable(before), match.comparable(after), kind)


def _from_definitions(pair: Pair, match: Match, was: Evaluation, now: Evaluation) -> EditedTest | None:
    old, new = match.baseline, match.candidate
    # Without its tag, a test may no longer have to pass.
    before = was.portable(old.context.index) | {"tags": sorted(was.tags)}
    after = now.portable(new.context.index) | {"tags": sorted(now.tags)}
    test = _edited(pair, old, new, _edits(before, after, match), _MASKED)
    # An overwriting push makes every test anew, edited or not.
    is_suspect = pair.before == pair.after or test.passes_more
    may_hide_one = is_suspect and old.context.saved_redacted and holds_mask(was.definition)
    return test if test.edits or may_hide_one else None


async def _expected(source: Source, results: RunResults, id_: str) -> Json | None:
    """What a judged result of the evaluation was checked against, in the shape of a definition."""
    judged = [d.name for d in results.by_evaluation.get(id_, ()) if d.verdict in ("pass", "fail")]
    for name in (judged or [name for name in results.run.results if evaluation_id_of(name) == id_])[
        :_MOST_REPEATS_TRIED
    ]:
        item = await source.get(names.RESULT, name, RESULT_FIELDS)
        if verdict_of(parse(ces.EvaluationResult, item)) in ("pass", "fail"):
            return meaning(
                ces.Evaluation, portable(ces.Evaluation, definition_in(item), results.context.index)
            )
    return None


def _placed(edit: DefinitionEdit, expected: Json, results: RunResults, id_: str) -> DefinitionEdit:
    """A result does not number its steps, so the edit gets the place that its step has in the golden, if any."""
    evaluation, step = results.context.evaluation(id_), None
    if evaluation and edit.turn and edit.step and (edit.path or edit.change == "added"):
        golden = meaning(ces.Evaluation, evaluation.portable(results.context.index)).get("golden", {})
        wanted = fingerprint(expected["golden"]["turns"][edit.turn - 1]["steps"][edit.step - 1])
        steps = (
            each
            for turn in golden.get("turns", [])[edit.turn - 1 : edit.turn]
            for each in turn.get("steps", ())
        )
        step = next((number for number, each in enumerate(steps, 1) if fingerprint(each) == wanted), None)
    return edit.model_copy(update={"step": step})


def _custom_expectations(match: Match) -> Iterator[EditedTest]:
    """Editing one changes every test that uses it, and none of their update times."""
    old, new = match.baseline, match.candidate
    earlier = {
        each.get("displayName"): each for each in old.context.index.resources(names.EXPECTATION).values()
    }
    tests = list(filter(None, map(new.context.evaluation, new.tallies)))
    for id_, now in new.context.index.resources(names.EXPECTATION).items():
        was, updated = earlier.get(now.get("displayName"), {}), chronological(now.get("updateTime", ""))
        if not (
            was.get("createTime")
            and old.run.started < updated <= new.run.started
            and any(test.refers_to(id_) for test in tests)
        ):
            continue
        name = f"Custom expectation {now.get('displayName') or id_}"
        if chronological(was.get("updateTime", "")) <= old.run.started:
            if edits := _edits(was, now, match, names.EXPECTATION):
                yield EditedTest(name=name, edits=edits)
        elif chronological(was["createTime"]) <= old.run.started:
            yield EditedTest(
                name=name,
                remark=f"It was edited, and now reads: {now.get('llmCriteria', {}).get('prompt', '')}",
            )
