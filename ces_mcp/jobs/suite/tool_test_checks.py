"""Every problem in a folder's tool tests that shows without calling a tool."""

import re
from collections.abc import Iterator

from ces_mcp import names
from ces_mcp.domain.definitions.doubts import undeclared_variables, unknown_arguments
from ces_mcp.domain.definitions.naming import resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.domain.signatures import Declared, Signature
from ces_mcp.errors import quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldProblem
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.problems import FileProblem
from ces_mcp.sources.folder.tool_tests import ToolTest

_FIRST_KEY = re.compile(r"(?:\$\.)?(\w+)")


def tool_test_problems(suite: Suite, index: AppIndex, declared: Declared) -> Iterator[FileProblem]:
    yield from suite.files.tool_test_problems
    first: dict[tuple[str, str], ToolTest] = {}
    for test in (each for each in suite.files.tool_tests if each.tool):
        use, faults = tool_of(test, index)
        signature = declared.signature(use)
        if test.context and ("toolsetTool" in use or (signature and not signature.is_python)):
            faults.append(FieldProblem(("context",), "only a Python tool takes one. Give variables."))
        yield from (test.problem(fault.path, fault.message) for fault in faults)
        yield from (test.problem(f.path, f.message, "warning") for f in _doubts(test, signature, declared))
        if (other := first.setdefault((test.tool, test.name), test)) is not test and test.name:
            message = (
                f"{other.problem((), '').place} has another test of this tool named {quoted(test.name)}."
            )
            yield test.problem(("name",), message, "warning")


def tool_of(test: ToolTest, index: AppIndex) -> tuple[Json, list[FieldProblem]]:
    """Returns `tool` or `toolsetTool`, as a request names it, and why it names none."""
    use, faults = resolved(ces.ToolCall, {"tool": test.tool}, index)
    if index.knows(names.TOOL) and names.id_of(use.get("tool", "")) in index.built_in_tools:
        faults.append(
            FieldProblem(("tool",), "this is the platform's own tool, which cannot be called alone.")
        )
    return use, faults


def _doubts(test: ToolTest, signature: Signature | None, declared: Declared) -> Iterator[FieldProblem]:
    yield from unknown_arguments(test.args, signature, ("args",))
    yield from undeclared_variables(test.variables, declared, ("variables",))
    yield from undeclared_variables(test.context.get("state") or (), declared, ("context", "state"))
    if not test.checks:
        yield FieldProblem((), "it expects nothing, so it passes unless the tool reports an error.")
    for place, check in test.checks.items():
        key = _FIRST_KEY.match(check.path) if signature and signature.is_python else None
        if key and check.part == "response" and key[1] not in ("result", "error"):
            meant = f"$.result.{check.path[key.start(1) :]}"
            yield FieldProblem(
                (*place, "path"), f"a Python tool's value lies under result. Did you mean {quoted(meant)}?"
            )
