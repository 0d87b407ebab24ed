"""An entry of the app's changelog."""

from dataclasses import dataclass

from ces_mcp import names
from ces_mcp.models import ces
from ces_mcp.models.base import Json

# Google also logs each run, saved version and written test. None of them changes what the agent does.
_BOOKKEEPING = ("evaluation", "scheduledevaluation", "version", "appversion", "deployment", "conversation")


@dataclass(frozen=True)
class Entry:
    id: str
    path: str
    """Of the resource, under the app. It is empty for the app itself."""
    label: str
    type: str = ""
    action: str = ""
    description: str = ""
    author: str = ""
    create_time: str = ""
    old: Json | None = None
    new: Json | None = None

    @classmethod
    def of(cls, wire: ces.Changelog) -> "Entry":
        old, new = wire.original_resource or None, wire.new_resource or None
        path = _path(wire.resource)
        return cls(
            id=names.id_of(wire.name),
            path=path,
            label=str((new or old or {}).get("displayName") or wire.display_name or path or "app"),
            type=wire.resource_type,
            action=wire.action,
            description=wire.description,
            author=wire.author,
            create_time=wire.create_time,
            old=old,
            new=new,
        )

    @property
    def collection(self) -> str:
        return self.path.partition("/")[0]

    @property
    def edits_the_app(self) -> bool:
        return not any(word.casefold().startswith(_BOOKKEEPING) for word in (self.type, self.collection))


def entries_between(older: Json, newer: Json) -> list[Entry]:
    """The net change between the snapshots of two saved versions, as entries with the newer version's id."""
    before, after = _resources(older), _resources(newer)
    version = names.id_of(str(newer.get("name")))
    return [
        Entry(
            id=f"versions/{version}:{path or 'app'}",
            path=path,
            label=str((new or old or {}).get("displayName") or path or "app"),
            action="Update" if old and new else "Create" if new else "Delete",
            author=str(newer.get("creator") or ""),
            create_time=str(newer.get("createTime") or ""),
            old=old,
            new=new,
        )
        for path in before | after
        if before and after and (old := before.get(path)) != (new := after.get(path))
    ]


def _resources(version: Json) -> dict[str, Json]:
    """By path, and without the fields that change when nothing else does."""
    held = (
        value if isinstance(value, list) else [value] for value in (version.get("snapshot") or {}).values()
    )
    return {
        _path(str(resource.get("name"))): {
            k: v for k, v in resource.items() if k not in ("etag", "updateTime")
        }
        for resources in held
        for resource in resources
        if isinstance(resource, dict)
    }


def _path(name: str) -> str:
    return "" if names.APP.matches(name) else names.in_app(name)
