"""CSV knows tools, agents and groups by display name, and Google takes no other spelling of them."""

from collections.abc import Iterable
from functools import cache

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import did_you_mean, quoted
from ces_mcp.jobs.goldens.format import Golden
from ces_mcp.names import Kind
from ces_mcp.sources.spreadsheet.problems import Problems

# Finding the nearest name is slow, and a file with more unknown names than this is for another app.
_MAX_SUGGESTIONS = 200
_STEP_COLUMNS = {"tool_name": names.TOOL, "response_agent": names.AGENT, "agent_transfer_target": names.AGENT}


def respell_names(goldens: Iterable[Golden], app: AppIndex, problems: Problems) -> None:
    """Changes each name to the display name of what it means, and reports those that the app lacks."""

    @cache
    def meanings(kind: Kind, text: str) -> list[str]:
        if app.named(kind, text):
            return [text]
        if app.is_of_another_project(text):
            return []
        if kind is names.TOOL:
            return [app.tool_label(use) for use in app.tools_matching(text)]
        return [app.label(app.name(kind, id_)) or id_ for id_ in app.matches(kind, text)]

    @cache
    def nearest(kind: Kind, text: str) -> str:
        known = app.tool_labels() if kind is names.TOOL else app.labels(kind)
        return did_you_mean(text, known) if nearest.cache_info().currsize < _MAX_SUGGESTIONS else ""

    def respelt(kind: Kind, text: str, row: int, column: str) -> str:
        if len(found := meanings(kind, text)) == 1:
            return found[0]
        advice = nearest(kind, text)
        unknown = (
            f"The app has no {'group' if kind is names.DATASET else kind.label} named {quoted(text, 60)}."
        )
        if found:
            problems.error(
                row, column, f"{quoted(text, 60)} has several meanings. Write {' or '.join(found)}."
            )
        elif kind is names.DATASET:
            problems.warning(
                row, column, unknown + (advice or " Create that dataset first: Google may ignore the name.")
            )
        elif kind is names.TOOL and app.open_toolsets and not advice:
            problems.warning(
                row, column, f"{unknown} If it is in a toolset, write it as TOOLSET_{text[:60]}."
            )
        else:
            problems.error(row, column, unknown + (advice or " Use its display name in the console."))
        return text

    for golden in goldens:
        if groups := golden.metadata.get("evaluation_groups"):
            known = (respelt(names.DATASET, group, golden.row, "evaluation_groups") for group in groups)
            golden.metadata["evaluation_groups"] = list(dict.fromkeys(known))
        for step in golden.steps:
            for column, kind in _STEP_COLUMNS.items():
                if column in step.cells:
                    step.cells[column] = respelt(kind, step.cells[column], step.row, column)
