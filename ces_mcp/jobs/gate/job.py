"""Judging a run or a search evaluation for CI, after starting it and waiting for it if need be."""

from collections.abc import Sequence

from ces_mcp import files, names
from ces_mcp.access import Effect
from ces_mcp.analysis.decision import Decision, GateCheck
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.gate import search_checks
from ces_mcp.jobs.gate.answer import GateResult, Ruling
from ces_mcp.jobs.gate.junit import junit
from ces_mcp.jobs.gate.markdown import markdown
from ces_mcp.jobs.gate.options import RUN_RULES, RUN_SELECTION, SEARCH_SELECTION, GateOptions
from ces_mcp.jobs.gate.run_gate import RunGate
from ces_mcp.jobs.report_page.pages import page
from ces_mcp.jobs.search.evaluations import create_evaluation, follow_evaluation
from ces_mcp.jobs.search.reading import search_evidence
from ces_mcp.registry.job import AsCommand, Heading, job
from ces_mcp.session import Session
from ces_mcp.settings import flag
from ces_mcp.sources.named_states import place_beside
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.runs.baselines import PREVIOUS
from ces_mcp.sources.workspace import RunName
from ces_mcp.writes.running import started_name
from ces_mcp.writes.selection import COSTS


def _interrupted() -> GateResult:
    """Left alone, an interrupted command would exit 1, which says that the run failed."""
    return GateResult(
        **dict(Decision.of([GateCheck.unknown("Run", "Interrupted. A run that was started goes on.")]))
    )


@job(command=AsCommand(Heading.CI, settings=("allow_write", "search_quota"), if_interrupted=_interrupted))
async def gate(session: Session, run: RunName = "", *, options: GateOptions) -> GateResult:
    """Judge a run, for CI: exit 0 if it passes, 1 if it fails, 3 if that cannot be told, 2 on an error.

    RUN is a full name, a snapshot file or, with --app, an id, a display name, `latest` or
    `latest:DATASET`. It is a search evaluation if its full name says so, or with --min. In place of RUN, --start
    runs a selection and waits.
    """
    if bool(str(run).strip()) == options.start:
        raise ArgumentError("Give either a run to judge, or --start with a selection.")
    kind = _kind_of(run, options)
    needs_files = (
        options.start
        and kind is names.RUN
        and ("simulations" in options.include or not options.selection.names_tests)
    )
    if needs_files and not options.suite and (repository := session.settings.repository):
        options = options.model_copy(update={"suite": repository.folder})
    _check_options(session, run, options, is_search=kind is names.SEARCH_EVALUATION)
    files.check_outputs(options.outputs)
    texts = filter(None, (options.junit, options.markdown, options.html))
    files.check_not_read(options.outputs.values(), [session.workspace.snapshot_path(run)])
    # Only --snapshot is meant to take the baseline's place.
    files.check_not_read(texts, [session.workspace.snapshot_path(options.baseline)])
    if kind is names.RUN:
        place_beside(session.sources, run, options.baseline)
    else:
        session.resolver.place(kind, run, options.baseline)
    sources = session.sources.masked() if options.redact else session.sources
    if kind is names.RUN:
        ruling = await RunGate(session, sources, options).judge(run)
    else:
        ruling = await _judge_search(session, sources, run, options)
    _write_files(ruling, options, session.journal.warnings)
    return ruling.result


def _kind_of(run: RunName, options: GateOptions) -> names.Kind:
    if isinstance(run, str) and names.is_full(run.strip()):
        return names.check(run.strip(), names.RUN, names.SEARCH_EVALUATION)
    if options.start:
        return names.SEARCH_EVALUATION if options.query_set or options.serving_config else names.RUN
    return names.SEARCH_EVALUATION if options.min else names.RUN


def _check_options(session: Session, run: RunName, options: GateOptions, *, is_search: bool) -> None:
    """Refuses whatever can be refused before anything is read or started."""
    if not options.start:
        options.refuse_given((*RUN_SELECTION, *SEARCH_SELECTION), "without --start")
    elif is_search:
        options.refuse_given(RUN_SELECTION, "on a search evaluation")
    # A rule is refused from a variable too: to drop it would pass what it was meant to stop.
    for rule in RUN_RULES if is_search else ("min",):
        if getattr(options, rule) != GateOptions.model_fields[rule].default:
            raise ArgumentError(
                f"{flag(rule)} does not apply to {'a search evaluation' if is_search else 'a run'}."
            )
    if options.start:
        session.require(Effect.WRITE, f"--start, {COSTS}")
    if is_search:
        _check_for_search(options)
    else:
        _check_for_run(session, run, options)


def _check_for_search(options: GateOptions) -> None:
    if options.baseline == PREVIOUS:
        raise ArgumentError(
            f"--baseline {PREVIOUS} does not apply to a search evaluation. Name the baseline."
        )
    if options.start and not (
        options.query_set and options.serving_config and (options.min or options.baseline)
    ):
        raise ArgumentError(
            "To start a search evaluation, give --query-set, --serving-config, and --min or --baseline."
        )


def _check_for_run(session: Session, run: RunName, options: GateOptions) -> None:
    if options.start and (options.selection.is_mixed or not (options.selection.names_tests or options.suite)):
        raise ArgumentError(
            "--start needs either --dataset, or any of --evaluation and --tag. With --suite, it can do without."
        )
    if options.suite and not options.start:
        raise ArgumentError("--suite needs --start: a run that was already made did not test these files.")
    if "simulations" in options.include and not options.suite:
        raise ArgumentError("--include simulations needs --start and --suite: they are pushed, and then run.")
    if "tool-tests" in options.include:
        session.require(Effect.WRITE, "--include tool-tests, which calls the agent's real tools,")
        if options.app_version:
            raise ArgumentError(
                "--include tool-tests cannot go with --app-version: Google calls the draft's tools."
            )
    if options.force and not options.suite:
        raise ArgumentError("--force needs --suite.")
    if options.require_same_tests and not options.baseline:
        raise ArgumentError("--require-same-tests needs --baseline.")
    if options.retry_failed:
        session.require(Effect.WRITE, f"--retry-failed, {COSTS}")
        if session.workspace.snapshot_path(run):
            raise ArgumentError("--retry-failed cannot rerun a snapshot. Give the run's name.")
    if options.snapshot:
        files.check_replaceable(options.snapshot)


async def _judge_search(session: Session, sources: Sources, run: RunName, options: GateOptions) -> Ruling:
    kind = names.SEARCH_EVALUATION
    if options.start:
        config = await session.resolver.resolve(options.serving_config, names.SERVING_CONFIG)
        session.resolver.place(names.SERVING_CONFIG, config)
    if baseline := options.baseline and await session.resolver.resolve(options.baseline, kind):
        state = (await sources.store.get(kind, baseline, "state")).get("state")
        if options.start and state == "FAILED":
            raise ArgumentError(f"baseline: {baseline} is FAILED, so it has no metrics. Nothing was started.")
    if options.start:
        location = session.resolver.default(names.SEARCH_LOCATION)
        name = started_name(
            session, await create_evaluation(session, location, options.search_evaluation), kind, location
        )
    else:
        name = await session.resolver.resolve(str(run), kind)
    await follow_evaluation(session.sources, name, options.timeout, "state")
    evidence = await search_evidence(sources, name, baseline)
    decision = search_checks.judge(evidence, options.floors, options.max_errors)
    return Ruling(GateResult(**dict(decision), summary=evidence.summary), evidence, sources.origin, evidence)


def _write_files(ruling: Ruling, options: GateOptions, warnings: Sequence[str]) -> None:
    for path, render in ((options.junit, junit), (options.markdown, markdown)):
        if path:
            files.write(path, render(ruling, warnings))
    if options.html and ruling.page:
        files.write(options.html, page(ruling.page, ruling.result, warnings))
