"""The app at one moment, whether a version, the draft, the changelog, a snapshot or a folder tells of it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from ces_mcp import names
from ces_mcp.domain.runs.changelog import Entry, path_in_app
from ces_mcp.domain.states.parts import TEAMS_OWN, OwnFiles, Part, Reference
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological
from ces_mcp.wording import MAX_LABEL, clip

KINDS = (names.AGENT, names.TOOL, names.TOOLSET, names.GUARDRAIL, names.EXAMPLE)
"""What an app is made of, besides its own settings."""

_SET_BY_GOOGLE = {
    "createTime",
    "defaultPromptTemplate",
    "deploymentCount",
    "etag",
    "generatedSummary",
    "predefinedVariableDeclarations",
    "updateTime",
    "validationErrors",
}
_REFERENCE = re.compile(r"projects/[^/\s]+/locations/[^/\s]+/apps/[^/\s]+/[^\n]+")


class Version(NamedTuple):
    id: str
    display_name: str = ""
    create_time: str = ""

    @classmethod
    def of(cls, item: Json) -> "Version":
        shown = clip(str(item.get("displayName") or ""), MAX_LABEL)
        return cls(names.id_of(str(item.get("name"))), shown, str(item.get("createTime") or ""))

    def __str__(self) -> str:
        """Display names repeat, so the time goes with it."""
        return f"{self.display_name or self.id} ({self.create_time[:16].replace('T', ' ')})"

    @property
    def saved(self) -> float:
        return chronological(self.create_time)


@dataclass(frozen=True)
class State:
    resources: Mapping[str, Json] = field(default_factory=dict)
    """In the API's shape, by their paths under the app. The app's own path is empty."""
    doubt: str = ""
    """Why it may differ from what the app was at that moment, if it may."""
    is_sure: bool = True
    """False if an edit may have gone unseen, for want of the changelog or of a file."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The display names of resources that it may refer to and does not hold, by path."""
    own_files: Mapping[str, OwnFiles] = field(default_factory=dict)
    """For a folder: where each resource is written, by path."""
    unread: frozenset[str] = frozenset()
    """The folders, such as toolsets/orders, of resources that exist and could not be read."""

    @classmethod
    def of(cls, contents: Json) -> Self:
        """`contents` has the app and its collections, as the `snapshot` of a version does."""
        listed = (each for kind in KINDS for each in contents.get(kind.collection) or ())
        resources = {names.in_app(str(each.get("name"))): each for each in listed if isinstance(each, dict)}
        return cls(({"": contents["app"]} if contents.get("app") else {}) | resources)

    def contents(self) -> Json:
        found: Json = {}
        for path, resource in self.resources.items():
            if path:
                found.setdefault(names.collection_of(path), []).append({"name": path} | resource)
            else:
                found["app"] = resource
        return found

    @cached_property
    def parts(self) -> list[Part]:
        labels = {**self.labels, **{path: label_of(path, each) for path, each in self.resources.items()}}

        def reference(name: str) -> Reference:
            path = path_in_app(name)
            toolset, _, operation = path.partition("/tools/")
            is_operation = operation and toolset in labels
            known = names.operation_label(labels[toolset], operation) if is_operation else labels.get(path)
            return Reference.to(names.collection_of(path), known or names.id_of(name))

        def exported(path: str, resource: Json) -> Json:
            own = {"name": names.id_of(str(resource["name"]))} if resource.get("name") else {}
            fields: Json = _exported({k: v for k, v in resource.items() if k != "name"}, reference)
            return own | fields

        return [
            Part(path, labels[path], exported(path, resource), self.own_files.get(path))
            for path, resource in self.resources.items()
        ]

    def before(self, entries: Sequence[Entry]) -> Self:
        """As it was before those entries, which are oldest first."""
        return self._with((entry, entry.old) for entry in reversed(entries))

    def beginning(self, entries: Sequence[Entry]) -> Self:
        """For the state that those entries began from: adds the resources that only they know of."""
        held = {identity_of(path, each) for path, each in self.resources.items()}
        first = {entry.path: entry for entry in reversed(entries)}.values()
        unknown = (e for e in first if e.path not in self.resources and (e.collection, e.label) not in held)
        return self._with((entry, entry.old) for entry in unknown)

    def ending(self, entries: Sequence[Entry]) -> Self:
        """For the state that those entries led to: takes each resource from them, unless its own is newer."""
        written = {identity_of(path, each): _written(each) for path, each in self.resources.items()}
        return self._with(
            (entry, entry.new)
            for entry in entries
            if max(written.get((entry.collection, entry.label), 0), self._written(entry.path))
            <= chronological(entry.create_time)
        )

    def written_after(self, time: str) -> set[str]:
        return {path for path in self.resources if self._written(path) > chronological(time)}

    def taking_from(self, older: "State", paths: set[str]) -> Self:
        """With the resources of an older state in place of those at these paths."""
        kept = {path: each for path, each in self.resources.items() if path not in paths}
        held = {identity_of(path, each) for path, each in kept.items()}
        taken = {path: each for path, each in older.resources.items() if identity_of(path, each) not in held}
        labels = {path: label_of(path, each) for path, each in {**older.resources, **self.resources}.items()}
        return replace(self, resources=taken | kept, labels=labels)

    def _written(self, path: str) -> float:
        return _written(self.resources.get(path, {}))

    def _with(self, changes: Iterable[tuple[Entry, Json | None]]) -> Self:
        resources = dict(self.resources)
        for entry, resource in changes:
            if resource:
                unnamed = {} if "displayName" in resource else {"displayName": entry.label}
                resources[entry.path] = resource | unnamed
            elif entry.is_told:
                resources.pop(entry.path, None)
        return replace(self, resources=resources)


def label_of(path: str, resource: Json) -> str:
    return str(resource.get("displayName") or names.id_of(path) or "app")


def identity_of(path: str, resource: Json) -> tuple[str, str]:
    """What outlasts an overwriting push, which gives every resource a new id."""
    return names.collection_of(path), label_of(path, resource) if path else ""


def _written(resource: Json) -> float:
    return chronological(str(resource.get("updateTime") or resource.get("createTime") or ""))


def _exported(value: Any, reference: Callable[[str], Reference]) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in TEAMS_OWN else _exported(item, reference)
            for key, item in value.items()
            if key not in _SET_BY_GOOGLE
        }
    if isinstance(value, list):
        return [_exported(item, reference) for item in value]
    return reference(value) if isinstance(value, str) and _REFERENCE.fullmatch(value) else value
