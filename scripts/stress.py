"""`make stress`: many calls at once through the real HTTP server, while its upstream fails.

A tenth of the calls create a resource, and the rest read, list, explain and summarise. They use two protocol versions,
and a fifth ask for a stream. Except for a 429, a fault strikes after the request has taken effect, so repeating a write
would double it.

A read is right if it equals the reply of a server that met no faults. A partial answer must say what it lacks, and keep
the right verdict and counts or say `complete: false`. An error is clear if it names the cause and the next step.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter, deque
from dataclasses import dataclass, field

import httpx
import psutil

from ces_mcp.emulator import SAMPLE_APP, Emulator, Fault
from tests.support.endpoint import PLAIN, VERSIONS, bearer, result_of, tool_call
from tests.support.google_clients import serving
from tests.support.processes import http_server

KEY = "stress-key-0123456789abcdef"
FAILING_SHARE = 0.1
WRITING_SHARE = 0.1
CALL_TIMEOUT = 10
WARM_UP_SHARE = 0.2
MAX_GROWTH_MB = 8
WRITE = "create_evaluation_expectation"

FAULTS = {
    "429": {"status": 429},
    "503": {"status": 503, "after_write": True},
    "reset": {"reset": True, "after_write": True},
    "stall": {"stall": 600, "after_write": True},
    "cut body": {"cut": True, "after_write": True},
}
# A clear error has one of these causes and one of these next steps.
CAUSES = (
    "RESOURCE_EXHAUSTED",
    "UNAVAILABLE",
    "could not be reached",
    "connection failed",
    "No answer within",
)
UNKNOWN_FATE = "may or may not have happened"
STEPS = ("Try again", "Check the network", UNKNOWN_FATE)

# A reply that warns of missing detail must still have these right.
VERDICT = ("verdict", "counts", "passRate")

RIGHT, UNREAD, PARTIAL, CLEAR, WRONG = OUTCOMES = (
    "Right answer",
    "Write done, with a warning that its reply was lost",
    "Partial answer, marked as such",
    "Clear error",
    "Anything else",
)


@dataclass
class Tally:
    outcomes: Counter = field(default_factory=Counter)
    seconds: list = field(default_factory=list)
    memory: list = field(default_factory=list)
    """Resident megabytes after each twentieth of the calls."""
    writes: dict = field(default_factory=dict)
    """Whether each must exist afterwards, by display name; None where the caller was told to check."""
    problems: list = field(default_factory=list)


def reads_of(emulator):
    """Groups of (tool, arguments), each group drawn equally often."""

    def each(tool, collection):
        return [
            (tool, {"name": item["name"]})
            for item in emulator.state.store.members(f"{SAMPLE_APP}/{collection}")
        ]

    return [
        each("get_evaluation_result", "evaluations/-/results"),
        each("explain_evaluation_result", "evaluations/-/results"),
        each("get_evaluation_run", "evaluationRuns"),
        each("summarize_evaluation_run", "evaluationRuns"),
        each("get_evaluation", "evaluations"),
        [("list_evaluations", {"pageSize": size}) for size in (1, 5, 20)],
    ]


def plan(reads, count, rng):
    for number in range(count):
        expectation = {"displayName": f"stress-{number}", "llmCriteria": {"prompt": "The agent is polite."}}
        write = (WRITE, {"evaluationExpectation": expectation})
        call = write if rng.random() < WRITING_SHARE else rng.choice(rng.choice(reads))
        yield *call, {"version": rng.choice(VERSIONS), "progress": rng.random() < 0.2}


async def send(http, url, tool, arguments, **how):
    return result_of(await http.post(url, **tool_call(tool, arguments, headers=bearer(KEY), **how)))


async def right_answers(url, reads):
    async with httpx.AsyncClient(**PLAIN) as http:
        calls = [call for group in reads for call in group]
        return {json.dumps(call): (await send(http, url, *call))["structuredContent"] for call in calls}


def judge(tool, arguments, result, answers, writes):
    text, reply = result["content"][0]["text"], result.get("structuredContent")
    if tool == WRITE:
        name = arguments["evaluationExpectation"]["displayName"]
        writes[name] = None if UNKNOWN_FATE in text else not result.get("isError")
    if result.get("isError"):
        return CLEAR if any(c in text for c in CAUSES) and any(s in text for s in STEPS) else WRONG
    if tool == WRITE:
        return RIGHT if reply.get("displayName") == name else UNREAD if "_warnings" in reply else WRONG
    right = answers[json.dumps((tool, arguments))]
    if reply == right:
        return RIGHT
    same_verdict = all(reply.get(key) == right.get(key) for key in VERDICT)
    return PARTIAL if reply.get("complete") is False or ("_warnings" in reply and same_verdict) else WRONG


async def load(server, calls, count, at_once, answers):
    tally, process = Tally(), psutil.Process(server.process.pid)

    async def caller():
        async with httpx.AsyncClient(**PLAIN) as http:
            for tool, arguments, how in calls:
                started = time.monotonic()
                try:
                    result = await send(http, server.url, tool, arguments, **how)
                    outcome = judge(tool, arguments, result, answers, tally.writes)
                except (httpx.HTTPError, AssertionError, LookupError) as error:
                    result, outcome = error, WRONG
                tally.seconds.append(time.monotonic() - started)
                tally.outcomes[outcome] += 1
                if outcome == WRONG:
                    tally.problems.append(f"{tool} {arguments}: {result!r}"[:600])
                if len(tally.seconds) % (count // 20) == 0:
                    tally.memory.append(process.memory_info().rss / 1e6)

    await asyncio.gather(*(caller() for _ in range(at_once)))
    return tally


def inject_faults(emulator):
    # Each is tried in turn, so this rate leaves the stated share of requests struck.
    rate = 1 - (1 - FAILING_SHARE) ** (1 / len(FAULTS))
    return {
        name: emulator.inject(Fault(rate=rate, seed=seed, **how))
        for seed, (name, how) in enumerate(FAULTS.items())
    }


def audit_writes(emulator, writes):
    """(sent more than once, stored otherwise than the caller was told)"""
    sent = Counter(request.json()["displayName"] for request in emulator.requests if request.method == "POST")
    stored = Counter(
        e["displayName"] for e in emulator.state.store.members(f"{SAMPLE_APP}/evaluationExpectations")
    )
    doubled = sum(max(sent[name], stored[name]) > 1 for name in writes)
    return doubled, sum(told is not None and told != bool(stored[name]) for name, told in writes.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--at-once", type=int, default=100)
    given = parser.parse_args()
    if given.calls < 20 or given.at_once < 1:
        parser.error("Give at least 20 calls, and at least 1 at once.")

    emulator = Emulator(run_seconds=0)
    reads = reads_of(emulator)
    env = {"CES_MCP_API_KEY": KEY, "CES_MCP_ACCESS_TOKEN": "sample", "CES_MCP_APP": SAMPLE_APP}
    with serving(emulator) as upstream:
        options = ["--endpoint", upstream, "--auth", "key", "--allow-write", "--call-timeout", CALL_TIMEOUT]
        options += ["--toolsets", "all", "--rate-limit", 0, "--read-quota", 0]
        # From another process, so that the one under test starts with a cold cache.
        with http_server(*options, env=env) as undisturbed:
            answers = asyncio.run(right_answers(undisturbed.url, reads))
        emulator.requests, faults = deque(), inject_faults(emulator)
        with http_server(*options, env=env) as server:
            calls, started = plan(reads, given.calls, random.Random(0)), time.monotonic()
            tally = asyncio.run(load(server, calls, given.calls, given.at_once, answers))
            elapsed, exit_code, log = time.monotonic() - started, server.stop(), server.log()

    doubled, misreported = audit_writes(emulator, tally.writes)
    warm, *later = tally.memory[round(20 * WARM_UP_SHARE) - 1 :]
    percentiles = statistics.quantiles(tally.seconds, n=100, method="inclusive")
    struck = sum(fault.struck for fault in faults.values())
    logged = sum("tool" in line for line in log)
    rows = {
        "Calls": f"{given.calls:,}, {given.at_once} at once, in {elapsed:.0f} s",
        "Upstream requests": f"{len(emulator.requests):,}",
        "Failed on purpose": f"{struck:,} ({', '.join(f'{n}: {f.struck}' for n, f in faults.items())})",
        **{outcome: f"{tally.outcomes[outcome]:,}" for outcome in OUTCOMES},
        "Writes: made, doubled, misreported": f"{len(tally.writes):,}, {doubled}, {misreported}",
        "Seconds a call: median, 99th percentile, longest": (
            f"{percentiles[49]:.2f}, {percentiles[98]:.2f}, {max(tally.seconds):.2f}"
        ),
        f"Server memory, MB: after {WARM_UP_SHARE:.0%} of the calls, at the end, peak": (
            f"{warm:.0f}, {later[-1]:.0f}, {max(tally.memory):.0f}"
        ),
    }
    print(
        "| Measure | Result |\n|---|---|",
        *(f"| {name} | {value} |" for name, value in rows.items()),
        sep="\n",
    )

    failures = {
        "a call ended in neither an answer nor a clear error": tally.problems,
        "a write was doubled or misreported": doubled or misreported,
        f"memory grew by more than {MAX_GROWTH_MB} MB": max(later) - warm > MAX_GROWTH_MB,
        f"the log has {logged} calls": logged != given.calls,
        "the server logged an error": any(line["severity"] == "ERROR" for line in log),
        f"the server exited with {exit_code}": exit_code,
    }
    if failed := [what for what, happened in failures.items() if happened]:
        sys.exit("\n".join([*tally.problems[:10], f"Failed: {'; '.join(failed)}."]))


if __name__ == "__main__":
    main()
