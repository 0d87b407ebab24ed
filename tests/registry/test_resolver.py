import re

import pytest

from ces_mcp import names
from ces_mcp.registry.arguments import references
from ces_mcp.session import Caller
from ces_mcp.settings import Settings
from tests.support.clients import connect, dispatcher_for
from tests.support.reporting import GOOD_RUN, PASSED, command
from tests.support.results import plant_run
from tests.support.samples import APP, EVALUATION, LOCATION, writes

CONSOLE = f"https://ces.cloud.google.com/{APP}"


@pytest.mark.parametrize(
    "name", ["stock-check", "Stock check", "stock CHECK", "evaluations/stock-check", f" {EVALUATION}\n"]
)
async def test_an_evaluation_goes_by_id_or_display_name(emulator, name):
    async with connect(emulator) as tools:
        assert (await tools.call("get_evaluation", name=name))["name"] == EVALUATION


async def test_latest_is_by_creation_not_by_update(emulator):
    old = {"createTime": "2020-01-01T00:00:00Z", "updateTime": "2030-01-01T00:00:00Z", "displayName": "Old"}
    emulator.put({"name": f"{APP}/evaluationRuns/old", **old})
    async with connect(emulator) as tools:
        assert (await tools.call("get_evaluation_run", name="latest"))["displayName"] == "Nightly 2026-09-18"
        assert (await tools.call("get_evaluation_run", name="old"))["displayName"] == "Old"
        assert (await tools.call("get_evaluation_run", name="Old"))["displayName"] == "Old"
        assert (await tools.call("get_app_version", name="latest"))["name"] == f"{APP}/versions/v2"


async def test_an_ambiguous_name_lists_the_candidates(emulator):
    for run in ("a", "b"):
        emulator.put({"name": f"{APP}/evaluationRuns/{run}", "displayName": "Twin"})
    async with connect(emulator) as tools:
        message = await tools.error("get_evaluation_run", name="Twin")
    assert sorted(message.splitlines()[1:]) == [f"{APP}/evaluationRuns/a", f"{APP}/evaluationRuns/b"]


async def test_an_unknown_name_suggests_the_nearest(emulator):
    async with connect(emulator) as tools:
        assert "Did you mean 'Stock check'?" in await tools.error("get_evaluation", name="Stok check")


async def test_without_a_default_app_short_names_say_what_is_missing(emulator):
    async with connect(emulator, app="") as tools:
        assert "--app" in await tools.error("get_evaluation", name="stock-check")
        assert "parent: required" in await tools.error("list_evaluations")
        assert (await tools.call("list_apps", parent=LOCATION))["apps"][0]["name"] == APP
        newest = await tools.call("get_evaluation_run", name=f"{APP}/evaluationRuns/latest")
        assert newest["displayName"] == "Nightly 2026-09-18"
        # One full name is enough to place the rest.
        await tools.call("run_evaluation", evaluations=["Greeting", EVALUATION], appVersion="v1")


@pytest.mark.parametrize("project_number", [False, True])
async def test_every_name_that_a_list_holds_is_accepted_back(emulator, project_number):
    emulator.quirks.project_number = project_number
    async with connect(emulator) as tools:
        lists = "apps agents tools app_versions changelogs conversations evaluations evaluation_runs"
        for plural in [
            *lists.split(),
            "evaluation_datasets",
            "evaluation_expectations",
            "scheduled_evaluation_runs",
            "evaluation_results",
        ]:
            parent = {"parent": "-"} if plural == "evaluation_results" else {}
            page = await tools.call(f"list_{plural}", pageSize=1, fields="name", **parent)
            [name] = re.findall(r"projects/[^']+", str(page))
            assert await tools.call(f"get_{plural[:-1]}", name=name, fields="name") == {"name": name}


@pytest.mark.parametrize(
    ("stored", "typed"), [("trail ", "trail"), ("Cafe\u0301", "Café"), ("[Smoke] a/b", "[Smoke] a/b")]
)
async def test_a_display_name_matches_as_it_looks(emulator, stored, typed):
    emulator.put(emulator.get(EVALUATION) | {"displayName": stored})
    async with connect(emulator) as tools:
        assert (await tools.call("run_evaluation", evaluations=typed))["metadata"]["evaluations"] == [
            EVALUATION
        ]


@pytest.mark.parametrize(
    "address",
    [
        CONSOLE,
        f" {CONSOLE}/?authuser=1#top",
        f"{CONSOLE}/tools",
        f"{CONSOLE}?panel=conversation_list&id=c&source=EVAL",
        CONSOLE.removeprefix("https://"),
    ],
)
async def test_a_console_address_names_its_app(emulator, address):
    async with connect(emulator, app="") as tools:
        assert await tools.call("get_app", name=address, fields="name") == {"name": APP}
    assert Settings(app=address).app == APP
    assert len(emulator.requests) == 1


async def test_every_argument_that_takes_a_name_in_an_app_takes_its_address():
    resolver = dispatcher_for(app="").begin(Caller("cli")).resolver
    arguments = [ref for tool in dispatcher_for().catalog.listed for ref in references(tool.input).values()]
    kinds = {kind for ref in arguments for kind in ref.kinds if kind.service is names.Service.CES}
    assert {names.APP, names.RUN, names.RESULT} < kinds
    for kind in kinds:
        name = kind.template.replace("*", "x")
        assert await resolver.resolve(f"https://ces.cloud.google.com/{name}?hl=fr", kind) == name


async def test_a_console_address_names_a_conversation_and_places_short_names(emulator):
    async with connect(emulator, app="") as tools:
        [first] = (await tools.call("list_conversations", parent=CONSOLE, pageSize=1))["conversations"]
        address = f"{CONSOLE}?panel=conversation_list&id={names.id_of(first['name'])}&source=LIVE"
        assert (await tools.call("get_conversation", name=address))["name"] == first["name"]
        await tools.call(
            "run_evaluation", app=address, evaluations=["Greeting", f"{CONSOLE}/evaluations/warranty"]
        )
        dataset = {"displayName": "Mine", "evaluations": [f"{CONSOLE}/evaluations/stock-check"]}
        created = await tools.call("create_evaluation_dataset", parent=CONSOLE, evaluationDataset=dataset)
    assert created["evaluations"] == [EVALUATION]


@pytest.mark.parametrize(
    ("tool", "address", "said"),
    [
        ("delete_evaluation_run", CONSOLE, "names no evaluation run. Give it as the app"),
        ("get_conversation", f"{CONSOLE}?panel=conversation_list", "names no conversation"),
        ("get_conversation", f"{CONSOLE}?panel=conversation_list&id=a%2Fb", "names no conversation"),
        ("get_conversation", f"{CONSOLE}?panel=conversation_list&id=..", "has the segment"),
        ("get_app", "https://ces.cloud.google.com/projects/p", "names no app"),
        ("get_app", f"https://example.com/{APP}", "is not a full name"),
    ],
)
async def test_an_address_that_names_something_else_is_refused(emulator, tool, address, said):
    async with connect(emulator, app="") as tools:
        assert said in await tools.error(tool, name=address)
    assert not emulator.requests


def test_commands_take_console_addresses(emulator):
    run = f"{CONSOLE}/evaluationRuns/latest"
    no_app = {"CES_MCP_APP": None}
    assert "Nightly 2026-09-18" in command(emulator, "summary", env={"CES_MCP_APP": CONSOLE}).stdout
    assert "Stock check" in command(emulator, "compare", GOOD_RUN, run, env=no_app).stdout
    explained = command(emulator, "explain", f"{CONSOLE}/evaluations/stock-check", "--run", run, env=no_app)
    assert explained.stdout.startswith("FAIL  Stock check")
    assert command(emulator, "gate", run, env=no_app).exit_code == 1


async def test_a_result_goes_by_its_bare_id(emulator):
    async with connect(emulator) as tools:
        name = (await tools.call("get_evaluation_run", name=GOOD_RUN))["evaluationResults"][-1]
        id_ = names.id_of(name)
        assert (await tools.call("get_evaluation_result", name=id_))["name"] == name
        assert (await tools.call("explain_evaluation_result", name=id_))["result"].endswith(
            names.in_app(name)
        )
        assert "No result in the newest" in await tools.error("get_evaluation_result", name="absent")
        assert "'stock-check'?" in await tools.error("explain_evaluation_result", name="stok-check")


async def test_a_result_id_that_two_evaluations_share_deletes_neither(emulator):
    twins = [f"{APP}/evaluations/{id_}/results/1" for id_ in ("greeting", "warranty")]
    emulator.put({"name": f"{APP}/evaluationRuns/twins", "evaluationResults": twins})
    async with connect(emulator) as tools:
        assert "2 results have that id" in await tools.error("delete_evaluation_result", name="1")
    assert writes(emulator) == []


@pytest.mark.parametrize("title", ["evaluations/billing", "evaluations/Why not?", "projects/new", "A, b"])
async def test_a_display_name_may_look_like_a_path(emulator, title):
    emulator.put(emulator.get(EVALUATION) | {"displayName": title})
    async with connect(emulator) as tools:
        assert (await tools.call("get_evaluation", name=title))["name"] == EVALUATION
        assert (await tools.call("explain_evaluation_result", name=title))["evaluation"] == title
        assert (await tools.call("explain_evaluation_result", name=title, run="latest"))[
            "evaluation"
        ] == title


async def test_a_path_wins_over_a_display_name_that_spells_it(emulator):
    emulator.put(emulator.get(f"{APP}/evaluations/warranty") | {"displayName": "evaluations/stock-check"})
    async with connect(emulator) as tools:
        assert (await tools.call("get_evaluation", name="evaluations/stock-check"))["name"] == EVALUATION


@pytest.mark.parametrize(
    ("title", "options", "started"),
    [
        ("Stock, in medium", ["Stock, in medium"], ["stock-check"]),
        (
            "Stock,in medium,",
            ["greeting,stock, in medium", "Warranty"],
            ["greeting", "stock-check", "warranty"],
        ),
        ("Greeting, then stock", ["Greeting, then stock,Greeting"], ["stock-check", "greeting"]),
        ("Stock,", ["Stock,"], ["stock-check"]),
        ("Greeting, Warranty", ["Greeting, Warranty"], ["greeting", "warranty"]),
    ],
)
def test_an_option_splits_at_commas_unless_a_display_name_holds_them(emulator, title, options, started):
    emulator.put(emulator.get(EVALUATION) | {"displayName": title})
    flags = [word for option in options for word in ("--evaluation", option)]
    command(emulator, "gate", "--start", "--allow-write", *flags)
    assert list(map(names.id_of, writes(emulator)[0].json()["evaluations"])) == started


def test_a_runs_display_name_may_start_as_a_full_name_does(emulator):
    plant_run(emulator, "green", [("greeting", PASSED)], displayName="projects/new")
    assert command(emulator, "gate", "projects/new").exit_code == 0
