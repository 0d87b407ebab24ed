import socket
import subprocess
import sys

import pytest

from ces_mcp.server.http.settings import HttpSettings
from tests.support.clients import run_cli
from tests.support.processes import COMMAND, listening

HTTP = ("serve", "--demo", "--transport", "http")
OIDC = ("--auth", "oidc", "--oidc-audience", "a", "--allow-principal", "ci@example.com")


@pytest.fixture(autouse=True)
def never_serves(monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("The server started"))
    monkeypatch.setattr("ces_mcp.server.logs.start", lambda settings: None)


@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        (("--host", "0.0.0.0"), {}, "--auth none is for loopback only"),
        (("--host", "::", "--auth", "none"), {}, "--auth none is for loopback only"),
        (("--host", "0"), {}, "--auth none is for loopback only"),
        (("--host", ""), {}, "--host"),
        (("--auth", "open"), {}, "'none', 'key', 'oidc', 'platform' or 'google'"),
        ((), {"CES_MCP_API_KEY": "secret-key"}, "Add --auth key"),
        (("--auth", "key"), {}, "needs either CES_MCP_API_KEY or --api-key-file"),
        (("--auth", "key"), {"CES_MCP_API_KEY": " "}, "one key a line"),
        (("--auth", "key"), {"CES_MCP_API_KEY": "secret-key with spaces"}, "one key a line"),
        (("--auth", "key", "--api-key-file", "missing"), {}, "No such file"),
        (("--auth", "key", "--api-key-file", "keys"), {"CES_MCP_API_KEY": "secret-key"}, "not both"),
        (OIDC[:4], {}, "needs --allow-principal"),
        ((*OIDC[:2], *OIDC[4:]), {}, "needs --oidc-audience"),
        ((*OIDC, "--allow-principal", "*"), {}, "not an email address"),
        ((*OIDC, "--allow-principal", "*@example.com"), {}, "domain:DOMAIN"),
        ((*OIDC, "--oidc-jwks-url", "http://issuer.example/keys"), {}, "plain http"),
        (("--auth", "platform", *OIDC[4:]), {}, "--allow-principal has no effect without --auth oidc"),
        (("--public-url", 'https://ces.example.com/"'), {}, "not a URL"),
        (("--allow-origin", "*"), {}, "not an origin"),
        (("--allow-host", "https://ces.example.com"), {}, "not a host"),
        (("--port", "70000"), {}, "--port"),
        ((), {"PORT": "http"}, "$PORT is 'http'"),
        (("--rate-limit", "-1"), {}, "--rate-limit"),
    ],
)
def test_a_server_that_would_be_open_or_broken_exits_2_and_says_why(options, env, cause):
    result = run_cli(*HTTP, *options, env=env)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert "secret-key" not in result.stderr


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_cli(*HTTP, "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "Choose another --host or --port" in result.stderr


def test_an_http_flag_without_the_transport():
    result = run_cli("serve", "--demo", "--port", "9000")
    assert (result.exit_code, result.stderr) == (2, "Error: --port has no effect without --transport http.\n")


def test_the_port_is_the_option_then_the_platforms_then_8080(monkeypatch):
    monkeypatch.delenv("PORT", raising=False)
    assert (HttpSettings().host, HttpSettings().listen_port) == ("127.0.0.1", 8080)
    monkeypatch.setenv("PORT", "9000")
    assert (HttpSettings().listen_port, HttpSettings(port=0).listen_port) == (9000, 0)


@pytest.mark.slow
def test_a_short_key_is_served_with_a_warning():
    env = {"CES_MCP_API_KEY": "short", "PORT": "0"}
    with listening([*COMMAND, *HTTP, "--auth", "key"], env) as server:
        assert [line["severity"] for line in server.log() if "guess" in line["message"]] == ["WARNING"]


@pytest.mark.slow
def test_stdio_loads_nothing_of_http_and_ignores_its_variables(monkeypatch):
    for name, value in {"PORT": "x", "CES_MCP_API_KEY": "key", "CES_MCP_HOST": "0.0.0.0"}.items():
        monkeypatch.setenv(name, value)
    script = (
        "import atexit, sys\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "from ces_mcp.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input="", capture_output=True, text=True, check=True
    )
    modules = done.stderr.split()
    unwanted = {"jwt", "uvloop", "httptools", "httpx", "opentelemetry.sdk", "ces_mcp.server.http.app"}
    assert "mcp.server.stdio" in modules
    assert not unwanted & set(modules)
