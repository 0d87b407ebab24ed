"""Diagnosing a run: its failures, their past, and the edits behind them."""

from ces_mcp import names
from ces_mcp.analysis.runs import sampling
from ces_mcp.analysis.runs.matching import Likeness
from ces_mcp.domain.runs.run import Run
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.diagnosis import diagnose
from ces_mcp.jobs.diagnose.problems import Evidence, Window
from ces_mcp.sources.runs.baselines import (
    Earlier,
    best_baseline,
    earlier_runs,
    edits_between,
    ran_an_older_state,
    read_both,
)
from ces_mcp.sources.runs.full_runs import choose_run
from ces_mcp.sources.runs.results import OnResult, OpenRun
from ces_mcp.sources.session import RunName, Session

RUNS_OF_HISTORY = 9


async def diagnose_run(session: Session, run: RunName = "", baseline: RunName = "") -> Diagnosis:
    session.place(names.RUN, run, baseline)
    opened, since_then = await choose_run(session, run)
    found = diagnose(await gather_evidence(opened, await session.open_run(baseline) if baseline else None))
    found.since_then = since_then
    return found


async def gather_evidence(
    opened: OpenRun, baseline: OpenRun | None, *, whole: bool = False, on_result: OnResult | None = None
) -> Evidence:
    """With a baseline, failures are new or old as of that run, and the runs after it are not looked at."""
    source, run = opened
    if not whole:
        await opened.prepare_sample()
    past_of = baseline or opened
    listed = await source.session.optional("the earlier runs", earlier_runs(past_of, RUNS_OF_HISTORY))
    found = listed or []
    earlier = _recent(found)
    if not baseline and (previous := best_baseline(found)):
        whole_run = await source.session.optional("the previous run", source.run(previous.name))
        baseline = OpenRun(source, whole_run) if whole_run else None
    if baseline:
        if all(each.name != baseline.run.name for each in earlier):
            earlier.insert(len(earlier) if baseline is past_of else 0, baseline.run)
        old, new = await read_both(baseline, opened, whole=whole, on_result=on_result)
    else:
        old, new = None, await opened.read(None, None if whole else sampling.of_candidate(run), on_result)
    if names.same(past_of.source.app, source.app):
        *earlier, new.run = await source.timeline.placed([*earlier, run])
    else:
        earlier = await past_of.source.timeline.placed(earlier)
    ids = {id_ for each in earlier for id_ in each.tallies} - new.context.labels.keys()
    labels = (await past_of.source.context(ids, with_names=False)).labels if ids else {}
    evidence = Evidence(new, old, earlier, labels, past_is_known=listed is not None)
    for good, bad in evidence.windows():
        sides = [OpenRun(source if each.name == run.name else past_of.source, each) for each in (good, bad)]
        window = Window(good.name, bad.name)
        if (edits := await edits_between(*sides)) is not None:
            evidence.edits[window] = edits
            if edits and await ran_an_older_state(*sides):
                evidence.rolled_back.add(window)
    return evidence


def _recent(found: Earlier) -> list[Run]:
    """Oldest first. A narrow run takes no full one's place, but what it showed of its tests counts."""
    close = [place for place, (like, _) in enumerate(found) if like >= Likeness.MOSTLY_THE_SAME]
    end = close[RUNS_OF_HISTORY - 1] + 1 if len(close) >= RUNS_OF_HISTORY else len(found)
    return [run for _, run in reversed(found[:end])]
