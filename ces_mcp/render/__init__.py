"""The terminal and HTML parts that several jobs share."""

from importlib.resources import files
from string import Template

from ces_mcp.version import __version__


def asset(name: str, package: str = "ces_mcp.render") -> str:
    return (files(package) / "assets" / name).read_text(encoding="utf-8")
