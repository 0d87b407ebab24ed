import sys

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.support.clients import run_cli
from tests.support.endpoint import GREETING, VERSIONS, reach
from tests.support.google_clients import serving
from tests.support.processes import http_server

TRACE = "0af7651916cd43dd8448eb211c80319c"


def attributes(item):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in item.attributes}


@pytest.mark.slow
def test_a_collector_gets_spans_and_metrics_by_the_time_the_server_has_stopped():
    spans, metrics = [], {}

    async def collect(request):
        if request.path_params["signal"] == "traces":
            for batch in ExportTraceServiceRequest.FromString(await request.body()).resource_spans:
                assert attributes(batch.resource)["service.name"] == "ces-mcp"
                spans.extend(span for scope in batch.scope_spans for span in scope.spans)
        else:
            for batch in ExportMetricsServiceRequest.FromString(await request.body()).resource_metrics:
                metrics.update({m.name: m for scope in batch.scope_metrics for m in scope.metrics})
        return Response()

    with (
        serving(Starlette(routes=[Route("/v1/{signal}", collect, methods=["POST"])])) as collector,
        http_server("--demo", "--otel", env={"OTEL_EXPORTER_OTLP_ENDPOINT": collector}) as server,
        reach(server.base_url) as http,
    ):
        for version in VERSIONS:
            http.call(version=version, headers={"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"})
        http.call("made-up")

    calls = [span for span in spans if span.name == "tools/call get_evaluation"]
    assert [span.trace_id.hex() for span in calls] == [TRACE] * 2
    for span in calls:
        assert attributes(span)["ces_mcp.resource"] == GREETING
    durations = metrics["ces_mcp.call.duration"].histogram.data_points
    assert {attributes(p)["gen_ai.tool.name"]: p.count for p in durations} == {
        "get_evaluation": 2,
        "unknown": 1,
    }
    assert sum(point.as_int for point in metrics["ces_mcp.upstream.requests"].sum.data_points) == 2


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.metrics", None)
    monkeypatch.setattr("ces_mcp.server.logs.start", lambda settings: None)
    result = run_cli("serve", "--demo", "--otel")
    assert result.exit_code == 2
    assert "pip install '.[otel]'" in result.stderr
