"""GitHub's Markdown, in which anyone's words stay text."""

import re
from collections.abc import Iterable, Sequence

from ces_mcp.wording import clip, printable

# What starts markup, a link or a formula. An underscore within a word starts nothing, and nor does
# the colon before a line's number.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)(?!\d+[,.] )|(?<=www)\.", re.IGNORECASE
)
# What starts a list or a rule, at the start of a line.
_BLOCK = re.compile(r"^(?=[-+])|(?<=\d)(?=[.)](?: |$))")
# GitHub finds mentions and references after it has undone escapes, so a word joiner parts them.
_MENTION = re.compile(r"[@#](?=\w)")


class MarkdownPage:
    """Writes blocks within limits: `rows` for each table or list, and `chars` for each text."""

    def __init__(self, rows: int, chars: int) -> None:
        self.rows, self.chars = rows, chars

    def text(self, text: str) -> str:
        line = _MENTION.sub("\\g<0>\u2060", clip(" ".join(printable(text).split()), self.chars))
        return _MARKUP.sub(r"\\\g<0>", line)

    def paragraph(self, text: str) -> str:
        first, space, rest = self.text(text).partition(" ")
        return _BLOCK.sub(r"\\", first, count=1) + space + rest

    def items(self, texts: Sequence[str]) -> str:
        return self._cut("\n".join(f"- {self.paragraph(text)}" for text in texts[: self.rows]), len(texts))

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        lines = [headers, ["---"] * len(headers), *(list(map(self.text, row)) for row in rows[: self.rows])]
        return self._cut("\n".join(f"| {' | '.join(line)} |" for line in lines), len(rows)) if rows else ""

    def _cut(self, block: str, total: int) -> str:
        return f"{block}\n\nAnd {total - self.rows} more." if total > self.rows else block


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def section(heading: str, *blocks: str) -> str:
    """A section with nothing in it is left out. The heading is ours, and is not escaped."""
    return joined([f"### {heading}", *blocks]) if any(blocks) else ""


def folded(summary: str, *blocks: str) -> str:
    return joined([f"<details><summary>{summary}</summary>", *blocks, "</details>"]) if any(blocks) else ""
