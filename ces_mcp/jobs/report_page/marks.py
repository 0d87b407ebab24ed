"""What was expected beside what happened, as HTML with the differences marked: two values, or a turn's steps."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from ces_mcp.analysis.results.findings import Cause, Finding
from ces_mcp.domain.answer import clip_pair
from ces_mcp.domain.directives import Directive, in_words
from ces_mcp.domain.results.result import Act, Action, Check, Turn
from ces_mcp.domain.values import blamed, canonical
from ces_mcp.models.base import Json
from ces_mcp.render.differences import Piece, literal, pieces
from ces_mcp.wording import MAX_LABEL, as_text, clip, printable

_ABOUT_THE_REPLY = (Cause.RESPONSE_MISMATCH, Cause.UNEXPECTED_RESPONSE, Cause.HALLUCINATION)
_LEAST_SHARE = 40


def marked(expected: Any, observed: Any, limit: int, *, mark: bool = True) -> tuple[Markup, Markup]:
    """Nothing is marked where a side is absent, since all of the other would be."""
    sides = expected, observed
    if any(sides) and all(side is None or isinstance(side, dict) for side in sides):
        return marked_fields(
            expected or {}, observed or {}, limit, expected if mark and None not in sides else ()
        )
    wanted, seen = ("" if side is None else as_text(side) for side in sides)
    wanted, seen = clip_pair(wanted, seen, limit)
    old, new = pieces(wanted, seen) if mark and wanted and seen else ([Piece(wanted)], [Piece(seen)])
    return _html(old, "del"), _html(new, "ins")


def marked_fields(
    expected: Json, observed: Json, limit: int, wrong: Collection[Any]
) -> tuple[Markup, Markup]:
    """Gives each field a line. Only those that are `wrong` are marked, and they are the last to be left out."""
    keys = sorted(expected | observed, key=lambda key: (key not in wrong, key))
    kept = sorted(keys[: max(limit // _LEAST_SHARE, 1)])
    lines: tuple[list[Markup], list[Markup]] = [], []
    for key in kept:
        texts = [_field(side[key]) if key in side else "" for side in (expected, observed)]
        wanted, seen = clip_pair(texts[0], texts[1], max(limit // len(kept), _LEAST_SHARE))
        directive = Directive.of(expected.get(key))
        if key in wrong and wanted and seen and not directive:
            old, new = pieces(wanted, seen)
        else:
            old, new = [Piece(wanted, key in wrong)], [Piece(seen, key in wrong)]
        values = Markup("<i>%s</i>" if directive else "%s") % _html(old, "del"), _html(new, "ins")
        for own, side, value in zip(lines, (expected, observed), values, strict=True):
            if key in side:
                own.append(Markup("%s = %s") % (printable(clip(key, MAX_LABEL)), value))
    for own, side in zip(lines, (expected, observed), strict=True):
        if more := len(side) - len(own):
            own.append(Markup("<i>and %d more</i>") % more)
    return Markup("\n").join(lines[0]), Markup("\n").join(lines[1])


def _field(value: Any) -> str:
    return str(Directive.of(value) or literal(canonical(in_words(value))))


def _html(side: list[Piece], tag: str) -> Markup:
    return Markup().join(
        Markup(f"<{tag}>%s</{tag}>") % printable(text) if differs else escape(printable(text))
        for text, differs in side
    )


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
            yield ShownStep(check.action.value, *_check_sides(check, turn, limit), check.failed)
    wanted = turn.should_say or " ".join(reply.text for _, reply in turn.expecting(Action.REPLY))
    if wanted or turn.said:
        failed = any(
            finding.turn == turn.number and finding.cause in _ABOUT_THE_REPLY for finding in findings
        )
        yield ShownStep(Action.REPLY.value, *marked(wanted, turn.said, limit, mark=failed), failed)


def _check_sides(check: Check, turn: Turn, limit: int) -> tuple[Markup, Markup]:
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
