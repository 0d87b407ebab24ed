"""Comparing what was said, in any language and script."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Self

from ces_mcp.domain.results.user_text import PLACEHOLDER

MAX_COMPARED = 1000
_LEAST_SHARE = 0.7
# Such as <speak>, which nobody says.
_TAG = re.compile(r"</?[a-z][^<>]*>")
# After NFKC, which makes the full-width mark an ordinary one and the Greek mark a semicolon.
_QUESTION_MARKS = re.compile(r"[?¿؟՞፧]|;\s*\Z")
_GIST = 80


class Utterance(NamedTuple):
    letters: str
    """With its digits, and without case, spaces or punctuation."""
    size: int
    """Its letters, where a Chinese, Japanese or Korean character counts as two."""
    is_question: bool
    is_masked: bool
    """Google took a value out of it, so it cannot be known to equal another."""

    @classmethod
    def of(cls, text: str) -> Self:
        text, masks = PLACEHOLDER.subn("", text)
        text = _TAG.sub("", unicodedata.normalize("NFKC", text[:MAX_COMPARED]).casefold())
        letters = "".join(each for each in text if unicodedata.category(each)[0] in "LMN")
        size = sum(
            2 if unicodedata.east_asian_width(each) == "W" else 1 for each in letters if each.isalpha()
        )
        return cls(letters, size, bool(_QUESTION_MARKS.search(text)), bool(masks))

    def is_same(self, other: "Utterance") -> bool:
        return self.letters == other.letters and self.repeats(other)

    def repeats(self, other: "Utterance") -> bool:
        """Whether they are the same but for a few words around them. One changed word makes a new request."""
        shorter, longer = sorted((self.letters, other.letters), key=len)
        same_figures = re.findall(r"\d+", shorter) == re.findall(r"\d+", longer)
        return (
            bool(shorter)
            and shorter in longer
            and len(shorter) >= _LEAST_SHARE * len(longer)
            and same_figures
            and not (self.is_masked or other.is_masked)
        )


def gist(text: str, without: Iterable[object] = ()) -> str:
    """The text without what varies from one user to the next: figures, ids, placeholders and the values given."""
    text = PLACEHOLDER.sub("", text[:MAX_COMPARED])
    for value in without:
        if isinstance(value, str) and len(value) > 2:
            text = text.replace(value, "")
    return Utterance.of(re.sub(r"[\w-]*\d[\w-]*", "", text, flags=re.ASCII)).letters[:_GIST]
