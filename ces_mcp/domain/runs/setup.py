"""How a run was made: what two runs must share to be compared."""

from collections.abc import Iterable
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.domain.judges import specified
from ces_mcp.models import ces
from ces_mcp.models.base import Json

REAL, FAKE = "REAL", "FAKE"
TOOL_CALLS = "toolCallBehaviour"
"""The key of a request's `config`. It holds for both kinds of test, where an app has a default for each."""


class Tools(NamedTuple):
    """REAL or FAKE for each kind of test; empty for a kind that the run does not hold."""

    goldens: str = REAL
    scenarios: str = REAL

    @classmethod
    def by_default(cls, settings: ces.EvaluationSettings | None) -> "Tools":
        own = settings or ces.EvaluationSettings()
        given = own.golden_evaluation_tool_call_behaviour, own.scenario_evaluation_tool_call_behaviour
        return cls._make(specified(each) or REAL for each in given)

    @classmethod
    def all(cls, behaviour: str) -> "Tools":
        return cls(behaviour, behaviour)

    def taken_from(self, others: "Tools") -> "Tools":
        """The others' behaviours, for the kinds that these cover."""
        return Tools._make(own and theirs for own, theirs in zip(self, others, strict=True))

    def of(self, is_scenario: bool) -> str:
        return self.scenarios if is_scenario else self.goldens

    def agree_with(self, others: "Tools") -> bool:
        return self.taken_from(others) == others.taken_from(self)

    def __str__(self) -> str:
        if REAL in self and FAKE in self:
            return f"{self.goldens} for goldens and {self.scenarios} for scenarios"
        return self.goldens or self.scenarios


class Setup(NamedTuple):
    replay_method: str = "STABLE"
    channel: str = "TEXT"
    tool_call_behaviour: Tools = Tools()
    set_of_personas: str = "none"

    @property
    def is_voice(self) -> bool:
        return self.channel == "AUDIO"

    @property
    def has_fakes(self) -> bool:
        return FAKE in self.tool_call_behaviour

    def with_tools(self, tools: Tools) -> "Setup":
        return self._replace(tool_call_behaviour=self.tool_call_behaviour.taken_from(tools))

    def given(self, config: Json) -> "Setup":
        """With what the `config` of a request names in place of its own."""
        setup = self._replace(channel=config.get("evaluationChannel", self.channel))
        return setup.with_tools(Tools.all(config[TOOL_CALLS])) if TOOL_CALLS in config else setup

    def requested(self, request: Json) -> "Setup":
        """With the `config` and the personas of a request in place of its own."""
        personas = (each["persona"] for each in request.get("personaRunConfigs") or ())
        setup = self.given(request.get("config") or {})
        return setup._replace(set_of_personas=set_of(personas) or self.set_of_personas)

    def answers(self, request: Json) -> bool:
        return self.requested(request).matches(self)

    def filled_from(self, other: "Setup") -> "Setup":
        """With the other's tools for a kind of test that this one does not cover."""
        pairs = zip(self.tool_call_behaviour, other.tool_call_behaviour, strict=True)
        return self._replace(tool_call_behaviour=Tools._make(own or theirs for own, theirs in pairs))

    def differences(self, other: "Setup") -> list[str]:
        """The names of the fields. Tools differ only in a kind of test that both runs hold."""
        if self.tool_call_behaviour.agree_with(other.tool_call_behaviour):
            other = other._replace(tool_call_behaviour=self.tool_call_behaviour)
        return [name for name, ours, theirs in zip(self._fields, self, other, strict=True) if ours != theirs]

    def matches(self, other: "Setup") -> bool:
        return self == other or not self.differences(other)

    def __str__(self) -> str:
        """Such as "audio, fake tools, stable replay"."""
        behaviour, *rest = str(self.tool_call_behaviour).split()
        how = f"{self.channel}, {' '.join([behaviour, 'tools', *rest])}, {self.replay_method} replay".lower()
        return how if self.set_of_personas == Setup().set_of_personas else f"{how}, as {self.set_of_personas}"


def set_of(personas: Iterable[str]) -> str:
    return ", ".join(sorted(map(names.id_of, personas)))
