"""Reading what was edited between two runs, or before a run that has no other."""

from dataclasses import replace

from ces_mcp import names
from ces_mcp.analysis.edits.history import Edits
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.redaction import blanked
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.domain.states.state import KINDS, State
from ces_mcp.errors import CesMcpError, is_gone
from ces_mcp.models.times import END_OF_TIME, chronological
from ces_mcp.sources.changelog import MAX_EDITS
from ces_mcp.sources.runs.fetching import OpenRun
from ces_mcp.sources.source import Source


async def edits_between(baseline: OpenRun, candidate: OpenRun) -> Edits | None:
    """None, with a warning, if they are not known."""
    is_one_app = names.same(baseline.run.app, candidate.run.app)
    if is_one_app and baseline.run.version_id == candidate.run.version_id != "":
        return Edits()
    own, other = baseline.source.provenance, candidate.source.provenance
    is_masked_apart = own is not other and (own.saved_redacted or other.saved_redacted)
    if is_one_app and is_masked_apart and not other.snapshot:
        # The app itself can tell what the snapshot masked.
        live = await _between(OpenRun(candidate.source, baseline.run), candidate)
        if live and live.are_whole:
            return live
    edits = await _between(baseline, candidate)
    return masked_alike(edits) if edits and is_masked_apart else edits


async def _between(baseline: OpenRun, candidate: OpenRun) -> Edits | None:
    before, after = await state_of(baseline, candidate, as_baseline=True), await state_of(candidate, baseline)
    if not names.same(baseline.run.app, candidate.run.app):
        candidate.source.journal.warn("The runs are of different apps, so no changelog lies between them.")
        return Edits(before, after) if before and after else None
    times = [await side.source.changelog.built_at(side.run) for side in (baseline, candidate)]
    older, newer = sorted(times, key=chronological)
    # A snapshot holds only the edits that came before its own run.
    source = max(
        candidate.source, baseline.source, key=lambda each: each.provenance.holds_edits(older, newer)
    )
    is_rolled_back = chronological(times[1]) < chronological(times[0])
    edits = await _edits(source, before, after, (older, newer), is_rolled_back)
    # Two versions always differ, even if neither can be read and the changelog shows nothing.
    is_unseen = baseline.run.version_id and candidate.run.version_id and not (before and after)
    return None if edits and is_unseen and not edits.entries else edits


async def edits_between_versions(source: Source, older: str, newer: str) -> Edits | None:
    """By their ids. An empty `newer` is the draft."""
    states, changelog = source.states, source.changelog
    before = await source.reader.if_readable(states.version(older))
    after = await source.reader.if_readable(states.version(newer) if newer else states.draft())
    times = await changelog.saved_at(older), await changelog.saved_at(newer) if newer else END_OF_TIME
    return await _edits(source, before, after, times)


async def edits_before(opened: OpenRun) -> Edits | None:
    """Those since the last version that differs from the run's state. None if there is no such version."""
    source, run = opened
    states, after = source.states, await state_of(opened)
    found = await states.reader.optional(Extra.STATE, states.preceding_run(run, after)) if after else None
    if not found:
        return None
    version, before = found
    until = await source.changelog.built_at(run)
    edits = await _edits(source, before, after, (version.create_time, until))
    return edits and replace(edits, since_version=version)


def masked_alike(edits: Edits) -> Edits:
    """The numbers of masks mean nothing outside their snapshot, so an edit to a masked value cannot be seen."""
    before, after = (
        replace(side, resources=blanked(dict(side.resources))) for side in (edits.before, edits.after)
    )
    entries = [replace(entry, old=blanked(entry.old), new=blanked(entry.new)) for entry in edits.entries]
    return replace(edits, before=before, after=after, entries=entries, are_whole=False)


async def state_of(own: OpenRun, other: OpenRun | None = None, *, as_baseline: bool = False) -> State | None:
    """A snapshot of format 1 does not hold the state, and then the app itself may still tell it."""
    sources = [own.source]
    if other and own.source.provenance.snapshot and names.same(own.run.app, other.run.app):
        sources.append(other.source)
    for source in sources:
        try:
            reading = source.states.of_run(own.run, as_baseline=as_baseline)
            return await source.journal.clock.within_a_share(reading)
        except CesMcpError as error:
            if not is_gone(error):
                source.states.reader.note_gap(Extra.STATE, error)
    return None


async def _edits(
    source: Source,
    before: State | None,
    after: State | None,
    times: tuple[str, str],
    are_rolled_back: bool = False,
) -> Edits | None:
    are_known, are_sure = bool(before and after), bool(before and after and before.is_sure and after.is_sure)
    entries, is_logged = await _entries(source, *times, are_needed=not are_sure)
    if not (are_known or entries):
        return Edits() if is_logged else None
    if not (before and after):
        # The entries alone tell of the resources that they changed.
        index = await source.lookup.names_in_results()
        paths = [f"{kind.collection}/{id_}" for kind in KINDS for id_ in index.resources(kind)]
        app = await source.optional(Extra.APP, source.reader.app_settings())
        root = {"": {"rootAgent": app.root_agent}} if app and all(entry.path for entry in entries) else {}
        before = after = State(root, labels={path: index.label(path) for path in paths})
    labels = {entry.path: entry.label for entry in entries}
    older, newer = (
        replace(side, labels={**labels, **side.labels})
        for side in ((after, before) if are_rolled_back else (before, after))
    )
    older, newer = older.beginning(entries), newer.ending(entries)
    before, after = (newer, older) if are_rolled_back else (older, newer)
    is_told = is_logged and all(entry.is_told for entry in entries)
    are_whole = (is_told or are_sure) and not (before.doubt or after.doubt)
    edits = Edits(before, after, entries, are_rolled_back, are_whole)
    return edits if edits.parts or entries else replace(edits, are_rolled_back=False)


async def _entries(source: Source, after: str, until: str, *, are_needed: bool) -> tuple[list[Entry], bool]:
    """Returns them, and whether they are all."""
    if chronological(after) >= chronological(until):
        return [], True
    entries = await source.optional(Extra.CHANGELOG, source.changelog.entries(after, until))
    if entries is None:
        return [], False
    if len(entries) == MAX_EDITS:
        source.journal.warn(
            f"Only {MAX_EDITS:,} entries of the changelog were read, so older edits have no author."
        )
    is_held = source.provenance.holds_edits(after, until)
    if are_needed and not is_held:
        source.journal.warn(f"The snapshot may not hold every edit to the app between {after} and {until}.")
    return entries, is_held and len(entries) < MAX_EDITS
