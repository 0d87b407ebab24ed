"""`--tolerate-flaky` with retries, on runs that the gate really starts."""

import re
from pathlib import Path

import pytest

from scripts.bench import judgement
from tests.support.gating import START, assert_ends, started, tag
from tests.support.luck import LuckyApp
from tests.support.reporting import command

DOCUMENTED = ("--retry-failed", str(judgement.RETRIES), "--tolerate-flaky")
STEADY = dict.fromkeys("abcdefghij", 1)


@pytest.fixture
def gate(tmp_path):
    def run(app, repeats, *more):
        keeping = ("--baseline", tmp_path / "base.zip", "--snapshot", tmp_path / "base.zip")
        app.emulator.requests.clear()
        return command(
            app.emulator,
            "gate",
            *START,
            "--tag",
            "all",
            "--run-count",
            str(repeats),
            *keeping,
            *DOCUMENTED,
            *more,
        )

    return run


def retries(app):
    return [(len(body["evaluations"]), body["runCount"]) for body in started(app.emulator)[1:]]


def test_the_benchmark_measures_the_documented_command():
    workflow = re.search(r"```yaml\n(.*?)```", Path("docs/gate.md").read_text(), re.DOTALL)[1]
    assert " ".join(DOCUMENTED) in workflow


@pytest.mark.parametrize(
    ("cycle", "code", "tried", "reason"),
    [
        ("FPPPPPPPPPP", 0, [10], "A (passed on retry 1)"),
        ("FPP", 0, [10], "A (passed 7/10 on retry 1)"),
        ("FFFFFFFPPPP" + "P" * 12 + "F" * 8, 0, [10, 20], "A (passed 12/20 on retry 2)"),
        ("F", 1, [10], "1 evaluation regressed"),
        ("FFFFP", 1, [10, 20, 40, 80], "1 evaluation regressed"),
        ("FFFPP", 1, [10, 20, 40, 80], "1 evaluation regressed"),
        ("FPE", 1, [10, 20, 40, 80], "1 evaluation regressed"),
        ("EPPPPPPPPPF", 0, [10], "No result errored"),
        ("EPPPP", 3, [10, 20, 40, 80], "1 result errored"),
    ],
)
def test_a_retry_must_pass_more_than_two_in_five(monkeypatch, gate, cycle, code, tried, reason):
    app = LuckyApp(monkeypatch, STEADY)
    assert gate(app, 1).exit_code == 0
    app.set(a=cycle)
    assert_ends(gate(app, 1), code, reason)
    assert retries(app) == [(1, repeats) for repeats in tried]


@pytest.mark.parametrize(("nights", "cycle", "code"), [(1, "FPFPP", 1), (1, "FPPPP", 0), (6, "FPPPP", 1)])
def test_a_steady_record_raises_the_bar(monkeypatch, gate, nights, cycle, code):
    app = LuckyApp(monkeypatch, STEADY)
    for _ in range(nights):
        gate(app, 5)
    app.set(a=cycle)
    assert gate(app, 5).exit_code == code


def test_a_known_dip_is_not_retried_and_its_later_break_is_caught(monkeypatch, gate):
    app = LuckyApp(monkeypatch, STEADY | {"a": "FPPPP"})
    assert_ends(gate(app, 5), 0, "passed 8/10 on retry 1")
    app.set(a="FFPPP")
    assert_ends(gate(app, 5), 0, "12/15 to 3/5 is within chance")
    assert retries(app) == []
    app.set(a=0)
    assert_ends(gate(app, 5), 1, "1 evaluation regressed")


def test_what_a_long_retry_excused_does_not_stand_in_a_named_baseline_as_failing(monkeypatch):
    app = LuckyApp(monkeypatch, {"a": "FPP"})
    first = ("gate", *START, "--tag", "all", *DOCUMENTED)
    assert command(app.emulator, *first, "--display-name", "First").exit_code == 0
    app.set(a=0)
    assert_ends(command(app.emulator, *first, "--baseline", "First"), 1, "regressed")


def test_many_small_falls_together_are_not_put_down_to_chance(monkeypatch, gate):
    app = LuckyApp(monkeypatch, dict.fromkeys((f"t{n}" for n in range(20)), "PPPPF"))
    assert gate(app, 5).exit_code == 0
    app.set(**dict.fromkeys(app.rates, "PPPFF"))
    done = gate(app, 5)
    assert (done.exit_code, "The suite as a whole passes less often" in done.stderr) == (1, True)
    assert retries(app) == [(20, 5)]


def test_a_long_retry_does_not_lift_the_pass_rate(monkeypatch, gate):
    app = LuckyApp(monkeypatch, STEADY | {"a": 0, "b": "FPPPPPPPPPP"})
    assert_ends(gate(app, 1, "--min-pass-rate", "0.91"), 1, "9 of 10 judged results passed")


@pytest.mark.parametrize("other", [1, "FPP"])
def test_a_test_that_must_pass_gets_one_long_retry_and_must_pass_it_all(monkeypatch, gate, other):
    app = LuckyApp(monkeypatch, STEADY | {"a": "FPP", "b": other})
    tag(app.emulator, "a", "all", "critical")
    assert_ends(gate(app, 1, "--must-pass-tag", "critical"), 1, "tagged 'critical' failed")
    assert [repeats for _, repeats in retries(app)] == [10]


@pytest.mark.parametrize(
    ("repeats", "cycle", "code"),
    [(1, "FFFFP", 1), (1, "FFPPPPPPPPP", 1), (2, "FFPFPFPFPPPF", 1), (1, "FP", 0)],
)
def test_only_an_outage_excuses_a_suite_that_fell(monkeypatch, gate, repeats, cycle, code):
    app = LuckyApp(monkeypatch, STEADY)
    gate(app, repeats)
    app.set(**dict.fromkeys(STEADY, cycle))
    assert gate(app, repeats).exit_code == code
    assert retries(app) == [(10, repeats)]


def test_a_long_record_shows_a_fall_that_the_baseline_alone_would_not(monkeypatch, gate):
    app = LuckyApp(monkeypatch, STEADY)
    for _ in range(6):
        gate(app, 1)
    app.set(**dict.fromkeys("abcdef", "FFPP"))
    assert gate(app, 1).exit_code == 1


def test_a_dip_has_the_same_floor_as_a_retry(monkeypatch, gate):
    app = LuckyApp(monkeypatch, STEADY | {"a": "FPPPP"})
    assert gate(app, 5).exit_code == 0
    app.set(a="FFFPP")
    assert_ends(gate(app, 5), 1, "A (12/15 to 2/5, then 60/150 on retries)")


@pytest.mark.parametrize("cycle", ["FFFPP", "FFPPP"])
def test_a_gate_that_failed_does_not_excuse_the_second_try(monkeypatch, gate, cycle):
    app = LuckyApp(monkeypatch, STEADY)
    codes = []
    for rate in (1, 1, 1, 1, cycle, 1, cycle):
        app.set(a=rate)
        codes.append(gate(app, 5).exit_code)
    assert codes == [0, 0, 0, 0, 1, 0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [1, 5])
def test_a_team_with_a_fifth_of_its_tests_flaky(monkeypatch, gate, repeats):
    rates = dict.fromkeys((f"t{n}" for n in range(16)), 1) | {"w": 0.55, "x": 0.7, "y": 0.8, "z": 0.9}
    app = LuckyApp(monkeypatch, rates)
    assert sum(gate(app, repeats).exit_code != 0 for _ in range(20)) <= 1
    for id_ in ("t0", "w", "z"):
        app.set(**rates | {id_: 0})
        assert_ends(gate(app, repeats), 1, id_.upper())
