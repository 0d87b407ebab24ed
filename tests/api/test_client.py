import asyncio
import socket

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.google_clients import serving
from tests.support.samples import APP, EVALUATION, answering, golden, writes

CHANGES = {
    "create_evaluation": ({"evaluation": golden()}, "list the evaluations"),
    "run_evaluation": ({"evaluations": [EVALUATION]}, "list_evaluation_runs"),
    "update_evaluation": ({"evaluation": {"name": EVALUATION, "tags": ["a"]}}, f"read {EVALUATION}"),
    "delete_evaluation": ({"name": EVALUATION, "force": True}, f"read {EVALUATION}"),
    "import_evaluations": ({"gcsUri": "gs://b/o"}, "list_evaluations"),
}


@pytest.mark.parametrize(
    ("tool", "name", "options", "host"),
    [
        ("get_app", "projects/p/locations/eu/apps/a", {}, "ces.googleapis.com"),
        ("get_app", "projects/p/locations/eu/apps/a", {"regional_hosts": True}, "ces.eu.rep.googleapis.com"),
        ("get_operation", "projects/p/locations/us/operations/o", {}, "ces.googleapis.com"),
        ("get_operation", "projects/p/locations/global/operations/o", {}, "discoveryengine.googleapis.com"),
        (
            "get_operation",
            "projects/p/locations/eu/sampleQuerySets/s/operations/o",
            {},
            "eu-discoveryengine.googleapis.com",
        ),
    ],
)
async def test_the_host_follows_the_api_and_the_location(tool, name, options, host):
    seen = []
    async with connect(answering({}, seen=seen), **options) as tools:
        await tools.call(tool, name=name)
    assert [str(request.url) for request in seen] == [f"https://{host}/v1beta/{name}"]


async def test_the_token_and_only_a_given_quota_project_are_sent(emulator):
    for options in ({}, {"quota_project": "billing"}):
        async with connect(emulator, **options) as tools:
            await tools.call("get_app")
    without, given = emulator.requests
    assert without.headers["authorization"] == "Bearer test-token"
    assert "x-goog-user-project" not in without.headers
    assert given.headers["x-goog-user-project"] == "billing"


async def test_cookies_are_not_carried_between_calls(emulator):
    emulator.inject(Fault(times=1, body="{}", headers={"set-cookie": "session=1"}))
    async with connect(emulator) as tools:
        await tools.call("get_app")
        await tools.call("get_app")
    assert "cookie" not in emulator.requests[1].headers


@pytest.mark.parametrize(
    "fault", [{"status": 429}, {"status": 500}, {"status": 503}, {"reset": True}, {"cut": True}]
)
async def test_a_read_is_retried(emulator, fault):
    emulator.inject(Fault(times=2, **fault))
    with serving(emulator) as url:
        async with connect(endpoint=url) as tools:
            assert (await tools.call("get_app"))["name"] == APP
    assert len(emulator.requests) == 3


@pytest.mark.parametrize(("status", "attempts"), [(503, 4), (400, 1), (404, 1), (501, 1), (302, 1)])
async def test_retries_end(emulator, status, attempts):
    emulator.inject(Fault(status=status, headers={"location": "/elsewhere"}))
    async with connect(emulator) as tools:
        assert f"({status})" in await tools.error("get_app")
    assert len(emulator.requests) == attempts


async def test_retry_after_is_obeyed_or_passed_on(emulator, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    async with connect(emulator) as tools:
        emulator.inject(Fault(status=429, retry_after=7, times=1))
        await tools.call("get_app")
        assert 7 <= max(waits) < 8
        emulator.inject(Fault(status=429, retry_after=120))
        assert "wait of 120 s" in await tools.error("get_app")
    assert len(emulator.requests) == 3


@pytest.mark.parametrize("fault", [{"status": 503}, {"reset": True, "after_write": True}])
@pytest.mark.parametrize("tool", CHANGES)
async def test_a_write_is_sent_once_and_says_how_to_check(emulator, tool, fault):
    arguments, check = CHANGES[tool]
    emulator.inject(Fault(method={"u": "PATCH", "d": "DELETE"}.get(tool[0], "POST"), **fault))
    with serving(emulator) as url:
        async with connect(endpoint=url) as tools:
            message = await tools.error(tool, **arguments)
    assert len(writes(emulator)) == 1
    assert "may or may not have happened" in message
    assert check in message


async def test_a_write_that_never_connected_says_so():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        async with connect(endpoint=f"http://127.0.0.1:{unused.getsockname()[1]}") as tools:
            assert "Nothing was sent" in await tools.error("delete_evaluation", name=EVALUATION)


async def test_a_stalled_call_ends_and_a_stalled_write_says_how_to_check(emulator):
    emulator.inject(Fault(stall=60))
    with serving(emulator) as url:
        async with connect(endpoint=url, call_timeout=1) as tools:
            assert "no answer within" in (await tools.error("get_app")).lower()
            assert "may or may not" in await tools.error("delete_evaluation", name=EVALUATION)


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"status": 403}, "roles/ces.viewer on project sample-project"),
        ({"status": 403, "reason": "SERVICE_DISABLED"}, "gcloud services enable ces.googleapis.com"),
        (
            {"status": 403, "reason": "SERVICE_DISABLED", "message": "It requires a quota project."},
            "--quota-project",
        ),
        ({"status": 403, "reason": "USER_PROJECT_DENIED"}, "serviceUsageConsumer"),
        ({"status": 401}, "gcloud auth print-access-token"),
        ({"status": 404, "message": "No such app."}, "NOT_FOUND (404): No such app."),
        ({"status": 404, "body": "<html>Not Found</html>"}, "an HTML page"),
        ({"status": 400, "body": '{"error": "bad", "x": 1}'}, "bad"),
        ({"status": 400, "body": '{"error": {"details": 3}}'}, "INVALID_ARGUMENT"),
        ({"status": 400, "message": "Bad header test-token"}, "Bad header [token]"),
    ],
)
async def test_an_error_has_googles_words_and_a_next_step(emulator, fault, advice):
    emulator.inject(Fault(**fault))
    async with connect(emulator) as tools:
        assert advice in await tools.error("get_app")


async def test_a_look_up_reads_past_an_empty_page():
    found = {"evaluations": [{"name": EVALUATION, "displayName": "Wanted"}]}
    async with connect(answering({"nextPageToken": "a"}, found, {"name": EVALUATION})) as tools:
        assert await tools.call("get_evaluation", name="Wanted") == {"name": EVALUATION}


async def test_a_repeating_token_is_an_error_not_a_loop():
    seen = []
    page = {"evaluations": [{"name": EVALUATION}], "nextPageToken": "same"}
    async with connect(answering(page, seen=seen)) as tools:
        assert "never ends" in await tools.error("get_evaluation", name="Wanted")
        assert len(seen) == 2
        assert "never end" in await tools.error("list_evaluations", pageToken="same")


async def test_an_empty_page_keeps_its_token():
    async with connect(answering({"nextPageToken": "a"})) as tools:
        assert await tools.call("list_evaluations") == {"nextPageToken": "a"}


async def test_no_minute_holds_more_reads_than_the_quota(emulator, monkeypatch):
    now, times, sleep = [0.0], [], asyncio.sleep

    async def pass_time(seconds):
        now[0] += seconds
        await sleep(0)

    monkeypatch.setattr("ces_mcp.api.upstream.monotonic", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", pass_time)
    async with connect(emulator, read_quota=30) as tools:
        for _ in range(90):
            await tools.call("get_app", fields="name")
            times.append(now[0])
    assert times[5] == 0
    assert min(later - earlier for earlier, later in zip(times, times[30:], strict=False)) > 59.99
    assert times[-1] < 220


async def test_confinement_covers_paths_and_bodies_but_not_a_users_words(emulator):
    foreign = "projects/other/locations/us/apps/a/tools/t"
    spoken = golden()
    spoken["golden"]["turns"][0]["steps"][0]["userInput"]["text"] = foreign
    async with connect(emulator, allow_project=("sample-project",)) as tools:
        assert "its number" in await tools.error("get_tool", name=foreign)
        assert "'other'" in await tools.error("create_evaluation", evaluation=golden(tool=foreign))
        assert writes(emulator) == []
        await tools.call("create_evaluation", evaluation=spoken)
