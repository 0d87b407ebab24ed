"""Reading the app as it was: from a version, the draft and the changelog, or a snapshot."""

import asyncio
from dataclasses import replace

from ces_mcp import names
from ces_mcp.analysis.edits.diff import diff
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.states.state import KINDS, State, Version
from ces_mcp.errors import CesMcpError, MissingError, is_gone
from ces_mcp.models.base import Json
from ces_mcp.models.times import END_OF_TIME, chronological
from ces_mcp.names import Kind
from ces_mcp.sources.changelog import MAX_EDITS, Changelog
from ces_mcp.sources.reader import AppReader
from ces_mcp.sources.snapshot_file import SAVED_STATE

# An app that was only saved again gives no new version, so few in a row can be alike.
_MOST_ALIKE = 3
_EDITED_SINCE = "The changelog does not show every edit since {}, so {}."


class States:
    """Each method raises CesMcpError if it cannot tell."""

    def __init__(self, reader: AppReader, changelog: Changelog) -> None:
        self.reader, self._changelog = reader, changelog
        self.to_save: dict[str, Json] = {}
        """What a snapshot must keep to give the same answers, by its id there."""
        self._versions: dict[str, State] = {}
        self._listed: list[Version] | None = None
        self._draft: State | None = None

    async def draft(self) -> State:
        if self._draft is None:
            app, *lists = await asyncio.gather(
                self.reader.get(names.APP, self.reader.app), *map(self._all, KINDS)
            )
            self._draft = State.of(
                {"app": app} | {k.collection: own for k, own in zip(KINDS, lists, strict=True)}
            )
        return self._draft

    async def version(self, id_: str) -> State:
        if id_ not in self._versions:
            item = await self.reader.get(names.VERSION, f"{self.reader.app}/versions/{id_}")
            if not item.get("snapshot"):
                raise MissingError(f"The version {id_} does not hold the app's contents.")
            self._versions[id_] = State.of(item["snapshot"])
        return self._versions[id_]

    async def of_run(self, run: Run, *, as_baseline: bool = False) -> State:
        """Where the state is in doubt, a baseline's errs towards the past, so that a diff misses no edit."""
        id_ = names.id_of(run.name)
        if self.reader.provenance.snapshot:
            saved = await self._saved(f"{id_}.earliest") if as_baseline else None
            state = saved or await self._saved(id_) or await self._before_states_were_saved(run)
        elif run.version_id:
            state = await self.version(run.version_id)
        else:
            state = await self._draft_at(run, as_baseline=as_baseline)
        self.to_save[f"{id_}.earliest" if as_baseline and state.doubt else id_] = _to_save(state)
        return state

    async def is_seen_by(self, run: Run, state: State) -> bool:
        """Whether the app was surely so in that run."""
        seen = await (
            self.version(run.version_id) if run.version_id else self._draft_at(run, as_baseline=False)
        )
        return not seen.doubt and not diff(seen, state)

    async def preceding_run(self, run: Run, state: State) -> tuple[Version, State] | None:
        """The last version before the run that differs from it. An import saves the old app as one."""
        id_ = f"{names.id_of(run.name)}.preceding"
        if self.reader.provenance.snapshot:
            item = await self._saved_item(id_)
            found = (Version.of(item["version"]), _from_saved(item)) if item else None
        else:
            until = await self._changelog.built_at(run) if run.version_id else run.create_time
            found = await self.preceding(until, state)
        if found:
            version = dict(zip(("name", "displayName", "createTime"), found[0], strict=True))
            self.to_save[id_] = _to_save(found[1]) | {"version": version}
        return found

    async def preceding(self, time: str, state: State) -> tuple[Version, State] | None:
        earlier = [each for each in await self._list() if each.saved <= chronological(time)]
        for version in reversed(earlier[-_MOST_ALIKE:]):
            if diff(older := await self.version(version.id), state):
                return version, older
        return None

    async def _draft_at(self, run: Run, *, as_baseline: bool) -> State:
        """The next version after the run, or else the draft, with the edits in between taken back."""
        versions = await self.reader.if_readable(self._list()) or []
        later = next((each for each in versions if each.saved >= run.started), None)
        state, entries = await asyncio.gather(
            self.version(later.id) if later else self.draft(),
            self.reader.if_readable(
                self._changelog.entries(run.draft_time, later.create_time if later else END_OF_TIME)
            ),
        )
        is_logged = entries is not None and len(entries) < MAX_EDITS and all(e.is_told for e in entries)
        state = replace(state.before(entries or ()), is_sure=is_logged)
        # Google may not log what an import does. It may also touch the app itself without an edit.
        if not (stale := state.written_after(run.create_time)) or (is_logged and stale == {""}):
            return state
        if as_baseline and (earlier := [each for each in versions if each.saved < run.started]):
            state = state.taking_from(await self.version(earlier[-1].id), stale)
            stand_in = f"the version {earlier[-1]} stands in for the app at that run"
            return replace(state, doubt=_EDITED_SINCE.format(run.title, stand_in))
        return replace(
            state, doubt=_EDITED_SINCE.format(run.title, "later edits are taken as part of that run")
        )

    async def _list(self) -> list[Version]:
        """Oldest first."""
        if self._listed is None:
            listed = [
                Version.of(each)
                async for each in self.reader.items(names.VERSION, "name,displayName,createTime")
            ]
            self._listed = sorted(listed, key=lambda each: each.saved)
        return self._listed

    async def _all(self, kind: Kind) -> list[Json]:
        return [item async for item in self.reader.items(kind)]

    async def _saved(self, id_: str) -> State | None:
        item = await self._saved_item(id_)
        return _from_saved(item) if item else None

    async def _saved_item(self, id_: str) -> Json | None:
        try:
            return await self.reader.get(SAVED_STATE, f"{self.reader.app}/{SAVED_STATE.collection}/{id_}")
        except CesMcpError as error:
            if not is_gone(error):
                raise
        return None

    async def _before_states_were_saved(self, run: Run) -> State:
        """Format 1 holds a version's contents only if its changelog showed no edit."""
        try:
            return await self.version(run.version_id or names.WILDCARD)
        except MissingError:
            raise MissingError(
                f"The snapshot {self.reader.provenance.snapshot} does not hold the app as {run.title} saw it. "
                "Save the run again, or name a version."
            ) from None


def _to_save(state: State) -> Json:
    return {"snapshot": state.contents(), "doubt": state.doubt, "isSure": state.is_sure}


def _from_saved(item: Json) -> State:
    state = State.of(item.get("snapshot") or {})
    return replace(state, doubt=str(item.get("doubt") or ""), is_sure=bool(item.get("isSure")))
