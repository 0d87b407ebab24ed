"""Summarising a run: how time and memory grow with it, and how much less a model has to read."""

import asyncio
import sys
from contextlib import aclosing
from pathlib import Path
from statistics import median

import psutil
from mcp import Client

from ces_mcp.emulator import Emulator
from ces_mcp.registry.budget.fitting import compact
from ces_mcp.session import Caller
from scripts.bench.usage import cpu_seconds, peak_megabytes
from tests.support.clients import dispatcher_for
from tests.support.processes import http_server, listening
from tests.support.results import plant_large_run
from tests.support.samples import APP

SIZES = (1_000, 10_000)
FAILING_SHARE = 0.15
REPEATS = 3
TRIAGE = (200, 30)
TOOL = "summarize_evaluation_run"


def sample(total: int, failures: int):
    emulator = Emulator()
    return emulator, plant_large_run(emulator, total, failures)


def serve_upstream(total: int) -> None:
    """In a process of its own, so that the emulator's work and memory are not the server's."""
    import uvicorn

    from scripts.bench.proxy_servers import listen

    emulator, _ = sample(total, round(total * FAILING_SHARE))
    uvicorn.Server(uvicorn.Config(emulator, lifespan="off", log_level="error")).run([listen()])


async def measure(total: int, upstream_url: str) -> tuple[float, float, float, int]:
    """On a new server: CPU seconds of the first call and of the next, peak megabytes, and characters."""
    options = ("--endpoint", upstream_url, "--app", APP, "--call-timeout", "0", "--read-quota", "0")
    with http_server(*options, env={"CES_MCP_ACCESS_TOKEN": "benchmark"}) as server:
        process, times = psutil.Process(server.process.pid), []
        async with Client(server.url) as client:
            # A small run first, so that lazy imports are not counted.
            await client.call_tool(TOOL, {"name": "Nightly 2026-09-18"})
            for _ in range(2):
                before = cpu_seconds(process)
                reply = (await client.call_tool(TOOL, {"name": "large"})).structured_content
                times.append(cpu_seconds(process) - before)
                assert (reply["complete"], reply["counts"]["total"]) == (True, total), reply
        return *times, peak_megabytes(process), len(compact(reply))


async def bytes_to_triage() -> tuple[int, int]:
    """The summary, against the run and only its failed results as Google sends them."""
    emulator, run = sample(*TRIAGE)
    failed = [name for name in run["evaluationResults"] if emulator.get(name)["evaluationStatus"] == "FAIL"]
    async with aclosing(dispatcher_for(emulator, max_result_chars=0)) as dispatcher:

        async def read(tool: str, name: str) -> int:
            return len((await dispatcher.call(tool, {"name": name}, Caller("stdio"))).text.encode())

        raw = await read("get_evaluation_run", run["name"])
        raw += sum([await read("get_evaluation_result", name) for name in failed])
        return await read(TOOL, run["name"]), raw


def main() -> None:
    print("| Results | Server CPU, s | Again, from the cache, s | Peak memory, MB | Reply, characters |")
    print("|---:|---:|---:|---:|---:|")
    for total in SIZES:
        with listening([sys.executable, "-m", __spec__.name, total], cwd=Path.cwd()) as upstream:
            runs = [asyncio.run(measure(total, upstream.base_url)) for _ in range(REPEATS)]
        first, again, peak, characters = map(median, zip(*runs, strict=True))
        print(f"| {total:,} | {first:.2f} | {again:.2f} | {peak:.0f} | {characters:,} |", flush=True)
    summary, raw = asyncio.run(bytes_to_triage())
    print(f"\n| Triage of {TRIAGE[0]} results with {TRIAGE[1]} failures | Bytes |\n|---|---:|")
    print(f"| The run and its failed results | {raw:,} |")
    print(f"| `{TOOL}` | {summary:,} ({raw / summary:.0f} times fewer) |")


if __name__ == "__main__":
    serve_upstream(int(sys.argv[1])) if sys.argv[1:] else main()
