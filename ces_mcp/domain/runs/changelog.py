"""An entry of the app's changelog."""

from dataclasses import dataclass

from ces_mcp import names
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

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
    sequence: int = 0

    @classmethod
    def of(cls, wire: ces.Changelog) -> "Entry":
        old, new = wire.original_resource or None, wire.new_resource or None
        path = path_in_app(wire.resource)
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
            sequence=int(wire.sequence_number or 0),
        )

    @property
    def collection(self) -> str:
        return names.collection_of(self.path)

    @property
    def order(self) -> tuple[float, int, bool]:
        """A sort key. An overwriting push may delete a resource and make it again in one instant."""
        return chronological(self.create_time), self.sequence, self.action.casefold() != "delete"

    @property
    def is_told(self) -> bool:
        """Whether it holds the resource as it was and as it became, where there was one."""
        sides = {"create": (self.new,), "delete": (self.old,)}
        return all(sides.get(self.action.casefold(), (self.old, self.new)))

    @property
    def edits_the_app(self) -> bool:
        return not any(word.casefold().startswith(_BOOKKEEPING) for word in (self.type, self.collection))


def path_in_app(name: str) -> str:
    return "" if names.APP.matches(name) else names.in_app(name)
