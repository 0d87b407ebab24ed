"""Finding email addresses, and phone and account numbers, among a text's dates, amounts and ids."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

MIN_DIGITS = 8

_YEAR = r"(?:19|20)\d\d"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_DATE = rf"(?:{_YEAR}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]{_YEAR})(?![-.]?\d)"
_COMPACT_DATE = rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[-T_]?[0-2]\d[0-5]\d(?:[0-5]\d)?)?"
_PRICE = r"\d{1,7}\.\d\d?(?!\.?\d)"
_FIGURE = f"{_DATE}|{_TIME}|{_PRICE}"
_ID = (
    r"projects/[\w.:-]+/locations/[\w./-]+"
    r"|(?<![0-9A-Za-z])(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=\d{0,63}[a-f])[0-9a-f]{32,64}(?![0-9A-Za-z]))"
)
# Japanese and Chinese put no space around an address, so only scripts with spaces count as part of one.
_LETTER = "A-Za-z0-9\u00c0-\u04ff"
_EMAIL = (
    rf"(?<![{_LETTER}._+-])[{_LETTER}._+-]+(?:'[{_LETTER}._+-]{{1,64}})?(?:[@＠]|%40)"
    rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[A-Za-z\u00c0-\u04ff]{{2,}}"
)
_IBAN = (
    r"(?<![0-9A-Za-z])[A-Z]{2}\d\d(?: ?[A-Z0-9]{4})(?: ?(?=[A-Z]{0,3}\d)[A-Z0-9]{4}){2,6}"
    rf"(?:(?: (?!{_FIGURE}))?\d{{1,3}})?(?![0-9A-Za-z])"
)
_SPACE, _DASH = " \u00a0\u202f\u3000", "\u2010-\u2013\u2212－ー-"
_GAP = rf"(?:[{_SPACE}]?[(（]|[)）][{_SPACE}{_DASH}]?|[{_SPACE}](?!{_FIGURE})|[.{_DASH}])"
# Wider gaps also part a list or a range, so they count only between a card's groups.
_CARD = rf"\d{{4}}(?:[{_SPACE}{_DASH}]{{1,3}}(?!{_FIGURE})\d{{4}}){{3}}\d*"
_NUMBER = rf"[+＋]?(?:[(（](?=[+＋]?\d{{1,5}}[)）])[+＋]?)?(?:{_CARD}|\d+)(?:{_GAP}\d+)*"
_ANY = re.compile(rf"(?P<email>{_EMAIL})|{_ID}|{_FIGURE}|(?P<iban>{_IBAN})|(?P<number>{_NUMBER})")

_ORDINARY = re.compile(
    "|".join(
        (
            _COMPACT_DATE,
            r"\d{1,7}\.\d+",
            r"[1-9]\d{0,5}000",
            # Thousands. A phone number can have three groups of three, but seldom such a round one.
            rf"[1-9]\d?(?:[{_SPACE}.]\d{{3}})+|[1-9]\d\d(?:[{_SPACE}.]\d{{3}})*[{_SPACE}.]000",
            # Ranges.
            rf"{_YEAR}[{_DASH}]{_YEAR}|[1-9]\d{{0,5}}0[{_DASH}][1-9]\d{{0,4}}00",
        )
    )
)
_LOCAL_PHONE = re.compile(rf"[2-9]\d\d[{_DASH}]\d{{4}}")
_AMOUNT = re.compile(rf"[1-9]\d{{0,2}}(?:[{_SPACE}.]?\d{{3}}){{0,3}}(?:\.\d\d?)?")
_CURRENCIES = set("$€£¥₹₩円元")


class PersonalDetail(NamedTuple):
    kind: Literal["email", "number"]
    start: int
    end: int


def personal_details(text: str) -> Iterator[PersonalDetail]:
    for found in _ANY.finditer(text):
        if found["email"]:
            yield PersonalDetail("email", *found.span())
        elif (found["iban"] and _digits(found[0]) >= MIN_DIGITS) or (found["number"] and _is_personal(found)):
            yield PersonalDetail("number", *found.span())


def _is_personal(found: re.Match[str]) -> bool:
    number, text = found[0], found.string
    if _digits(number) < MIN_DIGITS and not _LOCAL_PHONE.fullmatch(number):
        return False
    beside = text[max(found.start() - 1, 0) : found.start()] + text[found.end() : found.end() + 2].strip()[:1]
    is_amount = _AMOUNT.fullmatch(number) and not _CURRENCIES.isdisjoint(beside)
    return not (is_amount or _ORDINARY.fullmatch(number))


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))
