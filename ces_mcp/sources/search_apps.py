"""A project's search apps, data stores and serving configurations, and the short names for them."""

from collections.abc import AsyncIterator, Sequence

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ApiError, ArgumentError, did_you_mean, quoted
from ces_mcp.models import search
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.names import Kind
from ces_mcp.sources.stores import Store
from ces_mcp.wording import sentences, some

DEFAULT_CONFIG = "default_search"
UNLISTED_CONFIGS = ("default_config", "default_serving_config")
"""Google's examples search with these, though an app need not list them."""
# Apps cannot be paged, and Google spells the same filter differently for data stores.
_QUERIES: dict[Kind, Json] = {
    names.SEARCH_APP: {"filter": "solution_type=SOLUTION_TYPE_SEARCH", "pageSize": None},
    names.DATA_STORE: {"filter": "solution_type:SOLUTION_TYPE_SEARCH", "pageSize": 50},
}


class SearchApps:
    """It lives for one question, and reads a list only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexes: dict[tuple[Kind, str], AppIndex] = {}

    async def index(self, kind: Kind, parent: str) -> AppIndex:
        if (kind, parent) not in self._indexes:
            listed = [item async for item in self._store.items(kind, parent, **_QUERIES.get(kind, {}))]
            self._indexes[kind, parent] = AppIndex(parent, {kind: listed})
        return self._indexes[kind, parent]

    async def resolve(self, text: str, kinds: Sequence[Kind], locations: Sequence[str]) -> str:
        """Returns an empty string if the text is no short name of an app, or of anything in one."""
        in_collection = f"{names.default_collection(locations[0])}/{text}"
        if any(kind.matches(in_collection) for kind in kinds):
            names.check(in_collection, *kinds)
            return in_collection
        if names.SERVING_CONFIG in kinds and text.count("/") <= 1:
            return await self._find_config(text, locations)
        app, slash, rest = text.partition("/")
        if not any(
            kind.matches(f"{names.default_collection(locations[0])}/engines/{text}") for kind in kinds
        ):
            return ""
        name = await self._find_app(app, locations) + slash + rest
        names.check(name, *kinds)
        return name

    async def evaluation(self, text: str, locations: Sequence[str]) -> str:
        """Takes an evaluation's id, or any short name of a serving configuration for its newest evaluation."""
        kind = names.SEARCH_EVALUATION
        for name in (f"{location}/{kind.collection}/{text}" for location in locations if names.is_id(text)):
            if await self._exists(kind, name, is_usual_place=names.is_under(name, locations[0])):
                return name
        try:
            config = await self._find_config(text, locations)
        except ArgumentError as error:
            raise ArgumentError(f"No search evaluation has the id {quoted(text)}. {error}") from None
        location = names.ancestor(config, names.SEARCH_LOCATION) or locations[0]
        listed = [parse(search.Evaluation, item) async for item in self._store.items(kind, location)]
        if own := [each for each in listed if names.same(serving_config_of(each), config)]:
            return names.beside(config, max(own, key=lambda each: chronological(each.create_time)).name)
        others = sorted({names.short_config(name) for name in map(serving_config_of, listed) if name})
        raise ArgumentError(
            sentences(
                f"{names.short_config(config)} has not been evaluated.",
                f"These have: {some(others)}." if others else "",
            )
        )

    async def _exists(self, kind: Kind, name: str, *, is_usual_place: bool) -> bool:
        """An organisation may forbid the other locations, so an error there is no error."""
        try:
            await self._store.get(kind, name, "name")
        except ApiError as error:
            if error.transient or (is_usual_place and error.http_status not in (400, 404)):
                raise
            return False
        return True

    async def _find_app(self, text: str, locations: Sequence[str]) -> str:
        """Takes the id or display name of an app, or else of a data store. The earliest location wins."""
        known: list[str] = []
        for kind in (names.SEARCH_APP, names.DATA_STORE):
            async for index in self._readable(kind, locations):
                if index.matches(kind, text):
                    return index.find(kind, text)
                known += [*index.labels(kind), *index.resources(kind)]
        collection = names.default_collection(locations[0])
        # Whoever may not list apps may still be allowed to use one.
        if (names.SEARCH_APP, collection) not in self._indexes:
            return _unverified(names.SEARCH_APP, collection, text)
        raise ArgumentError(
            f"No search app in {_place(locations)} has the id or display name {quoted(text)}."
            + (did_you_mean(text, known) or " `ces-mcp search apps` and list_search_apps show what exists.")
        )

    async def _find_config(self, text: str, locations: Sequence[str]) -> str:
        """Takes APP/CONFIG, an app for its default configuration, or a configuration that only one app has."""
        if text.count("/") == 1:
            app, config = text.split("/")
            return await self.config_of(await self._find_app(app, locations), config)
        kind, known, found = names.SERVING_CONFIG, list[str](), list[str]()
        indexes = [index async for index in self._readable(names.SEARCH_APP, locations)]
        for apps in indexes:
            if apps.matches(names.SEARCH_APP, text):
                return await self.config_of(apps.find(names.SEARCH_APP, text))
        for apps in indexes:
            known += apps.resources(names.SEARCH_APP)
            for id_, engine in apps.resources(names.SEARCH_APP).items():
                # A configuration is named only to be evaluated, which takes an app with one data store.
                if len(engine.get("dataStoreIds") or ()) != 1:
                    continue
                configs = await self.index(kind, apps.name(names.SEARCH_APP, id_))
                known += [f"{id_}/{config}" for config in configs.resources(kind)]
                found += [configs.name(kind, config) for config in configs.matches(kind, text)]
        if len(found) == 1:
            return found[0]
        if found:
            choices = some([names.short_config(name) for name in found])
            raise ArgumentError(
                f"Several serving configurations are called {quoted(text)}. Give one of {choices}."
            )
        raise ArgumentError(
            f"Found no search app or serving configuration {quoted(text)} in {_place(locations)}."
            + (did_you_mean(text, known) or " Write it as APP/CONFIG, or as a full name.")
        )

    async def config_of(self, app: str, text: str = "") -> str:
        """Without a text, it takes the app's only configuration, or else the default one."""
        kind = names.SERVING_CONFIG
        if not (configs := await self._index_if_allowed(kind, app)):
            return _unverified(kind, app, text or DEFAULT_CONFIG)
        ids = list(configs.resources(kind))
        text = text or (ids[0] if len(ids) == 1 else DEFAULT_CONFIG)
        if configs.matches(kind, text):
            return configs.find(kind, text)
        if text in UNLISTED_CONFIGS:
            return configs.name(kind, text)
        raise not_among(configs, kind, text)

    async def _readable(self, kind: Kind, locations: Sequence[str]) -> AsyncIterator[AppIndex]:
        """An organisation may forbid one location and use another."""
        for location in locations:
            if index := await self._index_if_allowed(kind, names.default_collection(location)):
                yield index

    async def _index_if_allowed(self, kind: Kind, parent: str) -> AppIndex | None:
        try:
            return await self.index(kind, parent)
        except ApiError as error:
            if error.transient:
                raise
            return None


def not_among(index: AppIndex, kind: Kind, text: str) -> ArgumentError:
    ids = list(index.resources(kind))
    nearest = did_you_mean(text, ids) or f" It has {some(ids) or 'none'}."
    return ArgumentError(f"{index.app} has no {kind.label} {quoted(text)}.{nearest}")


def _unverified(kind: Kind, parent: str, id_: str) -> str:
    name = f"{parent}/{kind.collection}/{id_}"
    names.check(name, kind)
    return name


def _place(locations: Sequence[str]) -> str:
    return locations[0] if len(locations) == 1 else f"project {names.project_of(locations[0])}"


def serving_config_of(evaluation: search.Evaluation) -> str:
    return search_request_of(evaluation).serving_config


def search_request_of(evaluation: search.Evaluation) -> search.SearchRequest:
    spec = evaluation.evaluation_spec
    return (spec and spec.search_request) or search.SearchRequest()
