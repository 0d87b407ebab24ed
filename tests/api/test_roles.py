"""The role that a 403 and the manual ask for is the narrowest that Google's role definitions allow."""

import re
from pathlib import Path

import pytest

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.sample import QUERY_SET
from tests.support.clients import connect
from tests.support.samples import APP, EVALUATION, LOCATION, golden
from tests.support.search import evaluation_of, sample_query

ROOT = Path(__file__).parents[2]
EXPORT, QUERY = {"names": [EVALUATION]}, sample_query("returns", "returns")
SCHEDULE = f"{APP}/scheduledEvaluationRuns/nightly"


def roles_in(text):
    return re.findall(r"roles/((?:ces|discoveryengine)\.\w+)", text)


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "arguments", "denied", "role"),
    [
        ("list_evaluations", {}, "GET", "ces.viewer"),
        ("export_golden_csv", {}, "GET", "ces.viewer"),
        ("run_evaluation", {"evaluations": [EVALUATION]}, "POST", "ces.evalsEditor"),
        ("create_evaluation", {"evaluation": golden()}, "POST", "ces.evalsEditor"),
        ("delete_evaluation", {"name": EVALUATION}, "DELETE", "ces.evalsEditor"),
        ("export_evaluations", EXPORT, "POST", "ces.evalsEditor"),
        ("export_evaluation_runs", {"names": ["latest"]}, "POST", "ces.evalsEditor"),
        ("export_to_cloud_storage", EXPORT | {"gcsUri": "gs://b/o"}, "POST", "ces.evalsEditor"),
        (
            "generate_evaluation_from_conversation",
            {"conversation": f"{APP}/conversations/c"},
            "POST",
            "ces.viewer",
        ),
        ("cancel_operation", {"name": f"{LOCATION}/operations/o"}, "POST", "ces.admin"),
        ("list_search_evaluations", {}, "GET", "discoveryengine.viewer"),
        (
            "create_sample_query",
            {"parent": QUERY_SET, "sampleQueryId": "q", "sampleQuery": QUERY},
            "POST",
            "discoveryengine.editor",
        ),
        (
            "import_sample_queries",
            {"parent": QUERY_SET, "sampleQueries": [QUERY]},
            "POST",
            "discoveryengine.editor",
        ),
        ("create_search_evaluation", {"evaluation": evaluation_of()}, "POST", "discoveryengine.admin"),
    ],
)
async def test_a_denial_names_one_role(emulator, tool, arguments, denied, role):
    emulator.inject(Fault(method=denied, status=403))
    async with connect(emulator) as tools:
        assert roles_in(await tools.error(tool, **arguments)) == [role]


@pytest.mark.parametrize(
    ("tool", "arguments", "permission"),
    [
        ("list_scheduled_evaluation_runs", {}, "scheduledEvaluationRuns.list"),
        ("get_scheduled_evaluation_run", {"name": SCHEDULE}, "scheduledEvaluationRuns.get"),
        ("delete_scheduled_evaluation_run", {"name": SCHEDULE}, "scheduledEvaluationRuns.delete"),
        (
            "rescore_evaluation_result",
            {"name": f"{EVALUATION}/results/r"},
            "evaluationResults.runEvaluationResultMetrics",
        ),
    ],
)
async def test_no_role_is_promised_for_a_permission_that_none_holds(emulator, tool, arguments, permission):
    emulator.inject(Fault(status=403))
    async with connect(emulator) as tools:
        message = await tools.error(tool, **arguments)
    assert (roles_in(message), f"the permission ces.{permission} on" in message) == ([], True)


async def test_the_role_that_cancels_comes_with_its_danger_and_a_safer_way(emulator):
    emulator.inject(Fault(status=403))
    async with connect(emulator) as tools:
        message = await tools.error("cancel_operation", name=f"{LOCATION}/operations/o")
    assert "delete the app" in message
    assert "ces.operations.cancel" in message


@pytest.mark.parametrize(
    ("task", "role"),
    [
        ("Read apps", "ces.viewer"),
        ("start runs", "ces.evalsEditor"),
        ("export_evaluations", "ces.evalsEditor"),
        ("Cancel an operation", "ces.admin"),
        ("Write sample queries", "discoveryengine.editor"),
        ("Create a search evaluation", "discoveryengine.admin"),
    ],
)
def test_the_manual_gives_the_same_roles(task, role):
    [row] = [line for line in page("docs/deploying.md").splitlines() if line.startswith("|") and task in line]
    assert roles_in(row) == [role]


def test_ci_is_given_no_role_that_can_delete_the_app():
    assert set(roles_in(page("docs/gate.md"))) == {"ces.viewer", "ces.evalsEditor"}


def test_no_page_or_manifest_asks_to_edit_the_app():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("manifests/*")]
    assert [file.name for file in files if "ces.appEditor" in roles_in(page(file))] == []
