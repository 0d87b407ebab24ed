"""The rules that tell a change from chance. `make bench` measures them at length, with the same simulation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.analysis.runs.chance import Shift, lowest_rate
from ces_mcp.domain.runs.run import Tally
from ces_mcp.wording import points
from scripts.bench import judgement


def shift(*words):
    """ "3x5/5>0/5" is three tests that went from 5/5 to 0/5."""
    pairs = []
    for word in words:
        count, _, move = word.rpartition("x")
        sides = [list(map(int, side.split("/"))) for side in move.split(">")]
        pairs += [tuple(Tally(passed, judged - passed) for passed, judged in sides)] * int(count or 1)
    return Shift.of(pairs)


@pytest.mark.parametrize(
    ("moves", "verdict"),
    [
        # With one repeat, these are where the exact sign test passes 5%.
        ("5x1/1>0/1 55x1/1>1/1", "UNCLEAR"),
        ("6x1/1>0/1 54x1/1>1/1", "WORSE"),
        ("3x1/1>0/1 11x0/1>1/1", "UNCLEAR"),
        ("2x1/1>0/1 10x0/1>1/1", "BETTER"),
        # The suite is given, so one test that surely broke is a sure fall, however small.
        ("5/5>0/5 999x5/5>5/5", "WORSE"),
        ("2/2>0/2", "UNCLEAR"),
        # One test with a single verdict can hide only so much.
        ("2x5/5>0/5 50x5/5>5/5 5/5>1/1", "WORSE"),
        ("4/5>3/5 9x5/5>5/5", "UNCLEAR"),
        # A long record shows that these were not flaky.
        ("5x20/20>0/1 55x20/20>1/1", "WORSE"),
        ("5x10/20>0/1 55x20/20>1/1", "UNCLEAR"),
    ],
)
def test_verdicts(moves, verdict):
    assert shift(*moves.split()).verdict() == verdict


def test_each_test_weighs_the_same_whatever_its_repeats():
    assert shift("1/1>0/1", "50/50>50/50").change == -0.5


def test_results_that_all_agree_still_leave_doubt():
    assert shift("60x1/1>1/1").interval() == pytest.approx((-0.0566, 0.0566), abs=1e-4)


tallies = st.tuples(st.integers(0, 6), st.integers(0, 6)).filter(any).map(lambda counts: Tally(*counts))


@given(st.lists(st.tuples(tallies, tallies), min_size=1, max_size=30))
def test_swapping_the_sides_mirrors_the_interval(pairs):
    forward, back = Shift.of(pairs), Shift.of((new, old) for old, new in pairs)
    low, high = forward.interval()
    assert -1 <= low <= forward.change <= high <= 1
    assert back.interval() == pytest.approx((-high, -low))
    wider = forward.interval(0.001)
    assert wider[0] <= low and high <= wider[1]
    assert forward.verdict() != "UNCLEAR" or forward.detectable > abs(forward.change)


@pytest.mark.parametrize(("size", "repeats"), [(10, 1), (60, 1), (60, 2), (60, 5)])
def test_the_verdict_meets_its_goals(size, repeats):
    found = judgement.verdicts(size, repeats, trials=500)
    assert max(found["unchanged"], found["any tag"]) <= 0.05 < found["unchanged plain"]
    assert min(found[f"{change} covered"] for change in ("unchanged", "spread", "outright")) >= 0.95
    assert repeats < 5 or min(found["spread"], found["outright"]) >= 0.9


@pytest.mark.parametrize("pooled", [1, 5])
def test_intervals_hold_with_mixed_repeats(pooled):
    assert min(judgement.mixed(60, pooled, trials=500).values()) >= 0.95


@pytest.mark.parametrize("repeats", [1, 5])
def test_the_advice_when_unclear_holds(repeats):
    assert min(judgement.advice(60, repeats, trials=200).values()) >= 0.75


@pytest.mark.parametrize("repeats", [1, 5])
def test_the_gate_meets_its_goals(repeats):
    found = judgement.gates(60, repeats, suites=100)
    assert found["gate"] <= 0.05 < found["plain"]
    assert found["1 0 gate"] == found["9 0 gate"] == 1


def test_wilsons_bound():
    assert lowest_rate(Tally(81, 182), 0.025) == pytest.approx(0.2553, abs=1e-4)


@pytest.mark.parametrize(
    ("share", "words"), [(-0.5537, "-55"), (1, "+100"), (0.013, "+1.3"), (-0.00002, "-0.002"), (-1e-17, "0")]
)
def test_a_change_never_shows_as_zero_unless_it_is(share, words):
    assert points(share) == words
