"""What an import will do to each stored evaluation."""

import json
from collections import Counter
from typing import Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.values import canonical
from ces_mcp.errors import quoted
from ces_mcp.jobs.goldens.format import Golden
from ces_mcp.jobs.goldens.from_api import Loss, from_evaluation
from ces_mcp.models.base import Json, Report

ImportAction = Literal["create", "skip", "keep", "overwrite", "duplicate"]


class Planned(Report):
    display_name: str
    row: int
    action: ImportAction
    conflicts_with: list[str] = Field(default=[])
    """The ids of the stored evaluations with the same id or display name."""
    losses: list[Loss] = Field(default=[])
    """What an overwrite discards that CSV cannot hold."""

    @property
    def is_sent(self) -> bool:
        return self.action not in ("skip", "keep")


def plan_import(
    goldens: list[Golden], stored: list[Json], app: AppIndex, on_conflict: ImportAction
) -> list[Planned]:
    """Google does not say whether a conflict is the same id or the same display name, so either counts."""
    by_id = {names.id_of(item.get("name", "")): item for item in stored}
    titles = AppIndex(app.app, {names.EVALUATION: stored})
    plan = []
    for golden in goldens:
        candidates = dict.fromkeys([golden.id, *titles.named(names.EVALUATION, golden.display_name)])
        conflicts = [id_ for id_ in candidates if id_ and id_ in by_id]
        action = on_conflict if conflicts else "create"
        replaced = [from_evaluation(by_id[id_], app) for id_ in conflicts if action == "overwrite"]
        # To write back an untouched export could only lose what CSV cannot hold.
        if len(replaced) == 1 and replaced[0].golden and _is_unchanged(golden, replaced[0].golden):
            action, replaced = "keep", []
        plan.append(
            Planned(
                display_name=golden.display_name,
                row=golden.row,
                action=action,
                conflicts_with=conflicts,
                losses=[loss for conversion in replaced for loss in conversion.losses],
            )
        )
    return plan


def _is_unchanged(golden: Golden, stored: Golden) -> bool:
    """A file need not give the id. Nor need it give every group, since datasets keep their own members."""
    groups, held = (set(each.metadata.get("evaluation_groups", ())) for each in (golden, stored))
    return golden.id in ("", stored.id) and groups <= held and _content(golden) == _content(stored)


def _content(golden: Golden) -> str:
    """As JSON, because to Python true equals 1."""
    turns = [[[step.action, step.cells] for step in turn] for turn in golden.turns]
    about = [golden.display_name, golden.metadata.get("description"), golden.metadata.get("tags")]
    return json.dumps(canonical([about, turns]))


def ambiguities(plan: list[Planned]) -> list[str]:
    """Overwrites whose target is not one evaluation, and theirs alone."""
    overwrites = [item for item in plan if item.action == "overwrite"]
    claims = Counter(id_ for item in overwrites for id_ in item.conflicts_with)
    return [
        f"Row {item.row}, {quoted(item.display_name, 60)}, matches {' and '.join(item.conflicts_with)}."
        for item in overwrites
        if len(item.conflicts_with) > 1 or claims[item.conflicts_with[0]] > 1
    ]


def lossy(plan: list[Planned]) -> list[str]:
    return [
        f"{quoted(item.display_name, 60)}: {'; '.join(loss.what for loss in item.losses)}."
        for item in plan
        if item.losses
    ]
