"""How often the verdict and the gate are right, by seeded simulation of suites whose true pass rates are known.

It calls the product's own rules on counts. `tests/cli/test_gate_chance.py` checks that the command follows them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from operator import itemgetter
from random import Random
from statistics import fmean

from ces_mcp.analysis.runs.chance import SIGNIFICANCE, Shift
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.domain.runs.timeline import Cell
from ces_mcp.jobs.gate.tolerance import Tolerance
from ces_mcp.sources.runs.evidence import RUNS_OF_HISTORY

SIZES, REPEATS = (10, 60, 250, 1000), (1, 2, 3, 4, 5)
FLAKY_SHARE, BROKEN_SHARE = 0.2, 0.05
FLAKY, VERY_FLAKY = (0.5, 0.95), (0.2, 0.95)
"""A flaky test's pass rate is drawn evenly from such a range."""
COMPARISONS = 4000
SUITES = {10: 1000, 60: 400, 250: 200, 1000: 100}
"""Each passes through nine gates unchanged. Changes are tried after the first of them, and after the last."""
RETRIES = 4
"""As in the workflow of docs/gate.md."""
TAGS = 20
RUNS = [Run(f"run-{number}") for number in range(RUNS_OF_HISTORY + 3)]

Rates = Sequence[float]


def suite(
    random: Random, size: int, flaky: tuple[float, float] = FLAKY, broken_share: float = 0
) -> list[float]:
    """The flaky tests come first, and the steady ones last."""
    rates = [random.uniform(*flaky) for _ in range(round(size * FLAKY_SHARE))] + [0.0] * round(
        size * broken_share
    )
    return rates + [1.0] * (size - len(rates))


def draw(random: Random, rate: float, repeats: int) -> Tally:
    if rate in (0, 1):
        return tally_of(int(rate) * repeats, repeats)
    return tally_of(sum([random.random() < rate for _ in range(repeats)]), repeats)


@cache
def tally_of(passed: int, repeats: int) -> Tally:
    return Tally(passed, repeats - passed)


def paired(random: Random, before: Rates, after: Rates, repeats: int) -> list[tuple[Tally, Tally]]:
    return [
        (draw(random, old, repeats), draw(random, new, repeats))
        for old, new in zip(before, after, strict=True)
    ]


def plain_rule(pairs: Sequence[tuple[Tally, Tally]]) -> bool:
    """Any test passes less often."""
    return any(new.rate < old.rate for old, new in pairs)


def spread_fall(rates: Rates, fall: float = 0.1) -> list[float]:
    """Every test passes a little less often, which is the hardest fall to find."""
    return [rate * max(1 - fall / fmean(rates), 0) for rate in rates]


def outright_fall(rates: Rates) -> list[float]:
    """A tenth of the tests, all steady, break."""
    return [*rates[: -len(rates) // 10], *[0.0] * (len(rates) // 10)]


def verdicts(size: int, repeats: int, trials: int = COMPARISONS) -> dict[str, float]:
    random, counts = Random(f"verdicts {size} {repeats}"), Counter[str]()
    for _ in range(trials):
        rates = suite(random, size, broken_share=BROKEN_SHARE)
        changes = {"unchanged": rates, "spread": spread_fall(rates), "outright": outright_fall(rates)}
        for name, after in changes.items():
            pairs = paired(random, rates, after, repeats)
            shift = Shift.of(pairs)
            low, high = shift.interval()
            counts[f"{name} covered"] += low - 1e-9 <= fmean(after) - fmean(rates) <= high + 1e-9
            counts[f"{name} plain"] += plain_rule(pairs)
            counts[name] += shift.verdict() == "WORSE" or (after is rates and shift.verdict() == "BETTER")
            if after is rates:
                tags = min(TAGS, size)
                own = (Shift.of(pairs[number::tags]).verdict(SIGNIFICANCE / tags) for number in range(tags))
                counts["any tag"] += any(verdict != "UNCLEAR" for verdict in own)
    return {name: count / trials for name, count in counts.items()}


def mixed(size: int, pooled: int, trials: int = COMPARISONS // 2) -> dict[str, float]:
    """Goldens have one repeat and scenarios five, and the baseline pools some runs."""
    random, counts = Random(f"mixed {size} {pooled}"), Counter[str]()
    for _ in range(trials):
        rates = suite(random, size, broken_share=BROKEN_SHARE)
        repeats = random.choices((1, 5), (4, 1), k=size)
        for name, after in {"unchanged": rates, "spread": spread_fall(rates)}.items():
            each = zip(rates, after, repeats, strict=True)
            shift = Shift.of((draw(random, old, n * pooled), draw(random, new, n)) for old, new, n in each)
            low, high = shift.interval()
            counts[name] += low - 1e-9 <= fmean(after) - fmean(rates) <= high + 1e-9
    return {name: count / trials for name, count in counts.items()}


def advice(size: int, repeats: int, trials: int = COMPARISONS // 8) -> dict[str, float]:
    """After comparing an unchanged app: is a fall of the size that it names found, and one of ten with its repeats?"""
    random, found = Random(f"advice {size} {repeats}"), {"named size": [], "named repeats": []}
    for _ in range(trials):
        rates = suite(random, size, broken_share=BROKEN_SHARE)
        shift = Shift.of(paired(random, rates, rates, repeats))
        tries = {"named size": (shift.detectable, repeats), "named repeats": (0.1, shift.repeats_to_see(0.1))}
        for name, (fall, times) in tries.items():
            if fall <= fmean(rates):
                pairs = paired(random, rates, spread_fall(rates, fall), times)
                found[name].append(Shift.of(pairs).verdict() == "WORSE")
    return {name: fmean(own) for name, own in found.items() if own}


class Team:
    """A suite, and the runs that its gates leave. The last of them that passed is the baseline."""

    def __init__(
        self, random: Random, repeats: int, runs: Sequence[list[Cell]] = (), baseline: int = 0
    ) -> None:
        self._random, self._repeats = random, repeats
        self._runs, self._baseline = list(runs), baseline

    def copy(self) -> "Team":
        return Team(self._random, self._repeats, self._runs, self._baseline)

    def gate(self, rates: Rates) -> dict[str, float]:
        """Says which rules fail a run of tests with those pass rates, and what the retries cost."""
        run, past = RUNS[len(self._runs)], self._runs[: self._baseline][-RUNS_OF_HISTORY - 1 :]
        now = [Cell(0, run, draw(self._random, rate, self._repeats)) for rate in rates]
        tolerance = Tolerance.of({str(n): cells for n, cells in enumerate(zip(*past, now, strict=True))})
        last = self._runs[-1] if self._runs else now
        plain = plain_rule([(a.first_attempt, b.tally) for a, b in zip(last, now, strict=True)])
        fails, extra = False, 0
        for n in [n for n, cell in enumerate(now) if cell.tally.failed and str(n) not in tolerance.dips]:
            for number in range(1, RETRIES + 1):
                retry = draw(self._random, rates[n], tolerance.repeats(number) or self._repeats)
                extra += retry.judged
                if retry.passed:
                    now[n] = now[n]._replace(
                        tally=now[n].tally.plus(retry), retried=now[n].retried.plus(retry)
                    )
                if tolerance.is_settled(str(n), retry):
                    break
            fails |= not tolerance.excuses(str(n), retry)
        self._runs.append(now)
        self._baseline = self._baseline if fails else len(self._runs)
        return {"gate": fails, "plain": plain, "extra": extra / len(rates) / self._repeats}


def gates(size: int, repeats: int, flaky: tuple[float, float] = FLAKY, suites: int = 0) -> dict[str, float]:
    random, sums = Random(f"gates {size} {repeats} {flaky}"), Counter[str]()
    suites = suites or SUITES[size]
    for _ in range(suites):
        team, rates = Team(random, repeats), suite(random, size, flaky)
        changes = {f"{rate}": [*rates[:-1], rate] for rate in (0, 0.2, 0.6)} | {"spread": spread_fall(rates)}
        for earlier in range(1, RUNS_OF_HISTORY + 1):
            found = team.gate(rates)
            # The plain rule has nothing to go by in the first.
            sums.update(
                {name: value / (RUNS_OF_HISTORY - (name == "plain")) for name, value in found.items()}
            )
            for change, changed in changes.items() if earlier in (1, RUNS_OF_HISTORY) else ():
                found = (trial := team.copy()).gate(changed)
                if change == "0.2":
                    # The change is not merged, the main branch is gated, and the change is tried again.
                    trial.gate(rates)
                    found["again"] = trial.gate(changed)["gate"]
                sums.update({f"{earlier} {change} {name}": value for name, value in found.items()})
    return {name: total / suites for name, total in sums.items()}


def show(
    title: str, cells: dict[tuple[int, int], dict[str, float]], pick: Callable[[dict[str, float]], float]
) -> None:
    values = {key: pick(found) for key, found in cells.items()}
    print(f"\n{title}: {min(values.values()):.1%} to {max(values.values()):.1%}\n")
    print(
        f"| Evaluations | {' | '.join(f'By {repeats}' for repeats in REPEATS)} |\n|{'--:|' * (len(REPEATS) + 1)}"
    )
    for size in SIZES:
        print(
            f"| {size:,} | {' | '.join(f'{values[size, repeats]:.1%}' for repeats in REPEATS)} |", flush=True
        )


def least(found: dict[str, float]) -> float:
    return min(found.values())


def main() -> None:
    grid = list(product(SIZES, REPEATS))
    with ProcessPoolExecutor() as workers:

        def measured(
            measure: Callable[[int, int], dict[str, float]],
        ) -> dict[tuple[int, int], dict[str, float]]:
            return dict(zip(grid, workers.map(measure, *zip(*grid, strict=True)), strict=True))

        found = measured(verdicts)
        titles = {
            "unchanged": "A verdict on an unchanged app",
            "unchanged plain": "The plain rule on an unchanged app",
            "any tag": f"A verdict on any of {TAGS} tags of an unchanged app",
            "spread": "A fall of ten points found, spread over all tests",
            "spread plain": "The same, by the plain rule",
            "outright": "A fall of ten points found, as outright breaks",
            "outright plain": "The same, by the plain rule",
        }
        for name, title in titles.items():
            show(title, found, itemgetter(name))
        covered = [f"{name} covered" for name in ("unchanged", "spread", "outright")]
        show(
            "Intervals that hold the truth, in the worst of the three",
            found,
            lambda own: min(map(own.get, covered)),
        )
        show(
            "The advice when unclear holds, in the worse of the two",
            measured(advice),
            least,
        )

        show("Intervals that hold the truth with mixed repeats, by runs pooled", measured(mixed), least)

        found = measured(gates)
        titles = {
            "gate": "False alarms of the gate",
            "plain": "Of the plain rule",
            "extra": "Results that retries add",
        }
        for name, title in titles.items():
            show(title, found, itemgetter(name))
        for earlier in (1, RUNS_OF_HISTORY):
            titles = {
                "0 gate": "An outright break caught",
                "0 plain": "The same, by the plain rule",
                "0.2 gate": "A steady test that now passes 20% caught",
                "0.2 again": "The same, on its second try",
                "spread gate": "A fall of ten points caught, spread over all tests",
                "0.6 gate": "A steady test that now passes 60% caught",
            }
            for name, title in titles.items():
                show(f"{title}, after {earlier} earlier", found, itemgetter(f"{earlier} {name}"))
    harsh = gates(60, 5, VERY_FLAKY)["gate"]
    print(f"\nFalse alarms on 60 by 5, if flaky tests pass as seldom as {VERY_FLAKY[0]:.0%}: {harsh:.1%}")


if __name__ == "__main__":
    main()
