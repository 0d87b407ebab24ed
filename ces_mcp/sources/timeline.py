"""What a run does not say of itself: which state of the app it saw, and what the app's defaults made of it."""

from collections.abc import Sequence
from datetime import timedelta

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.setup import Tools
from ces_mcp.domain.runs.timeline import EditTimes, with_states
from ces_mcp.models import ces
from ces_mcp.models.times import END_OF_TIME, chronological, instant, stamp
from ces_mcp.sources.changelog import Changelog
from ces_mcp.sources.pool import for_each
from ces_mcp.sources.reader import AppReader

# The times of more versions than this come from their list.
_FEW_VERSIONS = 10
# Runs come newest first, so one reading of the app's updates serves those of the month before too.
_READ_AHEAD = timedelta(days=30)


class Timeline:
    """What cannot be read stays unknown, and what is unknown never makes two states one."""

    def __init__(self, reader: AppReader, changelog: Changelog) -> None:
        self._reader, self._changelog = reader, changelog
        self._app: ces.App | None = None
        self._has_read_app = False
        self._updates: list[Entry] | None = None
        self._updates_after = float("inf")

    async def placed(self, runs: Sequence[Run]) -> list[Run]:
        """The same runs in the same order, each with its state among the others."""
        if len({run.own_state.id for run in runs}) < 2:
            return with_states(runs, {}, EditTimes())
        ids, changelog = {run.version_id for run in runs if run.version_id}, self._changelog
        await self._reader.if_readable(self._read_versions(ids))
        saved = {id_: time for id_ in ids if (time := changelog.version_times.get(id_))}
        drafts = [run.draft_time for run in runs if not run.version_id and instant(run.draft_time)]
        span = sorted((*saved.values(), *drafts), key=chronological)
        # Two versions always differ, so only the draft needs the changelog.
        edits = await self._reader.if_readable(changelog.edit_times(span[0], span[-1])) if drafts else None
        return with_states(
            runs, {id_: chronological(time) for id_, time in saved.items()}, edits or EditTimes()
        )

    async def _read_versions(self, ids: set[str]) -> None:
        changelog = self._changelog
        if len(ids - changelog.version_times.keys()) > _FEW_VERSIONS:
            async for item in self._reader.items(names.VERSION, "name,createTime"):
                changelog.version_times[names.id_of(str(item.get("name")))] = item.get("createTime", "")
        # A version that was made for a run may be missing from the list.
        await for_each(sorted(ids), changelog.saved_at)

    async def with_setup(self, run: Run) -> Run:
        """A run that names no tool behaviour had the app's default of the time. Today's is the best guess at that."""
        if run.is_setup_known:
            return run
        if then := await self.default_tools(run.create_time):
            return run.with_tools(then)
        return run.with_tools(now, known=False) if (now := await self.default_tools()) else run

    async def default_tools(self, when: str = END_OF_TIME) -> Tools | None:
        app = await self._app_at(when)
        return Tools.by_default(app.evaluation_settings) if app else None

    async def judging(self, when: str = END_OF_TIME) -> object:
        """The thresholds and metrics by which the app judged results. None if they are not known."""
        if not (app := await self._app_at(when)):
            return None
        return (
            app.evaluation_metrics_thresholds,
            app.evaluation_settings and app.evaluation_settings.metrics_config,
        )

    async def _app_at(self, when: str) -> ces.App | None:
        if not self._has_read_app:
            self._app, self._has_read_app = await self._reader.if_readable(self._reader.app_settings()), True
        # A snapshot may hold the app without its settings, and then it has no time either.
        if not (self._app and self._app.update_time and (then := instant(when))):
            return None
        if chronological(self._app.update_time) <= then.timestamp():
            return self._app
        if then.timestamp() < self._updates_after:
            after = then - _READ_AHEAD
            self._updates_after = after.timestamp()
            self._updates = await self._reader.if_readable(self._changelog.writes_to_the_app(stamp(after)))
        if self._updates is None:
            return None
        update = next((e for e in self._updates if chronological(e.create_time) > then.timestamp()), None)
        return self._app if update is None else parse(ces.App, update.old) if update.old else None
