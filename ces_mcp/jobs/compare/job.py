"""The `compare` job."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.compare.comparison import Comparison, comparison_in
from ces_mcp.jobs.compare.sides import open_sides
from ces_mcp.jobs.search.job import search_compare
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, Twin, job
from ces_mcp.session import Session
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.workspace import RunName
from ces_mcp.writes.reruns import Channel, ToolCalls
from ces_mcp.writes.selection import COSTS, Selection

_HOUR = 3600


def _option(help: str, metavar: str = "") -> Arg:
    return Arg(help, metavar, on_tool=False)


@job(
    tool=AsTool(
        "compare_evaluation_runs",
        "Is a run or version better than another, or is it chance? Also by tag, latency and tokens, with what "
        "regressed and the edits to the app.",
    ),
    command=AsCommand(
        Heading.FAILURES,
        settings=("allow_write",),
        twin=Twin(search_compare, names.SEARCH_EVALUATION.matches),
    ),
    fills_from_the_right=True,
)
async def compare(
    session: Session,
    baseline: Annotated[RunName, Arg("Same forms as candidate. Default: what was run before it")] = "",
    candidate: Annotated[
        RunName, Arg("A run or version (id or display name), `draft` or `deployment:NAME`")
    ] = LATEST,
    *,
    dataset: Annotated[str, _option("Compare only this dataset")] = "",
    evaluation: Annotated[Sequence[str], _option("Compare only these evaluations", "A,B")] = (),
    tag: Annotated[Sequence[str], _option("Compare only the evaluations with any of these tags", "A,B")] = (),
    channel: Annotated[Channel | None, _option("Pool the runs by text or by voice")] = None,
    tool_calls: Annotated[ToolCalls | None, _option("Pool the runs with real or with fake tools")] = None,
    persona: Annotated[Sequence[str], _option("Pool the runs as these personas", "A,B")] = (),
    start: Annotated[bool, _option("First run what a side lacks. Needs --allow-write")] = False,
    run_count: Annotated[
        int | None, Field(ge=1), _option("With --start, the repeats that each side needs")
    ] = None,
    timeout: Annotated[float, Field(ge=0), _option("With --start, how long to wait for the runs")] = _HOUR,
) -> Comparison:
    """Say whether CANDIDATE is better than BASELINE, what regressed, and what changed in the app.

    A side is a run, a snapshot file, a version, `draft` or `deployment:NAME`. The last three stand for all their
    runs with one set-up. One side alone is the CANDIDATE, which defaults to `latest`. BASELINE defaults to what
    was run before it. The command also takes the full names of search evaluations.
    """
    tests, tags, personas = map(_split, (evaluation, tag, persona))
    selection = Selection(dataset, tests, tags, run_count, channel, tool_calls, personas)
    if selection.is_mixed:
        raise ArgumentError("Give either --dataset, or any of --evaluation and --tag.")
    if start:
        session.require(Effect.WRITE, f"--start, {COSTS}")
    elif run_count or timeout != _HOUR:
        raise ArgumentError(f"--{'run-count' if run_count else 'timeout'} has no effect without --start.")
    old, new = await open_sides(session, baseline, candidate, selection, wait=timeout if start else None)
    found = comparison_in(await read_evidence(new, old, Wanted.CAUSES | Wanted.COST), session.journal.warn)
    assert found
    return found


def _split(given: Sequence[str]) -> list[str]:
    """As the gate's lists are, a repeated option is the same as one with commas."""
    pieces = [piece.strip() for text in given for piece in text.split(",") if piece.strip()]
    if given and not pieces:
        raise ArgumentError("A selection is empty. Give at least one value, or leave the option out.")
    return pieces
