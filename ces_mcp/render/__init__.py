"""The terminal and HTML parts that several jobs share."""

from importlib.resources import files


def asset(name: str, package: str = "ces_mcp.render") -> str:
    return (files(package) / "assets" / name).read_text(encoding="utf-8")
