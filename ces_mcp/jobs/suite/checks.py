"""Every problem in a folder. Google checks no reference on a write, so a dangling one shows only in a run."""

import re
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

from pydantic import Field

from ces_mcp import names
from ces_mcp.domain.answer import EXIT_FAILED, Answer
from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.domain.definitions.doubts import doubts_about
from ces_mcp.domain.definitions.evaluation import MAX_TURNS, NEEDS_CORRECTION, NEEDS_TEST_VALUE
from ces_mcp.domain.definitions.naming import display_name, full_name, resolved
from ces_mcp.domain.definitions.references import messages_in
from ces_mcp.domain.directives import directives_in
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.known_failure import TAG, known_failure_tags, last_day
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.signatures import Declared
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.jobs.suite.tool_test_checks import tool_test_problems
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath, FieldProblem
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import DATASETS, Definition
from ces_mcp.sources.folder.problems import FileProblem, Skipped, in_order
from ces_mcp.wording import sentences, some

MAX_ERRORS = 1000
_UNFILLED = re.compile(rf"\[{NEEDS_TEST_VALUE}[^]]*\]?|{MARK.pattern}")
Novelties = Collection[tuple[str, ...]]
"""Fields and values that are newer than our models, and that Google is known to take."""


class SuiteCheck(Answer):
    max_chars = 8000
    shares: ClassVar = {"problems": 1, "skipped": 0.25}

    valid: bool
    errors: int
    warnings: int
    evaluations: int
    expectations: int
    datasets: int
    tool_tests: int = 0
    problems: list[FileProblem] = Field(default_factory=list)
    skipped: list[Skipped] = Field(default_factory=list)
    folders: list[str] = Field(default_factory=list)
    """Those of a repository that were read."""
    checked_against: str = ""
    """The app that names were looked up in."""
    unchecked: list[str] = Field(default_factory=list)
    """The kinds of reference that there was nothing to check against."""

    @property
    def exit_code(self) -> int:
        return 0 if self.valid else EXIT_FAILED


def check(suite: Suite, index: AppIndex, declared: Declared, novelties: Novelties = ()) -> SuiteCheck:
    problems = problems_of(
        suite, index, declared, novelties, may_lack_definitions=bool(suite.files.tool_tests)
    )
    problems = in_order([*problems, *tool_test_problems(suite, index, declared)])
    errors = sum(problem.severity == "error" for problem in problems)
    return SuiteCheck(
        valid=not errors,
        errors=errors,
        warnings=len(problems) - errors,
        evaluations=len(suite.of_kind(names.EVALUATION)),
        expectations=len(suite.of_kind(names.EXPECTATION)),
        datasets=len(suite.of_kind(names.DATASET)),
        tool_tests=len(suite.files.tool_tests),
        problems=problems,
        folders=suite.folders,
        skipped=suite.skipped,
        checked_against=index.app or ("the folder's app" if index.knows(names.AGENT) else ""),
        unchecked=[kind.collection for kind in (names.TOOL, names.AGENT, *MODELS) if not index.knows(kind)],
    )


def problems_of(
    suite: Suite,
    index: AppIndex,
    declared: Declared,
    novelties: Novelties,
    *,
    may_lack_definitions: bool = False,
) -> list[FileProblem]:
    warnings = sum(problem.severity == "warning" for problem in suite.problems)
    found, doubts = [*suite.problems, *suite.app.problems], list[FileProblem]()
    for definition in (*suite.definitions.values(), *suite.unnamed):
        if len(found) - warnings > MAX_ERRORS:
            message = f"Checking stopped here, after over {MAX_ERRORS:,} problems."
            return [*in_order(found), definition.problem((), message)]
        faults = [fault for fault in definition.faults if not fault.novelty or fault.novelty not in novelties]
        body, dangling = resolved(MODELS[definition.kind], definition.body, index)
        faults += (*_rules(definition), *dangling, *_dangling_datasets(definition, index))
        found += [definition.problem(fault.path, fault.message) for fault in faults]
        found += _misdated_tags(definition)
        if definition.kind is names.EVALUATION and not definition.faults and len(doubts) < MAX_ERRORS:
            doubts += (definition.problem(f.path, f.message, "warning") for f in doubts_about(body, declared))
    if not (suite.definitions or may_lack_definitions or any(each.severity == "error" for each in found)):
        found.append(FileProblem(severity="error", file=".", message=_why_empty(suite)))
    return in_order([*found, *doubts, *_unlisted_members(suite, index)])


def _why_empty(suite: Suite) -> str:
    unread = [str(each) for each in suite.skipped if each.holds in ("tests", "simulations")]
    advice = (
        "If its tests are beside it, name a folder that holds both."
        if suite.has_app and not suite.repository
        else ""
    )
    if suite.files.tool_tests and not unread:
        advice = "`ces-mcp suite test-tools` runs its tool tests."
    return sentences(
        "It holds no evaluation, expectation or dataset.", f"Skipped {some(unread, 2)}." if unread else advice
    )


def _rules(definition: Definition) -> Iterator[FieldProblem]:
    body = definition.body
    if definition.kind is names.EVALUATION and not body.keys() & {"golden", "scenario"}:
        yield FieldProblem((), "give golden or scenario.")
    yield from _unfilled(body, ())
    for model, message, path in messages_in(MODELS[definition.kind], body):
        if model is ces.EvaluationGolden and len(message.get("turns", ())) > MAX_TURNS:
            yield FieldProblem((*path, "turns"), f"a golden has at most {MAX_TURNS} turns.")
        elif model is ces.EvaluationScenario:
            yield from _scenario_rules(message, path)
        elif model is ces.EvaluationGoldenExpectation and message.get("note", "").startswith(
            NEEDS_CORRECTION
        ):
            advice = "Write what the agent should have done, then remove the note."
            yield FieldProblem((*path, "note"), f"this step is marked {NEEDS_CORRECTION}. {advice}")
        elif model is ces.ToolCall:
            if not (message.get("tool") or message.get("toolsetTool")):
                yield FieldProblem((*path, "tool"), "required.")
            for place, directive in directives_in(message.get("args"), (*path, "args")):
                if directive.problem:
                    yield FieldProblem(place, directive.problem)


def _unfilled(value: Any, path: FieldPath) -> Iterator[FieldProblem]:
    if isinstance(value, str) and (mark := _UNFILLED.search(value)):
        yield FieldProblem(path, f"{mark[0]} stands for a real value. Put a made-up one in its place.")
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from (*_unfilled(key, path), *_unfilled(item, (*path, key)))


def _misdated_tags(definition: Definition) -> Iterator[FileProblem]:
    for position, tag in enumerate(definition.body.get("tags") or ()):
        if tag and known_failure_tags([tag]) and not last_day(tag):
            message = f"this excuses nothing. Write {TAG}, or {TAG}:YYYY-MM-DD."
            yield definition.problem(("tags", position), message, "warning")


def _scenario_rules(scenario: Json, path: FieldPath) -> Iterator[FieldProblem]:
    if not scenario.keys() & {"task", "milestones"}:
        yield FieldProblem(path, "give task or milestones.")
    if not 0 <= scenario.get("maxTurns", 0) <= MAX_TURNS:
        yield FieldProblem((*path, "maxTurns"), f"expected 1 to {MAX_TURNS}.")


def _dangling_datasets(evaluation: Definition, index: AppIndex) -> Iterator[FieldProblem]:
    for position, text in enumerate(evaluation.datasets or () if index.knows(names.DATASET) else ()):
        try:
            full_name(index, names.DATASET, text)
        except ArgumentError as error:
            yield FieldProblem((DATASETS, position), str(error))


def _unlisted_members(suite: Suite, index: AppIndex) -> Iterator[FileProblem]:
    """Membership can be written on either side, so to take a member off the list may not remove it."""
    claims = suite.claims(index)
    for dataset in suite.of_kind(names.DATASET):
        listed = filter(None, dataset.body.get("evaluations", ()))
        members = {display_name(index, names.EVALUATION, text) for text in listed}
        if unlisted := [quoted(each, 60) for each in sorted(claims[dataset.display_name] - members)]:
            message = f"these are members too, by their own {DATASETS}: {some(unlisted, 3)}."
            yield dataset.problem(("evaluations",), message, "warning")
