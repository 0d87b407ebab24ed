"""Putting the parts together, for the server, the commands and the client alike."""

from ces_mcp.api.upstream import Upstream
from ces_mcp.registry.catalog import Catalog
from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.repository import Repository
from ces_mcp.settings import Settings
from ces_mcp.tools import load_toolset


def build_dispatcher(settings: Settings, *, is_deployed: bool = False) -> Dispatcher:
    """A server that `is_deployed` has callers elsewhere, so its working directory says nothing of their app."""
    transport = tool_tests = None
    if settings.demo:
        from ces_mcp.emulator import SAMPLE_APP, SAMPLE_TOOL_TESTS, Emulator

        transport, tool_tests = Emulator().transport(), SAMPLE_TOOL_TESTS
        # The emulator has one app, and CES_MCP_APP and CES_MCP_PROJECT are likely to name real ones.
        settings = settings.model_copy(update={"app": SAMPLE_APP, "project": ""})
    settings = settings.within(None if is_deployed else _repository(settings))
    return Dispatcher(Catalog(settings, load_toolset), Upstream(settings, transport, tool_tests))


def _repository(settings: Settings) -> Repository | None:
    """An assistant may start its server anywhere, and name the repository with --file-root."""
    return Repository.here() or (Repository.at(settings.file_root.resolve()) if settings.file_root else None)
