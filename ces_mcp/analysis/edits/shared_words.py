"""What ties an edit to a failure by the rare words that they share."""

from collections import Counter
from collections.abc import Iterable, Set
from functools import cache, cached_property
from math import sqrt
from typing import NamedTuple

from ces_mcp.analysis.edits.clues import Clue, named_in
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.statements import sentences_of, without_numbering
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.terms import Rarity, phrases, terms
from ces_mcp.domain.values import texts_in

# These weights, and the others in this file, were chosen on the benchmark's tuning cases.
_ECHO, _NAME, _FAINT, _REWORDING = 2, 2.5, 0.6, 0.4
_USUAL_TERMS = 12
_FEW_TESTS = 2


class _Words(NamedTuple):
    """A hunk's terms and phrases, which serve for every failure."""

    own: dict[str, str]
    """Each term of either side, with its word."""
    removed: frozenset[str]
    added: frozenset[str]
    decided: frozenset[str]
    nearby: frozenset[str]
    removed_phrases: frozenset[str]
    added_phrases: frozenset[str]
    decided_phrases: frozenset[str]
    potency: float

    @classmethod
    def of(cls, hunk: Hunk) -> "_Words":
        old, new = (terms(without_numbering(side)) for side in (hunk.removed, hunk.added))
        was, now, own = phrases(hunk.removed), phrases(hunk.added), old | new
        decided = frozenset(terms(hunk.governed)).difference(own)
        return cls(
            own,
            removed=frozenset(old).difference(new),
            added=frozenset(new).difference(old),
            decided=decided,
            nearby=frozenset(terms(hunk.around)).difference(own, decided),
            # A phrase whose terms are all on the other side was only put another way.
            removed_phrases=frozenset(each for each in was - now if not terms(each).keys() <= new.keys()),
            added_phrases=frozenset(each for each in now - was if not terms(each).keys() <= old.keys()),
            decided_phrases=phrases(hunk.governed),
            potency=_potency(hunk),
        )


class SharedWords:
    def __init__(self, edits: Edits, texts: Iterable[str]) -> None:
        self._edits, self._texts = edits, set(texts) if edits.hunks else set()
        self._words_of = cache(_Words.of)

    @cached_property
    def _rarity(self) -> Rarity:
        edited = (text for each in self._edits.parts for text in texts_in(each.part.fields))
        return Rarity([*self._texts, *(sentence for text in edited for sentence in sentences_of(text))])

    @cached_property
    def _spoken(self) -> Counter[str]:
        return Counter(phrase for text in self._texts for phrase in phrases(text))

    def between(self, hunk: Hunk, seen: Symptoms) -> Clue:
        """Removed text speaks for what was expected, and added text for what was observed."""
        held = self._words_of(hunk)
        own = held.own.keys()
        pointed = (held.removed & seen.lost) | (held.added & seen.gained)
        kept = (own & seen.topic) - held.removed - held.added
        changed = (own & seen.topic) - pointed - kept
        weights = (
            (pointed, 2),
            (kept, 1.2),
            (changed, 0.7),
            (held.decided & seen.topic, 0.3),
            (((own & seen.background) | (held.decided & seen.background)) - seen.topic, 0.3),
            (held.nearby & seen.topic, 0.2),
        )
        # New words that the failure bears out are more than a rewording.
        rewords = hunk.only_rewords and len(pointed - seen.faint) < 2 and not _names_anew(hunk, seen)
        # A long hunk shares some words with anything.
        dilution = sqrt(max(len(own) / _USUAL_TERMS, 1))
        score = (
            (_REWORDING if rewords else held.potency)
            * sum(weight * self._worth(shared, seen) for shared, weight in weights if shared)
            / dilution
        )
        telling = [*sorted(pointed, key=self._rarest), *sorted(changed | kept, key=self._rarest)]
        words = list(dict.fromkeys(held.own[term] for term in telling))
        why = f"Shared words: {', '.join(words[:3])}." if words else "It is near related text."
        if rewords:
            return Clue(score, why)
        if echo := self._echo(held, seen):
            return Clue(
                score + _ECHO * (_FAINT if seen.faint else 1),
                echo,
                specific=not seen.faint and hunk.form is not Form.CODE,
            )
        both = f"{hunk.removed} {hunk.added}"
        if named := [name for side in (seen.wanted, seen.unwanted) if (name := named_in(both, side))]:
            others = set(telling) - terms(" ".join(named)).keys() - seen.faint
            return Clue(
                score + _NAME * len(named) ** 1.5,
                f"It names {' and '.join(named)}.",
                len(others) + len(named) > 2,
            )
        return Clue(score, why, specific=len(pointed - seen.faint) > 1)

    def _worth(self, shared: Set[str], seen: Symptoms) -> float:
        return self._rarity.of(shared - seen.faint) + _FAINT * self._rarity.of(shared & seen.faint)

    def _echo(self, held: _Words, seen: Symptoms) -> str:
        """An agent often says what its instruction or its code does, common words and all."""
        if phrase := self._rarest_phrase(held.added_phrases & seen.echoes, most_tests=0):
            return f"The reply echoes it: {phrase!r}."
        if phrase := self._rarest_phrase(held.removed_phrases & seen.unsaid, _FEW_TESTS):
            return f"The expected reply echoes what it removed: {phrase!r}."
        decided = (held.decided_phrases & seen.echoes) | (held.decided_phrases & seen.unsaid)
        if phrase := self._rarest_phrase(decided, _FEW_TESTS):
            return f"It decides whether the code says {phrase!r}."
        return ""

    def _rarest_phrase(self, shared: frozenset[str], most_tests: int) -> str:
        """Empty if each is a stock phrase, such as "anything else I can"."""
        if not shared:
            return ""
        own = sorted(phrase for phrase in shared if self._spoken[phrase] <= most_tests)
        best = max(own, key=lambda phrase: self._rarity.of(terms(phrase)), default="")
        return best if self._rarity.of(terms(best)) >= 1 else ""

    def _rarest(self, term: str) -> tuple[float, str]:
        return -self._rarity.of([term]), term


def _names_anew(hunk: Hunk, seen: Symptoms) -> bool:
    return any(
        named_in(hunk.removed, side) != named_in(hunk.added, side) for side in (seen.wanted, seen.unwanted)
    )


def _potency(hunk: Hunk) -> float:
    """How much an edit of this sort tends to change what an agent does. Words that only went count most."""
    if hunk.changes_a_figure:
        return 1.4
    return 1.7 if terms(hunk.added).keys() < terms(hunk.removed).keys() else 1
