"""What users write: evaluations, datasets and expectations."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from copy import deepcopy
from itertools import zip_longest

from ces_mcp import names
from ces_mcp.emulator import changelog, filters, messages, paging, tool_names
from ces_mcp.emulator.proto import message
from ces_mcp.emulator.resources import Collection, referenced, stamped
from ces_mcp.emulator.router import Call
from ces_mcp.emulator.state import State, Store
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

MAX_TURNS = 100
_RUN_FILTER_FIELDS = ("create_time", "initiated_by", "app_version_display_name")


class Definitions(Collection):
    """Their display names are unique within an app."""

    def named(self, store: Store, app: str, display_name: str) -> Json | None:
        siblings = store.members(f"{app}/{self.kind.collection}")
        return next((other for other in siblings if other.get("displayName") == display_name), None)

    def prepare(self, state: State, resource: Json) -> Json:
        twin = self.named(state.store, names.parent_of(resource["name"]), resource["displayName"])
        if twin and twin["name"] != resource["name"]:
            raise RpcError(
                "ALREADY_EXISTS", f"'{twin['name']}' already has the display name {twin['displayName']!r}."
            )
        return resource


class Evaluations(Definitions):
    limit = 1000
    list_parameters = ("filter", "evaluationFilter", "evaluationRunFilter", "orderBy", "lastTenResults")
    delete_parameters = ("etag", "force")

    def prepare(self, state: State, resource: Json) -> Json:
        if "scenario" in resource and not resource["scenario"].keys() & {"task", "milestones"}:
            raise invalid("A scenario needs 'task' or 'milestones'.")
        if len(resource.get("golden", {}).get("turns", ())) > MAX_TURNS:
            raise invalid(f"'golden.turns' can hold at most {MAX_TURNS} turns.")
        if not 0 <= resource.get("scenario", {}).get("maxTurns", 0) <= MAX_TURNS:
            raise invalid(f"'scenario.maxTurns' must be between 1 and {MAX_TURNS}.")
        resource = {key: value for key, value in super().prepare(state, resource).items() if key != "invalid"}
        return _with_display_names(state.store, resource)

    def save(self, state: State, resource: Json) -> Json:
        old, new = state.store.find(resource["name"]), super().save(state, resource)
        changelog.record(state.store, old, new, chronological(new["updateTime"]), author=state.caller)
        return new

    def view(self, call: Call, resource: Json) -> Json:
        store = call.state.store
        results = sorted(store.members(f"{resource['name']}/results"), key=paging.by_time("createTime"))
        completed = [result for result in results if result.get("executionState") == "COMPLETED"]
        runs = dict.fromkeys(result["evaluationRun"] for result in results if "evaluationRun" in result)
        derived = message(
            evaluationDatasets=[dataset["name"] for dataset in _datasets_of(store, resource["name"])],
            evaluationRuns=list(runs),
            aggregatedMetrics=_aggregated(completed),
            lastCompletedResult=next(iter(completed), None),
            lastTenResults=call.flag("lastTenResults") and results[:10],
        )
        return resource | {key: value for key, value in derived.items() if key not in resource}

    def selected(self, call: Call) -> Iterable[Json]:
        store, run_filter = call.state.store, call.text("evaluationRunFilter")
        wanted = filters.parse(call.text("evaluationFilter"), self.model, ("evaluation_datasets",))
        also_wanted = filters.parse(call.text("filter"), self.model)
        # A result repeats those fields of its run.
        wanted_run = filters.parse(run_filter, ces.EvaluationResult, _RUN_FILTER_FIELDS)
        for evaluation in store.members(call.name):
            datasets = [dataset["name"] for dataset in _datasets_of(store, evaluation["name"])]
            seen = {"evaluationDatasets": datasets} | evaluation
            ran = not run_filter or any(map(wanted_run, store.members(f"{evaluation['name']}/results")))
            if ran and wanted(seen) and also_wanted(seen):
                yield evaluation

    def revised(self, call: Call, old: Json) -> Json:
        if call.state.quirks.update_unimplemented:
            raise RpcError("UNIMPLEMENTED", "Operation is not implemented, or supported, or enabled.")
        new = super().revised(call, old)
        merges = call.state.quirks.update_merges_turns or not call.text("updateMask")
        kinds = [kind for kind in ("golden", "scenario") if merges and kind in old and kind in new]
        return new | {kind: _merged(old[kind], new[kind]) for kind in kinds}

    def release(self, call: Call, resource: Json) -> None:
        datasets = _datasets_of(call.state.store, call.name)
        if datasets and not call.flag("force"):
            raise RpcError(
                "FAILED_PRECONDITION",
                f"The dataset '{datasets[0]['name']}' uses this evaluation. Set force to delete it anyway.",
            )
        for dataset in datasets:
            rest = [name for name in dataset["evaluations"] if name != call.name]
            smaller = message(**dataset | {"evaluations": rest})
            call.state.store.put(stamped(ces.EvaluationDataset, smaller, call.state))
        changelog.record(call.state.store, resource, None, call.state.now(), author=call.state.caller)


class Datasets(Definitions):
    limit = 100

    def prepare(self, state: State, resource: Json) -> Json:
        for name in resource.get("evaluations", ()):
            referenced(state.store, names.parent_of(resource["name"]), names.EVALUATION, name)
        return super().prepare(state, resource)


def _with_display_names(store: Store, evaluation: Json) -> Json:
    """Google names each call, response and transfer whose target exists, and accepts the others as they are."""
    named = deepcopy(evaluation)
    for model, part, _ in messages.walk(ces.Evaluation, named):
        if model not in (ces.ToolCall, ces.ToolResponse, ces.AgentTransfer):
            continue
        member = part.get("toolsetTool", {})
        if toolset := store.find(member.get("toolset", "")):
            part["displayName"] = tool_names.display_name(toolset, member.get("toolId", ""))
        elif target := store.find(part.get("tool") or part.get("targetAgent", "")):
            part |= message(displayName=target.get("displayName"))
    return named


def _aggregated(results: list[Json]) -> Json:
    """Only the counts by app version."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        counts[names.id_of(result.get("appVersion", ""))][result.get("evaluationStatus", "")] += 1
    return message(
        metricsByAppVersion=[
            message(appVersionId=version, passCount=count["PASS"], failCount=count["FAIL"])
            for version, count in counts.items()
        ]
    )


def _datasets_of(store: Store, evaluation: str) -> list[Json]:
    datasets = store.members(f"{names.parent_of(evaluation)}/evaluationDatasets")
    return [dataset for dataset in datasets if evaluation in dataset.get("evaluations", ())]


def _merged(old: Json, new: Json) -> Json:
    """A golden or a scenario that has lost none of its turns and custom expectations."""
    expectations = old.get("evaluationExpectations", []) + new.get("evaluationExpectations", [])
    turns = _merged_turns(old.get("turns", []), new.get("turns", []))
    return new | message(turns=turns, evaluationExpectations=list(dict.fromkeys(expectations)))


def _merged_turns(old_turns: list[Json], new_turns: list[Json]) -> list[Json]:
    """Position by position, so that no turn or step can be removed."""
    merged = []
    for old, new in zip_longest(old_turns, new_turns, fillvalue=Json()):
        steps = new.get("steps", [])
        merged.append(old | new | {"steps": steps + old.get("steps", [])[len(steps) :]})
    return merged


EVALUATIONS = Evaluations(names.EVALUATION, ces.Evaluation, ces.ListEvaluationsResponse)
DATASETS = Datasets(names.DATASET, ces.EvaluationDataset, ces.ListEvaluationDatasetsResponse)
EXPECTATIONS = Definitions(
    names.EXPECTATION, ces.EvaluationExpectation, ces.ListEvaluationExpectationsResponse
)
ROUTES = [*EVALUATIONS.routes(), *DATASETS.routes(), *EXPECTATIONS.routes()]
