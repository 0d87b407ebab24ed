"""Comparing what was said, in any language and script."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Self

MAX_COMPARED = 1000
_LEAST_SHARE = 0.7
# The platform writes events and silences as the user's words: <event>welcome</event>.
_MARKUP = re.compile(r"<(\w+)>[^<]*</\1>")
# After NFKC, which makes the full-width mark an ordinary one and the Greek mark a semicolon.
_QUESTION_MARKS = re.compile(r"[?¿؟՞፧]|;\s*\Z")
_GIST = 80


class Utterance(NamedTuple):
    letters: str
    """With its digits, and without case, spaces or punctuation."""
    size: int
    """Its letters, where a Chinese, Japanese or Korean character counts as two."""
    is_question: bool

    @classmethod
    def of(cls, text: str) -> Self:
        text = _MARKUP.sub("", unicodedata.normalize("NFKC", text[:MAX_COMPARED]).casefold())
        letters = "".join(each for each in text if unicodedata.category(each)[0] in "LMN")
        size = sum(
            2 if unicodedata.east_asian_width(each) == "W" else 1 for each in letters if each.isalpha()
        )
        return cls(letters, size, bool(_QUESTION_MARKS.search(text)))

    def repeats(self, other: "Utterance") -> bool:
        """Whether they are the same but for a few words around them. One changed word makes a new request."""
        shorter, longer = sorted((self.letters, other.letters), key=len)
        same_figures = re.findall(r"\d+", shorter) == re.findall(r"\d+", longer)
        return (
            bool(shorter)
            and shorter in longer
            and len(shorter) >= _LEAST_SHARE * len(longer)
            and same_figures
        )


def gist(text: str, without: Iterable[object] = ()) -> str:
    """The text without what varies from one user to the next: figures, ids and the values given."""
    text = text[:MAX_COMPARED]
    for value in without:
        if isinstance(value, str) and len(value) > 2:
            text = text.replace(value, "")
    return Utterance.of(re.sub(r"[\w-]*\d[\w-]*", "", text, flags=re.ASCII)).letters[:_GIST]
