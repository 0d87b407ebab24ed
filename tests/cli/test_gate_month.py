"""A team's month with the manual's gate. What really happened is read from the emulator, not from our answers."""

import json
import re
import shlex
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest

from ces_mcp import names
from ces_mcp.emulator import Emulator
from ces_mcp.emulator.shop.suite import EVALUATIONS
from tests.support.gating import start, started
from tests.support.reporting import command
from tests.support.samples import APP
from tests.support.suites import PIPELINE, calls, golden, held, says, user, write

MANUAL = (Path(__file__).parents[2] / "docs" / "gate.md").read_text(encoding="utf-8")
DOCUMENTED = shlex.split(re.search(r"run: >-\n\s+ces-mcp (gate .*?)\n +- ", MANUAL, re.DOTALL)[1])
ASK = user("Do you have the trail jacket in medium?")
BODIES = {
    "sound": golden(
        "", [user("Hello"), says("Hello! I can help with orders, returns, products and billing.")]
    ),
    "wrong": golden("", [ASK, calls("check_stock", size="XXL")]),
    "good until v2": golden("", [ASK, calls("check_stock", size="M")]),
    "good from v2": golden("", [ASK, calls("check_stock", size="medium")]),
    "flaky": {"scenario": {**EVALUATIONS["find-a-gift"]["scenario"], "evaluationExpectations": []}},
}
KNOWN, EXPIRED = "known-failure:2099-12-31", "known-failure:2020-01-01"
OTHER_SETUPS = [{"evaluationChannel": "AUDIO"}, {"toolCallBehaviour": "FAKE"}, {"toolCallBehaviour": "REAL"}]


class Team:
    def __init__(self, seed):
        self.random, self.app = Random(seed), Emulator(sample=False, run_seconds=0)
        self.app.state.caller = PIPELINE
        self.kinds = {f"Test {n}": "sound" for n in range(4)}
        self.tags = {}
        self.version, self.named = "v1", len(self.kinds)
        self.fakes = bool(seed % 2)
        self.codes = []

    def any_test(self):
        return self.random.choice(sorted(self.kinds))

    def new_name(self):
        self.named += 1
        return f"Test {self.named}"

    def break_a_test(self):
        self.kinds[self.any_test()] = self.random.choice(list(BODIES)[1:])

    def mend(self):
        self.kinds = {name: kind if name in self.tags else "sound" for name, kind in self.kinds.items()}
        self.tags = {name: tag for name, tag in self.tags.items() if tag == KNOWN}

    def rename(self):
        old, new = self.any_test(), self.new_name()
        self.kinds[new] = self.kinds.pop(old)

    def add(self):
        self.kinds[self.new_name()] = self.random.choice(list(BODIES))

    def delete(self):
        if len(self.kinds) > 3:
            del self.kinds[self.any_test()]

    def mark_as_known(self):
        self.tags |= {name: KNOWN for name, kind in self.kinds.items() if kind not in ("sound", "flaky")}

    def let_the_marks_lapse(self):
        self.tags = dict.fromkeys(self.tags, EXPIRED) if self.random.random() < 0.5 else {}

    def deploy_another_version(self):
        self.version = self.random.choice(["v1", "build-102", "v2", ""])

    def run_by_hand(self):
        """Some or all of the tests, perhaps on an old version or with another set-up."""
        if there := sorted(each["name"] for each in held(self.app).values()):
            start(
                self.app,
                evaluations=self.random.sample(there, self.random.choice([1, len(there)])),
                appVersion=self.random.choice(["v1", "v2", ""]),
                config=self.random.choice([{}, *OTHER_SETUPS]),
            )

    def gate_one_test(self):
        self.gate("--evaluation", self.any_test())

    def gate_another_setup(self):
        if Path("baseline.zip").exists():
            self.gate("--channel", "audio")

    def push_over_the_app(self):
        """It deletes the runs, and the next push gives every test a new id."""
        store = self.app.state.store
        for collection in ("evaluations/-/results", "evaluations", "evaluationRuns"):
            for each in list(store.members(f"{APP}/{collection}")):
                store.discard(each["name"])

    def lose_the_cache(self):
        Path("baseline.zip").unlink(missing_ok=True)

    def gate(self, *flags):
        shutil.rmtree("evaluations", ignore_errors=True)
        files = {
            f"{name}.json": BODIES[kind] | {"displayName": name, "tags": [self.tags.get(name, "plain")]}
            for name, kind in self.kinds.items()
        }
        write(Path("evaluations"), files)
        before, runs_before = in_the_baseline(), set(self.runs())
        # The fakes are asked for only until there is a baseline to take them from.
        flags += ("--tool-calls", "fake") if self.fakes and not before else ()
        self.app.requests.clear()
        done = command(
            self.app, *DOCUMENTED, *flags, *(["--app-version", self.version] if self.version else [])
        )
        self.codes.append(done.exit_code)
        verdicts = self.verdicts(set(self.runs()) - runs_before)
        unexcused = {name: own for name, own in verdicts.items() if self.tags.get(name) != KNOWN}
        assert done.exit_code != 2, done.output
        if any(own == {"FAIL"} for own in unexcused.values()):
            assert done.exit_code == 1, done.output
        is_comparable = "--channel" not in flags and (not before or before & verdicts.keys())
        if is_comparable and all(own == {"PASS"} for own in unexcused.values()):
            assert done.exit_code == 0, done.output
        assert before & self.kinds.keys() <= in_the_baseline()
        asked = {body.get("config", {}).get("toolCallBehaviour") for body in started(self.app)}
        assert asked == {"FAKE" if self.fakes else None}

    def runs(self):
        return [run["name"] for run in self.app.state.store.members(f"{APP}/evaluationRuns")]

    def verdicts(self, runs):
        found = defaultdict(set)
        for run in runs:
            for result in self.app.get(run)["evaluationResults"]:
                name = self.app.get(names.parent_of(result))["displayName"]
                found[name].add(self.app.get(result)["evaluationStatus"])
        return found


def in_the_baseline():
    if not Path("baseline.zip").exists():
        return set()
    with zipfile.ZipFile("baseline.zip") as saved:

        def read(name):
            return json.loads(saved.read(f"{names.in_app(name)}.json"))

        return {read(name)["displayName"] for name in read(read("manifest")["run"])["evaluationRunSummaries"]}


EVENTS = {
    Team.break_a_test: 3,
    Team.mend: 5,
    Team.rename: 2,
    Team.add: 2,
    Team.delete: 2,
    Team.mark_as_known: 2,
    Team.let_the_marks_lapse: 1,
    Team.deploy_another_version: 2,
    Team.run_by_hand: 2,
    Team.gate_one_test: 1,
    Team.gate_another_setup: 0.5,
    Team.push_over_the_app: 1,
    Team.lose_the_cache: 0.3,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_documented_gate_never_passes_a_test_that_fails_every_time(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    team = Team(seed)
    for _ in range(30):
        team.gate()
        for event in team.random.choices(list(EVENTS), list(EVENTS.values()), k=2):
            event(team)
    assert {0, 1} <= set(team.codes)
