"""The `report` and `search report` jobs."""

from typing import Annotated

from ces_mcp import files, names
from ces_mcp.analysis.decision import Decision
from ces_mcp.domain.answer import Answer
from ces_mcp.jobs.arguments import Redact
from ces_mcp.jobs.diagnose.diagnosis import diagnosis_of
from ces_mcp.jobs.gate import search_checks
from ces_mcp.jobs.gate.checks import Case, judge
from ces_mcp.jobs.gate.lead import lead_of
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.jobs.report_page.outline import RunContent
from ces_mcp.jobs.report_page.pages import page
from ces_mcp.jobs.search.reading import SearchEvidence, search_evidence
from ces_mcp.registry.job import Arg, AsCommand, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.named_states import KINDS
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.resolver import LATEST
from ces_mcp.sources.runs.evidence import Wanted, read_evidence
from ces_mcp.sources.state_runs import as_baseline_of, open_side
from ces_mcp.sources.workspace import FilePath, RunName

_KINDS = Ref(names.RUN, names.SEARCH_EVALUATION)
_RULES = Rules(min_pass_rate=1)
PageFile = Annotated[
    FilePath,
    Arg(
        "The file to write or to replace, or - for standard output",
        metavar="FILE",
        flags=("-o", "--output"),
        has_variable=True,
    ),
]
ReportBaseline = Annotated[
    RunName,
    Ref(*KINDS, names.SEARCH_EVALUATION),
    Arg("Also show what changed since this run", metavar="RUN", has_variable=True),
]


class Written(Answer):
    path: str = ""
    html: str = ""
    """The page itself, if no file was to be written."""


@job(command=AsCommand(Heading.CI))
async def report(
    session: Session,
    run: Annotated[RunName, _KINDS] = "",
    output: PageFile = "report.html",
    *,
    baseline: ReportBaseline = "",
    redact: Redact = False,
) -> Written:
    """Write a run's report as one HTML file.

    RUN is as for `diagnose`, and the baseline as for `compare`. The full name of a search evaluation works too.
    """
    if path := files.unless_dash(output):
        files.check_writable(path)
        files.check_not_read([path], map(session.workspace.snapshot_path, (run, baseline)))
    sources = session.sources.masked() if redact else session.sources
    is_search = isinstance(run, str) and names.SEARCH_EVALUATION.matches(run.strip())
    content, decision = await (_of_search if is_search else _of_run)(sources, run, baseline)
    html = page(content, decision, session.journal.warnings)
    if not path:
        return Written(html=html)
    files.write(path, html)
    return Written(path=str(path))


@job(command=AsCommand(Heading.SEARCH, group="search"))
async def search_report(
    session: Session,
    evaluation: str = LATEST,
    output: PageFile = "report.html",
    *,
    baseline: ReportBaseline = "",
    redact: Redact = False,
) -> Written:
    """Write an evaluation's report as one HTML file.

    EVALUATION is as for `summary`.
    """
    name = await session.resolver.resolve(evaluation, names.SEARCH_EVALUATION)
    return await report(session, name, output, baseline=baseline, redact=redact)


async def _of_search(
    sources: Sources, name: RunName, baseline: RunName
) -> tuple[SearchEvidence, Decision | None]:
    found = await search_evidence(sources, str(name), str(baseline))
    # A search evaluation has figures, and no verdict of its own.
    return found, search_checks.judge(found, (), max_errors=0) if baseline else None


async def _of_run(sources: Sources, run: RunName, baseline: RunName) -> tuple[RunContent, Decision]:
    opened, since_then = await sources.choose_run(run)
    named = await as_baseline_of(await open_side(sources, baseline), opened.run) if baseline else None
    evidence = await read_evidence(opened, named, Wanted.EVERYTHING)
    case = Case.of(evidence, sources.journal.warn)
    for line in () if evidence.results.complete else evidence.results.lacking:
        sources.journal.warn(f"The report is incomplete. {line}")
    diagnosis = diagnosis_of(evidence).model_copy(update={"since_then": since_then})
    decision = judge(case, _RULES)
    lead = lead_of(decision, case.results, case, _RULES)
    return RunContent(evidence, diagnosis, case.comparison, case.coverage, lead), decision
