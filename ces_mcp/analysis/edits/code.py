"""What some Python says, line by line. It is read as text, since a team's code need not parse, and is never run."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ces_mcp.analysis.edits.statements import Statement, indent_of, sentences_in, without_licence

_STRING = r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
_STRING_OR_COMMENT = re.compile(f"{_STRING}|#.*")
_OUTSIDE_STRINGS = re.compile(rf"{_STRING}|\s+")
_LAYOUT = re.compile(rf"{_STRING}|[,()]")
_TRIPLE_QUOTE = re.compile("\"{3}|'{3}")
_LONG_STRING_OR_ELSE = re.compile(f"(?P<quotes>{_TRIPLE_QUOTE.pattern})|{_STRING_OR_COMMENT.pattern}")
_IMPORT = re.compile(r"from __future__|from typing |import typing")
_ANNOTATION = re.compile(r"->.*(?=:$)|(?<=\w):\s*(?:[\w.| ]|\[[^=()]*?\]+)+(?=[,)=])")
_LOGGING = re.compile(r"\s*(?:print|(?:log|logger|logging)\.\w+)\(")
_TOKEN = re.compile(rf"{_STRING_OR_COMMENT.pattern}|\.?\w+|\S")
_ONLY_BRACKETS = re.compile(rf"(?:[\s()\[\]{{}},:]|{_TRIPLE_QUOTE.pattern})*")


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
        if not (_ONLY_BRACKETS.fullmatch(code) or _IMPORT.match(code)):
            shown = (
                code.partition(quotes[0])[0] + quotes[0] if (quotes := _TRIPLE_QUOTE.search(code)) else code
            )
            gist = _OUTSIDE_STRINGS.sub(lambda part: f'"{part[1][1:-1]}"' if part[1] else "", code).rstrip(
                ","
            )
            opens = code.endswith(":") or bool(quoted) or _opened(code) > 0
            found.append(Statement(shown, range(number, number + 1), gist, depth, opens, is_code=True))
        if not is_docstring or (with_docstrings and depth):
            found += (
                each._replace(depth=depth + (not is_docstring), opens=False) for each in sentences_in(quoted)
            )
    return found


def _code_lines(text: str) -> Iterator[tuple[int, str, int, list[tuple[int, str]]]]:
    """Each line's number, its code without a comment, its indent, and the lines of any long string that it opens."""
    lines = iter(without_licence(text))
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
            yield number, code, indent_of(line), quoted


def _without_comment(line: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda part: part[1] or "", line).strip()


def _opened(code: str) -> int:
    bare = _STRING_OR_COMMENT.sub("", code)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))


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


def unwrapped(some: Iterable[Statement]) -> str:
    """The same for code that differs only in the brackets, commas and quotes that wrapping it needs."""
    return "".join(_LAYOUT.sub(lambda part: (part[1] or "")[1:-1], each.gist) for each in some)
