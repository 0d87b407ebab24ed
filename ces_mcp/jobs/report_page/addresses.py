"""The address of each thing in the report: what follows `#`. A resource has its name under the app."""

from urllib.parse import quote

from ces_mcp import names
from ces_mcp.domain.runs.run import evaluation_id_of


def address(*parts: object) -> str:
    return "/".join(quote(str(part), safe="") for part in parts)


def evaluation_address(id_: str) -> str:
    return address("evaluations", id_)


def result_address(name: str) -> str:
    return address("evaluations", evaluation_id_of(name), "results", names.id_of(name))


def edit_address(id_: str) -> str:
    return address("changelogs", id_)


def history_address(evaluation_id: str) -> str:
    return address("history", evaluation_id)
