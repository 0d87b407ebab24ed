"""A real MCP client on the real server and the real REST client, with the emulator in Google's place."""

import json
from contextlib import aclosing, asynccontextmanager

from click.testing import CliRunner
from mcp import Client

from ces_mcp.api.upstream import Upstream
from ces_mcp.cli import cli
from ces_mcp.emulator import SAMPLE_APP
from ces_mcp.registry.catalog import Catalog
from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.server.protocol import build_server
from ces_mcp.session import Caller
from ces_mcp.settings import Settings
from ces_mcp.tools import load_toolset

DEFAULTS = {
    "app": SAMPLE_APP,
    "toolsets": ("all",),
    "allow_write": True,
    "allow_delete": True,
    "access_token": "test-token",
    "read_quota": 0,
}
_OUTPUTS = {}


class Tools:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, **arguments):
        """The reply of a call that must succeed. The SDK checks it against the output schema."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def error(self, tool, /, **arguments):
        """The message of a call that must fail."""
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text[:500]
        assert "hit a bug" not in result.content[0].text, result.content[0].text
        return result.content[0].text


def dispatcher_for(upstream=None, **options):
    """`upstream` is an Emulator, an httpx transport, or None to go by `endpoint`."""
    settings = Settings(**DEFAULTS | options)
    transport = upstream.transport() if hasattr(upstream, "transport") else upstream
    return Dispatcher(Catalog(settings, load_toolset), Upstream(settings, transport))


def share_output_schemas(session, dispatcher):
    """The SDK lists every tool and compiles a schema to check a first reply. Like servers need that only once."""
    offer = (dispatcher.settings.schemas, *((tool.name, tool.output) for tool in dispatcher.catalog.listed))
    session._tool_output_schemas, session._tool_output_validators = _OUTPUTS.setdefault(offer, ({}, {}))


@asynccontextmanager
async def connect(upstream=None, *, transport="stdio", **options):
    async with aclosing(dispatcher_for(upstream, **options)) as dispatcher:
        failure = None
        async with Client(build_server(dispatcher, lambda _: Caller(transport))) as client:
            share_output_schemas(client.session, dispatcher)
            try:
                yield Tools(client)
            except Exception as error:
                # Raised outside the client's task group, so that it is not buried in exception groups.
                failure = error
        if failure:
            raise failure


def run_cli(*arguments, **options):
    """A command, in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(cli, [str(a) for a in arguments], catch_exceptions=False, **options)


def size(reply):
    return len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")))
