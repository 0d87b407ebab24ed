"""What ties an edit to a failure by the rare words that they share."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from math import sqrt

from ces_mcp.analysis.edits.clues import Clue, Strength, named_in
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.hunks import Hunk
from ces_mcp.analysis.edits.statements import sentences_of
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.terms import Rarity, phrases, terms
from ces_mcp.domain.values import texts_in

_LEAST_RARITY_OF_AN_ECHO = 1.0
_FEW_TESTS = 2


class SharedWords:
    def __init__(self, edits: Edits, texts: Iterable[str]) -> None:
        self._edits, self._texts = edits, set(texts) if edits.hunks else set()

    @cached_property
    def _rarity(self) -> Rarity:
        edited = (text for each in self._edits.parts for text in texts_in(each.part.fields))
        return Rarity([*self._texts, *(sentence for text in edited for sentence in sentences_of(text))])

    @cached_property
    def _spoken(self) -> Counter[str]:
        return Counter(phrase for text in self._texts for phrase in phrases(text))

    def between(self, hunk: Hunk, seen: Symptoms) -> Clue:
        """Removed text speaks for what was expected, and added text for what was observed."""
        old, new = terms(hunk.removed), terms(hunk.added)
        removed, added = old.keys() - new.keys(), new.keys() - old.keys()
        pointed = (removed & seen.lost) | (added & seen.gained)
        changed = ((removed | added) & seen.topic) - pointed
        kept = old.keys() & new.keys() & seen.topic
        nearby = (terms(hunk.around).keys() & seen.topic) - old.keys() - new.keys()
        decided = (terms(hunk.governed).keys() & seen.topic) - old.keys() - new.keys() - nearby
        weights = (
            (pointed, 2),
            (changed, 1.1),
            (kept, 0.4 if hunk.only_rewords else 0.9),
            (nearby, 0.2),
            (decided, 0.3),
        )
        # A long hunk shares some words with anything.
        dilution = sqrt(max(len(old.keys() | new.keys()) / 15, 1))
        score = sum(weight * self._rarity.of(shared) for shared, weight in weights) / dilution
        both = f"{hunk.removed} {hunk.added}"
        named = [name for side in (seen.wanted, seen.unwanted) if (name := named_in(both, side))]
        telling = [*sorted(pointed, key=self._rarest), *sorted(changed | kept, key=self._rarest)]
        words = list(dict.fromkeys((old | new)[term] for term in telling))
        was, now = phrases(hunk.removed), phrases(hunk.added)
        if echo := self._rarest_phrase((now - was) & seen.echoes, 0):
            return Clue(score + Strength.FAIR, f"The reply echoes it: {echo!r}.", specific=True)
        if echo := self._rarest_phrase((was - now) & seen.unsaid, _FEW_TESTS):
            return Clue(
                score + Strength.FAIR, f"The expected reply echoes what it removed: {echo!r}.", specific=True
            )
        if echo := self._rarest_phrase(phrases(hunk.governed) & (seen.echoes | seen.unsaid), _FEW_TESTS):
            return Clue(score + Strength.FAIR, f"It decides whether the code says {echo!r}.", specific=True)
        if named:
            others = set(telling) - terms(" ".join(named)).keys()
            specific = len(others) + len(named) > 2
            return Clue(score + 1.5 * len(named), f"It names {' and '.join(named)}.", specific)
        why = f"Shared words: {', '.join(words[:3])}." if words else "It is near related text."
        return Clue(score, why, specific=bool(pointed) and len(words) > 1)

    def _rarest_phrase(self, shared: frozenset[str], most_tests: int) -> str:
        """Empty if each is a stock phrase, such as "anything else I can"."""
        own = sorted(phrase for phrase in shared if self._spoken[phrase] <= most_tests)
        best = max(own, key=lambda phrase: self._rarity.of(terms(phrase)), default="")
        return best if self._rarity.of(terms(best)) >= _LEAST_RARITY_OF_AN_ECHO else ""

    def _rarest(self, term: str) -> tuple[float, str]:
        return -self._rarity.of([term]), term
