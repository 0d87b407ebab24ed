"""The parts that one question works with."""

from dataclasses import dataclass

from ces_mcp.access import Effect
from ces_mcp.api.client import Api
from ces_mcp.api.credentials import Credentials
from ces_mcp.api.upstream import Upstream
from ces_mcp.journal import Journal
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.reader import Provenance
from ces_mcp.sources.resolver import Resolver
from ces_mcp.sources.source import LiveApps
from ces_mcp.sources.stores import ApiStore
from ces_mcp.sources.workspace import TransportName, Workspace


@dataclass(frozen=True)
class Caller:
    transport: TransportName
    id: str = "local"
    credentials: Credentials | None = None
    """Used upstream in place of the server's own."""


class Session:
    def __init__(self, upstream: Upstream, caller: Caller, journal: Journal) -> None:
        self.settings, self.caller, self.journal = upstream.settings, caller, journal
        self.api = Api(upstream, journal, caller.credentials)
        """For writes, and for the requests that a proxy passes on. Other reads go through `sources`."""
        apps = LiveApps(ApiStore(self.api), journal, self.api, Provenance.live(self.settings))
        self.resolver = Resolver(apps, self.settings)
        self.workspace = Workspace(caller.transport, self.settings.file_root)
        self.sources = Sources(apps, self.resolver, self.workspace)
        self.reply_chars = 0
        """The most that a tool's reply may hold. There is no limit for a command or a program."""
        self.sample_id, self.sample_tool_tests = upstream.sample_id, upstream.sample_tool_tests

    def require(self, effect: Effect, what: str) -> None:
        effect.require(self.settings, what)
