"""From what someone calls a side of a diff to that state of the app."""

import os
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.domain.states.state import State, Version
from ces_mcp.errors import ArgumentError
from ces_mcp.models.times import END_OF_TIME
from ces_mcp.session import Session
from ces_mcp.sources.folder.state import state_in
from ces_mcp.sources.folder.store import read_suite
from ces_mcp.sources.named_states import DRAFT, NamedState, state_or_run
from ces_mcp.sources.runs.baselines import best_baseline, earlier_runs
from ces_mcp.sources.runs.edits import edits_between, masked_alike, state_of
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source
from ces_mcp.sources.workspace import RunName


class Side(NamedTuple):
    title: str
    name: str
    """By which it can be asked for again."""
    held: OpenRun | State
    """A run's state depends on which side it is, so it is read later."""
    source: Source | None = None
    time: str = ""


async def open_side(session: Session, given: RunName) -> Side:
    text = os.fspath(given).strip()
    is_draft = given == text and text.casefold() == DRAFT
    if session.workspace.transport == "cli" and not is_draft and os.path.isdir(given):  # noqa: PTH112, ASYNC240
        return Side(text, text, state_in(await read_suite(session.workspace, given), session.journal))
    found = await state_or_run(session.sources, given, runs_win=False)
    if not isinstance(found, NamedState):
        return run_side(await session.sources.open_run(found))
    if found.version:
        return _version_side(found.source, found.version, await found.contents())
    return Side("the draft", DRAFT, await found.contents(), found.source, END_OF_TIME)


async def newest_side(session: Session) -> Side:
    """The newest full run, or the draft of an app that has none."""
    source = session.sources.live()
    if not [run async for run in source.runs(1)]:
        return await open_side(session, DRAFT)
    return run_side((await session.sources.choose_run("")).opened)


def run_side(opened: OpenRun) -> Side:
    snapshot, run = opened.source.provenance.snapshot, opened.run
    return Side(f"{run.title} ({run.version})", str(snapshot or run.name), opened, opened.source)


async def baseline_of(after: Side) -> Side:
    """The previous comparable run of a run, or else the last version that differs."""
    source, held, found = after.source, after.held, None
    if source and isinstance(held, OpenRun):
        if previous := best_baseline(await earlier_runs(held)):
            return run_side(OpenRun(source, previous))._replace(name=previous.name)
        found = await source.states.preceding_run(held.run, await source.states.of_run(held.run))
    elif source and isinstance(held, State):
        found = await source.states.preceding(after.time, held)
    if not (source and found):
        raise ArgumentError(
            f"No earlier run or version differs from {after.title}. Name what to compare it with."
        )
    return _version_side(source, *found)


async def edits_of(before: Side, after: Side) -> Edits:
    old, new = before.held, after.held
    if isinstance(old, OpenRun) and isinstance(new, OpenRun) and (edits := await edits_between(old, new)):
        return edits
    states = await _state(before, after, as_baseline=True), await _state(after, before)
    edits = Edits(*states, are_whole=all(each.is_sure and not each.doubt for each in states))
    is_masked = any(side.source and side.source.provenance.saved_redacted for side in (before, after))
    return masked_alike(edits) if is_masked and before.source is not after.source else edits


async def _state(side: Side, other: Side, *, as_baseline: bool = False) -> State:
    if isinstance(held := side.held, State):
        return held
    # A snapshot of format 1 lacks the state, which the app may still tell.
    beside = (
        OpenRun(other.source, held.run)
        if other.source and names.same(other.source.app, held.run.app)
        else None
    )
    found = await state_of(held, beside, as_baseline=as_baseline) if beside else None
    return found or await held.source.states.of_run(held.run, as_baseline=as_baseline)


def _version_side(source: Source, version: Version, state: State) -> Side:
    return Side(
        f"the version {version}", f"{source.app}/versions/{version.id}", state, source, version.create_time
    )
