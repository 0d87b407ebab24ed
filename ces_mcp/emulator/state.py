"""Everything that one emulator remembers: its resources, its quirks and the work that is still due."""

import heapq
import itertools
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from cachetools import LRUCache

from ces_mcp.emulator.status import not_found
from ces_mcp.models.base import Json
from ces_mcp.names import WILDCARD

PROJECT_ID = "sample-project"
PROJECT_NUMBER = "123456789012"
SAMPLE_APP = f"projects/{PROJECT_ID}/locations/us/apps/sample-shop"
CALLER = "developer@example.com"


class Store:
    """Treat what it returns as frozen: to change a resource, `put` a new one."""

    def __init__(self) -> None:
        self._collections: dict[str, dict[str, Json]] = {}
        self.revision = 0

    def put(self, resource: Json) -> Json:
        name = resource["name"]
        self._collections.setdefault(name.rpartition("/")[0], {})[name] = resource
        self.revision += 1
        return resource

    def find(self, name: str) -> Json | None:
        return self._collections.get(name.rpartition("/")[0], {}).get(name)

    def get(self, name: str) -> Json:
        if (resource := self.find(name)) is None:
            raise not_found(name)
        return resource

    def update(self, name: str, **fields: object) -> Json:
        return self.put(self.get(name) | fields)

    def discard(self, name: str) -> None:
        self._collections.get(name.rpartition("/")[0], {}).pop(name, None)
        self.revision += 1

    def count(self, collection: str) -> int:
        return len(self._collections.get(collection, ()))

    def members(self, collection: str) -> Iterator[Json]:
        """Those of `{parent}/{collection id}`, oldest first. The parent's id may be the wildcard."""
        prefix, wildcard, suffix = collection.rpartition(f"/{WILDCARD}/")
        if not wildcard:
            yield from self._collections.get(collection, {}).values()
            return
        for path, resources in self._collections.items():
            if path.rsplit("/", 2)[::2] == [prefix, suffix]:
                yield from resources.values()


@dataclass(slots=True)
class Quirks:
    """Ways in which Google is reported, or suspected, to behave."""

    results_filter: Literal["works", "rejected", "ignored", "matches_nothing"] = "works"
    changelog_order: Literal["as_asked", "newest_first", "oldest_first"] = "as_asked"
    """As asked, a bare create_time is oldest first. `newest_first` refuses a direction; `oldest_first` ignores it."""
    project_number: bool = False
    """Replies name the sample project by its number. Requests may always do so."""
    update_merges_turns: bool = False
    update_unimplemented: bool = False
    run_name_late: bool = False
    """The reply to runEvaluation lacks `metadata.evaluationRun`; the next read has it."""
    zip_exports: bool = False
    max_page_size: int | None = None
    """In place of each list's own maximum."""


class State:
    def __init__(self, run_seconds: float) -> None:
        self.store = Store()
        self.quirks = Quirks()
        self.run_seconds = run_seconds
        self.caller = CALLER
        """Whom writes to definitions are put down to."""
        self.tool_answers: dict[str, Callable[[Json, Json], Any]] = {}
        """What executeTool answers, by the tool's display name. It takes the arguments, and variables to change."""
        self.clock: Callable[[], float] = time.time
        self.listings: LRUCache[str, tuple[object, list[Any]]] = LRUCache(32)
        """Sorted lists that are being paged, each with the moment at which it was right."""
        self.on_cancel: dict[str, Callable[[], None]] = {}
        """By the name of a pending operation."""
        self._due: list[tuple[float, int, Callable[[], object]]] = []
        self._counter = itertools.count()
        self._latest = 0.0

    def now(self) -> float:
        """Never the same twice, so that times order events."""
        self._latest = max(self.clock(), self._latest + 2e-6)
        return self._latest

    def new_id(self) -> str:
        return stable_id(f"{self.now()} {next(self._counter)}")

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        """Nothing runs in the background: the first request after that time does the work."""
        heapq.heappush(self._due, (self.clock() + seconds, next(self._counter), action))

    def catch_up(self) -> None:
        while self._due and self._due[0][0] <= self.clock():
            heapq.heappop(self._due)[2]()


def stable_id(seed: str) -> str:
    """A UUID, as Google's generated ids are, that is the same in every process."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(seed)))
