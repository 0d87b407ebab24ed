"""A full name in another project is never taken for the local resource that has the same id."""

import pytest

from ces_mcp import names
from ces_mcp.jobs.search.queries.sample_queries import for_import
from tests.support.clients import connect, run_cli
from tests.support.samples import APP, EVALUATION, writes

OTHER = APP.replace("sample-project", "other-project")
FOREIGN = f"{OTHER}/evaluations/stock-check"


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("export_golden_csv", {"parent": APP, "evaluations": [FOREIGN]}, "is not in"),
        (
            "export_golden_csv",
            {"parent": APP, "evaluationDataset": f"{OTHER}/evaluationDatasets/smoke"},
            "is not in",
        ),
        ("export_evaluations", {"names": [EVALUATION, FOREIGN]}, "all of one app"),
        ("export_to_cloud_storage", {"names": [EVALUATION, FOREIGN], "gcsUri": "gs://b/o"}, "all of one app"),
        ("run_evaluation", {"app": APP, "evaluations": [EVALUATION, FOREIGN]}, "is not in"),
        (
            "run_evaluation",
            {"app": APP, "evaluationDataset": f"{OTHER}/evaluationDatasets/smoke"},
            "is not in",
        ),
        (
            "run_evaluation",
            {"app": APP, "tags": ["smoke"], "appVersion": f"{OTHER}/versions/v1"},
            "is not in",
        ),
        ("run_evaluation", {"app": APP, "failedIn": f"{OTHER}/evaluationRuns/any"}, "is not in"),
        ("explain_evaluation_result", {"name": FOREIGN, "run": "latest"}, "is not in"),
    ],
)
async def test_it_is_refused(emulator, tool, arguments, said):
    async with connect(emulator) as tools:
        assert said in await tools.error(tool, **arguments)
    assert writes(emulator) == []


async def test_the_projects_number_is_still_the_project(emulator):
    numbered = f"projects/123456789012/{names.key(EVALUATION)}"
    async with connect(emulator) as tools:
        exported = await tools.call("export_golden_csv", parent=APP, evaluations=[numbered])
    assert [entry["evaluationId"] for entry in exported["evaluations"]] == ["stock-check"]


def test_bisect_does_not_run_the_local_version_of_that_id():
    done = run_cli("bisect", "Stock check", "--good", f"{OTHER}/versions/v1", "--demo", "--allow-write")
    assert (done.exit_code, "is not in" in done.stderr) == (2, True)


def test_a_copied_search_query_does_not_replace_the_local_one_of_its_id():
    here = "projects/mine/locations/global/sampleQuerySets/set"
    query = {"name": f"{here}/sampleQueries/q", "queryEntry": {"query": "tents"}}
    assert "name" in for_import(here, query)
    assert "name" not in for_import(here.replace("mine", "other"), query)


@pytest.mark.parametrize(("number", "is_valid"), [("123456789012", True), ("999999999999", False)])
async def test_a_tool_in_a_csv_is_ours_only_under_the_number_that_google_gives(emulator, number, is_valid):
    emulator.quirks.project_number = True
    tool = f"{APP}/tools/check-stock".replace("sample-project", number)
    sheet = "display_name,turn_index,action_type,text_content,tool_name\n"
    sheet += f"A,1,INPUT_TEXT,Hi,\n,1,EXPECTATION_TOOL_CALL,,{tool}"
    async with connect(emulator) as tools:
        assert (await tools.call("validate_golden_csv", csv=sheet))["valid"] == is_valid
