"""What a prune may delete. It needs the whole suite, since all that the folder lacks would go."""

from contextlib import suppress
from pathlib import PurePosixPath

from ces_mcp import names
from ces_mcp.domain.definitions.naming import display_name
from ces_mcp.domain.values import texts_in
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.suite.sides import Divergence, Sides, members_of
from ces_mcp.jobs.suite.writing.saving import stem_of
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.definitions import EXPECTATIONS, Key
from ces_mcp.sources.folder.documents import UnreadableDocumentError, shown
from ces_mcp.sources.folder.problems import refuse_errors
from ces_mcp.wording import some

_WHOLE = "Pruning needs the whole suite"
_NOT_READ = "Pruning could delete what these hold, since they were not read"


def prunable(sides: Sides) -> list[Divergence]:
    """What the folder neither defines nor names. Raises ArgumentError if it may not be all of the suite."""
    suite, strangers = sides.suite, sides.only_in_app()
    if sides.checkout.is_part:
        raise ArgumentError(f"{_WHOLE}, and this is a part of the one in {sides.checkout.whole}.")
    if not suite.of_kind(names.EVALUATION):
        raise ArgumentError(f"{_WHOLE}: a folder that holds at least one evaluation.")
    _refuse_unread(sides, {each.key[1] for each in strangers})
    _refuse_listed(sides)
    named = sides.claimed_datasets.union(*map(used_by, sides.in_folder.values()))
    found = [each for each in strangers if each.key not in named]
    if others := [quoted(each.key[1], 60) for each in found if sides.checkout.is_in_the_repository(each.key)]:
        raise ArgumentError(
            f"{_WHOLE}, and the rest of the repository defines {some(others, 3)}. Name its root."
        )
    if found and sides.checkout.repository:
        refuse_errors(sides.checkout.repository.files.unread, "no part of its repository can be pruned")
    _refuse_elsewhere(sides, found)
    # A folder's own record shows that the others were deleted from it.
    has_own_record = sides.checkout.whole == suite.tree.root.resolve()
    unsure = {each.key for each in found if not (each.agreed and has_own_record)}
    if unsure and (rest := sides.checkout.rest_of_the_suite(unsure)):
        raise ArgumentError(
            f"{_WHOLE}, and {rest} holds some of what it would delete. Name a folder that holds both. If those "
            "are retired, hide them: begin that name with a dot."
        )
    return found


def used_by(body: Json) -> set[Key]:
    """A dataset's members, or an evaluation's custom expectations."""
    uses = (body.get("golden") or body.get("scenario") or {}).get(EXPECTATIONS, ())
    return {(names.EVALUATION, name) for name in members_of(body)} | {
        (names.EXPECTATION, name) for name in uses
    }


def _refuse_unread(sides: Sides, undefined: set[str]) -> None:
    suite, stems = sides.suite, set(map(stem_of, undefined))
    unread = [each.file for each in suite.skipped if _is_in_place_of(PurePosixPath(each.file), stems)]
    unread += [file for file, texts in suite.files.stray_texts.items() if texts & undefined]
    if unread := list(dict.fromkeys(unread)):
        raise ArgumentError(f"{_NOT_READ}: {some(unread)}.")


def _refuse_elsewhere(sides: Sides, found: list[Divergence]) -> None:
    """Another app's or a variant's test may be in this app on purpose, unless the record has it from a file here."""
    suite, checkout, unread = sides.suite, sides.checkout, []
    sources = {each.key[1]: checkout.recorded_file(each.key) for each in found}
    for file in suite.files.elsewhere if found else ():
        with suppress(UnreadableDocumentError):
            named = sources.keys() & set(texts_in(suite.tree.document(file).value))
            if any(sources[name] in (None, file) for name in named):
                unread.append(shown(file))
    if unread:
        raise ArgumentError(f"{_NOT_READ}: {some(unread)}.")


def _refuse_listed(sides: Sides) -> None:
    defined = {*sides.in_folder, *sides.suite.left_out}
    problems = [
        dataset.problem(
            ("evaluations", position),
            f"{quoted(name)} has no file, so pruning would delete it. Take it off this list.",
        )
        for dataset in sides.suite.of_kind(names.DATASET)
        for position, name in enumerate(dataset.body.get("evaluations", ()))
        if (names.EVALUATION, display_name(sides.index, names.EVALUATION, name)) not in defined
    ]
    refuse_errors(problems, "it cannot be pruned")


def _is_in_place_of(file: PurePosixPath, stems: set[str]) -> bool:
    """Whether it stands where the export's layout has the file of one of these."""
    return file.parent.name in stems and file.name.startswith(file.parent.name)
