"""JUnit XML: a suite of the gate's checks, one of any tool tests and, for a run, one of its results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ces_mcp.analysis.decision import GateCheck
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.findings import Finding, detail, visible_sides
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.jobs.gate.answer import GateResult, Ruling
from ces_mcp.jobs.gate.checks import Case
from ces_mcp.jobs.gate.noted import FailingNote
from ces_mcp.jobs.gate.rules import KnownFailure
from ces_mcp.jobs.tool_tests.answer import ToolTestResult
from ces_mcp.wording import as_text, printable

_ELEMENTS = {"pass": "", "fail": "failure", "error": "error", "inconclusive": "error"}
# These are Maven Surefire's elements for a case that counts as passed. Other readers ignore them.
_FLAKY_ELEMENTS = {"fail": "flakyFailure", "error": "flakyError"}
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


class _TestCase(NamedTuple):
    group: str
    name: str
    outcome: str
    type: str = ""
    message: str = ""
    text: str = ""
    seconds: float = 0
    is_excused: bool = False
    output: str = ""


def junit(ruling: Ruling, warnings: Sequence[str]) -> str:
    result, judged, origin, *_ = ruling
    suites = {"Gate": list(map(_check, result.checks))}
    if result.tool_tests:
        suites["Tool tests"] = list(map(_tool_test, result.tool_tests.tests))
    if isinstance(judged, Case):
        suites["Results"] = list(_results(judged.results, result))
    everything = [case for cases in suites.values() for case in cases]
    root = Element("testsuites", _totals("ces-mcp", everything))
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", _totals(name, cases))
        properties = SubElement(suite, "properties")
        for key, value in (("source", origin), ("run", judged.title)):
            if value:
                SubElement(properties, "property", name=key, value=_text(value))
        for case in cases:
            _add(suite, case)
    if warnings:
        SubElement(root[0], "system-err").text = _text("\n".join(f"Warning: {line}" for line in warnings))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _text(text: str) -> str:
    """XML has no way to write most control characters, so they are spelt out."""
    return printable(text).translate(_NOT_XML)


def _element(case: _TestCase) -> str:
    return _FLAKY_ELEMENTS[case.outcome] if case.is_excused else _ELEMENTS.get(case.outcome, "skipped")


def _totals(name: str, cases: list[_TestCase]) -> dict[str, str]:
    counts = {total: str(sum(_element(case) == tag for case in cases)) for total, tag in _TOTALS.items()}
    seconds = sum(case.seconds for case in cases)
    return {"name": _text(name), "tests": str(len(cases)), **counts, "time": f"{seconds:.3f}"}


def _add(suite: Element, case: _TestCase) -> None:
    test = SubElement(
        suite, "testcase", classname=_text(case.group), name=_text(case.name), time=f"{case.seconds:.3f}"
    )
    if tag := _element(case):
        failure = SubElement(test, tag, type=_text(case.type), message=_text(case.message))
        (SubElement(failure, "stackTrace") if case.is_excused else failure).text = _text(case.text)
    if case.output:
        SubElement(test, "system-out").text = _text(case.output)


def _check(check: GateCheck) -> _TestCase:
    output = check.reason if check.outcome == "pass" else ""
    return _TestCase(
        "gate", check.name, check.outcome, check.outcome, check.reason, check.reason, output=output
    )


def _tool_test(test: ToolTestResult) -> _TestCase:
    outcome = {"passed": "pass", "failed": "fail"}.get(test.status, "error")
    lines = test.lines(1000) or ["It was not run."]
    return _TestCase(test.tool, test.name, outcome, test.status, lines[0], "\n".join(lines), test.seconds)


def _results(results: RunResults, gate: GateResult) -> Iterator[_TestCase]:
    """A CI server follows a case by its names, so they hold no id: a push may give every test a new one."""
    excuses = {name: flake.excuse for flake in gate.flaky for name in flake.results}
    known = {each.evaluation_id: each for each in gate.known_failures}
    notes = {note.result: note for note in reversed(gate.failing_notes)}
    unread = defaultdict(list)
    for name in results.unread:
        unread[evaluation_id_of(name)].append(name)
    for id_ in results.by_evaluation | unread:
        label = results.context.labels.get(id_) or id_
        cases = [
            _noted(_result(digest, label, excuses.get(digest.name), known.get(id_)), notes.get(digest.name))
            for digest in results.by_evaluation.get(id_, ())
        ]
        cases += [
            _TestCase(label, label, "error", "not_read", f"Not read: {results.unread[n]}", n)
            for n in unread[id_]
        ]
        for number, case in enumerate(cases, 1):
            yield case._replace(name=f"{label} #{number}") if len(cases) > 1 else case


def _result(digest: Digest, label: str, excuse: str | None, known: KnownFailure | None) -> _TestCase:
    first = digest.findings[0] if digest.findings else None
    account = f"Google's account: {digest.diagnostic_summary}" if digest.diagnostic_summary else ""
    case = _TestCase(
        label,
        label,
        digest.verdict,
        first.cause if first else digest.verdict,
        ": ".join(filter(None, (_heading(first), detail(first))))
        if first
        else f"The result is {digest.verdict}.",
        "\n\n".join(filter(None, [*map(_finding, digest.findings), account, digest.name])),
        sum(time.seconds for time in digest.turn_times),
        output=f"{known.meaning}." if known else "",
    )
    # This is how pytest writes an expected failure.
    if known and known.standing == "excused" and digest.verdict != "pass":
        return case._replace(outcome="skipped", type="known_failure")
    return case._replace(is_excused=True, output=f"Flaky: {excuse}.") if excuse else case


def _noted(case: _TestCase, note: FailingNote | None) -> _TestCase:
    if not note or not (case.outcome == "pass" or case.is_excused):
        return case
    text = f"{note}\n\n{note.result}"
    return case._replace(
        outcome="fail", type=note.kind, message=str(note), text=text, is_excused=False, output=""
    )


def _heading(finding: Finding) -> str:
    turn = f"turn {finding.turn}" if finding.turn else ""
    return ", ".join(filter(None, (finding.cause, finding.subject, turn)))


def _finding(finding: Finding) -> str:
    expected, observed = visible_sides(finding)
    facts = {"Expected": expected, "Observed": observed, "Reason": finding.reason or None}
    lines = (f"  {label}: {as_text(value)}" for label, value in facts.items() if value is not None)
    return "\n".join([_heading(finding), *lines])
