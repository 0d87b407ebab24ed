"""Accepting one result: whether it may be, and the write to its golden."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import DefinitionEdit, definition_edits
from ces_mcp.analysis.edits.loosening import loosens
from ces_mcp.analysis.results.acceptance import EDITED, Stale, refusal, stale_checks, tool_failure
from ces_mcp.analysis.results.examination import examine
from ces_mcp.analysis.results.findings import NoteKind
from ces_mcp.analysis.results.notes import changed_numbers
from ces_mcp.analysis.runs.run_results import Context
from ces_mcp.api.replies import parse
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results.result import Action, Result
from ces_mcp.domain.runs.run import Tally, retried_by
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.errors import ArgumentError, CesMcpError, is_gone, quoted
from ces_mcp.jobs.accept.answer import Acceptance
from ces_mcp.jobs.accept.golden_file import accept_in_file
from ces_mcp.jobs.accept.revision import revised, step_edits
from ces_mcp.jobs.explain.choosing import find_result
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.session import Session
from ces_mcp.sources.folder.store import read_suite, whole_repository
from ces_mcp.sources.runs.baselines import with_retry_passes
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.runs.turns import traced_turns, whole_result
from ces_mcp.sources.source import Source
from ces_mcp.sources.workspace import FilePath, RunName
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.bodies import update_request

_LABELS = ("displayName", "description", "tags")


async def accept_result(
    session: Session,
    name: str,
    run: RunName,
    turns: Collection[int],
    folder: FilePath | None,
    *,
    dry_run: bool,
) -> Acceptance:
    """Raises ArgumentError if the result is refused."""
    source, name, item, _, is_named = await find_result(session, name, run)
    target = await _app_to_edit(session, source) if folder is None and not dry_run else None
    if source.provenance.saved_redacted:
        raise ArgumentError("The snapshot is redacted, so it does not hold what the agent said and sent.")
    ran, index = await _evaluation(source, names.parent_of(name)), await source.lookup.names_in_results()
    label = ran.get("displayName", "")
    result = await _result(source, name, item, ran, index)
    findings, _ = examine(result)
    if reason := refusal(result, findings, turns):
        raise ArgumentError(f"Cannot accept {quoted(label)}. {reason}")
    stale, remaining = stale_checks(result, findings, turns)
    golden = revised(ran["golden"], result.turns, stale, index)
    edits, file = step_edits(ran["golden"], golden, index), ""
    if hidden := next((edit for edit in edits if MARK.search(edit.after)), None):
        raise ArgumentError(
            f"Cannot accept {quoted(label)}. It would expect a hidden key ({hidden}). Edit it by hand."
        )
    doubt = await _doubt(source, result, stale) if edits else ""
    if doubt and not is_named:
        raise ArgumentError(
            f"Cannot accept {quoted(label)}. {doubt} If this is right all the same, name the result: "
            f"{names.in_app(name)}"
        )
    if doubt:
        session.journal.warn(doubt)
    if edits and folder is not None:
        suite = await read_suite(session.workspace, folder)
        # A golden and its export must change together, and the folder may hold only one of them.
        whole = await run_sync(whole_repository, suite, session.workspace.may_use)
        key = names.EVALUATION, ran["displayName"]
        if whole and key in suite.definitions and key in whole.definitions and whole.definitions[key].export:
            suite = whole
        file = accept_in_file(suite, ran, result.turns, stale, index, dry_run=dry_run)
    elif edits and target:
        await _edit_app(session, target, source, ran, golden, index)
    return Acceptance(
        headline=_headline(label, result, stale if edits else [], edits, len(remaining), dry_run=dry_run),
        evaluation=label,
        written=bool(edits) and not dry_run,
        loosened=_drops_a_check(edits),
        edits=edits,
        still_failing=remaining if edits else findings,
        file=file,
        result=name,
    )


async def _app_to_edit(session: Session, source: Source) -> Source:
    """A file never chooses where a write goes."""
    if not source.provenance.snapshot:
        return source
    if not (session.resolver.app and await session.sources.live().is_named(source.app)):
        raise ArgumentError(
            f"The snapshot is of {source.app}, not of --app. If that is the app to change, give it as --app. "
            "Or accept it into a folder, with --dir."
        )
    return session.sources.live()


async def _doubt(source: Source, result: Result, stale: list[Stale]) -> str:
    """Says why the result may show a mishap, and not what the agent now does."""
    turns = {turn.number: turn for turn, _ in stale}
    recorded = await traced_turns(source, result, turns.keys())
    failures = (tool_failure(turn, recorded.get(number)) for number, turn in turns.items())
    return next(filter(None, failures), "") or await _unlike_its_repeats(source, result, turns.keys())


async def _unlike_its_repeats(source: Source, result: Result, turns: Collection[int]) -> str:
    if not result.run:
        return ""
    refigured = {note.turn for note in changed_numbers(result) if note.turn in turns}
    try:
        opened = OpenRun(source, await source.run(f"{source.app}/evaluationRuns/{names.id_of(result.run)}"))
        doubt = await _other_figures(opened, result, refigured) if refigured else ""
        return doubt or (await _passes(opened, result) if result.verdict == "fail" else "")
    except CesMcpError as error:
        return f"Its run cannot be read, so its other repeats may have passed. {error}"


async def _other_figures(opened: OpenRun, result: Result, turns: Collection[int | None]) -> str:
    """A figure that the agent gives only now and then is no new figure."""
    if retried_by(opened.run.display_name):
        return "It is from a gate's retry, and the first attempt may have given other figures."
    repeats = await OpenRun(opened.source, opened.run.only([result.evaluation_id])).read()
    if repeats.unread:
        return f"Not all of its repeats in {opened.run.title} can be read, so they may give other figures."
    said = {
        tuple(
            (n.turn, n.reason) for n in each.notes if n.kind is NoteKind.CHANGED_NUMBERS and n.turn in turns
        )
        for each in repeats.digests
        if each.verdict in ("pass", "fail")
    }
    return f"Its repeats in {opened.run.title} do not all give these figures." if len(said) > 1 else ""


async def _passes(opened: OpenRun, result: Result) -> str:
    run = (opened := await with_retry_passes(opened)).run
    tally = (run.tallies or (await opened.read()).tallies).get(result.evaluation_id, Tally())
    passes = f"It passed {tally.passed} of {counted(tally.judged, 'time')} in {run.title}"
    return f"{passes}, so the agent can still do what the golden expects." if tally.passed else ""


async def _evaluation(source: Source, name: str) -> Json:
    try:
        return await source.get(names.EVALUATION, name) | {"name": name}
    except CesMcpError as error:
        if is_gone(error):
            raise ArgumentError(f"{name} has been deleted, so there is no golden to update.") from None
        raise


async def _result(source: Source, name: str, item: Json, ran: Json, index: AppIndex) -> Result:
    evaluation, made = Evaluation.of(parse(ces.Evaluation, ran)), str(item.get("createTime"))
    if chronological(evaluation.update_time) > chronological(made) and await _only_relabelled(
        source, ran, made
    ):
        evaluation = replace(evaluation, update_time="")
    return await whole_result(source, name, Context(index, {evaluation.id: evaluation}, {}), item)


async def _only_relabelled(source: Source, evaluation: Json, after: str) -> bool:
    """A result does not hold its inputs, so only the changelog can show that a later write left them alone."""
    with suppress(CesMcpError):
        path = names.in_app(evaluation["name"])
        entries = [entry for entry in await source.changelog.writes_to_tests(after) if entry.path == path]
        edits = (edit for each in entries for edit in definition_edits(each.old or {}, evaluation))
        return bool(entries) and all(not edit.turn and edit.path[0] in _LABELS for edit in edits)
    return False


async def _edit_app(
    session: Session, live: Source, source: Source, ran: Json, golden: Json, index: AppIndex
) -> None:
    held = ran
    if source is not live:
        held = await _evaluation(live, f"{live.app}/{names.in_app(ran['name'])}")
        if step_edits(ran["golden"], held.get("golden", {}), index):
            raise ArgumentError(f"Cannot accept {quoted(ran['displayName'])}. {EDITED}")
        steps = zip(held["golden"]["turns"], golden["turns"], strict=True)
        golden = held["golden"] | {"turns": [own | {"steps": new["steps"]} for own, new in steps]}
    await session.api.send_within_quota(
        update_request(names.EVALUATION, ces.Evaluation, held, {"golden": golden})
    )
    stored = await session.journal.optional(
        "back the golden", live.get(names.EVALUATION, held["name"], "golden")
    )
    if stored and (missed := step_edits(stored.get("golden", {}), golden, index)):
        session.journal.warn(
            f"Google accepted the update, but did not make {counted(len(missed), 'edit')}: {missed[0]}"
        )


def _drops_a_check(edits: list[DefinitionEdit]) -> bool:
    """A step that only moves to another turn is still checked."""
    moved = {edit.step_subject for edit in edits if edit.change == "added" and not edit.path}
    return any(loosens(edit) for edit in edits if edit.path or edit.step_subject not in moved)


def _headline(
    label: str,
    result: Result,
    stale: list[Stale],
    edits: list[DefinitionEdit],
    remaining: int,
    *,
    dry_run: bool,
) -> str:
    if not edits:
        return f"Nothing in {label} can be accepted, and it would still fail."
    rerouted = any(check.action is Action.TRANSFER and turn is not result.turns[-1] for turn, check in stale)
    return sentences(
        f"{'Would make' if dry_run else 'Made'} {counted(len(edits), 'edit')} to {label}.",
        "Loosened: it drops something that the golden checked." if _drops_a_check(edits) else "",
        f"It would still fail, for {counted(remaining, 'other reason')}." if remaining else "",
        "The turns after the transfer ran with the agent that was expected before, so they may now fail."
        if rerouted and not result.naive
        else "",
    )
