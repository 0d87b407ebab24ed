"""cxas-scrapi's simulations, turned into scenarios with a milestone for each step."""

from collections.abc import Iterator
from typing import Any

from ces_mcp import names
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.definitions import EXPECTATIONS, Definition
from ces_mcp.sources.folder.documents import is_null
from ces_mcp.sources.folder.short_form import Item, Keys, ShortForm, values_of

MILESTONE_FIELDS = {
    "goal": "goal",
    "success_criteria": "successCriteria",
    "response_guide": "protocol",
    "max_turns": "maxTurnCount",
    "static_utterance": "staticUtterance",
}
_MAX_TURNS = 30
"""cxas-scrapi's default. Google's is 100."""
_EVENT, _KEYPAD = "event:", "dtmf:"
"""cxas-scrapi sends an utterance that begins so as an event, or as key presses."""
_NO_COUNTERPART = (
    "common_naturalness_metric",
    "naturalness_metric",
    "audio_expectations",
    "voice_config",
    "inject_variables",
)
_FILE = Keys(("evals", "common_session_parameters", "common_expectations", "common_naturalness_metric"))
_SIMULATION = Keys(
    (
        *("name", "tags", "session_parameters", "expectations", "steps", "max_turns"),
        *("audio_expectations", "voice_config", "naturalness_metric"),
    )
)
_STEP = Keys((*MILESTONE_FIELDS, "inject_variables"))


class SimulationReader(ShortForm):
    def definitions(self) -> Iterator[Definition]:
        top = self._document.value
        if isinstance(top, list):
            top, listed = {}, [Item((position,), each) for position, each in enumerate(top)]
        else:
            self._has_keys(top, (), _FILE)
            listed = self._items(top, (), "evals")
            if "evals" not in top:
                self._note((), "simulations must be listed under evals, or be the whole file.")
        shared = self._variables(top, (), "common_session_parameters")
        common = self._items(top, (), "common_expectations")
        for path, simulation in listed:
            if self._has_keys(simulation, path, _SIMULATION):
                yield from self._scenario(simulation, path, shared, common)

    def _scenario(
        self, given: Json, path: FieldPath, shared: dict[str, Item], common: list[Item]
    ) -> Iterator[Definition]:
        variables = shared | self._variables(given, path, "session_parameters")
        sentences = [_as_a_sentence(each) for each in common + self._items(given, path, "expectations")]
        expectations = self._custom_expectations(sentences)
        steps = [
            each for each in self._items(given, path, "steps") if self._has_keys(each.value, each.path, _STEP)
        ]
        if not steps:
            self._note((*path, "steps"), "required.")
        milestones = [_milestone(step) for _, step in steps]
        scenario = {
            "milestones": milestones,
            # Google does not say that its simulated user reads a milestone's protocol. It does read these.
            "userFacts": [
                {"name": f"How to behave in step {number}", "value": each["protocol"]}
                for number, each in enumerate(milestones, 1)
                if isinstance(each.get("protocol"), str)
            ],
            "maxTurns": given["max_turns"] if _is_given(given.get("max_turns")) else _MAX_TURNS,
            "variableOverrides": values_of(variables) or None,
            EXPECTATIONS: [each.value for each in expectations],
        }
        inner: dict[FieldPath, FieldPath] = {(): path, ("maxTurns",): (*path, "max_turns")}
        inner |= {("variableOverrides", name): each.path for name, each in variables.items()}
        inner |= {(EXPECTATIONS, position): each.path for position, each in enumerate(expectations)}
        for position, (where, _) in enumerate(steps):
            inner["milestones", position] = where
            inner |= {("milestones", position, ours): (*where, key) for key, ours in MILESTONE_FIELDS.items()}
        places: dict[FieldPath, FieldPath] = {(): path, ("displayName",): (*path, "name")}
        places |= {("scenario", *part): place for part, place in inner.items()}
        export = {"displayName": given.get("name"), "tags": self._tags(given, path), "scenario": scenario}
        yield from Definition(names.EVALUATION, self._document, "scrapi", places).read(export)

    def _has_keys(self, value: Any, path: FieldPath, keys: Keys) -> bool:
        if not super()._has_keys(value, path, keys):
            return False
        for key in _NO_COUNTERPART:
            if key in keys.known and _is_given(value.get(key)):
                self._note(
                    (*path, key), "Google's scenarios have no counterpart, so it is left out.", "warning"
                )
        if str(value.get("static_utterance")).startswith(_KEYPAD):
            message = "Google's scenarios have no counterpart to key presses, so this is sent as text."
            self._note((*path, "static_utterance"), message, "warning")
        return True


def _milestone(step: Json) -> Json:
    milestone = {ours: step[key] for key, ours in MILESTONE_FIELDS.items() if _is_given(step.get(key))}
    said = str(milestone.get("staticUtterance", ""))
    if said.startswith(_EVENT):
        milestone["event"] = {"event": milestone.pop("staticUtterance").removeprefix(_EVENT).strip()}
    # Google wants a goal of every milestone.
    if said:
        milestone.setdefault("goal", f"Say: {said}")
    return milestone


def _as_a_sentence(item: Item) -> Item:
    """cxas-scrapi also takes the sentence under a key, with a title beside it."""
    is_keyed = isinstance(item.value, dict) and "expectation" in item.value
    return Item((*item.path, "expectation"), item.value["expectation"]) if is_keyed else item


def _is_given(value: Any) -> bool:
    """To cxas-scrapi, a limit of 0 turns is no limit."""
    return not is_null(value) and value not in ("", "0", 0, [], {})
