"""cxas-scrapi's tool tests: one call of a tool each, and checks of what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from ces_mcp.domain.tool_checks import ReplyPart, ToolCheck
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.definitions import problem_in
from ces_mcp.sources.folder.documents import Document, is_null, typed
from ces_mcp.sources.folder.problems import FileProblem, FileSeverity
from ces_mcp.sources.folder.short_form import Keys, ShortForm, values_of

_FILE = Keys(("tests",))
_TEST = Keys(
    ("name", "tool", "args", "variables", "context", "expectations"),
    advice={
        "response": "Indent it under expectations.",
        **dict.fromkeys(("input", "inputs", "arguments"), "Write the tool's arguments as args."),
    },
    ignored=("tags", "description"),
)
_EXPECTATIONS = Keys(get_args(ReplyPart), is_closed=True)
_CHECK = Keys(("path", "operator", "value"), is_closed=True)


@dataclass(frozen=True, eq=False)
class ToolTest:
    document: Document
    path: FieldPath
    name: str
    tool: str
    """As it is written."""
    args: Json
    variables: Json
    """None stands for the variable's default."""
    context: Json
    checks: dict[FieldPath, ToolCheck]
    """By where each stands in the test."""

    def line_of(self, path: FieldPath = ()) -> int:
        return self.document.line_of((*self.path, *path))

    def problem(self, path: FieldPath, message: str, severity: FileSeverity = "error") -> FileProblem:
        return problem_in(self.document, (*self.path, *path), message, severity)


class ToolTestReader(ShortForm):
    def tests(self) -> Iterator[ToolTest]:
        top = self._document.value
        if not self._has_keys(top, (), _FILE):
            return
        if "tests" not in top:
            self._note(("tests",), "required.")
        for path, given in self._items(top, (), "tests"):
            if self._has_keys(given, path, _TEST):
                yield self._test(given, path)

    def _test(self, given: Json, path: FieldPath) -> ToolTest:
        variables, context = (
            typed(values_of(self._variables(given, path, k))) for k in ("variables", "context")
        )
        if variables and context:
            self._note(
                (*path, "context"), "give only one of variables and context. Its state holds the variables."
            )
        if not isinstance(context.get("state", {}), dict | None):
            self._note((*path, "context", "state"), "expected variables, as an object.")
            context = {}
        if not isinstance(args := typed(given.get("args")), dict | None):
            self._note((*path, "args"), "expected an object.")
            args = None
        name, tool = self._text(given, path, "name"), self._text(given, path, "tool")
        checks = {where[len(path) :]: check for where, check in self._checks(given, path)}
        return ToolTest(self._document, path, name, tool, args or {}, variables, context, checks)

    def _checks(self, test: Json, path: FieldPath) -> Iterator[tuple[FieldPath, ToolCheck]]:
        expectations, path = test.get("expectations"), (*path, "expectations")
        if is_null(expectations) or not self._has_keys(expectations, path, _EXPECTATIONS):
            return
        for part in get_args(ReplyPart):
            for where, given in self._items(test["expectations"], path, part):
                if self._has_keys(given, where, _CHECK):
                    yield where, self._check(part, given, where)

    def _check(self, part: ReplyPart, given: Json, path: FieldPath) -> ToolCheck:
        texts = self._text(given, path, "path"), self._text(given, path, "operator")
        check = ToolCheck(part, *texts, typed(given.get("value")))
        # A `value:` with nothing after it was forgotten, unlike `value: null`.
        has_value = "value" in given and not (given["value"] == "" and is_null(given["value"]))
        for key, message in check.faults(has_value=has_value) if all(texts) else ():
            self._note((*path, key), message)
        return check

    def _may_matter(self, key: str, holder: Json, keys: Keys) -> bool:
        """Beside `tests` there may be values for aliases to share."""
        return super()._may_matter(key, holder, keys) and (keys is not _FILE or "expect" in key)

    def _text(self, holder: Json, path: FieldPath, key: str) -> str:
        value: Any = holder.get(key)
        if isinstance(value, str) and value.strip() and not is_null(value):
            return value.strip()
        self._note(
            (*path, key), "expected text." if isinstance(value, dict | list | int | float) else "required."
        )
        return ""
