"""Search apps: what each is made of, and whether Google can evaluate it."""

from collections.abc import Iterable, Mapping

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.answer import Answer
from ces_mcp.models import search
from ces_mcp.models.base import Report
from ces_mcp.session import Session
from ces_mcp.sources.pool import for_each
from ces_mcp.wording import some


class AppPart(Report):
    """A data store or a serving configuration."""

    id: str
    display_name: str = ""
    name: str


class SearchApp(Report):
    id: str
    display_name: str = ""
    can_be_evaluated: bool
    reason: str = ""
    """This says why the app cannot be evaluated."""
    name: str
    data_stores: list[AppPart]
    serving_configs: list[AppPart] = Field(default=[])


class SearchAppList(Answer):
    apps: list[SearchApp]
    locations: list[str]
    """These are the locations that could be read."""


def obstacle_to_evaluating(engine: search.Engine) -> str:
    """Returns an empty string if there is none."""
    stores = engine.data_store_ids
    if len(stores) == 1:
        return ""
    held = f"{len(stores)} ({some(stores)})" if stores else "none"
    return f"Google evaluates only an app with one data store, and this one has {held}."


def has_extractive_answers(engine: search.Engine) -> bool:
    """The standard tier lacks them."""
    config = engine.search_engine_config
    return not (config and config.search_tier == "SEARCH_TIER_STANDARD")


def _described(
    engine: search.Engine, store_labels: Mapping[str, str], configs: Iterable[search.ServingConfig]
) -> SearchApp:
    stores, reason = f"{names.parent_of(engine.name)}/dataStores", obstacle_to_evaluating(engine)
    return SearchApp(
        id=names.id_of(engine.name),
        display_name=engine.display_name,
        can_be_evaluated=not reason,
        reason=reason,
        name=engine.name,
        data_stores=[
            AppPart(id=id_, display_name=store_labels.get(id_, ""), name=f"{stores}/{id_}")
            for id_ in engine.data_store_ids
        ],
        serving_configs=[
            AppPart(id=names.id_of(config.name), display_name=config.display_name, name=config.name)
            for config in configs
        ],
    )


async def apps_in(session: Session, collection: str) -> list[SearchApp]:
    lists = session.resolver.search_apps
    apps = await lists.index(names.SEARCH_APP, collection)
    if not (engines := apps.resources(names.SEARCH_APP)):
        return []
    stores = await session.journal.optional("the data stores", lists.index(names.DATA_STORE, collection))
    labels = {
        id_: parse(search.DataStore, store).display_name
        for id_, store in (stores.resources(names.DATA_STORE) if stores else {}).items()
    }
    configs: dict[str, list[search.ServingConfig]] = {}

    async def read(id_: str) -> None:
        index = await lists.index(names.SERVING_CONFIG, apps.name(names.SEARCH_APP, id_))
        configs[id_] = [
            parse(search.ServingConfig, config) for config in index.resources(names.SERVING_CONFIG).values()
        ]

    for error in (await for_each(engines, read)).values():
        session.journal.warn_unread("every app's serving configurations", error)
    return [
        _described(parse(search.Engine, engine), labels, configs.get(id_, ()))
        for id_, engine in engines.items()
    ]
