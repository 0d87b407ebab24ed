"""The inline views: empty pages, each of which draws the reply that its host hands it."""

from importlib.resources import files
from string import Template

from ces_mcp.version import __version__


def asset(name: str, package: str = "ces_mcp.render") -> str:
    return (files(package) / "assets" / name).read_text(encoding="utf-8")


def view_page(script: str, title: str, *, demo: bool) -> str:
    return Template(asset("view.html")).substitute(
        style=asset("shared.css") + asset("view.css"),
        script=asset("view.js") + asset(script),
        title=title,
        version=__version__,
        hidden="" if demo else "hidden",
    )
