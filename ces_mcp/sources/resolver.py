"""From the names that people use (an id, a display name, `latest`) to full resource names."""

import re
from collections.abc import Iterable, Sequence
from contextlib import aclosing

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.runs.run import Run, stands_alone
from ces_mcp.errors import ApiError, ArgumentError, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind, Service
from ces_mcp.settings import Settings
from ces_mcp.sources.default_app import DefaultApp
from ces_mcp.sources.search_apps import SearchApps
from ces_mcp.sources.source import MAX_RUNS_SEARCHED, RUNS_A_PAGE, LiveApps

LATEST = "latest"
DEFAULTED = (names.APP, names.LOCATION, names.SEARCH_LOCATION)
"""The kinds of argument that --app or --project can stand in for."""

_LATEST_RUN = re.compile(rf"(?:(?P<app>projects/.+?)/)??(?:evaluationRuns/)?{LATEST}(?::(?P<dataset>.*))?")
_DATED = {names.RUN, names.VERSION, names.SEARCH_EVALUATION}
_DISPLAYED = {
    names.APP,
    names.AGENT,
    names.TOOL,
    names.TOOLSET,
    names.VERSION,
    names.DEPLOYMENT,
    names.EVALUATION,
    names.RUN,
    names.DATASET,
    names.EXPECTATION,
    names.SCHEDULE,
    names.QUERY_SET,
}


def has_short_names(kind: Kind, settings: Settings) -> bool:
    return bool(settings.app or (settings.project and kind.service is Service.SEARCH))


def default_flag(kind: Kind) -> str:
    """Names the option that gives this kind short names."""
    return "--project or --app" if kind.service is Service.SEARCH else "--app"


def forms_of(kind: Kind, settings: Settings) -> str:
    """How to name one, for a model. Shown only the full form, it would make up the parts that it lacks."""
    if not has_short_names(kind, settings) or len(kind.paths[0]) > (
        1 if kind.service is Service.SEARCH else 2
    ):
        return kind.template
    if kind in DEFAULTED:
        return f"{kind.template}. Has a default"
    forms = {"id": True, "display name": kind in _DISPLAYED, f"`{LATEST}`": kind in _DATED}
    return f"The {kind.label}'s {', '.join(form for form, taken in forms.items() if taken)} or full name"


def is_latest(text: str) -> bool:
    """Whether it stands for whichever run is the newest: `latest` or `latest:DATASET`, short or in a full name."""
    return _LATEST_RUN.fullmatch(text.strip()) is not None


def _is_bare_id(text: str) -> bool:
    return " " not in text and names.is_id(text)


class Resolver:
    """It knows which app a call is about, and lives for that one call."""

    def __init__(self, apps: LiveApps, settings: Settings) -> None:
        self._apps, self._settings = apps, settings
        self.search_apps = SearchApps(apps.store)
        self._default = DefaultApp(apps, settings)
        self.look_up_app, self.enter = self._default.look_up, self._default.enter
        self._app = self._search_location = ""

    @property
    def app(self) -> str:
        """The app of the call's first full name, else the default one, else empty."""
        return self._app or self._default.take()

    @app.setter
    def app(self, name: str) -> None:
        self._app = name

    @property
    def app_is_named(self) -> bool:
        """Whether someone chose the app. What can do without Google must not ask it only for a repository's sake."""
        return bool(self._app) or self._settings.names_the_app

    def place(self, kind: Kind, *texts: object) -> None:
        """Makes short names resolve beside the first full name among these."""
        self.take_context((text, [kind]) for text in texts if isinstance(text, str))

    def take_context(self, given: Iterable[tuple[str, Sequence[Kind]]]) -> None:
        """Short names in a call resolve beside the first full one. Each text comes with the kinds it may name."""
        for text, kinds in reversed(list(given)):
            if not names.is_full(name := names.as_meant(text, *kinds)):
                continue
            kind = names.check(name, *kinds)
            if kind.service is Service.SEARCH:
                self._search_location = names.ancestor(name, names.SEARCH_LOCATION) or ""
            else:
                self._app = names.ancestor(name, names.APP) or self._app

    def default(self, kind: Kind) -> str:
        """The app, location or search location that the call is about; empty if there is none."""
        if kind is names.SEARCH_LOCATION:
            return next(iter(self.search_locations), "")
        if kind is names.LOCATION and not (self._app or self._settings.app):
            return self._settings.repository.location if self._settings.repository else ""
        return names.ancestor(self.app, kind) or ""

    @property
    def search_locations(self) -> list[str]:
        """A search app's short name is looked for in all of these, and any other only in the first."""
        projects = map(names.project_of, filter(None, (self._app, *self._settings.app_locations)))
        place = self._search_location or self._settings.project or next(projects, "")
        return names.search_locations(place) if place else []

    async def resolve_all(self, texts: Sequence[str], *kinds: Kind) -> list[str]:
        """Resolves a list. It also finds a display name that was split at its commas, as an option's value is."""
        is_short = any(text.strip(" -") and not names.is_full(names.as_meant(text, *kinds)) for text in texts)
        if is_short and kinds[0] in _DISPLAYED - _DATED and (base := self._base(kinds[0])):
            texts = (await self._apps[base].lookup.index(kinds[0])).rejoined(kinds[0], texts)
        return [await self.resolve(text, *kinds) for text in texts]

    async def resolve(self, text: str, *kinds: Kind) -> str:
        text = names.as_meant(text, *kinds)
        latest = _LATEST_RUN.fullmatch(text) if names.RUN in kinds else None
        if latest and latest["dataset"] is not None and (app := latest["app"] or self.app):
            names.check(app, names.APP)
            return await self._latest_of_dataset(latest["dataset"].strip(), app)
        if names.is_full(text):
            kind = names.check(text, *kinds)
            if kind in _DATED and names.id_of(text) == LATEST:
                return await self._latest(kind, names.parent_of(text))
            return text
        bases = {kind: base for kind in kinds if text and kind.paths[0] and (base := self._base(kind))}
        for kind, base in bases.items():
            # With or without its first collection: evaluations/e/results/r, or e/results/r.
            for name in (f"{base}/{text}", *(f"{base}/{first}/{text}" for first in kind.paths[0][-2:-1])):
                if "/" in text and kind.matches(name):
                    if kind in _DISPLAYED and names.parent_of(name) == base:
                        return await self._find(text, kind, base)
                    names.check(name, kind)
                    return name
        if names.SEARCH_EVALUATION in bases and text != LATEST:
            return await self.search_apps.evaluation(text, self.search_locations)
        may_be_result = names.RESULT in bases and _is_bare_id(text)
        for kind, base in bases.items():
            if kind.matches(f"{base}/{kind.collection}/id"):
                try:
                    return await self._find(text, kind, base)
                except ArgumentError:
                    if may_be_result and (result := await self._result(text)):
                        return result
                    raise
        if may_be_result:
            if result := await self._result(text):
                return result
            raise ArgumentError(
                f"No result in the newest {MAX_RUNS_SEARCHED} runs of {self.app} has the id {quoted(text)}. "
                "For an older one, give evaluations/EVALUATION/results/ID."
            )
        if any(kind.service is Service.SEARCH for kind in bases) and (
            name := await self.search_apps.resolve(text, kinds, self.search_locations)
        ):
            return name
        template = kinds[0].template
        if text == LATEST and kinds[0] in _DATED:
            template = template.removesuffix("*") + LATEST
        if kinds[0].service is Service.SEARCH:
            hint = "" if self.search_locations else " Short names need --project (CES_MCP_PROJECT) or --app."
        else:
            hint = "" if self.app else " Short names need a default app: --app, or CES_MCP_APP."
        raise ArgumentError(f"{quoted(text)} is not a full name such as {template}.{hint}")

    async def tool(self, text: str) -> Json:
        """Returns `tool` or `toolsetTool`, as a call or a response names it."""
        if names.TOOL.matches(text.strip()):
            return {"tool": await self.resolve(text, names.TOOL)}
        source = self._apps[self.app]
        index = await source.lookup.index(names.TOOL)
        if not any("tool" in use for use in index.tools_matching(text)):
            index = await source.lookup.tool_index()
        return index.find_tool(text)

    def _base(self, kind: Kind) -> str:
        if kind.service is Service.SEARCH:
            return self.default(names.SEARCH_LOCATION)
        return self.default(names.APP if len(kind.paths[0]) > 1 else names.LOCATION)

    async def _find(self, text: str, kind: Kind, parent: str) -> str:
        id_ = text.removeprefix(f"{kind.collection}/")
        by_id = f"{parent}/{kind.collection}/{id_}"
        if id_ == LATEST and kind in _DATED:
            return await self._latest(kind, parent)
        if kind not in _DISPLAYED or id_ == names.WILDCARD:
            names.check(by_id, kind)
            return by_id
        source = self._apps[parent]
        # Runs pile up without limit, so an id is tried before they are all listed.
        if kind is names.RUN and _is_bare_id(id_):
            try:
                await source.get(kind, by_id, "name")
                return by_id
            except ApiError as error:
                if error.http_status not in (400, 404):
                    raise
        return (await source.lookup.index(kind)).find(kind, text)

    async def _result(self, id_: str) -> str:
        """The result that has this id, or nothing. A page of runs names far more of them than a page of results."""
        runs = self._apps[self.app].items(
            names.RUN, "name,evaluationResults", orderBy="create_time", pageSize=RUNS_A_PAGE
        )
        async with aclosing(runs):
            for _ in range(MAX_RUNS_SEARCHED):
                if (run := await anext(runs, None)) is None:
                    break
                results = Run.of(parse(ces.EvaluationRun, run), self.app).results
                if len(found := [name for name in results if names.id_of(name) == id_]) > 1:
                    raise ArgumentError(f"{len(found)} results have that id. Give one, such as {found[0]}.")
                if found:
                    return found[0]
        return ""

    async def _latest(self, kind: Kind, parent: str) -> str:
        source = self._apps[parent]
        if kind is names.RUN:
            # Newest first. The default order is by last update, which a re-score changes.
            runs = source.items(kind, "name,displayName", orderBy="create_time", pageSize=10)
            async with aclosing(runs):
                found = await anext((r async for r in runs if stands_alone(r.get("displayName", ""))), None)
        else:
            listed = [item async for item in source.items(kind, "name,createTime")]
            found = max(listed, key=lambda item: chronological(str(item.get("createTime", ""))), default=None)
        if not found:
            raise ArgumentError(f"There is no {kind.label} in {parent} yet, so none is the latest.")
        return f"{parent}/{kind.collection}/{names.id_of(str(found.get('name')))}"

    async def _latest_of_dataset(self, text: str, app: str) -> str:
        source = self._apps[app]
        dataset = names.id_of((await source.lookup.index(names.DATASET)).find(names.DATASET, text))
        async with aclosing(source.runs()) as runs:
            async for run in runs:
                if run.dataset_id == dataset:
                    return run.name
        raise ArgumentError(
            f"None of the newest {MAX_RUNS_SEARCHED} runs of {app} is of the dataset {quoted(text)}."
        )
