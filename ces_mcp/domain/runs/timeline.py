"""Runs in the order of the app's states, and what they show of one test."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from ces_mcp.domain.runs.run import AppState, Run, Tally

Status = Literal["broken", "flaky", "no_data", "stable"]


class EditTimes(NamedTuple):
    """When the app was edited, oldest first."""

    times: Sequence[float] = ()
    known_from: float = float("inf")
    """Edits before this may be missing."""

    def may_lie_between(self, after: float, until: float) -> bool:
        return after < self.known_from or bisect_right(self.times, after) < bisect_right(self.times, until)


def with_states(runs: Sequence[Run], saved: Mapping[str, float], edits: EditTimes) -> list[Run]:
    """Gives one state to the runs between which the app was not edited. `saved` has the times of versions.

    Starting a run adds to the changelog, so two runs of an unchanged draft name different entries.
    """

    def moment(run: Run) -> float:
        return saved.get(run.version_id, run.own_state.since)

    states: dict[str, AppState] = {}
    state, last, has_version = AppState(), float("-inf"), False
    for run in sorted(runs, key=moment):
        own, is_version = AppState(moment(run), run.own_state.id), bool(run.version_id)
        # A version that cannot be read is dated by its first run, which says nothing of the draft at the time.
        if own.id in states or (is_version and run.version_id not in saved):
            states.setdefault(own.id, own)
            continue
        # Saving an unchanged app makes no new version, so two versions differ whatever the changelog shows.
        if not state.id or (is_version and has_version) or edits.may_lie_between(last, own.since):
            state, has_version = own, False
        states[own.id], last, has_version = state, own.since, has_version or is_version
    return [replace(run, shared_state=states[run.own_state.id]) for run in runs]


def by_setup(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs of each set-up, in the order of the app's states."""
    groups: list[list[Run]] = []
    # A run of both kinds of test says more of its set-up than a run of one, so those found the groups.
    for run in sorted(runs, key=lambda run: (all(run.setup.tool_call_behaviour), run.place), reverse=True):
        if own := next((group for group in groups if group[0].setup.matches(run.setup)), None):
            own.append(run)
        else:
            groups.append([run])
    return [sorted(group, key=lambda run: run.place) for group in groups]


def widest_first(groups: Sequence[Sequence[Run]]) -> list[Sequence[Run]]:
    """Orders the runs of each set-up. The one in which the most tests ran is the main one."""
    return sorted(
        groups, key=lambda own: (sum(len(run.tallies) for run in own), own[-1].app_state.since), reverse=True
    )


class Cell(NamedTuple):
    """One evaluation in one run."""

    position: int
    run: Run
    tally: Tally
    revision: object = None
    """The same in two cells only if the test is known to have been the same."""
    retried: Tally = Tally()
    """The part of `tally` that came from a gate's retries."""

    @property
    def first_attempt(self) -> Tally:
        return self.tally.minus(self.retried)

    @property
    def status(self) -> Status:
        return "stable" if not self.tally.failed else "flaky" if self.tally.passed else "broken"

    @property
    def conditions(self) -> tuple[object, ...]:
        """Where these are equal in one set-up, only chance or something outside the app can change a verdict."""
        return self.revision, self.run.app_state.id


def wavers(cells: Sequence[Cell]) -> bool:
    """Whether a test both passed and failed while nothing changed: within a run, or back and forth between runs.

    One turn alone is a break or a recovery, such as a backend's. The cells are of one set-up.
    """
    alike = defaultdict(list)
    for cell in cells:
        alike[cell.conditions].append(cell.status)
    return any(
        "flaky" in statuses or sum(one != other for one, other in pairwise(statuses)) > 1
        for statuses in alike.values()
    )
