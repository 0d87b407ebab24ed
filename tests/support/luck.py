"""An app whose tests pass at rates that a test sets, for runs that are really started."""

from collections import Counter
from random import Random

from ces_mcp import names
from ces_mcp.emulator import Emulator
from tests.support.reporting import ERRORED, FAILED, PASSED
from tests.support.samples import APP

_RESULTS = {"P": PASSED, "F": FAILED, "E": ERRORED}


class LuckyApp:
    """`rates` has a pass rate for each evaluation id, or a cycle of verdicts such as "PPF"."""

    def __init__(self, monkeypatch, rates, seed=1):
        self.rates, self._random, self._played = dict(rates), Random(seed), Counter()
        self.emulator = Emulator(sample=False, run_seconds=0)
        for id_ in rates:
            self.emulator.put(
                {"name": f"{APP}/evaluations/{id_}", "displayName": id_.upper(), "tags": ["all"]}
            )
        monkeypatch.setattr("ces_mcp.emulator.ces.runs.execute", self._execute)

    def set(self, **rates):
        self.rates |= rates
        self._played.clear()

    def _execute(self, store, evaluation, result, time, *, unlucky):
        id_ = names.id_of(evaluation["name"])
        rate, played = self.rates[id_], self._played[id_]
        self._played[id_] += 1
        letter = rate[played % len(rate)] if isinstance(rate, str) else "FP"[self._random.random() < rate]
        return result | _RESULTS[letter]
