"""The evaluations of CX Agent Studio and Vertex AI Search, for an assistant, a terminal or a program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ces_mcp.errors import CesMcpError
from ces_mcp.version import __version__

if TYPE_CHECKING:
    from ces_mcp.client import Client

__all__ = ["CesMcpError", "Client", "__version__"]


def __getattr__(name: str) -> Any:
    """The client is imported on first use, so that the server and `--help` start without it."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("ces_mcp.client").Client
