"""What the seed decides about a case. It is the same in every delivery."""

from dataclasses import dataclass
from random import Random

from ces_mcp.models.base import Json
from scripts.bench.attribution.cases import Case, Save, edited, edits_in, load_app


@dataclass(frozen=True)
class Plan:
    case: Case
    app: Json
    seed: str
    suite: list[str]
    earlier: Save
    """A harmless edit before both runs."""
    later: Save
    """And one after both."""
    others: list[Save]
    """The saves that go out with the cause."""

    @property
    def saves(self) -> list[Save]:
        return [*self.case.cause, *self.others]

    @property
    def guilty(self) -> list[Json]:
        return [edit for edit in edits_in(self.case.cause) if "innocent" not in edit]

    @property
    def innocent(self) -> list[Json]:
        return [edit for edit in edits_in(self.saves) if edit not in self.guilty]

    def draft(self, saves: list[Save]) -> Json:
        """The app that passed, with these saves."""
        return edited(self.app, [self.earlier, *saves])


def plan_of(case: Case, number: int) -> Plan:
    app, seed = load_app(case.app), f"{number} {case.app} {case.kind} {case.name}"
    random = Random(seed)
    spare = [label for label in app["evaluations"] if label not in (*case.fails, *case.omits)]
    suite = [*case.fails, *random.sample(spare, min(case.passing, len(spare)))]
    random.shuffle(suite)
    earlier, later, *harmless = _harmless(case, app, random)
    overhaul = app["overhaul"] if case.large else []
    return Plan(case, app, seed, suite, earlier, later, [*case.decoys, *harmless, *overhaul])


def _harmless(case: Case, app: Json, random: Random) -> list[Json]:
    """The last two are to the instruction of the agent that fails, so that being edited proves nothing."""
    script = app["evaluations"][case.evaluation]
    [root] = [settings["rootAgent"] for settings in app["app"].values()]
    agent = script.get("start") or script["turns"][0].get("transfer", root)
    pool = [edit for edit in app["harmless"] if _fits(edit, case, app)]
    near = random.sample([edit for edit in pool if edit["at"] == agent], 2)
    others = [edit for edit in pool if edit not in near]
    count = len(others) if case.large else random.randint(*app.get("harmless_edits", (3, 5)))
    return random.sample(others, count) + near


def _fits(edit: Json, case: Case, app: Json) -> bool:
    """It must apply before or after the case's own edits, and leave swapped callbacks alone."""
    own = edits_in([*case.cause, *case.decoys, *case.undone])
    if any("swap" in other and edit["at"].startswith(other["at"]) for other in own):
        return False
    if all(other["at"] != edit["at"] for other in own):
        return True
    try:
        edited(app, [edit, *own])
        edited(app, [*own, edit])
    except ValueError:
        return False
    return True
