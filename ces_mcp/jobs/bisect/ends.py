"""Where a bisection looks, and with which set-up: what earlier runs show, and the versions between its ends."""

from contextlib import aclosing, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.domain.runs.run import Run, Tally
from ces_mcp.domain.runs.setup import Setup
from ces_mcp.domain.runs.timeline import Cell
from ces_mcp.errors import ApiError, ArgumentError
from ces_mcp.jobs.bisect.answer import Version
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological, stamp
from ces_mcp.sources.named_states import DRAFT
from ces_mcp.sources.resolver import Resolver
from ces_mcp.sources.runs.baselines import RUNS_OUT_OF_ORDER
from ces_mcp.sources.runs.trend import own_tally
from ces_mcp.sources.source import Source

_VERSION_FIELDS = "name,displayName,createTime"


class Seen(NamedTuple):
    failed: Run | None = None
    """The run of the newest state on which the evaluation failed."""
    passed: Run | None = None
    """The run of the last state before that on which it passed."""
    model: Run | None = None
    """The run whose settings to use."""

    def doubt(self, setup: Setup | None) -> str:
        """Why the good end may never have passed as it is now run, if it may not."""
        if not (self.passed and self.passed.version_id):
            return "which only stands in for the draft on which it last passed"
        if setup and not self.passed.setup.matches(setup):
            return f"where it passed only with another set-up ({self.passed.setup})"
        return ""


async def seen_in_runs(source: Source, id_: str, config: Json) -> Seen:
    """Runs with the set-up that `config` asks for tell most, but any tell where to look."""
    cells = await _recent_cells(source, id_, config)
    failures = [cell.run for cell in cells if cell.tally.failed]
    if not failures:
        return Seen(model=cells[0].run if cells else None)
    setup = next((run for run in failures if run.setup.answers({"config": config})), failures[0]).setup
    failed = max((run for run in failures if run.setup.matches(setup)), key=lambda run: run.place)
    passes = [c.run for c in cells if c.tally.passed and not c.tally.failed and c.run.place < failed.place]
    passes = [run for run in passes if run.setup.matches(setup)] or passes
    # If the team has since turned to fakes, they hold even though those runs only errored.
    has_turned = not cells[0].tally.judged and cells[0].run.setup.has_fakes
    return Seen(
        failed, max(passes, key=lambda run: run.place, default=None), cells[0].run if has_turned else failed
    )


async def _recent_cells(source: Source, id_: str, config: Json) -> list[Cell]:
    """Newest first, to some way beyond a pass that came before a failure."""
    found: list[tuple[Run, Tally]] = []
    broke_in: Setup | None = None
    passes = 0
    async with aclosing(source.runs()) as runs:
        async for run in runs:
            # A run that was cancelled or broke down may have no counts.
            tallies = dict.fromkeys(run.requested, Tally()) | run.tallies
            for tally in (await own_tally(source, id_, tallies)).values():
                found.append((run, tally))
                if tally.failed:
                    broke_in = broke_in or (run.setup if run.setup.answers({"config": config}) else None)
                elif tally.passed and broke_in and run.setup.matches(broke_in):
                    passes += 1
            if passes > RUNS_OUT_OF_ORDER:
                break
    placed = await source.timeline.placed([run for run, _ in found])
    return [Cell(n, run, found[n][1]) for n, run in enumerate(placed)]


async def versions_to_search(
    resolver: Resolver, source: Source, seen: Seen, good: str, bad: str, label: str
) -> list[Version]:
    """From the good end to the bad. A version that a run used may be missing from the list, so ends are read by id."""

    def version(item: Json) -> Version:
        name = f"{source.app}/versions/{names.id_of(str(item.get('name')))}"
        return Version(
            name=name,
            display_name=item.get("displayName") or names.id_of(name),
            create_time=item.get("createTime", ""),
        )

    async def end(text: str) -> Version:
        if text == DRAFT:
            return Version(display_name=DRAFT, create_time=stamp(datetime.now(UTC)))
        if names.is_id(text):
            with suppress(ApiError):
                return version(
                    await source.get(names.VERSION, f"{source.app}/versions/{text}", _VERSION_FIELDS)
                )
        name = await resolver.resolve(text, names.VERSION)
        if not names.is_under(name, source.app):
            raise ArgumentError(f"{name} is not in {source.app}, which holds the evaluation.")
        return version(await source.get(names.VERSION, name, _VERSION_FIELDS))

    saved = sorted([version(item) async for item in source.items(names.VERSION, _VERSION_FIELDS)], key=_time)
    if not (bad or seen.failed or good):
        raise ArgumentError(f"No recent run shows {label} failing. Name the ends with --good and --bad.")
    last = await end(bad or (seen.failed and seen.failed.version_id) or DRAFT)
    if good or (seen.passed and seen.passed.version_id):
        first = await end(good or (seen.passed.version_id if seen.passed else ""))
    else:
        # It passed on the draft, and the newest version saved before then is the nearest to that.
        before = [each for each in saved if seen.passed and _time(each) <= seen.passed.started]
        if not before:
            raise ArgumentError(
                f"No recent run shows {label} passing every repeat since a version was saved. "
                "Name the good version with --good."
            )
        first = before[-1]
    if _time(first) >= _time(last) or first.name == last.name:
        raise ArgumentError(
            f"The good version, {first}, is not older than the bad one, {last}, so there is nothing between them to "
            "search. Name other ends with --good and --bad. If it passed and failed on one version, it is flaky "
            "or the cause is outside the app."
        )
    return [first, *(each for each in saved if _time(first) < _time(each) < _time(last)), last]


def _time(version: Version) -> float:
    return chronological(version.create_time)
