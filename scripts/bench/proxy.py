"""get_evaluation_result beside the peer and the floor: CPU per call, memory, and start-up over stdio.

The peer is FastMCP's `from_openapi`, over the one method and Google's response schema, in its own environment. The
floor is a bare pass-through on httpx. All three run on uvicorn with uvloop and httptools. Ours serves its default
tools with validation and the log on, and the cache, pacing and rate limit off. Every reply is checked.

The results are a failed golden of the sample app, repeated to size. Only the 2 MB row runs with the result budget.
"""

import asyncio
import compileall
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from ces_mcp.emulator import SAMPLE_APP
from ces_mcp.models.base import Json
from ces_mcp.registry.budget.fitting import compact
from scripts.bench.proxy_inputs import HERE, openapi_spec, peer_python, results_of
from scripts.bench.usage import cpu_seconds
from tests.support.processes import COMMAND, Running, http_server, isolated_environment, listening

ROUNDS = 5
SIZES = {"5KB": 5_000, "100KB": 100_000, "2MB": 2_000_000}
# Each round takes about a second of CPU, which the system counts in hundredths.
CALLS = {"5KB": 384, "100KB": 128, "2MB": 16}
LEGACY, MODERN = "2025-11-25", "2026-07-28"
CASES = [
    *(
        (size, callers, version)
        for version in (MODERN, LEGACY)
        for size in ("5KB", "100KB")
        for callers in (1, 32)
    ),
    ("2MB", 1, MODERN),
]
SERVERS = HERE / "proxy_servers.py"
ENVIRONMENT = {
    "CES_MCP_ACCESS_TOKEN": "token",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_TELEMETRY_MODE": "off",
}


def http_request(size: str, version: str) -> bytes:
    params: Json = {
        "name": "get_evaluation_result",
        "arguments": {"name": f"{SAMPLE_APP}/evaluations/e/results/{size}"},
    }
    if version == MODERN:
        prefix = "io.modelcontextprotocol/"
        params["_meta"] = {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}
    body = compact({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return (
        "POST /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
        f"accept: application/json, text/event-stream\r\nmcp-protocol-version: {version}\r\n"
        f"mcp-method: tools/call\r\nmcp-name: get_evaluation_result\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def load(server: Running, request: bytes, callers: int, calls: int) -> Json:
    """Returns the structured content, which every call must share. A raw socket leaves the CPU to the server."""

    async def caller() -> set[bytes]:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port, limit=2**24)
        bodies = set()
        for _ in range(calls // callers):
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            bodies.add(await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0])))
        writer.close()
        return bodies

    [body] = set().union(*await asyncio.gather(*(caller() for _ in range(callers))))
    content: Json = json.loads(body)["result"]["structuredContent"]
    return content


def cpu_per_call(server: Running, case: tuple[str, int, str], expected: Json, *, whole: bool) -> float:
    size, callers, version = case
    process = psutil.Process(server.process.pid)
    before = cpu_seconds(process)
    got = asyncio.run(load(server, http_request(size, version), callers, CALLS[size]))
    used = cpu_seconds(process) - before
    assert got == expected if whole else got["_omitted"] and got["evaluationStatus"] == "FAIL"
    return used * 1000 / CALLS[size]


def seconds_to_list(command: list[object], folder: Path) -> float:
    client = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    started = perf_counter()
    with subprocess.Popen(
        command, env=isolated_environment(folder) | ENVIRONMENT, text=True, **pipes
    ) as server:
        for message in messages:
            print(compact({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = server.stdout.readline() if "id" in message else ""
        seconds = perf_counter() - started
    assert json.loads(reply)["result"]["tools"][0]["name"] == "get_evaluation_result"
    return seconds


def measure_calls(servers: dict[str, Running], budgeted: Running, results: dict[str, Json]) -> None:
    print(
        "| Result | Callers | Protocol | Ours, ms | Peer, ms | Floor, ms | Peer / ours |\n|---|---|---|---|---|---|---|"
    )
    for case in CASES:
        size = case[0]
        if size == "2MB":
            memory = {
                name: psutil.Process(s.process.pid).memory_info().rss / 2**20 for name, s in servers.items()
            }
            servers = servers | {"ours": budgeted}
        rounds = defaultdict(list)
        for _ in range(1 + ROUNDS):
            for name, server in servers.items():
                rounds[name].append(cpu_per_call(server, case, results[size], whole=server is not budgeted))
        # The first round only warms up.
        ours, peer, floor = (median(rounds[name][1:]) for name in servers)
        print(
            f"| {size} | {case[1]} | {case[2]} | {ours:.2f} | {peer:.2f} | {floor:.2f} | {peer / ours:.2f} |",
            flush=True,
        )
    print("\n| Measure | Ours | Peer | Ours / peer |\n|---|---|---|---|")
    print(
        f"| Warm memory, MiB | {memory['ours']:.0f} | {memory['peer']:.0f} | {memory['ours'] / memory['peer']:.2f} |"
    )


def main() -> None:
    # An install compiles the source, and the peer is installed.
    compileall.compile_dir(HERE.parent.parent / "ces_mcp", quiet=1)
    results = dict(zip(SIZES, results_of(*SIZES.values()), strict=True))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, content in (results | {"spec": openapi_spec()}).items():
            (folder / name).write_text(compact(content), encoding="utf-8")
        upstream = stack.enter_context(listening([sys.executable, SERVERS, "upstream", folder])).base_url
        peer = [peer_python(), SERVERS, "peer", upstream, folder / "spec"]
        options = ("--endpoint", upstream, "--read-quota", "0", "--cache-ttl", "0", "--rate-limit", "0")
        # Without the result budget, all three servers return the same reply.
        servers = {
            "ours": stack.enter_context(http_server(*options, "--max-result-chars", "0", env=ENVIRONMENT)),
            "peer": stack.enter_context(listening([*peer, "http"], ENVIRONMENT)),
            "floor": stack.enter_context(listening([sys.executable, SERVERS, "floor", upstream])),
        }
        measure_calls(servers, stack.enter_context(http_server(*options, env=ENVIRONMENT)), results)
        starts = [
            [seconds_to_list(c, folder) for c in (COMMAND, [*peer, "stdio"])] for _ in range(2 * ROUNDS)
        ]
        ours, theirs = map(median, zip(*starts, strict=True))
        print(f"| stdio start to tools/list, s | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
