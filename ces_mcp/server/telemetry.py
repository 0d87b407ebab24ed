"""OpenTelemetry. The SDK makes a span for each message; this exports them, with our fields and metrics."""

import os
from collections.abc import Callable

from opentelemetry import context, metrics, propagate, trace
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from ces_mcp.errors import ConfigurationError, UnknownToolError
from ces_mcp.registry.dispatch import CallRecord
from ces_mcp.version import __version__

_BUCKETS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60)


def start() -> Callable[[CallRecord], None]:
    """Export where the standard OTEL_ variables say. The providers flush as the process exits."""
    _install_providers()
    meter = metrics.get_meter("ces_mcp", __version__)
    duration = meter.create_histogram(
        "ces_mcp.call.duration",
        "s",
        "Time to answer a tool call",
        explicit_bucket_boundaries_advisory=_BUCKETS,
    )
    requests = meter.create_counter("ces_mcp.upstream.requests", "{request}", "Requests sent to Google")

    def observe(record: CallRecord) -> None:
        # A caller could otherwise make any number of time series.
        tool = "unknown" if record.outcome == UnknownToolError.__name__ else record.tool
        labels = {"gen_ai.tool.name": tool, "ces_mcp.outcome": record.outcome}
        duration.record(record.seconds, labels)
        requests.add(record.upstream_requests, labels)
        trace.get_current_span().set_attributes(
            {
                "enduser.id": record.caller.id,
                "ces_mcp.resource": record.resource,
                "ces_mcp.outcome": record.outcome,
                "ces_mcp.upstream_requests": record.upstream_requests,
            }
        )

    return observe


def continuing_traces(app: ASGIApp) -> ASGIApp:
    """The SDK looks for a parent span in the message only; a proxy names it in a header."""

    async def traced(scope: Scope, receive: Receive, send: Send) -> None:
        token = context.attach(propagate.extract(Headers(raw=scope.get("headers", []))))
        try:
            await app(scope, receive, send)
        finally:
            context.detach(token)

    return traced


def _install_providers() -> None:
    try:
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise ConfigurationError(
            "--otel needs the otel extra. In a checkout of ces-mcp, run: pip install '.[otel]'"
        ) from None
    name = os.environ.get("OTEL_SERVICE_NAME") or "ces-mcp"
    resource = Resource.create({"service.name": name, "service.version": __version__})
    tracer_provider = TracerProvider(resource=resource)
    tracer_provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(tracer_provider)
    reader = PeriodicExportingMetricReader(OTLPMetricExporter())
    metrics.set_meter_provider(MeterProvider([reader], resource=resource))
