"""The gate's answer as a comment on a pull request: what a reviewer must see, and then the rest, folded."""

from collections.abc import Iterator, Sequence

from ces_mcp import names
from ces_mcp.analysis.decision import HEADLINES, SIGNS, GateCheck
from ces_mcp.analysis.results.findings import Finding, detail
from ces_mcp.analysis.runs.summary import CauseExample
from ces_mcp.jobs.diagnose.problem import Problem, Suspect
from ces_mcp.jobs.gate.answer import GateResult, Ruling
from ces_mcp.jobs.gate.checks import Case
from ces_mcp.jobs.gate.gfm import MarkdownPage, folded, joined, section
from ces_mcp.jobs.search.metrics import CUTOFFS, parse_measure
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.wording import clip, counted, first_clauses, percent, sentences, some, titled

# A comment on GitHub holds 65,536 characters. Counting bytes errs on the safe side, and a workflow may add some.
MAX_BYTES = 60_000
_EVER_SHORTER = (
    MarkdownPage(25, 900),
    MarkdownPage(15, 400),
    MarkdownPage(8, 300),
    MarkdownPage(4, 200),
    MarkdownPage(2, 120),
    MarkdownPage(1, 80),
)
_MOST_NOT_RUN, _MOST_EDITS = 10, 3


def markdown(ruling: Ruling, warnings: Sequence[str]) -> str:
    for page in _EVER_SHORTER:
        text = joined(_blocks(page, ruling, warnings)) + "\n"
        if len(text.encode()) <= MAX_BYTES:
            break
    return text


def _blocks(page: MarkdownPage, ruling: Ruling, warnings: Sequence[str]) -> Iterator[str]:
    result, case, origin, *_ = ruling
    yield f"## {HEADLINES[result.outcome]}: {page.text(case.title)}"
    yield page.paragraph(origin)
    when = "After retries: " if result.retries else ""
    headline = page.paragraph(when + result.diagnosis.headline if result.diagnosis else "")
    deciding = [check for check in result.checks if result.passed or check.outcome != "pass"]
    reasons = page.items([f"{SIGNS[check.outcome]} {check.reason}" for check in deciding])
    yield page.paragraph(ruling.lead if result.passed else "")
    yield from (reasons, headline) if ruling.lead else (headline, reasons)
    if isinstance(case, Case):
        yield from _for_review(page, result, case)
        details = _run_details(page, result, case)
    else:
        yield _metrics(page, case)
        details = _search_details(page, case)
    yield section("Warnings", page.items(warnings))
    yield folded("Details", _checks(page, result.checks), *details)


def _checks(page: MarkdownPage, checks: list[GateCheck]) -> str:
    rows = [(f"{SIGNS[check.outcome]} {check.outcome}", check.name, check.reason) for check in checks]
    return section("Checks", page.table(("Outcome", "Check", "Reason"), rows))


def _for_review(page: MarkdownPage, result: GateResult, case: Case) -> Iterator[str]:
    tests = result.tool_tests.tests if result.tool_tests else []
    failures = [(test.name, test.tool, line) for test in tests for line in test.lines(page.chars // 3)]
    yield section("Tool tests that did not pass", page.table(("Test", "Tool", "Why"), failures))
    yield section("New problems", _problems(page, [each for each in _problems_of(result) if _is_news(each)]))
    yield section("Notes that fail the gate", page.table(("Note", "In", "Result"), _failing_notes(result)))
    failing = {note.kind for note in result.failing_notes}
    others = (note for note in case.summary.notes if note.kind not in failing)
    notes = [(str(n.count), titled(n.kind), _example(n.example)) for n in others if n.example]
    yield section("Did not count, but worth a look", page.table(("Results", "Note", "Example"), notes))
    edited = [(test.name, test.effect, first_clauses(test.lines(100), _MOST_EDITS)) for test in result.edited]
    yield section("Tests edited since the baseline", page.table(("Test", "Effect", "Edits"), edited))
    known = [(each.evaluation, each.passed, each.tag, each.meaning) for each in result.known_failures]
    yield section("Known failures", page.table(("Evaluation", "Passed", "Tag", "Standing"), known))
    yield section("Flaky", page.table(("Evaluation", "Passed", "Excused"), _flaky(result, case)))
    if result.not_run:
        lack = f"{counted(len(result.not_run), 'evaluation')} of the baseline"
        yield section("Not run", page.paragraph(f"{lack}: {some(result.not_run, _MOST_NOT_RUN)}."))


def _failing_notes(result: GateResult) -> list[tuple[str, str, str]]:
    """Repeats that say the same are shown once."""
    alike: dict[tuple[str, str], str] = {}
    for note in result.failing_notes:
        alike.setdefault((titled(note.kind), str(note)), names.in_app(note.result))
    return [(*key, name) for key, name in alike.items()]


def _problems_of(result: GateResult) -> list[Problem]:
    return result.diagnosis.problems if result.diagnosis else []


def _is_news(problem: Problem) -> bool:
    return problem.status == "new" and not problem.is_stray


def _problems(page: MarkdownPage, problems: list[Problem]) -> str:
    rows = [(_where(problem), _what(problem), _why(problem)) for problem in problems]
    return page.table(("In", "Problem", "Suspect"), rows)


def _where(problem: Problem) -> str:
    turn = problem.example.turn if len(problem.evaluations) == 1 else None
    return some(problem.evaluations) + (f", turn {turn}" if turn else "")


def _what(problem: Problem) -> str:
    example = problem.example
    finding = Finding(expected=example.expected, observed=example.observed, reason=example.reason)
    heading = f"{titled(problem.cause)} ({problem.subject})" if problem.subject else titled(problem.cause)
    return ": ".join(filter(None, (heading, detail(finding, 160))))


def _why(problem: Problem) -> str:
    since = f"Failing since {problem.since}." if problem.since else ""
    reason = "" if problem.fix == "agent" else problem.reason
    error = problem.example.tool_error and f"“{clip(problem.example.tool_error, 200)}”"
    return sentences(since, reason, error, *(_suspect(each.clipped(120)) for each in problem.suspects[:1]))


def _suspect(suspect: Suspect) -> str:
    author = f", by {suspect.author}" if suspect.author else ""
    changes = (
        f"{verb} “{text}”" for verb, text in (("Removed", suspect.removed), ("Added", suspect.added)) if text
    )
    return sentences(f"{titled(suspect.confidence)}: {suspect.place}{author}.", *changes)


def _flaky(result: GateResult, case: Case) -> list[tuple[str, str, str]]:
    excused = {flake.evaluation for flake in result.flaky}
    mixed = [
        (each.evaluation, each.passed, "No") for each in case.summary.flaky if each.evaluation not in excused
    ]
    return [*mixed, *((flake.evaluation, flake.passed, f"Yes: {flake.excuse}") for flake in result.flaky)]


def _example(example: CauseExample) -> str:
    return f"{example.evaluation}{f', turn {example.turn}' if example.turn else ''}: {example.detail}"


def _run_details(page: MarkdownPage, result: GateResult, case: Case) -> Iterator[str]:
    summary = case.summary
    counts = {
        label: count for label, count in summary.counts if count or label in ("total", "passed", "failed")
    }
    totals = [(summary.app_version, *map(str, counts.values()), percent(summary.pass_rate))]
    yield section("Results", page.table(("Version", *map(titled, counts), "Pass rate"), totals))
    others = [problem for problem in _problems_of(result) if not _is_news(problem)]
    yield section("Other problems", _problems(page, others))
    causes = [
        (str(c.count), titled(c.cause), c.subject, _example(c.example), some(c.other_evaluations))
        for c in summary.causes
    ]
    yield section("Causes", page.table(("Results", "Cause", "Subject", "Example", "Also in"), causes))
    if comparison := case.comparison:
        verdict = f"{comparison.verdict.capitalize()}. {comparison.headline}"
        yield section("The first attempt, beside the baseline", page.paragraph(verdict))
        fallen = [(i.evaluation, i.baseline, i.candidate, titled(i.cause)) for i in comparison.regressed]
        yield section(
            "Passed less often than in the baseline",
            page.table(("Evaluation", "Was", "Now", "Cause"), fallen),
        )
        edits = [
            (c.subject, c.description or c.action, some(c.touches)) for c in comparison.changes if c.touches
        ]
        yield section("Changes to the app that touch them", page.table(("Changed", "How", "Touches"), edits))
    yield section("Runs", page.items([summary.run, *(f"Retry: {name}" for name in result.retries)]))


def _metrics(page: MarkdownPage, evidence: SearchEvidence) -> str:
    metrics = evidence.summary.metrics
    rows = [(metric, *(f"{values[k]:.3f}" for k in CUTOFFS)) for metric, values in metrics.items()]
    return page.table((f"On all {evidence.summary.query_count} queries", *CUTOFFS), rows)


def _search_details(page: MarkdownPage, evidence: SearchEvidence) -> Iterator[str]:
    summary = evidence.summary
    measure = parse_measure(summary.ranked_by)
    worst = [
        (f"{measure.of(q.metrics) or 0:.3f}", q.query, some([target.uri for target in q.targets]))
        for q in summary.worst_queries
    ]
    yield section("Worst queries", page.table((summary.ranked_by, "Query", "Should find"), worst))
    errors = [(str(error.count), error.message) for error in summary.error_samples]
    yield section("Errors", page.table(("Count", "Message"), errors))
    yield page.paragraph(f"Evaluation: {summary.name}")
