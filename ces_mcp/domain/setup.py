"""How a run was made: what two runs must share to be compared."""

from collections.abc import Collection
from typing import NamedTuple

from ces_mcp.domain.judges import specified
from ces_mcp.models import ces
from ces_mcp.models.base import Json

REAL, FAKE = "REAL", "FAKE"
KINDS = ("GOLDEN", "SCENARIO")


class Setup(NamedTuple):
    replay_method: str = "STABLE"
    channel: str = "TEXT"
    tool_call_behaviour: str = REAL
    """REAL, FAKE or, where the app's defaults for goldens and scenarios differ, words that say so."""
    set_of_personas: str = "none"

    @property
    def is_voice(self) -> bool:
        return self.channel == "AUDIO"

    def given(self, config: Json) -> "Setup":
        """With what the `config` of a request names in place of its own."""
        return self._replace(
            channel=config.get("evaluationChannel", self.channel),
            tool_call_behaviour=config.get("toolCallBehaviour", self.tool_call_behaviour),
        )

    def __str__(self) -> str:
        """Such as "audio, fake tools, stable replay"."""
        tools, _, where = self.tool_call_behaviour.lower().partition(" ")
        parts = [
            self.channel.lower(),
            f"{tools} tools {where}".strip(),
            f"{self.replay_method.lower()} replay",
        ]
        if self.set_of_personas != Setup().set_of_personas:
            parts.append(f"as {self.set_of_personas}")
        return ", ".join(parts)


def default_tool_calls(settings: ces.EvaluationSettings | None, kinds: Collection[str]) -> str:
    """What an app with these settings gives to a run of goldens, scenarios or both that names no tool behaviour."""
    settings = settings or ces.EvaluationSettings()
    given = settings.golden_evaluation_tool_call_behaviour, settings.scenario_evaluation_tool_call_behaviour
    faked = [kind for kind, own in zip(KINDS, given, strict=True) if kind in kinds and specified(own) == FAKE]
    if len(faked) == len(kinds):
        return FAKE
    return f"{FAKE} in {faked[0].lower()}s" if faked else REAL
