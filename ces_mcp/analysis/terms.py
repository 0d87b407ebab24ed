"""The words of a text that could tie it to another, in languages with spaces and without."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import log

from ces_mcp.domain.redaction import MASK
from ces_mcp.domain.secret_patterns import MARK

_HAN, _KATAKANA, _HIRAGANA, _THAI = (
    "\u3400-\u9fff\u3005",
    "\u30a1-\u30fa\u30fc",
    "\u3041-\u3096",
    "\u0e01-\u0e5b",
)
UNSPACED = f"{_HAN}{_KATAKANA}{_HIRAGANA}{_THAI}"
WORD = re.compile(rf"[{_HAN}]+|[{_KATAKANA}]+|[{_HIRAGANA}]+|[{_THAI}]+|[^\W\d_{UNSPACED}]+")
"""A run of letters in one script. In Japanese, the script changes where most words end."""

_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|{WORD.pattern}")
_STAND_IN = re.compile(f"{MASK.pattern}|{MARK.pattern}")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IN_PAIRS = re.compile(f"[{_HAN}{_THAI}]")
_GRAMMAR = re.compile(f"[{_HIRAGANA}]")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
_TRAILING_ZEROS = re.compile(r"\.00?$|(?<=\.\d)0$")
_STEM = 6
# Function words, and those that judges and instructions use of any failure. Rarity deals with the rest.
_COMMON = frozenset(
    """the and for are but not you your yours our ours all any can could will would shall should must may has have had
    was were been being its this that these those they them their there then than with without from into about what
    when where which who how why does did done also only just each some such very more most other one use using used
    before after never always please instead yes get gets let like want wants need needs needed ask asks asked tell say
    says said give gives gave agent user customer caller reply replies response expected expect expects observed golden
    tool call calls called similarity milestone turn differ argument arguments true false none null def return
    que los las del por para con sin una uno unos unas este esta esto como pero sus son ser hay cuando donde cual muy
    más les siempre nunca debe puede cliente usuario agente respuesta des est pas vous pour dans avec der die das und
    ist nicht mit ein eine sie""".split()  # noqa: SIM905
)
# Words that make a sentence a rule, or turn it round.
_RULE = re.compile(
    r"\b(?:not|no|never|always|only|must|unless|before|instead|without|avoid|prefer|any|as soon as|\w+n[’']t"
    r"|provided|whether|except|nunca|siempre|s[oó]lo|sin|antes|jamais|toujours|pas|nicht|nie|immer|nur)\b|ない|ません|必ず|のみ|禁止|せず|不要",
    re.IGNORECASE,
)


def rule_words(text: str) -> set[str]:
    return {word.casefold() for word in _RULE.findall(text)}


@lru_cache(maxsize=4096)
def terms(text: str) -> dict[str, str]:
    """Returns each term with the word that it came from. The caller must not change the result."""
    found = {mask[0]: mask[0] for mask in _STAND_IN.finditer(text)}
    words = unicodedata.normalize("NFKC", _STAND_IN.sub(" ", text))
    for word in _TOKEN.findall(_CAMEL_HUMP.sub(" ", words).casefold()):
        if _IN_PAIRS.match(word):
            found |= {word[start : start + 2]: word for start in range(max(len(word) - 1, 1))}
        elif word[0].isdigit():
            # A tool answers 52.8 where the agent says 52.80.
            found[_TRAILING_ZEROS.sub("", word)] = word
        elif len(word) > (2 if word.isascii() else 1) and word not in _COMMON and not _GRAMMAR.match(word):
            plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
            found.setdefault(_ENDING.sub("", plain)[:_STEM], word)
    return found


@lru_cache(maxsize=4096)
def phrases(text: str) -> frozenset[str]:
    """Each run of four words. An agent often echoes its instruction, common words and all."""
    words = _TOKEN.findall(text.casefold())
    return frozenset(" ".join(words[start : start + 4]) for start in range(len(words) - 3))


class Rarity:
    """How much a shared term says: 1 if only one of the texts has it, and less the more of them do."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._counts = Counter(term for text in set(texts) for term in terms(text))

    def of(self, shared: Iterable[str]) -> float:
        # One word gives several pairs of characters, and a lone digit or character says little.
        return sum(
            (0.5 if len(term) == 1 else 0.8 if _IN_PAIRS.match(term) else 1)
            / (1 + 0.6 * log(self._counts[term] or 1))
            for term in shared
        )
