"""The sample app's past, made by setting the clock back and doing what a user would have done."""

from ces_mcp.emulator.ces import definitions, runs, sample_conversations, schedules
from ces_mcp.emulator.proto import timestamp
from ces_mcp.emulator.shop import app, suite
from ces_mcp.emulator.shop.app import DAY, EPOCH, HOUR
from ces_mcp.emulator.state import SAMPLE_APP, State, stable_id

_SCHEDULE = f"{SAMPLE_APP}/scheduledEvaluationRuns/nightly"


def populate(state: State, *, sample: bool) -> None:
    """The app and its versions; with `sample`, also evaluations, runs and conversations."""
    app.create(state.store)
    if not sample:
        app.revise(state.store)
        return
    clock = state.clock
    _define(state)
    _run_nightly(state, 1, "v1")
    _run_nightly(state, 2, "v1", exhausted=("greeting", 0))
    _run_nightly(state, 3, "v1")
    app.revise(state.store)
    _run_nightly(state, 4, "v2", exhausted=("ask-for-a-person", 3))
    state.clock = clock
    sample_conversations.populate(state.store, clock())


def _run_nightly(state: State, day: int, version: str, exhausted: tuple[str, int] | None = None) -> None:
    time = EPOCH + day * DAY + 2 * HOUR
    request = {
        "app": SAMPLE_APP,
        "displayName": f"Nightly {timestamp(time)[:10]}",
        "appVersion": f"{SAMPLE_APP}/versions/{version}",
        "evaluationDataset": f"{SAMPLE_APP}/evaluationDatasets/regression",
        "scheduledEvaluationRun": _SCHEDULE,
        "generateLatencyReport": True,
    }
    _travel(state, time)
    runs.Run(state, request, stable_id(f"night {day}"), "ci@example.com", exhausted).start(seconds=240)
    _travel(state, time + HOUR)


def _travel(state: State, time: float) -> None:
    state.clock = lambda: time
    state.catch_up()


def _define(state: State) -> None:
    _travel(state, EPOCH + 10 * HOUR)
    for key, expectation in suite.EXPECTATIONS.items():
        definitions.EXPECTATIONS.add(state, SAMPLE_APP, expectation, key)
    for key, evaluation in suite.EVALUATIONS.items():
        definitions.EVALUATIONS.add(state, SAMPLE_APP, evaluation, key)
    for key, (display_name, members) in suite.DATASETS.items():
        evaluations = [f"{SAMPLE_APP}/evaluations/{member}" for member in members]
        definitions.DATASETS.add(
            state, SAMPLE_APP, {"displayName": display_name, "evaluations": evaluations}, key
        )
    nightly = {
        "displayName": "Nightly",
        "description": "Paused until the failures on v2 are understood.",
        "request": {"app": SAMPLE_APP, "evaluationDataset": f"{SAMPLE_APP}/evaluationDatasets/regression"},
        "schedulingConfig": {"frequency": "DAILY", "startTime": timestamp(EPOCH + DAY + 2 * HOUR)},
    }
    schedules.SCHEDULES.add(state, SAMPLE_APP, nightly, "nightly")
