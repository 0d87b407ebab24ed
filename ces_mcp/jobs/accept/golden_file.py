"""Accepting a result into the file of its golden, in Google's form or in cxas-scrapi's."""

from collections.abc import Sequence

from ces_mcp import names
from ces_mcp.analysis.results.acceptance import Stale
from ces_mcp.domain.definitions.naming import portable, resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.results.result import Turn
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.jobs.accept.revision import revised, step_edits
from ces_mcp.jobs.suite.writing.rewriting import Patch, UneditableError, edited
from ces_mcp.jobs.suite.writing.saving import replace_within
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.folder import scrapi
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import Definition
from ces_mcp.sources.folder.problems import refuse_errors


def accept_in_file(
    suite: Suite, ran: Json, turns: Sequence[Turn], stale: list[Stale], index: AppIndex, *, dry_run: bool
) -> str:
    """Returns the file's path. `ran` is the evaluation that was run, and `turns` are its replay."""
    definition = _sound_definition(suite, ran["displayName"])
    # The two would no longer agree if only one were edited.
    files = [definition, *filter(None, [definition.export])]
    texts = [_accepted(suite, each, ran, turns, stale, index) for each in files]
    for each, text in () if dry_run else zip(files, texts, strict=True):
        replace_within(suite, each.document, text)
    return str(suite.tree.root / definition.document.file)


def _accepted(
    suite: Suite,
    definition: Definition,
    ran: Json,
    turns: Sequence[Turn],
    stale: list[Stale],
    index: AppIndex,
) -> str:
    """Returns the file's new text."""
    path, golden = suite.tree.root / definition.document.file, definition.body.get("golden", {})
    if edits := step_edits(ran["golden"], resolved(ces.EvaluationGolden, golden, index)[0], index):
        raise ArgumentError(
            f"{path} is not the golden that was run ({edits[0].clipped(80)}). Push it, and run it again."
        )
    wanted = portable(ces.EvaluationGolden, revised(golden, turns, stale, index), index)
    try:
        return edited(definition.document, _patches(definition, golden, wanted))
    except UneditableError as error:
        raise ArgumentError(f"{path} {error}. Edit it by hand.") from None


def _sound_definition(suite: Suite, display_name: str) -> Definition:
    refuse_errors(suite.problems, "nothing was accepted")
    if not (definition := suite.definitions.get((names.EVALUATION, display_name))):
        nearest = did_you_mean(display_name, (each.display_name for each in suite.of_kind(names.EVALUATION)))
        raise ArgumentError(f"{suite.tree.root} has no evaluation named {quoted(display_name)}.{nearest}")
    faults = (definition.problem(f.path, f.message) for f in definition.faults if not f.novelty)
    refuse_errors(faults, "nothing was accepted")
    return definition


def _patches(definition: Definition, old: Json, new: Json) -> list[Patch]:
    """The two goldens have the same turns, with other expectations."""
    if definition.form != "scrapi":
        return [Patch((), {"golden": old}, {"golden": new})]
    patches = []
    for number, turns in enumerate(zip(old["turns"], new["turns"], strict=True)):
        path = definition.place(("golden", "turns", number))
        like = definition.document.at(path)
        patches.append(Patch(path, *(scrapi.expectations_of(turn["steps"], like) for turn in turns)))
    return patches
