"""What only the real command shows: signals, replicas and the web server's own limits."""

import asyncio
import socket
import threading

import httpx
import pytest
from starlette.responses import Response

from ces_mcp.emulator import SAMPLE_APP, Emulator
from tests.support.endpoint import GREETING, PLAIN, VERSIONS, bearer, eventually, reach, result_of, tool_call
from tests.support.google_clients import serving
from tests.support.processes import http_server

pytestmark = pytest.mark.slow

KEY = "0123456789abcdef" * 2
ENV = {"CES_MCP_ACCESS_TOKEN": "servers-token", "CES_MCP_APP": SAMPLE_APP, "CES_MCP_API_KEY": KEY}


@pytest.fixture(scope="module")
def replicas():
    with serving(Emulator(run_seconds=0)) as upstream:
        options = ("--endpoint", upstream, "--auth", "key", "--host", "0.0.0.0", "--allow-write")
        options += ("--max-result-chars", "4000")
        with (
            http_server(*options, env=ENV) as first,
            http_server(*options, env=ENV) as second,
            reach(first.base_url) as one,
            reach(second.base_url) as other,
        ):
            yield one, other


def call(replica, tool, **arguments):
    return result_of(replica.call(tool, arguments, headers=bearer(KEY)))["structuredContent"]


def test_either_replica_continues_the_others_pages(replicas):
    expected = [e["name"] for e in call(replicas[0], "list_evaluations", fields="name")["evaluations"]]
    seen, token, pages = [], "", 0
    while token is not None:
        # The budget cuts each of Google's pages, so the tokens are of both kinds: ours and Google's.
        page = call(replicas[pages % 2], "list_evaluations", pageSize=10, pageToken=token)
        seen += [evaluation["name"] for evaluation in page["evaluations"]]
        token, pages = page.get("nextPageToken"), pages + 1
    assert seen == expected
    assert pages > 2


def test_one_replica_follows_the_run_that_the_other_started(replicas):
    started = call(replicas[0], "run_evaluation", evaluationDataset="smoke")
    assert call(replicas[1], "wait_for_evaluation_run", name=started["name"])["state"] == "COMPLETED"


def test_a_public_bind_checks_origin_and_key(replicas):
    assert replicas[0].call().status_code == 401
    assert replicas[0].call(headers=bearer(KEY) | {"origin": "https://other.example"}).status_code == 403


def test_a_header_that_never_ends_is_refused_but_a_large_body_is_not(replicas):
    with socket.create_connection(("127.0.0.1", replicas[0].http.base_url.port), timeout=20) as connection:
        connection.sendall(b"POST /mcp HTTP/1.1\r\nx-padding: ".ljust(2**16 + 1, b"a"))
        assert connection.makefile("rb").read().endswith(b"The headers are larger than 65536 bytes.")
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'.ljust(2**21)
    headers = bearer(KEY) | {"content-type": "application/json"}
    assert result_of(replicas[0].http.post("/mcp", content=ping, headers=headers)) == {}


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def test_sigterm_finishes_the_calls_in_flight_and_takes_no_more(emulator):
    arrived, released = [], threading.Event()

    async def held(scope, receive, send):
        app = emulator
        if scope["type"] == "http":
            arrived.append(scope)
            if len(arrived) <= len(kinds):
                await eventually(released.is_set)
                app = Response(status_code=503, headers={"retry-after": "2"})
        await app(scope, receive, send)

    kinds = [{"version": version, "progress": progress} for version in VERSIONS for progress in (False, True)]
    with (
        serving(held) as upstream,
        http_server("--endpoint", upstream, "--auth", "none", env=ENV) as server,
    ):
        async with httpx.AsyncClient(**PLAIN) as http:
            calls = asyncio.gather(
                *(
                    http.post(server.url, **tool_call("get_evaluation", {"name": GREETING}, **k))
                    for k in kinds
                )
            )
            await eventually(lambda: len(arrived) == len(kinds))
            server.process.terminate()
            await eventually(lambda: not accepts(server.port))
            # Each call now has to retry, later by the server's own clock than a hasty server would drop it.
            released.set()
            for response in await calls:
                assert result_of(response)["structuredContent"]["name"].endswith("/greeting")
        assert len(arrived) == 2 * len(kinds)
        assert server.process.wait(20) == 0
        assert {line["severity"] for line in server.log()} == {"NOTICE", "INFO"}
