"""A turn as the report shows it: what was expected beside what happened."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markupsafe import Markup

from ces_mcp.analysis.results.findings import Cause, Finding
from ces_mcp.domain.results.result import Act, Action, Check, Turn
from ces_mcp.domain.values import blamed
from ces_mcp.jobs.report_page.marks import marked, marked_fields

_ABOUT_THE_REPLY = (Cause.RESPONSE_MISMATCH, Cause.UNEXPECTED_RESPONSE, Cause.HALLUCINATION)


class ShownStep(NamedTuple):
    kind: str
    expected: Markup
    observed: Markup
    failed: bool = False


def steps_of(turn: Turn, findings: Iterable[Finding], limit: int) -> Iterator[ShownStep]:
    for check in turn.checks:
        if check.action is Action.NO_TOOL_CALLS:
            yield ShownStep(Action.TOOL_CALL.value, Markup("<i>no call</i>"), Markup(), check.failed)
        elif check.action is not Action.REPLY and not check.traced:
            yield ShownStep(check.action.value, *_sides(check, turn, limit), check.failed)
    wanted = turn.should_say or " ".join(reply.text for _, reply in turn.expecting(Action.REPLY))
    if wanted or turn.said:
        failed = any(
            finding.turn == turn.number and finding.cause in _ABOUT_THE_REPLY for finding in findings
        )
        yield ShownStep(Action.REPLY.value, *marked(wanted, turn.said, limit, mark=failed), failed)


def _sides(check: Check, turn: Turn, limit: int) -> tuple[Markup, Markup]:
    expected, observed = check.expected or Act(), check.observed
    if check.action is Action.VARIABLES and check.expected:
        if turn.variables is None:
            return marked(expected.values, None, limit)[0], Markup("<i>not recorded</i>")
        observed = Act(values={k: v for k, v in turn.variables.items() if k in (expected.values or ())})
    # An argument that its directive accepted is no difference, and nor is one that was not expected.
    wrong = {d.path[0] for d in blamed(expected.values, observed.values)} if check.failed and observed else ()
    observed = observed or Act()
    subjects = marked(expected.subject.label, observed.subject.label, limit, mark=check.failed)
    fields = marked_fields(expected.values or {}, observed.values or {}, limit, wrong)
    old, new = (Markup("\n").join(filter(None, side)) for side in zip(subjects, fields, strict=True))
    return old, new
