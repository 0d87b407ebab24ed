"""Large nightly runs, made of copies of the sample app's evaluations and results."""

from itertools import cycle
from random import Random

from ces_mcp import names
from ces_mcp.emulator import PLANTED_FAULTS
from tests.support.results import plant_run, with_own_conversations
from tests.support.samples import APP


def plant_nights(emulator, evaluations, nights=("v1", "v2"), repeats=5, failing=0.15, seed=1):
    """Plants the runs night-0, night-1 and so on, each on the version given for it.

    Everything passes on v1. On v2 a share of the evaluations fail, and one in five of those only in some repeats.
    A return to v1 changes the replay method, or the next night on v2 would be compared with the last one on it.
    """
    samples = {}
    for result in emulator.state.store.members(f"{APP}/evaluations/-/results"):
        samples[names.id_of(names.parent_of(result["name"])), result.get("evaluationStatus")] = result
    broken = [fault.evaluation_id for fault in PLANTED_FAULTS]
    sound = sorted({id_ for id_, status in samples if status == "PASS"})
    random = Random(seed)
    chosen = random.sample(range(evaluations), round(evaluations * failing))
    failures = {
        n: random.randrange(1, repeats) if i % 5 == 4 and repeats > 1 else repeats
        for i, n in enumerate(chosen)
    }
    sources = dict(zip(range(evaluations), cycle(sound))) | dict(zip(chosen, cycle(broken)))
    for number, source in sources.items():
        original = emulator.get(f"{APP}/evaluations/{source}")
        emulator.put(
            original
            | {
                "name": f"{APP}/evaluations/{copy_id(number)}",
                "displayName": f"{original['displayName']} {number}",
            }
        )
    method = "STABLE"
    for night, version in enumerate(nights):
        results = []
        for number, source in sources.items():
            failed = failures.get(number, 0) if version == "v2" else 0
            statuses = random.sample(["FAIL"] * failed + ["PASS"] * (repeats - failed), repeats)
            for status in statuses:
                result = with_own_conversations(emulator, samples[source, status], f"{night}-{len(results)}")
                results.append((copy_id(number), result))
        shown = {"appVersion": f"{APP}/versions/{version}", "appVersionDisplayName": version}
        if "v2" in nights[:night] and version == "v1":
            method = "NAIVE"
        plant_run(emulator, f"night-{night}", results, day=19 + night, goldenRunMethod=method, **shown)


def copy_id(number):
    return f"copy-{number:031}"
