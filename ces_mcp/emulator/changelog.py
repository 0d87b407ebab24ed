"""An app's changelog. Edits to the app share it with bookkeeping: evaluations, runs and versions."""

from ces_mcp.emulator import paging
from ces_mcp.emulator.proto import message, timestamp
from ces_mcp.emulator.state import CALLER, Store, stable_id
from ces_mcp.models.base import Json

_TYPES = {
    "agents": "Agent",
    "tools": "Tool",
    "toolsets": "Toolset",
    "versions": "AppVersion",
    "evaluations": "Evaluation",
    "evaluationRuns": "EvaluationRun",
}


def record(store: Store, old: Json | None, new: Json | None, time: float, **fields: str) -> None:
    """Add the entry for a resource that was created, updated or deleted. `fields` replace the entry's own."""
    resource = new or old or {}
    app, collection, _ = resource["name"].rsplit("/", 2)
    number = store.count(f"{app}/changelogs") + 1
    entry = message(
        name=f"{app}/changelogs/{stable_id(f'{number} {time}')}",
        displayName=resource.get("displayName"),
        action="Update" if old and new else "Create" if new else "Delete",
        author=CALLER,
        resource=resource["name"],
        resourceType=_TYPES[collection],
        originalResource=old,
        newResource=new,
        createTime=timestamp(time),
        sequenceNumber=str(number),
    )
    store.put(entry | fields)


def newest(store: Store, app: str) -> Json:
    """Of any kind; empty when there is none."""
    entries = store.members(f"{app}/changelogs")
    return min(entries, key=paging.by_time("createTime"), default=Json())
