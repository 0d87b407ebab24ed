"""A suite, or a whole exported app, as a source. It needs no app, credentials or network."""

from collections import defaultdict
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.domain.definitions.naming import resolved
from ces_mcp.domain.definitions.references import messages_in
from ces_mcp.errors import MissingError
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.sources.folder import exported_app
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import DATASETS
from ces_mcp.sources.source import Source

if TYPE_CHECKING:
    from ces_mcp.sources.session import Session

FOLDER_APP = "projects/local/locations/local/apps/folder"
"""An export does not say where its app was."""


class FolderSource(Source):
    """A reference that does not resolve is left as it was written. `suite.problems` has the unreadable files."""

    def __init__(self, session: "Session", suite: Suite) -> None:
        super().__init__(session, FOLDER_APP)
        self.suite = suite
        self.origin = f"Read from {suite.tree.root}."
        self._index = suite.own_index(self.app, (*exported_app.PARTS, *MODELS))

    @cached_property
    def _resources(self) -> dict[Kind, dict[str, Json]]:
        """By full name."""
        held: dict[Kind, dict[str, Json]] = defaultdict(dict)
        for kind in (*exported_app.PARTS, *MODELS):
            for given in self.suite.resources(kind):
                name = f"{self.app}/{given['name']}"
                if kind in MODELS:
                    held[kind][name] = resolved(MODELS[kind], given, self._index)[0] | {"name": name}
                    _close_holes(kind, held[kind][name])
                else:
                    held[kind][name] = exported_app.with_full_names(given, self._index) | {"name": name}
        app = exported_app.with_full_names(self.suite.app.resource, self._index)
        held[names.APP][self.app] = app | {"name": self.app}
        self._join(held[names.EVALUATION], held[names.DATASET])
        return held

    def _join(self, evaluations: dict[str, Json], datasets: dict[str, Json]) -> None:
        """Files may write a membership on either side, and the API shows it on both."""
        claims = self.suite.claims(self._index)
        for dataset in datasets.values():
            claimed = (
                name
                for name, each in evaluations.items()
                if each["displayName"] in claims[dataset["displayName"]]
            )
            dataset["evaluations"] = list(
                filter(None, dict.fromkeys([*dataset.get("evaluations", ()), *claimed]))
            )
            for name in evaluations.keys() & set(dataset["evaluations"]):
                evaluations[name].setdefault(DATASETS, []).append(dataset["name"])

    async def _get(self, kind: Kind, name: str, fields: str) -> Json:
        if name not in self._resources[kind]:
            raise MissingError(f"The folder does not hold this {kind.label}.")
        return self._resources[kind][name]

    async def _items(
        self, kind: Kind, parent: str, only: str, hints: dict[str, Any]
    ) -> AsyncGenerator[Json, None]:
        if kind is names.TOOLSET_TOOL:
            raise MissingError(
                f"The folder has no schema that names every tool of {self._index.label(parent)}."
            )
        for resource in self._resources[kind].values():
            yield resource


def _close_holes(kind: Kind, definition: Json) -> None:
    """An item that could not be read is None, so that the others keep their places in the file."""
    for _, message, _ in messages_in(MODELS[kind], definition):
        for items in (value for value in message.values() if isinstance(value, list)):
            items[:] = [item for item in items if item is not None]
