"""From a failure to the edits that may lie behind it: by structure first, then by rare words that they share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from math import sqrt
from typing import NamedTuple

from ces_mcp.analysis.edits.hunks import AppEdit, Hunk
from ces_mcp.analysis.edits.symptoms import Symptoms
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.analysis.terms import Rarity, phrases, terms

MAX_SUSPECTS = 3
# A lead below this score is not shown. `likely` needs specific evidence, this score, and this margin over the next.
_LEAST_SCORE, _LIKELY_SCORE, _LIKELY_MARGIN = 1.0, 3.0, 1.5
# An edit that touches everything is a strong lead when this share of the evaluations regressed, and this many.
_NEARLY_ALL, _FEWEST_FOR_ALL = 0.7, 4

_TRANSFERS = (Cause.MISSING_TRANSFER, Cause.WRONG_TRANSFER, Cause.UNEXPECTED_TRANSFER)
_CHOICE_OF_TOOL = (
    Cause.WRONG_TOOL,
    Cause.MISSING_TOOL_CALL,
    Cause.UNEXPECTED_TOOL_CALL,
    Cause.TOOL_CALLED_ON_OTHER_TURN,
)
_MEMBER_FIELDS = ("tools", "toolsets", "childAgents")
_APP_WIDE_FIELDS = ("modelSettings", "globalInstruction", "evaluationMetricsThresholds", "rootAgent")


class Strength(float, Enum):
    SLIGHT = 0.9
    WEAK = 1
    FAIR = 2
    STRONG = 8


class Clue(NamedTuple):
    score: float
    why: str
    specific: bool = False


class Lead(NamedTuple):
    edit: AppEdit
    hunk: Hunk
    score: float
    why: str
    specific: bool
    likely: bool = False


class Ranking:
    """Ranks one set of edits for any number of failures."""

    def __init__(
        self, edits: Sequence[AppEdit], texts: Iterable[str] = (), regressed_share: float = 0
    ) -> None:
        """`texts` are what users say in the app's tests. A word that many of them share says little."""
        self._edits = edits
        self._sweeping = regressed_share >= _NEARLY_ALL
        self._rarity = Rarity([*texts, *(text for edit in edits for text in edit.texts)] if edits else ())
        self.leads = cache(self._leads)

    @classmethod
    def within(cls, results: RunResults, edits: Sequence[AppEdit], regressed: int, held: int) -> "Ranking":
        """Ranks for a run in which `regressed` evaluations began to fail, and `held` went on passing."""
        evaluations = (results.context.evaluations or {}).values()
        lines = (turn.user for evaluation in evaluations for turn in evaluation.turns)
        return cls(edits, lines, regressed / (regressed + held) if regressed >= _FEWEST_FOR_ALL else 0)

    def _leads(self, seen: Symptoms) -> list[Lead]:
        """The best hunk of each suspect edit, best first. Of equals, the newest comes first."""
        best = (
            max((self._lead(edit, hunk, seen) for hunk in edit.lasting), key=_best_and_shortest)
            for edit in reversed(self._edits)
            if edit.lasting
        )
        leads = sorted((lead for lead in best if lead.score >= _LEAST_SCORE), key=lambda lead: -lead.score)
        if leads and leads[0].specific:
            rival = leads[1].score if len(leads) > 1 else 0
            leads[0] = leads[0]._replace(likely=leads[0].score >= max(_LIKELY_SCORE, rival * _LIKELY_MARGIN))
        return leads[:MAX_SUSPECTS]

    def _lead(self, edit: AppEdit, hunk: Hunk, seen: Symptoms) -> Lead:
        reach = _reach(edit, hunk, seen)
        worded = self._shared_words(hunk, seen)
        clues = [worded._replace(score=worded.score * reach, specific=worded.specific and reach > 0.5)]
        clues += () if _is_inert(edit, hunk) else _structure(edit, hunk, seen)
        if hunk.top_field in _APP_WIDE_FIELDS and reach > 0.5 and hunk.top_field != "globalInstruction":
            clues.append(
                Clue(
                    Strength.STRONG, "It affects every turn, and nearly everything regressed.", specific=True
                )
                if self._sweeping
                else Clue(Strength.WEAK, "It affects every turn.")
            )
        best = max(clues, key=lambda clue: (clue.specific, clue.score))
        return Lead(edit, hunk, sum(clue.score for clue in clues), best.why, best.specific)

    def _shared_words(self, hunk: Hunk, seen: Symptoms) -> Clue:
        """Removed text speaks for what was expected, and added text for what was observed."""
        old, new = terms(hunk.removed), terms(hunk.added)
        removed, added = old.keys() - new.keys(), new.keys() - old.keys()
        pointed = (removed & seen.lost) | (added & seen.gained)
        changed = ((removed | added) & seen.topic) - pointed
        kept = old.keys() & new.keys() & seen.topic
        nearby = (terms(hunk.around).keys() & seen.topic) - old.keys() - new.keys()
        weights = ((pointed, 2), (changed, 1.1), (kept, 0.4 if hunk.only_rewords else 0.9), (nearby, 0.2))
        # A long hunk shares some words with anything.
        dilution = sqrt(max(len(old.keys() | new.keys()) / 15, 1))
        score = sum(weight * self._rarity.of(shared) for shared, weight in weights) / dilution
        both = f"{hunk.removed} {hunk.added}"
        named = [name for side in (seen.wanted, seen.unwanted) if (name := _named_in(both, side))]
        telling = [*sorted(pointed, key=self._rarest), *sorted(changed | kept, key=self._rarest)]
        words = list(dict.fromkeys((old | new)[term] for term in telling))
        if echoes := (phrases(hunk.added) - phrases(hunk.removed)) & seen.echoes:
            return Clue(score + Strength.FAIR, f"The reply echoes it: {min(echoes)!r}.", specific=True)
        if named:
            others = set(telling) - terms(" ".join(named)).keys()
            specific = len(others) + len(named) > 2
            return Clue(score + 1.5 * len(named), f"It names {' and '.join(named)}.", specific)
        why = f"Shared words: {', '.join(words[:3])}." if words else "It is near related text."
        return Clue(score, why, specific=bool(pointed) and len(words) > 1)

    def _rarest(self, term: str) -> tuple[float, str]:
        return -self._rarity.of([term]), term


def _best_and_shortest(lead: Lead) -> tuple[float, int]:
    """A Python tool's description and its docstring change together, and the description reads better."""
    return lead.score, -len(lead.hunk.removed + lead.hunk.added)


def _reach(edit: AppEdit, hunk: Hunk, seen: Symptoms) -> float:
    """How far the edited resource can have acted on the failing turn, from 0 to 1."""
    if _is_inert(edit, hunk):
        return 0.2
    if _is_subject(edit, seen):
        return 1
    match edit.entry.collection:
        case "agents" if hunk.top_field == "description":
            return 0.5
        case "agents":
            return 1 if edit.references & seen.agent else 0.3 if seen.agent else 0.9
        case "tools" | "toolsets":
            return (
                1 if any(edit.references.intersection(s.component.references) for s in seen.stages) else 0.5
            )
    return 0.9


def _is_inert(edit: AppEdit, hunk: Hunk) -> bool:
    """A model reads the descriptions of tools and agents. Any other is for people."""
    is_a_remark = hunk.path[-1:] == ("description",) and (
        edit.entry.collection in ("guardrails", "") or hunk.top_field.endswith("Callbacks")
    )
    return is_a_remark or hunk.top_field in ("displayName", "loggingSettings", "metadata")


def _is_subject(edit: AppEdit, seen: Symptoms) -> bool:
    return bool(edit.references & (seen.wanted | seen.unwanted))


def _structure(edit: AppEdit, hunk: Hunk, seen: Symptoms) -> Iterator[Clue]:
    kind, field = edit.entry.collection, hunk.top_field
    had_the_turn = bool(edit.references & seen.agent) or not seen.agent
    own = Strength.STRONG if had_the_turn else Strength.WEAK
    if kind == "agents" and field in _MEMBER_FIELDS:
        if name := _member(hunk.removed, hunk, seen.unused):
            yield Clue(own + 1, f"{name} was taken from this agent.", had_the_turn)
        elif name := _member(hunk.added, hunk, seen.unwanted):
            yield Clue(own / 2, f"{name} was given to this agent.", had_the_turn)
        elif had_the_turn and not seen.wanted and terms(hunk.removed).keys() & seen.topic:
            yield Clue(Strength.FAIR, f"{hunk.removed} was taken from this agent.")
    elif field == "transferRules" and seen.cause in _TRANSFERS:
        if name := _named_in(f"{hunk.removed} {hunk.added} {hunk.around}", seen.wanted | seen.unwanted):
            yield Clue(own, f"A rule for transfers to {name} changed.", had_the_turn)
    elif _is_subject(edit, seen):
        yield _on_the_subject(edit, hunk, seen)
    elif kind == "guardrails" or field == "guardrails":
        label = edit.entry.label if kind == "guardrails" else hunk.added
        if any(stage.kind == "guardrail" and stage.name == label for stage in seen.stages):
            # Every guardrail is timed on every turn, whether or not it steps in.
            yield Clue(Strength.FAIR, "This guardrail ran in the failing conversation.")
    elif field.endswith("Callbacks") and had_the_turn:
        stage = field.removesuffix("Callbacks").casefold()
        if any(each.kind == "callback" and each.name.casefold().startswith(stage) for each in seen.stages):
            yield Clue(Strength.FAIR, "This callback ran in the failing conversation.")
        else:
            yield Clue(Strength.WEAK, "It changes a callback of the agent that had the turn.")
    elif field in ("instruction", "globalInstruction") and hunk.changes_a_rule and (had_the_turn or not kind):
        yield Clue(Strength.SLIGHT, "It changes a rule that applied to the failing turn.")


def _on_the_subject(edit: AppEdit, hunk: Hunk, seen: Symptoms) -> Clue:
    """The tool that failed, or an agent at either end of the transfer, was itself edited."""
    label = edit.entry.label
    if not hunk.path:
        deleted = edit.entry.new is None
        fits = bool(edit.references & (seen.wanted if deleted else seen.unwanted))
        return Clue(
            Strength.STRONG if fits else Strength.WEAK,
            f"{label} was {'deleted' if deleted else 'created'}.",
            fits,
        )
    if edit.entry.collection == "agents":
        # Other agents choose it by its description. Its instruction applies only once it has the conversation.
        routes = hunk.top_field == "description"
        return Clue(Strength.FAIR if routes else 0, f"The description of {label} steers transfers.")
    if argument := _named_in(f"{hunk.field} {hunk.around} {hunk.removed} {hunk.added}", seen.arguments):
        return Clue(Strength.STRONG / 2, f"It edits {argument}, the value that differs.", specific=True)
    if seen.cause in _CHOICE_OF_TOOL and hunk.changes_a_rule:
        return Clue(Strength.STRONG / 2, "It changes when to call the tool.", specific=True)
    return Clue(Strength.WEAK if hunk.only_rewords else Strength.FAIR, "It edits the failing tool.")


def _member(text: str, hunk: Hunk, references: frozenset[str]) -> str:
    """A toolset's tool is listed by its id alone, and shown as TOOLSET_ID."""
    if not text:
        return ""
    return _named_in(text, references) or next(
        (
            name
            for name in sorted(references)
            for id_ in re.findall(r"\w+", text)
            if hunk.top_field == "toolsets" and name.endswith(f"_{id_}")
        ),
        "",
    )


def _named_in(text: str, references: frozenset[str]) -> str:
    found = (
        name
        for name in references
        if name in text and re.search(rf"(?a)(?<!\w){re.escape(name)}(?!\w)", text)
    )
    return min(found, default="")
