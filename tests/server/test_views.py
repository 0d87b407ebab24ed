import subprocess
import sys

import pytest
from mcp import MCPError

from tests.support.clients import connect

URIS = {
    "diagnose_evaluation_run": "ui://ces-mcp/run-diagnosis.html",
    "summarize_evaluation_run": "ui://ces-mcp/run-summary.html",
}


@pytest.mark.parametrize("demo", [False, True])
@pytest.mark.parametrize(("name", "uri"), URIS.items())
async def test_a_tool_points_to_a_page_that_can_be_read(emulator, name, uri, demo):
    async with connect(emulator, demo=demo) as tools:
        client = tools.client
        pointers = {
            tool.name: tool.meta["ui"]["resourceUri"]
            for tool in (await client.list_tools()).tools
            if tool.meta
        }
        (listed,) = (each for each in (await client.list_resources()).resources if each.uri == uri)
        (page,) = (await client.read_resource(uri)).contents
        assert "io.modelcontextprotocol/ui" in client.server_capabilities.extensions
        assert not (await client.list_resource_templates()).resource_templates
        with pytest.raises(MCPError, match="Unknown resource"):
            await client.read_resource("ui://ces-mcp/other.html")
    assert (pointers, page.uri) == (URIS, uri)
    assert f"Draws a reply of {name}" in page.text
    assert listed.mime_type == page.mime_type == "text/html;profile=mcp-app"
    assert ('class="source" hidden' in page.text) != demo
    assert not emulator.requests


async def test_without_the_tool_there_is_no_view(emulator):
    async with connect(emulator, toolsets=("search",)) as tools:
        assert not (await tools.client.list_resources()).resources
        assert not tools.client.server_capabilities.extensions


@pytest.mark.slow
def test_a_server_imports_no_renderer():
    code = (
        "import sys, ces_mcp.cli.serve, ces_mcp.server.protocol; print({'jinja2', 'rich'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
