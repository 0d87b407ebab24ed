"""What a JSON or YAML file is, by its content and by the folder that it stands in."""

import re
from collections.abc import Collection
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import Any

from ces_mcp import names
from ces_mcp.domain.tool_checks import OPERATORS
from ces_mcp.domain.values import texts_in
from ces_mcp.errors import did_you_mean
from ces_mcp.models.base import Json, camel
from ces_mcp.names import Kind
from ces_mcp.sources.folder import scrapi
from ces_mcp.sources.folder.definitions import problem_in
from ces_mcp.sources.folder.documents import Document, is_comment, is_json
from ces_mcp.sources.folder.problems import FileProblem
from ces_mcp.sources.folder.short_form import REMARKS
from ces_mcp.sources.folder.simulations import MILESTONE_FIELDS
from ces_mcp.sources.folder.tree import COLLECTIONS

TOOL_TESTS_FOLDER = "tool_tests"
_SIMULATIONS_FOLDERS = ("simulations", "sims")
FOLDERS_OF_ONE_KIND = ("goldens", *_SIMULATIONS_FOLDERS, TOOL_TESTS_FOLDER)
_MADE_BY_THE_RUNNER = "_all_tests.json"
_OWN_EXPECTATION = re.compile("expect(ed)?([A-Z]|$)|assert")
_TESTS = ("golden", "scenario")
_OF_A_STEP = {camel(key) for key in MILESTONE_FIELDS} - {"maxTurns"}
_OF_A_TURN = {*map(camel, scrapi.TURN.known), "steps"}


class OtherForm(Enum):
    """The files of tests that are neither in the export's form nor goldens in cxas-scrapi's."""

    SIMULATIONS = auto()
    TOOL_TESTS = auto()
    FOR_THE_RUNNER = "a file of cxas-scrapi's eval runner, which is not read"
    TURN_EVALS = "cxas-scrapi turn evals, which are not goldens"
    TEAMS_OWN = "tests in a form that is neither Google's nor cxas-scrapi's"


def other_form(document: Document, folders: Collection[str], *, where_tests_belong: bool) -> OtherForm | None:
    """`folders` are the names of those that it stands in."""
    value = document.value
    if kind_by_content(value):
        return None
    cases = _cases_in(value)
    if _holds_tool_tests(value, in_their_folder=TOOL_TESTS_FOLDER in folders):
        return OtherForm.TEAMS_OWN if _expects_in_its_own_way(cases) else OtherForm.TOOL_TESTS
    if PurePosixPath(document.file).name == _MADE_BY_THE_RUNNER:
        return OtherForm.FOR_THE_RUNNER
    is_expected = "evals" in keys_in(value) or not set(_SIMULATIONS_FOLDERS).isdisjoint(folders)
    if "displayName" not in keys_in(value) and _are_simulations(cases, is_expected=is_expected):
        return OtherForm.SIMULATIONS
    if "evals" in keys_in(value) and ("meta" in value or _any_has(cases, "task")):
        return OtherForm.FOR_THE_RUNNER
    if _holds_turn_evals(value):
        return OtherForm.TURN_EVALS
    return OtherForm.TEAMS_OWN if _is_a_teams_own(document, where_tests_belong=where_tests_belong) else None


def is_a_list_among_tests(document: Document, folders: Collection[str]) -> bool:
    """For a file of no known form: whether it lists things in a folder that is for one kind of test."""
    return bool(_cases_in(document.value)) and not set(FOLDERS_OF_ONE_KIND).isdisjoint(folders)


def keys_in(value: Any) -> set[str]:
    return set(map(camel, value)) if isinstance(value, dict) else set()


def collection_of(file: PurePosixPath) -> Kind | None:
    """The export's layout is COLLECTION/F/F.json, and F may itself be the name of a collection."""
    return next(
        filter(None, (COLLECTIONS.get(folder.name) for folder in (file.parent.parent, file.parent))), None
    )


def kind_by_content(value: Any) -> Kind | None:
    keys = keys_in(value)
    if any(
        "displayName" in keys or isinstance(value[part], dict) for part in _TESTS if keys and part in value
    ):
        return names.EVALUATION
    if "llmCriteria" in keys:
        return names.EXPECTATION
    return names.DATASET if keys >= {"displayName", "evaluations"} else None


def misspelt_key(document: Document) -> FileProblem | None:
    """A file is known by one key, so a slip in that key must not pass it off as a stray."""
    value = document.value
    for key in value if isinstance(value, dict) else ():
        listed = value[key] if isinstance(value[key], list) else []
        if "displayName" in keys_in(value):
            known: tuple[str, ...] = (*_TESTS, "turns", "llmCriteria")
        elif any({"conversation", "turns"} <= keys_in(each) for each in listed):
            known = ("conversations",)
        else:
            known = ()
        if nearest := did_you_mean(key, known):
            return problem_in(document, (key,), f"unknown field.{nearest}")
    return None


def _cases_in(value: Any) -> list[Json]:
    """The objects that the file lists, under whatever key, so that a slip in that key can be named."""
    lists = value.values() if isinstance(value, dict) else [value]
    return [item for each in lists if isinstance(each, list) for item in each if isinstance(item, dict)]


def _holds_tool_tests(value: Any, *, in_their_folder: bool) -> bool:
    cases = [keys_in(each) for each in (*_cases_in(value), value)]
    if in_their_folder and not keys_in(value) & {"conversations", "turns"}:
        return "tests" in keys_in(value) or any(
            "expectations" in keys or keys >= {"name", "tool"} for keys in cases
        )
    wanted = (
        {"args", "expectations", "variables", "context"} if "tests" in keys_in(value) else {"expectations"}
    )
    return any("tool" in keys and keys & wanted for keys in cases)


def _are_simulations(cases: list[Json], *, is_expected: bool) -> bool:
    """Pipelines too have lists of things with steps."""
    steps = (step for each in cases if isinstance(each.get("steps"), list) for step in each["steps"])
    return any(keys_in(step) & _OF_A_STEP for step in steps) or (
        is_expected
        and any("name" in each and keys_in(each) & {"steps", "step", *_OF_A_STEP} for each in cases)
    )


def _is_a_teams_own(document: Document, *, where_tests_belong: bool) -> bool:
    """A team's own harness may have `turns` too. Where tests belong, only a file that no slip explains is one."""
    value, in_json = document.value, is_json(document.file)
    if not isinstance(value, dict) or value.keys() & {"conversations", "displayName"}:
        return False
    if "turns" not in value:
        return "display_name" in value and isinstance(value.get("scenarios"), list | dict)
    used = {key for turn in _cases_in(value["turns"]) for key in keys_in(turn)}
    ours = _OF_A_TURN | scrapi.TURN.advice.keys()
    own = {key for key in used if _is_a_teams_key(key, ours)}
    has_no_turn_of_ours = bool(own) and used.isdisjoint(_OF_A_TURN)
    if "display_name" not in value:
        is_placed_or_named = where_tests_belong or bool(value.keys() & {"name", "conversation"})
        return in_json and (has_no_turn_of_ours or (bool(own) and not is_placed_or_named))
    own |= {key for key in keys_in(value) if _is_a_teams_key(key, set(map(camel, scrapi.LONE_GOLDEN.known)))}
    return has_no_turn_of_ours or (in_json and (bool(own) or not where_tests_belong))


def _is_a_teams_key(key: str, ours: set[str]) -> bool:
    """Whether it is none of ours, no slip for one, and no remark."""
    return not (key in REMARKS or is_comment(key) or did_you_mean(key, ours))


def _expects_in_its_own_way(tool_tests: list[Json]) -> bool:
    """A team's own harness may keep its tests in that folder too. cxas-scrapi's checks have an operator."""
    keys = {key for each in tool_tests for key in keys_in(each)}
    is_scrapis = keys & {"expectations", "expectation"} or not set(texts_in(tool_tests)).isdisjoint(OPERATORS)
    return not is_scrapis and any(map(_OWN_EXPECTATION.match, keys))


def _holds_turn_evals(value: Any) -> bool:
    listed = value.get("conversations") if isinstance(value, dict) else None
    if not isinstance(listed, list) or any(map(_is_a_golden, listed)):
        return False
    return "config" in value or any(
        keys_in(each) & {"user", "event"} or _is_a_turn_eval(each) for each in listed
    )


def _is_a_golden(conversation: Any) -> bool:
    has_steps = bool(keys_in(conversation) & {"turns", "agent", "toolCalls"})
    return has_steps and not _is_a_turn_eval(conversation)


def _is_a_turn_eval(conversation: Any) -> bool:
    """A turn eval's expectations may have a `type`. Its turns are named under `turn`, and replay nothing."""
    if not isinstance(conversation, dict):
        return False
    turns = conversation["turns"] if isinstance(conversation.get("turns"), list) else []
    keys = {key for turn in turns for key in keys_in(turn)}
    holders = [each for each in (conversation, *turns) if isinstance(each, dict)]
    is_typed = any(_any_has(holder.get("expectations"), "type") for holder in holders)
    return is_typed or ("turn" in keys and keys.isdisjoint({"agent", "toolCalls"}))


def _any_has(items: Any, key: str) -> bool:
    return isinstance(items, list) and any(key in keys_in(item) for item in items)
