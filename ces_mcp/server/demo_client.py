"""An MCP client on a server of its own, which serves the sample data over stdio."""

import os
import sys
from collections.abc import Awaitable, Callable

from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.types import TextContent

from ces_mcp.errors import CesMcpError
from ces_mcp.models.base import Json

CallTool = Callable[[str, Json], Awaitable[Json]]

_ARGUMENTS = ["-m", "ces_mcp", "serve", "--demo"]


async def with_sample_server(work: Callable[[CallTool], Awaitable[None]]) -> None:
    server = StdioServerParameters(command=sys.executable, args=_ARGUMENTS, env=dict(os.environ))
    failure = None
    with open(os.devnull, "w") as quiet:  # noqa: ASYNC230, PTH123 (it cannot block)
        try:
            async with Client(stdio_client(server, errlog=quiet)) as client:

                async def call(tool: str, arguments: Json) -> Json:
                    result = await client.call_tool(tool, arguments)
                    if result.is_error:
                        raise CesMcpError(
                            " ".join(c.text for c in result.content if isinstance(c, TextContent))
                        )
                    return dict(result.structured_content or {})

                try:
                    await work(call)
                except (CesMcpError, BrokenPipeError) as error:
                    # The error is raised later, because the client's task group would wrap it.
                    failure = error
        except ExceptionGroup as error:
            raise CesMcpError("The sample server stopped. `ces-mcp serve --demo` will say why.") from error
    if failure:
        raise failure
