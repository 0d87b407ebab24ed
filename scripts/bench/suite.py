"""A suite at Google's limit of evaluations: the requests and the CPU of each command."""

import asyncio
import tempfile
import time
from pathlib import Path

from ces_mcp.domain.definitions.evaluation import MAX_EVALUATIONS
from ces_mcp.emulator import Emulator
from ces_mcp.jobs.suite.job import suite_check, suite_diff, suite_pull, suite_push
from tests.support.samples import APP
from tests.support.suites import calls, edit, golden, says, session_for, user

TURNS = 5
EDITED = 10
MOST_READS = 30


def planted() -> Emulator:
    emulator = Emulator(sample=False)
    for number in range(MAX_EVALUATIONS):
        orders = (f"A-{number}-{turn}" for turn in range(TURNS))
        tool = f"{APP}/tools/lookup-order"
        turns = (
            [user(f"Where is {id_}?"), calls(tool, order_id=id_), says(f"{id_} has shipped.")]
            for id_ in orders
        )
        emulator.put(golden(f"Case {number}", *turns, name=f"{APP}/evaluations/case-{number}"))
    return emulator


async def main(folder: Path) -> None:
    emulator = planted()

    async def measure(label: str, workflow, **settings):
        emulator.requests.clear()
        started = time.process_time()
        async with session_for(emulator, call_timeout=0, **settings) as session:
            answer = await workflow(session, folder)
        reads = sum(request.method == "GET" for request in emulator.requests)
        writes = len(emulator.requests) - reads
        print(f"| {label} | {reads} | {writes} | {time.process_time() - started:.1f} |", flush=True)
        return answer, reads

    print(f"| {MAX_EVALUATIONS:,} goldens of {TURNS} turns | Reads | Writes | CPU with the emulator's, s |")
    print("|---|--:|--:|--:|")
    pulled, _ = await measure("`pull`, into an empty folder", suite_pull)
    assert len(pulled.added) == MAX_EVALUATIONS
    checked, _ = await measure("`check`, with no app", suite_check, app="")
    assert checked.valid
    for file in pulled.added[:EDITED]:
        edit(folder / file, "has shipped", "is late")
    diff, reads = await measure(f"`diff`, with {EDITED} edited", suite_diff)
    assert (diff.updates, diff.unchanged) == (EDITED, MAX_EVALUATIONS - EDITED)
    assert reads <= MOST_READS
    pushed, _ = await measure("`push` of those", suite_push)
    assert pushed.complete
    again, _ = await measure("`push` again", suite_push)
    assert not again.changes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
