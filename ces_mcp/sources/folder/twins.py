"""A test in cxas-scrapi's form and its own export, which `cxas pull` leaves in the app's folder."""

from collections.abc import Mapping

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import definition_edits
from ces_mcp.domain.definitions.naming import portable, resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.definitions import EXPECTATIONS, Definition, Key
from ces_mcp.sources.folder.problems import FileProblem
from ces_mcp.wording import as_text, first_clauses

_MOST_EDITS = 3


def join_twins(
    own: Definition, export: Definition, index: AppIndex, definitions: Mapping[Key, Definition]
) -> FileProblem | None:
    """Makes the two one test if they agree, and else says how they differ. Nothing tells which is newer."""

    def meant(definition: Definition) -> Json:
        body = portable(ces.Evaluation, resolved(ces.Evaluation, definition.body, index)[0], index)
        test = body.get("golden") or body.get("scenario") or {}
        # cxas-scrapi takes an expectation that the app already has, whatever its name.
        if named := test.get(EXPECTATIONS):
            test[EXPECTATIONS] = [
                _prompt(definitions.get((names.EXPECTATION, name))) or name for name in named
            ]
        return body

    if not (edits := definition_edits(meant(export), meant(own))):
        own.export, own.given_id, own.datasets = export, export.given_id, export.datasets
        own.is_invalid = export.is_invalid
        return None
    how = first_clauses([str(edit.clipped(80)) for edit in edits], _MOST_EDITS)
    return own.problem(
        ("displayName",),
        f"{quoted(own.display_name)} differs from its export, {export.document.file}. From the export to this "
        f"file: {how}. If this file is right, delete the export.",
    )


def _prompt(expectation: Definition | None) -> str:
    criteria = expectation.body.get("llmCriteria", {}) if expectation else {}
    return as_text(criteria.get("prompt", ""))
