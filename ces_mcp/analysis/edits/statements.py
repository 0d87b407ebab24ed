"""What an instruction or a schema says: its sentences or its lines, without what cannot act."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ces_mcp.domain.states.lines import text_lines

# The number of a list's item ends no sentence.
_SENTENCE_END = re.compile(r'(?<=[^\d\s][.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[.!?]["”])\s+(?=[A-Z])|(?<=[。！？])')
_BULLET = re.compile(
    r"(?:[-*•]\s+|#+\s+)?(?:(?i:step|rule)\s+\d+[.:)]?\s+|\(?(?:\d+(?:\.\d+)*|[a-z])[.)]\s+)?"
)
_STEP_TAG = re.compile(r"(?i)</?(?:step|rule|item|task)[^<>]*>")
_STEP_NUMBER = re.compile(r"(?i)(?<=\bstep )\d+|(?<=\brule )\d+")
_HEADING = re.compile(r"#{1,6}\s|<[^/!][^<>]*>$|[^.!?]{1,60}:$")
_ENDED = re.compile(r'[.!?:>。！？|]["”*]*$|^#')
_ONLY_MARKUP = re.compile(r"(?:</?[\w-]+>|\W|_)*")
_LICENCE = re.compile(r"\W*(?:Copyright\W{1,4}(?:c\W+)?\d{4}|SPDX-License|Licensed under the)")
_LICENCE_TERMS = re.compile(r"(?i)copyright|licen[cs]e|warrant|https?://|all rights|applicable law|^\W*$")
_LONGEST_LICENCE = 30


class Statement(NamedTuple):
    text: str
    lines: range
    """Their numbers, from 1."""
    gist: str
    """The same for two that differ only in white space or numbering."""
    depth: int
    """How deeply it is nested, by its indent."""
    opens: bool = False
    """Whether it is a heading, or begins a block of code."""
    is_code: bool = False


def sentences_of(text: str) -> list[str]:
    return [part for line in text.splitlines() for part in map(str.strip, _SENTENCE_END.split(line)) if part]


@lru_cache(maxsize=256)
def prose(text: str) -> list[Statement]:
    """A sentence that was wrapped is one statement. The caller must not change the result."""
    return list(sentences_in(without_licence(text)))


@lru_cache(maxsize=256)
def schema(text: str) -> list[Statement]:
    lines = ((number, line) for number, line in without_licence(text) if not line.lstrip().startswith("#"))
    return [
        Statement(
            bare, range(n, n + 1), " ".join(bare.split()).rstrip(","), indent_of(line), bare[-1] in ":{["
        )
        for n, line in lines
        if not _ONLY_MARKUP.fullmatch(bare := line.strip())
    ]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def without_licence(text: str) -> list[tuple[int, str]]:
    lines = [(line.number, line.text) for line in text_lines(text)]
    start = next((place for place, (_, line) in enumerate(lines[:3]) if _LICENCE.match(line)), None)
    if start is None:
        return lines
    header = lines[start : start + _LONGEST_LICENCE]
    length = next(
        (place for place, (_, line) in enumerate(header) if not _LICENCE_TERMS.search(line)), len(header)
    )
    return lines[:start] + lines[start + length :]


def sentences_in(lines: list[tuple[int, str]]) -> Iterator[Statement]:
    pending: Statement | None = None
    for number, line in lines:
        bare = line.strip()
        bullet = found[0] if (found := _BULLET.match(bare)) else ""
        if pending and (not bare or bullet or bare[0] in "<|" or _ENDED.search(pending.text)):
            yield from _worded(pending)
            pending = None
        for place, sentence in enumerate(filter(None, _SENTENCE_END.split(bare.removeprefix(bullet)))):
            if pending and not place:
                whole = range(pending.lines.start, number + 1)
                pending = pending._replace(text=f"{pending.text} {sentence}", lines=whole)
                continue
            yield from _worded(pending) if pending else ()
            text = sentence if place else bullet + sentence
            pending = Statement(text, range(number, number + 1), "", indent_of(line))
    yield from _worded(pending) if pending else ()


def _worded(sentence: Statement) -> Iterator[Statement]:
    text = sentence.text
    gist = " ".join(without_numbering(text).split())
    # A tag on its own says nothing, but it is kept, since it tells what the lines below are about.
    if (opens := bool(_HEADING.match(text))) or not _ONLY_MARKUP.fullmatch(text):
        depth = len(text) - len(text.lstrip("#")) - 7 if text.startswith("#") else sentence.depth
        yield sentence._replace(gist=gist, opens=opens, depth=depth)


def is_mere_tag(statement: Statement) -> bool:
    return not statement.is_code and bool(_ONLY_MARKUP.fullmatch(statement.text))


def without_numbering(text: str) -> str:
    return _STEP_TAG.sub(lambda tag: re.sub(r"\d", "", tag[0]), _BULLET.sub("", text, count=1))


def without_references(text: str) -> str:
    """Without the numbers of the steps that it refers to."""
    return _STEP_NUMBER.sub("", text)


def joined(some: Iterable[Statement]) -> str:
    return " ".join(each.text for each in some)
