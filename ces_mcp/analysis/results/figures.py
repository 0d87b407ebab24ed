"""Whether two texts give different figures, however each writes its numbers."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from ces_mcp.analysis.terms import WORD
from ces_mcp.domain.redaction import MASK

_TIME = (
    r"(?P<early>午前)?(?P<late>午後)?(?P<hour>[01]?\d|2[0-4])(?=[:h][0-5]\d|時(?!間)|(?:\.\d\d)?\s?[ap]\.?\s?m\b)"
    r"(?:[:h.時](?P<minutes>[0-5]\d)(?!\d)|時)?(?:\s?(?:(?P<am>a)|(?P<pm>p))\.?\s?m\b)?"
)
_NUMBER = (
    r"(?P<minus>(?:(?<![0-9a-z])[-−]|(?<!\S)–)(?!\d\d?:)[$€£¥]?)?"  # A-1001 and 9-5 hold no minus sign
    r"(?P<digits>[1-9]\d{0,2}(?P<gap>[.,'’ ])(?:\d\d(?P=gap))*\d{3}(?:(?P=gap)\d{3})*"  # 1,500,000 or 15,00,000
    r"(?:(?!(?P=gap))[.,]\d+)?(?![.,]?\d)|(?<!\d[.,])\d+[.,]\d+(?![.,]?\d)|\d+)"
)
_FIGURE = re.compile(f"{MASK.pattern}|{_TIME}|{_NUMBER}")
_CLAUSE_END = re.compile(r"[.,;!?。、とやか和或]|\b(?:and|or|y|o|e|et|ou|und|oder)\b")
_SHORTEST_PHONE_NUMBER, _MOST_FIGURES = 7, 200


class _Figure(NamedTuple):
    text: str
    values: set[Decimal | str]
    """All that the figure can mean: 1.125 is one and an eighth, or 1125. A masked number is known by its mask."""
    times: set[tuple[int, int]]
    """The times of day that the figure can mean, on a 24-hour clock."""
    labels: set[tuple[str, str]]
    """On each side, the nearest word of its clause that both texts have once."""

    def equals(self, other: "_Figure") -> bool:
        return bool(self.times & other.times if self.times and other.times else self.values & other.values)

    def is_gone_from(self, others: list["_Figure"]) -> bool:
        """Whether `others` lack this figure or give its label to another: "fee 5, limit 9" to "fee 9, limit 5"."""
        labelled = [other for other in others if self.labels & other.labels]
        is_unlabelled = any(self.equals(other) and not other.labels for other in others)
        return not (is_unlabelled or any(map(self.equals, labelled or others)))


def changed_figures(expected: str, observed: str) -> tuple[list[str], list[str]] | None:
    """The expected figures that are gone, and those said in their place. None if there is no such change."""
    texts = [unicodedata.normalize("NFKC", text).casefold() for text in (expected, observed)]
    first, second = (
        {word for word, count in Counter(WORD.findall(text)).items() if count == 1} for text in texts
    )
    old, new = (_figures(text, first & second) for text in texts)
    lost = [figure.text for figure in old if figure.is_gone_from(new)]
    gained = [figure.text for figure in new if figure.is_gone_from(old)]
    if not (lost and gained) or _is_regrouped(lost, gained):
        return None
    return list(dict.fromkeys(lost)), list(dict.fromkeys(gained))


def _is_regrouped(lost: list[str], gained: list[str]) -> bool:
    """A phone number may be written whole or in groups, and "1 500" may be one number or two."""
    before, after = (re.sub(r"\D", "", "".join(side)) for side in (lost, gained))
    is_loose = len(before) >= _SHORTEST_PHONE_NUMBER or " " in "".join(lost + gained)
    return before == after and len(lost) != len(gained) and is_loose


def _figures(text: str, telling: set[str]) -> list[_Figure]:
    found = [match for match in _FIGURE.finditer(text) if match["kind"] in (None, "number")][:_MOST_FIGURES]
    edges = [0, *(edge for match in found for edge in match.span()), len(text)]
    gaps = [_CLAUSE_END.split(text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def labels(n: int) -> set[tuple[str, str]]:
        sides = {"before": WORD.findall(gaps[n][-1])[::-1], "after": WORD.findall(gaps[n + 1][0])}
        return {
            (side, word) for side, words in sides.items() for word in [w for w in words if w in telling][:1]
        }

    return [_Figure(match[0], _values(match), _times(match), labels(n)) for n, match in enumerate(found)]


def _values(match: re.Match[str]) -> set[Decimal | str]:
    if not (digits := match["digits"]):
        return {match["value"] or Decimal(f"{match['hour']}.{match['minutes'] or 0}")}
    gap = match["gap"] or ""
    readings = [digits.replace(gap, "")]
    # Few write 1.25 as 1,250.
    if re.fullmatch(r"\d+[.,]\d\d[1-9]", digits):
        readings.append(digits)
    return {Decimal(("-" if match["minus"] else "") + each.replace(",", ".")) for each in readings}


def _times(match: re.Match[str]) -> set[tuple[int, int]]:
    if not match["hour"]:
        return set()
    hour, is_early, is_late = int(match["hour"]), match["am"] or match["early"], match["pm"] or match["late"]
    if is_early or is_late:
        hours = [hour % 12 + (12 if is_late else 0)]
    else:
        hours = [hour % 24] if hour > 12 or match["hour"].startswith("0") else [hour % 12, hour % 12 + 12]
    return {(each, int(match["minutes"] or 0)) for each in hours}
