"""From a failure to the edits that may lie behind it. The rank only chooses what a reader sees first."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import log, sqrt
from typing import NamedTuple

from ces_mcp.analysis.edits.clues import Clue, Strength, by_structure, by_variable, can_break_the_tool, reach
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.analysis.edits.hunks import Form, Hunk
from ces_mcp.analysis.edits.shared_words import SharedWords
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.runs.run_results import RunResults

MAX_SUSPECTS = 3
# A lead below this score is not shown.
_LEAST_SCORE = 1.0
# `likely` needs specific evidence, this much of it, and a margin over any other hunk.
_LIKELY_EVIDENCE, _MARGIN_OF_STRUCTURE, _MARGIN_OF_WORDS = 3.0, 1.5, 2.0
# An edit that touches everything is a strong lead when this share of the evaluations regressed, and this many.
_NEARLY_ALL, _FEWEST_FOR_ALL = 0.7, 4
# With no more hunks than this, each is a lead for that reason alone.
_FEW_HUNKS = 2
_A_CROWD = 4


class Lead(NamedTuple):
    hunk: Hunk
    score: float
    evidence: float
    """The score, with less for what would hold of any edit in that place."""
    why: str
    margin: float
    """How far ahead of any other it must be, to be likely. It is 0 without specific evidence."""
    likely: bool = False


class Ranking:
    """Ranks one set of edits for any number of failures."""

    def __init__(
        self, edits: Edits, texts: Iterable[str] = (), regressed_share: float = 0, *, has_fakes: bool = True
    ) -> None:
        """`texts` are what is said in the app's tests. A word that many of them share says little."""
        self.edits = edits
        self._is_sweeping = regressed_share >= _NEARLY_ALL
        self._words = SharedWords(edits, texts)
        self._hunks = [hunk for hunk in edits.hunks if has_fakes or hunk.top_field != "toolFakeConfig"]
        self._crowds = Counter(map(_place, edits.hunks))
        self.ranked = cache(self._ranked)

    @classmethod
    def within(cls, results: RunResults, edits: Edits, regressed: int, held: int) -> "Ranking":
        """Ranks for a run in which `regressed` evaluations began to fail, and `held` went on passing."""
        evaluations = (results.context.evaluations or {}).values()
        lines = (
            text
            for evaluation in evaluations
            for turn in evaluation.turns
            for text in (turn.user, turn.reply)
        )
        share = regressed / (regressed + held) if regressed >= _FEWEST_FOR_ALL else 0
        return cls(
            edits, lines, share, has_fakes=results.run.setup.has_fakes or not results.run.is_setup_known
        )

    def leads(self, seen: Symptoms) -> list[Lead]:
        """The suspects, best first. An edit that was made in several places is offered once."""
        ranked = self.ranked(seen)
        if seen.error and seen.error.is_outage:
            ranked = [lead for lead in ranked if can_break_the_tool(lead.hunk, seen)]
        distinct: dict[tuple[str, str], Lead] = {}
        for lead in ranked:
            if lead.score >= _LEAST_SCORE and len(distinct) < MAX_SUSPECTS:
                distinct.setdefault(_text(lead), lead)
        leads = list(distinct.values())
        if leads and self._is_likely(leads[0], ranked, seen):
            leads[0] = leads[0]._replace(likely=True)
        return leads

    def _is_likely(self, lead: Lead, ranked: list[Lead], seen: Symptoms) -> bool:
        if (
            self.edits.doubt
            or lead.hunk.is_fragment
            or (seen.error and not can_break_the_tool(lead.hunk, seen))
        ):
            return False
        rivals = [each for each in ranked if _text(each) != _text(lead)]
        rests_on_words = lead.margin == _MARGIN_OF_WORDS
        # Code need share no word with what it breaks, so words cannot clear it.
        if rests_on_words and any(map(_is_code_that_ran, rivals)):
            return False
        # The more hunks there are, the more words one of them shares by chance.
        least = _LIKELY_EVIDENCE + (log(len(self._hunks)) / 2 if rests_on_words else 0)
        rival = max((each.evidence for each in rivals), default=0)
        return lead.margin > 0 and lead.evidence >= max(least, lead.margin * rival)

    def _ranked(self, seen: Symptoms) -> list[Lead]:
        """Every hunk, best first."""
        return sorted((self._lead(hunk, seen) for hunk in self._hunks), key=lambda lead: -lead.score)

    def _lead(self, hunk: Hunk, seen: Symptoms) -> Lead:
        share = reach(hunk, seen, self.edits.root_agent)
        worded = self._words.between(hunk, seen)
        clues = [Clue(worded.score * share, worded.why, worded.specific and share > 0.5)]
        # What holds for a whole field says less of any one hunk, the more it has.
        crowd = sqrt(max(self._crowds[_place(hunk)] / _A_CROWD, 1))
        for clue in by_structure(hunk, seen, self.edits.root_agent, is_sweeping=self._is_sweeping):
            weight = (1 if clue.specific else 1 / crowd) * (0.5 if hunk.only_rewords else 1)
            clues.append(Clue(clue.score * weight, clue.why, clue.specific and not hunk.only_rewords))
        clues += by_variable(hunk, seen, self.edits.after.parts)
        if len(self._hunks) <= _FEW_HUNKS and share > 0.5 and not hunk.only_rewords:
            clues.append(Clue(Strength.WEAK, "Little else changed."))
        score, general = (
            sum(clue.score for clue in clues),
            sum(clue.score for clue in clues[1:] if not clue.specific and clue.score <= Strength.FAIR),
        )
        best = max(clues, key=lambda clue: (clue.specific, clue.score))
        by_structure_too = any(clue.specific for clue in clues[1:])
        margin = _MARGIN_OF_STRUCTURE if by_structure_too else _MARGIN_OF_WORDS if best.specific else 0
        return Lead(hunk, score, score - general / 2, best.why, margin)


def _is_code_that_ran(lead: Lead) -> bool:
    return lead.hunk.form is Form.CODE and not lead.hunk.only_rewords and lead.score >= Strength.WEAK


def _text(lead: Lead) -> tuple[str, str]:
    return lead.hunk.removed, lead.hunk.added


def _place(hunk: Hunk) -> tuple[object, str]:
    return hunk.within, "callbacks" if hunk.top_field.endswith("Callbacks") else hunk.top_field
