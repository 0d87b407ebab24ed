"""No test may reach beyond loopback, or pick up the credentials of whoever runs it."""

import ipaddress
import os
import socket
import tempfile

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.speed"]

LIVE = os.environ.get("CES_MCP_TEST_LIVE") == "1"

if not LIVE:
    for variable in list(os.environ):
        if variable.startswith(("CES_MCP_", "GOOGLE_", "GECX_")) or variable.lower().endswith("_proxy"):
            del os.environ[variable]
    # Before google-auth is imported: without credentials it probes the cloud metadata address.
    os.environ["NO_GCE_CHECK"] = "true"
    os.environ["GOOGLE_CLOUD_PROJECT"] = "test-project"
    EMPTY_CONFIG = tempfile.TemporaryDirectory()
    os.environ["CLOUDSDK_CONFIG"] = EMPTY_CONFIG.name

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_unconfigure():
    if not LIVE:
        EMPTY_CONFIG.cleanup()


def require_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = False
    if not local:
        pytest.fail(f"A test tried to reach {host}")


@pytest.fixture(autouse=not LIVE, scope="session")
def loopback_only():
    connect, getaddrinfo = socket.socket.connect, socket.getaddrinfo

    def guarded_connect(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            require_loopback(address[0])
        return connect(self, address)

    def guarded_getaddrinfo(host, *args, **kwargs):
        require_loopback(host)
        return getaddrinfo(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", guarded_connect)
        patch.setattr(socket, "getaddrinfo", guarded_getaddrinfo)
        yield


@pytest.fixture
def emulator():
    from ces_mcp.emulator import Emulator

    return Emulator(run_seconds=0)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("ces_mcp.api.client.FIRST_BACKOFF", 0.001)
