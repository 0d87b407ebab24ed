"""Signs that a recorded conversation went badly. Each function finds one kind, and no rule knows a language."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ces_mcp.domain.results.conversation import TracedTurn
from ces_mcp.domain.results.result import Action
from ces_mcp.domain.results.tool_errors import error_in
from ces_mcp.domain.values import is_set
from ces_mcp.jobs.conversations.utterances import Utterance, gist
from ces_mcp.wording import as_text

SLOW_SECONDS, SLOW_SECONDS_BY_VOICE = 10, 5
REPEAT_WITHIN = 3
"""How many of the user's earlier sentences a sentence is compared with."""
# Sizes in letters. "Yes, sure" has 7, "Where is my order" 14, and "Yes, that is correct, thank you" 24.
SHORT, SHORTEST_OPENING, LONG, LONG_FOR_AN_ANSWER = 8, 12, 20, 36


class Sign(NamedTuple):
    turn: int
    excerpt: str
    subject: str = ""
    likeness: str = ""
    """With the kind and the subject, what conversations that fail alike share."""
    began: int = 0
    """The turn on which the agent went wrong, if that was earlier."""


Turns = Sequence[TracedTurn]
Finder = Callable[[Turns], Iterator[Sign]]
FINDERS: dict[str, Finder] = {}
WEIGHTS: dict[str, int] = {}
"""How much each kind adds to a conversation's rank."""


def signal(weight: int) -> Callable[[Finder], None]:
    def register(find: Finder) -> None:
        FINDERS[find.__name__], WEIGHTS[find.__name__] = find, weight

    return register


def signs_in(turns: Turns) -> list[tuple[str, Sign]]:
    """Returns each with its kind, in the order of the turns."""
    found = [(kind, sign) for kind, find in FINDERS.items() for sign in find(turns)]
    return sorted(found, key=lambda each: each[1].turn)


@signal(weight=8)
def tool_error(turns: Turns) -> Iterator[Sign]:
    for turn in turns:
        given = [value for call in turn.observed(Action.TOOL_CALL) for value in (call.values or {}).values()]
        for response in turn.observed(Action.TOOL_RESPONSE):
            if error := error_in(response.values):
                yield Sign(turn.number, error, response.subject.label, gist(error, without=given))


@signal(weight=7)
def fallback(turns: Turns) -> Iterator[Sign]:
    for turn in turns:
        if turn.fallback:
            yield Sign(turn.number, turn.fallback, likeness=gist(turn.fallback))


@signal(weight=5)
def escalated(turns: Turns) -> Iterator[Sign]:
    for turn in turns:
        for call in turn.observed(Action.TOOL_CALL):
            arguments = call.values or {}
            if "end_session" in call.subject.spellings and is_set(arguments.get("session_escalated")):
                yield Sign(turn.number, as_text(arguments.get("reason") or turn.user), turn.speaker)


@signal(weight=4)
def user_repeats(turns: Turns) -> Iterator[Sign]:
    spoken = [turn for turn in turns if Utterance.of(turn.user).size >= SHORT]
    for place, turn in enumerate(spoken):
        words, recent = Utterance.of(turn.user), spoken[max(place - REPEAT_WITHIN, 0) : place]
        same = [earlier for earlier in recent if words.repeats(Utterance.of(earlier.user))]
        is_insistent = len(same) > 1 and _is_insistent(turns, [*same, turn], spoken[: spoken.index(same[0])])
        for earlier in same:
            if is_insistent or _is_a_request(turns, earlier, turn, is_first=earlier is spoken[0]):
                yield Sign(turn.number, turn.user, likeness=gist(earlier.said), began=earlier.number)
                break


def _is_insistent(turns: Turns, thrice: Turns, before: Turns) -> bool:
    """Words said a third time, with nothing done, are a request even if they are few.

    Once something else has been requested, they are taken for a confirmation if they always follow a question.
    """
    if any(map(_got_something_done, thrice[:-1])):
        return False
    confirms = any(map(_could_open, before)) and all(_follows_a_question(turns, each) for each in thrice)
    return not before or (_could_open(thrice[0]) and not confirms)


def _could_open(turn: TracedTurn) -> bool:
    return Utterance.of(turn.user).size >= SHORTEST_OPENING


def _follows_a_question(turns: Turns, turn: TracedTurn) -> bool:
    return Utterance.of(turns[turn.number - 2].said).is_question


def _is_a_request(turns: Turns, earlier: TracedTurn, later: TracedTurn, *, is_first: bool) -> bool:
    """Tells words that went unheard from an answer, such as "Yes, please", that fits many questions."""
    words, reply = Utterance.of(earlier.user), Utterance.of(earlier.said)
    if words.is_question:
        return True
    if _got_something_done(earlier):
        return False
    if reply.size >= SHORT and reply.repeats(Utterance.of(later.said)):
        return True
    if is_first:
        return _could_open(earlier)
    are_answers = all(_follows_a_question(turns, turn) for turn in (earlier, later))
    return words.size >= (LONG_FOR_AN_ANSWER if are_answers else LONG)


@signal(weight=3)
def guardrail(turns: Turns) -> Iterator[Sign]:
    for turn in turns:
        # The user's words are left out: they may be just what the guardrail is there to stop.
        for name, reason in turn.interventions:
            yield Sign(turn.number, reason or turn.said, name)


@signal(weight=2)
def agent_repeats(turns: Turns) -> Iterator[Sign]:
    for earlier, turn in pairwise(turns):
        reply = Utterance.of(turn.said)
        is_same = reply.is_same(Utterance.of(earlier.said))
        # After a silence or an interruption, saying it again is the right thing to do.
        is_prompted = bool(turn.platform) and not turn.user
        if is_same and reply.size >= SHORT and not (is_prompted or _got_something_done(turn)):
            yield Sign(turn.number, turn.said, likeness=gist(turn.said))


@signal(weight=1)
def slow_turn(turns: Turns) -> Iterator[Sign]:
    for turn in turns:
        if (turn.seconds or 0) >= (SLOW_SECONDS_BY_VOICE if turn.by_voice else SLOW_SECONDS):
            waited = f"The user waited {turn.seconds:.1f} s"
            if turn.slowest:
                yield Sign(
                    turn.number, f"{waited}, {turn.slowest.seconds:.1f} s of it here.", turn.slowest.label
                )
            else:
                yield Sign(turn.number, f"{waited}.")


def _got_something_done(turn: TracedTurn) -> bool:
    responses = turn.observed(Action.TOOL_RESPONSE)
    return bool(turn.observed(Action.TRANSFER)) or any(not error_in(each.values) for each in responses)
