"""Runs written in shorthand, and how a gate ends."""

import json

from ces_mcp.emulator import Emulator
from tests.support.reporting import ERRORED, FAILED, PASSED, TIMED_CONVERSATION, command
from tests.support.results import plant_run, scenario
from tests.support.samples import APP

RESULTS = {
    "P": PASSED,
    "F": FAILED,
    "E": ERRORED,
    "S": {"executionState": "COMPLETED"},
    "R": {"executionState": "RUNNING"},
    "N": scenario("PASS"),
    "T": scenario("PASS", conversation=TIMED_CONVERSATION["name"]),
    "G": scenario("PASS", conversation=f"{APP}/conversations/gone"),
}
WORDS = {0: "PASSED: ", 1: "FAILED: ", 3: "INCONCLUSIVE: "}
START = ("--start", "--allow-write")


def app_with_no_runs():
    emulator = Emulator(sample=False, run_seconds=0)
    for id_ in "abc":
        emulator.put({"name": f"{APP}/evaluations/{id_}", "displayName": id_.upper(), "tags": [f"tag-{id_}"]})
    return emulator


def plant(emulator, results, run_id="run", **fields):
    """ "aP bF" is a pass of the evaluation a, and a failure of b."""
    return plant_run(emulator, run_id, [(word[0], RESULTS[word[1]]) for word in results.split()], **fields)


def tag(emulator, id_, *tags, **fields):
    emulator.put(emulator.get(f"{APP}/evaluations/{id_}") | {"tags": list(tags), **fields})


def start(emulator, **request):
    """A run, as someone would start it from the console. Returns its name."""
    done = command(emulator, "call", "run_evaluation", "--allow-write", "--args", json.dumps(request))
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)["metadata"]["evaluationRun"]


def started(emulator):
    """The requests to start a run."""
    return [request.json() for request in emulator.requests if request.path.endswith(":runEvaluation")]


def answer(emulator, *arguments):
    return json.loads(command(emulator, *arguments, "--json").stdout)


def assert_ends(done, code, reason):
    last = (done.stderr if code == 2 else done.stdout).splitlines()[-1]
    assert (done.exit_code, last[: last.index(":") + 2]) == (code, WORDS.get(code, "Error: ")), done.output
    assert reason in last
