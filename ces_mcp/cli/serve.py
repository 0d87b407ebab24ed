"""`ces-mcp serve`."""

import asyncio
from contextlib import aclosing

import click

from ces_mcp.assembly import build_dispatcher
from ces_mcp.cli.options import server_settings, with_options
from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.server import logs
from ces_mcp.server.http.settings import HttpSettings
from ces_mcp.server.protocol import serve_stdio
from ces_mcp.settings import SAMPLE_NOTICE, Settings


@click.command()
@server_settings()
@with_options(HttpSettings, "http")
@with_options(logs.LogSettings, "log")
def serve(settings: Settings, http: HttpSettings, log: logs.LogSettings) -> None:
    """Serve MCP over stdio, or over HTTP with --transport http."""
    if http.transport == "http":
        _over_http(settings, http, log)
    else:
        # Otherwise `serve --port 9000` would wait on stdin in silence.
        http.refuse_given(HttpSettings.model_fields.keys() - {"transport"}, "without --transport http")
        _over_stdio(settings, log)


def _over_stdio(settings: Settings, log: logs.LogSettings) -> None:
    async def session() -> None:
        async with aclosing(dispatcher):
            await serve_stdio(dispatcher)

    dispatcher = _observed_dispatcher(settings, log)
    asyncio.run(session())


def _over_http(settings: Settings, http: HttpSettings, log: logs.LogSettings) -> None:
    from ces_mcp.server.http.app import build_app
    from ces_mcp.server.http.listener import Listener

    app = build_app(_observed_dispatcher(settings, log, is_deployed=True), http)
    if log.otel:
        from ces_mcp.server.telemetry import continuing_traces

        app = continuing_traces(app)
    Listener(app, http, settings.call_timeout).run()


def _observed_dispatcher(
    settings: Settings, log: logs.LogSettings, *, is_deployed: bool = False
) -> Dispatcher:
    logs.start(log)
    dispatcher = build_dispatcher(settings, is_deployed=is_deployed)
    dispatcher.observers.append(logs.log_call)
    if log.otel:
        from ces_mcp.server import telemetry

        dispatcher.observers.append(telemetry.start())
    if settings.demo:
        logs.write("NOTICE", SAMPLE_NOTICE)
    return dispatcher
