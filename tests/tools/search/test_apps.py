"""Finding search apps, their short names, and the checks that keep a mistake from using quota."""

import pytest

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.corpus import DATA_STORE, ENGINE, LOCATION
from ces_mcp.emulator.search.sample import ANSWER, BASELINE, BLENDED_ENGINE, CANDIDATE
from ces_mcp.emulator.state import PROJECT_ID
from ces_mcp.models.times import chronological
from tests.support.clients import connect
from tests.support.samples import writes
from tests.support.search import evaluation_of, plant_app

EU = LOCATION.replace("global", "eu")
ONLY_SEARCH = {"app": "", "project": PROJECT_ID}
NOON = "2030-01-15T20:00:00Z"


async def test_apps_come_with_their_parts_and_a_verdict(emulator):
    plant_app(emulator, "chat", solutionType="SOLUTION_TYPE_CHAT")
    plant_app(emulator, "hilfe", location=EU, stores=())
    async with connect(emulator, **ONLY_SEARCH) as tools:
        listed = await tools.call("list_search_apps")
        assert [app["id"] for app in (await tools.call("list_search_apps", parent=EU))["apps"]] == ["hilfe"]
    centre, blended, empty = listed["apps"]
    assert (centre["name"], centre["displayName"], centre["canBeEvaluated"]) == (ENGINE, "Help centre", True)
    assert centre["dataStores"] == [
        {"id": "help-articles", "displayName": "Help articles", "name": DATA_STORE}
    ]
    assert [config["id"] for config in centre["servingConfigs"]] == ["default_search", "tuned_search"]
    assert (blended["canBeEvaluated"], empty["canBeEvaluated"]) == (False, False)
    assert "has 2 (help-articles, products)" in blended["reason"]
    assert len({request.host for request in emulator.requests}) == 3


async def test_long_lists_are_read_to_the_end(emulator):
    for number in range(60):
        store = {"displayName": f"Store {number}", "solutionTypes": ["SOLUTION_TYPE_SEARCH"]}
        emulator.put({"name": f"{EU}/collections/default_collection/dataStores/s{number:02}"} | store)
    plant_app(emulator, "big", location=EU, stores=["s59"], configs=[f"c{number}" for number in range(101)])
    async with connect(emulator) as tools:
        [app] = (await tools.call("list_search_apps", parent=EU))["apps"]
    assert (app["dataStores"][0]["displayName"], len(app["servingConfigs"])) == ("Store 59", 101)


@pytest.mark.parametrize("denied", ["/locations/us/", "/dataStores$", "/servingConfigs$"])
async def test_a_list_that_is_denied_is_a_warning(emulator, denied):
    emulator.inject(Fault(path=denied, status=403))
    async with connect(emulator) as tools:
        listed = await tools.call("list_search_apps")
    assert [app["canBeEvaluated"] for app in listed["apps"]] == [True, False]
    assert "roles/discoveryengine.viewer" in listed["_warnings"][0]


async def test_it_needs_a_project_that_it_may_read(emulator):
    async with connect(emulator, app="", allow_project=(PROJECT_ID,)) as tools:
        assert "--project" in await tools.error("list_search_apps")
        assert "--project" in await tools.error("list_search_evaluations")
        assert "not a valid project" in await tools.error("list_search_apps", parent="My Project")
        assert "confined" in await tools.error("list_search_apps", parent="other")
        assert not emulator.requests
        assert (await tools.call("list_search_apps", parent=PROJECT_ID))["apps"]
        emulator.inject(Fault(status=403, reason="SERVICE_DISABLED"))
        assert "enable discoveryengine" in await tools.error("list_search_apps", parent=PROJECT_ID)


async def test_a_configurations_name_stands_for_its_newest_evaluation(emulator):
    plant_app(emulator, "hilfe", location=EU)
    async with connect(emulator, **ONLY_SEARCH) as tools:
        for name, meant in (("help-centre", BASELINE), ("help-centre/tuned_search", CANDIDATE)):
            assert (await tools.call("summarize_search_evaluation", name=name))["name"] == meant
        by_config = await tools.call(
            "compare_search_evaluations", baseline="Help centre", candidate="tuned_search"
        )
        assert by_config == await tools.call(
            "compare_search_evaluations", baseline=BASELINE, candidate=CANDIDATE
        )
        assert "has not been evaluated" in await tools.error("summarize_search_evaluation", name="hilfe")
        assert "Did you mean 'help-centre'" in await tools.error(
            "summarize_search_evaluation", name="help-center"
        )


async def test_an_evaluations_id_is_found_in_any_location_that_may_be_read(emulator):
    elsewhere = emulator.put({"name": f"{EU}/evaluations/e1", "state": "FAILED"})["name"]
    emulator.inject(Fault(path="/locations/us/", status=403))
    async with connect(emulator, **ONLY_SEARCH) as tools:
        assert (await tools.call("get_search_evaluation", name="e1"))["name"] == elsewhere
        emulator.inject(Fault(path="/locations/global/", status=403))
        assert "PERMISSION_DENIED" in await tools.error("get_search_evaluation", name="e1")


async def test_a_project_gives_short_names_to_search_alone(emulator):
    async with connect(emulator, **ONLY_SEARCH) as tools:
        schemas = {tool.name: tool.input_schema for tool in (await tools.client.list_tools()).tools}
        assert (await tools.call("summarize_search_evaluation", name="latest"))["name"] == CANDIDATE
        for parent in ("help-centre", "HELP CENTRE", "help-centre/sessions/returns", "engines/help-centre"):
            assert (await tools.call("list_answers", parent=parent))["answers"][0]["name"] == ANSWER
        assert "japanese" in (await tools.call("list_answers", parent="help-articles"))["answers"][0]["name"]
        assert (await tools.call("get_answer", name="help-centre/sessions/returns/answers/1"))[
            "name"
        ] == ANSWER
        assert "--app" in await tools.error("list_evaluations")
    assert "required" not in schemas["list_search_evaluations"]
    assert schemas["list_evaluations"]["required"] == ["parent"]


async def test_the_project_wins_over_that_of_the_app_and_may_name_a_location(emulator):
    async with connect(emulator, project="projects/other/locations/eu") as tools:
        await tools.call("list_search_evaluations")
    assert [request.path for request in emulator.requests] == [
        "/v1beta/projects/other/locations/eu/evaluations"
    ]


@pytest.mark.parametrize(
    ("short", "config"),
    [
        ("help-centre/tuned_search", "tuned_search"),
        ("Help centre/tuned_search", "tuned_search"),
        ("engines/help-centre/servingConfigs/tuned_search", "tuned_search"),
        ("tuned_search", "tuned_search"),
        ("default_search", "default_search"),
        ("help-centre", "default_search"),
        ("help-centre/default_serving_config", "default_serving_config"),
    ],
)
async def test_short_names_of_a_serving_configuration(emulator, short, config):
    async with connect(emulator, **ONLY_SEARCH) as tools:
        await tools.call("create_search_evaluation", evaluation=evaluation_of(servingConfig=short))
    assert [request.json() for request in writes(emulator)] == [evaluation_of(config)]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (
            f"{ENGINE[:-2]}er/servingConfigs/default_search",
            "no search app 'help-center'. Did you mean 'help-centre'?",
        ),
        (f"{ENGINE}/servingConfigs/tuned-search", "Did you mean 'tuned_search'?"),
        (f"{DATA_STORE}s/servingConfigs/default_search", "help-articless does not exist"),
        (f"{BLENDED_ENGINE}/servingConfigs/default_search", "one data store"),
        ("whole-shop", "one data store"),
        ("help-center/default_search", "Did you mean 'help-centre'?"),
        ("help-centre/x", "It has default_search, tuned_search."),
        ("tuned_serch", "Did you mean 'help-centre/tuned_search'?"),
        ("default_search", "Give one of help-centre/default_search, second/default_search."),
    ],
)
async def test_a_mistake_uses_no_quota(emulator, config, words):
    plant_app(emulator, "second")
    async with connect(emulator) as tools:
        assert words in await tools.error(
            "create_search_evaluation", evaluation=evaluation_of(servingConfig=config)
        )
    assert not writes(emulator)


@pytest.mark.parametrize("denied", ["/engines$", "/servingConfigs$", "/sampleQueries$", "/evaluations$"])
async def test_a_check_that_is_denied_is_a_warning(emulator, denied):
    emulator.inject(Fault(method="GET", path=denied, status=403))
    async with connect(emulator) as tools:
        started = await tools.call(
            "create_search_evaluation", evaluation=evaluation_of(servingConfig="help-centre/default_search")
        )
    assert started["_warnings"][0].startswith("Could not check")
    assert [request.json() for request in writes(emulator)] == [evaluation_of()]


async def test_an_outage_does_not_skip_a_check(emulator):
    emulator.inject(Fault(path="/engines$", status=503))
    async with connect(emulator) as tools:
        assert "503" in await tools.error("create_search_evaluation", evaluation=evaluation_of())
    assert not writes(emulator)


async def test_the_days_evaluations_are_counted_in_every_location(emulator, monkeypatch):
    monkeypatch.setattr("ces_mcp.jobs.search.checks.time", lambda: chronological(NOON))
    emulator.state.clock = lambda: chronological(NOON)
    for number in range(4):
        emulator.put({"name": f"{EU}/evaluations/{number}", "state": "FAILED", "createTime": NOON})
    async with connect(emulator) as tools:
        last = await tools.call("create_search_evaluation", evaluation=evaluation_of())
        message = await tools.error("create_search_evaluation", evaluation=evaluation_of())
    assert last["_warnings"] == ["The project has 0 of today's 5 search evaluations left."]
    assert "none left until 2030-01-16 08:00 UTC" in message
    assert len(writes(emulator)) == 1
