"""From a result to its findings and notes. Google's verdict decides which there can be."""

from ces_mcp.analysis.results import causes, notes
from ces_mcp.analysis.results.findings import Cause, Finding, Note, NoteKind, unseen_difference
from ces_mcp.domain.results.result import Result
from ces_mcp.wording import sentences


def examine(result: Result) -> tuple[list[Finding], list[Note]]:
    """The earliest finding comes first: it is the likeliest root of the others."""
    findings, noted = _findings(result), []
    for kind, find in notes.FINDERS.items():
        for note in find(result):
            note.kind = kind
            noted.append(note)
    return findings, noted + _knock_ons(result, findings)


def _findings(result: Result) -> list[Finding]:
    if result.verdict not in ("fail", "error"):
        return []
    found = []
    for cause in causes.FINDERS if result.verdict == "fail" else [Cause.EXECUTION_ERROR]:
        for finding in causes.FINDERS[cause](result):
            finding.cause = cause
            finding.reason = sentences(unseen_difference(finding), finding.reason)
            found.append(finding)
    if result.replayed:
        found.sort(key=lambda finding: finding.turn or len(result.turns) + 1)
    return [finding for finding in found if not finding.doubtful] or found or [_unexplained(result)]


def _unexplained(result: Result) -> Finding:
    said = ["Google marked the result as failed, and nothing in it says why."]
    if result.diagnostic_summary:
        said = [f"No check says why it failed. Google's account: {result.diagnostic_summary}"]
    elif scenario := result.scenario:
        said += scenario.doubts
        if scenario.goal.reason:
            said.append(f"On the goal, the judge wrote: {scenario.goal.reason}")
    return Finding(cause=Cause.UNEXPLAINED, reason=sentences(*said))


def _knock_ons(result: Result, findings: list[Finding]) -> list[Note]:
    """A stable replay starts each turn afresh, but a naive one carries mistakes forward."""
    turns = sorted({finding.turn for finding in findings if finding.turn}) if result.replayed else []
    return [
        Note(
            kind=NoteKind.POSSIBLE_KNOCK_ON,
            turn=turn,
            reason=f"In a naive replay this may follow from turn {turns[0]}.",
        )
        for turn in turns[1:]
        if result.naive
    ]
