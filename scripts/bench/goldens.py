"""Time and memory of validate_golden_csv, by the number of evaluations."""

import time
import tracemalloc

from ces_mcp.cli.asking import call_tool
from ces_mcp.jobs.goldens.format import Golden, Step
from ces_mcp.jobs.goldens.writer import for_spreadsheet
from ces_mcp.settings import Settings

TURNS = 10
REPEATS = 3


def _turn(number: int) -> list[Step]:
    order = f"A-{number}"
    return [
        Step("INPUT_TEXT", {"text_content": f"Hello, where is order {order}?"}),
        Step(
            "EXPECTATION_TOOL_CALL", {"tool_name": "lookup_order", "tool_call_args_json": {"order_id": order}}
        ),
        Step(
            "EXPECTATION_TEXT", {"response_agent": "Shop assistant", "text_content": f"{order} has shipped."}
        ),
    ]


def _cpu_seconds(text: str, count: int) -> float:
    started = time.process_time()
    reply = call_tool(Settings(), "validate_golden_csv", {"csv": text})
    assert (reply["valid"], reply["evaluationCount"]) == (True, count)
    return time.process_time() - started


def main() -> None:
    print(
        f"| Evaluations of {TURNS} turns | Rows | File, MB | CPU, s (best of {REPEATS}) | Peak allocated, MB |"
    )
    print("|--:|--:|--:|--:|--:|")
    for count in (100, 1000):
        text = for_spreadsheet(
            Golden(f"Case {n}", {}, [_turn(n * TURNS + turn) for turn in range(TURNS)]) for n in range(count)
        )
        seconds = min(_cpu_seconds(text, count) for _ in range(REPEATS))
        tracemalloc.start()
        _cpu_seconds(text, count)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        rows = len(text.splitlines())
        print(f"| {count:,} | {rows:,} | {len(text) / 1e6:.1f} | {seconds:.2f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main()
