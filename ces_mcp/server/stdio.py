"""Serving the one client that started the process."""

from mcp.server.stdio import stdio_server

from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.server.protocol import build_server
from ces_mcp.session import Caller


async def serve_stdio(dispatcher: Dispatcher) -> None:
    server = build_server(dispatcher, lambda _: Caller("stdio"))
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
