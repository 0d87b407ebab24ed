"""Telling the user's words from what the platform writes into the user's turn."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pydantic_core import from_json

from ces_mcp.domain.secrets import hide_in_text
from ces_mcp.models.base import Json

PLACEHOLDER = re.compile(r"\[[A-Z][A-Z0-9_]{2,}\]")
"""What Google's redaction leaves of a value, such as [CREDIT_CARD_NUMBER]. Different values get the same one."""

_CHUNK_END = "\x1f"
# An element that is never closed ends with its chunk.
_PLATFORM = re.compile(
    r"</?must_reply\s*/?>|<(?P<tag>context|event|state_update)(?:\s[^<>]*)?>"
    rf"(?:(?P<closed>.*?)</(?P=tag)>|(?P<open>[^{_CHUNK_END}]*))",
    re.DOTALL,
)
_SPLIT_TAG = re.compile(rf"</?[a-z_]*{_CHUNK_END}[/a-z_{_CHUNK_END}]*>")
_KEYS = re.compile(r"user pressed (.+?)(?: on keypad)?\.?", re.IGNORECASE)
_LATE_RESULT = re.compile(
    r"function \[(?P<tool>[^\]]+)\] (?:completed with response|(?P<failed>failed) with error):? ?(?P<body>.*)"
)


class Passage(NamedTuple):
    kind: Literal["user", "keys", "platform"]
    text: str


class LateResult(NamedTuple):
    """How a tool ended that ran on after its turn."""

    tool: str
    response: Json


def passages(chunks: Iterable[str]) -> Iterator[Passage | LateResult]:
    """Yields the parts of a user's text in order. An element, or even its tag, can span chunks."""
    text = _SPLIT_TAG.sub(lambda tag: tag[0].replace(_CHUNK_END, ""), _CHUNK_END.join(chunks))
    done = 0
    for element in _PLATFORM.finditer(text):
        yield from _words(text[done : element.start()])
        yield _written_by_platform(element["tag"] or "must_reply", element["closed"] or element["open"] or "")
        done = element.end()
    yield from _words(text[done:])


def _words(text: str) -> Iterator[Passage]:
    if words := text.replace(_CHUNK_END, " ").strip():
        yield Passage("user", words)


def _written_by_platform(tag: str, content: str) -> Passage | LateResult:
    # It quotes variables and tools' errors, which may hold a key.
    content = hide_in_text(" ".join(content.split()))
    if tag != "context" or not content:
        return Passage("platform", f"{tag}: {content}" if content else tag)
    if keys := _KEYS.fullmatch(content):
        return Passage("keys", keys[1])
    if late := _LATE_RESULT.fullmatch(content):
        response = {"error": late["body"] or content} if late["failed"] else _as_response(late["body"])
        return LateResult(late["tool"], response)
    return Passage("platform", content)


def _as_response(body: str) -> Json:
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError:
        value = body
    return value if isinstance(value, dict) else {"result": value}
