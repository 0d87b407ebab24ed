"""The real process, over its real pipes."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters

from ces_mcp.emulator import Fault
from tests.support.google_clients import serving
from tests.support.processes import COMMAND
from tests.support.samples import EVALUATION, RESULT


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_the_sdks_client_reads_a_result(mode, version):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "--demo"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == version
        assert "sample data" in client.server_info.title
        assert "sample data" in client.instructions
        page = await client.call_tool(
            "list_evaluation_results", {"parent": "Stock check", "orderBy": "create_time"}
        )
        name = page.structured_content["evaluationResults"][0]["name"]
        result = await client.call_tool("get_evaluation_result", {"name": name})
    assert result.structured_content["evaluationStatus"] == "FAIL"


@contextmanager
def raw_session(*options, **environment):
    """Yields a function that sends one line and returns the next line that the server writes."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *options], env=os.environ | environment, **pipes) as server:

        def ask(method, params):
            params = params if isinstance(params, str) else json.dumps(params)
            server.stdin.write(f'{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}\n'.encode())
            server.stdin.flush()
            return json.loads(server.stdout.readline(), parse_constant=pytest.fail)

        client = {"name": "test", "version": "0"}
        ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        server.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield ask
        stray, log = server.communicate(timeout=60)
    assert (server.returncode, stray) == (0, b"")
    assert b"Traceback" not in log
    assert b"secret-token" not in log


@pytest.mark.slow
def test_nothing_from_either_side_ends_the_server_or_soils_its_output(emulator):
    deep = '{"childSpans":[' * 120 + "{}" + "]}" * 120
    replies = [
        ('{"novel": 1, "evaluationStatus": 2, "executionState": "NEW"}', False),
        ('{"goldenResult": {"turnReplayResults": [{"toolInvocationScore": NaN}]}}', False),
        ('{"displayName": "\\ud83d", "\\udc00": 1}', False),
        (f'{{"rootSpan": {deep}}}', False),
        (b'{"displayName": "\xff"}', False),
        ('{"name": {"\\ud83d": 1}}', True),
        ("<html>502</html>", True),
        ("", True),
    ]
    with serving(emulator) as url, raw_session("--endpoint", url, CES_MCP_ACCESS_TOKEN="secret-token") as ask:
        read = {"name": "get_evaluation_result", "arguments": {"name": RESULT}}
        for body, is_error in replies:
            emulator.inject(Fault(times=1, body=body))
            assert ask("tools/call", read)["result"]["isError"] is is_error, body
        emulator.inject(Fault(times=1, status=400, body='{"error": {"message": "\\ud83d"}}'))
        assert ask("tools/call", read)["result"]["isError"]

        for arguments in (
            '{"name": "latest", "timeoutSeconds": NaN}',
            '{"name": "\\ud83d"}',
            '{"name": "projects/../x"}',
        ):
            answer = ask("tools/call", f'{{"name": "wait_for_evaluation_run", "arguments": {arguments}}}')
            assert "error" in answer or answer["result"]["isError"]

        alive = ask(
            "tools/call", {"name": "get_evaluation", "arguments": {"name": EVALUATION, "fields": "name"}}
        )
        assert alive["result"]["structuredContent"] == {"name": EVALUATION}


@pytest.mark.slow
def test_with_no_credentials_it_starts_and_says_what_to_do():
    with raw_session() as ask:
        assert ask("tools/list", {})["result"]["tools"][0]["name"] == "get_evaluation_result"
        answer = ask("tools/call", {"name": "get_evaluation_result", "arguments": {"name": RESULT}})["result"]
    assert answer["isError"]
    assert "--demo" in answer["content"][0]["text"]
