"""What an instruction, a schema or some code says: its sentences or its lines, without what cannot act."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ces_mcp.domain.states.lines import text_lines

# The number of a list's item ends no sentence.
_SENTENCE_END = re.compile(r'(?<=[^\d\s][.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[.!?]["”])\s+(?=[A-Z])|(?<=[。！？])')
_BULLET = re.compile(
    r"(?:[-*•]\s+|#+\s+)?(?:(?i:step|rule)\s+\d+[.:)]?\s+|\(?(?:\d+(?:\.\d+)*|[a-z])[.):]\s+)?"
)
_NUMBERED = re.compile(r"""(?i)(?:(?<=step)|(?<=rule))[ _]?\d+|(?<=id=|er=)["']\d+["']""")
_HEADING = re.compile(r"#{1,6}\s|<[^/!][^<>]*>$|[^.!?]{1,60}:$")
_ENDED = re.compile(r'[.!?:>。！？|]["”*]*$|^#')
_ONLY_MARKUP = re.compile(r"(?:</?[\w-]+>|\W|_)*")
_LICENCE = re.compile(r"\W*(?:Copyright\b|SPDX-License|Licensed under)")
_LICENCE_TERMS = re.compile(r"(?i)copyright|licen[cs]e|warrant|https?://|all rights|applicable law|^\W*$")
_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|#.*""")
_TRIPLE_QUOTE = re.compile("\"{3}|'{3}")
_LONG_STRING_OR_ELSE = re.compile(f"(?P<quotes>{_TRIPLE_QUOTE.pattern})|{_STRING_OR_COMMENT.pattern}")
_IMPORT = re.compile(r"from __future__|from typing |import typing")
_ANNOTATION = re.compile(r"->.*(?=:$)|(?<=\w):\s*(?:[\w.| ]|\[[^=()]*?\]+)+(?=[,)=])")
_LOGGING = re.compile(r"\s*(?:print|(?:log|logger|logging)\.\w+)\(")
_TOKEN = re.compile(rf"{_STRING_OR_COMMENT.pattern}|\.?\w+|\S")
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
    return list(_sentences(_without_licence(text)))


@lru_cache(maxsize=256)
def schema(text: str) -> list[Statement]:
    lines = ((number, line) for number, line in _without_licence(text) if not line.lstrip().startswith("#"))
    return [
        Statement(bare, range(n, n + 1), " ".join(bare.split()).rstrip(","), _indent(line), bare[-1] in ":{[")
        for n, line in lines
        if not _ONLY_MARKUP.fullmatch(bare := line.strip())
    ]


@lru_cache(maxsize=256)
def python(text: str, *, with_docstrings: bool) -> list[Statement]:
    """A model reads the docstring of a tool. Nobody but people reads any other, or a comment."""
    found: list[Statement] = []
    indents: list[int] = []
    brackets = 0
    for number, code, indent, quoted in _code_lines(text):
        if not brackets:
            indents = [*(each for each in indents if each < indent), indent]
        is_docstring = bool(quoted and not brackets and _TRIPLE_QUOTE.match(code))
        # Within brackets, the indent means nothing.
        depth, brackets = len(indents) - 1 + brackets, max(brackets + _opened(code), 0)
        if not (_ONLY_MARKUP.fullmatch(code) or _IMPORT.match(code)):
            shown = (
                code.partition(quotes[0])[0] + quotes[0] if (quotes := _TRIPLE_QUOTE.search(code)) else code
            )
            gist = re.sub(r"\s+", "", code).replace("'", '"').rstrip(",")
            opens = code.endswith(":") or bool(quoted) or _opened(code) > 0
            found.append(Statement(shown, range(number, number + 1), gist, depth, opens, is_code=True))
        if not is_docstring or (with_docstrings and depth):
            found += (
                each._replace(depth=depth + (not is_docstring), opens=False) for each in _sentences(quoted)
            )
    return found


def _code_lines(text: str) -> Iterator[tuple[int, str, int, list[tuple[int, str]]]]:
    """Each line's number, its code without a comment, its indent, and the lines of any long string that it opens."""
    lines = iter(_without_licence(text))
    for number, line in lines:
        opening = next((each for each in _LONG_STRING_OR_ELSE.finditer(line) if each["quotes"]), None)
        code, quoted = _without_comment(line), []
        if opening:
            quotes, rest = opening["quotes"], (number, line[opening.end() :])
            while quotes not in rest[1] and (following := next(lines, None)):
                quoted.append(rest)
                rest = following
            last, _, after = rest[1].partition(quotes)
            code = line[: opening.end()].strip() + quotes + _without_comment(after)
            quoted.append((rest[0], last))
        if code:
            yield number, code, _indent(line), quoted


def _without_comment(line: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda part: part[1] or "", line).strip()


def _opened(code: str) -> int:
    bare = _STRING_OR_COMMENT.sub("", code)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _without_licence(text: str) -> list[tuple[int, str]]:
    lines = [(line.number, line.text) for line in text_lines(text)]
    start = next((place for place, (_, line) in enumerate(lines[:3]) if _LICENCE.match(line)), None)
    if start is None:
        return lines
    header = lines[start : start + _LONGEST_LICENCE]
    length = next(
        (place for place, (_, line) in enumerate(header) if not _LICENCE_TERMS.search(line)), len(header)
    )
    return lines[:start] + lines[start + length :]


def _sentences(lines: list[tuple[int, str]]) -> Iterator[Statement]:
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
            pending = Statement(text, range(number, number + 1), "", _indent(line))
    yield from _worded(pending) if pending else ()


def _worded(sentence: Statement) -> Iterator[Statement]:
    text = sentence.text
    gist = " ".join(without_numbering(text).split())
    # A tag on its own says nothing, but it is kept, since it tells what the lines below are about.
    if (opens := bool(_HEADING.match(text))) or not _ONLY_MARKUP.fullmatch(text):
        depth = len(text) - len(text.lstrip("#")) - 7 if text.startswith("#") else sentence.depth
        yield sentence._replace(gist=gist, opens=opens, depth=depth)


def is_mere_tag(statement: Statement) -> bool:
    return bool(_ONLY_MARKUP.fullmatch(statement.text))


def without_numbering(text: str) -> str:
    return _NUMBERED.sub("", _BULLET.sub("", text, count=1))


def is_tidying(removed: str, added: str, old_file: str, new_file: str) -> bool:
    """Whether an edit to code only logs, annotates types, or renames something throughout its file."""

    def tokens(code: str) -> list[str]:
        lines = (line for line in code.splitlines() if not _LOGGING.match(line))
        bare = (_ANNOTATION.sub("", line) if line.lstrip().startswith("def ") else line for line in lines)
        return [token[0] for line in bare for token in _TOKEN.finditer(line)]

    def is_only_in(name: str, file: str, other: str) -> bool:
        """Whether it is a name that the file gives to something, and that the other does not use."""
        given = rf"(?m)^\s*{name}\s*(?::.*)?=(?!=)|\b(?:def|for|as) {name}\b|^\s*def .*[(, ]{name}[,:)=]"
        used = rf"""(?<![\w.'"]){name}\b(?!['"])"""
        return name.isidentifier() and bool(re.search(given, file)) and not re.search(used, other)

    old, new = tokens(removed), tokens(added)
    is_reindented = removed.split() == added.split()
    return (len(old) == len(new) and not is_reindented) and all(
        was == now or (is_only_in(was, old_file, new_file) and is_only_in(now, new_file, old_file))
        for was, now in zip(old, new, strict=True)
    )


def joined(some: Iterable[Statement]) -> str:
    return " ".join(each.text for each in some)
