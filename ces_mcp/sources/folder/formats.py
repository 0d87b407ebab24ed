"""What a JSON or YAML file is, by its content and by the folder that it stands in."""

from collections.abc import Collection
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import Any

from ces_mcp import names
from ces_mcp.errors import did_you_mean
from ces_mcp.models.base import camel
from ces_mcp.names import Kind
from ces_mcp.sources.folder import scrapi
from ces_mcp.sources.folder.definitions import problem_in
from ces_mcp.sources.folder.documents import Document, is_comment, is_json
from ces_mcp.sources.folder.problems import FileProblem
from ces_mcp.sources.folder.short_form import REMARKS
from ces_mcp.sources.folder.simulations import MILESTONE_FIELDS
from ces_mcp.sources.folder.tree import COLLECTIONS

TOOL_TESTS_FOLDER = "tool_tests"
SIMULATIONS_FOLDERS = ("simulations", "sims")
_TESTS = ("golden", "scenario")
_OF_A_STEP = {camel(key) for key in MILESTONE_FIELDS} - {"maxTurns"}
_OF_A_TURN = {*map(camel, scrapi.TURN.known), "steps"}


class OtherForm(Enum):
    """The files of tests that are neither in the export's form nor goldens in cxas-scrapi's."""

    SIMULATIONS = auto()
    TOOL_TESTS = auto()
    RUNNER_SCENARIOS = "scenarios for cxas-scrapi's eval runner, which are not read"
    TURN_EVALS = "cxas-scrapi turn evals, which are not goldens"
    TEAMS_OWN = "tests in a form that is neither Google's nor cxas-scrapi's"


def other_form(document: Document, folders: Collection[str], *, where_tests_belong: bool) -> OtherForm | None:
    """`folders` are the names of those that it stands in."""
    value = document.value
    if kind_by_content(value):
        return None
    if _holds_tool_tests(value, in_their_folder=TOOL_TESTS_FOLDER in folders):
        return OtherForm.TOOL_TESTS
    listed = value.get("evals") if isinstance(value, dict) else value
    if _any_has(listed, "task") and not _any_has(listed, "steps"):
        return OtherForm.RUNNER_SCENARIOS if isinstance(value, dict) else None
    is_expected = "evals" in keys_in(value) or not set(SIMULATIONS_FOLDERS).isdisjoint(folders)
    if _holds_simulations(listed, is_expected=is_expected):
        return OtherForm.SIMULATIONS
    if _holds_turn_evals(value):
        return OtherForm.TURN_EVALS
    return OtherForm.TEAMS_OWN if _is_a_teams_own(document, where_tests_belong=where_tests_belong) else None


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
            known = ("evals",) if _holds_simulations(listed, is_expected=False) else ()
        if nearest := did_you_mean(key, known):
            return problem_in(document, (key,), f"unknown field.{nearest}")
    return None


def _holds_tool_tests(value: Any, *, in_their_folder: bool) -> bool:
    """It holds them even under a wrong key or none, so that the slip is named."""
    lists = [*value.values()] if isinstance(value, dict) else [value]
    calls = [
        keys for each in lists if isinstance(each, list) for keys in map(keys_in, each) if "tool" in keys
    ]
    if "tests" in keys_in(value):
        return in_their_folder or any(
            keys & {"args", "expectations", "variables", "context"} for keys in calls
        )
    return any(keys >= {"name", "expectations"} or (in_their_folder and "name" in keys) for keys in calls)


def _holds_simulations(listed: Any, *, is_expected: bool) -> bool:
    """Pipelines too have lists of things with steps."""
    cases = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    steps = (step for each in cases if isinstance(each.get("steps"), list) for step in each["steps"])
    return any(keys_in(step) & _OF_A_STEP for step in steps) or (
        is_expected
        and any("name" in each and (each.keys() & {"steps", "step", "session_parameters"}) for each in cases)
    )


def _is_a_teams_own(document: Document, *, where_tests_belong: bool) -> bool:
    """A team's own harness may have `turns` too. Where tests belong, only a file that no slip explains is one."""
    value = document.value
    if not isinstance(value, dict) or "conversations" in value:
        return False
    if "turns" not in value:
        return "display_name" in value and isinstance(value.get("scenarios"), list | dict)
    turns = value["turns"] if isinstance(value["turns"], list) else []
    used = {key for turn in turns for key in keys_in(turn)}
    if "display_name" not in value:
        is_named = bool(value.keys() & {"displayName", "name"})
        return not where_tests_belong and is_json(document.file) and not (is_named and used & _OF_A_TURN)
    unknown = (used - _OF_A_TURN) | (keys_in(value) - set(map(camel, scrapi.LONE_GOLDEN.known)))
    has_own_keys = any(key not in REMARKS and not is_comment(key) for key in unknown)
    return is_json(document.file) and (has_own_keys or not where_tests_belong)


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
