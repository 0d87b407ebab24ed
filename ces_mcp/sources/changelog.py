"""Reading the changelog, most of which is Google's bookkeeping of runs and tests."""

from collections.abc import AsyncGenerator, Set
from contextlib import aclosing, suppress

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.gaps import Extra
from ces_mcp.domain.runs.changelog import Entry
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.runs.timeline import EditTimes
from ces_mcp.errors import ApiError, CesMcpError
from ces_mcp.models import ces
from ces_mcp.models.times import END_OF_TIME, chronological
from ces_mcp.sources.reader import AppReader

MAX_EDITS = 1000
_MAX_EDIT_TIMES = 300
# A search for a resource's entry stops after this many entries.
MAX_NAMES_SOUGHT = 5000
_PLAIN_ORDER = "create_time"
_NO_BOOKKEEPING = 'NOT resource_type:"Evaluation"'


class Changelog:
    def __init__(self, reader: AppReader) -> None:
        self._reader = reader
        self._former: dict[str, str] = {}
        self._searched_all = False
        self._read_whole: dict[tuple[float, float], list[Entry]] = {}
        self._order = f"{_PLAIN_ORDER} desc"
        self.version_times: dict[str, str] = {}
        """When each saved version was made, by id. It is empty for one that could not be read."""
        self.intervals_read: list[tuple[str, str]] = []
        """The intervals of time for which every edit to the app has been read."""

    async def saved_at(self, version_id: str) -> str:
        if version_id not in self.version_times:
            version = await self._reader.get(
                names.VERSION, f"{self._reader.app}/versions/{version_id}", "name,createTime"
            )
            self.version_times[version_id] = str(version.get("createTime") or "")
        return self.version_times[version_id]

    async def built_at(self, run: Run) -> str:
        """When the app was as the run saw it. A saved version may be much older than its run."""
        if not run.version_id:
            return run.draft_time
        saved = await self._reader.optional(Extra.VERSION, self.saved_at(run.version_id))
        return self.version_times.setdefault(run.version_id, saved or "") or run.create_time

    async def edit_times(self, after: str, until: str) -> EditTimes:
        if not self._reader.provenance.holds_edits(after, until):
            return EditTimes()
        only = "name,resource,resourceType,createTime"
        times = [
            chronological(entry.create_time)
            for entry in await self._read(after, until, _MAX_EDIT_TIMES, only)
        ]
        return EditTimes(times, times[0] if len(times) == _MAX_EDIT_TIMES else chronological(after))

    async def is_edited_since(self, time: str) -> bool:
        return bool(await self._read(time, END_OF_TIME, 1))

    async def entries(self, after: str, until: str) -> list[Entry]:
        """The newest entries that edit the app, oldest first, however many others lie between."""
        start, end = chronological(after), chronological(until)
        for (first, last), known in self._read_whole.items():
            if first <= start and end <= last:
                return [entry for entry in known if start < chronological(entry.create_time) <= end]
        if len(found := await self._read(after, until, MAX_EDITS)) < MAX_EDITS:
            self._read_whole[start, end] = found
        return found

    async def _read(self, after: str, until: str, most: int, only: str = "") -> list[Entry]:
        between = f'create_time > "{after}" AND create_time <= "{until}"'
        start, end = chronological(after), chronological(until)

        async def read(filter_: str) -> list[Entry]:
            found = []
            async with aclosing(self._list(filter_, only)) as entries:
                async for entry in entries:
                    if entry.edits_the_app and start < chronological(entry.create_time) <= end:
                        found.append(entry)
                        if len(found) == most:
                            break
            return found

        # Google does not say that its filter can negate, so it may refuse this one or match nothing.
        try:
            found = await read(f"{between} AND {_NO_BOOKKEEPING}")
        except ApiError as error:
            if error.http_status != 400:
                raise
            found = []
        found = (found or await read(between))[::-1]
        found.sort(key=lambda entry: entry.order)
        self.intervals_read.append((found[0].create_time if len(found) == most else after, until))
        return found

    async def former_names(self, ids: Set[str]) -> dict[str, str]:
        """The display names that deleted evaluations had, by id, as far as the changelog tells."""
        if missing := set() if self._searched_all else set(ids - self._former.keys()):
            with suppress(CesMcpError):
                async with aclosing(self._list('resource_type="Evaluation"')) as entries:
                    searched = 0
                    async for entry in entries:
                        if entry.collection == names.EVALUATION.collection and entry.label != entry.path:
                            self._former.setdefault(names.id_of(entry.path), entry.label)
                            missing.discard(names.id_of(entry.path))
                        searched += 1
                        if not missing or searched == MAX_NAMES_SOUGHT:
                            break
            self._searched_all = bool(missing)
        return {id_: self._former[id_] for id_ in ids if id_ in self._former}

    async def last_writes(self, type_: str, paths: Set[str]) -> dict[str, Entry]:
        """The newest entry for each of these resources, as far as the changelog tells."""
        found: dict[str, Entry] = {}
        with suppress(CesMcpError):
            async with aclosing(self._list(f'resource_type:"{type_}"')) as entries:
                for _ in range(MAX_NAMES_SOUGHT):
                    if len(found) == len(paths) or not (entry := await anext(entries, None)):
                        break
                    if entry.path in paths:
                        found.setdefault(entry.path, entry)
        return found

    async def writes_to_tests(self, after: str) -> list[Entry]:
        return [entry for entry in await self._writes("Evaluation", after) if entry.path]

    async def writes_to_the_app(self, after: str) -> list[Entry]:
        """To its own fields, such as its settings, and not to its agents and tools."""
        return [entry for entry in await self._writes("App", after) if not entry.path]

    async def _writes(self, type_: str, after: str) -> list[Entry]:
        """Oldest first."""
        async with aclosing(self._list(f'create_time > "{after}" AND resource_type="{type_}"')) as entries:
            found = [
                entry async for entry in entries if chronological(entry.create_time) > chronological(after)
            ]
        return found[::-1]

    async def _list(self, filter_: str, only: str = "") -> AsyncGenerator[Entry, None]:
        """Newest first. Google does not say which way this list runs, nor whether it takes `desc`."""
        held: list[Entry] = []
        is_descending = False
        async with aclosing(self._as_sent(filter_, only)) as entries:
            async for entry in entries:
                held.append(entry)
                is_descending |= chronological(entry.create_time) < chronological(held[0].create_time)
                while is_descending and held:
                    yield held.pop(0)
        is_ascending = held and chronological(held[0].create_time) < chronological(held[-1].create_time)
        for entry in reversed(held) if is_ascending else held:
            yield entry

    async def _as_sent(self, filter_: str, only: str) -> AsyncGenerator[Entry, None]:
        for order in dict.fromkeys((self._order, _PLAIN_ORDER)):
            listed = self._reader.items(names.CHANGELOG, only, filter=filter_, orderBy=order)
            try:
                async with aclosing(listed):
                    async for item in listed:
                        self._order = order
                        yield Entry.of(parse(ces.Changelog, item))
                return
            except ApiError as error:
                if error.http_status != 400 or order == _PLAIN_ORDER:
                    raise
