"""Starting a run, and moving it along as time passes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ces_mcp import names
from ces_mcp.emulator import changelog, operations
from ces_mcp.emulator.proto import ces_any, message, timestamp
from ces_mcp.emulator.resources import referenced
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.scoring import latency
from ces_mcp.emulator.scoring.execution import execute, rescore
from ces_mcp.emulator.scoring.rules import dig
from ces_mcp.emulator.state import CALLER, State, Store, stable_id
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

MAX_RESULTS = 20_000
_QUEUED_SHARE = 0.2
_UNLUCKY_EVERY = 3
_COUNTS = {"PASS": "passedCount", "FAIL": "failedCount", "ERROR": "errorCount", "CANCELLED": "cancelledCount"}
_QUOTA_ERROR = {
    "errorType": "QUOTA_EXHAUSTED",
    "errorMessage": "Quota exceeded for evaluation model tokens per minute.",
    "userFacingErrorMessage": "The evaluation ran out of quota. Try again later.",
}


def selection(store: Store, request: Json) -> list[Json]:
    """The evaluations that a RunEvaluationRequest names."""
    app, chosen = request["app"], request.get("evaluations", [])
    if bool(chosen) == ("evaluationDataset" in request):
        raise invalid("Give either 'evaluations' or 'evaluationDataset'.")
    if not chosen:
        chosen = referenced(store, app, names.DATASET, request["evaluationDataset"]).get("evaluations", [])
    return [referenced(store, app, names.EVALUATION, name) for name in dict.fromkeys(chosen)]


@dataclass(frozen=True)
class _Job:
    evaluation: Json
    """As it was when the run began."""
    result: Json
    repeat: int
    unlucky: bool
    cached: Json | None


class Run:
    """`exhausted` is an evaluation's id and a repeat of it that runs out of quota."""

    def __init__(
        self, state: State, request: Json, run_id: str, caller: str, exhausted: tuple[str, int] | None = None
    ) -> None:
        self._state, self._store, self._request, self._exhausted = state, state.store, request, exhausted
        self._app = self._store.get(request["app"])
        self._name = f"{request['app']}/evaluationRuns/{run_id}"
        self._began = state.now()
        self._evaluations = selection(self._store, request)
        if "scheduledEvaluationRun" in request:
            referenced(self._store, request["app"], names.SCHEDULE, request["scheduledEvaluationRun"])
        self._shared = message(initiatedBy=caller, config=request.get("config"), **self._version())
        self._method = request.get("goldenRunMethod") or dig(
            self._app, "evaluationSettings.goldenRunMethod", "STABLE"
        )
        self._jobs = self._plan()
        self._tally = Tally(len(self._jobs))
        self._finished = 0

    def start(self, seconds: float) -> Json:
        """Store the run and its queued results, and return its operation."""
        request, chosen = self._request, [evaluation["name"] for evaluation in self._evaluations]
        about = {"evaluations": chosen, "evaluationRun": self._name, "createTime": timestamp(self._began)}
        metadata = ces_any("RunEvaluationOperationMetadata", **about, verb="run")
        operation = operations.start(
            self._state, operations.location_of(self._name), metadata, on_cancel=self._cancel
        )
        kinds = {"GOLDEN" if "golden" in evaluation else "SCENARIO" for evaluation in self._evaluations}
        recorded = ("evaluationDataset", "runCount", "personaRunConfigs", "optimizationConfig")
        run = message(
            name=self._name,
            displayName=request.get("displayName", f"Run {timestamp(self._began)}"),
            state="QUEUED",
            createTime=timestamp(self._began),
            evaluationType=kinds.pop() if len(kinds) == 1 else "MIXED",
            evaluations="evaluations" in request and chosen,
            goldenRunMethod=self._method,
            operation=operation["name"],
            **{key: request.get(key) for key in (*recorded, "scheduledEvaluationRun")},
        )
        run |= self._shared
        changelog.record(self._store, None, run, self._began, author=run["initiatedBy"])
        results = [self._store.put(job.result)["name"] for job in self._jobs]
        self._store.put(run | {"evaluationResults": results} | self._tally.fields())
        for index in range(len(self._jobs) + 1):
            delay = seconds * (_QUEUED_SHARE + (1 - _QUEUED_SHARE) * index / len(self._jobs))
            self._state.later(delay, partial(self._step, index, self._began + delay))
        return operation

    def _version(self) -> Json:
        app = self._app["name"]
        if "appVersion" in self._request:
            version = referenced(self._store, app, names.VERSION, self._request["appVersion"])
            return {"appVersion": version["name"], "appVersionDisplayName": version.get("displayName")}
        latest = changelog.newest(self._store, app)
        return {"changelog": latest.get("name"), "changelogCreateTime": latest.get("createTime")}

    def _plan(self) -> list[_Job]:
        casts = [(evaluation, self._cast(evaluation)) for evaluation in self._evaluations]
        total = sum(count for _, cast in casts for _, count in cast)
        if not 0 < total <= MAX_RESULTS:
            raise invalid(
                f"A run must have between 1 and {MAX_RESULTS} results; this one would have {total}."
            )
        jobs = []
        for evaluation, cast in casts:
            earlier = list(self._store.members(f"{evaluation['name']}/results"))
            for repeat, persona in enumerate(persona for persona, count in cast for _ in range(count)):
                number = len(earlier) + repeat + 1
                result = self._queued(evaluation, number, persona)
                cached = self._cached(evaluation, result, earlier)
                jobs.append(_Job(evaluation, result, repeat, number % _UNLUCKY_EVERY == 0, cached))
        return jobs

    def _cast(self, evaluation: Json) -> list[tuple[Json | None, int]]:
        """How many times to execute it, for each persona."""
        count = self._request.get("runCount", 5 if "scenario" in evaluation else 1)
        personas = {persona["name"]: persona for persona in self._app.get("evaluationPersonas", ())}
        cast: list[tuple[Json | None, int]] = []
        for config in self._request.get("personaRunConfigs", ()):
            if config.get("persona") not in personas:
                raise invalid(f"The app has no persona {config.get('persona', '')!r}.")
            cast.append((personas[config["persona"]], config.get("taskCount", count)))
        if count < 1 or any(tasks < 1 for _, tasks in cast):
            raise invalid("'runCount' and 'taskCount' must be at least 1.")
        return cast if cast and "scenario" in evaluation else [(None, count)]

    def _queued(self, evaluation: Json, number: int, persona: Json | None) -> Json:
        result_id = stable_id(f"{self._name} {evaluation['name']} {number}")
        return self._shared | message(
            name=f"{evaluation['name']}/results/{result_id}",
            displayName=f"Result {number}",
            createTime=timestamp(self._state.now()),
            evaluationRun=self._name,
            executionState="QUEUED",
            goldenRunMethod=self._method if "golden" in evaluation else "STABLE",
            persona=persona,
        )

    def _cached(self, evaluation: Json, result: Json, earlier: list[Json]) -> Json | None:
        mode = "evaluationRunCachingSettings.runCachingMode"
        if dig(self._request, mode, dig(self._app, f"evaluationSettings.{mode}", "")) != "SKIP_IF_UNCHANGED":
            return None
        edited = chronological(evaluation.get("updateTime", ""))
        same = ("appVersion", "config", "goldenRunMethod", "persona")
        for other in reversed(earlier):
            fresh = "evaluationStatus" in other and chronological(other.get("createTime", "")) > edited
            if fresh and all(other.get(key) == result.get(key) for key in same):
                return other
        return None

    def _step(self, index: int, time: float) -> None:
        """Finish the job before `index`, and begin the one at it."""
        if self._finished == len(self._jobs):
            return
        last = index == len(self._jobs)
        needed = self._evaluations if last else [self._jobs[index].evaluation]
        if gone := [evaluation["name"] for evaluation in needed if not self._store.find(evaluation["name"])]:
            self._fail(f"'{gone[0]}' was deleted during the run.")
            return
        if index:
            self._record(self._execute(self._jobs[index - 1], time))
        if last:
            self._complete(time)
        else:
            self._store.put(self._jobs[index].result | {"executionState": "RUNNING"})
            self._store.update(self._name, state="RUNNING", **self._tally.fields())

    def _execute(self, job: _Job, time: float) -> Json:
        if (names.id_of(job.evaluation["name"]), job.repeat) == self._exhausted:
            return job.result | {"executionState": "ERROR", "errorInfo": _QUOTA_ERROR}
        if job.cached:
            return job.cached | job.result | {"executionState": "COMPLETED"}
        return execute(self._store, job.evaluation, job.result, time, unlucky=job.unlucky)

    def _record(self, result: Json) -> None:
        self._tally.add([self._store.put(result)])
        self._finished += 1

    def _complete(self, time: float) -> None:
        run = self._store.update(self._name, state="COMPLETED", **self._tally.fields())
        if self._request.get("generateLatencyReport"):
            self._store.update(self._name, latencyReport=latency.report(_results(self._store, run)))
        if schedule := self._store.find(run.get("scheduledEvaluationRun", "")):
            executions = schedule.get("totalExecutions", 0) + 1
            self._store.update(schedule["name"], lastCompletedRun=self._name, totalExecutions=executions)
        response = ces_any("RunEvaluationResponse", evaluationRun=self._name)
        operations.finish(self._state, run["operation"], response, endTime=timestamp(time))

    def _cancel(self) -> None:
        self._stop("CANCELLED")

    def _fail(self, reason: str) -> None:
        run = self._stop("ERROR", errorInfo={"errorType": "RUNTIME_FAILURE", "errorMessage": reason})
        operations.finish(self._state, run["operation"], RpcError("NOT_FOUND", reason))

    def _stop(self, state: str, **fields: Json) -> Json:
        """Put the run, and each result that has not finished, in that state."""
        for job in self._jobs[self._finished :]:
            self._record(job.result | {"executionState": state} | fields)
        return self._store.update(self._name, state=state, **fields, **self._tally.fields())


class Tally:
    """A run's `progress` and `evaluationRunSummaries`."""

    def __init__(self, total: int) -> None:
        self._progress = Counter(totalCount=total)
        self._summaries: dict[str, Json] = {}

    def add(self, results: Iterable[Json]) -> None:
        for result in results:
            self._progress["completedCount"] += result.get("executionState") == "COMPLETED"
            if count := _COUNTS.get(result.get("evaluationStatus") or result.get("executionState", "")):
                self._progress[count] += 1
            if count and count != "cancelledCount":
                evaluation = names.parent_of(result["name"])
                summary = self._summaries.get(evaluation, {})
                self._summaries[evaluation] = summary | {count: summary.get(count, 0) + 1}

    def fields(self) -> Json:
        return message(progress=message(**self._progress), evaluationRunSummaries=dict(self._summaries))


def _results(store: Store, run: Json) -> list[Json]:
    return list(filter(None, map(store.find, run.get("evaluationResults", ()))))


def _run(call: Call) -> Json:
    state = call.state
    operation = Run(state, call.body, state.new_id(), CALLER).start(state.run_seconds)
    if state.quirks.run_name_late:
        early = {key: value for key, value in operation["metadata"].items() if key != "evaluationRun"}
        return operation | {"metadata": early}
    return operation


def _rescore(call: Call) -> Json:
    store = call.state.store
    result = store.put(rescore(store, store.get(call.name)))
    if run := store.find(result.get("evaluationRun", "")):
        tally = Tally(len(run.get("evaluationResults", ())))
        tally.add(_results(store, run))
        store.update(run["name"], **tally.fields())
    response = ces_any("RunEvaluationResultMetricsResponse", status=result["evaluationStatus"])
    metadata = ces_any("RunEvaluationResultMetricsOperationMetadata")
    return operations.deferred(call.state, operations.location_of(call.name), response, metadata)


ROUTES = [
    Route(
        "POST",
        names.APP,
        _run,
        ces.Operation,
        verb="runEvaluation",
        body=ces.RunEvaluationRequest,
        implied="app",
    ),
    Route("POST", names.RESULT, _rescore, ces.Operation, verb="runEvaluationResultMetrics", body=ces.Empty),
]
