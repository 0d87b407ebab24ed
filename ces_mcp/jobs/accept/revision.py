"""A golden with what the agent did in place of the steps that failed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits
from ces_mcp.analysis.edits.deltas import aligned
from ces_mcp.domain.definitions.naming import portable
from ces_mcp.domain.directives import Directive
from ces_mcp.domain.index import AppIndex, Component
from ces_mcp.domain.results.acts import UNNAMED_ROLES
from ces_mcp.domain.results.result import Act, Action, Check, StepAddress, Turn
from ces_mcp.domain.values import ABSENT, Difference, blamed, canonical, differences
from ces_mcp.models import ces
from ces_mcp.models.base import Json

_TOOL_KEYS = ("tool", "toolsetTool")


def revised(
    golden: Json, turns: Sequence[Turn], stale: Sequence[tuple[Turn, Check]], index: AppIndex
) -> Json:
    """`turns` are the golden's replay. Whatever is newly referred to gets its full name."""
    revision = _Revision(deepcopy(golden), turns, index)
    for turn, check in sorted(stale, key=lambda each: each[0].checks.index(each[1])):
        if check.action is not Action.REPLY:
            revision.accept(turn, check)
    for turn in turns:
        if replies := [check for own, check in stale if own is turn and check.action is Action.REPLY]:
            has_passed = not turn.is_dissimilar and all(each.expected and not each.failed for each in replies)
            revision.accept_replies(
                turn, [check for check in replies if check.expected], has_passed=has_passed
            )
    return revision.finish()


def step_edits(old: Json, new: Json, index: AppIndex) -> list[DefinitionEdit]:
    """How the turns of one golden differ from those of another."""
    before, after = (
        portable(ces.Evaluation, {"golden": {"turns": each.get("turns")}}, index) for each in (old, new)
    )
    return definition_edits(before, after)


class _Revision:
    """The edits to one golden. Steps are added and removed only by `finish`, so addresses hold until then."""

    def __init__(self, golden: Json, turns: Sequence[Turn], index: AppIndex) -> None:
        self._golden, self._turns, self._index = golden, turns, index
        self._removed: set[StepAddress] = set()
        self._added: defaultdict[StepAddress, list[Json]] = defaultdict(list)
        """The new steps, by the address of the step that they go before."""

    def finish(self) -> Json:
        for number, turn in enumerate(self._golden["turns"]):
            steps = []
            for position, step in enumerate([*turn["steps"], None]):
                address = StepAddress(number, position)
                steps += self._added[address] + ([step] if step and address not in self._removed else [])
            turn["steps"] = steps
        return self._golden

    def accept(self, turn: Turn, check: Check) -> None:
        address, made = check.address, check.observed
        if not address:
            if made and check.action is Action.TRANSFER:
                self._add(turn, check, {"agentTransfer": self._target(made)})
            elif made:
                self._add_call(turn, check, {"toolCall": self._call(made)})
        elif check.action is Action.TOOL_CALL:
            self._accept_call(check, address)
        elif check.action is Action.VARIABLES:
            variables = self._expectation(address)["updatedVariables"]
            _take(variables, blamed(variables, turn.variables))
            if not variables:
                self._removed.add(address)
        elif not made:
            self._removed.add(address)
        elif check.action is Action.TRANSFER:
            self._expectation(address)["agentTransfer"] = self._target(made)
        else:
            response = self._expectation(address)["toolResponse"].get("response", {})
            _take(response, blamed(response, made.values))

    def _accept_call(self, check: Check, address: StepAddress) -> None:
        expectation, made = self._expectation(address), check.observed
        args = expectation["toolCall"].get("args", {})
        if made and check.expected and made.subject.is_same(check.expected.subject):
            _take(args, blamed(args, made.values))
            return
        responses = self._responses_to(address)
        self._removed.update(responses)
        if made:
            expectation["toolCall"] = self._call(made)
            return
        self._removed.add(address)
        if check.stray:
            number, stray = check.stray
            # No judge saw this call's arguments, and those of a traced one are not known.
            if stray.observed and not stray.traced:
                _take(args, [each for each in differences(args, stray.observed.values or {}) if each.certain])
            self._add_call(self._turns[number - 1], stray, expectation, *map(self._expectation, responses))

    def _responses_to(self, address: StepAddress) -> list[StepAddress]:
        """Finds the expected responses that make no sense without this call."""
        call = self._expectation(address)["toolCall"]
        others = (
            StepAddress(address.turn, n) for n in range(len(self._steps(address.turn))) if n != address.step
        )
        uses = [
            (other, key, use)
            for other in others
            for key, use in self._expectation(other).items()
            if key in ("toolCall", "toolResponse") and all(use.get(k) == call.get(k) for k in _TOOL_KEYS)
        ]
        is_last = not any(key == "toolCall" and other not in self._removed for other, key, _ in uses)
        return [
            other
            for other, key, use in uses
            if key == "toolResponse" and other not in self._removed
            if is_last or use.get("id", ABSENT) == call.get("id")
        ]

    def accept_replies(self, turn: Turn, unmet: list[Check], *, has_passed: bool) -> None:
        """Google pairs a filler with the expected reply, so the replies are paired anew, from the last.

        In a turn that passed only figures are at issue, so a filler is not made an expectation.
        """
        free = (c for c in turn.checks if c in unmet or not (c.expected or c.outcome in ("PASS", "SKIPPED")))
        said = {c.observed.text: c.observed for c in free if c.action is Action.REPLY and c.observed}
        replies = [reply for reply in said.values() if reply.text]
        if has_passed:
            fillers = _fillers(turn)
            replies = [reply for reply in replies if reply.text not in fillers] or replies
        if turn.said and not replies:
            replies = [Act(text=turn.said, speaker=turn.speaker)]
        addresses = sorted((check.address for check in unmet if check.address), reverse=True)
        expected = {check.address: check.expected.text for check in unmet if check.expected}
        replies.reverse()
        following = self._end(turn)
        for i, j in aligned(
            [expected[each] for each in addresses], [each.text for each in replies], str, type
        ):
            if i is not None and j is not None:
                following = addresses[i]
                _reword(self._expectation(following)["agentResponse"], replies[j])
            elif i is not None:
                self._removed.add(addresses[i])
            elif j is not None:
                message = {"role": replies[j].speaker or "agent", "chunks": [{"text": replies[j].text}]}
                self._added[following].insert(0, {"expectation": {"agentResponse": message}})

    def _add_call(self, turn: Turn, check: Check, *expectations: Json) -> None:
        self._removed.update(each.address for each, _ in turn.failed(Action.NO_TOOL_CALLS) if each.address)
        self._add(turn, check, *expectations)

    def _add(self, turn: Turn, check: Check, *expectations: Json) -> None:
        """Checks are in the order of events, so the new step goes before that of whatever happened next."""
        place = turn.checks.index(check)
        earlier, later = turn.checks[:place], turn.checks[place:]
        following = next((each.address for each in later if each.address and each.observed), self._end(turn))
        # cxas-scrapi lists a turn's replies before its calls, and calls must keep their own order.
        for each in earlier:
            if each.address and each.observed and each.action in (Action.TOOL_CALL, Action.TOOL_RESPONSE):
                following = max(following, each.address._replace(step=each.address.step + 1))
        self._added[following] += [{"expectation": expectation} for expectation in expectations]

    def _call(self, made: Act) -> Json:
        return self._tool(made.subject) | ({"args": canonical(made.values)} if made.values else {})

    def _tool(self, tool: Component) -> Json:
        match tool.path.split("/"):
            case ["tools", id_]:
                return {"tool": self._index.name(names.TOOL, id_)}
            case ["toolsets", toolset, "tools", id_]:
                return {"toolsetTool": {"toolset": self._index.name(names.TOOLSET, toolset), "toolId": id_}}
        return self._index.find_tool(tool.label)

    def _target(self, made: Act) -> Json:
        path, label = made.subject.path, made.subject.label
        return {"targetAgent": f"{self._index.app}/{path}" if path else self._index.find(names.AGENT, label)}

    def _steps(self, turn: int) -> list[Json]:
        steps: list[Json] = self._golden["turns"][turn]["steps"]
        return steps

    def _expectation(self, address: StepAddress) -> Json:
        expectation: Json = self._steps(address.turn)[address.step].get("expectation", {})
        return expectation

    def _end(self, turn: Turn) -> StepAddress:
        return StepAddress(turn.number - 1, len(self._steps(turn.number - 1)))


def _fillers(turn: Turn) -> set[str]:
    """What the agent said before a tool call and with no figure, if it made more replies than were expected."""
    last_call = max(
        (n for n, c in enumerate(turn.checks) if c.action is Action.TOOL_CALL and c.observed), default=0
    )
    earlier = (c.observed.text for c in turn.checks[:last_call] if c.action is Action.REPLY and c.observed)
    has_more = len(turn.observed(Action.REPLY)) > len(list(turn.expecting(Action.REPLY)))
    return {text for text in earlier if has_more and not any(map(str.isdigit, text))}


def _take(expected: Any, found: Iterable[Difference]) -> None:
    """Puts each observed value in its place. A value that was matched by its meaning stays so."""
    for (*parents, last), wanted, observed, _ in found:
        holder = reduce(getitem, parents, expected)
        if observed is ABSENT:
            del holder[last]
        elif (directive := Directive.of(wanted)) and directive.type == "semantic":
            holder[last] = wanted | dict.fromkeys(("$matchValue", "$originalValue"), observed)
        else:
            holder[last] = canonical(observed)


def _reword(message: Json, reply: Act) -> None:
    others = [chunk for chunk in message.get("chunks", ()) if not chunk.keys() & {"text", "transcript"}]
    message["chunks"] = [{"text": reply.text}, *others]
    if reply.speaker and message.get("role", "").casefold() not in UNNAMED_ROLES:
        message["role"] = reply.speaker
