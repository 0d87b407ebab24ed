"""Two values as HTML, with what differs marked."""

from collections.abc import Collection
from typing import Any

from markupsafe import Markup, escape

from ces_mcp.domain.answer import clip_pair
from ces_mcp.domain.directives import Directive, in_words
from ces_mcp.domain.values import canonical
from ces_mcp.models.base import Json
from ces_mcp.render.differences import Piece, literal, pieces
from ces_mcp.wording import MAX_LABEL, as_text, clip, printable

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
    return _side(old, "del"), _side(new, "ins")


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
        values = Markup("<i>%s</i>" if directive else "%s") % _side(old, "del"), _side(new, "ins")
        for own, side, value in zip(lines, (expected, observed), values, strict=True):
            if key in side:
                own.append(Markup("%s = %s") % (printable(clip(key, MAX_LABEL)), value))
    for own, side in zip(lines, (expected, observed), strict=True):
        if more := len(side) - len(own):
            own.append(Markup("<i>and %d more</i>") % more)
    return Markup("\n").join(lines[0]), Markup("\n").join(lines[1])


def _field(value: Any) -> str:
    return str(Directive.of(value) or literal(canonical(in_words(value))))


def _side(side: list[Piece], tag: str) -> Markup:
    return Markup().join(
        Markup(f"<{tag}>%s</{tag}>") % printable(text) if differs else escape(printable(text))
        for text, differs in side
    )
