"""Reading all that a run's report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic_core import from_json, to_json

from ces_mcp import files, names
from ces_mcp.analysis.decision import Decision
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.results.result import Result
from ces_mcp.jobs.compare.comparison import compare
from ces_mcp.jobs.coverage.coverage import Coverage
from ces_mcp.jobs.coverage.job import run_coverage
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.diagnosis import diagnose
from ces_mcp.jobs.diagnose.job import gather_evidence
from ces_mcp.jobs.diagnose.problems import Evidence, Window
from ces_mcp.jobs.gate import checks as run_gate
from ces_mcp.jobs.gate import search_checks as search_gate
from ces_mcp.jobs.gate.checks import RunEvidence
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.jobs.history.history import History
from ces_mcp.jobs.history.job import read_history
from ces_mcp.jobs.search.quality import SearchEvidence, search_evidence
from ces_mcp.models.base import Json
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.runs.baselines import edits_between, read_both, warn_if_older
from ces_mcp.sources.runs.conversations import time_turns, whole_result
from ces_mcp.sources.runs.full_runs import choose_run
from ces_mcp.sources.runs.results import OpenRun
from ces_mcp.sources.session import RunName, Session


@dataclass
class ReportContent:
    evidence: RunEvidence | SearchEvidence
    decision: Decision | None = None
    origin: str = ""
    """Where the data came from, unless from Google."""
    diagnosis: Diagnosis | None = None
    past: Evidence | None = None
    """What a diagnosis rests on."""
    history: History | None = None
    coverage: Coverage | None = None
    shown: dict[str, Result] = field(default_factory=dict)
    """The results that are shown turn by turn, by name. Of repeats that fail alike, only one is."""


async def report_content(session: Session, run: RunName, baseline: RunName = "") -> ReportContent:
    if isinstance(run, str) and names.SEARCH_EVALUATION.matches(run.strip()):
        session.place(names.SEARCH_EVALUATION, run)
        found = await search_evidence(session, run, str(baseline))
        # A search evaluation has figures, and no verdict of its own.
        return ReportContent(found, search_gate.judge(found, ()) if baseline else None, session.origin)
    session.place(names.RUN, run, baseline)
    opened, since_then = await choose_run(session, run)
    content = await read_for_page(opened, await session.open_run(baseline) if baseline else None)
    assert isinstance(content.evidence, RunEvidence) and content.diagnosis
    content.diagnosis.since_then = since_then
    content.decision = run_gate.judge(content.evidence, Rules(min_pass_rate=1))
    for line in content.evidence.results.lacking if not content.evidence.results.complete else ():
        session.warn(f"The report is incomplete. {line}")
    return content


async def read_for_gate(opened: OpenRun, baseline: OpenRun | None, *, with_past: bool) -> ReportContent:
    """Reads what the gate's rules need and, `with_past`, the earlier runs and the edits between them."""
    past = await gather_evidence(opened, baseline, whole=True) if with_past else None
    if past:
        old, new = past.baseline if baseline else None, past.results
    else:
        old, new = await read_both(baseline, opened, whole=True) if baseline else (None, await opened.read())
    evidence = await _compared(RunEvidence(new, old), opened, baseline, past)
    return ReportContent(evidence, origin=opened.source.origin, past=past)


async def read_for_page(opened: OpenRun, baseline: OpenRun | None) -> ReportContent:
    source, run = opened
    # A scan passes each result once, so those that will be shown are kept then, as compact bytes.
    kept: dict[tuple[object, ...], tuple[int, str, bytes]] = {}
    places = {name: place for place, name in enumerate(run.results)}

    def keep(digest: Digest, item: Json) -> None:
        tally, place = run.tallies.get(digest.evaluation_id), places.get(digest.name, len(places))
        is_earliest = digest.signature not in kept or place < kept[digest.signature][0]
        if is_earliest and (digest.findings or (tally and tally.failed)):
            kept[digest.signature] = place, digest.name, to_json(item)

    gathered = await gather_evidence(opened, baseline, whole=True, on_result=keep)
    results = gathered.results
    evidence = await _compared(
        RunEvidence(results, gathered.baseline if baseline else None), opened, baseline, gathered
    )
    # A flaky evaluation shows a passing repeat beside the failing one.
    telling = (d for d in reversed(results.digests) if d.findings or results.tallies[d.evaluation_id].failed)
    one_of_each = {d.signature: d.name for d in telling}.values()
    turns = await time_turns(source, results, with_words=set(one_of_each))
    if baseline and evidence.baseline:
        await time_turns(baseline.source, evidence.baseline)
    content = ReportContent(evidence, origin=source.origin, diagnosis=diagnose(gathered), past=gathered)
    content.coverage = await run_coverage(source, results)
    if not results.digests:
        return content
    content.history = await source.session.optional("the recent runs", read_history(source, until=run))
    items = {name: item for _, name, item in kept.values()}
    wanted = {*one_of_each, *(turn.result for turn in evidence.latency.slowest_turns)}

    async def read(name: str) -> None:
        item = from_json(items.pop(name)) if name in items else None
        content.shown[name] = await whole_result(source, name, results.context, item, turns.get(name))
        await source.session.progress(len(content.shown), len(wanted), "conversations read")

    for error in (await for_each(sorted(wanted), read)).values():
        source.session.warn_unread("a conversation", error)
    return content


async def _compared(
    evidence: RunEvidence, opened: OpenRun, baseline: OpenRun | None, past: Evidence | None
) -> RunEvidence:
    if baseline and evidence.baseline:
        known = past.edits.get(Window(baseline.run.name, opened.run.name)) if past else None
        edits = await edits_between(baseline, opened) if known is None else known
        await warn_if_older(baseline, opened, edits)
        evidence.comparison = compare(evidence.baseline, evidence.results, edits or ())
        for warning in evidence.comparison.warnings:
            opened.source.session.warn(warning)
    return evidence


class Written(Answer):
    path: str


def write_report(content: ReportContent, path: Path, warnings: Sequence[str]) -> Written:
    from ces_mcp.jobs.report_page.pages import page

    files.write(path, page(content, list(dict.fromkeys(warnings))))
    return Written(path=str(path))
