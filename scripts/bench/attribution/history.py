"""A case, played out in an emulator: a run that passes, a delivery of edits, and a run that fails."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from ces_mcp.emulator import Emulator
from ces_mcp.emulator.proto import message, timestamp
from ces_mcp.models.base import Json
from scripts.bench.attribution.cases import Save, edited
from scripts.bench.attribution.plan import Plan
from scripts.bench.attribution.resources import Names, collection_of, resources
from scripts.bench.attribution.results import Writer
from tests.support.clients import connect
from tests.support.reporting import command

DELIVERIES = {
    "console": "separate saves by several people",
    "push": "every resource updated in one second",
    "overwrite": "everything deleted and made again, runs too",
    "unlogged": "an overwrite that leaves nothing in the changelog",
    "snapshot": "an unlogged overwrite, with a snapshot of the passing run as the baseline",
}
_HOUR = 3600
_FIRST_RUN = datetime(2026, 10, 13, 2, tzinfo=UTC).timestamp()
_SECOND_RUN = _FIRST_RUN + 24 * _HOUR
_CREATED = _FIRST_RUN - 30 * 24 * _HOUR
_AUTHORS = ("designer@example.com", "developer@example.com", "editor@example.com")
_PIPELINE = "pipeline@example.com"
_TYPES = {
    "apps": "App",
    "agents": "Agent",
    "tools": "Tool",
    "toolsets": "Toolset",
    "guardrails": "Guardrail",
    "evaluations": "Evaluation",
    "evaluationRuns": "EvaluationRun",
    "versions": "AppVersion",
    "deployments": "Deployment",
}
_COUNTS = {"PASS": "passedCount", "FAIL": "failedCount", "ERROR": "errorCount"}


@dataclass(frozen=True)
class Planted:
    emulator: Emulator
    app: str
    run: str
    """The name of the run that fails."""
    snapshot: Path | None
    """Of the run that passed. Only a command can take it, since a tool names no files."""

    def call(self, tool: str, **arguments: object) -> Json:
        async def ask() -> Json:
            async with connect(self.emulator, app=self.app) as tools:
                return await tools.call(tool, **arguments)

        return asyncio.run(ask())

    def command(self, *arguments: object) -> Json:
        return _command(self.emulator, self.app, *arguments)


@contextmanager
def plant(plan: Plan, delivery: str) -> Iterator[Planted]:
    history = _History(plan, delivery)
    emulator, app, passing = history.emulator, history.app_name, history.until_the_passing_run()
    with TemporaryDirectory() as folder:
        snapshot = Path(folder, "passing.zip") if delivery == "snapshot" else None
        if snapshot:
            _command(emulator, app, "snapshot", passing, "--output", snapshot)
        yield Planted(emulator, app, history.until_the_end(), snapshot)


def _command(emulator: Emulator, app: str, *arguments: object) -> Json:
    done = command(emulator, *arguments, "--json", env={"CES_MCP_APP": app})
    if done.exit_code > 1:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


class _History:
    def __init__(self, plan: Plan, delivery: str) -> None:
        self._plan, self._app, self._suite, self._delivery = plan, plan.app, plan.suite, delivery
        self._random, self._names = Random(plan.seed), Names(plan.seed)
        self.emulator = Emulator(sample=False)
        self.app_name = self._names.app
        self._now = _CREATED
        self._saves: list[Save] = []
        self._entries: list[Json] = []
        self._results: list[str] = []
        self._current: dict[str, Json] = {}

    def until_the_passing_run(self) -> str:
        for resource in self._resources().values():
            self._store(resource)
        for resource in self._tests():
            self._now += _HOUR
            self._write(resource)
        self._now = _FIRST_RUN - 10 * _HOUR
        if self._delivery == "console":
            self._save(self._plan.earlier)
        else:
            self._push([self._plan.earlier])
        return self._run(_FIRST_RUN, {})

    def until_the_end(self) -> str:
        if self._delivery == "console":
            self._work_for_a_day()
        else:
            self._now = _SECOND_RUN - _HOUR
            self._push(self._plan.saves)
        run = self._run(_SECOND_RUN, self._plan.case.fails)
        # So that the app as it is now is not quite the app that failed.
        self._now += 7 * _HOUR
        self._save(self._plan.later)
        return run

    def _work_for_a_day(self) -> None:
        """Interleave the chores at random times. The steps of one chore keep their order."""
        case, save = self._plan.case, self._save
        chores = [[partial(save, step) for step in case.cause]]
        chores += [[partial(save, step)] for step in self._plan.others]
        chores += [[partial(save, step), partial(self._undo, step)] for step in case.undone]
        bookkeeping = (self._save_unchanged, self._save_version, self._deploy, self._add_evaluation)
        chores += [[step] for step in self._random.choices(bookkeeping, k=self._random.randint(2, 6))]
        schedule = []
        for steps in chores:
            times = sorted(_FIRST_RUN + self._random.uniform(6, 18) * _HOUR for _ in steps)
            schedule += zip(times, steps, strict=True)
        for time, step in sorted(schedule, key=lambda item: item[0]):
            self._now = time
            step()

    def _push(self, saves: list[Save]) -> None:
        """An import of the whole app, with its evaluations, which takes less than a second."""
        logged = len(self._entries)
        self._write(self._version("Auto-created before import"), _PIPELINE)
        if self._delivery != "push":
            self._delete_everything()
        self._saves += saves
        for resource in (*self._resources().values(), *self._tests()):
            self._now += 0.005
            self._write(resource, _PIPELINE)
        while self._delivery in ("unlogged", "snapshot") and len(self._entries) > logged:
            self.emulator.state.store.discard(self._entries.pop()["name"])

    def _delete_everything(self) -> None:
        """The app keeps its name, its versions and its conversations."""
        store = self.emulator.state.store
        for name, resource in list(self._current.items()):
            if collection_of(resource) not in ("apps", "versions"):
                self._now += 0.005
                store.discard(name)
                self._log(self._current.pop(name), None, _PIPELINE)
        while self._results:
            store.discard(self._results.pop())
        self._names.renew()

    def _resources(self) -> dict[str, Json]:
        return resources(edited(self._app, self._saves), self._names)

    def _tests(self) -> list[Json]:
        writer, found = self._writer(), []
        for label in self._suite:
            script = self._app["evaluations"][label]
            found += [*writer.expectations(script), writer.evaluation(label, script)]
        return found

    def _writer(self) -> Writer:
        return Writer(edited(self._app, self._saves), self._names, self._random)

    def _store(self, resource: Json) -> Json:
        name, now = resource["name"], timestamp(self._now)
        created = self._current.get(name, {}).get("createTime", now)
        stamps = {"createTime": created, "updateTime": now, "etag": self._names.id(f"{name} {now}")}
        self._current[name] = self.emulator.put(resource | stamps)
        return self._current[name]

    def _write(self, resource: Json, author: str = "") -> None:
        original = self._current.get(resource["name"])
        self._log(original, self._store(resource), author or self._random.choice(_AUTHORS))

    def _log(self, original: Json | None, new: Json | None, author: str) -> None:
        resource, number = new or original, len(self._entries) + 1
        if collection_of(resource) not in _TYPES:
            return
        entry = message(
            name=self._names.of("changelogs", str(number)),
            createTime=timestamp(self._now),
            sequenceNumber=str(number),
            author=author,
            action="Update" if original and new else "Create" if new else "Delete",
            resource=resource["name"],
            resourceType=_TYPES[collection_of(resource)],
            displayName=resource["displayName"],
            originalResource=original,
            newResource=new,
        )
        self._entries.append(self.emulator.put(entry))

    def _save(self, save: Save) -> None:
        self._move_to([*self._saves, save])

    def _undo(self, save: Save) -> None:
        self._move_to([other for other in self._saves if other is not save])

    def _move_to(self, saves: list[Save]) -> None:
        before, author = self._resources(), self._random.choice(_AUTHORS)
        self._saves = saves
        for name, resource in self._resources().items():
            if resource != before.get(name):
                self._now += 2
                self._write(resource, author)

    def _save_unchanged(self) -> None:
        self._write(self._current[self._names.of("agents", self._random.choice(list(self._app["agents"])))])

    def _version(self, label: str) -> Json:
        app, *parts = (self._current[name] for name in self._resources())
        contents = {"app": app}
        for part in parts:
            contents.setdefault(collection_of(part), []).append(part)
        name = self._names.of("versions", str(self._now))
        return {"name": name, "displayName": label, "snapshot": contents}

    def _save_version(self) -> None:
        self._write(self._version(f"build {len(self._entries)}"))

    def _deploy(self) -> None:
        version = self._names.of("versions", f"release {len(self._entries)}")
        name = self._names.of("deployments", "staging")
        self._write({"name": name, "displayName": "staging", "appVersion": version})

    def _add_evaluation(self) -> None:
        """Someone copies an evaluation as a draft, which no run includes."""
        label = self._random.choice(self._suite)
        self._write(
            self._writer().evaluation(f"{label} ({len(self._entries)})", self._app["evaluations"][label])
        )

    def _run(self, time: float, failures: dict[str, Json]) -> str:
        self._now = time
        label = f"Nightly {timestamp(time)[:10]}"
        name, writer = self._names.of("evaluationRuns", label), self._writer()
        common = {
            "createTime": timestamp(time),
            "initiatedBy": _PIPELINE,
            "changelog": self._entries[-1]["name"],
            "changelogCreateTime": self._entries[-1]["createTime"],
            "goldenRunMethod": "STABLE",
        }
        results = {
            self._names.of("evaluations", evaluation): self._result(
                writer, evaluation, failures.get(evaluation, {}), common | {"evaluationRun": name}
            )
            for evaluation in self._suite
        }
        counts = {key: _COUNTS[result.get("evaluationStatus", "ERROR")] for key, result in results.items()}
        totals = Counter(counts.values())
        kinds = {"GOLDEN" if "golden" in self._current[evaluation] else "SCENARIO" for evaluation in results}
        started = {"name": name, "displayName": label, "evaluations": list(results), "runCount": 1} | common
        finished = {
            "state": "COMPLETED",
            "evaluationType": kinds.pop() if len(kinds) == 1 else "MIXED",
            "evaluationResults": [result["name"] for result in results.values()],
            "evaluationRunSummaries": {evaluation: {count: 1} for evaluation, count in counts.items()},
            "progress": message(
                totalCount=len(results), completedCount=len(results) - totals["errorCount"], **totals
            ),
        }
        self._current[name] = self.emulator.put(started | finished)
        self._log(None, started, _PIPELINE)
        return name

    def _result(self, writer: Writer, evaluation: str, failure: Json, common: Json) -> Json:
        result_id = self._names.id(f"{evaluation} {self._now}")
        conversation = f"{self._names.app}/conversations/evaluation-{result_id}"
        result, record = writer.execute(
            self._app["evaluations"][evaluation], failure, conversation, self._now
        )
        if record:
            self.emulator.put(
                {"name": conversation, "source": "EVAL", "startTime": common["createTime"]} | record
            )
        name = f"{self._names.of('evaluations', evaluation)}/results/{result_id}"
        self._results.append(name)
        return self.emulator.put({"name": name, "displayName": result_id} | common | result)
