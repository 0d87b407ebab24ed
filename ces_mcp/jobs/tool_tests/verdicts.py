"""From a tool's reply to its test's result. The checks see the real values, and the result shows no key."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ces_mcp.domain.results.tool_errors import error_in, is_outage
from ces_mcp.domain.secrets import hide_in_text, hide_in_value
from ces_mcp.domain.tool_checks import ToolCheck
from ces_mcp.domain.values import canonical
from ces_mcp.jobs.tool_tests.answer import FailedCheck, ToolTestResult, ToolTestStatus
from ces_mcp.models.base import Json
from ces_mcp.sources.folder.tool_tests import ToolTest

_LAST_WORD = re.compile(r"([^\W\d][\w-]*)[\W\d]*\Z")
# A shorter one would match ordinary words.
_SHORTEST_SECRET = 6


class Verdicts:
    def __init__(self, defaults: Json, tests: Iterable[ToolTest], mask: Callable[[str], str]) -> None:
        """A tool may repeat any secret that it was sent. `mask` takes out personal details, if asked."""
        sent = [defaults, *([test.args, test.variables, test.context] for test in tests)]
        self._secrets, self._mask = dict(_secrets_in(sent, hide_in_value(sent))), mask

    def of_reply(self, test: ToolTest, reply: Json, seconds: float) -> ToolTestResult:
        hidden = hide_in_value(reply)
        failures = [
            self._failure(check, test.line_of(place), hidden)
            for place, check in test.checks.items()
            if not check.holds(reply)
        ]
        error = error_in(hidden.get("response")) if failures or _is_an_unexpected_error(test, reply) else ""
        result = self.without_a_reply(test, "failed" if failures or error else "passed", error)
        return result.model_copy(update={"failures": failures, "seconds": round(seconds, 3)})

    def without_a_reply(self, test: ToolTest, status: ToolTestStatus, error: str = "") -> ToolTestResult:
        return ToolTestResult(
            name=self._mask(test.name),
            tool=test.tool,
            status=status,
            file=test.document.file,
            line=test.line_of(),
            error=self._shown(hide_in_text(error)),
        )

    def _failure(self, check: ToolCheck, line: int, hidden: Json) -> FailedCheck:
        # Only the name of its field may tell that a value is a key.
        name = word[1] if (word := _LAST_WORD.search(check.path)) else ""
        return FailedCheck(
            line=line,
            part=check.part,
            path=check.path,
            operator=check.operator,
            expected=self._shown(hide_in_value({name: check.value})[name]) if check.takes_a_value else None,
            observed=self._shown(canonical(check.observed(hidden))),
            matched=bool(check.matches(hidden)),
        )

    def _shown(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._shown(hide_in_text(key)): self._shown(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._shown, value))
        if type(value) not in (str, int):
            return value
        text = str(value)
        for secret, mark in self._secrets.items():
            text = text.replace(secret, mark)
        return value if (text := self._mask(text)) == str(value) else text


def _is_an_unexpected_error(test: ToolTest, reply: Json) -> bool:
    """A tool that crashed, or whose backend is down, must not pass only because no check looks at that."""
    response = reply.get("response") or {}
    if test.checks and not (response.get("error") or is_outage(response)):
        return False
    wrappers = response, response.get("result")
    return not any(
        check.takes_a_value or all(found is not each for each in wrappers)
        for check in test.checks.values()
        if check.part == "response"
        for found in check.matches(reply)
    )


def _secrets_in(value: Any, hidden: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets_in(item, hidden[key])
    elif value != hidden and len(value) >= _SHORTEST_SECRET:
        yield value, hidden
