import json
import logging
import os
import subprocess
import sys
from datetime import datetime

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from ces_mcp.emulator import SAMPLE_APP, Fault
from ces_mcp.server import logs
from tests.support.endpoint import GREETING, VERSIONS, bearer, reach, result_of
from tests.support.google_clients import serving
from tests.support.processes import COMMAND, http_server

KEY, TOKEN, WORDS = "inbound-key-0123456789", "upstream-token-0123456789", "my card number is private"
TRACE, SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


@pytest.mark.slow
def test_one_line_for_each_call_and_refusal_with_no_secret_and_nobodys_words(emulator):
    emulator.put(emulator.get(GREETING) | {"description": WORDS})
    emulator.inject(Fault(status=503, times=1))
    emulator.inject(Fault(path="/evaluationDatasets/", status=403, message=WORDS))
    env = {"CES_MCP_API_KEY": KEY, "CES_MCP_ACCESS_TOKEN": TOKEN, "CES_MCP_APP": SAMPLE_APP}
    traced = bearer(KEY) | {"traceparent": f"00-{TRACE}-{SPAN}-01"}
    with (
        serving(emulator) as upstream,
        http_server("--endpoint", upstream, "--auth", "key", env=env) as server,
        reach(server.base_url) as http,
    ):
        for version in VERSIONS:
            assert WORDS in str(result_of(http.call(headers=traced, version=version)))
        http.call(
            "get_evaluation_dataset", {"name": f"{SAMPLE_APP}/evaluationDatasets/smoke"}, headers=bearer(KEY)
        )
        http.call(arguments={WORDS: WORDS}, headers=bearer(KEY))
        http.call(headers=bearer(KEY + "x") | {"x-forwarded-for": "10.0.0.9"})
        assert server.stop() == 0
        started, retried, plain, denied, invalid, refused = server.log()
        assert server.stdout == ""
        assert not [text for text in (KEY, TOKEN, WORDS) if text in server.stderr]
    assert (started["url"], started["auth"]) == (server.url, "key")
    assert datetime.fromisoformat(retried.pop("time")).tzinfo
    assert retried.pop("durationMs") > 0
    assert retried == {
        "severity": "INFO",
        "message": "get_evaluation: ok",
        "caller": "key-1",
        "transport": "http",
        "tool": "get_evaluation",
        "resource": GREETING,
        "outcome": "ok",
        "upstreamRequests": 2,
        "logging.googleapis.com/trace": TRACE,
        "logging.googleapis.com/spanId": SPAN,
    }
    assert (plain["upstreamRequests"], plain["logging.googleapis.com/trace"]) == (1, TRACE)
    assert (denied["severity"], denied["outcome"]) == ("WARNING", "PERMISSION_DENIED")
    assert "logging.googleapis.com/trace" not in denied
    assert invalid["outcome"] == "ArgumentError"
    assert refused["httpRequest"] == {"requestMethod": "POST", "status": 401, "remoteIp": "127.0.0.1"}


@pytest.mark.slow
@pytest.mark.parametrize(("level", "outcomes"), [("info", ["ok", "NOT_FOUND"]), ("warning", ["NOT_FOUND"])])
async def test_stdio_logs_its_calls_on_stderr(tmp_path, level, outcomes):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "--demo", "--log-level", level])
    with (tmp_path / "stderr").open("w") as stderr:
        async with Client(stdio_client(server, errlog=stderr)) as client:
            for name in (GREETING, f"{GREETING}-missing"):
                await client.call_tool("get_evaluation", {"name": name})
    lines = [json.loads(line) for line in (tmp_path / "stderr").read_text().splitlines()]
    assert [line["outcome"] for line in lines if line.get("transport") == "stdio"] == outcomes


def test_an_exception_is_logged_without_its_message(capsys):
    logger = logging.Logger("library")
    logger.addHandler(logs._Log())
    try:
        raise ValueError(WORDS)
    except ValueError:
        logger.exception("It failed\n%s", WORDS)
    written = capsys.readouterr().err
    assert (json.loads(written)["severity"], json.loads(written)["exception"]) == ("ERROR", "ValueError")
    assert WORDS not in written


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot tell that a pipe is full")
def test_a_reader_that_stalls_costs_lines_and_is_told_how_many():
    script = (
        "from ces_mcp.server import logs\n"
        "for _ in range(5000): logs.write('INFO', 'x' * 200)\n"
        "print(flush=True); input(); logs.write('INFO', 'last')"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        kept = os.read(process.stderr.fileno(), 2**21).count(b"\n")
        last = json.loads(process.communicate(b"\n", timeout=20)[1])
    assert kept + last["droppedLines"] == 5000
