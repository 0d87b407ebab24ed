import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from ces_mcp.emulator import SAMPLE_APP, Emulator
from tests.support.clients import Tools, run_cli
from tests.support.endpoint import endpoint, sdk_client
from tests.support.google_clients import serving

SECRET = "0123456789abcdef" * 2
# As each assistant documents it: the table of servers, the key of a URL, and a reference to a variable.
FORMATS = {
    "claude-code": ("mcpServers", "url", r"\$\{(\w+)\}"),
    "claude-desktop": ("mcpServers", None, r"<(\w+)>"),
    "cursor": ("mcpServers", "url", r"\$\{env:(\w+)\}"),
    "vscode": ("servers", "url", r"\$\{env:(\w+)\}"),
    "gemini": ("mcpServers", "httpUrl", r"\$\{(\w+)\}"),
    "codex": ("mcp_servers", "url", r"(?!)"),
}


def entry(client, *options, env=None):
    """The server's entry as the assistant would read it, with the variables of `env` filled in."""
    result = run_cli("config", client, *options, env=env)
    assert result.exit_code == 0, result.stderr
    assert SECRET not in result.output
    table, _, reference = FORMATS[client]
    text = re.sub(reference, lambda match: env[match[1]], result.stdout)
    return (tomllib if client == "codex" else json).loads(text)[table]["ces"]


def remote(client, *options, env):
    """(url, headers)"""
    server = entry(client, *options, env=env)
    if client == "claude-desktop":
        assert (server["command"], server["args"][1].partition("@")[0]) == ("npx", "mcp-remote")
        assert " " not in "".join(server["args"])
        headers = re.findall(r"--header ([\w-]+):\$\{(\w+)\}", " ".join(server["args"]))
        return server["args"][2], {name: server["env"][variable] for name, variable in headers}
    assert server.get("type") == ("http" if client in ("claude-code", "vscode") else None)
    headers = server.get("http_headers" if client == "codex" else "headers", {})
    if variable := server.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer {env[variable]}"
    return server[FORMATS[client][1]], headers


@pytest.fixture(scope="module")
def google():
    emulator = Emulator()
    emulator.tokens = {SECRET}
    return emulator


@pytest.mark.slow
@pytest.mark.parametrize("client", FORMATS)
async def test_the_server_starts_from_each_configuration(client, google, tmp_path):
    shell = {"CES_MCP_ACCESS_TOKEN": SECRET, "CES_MCP_APP": SAMPLE_APP}
    with serving(google) as upstream:
        server = entry(client, "--endpoint", upstream, "--allow-write", env=shell)
        assert Path(server["command"]).is_absolute()
        env = server.get("env", {}) | {name: shell[name] for name in server.get("env_vars", [])}
        bare = env | {"PATH": "", "NO_GCE_CHECK": "true"}
        started = StdioServerParameters(
            command=server["command"], args=server["args"], env=bare, cwd=tmp_path
        )
        async with Client(started) as connected:
            assert "run_evaluation" in [tool.name for tool in (await connected.list_tools()).tools]
            assert (await Tools(connected).call("get_evaluation", name="greeting"))["name"].startswith(
                SAMPLE_APP
            )


@pytest.mark.parametrize("mode", ["none", "key", "google"])
async def test_each_configuration_reaches_a_server_over_http(google, mode):
    shell = {"CES_MCP_API_KEY" if mode == "key" else "CES_MCP_TOKEN": SECRET}
    quota = ("--quota-project", "callers-project") if mode == "google" else ()
    with endpoint(google, auth=mode, api_key=SECRET, access_token=SECRET) as server:
        for client in FORMATS:
            url, headers = remote(client, "--url", server.base_url, "--auth", mode, *quota, env=shell)
            async with sdk_client(url, headers) as tools:
                await tools.call("get_evaluation", name="greeting")
            assert google.requests[-1].headers.get("x-goog-user-project") == (quota[1] if quota else None)


def test_the_defaults_over_http():
    shell = {"CES_MCP_API_KEY": SECRET}
    assert remote("cursor", "--transport", "http", env=shell) == ("http://127.0.0.1:8080/mcp", {})
    url = "https://ces.example.com/team/mcp"
    assert remote("cursor", "--url", url, env=shell) == (url, {"Authorization": f"Bearer {SECRET}"})


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_paths_are_absolute_and_survive_any_character(client, tmp_path, monkeypatch):
    folder = tmp_path / 'a "b" \\ ü 🙂 \x7f'
    folder.mkdir()
    monkeypatch.chdir(folder)
    server = entry(client, "--file-root", ".", env={"GOOGLE_APPLICATION_CREDENTIALS": "key.json"})
    assert server["args"] == ["serve", "--file-root", str(folder)]
    assert server["env"]["GOOGLE_APPLICATION_CREDENTIALS"] == str(folder / "key.json")


def test_without_a_script_the_command_is_the_interpreter(monkeypatch, tmp_path):
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path))
    server = entry("claude-code", "--demo")
    assert [server["command"], *server["args"]] == [sys.executable, "-m", "ces_mcp", "serve", "--demo"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("emacs",), "claude-code"),
        (("cursor", "--url", "http://ces.example.com/mcp"), "plain http"),
        (("cursor", "--url", "ces.example.com"), "not a URL"),
        (("cursor", "--url", "https://ces.example.com", "--allow-write"), "give it to `ces-mcp serve`"),
        (("cursor", "--auth", "key"), "without --url"),
        (("cursor", "--app", "shop"), "--app"),
    ],
)
def test_a_configuration_that_would_not_work_is_not_printed(options, cause):
    result = run_cli("config", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
